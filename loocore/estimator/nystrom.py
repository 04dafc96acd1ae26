"""Fit many rows approximately, as a ridge regression on the kernel at a few landmark rows.

With LLᵀ the kernel of the landmarks, the features φ(z) = L⁻¹k(z) reproduce the kernel wherever one
of the two rows is a landmark. L2-SVR with no tube is ridge regression on them, so one pass over
the rows gathers all that the fit needs, and a second gives its exact left-out errors. Each pass
works in blocks, on joblib's current back end.
"""

__all__ = ["ARRAYS", "LANDMARKS", "fit"]

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from scipy import linalg
from scipy.linalg import blas, lapack
from scipy.optimize import minimize_scalar

from loocore.core.kernels import linear
from loocore.core.linalg import Array, Indices, gram
from loocore.core.loo import members
from loocore.estimator.memory import blocks
from loocore.estimator.model import Fit
from loocore.estimator.sampling import shuffled
from loocore.estimator.space import Data, Kernel, Parameters

LANDMARKS = 2000  #: At most
ARRAYS = 16  #: An upper limit on how many landmarks × landmarks arrays a fit holds at once
_JUDGES = 2000  # rows whose left-out errors choose C; also the most that are held at once


@dataclass(frozen=True)
class _Features:
    """The map φ(z) = L⁻¹(k(z) − shift), given the inverse of the lower triangular L."""

    kernel: Kernel
    landmarks: Array
    inverse: Array
    shift: Array | float = 0.0

    def __call__(self, Z: Array) -> Array:
        K = self.kernel(Z, self.landmarks)
        K -= self.shift
        return np.asarray(blas.dtrmm(1.0, self.inverse, K.T, lower=True, overwrite_b=True).T)


def fit(
    data: Data,
    parameters: Parameters,
    landmarks: int,
    C_range: tuple[float, float] | None,
    progress: Callable[[str], None] = lambda stage: None,
) -> Fit:
    """Return the fit on so many landmarks, with C tuned again within ``C_range`` if given."""
    order, kernel = shuffled(data), parameters.kernel
    centres = data.take(order[:landmarks])
    K = kernel(centres.Z)
    # Pivoting drops the landmarks that the others span already.
    L, pivots, rank, _ = lapack.dpstrf(K, tol=1e-12 * K.diagonal().max(), lower=True)
    L, chosen = np.tril(L[:rank, :rank]), pivots[:rank] - 1
    phi = _Features(kernel, centres.Z[chosen], _inverted(L))

    parts = (data.take(order[block]) for block in blocks(len(order), max(rank, _JUDGES)))
    moments = reduce(np.add, _spread(_moments, phi, parts, lambda: progress("fitting all rows")))
    total, mean = moments[0, 0], moments[0, 1:] / moments[0, 0]  # of (φ, y)
    centred = moments[1:, 1:] - total * np.outer(mean, mean)
    S, Sy, phi = centred[:-1, :-1], centred[:-1, -1], replace(phi, shift=L @ mean[:-1])
    data = replace(data, y=data.y - mean[-1])

    C = parameters.C
    if C_range and len(judges := _judges(data, order)):
        C = _retuned(phi, S, Sy, total, data.take(judges), C_range)
    # Whitened by RRᵀ = S + I/C, the features' inner products are the entries of the hat matrix.
    R = linalg.cholesky(S + np.eye(rank) / C, lower=True)
    slope = linalg.solve_triangular(R, Sy, lower=True)
    white = replace(
        phi, inverse=np.asfortranarray(linalg.solve_triangular(R, phi.inverse, lower=True))
    )

    batches, residuals = list(_batches(data.groups)), np.empty(len(data.y))
    parts = (data.take(rows) for rows in batches)
    found = _spread(_left_out, white, parts, lambda: progress("leaving out"), slope, total)
    for rows, values in zip(batches, found, strict=True):
        residuals[rows] = values
    a = np.zeros(len(centres.y))
    a[chosen] = white.inverse.T @ slope
    b = float(mean[-1] - a[chosen] @ (L @ mean[:-1]))
    return Fit(replace(parameters, C=C), centres, a, b, data.y + mean[-1] - residuals, None, 1.0)


