import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import r2_score

from loocore import datasets, studies
from loocore.studies.benchmarks import candidate, choosing, judging, losses, peers, standing, trial
from loocore.studies.benchmarks.catalogue import CATALOGUE
from loocore.studies.runner import Checkpoint

CHOOSING = pd.DataFrame(choosing.tasks())
JUDGING = pd.DataFrame(judging.tasks())


def measured(tasks, **columns):
    """Make up rows in which every method has the same figures, and then scale ours."""
    ones = ["mse", "expected_rmse", "interval_score", "brier", "log_loss", "cpu_seconds"]
    runs = tasks.assign(**dict.fromkeys(ones, 1.0), coverage=0.9, classes=3)
    runs = runs.assign(accuracy=0.8, expected_accuracy=0.8)
    for column, factor in columns.items():
        runs[column] *= np.where(runs["method"] == trial.WORKING, factor, 1)
    return runs


def missed(runs):
    return [target.name for target in standing.targets(runs) if not target.is_met]


def test_the_untouched_tables_judge_and_the_others_choose():
    untouched = {name for name, table in CATALOGUE.items() if table.use == "untouched"}
    assert set(JUDGING["dataset"]) == untouched
    assert set(CHOOSING["dataset"]) == set(CATALOGUE) - untouched
    splits = JUDGING.groupby(["dataset", "size", "split"])["method"].agg(set)
    assert all(methods > {trial.WORKING, "grid"} for methods in splits)
    without_catboost = [split for split, methods in splits.items() if "catboost" not in methods]
    assert without_catboost == [("soybean", 100, 1), ("soybean", 400, 0), ("soybean", 400, 1)]


@pytest.mark.parametrize(
    ("dataset", "method", "column"),
    [
        ("prostate", "0.2.0", "interval_score"),
        ("prostate", "ridge", "mse"),
        ("gasoline_nir", "pls", "mse"),
    ],
)
def test_a_row_of_the_baseline_is_not_stale(dataset, method, column):
    if not datasets.is_cached(dataset):
        pytest.skip("the set is not in the data cache")
    task = CHOOSING.query("dataset == @dataset and method == @method").to_dict("records")[0]
    stored = studies.read("choosing").set_index(list(task)).loc[tuple(task.values())]
    # On another processor, rounding moves the point at which an optimiser stops.
    assert choosing.run(task, Checkpoint())[column] == pytest.approx(stored[column], rel=1e-3)


def test_a_class_that_training_lacks_is_not_scored(monkeypatch):
    X = pd.DataFrame({"x": np.linspace(-1, 1, 40)})
    y = np.where(X["x"] < 0, "low", "high")
    test = pd.DataFrame({"x": [-1.0, 1.0, 1.0, 0.0]}), np.array(["low", "high", "low", "new"])
    monkeypatch.setattr(trial.catalogue, "split", lambda *_: (X, y, *test))
    task = CHOOSING.query("task == 'classes' and method == 'loocore'").to_dict("records")[0]
    row = choosing.run(task, Checkpoint())
    assert (row["classes"], row["accuracy"]) == (2, 2 / 3)


def test_pls_finds_the_few_factors_of_spectra():
    X, y = datasets.spectra(100, seed=0, outliers=0)
    X = pd.DataFrame(X).rename(columns=str)
    model = peers.make("pls", X).fit(X[:50], y[:50])
    assert r2_score(y[50:], model.predict(X[50:])) > 0.95


def test_the_losses_by_hand():
    intervals = np.array([0.0, 1.0, 5.0]), np.zeros(3), np.full(3, 2.0)
    assert losses.coverage(*intervals) == 2 / 3
    assert losses.interval_score(*intervals, level=0.9) == pytest.approx(2 + 20 * 3 / 3)
    truth, probabilities = np.eye(2, dtype=bool), np.array([[0.8, 0.2], [0.5, 0.5]])
    assert losses.brier(truth, probabilities) == pytest.approx((0.2**2 + 0.5**2) / 2)
    assert losses.log_loss(truth, probabilities) == pytest.approx(-np.log(0.8 * 0.5) / 2)


def test_kin_count_once():
    runs = measured(CHOOSING[CHOOSING["dataset"].isin(["no2", "pm10", "prostate"])])
    runs.loc[(runs["method"] == trial.WORKING) & (runs["dataset"] == "prostate"), "mse"] = 4
    ratios = standing.by_table(runs, trial.WORKING, "ridge", "mse")
    assert standing.over_families(ratios) == pytest.approx(2)


def test_claims_are_pooled_over_splits_as_squares():
    runs = measured(CHOOSING.query("dataset == 'prostate' and split < 2"), expected_rmse=2**0.5)
    runs.loc[runs["split"] == 1, "mse"] = 3
    assert standing.claimed_over_true(runs).to_numpy() == pytest.approx([1, 1])


def test_methods_are_compared_on_the_splits_that_both_have():
    runs = measured(CHOOSING.query("dataset == 'prostate' and (method != 'ridge' or split == 0)"))
    runs.loc[runs["split"] > 0, "mse"] = 100
    assert set(standing.by_table(runs, trial.WORKING, "ridge", "mse")) == {1}


def test_each_target_reads_its_own_figure():
    good = {"mse": 0.81, "expected_rmse": 0.9, "brier": 0.9, "log_loss": 0.8}
    assert missed(measured(CHOOSING, **good)) == []
    for column, factor, word in [
        ("cpu_seconds", 1.6, "CPU"),
        ("coverage", 1.05, "coverage"),
        ("interval_score", 1.01, "interval score"),
        ("expected_rmse", 0.81, "expected RMSE"),
        ("log_loss", 0.91, "log loss"),
        ("expected_accuracy", 1.03, "accuracy"),
    ]:
        names = missed(measured(CHOOSING, **good | {column: factor}))
        assert names
        assert all(word in name for name in names)


def test_a_worse_method_misses_every_target_for_its_error():
    runs = measured(CHOOSING, mse=1.44, expected_rmse=1.2, brier=1.2)
    # Regression: three at each size, one for repeats and two for spectra. Classes: five a size.
    assert len(missed(runs)) == 3 * 3 + 1 + 2 + 2 * 5


def test_a_candidate_is_run_once_and_reported(monkeypatch, tmp_path, capsys):
    def halve(task, checkpoint):
        ran.append(task)
        return {"mse": 0.5, "expected_rmse": 0.5**0.5, "coverage": 0.9, "interval_score": 1}

    ran = []
    few = CHOOSING[CHOOSING["dataset"].isin(["gasoline_nir", "r_tinting", "housing", "mpg"])]
    monkeypatch.setattr(choosing, "tasks", lambda: few.to_dict("records"))
    monkeypatch.setattr(choosing, "run", halve)
    monkeypatch.setattr(studies, "read", lambda name: measured(few))
    for _ in range(2):
        candidate.main([str(tmp_path), "--jobs", "1"])
    quick = [row for row in few.to_dict("records") if choosing.is_quick(row)]
    assert ran == [row for row in quick if row["method"] == trial.WORKING]
    assert "400 rows: MSE over 0.2.0's 0.5 at most 0.96 met" in " ".join(
        capsys.readouterr().out.split()
    )

    monkeypatch.setattr(studies, "read", lambda name: measured(few.query("split == 0")))
    with pytest.raises(SystemExit, match="not measured: 1"):
        candidate.main([str(tmp_path), "--jobs", "1"])
