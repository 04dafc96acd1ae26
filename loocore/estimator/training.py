"""One target from start to end: tune its machines, fit them, and blend them."""

__all__ = ["train", "train_once"]

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from loocore.core.linalg import Array, Indices
from loocore.estimator import (
    blending,
    exact,
    landmarks,
    noise,
    progress,
    recipe,
    repeats,
    selection,
    size,
)
from loocore.estimator.data import Data
from loocore.estimator.encoding import Encoding
from loocore.estimator.exact import Fit
from loocore.estimator.links import Link, Logistic, Reweighted, is_skewed
from loocore.estimator.machine import Expansion, Predictor
from loocore.estimator.model import History, Model
from loocore.estimator.outliers import winsorised
from loocore.estimator.recipe import Tuned
from loocore.estimator.scores import Scores
from loocore.estimator.settings import Settings
from loocore.estimator.space import Plan
from loocore.estimator.stage import Budget, Monitor
from loocore.estimator.threads import side_by_side

_C_REACH = 1000  # the factor by which landmarks may move the C that was tuned without them
_WORTH_ALL_ROWS = 0.1  # a machine with less weight on the sample is not fitted to a long table
# The curvature at a search's end no longer counts a width that has run far out, though it was
# fitted too. Tuning afresh shows about this many times the freedom that it counts.
_UNSEEN_FREEDOM = 1.5
# The more of y is noise, the more a flexible machine's lead is luck. In pure noise, the weights
# count its freedom so many more times.
_IN_NOISE = 3.0
_PREDICTED = 0.05  # a gain in Q² that slips, which no other row predicts, seldom give by chance


@dataclass(frozen=True)
class _Search:
    """What tuning found, where it could look, and how it went."""

    machines: list[Tuned]  #: The plain one first
    plan: Plan
    monitor: Monitor
    stop_reason: str


@dataclass(frozen=True)
class _Blend:
    """Some fits, put together by their left-out outputs."""

    links: list[Link]  #: Each machine's, calibrated
    residuals: Array  #: (rows that count, machines)
    optimism: Array  #: Each machine's
    weights: Array
    left_out: Array  #: The blend's prediction of each row

    @classmethod
    def of(cls, data: Data, machines: list[Tuned], outputs: list[Array]) -> Self:
        """Weight each machine by its residuals, enlarged as much as its tuning has shrunk them."""
        counts = data.weights > 0
        counted = data.take(counts)
        links = [each.link.calibrated(counted, f[counts]) for each, f in zip(machines, outputs)]
        left_out = np.column_stack([link.back(f) for link, f in zip(links, outputs)])
        residuals = counted.y[:, None] - left_out[counts]
        freedom = np.array([each.freedom for each in machines])
        optimism = _optimism(
            freedom * (1 + _IN_NOISE * _noise(counted, left_out[counts], freedom)), counted
        )
        weights = blending.weights(residuals * optimism, counted.votes, counted.measurements)
        return cls(links, residuals, optimism, weights, left_out @ weights)


def train(data: Data, encoding: Encoding, settings: Settings) -> tuple[Model, bool]:
    """Return the model of a target, and whether its outliers were winsorised for the fit.

    They may be slips, or the most interesting rows of all. The L1 loss always winsorises, and an L2
    machine that the user has specified never does. Otherwise both are tried. The outliers stay if
    the other rows predict them, which shows in Q², or if they do those no harm, which shows in the
    MAE: in squares, a slip's own residual would drown that harm.
    """
    inlying = winsorised(data.y, data.weights)
    has_outliers = bool((inlying != data.y).any())
    if has_outliers and settings.loss == "l1":
        return train_once(data, encoding, settings, inlying), True
    if not (has_outliers and settings.is_automatic):
        return train_once(data, encoding, settings), False

    each = replace(settings, max_seconds=settings.max_seconds / 2)
    as_given = train_once(data, encoding, each)
    other = train_once(data, encoding, each, inlying)
    scores, others = as_given.left_out_scores, other.left_out_scores
    are_predicted = settings.is_blend and scores.q2 > max(others.q2, 0) + _PREDICTED
    is_better = others.mae < scores.mae and not are_predicted
    return other if is_better else as_given, is_better


