import numpy as np
import pandas as pd
import pytest

from loocore.studies.benchmarks.scores import Ratios, compare
from loocore.studies.benchmarks.targets import Target, report

RUNS = pd.DataFrame(
    [
        ("a", 0, "autosvr", 1.0),
        ("a", 1, "autosvr", 3.0),
        ("a", 0, "grid", 4.0),
        ("a", 1, "grid", 4.0),
        ("a", 2, "grid", 100.0),
        ("b", 0, "autosvr", 2.0),
        ("b", 0, "grid", 1.0),
    ],
    columns=["dataset", "split", "method", "mse"],
)


def test_methods_are_compared_on_the_splits_that_both_have():
    ratios = compare(RUNS, "autosvr", "grid")
    assert ratios.by_set.to_dict() == {"a": 0.5, "b": 2}
    assert (ratios.mean, ratios.median, ratios.wins, ratios.sets) == (1, 1.25, 1, 2)


def test_a_method_ties_with_itself():
    assert compare(RUNS, "grid", "grid").mean == 1


def test_a_method_without_rows_is_named():
    with pytest.raises(ValueError, match="both autosvr and catboost"):
        compare(RUNS, "autosvr", "catboost")


def test_the_interval_over_sets_holds_the_true_mean_19_times_in_20():
    trials = 400
    skewed = 3 - np.random.default_rng(0).gamma(3, size=(trials, 12))  # whose mean is 0
    intervals = np.array([Ratios(pd.Series(np.exp(sample))).interval for sample in skewed])
    held = np.mean((intervals[:, 0] < 1) & (1 < intervals[:, 1]))
    assert held == pytest.approx(0.95, abs=3 * np.sqrt(0.95 * 0.05 / trials))


def test_the_interval_leans_towards_the_long_tail():
    ratios = Ratios(pd.Series([0.3, 0.7, *np.linspace(0.9, 1.1, 10)]))
    low, high = ratios.interval
    assert ratios.mean / low > 1.2 * high / ratios.mean


@pytest.mark.parametrize(("measured", "word"), [(2.0, "MISSED"), (np.nan, "NOT MEASURED")])
def test_a_target_that_is_not_met_is_a_failure(measured, word, capsys):
    met = Target("one", 0.5, most=1)
    report([met])
    with pytest.raises(SystemExit, match="not measured: 1"):
        report([met, Target("two", measured, most=1)])
    assert capsys.readouterr().out.endswith(f"{word}\n")
