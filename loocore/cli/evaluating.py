"""From a saved model and a file of labelled rows to the model's scores on them."""

__all__ = ["evaluate"]

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from loocore.cli.output import about
from loocore.cli.report import Record, draw
from loocore.cli.saved import Saved, labelled
from loocore.estimator.classes import Classes
from loocore.estimator.data import Data
from loocore.estimator.report.facts import facts, worst_classes, worst_numbers
from loocore.estimator.scores import Scores, score_classes
from loocore.tables.columns import UNSEEN
from loocore.tables.messages import hint, listing, note
from loocore.tables.source import Form
from loocore.tables.spelling import word
from loocore.tables.table import Numbers, RowNames, Table


def evaluate(
    saved: Saved, data: Path, form: Form, targets: Sequence[str], plot: Path | None, all_rows: bool
) -> list[Record]:
    """Return each target's scores, in which every row counts alike, and the expected ones."""
    state = saved.state
    names = targets or state.targets.names * state.targets.are_named
    if set(names) == set(state.targets.names):
        names = state.targets.names
    if len(names) != len(state.targets):
        raise ValueError(f"Give --target for each of the model's {listing(state.targets.names)}.")
    with about(data):
        (table,) = saved.read(data, form, names)
        with table.faults.checked():
            y = table.select(names, state.inputs.columns.names)
            observed = state.targets.encode(y)
            has_target = labelled(table, y.labels, observed)
            codes = state.inputs.codes(saved.inputs(table.take(has_target)))
        skipped = table.rows.labels[~has_target].tolist()
        observed = observed[has_target]
        is_known = state.is_training_row(codes, observed) & (not all_rows)
        observed[is_known] = np.nan
        if np.isnan(observed).all(axis=0).any():
            raise ValueError(
                "The model was fitted on every one of these rows, so they cannot test it. If they "
                "are new runs that happen to agree with the old, give --all-rows."
            )
    is_scored = np.asarray(np.isfinite(observed).any(axis=1))
    table, y = (each.take(has_target).take(is_scored) for each in (table, y))
    codes = codes[is_scored]
    observed = observed[is_scored]

    if state.classes is None:
        answers = np.transpose(saved.intervals(table, codes), (2, 0, 1))
        records = [_numbers(y.rows, own, *each) for own, each in zip(observed.T, answers)]
    else:
        records = [_classes(y, observed[:, 0], state.probabilities(codes), state.classes)]
    if plot:
        draw(saved.path, plot, saved.inputs(table), replace(y, names=None))
    in_domain = state.remoteness(codes) <= 1
    coverage = {"coverage": saved.coverage} if state.classes is None else {}
    return [
        {
            "rows": int(np.isfinite(own).sum()),
            "skipped_lines": skipped,
            "training_rows": int(known.sum()),
            "target": name,
            "in_domain": in_domain[np.isfinite(own)].mean(),
            **record,
            "expected": asdict(told.scores.expected) | coverage,
        }
        for name, own, known, record, told in zip(
            y.labels, observed.T, is_known.T, records, facts(state)
        )
    ]


def _numbers(
    rows: RowNames, y: Numbers, predicted: Numbers, lower: Numbers, upper: Numbers
) -> Record:
    is_known = np.isfinite(y)
    is_held = ((lower <= y) & (y <= upper))[is_known]
    y = y[is_known]
    predicted = predicted[is_known]
    scores = Scores.of(
        Data(np.empty((len(y), 0)), y, np.ones(len(y)), np.arange(len(y))), predicted
    )
    return {
        "rmse": scores.rmse,
        "mae": scores.mae,
        "bias": (predicted - y).mean(),
        "r2": scores.q2,
        "coverage": is_held.mean(),
        "worst_rows": worst_numbers(rows.take(is_known), y, predicted),
    }


def _classes(y: Table, codes: Numbers, chances: Numbers, classes: Classes) -> Record:
    """Score classes. Labels that training did not have make one more class, of probability 0."""
    labels = classes.names
    predicted = classes.decide(chances)
    is_unseen = codes == UNSEEN
    truth = np.where(is_unseen, len(labels), codes).astype(int)
    unseen = Counter(map(word, y.values[0][is_unseen]))
    if unseen:
        chances = np.column_stack([chances, np.zeros(len(y))])
        note(
            f"Rows of a class that the model has not seen count as wrong: {listing(unseen)}. "
            f"Lines: {listing(y.rows.labels[is_unseen].tolist())}. "
            f"{hint(next(iter(unseen)), labels)}"
        )
    return {
        "classes": labels,
        **asdict(score_classes(truth, predicted, chances, np.ones(len(y)))),
        "unseen_classes": dict(unseen.most_common()),
        "worst_rows": worst_classes(
            y.rows, truth, predicted, chances, [*labels, " or ".join(unseen)]
        ),
    }
