"""From the bytes of a CSV file or a workbook to numbered rows of cells."""

__all__ = ["Formula", "Rows", "decode", "find_separator", "split", "worksheets"]

import csv
import io
import math
import warnings
from datetime import datetime, time
from typing import Any

import charset_normalizer
import clevercsv

from loocore.cli.numbers import Cell

Rows = dict[int, list[Cell]]  # by the line on which each row starts

# A table of numbers has too few letters to tell other code pages apart, or to be judged as prose:
# with a free choice, valid UTF-8 can be taken for Japanese. The first that fits is taken.
ENCODINGS = ["utf_8", "utf_16", "cp1252"]


class Formula(str):
    """A workbook's formula whose value was never saved."""


def decode(raw: bytes, encoding: str | None) -> tuple[str, str]:
    """Return the text of a file and the name of its encoding."""
    if encoding is None:
        fitting = charset_normalizer.from_bytes(
            raw, cp_isolation=ENCODINGS, threshold=math.inf, preemptive_behaviour=False
        )
        if not fitting:
            raise ValueError(
                "This is not text in a usual encoding. Save it as CSV or xlsx, or give --encoding."
            )
        encoding = min((match.encoding for match in fitting), key=ENCODINGS.index)
    try:
        return raw.decode(encoding).removeprefix("\ufeff").replace("\0", ""), encoding
    except (LookupError, UnicodeError) as error:
        raise ValueError(f"Cannot read it with --encoding {encoding}: {error}.") from error


def find_separator(content: str) -> str:
    """Return the character that separates the cells."""
    sample = "\n".join(content[:50_000].splitlines()[:200])
    dialect = clevercsv.Detector().detect(sample, delimiters=",;\t|")
    if dialect is None:
        raise ValueError("Cannot tell what separates the cells. Give --separator.")
    return dialect.delimiter or ","


def split(content: str, separator: str) -> Rows:
    """Split text into cells. A quoted cell may run over several lines."""
    padded = separator == " " or f'{separator} "' in content
    stream = io.StringIO(content, newline="")
    reader = csv.reader(stream, delimiter=separator, skipinitialspace=padded, strict=True)
    rows: Rows = {}
    line = 1
    try:
        for row in reader:
            rows[line] = list(row)
            line = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"Line {line} has a quotation mark out of place ({error}).") from error
    return rows


def worksheets(raw: bytes) -> dict[str, Rows]:
    """Return the rows of each sheet of a workbook, with the saved values of its formulas."""
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and other things not read
            values, formulas = _load(raw, data_only=True), _load(raw, data_only=False)
    except Exception as error:  # a damaged archive can fail in any of its parsers
        raise ValueError(f"Cannot read it as an xlsx workbook ({error}).") from error
    return {
        title: {
            line: [_cell(*pair) for pair in zip(*rows)]
            for line, rows in enumerate(zip(values[title], formulas[title]), start=1)
        }
        for title in values
    }


def _load(raw: bytes, data_only: bool) -> dict[str, list[Any]]:
    import openpyxl  # slow to import, and most files are text

    sheets = openpyxl.load_workbook(io.BytesIO(raw), read_only=True, data_only=data_only).worksheets
    for sheet in sheets:
        sheet.reset_dimensions()  # some programs state them wrongly, which would cut rows off
    return {sheet.title: list(sheet.rows) for sheet in sheets}


def _cell(saved: Any, written: Any) -> Cell:
    value = saved.value
    if value is None:  # a formula that gave empty text is saved with the type of text
        unsaved = written.data_type == "f" and saved.data_type == "n"
        return Formula(getattr(written.value, "text", written.value)) if unsaved else ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return value if isinstance(value, int | float) else str(value)
