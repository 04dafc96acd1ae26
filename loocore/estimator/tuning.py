"""Choose the parameters by following the gradient of :mod:`~loocore.estimator.objective`.

1. One width for all features, with a Matérn-3/2 kernel plus a linear trend and no tube.
2. A width for each feature, each drawn towards the shared one; afresh, if that found nothing.
3. RBF in place of Matérn, if it is decisively better.
4. For ``loss="l1"``, the same parameters again and ε, on the L1 machine. If that shows outliers,
   all four stages once more, the first three with the outliers drawn in.
"""

__all__ = ["NEGLIGIBLE", "SAMPLE_ROWS", "Tuner"]

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from loocore.core.linalg import Array
from loocore.core.search import Point, Search, descend
from loocore.estimator import objective, replicates
from loocore.estimator.budget import Budget
from loocore.estimator.inputs import Settings
from loocore.estimator.report import Report
from loocore.estimator.sampling import shuffled
from loocore.estimator.space import Data, Kernel, Parameters

SAMPLE_ROWS = 1500  #: The stages use at most so many rows
NEGLIGIBLE = 0.005  #: A gain in ln J that is not worth an evaluation, however many the rows
_WORTHWHILE = 2.0  # a gain in l ln J; smaller ones fit the noise in J
_OUTLYING = 3.0  # times the upper quartile of the misses: 3.5 deviations of normal noise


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
        self.coordinates = objective.Coordinates(
            data, self.data, Kernel(self.first_kernel), settings
        )
        self.history: list[tuple[str, float]] = []

    def run(self, finish_on_all_rows: bool) -> tuple[Parameters, Report]:
        """Go through the stages. If they used a sample, a last one may use all rows."""
        if not self.data.y.any():
            start = self.coordinates.parameters(
                self.first_kernel, self.settings.loss, self.coordinates.start
            )
            return start, Report("converged", [], np.empty(0), 0, 1.0)
        best = self._tune_l2()
        if self.settings.loss == "l1":
            best = self._retry_without_outliers(self._tune_l1("L1 loss", best))
        dearer = (len(self.all_rows.y) / SAMPLE_ROWS) ** 3
        can_finish = finish_on_all_rows and dearer > 1 and not self.near_duplicates
        if can_finish and not self.budget.is_spent(dearer):
            self.data = self.all_rows
            best = self._stage("all rows", best.kernel, best.loss, best.theta)
        parameters = self.coordinates.parameters(best.kernel, best.loss, best.theta)
        stages, errors = zip(*self.history, strict=True)
        reason = self._stop_reason(best, parameters.kernel)
        optimism = objective.optimism(best.theta, self.all_rows.measurements)
        report = Report(reason, list(stages), np.array(errors), self.near_duplicates, optimism)
        return parameters, report

    def C_range(self, C: float) -> tuple[float, float]:
        """Return the range around C in which to tune it again, for more rows."""
        return C / 1000, min(C * 1000, float(np.exp(self.coordinates.ln_C_max)))

    def _tune_l2(self) -> _Stage:
        best = self._stage("first search", self.first_kernel, "l2", self.coordinates.start)
        return self._try_rbf(self._free_the_widths(best))

    def _free_the_widths(self, best: _Stage) -> _Stage:
        s, start = self.settings, self.coordinates.start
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

    def _tune_l1(self, name: str, l2: _Stage) -> _Stage:
        # At the optimum a = Ce for L2, and a = ±C outside the tube for L1.
        theta, ln_error = l2.theta.copy(), min(l2.value, 0)
        theta[:2] = theta[0] + ln_error, ln_error - 1
        return self._stage(name, l2.kernel, "l1", theta)

    def _retry_without_outliers(self, best: _Stage) -> _Stage:
        """Outliers mislead the L2 stages, and the L1 stage looks only near where they end."""
        data, e = self.data, best.search.best.state.e
        limit = _OUTLYING * np.quantile(abs(e), 0.75, weights=data.weights, method="inverted_cdf")
        if not 0 < limit < abs(e).max() or self.budget.is_spent():
            return best
        self.data = replace(data, y=data.y - e + e.clip(-limit, limit))
        begun, l2 = len(self.history), self._tune_l2()
        self.history[begun:] = [("outliers drawn in", error) for _, error in self.history[begun:]]
        self.data = data
        if self.budget.is_spent():
            return best
        return min(best, self._tune_l1("L1 loss again", l2), key=lambda stage: stage.value)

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
        lower, upper = self.coordinates.box(kernel, loss, theta)
        negligible = NEGLIGIBLE / 2  # many widths gain by many small steps
        if not (frees_widths or theta[3:].any()):
            lower[3:] = upper[3:] = 0
            negligible = NEGLIGIBLE
        if holds_rest:
            lower[:3] = upper[:3] = theta[:3]
        evaluate = partial(self._evaluate, name, kernel, loss)
        tolerance = max(_WORTHWHILE / self.data.measurements, NEGLIGIBLE)
        search = descend(evaluate, start, lower, upper, tolerance, self.budget.is_spent, negligible)
        return _Stage(kernel, loss, search)

    def _evaluate(
        self, stage: str, kernel: str, loss: str, theta: Array, near: Point | None
    ) -> Point:
        parameters = self.coordinates.parameters(kernel, loss, theta)
        with self.budget.step():
            error, point = objective.evaluate(self.data, parameters, theta, near)
        self.history.append((stage, error))
        self.progress(stage, error)
        return point

    def _stop_reason(self, best: _Stage, kernel: Kernel) -> str:
        if self.budget.ran_out:
            return "unfinished: the time budget ran out"
        if not best.search.converged:
            return "unfinished: too many iterations"
        if kernel.profile:
            Z = self.data.Z
            K = replace(kernel, trend=0.0)(Z[:: len(Z) // 50 + 1], Z)
            if np.median(np.where(K < 1 - 1e-9, K, 0).max(axis=1)) < 1e-3 and K.min() < 1e-3:
                return "degenerate: sigma2 is so small that the kernel is nearly the identity"
        lower, upper = self.coordinates.box(best.kernel, best.loss, best.theta)
        for i, name in ((0, "C"), (2, "sigma2")):
            if lower[i] < upper[i] and best.theta[i] in (lower[i], upper[i]):
                side = "lower" if best.theta[i] == lower[i] else "upper"
                return f"stopped at the {side} limit of {name}"
        return "converged"
