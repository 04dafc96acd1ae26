"""From a saved model and a file to that file's rows with their predictions, block by block."""

__all__ = ["predict"]

import codecs
import csv
import io
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from loocore.cli.output import about, emit, inert
from loocore.cli.saved import Saved
from loocore.estimator.files.atomic import replacing
from loocore.tables.messages import listing, note
from loocore.tables.source import Form
from loocore.tables.spelling import Cell
from loocore.tables.table import Numbers, Table

CHUNK = 2**24  # bytes of the result that are held in memory
ANSWERS = ("prediction", "lower", "upper")


def predict(saved: Saved, data: Path, form: Form, output: Path | None) -> None:
    """Write every row of `data`, with its predictions, to `output` or else to stdout."""
    tabs = output is not None and output.suffix.lower() == ".tsv"
    is_ascii = True
    # The result waits here, so that a fault far down the file leaves no part of a table behind.
    with tempfile.SpooledTemporaryFile(CHUNK) as result:
        with about(data):
            for content in _predicted(saved, data, form, tabs):
                is_ascii &= content.isascii()
                result.write(content.encode())
        result.seek(0)
        if output is None:
            while chunk := result.read(CHUNK):
                emit(chunk)
            return
        with replacing(output) as temporary, temporary.open("wb") as file:
            file.write(b"" if is_ascii else codecs.BOM_UTF8)  # without it, Excel misreads UTF-8
            shutil.copyfileobj(result, file)


def _predicted(saved: Saved, data: Path, form: Form, tabs: bool) -> Iterator[str]:
    """Yield the header, and then each block of rows, as CSV."""
    convention = None
    told: set[str] = set()
    for table in saved.read(data, form):
        codes = saved.state.inputs.codes(saved.inputs(table), told)
        _tell_outside(saved, table, codes, told)
        added = _answers(saved, table, codes)
        if convention is None:
            convention = convention_of(table, tabs)
            yield as_csv([[*table.source.header, *unused_names(list(added), table)]], *convention)
        yield as_csv(zip(*table.values, *(each.tolist() for each in added.values())), *convention)


def _tell_outside(saved: Saved, table: Table, codes: Numbers, told: set[str]) -> None:
    """Name the first cell beyond what training held, in each column not yet `told` of."""
    state = saved.state
    encoding = state.inputs.encoding
    outside = state.columns_outside(codes)
    for k in np.flatnonzero(outside.any(axis=0)):
        column = state.inputs.columns.each[k]
        if column.name not in told:
            told.add(column.name)
            row = int(outside[:, k].argmax())
            cause = "training had no missing value here"
            if not np.isnan(codes[row, k]):
                cause = f"{column.spell(codes[row, k])} is unlike the values in training"
                if np.isfinite(encoding.low[k]):
                    cause += (
                        f", {column.spell(encoding.low[k])} to {column.spell(encoding.high[k])}"
                    )
            place = f"{table.rows(row).capitalize()}, column {column.name!r}"
            note(f"{place}: {cause}. Such a row is outside the domain.")


def _answers(saved: Saved, table: Table, codes: Numbers) -> dict[str, Any]:
    """Return each row's predictions, their intervals or its probabilities, and its domain flag."""
    state = saved.state
    columns: dict[str, Any] = {}
    if state.classes is None:
        by_target = np.transpose(saved.intervals(table, codes), (2, 0, 1))
        for name, values in zip(state.targets.names, by_target):
            ending = f"_{name}" * (len(state.targets) > 1)
            columns |= {each + ending: own for each, own in zip(ANSWERS, values)}
    else:
        labels = state.classes.names
        chances = state.probabilities(codes)
        columns["prediction"] = np.take(labels, state.classes.decide(chances))
        columns |= {f"probability_{label}": own for label, own in zip(labels, chances.T)}
    return columns | {"in_domain": np.where(state.remoteness(codes) <= 1, "true", "false")}


def unused_names(usual: list[str], table: Table) -> list[str]:
    """Name the new columns so that none repeats a name of the input."""
    taken = {name.casefold() for name in table.labels}
    choices = ([f"{name}_{n}" if n > 1 else name for name in usual] for n in count(1))
    names = next(names for names in choices if taken.isdisjoint(map(str.casefold, names)))
    if names != usual:
        note(f"The usual names are taken, so the new columns are {listing(names)}.")
    return names


def convention_of(table: Table, tabs: bool) -> tuple[str, str]:
    """Return a separator and a decimal mark that the spreadsheet that saved the input can open."""
    read_with = table.source.separator
    usual = "," if read_with == ";" else "."
    mark = usual if read_with in (",", None) else table.mark or usual
    return "\t" if tabs else ";" if mark == "," or read_with == ";" else ",", mark


def as_csv(rows: Iterable[Iterable[Cell]], separator: str, mark: str) -> str:
    stream = io.StringIO()
    csv.writer(stream, delimiter=separator).writerows(
        [inert(cell) if isinstance(cell, str) else inert(cell).replace(".", mark) for cell in row]
        for row in rows
    )
    return stream.getvalue()
