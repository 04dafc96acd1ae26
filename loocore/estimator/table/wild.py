"""Tell the few wild values of a column, such as a −999, from the rest."""

__all__ = ["drawn_in", "listed", "tame_range"]

from collections.abc import Sequence

import numpy as np

from loocore.core.linalg import Array
from loocore.estimator.table.cells import Cells

_RARE = 0.05  # of the rows at most, or one row, can be wild: more are a level of the column
_FAR = 5.0  # widths of the inner range, beyond its end: 18 deviations of a normal column
_FEW_VALUES = 6  # with fewer, the other end's last value is needed to make a range at all
_MANY_VALUES = 10  # with fewer, a far value may be the top of a series of doses
_MOST_LISTED = 100  # wild cells: with more, the columns simply have long tails


def tame_range(values: Array, weights: Array) -> tuple[float, float]:
    """Return the least and the greatest of the values that are not wild."""
    distinct, which = np.unique(values, return_inverse=True)
    totals = np.bincount(which, weights).astype(float)
    return -_greatest(-distinct[::-1], totals[::-1]), _greatest(distinct, totals)


def drawn_in(values: Array, weights: Array) -> Array:
    """Return the values, with each wild one at the nearer end of the others' range."""
    counts = weights > 0
    return np.where(counts, values.clip(*tame_range(values[counts], weights[counts])), values)


def listed(values: Array, labels: Sequence[str], weights: Array, cells: Cells) -> list[str]:
    """Name the wild cells of some columns of numbers, among the rows that count."""
    found = []
    for label, column in zip(labels, values.T):
        rows = np.flatnonzero((weights > 0) & ~np.isnan(column))
        if len(rows):
            low, high = tame_range(column[rows], weights[rows])
            wild = rows[(column[rows] < low) | (column[rows] > high)][:_MOST_LISTED]
            found += [f"{label} = {column[row]:g} in {cells.row_name(row)}" for row in wild]
    return found[:_MOST_LISTED]


def _greatest(distinct: Array, totals: Array) -> float:
    """Return the last tame one of some sorted values, each with its total weight."""
    trimmed = max(1, int(_RARE * len(distinct)))
    inner = distinct[trimmed if len(distinct) >= _FEW_VALUES else 0 : -trimmed]
    if len(inner) < 2:
        return float(distinct[-1])
    is_far = distinct - inner[-1] > _FAR * (inner[-1] - inner[0])
    is_rare = totals[is_far].sum() <= _RARE * totals.sum()
    is_alone = totals[is_far].sum() <= totals.min() and len(distinct) >= _MANY_VALUES
    return float(distinct[~is_far][-1] if is_rare or is_alone else distinct[-1])
