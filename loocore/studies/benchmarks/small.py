"""Regression with few support vectors: choosing centres, against widening a tube.

``single`` is the dense machine that both start from, and ``autosvr`` the yardstick of time.
"""

__all__ = ["LIMITS", "SPLITS", "run", "tasks"]

import warnings

import numpy as np

from loocore import AutoSVR
from loocore.studies.benchmarks import splits, timing
from loocore.studies.benchmarks.trial import OURS
from loocore.studies.runner import Checkpoint, Row

LIMITS = (20, 50, 100)
SPLITS = 2


def tasks() -> list[Row]:
    """List the rows, with the methods of one split next to each other."""
    models = [("autosvr", splits.ROWS), ("single", splits.ROWS)]
    models += [(method, limit) for method in ("selection", "tube") for limit in LIMITS]
    return [
        {"dataset": dataset, "split": number, "method": method, "limit": limit}
        for number in range(SPLITS)
        for dataset in splits.FULL
        for method, limit in models
    ]


def run(task: Row, checkpoint: Checkpoint) -> Row:
    """Fit one model. ``cpu_seconds`` is the time of the fit alone.

    A tube is as wide as leaves ``limit`` of the dense machine's left-out errors outside it. C and
    the widths are then tuned for that tube, so the number that it keeps is only near the limit.
    """
    X, y, X_test, y_test = splits.split(task["dataset"], task["split"])
    match task["method"]:
        case "selection":
            model = AutoSVR(max_support=task["limit"])
        case "tube":
            misses = abs(AutoSVR(machines=1).fit(X, y).loo_predictions_ - y)
            model = AutoSVR(epsilon=np.sort(misses)[-task["limit"]])
        case method:
            model = AutoSVR(**OURS[method])
    # A search that ends at a limit still counts, as it would for a user.
    with warnings.catch_warnings(category=UserWarning, action="ignore"):
        seconds = timing.seconds(lambda: model.fit(X, y))
    return {
        "support": model.n_support_,
        "mse": np.mean((model.predict(X_test) - y_test) ** 2),
        "cpu_seconds": seconds,
    }
