"""What the search minimises: ln J, for the mean left-out error J, plus a prior on the widths.

It is a function of θ = (ln C, ln ε, ln σ², δ₁, δ₂, …), where feature k has the width σ² exp δ_k.
With l measurements, l ln J is like minus a log likelihood, so 1/l is the natural unit for a gain.
"""

__all__ = ["Coordinates", "evaluate", "optimism"]

import numpy as np
from scipy.linalg import eigvalsh

from loocore.core.estimates import least_squares_loo, smoothed_span
from loocore.core.linalg import Array
from loocore.core.search import Point
from loocore.core.solver import solve
from loocore.estimator.inputs import Settings
from loocore.estimator.space import TREND, Data, Kernel, Parameters

LN_C_RANGE = (-6.0, 14.0)  #: Beyond it, a smooth kernel extrapolates wildly
_WIDTH_VARIANCE = 1.0  # of the normal prior on each δ
_ETA = 0.03  # in standard deviations of y


class Coordinates:
    """Where θ starts, where it may go, and what it means, for a search on a sample of the data."""

    def __init__(self, data: Data, sample: Data, kernel: Kernel, settings: Settings) -> None:
        self.settings, self.variance = settings, data.variance
        # C is searched relative to the size of the kernel and of the weights.
        size = np.average(kernel.diagonal(sample.Z), weights=sample.weights) or 1
        self.ln_unit = -np.log(size * sample.weights.sum() / sample.measurements)
        self.ln_C_max = self.ln_unit + LN_C_RANGE[1]
        if kernel.name == "precomputed":  # 1/C must outweigh the rounding in its entries
            rounding = max(-eigvalsh(data.Z, subset_by_index=[0, 0])[0], 1e-300)
            self.ln_C_max = min(self.ln_C_max, -np.log(10 * rounding * data.weights.max()))
        deltas = np.zeros(sample.Z.shape[1] if kernel.profile else 0)
        self.start = np.append([self.ln_unit + 2, 0, np.log(self.variance)], deltas)

    def box(self, kernel: str, loss: str, theta: Array) -> tuple[Array, Array]:
        """Return the limits of θ. Where a parameter is not searched, both are its value."""
        s, ln_width = self.settings, np.log(self.variance)
        lower, upper = np.full((2, len(theta)), [[-12.0], [12.0]])
        lower[:3] = self.ln_unit + LN_C_RANGE[0] - 4 * (loss == "l1"), -12, ln_width - 12
        upper[:3] = self.ln_C_max, 0, ln_width + 9
        is_searched = [
            s.C is None or loss != s.loss,
            s.epsilon is None and loss == "l1",
            s.sigma2 is None and Kernel(kernel).profile is not None,
        ]
        fixed = np.flatnonzero(np.logical_not(is_searched))
        lower[fixed] = upper[fixed] = theta[fixed]
        return lower, upper

    def parameters(self, kernel: str, loss: str, theta: Array) -> Parameters:
        """Read θ, but keep what the user fixed. The L2 stages before an L1 one keep only σ²."""
        s, (C, epsilon, sigma2), delta = self.settings, np.exp(theta[:3]), theta[3:]
        if s.sigma2 is not None:
            sigma2 = s.sigma2
        elif delta.any():
            sigma2 = sigma2 * np.exp(delta)
        epsilon = epsilon if loss == "l1" else 0.0
        if loss == s.loss:
            C, epsilon = s.C or C, epsilon if s.epsilon is None else s.epsilon
        trend = TREND / self.variance if kernel.endswith("+linear") else 0.0
        sigma2 = sigma2 if Kernel(kernel).profile else np.nan
        return Parameters(Kernel(kernel, sigma2, trend), loss, float(C), float(epsilon))


def evaluate(
    data: Data, parameters: Parameters, theta: Array, near: Point | None
) -> tuple[float, Point]:
    """Return J, and the objective at θ. The point's state is the fit, if J took one."""
    K, radial = parameters.kernel.with_derivative(data.Z)
    problem, solution = parameters.problem(K, data), None
    weights = data.weights / data.weights.sum()
    is_linear = parameters.loss == "l2" and parameters.epsilon == 0
    if is_linear and data.count == len(data.y):
        J = least_squares_loo(problem, weights)
    else:
        solution = solve(problem, near.state if near else None, tolerance=1e-9)
        J = smoothed_span(problem, solution, weights, data.groups, 0 if is_linear else _ETA)
    widths = radial.contract(J.W) if radial else np.zeros(0)

    error = J.value + 1e-9  # a perfect fit has no logarithm
    gradient = np.concatenate([[J.ln_C, J.ln_epsilon, widths.sum()], widths]) / error
    pull = theta[3:] / (_WIDTH_VARIANCE * data.measurements)
    gradient[3:] += pull
    return J.value, Point(theta, float(np.log(error) + pull @ theta[3:] / 2), gradient, solution)


def optimism(theta: Array, measurements: int) -> float:
    """Return the factor by which fitting the widths in θ has flattered J.

    After Akaike, each parameter takes 1 off l ln J. A width counts as far as it has moved.
    """
    return float(np.exp(np.minimum(theta[3:] ** 2 / _WIDTH_VARIANCE, 1).sum() / measurements))
