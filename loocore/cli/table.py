"""A table of cells, and its columns as numbers or as words."""

__all__ = ["Table", "hint", "listing", "note"]

import difflib
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from warnings import warn

from loocore.cli.files import Formula, Rows
from loocore.cli.numbers import MARKS, Cell, is_number, parse, text

_FAILED = re.compile(r"#[A-Z/0]+[!?]|#N/A|#{3,}|(?i:nan|[+-]?inf(inity)?)")


@dataclass(frozen=True)
class Table:
    """The header and the data rows of a file, with each cell as it was written."""

    header: list[Cell]
    rows: Rows
    source: str  # how the file was read, in words
    separator: str | None = None
    decimal: str | None = None  # the mark, if the user gave it
    indices: range | None = None  # of a LIBSVM file

    @cached_property
    def names(self) -> list[str]:
        """The columns' names. One that has none is called by its place."""
        return [text(name) or f"column {j}" for j, name in enumerate(self.header, start=1)]

    @cached_property
    def lines(self) -> list[int]:
        """The line of the file on which each row starts."""
        return list(self.rows)

    @cached_property
    def mark(self) -> str | None:
        """The decimal mark, if the user gave it or the file's numbers agree on one."""
        if self.decimal:
            return self.decimal
        cells = {cell for row in self.rows.values() for cell in row if isinstance(cell, str)}
        shown = [
            mark
            for mark, other in MARKS.items()
            if any(parse(c, other) is None and parse(c, mark) is not None for c in cells)
        ]
        return shown[0] if len(shown) == 1 else None

    def find(self, name: str, others: Collection[str] = ()) -> str:
        """Return a name as the header has it, in any case that does not make it one of `others`."""
        name = text(name)
        if name in self.names:
            return name
        alike = {n for n in self.names if n.casefold() == name.casefold() and n not in others}
        if len(alike) == 1:
            return alike.pop()
        if all(map(is_number, self.names)):
            raise ValueError(f"There is no column {name!r}: the file needs a first row of names.")
        raise ValueError(f"There is no column {name!r}. {hint(name, self.names)}")

    def cells(self, name: str, remedy: str = "") -> list[Cell]:
        """Return a column, each of whose cells must hold a value."""
        if self.names.count(name) > 1:
            raise ValueError(f"More than one column is called {name!r}. Rename one.{remedy}")
        j = self.names.index(name)
        cells = [row[j] for row in self.rows.values()]
        for i, cell in enumerate(cells):
            if isinstance(cell, Formula):
                cause = (
                    "the formula has no saved value. Open the file in a spreadsheet and save it."
                )
                raise self.fault(i, name, cause)
            if isinstance(cell, str) and not cell.strip():
                raise self.fault(i, name, f"the cell is empty.{self._way_out(i, remedy)}")
            if isinstance(cell, str) and _FAILED.fullmatch(cell.strip()):
                raise self.fault(i, name, f"{cell!r} is not a value.{self._way_out(i, remedy)}")
        return cells

    def words(self, name: str, remedy: str = "") -> list[str]:
        """Return a column as text. Programs differ in how they write true and false."""
        words = map(text, self.cells(name, remedy))
        return [word.lower() if word.lower() in ("true", "false") else word for word in words]

    def numbers(self, name: str, remedy: str = "") -> list[float]:
        """Return a column as numbers, all read with one decimal mark."""
        cells = self.cells(name, remedy)
        read = {
            mark: [parse(cell, mark) for cell in cells]
            for mark in ([self.decimal] if self.decimal else MARKS)
        }
        mark = min(read, key=lambda mark: read[mark].count(None))
        if None in read[mark]:
            i = read[mark].index(None)
            if is_number(cells[i]):
                cause = f"is not a number with the decimal mark {mark!r}, as the rest must be."
                raise self.fault(i, name, f"{cells[i]!r} {cause}")
            raise self.fault(i, name, f"{cells[i]!r} is not a number.{self._way_out(i, remedy)}")
        percent = [isinstance(cell, str) and "%" in cell for cell in cells]
        if len(set(percent)) > 1:
            i = percent.index(sum(percent) <= len(cells) / 2)
            raise self.fault(i, name, "either every cell of a column has a % sign, or none.")
        if not self.decimal and None not in read[MARKS[mark]] and read["."] != read[","]:
            i = next(i for i, pair in enumerate(zip(*read.values())) if len(set(pair)) > 1)
            mark = self._settle(i, name, str(cells[i]))
        return [value for value in read[mark] if value is not None]

    def fault(self, i: int, name: str, cause: str) -> ValueError:
        """Return the error for a cell of row number `i`."""
        return ValueError(f"Line {self.lines[i]}, column {name!r}: {cause}")

    def _settle(self, i: int, name: str, cell: str) -> str:
        """Choose the mark for a column that, like 1.234, makes sense with either."""
        # Where commas separate the cells, a point is a decimal point.
        mark = self.mark or ("." if self.separator == "," and "." in cell else None)
        if mark is None:
            both = " or ".join(f"{parse(cell, mark):g}" for mark in MARKS)
            cause = f"{cell!r} could be {both}. Give --decimal point or --decimal comma."
            raise self.fault(i, name, cause)
        if mark not in cell:
            note(
                f"In column {name!r}, {cell!r} is read as {parse(cell, mark):g}, because other "
                f"columns have the decimal mark {mark!r}."
            )
        return mark

    def _way_out(self, i: int, remedy: str) -> str:
        skip = f"--skip-line {self.lines[i]}"
        if i == 0 and len(self.names) > 1 and not any(map(is_number, self.rows[self.lines[0]])):
            return f" If this is a row of units, give {skip}."
        return f" Mend it, or give {skip}.{remedy}"


def hint(word: str, known: Sequence[str]) -> str:
    """Suggest the known word that is nearest to a mistyped one, or else list them."""
    folded = {name.casefold(): name for name in known}
    near = difflib.get_close_matches(word.casefold(), folded, n=1)
    return f"Did you mean {folded[near[0]]!r}?" if near else f"There are {listing(known)}."


def listing(words: Sequence[str], most: int = 8) -> str:
    """Quote the first few words."""
    more = f" and {len(words) - most} more" if len(words) > most else ""
    return ", ".join(map(repr, words[:most])) + more


def note(message: str) -> None:
    """Tell the user of a choice that was made for them."""
    warn(message, stacklevel=2)
