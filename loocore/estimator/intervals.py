"""Intervals that follow the noise: a model of the size of a residual, and a quantile.

The size is exp(β·(1, u, u², v, s)), where u is the rank of the prediction on [−1, 1], v the
prediction in standard units, after a logarithm if y is skewed, and s = ln S² less its usual value.
"""

__all__ = ["Intervals"]

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import ndtri, stdtrit

from loocore.core.linalg import Array, Indices
from loocore.estimator.data import Data
from loocore.estimator.links import Link, Logarithm, is_skewed
from loocore.estimator.outliers import winsorised

_KNOTS = 33  # quantiles of the predictions, between which the rank is linear
# The normal prior on β. The errors of a skewed target tend to be in proportion to its level.
_USUAL_POWER = 0.5  # of S²: a standard error goes as S
_PRIOR_PRECISION = np.array([1e-6, 2, 8, 4, 16])
_NEWTON_STEPS = 30  # of at most 1 in any entry; the problem is convex, and some six suffice
_FEW = 20  # degrees of freedom: with fewer, a quantile of the scores is no guide on its own
_VARIED = 3  # the rank has its full say once the predictions vary by a residual over this
_TIE = 1e-12  # a difference that is only rounding


@dataclass(frozen=True)
class Intervals:
    """The size of a residual at any prediction, and how those of the training rows compare."""

    knots: Array  #: Quantiles of the left-out predictions
    levels: Array  #: ln size at each knot, for a usual span; it is linear between them
    power: float  #: Of S² over its usual value, in the size
    scores: Array  #: Each training row's residual over its size
    votes: Array
    student_degrees: float  #: Of freedom of the scores' spread, if groups make them few

    @classmethod
    def fit(cls, data: Data, left_out: Array, validation: Array, ln_spans: Array) -> Self:
        """Fit the sizes of the ``validation`` predictions' residuals, by Laplace's likelihood."""
        residuals = data.y - validation
        telling = _telling(abs(residuals), data, left_out)
        unit = data.votes @ telling
        quantiles = np.quantile(left_out, np.linspace(0, 1, _KNOTS))
        knots, which = np.unique(quantiles, return_inverse=True)
        u = np.bincount(which, np.linspace(-1, 1, _KNOTS)) / np.bincount(which)
        # If the predictions barely vary, their order is that of −y, as leaving a row out moves
        # the offset away from it. Then the rank must have no say.
        u *= min(_VARIED * np.std(left_out / (unit or 1)), 1)
        link = Logarithm.straightening(data) if is_skewed(data) else Link.standardising(data)
        v = link.forward(knots.clip(data.y.min(), data.y.max()))
        at_knots = np.column_stack([np.ones(len(knots)), u, u**2, v])
        if not unit:
            return cls(knots, np.full(len(knots), -np.inf), 0.0, abs(residuals), data.votes, np.inf)

        by_row = [np.interp(left_out, knots, column) for column in at_knots.T]
        design = np.column_stack([*by_row, ln_spans])
        proportional = link.scale if isinstance(link, Logarithm) else 0.0
        prior = np.array([0, 0, 0, proportional, _USUAL_POWER])
        beta, ln_sizes = _laplace(design, telling / unit, data.votes * data.measurements, prior)
        signed = residuals / (unit * np.exp(ln_sizes))
        levels = np.log(unit) + at_knots @ beta[:-1]
        power = max(beta[-1], 0)  # an interval never narrows away from the data
        return cls(knots, levels, power, abs(signed), data.votes, _student_degrees(signed, data))

    @classmethod
    def of_forecasts(cls, data: Data, predictions: Array, stretches: Indices) -> Self:
        """Fit them to the residuals of a few stretches of time, each forecast from all before it.

        A process that drifts is most like its recent past, so each stretch counts twice the last.
        The less their mean squares agree, the less they tell of the next: by Satterthwaite's rule,
        a variance that is known to a relative error of c has 2/c² degrees of freedom.
        """
        recent = replace(data, weights=data.weights * 2.0**stretches)
        fitted = cls.fit(recent, predictions, predictions, np.zeros(len(predictions)))
        squares = np.bincount(stretches, fitted.scores**2) / np.bincount(stretches)
        error = squares.std(ddof=1) / (squares.mean() or 1) / np.sqrt(len(squares))
        return replace(fitted, student_degrees=2 / max(error, _TIE) ** 2)

    def size(self, predictions: Array, ln_spans: Array | float) -> Array:
        """Return the typical size of a residual."""
        if np.isinf(self.levels).all():
            return np.zeros(len(predictions))
        return np.exp(np.interp(predictions, self.knots, self.levels) + self.power * ln_spans)

    def reach(self, predictions: Array, ln_spans: Array | float, coverage: float | None) -> Array:
        """Return half the width of each interval; with no coverage, the standard deviation."""
        multiple = self.deviation if coverage is None else self.multiple(coverage)
        if np.isinf(multiple):  # with too few rows, even where the size is 0
            return np.full(len(predictions), np.inf)
        return multiple * self.size(predictions, ln_spans)

    def multiple(self, coverage: float) -> float:
        """Return how many sizes an interval reaches to each side; infinite with too few rows."""
        level = coverage * (len(self.scores) + 1) / len(self.scores) - _TIE  # the new row votes too
        if level > 1:
            return np.inf
        quantile = np.quantile(self.scores, level, method="inverted_cdf", weights=self.votes)
        tail = (1 + coverage) / 2
        if np.isinf(self.student_degrees):
            return float(quantile)
        # A few groups tell little of the tail. Student's law allows for what they cannot tell.
        spread = quantile / ndtri(tail)
        if self.student_degrees < _FEW:
            spread = max(spread, self.deviation)
        return float(spread * stdtrit(self.student_degrees, tail))

    @property
    def deviation(self) -> float:
        """The root mean square of a residual, in sizes."""
        return float(np.sqrt(self.votes @ self.scores**2))


