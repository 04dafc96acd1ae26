"""Nothing that a model shows is better than what new rows would find."""

import itertools
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegressionCV, RidgeCV
from sklearn.model_selection import KFold, cross_val_predict

from loocore import AutoSVC, AutoSVR, FitDisplay, datasets
from loocore.estimator import landmarks, refitting, size, stage
from loocore.estimator.objective import TuningObjective
from tests.estimator.data import X, X_test, base, close, rmse, y, y_test

pytestmark = pytest.mark.filterwarnings("ignore:The search is degenerate")
FIXED = {"C": 10, "sigma2": 2}


def derivative_spectra(seed):
    spectra, content = datasets.spectra(40, seed, outliers=0)
    return np.diff(spectra, n=2), content


def shuffled_targets(seed):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(40, 11)), rng.normal(size=40)


@pytest.mark.parametrize("problem", [derivative_spectra, shuffled_targets])
def test_what_is_drawn_is_what_refits_that_tune_afresh_give(problem):
    ratios = []
    for seed in range(3):
        rows, target = problem(seed)
        model = AutoSVR().fit(rows, target)
        parity = FitDisplay.from_estimator(model, axes=Figure().subplots(4)).axes_[0]
        close(parity.collections[0].get_offsets(), np.c_[target, model.cv_predictions_], 0)
        assert model.expected_rmse_ == pytest.approx(rmse(model.cv_predictions_, target))
        worst = model.facts()[0].worst_rows[0]
        assert worst["row"] == abs(target - model.cv_predictions_).argmax()
        assert "leave-" not in model.summary()
        refits = cross_val_predict(AutoSVR(), rows, target, cv=KFold(10))
        ratios.append(model.expected_rmse_ / rmse(refits, target))
    assert np.exp(np.log(ratios).mean()) == pytest.approx(1, abs=0.15)


def test_the_confusion_table_is_that_of_the_validation_predictions():
    labels = np.digitize(y[:60], [0.3, 1.2])
    model = AutoSVC(machines=1).fit(X[:60], labels)
    counted = pd.crosstab(labels, model.cv_predictions_)
    assert model.facts()[0].scores.expected.confusion == counted.to_numpy().tolist()


def test_the_baselines_errors_are_those_of_ridge_and_logistic_regression():
    ratios = []
    for seed in range(8):
        rows, target = datasets.friedman(1100, seed)
        ridge = RidgeCV(np.logspace(-4, 3)).fit(rows[:100], target[:100])
        claimed = AutoSVR(**FIXED).fit(rows[:100], target[:100]).baseline_rmse_
        labels = np.digitize(target, [12, 17])
        logistic = LogisticRegressionCV(Cs=5, cv=3, scoring="neg_log_loss", max_iter=999)
        with warnings.catch_warnings(action="ignore"):
            chances = logistic.fit(rows[:100], labels[:100]).predict_proba(rows[100:])
        brier = np.mean((chances - np.eye(3)[labels[100:]]) ** 2) * 3 / 2
        scores = AutoSVC(**FIXED).fit(rows[:100], labels[:100]).facts()[0].scores
        true = rmse(ridge.predict(rows[100:]), target[100:])
        ratios.append([claimed / true, scores.baseline.brier / brier])
    close(np.mean(ratios, axis=0), 1, 0.1)  # three standard errors


def test_the_summary_says_whether_the_model_beats_ridge_regression(model):
    assert f"ridge regression has RMSE {model.baseline_rmse_:.4g}: this model is better" in (
        " ".join(model.summary().split())
    )
    verdicts = []
    for seed in range(10):
        rng = np.random.default_rng(seed)
        rows = rng.normal(size=(80, 3))
        target = rows.sum(axis=1) + rng.normal(size=80)
        narrow = AutoSVR(C=1, sigma2=0.1, kernel="rbf").fit(rows, target)
        alike = AutoSVR(kernel="linear").fit(rows, target)
        verdicts.append([each.facts()[0].against_baseline for each in (narrow, alike)])
    worse, level = np.mean(np.array(verdicts) == ["worse", "level"], axis=0)
    assert worse == 1
    assert level >= 0.7


def test_a_long_table_keeps_its_baseline_and_knows_its_rows(monkeypatch, tmp_path):
    exact = AutoSVR(**FIXED).fit(X, y)
    monkeypatch.setattr(size, "EXACT_ROWS", 100)
    monkeypatch.setattr(landmarks, "LANDMARKS", 50)
    AutoSVR(**FIXED).fit(X, y).save(tmp_path / "model")
    model = AutoSVR.load(tmp_path / "model")
    assert model.approximate_
    assert model.baseline_rmse_ == pytest.approx(exact.baseline_rmse_)
    known = model.state_.is_training_row(np.r_[X, X_test], np.r_[y, y_test][:, None])
    assert known[:, 0].tolist() == [True] * len(y) + [False] * len(y_test)


