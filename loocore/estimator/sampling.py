"""Choose rows from a long table, whatever its order and units."""

__all__ = ["shuffled"]

import numpy as np

from loocore.core.linalg import Indices
from loocore.estimator.space import Data


def shuffled(data: Data) -> Indices:
    """Return the rows of positive weight in a random order that depends on their values alone."""
    rows = np.flatnonzero(data.weights)
    size = np.einsum("ij,ij->i", data.Z, data.Z)[rows]
    key = size / (size.mean() or 1) + np.pi * data.y[rows] ** 2
    return np.random.default_rng(0).permutation(rows[np.argsort(key)])
