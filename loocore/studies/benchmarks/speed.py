"""Wall time as a user meets it: this code, release 0.2.0 and CatBoost, each with its own threads.

A row is one piece of work on one table, and holds every method's time from one run. The tables
played no part in choosing the defaults. Run it alone, on an idle machine: ``make bench`` does.
"""

__all__ = ["TARGETS", "gains", "run", "seconds", "tasks"]

import json
import os
import subprocess
import sys

import numpy as np
import pandas as pd

from loocore.studies.benchmarks.trial import WORKING
from loocore.studies.runner import Checkpoint, Row

_SHORT = ("grid_stability", "bike_days", "r_wage1", "r_noxemissions")
_LONG = ("grid_stability", "r_noxemissions")
#: For each piece of work and number of training rows: its tables, and the gain over 0.2.0 to reach
_PLAN = {
    ("fit and summary", 100): (_SHORT, 1.5),
    ("fit and summary", 400): (_SHORT, 1.5),
    ("fit and summary", 1500): ((*_LONG, "oly_dye_lasers"), 3),
    ("fit and summary", 4000): (_LONG, 3),
    ("in 20 groups", 1000): (_LONG[:1], 4),
    ("with 400 levels", 1000): (_LONG[:1], 4),
    ("classifier", 1000): (("cmc", "grid_stability"), 2),
    ("one machine", 100_000): (("friedman",), 1),
    ("predict one row", 400): (_SHORT[:2], 3),
    ("predict 50,000 rows", 400): (_SHORT[:2], 1.5),
    ("the same with intervals", 400): (_SHORT[:2], 1.5),
    ("loocore fit", 120): (("reaction",), 1.7),
    ("loocore predict", 120): (("reaction",), 1.5),
}
TARGETS = {case: target for case, (_, target) in _PLAN.items()}
_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


def tasks() -> list[Row]:
    """List the rows. The last set one machine against the grid search, in CPU time."""
    plan = _PLAN | {("against the grid", 400): (_SHORT, 0)}
    return [
        {"work": work, "rows": rows, "dataset": dataset}
        for (work, rows), (tables, _) in plan.items()
        for dataset in tables
    ]


def run(task: Row, checkpoint: Checkpoint) -> Row:
    """Time one row in a process of its own, as the runner's has but one thread."""
    command = [sys.executable, "-m", f"{__package__}.stopwatch", json.dumps(task)]
    unlimited = {name: value for name, value in os.environ.items() if name not in _LIMITS}
    return dict(json.loads(subprocess.check_output(command, env=unlimited)))


def seconds(runs: pd.DataFrame, method: str = WORKING) -> pd.Series:
    """Return a method's time for each work and number of rows: a geometric mean over the tables."""
    logarithms = np.log(runs.set_index(["work", "rows"])[method])
    return np.exp(logarithms.groupby(["work", "rows"]).mean())


def gains(runs: pd.DataFrame, other: str) -> pd.Series:
    """Return how many times as fast as another method we are."""
    return seconds(runs, other) / seconds(runs)
