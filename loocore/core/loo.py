"""Exact leave-one-out, or leave-group-out, without refits. Everything here is an **identity**.

Write s = y − K̃a − b. On given pieces, each row prescribes one of its two numbers: a free row has
s = ±ε, any other has a known a. Call that the row's input, and the other number its output.
Outputs are linear in inputs, and the matrix of that map, the *tableau*, costs one inversion.

Leaving a row out moves a few others to new pieces. If E is the set that moves, the new solution
costs one solve of the size of E, and one product with its rows of the tableau.
"""

__all__ = ["LeftOut", "leave_out", "members", "tableau"]

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from scipy.linalg import lapack

from loocore.core.kernels import linear
from loocore.core.linalg import Array, Indices, Mask
from loocore.core.solver import ROUNDING, Problem, Solution, free_factor, kkt_residual, solve

_MAX_PIVOTS = 25  # beyond these, a refit is quicker


@dataclass(frozen=True)
class LeftOut:
    """The models fitted without each group, in the order of the groups' sorted labels."""

    predictions: Array  #: (l,) each row's prediction by the model that did not see it
    a: Array  #: (groups, l) coefficients
    b: Array  #: (groups,) offsets
    kept: Mask  #: (groups,) whether all other rows kept their pieces, as Theorem 2 assumes
    has_free: Mask  #: (groups,) whether a free support vector remains, as Assumption 1 asks


def leave_out(problem: Problem, solution: Solution, groups: Indices | None = None) -> LeftOut:
    """Return the exact left-out models. By default every row is a group of its own."""
    p, s, l = problem, solution, len(problem.y)
    if groups is not None and np.shape(groups) != (l,):
        raise ValueError(f"groups needs one label for each of {l} rows, not {np.shape(groups)}.")
    rows = members(np.arange(l) if groups is None else groups)
    if len(rows) < 2:
        raise ValueError("Leaving out needs at least 2 rows, in at least 2 groups.")
    T = tableau(p, s) if len(s.free) else None
    is_linear = p.epsilon == 0 and np.isinf([p.lower, p.upper]).all() and len(s.free) == l > 2
    if T is not None and is_linear and groups is None:
        return _least_squares(p, s, T)

    a, b, predictions = np.empty((len(rows), l)), np.empty(len(rows)), np.empty(l)
    kept, has_free = np.empty((2, len(rows)), dtype=bool)
    for k, g in enumerate(rows):
        new = (T is not None and _pivot(p, s, T, g)) or solve(p.without(g), s)
        moved = new.piece != s.piece if p.epsilon else new.status != s.status
        a[k], b[k], predictions[g] = new.a, new.b, (p.K[g] * new.a).sum(axis=1) + new.b
        kept[k], has_free[k] = moved.sum() == moved[g].sum(), len(new.free) > 0
    return LeftOut(predictions, a, b, kept, has_free)


def members(groups: Indices) -> list[Indices]:
    """Return the rows of each group, in the order of the sorted labels."""
    order, counts = np.argsort(groups, kind="stable"), np.unique(groups, return_counts=True)[1]
    return [order[i:j] for i, j in pairwise([0, *counts.cumsum().tolist()])]  # np.split is slow


def tableau(problem: Problem, solution: Solution) -> Array:
    """Return T, of shape (l, l + 1): row j is how all outputs, and b, follow input j.

    Its diagonal holds the spans: −1/S_t² for a free row, and −S_t² for any other.
    """
    K, l, F = problem.K, len(problem.y), solution.free
    N = np.setdiff1d(np.arange(l), F)
    M = free_factor(problem, solution)
    Q = M.inverse()
    pivot = 0.0 if M.border is None else 1 / M.border.sum()
    w = np.zeros(len(F)) if M.border is None else M.border * pivot
    if not len(N):
        T = np.column_stack([Q, w])
        return np.negative(T, out=T)

    K_NF = K[np.ix_(N, F)]
    lam = linear(K_NF, Q) + w  # the affine combination of free rows nearest to each other row
    mu = K_NF @ w - pivot
    T = np.empty((l, l + 1))
    T[np.ix_(F, F)], T[np.ix_(F, N)], T[F, l] = -Q, lam.T, -w
    T[np.ix_(N, F)], T[N, l] = -lam, -mu
    T[np.ix_(N, N)] = linear(lam, K_NF) + mu[:, None] - K[np.ix_(N, N)] - np.diag(problem.d[N])
    return T


def _least_squares(p: Problem, s: Solution, T: Array) -> LeftOut:
    """With no tube and no box ψ is one line, so no row can move: all l answers at once."""
    r = -s.a / T.diagonal()
    T *= r[:, None]
    T += np.append(s.a, s.b)
    np.fill_diagonal(T, 0)
    # A model has no support vector only if b alone fits its targets. Rounding hides that in T.
    missed = p.y != (np.median(p.y) if p.offset else 0)
    always = np.ones(len(r), dtype=bool)
    return LeftOut(p.y - r, T[:, :-1], T[:, -1], always, missed.sum() > missed)


def _pivot(p: Problem, old: Solution, T: Array, g: Indices) -> Solution | None:
    """Solve without the rows g, by moving rows that break (3.1) until none does; or give up."""
    if not old.a[g].any():
        return old
    was_free, old_s = abs(old.piece) == 1, old.e - p.d * old.a
    # For d = 0, s + ca with any c > 0 tells the pieces apart.
    judge = p if p.d.any() else replace(p, d=np.full_like(p.d, p.K.diagonal().max()))
    piece = old.piece.copy()
    for _ in range(_MAX_PIVOTS):
        piece[g] = 0
        free, pinned = abs(piece) == 1, p.pinned(piece)
        E = np.flatnonzero(piece != old.piece)
        wanted = np.where(free, p.epsilon * piece - old_s, pinned - old.a)[E]
        rows = T[E]
        system = np.where(free[E] == was_free[E], np.eye(len(E)), rows[:, E])
        *_, change, singular = lapack.dgesv(system.T, wanted)
        if singular or not free.any():
            return None
        inputs, outputs = np.zeros(len(piece)), change @ rows
        inputs[E] = change
        a = np.where(free, old.a + np.where(was_free, outputs[:-1], inputs), pinned)
        s = old_s + np.where(was_free, inputs, outputs[:-1])
        new = judge.pieces(s + judge.d * a)
        if judge is not p and p.epsilon:
            new = piece + np.sign(new - piece)  # one piece at a time, which cycles less
        new[g] = 0
        if np.array_equal(new, piece):
            found = Solution(a, old.b + outputs[-1], s + p.d * a, piece)
            return found if _is_trusted(p, found, g, abs(old.a).max()) else None
        piece = new
    return None


def _is_trusted(p: Problem, s: Solution, g: Indices, scale: float) -> bool:
    """Leave ties, a b that is not unique, and singular matrices to the solver."""
    room = np.minimum(np.minimum(p.upper - s.a, s.a - p.lower), abs(s.a))
    if room.max() < 1e-4 * scale or room[abs(s.piece) == 1].min() <= ROUNDING * scale:
        return False
    if p.d.any():
        return True
    balanced = not p.offset or abs(s.a.sum()) <= 1e-10 * abs(s.a).sum()
    return bool(balanced and kkt_residual(p.without(g), s) <= 1e-9 * np.ptp(p.y))
