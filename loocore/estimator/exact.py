"""Fit on all rows with the one solver, and leave each group out exactly."""

__all__ = ["ARRAYS", "fit"]

import numpy as np

from loocore.core.loo import leave_out
from loocore.core.solver import solve
from loocore.estimator.memory import blocks
from loocore.estimator.model import Fit
from loocore.estimator.space import Data, Parameters

ARRAYS = 10  #: An upper limit on how many l × l arrays a fit holds at once


def fit(data: Data, parameters: Parameters) -> Fit:
    """Return the fit. Rows of weight zero take no part, but get a left-out prediction."""
    centres, predictions = data.take(data.weights > 0), np.zeros(len(data.y))
    if not centres.y.any():
        nothing = np.zeros((centres.count, len(centres.y) + 1))
        return Fit(parameters, centres, nothing[0, 1:], 0.0, predictions, nothing, 1.0)

    problem = parameters.problem(parameters.kernel(centres.Z), centres)
    solution = solve(problem)
    labels = np.unique(centres.groups)
    each_alone = np.array_equal(labels, centres.groups)
    out = leave_out(problem, solution, None if each_alone else centres.groups)
    models = np.column_stack([out.a, out.b])
    predictions[data.weights > 0] = out.predictions

    idle = np.flatnonzero(data.weights == 0)
    for block in blocks(len(idle), len(centres.y)):
        rows = idle[block]
        k = np.searchsorted(labels, data.groups[rows]).clip(max=len(labels) - 1)
        has_group = labels[k] == data.groups[rows]
        chosen = np.where(has_group[:, None], models[k], np.append(solution.a, solution.b))
        K = parameters.kernel(data.Z[rows], centres.Z)
        predictions[rows] = (K * chosen[:, :-1]).sum(axis=1) + chosen[:, -1]
    kept = float(out.kept.mean())
    return Fit(parameters, centres, solution.a, solution.b, predictions, models, kept)
