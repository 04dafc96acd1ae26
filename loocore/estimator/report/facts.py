"""The one record of what a model says about itself. Text, HTML and the command line print it."""

__all__ = [
    "ClassFacts",
    "Facts",
    "NumberFacts",
    "baseline_scores",
    "class_facts",
    "facts",
    "machines",
    "worst_classes",
    "worst_numbers",
]

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from loocore.core.linalg import Array, Indices
from loocore.estimator.assessment import Assessment
from loocore.estimator.families import family
from loocore.estimator.model import Model
from loocore.estimator.report.screen import Screen
from loocore.estimator.scores import ClassScores, Scores, probabilities, score_classes
from loocore.estimator.state import State
from loocore.estimator.surface.interactions import strong
from loocore.estimator.surface.response import Response
from loocore.estimator.verdicts import Replicates, Skill, against, against_the_mean
from loocore.tables.columns import Column
from loocore.tables.table import RowNames

_WORST = 5  # rows that are listed
_STEP_COLUMNS = 2  # that are named
_RELEVANT = 0.1  # a share below this is not worth naming


@dataclass(frozen=True)
class NumberFacts:
    """How well a number is predicted."""

    expected: Scores  #: On new rows
    leave_one_out: Scores  #: Exact, with all that was tuned held fixed
    predicting_the_mean: Scores
    baseline: Scores | None  #: Ridge regression's, on new rows
    replicates: Replicates | None
    later_rmse: float | None  #: On later rows, if the rows are in an order
    new_setting_rmse: float | None  #: This and the next are None unless some rows are repeats
    repeat_rmse: float | None  #: For a new run at a setting that training has
    constant: float | None  #: The target's value, if it has but one


@dataclass(frozen=True)
class ClassFacts:
    """How well a class is predicted."""

    labels: list[str]
    order: list[str]  #: The same from the lowest to the highest, if they are ordered
    screen: Screen  #: How well the class of interest is found
    expected: ClassScores
    leave_one_out: ClassScores  #: Exact, with all that was tuned held fixed
    guessing: ClassScores  #: Always the commonest class, with each class's share as its chance
    baseline: ClassScores | None  #: Logistic regression's, on new rows
    later_brier: float | None  #: On later rows, if the rows are in an order


@dataclass(frozen=True)
class Facts:
    """The model of one number, or of all the classes."""

    target: str | None
    scores: NumberFacts | ClassFacts
    skill: Skill  #: Against the mean: "skill", "no skill" or "too few rows to judge"
    has_skill: bool  #: Whether it is the first of those
    against_baseline: str | None  #: "better", "worse" or "level", by a paired standard error
    is_dated: bool  #: Whether dates give the rows their order
    is_tuned_afresh: bool  #: Whether the expected scores come from folds, or else from one fit
    optimism: float  #: The factor by which one fit reckons that tuning has shrunk its errors
    rows: int
    groups: int
    columns: list[Column]  #: The inputs, as they were read
    machines: dict[str, float]  #: The weight of each, by name
    is_blend: bool  #: Whether any machine but the plain one has weight
    steps_in: list[str]  #: The relevant columns that the machine of steps attends to most
    kernel: str  #: This and the next four are the plain machine's, for the first class if many
    loss: str
    C: float
    epsilon: float
    sigma2: dict[str, float]  #: By column, for those that have a width
    support: int
    cost_of_limit: float | None  #: The RMSE over that without ``max_support``, if it bit
    is_approximate: bool
    stop_reason: str
    evaluations: int
    relevance: dict[str, float] | None  #: By column, the largest first
    interaction: list[str]  #: The two columns of a strong interaction, if there is one
    gaps: dict[str, int]  #: The missing values by column, for those that have any
    wild_cells: list[str]  #: The outliers
    repeats: list[str]  #: The rows of each set that was left out together unasked
    worst_rows: list[dict[str, Any]]  #: By their validation predictions
    needs_refit: list[str]  #: What a model from an older file cannot give


def facts(state: State) -> list[Facts]:
    """Gather the facts of each target."""
    targets = state.targets
    names = [name if targets.are_named else None for name in targets.names]
    if state.classes is not None:
        scores = class_facts(state)
        return [_facts(state, state.assessments, names[0], scores, state.class_relevance())]
    return [
        _facts(state, (each,), names[k], _number_facts(state, k), each.relevance)
        for k, each in enumerate(state.assessments)
    ]


