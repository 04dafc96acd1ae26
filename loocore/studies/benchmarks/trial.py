"""One row of the benchmark: fit a method to a split of a table, and score it on the test rows.

Our estimators are used through their public names alone, so that any release can be measured.
``cpu_seconds`` is the time of a fit and, for ours, of its first summary.
"""

__all__ = ["BASELINE", "COVERAGE", "OURS", "WORKING", "rows_for", "run"]

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

import loocore
from loocore.core.linalg import Array
from loocore.studies.benchmarks import baseline, catalogue, losses, peers, timing
from loocore.studies.runner import Checkpoint, Row

WORKING = "loocore"  #: The method that is the code in this checkout
BASELINE = "0.2.0"  #: The release that it has to beat
OURS: dict[str, dict[str, Any]] = {
    "autosvr": {},
    "single": {"machines": 1},
}  #: As studies name them
COVERAGE = 0.9
BEYOND = 0.3  # of its range, by which a number is moved past its end


def rows_for(table: catalogue.Table, methods: Sequence[str]) -> list[Row]:
    """List some methods on every split of a table."""
    return [
        {
            "task": table.task,
            "dataset": table.name,
            "size": size,
            "by": unit,
            "split": seed,
            "method": method,
        }
        for seed in range(catalogue.SPLITS)
        for size in table.sizes
        for unit in table.units
        for method in methods
    ]


def run(task: Row, checkpoint: Checkpoint) -> Row:
    """Measure one row."""
    X, y, X_test, y_test = catalogue.split(task["dataset"], task["size"], task["by"], task["split"])
    is_ours = task["method"] in (WORKING, BASELINE)
    is_regression = task["task"] == "regression"
    if is_ours:
        package = loocore if task["method"] == WORKING else baseline.release(BASELINE)
        model = package.AutoSVR() if is_regression else package.AutoSVC()
    else:
        make = peers.make if is_regression else peers.classifier
        model = make(task["method"], X, task["split"])

    def fit() -> None:
        model.fit(X, y)
        if is_ours:
            model.summary()

    score = _regression if is_regression else _classes
    # The limit is set again because making a peer may load another threaded library.
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        seconds = timing.seconds(fit)
        row = {"rows": len(y), **score(model, X_test, y_test, is_ours), "cpu_seconds": seconds}
        if is_ours and is_regression:
            row["moved_in_domain"] = _moved_in_domain(model, X, X_test)
        return row


def _moved_in_domain(model: Any, X: Any, X_test: Any) -> float:
    """Return the share of test rows that stay in the domain with one number beyond its range."""
    numbers = X.select_dtypes("number")
    low, high = numbers.min(), numbers.max()
    names = numbers.columns[high > low]
    if names.empty:
        return np.nan
    rng = np.random.default_rng(0)
    moved = X_test.astype(dict.fromkeys(names, float))
    chosen = rng.choice(names, len(moved))
    for name in set(chosen):
        beyond = BEYOND * (high[name] - low[name])
        ends = [low[name] - beyond, high[name] + beyond]
        moved.loc[chosen == name, name] = rng.choice(ends, np.sum(chosen == name))
    return float(model.in_domain(moved).mean())


def _regression(model: Any, X: Any, y: Array, is_ours: bool) -> Row:
    row: Row = {"mse": np.mean((model.predict(X) - y) ** 2)}
    if is_ours:
        lower, upper = model.predict_interval(X, COVERAGE)
        row["expected_rmse"] = model.expected_rmse_
        row["loo_rmse"] = model.loo_rmse_
        row["coverage"] = losses.coverage(y, lower, upper)
        row["interval_score"] = losses.interval_score(y, lower, upper, COVERAGE)
        row["in_domain"] = model.in_domain(X).mean()
        row["baseline_rmse"] = getattr(model, "baseline_rmse_", np.nan)
    return row


def _classes(model: Any, X: Any, y: Any, is_ours: bool) -> Row:
    known = np.isin(y, model.classes_)  # no method can predict a class that training lacks
    truth = y[known, None] == model.classes_
    probabilities = model.predict_proba(X[known])
    row: Row = {
        "classes": len(model.classes_),
        "brier": losses.brier(truth, probabilities),
        "log_loss": losses.log_loss(truth, probabilities),
        "accuracy": np.mean(probabilities.argmax(axis=1) == truth.argmax(axis=1)),
    }
    if is_ours:
        row["expected_accuracy"] = model.expected_accuracy_
    return row
