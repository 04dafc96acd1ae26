"""From a file to a table, whole or block by block: its format, its header and its rows."""

__all__ = ["read_file"]

import io
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import IO

import numpy as np

from loocore.tables import times
from loocore.tables.files.delimited import count_lines, decode, find_separator, split
from loocore.tables.files.headers import find_header, fit_header, top, usual_width
from loocore.tables.files.libsvm import is_libsvm, read_libsvm
from loocore.tables.files.rows import data_rows
from loocore.tables.files.typed import is_arff, read_arff, read_parquet
from loocore.tables.files.workbooks import read_workbook
from loocore.tables.messages import Fault, Faults, Option, listing, skipping
from loocore.tables.source import MOST_BYTES, MOST_CELLS, Form, Row, Source, check_size
from loocore.tables.spelling import Cell, text
from loocore.tables.table import RowNames, Table

# A block has at most this many rows and about this many cells, and takes some tens of megabytes.
BLOCK_ROWS = 5_000
BLOCK_CELLS = 200_000
WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # how xlsx and ods start, and how xls does
PARQUET = b"PAR1\x15"  # with the first byte of its first record, as PAR1 could be a column's name


def read_file(
    path: Path,
    form: Form,
    wanted: Collection[str],
    label: str = "label",
    indices: range | None = None,
    whole: bool = False,
) -> Iterator[Table]:
    """Yield a file in blocks of rows, or `whole`. Its header holds the `wanted` names.

    A LIBSVM file has no header. Its columns are called `label`, and x0, x1, ... by their indices.
    """
    if (whole or path.suffix.lower() == ".arff") and path.stat().st_size > MOST_BYTES:
        raise Fault(
            f"It is over the limit of {MOST_BYTES // 10**6} MB. To fit or evaluate, take a sample "
            "of its rows. To predict, save it as CSV, which may have any length."
        )
    piped = None if path.is_file() else path.read_bytes()  # a pipe cannot be read twice

    @cache
    def day_orders(name: str) -> set[bool]:
        return {order for block in blocks() for order in times.day_orders(block.cells(name))}

    def blocks() -> Iterator[Table]:
        with path.open("rb") if piped is None else io.BytesIO(piped) as file:
            source = _headed(_source(file, form, wanted, label, indices, whole), form, wanted)
            width = len(source.header)
            check_size(source.height, width)  # before the rows take up memory
            most = MOST_CELLS // width + 1 if whole else min(BLOCK_ROWS, BLOCK_CELLS // width + 1)
            rows = list(islice(source.rows, most))
            check_size(len(rows), width, MOST_CELLS)
            is_all = len(rows) < most
            source = replace(fit_header(source, rows), day_orders=None if is_all else day_orders)
            table = _table(source, rows, form, trim=is_all)
            yield table
            while rows := list(islice(source.rows, most)):
                yield _table(source, rows, replace(form, decimal=table.mark), trim=False)

    yield from blocks()


def _source(
    file: IO[bytes],
    form: Form,
    wanted: Collection[str],
    label: str,
    indices: range | None,
    whole: bool,
) -> Source:
    """Tell the format by the content, and start to read it."""
    start = file.read(5)
    file.seek(0)
    if start.startswith(WORKBOOKS):
        return read_workbook(file, form.sheet, wanted)
    if start == PARQUET:
        return read_parquet(file, whole)

    height = count_lines(file) - len(form.skip_line) if whole else 0
    rest, encoding = decode(file, form.encoding)
    head = top(rest, len)
    lines = chain(head, rest)
    if not any(map(str.strip, head)):
        raise Fault("The file is empty.")
    if is_arff(head):
        return read_arff(lines, height)
    is_table = form.separator or form.header is not None
    if not is_table and is_libsvm(head, wanted, expected=indices is not None):
        return read_libsvm(lines, label, indices, form.skip_line, height)
    separator = form.separator or find_separator(head, () if form.header is False else wanted)
    padded = separator == " " or any(f'{separator} "' in line for line in head)
    description = f"{encoding}, separator {separator!r}"
    return Source(split(lines, separator, padded), description, separator, height=height - 1)


def _headed(source: Source, form: Form, wanted: Collection[str]) -> Source:
    """Return the source with its header, and with only the rows of data."""
    skipped = set(form.skip_line)
    rows: Iterator[Row] = (row for row in source.rows if row[0] not in skipped)
    if source.header:
        return replace(source, rows=rows)
    head = top(rows, lambda row: len(row[1]))
    filled = [(line, cells) for line, cells in head if any(map(text, cells))]
    if not filled:
        raise Fault("The file is empty.")
    description = source.description
    if form.header is False:
        last = filled[0][0] - 1
        header: list[Cell] = [str(j + 1) for j in range(usual_width(filled))]
    else:
        last, header = find_header(filled, wanted, sure=bool(form.header))
        description += f", header on line {last}" * (last != filled[0][0])
    below = (row for row in chain(head, rows) if row[0] > last)
    # In a file of one column a blank line is a gap, which must not vanish.
    data = _without_blanks(below, inner_too=sum(bool(text(name)) for name in header) > 1)
    return replace(source, rows=data, header=header, description=description)


def _without_blanks(rows: Iterable[Row], inner_too: bool) -> Iterator[Row]:
    blanks: list[int] = []
    for line, cells in rows:
        if any(map(text, cells)):
            for blank in blanks:
                yield blank, [""] * len(cells)
            blanks.clear()
            yield line, cells
        elif not inner_too:
            blanks.append(line)


def _table(source: Source, rows: list[Row], form: Form, trim: bool) -> Table:
    """Make a table. A row of another length is a fault, since its cells would change columns."""
    header = source.header
    body = {line: cells for line, cells in rows if len(cells) == len(header)}
    faults = Faults()
    if uneven := {line: len(cells) for line, cells in rows if line not in body}:
        line, width = next(iter(uneven.items()))
        others = f" Such lines: {listing(uneven)}." * (len(uneven) > 1)
        cause = f"Line {line} splits at {source.separator!r} into {width} cells, not {len(header)}."
        if not body:
            raise Fault(f"{cause}{others} Mend that, or give ", Option("separator"), ".")
        faults.found.append(Fault(f"{cause}{others} Mend that", *skipping(uneven)))
    if trim:  # a column with neither a name nor a value is a margin
        used = [
            j for j, n in enumerate(header) if text(n) or any(text(c[j]) for c in body.values())
        ]
        if len(used) < len(header):
            header = [header[j] for j in used]
            body = {line: [cells[j] for j in used] for line, cells in body.items()}
    body = data_rows(header, body, form, faults)
    values = np.array(list(body.values()), dtype=object).reshape(-1, len(header)).T
    names = tuple(text(name) or f"column {j}" for j, name in enumerate(header, start=1))
    lines = RowNames("line", np.array(list(body), dtype=int))
    return Table(values, names, lines, replace(source, header=header), form, faults)
