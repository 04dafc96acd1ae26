"""The L1-SVM's support vectors on the ramp, under a schedule slow enough for Theorem 3.1."""

__all__ = ["run", "schedule", "tasks"]

from loocore.studies.designs import DESIGNS
from loocore.studies.runner import Checkpoint, Row
from loocore.studies.sparseness import SAMPLES, SIZES, measure


def schedule(n: int) -> float:
    """Return a λ_n for which nλ²/log n grows without bound."""
    return 0.03 * n**-0.4


def tasks() -> list[Row]:
    """List the rows, the small samples first."""
    return [{"loss": "l1", "n": n, "sample": sample} for n in SIZES for sample in range(SAMPLES)]


def run(task: Row, checkpoint: Checkpoint) -> Row:
    """Measure one row."""
    return measure(DESIGNS["ramp"], lam=schedule(task["n"]), **task)
