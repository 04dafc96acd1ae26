"""The span S² of a row with the noise term: the variance of its error, up to a factor."""

__all__ = ["Spans"]

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.linalg import inv

from loocore.core.groups import members
from loocore.core.linalg import Array, Bordered, factorise, triangular_product
from loocore.estimator.kernels import Function, Kernel
from loocore.estimator.model import Model

_LEAST_NOISE = 1e-6  # of the kernel's size: with less, S² is lost in rounding
_ROWS = 256  # that are taken at a time: enough for a matrix product to run at its full speed


@dataclass(frozen=True)
class Spans:
    """The spans of the plain machine's kernel, from all the model's centres."""

    kernel: Kernel
    centres: Array
    M: Bordered
    noise: float  #: 1/C for a row of the usual weight
    left_out: Array  #: S² of each centre, from the centres outside its group

    @classmethod
    def of(cls, model: Model) -> Self:
        """Factorise once."""
        centres = model.centres
        machine = model.plain.machine
        K = machine.kernel(centres.Z)
        l = len(K)
        # An L1 machine has no d. Its counterpart is a typical error over C.
        usual = 1.0
        if machine.loss == "l1":
            residuals = abs(model.y - model.left_out)[model.weights > 0]
            usual = float(np.median(residuals)) / (model.plain.link.scale or 1)
        d = np.maximum(
            usual / (machine.C * centres.weights), _LEAST_NOISE * (K.diagonal().max() or 1)
        )
        noise = float(np.median(d))

        M = factorise(K, np.arange(l), d, offset=True)
        Q = M.inverse()
        with_own_noise = 1 / Q.diagonal()
        for g in members(centres.groups) if 1 < centres.count < l else []:
            with_own_noise[g] = inv(Q[np.ix_(g, g)]).diagonal()
        left_out = np.maximum(with_own_noise - d, 0) + noise
        return cls(machine.kernel, centres.Z, M, noise, left_out)

    def __call__(self, Z: Array) -> Array:
        """Return S² of new rows: k(z, z) − kᵀH⁻¹k, and what it costs to make Σλ = 1."""
        blocks = np.split(Z, range(_ROWS, len(Z), _ROWS))
        explained = np.concatenate([self._explained(self._kernel(some)) for some in blocks])
        # A precomputed kernel may not say what k(x, x) is. Then take a usual span.
        spans = np.maximum(self.kernel.diagonal(Z) - explained, 0) + self.noise
        return np.asarray(np.where(np.isnan(spans), np.median(self.left_out), spans))

    def _explained(self, K: Array) -> Array:
        border = self.M.border
        assert border is not None
        explained = -((1 - K @ border) ** 2) / border.sum()
        white = triangular_product(self._inverse, K.T).T
        return np.asarray(explained + np.vecdot(white, white))

    def __getstate__(self) -> dict[str, object]:
        """Leave out the function, which cannot be pickled."""
        return {key: value for key, value in vars(self).items() if key != "_kernel"}

    @cached_property
    def _kernel(self) -> Function:
        return self.kernel.against(self.centres)

    @cached_property
    def _inverse(self) -> Array:
        """L⁻¹, where H = LLᵀ. A product with it is quicker than a solution with L."""
        return self.M.whitening()
