"""Exact leave-one-out, or leave-group-out, without refits. Everything here is an **identity**.

Write s = y − K̃a − b. On given pieces, each row prescribes one of its two numbers: a free row has
s = ±ε, any other has a known a. Call that the row's input, and the other number its output.
Outputs are linear in inputs, and the matrix of that map, the *tableau*, costs one inversion.

Leaving a row out moves a few others to new pieces. If E is the set that moves, the new solution
costs one solve of the size of E, and one product with its rows of the tableau. Where that
fails the solver takes over, from the end of a path (``core.path``) if few rows are free.
"""

__all__ = ["LeftOut", "leave_out", "tableau"]

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import lapack

from loocore.core.groups import members, solve_within, sum_within
from loocore.core.linalg import Array, Indices, Mask, product
from loocore.core.path import withdraw
from loocore.core.solver import (
    ROUNDING,
    Problem,
    Solution,
    Status,
    free_factor,
    is_free,
    kkt_residual,
    solve,
)

_MAX_PIVOTS = 25  # beyond these, a refit is quicker
_FEW_FREE = 100  # with more free rows than these, the steps of a path cost more than they save

# When a pivoted model is left to the solver. Each is relative.
_VANISHED = 1e-4  # coefficients this far below the old ones have lost four digits to cancellation
_IMBALANCE = 1e-10  # for d = 0 the tableau has a trace of ridge, so Σa is checked to this...
_VIOLATION = 1e-9  # ...and (3.1) to this


@dataclass(frozen=True)
class LeftOut:
    """The models fitted without each group, in the order of the groups' sorted labels."""

    predictions: Array  #: (l,) each row's prediction by the model that did not see it
    a: Array  #: (groups, l) coefficients
    b: Array  #: (groups,) offsets
    kept: Mask  #: (groups,) whether all other rows kept their pieces, as Theorem 2 assumes
    has_free: Mask  #: (groups,) whether a free support vector remains, as Assumption 1 asks


def leave_out(
    problem: Problem, solution: Solution, groups: Indices | None = None, only: Mask | None = None
) -> LeftOut:
    """Return the exact left-out models. By default every row is a group of its own.

    Groups with no row in ``only`` may be skipped, and their models and predictions are then NaN.
    """
    p, s = problem, solution
    l = len(p.y)
    if groups is not None and np.shape(groups) != (l,):
        raise ValueError(f"groups needs one label for each of {l} rows, not {np.shape(groups)}.")
    labels = np.arange(l) if groups is None else np.unique(groups, return_inverse=True)[1]
    sizes = np.bincount(labels)
    if len(sizes) < 2:
        raise ValueError("Leaving out needs at least 2 rows, in at least 2 groups.")
    T = tableau(p, s) if len(s.free) else None
    is_one_line = p.epsilon == 0 and np.isinf([p.lower, p.upper]).all()
    all_stay_free = len(s.free) == l and l - sizes.max() > 1  # a row that is left alone has a = 0
    if T is not None and is_one_line and all_stay_free:
        return _least_squares(p, s, T, labels)

    predictions = np.full(l, np.nan)
    a = np.full((len(sizes), l), np.nan)
    b = np.full(len(sizes), np.nan)
    kept = np.zeros(len(sizes), dtype=bool)
    has_free = np.zeros(len(sizes), dtype=bool)
    few_free = not p.d.any() and len(s.free) <= _FEW_FREE
    for k, g in enumerate(members(labels)):
        if only is not None and not only[g].any():
            continue
        pivoted = None if T is None else _pivot(p, s, T, g)
        new = pivoted or solve(p.without(g), start=withdraw(p, s, g) if few_free else s)
        predictions[g] = (p.K[g] * new.a).sum(axis=1) + new.b
        a[k], b[k] = new.a, new.b
        moved = new.piece != s.piece if p.epsilon else new.status != s.status
        kept[k] = moved.sum() == moved[g].sum()
        has_free[k] = len(new.free) > 0
    return LeftOut(predictions, a, b, kept, has_free)


