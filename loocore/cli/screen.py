"""The reports, laid out for a terminal. Long lists are cut short; the JSON has them whole."""

__all__ = ["of_evaluation", "of_fit"]

from collections.abc import Iterable
from typing import Any

import numpy as np

from loocore.cli.output import printable
from loocore.estimator.report import text
from loocore.estimator.report.facts import Facts

SCORES = {  # each one's title, its form, and its key among the expected scores
    "rmse": ("RMSE", ".4g", "rmse"),
    "mae": ("MAE", ".4g", "mae"),
    "bias": ("bias", "+.4g", None),
    "r2": ("R²", ".3f", "q2"),
    "coverage": ("coverage", ".1%", "coverage"),
    "accuracy": ("accuracy", ".1%", "accuracy"),
    "balanced_accuracy": ("balanced accuracy", ".1%", "balanced_accuracy"),
    "auc": ("AUC", ".3f", "auc"),
    "brier": ("Brier", ".3f", "brier"),
    "in_domain": ("in the domain", ".1%", None),
}

Entry = tuple[str, str]  # a title, and its text


def of_fit(facts: Facts, record: dict[str, Any]) -> str:
    """Return the model's summary, then what was read, and the worst rows."""
    entries = list(text.lines(facts).items())
    if mean := record.get("predicting_the_mean"):
        after_the_errors = [title for title, _ in entries].index("rows")
        baseline = "RMSE {rmse:.4g}, MAE {mae:.4g}".format(**mean)
        entries.insert(after_the_errors, ("predicting the mean", baseline))
    columns = record["columns"]
    entries += [
        ("read", f"{record['rows']} rows of {record['data']} ({record['read_as']})"),
        ("target", record["target"]),
        ("numbers", _some(columns["numbers"])),
        ("categories", ", ".join(f"{n} ({len(v)})" for n, v in columns["categories"].items())),
        ("left out", _some(f"{name} ({why})" for name, why in columns["left_out"].items())),
    ]
    return _laid_out([*entries, *_worst(record), ("saved", record["model"])])


def of_evaluation(record: dict[str, Any]) -> str:
    """Return the scores on a file beside the expected ones, and the worst rows."""
    entries = [("", f"{'found':<12}expected")]
    for key, (title, form, twin) in SCORES.items():
        if key in record:
            values = record[key], record["expected"].get(twin, np.nan)
            found, expected = ("–" if np.isnan(value) else format(value, form) for value in values)
            entries.append((title, f"{found:<12}{expected}"))
    entries += text.confusion(record.get("classes", []), record.get("confusion", [])).items()
    unseen = record.get("unseen_classes", {})
    entries += [
        ("unseen classes", _some(f"{n:,} of {label}" for label, n in unseen.items())),
        ("read", f"{record['rows']} rows of {record['data']}"),
        ("target", record["target"]),
    ]
    return _laid_out([*entries, *_worst(record)])


def _worst(record: dict[str, Any]) -> list[Entry]:
    form = "line {line}: {observed:.5g}, predicted {predicted:.5g}"
    if "classes" in record:
        form = "line {line}: {observed} (given {probability_of_observed:.0%}), called {predicted}"
    rows = enumerate(record["worst_rows"])
    return [("" if i else "worst predicted", form.format(**row)) for i, row in rows]


def _some(items: Iterable[str]) -> str:
    """Join as many items as fit on about two lines."""
    words = list(items)
    ends = np.cumsum([len(word) + 2 for word in words])
    n = max(1, int(np.sum(ends < 1.5 * (text.WIDTH - text.MARGIN))))
    return ", ".join(words[:n]) + (f" and {len(words) - n} more" if len(words) > n else "")


def _laid_out(entries: list[Entry]) -> str:
    """Lay out the entries that have any text, so that a terminal obeys none of it."""
    return text.laid_out((printable(title), printable(words)) for title, words in entries if words)
