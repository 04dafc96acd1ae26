"""The estimator: scikit-learn's conventions around one model for each target."""

__all__ = ["AutoSVR"]

import os
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin, clone
from sklearn.utils.validation import check_is_fitted

from loocore.core.kernels import check_kernel
from loocore.core.linalg import Array, Mask
from loocore.estimator import inputs, memory, storage, summary
from loocore.estimator.budget import Budget
from loocore.estimator.guard import Guard
from loocore.estimator.model import Model
from loocore.estimator.space import Data, Scaling
from loocore.estimator.training import check_memory, train

# All that a fit learns. The other fitted attributes are read from these.
_STATE = ("models_", "scaling_", "guard_", "range_", "n_features_in_", "n_groups_", "y_ndim_")


class AutoSVR(MultiOutputMixin, RegressorMixin, BaseEstimator):
    """Support vector regression that tunes itself by the gradient of its leave-one-out error.

    Parameters
    ----------
    C : "auto" or float
        The cost of an error, as in (1.1) or (3.9), for y as you pass it. A tuned C can be huge,
        so with a radial kernel, rows far outside the training rows are then drawn back towards
        them before they are predicted.
    sigma2 : "auto", float or array of shape (features,)
        The kernel's squared width σ², as in (5.1), for X after scaling.
    epsilon : "auto" or float
        The half-width of the tube, in the units of y. For ``loss="l2"``, "auto" is 0, where the
        criterion is exact. A positive value gives a model with fewer support vectors.
    kernel : str
        "auto" chooses between "matern32+linear" and "rbf+linear". The others are "rbf",
        "matern32" and "matern52", each also with "+linear" for a linear trend; "linear";
        "tanimoto", for fingerprints, which are not scaled; and "precomputed", for which X is the
        kernel between your rows and the training rows.
    widths : "auto", "shared" or "per_feature"
        "auto" tries a width for each feature, and keeps them if they gain enough.
    loss : "l2" or "l1"
        "l1" is slower, and resists outliers in y.
    standardize : bool
        False leaves the columns' relative scales alone, as suits spectra.
    max_seconds : float or None
        Search for at most so long, and then fit the best parameters so far.
    verbose : bool
        Show progress.

    Attributes
    ----------
    C_, epsilon_, kernel_
        As chosen. With a two-dimensional y, these and the attributes down to ``evaluations_``
        have one entry for each target, and predictions have one column for each.
    sigma2_ : float or array of shape (features,)
        Infinite for a constant column; NaN for a kernel with no width.
    feature_relevance_ : array of shape (features,)
        Each feature's share of the model's sensitivity, which its width governs: the typical
        slope along it, times its spread. None for the Tanimoto and precomputed kernels.
    loo_rmse_, loo_mae_, loo_q2_ : float
        Pooled over ``loo_predictions_``, with the weights.
    signs_kept_ : float
        The share of the left-out fits in which no other row changed sides, as Theorem 2 assumes.
    n_support_ : int
        The number of support vectors.
    converged_ : bool
        False if the search ran out of time or stopped at a limit; ``stop_reason_`` says which.
    evaluations_ : int
        How often the search computed its criterion.
    loo_predictions_ : array of the shape of y
        Each row's prediction by the model fitted without it, or without its group. They are
        exact, with the parameters and the scaling held fixed.
    approximate_ : bool
        True if there were more than 4,000 rows, and the fit used landmarks.
    metadata_ : dict
        Yours to fill with anything that JSON holds. It is saved with the model.
    """

    def __init__(
        self,
        C: float | str = "auto",
        sigma2: ArrayLike = "auto",
        epsilon: float | str = "auto",
        kernel: str = "auto",
        widths: str = "auto",
        loss: str = "l2",
        standardize: bool = True,
        max_seconds: float | None = None,
        verbose: bool = False,
    ) -> None:
        self.C = C
        self.sigma2 = sigma2
        self.epsilon = epsilon
        self.kernel = kernel
        self.widths = widths
        self.loss = loss
        self.standardize = standardize
        self.max_seconds = max_seconds
        self.verbose = verbose

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Tune and fit. If that fails or is interrupted, an earlier fit is left as it was.

        A row of weight k counts as k copies that are left out together. Rows with the same label
        in ``groups`` are left out together, both in tuning and in the reported errors.
        """
        new = clone(self)
        new._learn(X, y, sample_weight, groups)
        self.__dict__.pop("feature_names_in_", None)
        self.__dict__.update({name: value for name, value in vars(new).items() if name[-1] == "_"})
        return self

    def _learn(self, X: Any, y: Any, sample_weight: Any, groups: Any) -> None:
        X = inputs.features(self, X, training=True)
        y, settings = inputs.targets(y, len(X)), inputs.Settings.of(self)
        weights = inputs.row_weights(sample_weight, len(X))
        labels, counts, columns = inputs.labels(groups, weights), weights > 0, y.reshape(len(y), -1)
        check_memory(settings, int(counts.sum()), columns.shape[1])
        if self.kernel == "tanimoto" and X.min() < 0:
            row, column = np.argwhere(X < 0)[0]
            raise ValueError(f"Fingerprints cannot be negative, as in row {row}, column {column}.")
        if self.kernel == "precomputed":
            check_kernel(X, tolerance=1e-6)  # it may have been stored in single precision

        self.y_ndim_, self.n_groups_ = y.ndim, len(np.unique(labels[counts]))
        self.scaling_ = Scaling.fit(X, weights, self.kernel, self.standardize)
        Z = self.scaling_(X)
        is_guarded = settings.is_radial and settings.C is None
        self.guard_ = Guard.around(Z[counts], weights[counts]) if is_guarded else None
        self.range_ = None
        if self.kernel not in ("tanimoto", "precomputed"):
            self.range_ = np.array([X[counts].min(axis=0), X[counts].max(axis=0)])
        if isinstance(settings.sigma2, np.ndarray):
            settings = replace(settings, sigma2=settings.sigma2[self.scaling_.used])

        self.models_: list[Model] = []
        for column in columns.T:
            budget = Budget((self.max_seconds or np.inf) / columns.shape[1])
            data = Data(Z, column, weights, labels)
            self.models_.append(train(data, settings, budget, self.verbose))
        self.metadata_: dict[str, Any] = {}
        self._describe()

    def _describe(self) -> None:
        """Set the attributes that are read from the models."""

        def each(read: Callable[[Model], Any]) -> Any:
            values = [read(model) for model in self.models_]
            return values[0] if self.y_ndim_ == 1 else np.array(values)

        def by_column(values: Any, unused: float) -> Array:
            full = np.full(self.n_features_in_, unused)
            full[self.scaling_.used] = values
            return full

        widths = [model.fit.parameters.kernel.sigma2 for model in self.models_]
        if self.widths == "per_feature" or any(np.ndim(sigma2) for sigma2 in widths):
            self.sigma2_ = each(lambda model: by_column(model.fit.parameters.kernel.sigma2, np.inf))
        else:
            self.sigma2_ = each(lambda model: float(model.fit.parameters.kernel.sigma2))
        self.feature_relevance_ = None
        if self.range_ is not None:
            self.feature_relevance_ = each(lambda model: by_column(model.relevance(), 0.0))
        self.C_, self.epsilon_ = each(lambda model: model.C), each(lambda model: model.epsilon)
        self.kernel_ = each(lambda model: model.fit.parameters.kernel.name)
        self.loo_predictions_ = each(lambda model: model.loo_predictions).T
        self.loo_rmse_, self.loo_mae_, self.loo_q2_ = np.transpose(each(lambda model: model.scores))
        self.n_support_ = each(lambda model: int(np.count_nonzero(model.fit.a)))
        self.signs_kept_ = each(lambda model: model.fit.signs_kept)
        self.stop_reason_ = each(lambda model: model.report.stop_reason)
        self.converged_ = self.stop_reason_ == "converged"
        self.evaluations_ = each(lambda model: len(model.report.errors))
        self.approximate_ = self.models_[0].fit.left_out is None

    def predict(self, X: ArrayLike) -> Array:
        """Return predictions of shape (rows,), or (rows, targets) if y had two dimensions."""
        return self._apply(self._features(X), Model.predict)

    def predict_interval(self, X: ArrayLike, coverage: float = 0.9) -> tuple[Array, Array]:
        """Return the lower and upper ends of jackknife+ intervals for new observations.

        The coverage is an average over new rows like the training rows. It is usually close to
        what you ask, but tuning voids any guarantee. The ends are infinite with too few training
        rows: 90% takes 9, and 99% takes 99.
        """
        coverage = inputs.check_coverage(coverage)
        lower, upper = self._apply(self._features(X), lambda model, Z: model.interval(Z, coverage))
        return lower, upper

    def in_domain(self, X: ArrayLike) -> Mask:
        """Tell, for each row, whether it is like enough to the training rows to be trusted.

        A row is outside if its span, its distance from the training rows as the kernel sees it,
        exceeds that of every left-out training row; if a feature lies beyond its training
        range by more than half of that range; or if ``predict`` has to draw it back.
        """
        X = self._features(X)
        spanned = self._apply(X, Model.is_spanned).reshape(len(X), -1)
        inside: Mask = np.asarray(spanned.all(axis=1))
        if self.guard_:
            for rows in memory.blocks(*X.shape):
                inside[rows] &= self.guard_.holds(self.scaling_(X[rows]))
        if self.range_ is not None:
            low, high = self.range_
            margin = (high - low) / 2 + 8 * np.spacing(abs(high))
            inside &= ((low - margin <= X) & (X - margin <= high)).all(axis=1)
        return inside

    def _features(self, X: ArrayLike) -> Array:
        check_is_fitted(self)
        return inputs.features(self, X, training=False)

    def _apply(self, X: Array, method: Callable[[Model, Array], Any]) -> Array:
        """Call a method of every model, a block of rows at a time."""
        parts = []
        for rows in memory.blocks(len(X), len(self.models_[0].fit.a) + X.shape[1]):
            Z = self.scaling_(X[rows])
            Z = self.guard_(Z) if self.guard_ else Z
            parts.append(np.stack([method(model, Z) for model in self.models_], axis=-1))
        result = np.concatenate(parts, axis=-2)
        return result[..., 0] if self.y_ndim_ == 1 else result

    def summary(self) -> str:
        """Return a few lines on the parameters, the left-out errors and the search."""
        check_is_fitted(self)
        return summary.as_text(self)

    def _html_repr(self) -> str:  # scikit-learn's hook for notebooks
        return summary.as_html(self) if hasattr(self, "models_") else super()._html_repr()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted model to a versioned file, without pickle, whole or not at all."""
        check_is_fitted(self)
        state = {name: getattr(self, name) for name in _STATE}
        names = list(getattr(self, "feature_names_in_", []))
        storage.write(path, state | {"params": self.get_params(), "names": names}, self.metadata_)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a model that :meth:`save` wrote, in this or any earlier version of loocore."""
        state, metadata = storage.read(path)
        svr = cls(**state["params"])
        svr.__dict__.update({name: state[name] for name in _STATE}, metadata_=metadata)
        if state["names"]:
            svr.feature_names_in_ = np.array(state["names"], dtype=object)
        svr._describe()
        return svr

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        tags.input_tags.sparse = True
        return tags
