"""Left-out errors, groups, weights, intervals and the domain, against plain refits."""

import itertools

import numpy as np
import pytest

from loocore import AutoSVC, AutoSVR, datasets
from tests.estimator.data import X, X_test, base, close, rmse, y, y_test

FIXED = {"C": 10.0, "sigma2": 2.0, "kernel": "rbf", "standardize": False}
MACHINES = [{"epsilon": 0}, {"epsilon": 0.1}, {"epsilon": 0.1, "loss": "l1"}]
WEIGHTS = np.random.default_rng(2).integers(0, 4, len(y))


def refits(settings, groups, weights):
    """Return, for each of the first rows, the model fitted without its group."""
    rows = np.arange(len(groups))
    fitted = {
        g: AutoSVR(**settings).fit(X[rows[rest]], y[rows[rest]], weights[rest])
        for g in set(groups)
        for rest in [groups != g]
    }
    return [fitted[g] for g in groups]


@pytest.mark.parametrize("machine", MACHINES)
@pytest.mark.parametrize("size", [1, 4])
def test_left_out_predictions_are_those_of_refits(machine, size):
    groups, weights = np.arange(40)[::-1] // size, WEIGHTS[:40]
    svr = AutoSVR(**FIXED, **machine).fit(X[:40], y[:40], weights, groups)
    models = refits(FIXED | machine, groups, weights)
    expected = np.array([model.predict(X[[t]])[0] for t, model in enumerate(models)])
    close(svr.loo_predictions_, expected, 1e-6)
    errors = expected - y[:40]
    square = np.average(errors**2, weights=weights)
    assert svr.loo_rmse_ == pytest.approx(square**0.5)
    assert svr.loo_mae_ == pytest.approx(np.average(abs(errors), weights=weights))
    assert svr.loo_q2_ == pytest.approx(1 - square / np.cov(y[:40], fweights=weights, ddof=0))


def test_intervals_cover_what_they_promise():
    covered, widths = [], []
    for seed in range(20):
        new, target = base(1000, 2 * seed + 1)
        lower, upper = AutoSVR().fit(*base(200, 2 * seed)).predict_interval(new, 0.9)
        covered.append((lower <= target) & (target <= upper))
        widths.append(upper - lower)
    assert 0.87 <= np.mean(covered) <= 0.93
    assert np.mean(widths) < 0.6


def test_too_few_rows_promise_nothing():
    lower, upper = AutoSVR().fit(*base(10)).predict_interval(X_test[:2], 0.99)
    assert (lower.tolist(), upper.tolist()) == ([-np.inf] * 2, [np.inf] * 2)


def test_the_domain(model):
    assert model.in_domain(X).all()
    assert model.in_domain(X_test).mean() > 0.97
    assert not model.in_domain([[20, 20, 20], [0, 0, 20]]).any()


def test_a_hole_in_the_data_is_outside_the_domain():
    ring = np.hypot(X_test[:, 0], X_test[:, 1]) > 1.5
    svr = AutoSVR().fit(X_test[ring], y_test[ring])
    assert svr.in_domain([[0, 0, 0], [1.7, 0, 0]]).tolist() == [False, True]


def test_signs_are_always_kept_with_no_tube_and_not_always_with_one(model):
    assert model.signs_kept_ == 1
    assert 0 < AutoSVR(**FIXED, epsilon=0.1).fit(X, y).signs_kept_ < 1


def replicates(jitter):
    X, y = base(60)
    y = y + np.random.default_rng(2).normal(0, 0.5, 60)
    X = np.repeat(X, 3, axis=0) + np.random.default_rng(3).normal(0, jitter, (180, 3))
    return X, np.repeat(y, 3), np.repeat(np.arange(60), 3)


NOISY_TEST = y_test + np.random.default_rng(4).normal(0, 0.5, len(y_test))


def test_groups_give_an_honest_error_for_replicates():
    X, y, groups = replicates(0.001)
    svr = AutoSVR().fit(X, y, groups=[f"sample {g}" for g in groups])
    error = rmse(svr.predict(X_test), NOISY_TEST)
    assert error <= 0.75
    assert error / 1.5 <= svr.loo_rmse_ <= error * 1.5


@pytest.mark.parametrize("batches", [2, 4, 10])
def test_a_few_large_groups_tune_as_well_as_single_rows(model, batches):
    svr = AutoSVR().fit(X, y, groups=np.arange(len(y)) % batches)
    assert rmse(svr.predict(X_test), y_test) < 1.1 * rmse(model.predict(X_test), y_test)


@pytest.mark.parametrize("jitter", [0, 0.001])
def test_repeats_are_left_out_together_unasked(jitter):
    X, y, groups = replicates(jitter)
    y = y + np.random.default_rng(5).normal(0, 0.02, len(y))
    svr = AutoSVR(machines=1).fit(X, y)
    close(svr.loo_predictions_, AutoSVR(machines=1).fit(X, y, groups=groups).loo_predictions_, 1e-6)
    assert "rows 0, 1, 2; rows 3, 4, 5" in svr.summary()