def machines(model: Model) -> list[dict[str, Any]]:
    """List the machines of a blend."""
    return [
        {
            "name": part.name,
            "kernel": part.machine.kernel.name,
            "C": part.machine.units(part.link)[0],
            "weight": part.weight,
        }
        for part in model.predictor.expansions
    ]


def class_facts(state: State) -> ClassFacts:
    """Score a classifier."""
    classes = state.known_classes
    truth = state.class_places()
    weights = state.models[0].targets.weights
    counts = state.models[0].weights > 0
    validation = state.validation_probabilities()

    def scored(chances: Array) -> ClassScores:
        rows = np.isfinite(chances[:, 0])  # of a long table, the baseline predicts a sample
        return score_classes(
            truth[rows], classes.decide(chances[rows]), chances[rows], weights[rows]
        )

    later_brier = None
    if later := [each.later for each in state.assessments if each.later]:
        places = classes.places(np.column_stack([rows.y for rows, _ in later]))
        chances = classes.probabilities(np.column_stack([predictions for _, predictions in later]))
        later_brier = score_classes(places, places, chances, later[0][0].weights).brier
    shares = np.bincount(truth, weights, len(classes)) / weights.sum()
    guesses = np.tile(shares, (len(truth), 1))
    simple = state.baselines
    return ClassFacts(
        labels=classes.names,
        order=[] if classes.ranks is None else [classes.names[k] for k in classes.ranks.argsort()],
        expected=scored(validation),
        leave_one_out=scored(state.left_out_probabilities()[counts]),
        guessing=score_classes(truth, guesses.argmax(axis=1), guesses, weights),
        baseline=scored(probabilities(np.column_stack(simple))) if simple else None,
        later_brier=later_brier,
        screen=Screen.of(classes, truth, validation, weights),
    )


def baseline_scores(state: State, target: int) -> Scores | None:
    """Score ridge regression on one target."""
    if not state.baselines:
        return None
    predictions = state.baselines[target]
    is_scored = np.isfinite(predictions)
    return Scores.of(state.models[target].targets.take(is_scored), predictions[is_scored])


def worst_numbers(rows: RowNames, y: Array, predictions: Array) -> list[dict[str, Any]]:
    """Return the rows with the largest residuals."""
    return [
        {
            rows.word: int(rows.labels[i]),
            "observed": float(y[i]),
            "predicted": float(predictions[i]),
        }
        for i in np.argsort(-abs(y - predictions), kind="stable")[:_WORST]
    ]


def worst_classes(
    rows: RowNames, truth: Indices, predicted: Indices, chances: Array, labels: list[str]
) -> list[dict[str, Any]]:
    """Return the misclassified rows whose own class had the least probability."""
    own = chances[np.arange(len(truth)), truth]
    wrong = [i for i in np.argsort(own, kind="stable") if predicted[i] != truth[i]]
    return [
        {
            rows.word: int(rows.labels[i]),
            "observed": labels[truth[i]],
            "predicted": labels[predicted[i]],
            "probability_of_observed": float(own[i]),
        }
        for i in wrong[:_WORST]
    ]


def _worst_rows(state: State, assessment: Assessment) -> list[Any]:
    rows = state.row_names.take(assessment.model.weights > 0)
    if (classes := state.classes) is None:
        return worst_numbers(rows, assessment.model.targets.y, assessment.validation)
    chances = state.validation_probabilities()
    return worst_classes(
        rows, state.class_places(), classes.decide(chances), chances, classes.names
    )


def _number_facts(state: State, target: int) -> NumberFacts:
    assessment = state.assessments[target]
    model = assessment.model
    targets = model.targets
    new_setting_rmse, repeat_rmse = assessment.by_setting or (None, None)
    return NumberFacts(
        expected=assessment.expected,
        leave_one_out=model.left_out_scores,
        predicting_the_mean=Scores.of(targets, float(targets.votes @ targets.y)),
        baseline=baseline_scores(state, target),
        replicates=assessment.replicates,
        later_rmse=assessment.later_rmse,
        new_setting_rmse=new_setting_rmse,
        repeat_rmse=repeat_rmse,
        constant=float(targets.y[0]) if model.is_constant else None,
    )


