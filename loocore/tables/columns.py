"""What a column is. Its record turns cells into *codes*, one number for each, and back again."""

__all__ = ["UNSEEN", "Column", "Columns", "Kind", "shown_kind"]

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum
from functools import cached_property
from typing import Any

import numpy as np

from loocore.tables import times
from loocore.tables.messages import Option, Remedy, hint, listing, note
from loocore.tables.numbers import numbers
from loocore.tables.spelling import GAPS, TRUTH, Cell, as_cell, is_gap, number, seconds, text, word
from loocore.tables.table import Cells, Numbers, Table

UNSEEN = -1  #: The code of a level that training did not see
_LOST_BY_PANDAS = GAPS | {"None", "null"}  # which its read_csv takes for missing values
_BYTES = re.compile("^b'(.*)'$")  # as pandas writes the words that SciPy reads from an ARFF file
_MICROSECONDS = 1e6  # in a second


class Kind(StrEnum):
    """What a column holds, and so what its codes are. A missing value's code is NaN."""

    NUMBER = "number"
    CATEGORY = "category"  #: The place of the level, from 0
    BOOLEAN = "boolean"  #: 1 or 0
    DATE = "date"  #: Seconds since 1970, by the local clock
    ZONED_DATE = "zoned date"  #: Seconds since 1970, in UTC
    DURATION = "duration"  #: Seconds
    QUANTITY = "quantity"  #: Any of those but a category, so that a bare number is seconds too


def shown_kind(cells: Cells) -> Kind | None:
    """Return the kind that a column's type shows, or all of its cells, unless numbers or words."""
    if cells.type in "iuf" or (cells.type == "O" and not cells.written):
        return None
    if cells.type == "M" or (cells.type == "O" and all(map(times.is_date, cells.written))):
        return Kind.ZONED_DATE if times.has_zone(cells) else Kind.DATE
    if cells.type == "m" or all(seconds(cell) is not None for cell in cells.written):
        return Kind.DURATION
    return Kind.BOOLEAN if all(word(cell) in TRUTH for cell in cells.written) else None


@dataclass(frozen=True)
class Column:
    """All that it takes to read a column as it was read in training."""

    name: str
    kind: Kind
    levels: tuple[str, ...] = ()  #: Of a category
    gap: tuple[str, ...] = ()  #: The user's own ways to write a missing value
    below_limit: str | None = None  #: What to take for a cell such as <0.3

    @property
    def gap_numbers(self) -> list[float]:
        """The codes that stand for a missing value."""
        codes = (_code(gap, self.kind) for gap in self.gap)
        return [code for code in codes if code is not None]

    @property
    def gap_words(self) -> list[str]:
        """The words that stand for a missing value in a category, the plainest first."""
        return sorted((GAPS | set(self.gap)) - set(self.levels), key=lambda code: (len(code), code))

    def encode(self, cells: Cells, remedy: Remedy = ()) -> Numbers:
        """Return the codes. What the user says of these cells adds to what was said in training."""
        cells = cells.with_gaps(self.gap)
        if self.below_limit and not cells.form.below_limit:
            cells = replace(cells, form=replace(cells.form, below_limit=self.below_limit))
        kind = (shown_kind(cells) or self.kind) if self.kind is Kind.QUANTITY else self.kind
        match kind:
            case Kind.CATEGORY:
                return cells.spread(self._places(cells))
            case Kind.DATE | Kind.ZONED_DATE:
                codes = times.dates(cells, is_zoned=kind is Kind.ZONED_DATE)
            case Kind.DURATION:
                codes = times.durations(cells, remedy)
            case _:
                codes = numbers(cells, remedy)
        gaps = Column(self.name, kind, gap=tuple(cells.form.gap)).gap_numbers
        return np.where(np.isin(codes, gaps), np.nan, codes) if gaps else codes

    def decode(self, codes: Numbers) -> Any:
        """Return the pandas array that some codes stand for."""
        import pandas as pd

        match self.kind:
            case Kind.CATEGORY:
                return pd.Categorical.from_codes(
                    np.nan_to_num(codes, nan=-1).astype(int), self.levels
                )
            case Kind.BOOLEAN:
                return pd.array(codes, dtype="boolean") if np.isnan(codes).any() else codes > 0
            case Kind.DATE | Kind.ZONED_DATE | Kind.DURATION:
                spans = (codes * _MICROSECONDS).round().astype("timedelta64[us]")
                if self.kind is Kind.DURATION:
                    return pd.array(spans)
                zone = "UTC" if self.kind is Kind.ZONED_DATE else None
                return pd.array(times.EPOCH + spans).tz_localize(zone)
        return codes

    def spell(self, code: float) -> str:
        """Return what a code stands for, as it would be typed."""
        if self.kind in (Kind.NUMBER, Kind.QUANTITY):
            return f"{code:.10g}"
        if self.kind is Kind.DURATION:
            minutes, rest = divmod(round(abs(code)), 60)
            return f"{'-' * bool(code < 0)}{minutes // 60}:{minutes % 60:02}:{rest:02}"
        return text(as_cell(self.decode(np.array([code])).tolist()[0]))

    @cached_property
    def _exact(self) -> dict[Cell, float]:
        return {level: k for k, level in enumerate(self.levels)}

    def _places(self, cells: Cells) -> dict[Cell, float]:
        """Match each cell to a level: as it is, as a word, or else by its value, as 1 is 01."""
        exact = self._exact
        if cells.type == "O" and exact.keys() >= set(cells.each) - {None}:
            return exact
        by_word = {word(level): k for level, k in exact.items()} | exact
        by_value = defaultdict(list)
        for level in self.levels:
            by_value[_value(level)].append(level)
        filled = cells.filled(among_numbers=False)
        places: dict[Cell, float] = {}
        for cell in cells.counts.keys() - {None}:
            alike = by_value.get(_value(cell), [])
            if len(alike) > 1 and cells.type in "iuf":
                cause = f"a number could be any of the levels {listing(alike)}. Keep the text with "
                raise cells.fault([cell], cause, Option("category", [cells.name]), ".")
            if cell in exact or word(cell) in by_word:
                places[cell] = exact[cell] if cell in exact else by_word[word(cell)]
            elif cell in filled:
                places[cell] = exact[alike[0]] if len(alike) == 1 else UNSEEN
        return places


