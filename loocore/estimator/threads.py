"""Run pieces of work side by side, with BLAS held to one thread for the length of a call.

Most matrices here are too small for BLAS's own threads, which then cost more than they save.
Machines, folds and blocks of rows are independent, and each is worth a thread.
"""

__all__ = ["at_most", "count", "fewer", "large_algebra", "side_by_side"]

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, replace
from functools import cache
from threading import Event, Lock
from typing import Any, TypeVar

import joblib
from threadpoolctl import ThreadpoolController

import loocore.core.linalg  # noqa: F401  (the libraries must be loaded before they are looked for)

FEWEST_ROWS = 300  #: With fewer, threads spend their time waiting for the interpreter's lock
BLAS_ROWS = 1000  #: From so many, work that runs alone gains from BLAS's own threads

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True)
class _Team:
    """The threads of one call."""

    size: int
    pool: ThreadPoolExecutor
    blas: int  #: The threads that BLAS had before the call; 0 if that is not known
    has_ended: Event  #: Work that is still running then, as after Ctrl-C, is not wanted
    is_busy: bool = False  #: Whether this is one of the pool's threads, with others beside it


_team: ContextVar[_Team | None] = ContextVar("team", default=None)
_lock = Lock()  # around each look at BLAS's limit and the change that follows


@contextmanager
def at_most(n_jobs: int | None) -> Iterator[None]:
    """Give the work inside so many threads. Within another such block, nothing changes."""
    if _team.get():
        yield
        return
    with _blas_at(1) as found, _team_of(_size(n_jobs, found), found):
        yield


def fewer(most: int) -> AbstractContextManager[None]:
    """Within a call, give the work inside no more than so many threads."""
    team = _team.get()
    return _team_of(most, team.blas) if team and most < count() else nullcontext()


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def _blas_at(threads: int) -> Iterator[int]:
    """Give BLAS so many threads for a while, and yield the most that any copy of it had.

    The limit is usually the whole process's. A call that overlaps another finds it set already and
    leaves it alone, so only the call that saw the true numbers restores them.
    """
    changes = ExitStack()
    with _lock:
        found = max((library.num_threads for library in _blas().lib_controllers), default=0)
        if found != threads:
            changes.enter_context(_blas().limit(limits=threads))
    try:
        yield found
    finally:
        with _lock:
            changes.close()


@contextmanager
def _team_of(size: int, blas: int) -> Iterator[None]:
    team = _Team(size, ThreadPoolExecutor(size), blas, Event())
    token = _team.set(team)
    try:
        yield
    finally:
        _team.reset(token)
        team.has_ended.set()
        team.pool.shutdown(cancel_futures=True)


def _size(n_jobs: int | None, found: int) -> int:
    """Count as joblib does, but with no number anywhere, take as many threads as BLAS had."""
    if n_jobs is None:
        n_jobs = joblib.parallel.get_active_backend()[1]
    if n_jobs is None:
        return found or int(joblib.cpu_count())
    return n_jobs if n_jobs > 0 else max(int(joblib.cpu_count()) + 1 + n_jobs, 1)


def count() -> int:
    """Return how many threads the work at hand has to itself."""
    team = _team.get()
    return team.size if team and not team.is_busy else 1


def large_algebra(rows: int) -> AbstractContextManager[object]:
    """Give BLAS its threads back, to factorise so many rows, if this work has as many to itself."""
    team = _team.get()
    if team and rows >= BLAS_ROWS and 1 < team.blas <= count():
        return _blas_at(team.blas)
    return nullcontext()


def side_by_side(work: Callable[[Item], Result], items: Iterable[Item], rows: int) -> list[Result]:
    """Return the work's result for each item, in order. Each involves about so many rows.

    One piece of work may hand out more. Its thread then does whatever the others have not begun, so
    it never waits for work that is itself waiting for a thread.
    """
    items = list(items)
    team = _team.get()
    if team and team.has_ended.is_set():
        raise CancelledError
    if not team or team.size == 1 or len(items) < 2 or rows < FEWEST_ROWS:
        return list(map(work, items))

    futures = [team.pool.submit(copy_context().run, _beside_others, work, it) for it in items]
    done: dict[int, Any] = {}
    try:
        for k, future in enumerate(futures):
            if team.is_busy and future.cancel():
                done[k] = work(items[k])
        return [done[k] if k in done else future.result() for k, future in enumerate(futures)]
    finally:
        for future in futures:
            future.cancel()


def _beside_others(work: Callable[[Item], Result], item: Item) -> Result:
    team = _team.get()
    token = _team.set(team and replace(team, is_busy=True))
    try:
        with _blas_at(1):  # some libraries keep a limit for each thread
            return work(item)
    finally:
        _team.reset(token)
