"""Each study's cheapest row, made again: stored results must come from today's code."""

from importlib import import_module

import pandas as pd
import pytest

from loocore import datasets, studies
from loocore.studies.runner import Checkpoint

FIRST = {"dataset": "add10", "split": 0}
PROSTATE = {"dataset": "prostate", "size": 50, "split": 3}
WORKING = {"task": "regression", "by": "setting", "method": "loocore"}
CLASSIFYING = WORKING | {"task": "classes"}
HEART = {"dataset": "heart", "split": 0}
ROWS = [
    ("ablation", PROSTATE, "without reweighting"),
    ("choosing", PROSTATE | WORKING, "interval_score"),
    ("choosing", {"dataset": "glass", "size": 100, "split": 0} | CLASSIFYING, "brier"),
    ("judging", {"dataset": "r_milk", "size": 50, "split": 0} | WORKING, "mse"),
    ("tabarena", {"dataset": "diabetes"}, "error"),
    ("kinks", FIRST | {"criterion": "msp", "optimiser": "l_bfgs_b"}, "value"),
    ("kinks", FIRST | {"criterion": "widths", "optimiser": "descend"}, "mse"),
    ("l1", FIRST | {"targets": "spoilt", "method": "l1"}, "mse"),
    ("large", {"dataset": "kin8nm", "method": "boosting"}, "mse"),
    ("small", FIRST | {"method": "selection", "limit": 20}, "mse"),
    ("support", HEART | {"method": "hinge", "setting": 1.0}, "support"),
]


@pytest.mark.parametrize(("name", "task", "column"), ROWS)
def test_a_stored_row_is_not_stale(name, task, column):
    if not datasets.is_cached(task.get("dataset", "add10")):
        pytest.skip("the set is not in the data cache")
    study = import_module(f"loocore.studies.benchmarks.{name}")
    stored = pd.DataFrame([task]).merge(studies.read(name)).squeeze()
    # On another processor, rounding moves the point at which an optimiser stops.
    assert study.run(task, Checkpoint())[column] == pytest.approx(stored[column], rel=1e-3)


@pytest.mark.parametrize("name", ["judging", "moleculeace", "tabarena"])
def test_the_headline_rests_on_every_listed_row_and_no_other(name):
    tasks = import_module(f"loocore.studies.benchmarks.{name}").tasks()
    assert studies.read(name)[list(tasks[0])].to_dict("records") == tasks
