"""Find the rows that repeat each other, and give a kernel a term for what they share."""

__all__ = ["are_groups", "effect", "groups", "listed", "pooled", "settings"]

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from math import ceil

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from loocore.core.linalg import Array, Indices, gram
from loocore.estimator.data import Data
from loocore.estimator.kernels import Kernel, RadialTerm, Term
from loocore.tables.table import RowNames

_MOST_ROWS = 5000  # with more, comparing all pairs is too dear, and rows are compared in regions
_REGION = 1000  # rows at most
_DIVISIONS = 3  # into regions: repeats that one division parts, another keeps together
_PROBES = 5  # regions, which tell whether the others are worth searching
_CLOSE = 0.05  # a near repeat is this much closer than the rows beyond it, and than the spread
_LARGEST = 50  # rows in a clump
_SHARE = 0.1  # of the rows: fewer near repeats may be chance, and do little harm
_ROUNDING = 1e-12  # of the mean squared distance: all below it are alike
_MOST_LISTED = 100  # sets of repeats
_CLUMPS_PER_CLASS = 2  # one to leave out, and one to learn from; numbers count as one class
_FEW_LEVELS = 10  # a design has fewer in each column of numbers
_FILLED = 0.5  # and its rows fill this share of all combinations of those levels
_REACH = 1e-3  # of the features' variance: the repeat effect's σ², which ends where repeats do
_HEIGHT = 0.1  # the start of its height, which is about that of the noise

Products = Callable[[Array], Array]  # from some rows to the matrix of their inner products


def groups(
    Z: Array, weights: Array, columns: Indices, kernel: Kernel | None, classes: int, targets: Array
) -> Indices:
    """Return a label for each row, which its repeats share. A kernel, if given, compares the rows.

    In a design with few levels every row has its own, as new rows will fall on those levels too.
    So it has if there are too few clumps for each class to keep one when another is left out.
    Repeats that agree in all their ``targets`` are copies, and share a label even in a design.
    """
    labels = np.arange(len(Z))
    counted = np.flatnonzero(weights)
    Z = Z[counted]
    features = Z[:, : len(columns)]
    distinct, clumps = _equal(features)
    if len(Z) <= _MOST_ROWS:
        near = _near(Z, [np.arange(len(Z))], kernel or gram)
        clumps = clumps if near is None else near
    elif (near := _near(Z[distinct], _regions(features[distinct]), kernel or gram)) is not None:
        clumps = near[clumps]
    first = np.unique(clumps, return_index=True)[1]
    fewest = _CLUMPS_PER_CLASS * classes
    if not fewest <= len(first) < len(Z):
        return labels
    counted_targets = targets[:, counted]
    # Classes agree by chance.
    are_copies = classes == 1 and (counted_targets == counted_targets[:, first[clumps]]).all()
    if are_copies or not _is_design(Z, columns, len(first)):
        labels[counted] = counted[first[clumps]]
    return labels


def listed(labels: Indices, names: RowNames) -> list[str]:
    """Name the rows of each set of repeats, up to a limit."""
    shared = np.flatnonzero(np.bincount(labels) > 1)[:_MOST_LISTED]
    sets = (np.flatnonzero(labels == label)[:_LARGEST] for label in shared)
    return [f"{names.word}s " + ", ".join(str(names.labels[i]) for i in rows) for rows in sets]


def are_groups(data: Data) -> bool:
    """Tell whether the rows of each group are repeats, as they are unless the user named it."""
    _, first, which = np.unique(data.groups, return_index=True, return_inverse=True)
    within = np.average(((data.Z - data.Z[first[which]]) ** 2).sum(axis=1), weights=data.weights)
    return bool(within <= 2 * _CLOSE**2 * data.variance)  # two rows are 2 variances apart


def settings(data: Data) -> Indices:
    """Return a label from 0 for each row, which its repeats share, whatever the groups are."""
    if data.count < len(data.y) and are_groups(data):
        return np.unique(data.groups, return_inverse=True)[1]
    return _equal(data.Z)[1]


def effect(data: Data) -> tuple[Term, ...]:
    """Return a term of very short range, if the rows can tell it from the noise.

    To a new setting it is noise, and to a known one it lends the earlier results. It takes repeats
    to tell the two apart, or unequal weights, which stand for repeats.
    """
    if settings(data).max() + 1 == len(data.y) and not np.ptp(data.weights):
        return ()
    sigma2 = np.full(data.Z.shape[1], _REACH * data.variance)
    return (RadialTerm("rbf", sigma2, _HEIGHT, tuned=("height",)),)


