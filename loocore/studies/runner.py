"""Run studies in parallel, so that a kill at any moment loses only the steps in progress.

Every file is replaced whole, by a rename. A row that is still owed has a folder under
``.unfinished`` in the results folder, which holds its saved steps and goes once the row is stored.
"""

__all__ = ["Checkpoint", "Row", "run"]

import csv
import hashlib
import inspect
import io
import json
import os
import platform
import shutil
import subprocess
import time
import traceback
import uuid
from collections.abc import Callable, Iterable, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

from filelock import FileLock
from joblib import Parallel, delayed, parallel_config
from threadpoolctl import threadpool_info, threadpool_limits
from tqdm import tqdm

Row = dict[str, Any]
Item = TypeVar("Item")


class Checkpoint:
    """The saved steps of one task. With no folder, nothing is kept."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder
        self.carried_seconds = 0.0  # CPU time that earlier attempts spent on the steps reused
        self._count = 0

    def steps(self, items: Iterable[Item], function: Callable[[Item], Any]) -> list[Any]:
        """Map a function over items in order, skipping the steps that an earlier attempt saved.

        Each result comes back as JSON reads it (arrays and tuples as lists), saved or not.
        """
        return [self._step(item, function) for item in items]

    def _step(self, item: Item, function: Callable[[Item], Any]) -> Any:
        self._count += 1
        path = self.folder / f"{self._count}.json" if self.folder else None
        if path and path.exists():
            result, seconds = json.loads(path.read_text(encoding="utf-8"))
            self.carried_seconds += seconds
            return result
        start = time.thread_time()
        result = function(item)
        text = json.dumps([result, time.thread_time() - start], default=lambda x: x.tolist())
        if path:
            _replace(path, text, scratch=path.parent)
        return json.loads(text)[0]


def run(
    studies: Sequence[ModuleType],
    *,
    only: Mapping[str, Sequence[str]] | None = None,
    jobs: int = -1,
    fresh: bool = False,
    resume: bool = False,
    results: Path | None = None,
) -> int:
    """Compute the rows that the studies still owe, and return how many of them failed.

    Parameters
    ----------
    studies : sequence of modules
        Each has ``tasks`` and ``run``.
    only : mapping, optional
        For some key columns, the values to keep, spelt as in the results file.
    jobs : int
        How many tasks run at once, on joblib's current back end; -1 is one for each core.
    fresh : bool
        Compute stored rows again. Each stays in its file until its successor is ready.
    resume : bool
        Ignore ``fresh`` if a run of these rows was interrupted, and finish that run.
    results : Path, optional
        One folder for all the results files, in place of ``results`` beside each study.
    """
    tables = [_Table(study, results) for study in studies]
    chosen = _select(tables, only or {})
    if resume and any(table.folder(task).exists() for table, task in chosen):
        fresh = False
    stored = {table: set(table.rows()) for table in tables}
    owed = [
        (table, task)
        for table, task in chosen
        if fresh or table.folder(task).exists() or table.key(task) not in stored[table]
    ]
    for table, task in owed:
        if fresh and table.folder(task).exists():
            shutil.rmtree(table.folder(task))
        table.folder(task).mkdir(parents=True, exist_ok=True)

    commit = _commit()
    outcomes = Parallel(jobs, batch_size=1, return_as="generator_unordered")(
        delayed(_attempt)(number, table.study.run, task, table.folder(task))
        for number, (table, task) in enumerate(owed)
    )
    failures = 0
    done = len(chosen) - len(owed)
    for number, outcome, machine in tqdm(outcomes, initial=done, total=len(chosen), unit="row"):
        table, task = owed[number]
        if isinstance(outcome, str):
            failures += 1
            tqdm.write(f"{table.name} {task} failed:\n{outcome}")
        else:
            table.store(task, outcome | {"commit": commit}, machine)
    return failures


class _Table:
    """A study's results file. Cells stay text, so rewriting the file changes no other row."""

    def __init__(self, study: ModuleType, results: Path | None) -> None:
        results = (results or Path(inspect.getfile(study)).with_name("results")).resolve()
        self.study = study
        self.name = study.__name__.rpartition(".")[2]
        self.tasks: list[Row] = study.tasks()
        self.keys = list(dict.fromkeys(column for task in self.tasks for column in task))
        self.path = results / f"{self.name}.csv"
        self.scratch = results / ".unfinished"

    def key(self, row: Row) -> tuple[str, ...]:
        return tuple(_cell(row.get(column)) for column in self.keys)

    def folder(self, task: Row) -> Path:
        digest = hashlib.sha256(json.dumps(task, sort_keys=True).encode()).hexdigest()
        return self.scratch / f"{self.name}-{digest[:16]}"

    def rows(self) -> dict[tuple[str, ...], Row]:
        if not self.path.exists():
            return {}
        with self.path.open(encoding="utf-8", newline="") as file:
            return {self.key(row): row for row in csv.DictReader(file)}

    def store(self, task: Row, measured: Row, machine: Row) -> None:
        """Add or replace a row. Rows are kept in the order of the tasks, whoever finishes first."""
        with FileLock(self.scratch / f"{self.name}.lock"):
            stored = self.rows()
            stored[self.key(task)] = measured | task
            rows = [stored.pop(key) for key in map(self.key, self.tasks) if key in stored]
            rows += stored.values()  # rows that the study no longer lists
            columns = dict.fromkeys(self.keys + [column for row in rows for column in row])
            text = io.StringIO()
            writer = csv.DictWriter(text, list(columns), lineterminator="\n")
            writer.writeheader()
            writer.writerows(rows)
            about = json.dumps(machine, indent=2) + "\n"
            _replace(self.path.with_suffix(".json"), about, self.scratch)
            _replace(self.path, text.getvalue(), self.scratch)
        shutil.rmtree(self.folder(task), ignore_errors=True)


