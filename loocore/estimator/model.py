"""The fitted model of one target: predictions, intervals, domain and relevance."""

__all__ = ["Fit", "Model"]

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import inv

from loocore.core.kernels import linear
from loocore.core.linalg import Array, Indices, Mask, factorise
from loocore.core.loo import members
from loocore.estimator.report import Report
from loocore.estimator.space import Data, Parameters, moments


@dataclass(frozen=True)
class Fit:
    """The function f(z) = Σ a_i k(z, z_i) + b and its left-out errors, in standard units."""

    parameters: Parameters
    centres: Data  #: The z_i: all rows of positive weight, or the landmarks
    a: Array
    b: float
    loo_predictions: Array  #: For every training row
    left_out: Array | None  #: (groups, centres + 1) each left-out model's a and b, if exact
    signs_kept: float  #: The share of left-out models that meet Theorem 2's assumption


@dataclass(frozen=True)
class Model:
    """A fit, with the way back to the user's units."""

    fit: Fit
    report: Report
    y: Array  #: The training targets, as the user passed them
    weights: Array
    centre: float
    scale: float

    @property
    def C(self) -> float:
        """C of (1.1), which has no units, or of (3.9), which has those of y."""
        return self.fit.parameters.C * (self.scale if self.fit.parameters.loss == "l1" else 1)

    @property
    def epsilon(self) -> float:
        """ε, in the units of y."""
        return self.fit.parameters.epsilon * self.scale

    @property
    def loo_predictions(self) -> Array:
        """Each training row's prediction by the model that left its group out."""
        return self.centre + self.scale * self.fit.loo_predictions

    @property
    def scores(self) -> tuple[float, float, float]:
        """RMSE, MAE and Q², pooled over the left-out predictions. A constant has no Q²."""
        errors, weights = self._errors()
        square = np.average(errors**2, weights=weights)
        q2 = 1 - square if self.fit.centres.y.any() else np.nan
        mae = np.average(errors, weights=weights)
        return float(self.scale * np.sqrt(square)), float(self.scale * mae), float(q2)

    def _errors(self) -> tuple[Array, Array]:
        """Return the absolute left-out errors, in standard units, of the rows that count."""
        counts = self.weights > 0
        errors = (self.y[counts] - self.centre) / self.scale - self.fit.loo_predictions[counts]
        return abs(errors), self.weights[counts]

    def predict(self, Z: Array) -> Array:
        """Return f at scaled rows."""
        K = self.fit.parameters.kernel(Z, self.fit.centres.Z)
        return self.centre + self.scale * (linear(K, self.fit.a[None])[:, 0] + self.fit.b)

    def interval(self, Z: Array, coverage: float) -> Array:
        """Return the lower and upper ends, of shape (2, rows).

        An exact fit gives the jackknife+ of Barber, Candès, Ramdas and Tibshirani (2021): each
        training row votes with its left-out model's prediction, give or take its left-out error.
        An approximate fit lets the full model stand in for all of those models. The errors are
        first enlarged by the optimism that tuning many widths has put into them.
        """
        (errors, weights), fit = self._errors(), self.fit
        errors *= self.report.optimism
        level = coverage * (len(errors) + 1) / len(errors) - 1e-12  # the new row votes too
        if level > 1:
            return np.full((2, len(Z)), [[-np.inf], [np.inf]])

        def quantile(votes: Array) -> Array:
            uneven = weights if np.ptp(weights) else None
            return np.quantile(votes, level, axis=-1, method="inverted_cdf", weights=uneven)

        if fit.left_out is None:
            return self.predict(Z) + self.scale * quantile(errors) * np.array([[-1], [1]])
        K = fit.parameters.kernel(Z, fit.centres.Z)
        f = linear(np.column_stack([K, np.ones(len(K))]), fit.left_out)
        f = f[:, np.unique(fit.centres.groups, return_inverse=True)[1]]
        return self.centre + self.scale * np.array([-quantile(errors - f), quantile(errors + f)])

    def is_spanned(self, Z: Array) -> Mask:
        """Tell which rows have a span no larger than some training row had when it was left out."""
        kernel, centres = self.fit.parameters.kernel, self.fit.centres.Z
        own = kernel.diagonal(centres if kernel.name == "precomputed" else Z)
        if kernel.name == "precomputed":
            if np.ptp(own) > 1e-6 * own.max():
                raise ValueError(
                    "in_domain needs k(x, x) for each new row, so a precomputed kernel must have "
                    "a constant diagonal. Normalise it, as k(x, x') / sqrt(k(x, x) k(x', x'))."
                )
            own = own[:1]
        inverse, largest = self._spans
        k = np.column_stack([kernel(Z, centres), np.ones(len(Z))])
        return np.asarray(own - np.einsum("ij,ij->i", linear(k, inverse), k) <= largest)

    @cached_property
    def _spans(self) -> tuple[Array, float]:
        """M⁻¹, and the largest span of a centre from the centres outside its group."""
        parameters, centres = self.fit.parameters, self.fit.centres
        K, l = parameters.kernel(centres.Z), len(centres.y)
        # An L1 machine has no d. Its counterpart is a typical error over C.
        usual = self.scores[1] / self.scale if parameters.loss == "l1" else 1
        d = np.maximum(usual / (parameters.C * centres.weights), 1e-6 * (K.diagonal().max() or 1))
        M = factorise(K, np.arange(l), d, offset=True)
        Q, (w, b) = M.inverse(), M.solve(np.zeros(l), total=1.0)
        groups: list[Indices] = members(centres.groups)
        groups = groups if len(groups) > 1 else members(np.arange(l))
        largest = max((inv(Q[np.ix_(g, g)]).diagonal() - d[g]).max() for g in groups)
        return np.block([[Q, w[:, None]], [w, b]]), float(largest * (1 + 1e-6))

    def relevance(self) -> Array | None:
        """Return each column's share of f's sensitivity: its typical slope times its spread."""
        kernel, a, centres = self.fit.parameters.kernel, self.fit.a, self.fit.centres
        if kernel.name in ("tanimoto", "precomputed"):
            return None
        Z, radial = centres.Z, kernel.with_derivative(centres.Z)[1]
        slopes = np.tile((kernel.trend if radial else 1) * (a @ Z), (len(Z), 1))
        if radial:
            pulls = linear(radial.slope, np.vstack([a, Z.T * a]))
            slopes += (pulls[:, 1:] - Z * pulls[:, :1]) / kernel.sigma2
        typical = np.sqrt(np.average(slopes**2, axis=0, weights=centres.weights))
        sensitivity = typical * moments(Z, centres.weights)[1]
        return np.asarray(sensitivity / (sensitivity.sum() or 1))
