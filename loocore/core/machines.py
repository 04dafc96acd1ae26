"""Every machine in both papers, as a setting of the one :class:`~loocore.core.solver.Problem`.

============ ===== === ====================
machine      d     ε   box
============ ===== === ====================
L2-SVR       1/C   ε   none
L1-SVR       0     ε   −C ≤ a ≤ C
Bayesian SVR ρ     p   −C ≤ a ≤ C
L2-SVM       1/C   0   0 ≤ y a
L1-SVM       0     0   0 ≤ y a ≤ C
LS-SVM       1/C   0   none
============ ===== === ====================

C is one number or one for each row: a row's weight multiplies its C. For a classifier, y is ±1
and a = yα.
"""

__all__ = ["bayesian_svr", "l1_svm", "l1_svr", "l2_svm", "l2_svr", "ls_svm", "steinwart_svm"]

import numpy as np

from loocore.core.linalg import Array
from loocore.core.solver import Problem


def l2_svr(K: Array, y: Array, C: float | Array, epsilon: float) -> Problem:
    """Return Chang and Lin's (1.2)."""
    K, y, C = _checked(K, y, C, epsilon)
    return Problem(K, y, 1 / C, epsilon, -np.inf * C, np.inf * C, offset=True)


def l1_svr(K: Array, y: Array, C: float | Array, epsilon: float) -> Problem:
    """Return Chang and Lin's (3.10)."""
    K, y, C = _checked(K, y, C, epsilon)
    return Problem(K, y, 0 * C, epsilon, -C, C, offset=True)


def bayesian_svr(K: Array, y: Array, C: float, epsilon: float, beta: float) -> Problem:
    """Return the most probable fit under Chu, Keerthi and Ong's soft insensitive loss.

    The loss is zero up to p = (1 − β)ε, quadratic up to (1 + β)ε, and linear beyond.
    """
    K, y, box = _checked(K, y, C, epsilon)
    if not (epsilon > 0 and 0 < beta <= 1):
        raise ValueError(f"Bayesian SVR needs epsilon > 0 and 0 < beta <= 1: {epsilon}, {beta}.")
    return Problem(K, y, 2 * beta * epsilon / box, (1 - beta) * epsilon, -box, box, offset=False)


def l2_svm(K: Array, y: Array, C: float | Array, offset: bool = True) -> Problem:
    """Return Chang and Lin's (2.4), whose loss is the squared hinge times C/2."""
    K, y, C = _checked(K, y, C)
    return Problem(K, y, 1 / C, 0.0, *_one_sided(y, np.inf * C), offset)


def l1_svm(K: Array, y: Array, C: float | Array, offset: bool = True) -> Problem:
    """Return the classifier whose loss is the hinge times C."""
    K, y, C = _checked(K, y, C)
    return Problem(K, y, 0 * C, 0.0, *_one_sided(y, C), offset)


def ls_svm(K: Array, y: Array, C: float | Array, offset: bool = True) -> Problem:
    """Return the machine whose loss is the squared residual times C/2."""
    K, y, C = _checked(K, y, C)
    return Problem(K, y, 1 / C, 0.0, -np.inf * C, np.inf * C, offset)


def steinwart_svm(K: Array, y: Array, loss: str, lam: float, offset: bool = True) -> Problem:
    """Return Steinwart's (1), λ‖f‖² plus the mean loss, for ``loss`` "l1", "l2" or "ls".

    His coefficients are α = 2λya, and his σ² is 1/(2σ²) of (5.1).
    """
    machines = {"l1": l1_svm, "l2": l2_svm, "ls": ls_svm}
    if loss not in machines:
        raise ValueError(f"loss must be one of {list(machines)}, not {loss!r}.")
    if not lam > 0:
        raise ValueError(f"lam must be positive, not {lam}.")
    return machines[loss](K, y, (0.5 if loss == "l1" else 1) / (lam * len(y)), offset)


def _one_sided(y: Array, C: Array) -> tuple[Array, Array]:
    if (abs(y) != 1).any():
        raise ValueError("A classifier's labels y must be -1 or 1.")
    return np.where(y > 0, 0.0, -C), np.where(y > 0, C, 0.0)


def _checked(
    K: Array, y: Array, C: float | Array, epsilon: float = 0.0
) -> tuple[Array, Array, Array]:
    """Refuse what is cheap to see. :func:`~loocore.core.kernels.check_kernel` examines K."""
    K, y = np.ascontiguousarray(K, dtype=float), np.asarray(y, dtype=float)
    if y.ndim != 1 or K.shape != (y.size, y.size) or not y.size:
        raise ValueError(f"K must have shape (l, l) and y (l,), not {K.shape} and {y.shape}.")
    if not np.isfinite(y).all():
        raise ValueError(f"y is NaN or infinite in row {np.isfinite(y).argmin()}.")
    if np.shape(C) not in ((), y.shape):
        raise ValueError(f"C must be one number, or one for each row, not of shape {np.shape(C)}.")
    costs = np.full(len(y), C, dtype=float)
    if not ((costs > 0) & (costs < np.inf)).all():
        raise ValueError(f"C must be positive and finite, not {C}.")
    if not 0 <= epsilon < np.inf:
        raise ValueError(f"epsilon must be finite and at least 0, not {epsilon}.")
    return K, y, costs
