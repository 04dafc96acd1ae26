"""What comes with the table, checked before any work starts: targets, weights and groups."""

__all__ = [
    "Task",
    "class_column",
    "classification",
    "group_codes",
    "refuse_other_order",
    "regression",
    "row_weights",
    "target_table",
]

from collections import Counter
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
from narwhals.dependencies import is_into_series

from loocore.core.linalg import Array, Indices, Mask
from loocore.estimator.classes import Classes, rarest
from loocore.estimator.inputs import as_table
from loocore.tables import frames
from loocore.tables.columns import Column, Columns, Kind, shown_kind
from loocore.tables.kinds import record
from loocore.tables.messages import hint
from loocore.tables.spelling import spelt, text
from loocore.tables.table import Table

_FEWEST_ROWS = 3  # with one left out, two must remain to draw a line
_MOST_CLASSES = 100  # each takes a fit, and with more the labels are names and not classes


@dataclass(frozen=True)
class Task:
    """What is to be learnt. A row has no weight for a target that it lacks."""

    targets: Array  #: (targets, rows)
    weights: Array  #: (targets, rows)
    columns: Columns  #: The user's targets. The levels of a classifier's one are its classes
    is_flat: bool  #: Whether there is one target, and the user's y had no axis for it
    classes: Classes | None = None


def regression(y: Any, weights: Array) -> Task:
    """Return one target for each column of y. Of several, each may have missing values."""
    table = target_table(y, len(weights))
    for name in table.labels:
        if shown_kind(table.cells(name)) not in (None, Kind.BOOLEAN):
            raise ValueError("y holds dates or durations. Make them numbers, in a unit you choose.")
    each = (record(table.cells(name), Kind.QUANTITY) for name in table.labels)
    columns = Columns(tuple(each), are_named=table.names is not None)
    targets = columns.encode(table, [" AutoSVR predicts numbers: for classes, use AutoSVC."]).T

    is_missing = np.isnan(targets)
    if len(targets) == 1:
        _refuse("y", "NaN, a missing value,", is_missing[0])
    by_target = np.where(is_missing, 0.0, weights)
    for name, own in zip(table.labels, by_target):
        _refuse_few(own, f" with a value of {name!r}")
    typical = np.nanmedian(targets, axis=1, keepdims=True)  # any number serves where none counts
    is_flat = not frames.is_frame(y) and np.asarray(y).ndim == 1
    return Task(np.where(is_missing, typical, targets), by_target, columns, is_flat)


def classification(
    y: Any, weights: Array, class_weight: Any, pos_label: Any, threshold: Any
) -> Task:
    """Return one target for two classes or ordered ones, or one for each class against the rest."""
    from sklearn.utils.class_weight import compute_class_weight

    if threshold is not None and not (isinstance(threshold, Real) and 0 < float(threshold) < 1):
        raise ValueError(f"threshold must be a probability between 0 and 1, not {threshold!r}.")
    labels = _labels(y)
    table = target_table(y, len(weights))
    counts = weights > 0
    classes = np.unique(labels[counts])
    if len(classes) > _MOST_CLASSES:
        raise ValueError(f"y has {len(classes):,} classes, and the limit is {_MOST_CLASSES}.")
    is_in = labels == classes[:, None]
    sizes = is_in[:, counts].sum(axis=1)
    if 2 * np.sum(sizes == 1) > sizes.sum():
        raise ValueError(
            f"Of {sizes.sum():,} rows, {np.sum(sizes == 1):,} are each alone in their class. "
            "No other row can predict them, so nothing can be tuned. Merge some classes."
        )
    shares = is_in @ weights
    by_class = compute_class_weight(
        class_weight, classes=classes, y=labels[counts], sample_weight=weights[counts]
    )
    weights = row_weights(weights * (by_class @ is_in), len(weights))
    if len(left := np.unique(labels[weights > 0])) < 2:
        raise ValueError(f"y has only one class, {spelt(left[0])!r}, so there is nothing to learn.")
    column = replace(class_column(table.labels[0], classes), gap=tuple(table.form.gap))
    columns = Columns((column,), are_named=table.names is not None)
    found = Classes(
        labels=classes,
        ranks=_ranks(y, is_in) if len(classes) > 2 else None,
        positive=rarest(shares) if pos_label is None else _place(pos_label, classes),
        threshold=None if threshold is None else float(threshold),
    )
    targets = found.targets(is_in.argmax(axis=0)).T
    return Task(targets, np.broadcast_to(weights, targets.shape), columns, len(targets) == 1, found)


def _ranks(y: Any, is_in: Mask) -> Array | None:
    """Return the rank of each class, if y is an ordered categorical of pandas."""
    y = y.iloc[:, 0] if hasattr(y, "iloc") and y.ndim == 2 else y
    if not getattr(getattr(y, "dtype", None), "ordered", False):
        return None
    codes = np.asarray(getattr(y, "cat", y).codes)[is_in.argmax(axis=1)]
    return codes.argsort().argsort().astype(float)


def _place(label: Any, classes: Any) -> int:
    """Return the place of the class of interest."""
    names = list(map(spelt, classes))
    for place, own in enumerate(classes):
        if spelt(label) == names[place] or (np.ndim(label) == 0 and label == own):
            return place
    raise ValueError(f"y has no class {label!r} to be the positive one. {hint(str(label), names)}")


def class_column(name: str, classes: Any) -> Column:
    """Return the record of a target whose levels are these classes."""
    cells = frames.of_array(classes[:, None]).cells("x0")
    levels = (cell if isinstance(cell, str) else text(cell) for cell in cells.each)
    return Column(name, Kind.CATEGORY, tuple(levels))


