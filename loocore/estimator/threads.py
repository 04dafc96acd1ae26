"""Run pieces of work side by side, with BLAS held to one thread for the length of a call.

Most matrices here are too small for BLAS's own threads, which then cost more than they save.
Machines, folds and blocks of rows are independent, and each is worth a thread.
"""

__all__ = ["at_most", "count", "fewer", "side_by_side"]

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, replace
from functools import cache
from threading import Lock
from typing import Any, TypeVar

import joblib
from threadpoolctl import ThreadpoolController

import loocore.core.linalg  # noqa: F401  (the libraries must be loaded before they are looked for)

FEWEST_ROWS = 250  #: With fewer, threads spend their time waiting for the interpreter's lock
BLAS_ROWS = 1000  #: From so many, work that runs alone gains from BLAS's own threads

Item = TypeVar("Item")
Result = TypeVar("Result")


class _Blas:
    """The limit on BLAS's threads. It is the process's, so all calls in progress share it."""

    def __init__(self) -> None:
        self.libraries = ThreadpoolController().select(user_api="blas").lib_controllers
        self.lock = Lock()
        self.calls = 0
        self.found: list[int] = []  #: Each library's threads, before the first of those calls

    def set(self, threads: Iterable[int]) -> None:
        for library, own in zip(self.libraries, threads):
            library.set_num_threads(own)

    @contextmanager
    def held(self) -> Iterator[None]:
        """The first call to begin sets the limit, and the last to end restores what that found."""
        with self.lock:
            if not self.calls:
                self.found = [library.num_threads for library in self.libraries]
                self.set(1 for _ in self.found)
            self.calls += 1
        try:
            yield
        finally:
            with self.lock:
                self.calls -= 1
                if not self.calls:
                    self.set(self.found)

    @contextmanager
    def raised(self, threads: int) -> Iterator[None]:
        """Within a call, allow more threads for a while."""
        self.set(min(threads, own) for own in self.found)
        try:
            yield
        finally:
            self.set(1 for _ in self.found)


_blas = cache(_Blas)
_first_use = Lock()


@dataclass(frozen=True)
class _Team:
    """The threads of one call: the caller's own, and a pool of the others."""

    size: int
    pool: ThreadPoolExecutor
    is_busy: bool = False  #: Whether other work may be running beside this


_team: ContextVar[_Team | None] = ContextVar("team", default=None)


@contextmanager
def at_most(n_jobs: int | None) -> Iterator[None]:
    """Give the work inside so many threads. Within another such block, nothing changes."""
    if _team.get():
        yield
        return
    with _first_use:
        blas = _blas()
    with blas.held(), _team_of(_size(n_jobs, blas.found)):
        yield


def fewer(most: int) -> AbstractContextManager[None]:
    """Within a call, give the work inside no more than so many threads."""
    return _team_of(most) if most < count() else nullcontext()


@contextmanager
def _team_of(size: int) -> Iterator[None]:
    team = _Team(size, ThreadPoolExecutor(max(size - 1, 1)))
    token = _team.set(team)
    try:
        yield
    finally:
        _team.reset(token)
        team.pool.shutdown(cancel_futures=True)


def _size(n_jobs: int | None, found: list[int]) -> int:
    """Count as joblib does, but with no number anywhere, take as many threads as BLAS had."""
    if n_jobs is None:
        n_jobs = joblib.parallel.get_active_backend()[1]
    if n_jobs is None:
        return min(found) if found else int(joblib.cpu_count())
    return n_jobs if n_jobs > 0 else max(int(joblib.cpu_count()) + 1 + n_jobs, 1)


def count() -> int:
    """Return how many threads the work at hand has to itself."""
    team = _team.get()
    return team.size if team and not team.is_busy else 1


def side_by_side(
    work: Callable[[Item], Result], items: Iterable[Item], rows: int, is_algebra: bool = False
) -> list[Result]:
    """Return the work's result for each item, in order. Each involves about so many rows.

    The caller does whatever the pool has not begun. So it never waits for work that is itself
    waiting for a thread, and one piece of work may hand out more. If there is one item, and the
    work ``is_algebra`` on matrices of that size, BLAS gets the threads.
    """
    items = list(items)
    team = _team.get()
    if is_algebra and len(items) == 1 and rows >= BLAS_ROWS and count() > 1:
        with _blas().raised(count()):
            return [work(items[0])]
    if not team or team.size == 1 or len(items) < 2 or rows < FEWEST_ROWS:
        return list(map(work, items))

    futures = [team.pool.submit(copy_context().run, _beside_others, work, it) for it in items]
    done: dict[int, Any] = {}
    try:
        for k, future in enumerate(futures):
            if future.cancel():
                done[k] = _beside_others(work, items[k])
        return [done[k] if k in done else future.result() for k, future in enumerate(futures)]
    finally:
        for future in futures:
            future.cancel()


def _beside_others(work: Callable[[Item], Result], item: Item) -> Result:
    team = _team.get()
    token = _team.set(team and replace(team, is_busy=True))
    try:
        return work(item)
    finally:
        _team.reset(token)