def tableau(problem: Problem, solution: Solution) -> Array:
    """Return T, of shape (l, l + 1): row j is how all outputs, and b, follow input j.

    Its diagonal holds the spans: −1/S_t² for a free row, and −S_t² for any other.
    """
    K = problem.K
    l = len(K)
    F = solution.free
    N = np.flatnonzero(solution.status != Status.FREE)
    M = free_factor(problem, solution)
    Q = M.inverse()
    # M⁻¹ is [[Q, w], [wᵀ, −pivot]].
    pivot = 0.0 if M.border is None else 1 / M.border.sum()
    w = np.zeros(len(F)) if M.border is None else M.border * pivot
    T = np.empty((l, l + 1))
    if not len(N):
        np.negative(Q, out=T[:, :l])
        T[:, l] = -w
        return T

    K_NF = K[np.ix_(N, F)]
    lam = product(K_NF, Q) + w  # the affine combination of free rows nearest to each other row
    mu = K_NF @ w - pivot  # the multiplier of its constraint, Σλ = 1
    T[np.ix_(F, F)] = -Q
    T[np.ix_(F, N)] = lam.T
    T[np.ix_(N, F)] = -lam
    T[np.ix_(N, N)] = product(lam, K_NF) + mu[:, None] - K[np.ix_(N, N)] - np.diag(problem.d[N])
    T[F, l] = -w
    T[N, l] = -mu
    return T


def _least_squares(p: Problem, s: Solution, T: Array, labels: Indices) -> LeftOut:
    """With no tube and no box ψ is one line, so no row can move: all the answers at once."""
    r = -solve_within(T, labels, s.a)  # the left-out residuals: the inputs that bring a to zero
    models = sum_within(T, labels, r)
    models += np.append(s.a, s.b)  # row g is now the a and b of the model without g
    models[labels, np.arange(len(r))] = 0

    # A model has no support vector only if b alone fits its targets. Rounding hides that in T.
    def is_missed_without(b: float) -> Mask:
        missed = p.y != (b if p.offset else 0)
        return np.asarray(missed.sum() > np.bincount(labels, missed))

    has_free = is_missed_without(p.y[labels.argmin()])
    has_free[0] = is_missed_without(p.y[labels.argmax()])[0]
    models[~has_free, :-1] = 0
    kept = np.ones(len(models), dtype=bool)
    return LeftOut(p.y - r, models[:, :-1], models[:, -1], kept, has_free)


def _pivot(p: Problem, old: Solution, T: Array, g: Indices) -> Solution | None:
    """Solve without the rows g, by moving rows that break (3.1) until none does; or give up."""
    if not old.a[g].any():
        return old
    was_free = is_free(old.piece)
    old_s = old.e - p.d * old.a
    # For d = 0, s + ca with any c > 0 tells the pieces apart.
    judge = p if p.d.any() else replace(p, d=np.full_like(p.d, p.size))
    # For d = 0, a guess that does more than exchange every free row has met a singular matrix.
    most_moves = len(p.y) if p.d.any() else len(g) + 2 * was_free.sum()
    # With no tube, a free row's sign is no piece of its own, and to change it is no move.
    before = old.piece if p.epsilon else np.where(was_free, 1, old.piece)
    piece = before.copy()
    for _ in range(_MAX_PIVOTS):
        piece[g] = 0
        free = is_free(piece)
        pinned = p.pinned(piece)
        E = np.flatnonzero(piece != before)
        if len(E) > most_moves:
            return None
        wanted = np.where(free, p.epsilon * piece - old_s, pinned - old.a)[E]
        rows = T[E]
        # A row that changes between free and pinned now prescribes what was its output.
        system = np.where(free[E] == was_free[E], np.eye(len(E)), rows[:, E])
        *_, change, singular = lapack.dgesv(system.T, wanted)
        if singular or not free.any():
            return None
        inputs = np.zeros(len(piece))
        inputs[E] = change
        outputs = change @ rows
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
    if room.max() < _VANISHED * scale or room[is_free(s.piece)].min() <= ROUNDING * scale:
        return False
    if p.d.any():
        return True
    balanced = not p.offset or abs(s.a.sum()) <= _IMBALANCE * abs(s.a).sum()
    return bool(balanced and kkt_residual(p.without(g), s) <= _VIOLATION * np.ptp(p.y))