def test_one_mistyped_target_does_not_hide_skill_or_feign_it():
    slip = np.arange(200) == 8
    model = AutoSVR(machines=1).fit(X, np.where(slip, -999, y))
    assert model.facts()[0].skill == "skill"
    assert model.feature_relevance_[:2].sum() > 0.95
    assert abs(model.cv_predictions_[8] - y[8]) < 1
    noise = np.random.default_rng(0).normal(size=200)
    assert AutoSVR(machines=1).fit(X, np.where(slip, -999, noise)).facts()[0].skill == "no skill"


def test_half_a_small_design_is_not_said_to_have_no_skill():
    corners = np.array(list(itertools.product([-1, 1], repeat=4)))
    half = corners[corners.prod(axis=1) > 0]
    verdicts = {0: [], 1: []}
    for seed, effect in itertools.product(range(4), verdicts):
        target = effect * half @ [3, 2, -2, 1.5] + np.random.default_rng(seed).normal(size=8)
        verdicts[effect].append(AutoSVR().fit(half, target).facts()[0].skill)
    assert verdicts[0].count("too few rows to judge") >= 3
    assert verdicts[1].count("skill") >= 3


@pytest.mark.parametrize(("rows", "skill"), [(19, "too few rows to judge"), (20, "no skill")])
def test_no_skill_is_declared_only_with_enough_rows(rows, skill):
    model = AutoSVR(C=1e-6, sigma2=1).fit(X[:rows], y[:rows])
    assert model.facts()[0].skill == skill
    assert model.summary().startswith(skill[:8])


def test_replicates_give_the_pure_error_and_say_whether_more_runs_could_help(model):
    assert model.pure_error_ is None
    rng = np.random.default_rng(0)
    rows = np.repeat(X[:60], 3, axis=0)
    noise = rng.normal(size=180)
    pooled = np.sqrt(noise.reshape(60, 3).var(axis=1, ddof=1).mean())
    for signal, words in [(rows[:, 0], "help little"), (9 * np.sin(9 * rows[:, 0]), "could help")]:
        fitted = AutoSVR(kernel="linear").fit(rows, signal + noise)
        assert fitted.pure_error_ == pytest.approx(pooled)
        assert words in " ".join(fitted.summary().split())
    assert AutoSVR(**FIXED).fit(rows, rows[:, 0]).pure_error_ is None  # mere copies
    one_pair = AutoSVR(kernel="linear").fit(np.r_[rows[1::3], rows[:1]], noise[:61])
    assert "too few replicates" in " ".join(one_pair.summary().split())


def test_a_fingerprint_unlike_every_compound_of_a_diverse_set_is_outside():
    rng = np.random.default_rng(0)
    fragments = rng.random((300, 1024)) < 0.005  # a few are in most compounds, and most in few
    odds = 1 / np.arange(1, 301) ** 0.7
    compounds = np.array(
        [fragments[rng.choice(300, 10, p=odds / odds.sum())].any(axis=0) for _ in range(700)]
    )
    model = AutoSVR(kernel="tanimoto", C=10).fit(compounds[:300], compounds[:300, :99].sum(axis=1))
    water = np.arange(1024) == compounds.sum(axis=0).argmax()
    strangers = [water, np.zeros(1024), np.ones(1024), *(rng.random((20, 1024)) < 0.05)]
    assert not model.in_domain(strangers).any()
    assert model.in_domain(compounds[300:]).mean() > 0.9


def test_a_number_clearly_beyond_its_range_is_outside_and_its_column_is_named():
    table = pd.DataFrame({"heat": np.linspace(30, 110, 41), "share": np.arange(41) % 10 / 10})
    model = AutoSVR(**FIXED).fit(table.assign(shift=X[:41, 0]), y[:41])
    new = pd.DataFrame({"heat": [129, 131, 150, 11, 9, 70, 70], "share": [0.5] * 5 + [-0.1, 0]})
    new["shift"] = -0.1
    named = [[], ["heat"], ["heat"], [], ["heat"], ["share"], []]
    assert model.columns_outside(new) == named
    assert not model.in_domain(new)[list(map(bool, named))].any()


def drifting(seed, days=270):
    rng = np.random.default_rng(seed)
    x = rng.uniform(-1, 1, days)
    target = x * (1 + rng.normal(0, 0.06, days).cumsum()) + rng.normal(0, 0.1, days)
    return pd.DataFrame(
        {"x": x, "y": target}, index=pd.date_range("2024", periods=days, name="day")
    )