def train_once(
    given: Data,
    encoding: Encoding,
    settings: Settings,
    learnt: Array | None = None,
) -> Model:
    """Return the model of ``given.y``.

    The machines learn the ``learnt`` targets, if there are any. The errors are of the given ones.
    """
    data = given if learnt is None else given.with_target(learnt)
    counts = data.weights > 0
    counted = data.take(counts)
    scored = given.take(counts)
    search = _search(counted, encoding, settings)
    machines = search.machines

    places, is_exact = _places(data, settings)
    data, fits = _fits(data, machines, places, is_exact, search.plan)
    blend = _Blend.of(data, machines, [fit.left_out for fit in fits])
    freedom = _UNSEEN_FREEDOM * (blend.weights @ [each.freedom for each in machines])

    unlimited_rmse = None
    if settings.max_support and np.count_nonzero(fits[0].a) > settings.max_support:
        unlimited_rmse = Scores.of(scored, blend.left_out[counts]).rmse
        unlimited_rmse *= float(_optimism(freedom, counted))
        (plain,) = machines
        fits = [_limited(plain.link.seen(data), plain, fits[0], search.plan)]
        blend = _Blend.of(data, machines, [fit.left_out for fit in fits])
        freedom += settings.max_support  # each centre was chosen to fit y

    expansions = tuple(
        Expansion(
            name=each.name,
            machine=fit.machine,
            link=blend.links[k],
            a=_over(places, fit),
            b=fit.b,
            weight=float(blend.weights[k]),
            residuals=blend.residuals[:, k],
            optimism=float(blend.optimism[k]),
        )
        for k, (each, fit) in enumerate(zip(machines, fits))
    )
    is_positive = settings.is_automatic and counted.y.min() >= 0 and is_skewed(counted)
    bounds = settings.bounds or (0.0 if is_positive else -np.inf, np.inf)
    left_out = blend.left_out.clip(*bounds)
    is_pooled = is_exact and len(places) < len(counted.y)
    centres = (repeats.pooled(data) if is_pooled else data).take(places)
    history = History(
        stop_reason=search.stop_reason,
        stages=search.monitor.stages,
        errors=np.array(search.monitor.errors),
        optimism=float(_optimism(freedom, counted)),
        unlimited_rmse=unlimited_rmse,
        spare_fits=search.monitor.budget.spare_fits(),
    )
    return Model(
        predictor=Predictor(centres.Z, expansions, bounds),
        centres=centres,
        y=given.y,
        weights=data.weights,
        groups=data.groups,
        left_out=left_out,
        left_out_scores=Scores.of(scored, left_out[counts]),
        group_count=scored.count,
        signs_kept=fits[0].signs_kept,
        is_approximate=len(places) < len(counted.y),
        history=history,
    )


def _search(data: Data, encoding: Encoding, settings: Settings) -> _Search:
    """Tune the machines, on rows of positive weight."""
    rows = len(data.y)
    link = Logistic(0.0, 1.0) if settings.is_classifier else Link.standardising(data)
    sample = recipe.sample_of(data)
    fitting = size.cost(settings, rows, len(sample.y))
    budget = Budget(settings.max_seconds, fitting, warns=not settings.is_fold)
    monitor = Monitor(budget)
    plan = Plan.of(settings.in_standard_units(link.scale or 1), encoding.column, data, sample)
    ends_on_all_rows = rows <= size.EXACT_ROWS and not settings.is_blend
    all_rows = data.merged() if ends_on_all_rows else None
    machines, stop_reason = recipe.tune(sample, link, plan, encoding, monitor, all_rows)
    if len(machines) > 1 and rows > recipe.SAMPLE_ROWS:
        machines = _worth_all_rows(sample, machines)
    return _Search(machines, plan, monitor, stop_reason)


