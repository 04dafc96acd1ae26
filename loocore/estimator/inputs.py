"""Turn what the user passed into arrays, or say what is wrong with it before any work starts."""

__all__ = ["Settings", "check_coverage", "features", "labels", "row_weights", "targets"]

from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_array, validate_data

from loocore.core.linalg import Array, Indices
from loocore.estimator import memory
from loocore.estimator.space import KERNELS, Kernel


@dataclass(frozen=True)
class Settings:
    """The estimator's parameters, checked. None stands for a number that is to be tuned."""

    C: float | None
    sigma2: float | Array | None
    epsilon: float | None
    kernel: str
    widths: str
    loss: str

    @classmethod
    def of(cls, svr: Any) -> "Settings":
        """Read them from an ``AutoSVR`` that has seen X."""
        for name, allowed in {
            "kernel": ("auto", *KERNELS),
            "widths": ("auto", "shared", "per_feature"),
            "loss": ("l2", "l1"),
            "standardize": (True, False),
        }.items():
            value = getattr(svr, name)
            if np.ndim(value) or value not in allowed:
                raise ValueError(f"{name} must be one of {allowed}, not {value!r}.")
        if svr.max_seconds is not None and not _is_positive(svr.max_seconds):
            raise ValueError(f"max_seconds must be None or positive, not {svr.max_seconds!r}.")
        C, epsilon = _number("C", svr.C), _number("epsilon", svr.epsilon, zero=True)
        sigma2 = _widths(svr.sigma2, svr.n_features_in_)
        settings = cls(C, sigma2, epsilon, svr.kernel, svr.widths, svr.loss)
        if not settings.is_radial and (sigma2 is not None or svr.widths == "per_feature"):
            raise ValueError(f"The {svr.kernel} kernel has no width: leave sigma2 and widths out.")
        if sigma2 is not None and svr.widths == ("shared" if np.ndim(sigma2) else "per_feature"):
            raise ValueError(f"sigma2={svr.sigma2} contradicts widths={svr.widths!r}.")
        return settings

    @property
    def is_radial(self) -> bool:
        """Whether the kernel has a width."""
        return self.kernel == "auto" or Kernel(self.kernel).profile is not None


def _is_positive(value: Any) -> bool:
    return isinstance(value, Real) and float(value) > 0


def _number(name: str, value: Any, zero: bool = False) -> float | None:
    if isinstance(value, str) and value == "auto":
        return None
    if not (isinstance(value, Real) and (_is_positive(value) or (zero and value == 0))):
        least = "at least 0" if zero else "positive"
        raise ValueError(f"{name} must be 'auto' or a number that is {least}, not {value!r}.")
    if not np.isfinite(float(value)):
        raise ValueError(f"{name} must be finite.")
    return float(value)


def _widths(sigma2: Any, columns: int) -> float | Array | None:
    if not np.ndim(sigma2):
        return _number("sigma2", sigma2)
    widths = np.asarray(sigma2, dtype=float)
    if widths.shape != (columns,) or not (widths > 0).all():
        raise ValueError(
            f"sigma2 must be one positive number, or one for each of {columns} columns."
        )
    return widths


def features(svr: BaseEstimator, X: Any, *, training: bool) -> Array:
    """Return X as a dense array. In training record its columns, and later insist on them."""
    try:
        X = validate_data(
            svr, X, reset=training, dtype=np.float64, accept_sparse="csr", ensure_all_finite=False
        )
    except ValueError as error:
        _refuse_words(X, error)
        raise
    memory.require(
        (5 * training + sparse.issparse(X)) * X.shape[0] * X.shape[1],
        f"A table of {X.shape[0]:,} rows and {X.shape[1]:,} columns",
        "Pass fewer rows or columns.",
    )
    X = X.toarray() if sparse.issparse(X) else X
    _refuse_gaps("X", X, getattr(svr, "feature_names_in_", None))
    return np.asarray(X)


def targets(y: Any, rows: int) -> Array:
    """Return y as an array of shape (rows,) or (rows, targets)."""
    if y is None:
        raise ValueError("AutoSVR requires y to be passed, but the target y is None.")
    names = getattr(y, "columns", None)
    y = check_array(y, dtype=np.float64, ensure_2d=False, ensure_all_finite=False, input_name="y")
    if len(y) != rows:
        raise ValueError(f"X has {rows} rows, but y has {len(y)}.")
    _refuse_gaps("y", y, names)
    return np.array(y)


def row_weights(sample_weight: Any, rows: int) -> Array:
    """Return a weight for each row, of which at least three are positive."""
    weights = np.ones(rows) if sample_weight is None else np.array(sample_weight, dtype=float)
    if weights.shape != (rows,):
        raise ValueError(f"sample_weight must have shape ({rows},), not {weights.shape}.")
    _refuse_gaps("sample_weight", weights)
    if weights.min() < 0:
        raise ValueError(f"sample_weight is negative in row {np.argmax(weights < 0)}.")
    if not weights.any():
        raise ValueError("Every sample weight is zero, so there is nothing to fit.")
    if (count := np.count_nonzero(weights)) < 3:
        raise ValueError(f"Too few rows: got {count} sample(s), and leaving one out needs 3.")
    return weights


def labels(groups: Any, weights: Array) -> Indices:
    """Return each row's group as an integer. Without groups, each row is its own."""
    if groups is None:
        return np.arange(len(weights))
    names = np.asarray(groups, dtype=object)
    if names.shape != weights.shape:
        raise ValueError(f"groups must have shape {weights.shape}, not {names.shape}.")
    numbers: dict[Any, int] = {}
    for row, name in enumerate(names):
        # NaN differs from itself, and a data frame's NA cannot say.
        if name is None or not isinstance(name == name, bool | np.bool_) or name != name:
            raise ValueError(f"groups has no label in row {row}.")
        numbers.setdefault(name, len(numbers))
    codes = np.array([numbers[name] for name in names])
    if len(np.unique(codes[weights > 0])) < 2:
        raise ValueError("All rows are in one group, and leaving a group out needs at least 2.")
    return codes


def check_coverage(coverage: Any) -> float:
    """Return the coverage of an interval, as a fraction."""
    if not (_is_positive(coverage) and coverage < 1):
        raise ValueError(f"coverage must lie between 0 and 1, such as 0.9, not {coverage!r}.")
    return float(coverage)


def _refuse_words(X: Any, error: ValueError) -> None:
    """If the error is about a cell of text, say where that cell is."""
    if "could not convert string" in str(error) and np.ndim(X) == 2:
        for (row, column), cell in np.ndenumerate(np.asarray(X, dtype=object)):
            if isinstance(cell, str) and str(error).endswith(repr(cell)):
                name = X.columns[column] if hasattr(X, "columns") else column
                raise ValueError(
                    f"X contains the text {cell!r} in row {row}, column {name!r}. Drop the column, "
                    "or encode it as numbers, for example with OneHotEncoder."
                ) from error


def _refuse_gaps(name: str, values: Array, columns: Any = None) -> None:
    if np.isfinite(values).all():
        return
    row, *column = np.argwhere(~np.isfinite(values))[0].tolist()
    what = "NaN" if np.isnan(values[row, *column]) else "infinity"
    where = "".join(f", column {j if columns is None else repr(columns[j])}" for j in column)
    raise ValueError(
        f"{name} contains {what} in row {row}{where} (counting from 0). Fill it in or drop the row."
    )
