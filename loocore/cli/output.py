"""Where results may go, and how users' text is kept as text on its way out."""

__all__ = [
    "about",
    "check_csv",
    "check_figure",
    "check_output",
    "emit",
    "inert",
    "print_report",
    "printable",
    "running",
    "worded",
]

import json
import math
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from loocore.estimator import progress
from loocore.tables.messages import Message, Option
from loocore.tables.spelling import Cell, is_number, text

NOT_TEXT = (".xlsx", ".xlsm", ".xls", ".ods", ".parquet", ".arff", ".model", ".onnx")


def check_output(path: Path, *others: Path) -> None:
    """Refuse a path that cannot be written, or is one of the `others`, before any work is done."""
    for other in others:
        same = path.exists() and other.exists() and path.samefile(other)
        if same or path.resolve() == other.resolve():
            raise ValueError(f"Writing {path} would overwrite {other}. Choose another name.")
    if not path.parent.is_dir():
        raise ValueError(f"Cannot write {path}: there is no folder {path.parent}.")
    if path.exists() and not path.is_file():
        raise ValueError(f"Cannot write {path}: it is not an ordinary file.")
    if not os.access(path.parent, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
        raise ValueError(f"Cannot write {path}: it or its folder is read-only.")


def check_csv(path: Path | None, *others: Path) -> None:
    """Likewise for a table of results, if one is asked for."""
    if path:
        check_output(path, *others)
        if path.suffix.lower() in NOT_TEXT:
            raise ValueError(f"The result is written as CSV. Try -o {path.stem}.csv.")


def check_figure(path: Path | None, *others: Path) -> None:
    """Likewise for a figure, if one is asked for."""
    if path:
        check_output(path, *others)
        if path.suffix.lower() not in (".png", ".pdf", ".svg"):
            raise ValueError(f"The name of the figure must end in .png, .pdf or .svg: {path}")


def print_report(report: str | dict[str, Any]) -> None:
    """Print text as it is, and a record as JSON, with null for a number that is not finite."""
    if isinstance(report, dict):
        report = json.dumps(_finite(report), indent=2, allow_nan=False)
    emit(f"{report}\n".encode(sys.stdout.encoding, errors="backslashreplace"))


def _finite(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_finite, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value


def emit(content: bytes) -> None:
    """Write to stdout in full, or fail. An unbuffered stream may take only a part, and say so."""
    progress.clear()
    sys.stdout.flush()
    rest = memoryview(content)
    while rest:
        rest = rest[sys.stdout.buffer.write(rest) :]
    sys.stdout.buffer.flush()


def inert(cell: Cell) -> str:
    """Return a cell for a CSV file, with an apostrophe if a spreadsheet would run it."""
    if not isinstance(cell, str):
        return text(cell)
    runs = cell.lstrip().startswith(("=", "+", "-", "@")) and cell.strip() not in ("+", "-")
    return f"'{cell}" if runs and not is_number(cell) else cell


def printable(line: str) -> str:
    """Return one line, with the control characters that a terminal would obey spelt out."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in " ".join(line.splitlines()))


@contextmanager
def about(path: Path) -> Iterator[None]:
    """Name the file in any complaint about its content."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{path}: {worded(error)}") from error


def worded(message: Exception | str) -> str:
    """Return an error or a warning, with any options in it as flags."""
    return message.worded(_flag) if isinstance(message, Message) else str(message)


def _flag(option: Option) -> str:
    flag = "--" + option.name.replace("_", "-")
    match option.value:
        case None | True:
            return flag
        case False:
            return flag.replace("--", "--no-")
        case [int(), *_]:
            return f"{flag} {','.join(map(str, option.value))}"
        case list():
            return " ".join(f"{flag} {value!r}" for value in option.value)
    return f"{flag} {option.value}"


@contextmanager
def running(n_jobs: int | None = None) -> Iterator[list[str]]:
    """Give a command its threads and its progress. Print each warning once, and collect them."""
    from loocore.estimator.calls import working

    shown: list[str] = []

    def show(message: Warning | str, *_: object, **__: object) -> None:
        if (words := worded(message)) not in shown:
            shown.append(words)
            progress.clear()
            click.echo(f"Warning: {printable(words)}", err=True)

    with warnings.catch_warnings(action="always", category=UserWarning), working("loocore", n_jobs):
        warnings.showwarning = show
        yield shown
