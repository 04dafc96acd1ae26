"""What people use instead of ``AutoSVR`` and ``AutoSVC``, each set up as a careful user would.

A peer that takes only numbers gets one-hot categories and median gaps, and sees standardised X and
y. CatBoost comes with the extra ``loocore[bench]``.
"""

__all__ = ["CLASSIFIERS", "PEERS", "classifier", "evaluations", "make", "tidying"]

from importlib import import_module
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.cross_decomposition import PLSRegression
from sklearn.ensemble import ExtraTreesRegressor, HistGradientBoostingRegressor
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegressionCV, RidgeCV
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import SVC, SVR

from loocore.core.linalg import Array

PEERS = ("ridge", "trees", "boosting", "catboost", "gp", "grid", "pls", "svr")
CLASSIFIERS = ("logistic", "catboost", "grid")
_SCORING = "neg_mean_squared_error"
_PENALTIES = np.logspace(-6, 4, 41)
_COMPONENTS = 20  # of PLS, at most: the usual limit in a calibration


def tidying() -> Any:
    """Return the step that makes a frame numeric: one-hot categories, and medians for gaps."""
    one_hot = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    return make_column_transformer(
        (one_hot, _categories), remainder=SimpleImputer(strategy="median", keep_empty_features=True)
    )


def _categories(X: Any) -> list[str]:
    return list(X.select_dtypes("category"))


def _as_text(X: Any) -> Any:
    """CatBoost wants a word where a category has a gap."""
    return X.assign(**{name: X[name].astype(object).fillna("gap") for name in _categories(X)})


def _catboost(kind: str, X: Any, seed: int) -> Any:
    model = getattr(import_module("catboost"), kind)(
        cat_features=_categories(X),
        random_seed=seed,
        thread_count=1,
        verbose=False,
        allow_writing_files=False,
    )
    return make_pipeline(FunctionTransformer(_as_text), model)


def make(name: str, X: Any, seed: int = 0) -> Any:
    """Return an unfitted regressor for the frame X. Its rows should be in random order.

    ``"grid"``
        LIBSVM's SVR, by 5-fold cross-validation over 75 points.
    ``"gp"``
        An exact Gaussian process: Matérn 3/2, with a length scale for each feature, plus noise.
    ``"boosting"``, ``"catboost"``, ``"trees"``
        Histogram gradient boosting, CatBoost and extra trees, at their defaults.
    ``"ridge"``
        Linear ridge regression, by leave-one-out over 41 penalties.
    ``"pls"``
        Partial least squares, with up to 20 components by 5-fold cross-validation. As is usual
        with spectra, the channels are centred and not scaled.
    ``"svr"``
        One SVR at its defaults: no peer, but the yardstick on tables too large for the others.
    """
    features = tidying().fit_transform(X).shape[1]
    match name:
        case "catboost":
            return _catboost("CatBoostRegressor", X, seed)
        case "pls":
            counts = {"n_components": range(1, min(_COMPONENTS, features) + 1)}
            search = GridSearchCV(PLSRegression(scale=False), counts, scoring=_SCORING)
            return make_pipeline(tidying(), search)
        case "grid":
            peer = GridSearchCV(SVR(), _grid(features), scoring=_SCORING)
        case "gp":
            matern = Matern(np.full(features, np.sqrt(features)), nu=1.5)
            peer = GaussianProcessRegressor(ConstantKernel() * matern + WhiteKernel(0.1))
        case "boosting":
            peer = HistGradientBoostingRegressor(random_state=seed)
        case "trees":
            peer = ExtraTreesRegressor(random_state=seed)
        case "ridge":
            peer = RidgeCV(_PENALTIES)
        case "svr":
            peer = SVR()
        case _:
            raise ValueError(f"There is no peer called {name!r}. Choose from {', '.join(PEERS)}.")
    scaled = TransformedTargetRegressor(
        make_pipeline(StandardScaler(), peer), transformer=StandardScaler()
    )
    return make_pipeline(tidying(), scaled)


def classifier(name: str, X: Any, seed: int = 0) -> Any:
    """Return an unfitted classifier for the frame X.

    ``"grid"``
        LIBSVM's SVC over the C and gamma of the regressor's grid, with its best point calibrated.
    ``"logistic"``, ``"catboost"``
        Logistic regression with its penalty cross-validated, and CatBoost at its defaults.
    """
    match name:
        case "catboost":
            return _catboost("CatBoostClassifier", X, seed)
        case "grid":
            peer = _CalibratedGrid()
        case "logistic":
            peer = LogisticRegressionCV(scoring="neg_log_loss")
        case _:
            known = ", ".join(CLASSIFIERS)
            raise ValueError(f"There is no classifier called {name!r}. Choose from {known}.")
    return make_pipeline(tidying(), StandardScaler(), peer)


def evaluations(model: Any) -> int:
    """Return how many points a fitted ``"grid"`` tried."""
    return len(model[-1].regressor_[-1].cv_results_["params"])


def _grid(features: int) -> dict[str, list[float]]:
    return {
        "C": [0.1, 1, 10, 100, 1000],
        "gamma": [gamma / features for gamma in (0.01, 0.03, 0.1, 1, 10)],
        "epsilon": [0.01, 0.1, 0.3],
    }


class _CalibratedGrid(BaseEstimator):
    """One grid search, and then Platt's scaling of its best machine in five folds."""

    def fit(self, X: Array, y: Any) -> Self:
        grid = {name: values for name, values in _grid(X.shape[1]).items() if name != "epsilon"}
        best = GridSearchCV(SVC(), grid, refit=False).fit(X, y).best_params_
        self.model_ = CalibratedClassifierCV(SVC(**best), ensemble=False).fit(X, y)
        self.classes_ = self.model_.classes_
        return self

    def predict_proba(self, X: Array) -> Array:
        return np.asarray(self.model_.predict_proba(X))
