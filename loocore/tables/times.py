"""Dates and durations as seconds. Dates count from 1970, in UTC if they have a time zone."""

__all__ = [
    "EPOCH",
    "dates",
    "day_orders",
    "durations",
    "has_zone",
    "is_date",
    "moment",
    "since_1970",
]

import re
from datetime import UTC, datetime
from typing import Any

import numpy as np
from dateutil import parser

from loocore.tables.messages import Remedy
from loocore.tables.spelling import Cell, seconds, text
from loocore.tables.table import Cells, Numbers

EPOCH = np.datetime64(0, "s")
_SECOND = np.timedelta64(1, "s")
_MONTHS = 12
_ZONE = r" ?(?P<zone>Z|UTC|[+-]\d\d:?\d\d)"
_TIME = rf"\d\d?:\d\d(:\d\d)?([.,]\d+)?( ?[AP]M)?({_ZONE})?"
_MONTH = (
    "(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?"
    r"|oct(ober)?|nov(ember)?|dec(ember)?)\.?"
)
_DAY = (
    r"\d{4}([-/.]\d\d?){2}"
    r"|(?P<first>\d\d?)(?P<between>[-/.])(?P<second>\d\d?)(?P=between)(\d\d){1,2}"
    rf"|\d\d?\.?[ -]{_MONTH}([ -]\d{{2,4}})?|{_MONTH}[ -](\d\d?, )?\d{{2,4}}"
)
_DATE = re.compile(rf"({_DAY})([ T]{_TIME})?", re.IGNORECASE)
_STANDARD = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:[-+:.\dZ]+)?")
_NO_YEAR = datetime(4, 1, 1)  # fills in what a cell leaves out: a leap year that no table holds
_ISO = "Write dates as 2024-01-31, or as 2024-01-31 14:30."


def is_date(cell: Cell) -> bool:
    """Say whether a cell is written as a date, with a day and a month that there could be."""
    found = _DATE.fullmatch(text(cell))
    if found and found["first"]:
        return 0 < min(int(found["first"]), int(found["second"])) <= _MONTHS
    return bool(found)


def has_zone(cells: Cells) -> bool:
    """Say whether any date of a column names its time zone."""
    if cells.type == "M":
        return cells.name in cells.table.source.zoned
    return any((found := _DATE.fullmatch(text(cell))) and found["zone"] for cell in cells.written)


def since_1970(moments: Any) -> Numbers:
    """Return an array of NumPy's dates as seconds."""
    return np.asarray((moments - EPOCH) / _SECOND)


def dates(cells: Cells, is_zoned: bool) -> Numbers:
    """Return dates that all have a time zone, or that all have none."""
    if cells.type == "M" and has_zone(cells) == is_zoned:
        return since_1970(cells.values)
    found = {cell: match for cell in cells.written if (match := _DATE.fullmatch(text(cell)))}
    if odd := [cell for cell in cells.written if cell not in found]:
        raise cells.fault(odd, f"{text(odd[0])!r} is not a date. {_ISO}", *cells.as_gaps(odd))
    if odd := [
        cell for cell in found if cells.type == "M" or bool(found[cell]["zone"]) != is_zoned
    ]:
        cause = "no time zone, but this column's dates need one. Add it, as in 14:30+01:00."
        if not is_zoned:
            cause = "a time zone, but this column's dates have none. Give the local time alone."
        raise cells.fault(odd, f"the date has {cause}")
    day_first = _is_day_first(cells, found)
    moments = {}
    for cell, match in found.items():
        try:
            moments[cell] = moment(match[0], day_first and bool(match["first"]))
        except ValueError as error:
            raise cells.fault([cell], str(error)) from None
    return cells.spread(moments)


def durations(cells: Cells, remedy: Remedy = ()) -> Numbers:
    """Return durations. A bare number is refused, as it has no unit."""
    if cells.type == "m":
        return np.asarray(cells.values / _SECOND)
    found = {cell: value for cell in cells.written if (value := seconds(cell)) is not None}
    if odd := [cell for cell in cells.written if cell not in found]:
        cause = "is not a duration. Write it as h:mm:ss or, in Python, as a timedelta."
        raise cells.fault(odd, f"{text(odd[0])!r} {cause}", *cells.as_gaps(odd), *remedy)
    short = [cell for cell in found if text(cell).count(":") == 1]
    if cells.table.source.separator and 0 < len(short) < len(found):
        cause = "could be in hours or in minutes. Write it as h:mm:ss."
        raise cells.fault(short, f"{short[0]!r} {cause}")
    return cells.spread(found)


def day_orders(cells: Cells) -> set[bool]:
    """Return whether the day comes first, by each date that shows it. With points it does."""
    matches = (_DATE.fullmatch(text(cell)) for cell in cells.written)
    return {
        int(match["second"]) <= _MONTHS
        for match in matches
        if match and match["first"]
        if max(int(match["first"]), int(match["second"])) > _MONTHS or match["between"] == "."
    }


def _is_day_first(cells: Cells, found: dict[Cell, re.Match[str]]) -> bool:
    """Tell by the whole column whether 1/2/2024 is in February."""
    unsure = [
        cell for cell, m in found.items() if m["first"] and int(m["first"]) != int(m["second"])
    ]
    if not unsure:
        return True
    of_file = cells.table.source.day_orders
    orders = of_file(cells.name) if of_file else day_orders(cells)
    if len(orders) != 1:
        cause = "the column does not show whether the day or the month comes first."
        raise cells.fault(unsure, f"{cause} {_ISO}")
    return all(orders)


def moment(date: str, day_first: bool = False) -> float:
    """Return one date as seconds."""
    try:
        if _STANDARD.fullmatch(date):  # as most are, and it is far quicker
            read = datetime.fromisoformat(date)
        else:
            read = parser.parse(date, default=_NO_YEAR, dayfirst=day_first)
    except ValueError:
        raise ValueError(f"there is no such date as {date!r}.") from None
    if read.year == _NO_YEAR.year:
        raise ValueError(f"{date!r} lacks its year or its day. {_ISO}")
    return read.replace(tzinfo=read.tzinfo or UTC).timestamp()
