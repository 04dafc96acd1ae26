"""The way from the user's table to the rows that a predictor takes."""

__all__ = ["Guard", "Inputs", "as_table", "own_similarity"]

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.linalg import eigh

from loocore.core.kernels import check_kernel
from loocore.core.linalg import Array, Mask, gram, product
from loocore.estimator import kernels, memory
from loocore.estimator.encoding import Encoding
from loocore.estimator.settings import Settings
from loocore.tables import frames
from loocore.tables.columns import Columns
from loocore.tables.kinds import columns_of
from loocore.tables.table import Table

_COPIES = 5  # of the encoded table that a fit holds at once
_SINGLE_PRECISION = 1e-6  # a precomputed kernel may have been stored in it
_NEW = -1  # the place among the training rows of a row that is none of them
_NEARLY_ALL = 0.9  # of the rows: a column with more levels than this names the rows
_ROWS_TO_TELL = 20  # with fewer, a category may have as many levels by chance
_REACH = 3.0  # times as far from the centre as any training row, along an axis
_ROUNDING = 1e-11  # of the largest variance: an axis with less is not spanned by the rows


def as_table(X: Any, wanted: Sequence[str] | None = None) -> Table:
    """Return the table of whatever was passed. Of a frame, take the ``wanted`` columns."""
    if isinstance(X, Table):
        return X
    if type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype == float:
        return frames.of_array(X)  # the checks below take longer than to predict a row
    if frames.is_frame(X):
        return frames.of_frame(X, wanted)
    from sklearn.utils.validation import check_array

    if np.ma.isMaskedArray(X):
        X = np.ma.filled(X.astype(float if X.dtype.kind in "biuf" else object), np.nan)
    if isinstance(X, list | tuple) and np.asarray(X).dtype.kind in "SU":
        X = np.array(X, dtype=object)  # or the numbers beside a word would become words too
    X = check_array(X, dtype=None, accept_sparse="csr", ensure_all_finite=False, input_name="X")
    if sparse.issparse(X):
        _require_memory(X.shape[0], X.shape[1], copies=1)
        X = X.toarray()
    return frames.of_array(X)


@dataclass(frozen=True)
class Guard:
    """A box around the centred training rows, along their principal axes.

    Collinear features, such as spectra, fill a thin slab. The fit's slope across that slab rests on
    almost nothing, and no left-out row is far enough from the slab to show it. So a new row that
    lies well outside the box is drawn back before it is predicted.
    """

    axes: Array  #: (axes, columns) orthonormal
    limits: Array  #: (axes,)

    @classmethod
    def around(cls, Z: Array, weights: Array) -> Self:
        """Fit the box, through the smaller of the two Gram matrices."""
        rooted = Z * np.sqrt(weights)[:, None]
        is_wide = Z.shape[1] > len(Z)
        values, vectors = eigh(gram(rooted if is_wide else rooted.T), driver="evd")
        spanned = values > _ROUNDING * values[-1]
        values = values[spanned]
        axes = vectors[:, spanned].T
        if is_wide:
            axes = product(axes / np.sqrt(values)[:, None], rooted.T)
        reach = [abs(Z[rows] @ axes.T).max(axis=0) for rows in memory.blocks(*Z.shape)]
        return cls(axes, _REACH * np.max(reach, axis=0))

    def __call__(self, Z: Array) -> Array:
        """Return the nearest rows inside the box. A row that is inside stays exactly as it is."""
        along = Z @ self.axes.T
        return Z + (along.clip(-self.limits, self.limits) - along) @ self.axes


@dataclass(frozen=True)
class Inputs:
    """The columns, their encoding, and the guard on the result."""

    columns: Columns
    encoding: Encoding
    guard: Guard | None
    #: For a precomputed kernel, k(x, x) of a new row: that of all training rows, or else NaN
    own_similarity: float | None = None

    @classmethod
    def fit(cls, table: Table, weights: Array, settings: Settings) -> tuple[Self, Array]:
        """Learn from the rows of a table that have any weight. Also return the codes of all."""
        counts = weights > 0
        columns = columns_of(table.take(counts))
        _refuse_row_names(table, columns, int(counts.sum()))
        codes = columns.encode(table)
        if not settings.form.needs_raw_columns:
            is_radial = settings.form.has_width
            encoding = Encoding.fit(codes, columns, weights, settings)
            _require_memory(len(codes), len(encoding.column))
            guard = Guard.around(encoding(codes[counts]), weights[counts]) if is_radial else None
            return cls(columns, encoding, guard), codes

        _require_memory(*codes.shape)
        is_refused = np.isnan(codes)
        is_refused[:, list(columns.levels)] = True
        _refuse(table, is_refused, f"The {settings.kernel} kernel takes no text or missing value")
        if settings.form is not kernels.Precomputed:
            _refuse(table, codes < 0, "Fingerprints cannot be negative")
            return cls(columns, Encoding.as_they_are(np.full(len(columns), True)), None), codes
        check_kernel(codes, tolerance=_SINGLE_PRECISION)
        own = own_similarity(codes.diagonal()[counts])
        return cls(columns, Encoding.as_they_are(counts), None, own), codes

    def training_rows(self, codes: Array, weights: Array) -> Array:
        """Return the training rows as features."""
        Z = self.encoding(codes)
        if self.own_similarity is None:
            return Z
        return kernels.Precomputed.rows(Z, codes.diagonal(), (weights > 0).cumsum() - 1)

    def codes(self, table: Table, told: set[str] | None = None) -> Array:
        """Return the codes of a new table, and warn of new levels in columns not yet ``told``."""
        codes = self.columns.encode(table)
        if self.encoding.is_raw:
            _refuse(table, np.isnan(codes), "This model's kernel takes no missing value")
        self.columns.warn_of_levels(table, codes, set() if told is None else told)
        return codes

    def encode(self, codes: Array) -> Array:
        """Return new rows as features, wherever they lie."""
        Z = self.encoding(codes)
        if self.own_similarity is None:
            return Z
        return kernels.Precomputed.rows(Z, self.own_similarity, _NEW)

    def __call__(self, codes: Array) -> Array:
        """Return new rows as a predictor takes them, drawn back if they lie far out."""
        Z = self.encode(codes)
        return self.guard(Z) if self.guard else Z


def own_similarity(diagonal: Array) -> float:
    """Return the value on a kernel's diagonal if it is constant, and NaN if it is not."""
    is_constant = np.ptp(diagonal) <= _SINGLE_PRECISION * diagonal.max()
    return float(diagonal[0]) if is_constant else np.nan


def _require_memory(rows: int, features: int, copies: int = _COPIES) -> None:
    task = f"A table of {rows:,} rows and {features:,} columns and levels"
    memory.require(copies * rows * features, task, "Pass fewer rows, columns or levels.")


def _refuse_row_names(table: Table, columns: Columns, rows: int) -> None:
    """Refuse words that hardly repeat. Every new row would have a level never seen."""
    for column in columns:
        levels = len(column.levels)
        is_declared = column.name in table.source.nominal
        if rows >= _ROWS_TO_TELL and levels > _NEARLY_ALL * rows and not is_declared:
            raise ValueError(
                f"In X, column {column.name!r} has {levels:,} different words in {rows:,} rows, "
                "so it only names them. Drop it, or make it the index."
            )


def _refuse(table: Table, is_faulty: Mask, cause: str) -> None:
    if is_faulty.any():
        row, column = np.argwhere(is_faulty)[0]
        raise ValueError(f"{cause}, as in {table.rows(row)}, column {table.labels[column]!r}.")