@pytest.mark.parametrize(("copies", "jitter"), [(1, 0), (3, 0), (3, 1e-4)])
def test_a_long_table_has_its_repeats_found_and_none_made_up(copies, jitter):
    samples = 6000 // copies
    rng = np.random.default_rng(0)
    sample = rng.permutation(np.repeat(np.arange(samples), copies))
    X, y = datasets.friedman(samples, seed=0)
    X = X[sample] + rng.normal(0, jitter, (len(sample), X.shape[1]))
    found = AutoSVR(**FIXED).fit(X, y[sample]).state_.models[0].groups
    assert len(set(found)) == len(set(zip(found, sample))) == samples


@pytest.mark.parametrize("samples", [2, 5, 9])
def test_the_repeats_of_a_few_samples_are_left_out_together(samples):
    X, y = datasets.friedman(samples, seed=0)
    sample = np.repeat(np.arange(samples), 5)
    noise = np.random.default_rng(0).normal(0, 0.3, len(sample))
    svr = AutoSVR().fit(X[sample], y[sample] + noise)
    assert svr.n_groups_ == samples
    assert svr.expected_rmse_ > y.std() / 2  # far above the noise of a replicate


def test_so_are_those_of_a_few_samples_in_each_class():
    X = np.repeat(datasets.friedman(8, seed=0)[0], 5, axis=0)
    assert AutoSVC(machines=1).fit(X, np.arange(40) // 20).n_groups_ == 8


@pytest.mark.parametrize("classes", [2, 12])
def test_classes_that_are_one_clump_each_can_be_learnt(classes):
    label = np.repeat(np.arange(classes), 5)
    centres = datasets.friedman(classes, seed=0)[0]
    X = centres[label] + np.random.default_rng(0).normal(0, 0.001, (len(label), 10))
    assert AutoSVC(machines=1).fit(X, label).score(centres, np.arange(classes)) == 1


def test_the_users_groups_override_the_repeats():
    X, y, _ = replicates(0)
    assert AutoSVR(**FIXED).fit(X, y, groups=np.arange(180)).n_groups_ == 180


def test_a_design_with_few_levels_has_no_repeats():
    corners = np.tile(list(itertools.product([-1, 1], repeat=4)), (3, 1))
    assert AutoSVR(**FIXED).fit(corners, corners[:, 0] + y[:48] / 10).n_groups_ == 48


@pytest.mark.parametrize("columns", [1, 2])
def test_dense_rows_are_not_repeats(columns):
    assert AutoSVR(**FIXED).fit(X_test[:400, :columns], y_test[:400]).n_groups_ == 400


def test_identical_rows_with_a_huge_C():
    X, y, groups = replicates(0)
    for labels in (np.arange(180), groups):
        assert np.isfinite(AutoSVR(C=1e8).fit(X, y, groups=labels).predict(X_test)).all()


def test_rows_of_weight_zero_affect_nothing():
    some = WEIGHTS > 0
    spoilt = AutoSVR().fit(np.where(some[:, None], X, 1e9), np.where(some, y, 1e6), WEIGHTS)
    deleted = AutoSVR().fit(X[some], y[some], WEIGHTS[some])
    close(spoilt.predict(X_test), deleted.predict(X_test), 1e-10)
    close(spoilt.predict_interval(X_test), deleted.predict_interval(X_test), 1e-10)
    assert spoilt.loo_rmse_ == pytest.approx(deleted.loo_rmse_)
    assert (spoilt.in_domain(X_test) == deleted.in_domain(X_test)).all()


@pytest.mark.parametrize(
    ("settings", "tolerance"),
    [(FIXED | machine | {"standardize": True}, 1e-8) for machine in MACHINES]
    + [({}, 1e-6), ({"epsilon": 0.1}, 1e-6)],  # a search magnifies rounding
)
def test_a_weight_is_so_many_copies_left_out_together(settings, tolerance):
    rows = np.repeat(np.arange(100), WEIGHTS[:100])
    weighted = AutoSVR(**settings).fit(X[:100], y[:100], WEIGHTS[:100])
    copied = AutoSVR(**settings).fit(X[rows], y[rows], groups=rows)
    close(weighted.predict(X_test), copied.predict(X_test), tolerance)
    close(weighted.loo_predictions_[rows], copied.loo_predictions_, tolerance)


def test_the_unit_of_the_weights_does_not_matter_once_C_is_tuned():
    one, other = (AutoSVR().fit(X, y, WEIGHTS * unit) for unit in (1, 1e-7))
    close(one.predict_interval(X_test), other.predict_interval(X_test), 1e-6)