def target_table(y: Any, rows: int) -> Table:
    """Return y as a table with a column for each target."""
    _refuse_name("y", y)
    if isinstance(y, Table) or frames.is_frame(y):
        table = as_table(y)
    elif is_into_series(y):
        table = frames.of_series(y)
    else:
        values = np.asanyarray(y, dtype=object if np.asarray(y).dtype.kind in "SU" else None)
        table = as_table(values.reshape(-1, 1) if values.ndim < 2 else values)
    if len(table) != rows:
        raise ValueError(f"X has {rows} rows, but y has {len(table)}.")
    return replace(table, prefix="y")


def refuse_other_order(X: Any, **others: Any) -> None:
    """Refuse a pandas object that has the index labels of X in another order."""
    for name, other in others.items():
        are_pandas = hasattr(X, "iloc") and hasattr(other, "iloc")
        may_differ = are_pandas and not X.index.equals(other.index)
        if may_differ and Counter(X.index) == Counter(other.index):
            raise ValueError(
                f"X and {name} have the same index labels in different orders. Pass "
                f"{name}.loc[X.index] to match rows by label, or {name}.to_numpy() by position."
            )


def row_weights(sample_weight: Any, rows: int) -> Array:
    """Return a weight for each row, of which at least three are positive."""
    _refuse_name("sample_weight", sample_weight)
    weights = np.ones(rows) if sample_weight is None else np.array(sample_weight, dtype=float)
    if weights.shape != (rows,):
        raise ValueError(f"sample_weight must have shape ({rows},), not {weights.shape}.")
    _refuse("sample_weight", "infinity or NaN", ~np.isfinite(weights))
    if weights.min() < 0:
        raise ValueError(f"sample_weight is negative in row {np.argmax(weights < 0)}.")
    if not weights.any():
        raise ValueError("Every sample weight is zero, so there is nothing to fit.")
    _refuse_few(weights)
    return weights


def group_codes(groups: Any, weights: Array) -> Indices:
    """Return each row's group as an integer, given the rows' weights for each target."""
    _refuse_name("groups", groups)
    names = np.asarray(groups, dtype=object)
    if names.shape != weights.shape[1:]:
        raise ValueError(f"groups must have shape {weights.shape[1:]}, not {names.shape}.")
    if (missing := _is_missing(groups)).any():
        raise ValueError(f"groups has no label in row {missing.argmax()}.")
    numbers: dict[Any, int] = {}
    codes = np.array([numbers.setdefault(name, len(numbers)) for name in _alike(names)])
    if any(len(np.unique(codes[own > 0])) < 2 for own in weights):
        raise ValueError("All rows of a target are in one group, and leaving one out needs 2.")
    return codes


def _labels(y: Any) -> Any:
    """Return y as an array of labels that are all of one kind."""
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import column_or_1d

    _refuse_name("y", y)
    _refuse("y", "NaN, a missing value,", _is_missing(y).ravel())
    labels = column_or_1d(np.asarray(y), warn=True)
    if labels.dtype == object and not all(isinstance(label, str) for label in labels):
        if any(isinstance(label, str) for label in labels):
            raise ValueError("y mixes words and numbers. Make its labels all of one kind.")
        labels = np.array(labels.tolist())  # numbers or booleans get a type of their own
        if labels.dtype == object:
            raise ValueError(
                f"Unknown label type: y holds {type(labels.flat[0]).__name__} objects. "
                "Pass them as text, as y.astype(str) does."
            )
    if labels.dtype.kind == "f" and np.isfinite(labels).all() and (labels % 1).any():
        raise ValueError("Unknown label type: y is continuous. Use AutoSVR to predict a number.")
    check_classification_targets(labels)
    return np.array(_alike(labels), dtype=labels.dtype) if labels.dtype.kind in "OU" else labels


def _alike(labels: Any) -> list[Any]:
    """Give the labels that differ only in what nobody can see, such as spaces, one spelling."""
    commonest: dict[Any, Any] = {}
    usual = {}
    for label, _ in Counter(labels).most_common():
        usual[label] = commonest.setdefault(text(label) if isinstance(label, str) else label, label)
    return [usual[label] for label in labels]


def _is_missing(values: Any) -> Mask:
    from pandas import isna

    masked = np.ma.getmaskarray(values) if np.ma.isMaskedArray(values) else False
    cells = np.asarray(values, dtype=object)  # or NumPy would make a list's NaN a word
    is_blank = [isinstance(cell, str) and not cell.strip() for cell in cells.flat]
    return np.asarray(isna(cells) | masked | np.reshape(is_blank, cells.shape).astype(bool))


def _refuse_name(name: str, value: Any) -> None:
    if isinstance(value, str):
        raise ValueError(f"{name} takes a column's values, not its name: pass table[{value!r}].")


def _refuse_few(weights: Array, which: str = "") -> None:
    if (count := np.count_nonzero(weights)) < _FEWEST_ROWS:
        raise ValueError(
            f"Too few rows{which}: got {count} sample(s), and leaving one out needs {_FEWEST_ROWS}."
        )


def _refuse(name: str, what: str, is_faulty: Mask) -> None:
    if len(rows := np.flatnonzero(is_faulty)):
        more = f", and in {len(rows) - 1:,} more" if len(rows) > 1 else ""
        raise ValueError(
            f"{name} contains {what} in row {rows[0]} (counting from 0){more}. "
            "Fill it in or drop the row."
        )
