"""The evidence of Bayesian SVR (after Chu, Keerthi and Ong), by Laplace's approximation.

The model is a Gaussian process with covariance K, and noise of density exp(−Cℓ(e))/Z for the
soft insensitive loss ℓ. With F the rows on the loss's quadratic parts and ρ = 2βε/C,

    V = ½aᵀKa + C Σℓ(e) + ½ ln det(I + K_FF/ρ) + l ln Z

is minus the log evidence. It is an **estimate**, and it jumps when F changes.
"""

__all__ = ["evidence"]

from math import erf, exp, log, pi, sqrt

import numpy as np

from loocore.core.bounds import Criterion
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
