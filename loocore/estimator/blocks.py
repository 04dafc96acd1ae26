"""Cut the rows into blocks, which a search fits apart.

Two blocks take a quarter of the operations of all their rows together. Hyperparameters depend on
how densely the rows lie, so a block is not a thin sample: it is a few cells of neighbouring rows.
Adjacent cells go to different blocks, so that each block also sees what differs between regions.
"""

__all__ = ["BLOCK_ROWS", "count_for", "of"]

from math import ceil

import numpy as np

from loocore.core.linalg import Array, Indices
from loocore.estimator.data import Data

BLOCK_ROWS = 750  #: At most. Smaller blocks cost accuracy where the noise is low
_CELLS = 2  # in a block
_POWER_STEPS = 3  # which turn a random direction towards those in which the rows spread most


def count_for(rows: int) -> int:
    """Return how many blocks so many rows need."""
    return ceil(rows / BLOCK_ROWS)


def of(data: Data, sigma2: Array | None = None) -> list[Indices]:
    """Return the rows of each block. They depend on the values, and not on their order.

    Given a tuned ``sigma2``, rows are neighbours in the features that matter.
    """
    rows = len(data.y)
    count = count_for(rows)
    if count > 1:
        Z = data.Z if sigma2 is None else data.Z / np.sqrt(sigma2)
        cells = _cells(Z, data.shuffled(), count * _CELLS, np.random.default_rng(0))
        blocks = [np.sort(np.concatenate(cells[k::count])) for k in range(count)]
        if all(np.ptp(data.groups[block]) for block in blocks):  # or none could be left out
            return blocks
    return [np.arange(rows)]


def _cells(Z: Array, rows: Indices, count: int, rng: np.random.Generator) -> list[Indices]:
    """Cut some rows across a direction in which they spread, again and again."""
    if count == 1:
        return [rows]
    centred = Z[rows] - Z[rows].mean(axis=0)
    along = rng.standard_normal(len(rows))
    for _ in range(_POWER_STEPS):
        along = (centred * (along @ centred)).sum(axis=1)  # so that equal rows tie exactly
        along /= abs(along).max() or 1
    rows = rows[np.argsort(along, kind="stable")]
    first = count // 2
    cut = len(rows) * first // count
    return _cells(Z, rows[:cut], first, rng) + _cells(Z, rows[cut:], count - first, rng)