def _telling(residuals: Array, data: Data, left_out: Array) -> Array:
    """Return the residuals that the sizes learn from. One slip in y must not set their shape."""
    inlying = winsorised(data.y, data.weights)
    return np.where(inlying == data.y, residuals, np.minimum(residuals, abs(inlying - left_out)))


def _laplace(design: Array, residuals: Array, counts: Array, prior: Array) -> tuple[Array, Array]:
    """Return the β that minimises Σ count (ln size + residual/size) and its prior.

    Also return each row's ln size as it would be without that row, to first order: a residual that
    has enlarged its own size would look too small.
    """
    beta = prior.copy()
    for _ in range(_NEWTON_STEPS):
        ratios = residuals * np.exp(-design @ beta)
        gradient = (counts * (1 - ratios)) @ design + _PRIOR_PRECISION * (beta - prior)
        hessian = (design.T * (counts * ratios)) @ design + np.diag(_PRIOR_PRECISION)
        step = np.linalg.solve(hessian, gradient)
        beta -= step / abs(step).max(initial=1)
        if abs(step).max() < _TIE:
            break
    leverage = counts * np.einsum("ij,ji->i", design, np.linalg.solve(hessian, design.T))
    return beta, design @ beta + np.clip(leverage * (1 - ratios), -1, 1)


def _student_degrees(scores: Array, data: Data) -> float:
    """Return one less than the number of groups, over the share of the spread that is between them.

    Satterthwaite has that share squared, which errs on the bold side when it is itself estimated.
    """
    rows = len(scores)
    if data.count == rows:
        return np.inf
    which = np.unique(data.groups, return_inverse=True)[1]
    means = (np.bincount(which, scores) / np.bincount(which))[which]
    within = np.sum((scores - means) ** 2) / (rows - data.count)
    between = max(1 - within / np.mean(scores**2), _TIE)
    return float((data.count - 1) / between)
