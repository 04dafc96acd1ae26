"""Fit on all rows with the one solver, and leave each group out exactly."""

__all__ = ["ARRAYS", "Fit", "fit", "left_out_models"]

from dataclasses import dataclass

import numpy as np

from loocore.core.groups import solve_within_gram
from loocore.core.linalg import Array, Indices, Mask, factorise
from loocore.core.loo import LeftOut, leave_out
from loocore.core.solver import Solution, solve
from loocore.estimator.data import Data
from loocore.estimator.machine import Machine
from loocore.estimator.memory import blocks
from loocore.estimator.threads import large_algebra

ARRAYS = 11  #: An upper limit on how many l × l arrays a fit holds at once


@dataclass(frozen=True)
class Fit:
    """The function f(z) = Σ a_i k(z, z_i) + b and its left-out outputs, in standard units."""

    machine: Machine
    centres: Indices  #: The rows z_i
    a: Array
    b: float
    left_out: Array  #: For every row, f of the model that did not see its group
    signs_kept: float = 1.0  #: The share of left-out models that meet Theorem 2's assumption


def fit(data: Data, machine: Machine) -> Fit:
    """Return the fit. Rows of weight zero take no part, but get a left-out output."""
    centres = np.flatnonzero(data.weights)
    counted = data.take(centres)
    outputs = np.zeros(len(data.y))
    if not counted.y.any():
        return Fit(machine, centres, np.zeros(len(centres)), 0.0, outputs)

    if machine.is_ridge and len(centres) == len(data.y):
        return _ridge(data, machine)
    solution, out = left_out_models(counted, machine)
    outputs[centres] = out.predictions
    labels = np.unique(counted.groups)
    idle = np.flatnonzero(data.weights == 0)
    for block in blocks(len(idle), len(centres)):
        rows = idle[block]
        k = np.searchsorted(labels, data.groups[rows]).clip(max=len(labels) - 1)
        has_group = labels[k] == data.groups[rows]
        a = np.where(has_group[:, None], out.a[k], solution.a)
        b = np.where(has_group, out.b[k], solution.b)
        outputs[rows] = (machine.kernel(data.Z[rows], counted.Z) * a).sum(axis=1) + b
    return Fit(machine, centres, solution.a, solution.b, outputs, float(out.kept.mean()))


def _ridge(data: Data, machine: Machine) -> Fit:
    """Return the same without the left-out models, and so in the memory of one matrix."""
    rows = np.arange(len(data.y))
    problem = machine.problem(machine.kernel(data.Z), data)
    with large_algebra(len(rows)):
        M = factorise(problem.K, rows, problem.d, offset=True, overwrite=True)
        a, b = M.solve(data.y)
        root = M.inverse_root(overwrite=True)
    labels = np.unique(data.groups, return_inverse=True)[1]
    residuals = solve_within_gram(root, labels, a)
    return Fit(machine, rows, a, b, data.y - residuals)


def left_out_models(
    data: Data, machine: Machine, only: Mask | None = None
) -> tuple[Solution, LeftOut]:
    """Return the fit to rows of positive weight, and the fits without each of their groups."""
    problem = machine.problem(machine.kernel(data.Z), data)
    with large_algebra(len(data.y)):
        solution = solve(problem)
        return solution, leave_out(problem, solution, data.groups, only)
