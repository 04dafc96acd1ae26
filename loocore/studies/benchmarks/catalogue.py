"""The tables of the benchmark, and their seeded splits.

``catalogue.csv`` lists them. Those whose ``use`` is ``untouched`` judge the defaults once these are
frozen, and must not be used to choose one. Tables of one ``family`` are kin, and count once in a
mean. The sets of TabArena and MoleculeACE are not listed: they have splits of their own.
"""

__all__ = ["CATALOGUE", "SPLITS", "Table", "load", "settings", "split"]

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from loocore import datasets
from loocore.core.linalg import Indices

SPLITS = 5
_SIZES = {"regression": (50, 150, 400), "classes": (100, 400)}
_TRAINING_SHARE = 0.75  # at most, so that a small table has rows left to test on
_TEST_ROWS = 1000  # at most: more would not sharpen the comparison
_SAMPLE = 3000  # rows of a larger table, ample for training and testing
_MANY_REPEATS = 0.1  # the share of the rows from which a table is also split by row


@dataclass(frozen=True)
class Table:
    """What is known of a table without loading it. The counts are those of :func:`load`."""

    name: str
    task: str  #: ``regression`` or ``classes``
    use: str  #: ``choose`` or ``untouched``
    family: str
    rows: int
    inputs: int
    features: int  #: The inputs, with a column for each level of a category
    repeats: int  #: The rows that have the inputs of an earlier one
    is_spectra: bool
    is_quick: bool  #: Whether it is among the few on which to try an idea

    @property
    def most_rows(self) -> int:
        """How many rows may be trained on."""
        return int(_TRAINING_SHARE * self.rows)

    @property
    def sizes(self) -> list[int]:
        """The training sizes, up to the first that takes all the rows allowed."""
        sizes = _SIZES[self.task]
        return [size for size, before in zip(sizes, (0, *sizes)) if before < self.most_rows]

    @property
    def units(self) -> list[str]:
        """What a split deals out: settings, and rows too if many of them are repeats."""
        return ["setting", "row"] if self.repeats >= _MANY_REPEATS * self.rows else ["setting"]


_LISTED = pd.read_csv(Path(__file__).with_suffix(".csv")).to_dict("records")
CATALOGUE = {fields["name"]: Table(**fields) for fields in _LISTED}


@cache
def load(name: str) -> tuple[pd.DataFrame, pd.Series]:
    """Return X and y, less constant columns and rows with no target. A large table is sampled."""
    X, y = datasets.table(name)
    rows = np.flatnonzero(y.notna())
    if len(rows) > _SAMPLE:
        rows = np.random.default_rng(0).permutation(rows)[:_SAMPLE]
    X, y = X.iloc[rows], y.iloc[rows]
    return X.loc[:, X.nunique() > 1], y


def settings(X: pd.DataFrame) -> Indices:
    """Number the rows from 0, giving the same number to those with the same inputs."""
    return np.asarray(X.groupby(list(X), dropna=False, observed=True, sort=False).ngroup())


def split(name: str, size: int, by: str, seed: int) -> tuple[pd.DataFrame, Any, pd.DataFrame, Any]:
    """Return X_train, y_train, X_test and y_test, with the training rows in random order.

    Split by ``"setting"``, no test row has the inputs of a training row: if the training rows fill
    up partway through a setting, its other rows go unused. Split by ``"row"``, repeats may fall on
    both sides.
    """
    X, y = load(name)
    unit = {"setting": settings(X), "row": np.arange(len(X))}[by]
    rng = np.random.default_rng(seed)
    turn = rng.permutation(unit.max() + 1)[unit]
    order = np.lexsort((rng.permutation(len(X)), turn))
    train = rng.permutation(order[: min(size, CATALOGUE[name].most_rows)])
    test = order[turn[order] > turn[train].max()][:_TEST_ROWS]
    target = np.asarray(y)
    return X.iloc[train], target[train], X.iloc[test], target[test]
