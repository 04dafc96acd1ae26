"""Workbooks. Calamine reads the values, and a survey of the file's own XML corrects them."""

__all__ = ["read_workbook"]

import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import date, datetime, timedelta
from typing import IO, Any

from python_calamine import CalamineSheet, CalamineWorkbook, CellError

from loocore.tables.files.headers import TOP_ROWS, likeness
from loocore.tables.files.isolation import MOST_MEMORY, isolated
from loocore.tables.files.surveys import Survey, surveys
from loocore.tables.messages import Fault, Option, hint, listing, note
from loocore.tables.source import MOST_BYTES, Source, check_size
from loocore.tables.spelling import Cell, as_cell

MOST_CELLS = 5_000_000  # from A1 to the last value, since a sheet is held as a full rectangle
_DURATION = re.compile(r"(-?)PT(\d+)H(\d+)M(\d+\.?\d*)S")  # of an ods file, outside 0 to 24 hours
_DAY_0 = datetime(1899, 12, 31)  # from which a workbook counts its days
_LAST_CLEAR = datetime(1900, 2, 28)  # days 59 and 60 are both read as this one
_TOO_LARGE = f"It unpacks to over {MOST_BYTES // 10**6} MB. Save the sheet as CSV."


def read_workbook(file: IO[bytes], chosen: str | None, wanted: Collection[str]) -> Source:
    """Read the `chosen` sheet, or else the one that has the `wanted` names."""
    with _reading():
        parts = zipfile.ZipFile(file).infolist() if zipfile.is_zipfile(file) else []
    if max(file.seek(0, io.SEEK_END), sum(part.file_size for part in parts)) > MOST_BYTES:
        raise Fault(_TOO_LARGE)
    file.seek(0)
    try:  # A file of a few kilobytes can make calamine ask for gigabytes, and abort without them.
        name, unread, survey, rows = isolated(_read, file.read(), chosen, list(wanted))
    except MemoryError as error:
        raise Fault(
            f"It does not open in {MOST_MEMORY // 10**9} GB of memory. Delete any value far from "
            "the rest, and long text that fills many cells, or save the sheet as CSV."
        ) from error
    if unread:
        note(f"These sheets are too large or damaged, and are passed over: {listing(unread)}.")
    if survey.hidden:
        lines = listing(survey.hidden)
        note(f"Hidden rows are read like the rest: {lines}. See ", Option("skip_line"), ".")
    if survey.totals:
        note(f"These lines are a table's total row, and are passed over: {listing(survey.totals)}.")
    data = (row for row in enumerate(rows, start=1) if row[0] not in survey.totals)
    return Source(data, f"workbook, sheet {name!r}")


def _read(
    content: bytes, chosen: str | None, wanted: Collection[str]
) -> tuple[str, list[str], Survey, list[list[Cell]]]:
    file = io.BytesIO(content)
    with _reading():
        found = defaultdict(Survey, surveys(file))
        file.seek(0)
        book = CalamineWorkbook.from_filelike(file)
    if chosen is not None and chosen not in book.sheet_names:
        raise Fault(f"There is no sheet {chosen!r}. {hint(chosen, book.sheet_names)}")
    name, unread = (chosen, []) if chosen else _choose(book, found, wanted)
    survey = found[name]
    sheet = _load(book, name, survey)
    values = _values(sheet)
    if not zipfile.is_zipfile(io.BytesIO(content)):
        _restore_durations(values)
    rows = [list(map(_cell, row)) for row in values]
    for (line, column), cell in survey.corrected.items():
        if line <= len(rows) and column <= len(rows[0]):
            rows[line - 1][column - 1] = cell
    merged = sheet.merged_cell_ranges if survey.merged is None else survey.merged
    for (first, column), (last, _) in merged:  # each of its rows gets the value
        if rows and column < len(rows[0]):
            for cells in rows[first + 1 : last + 1]:
                cells[column] = rows[first][column]
    if sum(len(cell) for cells in rows for cell in cells if isinstance(cell, str)) > MOST_BYTES:
        raise Fault(_TOO_LARGE)
    return name, unread, survey, rows


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:  # a damaged archive can fail in any of its parsers
        raise Fault(
            f"Cannot read it as a workbook ({error}). Save it as xlsx or CSV, with no password."
        ) from error


def _choose(
    book: CalamineWorkbook, found: dict[str, Survey], wanted: Collection[str]
) -> tuple[str, list[str]]:
    """Return the sheet with the names, and those that cannot be loaded."""
    ranks = {}
    faults = {}
    for name in book.sheet_names:
        try:
            top = _values(_load(book, name, found[name]), TOP_ROWS)
        except Fault as fault:
            faults[name] = fault
            continue
        if top:
            ranks[name] = max(likeness([_cell(v) for v in row if v != ""], wanted) for row in top)
    if faults and not any(rank[0] for rank in ranks.values()):
        raise next(iter(faults.values()))
    if not ranks:
        raise Fault("No cell holds a value: there are only charts or empty sheets.")
    best = max(ranks, key=ranks.__getitem__)
    rivals = [name for name in ranks if ranks[name][0] == ranks[best][0]]
    if len(rivals) > 1 and (ranks[best][0] or not wanted):
        raise Fault(
            f"The sheets {listing(rivals)} could each be meant. Give ", Option("sheet"), "."
        )
    return best, list(faults)


def _load(book: CalamineWorkbook, name: str, survey: Survey) -> CalamineSheet:
    _check_size(name, survey.height, survey.width)
    with _reading():
        sheet = book.get_sheet_by_name(name, load_merged_cells=survey.merged is None)
    last_row, last_column = sheet.end or (0, 0)
    _check_size(name, last_row + 1, last_column + 1)
    return sheet


def _check_size(name: str, height: int, width: int) -> None:
    try:
        check_size(height, width, MOST_CELLS)
    except Fault as error:
        advice = "Save the data as CSV or, if they are on another sheet, give "
        raise Fault(f"Sheet {name!r}: {error} {advice}", Option("sheet"), ".") from error


def _values(sheet: CalamineSheet, most: int | None = None) -> list[list[Any]]:
    return sheet.to_python(skip_empty_area=False, nrows=most, preserve_errors=True)


def _restore_durations(rows: list[list[Any]]) -> None:
    """Make durations of the dates in a column of an xls file, if all are in early 1900.

    That is how calamine reads 26 hours in the format h:mm, and there is no XML to correct it by.
    """
    for j, column in enumerate(zip(*rows)):
        dated = ((i, value) for i, value in enumerate(column) if isinstance(value, date))
        moments = {i: datetime.fromisoformat(value.isoformat()) for i, value in dated}
        if all(moment < _LAST_CLEAR for moment in moments.values()):
            for i, moment in moments.items():
                rows[i][j] = moment - _DAY_0


def _cell(value: object) -> Cell:
    if isinstance(value, str) and (match := _DURATION.fullmatch(value)):
        sign, hours, minutes, seconds = match.groups()
        span = timedelta(hours=int(hours), minutes=int(minutes), seconds=float(seconds))
        value = -span if sign else span
    return as_cell(value.value if isinstance(value, CellError) else value)
