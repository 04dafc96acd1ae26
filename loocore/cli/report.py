"""The reports: as records for JSON, as text for a terminal, and as a figure.

A terminal gets long lists cut short. The JSON has them whole.
"""

__all__ = ["Record", "as_json", "draw", "evaluation_text", "fit_record", "fit_text"]

from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from loocore.cli.fitting import Training
from loocore.cli.output import printable
from loocore.estimator import load
from loocore.estimator.files.atomic import replacing
from loocore.estimator.report import text
from loocore.estimator.report.facts import ClassFacts, Facts
from loocore.tables.table import Table

SCORES = {  # each one's title, its form, and its key among the expected scores
    "rmse": ("RMSE", ".4g", "rmse"),
    "mae": ("MAE", ".4g", "mae"),
    "bias": ("bias", "+.4g", None),
    "r2": ("R²", ".3f", "q2"),
    "coverage": ("coverage", ".1%", "coverage"),
    "accuracy": ("accuracy", ".1%", "accuracy"),
    "balanced_accuracy": ("balanced accuracy", ".1%", "balanced_accuracy"),
    "auc": ("AUC", ".3f", "auc"),
    "brier": ("Brier score", ".3f", "brier"),
    "in_domain": ("in the domain", ".1%", None),
}

#: The facts whose keys in the JSON are their own names
_AS_THEY_ARE = (
    *("gaps", "wild_cells", "repeats", "machines", "cost_of_limit", "stop_reason", "has_skill"),
    *("optimism", "relevance", "interaction", "worst_rows", "skill", "against_baseline"),
)

Record = dict[str, Any]
Entry = tuple[str, str]  # a title, and its text


def as_json(records: list[Record], shared: Record) -> Record:
    """Return one target's record, or a list of several, beside what they share."""
    return (records[0] if len(records) == 1 else {"targets": records}) | shared


def fit_record(facts: Facts, training: Training) -> Record:
    """Return a target's facts, and how the file was read."""
    scores = facts.scores
    widths = {column.name: facts.sigma2.get(column.name) for column in facts.columns}
    record = {
        "read_as": training.read_as,
        "rows": len(training.y),
        "skipped_lines": training.skipped,
        "groups": None if training.groups is None else facts.groups,
        "target": facts.target,
        "columns": {
            "numbers": [column.name for column in facts.columns if not column.levels],
            "categories": {each.name: each.levels for each in facts.columns if each.levels},
            "kinds": {column.name: column.kind for column in facts.columns},
            "left_out": training.layout.left_out,
        },
        "support_vectors": facts.support,
        "parameters": {
            **{key: getattr(facts, key) for key in ("kernel", "loss", "C", "epsilon")},
            "sigma2": widths if facts.sigma2 else None,
        },
        "converged": facts.stop_reason == "converged",
        "approximate": facts.is_approximate,
        "tuned_afresh": facts.is_tuned_afresh,
        **{key: getattr(facts, key) for key in _AS_THEY_ARE},
        "expected": asdict(scores.expected),
        "leave_one_out": asdict(scores.leave_one_out),
        "baseline": scores.baseline and asdict(scores.baseline),
    }
    if isinstance(scores, ClassFacts):
        later = None if scores.later_brier is None else {"brier": scores.later_brier}
        record |= {"classes": scores.labels, "commonest_class": asdict(scores.guessing)}
        record |= {"order": scores.order, "class_of_interest": asdict(scores.screen)}
    else:
        later = None if scores.later_rmse is None else {"rmse": scores.later_rmse}
        record |= {"predicting_the_mean": asdict(scores.predicting_the_mean)}
        record |= {"replicates": scores.replicates and asdict(scores.replicates)}
        record |= {"new_setting_rmse": scores.new_setting_rmse, "repeat_rmse": scores.repeat_rmse}
    return record | {"later_rows": later}


def fit_text(targets: list[Facts], training: Training, data: Path, model: Path) -> str:
    """Return each target's summary and worst rows, and then what was read."""
    entries = []
    for facts in targets:
        own = list(text.lines(facts).items())
        entries.append(_titled(facts.target or "", own + _worst(facts.worst_rows), len(targets)))
    by_kind: dict[str, list[str]] = {}
    for column in targets[0].columns:
        title = "categories" if column.levels else f"{column.kind}s"
        count = f" ({len(column.levels)})" * bool(column.levels)
        by_kind.setdefault(title, []).append(column.name + count)
    left_out = training.layout.left_out.items()
    read = [
        ("read", f"{len(training.y)} rows of {data} ({training.read_as})"),
        *((title, _some(names)) for title, names in by_kind.items()),
        ("left out", _some(f"{name} ({why})" for name, why in left_out)),
        ("saved", str(model)),
    ]
    return ("\n\n" if len(targets) > 1 else "\n").join(map(_laid_out, [*entries, read]))


def evaluation_text(records: list[Record], data: Path) -> str:
    """Return each target's scores on a file beside the expected ones, and its worst rows."""
    tables = []
    for record in records:
        entries = [("", f"{'found':<12}expected")]
        for key, (title, form, twin) in SCORES.items():
            if key in record:
                values = record[key], record["expected"].get(twin, np.nan)
                found, expected = ("–" if np.isnan(x) else format(x, form) for x in values)
                entries.append((title, f"{found:<12}{expected}"))
        entries += text.confusion(record.get("classes", []), record.get("confusion", [])).items()
        known = f"{record['training_rows']:,} more are left out, as the model was fitted on them"
        unseen = record.get("unseen_classes", {})
        entries += [
            ("unseen classes", _some(f"{n:,} of {label}" for label, n in unseen.items())),
            ("read", f"{record['rows']} rows of {data}"),
            ("training rows", known * bool(record["training_rows"])),
            *_worst(record["worst_rows"]),
        ]
        tables.append(_laid_out(_titled(record["target"], entries, len(records))))
    return "\n\n".join(tables)


def draw(model: Path, path: Path, X: Table | None = None, y: Table | None = None) -> None:
    """Draw a saved model's fit and effects for each target, one below the other."""
    from loocore.estimator.report.page import figure_of  # which imports matplotlib

    figure = figure_of(load(model), X, y)
    with replacing(path) as temporary:
        figure.savefig(temporary, format=path.suffix[1:].lower(), dpi=150)


def _titled(target: str, entries: list[Entry], targets: int) -> list[Entry]:
    """Name the target: first if there are several, and otherwise below the figures."""
    return [("target", target), *entries] if targets > 1 else [*entries, ("target", target)]


def _worst(rows: list[Record]) -> list[Entry]:
    form = "line {line}: {observed:.5g}, predicted {predicted:.5g}"
    if rows and "probability_of_observed" in rows[0]:
        form = "line {line}: {observed} (probability {probability_of_observed:.0%}), "
        form += "predicted as {predicted}"
    return [("" if i else "worst predicted", form.format(**row)) for i, row in enumerate(rows)]


def _some(items: Iterable[str]) -> str:
    """Join as many items as fit on about two lines."""
    words = list(items)
    ends = np.cumsum([len(word) + 2 for word in words])
    n = max(1, int(np.sum(ends < 1.5 * (text.WIDTH - text.MARGIN))))
    return ", ".join(words[:n]) + (f" and {len(words) - n} more" if len(words) > n else "")


def _laid_out(entries: list[Entry]) -> str:
    """Lay out the entries that have any text, so that a terminal obeys none of it."""
    return text.laid_out((printable(title), printable(words)) for title, words in entries if words)
