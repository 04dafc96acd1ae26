"""The mathematics of the blend, of small models and of the expected error, against slow twins."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize_scalar

from loocore import AutoSVC, AutoSVR
from loocore import reference as ref
from loocore.core import kernels as core
from loocore.datasets import friedman
from loocore.estimator import blending, exact, kernels, landmarks, refitting, selection
from loocore.estimator.data import Data
from loocore.estimator.machine import Machine
from loocore.estimator.objective import TuningObjective
from loocore.estimator.scores import Scores
from loocore.estimator.settings import Settings
from loocore.estimator.space import Plan
from loocore.estimator.spans import Spans
from tests.core.cases import (
    DIFFERENCE,
    EXACT,
    TWIN,
    assert_close,
    central_differences,
    generators,
    scales,
    some_groups,
)
from tests.estimator.data import spectra

ROWS = 30
MACHINES = "plain", "steps", "logarithm", "directions", "ranks", "first derivative"
seldom = settings(max_examples=max(settings().max_examples // 10, 1))  # for dozens of fits each


@st.composite
def small_problems(draw):
    """Weighted rows in general position, alone or in groups, and a machine for them."""
    rng = draw(generators)
    l = int(rng.integers(8, 16))
    Z = rng.normal(size=(l, 3))
    y = 5 + np.sin(2 * Z[:, 0]) + 0.3 * rng.normal(size=l)
    groups = some_groups(rng, l) if draw(st.booleans()) else np.arange(l)
    name = draw(st.sampled_from(["rbf", "matern32+linear"]))
    machine = Machine(kernels.named(name, 3, draw(scales(-1, 2))), "l2", draw(scales(-2, 5)))
    return Data(Z, y, rng.uniform(0.2, 3, l), groups), machine


def skewed_table(rng):
    """Numbers, a gap and a category, with a target so skewed that every machine is tuned."""
    X = pd.DataFrame(rng.uniform(-2, 2, (ROWS, 3)), columns=list("abc"))
    X["kind"] = rng.choice(list("pqr"), ROWS)
    score = X["a"] + (X["b"] > 0) + (X["kind"] == "p") + 0.2 * rng.normal(size=ROWS)
    X.loc[0, "c"] = np.nan
    return X, np.exp(score.to_numpy())


@cache
def objective_of(name, by_evidence):
    """The objective for a machine of the blend, in a space around its tuned kernel."""
    rng = np.random.default_rng(0)
    table = spectra(ROWS, 0, channels=30) if name == "first derivative" else skewed_table(rng)
    state = AutoSVR().fit(*table, sample_weight=rng.uniform(0.5, 2, ROWS)).state_
    model = state.models[0]
    (part,) = (part for part in model.predictor.expansions if part.name == name)
    data = part.link.seen(model.centres)
    plan = Plan.of(Settings(), state.inputs.encoding.column, data, data)
    return TuningObjective(data, plan.space(part.machine.kernel), by_evidence)


def covariance(objective, theta):
    """K + I/C at theta, built without any derivative."""
    machine = objective.space.machine(theta)
    problem = machine.problem(machine.kernel(objective.data.Z, objective.data.Z), objective.data)
    return problem.K + np.diag(problem.d)


@given(generators, st.integers(1, 5), st.integers(3, 400), scales(-200, 200))
def test_the_weights_of_a_blend_equal_their_twin_in_any_units(rng, machines, rows, unit):
    shared = rng.normal(size=(rows, 1))
    residuals = (shared + rng.normal(size=(rows, machines)) / 2) * rng.uniform(1, 3, machines)
    votes = rng.dirichlet(np.ones(rows))
    twin = ref.blend_weights(residuals, votes, blending._SHRINKAGE / np.sqrt(rows))
    weights = blending.weights(unit * residuals, votes, rows)
    assert_close(weights, twin, TWIN, scale=1)
    assert weights.min() >= 0


def test_machines_that_miss_alike_or_not_at_all_share_alike():
    votes = np.full(5, 0.2)
    for misses in np.arange(5.0), np.zeros(5):
        assert blending.weights(np.column_stack([misses] * 2), votes, 5) == pytest.approx(0.5)


@given(small_problems(), st.integers(1, 5))
def test_each_centre_is_the_best_of_all_that_are_left(problem, count):
    data, machine = problem
    K = machine.kernel(data.Z)
    twin = ref.greedy_centres(K, data.y, machine.C * data.weights, count)
    assert list(selection.choose(K, data, machine.C, count)) == twin


@given(small_problems(), st.integers(1, 6))
def test_a_fit_on_chosen_centres_and_its_left_out_predictions_equal_refits(problem, count):
    data, machine = problem
    K, C = machine.kernel(data.Z), machine.C * data.weights
    centres = selection.choose(K, data, machine.C, count)
    fit = landmarks.fit(data, machine, centres)
    twin = ref.on_centres(K, data.y, C, centres)
    assert_close(K[:, fit.centres] @ fit.a + fit.b, twin.fitted, EXACT)
    for out in data.groups == np.unique(data.groups)[:, None]:
        refit = ref.on_centres(K, data.y, C * ~out, centres)
        assert_close(fit.left_out[out], refit.fitted[out], EXACT)


@pytest.mark.parametrize("is_classifier", [False, True])
@pytest.mark.parametrize("is_grouped", [False, True])
@seldom
@given(generators)
def test_the_left_out_predictions_of_a_blend_equal_refits(is_classifier, is_grouped, rng):
    X, y = skewed_table(rng)
    estimator, y = (AutoSVC(), y > np.median(y)) if is_classifier else (AutoSVR(), y)
    groups = rng.permutation(ROWS) // 3 if is_grouped else None
    model = estimator.fit(X, y, rng.uniform(0.5, 2, ROWS), groups).state_.models[0]
    assume(len(model.predictor.weighted) > 1)
    data = model.centres
    for out in data.groups == np.unique(data.groups)[:, None]:
        refit = refitting.refit(model, data.take(~out))
        # C may reach 1e6, so rounding is magnified more than in the core's problems.
        assert_close(model.left_out[out], refit(data.Z[out]), 100 * EXACT, scale=data.y.max())


@pytest.mark.parametrize("by_evidence", [False, True], ids=["left-out error", "evidence"])
@pytest.mark.parametrize("name", MACHINES)
@seldom
@given(generators)
def test_each_machines_gradient_agrees_with_finite_differences(name, by_evidence, rng):
    objective = objective_of(name, by_evidence)
    theta = rng.uniform(-1, 1, objective.space.size)
    point = objective(theta)
    a = abs(point.state.a)
    assume(by_evidence or a.min() > 1e-3 * a.max())  # |r| has a kink at zero
    slopes = central_differences(lambda moved: objective(moved).value, theta)
    assert_close(point.gradient, slopes, DIFFERENCE)


@pytest.mark.parametrize("by_evidence", [False, True])
@seldom
@given(generators)
def test_in_blocks_the_objective_is_that_of_the_blocks_own_fits(by_evidence, rng):
    whole = objective_of("steps", by_evidence)
    data, space = whole.data, whole.space
    blocks = [np.sort(rows) for rows in np.array_split(rng.permutation(ROWS), 2)]
    objective = TuningObjective(data, space, by_evidence, blocks)
    theta = rng.uniform(-1, 1, space.size)
    point = objective(theta)
    for rows in blocks:
        left_out = exact.fit(data.take(rows), space.machine(theta)).left_out
        assert_close(point.state.residuals[rows], data.y[rows] - left_out, EXACT)
    if by_evidence:  # with one scale for both, up to a constant

        def twin(at):
            H, y = covariance(whole, at), data.y

            def both(ln_s2):
                parts = [(np.exp(ln_s2) * H[np.ix_(rows, rows)], y[rows]) for rows in blocks]
                return sum(ref.contrast_evidence(*part) for part in parts)

            return (minimize_scalar(both).fun + at @ (at / space.variance) / 2) / ROWS

        rise = point.value - objective(0 * theta).value
        assert_close(rise, twin(theta) - twin(0 * theta), TWIN, scale=1)
    a = abs(point.state.a)
    assume(by_evidence or a.min() > 1e-3 * a.max())  # |r| has a kink at zero
    slopes = central_differences(lambda moved: objective(moved).value, theta)
    assert_close(point.gradient, slopes, DIFFERENCE)


@pytest.mark.parametrize("name", MACHINES)
@seldom
@given(generators)
def test_each_machines_curvature_is_the_average_information(name, rng):
    objective = objective_of(name, True)
    theta = rng.uniform(-1, 1, objective.space.size)
    y = objective.data.y
    Kt = covariance(objective, theta)
    moves = central_differences(lambda moved: covariance(objective, moved), theta)
    s2 = ref.best_scale(Kt, y)
    twin = ref.contrast_hessians(s2 * Kt, y, [s2 * Kt, *(s2 * moves)])
    mean = (twin.observed + twin.expected) / 2
    at_best_scale = mean[1:, 1:] - np.outer(mean[0, 1:], mean[0, 1:]) / mean[0, 0]
    R = objective(theta).curvature.R
    assert_close(ROWS * R.T @ R, at_best_scale, DIFFERENCE)


@pytest.mark.parametrize("name", MACHINES)
def test_a_search_by_the_evidence_reports_the_same_left_out_error(name):
    theta = np.zeros(objective_of(name, True).space.size)
    by_evidence, by_error = (objective_of(name, by)(theta).state.error for by in (True, False))
    assert by_evidence == pytest.approx(by_error, EXACT)


@pytest.mark.parametrize("form", core.PROFILES)
@pytest.mark.parametrize("rows", [1, 256, 257, 700])
def test_blocks_of_new_rows_get_the_predictions_and_spans_of_the_plain_formulas(form, rows):
    X, y = friedman(200 + rows, seed=0)
    state = AutoSVR(kernel=f"{form}+linear", C=10, sigma2=5.0).fit(X[:200], y[:200]).state_
    (model,) = state.models
    part, centres = model.plain, model.centres.Z
    trend = part.machine.kernel.terms[1]
    Z = np.vstack([centres, state.inputs(X[200:])])
    K = core.radial(form, Z, 5.0).K + trend.height * (Z / trend.sigma2) @ Z.T
    k = K[200:, :200]
    assert_close(model.predictor(Z[200:]), part.link.back(k @ part.a + part.b), EXACT)

    M = np.pad(K[:200, :200] + np.eye(200) / 10, (0, 1), constant_values=1)
    M[-1, -1] = 0
    h = np.column_stack([k, np.ones(rows)])
    explained = (h * np.linalg.solve(M, h.T).T).sum(axis=1)
    assert_close(Spans.of(model)(Z[200:]), K.diagonal()[200:] + 1 / 10 - explained, EXACT)


@seldom
@given(small_problems())
def test_old_rows_and_new_ones_have_the_span_of_their_twin(problem):
    data, machine = problem
    fixed = AutoSVR(C=machine.C, sigma2=2.0, kernel=machine.kernel.name)
    model = fixed.fit(data.Z, data.y, groups=data.groups).state_.models[0]
    spans = Spans.of(model)
    Z = np.vstack([model.centres.Z, data.Z[:2] + 1])  # and two new rows
    Kt = model.plain.machine.kernel(Z) + np.eye(len(Z)) / machine.C
    is_old = np.arange(len(Z)) < len(data.y)

    def twin(out):
        return ref.group_span(Kt, out, is_old, np.zeros(len(Z))).diagonal()

    assert_close(spans(Z[~is_old]), twin(~is_old), TWIN)
    out = data.groups == data.groups[0]
    assert_close(spans.left_out[out], twin(np.append(out, [False, False])), TWIN)


def tuned_without_each_row(X, y, machines):
    assessment = AutoSVR(machines=machines).fit(X, y).state_.assessments[0]
    encoding = assessment.inputs.encoding
    return assessment, refitting.afresh(assessment.model, encoding, assessment.settings, len(y))


def test_a_row_that_is_tuned_without_has_no_say_in_its_prediction():
    X, y = friedman(12, seed=0)
    assessment, before = tuned_without_each_row(X, y, "auto")
    model = assessment.model
    changed = replace(model, centres=model.centres.with_target(y + 10 * (np.arange(12) == 3)))
    after = refitting.afresh(changed, assessment.inputs.encoding, assessment.settings, folds=12)
    assert list(np.flatnonzero(before == after)) == [3]


def test_the_figure_from_one_fit_moves_towards_that_of_tuning_afresh_without_each_row():
    """It is an estimate, so the claim is about the mean over tables, and its standard error.

    With so few rows it takes out only part of the flattery, which is why folds take over there.
    """
    ratios = []
    for seed in range(8):
        X, y = friedman(50, seed)
        assessment, twin = tuned_without_each_row(X, y, machines=1)
        model = assessment.model
        figures = [
            Scores.of(model.targets, each).rmse for each in (model.left_out, assessment.discounted)
        ]
        ratios.append(np.log(figures) - np.log(Scores.of(model.targets, twin).rmse))
    flattery, left = np.mean(ratios, axis=0)
    doubt = np.std(ratios, axis=0, ddof=1)[0] / np.sqrt(len(ratios))
    assert flattery < -3 * doubt
    assert abs(left) < abs(flattery) - doubt
