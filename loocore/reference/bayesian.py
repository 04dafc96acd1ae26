"""Bayesian SVR: a Gaussian process with covariance K, and noise of density exp(-C loss)/Z.

The model is that of Chu, Keerthi and Ong. The evidence is our own Laplace approximation.
"""

from dataclasses import dataclass

import cvxpy as cp
import numpy as np
from scipy.integrate import quad

from .problems import Array, Dual, Mask, Primal, features, optimum, quadratic, read_dual, value

__all__ = ["Evidence", "bayesian_dual", "bayesian_evidence", "bayesian_primal", "soft_loss"]


@dataclass(frozen=True)
class Evidence:
    """The negative log evidence V, the optimum J of the fit, and the noise's Z and variance."""

    V: float
    J: float
    Z: float
    noise_variance: float


def soft_loss(delta: float, epsilon: float, beta: float) -> float:
    """The epsilon-insensitive loss, with each corner rounded over a width of 2 beta epsilon."""
    if abs(delta) > (1 + beta) * epsilon:
        return abs(delta) - epsilon
    return max(abs(delta) - (1 - beta) * epsilon, 0) ** 2 / (4 * beta * epsilon)


def bayesian_primal(K: Array, y: Array, C: float, epsilon: float, beta: float = 0.3) -> Primal:
    """The most probable function: minimise w'w/2 + C times the sum of the soft losses."""
    w = cp.Variable(len(y))
    f = features(K) @ w
    excess = cp.pos(cp.abs(y - f) - (1 - beta) * epsilon)
    loss = cp.huber(excess, 2 * beta * epsilon) / (4 * beta * epsilon)
    objective = optimum(cp.Minimize(cp.sum_squares(w) / 2 + C * cp.sum(loss)), [])
    return Primal(value(w), 0.0, value(f), objective)


def bayesian_dual(K: Array, y: Array, C: float | Array, epsilon: float, beta: float = 0.3) -> Dual:
    """The dual of that fit. It has no offset, and its minimum is minus that of the primal."""
    a = cp.Variable(len(y))
    H, p = K + 2 * beta * epsilon / C * np.eye(len(y)), (1 - beta) * epsilon
    objective = optimum(
        cp.Minimize(quadratic(a, H) / 2 - y @ a + p * cp.norm1(a)), [a >= -C, a <= C]
    )
    return read_dual(value(a), objective, H, y, p, lower=-C, upper=C, offset=False)


def bayesian_evidence(
    K: Array, y: Array, C: float, epsilon: float, beta: float = 0.3, free: Mask | None = None
) -> Evidence:
    """V = J + ln det(I + K_MM/rho)/2 + l ln Z, with Z and the variance found by quadrature.

    M holds the free rows, where C times the loss has curvature 1/rho = C/(2 beta epsilon). V jumps
    when M changes, so at a tie pass ``free`` to say which M you mean.
    """

    def moment(power: int) -> float:
        def integrand(delta: float) -> float:
            return delta**power * np.exp(-C * soft_loss(delta, epsilon, beta))

        flat, bent = (1 - beta) * epsilon, (1 + beta) * epsilon
        pieces = [(0, flat), (flat, bent), (bent, bent + 50 / C)]  # exp(-50) is below rounding
        return 2 * sum(quad(integrand, *piece, epsabs=0, epsrel=1e-12)[0] for piece in pieces)

    fit = bayesian_dual(K, y, C, epsilon, beta)
    M = fit.free if free is None else free
    J, Z, rho = -fit.objective, moment(0), 2 * beta * epsilon / C
    volume = np.linalg.slogdet(np.eye(M.sum()) + K[np.ix_(M, M)] / rho).logabsdet
    return Evidence(float(J + volume / 2 + len(y) * np.log(Z)), J, Z, moment(2) / Z)
