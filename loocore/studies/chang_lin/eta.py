"""Figure 1 of Chang and Lin: the test error of tuning by the modified span, as η varies."""

__all__ = ["DATASETS", "ETAS", "ORDERS", "run", "tasks"]

from functools import partial

import numpy as np

from loocore.core.bounds import modified_span
from loocore.studies.chang_lin.methods import by_bound, split
from loocore.studies.runner import Checkpoint, Row

DATASETS = ("mpg", "housing", "add10", "cpusmall")
ETAS = (0.001, 0.01, 0.1, 1.0, 10.0, 100.0, 1000.0)
# At a small η, rounding can decide where a search stops. Shuffling the rows changes only that.
ORDERS = 5


def tasks() -> list[Row]:
    """List the rows. Like the paper, we use the first split alone."""
    return [
        {"dataset": dataset, "eta": eta, "order": order}
        for dataset in DATASETS
        for eta in ETAS
        for order in range(ORDERS)
    ]


def run(task: Row, checkpoint: Checkpoint) -> Row:
    """Tune with one η and one order of the training rows, and test."""
    X, y, X_test, y_test = split(task["dataset"], 0)
    order = np.random.default_rng(task["order"]).permutation(len(y))
    tuned = by_bound(X[order], y[order], partial(modified_span, eta=task["eta"]))
    mse = np.mean((tuned.predict(X_test) - y_test) ** 2)
    return {"seed": 0, "mse": float(mse)} | tuned.columns
