"""The approximate fit on four large public sets, and on up to a million rows of Friedman #1."""

__all__ = ["run", "tasks"]

import resource
import sys
from itertools import product

import numpy as np
import pandas as pd

from loocore import AutoSVR, datasets
from loocore.studies.benchmarks import peers, timing
from loocore.studies.benchmarks.trial import OURS
from loocore.studies.runner import Checkpoint, Row

PUBLIC = ("kin8nm", "pol", "elevators", "cal.housing")
FRIEDMAN = {"friedman_100k": 100_000, "friedman_1m": 1_000_000}
_TEST_ROWS = 20_000  # of Friedman's problem


def tasks() -> list[Row]:
    """List the rows. Friedman's problem gets a single machine, as each takes minutes there."""
    pairs = [
        *product(PUBLIC, ["autosvr", "boosting", "svr"]),
        *product(FRIEDMAN, ["single", "boosting"]),
    ]
    return [{"dataset": dataset, "method": method} for dataset, method in pairs]


def run(task: Row, checkpoint: Checkpoint) -> Row:
    """Fit four fifths of a public set and test on the rest; Friedman has 20,000 test rows."""
    if task["dataset"] in FRIEDMAN:
        rows = FRIEDMAN[task["dataset"]]
        X, y = datasets.friedman(rows + _TEST_ROWS, seed=0)
    else:
        X, y = datasets.load(task["dataset"])
        order = np.random.default_rng(0).permutation(len(y))
        X, y = X[order], y[order]
        rows = 4 * len(y) // 5
    method = task["method"]
    ours = method in OURS
    table = pd.DataFrame(X).rename(columns=str)
    model = AutoSVR(**OURS[method]) if ours else peers.make(method, table[:rows])
    row: Row = {"seed": 0, "rows": rows, "evaluations": 0}
    row["cpu_seconds"] = timing.seconds(lambda: model.fit(table[:rows], y[:rows]))
    row["mse"] = np.mean((model.predict(table[rows:]) - y[rows:]) ** 2)
    if ours:
        lower, upper = model.predict_interval(table[rows:], coverage=0.9)
        row["coverage"] = np.mean((lower <= y[rows:]) & (y[rows:] <= upper))
        row["evaluations"] = model.evaluations_
        row["loo_rmse"] = model.loo_rmse_
        # The high-water mark of the whole process, earlier tasks included: an upper limit.
        unit = 1 if sys.platform == "darwin" else 1024
        row["process_gigabytes"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9
    return row
