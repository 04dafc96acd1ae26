"""Which columns are numbers, which are categories and which are neither; and the matrix X."""

__all__ = ["Layout", "choose", "encode", "refuse_totals"]

import re
import unicodedata
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from loocore.cli.numbers import is_number, text
from loocore.cli.table import Table, hint, note

_TIME = r"\d\d?:\d\d(:\d\d)?([.,]\d+)?( ?[AP]M|Z|[+-]\d\d:?\d\d)?"
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = (
    rf"\d{{4}}([-/.]\d\d?){{2}}|(\d\d?[-/.]){{2}}(\d\d){{1,2}}"
    rf"|\d\d?\.?[ -]{_MONTH}([ -]\d{{2,4}})?|{_MONTH}[ -](\d\d?, )?\d{{2,4}}"
)
_DATE = re.compile(rf"({_DAY})([ T]{_TIME})?|{_TIME}", re.IGNORECASE)
_DATE_NAME = re.compile(r"(\b|_)(date|datum|timestamp)(\b|_)", re.IGNORECASE)
_QUANTITY = re.compile(r"[-+−<>~($€£¥ ]*\d(?P<digits>[\d., ]*)(?P<unit>([^\d-]\D*\d?|-)?)")
_IDENTIFIER = re.compile(
    r"(.*[ _.-])?id|n[or]\.?|#|index|row|run|sample|unnamed: 0|", re.IGNORECASE
)
_SUMMARY = re.compile(
    r"((grand |sub)?totals?|sum|summe|gesamt|mean|average|avg|median|sd|std|stdev)\W*",
    re.IGNORECASE,
)
MANY = 30  # categories in one column


@dataclass(frozen=True)
class Layout:
    """What became of each column of the training file. It is saved with the model."""

    target: str
    inputs: dict[str, list[str] | None]  # a column's categories, or None if it holds numbers
    left_out: dict[str, str]  # and why
    libsvm: list[int] | None  # the first index and the width

    @property
    def features(self) -> list[tuple[str, str]]:
        """For each column of X, the file's column and the category that it marks, if any."""
        return [(name, word) for name, words in self.inputs.items() for word in words or [""]]

    @property
    def labels(self) -> list[str]:
        """A name for each column of X."""
        return [f"{name}: {category}" if category else name for name, category in self.features]


def choose(table: Table, target: str, aside: dict[str, str], categories: Collection[str]) -> Layout:
    """Decide on every column but the target and those set `aside`, which come with a reason."""
    inputs: dict[str, list[str] | None] = {}
    left_out = dict(aside)
    for j, name in enumerate(table.names):
        if name == target or name in aside:
            continue
        remedy = f" To leave the column out, give --ignore {name!r}."
        if name in categories:
            inputs[name] = sorted(set(table.words(name, remedy)))
        elif not any(text(row[j]) for row in table.rows.values()):
            left_out[name] = "empty"
        elif reason := _useless(table, j, remedy):
            left_out[name] = reason
        elif not text(table.header[j]):
            raise ValueError(f"Column {j + 1} has no name. Give it one.{remedy}")
        elif any(is_number(row[j]) for row in table.rows.values()):
            inputs[name] = None
        else:
            inputs[name] = _categories(table, name)
    if not inputs:
        reasons = "".join(f" {name!r}: {reason}." for name, reason in left_out.items())
        raise ValueError(f"No column is left to predict {target!r} from.{reasons}")
    libsvm = [table.indices.start, len(table.indices)] if table.indices else None
    return Layout(target, inputs, left_out, libsvm)


