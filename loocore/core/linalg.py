"""The bordered matrix M = [[H, 1], [1ᵀ, 0]] of (2.9), through one Cholesky factor of H.

A symmetric array in C order is its own transpose in Fortran order, so handing ``H.T`` to
LAPACK copies nothing. Large products go through SciPy's BLAS as the factorisations do: NumPy
ships a second copy, and the threads of the two fight for the cores when calls alternate.
"""

__all__ = [
    "Array",
    "Bordered",
    "Indices",
    "Mask",
    "factorise",
    "gram",
    "product",
    "subtract_outer",
    "times",
    "triangular_product",
]

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import blas, lapack

from loocore.core.lapack import call

Array = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]

_UNTHREADED = 2**18  # multiplications: OpenBLAS threads none of fewer, and NumPy calls it quicker
_BLOCK = 64  # rows that are transposed at a time, to stay in the cache
_ABOVE = ~np.tri(_BLOCK, dtype=bool)


@dataclass(frozen=True)
class Bordered:
    """A factorised M. Without an offset there is no border, and M is H."""

    cholesky: Array
    border: Array | None  #: H⁻¹1

    def solve(self, p: Array, total: float = 0.0) -> tuple[Array, float]:
        """Return the a and b with Ha + b = p and Σa = ``total`` (or b = 0, if no offset)."""
        a = lapack.dpotrs(self.cholesky, p, lower=True)[0]
        if self.border is None:
            return a, 0.0
        b = (a.sum() - total) / self.border.sum()
        return a - b * self.border, float(b)

    def whiten(self, P: Array) -> Array:
        """Return L⁻¹P, where H = LLᵀ."""
        return _by_triangle("dtrsm", self.cholesky, np.array(P, dtype=float, order="F"))

    def inverse(self) -> Array:
        """Return the block of M⁻¹ that stands where H does in M."""
        Q = self.cholesky.copy(order="F")
        call("dpotri", b"L", len(Q), Q, len(Q))
        if self.border is not None:
            Q = blas.dsyr(-1 / self.border.sum(), self.border, a=Q, lower=True, overwrite_a=True)
        return _mirror(Q)

    def whitening(self, overwrite: bool = False) -> Array:
        """Return L⁻¹. With ``overwrite`` it takes the factor's memory, which is of no more use."""
        inverse = self.cholesky if overwrite else self.cholesky.copy(order="F")
        call("dtrtri", b"L", b"N", len(inverse), inverse, len(inverse))
        for j in range(0, len(inverse), _BLOCK):  # LAPACK leaves the other triangle as it was
            columns = inverse[:, j : j + _BLOCK]
            columns[:j] = 0
            columns[j : j + _BLOCK] = np.tril(columns[j : j + _BLOCK])
        return inverse

    def inverse_root(self, overwrite: bool = False) -> Array:
        """Return a V such that VVᵀ is :meth:`inverse`, in half the operations."""
        V = self.whitening(overwrite)
        if self.border is not None:  # project the whitened ones away
            V = blas.dger(-1 / self.border.sum(), V.sum(axis=1), self.border, a=V, overwrite_a=True)
        return V.T


def factorise(K: Array, rows: Indices, d: Array, offset: bool, overwrite: bool = False) -> Bordered:
    """Factorise M for H = K[rows, rows] + diag(d). With ``overwrite``, K may be lost."""
    if len(rows) < len(K):
        H = K.take(rows, axis=0).take(rows, axis=1)
    else:
        H = K if overwrite else K.copy()
    H.flat[:: len(H) + 1] += d
    cholesky = H.T
    if call("dpotrf", b"L", len(H), cholesky, len(H)):
        raise np.linalg.LinAlgError(
            "K + I/C is not positive definite: K is no kernel, or C is too large for its precision."
        )
    border = lapack.dpotrs(cholesky, np.ones(len(H)), lower=True)[0] if offset else None
    return Bordered(cholesky, border)


def times(K: Array, a: Array) -> Array:
    """Return Ka for a symmetric K, reading half of it."""
    return np.asarray(blas.dsymv(1.0, K.T, a))


def product(A: Array, B: Array) -> Array:
    """Return ABᵀ."""
    (m, k), n = A.shape, len(B)
    if B.shape != (n, k):
        raise ValueError(f"Rows of {k} numbers cannot be multiplied with those of shape {B.shape}.")
    if m * n * k < _UNTHREADED:
        return np.matmul(A, B.T, dtype=float)
    A, is_A_turned = _in_fortran_order(A)
    B, is_B_turned = _in_fortran_order(B)
    turns = (b"T" if is_B_turned else b"N", b"N" if is_A_turned else b"T")
    C = np.empty((n, m), order="F")  # BAᵀ
    call("dgemm", *turns, n, m, k, 1.0, B, len(B), A, len(A), 0.0, C, n)
    return C.T


def gram(Z: Array) -> Array:
    """Return ZZᵀ, in half the operations of a general product."""
    l, k = Z.shape
    if not Z.size:
        return np.zeros((l, l))
    Z, is_turned = _in_fortran_order(Z)
    G = np.empty((l, l), order="F")
    call("dsyrk", b"L", b"T" if is_turned else b"N", l, k, 1.0, Z, len(Z), 0.0, G, l)
    return _mirror(G)


def _in_fortran_order(A: Array) -> tuple[Array, bool]:
    """Return A or its transpose, whichever needs no copy, and whether it is the transpose."""
    is_turned = not A.flags.f_contiguous
    return np.asfortranarray(A.T if is_turned else A, dtype=float), is_turned


def triangular_product(L: Array, P: Array) -> Array:
    """Return LP for a lower triangular L, in the memory of P if that is in Fortran order."""
    return _by_triangle("dtrmm", np.asfortranarray(L), np.asfortranarray(P))


def _by_triangle(routine: str, L: Array, P: Array) -> Array:
    """Overwrite P with LP or L⁻¹P."""
    l = len(L)
    if len(P) != l:
        raise ValueError(f"A triangle of {l} rows cannot act on {len(P)}.")
    if P.size:
        call(routine, b"L", b"L", b"N", b"N", l, P.size // l, 1.0, L, l, P, l)
    return P


def subtract_outer(G: Array, u: Array, a: Array) -> Array:
    """Return G − (uaᵀ + auᵀ)/2, in the memory of the symmetric G."""
    left, right = np.array([u, a]).T, np.array([a, u]).T
    return np.asarray(blas.dgemm(-0.5, left, right, 1.0, G.T, trans_b=True, overwrite_c=True).T)


def _mirror(A: Array) -> Array:
    """Copy the lower triangle of a Fortran array over its upper one; return it in C order."""
    for i in range(0, len(A), _BLOCK):
        j = min(i + _BLOCK, len(A))
        np.copyto(A[i:j, i:j], A[i:j, i:j].T, where=_ABOVE[: j - i, : j - i])
        A[i:j, j:] = A[j:, i:j].T
    return A.T
