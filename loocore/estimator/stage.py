"""A stage of tuning: from an objective and a start to a candidate, within a budget of time."""

__all__ = ["NEGLIGIBLE", "WORTHWHILE", "Budget", "Candidate", "Monitor", "stage"]

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from time import monotonic

import numpy as np

from loocore.core.linalg import Array
from loocore.core.search import Point, descend, newton
from loocore.estimator import progress
from loocore.estimator.machine import Machine
from loocore.estimator.objective import TuningObjective

NEGLIGIBLE = 0.005  #: A gain in ln J that is not worth an evaluation, however many the rows
WORTHWHILE = 2.0  #: A gain in l ln J; smaller ones fit the noise in J
# The gain at which Newton's method stops, in l ln J and in the evidence. A half is a step of one
# standard error, and the benchmark cannot tell these from a third of them. The evidence has no
# kinks, so its smaller promises are kept.
_PROMISING = 1.5
_PROMISING_EVIDENCE = 0.6
_PROMISING_START = 0.5  # for another loss: its outliers flatten ln J, and it looks only nearby
_LEAST_PROMISE = 0.001  # in either, over l, however many the rows


@dataclass(frozen=True)
class Candidate:
    """Where a stage ended."""

    objective: TuningObjective
    point: Point
    converged: bool = True

    @property
    def value(self) -> float:
        """The objective there."""
        return self.point.value

    @property
    def parameters(self) -> dict[str, Array]:
        """θ, by name."""
        return self.objective.space.unpack(self.point.theta)

    @property
    def machine(self) -> Machine:
        """The machine there."""
        return self.objective.space.machine(self.point.theta)

    @property
    def left_out(self) -> Array:
        """Its left-out outputs."""
        return np.asarray(self.objective.data.y - self.point.state.residuals)

    @property
    def freedom(self) -> float:
        """How many parameters were fitted to the noise, in effect."""
        if self.point.curvature:
            return self.point.curvature.freedom()
        # With no curvature at hand, a width counts as far as it has moved, and the others in full.
        variance = self.objective.space.variance
        counts = np.where(np.isinf(variance), 1, self.point.theta**2 / variance)
        return float(counts.clip(max=1).sum())


class Budget:
    """So many seconds from now. A step may begin only if, to judge by the last, it ends in time.

    For each machine, the time of ``fitting`` steps is kept back for the fit that follows.
    """

    def __init__(self, seconds: float, fitting: float = 0.0, warns: bool = True) -> None:
        self.start = monotonic()
        self.end = self.start + seconds
        self.fitting = fitting
        self.warns = warns
        self.machines = 1
        self.last_step = 0.0
        self.ran_out = False

    @contextmanager
    def step(self) -> Iterator[None]:
        """Time one step. After the first, say at once if the fit alone will overrun."""
        is_first = not self.last_step
        start = monotonic()
        yield
        self.last_step = monotonic() - start
        if is_first and self.is_spent(steps=0) and self.warns:
            from sklearn.exceptions import ConvergenceWarning

            seconds = (1 + self.fitting) * self.last_step
            message = f"max_seconds is too short: one fit to these rows takes some {seconds:.2g} s."
            warnings.warn(message, ConvergenceWarning, stacklevel=1)

    def spare_fits(self) -> float:
        """Return how many times the work so far could be done again in the time that is left."""
        now = monotonic()
        return (self.end - now) / (now - self.start) if now > self.start else np.inf

    def is_spent(self, steps: float = 1.0) -> bool:
        """Tell whether it is too late for so many more steps. Once it has been, it stays so."""
        needed = (steps + self.machines * self.fitting) * self.last_step
        self.ran_out = self.ran_out or monotonic() + needed > self.end
        return self.ran_out


@dataclass
class Monitor:
    """Every evaluation goes through here, to be timed, recorded and shown."""

    budget: Budget
    stages: list[str] = field(default_factory=list)
    errors: list[float] = field(default_factory=list)

    def evaluate(
        self, name: str, objective: TuningObjective, theta: Array, near: Point | None = None
    ) -> Point:
        """Evaluate the objective, for the stage of that name."""
        with self.budget.step():
            point = objective(theta, near)
        self.stages.append(name)
        self.errors.append(point.state.error)
        progress.step(f"{name}, left-out MAE {point.state.error:.3g} of the spread")
        return point

    def add(self, other: "Monitor") -> None:
        """Append the record of searches that ran side by side with others."""
        self.stages += other.stages
        self.errors += other.errors


def stage(
    name: str,
    objective: TuningObjective,
    start: Array | Point,
    monitor: Monitor,
    is_final: bool = True,
) -> Candidate:
    """Search from θ, or from a point that was evaluated already, for a machine or for a start."""
    space = objective.space
    evaluate = partial(monitor.evaluate, name, objective)
    box = (space.lower, space.upper)
    l = objective.data.measurements
    if space.start.is_ridge:
        promising = _PROMISING_EVIDENCE if objective.by_evidence else _PROMISING
        promising = promising if is_final else _PROMISING_START
        tolerance = max(promising / l, _LEAST_PROMISE)
        search = newton(evaluate, start, *box, tolerance, monitor.budget.is_spent)
    else:
        tolerance = max(WORTHWHILE / l, NEGLIGIBLE)
        search = descend(evaluate, start, *box, tolerance, monitor.budget.is_spent, NEGLIGIBLE / 2)
    return Candidate(objective, search.best, search.converged)
