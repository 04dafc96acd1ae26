"""One line of progress for each call, to which any part of the work may report a step."""

__all__ = ["shown", "step"]

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Lock
from time import monotonic
from typing import Any

DELAY = 1.0  #: Seconds before the line appears unasked, so that a quick call prints nothing


class _Line:
    """A count of steps, the time so far, and what the last step was."""

    def __init__(self, name: str, is_asked: bool) -> None:
        self.name = name
        self.is_asked = is_asked
        self.start = monotonic()
        self.steps = 0
        self.lock = Lock()
        self.bar: Any = None

    def step(self, news: str) -> None:
        with self.lock:
            self.steps += 1
            if self.bar is not None:
                self.bar.set_postfix_str(news, refresh=False)
                self.bar.update()
            elif self.is_asked or monotonic() - self.start >= DELAY:
                from tqdm import tqdm

                options = {"unit": " steps", "postfix": news, "leave": self.is_asked, "miniters": 1}
                self.bar = tqdm(desc=self.name, initial=self.steps, **options)


_line: ContextVar[_Line | None] = ContextVar("line", default=None)


@contextmanager
def shown(name: str, verbose: bool | str) -> Iterator[None]:
    """Show the steps of the work inside: always, never, or ("auto") if slow and on a terminal."""
    is_wanted = (sys.stderr is not None and sys.stderr.isatty()) if verbose == "auto" else verbose
    if _line.get() or not is_wanted:
        yield
        return
    line = _Line(name, is_asked=verbose != "auto")
    token = _line.set(line)
    try:
        yield
    finally:
        _line.reset(token)
        if line.bar is not None:
            line.bar.close()


def step(news: str) -> None:
    """Count a step of the call in progress."""
    if line := _line.get():
        line.step(news)
