"""Repeats, outliers, long tails and jitter: tables that lie near the edge of some rule."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import RidgeCV

from loocore import AutoSVR, datasets, reference
from loocore.estimator import exact, noise, refitting, repeats, size
from loocore.estimator.data import Data
from loocore.estimator.kernels import named
from loocore.estimator.machine import Machine
from loocore.estimator.views import Ramps
from tests.estimator.data import close, rmse

SEEDS = st.integers(0, 2**32 - 1)


def runs(seed, settings=60, times=3, own=0.5, pure=0.1):
    """Settings that each have an effect of their own, and a function that runs them again."""
    rng = np.random.default_rng(seed)
    X = rng.uniform(-2, 2, (settings, 3))
    means = np.sin(X[:, 0]) + X[:, 1] + own * rng.normal(size=settings)
    y = np.repeat(means, times) + pure * rng.normal(size=settings * times)
    return np.repeat(X, times, axis=0), y


@pytest.mark.parametrize("levels", [9, 10, 30])
def test_one_category_has_no_cliff_at_any_number_of_levels(levels):
    rng = np.random.default_rng(levels)
    codes = np.repeat(np.arange(levels), 10)
    X = pd.DataFrame({"level": pd.Categorical(codes)})
    y, again = rng.normal(0, 3, levels)[codes] + rng.normal(0, 0.1, (2, len(codes)))
    svr = AutoSVR().fit(X, y)
    assert svr.repeat_rmse_ == svr.expected_rmse_ == pytest.approx(0.1, rel=0.3)
    assert rmse(svr.predict(X), again) == pytest.approx(0.1, rel=0.3)
    assert svr.facts()[0].scores.new_setting_rmse > 1
    first, _ = svr.summary().split("\nnew setting")
    assert first.startswith("expected")
    assert "at known settings" in first


def test_both_errors_are_those_of_new_runs():
    claims = []
    gains = []
    for seed in range(8):
        X, y = runs(seed, settings=300, times=4)
        row = np.arange(len(y))
        known, again, new = (row < 240) & (row % 4 > 0), (row < 240) & (row % 4 == 0), row >= 240
        svr = AutoSVR().fit(X[known], y[known])
        assert svr.n_groups_ == 60
        errors = [rmse(svr.predict(X[rows]), y[rows]) for rows in (new, again)]
        claims.append(np.divide([svr.expected_rmse_, svr.repeat_rmse_], errors))
        gains.append(errors[1] / errors[0])
    assert np.mean(gains) < 0.4  # with all that the earlier runs can lend, it is 0.21
    close(np.mean(claims, axis=0), 1, 0.2)
    assert "repeated setting" in svr.summary()


def test_a_known_setting_gains_by_the_repeat_effect(monkeypatch):
    X, y = runs(0, settings=150, times=3)
    known = np.arange(len(y)) % 3 > 0
    with_effect = AutoSVR().fit(X[known], y[known]).predict(X[~known])
    monkeypatch.setattr(repeats, "effect", lambda data: ())
    without = AutoSVR().fit(X[known], y[known]).predict(X[~known])
    assert rmse(with_effect, y[~known]) < rmse(without, y[~known])


def test_without_repeats_there_is_one_error(model):
    assert model.repeat_rmse_ is None
    assert "setting" not in model.summary()


def test_the_repeat_error_is_that_of_refits_without_each_row():
    X, y = runs(0, settings=12, times=2)
    svr = AutoSVR().fit(X, y)
    (model,) = svr.state_.models
    data = model.centres
    refits = [
        refitting.refit(model, data.take(np.arange(24) != t))(data.Z[[t]])[0] for t in range(24)
    ]
    correction = svr.expected_rmse_ / svr.loo_rmse_
    assert svr.repeat_rmse_ == pytest.approx(correction * rmse(np.array(refits), y))


@given(SEEDS)
def test_pooling_equal_rows_changes_no_fit(seed):
    rng = np.random.default_rng(seed)
    setting = np.append(np.arange(6), rng.integers(6, size=10))
    Z = rng.normal(size=(6, 2))[setting]
    data = Data(Z, rng.normal(size=16), rng.uniform(0.5, 2, 16), setting // 2)
    machine = Machine(named("matern32+linear", 2, 2.0), "l2", C=np.exp(rng.uniform(-2, 5)))
    whole, pooled = exact.fit(data, machine), exact.fit(repeats.pooled(data), machine)
    assert len(pooled.centres) == 6
    close(pooled.left_out, whole.left_out, 1e-8)
    close(pooled.a[np.argsort(setting[pooled.centres])], np.bincount(setting, whole.a), 1e-8)


def test_copies_do_not_push_a_table_onto_landmarks(monkeypatch):
    monkeypatch.setattr(size, "EXACT_ROWS", 400)
    monkeypatch.setattr(size, "_LANDMARKS_BY_ROOT", 6)  # a third of the rows, as at 4,000
    X, y = runs(0, settings=680, times=1)
    counts = 1 + (np.arange(380) < 50)
    copied = np.repeat(np.arange(380), counts)
    as_given = AutoSVR().fit(X[copied], y[copied])
    by_hand = AutoSVR().fit(X[:380], y[:380], sample_weight=counts)
    errors = [rmse(svr.predict(X[200:]), y[200:]) for svr in (as_given, by_hand)]
    assert errors[0] == pytest.approx(errors[1], rel=0.02)
    assert as_given.n_support_ == 380
    assert not as_given.approximate_
    assert "landmarks" not in as_given.summary()
    assert np.isfinite(as_given.predict_interval(X[:5])).all()


@given(SEEDS, st.integers(5, 60))
def test_students_weights_are_those_of_the_likeliest_scale(seed, rows):
    rng = np.random.default_rng(seed)
    residuals = rng.standard_t(2, rows) * np.exp(rng.uniform(-9, 9))
    votes = rng.dirichlet(np.full(rows, 5))
    slow = reference.student_weights(residuals, votes, noise.DEGREES)
    close(noise.student(residuals, votes), slow, 1e-5)


def test_residuals_that_are_mostly_zero_leave_the_weights_alone():
    close(noise.student(np.eye(10)[0], np.full(10, 0.1)), 1, 0)


def test_heavy_tails_cost_the_blend_less_than_one_machine():
    ratios = []
    for seed in range(8):
        rng = np.random.default_rng(seed)
        X = rng.uniform(-2, 2, (600, 4))
        truth = np.sin(X[:, 0]) + X[:, 1]
        y = truth + 0.5 * rng.standard_t(2, 600)
        fits = [AutoSVR(machines=count).fit(X[:100], y[:100]) for count in ("auto", 1)]
        ratios.append(np.divide(*(rmse(fit.predict(X[100:]), truth[100:]) for fit in fits)))
    assert np.mean(ratios) < 1


def test_hits_that_share_a_region_are_kept():
    kept = []
    for seed in range(8):
        rng = np.random.default_rng(seed)
        X = rng.uniform(-2, 2, (200, 3))
        y = rng.normal(1, 0.3, 200) + 50 * ((X[:, 0] > 1.6) & (rng.random(200) < 0.4))
        region = rng.uniform([1.7, -2, -2], 2, (100, 3))
        kept.append(AutoSVR().fit(X, y).predict(region).mean())
    assert np.sum(np.array(kept) > 7) >= 7, kept  # the region's mean is 21, and the rest's is 1


@pytest.mark.parametrize("slips", [1, 4])
def test_slips_in_the_target_do_no_harm(slips):
    ratios = []
    for seed in range(6):
        X, y = runs(seed, settings=400, times=1, own=0.3)
        spoilt = np.where(np.arange(200) < slips, -999, y[:200])
        fits = [AutoSVR().fit(X[:200], target) for target in (spoilt, y[:200])]
        ratios.append(np.divide(*(rmse(fit.predict(X[200:]), y[200:]) for fit in fits)))
    assert max(ratios) < 1.25, ratios


@pytest.mark.parametrize("large", [12, 18])
def test_a_long_tail_of_an_input_is_not_clipped_to_one_value(large):
    rng = np.random.default_rng(0)
    volumes = np.append(rng.uniform(1, 10, 300 - large), np.geomspace(100, 1000, large))
    y = 60 - 10 * np.log10(volumes) + 0.3 * rng.normal(size=300)
    svr = AutoSVR().fit(np.column_stack([volumes, rng.normal(size=300)]), y)
    close(svr.predict([[100, 0], [300, 0], [1000, 0]]), [40, 35.2, 30], 1.5)


@pytest.mark.parametrize(("far", "outliers"), [(5, 5), (6, 0)])
def test_a_few_far_values_of_an_input_are_outliers_and_more_are_a_tail(far, outliers):
    X, y = runs(0, settings=200, times=1)
    X[:far, 2] = 1000 + np.arange(far)
    assert len(AutoSVR().fit(X, y).facts()[0].wild_cells) == outliers


@pytest.mark.parametrize(("jitter", "is_magnified"), [(0.005, False), (0.1, True)])
def test_no_ramp_magnifies_the_jitter_within_a_level(jitter, is_magnified):
    rng = np.random.default_rng(0)
    loading = np.repeat([0.5, 1.5, 2.5], 30) * (1 + jitter * rng.uniform(-1, 1, 90))
    ranks = Ramps.fit(loading[:, None], 16, is_summed=True)
    points = 2.5 * np.array([0.2, 1 - jitter / 2, 1 + jitter / 2])
    across, within = np.diff(ranks(points[:, None])[:, 0]) / np.diff(points)
    assert (within > across) == is_magnified


def test_a_jittered_factor_gets_no_step_within_a_level():
    if not datasets.is_cached("oly_suzuki_i"):
        pytest.skip("the set is not in the data cache")
    X, y = datasets.table("oly_suzuki_i")
    svr = AutoSVR().fit(X, y)
    at_top = X[X["catalyst_loading"] > 2.4]
    low, high = (svr.predict(at_top.assign(catalyst_loading=value)) for value in (2.5, 2.515))
    close(low, high, 1)  # in points of yield


def test_a_weak_linear_signal_costs_little_more_than_ridge():
    errors = []
    for seed in range(10):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(1060, 12))
        y = X @ rng.normal(0, 0.3, 12) + rng.normal(size=1060)
        fits = [each.fit(X[:60], y[:60]) for each in (AutoSVR(), RidgeCV(np.logspace(-3, 3, 13)))]
        errors.append([rmse(fit.predict(X[60:]), y[60:]) ** 2 for fit in fits])
    ours, ridge = np.mean(errors, axis=0)
    assert ours < 1.05 * ridge


@pytest.mark.parametrize("noise", [0, 0.1])
def test_a_design_that_is_entered_twice_has_copies_and_no_replicates(noise):
    rng = np.random.default_rng(0)
    X = np.indices((4, 4, 3)).reshape(3, -1).T.astype(float)
    y = np.sin(X[:, 0]) + X[:, 1] + rng.normal(0, 0.3, len(X))
    twice = AutoSVR().fit(np.r_[X, X], np.r_[y, y + rng.normal(0, noise, len(y))])
    assert twice.n_groups_ == (96 if noise else 48)
    assert (twice.expected_rmse_ > 0.25) == (not noise)


def test_rows_that_share_a_missing_value_are_no_replicates():
    X, y = runs(0, settings=20, times=2)
    unknown = np.full((4, 3), np.nan)
    model = AutoSVR(machines=1).fit(np.r_[X, unknown], np.r_[y, -2, -1, 1, 2])
    assert model.pure_error_ == pytest.approx(AutoSVR(machines=1).fit(X, y).pure_error_)
