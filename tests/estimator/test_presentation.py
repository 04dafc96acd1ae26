"""Results do not depend on how the data is presented.

The tolerance is 1e-6 of the spread of y: rounding, as a search of twenty steps magnifies it.
"""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from loocore import AutoSVR
from tests.estimator.data import X, X_test, base, close, y

TOLERANCE = 1e-6 * y.std()


@pytest.mark.parametrize("loss", ["l2", "l1"])
@pytest.mark.parametrize(("unit", "origin"), [(0.01, 1), (1e5, 3e5), (-1e-150, 0)])
def test_units_of_y(loss, unit, origin):
    plain = AutoSVR(loss=loss).fit(X[:80], y[:80])
    other = AutoSVR(loss=loss).fit(X[:80], unit * y[:80] + origin)
    close((other.predict(X_test) - origin) / unit, plain.predict(X_test), TOLERANCE)
    assert other.loo_rmse_ == pytest.approx(abs(unit) * plain.loo_rmse_, rel=1e-5, abs=0)
    assert other.epsilon_ == pytest.approx(abs(unit) * plain.epsilon_, rel=1e-5, abs=0)
    assert other.C_ / plain.C_ == pytest.approx(abs(unit) if loss == "l1" else 1, rel=1e-5, abs=0)


@pytest.mark.parametrize(
    "present",
    [
        lambda X: X * [1e3, 1, 1e-3],
        lambda X: X * [1e200, -1, 1e-200],
        lambda X: X + np.array([1e4, -273.15, 0]),
        lambda X: X[:, [2, 0, 1]],
        lambda X: np.column_stack([np.full(len(X), 0.1), X, np.zeros(len(X))]),
        lambda X: np.column_stack([X, (X[:, 0] + 5.0) - X[:, 0]]),  # constant but for rounding
        lambda X: X.tolist(),
        lambda X: pd.DataFrame(X, columns=["a", "b", "c"]),
        np.asfortranarray,
        sparse.csr_array,
    ],
)
def test_forms_of_X(model, present):
    other = AutoSVR().fit(present(X), y)
    close(other.predict(present(X_test)), model.predict(X_test), TOLERANCE)
    close(other.predict_interval(present(X_test)), model.predict_interval(X_test), TOLERANCE)


def test_order_of_rows(model):
    order = np.random.default_rng(0).permutation(len(y))
    other = AutoSVR().fit(X[order], y[order])
    close(other.predict(X_test), model.predict(X_test), TOLERANCE)
    close(other.loo_predictions_, model.loo_predictions_[order], TOLERANCE)


@pytest.mark.parametrize("dtype", [np.int8, np.int64, np.float32])
def test_number_types(dtype):
    whole, target = np.round(50 * X), np.round(30 * y)
    other = AutoSVR().fit(whole.astype(dtype), target.astype(dtype))
    close(other.predict(whole.astype(dtype)), AutoSVR().fit(whole, target).predict(whole), 0)


def test_unscaled_columns_keep_their_relative_sizes_but_not_their_common_unit():
    def fit(factor):
        svr = AutoSVR(standardize=False, widths="shared").fit(X * factor, y)
        return svr.predict(X_test * factor)

    close(fit(1e4), fit(1), TOLERANCE)
    assert abs(fit([1, 1, 100]) - fit(1)).max() > 0.1


def test_a_constant_column_has_no_width_and_no_relevance():
    other = AutoSVR().fit(np.column_stack([np.ones(len(X)), X]), y)
    assert (other.sigma2_[0], other.feature_relevance_[0]) == (np.inf, 0)


def test_a_constant_target_is_predicted_and_named():
    with pytest.warns(UserWarning, match="target is constant"):
        svr = AutoSVR().fit(X, np.full(len(X), 7.0))
    assert (svr.predict(X_test) == 7).all()
    assert (svr.loo_predictions_ == 7).all()
    assert (np.array(svr.predict_interval(X_test)) == 7).all()
    assert "constant" in svr.summary()


def test_constant_features_give_the_mean():
    with pytest.warns(UserWarning, match="No column of X varies"):
        svr = AutoSVR().fit(np.ones_like(X), y)
    close(svr.predict(X_test), y.mean(), 1e-9)


def test_each_of_several_targets_gets_its_own_fit():
    Y = np.column_stack([y, 1000 * X[:, 2], np.cos(X[:, 0])])
    svr = AutoSVR().fit(X, Y)
    predicted, (lower, _) = svr.predict(X_test), svr.predict_interval(X_test)
    assert predicted.shape == lower.shape == (1000, 3)
    assert svr.in_domain(X_test).shape == (1000,)
    for k, column in enumerate(Y.T):
        alone = AutoSVR().fit(X, column)
        close(predicted[:, k], alone.predict(X_test), 1e-8)
        close(svr.loo_predictions_[:, k], alone.loo_predictions_, 1e-8)
        assert (svr.C_[k], svr.kernel_[k]) == (alone.C_, alone.kernel_)


def test_a_column_of_targets_gives_a_column_of_predictions():
    X, y = base(30)
    assert AutoSVR().fit(X, y[:, None]).predict(X_test).shape == (1000, 1)
