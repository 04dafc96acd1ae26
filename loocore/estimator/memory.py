"""Know the need for memory before asking for it, and work through long tables in blocks."""

__all__ = ["blocks", "cached_blocks", "require", "warm_up"]

from functools import cache
from pathlib import Path

import numpy as np
import psutil

_BLOCK = 4_000_000  # numbers, or 32 MB: large enough for BLAS, and small beside any memory
_CACHED = 2**16  # numbers in a block of a kernel matrix, which then stays in the processor's cache
_FEWEST_ROWS = 64  # in such a block: with fewer, a product spends its time reading its other side
_BYTES = 8  # in a number
_CONTROL_GROUP = Path("/sys/fs/cgroup")
# The files of a container's limit, and its statistics with the name of what it cannot give back,
# under versions 2 and 1 of Linux's control groups.
_CONTAINER_FILES = (
    ("memory.max", "memory.stat", "anon"),
    ("memory/memory.limit_in_bytes", "memory/memory.stat", "total_rss"),
)


def require(numbers: float, task: str, remedy: str) -> int:
    """Return how often so many floating-point numbers fit in the free memory, unless never."""
    needed = _BYTES * numbers
    free = min(psutil.virtual_memory().available, _left_to_process(), _left_to_container())
    if needed > free:
        raise MemoryError(
            f"{task} needs about {needed / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB is "
            f"free. {remedy}"
        )
    return int(free // max(needed, 1))


def _left_to_process() -> float:
    """Return the bytes left under a limit on the address space, such as ``ulimit -v`` sets."""
    if not hasattr(psutil, "RLIMIT_AS"):
        return np.inf
    process = psutil.Process()
    limit = process.rlimit(psutil.RLIMIT_AS)[0]
    return np.inf if limit == psutil.RLIM_INFINITY else limit - process.memory_info().vms


def _left_to_container() -> float:
    """Return the bytes left under a container's limit."""
    for limit_file, statistics_file, held in _CONTAINER_FILES:
        path = _CONTROL_GROUP / limit_file
        if path.exists() and (limit := path.read_text().strip()).isdigit():
            lines = (_CONTROL_GROUP / statistics_file).read_text().splitlines()
            return int(limit) - int(dict(map(str.split, lines)).get(held, 0))
    return np.inf


@cache
def warm_up() -> None:
    """Allocate one block and free it, untouched, at the first fit or prediction.

    From then on glibc keeps freed arrays up to that size for reuse. Otherwise it hands them back
    after every evaluation, at a fifth of a small fit's time.
    """
    np.empty(_BLOCK)


def blocks(rows: int, width: int) -> list[slice]:
    """Cut so many rows into blocks that are small when each row holds ``width`` numbers."""
    return _cut(rows, max(_BLOCK // width, 1))


def cached_blocks(rows: int, width: int) -> list[slice]:
    """Likewise, but so small that several passes over a block cost little more than one."""
    return _cut(rows, max(_CACHED // max(width, 1), _FEWEST_ROWS))


def _cut(rows: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, rows)) for start in range(0, rows, size)]
