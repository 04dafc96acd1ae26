"""How a method stands on the catalogue's tables: against the others, and beside our targets.

A table's splits are averaged first, and the ratio is of those averages. A mean of ratios is
geometric, over a family's tables and then over the families. A share or a worst case is of tables.
"""

__all__ = [
    "by_family",
    "by_table",
    "claimed_over_true",
    "family_mean",
    "over_families",
    "own_means",
    "targets",
]

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from loocore.studies.benchmarks.catalogue import CATALOGUE
from loocore.studies.benchmarks.scores import Ratios
from loocore.studies.benchmarks.targets import Target
from loocore.studies.benchmarks.trial import BASELINE, WORKING

_CASE = ["dataset", "size", "by"]
_DOMAIN_SIZE = 150
_MSE_TARGETS = {50: 0.96, 150: 0.98, 400: 0.96}


def by_table(runs: pd.DataFrame, method: str, other: str, column: str) -> pd.Series:
    """Return one method's mean of a column over another's, on the splits that both have.

    There is a ratio for each table, size and way of splitting.
    """
    splits = runs.pivot(index=[*_CASE, "split"], columns="method", values=column)
    both = splits.reindex(columns=[method, other]).set_axis(["ours", "theirs"], axis=1).dropna()
    means = both.groupby(_CASE).mean()
    return means["ours"] / means["theirs"]


def by_family(ratios: pd.Series) -> Ratios:
    """Return each family's geometric mean of ratios by table."""
    return Ratios(np.exp(_families(np.log(ratios))))


def over_families(ratios: pd.Series) -> float:
    """Return the geometric mean of ratios by table, in which each family counts once."""
    return by_family(ratios).mean


def family_mean(values: pd.Series) -> float:
    """Return the plain mean of values by table, in which each family counts once."""
    return float(_families(values).mean())


def own_means(runs: pd.DataFrame, method: str, values: pd.Series) -> pd.Series:
    """Average something over the splits of one method."""
    ours = runs.assign(value=values)[runs["method"] == method]
    return ours.groupby(_CASE)["value"].mean()


def claimed_over_true(runs: pd.DataFrame, method: str = WORKING) -> pd.Series:
    """Return the RMSE that a model expected over that on the test rows, by table."""
    expected = own_means(runs, method, runs["expected_rmse"] ** 2)
    return np.sqrt(expected / own_means(runs, method, runs["mse"]))


def targets(runs: pd.DataFrame, method: str = WORKING) -> Iterator[Target]:
    """Yield the targets for the tasks that have rows."""
    for task, rows in runs.groupby("task", sort=False):
        at_size = _regression if task == "regression" else _classes
        for size, own in rows[rows["by"] == "setting"].groupby("size"):
            for target in at_size(own, method, size):
                yield replace(target, name=f"{size} rows: {target.name}")
        if task == "regression":
            yield from _kinds(rows, method)


def _families(values: pd.Series) -> pd.Series:
    tables = values.groupby("dataset").mean()
    return tables.groupby(lambda name: CATALOGUE[name].family).mean()


def _regression(runs: pd.DataFrame, method: str, size: int) -> Iterator[Target]:
    mse = by_table(runs, method, BASELINE, "mse")
    ridge = by_table(runs, method, "ridge", "mse")
    yield Target(f"MSE over {BASELINE}'s", over_families(mse), most=_MSE_TARGETS[size])
    yield Target(
        f"share of tables above 1.25 of {BASELINE}'s MSE", (mse > 1.25).mean(), most=1 / 50
    )
    yield Target("share of tables above 1.15 of ridge's MSE", (ridge > 1.15).mean(), most=1 / 20)
    yield from _uncertainty(runs, method)
    yield _time(runs, method)
    if size == _DOMAIN_SIZE and "moved_in_domain" in runs:
        inside = own_means(runs, method, runs["in_domain"])
        moved = own_means(runs, method, runs["moved_in_domain"])
        yield Target("test rows in the domain", family_mean(inside), 0.9)
        yield Target("rows in the domain with a number out of range", family_mean(moved), most=0.05)


def _kinds(runs: pd.DataFrame, method: str) -> Iterator[Target]:
    """Yield the targets for repeats and for spectra, which pool the sizes."""
    repeats = by_table(runs[runs["by"] == "row"], method, BASELINE, "mse")
    yield Target(f"repeats, split by row: MSE over {BASELINE}'s", over_families(repeats), most=0.9)
    spectra = by_table(runs[runs["by"] == "setting"], method, "pls", "mse")
    yield Target("spectra: MSE over PLS's", over_families(spectra), most=0.93)
    yield Target("spectra: MSE over PLS's, at worst", spectra.max(), most=1.15)


def _uncertainty(runs: pd.DataFrame, method: str) -> Iterator[Target]:
    yield from _claim("expected RMSE", claimed_over_true(runs, method))
    if "baseline_rmse" in runs:
        ridge = own_means(runs, method, runs["baseline_rmse"] ** 2)
        claimed = np.sqrt(ridge / own_means(runs, "ridge", runs["mse"])).dropna()
        yield from _claim("ridge's expected RMSE", claimed)
    coverage = own_means(runs, method, runs["coverage"])
    score = by_table(runs, method, BASELINE, "interval_score")
    yield Target("coverage of the 90% intervals", family_mean(coverage), 0.88, 0.93)
    yield Target(f"interval score over {BASELINE}'s", over_families(score), most=1)


def _claim(name: str, claimed: pd.Series) -> Iterator[Target]:
    yield Target(f"{name} over the test RMSE", over_families(claimed), 0.95, 1.07)
    yield Target(f"share with {name} below 0.6 of the test's", (claimed < 0.6).mean(), most=1 / 50)


def _classes(runs: pd.DataFrame, method: str, size: int) -> Iterator[Target]:
    brier = by_table(runs, method, BASELINE, "brier")
    yield Target(f"Brier score over {BASELINE}'s", over_families(brier), most=0.95)
    yield Target(f"Brier score over {BASELINE}'s, at worst", brier.max(), most=1.15)
    for peer, most in {"catboost": 0.93, "logistic": 0.95}.items():
        ratios = by_table(runs, method, peer, "brier")
        yield Target(f"Brier score over {peer}'s", over_families(ratios), most=most)
    loss = over_families(by_table(runs[runs["classes"] > 2], method, BASELINE, "log_loss"))
    yield Target(f"log loss over {BASELINE}'s, with three or more classes", loss, most=0.9)
    excess = own_means(runs, method, runs["expected_accuracy"] - runs["accuracy"])
    yield Target("expected less test accuracy", family_mean(excess), -0.015, 0.015)
    yield _time(runs, method)


def _time(runs: pd.DataFrame, method: str) -> Target:
    ratio = over_families(by_table(runs, method, BASELINE, "cpu_seconds"))
    return Target(f"CPU time of a fit and its summary, over {BASELINE}'s", ratio, most=1.5)