def _verdicts(state: State, assessments: tuple[Assessment, ...]) -> tuple[Skill, str | None]:
    """Set one number's model, or those of all the classes, against the mean and the baseline."""
    targets = [each.model.targets for each in assessments]
    ours = np.array([each.validation for each in assessments])
    shares = targets[0].votes
    simple = state.baselines
    if state.classes is None:
        simple = simple and [simple[state.assessments.index(assessments[0])]]
    else:
        targets = state.classes.indicators(targets)
        ours = state.validation_probabilities().T[state.classes.modelled]
        shares = targets[0].weights
    skill = against_the_mean(targets, ours, shares).skill
    return skill, against(targets, ours, np.array(simple), shares).verdict if simple else None


def _steps_in(state: State, model: Model, shares: Array | None) -> list[str]:
    """Return the relevant columns of numbers that a machine attends to most, if it can say."""
    attentive = [(part, family(part.name).attention) for part in model.predictor.weighted]
    spreads = [
        attention(part.machine.kernel, model.centres.Z, state.inputs.encoding.column)
        for part, attention in attentive
        if attention
    ]
    if not spreads or shares is None:
        return []
    spread = spreads[0]
    columns = state.inputs.columns
    order = (k for k in np.argsort(-spread) if shares[k] > _RELEVANT and k not in columns.levels)
    return [columns.names[k] for k in order][:_STEP_COLUMNS]


def _facts(
    state: State,
    assessments: tuple[Assessment, ...],
    name: str | None,
    scores: NumberFacts | ClassFacts,
    shares: Array | None,
) -> Facts:
    """Gather the facts of one number's model, or of the models of all the classes."""
    models = [each.model for each in assessments]
    first = models[0]
    machine = first.plain.machine
    C, epsilon = machine.units(first.plain.link)
    labels = state.inputs.columns.names
    widths = zip(labels, state.widths(first).tolist())
    gaps = zip(labels, state.inputs.encoding.gaps.tolist())
    skill, against_baseline = _verdicts(state, assessments)
    pair = strong(Response(state, state.assessments.index(assessments[0])))
    return Facts(
        target=name,
        scores=scores,
        skill=skill,
        has_skill=skill is Skill.SHOWN,
        against_baseline=against_baseline,
        is_dated=assessments[0].is_dated,
        is_tuned_afresh=assessments[0].validated.folds > 0,
        optimism=max(model.history.optimism for model in models),
        rows=len(first.targets.y),
        groups=first.group_count,
        columns=list(state.inputs.columns),
        machines=_mean_weights(models),
        is_blend=any(part.weight for model in models for part in model.predictor.expansions[1:]),
        steps_in=_steps_in(state, first, shares),
        kernel=machine.kernel.name,
        loss=machine.loss,
        C=C,
        epsilon=epsilon,
        sigma2={label: width for label, width in widths if np.isfinite(width)},
        support=_support(models),
        cost_of_limit=_cost_of_limit(assessments),
        is_approximate=first.has_landmarks,
        stop_reason=_stop_reason(models),
        evaluations=sum(len(model.history.errors) for model in models),
        relevance=None if shares is None else _largest_first(zip(labels, shares.tolist())),
        interaction=[labels[pair.first], labels[pair.second]] if pair else [],
        gaps={label: count for label, count in gaps if count},
        wild_cells=state.outliers,
        repeats=state.repeats,
        worst_rows=_worst_rows(state, assessments[0]),
        needs_refit=state.needs_refit,
    )


def _largest_first(pairs: Iterable[tuple[str, float]]) -> dict[str, float]:
    return dict(sorted(pairs, key=lambda pair: -pair[1]))


def _mean_weights(models: list[Model]) -> dict[str, float]:
    """Return each machine's weight, averaged over the classes."""
    weights: dict[str, float] = {}
    for model in models:
        for part in model.predictor.weighted:
            weights[part.name] = weights.get(part.name, 0) + part.weight / len(models)
    return _largest_first(weights.items())


def _support(models: list[Model]) -> int:
    """Count the support vectors. One that several classes use counts once."""
    if len(models) == 1:
        return models[0].predictor.n_support
    vectors = np.vstack([model.predictor.support for model in models])
    return len(np.unique(vectors, axis=0))


def _cost_of_limit(assessments: tuple[Assessment, ...]) -> float | None:
    costs = [each.expected.rmse / rmse for each in assessments if (rmse := each.unlimited_rmse)]
    return float(np.mean(costs)) if costs else None


def _stop_reason(models: list[Model]) -> str:
    """Return the reason of the first search that did not converge, if any."""
    reasons = (model.history.stop_reason for model in models)
    return next((reason for reason in reasons if reason != "converged"), "converged")
