"""What the user says about a table, what its format says, and how large a file may be."""

__all__ = [
    "MOST_BYTES",
    "MOST_CELLS",
    "MOST_COLUMNS",
    "NAMED_MARKS",
    "NAMED_SEPARATORS",
    "SHARE_OF_LIMIT",
    "Form",
    "Row",
    "Source",
    "check_size",
]

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field

from loocore.tables.messages import Fault
from loocore.tables.spelling import Cell

Row = tuple[int, list[Cell]]  # the line on which it starts, and its cells

NAMED_SEPARATORS = {",": ",", ";": ";", "|": "|", "tab": "\t", "space": " "}
NAMED_MARKS = {"point": ".", "comma": ","}
SHARE_OF_LIMIT = {"half": 0.5, "limit": 1.0, "zero": 0.0, "gap": math.nan}
# A file that is read whole takes about 80 bytes a cell, so these keep it under 2 GB.
MOST_BYTES = 200_000_000
MOST_CELLS = 20_000_000
MOST_COLUMNS = 100_000


@dataclass(frozen=True)
class Form:
    """What the user has said about a table. Whatever is None is found from the table."""

    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    sheet: str | None = None
    header: bool | None = None
    skip_line: Collection[int] = ()
    gap: Sequence[str] = ()
    below_limit: str | None = None
    category: Sequence[str] = ()


@dataclass(frozen=True)
class Source:
    """The rows of a file, and what the format of a file or a data frame says about them."""

    rows: Iterator[Row]
    description: str
    separator: str | None = None
    header: list[Cell] = field(default_factory=list)  # unless it is still among the rows
    nominal: Collection[str] = ()  # the columns that it declares to be categories
    zoned: Collection[str] = ()  # the columns of NumPy's dates that had a time zone
    may_lose_levels: bool = False  # whether pandas may have taken a level for a missing value
    indices: range | None = None  # of a LIBSVM file
    height: int = 0  # the rows of a text file, if they were counted before it was read
    # Of a file that is read in blocks, what a column's dates show in all of them
    day_orders: Callable[[str], set[bool]] | None = None


def check_size(rows: int, columns: int, most: int = MOST_CELLS) -> None:
    """Refuse a table that is too large to hold."""
    if columns > MOST_COLUMNS:
        raise Fault(f"{columns:,} columns are too many. The limit is {MOST_COLUMNS:,}.")
    if rows * columns > most:
        raise Fault(f"{rows:,} rows of {columns:,} columns pass the limit of {most:,} cells.")
