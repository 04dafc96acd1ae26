"""The diagnostic figure."""

__all__ = ["FitDisplay"]

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from loocore.estimator.calls import working
from loocore.estimator.report import panels
from loocore.estimator.spectra import channels
from loocore.estimator.state import State
from loocore.estimator.task import refuse_other_order, target_table
from loocore.tables.columns import UNSEEN
from loocore.tables.messages import listing
from loocore.tables.table import RowNames

_SIZE = (9, 7)  # inches


class FitDisplay:
    """Four panels on a fitted model. Make one with :meth:`from_estimator`.

    A regressor gets its cross-validated predictions and residuals; a classifier, its ROC curve and
    calibration. Both get the relevance of the columns, and the course of the search.

    Attributes
    ----------
    figure_ : matplotlib Figure
    axes_ : ndarray of four Axes
    """

    def __init__(
        self,
        state: State,
        target: int,
        feature_names: Sequence[str],
        target_name: str,
        test: panels.Pair | None,
        rows: RowNames,
    ) -> None:
        self._state = state
        self._target = target
        self._feature_names = feature_names
        self._target_name = target_name
        self._test = test
        self._rows = rows  # the test rows if there are any, and else the training rows that count

    def __repr__(self) -> str:
        return f"<FitDisplay of {self._target_name}>"

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: Any = None,
        y: Any = None,
        *,
        target: int = 0,
        feature_names: Sequence[str] | None = None,
        target_name: str | None = None,
        axes: Any = None,
    ) -> Self:
        """Plot a fitted model.

        Parameters
        ----------
        estimator : AutoSVR or AutoSVC
        X, y : optional
            Test rows and their targets, to be drawn beside the training rows. Several targets are
            matched by name, if they have names.
        target : int
            Which of several targets; or which class's search.
        feature_names, target_name : optional
            In place of the names that the model was fitted with.
        axes : four matplotlib Axes, optional
            By default, a new figure is made.

        Returns
        -------
        FitDisplay

        Examples
        --------
        >>> from matplotlib.figure import Figure
        >>> from loocore import AutoSVR, FitDisplay
        >>> model = AutoSVR().fit([[x] for x in range(11)], [x**2 for x in range(11)])
        >>> FitDisplay.from_estimator(model, axes=Figure().subplots(2, 2))
        <FitDisplay of y>
        """
        check_is_fitted(estimator)
        state: State = estimator.state_
        if (X is None) != (y is None):
            raise ValueError("Test rows need both X and y.")
        if target not in range(-len(state.models), len(state.models)):
            raise ValueError(
                f"target is a place from 0 to {len(state.models) - 1}, not {target!r}."
            )
        test, rows = None, state.row_names.take(state.models[target].weights > 0)
        if X is not None:
            test, rows = _test_rows(estimator, X, y, target)
        columns = state.inputs.columns
        if feature_names is None:
            feature_names = columns.names
        if len(feature_names) != len(columns):
            raise ValueError(f"feature_names needs a name for each of {len(columns)} columns.")
        name = target_name or state.targets.names[target if state.classes is None else 0]
        with working(cls.__name__, estimator.n_jobs, estimator.verbose):
            return cls(state, target, feature_names, name, test, rows).plot(axes)

    def plot(self, axes: Any = None) -> Self:
        """Draw the panels again.

        Parameters
        ----------
        axes : four matplotlib Axes, optional
            By default, a new figure is made.

        Returns
        -------
        self
        """
        if axes is None:
            from matplotlib import pyplot

            axes = pyplot.subplots(2, 2, figsize=_SIZE, layout="constrained")[1]
        self.axes_ = np.ravel(axes)
        self.figure_ = self.axes_[0].figure
        first, second, third, fourth = self.axes_
        state = self._state
        assessment = state.assessments[self._target]
        model = assessment.model

        if state.classes is None:
            validation = model.targets.y, assessment.validation
            panels.parity(first, validation, self._test, self._target_name)
            panels.residuals(second, validation, self._test, self._rows)
            shares = assessment.relevance
        else:
            is_true = state.class_places()[:, None] == np.arange(len(state.classes))
            validation = is_true, state.validation_probabilities()
            shown = state.classes.shown
            panels.roc(first, validation, self._test, {k: state.classes.names[k] for k in shown})
            panels.calibration(second, validation, self._test, shown)
            shares = state.class_relevance()
        panels.relevance(third, shares, list(map(str, self._feature_names)), self._is_spectrum())
        whose = ""
        if state.classes and not state.is_flat:
            whose = f" for “{state.classes.names[self._target]}”"
        panels.search(fourth, model.history, f"The search{whose}")
        return self

    def _is_spectrum(self) -> bool:
        """Tell whether most columns are the channels of a spectrum."""
        inputs = self._state.inputs
        found = channels(self._state.models[0].centres, inputs.encoding)
        return 2 * len(found) > len(inputs.columns)


def _test_rows(estimator: Any, X: Any, y: Any, target: int) -> tuple[panels.Pair, RowNames]:
    """Return what was observed in some test rows, what the model says of them, and their names."""
    refuse_other_order(X, y=y)
    state: State = estimator.state_
    predicted = estimator.predict(X) if state.classes is None else estimator.predict_proba(X)
    table = target_table(y, len(predicted))
    observed = state.observed(table)
    if state.classes is None:
        observed = observed[:, target]
        predicted = predicted.reshape(len(table), -1)[:, target]
    elif (observed == UNSEEN).all():
        raise ValueError(f"y has none of the model's classes: {listing(state.classes.names)}.")
    has_target = ~np.isnan(observed.ravel())
    if state.classes is not None:
        observed = observed == np.arange(len(state.classes))
    rows = RowNames(f"test {table.rows.word}", table.rows.labels[has_target])
    return (observed[has_target], predicted[has_target]), rows
