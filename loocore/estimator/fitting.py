"""The way through a fit, from the user's table to all that was learnt."""

__all__ = ["fit"]

import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from loocore.core.linalg import Array, Indices
from loocore.estimator import baselines, memory, outliers, repeats
from loocore.estimator.assessment import Assessment
from loocore.estimator.classes import Classes
from loocore.estimator.data import Data
from loocore.estimator.inputs import Inputs, as_table
from loocore.estimator.kernels import named
from loocore.estimator.model import Model
from loocore.estimator.order import row_dates
from loocore.estimator.recognition import digests
from loocore.estimator.report.concerns import concerns
from loocore.estimator.settings import Settings
from loocore.estimator.size import check_memory
from loocore.estimator.state import State
from loocore.estimator.task import Task, group_codes, refuse_other_order, row_weights, target_table
from loocore.estimator.threads import fewer, side_by_side
from loocore.estimator.training import train
from loocore.tables.columns import Kind
from loocore.tables.table import RowNames, Table


def fit(
    X: Any,
    y: Any,
    sample_weight: Any,
    groups: Any,
    task_of: Callable[[Any, Array], Task],
    parameters: dict[str, Any],
) -> State:
    """Check all that was passed, encode the table, and train a model for each target."""
    table = as_table(X)
    refuse_other_order(X, y=y, sample_weight=sample_weight, groups=groups)
    task = task_of(y, row_weights(sample_weight, len(table)))
    _refuse_target_among_inputs(table, y)
    weights = task.weights.max(axis=0)
    settings = Settings.of(parameters, len(table.labels)).shared_by(len(task.targets))
    settings = settings.for_classes(task.classes)
    labels = None if groups is None else group_codes(groups, task.weights)
    counts = set(np.count_nonzero(task.weights, axis=1).tolist())
    at_once = min(check_memory(settings, count, len(task.targets)) for count in counts)
    inputs, codes = Inputs.fit(table, weights, settings)
    Z = inputs.training_rows(codes, weights)

    memory.warm_up()
    repeated = []
    if labels is None:
        labels = _groups_of_repeats(Z, task, inputs, settings)
        repeated = repeats.listed(labels, table.rows)
    date_name, dates = row_dates(X, codes, inputs.columns)
    times = None if date_name is None else dates
    by_target = [Data(Z, *own, labels, times) for own in zip(task.targets, task.weights)]
    with fewer(at_once):
        trained = side_by_side(lambda own: train(own, inputs.encoding, settings), by_target, len(Z))
    models, are_winsorised = map(list, zip(*trained))
    models = _with_what_landmarks_lack(models, by_target, task.classes)
    for concern in concerns(models, task):
        warnings.warn(concern, stacklevel=5)

    return State(
        parameters=parameters,
        inputs=inputs,
        assessments=tuple(Assessment(model, inputs, settings) for model in models),
        targets=task.columns,
        is_flat=task.is_flat,
        classes=task.classes and _calibrated(task.classes, models),
        outliers=_outliers(codes, table.rows, task, inputs, settings, are_winsorised),
        repeats=repeated,
        row_names=_numbered(table.rows),
        date_name=date_name,
        needs_refit=[],
    )


def _with_what_landmarks_lack(
    models: list[Model], by_target: list[Data], classes: Classes | None
) -> list[Model]:
    """Give each model of a long table what can be computed only while all its rows are at hand."""
    if not any(model.is_approximate for model in models):
        return models
    counted = [data.take(data.weights > 0) for data in by_target]
    simple = baselines.predict(counted, classes)
    each = len(simple) // len(models)  # the one model of ordered classes keeps those of all
    return [
        replace(model, baseline=np.array(simple[k:][:each]), digests=digests(data.Z, data.y))
        for k, (model, data) in enumerate(zip(models, counted))
    ]


def _calibrated(classes: Classes, models: list[Model]) -> Classes:
    """Calibrate the classes together, on the left-out predictions."""
    left_out = np.column_stack([model.left_out[model.weights > 0] for model in models])
    truth = classes.places(np.column_stack([model.targets.y for model in models]))
    return classes.calibrated(left_out, truth, models[0].targets.weights)


def _groups_of_repeats(Z: Array, task: Task, inputs: Inputs, settings: Settings) -> Indices:
    """Return a label for each row. Rows that were not encoded are compared by their kernel."""
    encoding = inputs.encoding
    kernel = named(settings.kernel, Z.shape[1], variance=1.0) if encoding.is_raw else None
    classes = 1 if task.classes is None else len(task.classes)
    weights = task.weights.max(axis=0)
    labels = repeats.groups(Z, weights, encoding.column, kernel, classes, task.targets)
    can_be_left_out = all(len(np.unique(labels[own > 0])) > 1 for own in task.weights)
    return labels if can_be_left_out else np.arange(len(Z))


def _refuse_target_among_inputs(table: Table, y: Any) -> None:
    """Raise a ValueError if a column of X has a target's name and its values."""
    targets = target_table(y, len(table))
    for name in set(targets.names or ()).intersection(table.names or ()):
        if table.cells(name).each == targets.cells(name).each:
            raise ValueError(f"The target {name!r} is also a column of X. Drop it from X.")


def _numbered(rows: RowNames) -> RowNames:
    """Return names that a model file can hold: labels that are whole numbers, or else places."""
    labels = np.asarray(rows.labels)
    if labels.dtype.kind in "iu":
        return RowNames(rows.word, labels)
    return RowNames("row", np.arange(len(labels)))


def _outliers(
    codes: Array,
    rows: RowNames,
    task: Task,
    inputs: Inputs,
    settings: Settings,
    are_winsorised: list[bool],
) -> list[str]:
    """Name the outliers of the targets, and then those of the inputs."""
    found = []
    targets = task.columns if task.classes is None else ()
    for target, y, weights, is_winsorised in zip(
        targets, task.targets, task.weights, are_winsorised
    ):
        fate = ", winsorised for the fit but counted in its errors" if is_winsorised else ""
        found += [cell + fate for cell in outliers.listed({target: y}, weights, rows)]
    if not inputs.encoding.is_raw:
        columns = zip(inputs.columns, codes.T)
        numbers = {column: own for column, own in columns if column.kind is not Kind.CATEGORY}
        found += outliers.listed(numbers, task.weights.max(axis=0), rows, settings.is_blend)
    return found
