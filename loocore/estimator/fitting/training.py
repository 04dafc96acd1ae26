"""One target from start to end: tune its machines, fit them, and blend them."""

__all__ = ["Show", "refit", "train"]

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from loocore.core.linalg import Array, Indices
from loocore.core.solver import solve
from loocore.estimator.fitting import blending, exact, landmarks, selection, size
from loocore.estimator.fitting.exact import Fit
from loocore.estimator.links import Link, Logistic, is_skewed
from loocore.estimator.model.fitted import History, Model
from loocore.estimator.model.predictor import Expansion, Predictor
from loocore.estimator.settings import Settings
from loocore.estimator.table.data import Data
from loocore.estimator.tuning import recipe
from loocore.estimator.tuning.budget import Budget
from loocore.estimator.tuning.plan import Plan
from loocore.estimator.tuning.recipe import Tuned
from loocore.estimator.tuning.stage import Log

_C_REACH = 1000  # the factor by which landmarks may move the C that was tuned without them
_WORTH_ALL_ROWS = 0.15  # a machine with less weight on the sample is not fitted to a long table
# The curvature at a search's end no longer counts a width that has run far out, though it was
# fitted too. Tuning afresh shows about this many times the freedom that it counts.
_UNSEEN_FREEDOM = 1.5

Show = Callable[[str], None]


@dataclass(frozen=True)
class _Search:
    """What tuning found, where it could look, and how it went."""

    machines: list[Tuned]  #: The plain one first
    plan: Plan
    log: Log
    stop_reason: str


@dataclass(frozen=True)
class _Blend:
    """Some fits, put together by their left-out outputs."""

    links: list[Link]  #: Each machine's, calibrated
    weights: Array
    left_out: Array  #: The blend's prediction of each row

    @classmethod
    def of(cls, data: Data, machines: list[Tuned], fits: list[Fit]) -> Self:
        """Weight each machine by its misses, enlarged by as much as its tuning flattered them."""
        counts = data.weights > 0
        counted = data.take(counts)
        links = [
            each.link.calibrated(counted, fit.left_out[counts]) for each, fit in zip(machines, fits)
        ]
        left_out = np.column_stack([link.back(fit.left_out) for link, fit in zip(links, fits)])
        optimism = _optimism(np.array([each.freedom for each in machines]), counted)
        residuals = (counted.y[:, None] - left_out[counts]) * optimism
        weights = blending.weights(residuals, counted.votes, counted.measurements)
        return cls(links, weights, left_out @ weights)


def train(
    given: Data,
    columns: Indices,
    settings: Settings,
    show: Show = lambda news: None,
    tamed: Array | None = None,
) -> Model:
    """Return the model of ``given.y``. ``columns`` is the user's column behind each feature.

    The machines learn the ``tamed`` targets, if there are any. The errors are of the given ones.
    """
    data = given if tamed is None else given.with_target(tamed)
    counted = data.take(data.weights > 0)
    search = _search(counted, columns, settings, show)
    machines = search.machines

    landmark_count = size.landmarks(settings, len(counted.y))
    kept = landmarks.pick(data, landmark_count) if landmark_count else np.flatnonzero(data.weights)
    fits = [_fit(_seen(data, each), each, kept, search.plan, show) for each in machines]
    blend = _Blend.of(data, machines, fits)
    freedom = _UNSEEN_FREEDOM * (blend.weights @ [each.freedom for each in machines])

    unlimited_rmse = None
    if settings.max_support and np.count_nonzero(fits[0].a) > settings.max_support:
        unlimited_rmse = given.rmse(blend.left_out) * float(_optimism(freedom, counted))
        (plain,) = machines
        fits = [_limited(_seen(data, plain), plain, fits[0], search.plan)]
        blend = _Blend.of(data, machines, fits)
        freedom += settings.max_support  # each centre was chosen to fit y

    expansions = tuple(
        Expansion(each.name, fit.machine, link, _over(kept, fit), fit.b, float(weight))
        for each, fit, link, weight in zip(machines, fits, blend.links, blend.weights)
    )
    is_positive = settings.is_open and counted.y.min() >= 0 and is_skewed(counted)
    predictor = Predictor(data.Z[kept], expansions, floor=0.0 if is_positive else -np.inf)
    history = History(
        stop_reason=search.stop_reason,
        stages=search.log.stages,
        errors=np.array(search.log.errors),
        optimism=float(_optimism(freedom, counted)),
        unlimited_rmse=unlimited_rmse,
    )
    return Model(
        predictor=predictor,
        kept=replace(data.take(kept), Z=predictor.centres),
        y=given.y,
        weights=data.weights,
        groups=data.groups,
        left_out=np.maximum(blend.left_out, predictor.floor),
        signs_kept=fits[0].signs_kept,
        is_approximate=bool(landmark_count),
        history=history,
    )


