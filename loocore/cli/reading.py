"""From a file to a table: which sheet, which line is the header, and which lines are data."""

__all__ = ["Form", "read"]

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from loocore.cli.files import Rows, decode, find_separator, split, worksheets
from loocore.cli.libsvm import is_libsvm, read_libsvm
from loocore.cli.numbers import Cell, is_number, text
from loocore.cli.table import Table, hint, listing, note

HEADER_WITHIN = 200  # rows from the top


@dataclass(frozen=True)
class Form:
    """What the user has said about a file. Whatever is None is found from the file."""

    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    sheet: str | None = None
    skip_line: Collection[int] = ()


def read(
    path: Path,
    form: Form,
    wanted: Collection[str],
    label: str = "label",
    indices: range | None = None,
) -> Table:
    """Read a file whose header holds the `wanted` names.

    A LIBSVM file has no header. Its columns are called `label`, and x0, x1, ... by their indices.
    """
    raw = path.read_bytes()
    if raw.startswith(b"\xd0\xcf\x11\xe0"):
        raise ValueError("This is an xls workbook, or has a password. Save it as plain xlsx.")
    if raw.startswith(b"PK\x03\x04"):
        sheets = worksheets(raw)
        sheet = _sheet(sheets, form.sheet, wanted)
        return _table(sheets[sheet], form, wanted, None, f"xlsx, sheet {sheet!r}")

    content, encoding = decode(raw, form.encoding)
    if not content.strip():
        raise ValueError("The file is empty.")
    if is_libsvm(content, expected=indices is not None):
        rows, indices = read_libsvm(content, indices, form.skip_line)
        header: list[Cell] = [label, *(f"x{index}" for index in indices)]
        return Table(header, rows, "LIBSVM", indices=indices)

    if not (form.encoding or encoding.startswith("utf") or content.isascii()):
        word = next(word for word in re.split(r"[,;\t\r\n]", content) if not word.isascii())
        note(f"Read as {encoding}. If {word[:30]!r} is misspelt, give --encoding, such as cp1251.")
    separator = form.separator or find_separator(content)
    source = f"{encoding.replace('_', '-')}, separator {separator!r}"
    return _table(split(content, separator), form, wanted, separator, source)


def _likeness(row: list[Cell], wanted: Collection[str]) -> tuple[int, int]:
    """Rank a row as a header: by the wanted names in it, then by its number of words."""
    names = {text(cell).casefold() for cell in row}
    words = sum(1 for cell in row if text(cell) and not is_number(cell))
    return sum(text(name).casefold() in names for name in wanted), words


def _sheet(sheets: dict[str, Rows], chosen: str | None, wanted: Collection[str]) -> str:
    if chosen is not None:
        if chosen not in sheets:
            raise ValueError(f"There is no sheet {chosen!r}. {hint(chosen, list(sheets))}")
        return chosen
    ranks = {
        name: max(
            (_likeness(r, wanted) for r in islice(rows.values(), HEADER_WITHIN)), default=(0, 0)
        )
        for name, rows in sheets.items()
    }
    best = max(ranks, key=ranks.__getitem__)
    rivals = [name for name in ranks if ranks[name][0] == ranks[best][0] > 0]
    if len(rivals) > 1:
        raise ValueError(f"The sheets {listing(rivals)} could each be meant. Give --sheet.")
    return best


def _table(
    rows: Rows, form: Form, wanted: Collection[str], separator: str | None, source: str
) -> Table:
    rows = {line: row for line, row in rows.items() if line not in form.skip_line}
    filled = [line for line, row in rows.items() if any(map(text, row))]
    if not filled:
        raise ValueError("The file is empty.")
    top = max(filled[:HEADER_WITHIN], key=lambda line: _likeness(rows[line], wanted))
    header, lines = rows[top], [line for line in filled if line > top]
    if not lines:
        raise ValueError(f"There are no rows below the header on line {top}.")
    if top != filled[0]:
        source += f", header on line {top}"
    for line in filled[: filled.index(top)]:
        if _count(rows[line]) > _count(header) / 2 and any(map(is_number, rows[line])):
            note(f"Line {line} looks like data, but is above the header on line {top}: not read.")
            break
    if separator:
        _check_lengths(header, {line: rows[line] for line in lines}, separator)
    header += [""] * (max(len(rows[line]) for line in lines) - len(header))

    # A column with neither a name nor a value is a margin, or a separator at the end of each line.
    used = [j for j, name in enumerate(header) if text(name) or any(_at(rows[i], j) for i in lines)]
    if len(used) == 1:  # here a blank line is an empty cell, which must not vanish
        lines = [line for line in rows if top < line <= lines[-1]]
    body: Rows = {i: [rows[i][j] if j < len(rows[i]) else "" for j in used] for i in lines}
    return Table([header[j] for j in used], body, source, separator, form.decimal)


def _count(row: list[Cell]) -> int:
    return sum(bool(text(cell)) for cell in row)


def _at(row: list[Cell], j: int) -> str:
    return text(row[j]) if j < len(row) else ""


def _check_lengths(header: list[Cell], body: Rows, separator: str) -> None:
    """Refuse a row with a separator too many or too few, as its cells would change columns."""
    named = max(j + 1 for j, name in enumerate(header) if text(name))
    lengths = Counter(len(row) for row in body.values() if len(row) >= named)
    usual = max(lengths, key=lambda n: (lengths[n], -n), default=named)
    for line, row in body.items():
        spills = any(map(text, row[len(header) :]))
        if spills or len(row) != usual:
            raise ValueError(
                f"Line {line} splits at {separator!r} into {len(row)} cells, not "
                f"{len(header) if spills else usual}. Mend it, or give --separator, or "
                f"--skip-line {line} if it is not data."
            )