def _inverted(L: Array) -> Array:
    return np.asarray(lapack.dtrtri(L, lower=True)[0])


def _spread(
    work: Callable[..., Array],
    phi: _Features,
    parts: Iterator[Data],
    progress: Callable[[], None],
    *more: Any,
) -> Iterator[Array]:
    """Yield the work's result for each part, in order."""
    for result in Parallel(return_as="generator")(
        delayed(work)(phi, part, *more) for part in parts
    ):
        progress()
        yield result


def _moments(phi: _Features, part: Data) -> Array:
    """Return Σ w vvᵀ for v = (1, φ, y)."""
    V = np.column_stack([np.ones(len(part.y)), phi(part.Z), part.y])
    V *= np.sqrt(part.weights)[:, None]
    return gram(V.T)


def _batches(groups: Indices) -> Iterator[Indices]:
    """Deal the rows into batches of whole groups. A group too large for one is alone in its own."""
    order = np.argsort(groups, kind="stable")
    ends = np.unique(groups, return_counts=True)[1].cumsum()
    start = 0
    while start < len(order):
        first, last = np.searchsorted(ends, [start, start + _JUDGES], side="right")
        end = ends[max(first, last - 1)]
        yield order[start:end]
        start = end


def _left_out(white: _Features, part: Data, slope: Array, total: float) -> Array:
    """Return the left-out residuals of a batch."""
    if len(part.y) <= _JUDGES:
        return _residuals(white(part.Z), slope, total, part)
    # One large group: take its moments off the whole, which are the identity, and fit again.
    pieces = [part.take(rows) for rows in blocks(len(part.y), _JUDGES)]
    own = reduce(np.add, (_moments(white, piece) for piece in pieces))
    rest = np.diag(np.append(total, np.ones(len(slope)))) - own[:-1, :-1]
    new = linalg.solve(rest, np.append(0, slope) - own[:-1, -1], assume_a="sym")
    return np.concatenate([piece.y - new[0] - white(piece.Z) @ new[1:] for piece in pieces])


def _residuals(U: Array, slope: Array, total: float, part: Data) -> Array:
    """Return r_g = (I − H_gg)⁻¹e_g for each group, given the rows' whitened features U."""
    e = part.y - linear(U, slope[None])[:, 0]
    r = e / (1 - part.weights * (np.einsum("ij,ij->i", U, U) + 1 / total))
    for g in members(part.groups) if part.count < len(e) else []:
        H = (linear(U[g]) + 1 / total) * part.weights[g]
        r[g] = lapack.dgesv(np.eye(len(g)) - H, e[g])[2]
    return r


def _judges(data: Data, order: Indices) -> Indices:
    """Return the rows of some whole groups, at random; none, if the groups are too large."""
    groups, first, sizes = np.unique(data.groups[order], return_index=True, return_counts=True)
    by_turn = np.argsort(first)
    by_turn = by_turn[sizes[by_turn] <= _JUDGES // 4]
    chosen = groups[by_turn][sizes[by_turn].cumsum() <= _JUDGES]
    return order[np.isin(data.groups[order], chosen)]


def _retuned(
    phi: _Features, S: Array, Sy: Array, total: float, judges: Data, C_range: tuple[float, float]
) -> float:
    """Return the C with the least left-out error on the judges, for the fit to all rows."""
    values, vectors = linalg.eigh(S, driver="evd")
    U, Sy = linear(phi(judges.Z), vectors.T), Sy @ vectors

    def error(ln_C: float) -> float:
        shrink = (values.clip(min=0) + np.exp(-ln_C)) ** -0.5
        return float(judges.weights @ abs(_residuals(U * shrink, Sy * shrink, total, judges)))

    return float(np.exp(minimize_scalar(error, bounds=np.log(C_range), options={"xatol": 0.2}).x))