def _worth_all_rows(sample: Data, machines: list[Tuned]) -> list[Tuned]:
    """Return the plain machine, and those that have much weight in a blend on the sample."""
    weights = _Blend.of(sample, machines, [np.asarray(each.left_out) for each in machines]).weights
    others = [each for each, weight in zip(machines[1:], weights[1:]) if weight > _WORTH_ALL_ROWS]
    return [machines[0], *others]


def _noise(data: Data, left_out: Array, freedom: Array) -> float:
    """Return the share of the variance of y that the best machine leaves unexplained."""
    shares = np.array([1 - Scores.of(data, own).q2 for own in left_out.T])
    return float(np.fmin(shares * _optimism(freedom, data) ** 2, 1).min())


def _optimism(freedom: float | Array, data: Data) -> Array:
    """Return the factor by which so many tuned parameters shrink the left-out errors."""
    return np.asarray(np.exp(freedom / data.measurements))


def _places(data: Data, settings: Settings) -> tuple[Indices, bool]:
    """Return the rows that are to be centres, and whether the fit on them is exact."""
    rows = np.flatnonzero(data.weights)
    if not (count := size.landmarks(settings, len(rows))):
        return rows, True
    if settings.is_blend:
        distinct = np.flatnonzero(repeats.pooled(data).weights)
        if len(distinct) <= size.EXACT_ROWS:
            size.check_memory(settings, len(distinct), targets=1)
            return distinct, True
    return landmarks.pick(data, count), False


def _fits(
    data: Data, machines: list[Tuned], places: Indices, is_exact: bool, plan: Plan
) -> tuple[Data, list[Fit]]:
    """Fit each machine. Also return the rows, with the precisions that the plain one gives them."""

    def together(rows: Data, some: list[Tuned]) -> dict[str, Fit]:
        def fitted(each: Tuned) -> tuple[str, Fit]:
            progress.step(f"fitting {each.name}")
            return each.name, _fit(each.link.seen(rows), each, places, is_exact, plan)

        if not is_exact:  # a fit on landmarks shares out its own rows
            return dict(map(fitted, some))
        return dict(side_by_side(fitted, some, len(places)))

    plain = machines[0]
    fits = together(data, [each for each in machines if not isinstance(each.link, Reweighted)])
    if reweighted := [each for each in machines if each.name not in fits]:
        data = noise.with_precisions(data, plain.link.back(fits[plain.name].left_out))
        fits |= together(data, reweighted)
    return data, [fits[each.name] for each in machines]


def _fit(data: Data, tuned: Tuned, places: Indices, is_exact: bool, plan: Plan) -> Fit:
    """Fit one machine to all rows, with those at some places as its centres."""
    if not is_exact:
        return landmarks.fit(data, tuned.machine, places, _C_range(tuned, plan))
    if len(places) < np.count_nonzero(data.weights):
        return exact.fit(repeats.pooled(data), tuned.machine)
    if plan.settings.is_classifier and np.ptp(data.y[places]):
        return exact.fit(data, replace(tuned.machine, loss="svm"))
    return exact.fit(data, tuned.machine)


def _limited(data: Data, tuned: Tuned, dense: Fit, plan: Plan) -> Fit:
    """Fit the machine again, on no more centres than ``max_support`` allows."""
    settings = plan.settings
    order = data.shuffled()
    candidates = order[np.isin(order, dense.centres)][: landmarks.LANDMARKS]
    count = settings.max_support or len(candidates)
    C_range = _C_range(tuned, plan) if settings.is_automatic else None
    return selection.fit(data, dense, candidates, count, C_range)


def _C_range(tuned: Tuned, plan: Plan) -> tuple[float, float] | None:
    """Return the range in which C may be tuned again, unless it is fixed or has no effect."""
    if plan.settings.C or not tuned.link.scale:
        return None
    return tuned.machine.C / _C_REACH, min(tuned.machine.C * _C_REACH, plan.C_most)


def _over(places: Indices, fit: Fit) -> Array:
    """Return a coefficient for each of some rows, whose places are in order."""
    a = np.zeros(len(places))
    a[np.searchsorted(places, fit.centres)] = fit.a
    return a
