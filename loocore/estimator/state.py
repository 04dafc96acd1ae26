"""All that a fit learns. The estimator's attributes are read from it, and a model file holds it."""

__all__ = ["State"]

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from loocore.core.linalg import Array, Indices, Mask
from loocore.estimator import baselines, memory, progress, recognition
from loocore.estimator.assessment import Assessment
from loocore.estimator.classes import Classes
from loocore.estimator.domain import Domain
from loocore.estimator.inputs import Inputs
from loocore.estimator.model import Model
from loocore.estimator.order import row_dates
from loocore.estimator.refitting import FOLDS, deal
from loocore.estimator.threads import side_by_side
from loocore.tables.columns import Columns
from loocore.tables.table import RowNames, Table

_RAMPS = 16  # for one feature at most, which a block of rows must have room for


@dataclass(frozen=True)
class State:
    """The way in from the user's table, and a model for each target, with its assessment."""

    parameters: dict[str, Any]  #: The estimator's at the fit, whatever was set since
    inputs: Inputs
    assessments: tuple[Assessment, ...]
    targets: Columns  #: As the user gave them: a classifier has one
    is_flat: bool  #: Whether y had one dimension
    classes: Classes | None  #: A classifier's
    outliers: list[str]  #: Each with its column, value and row
    repeats: list[str]  #: The rows of each set of repeats that was found
    row_names: RowNames
    date_name: str | None  #: Of what dated the training rows
    needs_refit: list[str]  #: What a model from an older file cannot give

    @property
    def estimator_name(self) -> str:
        """The name of the class that learns such a state."""
        return "AutoSVR" if self.classes is None else "AutoSVC"

    @cached_property
    def models(self) -> tuple[Model, ...]:
        """The model of each target. For classes, see :class:`.Classes`."""
        return tuple(each.model for each in self.assessments)

    @cached_property
    def by_rows(self) -> list[list[Assessment]]:
        """The assessments, gathered by the rows that their targets have."""
        alike: dict[bytes, list[Assessment]] = {}
        for each in self.assessments:
            alike.setdefault((each.model.weights > 0).tobytes(), []).append(each)
        return list(alike.values())

    @property
    def domains(self) -> list[Domain]:
        """The domain of each such set of rows. A new row must lie in all of them."""
        return [alike[0].domain for alike in self.by_rows]

    def observed(self, table: Table) -> Array:
        """Return the codes of new targets: numbers, or the places of classes. Names come first."""
        if len(self.targets) > 1 and self.targets.are_named and table.names:
            table = table.select(self.targets.names)
        if len(table.labels) != len(self.targets):
            raise ValueError(f"y needs a column for each of {len(self.targets)} targets.")
        return self.targets.encode(table)

    def in_blocks(self, codes: Array, work: Callable[[Array], Any]) -> Array:
        """Do some work on a few rows at a time, and join the results along their first axis."""
        rows, features = max(model.centres.Z.shape for model in self.models)
        width = rows + _RAMPS * features + codes.shape[1]
        blocks = memory.blocks(len(codes), width)
        if len(blocks) > 1:
            work(codes[:1])  # so that each thread does not compute all that is kept for later use

        def one(block: slice) -> Any:
            if block.start:
                progress.step(f"{block.start:,} of {len(codes):,} rows")
            return work(codes[block])

        return np.concatenate(side_by_side(one, blocks, blocks[0].stop))

    def predict(self, codes: Array) -> Array:
        """Return predictions of shape (rows, targets)."""

        def work(some: Array) -> Array:
            Z = self.inputs(some)
            return np.column_stack([model.predictor(Z) for model in self.models])

        return self.in_blocks(codes, work)

    def spread(
        self, codes: Array, coverage: float | None, times: Array | None
    ) -> tuple[Array, Array]:
        """Return the predictions, and their intervals' reach or, with no coverage, deviations."""

        def work(some: Array) -> Array:
            Z = self.inputs(some[:, :-1])
            predictions = [model.predictor(Z) for model in self.models]
            pairs = zip(self.assessments, predictions)
            reaches = [each.reach(Z, f, some[:, -1], coverage) for each, f in pairs]
            return np.transpose([predictions, reaches], (2, 0, 1))

        dates = np.full(len(codes), np.nan) if times is None else times
        both = self.in_blocks(np.column_stack([codes, dates]), work)
        return both[:, 0], both[:, 1]

    def intervals(
        self, codes: Array, coverage: float, times: Array | None = None
    ) -> tuple[Array, Array, Array]:
        """Return the predictions, and the lower and upper ends of their intervals."""
        predictions, halves = self.spread(codes, coverage, times)
        least, most = np.transpose([model.predictor.bounds for model in self.models])
        lower = np.maximum(predictions - halves, least)
        return predictions, lower, np.minimum(predictions + halves, most)

    def dates(self, X: Any, codes: Array) -> Array:
        """Return the date of each new row in seconds, or NaN."""
        return row_dates(X, codes, self.inputs.columns, self.date_name)[1]

    def columns_outside(self, codes: Array) -> Mask:
        """Tell which cells are beyond what their columns held in training."""
        return np.asarray(self.domains[0].ranges(codes) > 1)

    def is_training_row(self, codes: Array, observed: Array) -> Mask:
        """Tell, for each new row and target, whether the model was fitted on that very row."""
        Z = self.inputs.encode(codes)
        if self.classes is not None:
            observed = self.classes.targets(observed[:, 0])
        found = []
        for model, y in zip(self.models, observed.T):
            old, targets = model.digests, model.targets.y
            if old is None:
                targets = model.centres.y if model.is_approximate else targets
                old = recognition.digests(model.centres.Z, targets)
            found.append(recognition.is_known(recognition.digests(Z, y), old, targets))
        known = np.column_stack(found)
        return np.asarray(known if self.classes is None else known.all(axis=1, keepdims=True))

    @cached_property
    def baselines(self) -> list[Array] | None:
        """Each target's predictions by the simple model, unless its columns cannot serve one."""
        if self.inputs.own_similarity is not None:
            return None
        if any(model.is_approximate for model in self.models):
            stored = [model.baseline for model in self.models if model.baseline is not None]
            return [predictions for each in stored for predictions in each] or None
        given = [model.centres.with_target(model.targets.y) for model in self.models]
        return baselines.predict(given, self.classes)

    def cross_validated(self) -> Array:
        """Return every row's validation prediction of each model. Tuning saw no row of weight 0."""
        predictions = np.column_stack([model.left_out for model in self.models])
        for k, each in enumerate(self.assessments):
            predictions[each.model.weights > 0, k] = each.validation
        return predictions

    def remoteness(self, codes: Array) -> Array:
        """Return how remote each row is."""
        return np.asarray(np.max([self.in_blocks(codes, each) for each in self.domains], axis=0))

    def widths(self, model: Model) -> Array:
        """Return σ² for each of the user's columns: infinite if unused, NaN if there is none."""
        sigma2 = model.plain.machine.kernel.sigma2
        widths = np.full(len(self.inputs.columns), np.nan if sigma2 is None else np.inf)
        if sigma2 is not None:
            widths[self.inputs.encoding.column] = sigma2
        return widths

    def class_relevance(self) -> Array | None:
        """Return the mean of the classes' shares."""
        shares = [each.relevance for each in self.assessments if each.relevance is not None]
        if not shares:
            return None
        total = np.sum(shares, axis=0)
        return np.asarray(total / (total.sum() or 1))

    @property
    def known_classes(self) -> Classes:
        """The classes, of a state that is known to be a classifier's."""
        assert self.classes is not None
        return self.classes

    def probabilities(self, codes: Array) -> Array:
        """Return a column for each class."""
        return self.known_classes.probabilities(self.predict(codes))

    def class_places(self) -> Indices:
        """Return the place among the classes of each training row that counts."""
        return self.known_classes.places(np.column_stack([each.targets.y for each in self.models]))

    def left_out_probabilities(self) -> Array:
        """Return every row's probabilities, with all that was tuned or calibrated held fixed."""
        left_out = np.column_stack([model.left_out for model in self.models])
        return self.known_classes.probabilities(left_out)

    @cached_property
    def cross_validated_probabilities(self) -> Array:
        """Every row's probabilities, with its fold left out of the calibration too."""
        classes = self.known_classes
        validation = self.cross_validated()
        chances = classes.probabilities(validation)
        if classes.softmax is None:
            return chances
        first = self.models[0]
        rows = np.flatnonzero(first.weights)
        left_out = np.column_stack([model.left_out[rows] for model in self.models])
        truth = self.class_places()
        data = first.targets if first.is_approximate else first.centres
        fold = deal(data.with_target(truth.astype(float)), FOLDS, is_classifier=True)
        for out in fold == np.unique(fold)[:, None]:
            without = classes.calibrated(left_out[~out], truth[~out], data.weights[~out])
            chances[rows[out]] = without.probabilities(validation[rows[out]])
        return chances

    def validation_probabilities(self) -> Array:
        """Return those of the rows that count."""
        return np.asarray(self.cross_validated_probabilities[self.models[0].weights > 0])
