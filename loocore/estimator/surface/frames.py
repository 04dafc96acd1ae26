"""Effects, interactions and suggested runs as tables, in the user's own names and units."""

__all__ = ["advice", "decoded", "drawn_runs", "effects_frame", "interactions_frame"]

from collections.abc import Iterator, Sequence
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from loocore.core.linalg import Array
from loocore.estimator.state import State
from loocore.estimator.surface import candidates
from loocore.estimator.surface.batch import Goal, check_goal, choose
from loocore.estimator.surface.effects import Effect, effects, sensitivity
from loocore.estimator.surface.interactions import interactions
from loocore.estimator.surface.response import Response
from loocore.estimator.verdicts import Skill
from loocore.tables.messages import note

_COVERAGE = 0.9
_MOST_RUNS = 500  # in a batch: each costs a pass over the candidates


def effects_frame(state: State, wanted: Sequence[str | int] | None) -> pd.DataFrame:
    """Return a row for each point of each curve."""
    rows = [row for response in Response.each(state) for row in _effect_rows(response, wanted)]
    by_class = Response(state, 0).classes is not None
    owner = "class" if by_class else "target"
    frame = pd.DataFrame(rows, columns=[owner, "column", "value", "effect", "lower", "upper"])
    return frame if by_class or len(state.models) > 1 else frame.drop(columns=owner)


def _effect_rows(response: Response, wanted: Sequence[str | int] | None) -> Iterator[Any]:
    columns = response.design.columns
    curves: list[tuple[list[str], Any, Effect]] = []
    if wanted is None and (spectrum := sensitivity(response)):
        names = [columns.names[k] for k in response.design.channels]
        curves.append((names, spectrum.values, spectrum))
    for k, effect in effects(response, wanted).items():
        values = columns.each[k].decode(effect.values).tolist()
        curves.append(([columns.names[k]] * len(values), values, effect))
    for j, output in enumerate(response.outputs):
        for names, values, effect in curves:
            for name, value, height, half in zip(names, values, effect.heights, effect.halves):
                yield output, name, value, height[j], height[j] - half[j], height[j] + half[j]


def interactions_frame(state: State) -> pd.DataFrame:
    """Return a row for each pair."""
    names = state.inputs.columns.names
    rows = [
        (response.name, names[pair.first], names[pair.second], pair.strength)
        for response in Response.each(state)
        for pair in interactions(response)
    ]
    frame = pd.DataFrame(rows, columns=["target", "first", "second", "strength"])
    return frame if len(state.targets) > 1 else frame.drop(columns="target")


def advice(state: State, target: int, codes: Array, count: int, goal: Goal) -> pd.DataFrame:
    """Return what is said of each chosen row, under its place among the candidates."""
    check_goal(goal)
    if not (isinstance(count, Integral) and 1 <= count <= _MOST_RUNS):
        raise ValueError(f"A batch holds from 1 to {_MOST_RUNS} runs, not {count!r}.")
    if not len(codes):
        raise ValueError("There is no run to choose from. Give a table of candidates.")
    if state.assessments[target].skill is Skill.NONE:
        note("The model predicts no better than the mean, so its choice of runs means little.")
    places, is_promising = choose(state, target, codes, count, goal)
    if len(places) < count:
        note(f"Only {len(places)} of the candidates are not near copies of each other.")
    answers = np.array(state.intervals(codes[places], _COVERAGE))[:, :, target]
    frame = pd.DataFrame(answers.T, places, ["prediction", "lower", "upper"])
    frame["in_domain"] = is_inside = state.remoteness(codes[places]) <= 1
    made = state.models[target].centres.Z
    is_made = [np.isclose(made, z).all(axis=1).any() for z in state.inputs.encode(codes[places])]
    reasons = np.where(is_promising, "promising", "informative")
    # Features are blind to a new value in a column that did not vary, but the domain is not.
    frame["reason"] = np.where(is_inside & is_made, "replicate", reasons)
    return frame


def drawn_runs(
    state: State, target: int, count: int, goal: Goal
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the best of many drawn runs, and what is said of them."""
    codes = candidates.draw(Response(state, target))
    said = advice(state, target, codes, count, goal)
    return decoded(state, codes[said.index]), said.reset_index(drop=True)


def decoded(state: State, codes: Array) -> pd.DataFrame:
    """Return the runs that some codes stand for."""
    columns = zip(state.inputs.columns, codes.T)
    return pd.DataFrame({column.name: column.decode(own) for column, own in columns})
