"""Choose the parameters by following the gradient of the left-out error J, in stages.

1. One width for all features, with a Matérn-3/2 kernel plus a linear trend and no tube.
2. A width for each feature, each drawn towards the shared one; afresh, if that found nothing.
3. RBF in place of Matérn, if it is decisively better.
4. For ``loss="l1"``, the same parameters again and ε, on the L1 machine.

The search runs on ln J, over θ = (ln C, ln ε, ln σ², δ₁, δ₂, …), where feature k has the width
σ² exp δ_k. With l measurements, l ln J is like minus a log likelihood, so 1/l is the natural
unit for a gain in ln J.
"""

__all__ = ["Report", "Tuner"]

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.linalg import eigvalsh

from loocore.core.bounds import Criterion
from loocore.core.estimates import least_squares_loo, smoothed_span
from loocore.core.linalg import Array
from loocore.core.search import Point, Search, descend
from loocore.core.solver import Solution, solve
from loocore.estimator import replicates
from loocore.estimator.budget import Budget
from loocore.estimator.inputs import Settings
from loocore.estimator.sampling import shuffled
from loocore.estimator.space import TREND, Data, Kernel, Parameters

SAMPLE_ROWS = 1500  #: The stages use at most so many rows
LN_C_RANGE = (-6.0, 14.0)  #: Beyond it, a smooth kernel extrapolates wildly
_WIDTH_VARIANCE = 1.0  # of the normal prior on each δ
_WORTHWHILE = 2.0  # a gain in l ln J; smaller ones fit the noise in J
_ETA = 0.03  # in standard deviations of y


@dataclass(frozen=True)
class Report:
    """How the search went."""

    stop_reason: str  #: "converged", or what happened instead
    stages: list[str]  #: The stage of each evaluation
    errors: Array  #: The criterion at each evaluation: a mean absolute error, in standard units
    near_duplicates: int  #: Among the rows that the search used
    optimism: float  #: The factor by which tuning the widths has flattered the left-out errors


@dataclass(frozen=True)
class _Stage:
    """A finished stage."""

    kernel: str
    loss: str
    search: Search

    @property
    def theta(self) -> Array:
        return self.search.best.theta

    @property
    def value(self) -> float:
        return self.search.best.value


