"""What counts as a number in a cell, under either decimal mark."""

__all__ = ["MARKS", "Cell", "is_number", "parse", "text"]

import math
import re
import unicodedata
from functools import lru_cache

Cell = str | float  # only a workbook or a LIBSVM file says for itself that a cell is a number
MARKS = {".": ",", ",": "."}  # each decimal mark, and the thousands separator that goes with it
_NUMBER = {
    mark: re.compile(
        rf"(?P<sign>[+-]?)(?=[{mark}]?\d)"
        rf"(?P<whole>\d*|[1-9]\d{{0,2}}(?:[{other}\s'’]\d{{3}})+)(?:[{mark}](?P<part>\d*))?"
        r"(?:[eE](?P<power>[+-]?\d{1,4}))?\s?(?P<percent>%?)"
    )
    for mark, other in MARKS.items()
}


@lru_cache(maxsize=4096)
def parse(cell: Cell, mark: str) -> float | None:
    """Return the finite number in a cell, or None. As in a spreadsheet, 5% is 0.05."""
    if isinstance(cell, str):
        match = _NUMBER[mark].fullmatch(cell.strip().replace("−", "-"))
        if not match:
            return None
        sign, whole, part, power, percent = match.groups("")
        whole = whole if whole.isdigit() else re.sub(r"\D", "", whole)
        cell = float(f"{sign}{whole}.{part}e{int(power or 0) - 2 * len(percent)}")
    return float(cell) if math.isfinite(cell) else None


def is_number(cell: Cell) -> bool:
    """Say whether a cell is a number under either mark."""
    return parse(cell, ".") is not None or parse(cell, ",") is not None


def text(cell: Cell) -> str:
    """Return a cell as a name or a category: without the differences that nobody can see."""
    if not isinstance(cell, str):
        return repr(cell).removesuffix(".0")
    return unicodedata.normalize("NFC", " ".join(cell.split()))
