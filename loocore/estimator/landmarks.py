"""Fit many rows approximately, as a ridge regression on the kernel at a few landmark rows.

With LLᵀ the kernel of the landmarks, the features φ(z) = L⁻¹k(z) reproduce the kernel wherever one
of the two rows is a landmark. L2-SVR with no tube is ridge regression on them, so one pass over
the rows gathers all that the fit needs, and a second gives its exact left-out errors. Each pass
works in blocks, in threads or on the back end of joblib that the user has set.
"""

__all__ = ["ARRAYS", "LANDMARKS", "fit", "pick"]

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import reduce
from itertools import islice
from typing import Any

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs
from scipy import linalg
from scipy.linalg import lapack
from scipy.optimize import minimize_scalar

from loocore.core.groups import members
from loocore.core.linalg import Array, Indices, gram, product, triangular_product
from loocore.estimator import progress, threads
from loocore.estimator.data import Data
from loocore.estimator.exact import Fit
from loocore.estimator.kernels import Kernel
from loocore.estimator.machine import Machine
from loocore.estimator.memory import blocks

LANDMARKS = 2000  #: At most
ARRAYS = 16  #: An upper limit on how many landmarks × landmarks arrays a fit holds at once
_JUDGES = 2000  # rows whose left-out errors choose C; also the most that are held at once
_LARGEST_JUDGE = 0.25  # of those, in one group: a few groups alone would judge badly
_SPANNED = 1e-12  # a landmark adds nothing if the others leave this share of its k(z, z)
_LN_C_PRECISION = 0.2  # the error is flat in C over a far wider range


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
        return triangular_product(self.inverse, K.T).T


def pick(data: Data, count: int) -> Indices:
    """Return so many rows, in order, at random but for those at the ends of each feature.

    So every level of a category has a landmark, however rare it is.
    """
    order = data.shuffled()
    features = (feature[order] for feature in data.Z.T)
    ends = [[values.argmin(), values.argmax()] for values in features]
    first = np.unique(ends)[: count // 2]
    rest = np.setdiff1d(np.arange(count), first)[: count - len(first)]
    return np.sort(order[np.append(first, rest)])


def fit(
    data: Data,
    machine: Machine,
    centres: Indices,
    C_range: tuple[float, float] | None = None,
) -> Fit:
    """Return the fit on the landmark rows ``centres``, with C tuned again in ``C_range``."""
    order = data.shuffled()
    centres = order[np.isin(order, centres)]  # so that ties between pivots go by the values
    K = machine.kernel(data.Z[centres])
    # Pivoting drops the landmarks that the others span already.
    L, pivots, rank, _ = lapack.dpstrf(K, tol=_SPANNED * K.diagonal().max(), lower=True)
    L = np.tril(L[:rank, :rank])
    chosen = pivots[:rank] - 1
    inverse = lapack.dtrtri(L, lower=True)[0] if rank else L  # LAPACK refuses an empty matrix
    phi = _Features(machine.kernel, data.Z[centres[chosen]], inverse)

    parts = (data.take(order[block]) for block in blocks(len(order), max(rank, _JUDGES)))
    sums = reduce(np.add, _spread(_sums, phi, parts, "fitting all rows"))
    total = sums[0, 0]
    mean = sums[0, 1:] / total  # of (φ, y)
    centred = sums[1:, 1:] - total * np.outer(mean, mean)
    S = centred[:-1, :-1]
    Sy = centred[:-1, -1]
    shift = L @ mean[:-1]
    phi = replace(phi, shift=shift)
    data = data.with_target(data.y - mean[-1])

    if C_range and len(judges := _judges(data, order)):
        machine = replace(machine, C=_retuned(phi, S, Sy, total, data.take(judges), C_range))
    # Whitened by RRᵀ = S + I/C, the features' inner products are the entries of the hat matrix.
    R = linalg.cholesky(S + np.eye(rank) / machine.C, lower=True)
    slope = linalg.solve_triangular(R, Sy, lower=True)
    whitening = np.asfortranarray(linalg.solve_triangular(R, phi.inverse, lower=True))
    white = replace(phi, inverse=whitening)

    batches = list(_batches(data.groups))
    parts = (data.take(rows) for rows in batches)
    found = _spread(_left_out, white, parts, "leaving out", slope, total)
    residuals = np.empty(len(data.y))
    for rows, values in zip(batches, found, strict=True):
        residuals[rows] = values
    a = np.zeros(len(centres))
    a[chosen] = whitening.T @ slope
    b = float(mean[-1] - a[chosen] @ shift)
    return Fit(machine, centres, a, b, data.y + mean[-1] - residuals)


def _spread(
    work: Callable[..., Array],
    phi: _Features,
    parts: Iterator[Data],
    news: str,
    *more: Any,
) -> Iterator[Array]:
    """Yield the work's result for each part, in order.

    The parts go in rounds of one for each worker, as not every back end can stream its results.
    """
    workers = max(effective_n_jobs(None), threads.count())  # the first, if the user set a back end
    with Parallel(workers, prefer="threads") as parallel:
        while some := list(islice(parts, workers)):
            for result in parallel(delayed(work)(phi, part, *more) for part in some):
                progress.step(news)
                yield result


def _sums(phi: _Features, part: Data) -> Array:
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
    # One large group: take its sums off the whole, which are the identity, and fit again.
    pieces = [part.take(rows) for rows in blocks(len(part.y), _JUDGES)]
    own = reduce(np.add, (_sums(white, piece) for piece in pieces))
    rest = np.diag(np.append(total, np.ones(len(slope)))) - own[:-1, :-1]
    new = linalg.solve(rest, np.append(0, slope) - own[:-1, -1], assume_a="sym")
    return np.concatenate([piece.y - new[0] - white(piece.Z) @ new[1:] for piece in pieces])


def _residuals(U: Array, slope: Array, total: float, part: Data) -> Array:
    """Return r_g = (I − H_gg)⁻¹e_g for each group, given the rows' whitened features U."""
    e = part.y - product(U, slope[None])[:, 0]
    r = e / (1 - part.weights * (np.einsum("ij,ij->i", U, U) + 1 / total))
    for g in members(part.groups) if part.count < len(e) else []:
        H = (gram(U[g]) + 1 / total) * part.weights[g]
        r[g] = lapack.dgesv(np.eye(len(g)) - H, e[g])[2]
    return r


def _judges(data: Data, order: Indices) -> Indices:
    """Return the rows of some whole groups, at random; none, if the groups are too large."""
    groups, first, sizes = np.unique(data.groups[order], return_index=True, return_counts=True)
    by_turn = np.argsort(first)
    by_turn = by_turn[sizes[by_turn] <= _LARGEST_JUDGE * _JUDGES]
    chosen = groups[by_turn][sizes[by_turn].cumsum() <= _JUDGES]
    return order[np.isin(data.groups[order], chosen)]


def _retuned(
    phi: _Features, S: Array, Sy: Array, total: float, judges: Data, C_range: tuple[float, float]
) -> float:
    """Return the C with the least left-out error on the judges, for the fit to all rows."""
    values, vectors = linalg.eigh(S, driver="evd")
    U = product(phi(judges.Z), vectors.T)
    Sy = Sy @ vectors

    def error(ln_C: float) -> float:
        shrink = (values.clip(min=0) + np.exp(-ln_C)) ** -0.5
        return float(judges.weights @ abs(_residuals(U * shrink, Sy * shrink, total, judges)))

    best = minimize_scalar(error, bounds=np.log(C_range), options={"xatol": _LN_C_PRECISION})
    return float(np.exp(best.x))
