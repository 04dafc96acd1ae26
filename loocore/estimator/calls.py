"""Give every public call of an estimator its threads and its line of progress."""

__all__ = ["managed", "working"]

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from inspect import isfunction
from typing import Any, TypeVar

from loocore.estimator import progress, threads
from loocore.estimator.settings import check_jobs

Class = TypeVar("Class", bound=type)


@contextmanager
def working(name: str, n_jobs: Any = None, verbose: bool | str = "auto") -> Iterator[None]:
    """Do the work inside on ``n_jobs`` threads, and show its progress under that name."""
    with threads.at_most(check_jobs(n_jobs)), progress.shown(name, verbose):
        yield


def managed(cls: Class) -> Class:
    """Wrap a class's public methods and properties, as most compute something on first use."""
    for name, member in list(vars(cls).items()):
        if name.startswith("_"):
            continue
        if isfunction(member):
            setattr(cls, name, _wrapped(member))
        elif isinstance(member, property) and member.fget:
            setattr(cls, name, property(_wrapped(member.fget)))
    return cls


def _wrapped(method: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(method)
    def call(self: Any, *arguments: Any, **options: Any) -> Any:
        with working(type(self).__name__, self.n_jobs, self.verbose):
            return method(self, *arguments, **options)

    return call