def pooled(data: Data) -> Data:
    """Give one of each group's equal rows their mean target and all their weight.

    The others get no weight. For a ridge machine that changes neither the fit nor a left-out fit.
    """
    rows = np.flatnonzero(data.weights)
    first, which = _equal(np.column_stack([data.groups[rows], data.Z[rows]]))
    weights = np.zeros(len(data.y))
    y = data.y.copy()
    weights[rows[first]] = np.bincount(which, data.weights[rows])
    y[rows[first]] = np.bincount(which, (data.weights * y)[rows]) / weights[rows[first]]
    return replace(data, y=y, weights=weights)


def _equal(rows: Array) -> tuple[Indices, Indices]:
    """Return the first of each set of equal rows, and each row's set."""
    rows = np.ascontiguousarray(rows + 0.0)  # −0 becomes 0
    as_bytes = rows.view(f"V{rows[0].nbytes}").ravel()
    return np.unique(as_bytes, return_index=True, return_inverse=True)[1:]


def _regions(features: Array) -> list[Indices]:
    """Halve the rows across random directions until few are left, and do so afresh a few times."""
    rng = np.random.default_rng(0)
    regions = []
    for _ in range(_DIVISIONS):
        parts = [np.arange(len(features))]
        while len(parts[0]) > _REGION:
            along = features @ rng.standard_normal(features.shape[1])
            in_order = (rows[np.argsort(along[rows])] for rows in parts)
            parts = [half for rows in in_order for half in np.array_split(rows, 2)]
        regions += parts
    return regions


def _near(Z: Array, regions: list[Indices], products: Products) -> Indices | None:
    """Return the clumps of rows that are close within some region, unless few rows are in one."""
    spacing = len(Z) // len(regions[0])
    spaced = _squares(products(Z[::spacing]))
    spread = spaced.mean()

    @cache
    def pairs_in(k: int) -> Indices:
        rows = regions[k]
        squares = spaced if len(regions) == 1 else _squares(products(Z[rows]))
        return rows[_pairs(squares, spread, Z.shape[1])]

    probes = range(0, len(regions), ceil(len(regions) / _PROBES))
    repeated = sum(len(np.unique(pairs_in(k)[0])) for k in probes)
    if repeated < _SHARE * sum(len(regions[k]) for k in probes):
        return None
    i, j = np.hstack([pairs_in(k) for k in range(len(regions))])
    links = sparse.coo_array((np.ones(len(i)), (i, j)), shape=(len(Z), len(Z)))
    return np.asarray(connected_components(links, directed=False)[1])


def _squares(G: Array) -> Array:
    """Return the squared distances between rows with these inner products, in their memory."""
    lengths = G.diagonal().copy()
    G *= -2
    G += lengths[:, None]
    G += lengths
    return G


def _pairs(squares: Array, spread: float, features: int) -> Indices:
    """Return each row that has near repeats, above each of those, in shape (2, pairs)."""
    squares.clip(_ROUNDING * spread, np.inf, out=squares)
    candidates = np.flatnonzero(np.count_nonzero(squares < _CLOSE**2 * spread, axis=1) > 1)
    nearest = np.sort(squares[candidates], axis=1)[:, 1 : _LARGEST + 1]
    gap = _CLOSE ** (4 if features == 1 else 2)  # on a line, chance makes more close pairs
    inside = nearest[:, :-1] < gap * np.minimum(nearest[:, 1:], spread)
    reach = np.where(inside, nearest[:, :-1], 0).max(axis=1, initial=0)
    i, j = np.nonzero(squares[candidates] <= reach[:, None])
    return np.array([candidates[i], j])


def _is_design(Z: Array, columns: Indices, clumps: int) -> bool:
    combinations = 1
    for column in np.unique(columns):
        features = Z[:, np.flatnonzero(columns == column)]
        levels = len(np.unique(features, axis=0))
        is_category = levels <= features.shape[1]
        combinations *= levels
        if (levels >= _FEW_LEVELS and not is_category) or clumps < _FILLED * combinations:
            return False
    return True