def _code(gap: str, kind: Kind) -> float | None:
    """Return the code that a way to write a missing value would have in a column, if any."""
    match kind:
        case Kind.NUMBER | Kind.QUANTITY:
            return number(gap)
        case Kind.BOOLEAN if number(gap) not in TRUTH.values():
            return number(gap)
        case Kind.DURATION:
            return seconds(gap)
        case Kind.DATE | Kind.ZONED_DATE if times.is_date(gap):
            with suppress(ValueError):  # such as 0000-00-00
                return times.moment(gap)
    return None


def _value(cell: Cell) -> Any:
    """Return what is left of a level once a program has taken it for a number or a time."""
    if text(cell).isdecimal():
        return int(text(cell))  # with all its digits
    if (span := seconds(cell)) is not None:
        return ("seconds", span)
    if (value := number(cell)) is not None:
        return value
    with suppress(ValueError):
        return datetime.fromisoformat(text(cell))
    return TRUTH.get(word(cell), _BYTES.sub(r"\1", word(cell)))


@dataclass(frozen=True)
class Columns:
    """The records of a table's columns, in order."""

    each: tuple[Column, ...]
    are_named: bool  #: If not, their names are made up, and later tables go by position

    def __len__(self) -> int:
        return len(self.each)

    def __iter__(self) -> Iterator[Column]:
        return iter(self.each)

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The names."""
        return tuple(column.name for column in self)

    @cached_property
    def levels(self) -> dict[int, tuple[str, ...]]:
        """The levels of each category, by its place."""
        return {k: column.levels for k, column in enumerate(self) if column.kind is Kind.CATEGORY}

    @cached_property
    def _are_plain(self) -> Any:
        """For each column, whether a number is its own code."""
        plain = (Kind.NUMBER, Kind.BOOLEAN, Kind.QUANTITY)
        return np.array([column.kind in plain and not column.gap for column in self])

    def encode(self, table: Table, remedy: Remedy = ()) -> Numbers:
        """Return the codes of a table of these columns, a row for each row; or name every fault."""
        values = table.values
        if not (isinstance(values, np.ndarray) and values.dtype.kind in "biuf"):
            unread = np.full(len(table), np.inf)
            values = [own if own.dtype.kind in "biuf" else unread for own in values]
        codes = np.asarray(values, dtype=float).T
        is_read = self._are_plain & ~np.isinf(codes).any(axis=0) & (not table.form.gap)
        if is_read.all():
            return codes
        codes = codes.copy()  # as they may be the user's own array
        with table.faults.checked():
            for k in np.flatnonzero(~is_read):
                with table.faults.noting():
                    codes[:, k] = self.each[k].encode(table.cells(table.labels[k]), remedy)
        return codes

    def warn_of_levels(self, table: Table, codes: Numbers, told: set[str]) -> None:
        """Name a level that is new, in each column not yet `told`; or one that was lost."""
        for k, levels in self.levels.items():
            if codes[:, k].min(initial=0) == 0:  # neither unseen nor missing
                continue
            cells = table.cells(table.labels[k])
            unseen = np.flatnonzero(codes[:, k] == UNSEEN)
            if len(unseen) and cells.name not in told:
                told.add(cells.name)
                cell = cells.each[unseen[0]]
                note(
                    f"{cells.about([cell])}the model has not seen {text(cell)!r}. "
                    f"{hint(text(cell), levels)} Such a row is predicted as if its level were a "
                    "typical one, and is outside the domain."
                )
            if not np.isnan(codes[:, k]).any():
                continue
            for level in levels:
                by_pandas = table.source.may_lose_levels and level in _LOST_BY_PANDAS
                as_number = cells.type == "f" and is_gap(level, among_numbers=True)
                if (by_pandas or as_number) and level not in cells.counts:
                    note(
                        f"Column {cells.name!r} has missing values, and its level {level!r} may "
                        "have been read as one. To keep it, read the file with ",
                        Option("category", [cells.name]),
                        ".",
                    )
