"""Criteria beyond the paper: the left-out error Σw|r|, for weighted rows, groups and any machine.

Both come with the adjoint gradient of :mod:`loocore.core.bounds`.
"""

__all__ = ["least_squares_loo", "smoothed_span"]

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from loocore.core.bounds import Criterion
from loocore.core.kernels import linear
from loocore.core.linalg import Array, Indices, factorise, gram, subtract_outer, times
from loocore.core.solver import Problem, Solution, free_factor


def least_squares_loo(problem: Problem, weights: Array) -> Criterion:
    """Return the weighted leave-one-out error of an L2-SVR with ε = 0: an **identity**.

    With no tube the span (3.6) is exact, r_t = a_t/Q_tt, and one factor serves the fit, the value
    and the gradient.
    """
    M = factorise(problem.K, np.arange(len(problem.y)), problem.d, problem.offset)
    a, Q = M.solve(problem.y)[0], M.inverse()
    del M
    q = Q.diagonal().copy()
    errors = weights * abs(a) / q
    u = times(Q, weights * np.sign(a) / q)
    Q *= np.sqrt(errors / q)
    W = subtract_outer(gram(Q), u, a)
    return Criterion(float(errors.sum()), W, float(-W.diagonal() @ problem.d), 0.0)


def smoothed_span(
    problem: Problem, solution: Solution, weights: Array, groups: Indices, eta: float
) -> Criterion:
    """Return the weighted leave-group-out error of an L2- or L1-SVR: a continuous **estimate**.

    When a group g leaves, the other rows take over its coefficients, and r_g = S_g a_g + s_g, with
    s = y − K̃a − b and S_g the group's matrix of spans. As in (3.8), each row resists by
    D = η/room, where its room A(1 − A/C) vanishes at zero and at the bound.

    For single rows this is (3.7), or a smoothed (3.12), except that a row inside the tube counts
    its own error and not ε. For L2-SVR with ε = 0 and η = 0 it is an **identity**.
    """
    p, a, l = problem, solution.a, len(problem.y)
    A, z, F = abs(a), np.sign(a), solution.free
    # A row with no room would have D = ∞. A large D keeps every row in one matrix.
    room = A * (1 - A / p.upper) + 1e-7 * eta / (p.K.diagonal() + p.d).max()
    D = eta / room if eta else np.zeros(l)
    P = factorise(p.K, np.arange(l), p.d + D, p.offset).inverse()

    # The groups' blocks of P are (S_g + D_g)⁻¹. Pivoting would mix their very unlike scales.
    i, j = np.nonzero(groups[:, None] == groups)
    blocks = splu(sparse.csc_array((P[i, j], (i, j))), diag_pivot_thresh=0)
    t = blocks.solve(a)
    r = t - (D + p.d) * a + solution.e
    h = weights * np.sign(r)
    v = blocks.solve(h)

    # dJ = ⟨G, dK̃ + dD⟩ − hᵀdD a + (v − Dh)ᵀda + hᵀds
    labels = np.unique(groups, return_inverse=True)[1]
    left, right = (sparse.csr_array((x, (labels, np.arange(l)))) @ P for x in (v, t))
    G = linear(left.T, right.T)
    G = (G + G.T) / 2
    by_room = np.zeros(l)
    if eta:
        by_room[F] = -(D / room * (G.diagonal() - h * a))[F]
    c = v - (D + p.d) * h - times(p.K, h) + by_room * z * (1 - 2 * A / p.upper)

    # The optimality conditions tie da and db to the parameters; one solve eliminates both.
    u, mu = np.zeros(l), 0.0
    if len(F):
        u[F], mu = free_factor(p, solution).solve(c[F], -h.sum())
    W = subtract_outer(G, h + u, a)
    at_bound = np.where(abs(solution.piece) == 2, a, 0)  # these grow in proportion to C
    ln_C = -W.diagonal() @ p.d + at_bound @ (c - times(p.K, u) - mu) + by_room @ (A**2 / p.upper)
    return Criterion(float(h @ r), W, float(ln_C), float(-p.epsilon * (u @ z)))
