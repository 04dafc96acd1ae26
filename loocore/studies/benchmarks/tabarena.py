"""Our defaults on one fold of each of the eleven small sets of TabArena.

``published/tabarena.toml`` holds the folds, and says how they were reconstructed. These sets must
not be used to choose a default.
"""

__all__ = ["FOLDS", "Fold", "run", "split", "tasks"]

import tomllib
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import log_loss, roc_auc_score, root_mean_squared_error

from loocore import AutoSVC, AutoSVR, datasets
from loocore.studies.runner import Checkpoint, Row


@dataclass(frozen=True)
class Fold:
    """How TabArena splits and scores a set."""

    title: str  #: The set's name in TabArena
    metric: str  #: ``RMSE``, ``1 − AUC`` or ``log loss``
    test: str  #: A bit for each row, in hexadecimal
    lost_rows: int = 0  #: Those at the head of the file that TabArena's copy lacks

    @property
    def is_regression(self) -> bool:
        """Whether the target is a number."""
        return self.metric == "RMSE"


_LISTED = Path(__file__).with_name("published") / "tabarena.toml"
FOLDS = {
    name: Fold(**fields)
    for name, fields in tomllib.loads(_LISTED.read_text(encoding="utf-8")).items()
}


def tasks() -> list[Row]:
    """List the rows."""
    return [{"dataset": name} for name in FOLDS]


def split(name: str) -> tuple[pd.DataFrame, Any, pd.DataFrame, Any]:
    """Return X_train, y_train, X_test and y_test.

    The training rows are shuffled, as TabArena's are: a file's own order may tell of the target.
    """
    fold = FOLDS[name]
    X, y = (part.iloc[fold.lost_rows :] for part in datasets.table(name))
    is_test = np.unpackbits(np.frombuffer(bytes.fromhex(fold.test), np.uint8), count=len(y)) == 1
    train = np.random.default_rng(0).permutation(np.flatnonzero(~is_test))
    target = np.asarray(y)
    return X.iloc[train], target[train], X[is_test], target[is_test]


def run(task: Row, checkpoint: Checkpoint) -> Row:
    """Fit to one set, and measure the test error by that set's metric."""
    fold = FOLDS[task["dataset"]]
    X, y, X_test, y_test = split(task["dataset"])
    model = AutoSVR() if fold.is_regression else AutoSVC()
    with warnings.catch_warnings(action="ignore"):
        model.fit(X, y)
        return {"rows": len(y), "error": _error(fold.metric, model, X_test, y_test)}


def _error(metric: str, model: Any, X: pd.DataFrame, y: Any) -> float:
    if metric == "RMSE":
        return root_mean_squared_error(y, model.predict(X))
    probabilities = model.predict_proba(X)
    if metric == "log loss":
        return log_loss(y, probabilities, labels=model.classes_)
    return 1 - roc_auc_score(y == model.classes_[1], probabilities[:, 1])
