"""What a model can say about its own predictions. Each part is computed when first needed."""

__all__ = ["ENOUGH_GROUPS", "Assessment", "Validation"]

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from loocore.core.linalg import Array
from loocore.estimator import order, refitting, relevance, repeats
from loocore.estimator.data import Data
from loocore.estimator.domain import Domain
from loocore.estimator.encoding import GAP
from loocore.estimator.inputs import Inputs
from loocore.estimator.intervals import Intervals
from loocore.estimator.model import Model
from loocore.estimator.recipe import SAMPLE_ROWS
from loocore.estimator.scores import Scores
from loocore.estimator.settings import Settings
from loocore.estimator.spans import Spans
from loocore.estimator.verdicts import Replicates, Skill, against_the_mean

ENOUGH_GROUPS = 200  # with so many, the figure from one fit is as good as that from folds
_LARGE_OPTIMISM = 1.1  # unless it must be corrected by more than this, as with many columns
_USUAL_SPAN = 0.9  # the quantile of the landmarks' spans beyond which an interval widens
_FEWEST_FOLDS = 3  # with two, each model would lack half the rows


@dataclass(frozen=True)
class Validation:
    """For each row that counts, a prediction with the row left out of the fit and of the tuning."""

    predictions: Array
    folds: int  #: In which the model was tuned afresh; 0 if one fit had to serve