def test_intervals_hold_for_rows_that_a_date_shows_to_be_later():
    shares = []
    for seed in range(60):
        table = drifting(seed)
        old, new = table[:240][::-1], table[240:]
        model = AutoSVR(C=100, sigma2=9).fit(old[["x"]], old["y"])
        dated, undated = (
            model.predict_interval(rows) for rows in (new, new.reset_index(drop=True))
        )
        shares.append([new["y"].between(*ends).mean() for ends in (dated, undated)])
    close(model.predict_interval(new.reset_index()), dated, 0)  # the date as a column
    close(model.predict_interval(old), model.predict_interval(old.reset_index(drop=True)), 0)
    dated, undated = np.mean(shares, axis=0)
    assert undated < 0.84 < dated < 0.96  # three standard errors to each side of 90%
    assert "Publish this figure, since the rows are in time order" in " ".join(
        model.summary().split()
    )


def test_the_error_on_later_rows_is_that_of_the_small_model():
    rows, target = base(240)
    days = pd.date_range("2024", periods=240)
    model = AutoSVR(max_support=2).fit(pd.DataFrame(rows, index=days), target)
    true = rmse(model.predict(pd.DataFrame(X_test)), y_test)
    assert model.later_rmse_ == pytest.approx(true, rel=0.25)


def test_every_reported_error_has_one_weighting():
    model = AutoSVR(**FIXED).fit(X[:120], y[:120], np.where(np.arange(120) < 12, 20, 1))
    assert model.expected_rmse_ == pytest.approx(model.loo_rmse_)  # as nothing was tuned


def test_one_chance_duplicate_does_not_make_new_rows_a_new_group():
    assert "on new rows" in " ".join(
        AutoSVC(**FIXED).fit(*load_iris(return_X_y=True)).summary().split()
    )
    assert "on a new group" in AutoSVR(**FIXED).fit(X, y, groups=np.arange(200) // 2).summary()


@pytest.mark.parametrize("estimator", [AutoSVR(), AutoSVC()])
def test_a_summary_leaves_the_filters_of_warnings_alone(estimator, monkeypatch):
    """catch_warnings is not safe in threads, so nothing on the way may enter it."""
    model = estimator.fit(X[:30], y[:30] > 0.5)
    before = list(warnings.filters)
    with monkeypatch.context() as patch, ThreadPoolExecutor(4) as pool:
        patch.setattr(warnings.catch_warnings, "__enter__", lambda _: pytest.fail("entered"))
        summaries = set(pool.map(lambda _: model.summary(), range(4)))
    assert len(summaries) == 1
    assert warnings.filters == before


@pytest.mark.parametrize(("seconds", "has_folds"), [(15, False), (100, True), (1000, True)])
def test_the_folds_stay_within_the_budget(monkeypatch, seconds, has_folds):
    now = [0.0]
    evaluate = TuningObjective.__call__

    def slow(*arguments):
        now[0] += 1
        return evaluate(*arguments)

    monkeypatch.setattr(TuningObjective, "__call__", slow)
    monkeypatch.setattr(stage, "monotonic", lambda: now[0])
    model = AutoSVR(machines=1, max_seconds=seconds).fit(X[:50], y[:50])
    assert model.facts()[0].is_tuned_afresh == has_folds
    assert now[0] <= seconds


@pytest.mark.parametrize("estimator", [AutoSVR, AutoSVC])
def test_a_rows_own_target_has_no_part_in_its_cross_validated_prediction(monkeypatch, estimator):
    monkeypatch.setattr(refitting, "deal", lambda data, *_: np.arange(len(data.y)) % 5)
    targets = np.exp(y[:40]) if estimator is AutoSVR else 1.0 * (y[:40] > 0.5)
    moved = targets.copy()
    moved[7] = targets.min() / 2 if estimator is AutoSVR else 1 - targets[7]
    first, second = (
        estimator().fit(X[:40], own).state_.cross_validated() for own in (targets, moved)
    )
    assert first[7] == pytest.approx(second[7], rel=1e-7)
    assert abs(first - second)[2::5].max() > 1e-4  # the rest of its fold did learn from it


def test_fresh_rows_that_agree_with_old_ones_by_chance_are_no_training_rows():
    rng = np.random.default_rng(0)
    levels = rng.integers(0, 3, (200, 3)).astype(float)
    labels = 1.0 * (levels.sum(axis=1) + rng.normal(0, 0.5, 200) > 3.5)
    state = AutoSVC(machines=1).fit(levels[:100], labels[:100]).state_
    assert not state.is_training_row(levels[100:], labels[100:, None]).any()
    assert state.is_training_row(levels, labels[:, None]).sum() == 100


@pytest.mark.parametrize("copies", [1, 2])
def test_a_few_training_rows_among_fresh_ones_are_known_if_chance_makes_no_copies(copies):
    state = AutoSVR(machines=1).fit(np.tile(X[:40], (copies, 1)), np.tile(y[:40], copies)).state_
    assert state.is_training_row(X[37:90], y[37:90, None]).sum() == 3