def refit(predictor: Predictor, data: Data) -> Predictor:
    """Return the predictor fitted to other rows, with all that was tuned held fixed."""
    expansions = []
    for part in predictor.weighted:
        machine = part.machine
        fit = solve(machine.problem(machine.kernel(data.Z), _seen(data, part)))
        expansions.append(replace(part, a=fit.a, b=fit.b))
    return Predictor(data.Z, tuple(expansions), predictor.floor)


def _search(data: Data, columns: Indices, settings: Settings, show: Show) -> _Search:
    """Tune the machines, on rows of positive weight."""

    def show_error(stage: str, error: float) -> None:
        show(f"{stage}, left-out MAE {error:.3g} of the spread")

    rows = len(data.y)
    link = Logistic(0.0, 1.0) if settings.is_classifier else Link.standardising(data)
    sample = recipe.sample_of(data)
    budget = Budget(settings.max_seconds, fitting=size.cost(settings, rows, len(sample.y)))
    log = Log(budget, show_error)
    plan = Plan.of(settings.in_standard_units(link.scale or 1), columns, data, sample)
    ends_on_all_rows = rows <= size.EXACT_ROWS and not settings.is_blend
    all_rows = data.merged() if ends_on_all_rows else None
    machines, stop_reason = recipe.tune(sample, link, plan, log, all_rows)
    if len(machines) > 1 and rows > recipe.SAMPLE_ROWS:
        machines = _worth_all_rows(sample, machines)
    return _Search(machines, plan, log, stop_reason)


def _worth_all_rows(sample: Data, machines: list[Tuned]) -> list[Tuned]:
    """Return the plain machine, and those that have much weight in a blend on the sample."""
    fits = [exact.fit(_seen(sample, each), each.machine) for each in machines]
    weights = _Blend.of(sample, machines, fits).weights
    others = [each for each, weight in zip(machines[1:], weights[1:]) if weight > _WORTH_ALL_ROWS]
    return [machines[0], *others]


def _optimism(freedom: float | Array, data: Data) -> Array:
    """Return the factor by which so many tuned parameters flatter the left-out errors."""
    return np.asarray(np.exp(freedom / data.measurements))


def _seen(data: Data, machine: Tuned | Expansion) -> Data:
    """Return the rows with the target as a machine sees it."""
    return data.with_target(machine.link.forward(data.y))


def _fit(data: Data, tuned: Tuned, kept: Indices, plan: Plan, show: Show) -> Fit:
    """Fit one machine to all rows, with the kept ones as its centres."""
    if len(kept) < np.count_nonzero(data.weights):
        return landmarks.fit(data, tuned.machine, kept, _C_range(tuned, plan), show)
    if plan.settings.is_classifier and np.ptp(data.y[kept]):
        return exact.fit(data, replace(tuned.machine, loss="svm"))
    return exact.fit(data, tuned.machine)


def _limited(data: Data, tuned: Tuned, dense: Fit, plan: Plan) -> Fit:
    """Fit the machine again, on no more centres than ``max_support`` allows."""
    settings = plan.settings
    order = data.shuffled()
    candidates = order[np.isin(order, dense.centres)][: landmarks.LANDMARKS]
    count = settings.max_support or len(candidates)
    C_range = _C_range(tuned, plan) if settings.is_open else None
    return selection.fit(data, dense, candidates, count, C_range)


def _C_range(tuned: Tuned, plan: Plan) -> tuple[float, float] | None:
    """Return the range in which C may be tuned again, unless it is fixed or has no effect."""
    if plan.settings.C or not tuned.link.scale:
        return None
    return tuned.machine.C / _C_REACH, min(tuned.machine.C * _C_REACH, plan.C_most)


def _over(kept: Indices, fit: Fit) -> Array:
    """Return a coefficient for each of the kept rows, which are in order."""
    a = np.zeros(len(kept))
    a[np.searchsorted(kept, fit.centres)] = fit.a
    return a
