"""Beyond the paper: the modified span for groups of rows, for L2-SVR and L1-SVR alike."""

import cvxpy as cp
import numpy as np
from numpy.typing import ArrayLike

from .problems import Array, Mask, features, optimum, value

__all__ = ["group_residuals", "group_span"]


def group_span(K: Array, g: Mask, F: Mask, D: Array) -> Array:
    """Problem (3.8) for each row of the group g, over the rows of F outside the group.

    Returns the inner products of what is left of those rows. The diagonal holds their spans.
    """
    others = F & ~g
    phi, lam = features(K), cp.Variable((g.sum(), others.sum()))
    left = cp.hstack([phi[g] - lam @ phi[others], lam @ np.diag(np.sqrt(D[others]))])
    optimum(cp.Minimize(cp.sum_squares(left)), [lam @ np.ones(others.sum()) == 1])
    return value(left @ left.T)


def group_residuals(
    K: Array, y: Array, a: Array, b: float, F: Mask, D: Array, groups: ArrayLike
) -> Array:
    """Estimate y - f at each row once its group g is left out, as S_g a_g + (y - Ka - b)_g.

    K is the matrix of the dual, (a, b) its solution, and F its free rows. Each group must leave a
    row of F outside it.
    """
    r = y - K @ a - b
    for label in np.unique(groups):
        g = np.asarray(groups) == label
        r[g] += group_span(K, g, F, D) @ a[g]
    return r
