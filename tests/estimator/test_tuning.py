"""What the search finds, what it is not fooled by, and what it says about itself."""

import itertools
import warnings
from copy import copy
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVR

from loocore import AutoSVR, datasets, reference
from loocore.core import kernels, machines, solver
from loocore.estimator import exact, objective, recipe, stage
from loocore.estimator.data import Data
from loocore.estimator.kernels import NAMES
from loocore.estimator.settings import Settings
from loocore.estimator.space import Plan
from tests.estimator.data import X, X_test, base, close, rmse, y, y_test


def test_the_default_comes_close_to_the_noise(model):
    assert rmse(model.predict(X_test), y_test) < 0.125  # the noise is 0.1; a grid reaches 0.142
    assert model.converged_
    assert model.feature_relevance_.argmin() == 2


def test_the_smoothness_follows_the_data():
    assert AutoSVR().fit(X, np.sin(X[:, 0]) * X[:, 1]).kernel_ == "rbf+linear"
    assert AutoSVR().fit(X, abs(X[:, 0]) + abs(X[:, 1])).kernel_ == "matern32+linear"


@pytest.mark.parametrize(
    ("loss", "epsilon", "grouped"),
    [("l2", None, False), ("l2", None, True), ("l2", 0.1, True), ("l1", None, True)],
)
def test_the_gradient_that_the_search_follows(loss, epsilon, grouped):
    rng = np.random.default_rng(0)
    groups = np.arange(30) // (3 if grouped else 1)
    data = Data(X[:30], y[:30], rng.uniform(0.5, 2, 30), groups)
    plan = Plan.of(Settings(epsilon=epsilon, loss=loss), np.arange(3), data, data)
    space = plan.space(plan.kernel("matern32+linear"))
    at = objective.TuningObjective(data, space)
    theta = space.pack({"C": -1.5, "epsilon": -2, "sigma2": 0.1, "widths": [0.3, -0.2, 0.6]})
    steps = 1e-4 * np.eye(space.size)
    numeric = [(at(theta + h).value - at(theta - h).value) / 2e-4 for h in steps]
    # The smoothed criterion keeps some nine digits, and the step takes four of them.
    close(at(theta).gradient, numeric, 1e-4)


@pytest.mark.parametrize("kernel", [name for name in NAMES if "rbf" in name or "mat" in name])
def test_every_radial_kernel_tunes(kernel):
    svr = AutoSVR(kernel=kernel).fit(X[:120], y[:120])
    assert svr.kernel_ == kernel
    assert rmse(svr.predict(X_test), y_test) < 0.16


def test_the_linear_kernel_finds_a_plane():
    svr = AutoSVR(kernel="linear").fit(X, X @ [1, -2, 0] + 5)
    close(svr.predict([[20, 20, 20]]), -15, 1e-5)  # what the largest C leaves of the shrinkage


@pytest.mark.parametrize("loss", ["l2", "l1"])
@pytest.mark.parametrize("name", ["C", "sigma2", "epsilon"])
def test_one_parameter_is_fixed_and_the_others_are_tuned(loss, name):
    value = {"C": 300.0, "sigma2": 2.0, "epsilon": 0.5}[name]
    svr = AutoSVR(loss=loss, **{name: value}).fit(X[:100], 10 * y[:100])
    assert getattr(svr, name + "_") == pytest.approx(value)
    assert rmse(svr.predict(X_test) / 10, y_test) < 0.3  # a third of the spread of y


def test_fixed_parameters_mean_what_they_do_in_the_paper():
    Z, target = (X[:40] - X[:40].mean(axis=0)) / X[:40].std(axis=0), 10 * y[:40] + 3
    K = np.exp(-cdist(Z, Z, "sqeuclidean") / (2 * 1.5))
    fixed = {"C": 7.0, "sigma2": 1.5, "epsilon": 0.8, "kernel": "rbf"}
    l2 = AutoSVR(**fixed).fit(X[:40], target).predict(X[:40])
    close(l2, reference.l2_svr_primal(K, target, 7.0, 0.8).fitted, 1e-6)  # Clarabel's accuracy
    l1 = AutoSVR(**fixed, loss="l1").fit(X[:40], target).predict(X[:40])
    libsvm = SVR(kernel="precomputed", C=7.0, epsilon=0.8, tol=1e-8).fit(K, target)
    close(l1, libsvm.predict(K), 1e-4)  # LIBSVM holds K in single precision


