"""What the blend catches that one smooth machine does not."""

import numpy as np
import pytest

from loocore import AutoSVR, datasets
from tests.estimator.data import X, X_test, close, rmse, y, y_test


def weights(svr):
    return {machine["name"]: machine["weight"] for machine in svr.machines_}


def test_the_weights_are_shares(model):
    assert min(weights(model).values()) >= 0
    assert sum(weights(model).values()) == pytest.approx(1)


@pytest.mark.parametrize(
    "settings",
    [{"machines": 1}, {"kernel": "rbf"}, {"C": 9}, {"epsilon": 0}, {"widths": "shared"}],
)
def test_naming_a_parameter_gives_one_machine(settings):
    assert weights(AutoSVR(**settings).fit(X[:40], y[:40])) == {"plain": 1}


def test_the_attributes_describe_the_plain_machine(model):
    single = AutoSVR(machines=1).fit(X, y)
    assert (model.C_, model.kernel_) == (single.C_, single.kernel_)
    close(model.sigma2_, single.sigma2_, 0)


def test_unscaled_columns_are_not_ranked():
    svr = AutoSVR(standardize=False).fit(X[:60], np.exp(y[:60]))
    assert weights(svr).keys() == {"plain", "logarithm", "directions", "linear"}


def test_steps_are_found_and_named():
    def stairs(rows):
        return (rows[:, 1] > 0) * (2.0 + (rows[:, 0] > 0))

    target = stairs(X) + np.random.default_rng(0).normal(0, 0.05, len(X))
    svr, single = (AutoSVR(machines=count).fit(X, target) for count in ("auto", 1))
    assert rmse(svr.predict(X_test), stairs(X_test)) < rmse(single.predict(X_test), stairs(X_test))
    assert "threshold effects of x1" in " ".join(svr.summary().split())


def test_a_skewed_target_is_straightened_whatever_its_units():
    svr = AutoSVR().fit(X, np.exp(2 * y) - 9)
    assert weights(svr)["logarithm"] > 0.5
    assert "a logarithm of y" in svr.summary()
    other = AutoSVR().fit(X, 50 - 3 * np.exp(2 * y))
    close((50 - other.predict(X_test)) / 3, svr.predict(X_test) + 9, 1e-6 * np.exp(2 * y).std())


@pytest.mark.parametrize("stretch", [lambda x: np.exp(2 * x), lambda x: np.tan(0.78 * x)])
def test_long_tailed_columns_cost_little(model, stretch):
    """The second are nearly Cauchy."""
    svr = AutoSVR().fit(stretch(X), y)
    assert rmse(svr.predict(stretch(X_test)), y_test) < 1.3 * rmse(model.predict(X_test), y_test)


def test_two_columns_are_found_among_thirty():
    scores = []
    for seed in range(12):
        rng = np.random.default_rng(seed)
        rows = rng.uniform(-2, 2, (500, 30))
        target = np.sin(2 * rows[:, 0]) + rows[:, 1] ** 2 / 2 + 0.1 * rng.normal(size=500)
        scores.append(AutoSVR().fit(rows[:200], target[:200]).score(rows[200:], target[200:]))
    assert np.sum(np.array(scores) > 0.9) >= 11


def test_one_very_precise_row_does_no_harm():
    ratios = []
    covered = []
    for seed in range(6):
        rows, target = datasets.friedman(700, seed)
        x = rows[0]
        target[0] = 10 * np.sin(np.pi * x[0] * x[1]) + 20 * (x[2] - 0.5) ** 2 + 10 * x[3] + 5 * x[4]
        heavy = np.where(np.arange(200) == 0, 300, 1)
        fits = [AutoSVR().fit(rows[:200], target[:200], weight) for weight in (heavy, None)]
        ratios.append(np.divide(*(rmse(fit.predict(rows[200:]), target[200:]) for fit in fits)))
        lower, upper = fits[0].predict_interval(rows[200:])
        covered.append(np.mean((lower <= target[200:]) & (target[200:] <= upper)))
    assert np.mean(ratios) < 1.02  # two standard errors of this mean
    assert np.mean(covered) > 0.87
