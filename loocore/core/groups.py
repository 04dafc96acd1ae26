"""Rows in groups, which are left out together. ``labels`` number the groups from 0."""

__all__ = ["members", "solve_within", "solve_within_gram", "sum_within"]

from collections.abc import Callable
from itertools import pairwise

import numpy as np
from scipy import sparse

from loocore.core.linalg import Array, Indices


def members(groups: Indices) -> list[Indices]:
    """Return the rows of each group, in the order of the sorted labels."""
    order = np.argsort(groups, kind="stable")
    _, counts = np.unique(groups, return_counts=True)
    return [order[i:j] for i, j in pairwise([0, *counts.cumsum().tolist()])]  # np.split is slow


def solve_within(Q: Array, labels: Indices, x: Array) -> Array:
    """Return B⁻¹x, where B has the blocks of Q on the groups, and zeros between them."""
    return _solved(Q.diagonal(), lambda rows: Q[rows[..., None], rows[:, None]], labels, x)


def solve_within_gram(V: Array, labels: Indices, x: Array) -> Array:
    """Return the same for Q = VVᵀ, without the rest of that product."""

    def blocks(rows: Indices) -> Array:
        own = V[rows]
        return own @ own.mT

    return _solved(np.vecdot(V, V), blocks, labels, x)


def _solved(
    diagonal: Array, blocks: Callable[[Indices], Array], labels: Indices, x: Array
) -> Array:
    """Solve for all groups of one size at once. ``blocks`` takes their rows, a group to a line."""
    solved = x / diagonal  # which is right for a row that is alone
    sizes = np.bincount(labels)[labels]
    for size in np.unique(sizes[sizes > 1]):
        alike = np.flatnonzero(sizes == size)
        rows = alike[np.argsort(labels[alike], kind="stable")].reshape(-1, size)
        unit = abs(diagonal[rows, None]) ** -0.5  # pivoting must not go by the scales of the rows
        scaled = np.linalg.solve(unit * blocks(rows) * unit.mT, unit * x[rows, None])
        solved[rows] = (unit * scaled)[..., 0]
    return solved


def sum_within(P: Array, labels: Indices, x: Array) -> Array:
    """Return, for each group, the sum of x_i P_i over its rows."""
    ends = np.bincount(labels).cumsum()
    order = np.argsort(labels, kind="stable")
    if len(ends) == len(labels):
        sums = P[order]
        sums *= x[order, None]
        return sums
    return np.asarray(sparse.csr_array((x[order], order, np.append(0, ends))) @ P)