def test_the_chosen_parameters_reproduce_a_single_machine():
    model = AutoSVR(machines=1).fit(X, y)
    again = AutoSVR(model.C_, model.sigma2_, model.epsilon_, model.kernel_).fit(X, y)
    close(again.predict(3 * X_test), model.predict(3 * X_test), 1e-8)


def test_the_l1_loss_does_not_depend_on_the_order_of_the_rows():
    order = np.random.default_rng(0).permutation(len(y))
    first, second = (AutoSVR(loss="l1").fit(X[rows], y[rows]) for rows in (slice(None), order))
    close(first.predict(X_test), second.predict(X_test), 1e-3)  # a hundredth of the noise


def test_the_size_of_an_outlier_does_not_matter_to_the_l1_loss():
    is_wild = np.arange(100) == 7
    fits = [
        AutoSVR(loss="l1").fit(X[:100], np.where(is_wild, size, y[:100])) for size in (1e2, 1e12)
    ]
    close(*(fit.predict(X_test) for fit in fits), 1e-3)
    assert rmse(fits[1].predict(X_test), y_test) < 0.2


def test_the_l1_loss_resists_outliers():
    spoilt = y + np.where(np.arange(len(y)) % 10 == 0, 8, 0)
    l1, l2 = (AutoSVR(loss=loss).fit(X, spoilt).predict(X_test) for loss in ("l1", "l2"))
    assert rmse(l1, y_test) < 0.2 < 0.6 < rmse(l2, y_test)


def test_gross_outliers_do_not_mislead_the_search_for_the_l1_loss():
    """They flatten the L2 stages, and an L1 stage that starts from there has an RMSE near 0.8."""
    errors = []
    for seed in range(7):
        rows, target = base(200, seed)
        target[::20] += 20
        svr = AutoSVR(loss="l1").fit(rows, target)
        assert "outliers winsorised" in svr.state_.models[0].history.stages
        errors.append(rmse(svr.predict(X_test), y_test))
    assert np.mean(errors) < 0.2


@pytest.mark.parametrize("epsilon", ["auto", 0])
def test_the_l1_loss_ignores_two_spikes_on_a_flat_target(epsilon):
    spikes = np.zeros(60)
    spikes[:2] = -1, 1
    svr = AutoSVR(loss="l1", epsilon=epsilon).fit(X[:60], spikes)
    assert np.median(abs(svr.predict(X_test))) < 0.02


@pytest.mark.parametrize("standardize", [True, False])
def test_more_channels_than_rows(standardize):
    rng = np.random.default_rng(0)
    c = rng.uniform(size=(560, 3))
    peaks = np.exp(-0.5 * ((np.linspace(0, 1, 2000) - [[0.3], [0.5], [0.7]]) / 0.08) ** 2)
    spectra, target = c @ peaks + rng.normal(0, 0.01, (560, 2000)), c[:, 0] + c[:, 1] ** 2 / 2
    svr = AutoSVR(standardize=standardize).fit(spectra[:60], target[:60])
    assert svr.score(spectra[60:], target[60:]) >= 0.95


def test_outlying_spectra_are_flagged_and_held_back():
    errors = []
    for seed in range(5):
        spectra, target = datasets.spectra(153, seed)
        svr = AutoSVR(C=1e6, sigma2=3e3, kernel="rbf").fit(spectra[:150], target[:150])
        free = copy(svr)
        inputs = free.state_.inputs
        unclipped = replace(inputs.encoding, floor=-np.inf, ceiling=np.inf)
        free.state_ = replace(free.state_, inputs=replace(inputs, encoding=unclipped, guard=None))
        assert not svr.in_domain(spectra[150:]).any()
        close(svr.predict(spectra[:150]), free.predict(spectra[:150]), 1e-7)
        errors.append([rmse(fit.predict(spectra[150:]), target[150:]) for fit in (svr, free)])
    held, wild = np.mean(np.square(errors), axis=0)
    assert held < wild / 2


