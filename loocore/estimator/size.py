"""What the number of rows decides: exact or on landmarks, the memory, and the time."""

__all__ = ["EXACT_ROWS", "check_memory", "cost", "landmarks"]

from loocore.estimator import blocks, exact, kernels, memory
from loocore.estimator import landmarks as approximate
from loocore.estimator.settings import Settings

EXACT_ROWS = 4000  #: With more rows, the fit is approximate if the settings allow it
_LANDMARKS_BY_ROOT = 20  # times √l: the error of so many falls as fast as the fit's own
_VECTORS = 30  # of length l that an approximate fit holds, and two more for each target
_PIVOTING = 10  # evaluations that it costs to leave rows out when others may change sides


def landmarks(settings: Settings, rows: int) -> int | None:
    """Return how many landmarks the fit uses, or None if it is exact."""
    if rows <= EXACT_ROWS or not settings.is_ridge or settings.form is kernels.Precomputed:
        return None
    return min(approximate.LANDMARKS, round(_LANDMARKS_BY_ROOT * rows**0.5))


def cost(settings: Settings, rows: int, sample: int) -> float:
    """Return about how many evaluations on the sample it takes to fit one machine to all rows."""
    evaluation = sample * (sample / blocks.count_for(sample)) ** 2  # its operations, in blocks
    if count := landmarks(settings, rows):
        return 2 * rows * count**2 / evaluation  # two passes
    if not settings.is_ridge:  # its last stage has no blocks
        return _PIVOTING * (rows / sample) ** 3
    return (_PIVOTING if settings.is_classifier else 1) * rows**3 / evaluation


def check_memory(settings: Settings, rows: int, targets: int) -> int:
    """Refuse a fit that memory cannot hold. Otherwise return how many it can hold at once."""
    if count := landmarks(settings, rows):
        numbers = approximate.ARRAYS * count**2 + (_VECTORS + 2 * targets) * rows
        return memory.require(numbers, f"An approximate fit to {rows:,} rows", "Pass fewer rows.")
    return memory.require(
        exact.ARRAYS * rows**2,
        f"An exact fit to {rows:,} rows",
        f"Pass fewer rows. Beyond {EXACT_ROWS:,} rows, loss='l2' with epsilon='auto' and a "
        "kernel that is not precomputed is fitted approximately, in little memory.",
    )
