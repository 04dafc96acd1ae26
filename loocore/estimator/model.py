"""The fitted model of one target: its predictor, and what its training showed."""

__all__ = ["History", "Model"]

from dataclasses import dataclass
from functools import cached_property
from math import isclose

import numpy as np

from loocore.core.linalg import Array, Indices
from loocore.estimator.data import Data, mean_and_deviation
from loocore.estimator.machine import Expansion, Predictor
from loocore.estimator.scores import Scores


@dataclass(frozen=True)
class History:
    """How the search went."""

    stop_reason: str  #: "converged", or what happened instead
    stages: list[str]  #: The stage of each evaluation
    errors: Array  #: The mean absolute left-out error at each evaluation, in standard units
    optimism: float  #: The factor by which tuning has shrunk the left-out errors
    unlimited_rmse: float | None  #: The RMSE to expect before ``max_support`` cut it down
    spare_fits: float  #: How many more such fits ``max_seconds`` had room for


@dataclass(frozen=True)
class Model:
    """A predictor, with the rows that are its centres and the left-out predictions of all rows."""

    predictor: Predictor
    centres: Data  #: All rows of positive weight; the same with equal ones pooled; or landmarks
    y: Array  #: Every training target
    weights: Array
    groups: Indices
    left_out: Array  #: Each row's prediction by the model that did not see its group
    left_out_scores: Scores
    group_count: int
    signs_kept: float  #: The share of left-out models that meet Theorem 2's assumption
    is_approximate: bool  #: Whether there are fewer centres than such rows
    history: History
    # For each row that counts, what landmarks alone could not tell later. Otherwise None.
    baseline: Array | None = None  #: The simple model's cross-validated predictions, in rows
    digests: Indices | None = None  #: Of its features and target, by which it is known again

    @property
    def plain(self) -> Expansion:
        """The machine on the scaled columns."""
        return self.predictor.expansions[0]

    @cached_property
    def targets(self) -> Data:
        """The training rows of positive weight, with no features."""
        counts = self.weights > 0
        return Data(np.empty((len(self.y), 0)), self.y, self.weights, self.groups).take(counts)

    @property
    def has_landmarks(self) -> bool:
        """Whether the centres leave out some of the weight, as pooled rows do not."""
        return self.is_approximate and not isclose(self.centres.weights.sum(), self.weights.sum())

    @property
    def is_limited(self) -> bool:
        """Whether ``max_support`` has cut it down."""
        return self.history.unlimited_rmse is not None

    @property
    def is_constant(self) -> bool:
        """Whether the target has but one value."""
        return not mean_and_deviation(self.y, self.weights)[1]
