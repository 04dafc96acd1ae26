"""The evidence of Bayesian SVR (after Chu, Keerthi and Ong), by Laplace's approximation.

The model is a Gaussian process with covariance K, and noise of density exp(−Cℓ(e))/Z for the
soft insensitive loss ℓ. With F the rows on the loss's quadratic parts and ρ = 2βε/C,

    V = ½aᵀKa + C Σℓ(e) + ½ ln det(I + K_FF/ρ) + l ln Z

is minus the log evidence. It is an **estimate**, and it jumps when F changes. With the squared
loss and no tube the noise is normal, and the evidence is exact.
"""

__all__ = ["evidence", "information", "least_squares_evidence"]

from math import erf, exp, log, pi, sqrt

import numpy as np

from loocore.core.bounds import Criterion
from loocore.core.linalg import Array, Bordered, subtract_outer
from loocore.core.solver import Problem, Solution, free_factor


def evidence(problem: Problem, solution: Solution) -> Criterion:
    """Return V and its derivatives, for a :func:`~loocore.core.machines.bayesian_svr`."""
    a, e, F, l = solution.a, solution.e, solution.free, len(problem.y)
    C, rho, p = problem.upper[0], problem.d[0], problem.epsilon  # the loss is flat up to p
    quadratic = sqrt(pi * rho / 2) * erf(C * sqrt(rho / 2))
    tail = exp(-rho * C**2 / 2) / C
    Z = 2 * (p + quadratic + tail)
    loss = a @ e - p * abs(a).sum() - rho * a @ a / 2  # C Σℓ(e)

    W, log_det, trace = -np.outer(a, a) / 2, 0.0, 0.0
    if len(F):
        H = free_factor(problem, solution)
        inverse = H.inverse()
        W[np.ix_(F, F)] += inverse / 2
        log_det = 2 * np.log(H.cholesky.diagonal()).sum() - len(F) * log(rho)
        trace = len(F) - rho * inverse.trace()

    value = a @ (problem.y - e) / 2 + loss + log_det / 2 + l * log(Z)
    ln_C = loss + trace / 2 - l * (quadratic + 2 * tail) / Z
    ln_epsilon = -p * abs(a).sum() - rho * a @ a / 2 - trace / 2 + l * (2 * p + quadratic) / Z
    return Criterion(float(value), W, float(ln_C), float(ln_epsilon))


def least_squares_evidence(problem: Problem, M: Bordered, s2: float | None = None) -> Criterion:
    """Return minus the log evidence of an L2-SVR with ε = 0, up to a constant: an **identity**.

    The model is y = b + a normal vector of covariance s²H, for H = K + diag(d), factorised in
    ``M``. With b integrated out and the best s², which is aᵀy/(l − 1),

        2V = (l − 1) ln aᵀy + ln det H + ln 1ᵀH⁻¹1.

    As d(aᵀy) = −aᵀ dH a, and the other two terms change by ⟨Q, dH⟩, 2W = Q − aaᵀ/s². Any other
    ``s2`` may be given, such as the best for several problems together. W has the same form then.
    """
    if M.border is None:
        raise ValueError("The evidence is that of a machine with an offset.")
    contrasts = len(problem.y) - 1
    a = M.solve(problem.y)[0]
    misfit = float(a @ problem.y)
    s2 = s2 or misfit / contrasts
    ln_det = 2 * np.log(M.cholesky.diagonal()).sum() + log(M.border.sum())
    W = subtract_outer(M.inverse(), a / s2, a)
    W /= 2
    value = (contrasts * (log(contrasts * s2) - 1) + misfit / s2 + ln_det) / 2
    return Criterion(float(value), W, float(-W.diagonal() @ problem.d), 0.0)


def information(problem: Problem, M: Bordered, pushes: Array, s2: float | None = None) -> Array:
    """Return a matrix R such that RᵀR is an **estimate** of that evidence's Hessian.

    Column i of ``pushes`` is p_i = (∂H/∂θ_i)a. The mean of the observed and the expected Hessian,
    Gilmour, Thompson and Cullis's *average information*, needs no trace: it is

        (p_iᵀQp_j − (aᵀp_i)(aᵀp_j)/aᵀy) / (2s²).

    Whitened by the factor of H, that is an inner product of what the p_i have apart from 1 and y.
    """
    y = problem.y
    white = M.whiten(np.column_stack([np.ones(len(y)), y, pushes]))
    ones, white = white[:, 0], white[:, 1:]
    white -= ones[:, None] * (ones @ white / (ones @ ones))
    targets, white = white[:, 0], white[:, 1:]
    misfit = targets @ targets
    white -= targets[:, None] * (targets @ white / (misfit or 1))
    return white / sqrt(2 * (s2 or misfit / (len(y) - 1)))
