"""Tune the plain machine by the gradient of its left-out error, in stages.

1. C and a width for each column, with a Matérn-3/2 kernel plus a linear trend and no tube.
2. RBF in place of Matérn, if the error is small and RBF is decisively better.
3. For a tube or the L1 loss, the same parameters again and ε, on that machine. If the L1 machine
   shows outliers, all stages once more, the first two with the outliers winsorised.

The first two stages fit the rows in blocks, if there are many.
"""

__all__ = ["tune"]

import numpy as np

from loocore.estimator import blocks
from loocore.estimator.data import Data
from loocore.estimator.objective import TuningObjective
from loocore.estimator.space import Plan
from loocore.estimator.stage import Candidate, Monitor, stage

_OUTLYING = 3.0  # times the upper quartile of the residuals: 3.5 deviations of normal noise
_NOISY = 0.3  # an error, in deviations of y, beyond which smoothness is not worth a look
_NEARLY_EXACT = 0.05  # and one below which it is worth a search, however the look turns out
_RBF_FLATTER = 1.0  # in ln σ²: RBF is about three times as flat at the origin as Matérn 3/2


def tune(data: Data, plan: Plan, monitor: Monitor) -> Candidate:
    """Go through the stages."""
    best = _tune_ridge("plain machine", data, plan, monitor)
    if plan.settings.is_ridge:
        return best
    if plan.settings.loss == "l2":
        return _tune_final("tube", data, best, plan, monitor)
    best = _tune_final("L1 loss", data, best, plan, monitor)
    return _retry_without_outliers(data, best, plan, monitor)


def _tune_ridge(name: str, data: Data, plan: Plan, monitor: Monitor) -> Candidate:
    apart = blocks.of(data)
    is_final = plan.settings.is_ridge

    def objective(kernel: str) -> TuningObjective:
        space = plan.space(plan.kernel(kernel), is_final)
        return TuningObjective(data, space, blocks=apart)

    first = objective(plan.settings.first_kernel)
    best = stage(name, first, first.space.pack({}), monitor, is_final)
    error = best.point.state.error
    # Smoothness pays where the error is not noise. Elsewhere it only adds risk.
    if plan.settings.kernel != "auto" or error > _NOISY or monitor.budget.is_spent():
        return best

    smooth = objective("rbf+linear")
    start = best.parameters
    start["sigma2"] = start.get("sigma2", np.zeros(1)) - _RBF_FLATTER
    trial = monitor.evaluate("RBF", smooth, smooth.space.pack(start))
    if trial.value > best.value and error > _NEARLY_EXACT:
        return best
    new = stage("RBF", smooth, trial, monitor, is_final)
    # Another sample could not undo a gain of two deviations of ln J.
    return new if best.value - new.value > 2 / np.sqrt(data.measurements) else best


def _tune_final(name: str, data: Data, ridge: Candidate, plan: Plan, monitor: Monitor) -> Candidate:
    objective = TuningObjective(data, plan.space(plan.kernel(ridge.machine.kernel.name)))
    start = ridge.parameters
    if plan.settings.loss == "l1":
        # At the optimum a = Ce for L2, and a = ±C outside the tube for L1. So C gains a factor of
        # the typical error. The tube starts at that error over e.
        ln_error = min(ridge.value, 0)
        start["C"] = start.get("C", np.zeros(1)) + ln_error
        start["epsilon"] = np.array([ln_error - 1])
    return stage(name, objective, objective.space.pack(start), monitor)


def _retry_without_outliers(data: Data, best: Candidate, plan: Plan, monitor: Monitor) -> Candidate:
    """Outliers mislead the ridge stages, and the L1 stage looks only near where they end."""
    e = best.point.state.solution.e
    limit = _OUTLYING * np.quantile(abs(e), 0.75, weights=data.votes, method="inverted_cdf")
    if not 0 < limit < abs(e).max() or monitor.budget.is_spent():
        return best
    winsorised = data.with_target(data.y - e + e.clip(-limit, limit))
    ridge = _tune_ridge("outliers winsorised", winsorised, plan, monitor)
    if monitor.budget.is_spent():
        return best
    new = _tune_final("L1 loss again", data, ridge, plan, monitor)
    return new if new.value < best.value else best
