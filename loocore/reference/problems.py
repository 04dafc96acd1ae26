"""What all the twins share: a feature map, a call to Clarabel, the records, and refitting."""

import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import cvxpy as cp
import numpy as np
from numpy.typing import NDArray

__all__ = [
    "Array",
    "Dual",
    "LeftOut",
    "Mask",
    "Primal",
    "features",
    "left_out",
    "optimum",
    "quadratic",
    "read_dual",
    "tilde",
    "value",
]

Array = NDArray[np.float64]
Mask = NDArray[np.bool_]

# Clarabel's (tolerance, regularisation). It nearly always reaches the first tolerance; where it
# stalls, on a singular K of large entries, we ask for fewer digits.
ATTEMPTS = [(1e-14, 1e-12), (1e-12, 1e-10), (1e-10, 1e-8), (1e-8, 1e-8)]

# An interior-point method never returns an exact zero. At a tie it gets as near as the square
# root of the gap, so a coefficient this small, relative to its scale, counts as zero.
ZERO = 1e-6


@dataclass(frozen=True)
class Primal:
    """The solution of a primal problem: weights, offset, f(x_i) at every row, and the optimum."""

    w: Array
    b: float
    fitted: Array
    objective: float


@dataclass(frozen=True)
class Dual:
    """The solution of a dual problem, in the form f = Ka + b.

    For regression a = alpha* - alpha, and for classification a = y alpha. ``support`` marks the
    rows with a_i != 0, and ``free`` those of them that are not at a bound. ``objective`` is the
    optimum of the problem as printed, be that a minimum or a maximum.
    """

    a: Array
    b: float
    objective: float
    support: Mask
    free: Mask


@dataclass(frozen=True)
class LeftOut:
    """For each row t, the model fitted without it: f^t(x_t), and that model's ``a[t]``, ``b[t]``.

    Row t of ``a``, ``support`` and ``free`` has an entry for every training row.
    """

    predictions: Array
    a: Array
    b: Array
    support: Mask
    free: Mask


def features(K: Array) -> Array:
    """A matrix whose rows are the phi(x_i): their inner products are the entries of K."""
    eigenvalues, eigenvectors = np.linalg.eigh(K)
    return eigenvectors * np.sqrt(eigenvalues.clip(min=0))


def tilde(K: Array, C: float | Array) -> Array:
    """K + I/C. Here and in every twin, C may have an entry for each row."""
    return K + np.eye(len(K)) / C


def quadratic(x: cp.Expression, K: Array) -> cp.Expression:
    """The quadratic form x'Kx, for a K that is positive semidefinite up to rounding."""
    return cp.quad_form(x, K, assume_PSD=True)


def optimum(goal: cp.Minimize | cp.Maximize, constraints: list[Any]) -> float:
    """Solve a problem with Clarabel and return its optimal value."""
    problem = cp.Problem(goal, constraints)
    for tolerance, regularisation in ATTEMPTS:
        with suppress(cp.SolverError), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Solution may be inaccurate")  # we do not accept it
            problem.solve(
                solver=cp.CLARABEL,
                warm_start=False,
                tol_gap_abs=tolerance,
                tol_gap_rel=tolerance,
                tol_feas=tolerance,
                static_regularization_constant=regularisation,
                iterative_refinement_abstol=1e-15,
                iterative_refinement_reltol=1e-15,
            )
        if problem.status == cp.OPTIMAL:
            return value(goal.expr)
    raise ArithmeticError(f"Clarabel found no optimum: its last status was {problem.status}.")


def value(expression: cp.Expression) -> Any:
    """The value of an expression after a solve: a float, or an array."""
    return float(np.asarray(expression.value)) if expression.ndim == 0 else expression.value


def read_dual(
    a: Array,
    objective: float,
    K: Array,
    y: Array,
    epsilon: float = 0.0,
    lower: float | Array = -np.inf,
    upper: float | Array = np.inf,
    offset: bool = True,
) -> Dual:
    """Read the support set and the offset off a dual solution with ``lower <= a <= upper``.

    K is the matrix of the dual. By the optimality conditions (3.1), a row whose a_i could rise
    limits b from below, and one whose a_i could fall limits it from above. A free row does
    both, and fixes b. With no free row an interval is left, and we take its middle.
    """
    zero = ZERO * np.minimum(np.abs(y).max() / K.diagonal().max(initial=1.0) or 1.0, upper - lower)
    positive, negative = a > zero, a < -zero
    can_rise, can_fall = a < upper - zero, a > lower + zero
    floors = (y - K @ a - np.where(negative, -epsilon, epsilon))[can_rise]
    ceilings = (y - K @ a + np.where(positive, -epsilon, epsilon))[can_fall]
    ends = [end(limits) for end, limits in [(np.max, floors), (np.min, ceilings)] if limits.size]
    support = positive | negative
    b = float(np.mean(ends)) if offset else 0.0
    return Dual(a, b, objective, support, free=support & can_rise & can_fall)


def left_out(
    machine: Callable[..., Dual],
    K: Array,
    y: Array,
    C: float | Array,
    *parameters: float,
    groups: NDArray[Any] | None = None,
) -> LeftOut:
    """Leave each row out, or each group of rows, and solve ``machine`` again from nothing.

    ``machine`` is one of the duals, and is called as ``machine(K, y, C, *parameters)``.
    """
    l = len(y)
    groups = np.arange(l) if groups is None else np.asarray(groups)
    a, b = np.zeros((l, l)), np.zeros(l)
    support, free = np.zeros((l, l), dtype=bool), np.zeros((l, l), dtype=bool)
    for group in np.unique(groups):
        out, rest = groups == group, groups != group
        fit = machine(K[np.ix_(rest, rest)], y[rest], np.broadcast_to(C, l)[rest], *parameters)
        block = np.ix_(out, rest)
        a[block], b[out], support[block], free[block] = fit.a, fit.b, fit.support, fit.free
    return LeftOut((a * K).sum(axis=1) + b, a, b, support, free)