class Assessment:
    """The expected error, intervals, domain and relevance of one model."""

    def __init__(
        self, model: Model, inputs: Inputs, settings: Settings, saved: Validation | None = None
    ) -> None:
        self.model = model
        self.inputs = inputs
        self.settings = settings
        self._saved = saved

    @cached_property
    def validated(self) -> Validation:
        """The one set of predictions on which every claim rests."""
        if self._saved:
            return self._saved
        if folds := self._folds:
            encoding = self.inputs.encoding
            return Validation(refitting.afresh(self.model, encoding, self.settings, folds), folds)
        return Validation(self.discounted, 0)

    @property
    def validation(self) -> Array:
        """Those predictions."""
        return self.validated.predictions

    @property
    def _folds(self) -> int:
        """How many folds to run: none, unless they are both needed and affordable.

        One fit cannot see a search that would have ended in another valley, which happens with few
        rows, nor the selection bias of choosing a few centres.
        """
        model = self.model
        history = model.history
        groups = model.centres.count
        is_needed = groups < ENOUGH_GROUPS or history.optimism > _LARGE_OPTIMISM or model.is_limited
        is_dear = len(model.targets.y) > SAMPLE_ROWS or model.is_approximate
        # A small model runs its folds twice, to tell what the limit cost.
        folds = int(
            min(refitting.TUNING_FOLDS, groups, history.spare_fits / (1 + model.is_limited))
        )
        return folds * (
            history.optimism > 1 and is_needed and not is_dear and folds >= _FEWEST_FOLDS
        )

    @property
    def discounted(self) -> Array:
        """The left-out predictions, with each residual enlarged by the search's optimism."""
        model = self.model
        learnt = model.targets.y if model.is_approximate else model.centres.y
        enlarged = learnt + (model.left_out[model.weights > 0] - learnt) * model.history.optimism
        return enlarged.clip(*model.predictor.bounds)

    @cached_property
    def expected(self) -> Scores:
        """The scores to expect on new rows."""
        return Scores.of(self.model.targets, self.validation)

    @cached_property
    def unlimited_rmse(self) -> float | None:
        """The RMSE that one machine would expect without ``max_support``, if that bit."""
        from_one_fit = self.model.history.unlimited_rmse
        has_few_rows = self.model.centres.count < ENOUGH_GROUPS
        if from_one_fit is None or not self.validated.folds or not has_few_rows:
            return from_one_fit
        settings = replace(self.settings, machines=1, max_support=None)
        encoding = self.inputs.encoding
        predictions = refitting.afresh(self.model, encoding, settings, self.validated.folds)
        return Scores.of(self.model.targets, predictions).rmse

    @cached_property
    def by_setting(self) -> tuple[float, float] | None:
        """The RMSE to expect at a new setting and at a repeated one, if any rows are repeats.

        ``expected`` is the first, unless repeats were left out one by one, as in a design. The
        other comes from leaving out the other way, and gets the same correction for tuning.
        """
        model = self.model
        data = model.centres
        has_inputs = self.inputs.own_similarity is None  # a precomputed kernel shows none
        if model.is_approximate or not (has_inputs and model.left_out_scores.rmse):
            return None
        labels = repeats.settings(data)
        if not 1 < labels.max() + 1 < len(labels):
            return None
        is_design = data.count == len(labels)
        order = data.shuffled()
        turn = np.unique(labels[order], return_index=True)[1][labels]  # of each row's setting
        rows = order[np.argsort(turn[order], kind="stable")][:SAMPLE_ROWS]
        data = replace(data.take(rows), groups=labels[rows] if is_design else np.arange(len(rows)))
        probes = np.flatnonzero(is_design | (np.bincount(labels[rows])[labels[rows]] > 1))
        if data.count < 2 or not len(probes):
            return None
        predictions = refitting.left_out(model, data, probes)(data.Z[probes])
        other = Scores.of(model.targets.take(rows[probes]), predictions).rmse
        expected = self.expected.rmse
        other *= expected / model.left_out_scores.rmse
        return (other, expected) if is_design else (expected, other)

    @cached_property
    def skill(self) -> Skill:
        """Whether the model is better than the mean, beyond chance."""
        targets = self.model.targets
        return against_the_mean([targets], self.validation[None], targets.votes).skill

    @cached_property
    def replicates(self) -> Replicates | None:
        """The scatter among rows that have the same inputs, if any do. A missing one may differ."""
        centres = self.model.centres
        flags = centres.Z[:, np.flatnonzero(self.inputs.encoding.reads == GAP)]
        whole = np.flatnonzero((flags <= 0).all(axis=1))  # they are centred
        return Replicates.of(centres.take(whole)) if len(whole) else None

    @cached_property
    def relevance(self) -> Array | None:
        """Each column's share of what prediction loses, unless the kernel has no columns."""
        if self.inputs.encoding.is_raw:
            return None
        count = len(self.inputs.columns)
        if self.skill is Skill.NONE:
            return np.zeros(count)
        return relevance.shares(self.model, self.inputs.encoding.column, count)

    @cached_property
    def domain(self) -> Domain:
        """The rules of the domain."""
        return Domain.around(self.inputs, self.model)

    @cached_property
    def later(self) -> tuple[Data, Array] | None:
        """The later rows and their predictions from earlier ones, if the rows are in an order."""
        return order.later_rows(self.model, self.domain.metric)

    @property
    def later_rmse(self) -> float | None:
        """The RMSE of those."""
        return None if self.model.is_constant or not self.later else Scores.of(*self.later).rmse

    @cached_property
    def _spans(self) -> Spans:
        return Spans.of(self.model)

    def _ln_spans(self, spans: Array) -> Array:
        """Return ln S² less its usual value.

        Landmarks tell the spans of few training rows, so there only an unusual span counts.
        """
        if self.model.is_approximate:
            return np.log(spans / np.quantile(self._spans.left_out, _USUAL_SPAN)).clip(min=0)
        return np.asarray(np.log(spans / np.median(self._spans.left_out)))

    def fit_intervals(self, with_spans: bool) -> Intervals:
        """Return the intervals; without spans they go by the prediction alone."""
        model = self.model
        left_out = model.left_out[model.weights > 0]
        ln_spans = np.zeros(len(left_out))
        if with_spans and not model.is_approximate:
            ln_spans = self._ln_spans(self._spans.left_out)
        return Intervals.fit(model.targets, left_out, self.validation, ln_spans)

    @cached_property
    def intervals(self) -> Intervals:
        """The model of the size of a residual."""
        return self.fit_intervals(with_spans=True)

    @cached_property
    def later_intervals(self) -> Intervals | None:
        """The same for rows after the last date."""
        if self.later is None or not self.is_dated:
            return None
        rows, predictions = self.later
        return Intervals.of_forecasts(rows, predictions, order.stretches(len(predictions)))

    @property
    def is_dated(self) -> bool:
        """Whether dates give the rows an order."""
        return order.is_dated(self.model.centres)

    def reach(self, Z: Array, predictions: Array, times: Array, coverage: float | None) -> Array:
        """Return how far the intervals reach to each side; with no coverage, the deviations."""
        reach = self.intervals.reach(predictions, self._ln_spans(self._spans(Z)), coverage)
        is_later = times > order.last_date(self.model.centres)
        if is_later.any() and self.later_intervals:
            wider = np.maximum(reach, self.later_intervals.reach(predictions, 0.0, coverage))
            reach = np.where(is_later, wider, reach)
        return reach
