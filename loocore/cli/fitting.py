"""From a file to a fitted and saved model. Every check on the file comes before the fit."""

__all__ = ["Roles", "Training", "check_kernel", "fit", "prepare"]

import csv
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from loocore.cli.choosing import choose, read_target
from loocore.cli.output import about
from loocore.cli.saved import Layout, labelled
from loocore.estimator import fitting
from loocore.estimator.files import archive, schema
from loocore.estimator.kernels import NAMES
from loocore.estimator.parameters import Classification, Regression
from loocore.estimator.state import State
from loocore.tables.columns import Column, Kind
from loocore.tables.files.opening import read_file
from loocore.tables.files.rows import refuse_sum
from loocore.tables.messages import Fault, listing, note
from loocore.tables.reading import as_frame
from loocore.tables.source import Form
from loocore.tables.spelling import word
from loocore.tables.table import Cells, Numbers, Table

LABEL = "label"  # the target of a LIBSVM file


@dataclass(frozen=True)
class Roles:
    """The columns that the user has named."""

    target: Sequence[str] = ()
    groups: str | None = None
    weights: str | None = None
    ignore: Sequence[str] = ()
    use: Sequence[str] = ()
    order: str | None = None  #: The target's classes, between commas


@dataclass(frozen=True)
class Training:
    """What a file gives the estimator. X and y are indexed by its lines, and by any dates."""

    read_as: str
    layout: Layout
    X: pd.DataFrame
    y: pd.Series | pd.DataFrame
    weights: Numbers | None
    groups: list[str] | None
    skipped: list[int]  # the lines that have no target


def prepare(path: Path, form: Form, roles: Roles) -> Training:
    """Read a training file, and report all of its faults at once."""
    named = [*roles.target, roles.groups, roles.weights, *roles.ignore, *roles.use, *form.category]
    wanted = [name for name in named if name]
    with about(path):
        (table,) = read_file(path, form, wanted, next(iter(roles.target), LABEL), whole=True)
        if not (roles.target or table.source.indices):
            raise Fault(f"Give --target, the column to predict: {listing(table.labels)}.")
        with table.faults.checked():
            training = _training(table, roles)
        if not len(training.X.columns):
            left_out = training.layout.left_out.items()
            reasons = "".join(f" {name!r}: {reason}." for name, reason in left_out)
            raise Fault(f"No column is left to predict from.{reasons}")
        refuse_sum(pd.concat([training.X, training.y], axis=1))
    return training


def check_kernel(name: str | None) -> None:
    """Refuse a kernel that the estimator does not have, or that takes no table."""
    offered = [kernel for kernel in ("auto", *NAMES) if kernel != "precomputed"]
    if name not in (None, *offered):
        raise ValueError(f"--kernel {name!r} is not one of {', '.join(offered)}.")


def fit(training: Training, settings: dict[str, Any], path: Path) -> State:
    """Fit a model, and save it with what `predict` needs to read a file in the same way."""
    archive.check_name(path)
    is_classified = training.y.to_numpy().dtype != float
    if is_classified:
        _check_classes(training.y.set_axis(training.y.index.get_level_values(0)), settings)
    for option, flag in {"pos_label": "--positive", "threshold": "--threshold"}.items():
        if option in settings and not is_classified:
            raise ValueError(f"{flag} is for classes. To classify numbers, give --category too.")
    asked = (Classification if is_classified else Regression)(**settings)
    rows = training.X, training.y, training.weights, training.groups
    state = fitting.fit(*rows, asked._task, asdict(asked))
    archive.write(path, schema.to_document(state), {"layout": asdict(training.layout)})
    return state


