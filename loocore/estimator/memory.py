"""Know the need for memory before asking for it, and work through long tables in blocks."""

__all__ = ["blocks", "require"]

import numpy as np
import psutil

_BLOCK = 4_000_000  # numbers, or 32 MB

# Allocate one block and free it, untouched. From then on glibc keeps freed arrays up to that size
# for reuse. Otherwise it hands them back after every evaluation, at a fifth of a small fit's time.
np.empty(_BLOCK)


def require(numbers: float, task: str, remedy: str) -> None:
    """Raise a MemoryError unless so many floating-point numbers fit in the free memory."""
    needed, free = 8 * numbers, psutil.virtual_memory().available
    if needed > free:
        raise MemoryError(
            f"{task} needs about {needed / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB is "
            f"free. {remedy}"
        )


def blocks(rows: int, width: int) -> list[slice]:
    """Cut so many rows into blocks that are small when each row holds ``width`` numbers."""
    size = max(_BLOCK // width, 1)
    return [slice(start, min(start + size, rows)) for start in range(0, rows, size)]