def encode(table: Table, layout: Layout) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """Return X, with a column of 0 and 1 for each category, and which rows have only known ones."""
    others = {layout.target, *layout.inputs, *layout.left_out}
    names = [table.find(name, others) for name in layout.inputs]
    blocks, known = [], np.ones(len(table.rows), dtype=bool)
    for name, categories in zip(names, layout.inputs.values()):
        if categories is None:
            blocks.append(np.array(table.numbers(name)))
            continue
        words = table.words(name)
        blocks.append(np.array(words)[:, None] == np.array(categories))
        seen = blocks[-1].any(axis=1)
        known &= seen
        if not seen.all():
            i = int(seen.argmin())
            cause = (
                f"the model has not seen {words[i]!r}. {hint(words[i], categories)} "
                f"Rows marked as outside its domain for this column: {np.sum(~seen)}."
            )
            note(str(table.fault(i, name, cause)))
    return np.column_stack(blocks).astype(float), known


def refuse_totals(table: Table, categories: Collection[str]) -> None:
    """Refuse a row near the end that is labelled as a total or a mean, and not as a category."""
    for line in table.lines[-5:]:
        j, label = next(((j, text(c)) for j, c in enumerate(table.rows[line]) if text(c)), (0, ""))
        if not _SUMMARY.fullmatch(label) or table.names[j] in categories:
            continue
        if sum(text(row[j]) == label for row in table.rows.values()) == 1:
            raise ValueError(
                f"Line {line} starts with {label!r}, so it seems to sum up the other rows. "
                f"Give --skip-line {line}, or another label if it is data."
            )


def _useless_numbers(name: str, values: list[float]) -> str | None:
    """Say why a column of numbers is no input, if so."""
    if _DATE_NAME.search(name) and min(values) > 20_000 and max(values) < 80_000:
        return "dates or times"  # a spreadsheet counts days from 1900
    if not all(value.is_integer() for value in values):
        return None
    labels = _IDENTIFIER.fullmatch(name)
    if labels and len(set(values)) == len(values):
        return "numbers the rows"
    if labels or (values[0] in (0, 1) and np.all(np.diff(values) == 1)):
        note(f"Column {name!r} is an input. If it only labels rows, give --ignore or --groups.")
    return None


def _useless(table: Table, j: int, remedy: str) -> str | None:
    """Say why a column is no input, if so. Refuse it if it is only partly numbers."""
    name = table.names[j]
    cells = table.cells(name, remedy)
    numeric = [is_number(cell) for cell in cells]
    choices = f" For the whole column, there are --category {name!r} and --ignore {name!r}."
    if sum(numeric) >= len(cells) / 2:
        return _useless_numbers(text(table.header[j]), table.numbers(name, choices))
    if any(numeric):
        i = numeric.index(True)
        raise table.fault(i, name, f"{cells[i]!r} is a number among words.{choices}")

    words = table.words(name)
    if all(map(_DATE.fullmatch, words)):
        return "dates or times"
    # 2a and 2b are labels, but 2 mg, 2.5g and a column that always ends in mg are measurements.
    found = [match for word in words if (match := _QUANTITY.fullmatch(word))]
    if len(found) == len(words) and (
        len({match["unit"] for match in found}) == 1
        or not all(match["digits"].isdigit() for match in found if match["digits"])
    ):
        raise table.fault(0, name, f"{words[0]!r} has a unit or a symbol. Remove it.{choices}")
    alone = sum(count == 1 for count in Counter(words).values())
    return "names the rows" if alone > len(words) / 2 else None


def _categories(table: Table, name: str) -> list[str]:
    words = table.words(name)
    spellings: dict[str, str] = {}
    for word, _ in Counter(words).most_common():
        first = spellings.setdefault(
            unicodedata.normalize("NFKC", word).casefold().rstrip("."), word
        )
        if first != word:  # a slip, or cobalt and carbon monoxide?
            cause = (
                f"{word!r} is nearly {first!r}. Spell them alike, or give --category {name!r} "
                "if they do differ."
            )
            raise table.fault(words.index(word), name, cause)
    if len(spellings) > MANY:
        note(
            f"Column {name!r} has {len(spellings)} categories. If it names samples that were "
            f"measured more than once, give --groups {name!r}."
        )
    return sorted(spellings.values())