class Tuner:
    """One search, on rows of positive weight. ``settings`` are in standard units.

    ``progress`` hears the stage and error of each evaluation.
    """

    def __init__(
        self,
        data: Data,
        settings: Settings,
        budget: Budget,
        progress: Callable[[str, float], None],
    ) -> None:
        self.settings, self.budget, self.progress = settings, budget, progress
        self.first_kernel = "matern32+linear" if settings.kernel == "auto" else settings.kernel
        self.all_rows = sample = data
        if len(data.y) > SAMPLE_ROWS:
            rows = shuffled(data)[:SAMPLE_ROWS]
            sample = data.take(rows)
            if settings.kernel == "precomputed":
                sample = replace(sample, Z=sample.Z[:, rows])
            if sample.count < 2:  # one group dwarfs the others
                sample = replace(sample, groups=np.arange(SAMPLE_ROWS))
        self.near_duplicates, groups = replicates.find(sample, Kernel(self.first_kernel))
        self.data = replace(sample, groups=groups)
        self.variance = data.variance
        self.history: list[tuple[str, float]] = []

        # C is searched relative to the size of the kernel and of the weights.
        diagonal = Kernel(self.first_kernel).diagonal(sample.Z)
        size = np.average(diagonal, weights=sample.weights) or 1
        self.ln_unit = -np.log(size * sample.weights.sum() / self.data.measurements)
        self.ln_C_max = self.ln_unit + LN_C_RANGE[1]
        if settings.kernel == "precomputed":  # 1/C must outweigh the rounding in its entries
            rounding = max(-eigvalsh(data.Z, subset_by_index=[0, 0])[0], 1e-300)
            self.ln_C_max = min(self.ln_C_max, -np.log(10 * rounding * data.weights.max()))

    def run(self, finish_on_all_rows: bool) -> tuple[Parameters, Report]:
        """Go through the stages. If they used a sample, a last one may use all rows."""
        deltas = np.zeros(self.data.Z.shape[1] if Kernel(self.first_kernel).profile else 0)
        start = np.append([self.ln_unit + 2, 0, np.log(self.variance)], deltas)
        if not self.data.y.any():
            nothing = Report("converged", [], np.empty(0), 0, 1.0)
            return self._parameters(self.first_kernel, self.settings.loss, start), nothing
        best = self._stage("first search", self.first_kernel, "l2", start)
        best = self._try_rbf(self._free_the_widths(best, start))
        if self.settings.loss == "l1":
            # At the optimum a = Ce for L2, and a = ±C outside the tube for L1.
            theta, ln_error = best.theta.copy(), min(best.value, 0)
            theta[:2] = theta[0] + ln_error, ln_error - 1
            best = self._stage("L1 loss", best.kernel, "l1", theta)
        dearer = (len(self.all_rows.y) / SAMPLE_ROWS) ** 3
        can_finish = finish_on_all_rows and dearer > 1 and not self.near_duplicates
        if can_finish and not self.budget.is_spent(dearer):
            self.data = self.all_rows
            best = self._stage("all rows", best.kernel, best.loss, best.theta)
        parameters = self._parameters(best.kernel, best.loss, best.theta)
        stages, errors = zip(*self.history, strict=True)
        reason = self._stop_reason(best, parameters.kernel)
        # Akaike: each parameter fitted takes 1 off l ln J. A width counts as far as it has moved.
        fitted = np.minimum(best.theta[3:] ** 2 / _WIDTH_VARIANCE, 1).sum()
        optimism = float(np.exp(fitted / self.all_rows.measurements))
        report = Report(reason, list(stages), np.array(errors), self.near_duplicates, optimism)
        return parameters, report

    def C_range(self, C: float) -> tuple[float, float]:
        """Return the range around C in which to tune it again, for more rows."""
        return C / 1000, min(C * 1000, float(np.exp(self.ln_C_max)))

    def _free_the_widths(self, best: _Stage, start: Array) -> _Stage:
        s = self.settings
        if s.sigma2 is not None or s.widths == "shared" or len(best.theta[3:]) < 2:
            return best
        new = self._stage("a width for each feature", best.kernel, "l2", best.search.best, True)
        gain = self.data.measurements * (best.value - new.value)
        best = new if gain > _WORTHWHILE or s.widths == "per_feature" else best

        # Among many idle features one width may find nothing, and end where no gradient is left.
        # Then go back, and move the widths alone, so that the model cannot flatten again.
        ln_mean_error = np.log(np.average(abs(self.data.y), weights=self.data.weights))
        gain = self.data.measurements * (ln_mean_error - best.value)
        if gain > 4 * _WORTHWHILE or self.budget.is_spent():
            return best
        new = self._stage("the widths afresh", best.kernel, "l2", start, True, holds_rest=True)
        if new.value < best.value:
            new = self._stage("the widths afresh", best.kernel, "l2", new.search.best)
        return new if self._is_decisive(best.value - new.value) else best

    def _is_decisive(self, gain: float) -> bool:
        """Tell whether a gain in ln J is well beyond what another sample could undo."""
        return bool(gain > 2 / np.sqrt(self.data.measurements))

    def _try_rbf(self, best: _Stage) -> _Stage:
        """Smoothness pays where the error is not noise. Elsewhere it only adds risk."""
        if self.settings.kernel != "auto" or self.budget.is_spent():
            return best
        theta = best.theta.copy()
        theta[2] -= 1  # RBF is about three times as flat at the origin
        trial = self._evaluate("RBF", "rbf+linear", "l2", theta, None)
        if trial.value > best.value and best.value > np.log(0.05):
            return best
        new = self._stage("RBF", "rbf+linear", "l2", trial)
        return new if self._is_decisive(best.value - new.value) else best

    def _stage(
        self,
        name: str,
        kernel: str,
        loss: str,
        start: Array | Point,
        frees_widths: bool = False,
        holds_rest: bool = False,
    ) -> _Stage:
        """Search from θ, or from a point evaluated already. Widths once freed stay free."""
        theta = start.theta if isinstance(start, Point) else start
        lower, upper = self._box(kernel, loss, theta)
        if not (frees_widths or theta[3:].any()):
            lower[3:] = upper[3:] = 0
        if holds_rest:
            lower[:3] = upper[:3] = theta[:3]
        objective = partial(self._evaluate, name, kernel, loss)
        tolerance = max(_WORTHWHILE / self.data.measurements, 0.005)
        search = descend(objective, start, lower, upper, tolerance, self.budget.is_spent)
        return _Stage(kernel, loss, search)

    def _box(self, kernel: str, loss: str, theta: Array) -> tuple[Array, Array]:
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

    def _parameters(self, kernel: str, loss: str, theta: Array) -> Parameters:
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

    def _evaluate(
        self, stage: str, kernel: str, loss: str, theta: Array, near: Point | None
    ) -> Point:
        """Return ln J plus the prior on the widths, and its gradient."""
        data, parameters = self.data, self._parameters(kernel, loss, theta)
        with self.budget.step():
            J, widths, solution = _criterion(data, parameters, near.state if near else None)
        self.history.append((stage, J.value))
        self.progress(stage, J.value)

        error = J.value + 1e-9  # a perfect fit has no logarithm
        gradient = np.concatenate([[J.ln_C, J.ln_epsilon, widths.sum()], widths]) / error
        pull = theta[3:] / (_WIDTH_VARIANCE * data.measurements)
        gradient[3:] += pull
        return Point(theta, float(np.log(error) + pull @ theta[3:] / 2), gradient, solution)

    def _stop_reason(self, best: _Stage, kernel: Kernel) -> str:
        if self.budget.ran_out:
            return "unfinished: the time budget ran out"
        if not best.search.converged:
            return "unfinished: too many iterations"
        if kernel.profile:
            K = replace(kernel, trend=0.0)(self.data.Z[:200], self.data.Z)
            if np.median(np.where(K < 1 - 1e-9, K, 0).max(axis=1)) < 1e-3 and K.min() < 1e-3:
                return "degenerate: sigma2 is so small that the kernel is nearly the identity"
        lower, upper = self._box(best.kernel, best.loss, best.theta)
        for i, name in ((0, "C"), (2, "sigma2")):
            if lower[i] < upper[i] and best.theta[i] in (lower[i], upper[i]):
                side = "lower" if best.theta[i] == lower[i] else "upper"
                return f"stopped at the {side} limit of {name}"
        return "converged"


def _criterion(
    data: Data, parameters: Parameters, start: Solution | None
) -> tuple[Criterion, Array, Solution | None]:
    """Return the mean left-out error J, its slope in each ln σ_k², and the fit if it took one."""
    K, radial = parameters.kernel.with_derivative(data.Z)
    problem, solution = parameters.problem(K, data), None
    weights = data.weights / data.weights.sum()
    is_linear = parameters.loss == "l2" and parameters.epsilon == 0
    if is_linear and data.count == len(data.y):
        J = least_squares_loo(problem, weights)
    else:
        solution = solve(problem, start, tolerance=1e-9)
        J = smoothed_span(problem, solution, weights, data.groups, 0 if is_linear else _ETA)
    return J, radial.contract(J.W) if radial else np.zeros(0), solution
