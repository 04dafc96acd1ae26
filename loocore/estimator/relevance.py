"""What prediction loses without a column.

Each row is predicted by the model that left it out, with one column's value taken from another
row. The rise in the squared error is that column's loss. Columns that move together are swapped
together, and share it.
"""

__all__ = ["shares"]

from math import ceil

import numpy as np

from loocore.core.linalg import Array, Indices, Mask
from loocore.estimator import progress
from loocore.estimator.data import Data
from loocore.estimator.machine import Expansion
from loocore.estimator.model import Model
from loocore.estimator.refitting import left_out
from loocore.estimator.threads import side_by_side

_MOST_ROWS = 500  # that the machines are fitted to again
_SWAPS = 400  # for each column, at least: a short table goes round several times
_TOGETHER = 0.9  # a correlation at which columns count as one
_MOST_SETS = 40  # of columns that are swapped in turn; the least likely of all the others go as one


def shares(model: Model, columns: Indices, count: int) -> Array:
    """Return the share of each of ``count`` columns, given the column behind each feature."""
    data = model.centres.take(model.centres.shuffled()[:_MOST_ROWS])
    losses = np.zeros(count)
    if data.count < 2 or not np.ptp(data.y):
        return losses
    rows = len(data.y)
    # In round r, each row takes its values from the row r places on, which is never itself.
    rounds = min(ceil(_SWAPS / rows), rows - 1)
    probes = np.tile(np.arange(rows), rounds)
    steps = np.repeat(np.arange(1, rounds + 1), rows)
    donors = (probes + steps) % rows
    predict = left_out(model, data, probes)
    unit = np.ptp(data.y)  # so that no square overflows

    def errors(Z: Array) -> Array:
        """Return each row's squared error, averaged over the rounds."""
        squares = ((data.y[probes] - predict(Z)) / unit) ** 2
        return np.asarray(squares.reshape(rounds, rows).mean(axis=0))

    whole = errors(data.Z[probes])

    def loss(together: Indices) -> float:
        progress.step("relevance of the columns")
        is_swapped = np.isin(columns, together)
        rise = errors(np.where(is_swapped, data.Z[donors], data.Z[probes])) - whole
        mean = float(data.votes @ rise)
        # Tuning has fitted some noise, so a rise within one standard error counts for nothing.
        doubt = float(np.linalg.norm(data.votes * (rise - mean)))
        return max(mean - doubt, 0)

    sets = _sets(model, data, columns)
    for together, shared in zip(sets, side_by_side(loss, sets, rows)):
        losses[together] = shared / len(together)
    return np.asarray(losses / (losses.sum() or 1))


def _sets(model: Model, data: Data, columns: Indices) -> list[Indices]:
    """Gather the columns into sets, around those to which the plain kernel is most sensitive."""
    labels, first, sizes = np.unique(columns, return_index=True, return_counts=True)
    by_column = np.add.reduceat(_sensitivity(model.plain, data), first)
    # A column's first feature speaks for a number or for two levels, but not for more.
    is_comparable = sizes <= 2
    deviations = data.Z.std(axis=0)
    centred = data.Z - data.Z.mean(axis=0)
    standard = (centred / np.where(deviations, deviations, np.inf))[:, first]

    is_left: Mask = np.full(len(labels), True)
    sets: list[Indices] = []
    for leader in np.argsort(-by_column, kind="stable"):
        if len(sets) == _MOST_SETS:
            break
        if is_left[leader]:
            is_close = abs(standard[:, leader] @ standard) >= _TOGETHER * len(standard)
            is_member = is_left & is_close & is_comparable & is_comparable[leader]
            is_member[leader] = True
            sets.append(labels[is_member])
            is_left &= ~is_member
    return [*sets, labels[is_left]] if is_left.any() else sets


def _sensitivity(plain: Expansion, data: Data) -> Array:
    """Return a guess at each feature's use: by its width, or else by its covariance with y."""
    sigma2 = plain.machine.kernel.sigma2
    if sigma2 is None:
        return np.asarray(abs(data.Z.T @ plain.link.forward(data.y)))
    return np.asarray(data.Z.std(axis=0) ** 2 / sigma2)
