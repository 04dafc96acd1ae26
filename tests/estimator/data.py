"""The small problem that most tests of the estimator share."""

import numpy as np


def base(rows=200, seed=0):
    """Two features that matter, one that does not, and noise of standard deviation 0.1."""
    rng = np.random.default_rng(seed)
    X = rng.uniform(-2, 2, (rows, 3))
    return X, np.sin(2 * X[:, 0]) + 0.5 * X[:, 1] ** 2 + 0.1 * rng.standard_normal(rows)


def rmse(predicted, observed):
    return np.sqrt(np.mean((predicted - observed) ** 2))


def close(first, second, tolerance):
    np.testing.assert_allclose(first, second, rtol=0, atol=tolerance)


X, y = base()
X_test, y_test = base(1000, 1)
