r"""Kernel matrices, and their contraction with the gradient of a criterion.

A radial kernel is :math:`K = \varphi(r^2)` with
:math:`r^2 = \sum_k (x_k - x'_k)^2 / \sigma_k^2`. Its ``sigma2`` is one number, as in (5.1), or
one for each feature.
"""

__all__ = [
    "PROFILES",
    "Radial",
    "check_kernel",
    "lifted",
    "linear",
    "paired",
    "polynomial",
    "radial",
    "rbf",
    "tanimoto",
]

from collections.abc import Callable
from dataclasses import dataclass
from math import sqrt

import numpy as np
from scipy.linalg import lapack

from loocore.core.linalg import Array, product

# Each profile returns φ(r²) and the slope −2φ′(r²), and overwrites r², which rounding may have made
# negative. Exponents stop at −_FAR, where K is zero for every purpose, because arithmetic on
# subnormal numbers is slow.
_FAR = 80.0


def _exponent(r2: Array, factor: float) -> Array:
    """Return −√(factor · r²)."""
    r = np.sqrt(r2.clip(0, _FAR**2 / factor, out=r2), out=r2)
    return np.multiply(r, -sqrt(factor), out=r)


def _rbf(r2: Array) -> tuple[Array, Array]:
    """φ = exp(−r²/2)."""
    r2.clip(0, 2 * _FAR, out=r2)
    r2 *= -0.5
    K = np.exp(r2, out=r2)
    return K, K


def _matern32(r2: Array) -> tuple[Array, Array]:
    """φ = (1 + t) exp(−t), with t = √3 r."""
    minus_t = _exponent(r2, 3)
    decay = np.exp(minus_t)
    K = np.subtract(1, minus_t, out=minus_t)
    K *= decay
    slope = np.multiply(decay, 3, out=decay)
    return K, slope


def _matern52(r2: Array) -> tuple[Array, Array]:
    """φ = (1 + t + t²/3) exp(−t), with t = √5 r."""
    minus_t = _exponent(r2, 5)
    decay = np.exp(minus_t)
    first_terms = (1 - minus_t) * decay
    K = first_terms + minus_t**2 / 3 * decay
    slope = np.multiply(first_terms, 5 / 3, out=first_terms)
    return K, slope


PROFILES: dict[str, Callable[[Array], tuple[Array, Array]]] = {
    "rbf": _rbf,
    "matern32": _matern32,
    "matern52": _matern52,
}


@dataclass(frozen=True)
class Radial:
    """A radial kernel matrix, with what it takes to differentiate it."""

    K: Array
    slope: Array  #: −2φ′(r²)
    scaled: Array  #: The rows of X, centred and divided by σ

    def contract(self, W: Array) -> Array:
        """Return ⟨W, ∂K/∂ln σ_k²⟩ for every feature k; for one shared width, take their sum.

        W is symmetric, and K must be the kernel of X with itself. Expanding the square in
        ∂K_ij/∂ln σ_k² = slope_ij (z_ik − z_jk)²/2 leaves a single matrix product.
        """
        V = W * self.slope
        Z = self.scaled
        np.fill_diagonal(V, 0)  # it would cancel below, and take digits with it
        sums = product(V, np.vstack([np.ones(len(Z)), Z.T]))
        return np.asarray(np.einsum("ik,ik->k", Z, sums[:, :1] * Z - sums[:, 1:]))

    def push(self, a: Array) -> Array:
        """Return (∂K/∂ln σ_k²)a, as a column for every feature k, by the same expansion."""
        Z = self.scaled
        squares = Z**2
        sums = product(self.slope, np.vstack([a, Z.T * a, squares.T * a]))
        k = Z.shape[1]
        plain, first, second = sums[:, :1], sums[:, 1 : 1 + k], sums[:, 1 + k :]
        return np.asarray((squares * plain + second) / 2 - Z * first)


def lifted(Z: Array) -> Array:
    """Return (z, ‖z‖², 1) for each row, whose product with :func:`paired` z′ is ‖z − z′‖²."""
    rows = np.empty((len(Z), Z.shape[1] + 2))
    rows[:, :-2] = Z
    rows[:, -2] = np.vecdot(Z, Z)
    rows[:, -1] = 1
    return rows


def paired(Z: Array) -> Array:
    """Return (−2z, 1, ‖z‖²) for each row."""
    return np.column_stack([-2 * Z, np.ones(len(Z)), np.vecdot(Z, Z)])


def radial(name: str, X: Array, sigma2: float | Array, X2: Array | None = None) -> Radial:
    """Evaluate one of ``PROFILES`` between the rows of X and those of X2 (by default, X)."""
    centre = (X if X2 is None else X2).mean(axis=0)
    sigma = np.sqrt(sigma2)
    Z = (X - centre) / sigma
    Z2 = Z if X2 is None else (X2 - centre) / sigma
    r2 = product(lifted(Z), paired(Z2))
    if X2 is None:
        np.fill_diagonal(r2, 0)
    return Radial(*PROFILES[name](r2), Z)


def rbf(X: Array, sigma2: float | Array, X2: Array | None = None) -> Array:
    """Return the kernel (5.1), exp(−‖x − x′‖²/(2σ²))."""
    return radial("rbf", X, sigma2, X2).K


def linear(X: Array, X2: Array | None = None) -> Array:
    """Return x·x′."""
    return product(X, X if X2 is None else X2)


def polynomial(X: Array, degree: int, X2: Array | None = None) -> Array:
    """Return (x·x′ + 1) to the power ``degree``."""
    return (linear(X, X2) + 1) ** degree


def tanimoto(X: Array, X2: Array | None = None) -> Array:
    """Return x·x′/(‖x‖² + ‖x′‖² − x·x′), and 1 between two rows of zeros.

    For fingerprints of bits, this is the share that both have among the bits that either has.
    """
    X2 = X if X2 is None else X2
    both = linear(X, X2)
    either = (X**2).sum(axis=1)[:, None] + (X2**2).sum(axis=1) - both
    return np.asarray(np.divide(both, either, out=np.ones_like(both), where=either > 0))


def check_kernel(K: Array, tolerance: float = 1e-10) -> None:
    """Raise a ValueError unless K is finite, symmetric and positive semidefinite.

    Entries may be off by ``tolerance`` times the largest of them.
    """
    if K.ndim != 2 or K.shape[0] != K.shape[1]:
        raise ValueError(f"A kernel matrix must be square, but its shape is {K.shape}.")
    if not np.isfinite(K).all():
        i, j = np.argwhere(~np.isfinite(K))[0]
        raise ValueError(f"The kernel matrix is NaN or infinite in row {i}, column {j}.")
    slack = tolerance * (abs(K).max() or 1)
    if abs(K - K.T).max() > slack:
        i, j = np.unravel_index(abs(K - K.T).argmax(), K.shape)
        raise ValueError(f"A kernel matrix must be symmetric, but K[{i}, {j}] != K[{j}, {i}].")
    if lapack.dpotrf(K + len(K) * slack * np.eye(len(K)))[1]:
        raise ValueError("The matrix is no kernel: it is not positive semidefinite.")