@pytest.mark.parametrize("machine", [machines.l2_svr, machines.l1_svr])
@pytest.mark.parametrize("C", [1, 1e2, 1e4, 1e5])
def test_a_large_C_does_not_hang(machine, C):
    problem = machine(kernels.rbf(X, 5.0), y, C, 0.001)
    solution = solver.solve(problem)
    assert solution.factorisations <= 500  # each takes under a millisecond at this size
    assert solver.kkt_residual(problem, solution) < 1e-6


@pytest.fixture
def clock(monkeypatch):
    """A clock by which an evaluation or a fit of 200 rows takes a second, and all else no time."""
    now = [0.0]
    evaluate = objective.TuningObjective.__call__
    fit = exact.fit

    def slow_evaluation(self, *arguments):
        now[0] += (len(self.data.y) / 200) ** 3
        return evaluate(self, *arguments)

    def slow_fit(data, machine):
        now[0] += (len(data.y) / 200) ** 3
        return fit(data, machine)

    monkeypatch.setattr(objective.TuningObjective, "__call__", slow_evaluation)
    monkeypatch.setattr(exact, "fit", slow_fit)
    monkeypatch.setattr(stage, "monotonic", lambda: now[0])
    return now


@pytest.mark.parametrize(("sample", "seconds"), [(200, 4.5), (200, 12), (100, 1.7)])
def test_the_whole_fit_ends_within_its_time_budget(monkeypatch, clock, sample, seconds):
    monkeypatch.setattr(recipe, "SAMPLE_ROWS", sample)
    with pytest.warns(ConvergenceWarning, match="time budget"):
        svr = AutoSVR(max_seconds=seconds).fit(X, y)
    assert seconds / 2 < clock[0] <= seconds
    assert not svr.converged_
    assert rmse(svr.predict(X_test), y_test) < 0.3


def test_a_budget_that_cannot_hold_says_so_after_one_evaluation(monkeypatch, clock):
    monkeypatch.setattr(recipe, "SAMPLE_ROWS", 100)
    with warnings.catch_warnings(action="error"), pytest.raises(ConvergenceWarning, match="short"):
        AutoSVR(max_seconds=0.5).fit(X, y)
    assert clock[0] == 1 / 8


def test_no_evaluation_of_all_rows_begins_without_the_time_for_it(monkeypatch):
    monkeypatch.setattr(recipe, "SAMPLE_ROWS", 20)  # so all rows are a thousand times as dear
    monkeypatch.setattr(stage, "monotonic", itertools.count().__next__)
    with pytest.warns(ConvergenceWarning, match="time budget"):
        svr = AutoSVR(max_seconds=1900, machines=1).fit(X, y)
    assert "all rows" not in svr.state_.models[0].history.stages


def test_an_interrupt_leaves_the_earlier_fit_whole(monkeypatch):
    svr = AutoSVR().fit(X[:50], y[:50])
    before = svr.predict(X_test)

    def interrupt(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr(objective, "least_squares_loo", interrupt)
    with pytest.raises(KeyboardInterrupt):
        svr.fit(X[:, :2], y)
    close(svr.predict(X_test), before, 0)


def test_a_stop_at_a_limit_is_not_called_converged():
    svr = AutoSVR().fit(X, np.sin(X[:, 0]))  # no noise, so C can never be large enough
    assert (svr.converged_, svr.stop_reason_) == (False, "stopped at the upper limit of C")


def test_a_kernel_near_the_identity_is_not_called_converged():
    with pytest.warns(ConvergenceWarning, match="nearly the identity"):
        assert not AutoSVR(kernel="rbf", sigma2=1e-4).fit(X, y).converged_


def test_an_empty_model_is_named():
    with pytest.warns(UserWarning, match="no support vectors"):
        AutoSVR(epsilon=100).fit(X[:30], y[:30])
