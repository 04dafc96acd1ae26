"""Where the machine works: the rows in standard units, and the kernel between them."""

__all__ = ["KERNELS", "TREND", "Data", "Kernel", "Parameters", "Scaling", "moments"]

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from loocore.core import kernels
from loocore.core.linalg import Array, Indices, Mask
from loocore.core.machines import l1_svr, l2_svr
from loocore.core.solver import Problem

KERNELS = (
    *kernels.PROFILES,
    *(f"{name}+linear" for name in kernels.PROFILES),
    *("linear", "tanimoto", "precomputed"),
)
TREND = 0.3  #: The variance of the "+linear" term, where the radial term has 1


def moments(X: Array, weights: Array) -> tuple[Array, Array]:
    """Return the weighted mean and standard deviation of each column; 0 if only rounding varies."""
    X, weights = X[weights > 0], weights[weights > 0]
    low, width = X.min(axis=0), np.ptp(X, axis=0)
    varies = width > 8 * np.spacing(abs(low))
    unit = (X - low) / np.where(varies, width, np.inf)  # in [0, 1], so no square overflows
    mean = np.average(unit, axis=0, weights=weights)
    variance = np.average((unit - mean) ** 2, axis=0, weights=weights)
    return low + width * mean, width * np.sqrt(variance)


@dataclass(frozen=True)
class Scaling:
    """The map from the user's X to the Z that the kernel sees."""

    used: Mask  #: The columns that are kept
    centre: Array
    scale: Array

    @classmethod
    def fit(cls, X: Array, weights: Array, kernel: str, standardize: bool) -> Self:
        """Centre the columns and drop the constant ones, unless the kernel needs X as it is."""
        zeros, ones = np.zeros(X.shape[1]), np.ones(X.shape[1])
        if kernel in ("tanimoto", "precomputed"):
            return cls(weights > 0 if kernel == "precomputed" else ones > 0, zeros, ones)
        centre, deviation = moments(X, weights)
        # With no column that varies, one that is scaled to zero stands for them all.
        used = deviation > 0 if deviation.any() else np.arange(X.shape[1]) == 0
        scale = np.where(deviation > 0, deviation if standardize else 1, np.inf)
        return cls(used, centre, scale)

    def __call__(self, X: Array) -> Array:
        """Return Z."""
        return (X.compress(self.used, axis=1) - self.centre[self.used]) / self.scale[self.used]


@dataclass(frozen=True)
class Data:
    """The training rows of one target, in standard units."""

    Z: Array  #: The scaled features, or the precomputed kernel
    y: Array
    weights: Array
    groups: Indices  #: Rows with one label are left out together

    def take(self, rows: Indices | Mask | slice) -> "Data":
        """Return some of the rows."""
        return Data(self.Z[rows], self.y[rows], self.weights[rows], self.groups[rows])

    @cached_property
    def count(self) -> int:
        """The number of groups."""
        return len(np.unique(self.groups))

    @cached_property
    def measurements(self) -> int:
        """The number of rows, where those of one group with the very same target count once."""
        return len(np.unique(self.groups + 1j * self.y))  # each pair as one complex number

    @property
    def variance(self) -> float:
        """The total variance of the columns of Z, or 1 if none varies."""
        return float((moments(self.Z, self.weights)[1] ** 2).sum()) or 1.0


@dataclass(frozen=True)
class Kernel:
    """One of ``KERNELS``, with its parameters."""

    name: str
    sigma2: float | Array = np.nan  #: For a radial kernel: one width, or one for each column of Z
    trend: float = 0.0  #: The weight of z·z′ in a "+linear" kernel

    @property
    def profile(self) -> str | None:
        """The name of the radial part, if there is one."""
        name = self.name.removesuffix("+linear")
        return name if name in kernels.PROFILES else None

    def __call__(self, Z: Array, Z2: Array | None = None) -> Array:
        """Return the matrix between the rows of Z and those of Z2 (by default, Z)."""
        return self.with_derivative(Z, Z2)[0]

    def with_derivative(
        self, Z: Array, Z2: Array | None = None
    ) -> tuple[Array, kernels.Radial | None]:
        """Return the matrix, and for a radial kernel the means to differentiate it."""
        if self.name == "precomputed":
            return Z, None
        if self.profile is None:
            return (kernels.linear if self.name == "linear" else kernels.tanimoto)(Z, Z2), None
        radial = kernels.radial(self.profile, Z, self.sigma2, Z2)
        if not self.trend:
            return radial.K, radial
        K = kernels.linear(self.trend * Z, Z if Z2 is None else Z2)
        K += radial.K
        return K, replace(radial, K=K)

    def diagonal(self, Z: Array) -> Array:
        """Return k(z, z) for each row; for a precomputed kernel, each training row."""
        if self.name == "precomputed":
            return Z.diagonal()
        squares = np.einsum("ij,ij->i", Z, Z)
        return squares if self.name == "linear" else 1 + self.trend * squares


@dataclass(frozen=True)
class Parameters:
    """All that there is to tune, in standard units."""

    kernel: Kernel
    loss: str
    C: float
    epsilon: float

    def problem(self, K: Array, data: Data) -> Problem:
        """Return the machine on these rows, whose weights multiply C."""
        machine = l1_svr if self.loss == "l1" else l2_svr
        return machine(K, data.y, self.C * data.weights, self.epsilon)
