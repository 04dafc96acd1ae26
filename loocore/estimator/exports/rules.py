"""The interval and the domain of an export, which holds no targets or left-out predictions."""

__all__ = ["NOTE", "Band", "domains_of"]

from dataclasses import dataclass
from typing import Self

import numpy as np

from loocore.core.linalg import Array
from loocore.estimator.assessment import Assessment
from loocore.estimator.domain import Domain
from loocore.estimator.state import State

#: What each file says of its rules
NOTE = (
    "The interval and the domain follow simpler rules than loocore's own. The interval's width "
    "goes by the prediction alone, so it does not grow far from the data, nor for later dates: do "
    "not trust it for those, or outside the domain. The domain has the same rule for each column's "
    "range, but measures distance to the support vectors, and not to all training rows."
)
_STEPS = 10  # of the grid, at least, between the quartiles of the predictions


@dataclass(frozen=True)
class Band:
    """Half an interval's width, as a broken line in the prediction that is flat at both ends."""

    grid: Array
    halves: Array  #: With too few training rows there is one, which is infinite

    @classmethod
    def of(cls, assessment: Assessment, coverage: float) -> Self:
        """Round the knots of the intervals, since some are a row's own left-out prediction."""
        intervals = assessment.fit_intervals(with_spans=False)
        multiple = intervals.multiple(coverage)
        if np.isinf(multiple):
            return cls(np.zeros(1), np.full(1, np.inf))
        grid = np.zeros(1)
        if spread := np.ptp(np.quantile(intervals.knots, [0.25, 0.75])):
            step = 10 ** np.floor(np.log10(spread / _STEPS))
            grid = np.unique(np.round(intervals.knots / step) * step)
        return cls(grid, multiple * intervals.size(grid, 0.0))

    @property
    def slopes(self) -> Array:
        """The slope between each point of the grid and the next."""
        return np.diff(self.halves) / np.diff(self.grid)

    def __call__(self, predictions: Array) -> Array:
        """Return how far the intervals reach to each side."""
        return np.interp(predictions, self.grid, self.halves)


def domains_of(state: State) -> list[Domain]:
    """Return the domains around the support vectors. If all rows are such, they are Python's."""
    if all(model.predictor.n_support == len(model.centres.Z) for model in state.models):
        return state.domains
    domains = []
    for alike in state.by_rows:
        first = alike[0].model
        anchors = np.vstack([each.model.predictor.support for each in alike])
        if not len(anchors):  # the prediction is a constant
            anchors = first.centres.Z.mean(axis=0, keepdims=True)
        domains.append(Domain.around(state.inputs, first, anchors))
    return domains
