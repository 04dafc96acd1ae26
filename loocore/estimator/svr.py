"""The estimator: scikit-learn's conventions around one model for each target."""

__all__ = ["AutoSVR"]

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import MultiOutputMixin, RegressorMixin
from sklearn.metrics import r2_score

from loocore.core.linalg import Array
from loocore.estimator import task
from loocore.estimator.advice import Suggesting
from loocore.estimator.base import Base
from loocore.estimator.calls import managed
from loocore.estimator.parameters import Regression
from loocore.estimator.report.facts import baseline_scores
from loocore.estimator.settings import check_coverage


@managed
class AutoSVR(Regression, MultiOutputMixin, RegressorMixin, Suggesting, Base):
    """Support vector regression that tunes itself by the gradient of its leave-one-out error.

    By default it blends a few machines. Naming a kernel, ``C``, ``sigma2``, ``epsilon``, ``widths``
    or the L1 loss gives one machine, in which all else is tuned.

    Parameters
    ----------
    C : "auto" or float
        The cost of an error, as in (1.1) or (3.9), for y as you pass it.
    sigma2 : "auto", float or array of shape (columns,)
        The kernel's squared width σ², as in (5.1), for X after scaling.
    epsilon : "auto" or float
        The half-width of the tube, in the units of y. For ``loss="l2"``, "auto" is 0, where the
        machine is kernel ridge regression with an offset, and the criterion is exact.
    kernel : str
        "auto" chooses between "matern32+linear" and "rbf+linear". The others are "rbf",
        "matern32" and "matern52", each also with "+linear" for a linear trend; "linear";
        "tanimoto", for fingerprints, which are not scaled; and "precomputed", for which X is the
        kernel between your rows and the training rows.
    widths : "auto", "shared" or "per_feature"
        One width for all columns, or one for each, as "auto" has too.
    loss : "l2" or "l1"
        "l1" is slower, and resists outliers in y.
    standardize : bool
        False leaves the columns' relative scales alone. A blend finds spectra either way.
    max_seconds : float or None
        End the search so that the fit and its cross-validation take about so long at most.
    verbose : "auto" or bool
        Whether to show progress. "auto" does on a terminal, once a call has taken a second.
    machines : "auto" or 1
        1 gives the plain machine alone, which is quicker.
    max_support : int or None
        One machine with at most so many support vectors, which several targets share.
    bounds : (float or None, float or None), optional
        The least and the greatest value that a prediction or an interval may have, such as
        (0, 100) for a yield. Several targets share them.
    n_jobs : int or None
        The number of threads; -1 is one for each core. None takes as many as NumPy may use,
        unless ``joblib.parallel_config`` sets a number. Only rounding depends on it.

    Attributes
    ----------
    expected_rmse_, expected_q2_ : float
        What to expect on new rows, without the selection bias of tuning. With a
        two-dimensional y, these and the attributes down to ``evaluations_`` have an entry a target.
    repeat_rmse_ : float or None
        The RMSE of a new run at a setting that training has, while ``expected_rmse_`` is that at a
        new setting. In a design with so few levels that new rows must repeat old ones, both are
        the former. None (NaN, among several targets) without repeats, for a precomputed kernel,
        or if ``approximate_``.
    baseline_rmse_ : float
        The RMSE to expect of ridge regression, to set beside ours. NaN with a precomputed kernel.
    pure_error_ : float or None
        The scatter of rows that have the same inputs, which no model can go below.
    later_rmse_ : float
        The RMSE on later rows if the rows are in an order, such as time; otherwise NaN.
    loo_rmse_, loo_mae_, loo_q2_ : float
        Pooled over ``loo_predictions_``, and so too good: tuning has seen every row.
    feature_relevance_ : array of shape (columns,)
        Each column's share of what prediction loses without it: all 0 if the model has no skill,
        and None for the Tanimoto and precomputed kernels.
    machines_ : list of dict
        The ``name``, ``kernel``, ``C`` and ``weight`` of each machine.
    C_, epsilon_, kernel_
        Those of the plain machine.
    sigma2_ : float or array of shape (columns,)
        The plain machine's. Infinite for a constant column; NaN for a kernel with no width.
    signs_kept_ : float
        The share of the left-out fits in which no other row changed sides, as Theorem 2 assumes.
    n_support_ : int
        The number of support vectors.
    converged_ : bool
        False if the search ran out of time or stopped at a limit; ``stop_reason_`` says which.
    evaluations_ : int
        How often the search computed a criterion.
    cv_predictions_ : array of the shape of y
        Each row's prediction, with its group left out of the fit and of the tuning. The expected
        error, the intervals and the figure all come from these.
    loo_predictions_ : array of the shape of y
        Each row's prediction by the model fitted without it, or without its group. They are
        exact, with all that was tuned held fixed.
    n_groups_ : int
        How many groups were left out in turn: the rows, if there are no groups or repeats.
    categories_ : dict
        The levels of each column of categories.
    approximate_ : bool
        True if there were more than 4,000 rows, and only some of them, the landmarks, are centres.
    metadata_ : dict
        Yours to fill with anything that JSON holds. It is saved with the model.

    Examples
    --------
    >>> from loocore import AutoSVR, datasets
    >>> runs = datasets.reaction()
    >>> model = AutoSVR().fit(runs.drop(columns="yield"), runs["yield"])
    >>> model.expected_q2_ > 0.5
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
            Numbers, words, categoricals, booleans, dates or durations, with or without missing
            values. Dates in a frame's index, or else in a column, give the rows their order.
        y : array of shape (rows,) or (rows, targets)
            Of several targets, each may have missing values.
        sample_weight : array of shape (rows,), optional
            A row of weight k counts as k copies that are left out together.
        groups : array of shape (rows,), optional
            Rows with the same label are left out together, in tuning and in every reported
            error. By default, rows that repeat each other's inputs are.

        Returns
        -------
        self

        Examples
        --------
        >>> from loocore import AutoSVR
        >>> X = [[x] for x in range(12)]
        >>> AutoSVR().fit(X, range(12), groups=list("aaabbbcccddd")).n_groups_
        4
        """
        return self._fit(X, y, sample_weight, groups, self._task)

    def predict(self, X: ArrayLike, return_std: bool = False) -> Any:
        """Predict new rows.

        Parameters
        ----------
        X : array or data frame of shape (rows, columns)
            A frame's columns are matched by name, and others are ignored.
        return_std : bool
            Also return the standard deviation of a new measurement about each prediction.

        Returns
        -------
        predictions : ndarray of shape (rows,), or (rows, targets) if y had two dimensions
        deviations : ndarray of the same shape, if ``return_std`` is true

        Examples
        --------
        >>> from loocore import AutoSVR
        >>> model = AutoSVR().fit([[x] for x in range(11)], [x**2 for x in range(11)])
        >>> model.predict([[4.5]]).round().tolist()
        [20.0]
        """
        state = self._state
        codes = self._codes(X)
        if not return_std:
            return self._shaped(state.predict(codes))
        return tuple(map(self._shaped, state.spread(codes, None, state.dates(X, codes))))

    def predict_interval(self, X: ArrayLike, coverage: float = 0.9) -> tuple[Array, Array]:
        """Return intervals for new measurements, wider where the noise is or the data are thin.

        Parameters
        ----------
        X : array or data frame of shape (rows, columns)
            New rows. If the model was fitted with groups, each is taken to be of a new group.
            One that is dated after the last training row gets the wider interval of a forecast.
        coverage : float
            The share of new rows, like the training rows, that the intervals should hold.

        Returns
        -------
        lower, upper : ndarray of the shape of the predictions
            They are infinite with too few training rows: 90% takes 9, and 99% takes 99.

        Examples
        --------
        >>> from loocore import AutoSVR
        >>> model = AutoSVR().fit([[x] for x in range(20)], [x + x % 2 for x in range(20)])
        >>> lower, upper = model.predict_interval([[9.5]])
        >>> bool(lower[0] < 10 < upper[0])
        True
        """
        state = self._state
        codes = self._codes(X)
        _, lower, upper = state.intervals(codes, check_coverage(coverage), state.dates(X, codes))
        return self._shaped(lower), self._shaped(upper)

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Return R², as scikit-learn does. Several targets are matched by name."""
        task.refuse_other_order(X, y=y, sample_weight=sample_weight)
        predicted = self.predict(X)
        observed = self._state.observed(task.target_table(y, len(predicted)))
        weights = np.ones(len(predicted)) if sample_weight is None else np.asarray(sample_weight)
        by_target = zip(observed.T, predicted.reshape(observed.shape).T, np.isfinite(observed.T))
        scores = [r2_score(y[has], f[has], sample_weight=weights[has]) for y, f, has in by_target]
        return float(np.mean(scores))

    def _shaped(self, by_target: Array) -> Array:
        """Drop the last axis, that of the targets, if y had none."""
        return by_target[..., 0] if self._state.is_flat else by_target

    @property
    def expected_rmse_(self) -> Any:
        """The RMSE to expect on new rows."""
        return self._by_target([each.expected.rmse for each in self._state.assessments])

    @property
    def expected_q2_(self) -> Any:
        """The share of the variance of new rows that the model can be expected to explain."""
        return self._by_target([each.expected.q2 for each in self._state.assessments])

    @property
    def cv_predictions_(self) -> Array:
        """Each row's prediction, with its group left out of the fit and of the tuning."""
        return self._shaped(self._state.cross_validated())

    @property
    def baseline_rmse_(self) -> Any:
        """The RMSE to expect of ridge regression."""
        scores = (baseline_scores(self._state, k) for k in range(len(self._state.models)))
        return self._by_target([each.rmse if each else np.nan for each in scores])

    @property
    def pure_error_(self) -> Any:
        """The pooled standard deviation of replicates, or None."""
        found = (each.replicates for each in self._state.assessments)
        return self._by_target([each and each.pure_error for each in found])

    @property
    def repeat_rmse_(self) -> Any:
        """The RMSE to expect at a setting that training has, if any rows are repeats."""
        errors = [each.by_setting and each.by_setting[1] for each in self._state.assessments]
        return errors[0] if self._state.is_flat else np.array(errors, dtype=float)

    @property
    def later_rmse_(self) -> Any:
        """The RMSE on later rows, if the rows are in an order."""
        errors = (each.later_rmse for each in self._state.assessments)
        return self._by_target([np.nan if error is None else error for error in errors])

    @property
    def epsilon_(self) -> Any:
        """The half-width of the tube, in the units of y."""
        return self._each(lambda model: model.plain.machine.units(model.plain.link)[1])

    @property
    def signs_kept_(self) -> Any:
        """The share of left-out fits that meet Theorem 2's assumption."""
        return self._each(lambda model: model.signs_kept)

    @property
    def loo_predictions_(self) -> Any:
        """Each row's prediction by the model fitted without its group."""
        return self._each(lambda model: model.left_out).T

    @property
    def loo_rmse_(self) -> Any:
        """The root mean square of the left-out errors."""
        return self._each(lambda model: model.left_out_scores.rmse)

    @property
    def loo_mae_(self) -> Any:
        """The mean size of the left-out errors."""
        return self._each(lambda model: model.left_out_scores.mae)

    @property
    def loo_q2_(self) -> Any:
        """The share of the variance of y that the left-out predictions explain."""
        return self._each(lambda model: model.left_out_scores.q2)
