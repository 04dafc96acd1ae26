"""Criteria beyond the paper: the left-out error Σw|r|, for weighted rows, groups and any machine.

Both come with the adjoint gradient of :mod:`loocore.core.bounds`.
"""

__all__ = ["Estimate", "least_squares_loo", "smoothed_span"]

from dataclasses import dataclass

import numpy as np

from loocore.core.bounds import Criterion
from loocore.core.groups import solve_within, sum_within
from loocore.core.linalg import (
    Array,
    Bordered,
    Indices,
    factorise,
    gram,
    product,
    subtract_outer,
    times,
)
from loocore.core.solver import Problem, Solution, Status, free_factor

# A row with no room would have D = ∞. This much room, relative to η over the size of K̃, makes D
# so large that the row does not move, and yet keeps every row in one matrix.
_LEAST_ROOM = 1e-7


@dataclass(frozen=True)
class Estimate(Criterion):
    """A left-out error, with the residuals that it sums."""

    residuals: Array


def least_squares_loo(
    problem: Problem, weights: Array, M: Bordered | None = None, groups: Indices | None = None
) -> Estimate:
    """Return the weighted leave-one-out error of an L2-SVR with ε = 0: an **identity**.

    With no tube the span (3.6) is exact, r_t = a_t/Q_tt, where Q is the block of M⁻¹ and a = Qy.
    As dQ = −Q dK̃ Q, the error J = Σ w_t abs(a_t)/Q_tt has

        dJ = −uᵀ dK̃ a + Σ_t c_t Q_tᵀ dK̃ Q_t,

    with u = Q(w sign(a)/diag Q) and c_t = w_t abs(r_t)/Q_tt. One factor, ``M`` if it
    is at hand, serves all of it. With ``groups``, Q's block on each takes the place of Q_tt.
    """
    M = M or factorise(problem.K, np.arange(len(problem.y)), problem.d, problem.offset)
    a = M.solve(problem.y)[0]
    Q = M.inverse()
    del M
    labels = np.arange(len(a)) if groups is None else np.unique(groups, return_inverse=True)[1]
    r = solve_within(Q, labels, a)
    v = solve_within(Q, labels, weights * np.sign(r))
    u = times(Q, v)
    if labels.max() + 1 == len(a):  # c = vr is positive, so the sum is a Gram matrix
        Q *= np.sqrt(v * r)
        G = gram(Q)
    else:
        G = _outer_by_group(Q, labels, v, r)
    W = subtract_outer(G, u, a)
    return Estimate(float(weights @ abs(r)), W, float(-W.diagonal() @ problem.d), 0.0, r)


def smoothed_span(
    problem: Problem, solution: Solution, weights: Array, groups: Indices, eta: float
) -> Estimate:
    """Return the weighted leave-group-out error of any machine: a continuous **estimate**.

    When a group g leaves, the other rows take over its coefficients, and r_g = S_g a_g + s_g, with
    s = y − K̃a − b and S_g the group's matrix of spans. As in (3.8), each row resists by
    D = η/room, where its room A(1 − A/C) vanishes at zero and at the bound.

    For single rows this is (3.7), or a smoothed (3.12), except that a row inside the tube counts
    its own error and not ε. For L2-SVR with ε = 0 and η = 0 it is an **identity**.

    Notes
    -----
    Let P be the block of M⁻¹ for K̃ + D, and B its blocks on the groups, which are (S_g + D_g)⁻¹.
    Then r = t − Da + s with t = B⁻¹a. Put h = w sign(r) and v = B⁻¹h. As dP = −P(dK̃ + dD)P,

        dJ = ⟨G, dK̃ + dD⟩ − hᵀdD a + (v − Dh)ᵀda + hᵀds,  with G = Σ_g (P_g v_g)(P_g t_g)ᵀ.

    D follows a, and ds = −dK̃ a − K̃ da − db, so the terms in da gather into cᵀda. On the free rows
    the optimality conditions say M(da, db) = −(dK̃ a + z dε, 0), so one solve M(u, μ) = (c, −Σh)
    eliminates da and db.

    With w the border of M⁻¹, P(K + d + D) + w1ᵀ = I. So S_g − d_g is B⁻¹ times the group's block of
    PK + w1ᵀ, which takes no difference of large numbers.
    """
    p = problem
    a = solution.a
    F = solution.free
    l = len(a)
    A = abs(a)
    z = np.sign(a)
    cap = np.maximum(p.upper, -p.lower)  # a classifier's box has one side only

    room = A * (1 - A / cap) + _LEAST_ROOM * eta / (p.K.diagonal() + p.d).max()
    D = eta / room if eta else np.zeros(l)
    M = factorise(p.K, np.arange(l), p.d + D, p.offset)
    P = M.inverse()
    w = M.solve(np.zeros(l), total=1.0)[0] if p.offset else np.zeros(l)
    del M

    labels = np.unique(groups, return_inverse=True)[1]

    def spans_times(x: Array) -> Array:
        """Return (S − diag d)x. As B⁻¹x − Dx − dx, it would lose the digits of the large D."""
        PKx = np.einsum("ij,ij->i", P, sum_within(p.K, labels, x)[labels])
        return solve_within(P, labels, PKx + w * np.bincount(labels, x)[labels])

    r = spans_times(a) + solution.e
    h = weights * np.sign(r)
    t = solve_within(P, labels, a)
    v = solve_within(P, labels, h)

    G = _outer_by_group(P, labels, v, t)
    by_room = np.zeros(l)  # ∂J/∂room
    if eta:
        by_room[F] = -(D / room * (G.diagonal() - h * a))[F]
    room_by_a = z * (1 - 2 * A / cap)
    c = spans_times(h) - times(p.K, h) + by_room * room_by_a

    u = np.zeros(l)
    mu = 0.0
    if len(F):
        u[F], mu = free_factor(p, solution).solve(c[F], -h.sum())
    W = subtract_outer(G, h + u, a)

    # C acts through d = 1/C, through the coefficients that sit at it, and through the room.
    at_bound = np.where(solution.status == Status.BOUND, a, 0)
    through_d = -W.diagonal() @ p.d
    through_bound = at_bound @ (c - times(p.K, u) - mu)
    through_room = by_room @ (A**2 / cap)
    ln_C = through_d + through_bound + through_room
    return Estimate(float(h @ r), W, float(ln_C), float(-p.epsilon * (u @ z)), r)


def _outer_by_group(P: Array, labels: Indices, v: Array, t: Array) -> Array:
    """Return the symmetric part of Σ_g (P_g v_g)(P_g t_g)ᵀ."""
    G = product(sum_within(P, labels, v).T, sum_within(P, labels, t).T)
    return (G + G.T) / 2
