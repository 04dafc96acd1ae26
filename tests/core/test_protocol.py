import numpy as np
import pytest
from sklearn.datasets import make_friedman1

from loocore import reference as ref
from loocore.core.bounds import modified_span, radius_margin
from loocore.core.loo import leave_out
from loocore.core.machines import l2_svm
from loocore.core.protocol import LOWER, START, UPPER, objective, tune
from tests.core.cases import EXACT, FIVE_POINTS, TWIN, Case

X, y = make_friedman1(60, n_features=5, noise=1, random_state=0)
X = 2 * X - 1


def case_at(theta, y=y):
    C, sigma2, epsilon = np.exp(theta)
    return Case(X, y, C, epsilon, "rbf", sigma2)


@pytest.mark.parametrize("bound", [radius_margin, modified_span])
def test_the_objective_is_the_bound_and_its_gradient_in_the_logarithms(bound):
    case = FIVE_POINTS.moved([0.3, -0.4, 0.5])
    f, theta = objective(case.X, case.y, bound), np.log([case.C, case.sigma2, case.epsilon])
    values, gradients = ref.l2_svr_bounds(*case.svr), ref.l2_svr_gradients(*case.svr, case.dK)
    for point in f(theta, None), f(theta, f(START, None)):
        assert point.value == pytest.approx(getattr(values, bound.__name__), rel=TWIN)
        assert point.gradient == pytest.approx(getattr(gradients, bound.__name__), rel=TWIN)


def test_minimising_the_modified_span_lowers_the_true_error():
    found = tune(X, y)
    assert found.converged
    assert list(found.path[0]) == [0, 0, -3]
    assert np.all((found.path >= LOWER) & (found.path <= UPPER))
    first, last = (leave_out(*case_at(theta).l2_svr()).predictions for theta in found.path[[0, -1]])
    assert abs(last - y).sum() < 0.8 * abs(first - y).sum()


def test_the_search_tunes_a_classifier_and_leaves_epsilon_alone():
    labels = np.sign(y - np.median(y))
    found = tune(X, labels, radius_margin, lambda K, y, C, epsilon: l2_svm(K, y, C))
    assert found.best.value < found.values[0]
    assert found.best.theta[2] == START[2]
    cold = radius_margin(*case_at(found.best.theta, labels).l2_svm())
    assert found.best.value == pytest.approx(cold.value, rel=EXACT)