def _check_classes(y: pd.Series, settings: dict[str, Any]) -> None:
    """Refuse what a classifier cannot take, and point out a label that may be a slip."""
    for option in ("loss", "epsilon", "bounds"):
        if option in settings:
            raise ValueError(f"--{option} is for numbers, but {y.name!r} holds classes. Drop it.")
    if y.nunique() == 1:
        raise ValueError(f"Every row's {y.name!r} is {y.iloc[0]!r}, so there is nothing to learn.")
    if alone := y.drop_duplicates(keep=False).to_dict():
        note(
            f"A class of one row can hardly be learnt: {listing(alone.values())}. "
            f"Lines: {listing(alone)}."
        )


def _training(table: Table, roles: Roles) -> Training:
    """Make what can be made of a table, and note its faults in it."""
    targets = list(dict.fromkeys(map(table.find, roles.target or [LABEL])))
    groups = roles.groups and table.find(roles.groups)
    weights = roles.weights and table.find(roles.weights)
    categories = set(map(table.find, table.form.category))
    used = set(map(table.find, roles.use))
    aside = {table.find(name): "ignored" for name in roles.ignore}
    aside |= {name: role for name, role in [(groups, "groups"), (weights, "weights")] if name}
    if twice := (aside.keys() & {*targets, *categories, *used}) | used.intersection(targets):
        raise Fault(f"Column {min(twice)!r} is given two roles.")

    read: dict[Column, Numbers] = {}  # if a target has a fault, the rest is still checked
    for name in targets:
        with table.faults.noting():
            column, codes = read_target(table.cells(name), name in categories or bool(roles.order))
            if column.kind is Kind.CATEGORY and len(targets) > 1:
                raise Fault(f"The target {name!r} holds classes, so it needs a model of its own.")
            read[column] = codes
    has_target = np.full(len(table), True)
    if len(read) == len(targets):
        with table.faults.noting():
            has_target = labelled(table, targets, np.column_stack(list(read.values())))
    skipped = table.rows.labels[~has_target].tolist()
    table = table.take(has_target)

    inputs = choose(table, {*targets, *aside}, used)
    X = as_frame(table, inputs.values)
    y = as_frame(table, {each.name: each.decode(codes[has_target]) for each, codes in read.items()})
    if inputs.times is not None:
        dates = Column("date", Kind.DATE).decode(inputs.times)
        names = [X.index.name, inputs.date_name]
        X.index = y.index = pd.MultiIndex.from_arrays([X.index, dates], names=names)
    row_weights = None
    with table.faults.noting():
        row_weights = _weights(table.cells(weights)) if weights else None
    row_groups = _groups(table.cells(groups)) if groups else None
    indices = table.source.indices
    libsvm = [indices.start, len(indices)] if indices else None
    layout = Layout(aside | inputs.left_out, libsvm, no_header=table.form.header is False)
    y = y.squeeze(axis=1)
    if roles.order and read:
        y = _ordered(y, roles.order)
    return Training(table.source.description, layout, X, y, row_weights, row_groups, skipped)


def _ordered(y: pd.Series, order: str) -> pd.Series:
    """Give the classes the order in which they are listed."""
    (listed,) = csv.reader([order], skipinitialspace=True)
    places = {word(label): place for place, label in enumerate(listed)}
    if len(places) < len(listed):
        raise Fault("--order names a class twice.")
    if lacking := [label for label in y.unique() if word(label) not in places]:
        raise Fault(f"--order must name every class of {y.name!r}, and lacks {listing(lacking)}.")
    labels = sorted(y.unique(), key=lambda label: places[word(label)])
    return y.astype(object).astype(pd.CategoricalDtype(labels, ordered=True))


def _weights(cells: Cells) -> Numbers:
    weights = Column(cells.name, Kind.NUMBER).encode(cells)
    if faulty := {cell for cell, weight in zip(cells.each, weights) if not weight >= 0}:
        cause = "a weight cannot be negative or missing. Mend it"
        raise cells.fault(faulty, cause, *cells.skipping(faulty))
    return weights


def _groups(cells: Cells) -> list[str]:
    if faulty := [cell for cell in cells.counts if not word(cell)]:
        raise cells.fault(faulty, "the row has no group. Give it one", *cells.skipping(faulty))
    return list(map(word, cells.each))