def _select(tables: list[_Table], only: Mapping[str, Sequence[str]]) -> list[tuple[_Table, Row]]:
    """Apply the filter, and refuse one that names something no task has."""
    every = [(table, task) for table in tables for task in table.tasks]
    for column, values in only.items():
        known = dict.fromkeys(_cell(task[column]) for _, task in every if column in task)
        if not known:
            columns = dict.fromkeys(name for _, task in every for name in task)
            raise ValueError(f"No task has a column {column!r}. Choose from {', '.join(columns)}.")
        for value in values:
            if value not in known:
                raise ValueError(f"No task has {column}={value}. Choose from {', '.join(known)}.")
    chosen = [
        (table, task)
        for table, task in every
        if all(column in task and _cell(task[column]) in only[column] for column in only)
    ]
    if not chosen:
        raise ValueError("No task passes all of the filters at once.")
    return chosen


def _attempt(
    number: int, measure: Callable[[Row, Checkpoint], Row], task: Row, folder: Path
) -> tuple[int, Row | str, Row]:
    """Run one task on a worker. A failure comes back as its traceback, so the others go on."""
    # A worker on a machine that does not share the results folder has nowhere to save steps.
    checkpoint = Checkpoint(folder if folder.exists() else None)
    # On a cluster, scikit-learn would send its own small loops out as further tasks.
    with threadpool_limits(1), parallel_config("sequential"):
        start = time.thread_time()  # not the process's clock: a Dask worker runs tasks in threads
        try:
            measured = measure(dict(task), checkpoint)
        except Exception:
            return number, traceback.format_exc(), {}
        seconds = time.thread_time() - start + checkpoint.carried_seconds
    return number, measured | {"cpu_seconds": measured.get("cpu_seconds", seconds)}, _machine()


def _commit(checkout: Path = Path(__file__).parents[2]) -> str:
    """The commit that is running, with a + if its code has been edited. A wheel has none."""
    if not (checkout / ".git").exists():
        return ""

    def git(*arguments: str) -> str:
        return subprocess.check_output(["git", *arguments], cwd=checkout, text=True).strip()

    edited = git("status", "--porcelain", "--", "loocore/*.py")
    return git("rev-parse", "--short", "HEAD") + ("+" if edited else "")


def _machine() -> Row:
    libraries = [info for info in threadpool_info() if info["user_api"] == "blas"]
    details = ("internal_api", "version", "architecture")
    return {
        "python": platform.python_version(),
        "versions": {name: version(name) for name in ("numpy", "scipy", "scikit-learn")},
        "system": platform.system(),
        "processor": platform.machine(),
        "cores": os.cpu_count(),
        "blas": sorted({" ".join(str(info.get(key)) for key in details) for info in libraries}),
    }


def _cell(value: object) -> str:
    return "" if value is None else str(value)


def _replace(path: Path, text: str, scratch: Path) -> None:
    temporary = scratch / f"{uuid.uuid4().hex}.tmp"
    temporary.write_text(text, encoding="utf-8", newline="")
    temporary.replace(path)
