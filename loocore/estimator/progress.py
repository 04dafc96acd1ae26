"""One line of progress for each call, to which any part of the work may report a step."""

__all__ = ["clear", "shown", "step"]

import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Lock, Thread
from time import monotonic, sleep
from typing import Any

DELAY = 1.0  #: Seconds before the line appears unasked, so that a quick call prints nothing
_TICK = 0.5  # seconds between looks at the clock, so that the line moves during a long step


class _Line:
    """A count of steps, the time so far, and what the last step was."""

    def __init__(self, name: str, is_asked: bool) -> None:
        self.name = name
        self.is_asked = is_asked
        self.start = monotonic()
        self.steps = 0
        self.news = ""
        self.lock = Lock()
        self.bar: Any = None

    def update(self, news: str | None = None) -> None:
        """Count a step, if there is news, and show the line if it is time."""
        with self.lock:
            self.steps += news is not None
            self.news = news or self.news
            seconds = monotonic() - self.start
            if self not in _open or not (self.is_asked or seconds >= DELAY):
                return
            text = f"{self.name}: {seconds:.0f} s, {self.steps} steps, {self.news}".rstrip(", ")
            if self.bar is None:
                from tqdm import tqdm

                columns, lines = shutil.get_terminal_size()  # tqdm shows nothing if they are 0
                form = {"bar_format": "{desc}", "ncols": columns - 1, "nrows": lines, "miniters": 0}
                self.bar = tqdm(desc=text, leave=self.is_asked, **form)
            self.bar.set_description_str(text, refresh=False)
            self.bar.update(0)

    def close(self) -> None:
        with self.lock:
            _open.remove(self)
            if self.bar is not None:
                self.bar.close()


_line: ContextVar[_Line | None] = ContextVar("line", default=None)
_open: set[_Line] = set()
_clock_runs = Lock()


@contextmanager
def shown(name: str, verbose: bool | str) -> Iterator[None]:
    """Show the steps of the work inside: always, never, or ("auto") if slow and on a terminal."""
    is_wanted = (sys.stderr is not None and sys.stderr.isatty()) if verbose == "auto" else verbose
    if _line.get() or not is_wanted:
        yield
        return
    line = _Line(name, is_asked=verbose != "auto")
    _open.add(line)
    if _clock_runs.acquire(blocking=False):
        Thread(target=_clock, daemon=True).start()
    token = _line.set(line)
    try:
        yield
    finally:
        _line.reset(token)
        line.close()


def step(news: str) -> None:
    """Count a step of the call in progress."""
    if line := _line.get():
        line.update(news)


def clear() -> None:
    """Wipe the line until its next step, so that something else can be printed."""
    if (line := _line.get()) and line.bar is not None:
        line.bar.clear()


def _clock() -> None:
    """Keep the open lines up to date, for as long as there are any."""
    try:
        while _open:
            sleep(_TICK)
            for line in list(_open):
                line.update()
    finally:
        _clock_runs.release()
