"""The classifier: the regressor's search and blend, on the L2-SVM."""

__all__ = ["AutoSVC"]

from typing import Any, Self

from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin
from sklearn.metrics import accuracy_score

from loocore.core.linalg import Array, Indices
from loocore.estimator import task
from loocore.estimator.base import Base
from loocore.estimator.calls import managed
from loocore.estimator.parameters import Classification
from loocore.estimator.report.facts import class_facts


@managed
class AutoSVC(Classification, ClassifierMixin, Base):
    """A support vector classifier that tunes itself, with probabilities from its left-out outputs.

    The machine is the L2-SVM. More than two classes get a model each, against the rest, and are
    calibrated together. An ordered categorical y gets one regression model, with thresholds.

    Parameters
    ----------
    C : "auto" or float
        The cost of an error, as in (2.4).
    sigma2, kernel, widths, standardize, max_seconds, verbose, machines, n_jobs
        As for :class:`~loocore.AutoSVR`.
    max_support : int or None
        One machine with at most so many support vectors, which more than two classes share.
    class_weight : None, "balanced" or dict
        A factor on the weight of each class's rows, as in scikit-learn. The probabilities and the
        expected scores are then those of rows that are weighted so.
    pos_label : label or None
        The class of interest, for the summary, the figures and ``threshold``: by default, the
        rarest.
    threshold : float or None
        :meth:`predict` gives the class of interest if its probability is at least this, and else
        the most probable of the others. By default it gives the most probable of all.

    Attributes
    ----------
    classes_ : array
        The labels, sorted.
    expected_accuracy_ : float
        The share of new rows that will be classified rightly, without the selection bias of tuning.
        :meth:`facts` has the balanced accuracy, AUC, Brier score and confusion table too.
    cv_predictions_, cv_probabilities_ : array of shape (rows,), and of shape (rows, classes)
        Each row's label and probabilities, with its group left out of the fit and of the tuning.
    loo_probabilities_ : array of shape (rows, classes)
        Each row's probabilities by the model fitted without it, or without its group, with all
        that was tuned held fixed.
    feature_relevance_, n_groups_, categories_, approximate_, metadata_
        As for :class:`~loocore.AutoSVR`.
    machines_, C_, sigma2_, kernel_, n_support_, converged_, stop_reason_, evaluations_
        Likewise, with an entry for each class if there are more than two, and they are not ordered.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from loocore import AutoSVC
    >>> AutoSVC(machines=1).fit(*load_iris(return_X_y=True)).expected_accuracy_ > 0.9
    True
    """

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Tune and fit. If that fails or is interrupted, an earlier fit is left as it was.

        Parameters
        ----------
        X : array or data frame of shape (rows, columns)
            As for :meth:`loocore.AutoSVR.fit`.
        y : array of shape (rows,)
            Labels, of at least two classes. To give them an order, pass an ordered categorical.
        sample_weight, groups : array of shape (rows,), optional
            As for :meth:`loocore.AutoSVR.fit`.

        Returns
        -------
        self

        Examples
        --------
        >>> from loocore import AutoSVC
        >>> AutoSVC().fit([[x] for x in range(10)], ["low"] * 5 + ["high"] * 5).classes_.tolist()
        ['high', 'low']
        """
        return self._fit(X, y, sample_weight, groups, self._task)

    def predict_proba(self, X: ArrayLike) -> Array:
        """Return the probability of each class.

        Parameters
        ----------
        X : array or data frame of shape (rows, columns)
            A frame's columns are matched by name, and others are ignored.

        Returns
        -------
        ndarray of shape (rows, classes)
            In the order of ``classes_``.

        Examples
        --------
        >>> from loocore import AutoSVC
        >>> model = AutoSVC().fit([[x] for x in range(10)], ["low"] * 5 + ["high"] * 5)
        >>> (model.predict_proba([[9]]) > 0.5).tolist()
        [[True, False]]
        """
        return self._state.probabilities(self._codes(X))

    def predict(self, X: ArrayLike) -> Any:
        """Return the most probable class of each row, or the one that ``threshold`` decides on.

        Parameters
        ----------
        X : array or data frame of shape (rows, columns)
            New rows.

        Returns
        -------
        ndarray of shape (rows,)
            Labels, of the kind that y had.

        Examples
        --------
        >>> from loocore import AutoSVC
        >>> model = AutoSVC().fit([[x] for x in range(10)], ["low"] * 5 + ["high"] * 5)
        >>> model.predict([[1], [8]]).tolist()
        ['low', 'high']
        """
        return self.classes_[self._decide(self.predict_proba(X))]

    def _decide(self, chances: Array) -> Indices:
        return self._state.known_classes.decide(chances)

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Return the accuracy, as scikit-learn does. Labels are matched as cells are."""
        task.refuse_other_order(X, y=y, sample_weight=sample_weight)
        predicted = self._decide(self.predict_proba(X))
        observed = self._state.observed(task.target_table(y, len(predicted)))
        return float(accuracy_score(observed, predicted, sample_weight=sample_weight))

    @property
    def classes_(self) -> Any:
        """The labels, sorted."""
        return self._state.known_classes.labels

    @property
    def expected_accuracy_(self) -> float:
        """The share of new rows that will be classified rightly."""
        return class_facts(self._state).expected.accuracy

    @property
    def cv_probabilities_(self) -> Array:
        """Each row's probabilities, with its group left out of the fit and of the tuning."""
        return self._state.cross_validated_probabilities.copy()

    @property
    def cv_predictions_(self) -> Any:
        """The classes that those probabilities decide on."""
        return self.classes_[self._decide(self.cv_probabilities_)]

    @property
    def loo_probabilities_(self) -> Array:
        """Each row's probabilities by the model fitted without its group."""
        return self._state.left_out_probabilities()
