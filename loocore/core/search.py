"""Quasi-Newton searches in a box. They know nothing of what they minimise.

An objective maps θ, and the point that the search stands on (None at first), to a new
:class:`Point`. Whatever it leaves in ``state`` comes back to it that way, for a warm start.
"""

__all__ = ["Objective", "Point", "Search", "descend", "quasi_newton", "weak_wolfe"]

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from loocore.core.linalg import Array

_MAX_ITERATIONS = 200
_SUFFICIENT = 1e-4  # σ₁ of (5.4)
_SMALL = 1e-5  # in (5.5)


@dataclass(frozen=True)
class Point:
    """An objective's value and gradient at θ."""

    theta: Array
    value: float
    gradient: Array
    state: Any = field(default=None, repr=False)


Objective = Callable[[Array, Point | None], Point]


@dataclass(frozen=True)
class Search:
    """Where a search ended, and how it got there."""

    best: Point
    path: Array  #: (iterations + 1, parameters) the accepted points
    values: Array  #: (iterations + 1,) the objective there
    function_evaluations: int
    gradient_evaluations: int  #: The gradients that the search used
    converged: bool  #: False if it ran out of iterations, or was told to stop


def quasi_newton(objective: Objective, start: Array, lower: Array, upper: Array) -> Search:
    """Minimise as Chang and Lin do: BFGS (5.3), halving steps until (5.4), stopping at (5.5)."""
    here, H = objective(np.asarray(start, dtype=float), None), np.eye(len(start))
    path, evaluations, converged = [(here.theta, here.value)], 1, _is_flat(here)
    while not converged and len(path) <= _MAX_ITERATIONS:
        step = -H @ here.gradient
        while -here.gradient @ step > _SMALL * abs(here.value) / 10:
            new = objective(np.clip(here.theta + step, lower, upper), here)
            evaluations += 1
            if new.value <= here.value + _SUFFICIENT * here.gradient @ step:
                break
            step = step / 2
        else:  # a shorter step would gain too little to pass the second test of (5.5)
            converged = True
            break
        H = _bfgs(H, new.theta - here.theta, new.gradient - here.gradient)
        converged = _is_flat(new) or here.value - new.value < _SMALL * abs(here.value)
        here = new
        path.append((here.theta, here.value))
    thetas, values = map(np.array, zip(*path, strict=True))
    return Search(here, thetas, values, evaluations, len(path), converged)


def weak_wolfe(objective: Objective, start: Array, lower: Array, upper: Array) -> Search:
    """Minimise a function with kinks: BFGS with the line search of Lewis and Overton (2013).

    A step must gain enough, and end on a gentler slope than it began on. It need not end on a
    flat one, which a kink does not offer. Parameters pressed against the box are held there.
    """
    here, H = objective(np.asarray(start, dtype=float), None), np.eye(len(start))
    H /= max(float(np.linalg.norm(here.gradient)), 1e-10)
    path, evaluations, converged = [(here.theta, here.value)], 1, False
    while not converged and len(path) <= _MAX_ITERATIONS:
        free = np.where(here.gradient > 0, here.theta > lower, here.theta < upper)
        direction = -(H @ (here.gradient * free)) * free
        short, long, t, best = 0.0, np.inf, 1.0, here
        for _ in range(20):
            new = objective(np.clip(here.theta + t * direction, lower, upper), here)
            evaluations += 1
            slope = here.gradient @ (new.theta - here.theta)
            if new.value >= here.value + _SUFFICIENT * min(float(slope), 0):
                long = t
            else:
                short, best = t, new
                if new.gradient @ (direction * (lower < new.theta) * (new.theta < upper)) >= (
                    0.9 * here.gradient @ direction
                ):
                    break
            t = min(2 * t, (short + long) / 2)
        H = _bfgs(H, best.theta - here.theta, (best.gradient - here.gradient) * free)
        converged = here.value - best.value <= 1e-7 * (1 + abs(here.value))
        here = best
        path.append((here.theta, here.value))
    thetas, values = map(np.array, zip(*path, strict=True))
    return Search(here, thetas, values, evaluations, evaluations, converged)


def descend(
    objective: Objective,
    start: Array | Point,
    lower: Array,
    upper: Array,
    tolerance: float,
    stop: Callable[[], bool] = lambda: False,
    negligible: float = 0.0,
) -> Search:
    """Minimise roughly, in few evaluations: BFGS with steps of at most 3 in any parameter.

    The search ends when two iterations together gain less than ``tolerance``, or when four ever
    shorter steps gain nothing. It also ends rather than try a step whose slope promises a
    ``negligible`` gain, unless it has only begun, or has just gained ten times that.

    ``stop`` is asked before every evaluation but the first. The inverse Hessian is never formed,
    so the cost is linear in the number of parameters.
    """
    here = start if isinstance(start, Point) else objective(np.clip(start, lower, upper), None)
    path, evaluations = [(here.theta, here.value)], int(here is not start)
    converged = stopped = False
    pairs: list[tuple[Array, Array]] = []
    gain = np.inf
    while not (converged or stopped) and len(path) <= _MAX_ITERATIONS:
        free = np.where(here.gradient > 0, here.theta > lower, here.theta < upper)
        step, new = -_inverse_hessian_times(pairs, here.gradient * free) * free, here
        step *= 3 / max(3, abs(step).max())
        for _ in range(4 if step.any() else 0):
            promise = abs(float(here.gradient @ step))
            if max(promise, gain / 10) < negligible or (stopped := stop()):
                break
            new = objective(np.clip(here.theta + step, lower, upper), here)
            evaluations += 1
            if new.value < here.value:
                break
            # Go back to the minimum of a parabola.
            step *= max(promise / (2 * (new.value - here.value + promise)), 0.1)
        if new.value >= here.value:
            converged = not stopped
            break
        s, t = new.theta - here.theta, (new.gradient - here.gradient) * free
        if t @ s > 0:
            pairs.append((s, t))
        here, gain = new, here.value - new.value
        path.append((here.theta, here.value))
        converged = len(path) > 2 and path[-3][1] - here.value < tolerance
    thetas, values = map(np.array, zip(*path, strict=True))
    return Search(here, thetas, values, evaluations, len(path), converged)


def _inverse_hessian_times(pairs: list[tuple[Array, Array]], g: Array) -> Array:
    """Return Hg, for the H that (5.3) builds from these pairs (s, t). With none, g/‖g‖.

    H starts as ‖s‖/‖t‖ of the last pair, the geometric mean of Barzilai and Borwein's two steps.
    """
    if not pairs:
        return g / (np.linalg.norm(g) or 1)
    alongs = []
    for s, t in reversed(pairs):
        alongs.append((s @ g) / (t @ s))
        g = g - alongs[-1] * t
    h = g * np.linalg.norm(pairs[-1][0]) / np.linalg.norm(pairs[-1][1])
    for s, t in pairs:
        h = h + (alongs.pop() - (t @ h) / (t @ s)) * s
    return np.asarray(h)


def _is_flat(point: Point) -> bool:
    return bool(np.linalg.norm(point.gradient) < _SMALL * (1 + abs(point.value)))


def _bfgs(H: Array, s: Array, t: Array) -> Array:
    """Update the inverse Hessian by (5.3), after a step s that changed the gradient by t."""
    if t @ s <= 0:
        return H
    V = np.eye(len(s)) - np.outer(s, t) / (t @ s)
    return np.asarray(V @ H @ V.T + np.outer(s, s) / (t @ s))
