"""The criteria that AutoSVR minimises, against their twins and against finite differences."""

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from loocore import reference as ref
from loocore.core.bounds import l1_span, modified_span
from loocore.core.estimates import least_squares_loo, smoothed_span
from loocore.core.kernels import PROFILES, radial
from loocore.core.loo import leave_out
from loocore.core.machines import l2_svr
from loocore.core.solver import solve
from tests.core.cases import (
    EXACT,
    TWIN,
    Case,
    assert_close,
    assert_gradient,
    assert_slopes,
    classifications,
    costly,
    generators,
    gradient,
    l1_regressions,
    mask,
    on_a_line,
    regressions,
    scales,
    some_groups,
    weighted,
)

# ``smoothed_span`` gives a row with no room a penalty of 1e7 in place of infinity.
FINITE_PENALTY = 1e-4
CASES = {
    "l2_svr": weighted(regressions(fewest=5)),
    "l1_svr": weighted(l1_regressions()),
    "l2_svm": weighted(classifications()),
}


def some_weights(rng, l):
    return rng.uniform(0.2, 3, l)


def draw_problem(data, machine):
    """A case, weights and groups, and the twin's residuals. Every group leaves a free row."""
    case, rng, eta = data.draw(CASES[machine]), data.draw(generators), data.draw(scales(-4, 0))
    groups = some_groups(rng, case.l) if data.draw(st.booleans()) else np.arange(case.l)
    p, s = getattr(case, machine)()
    assume(len(set(groups[s.free])) > 1)
    F, A = mask(s.free, case.l), abs(s.a)
    room = A * (1 - A / case.C) if machine == "l1_svr" else A
    D = eta / np.where(F, room, np.nan)
    r = ref.group_residuals(case.K + np.diag(p.d), case.y, s.a, s.b, F, D, groups)
    return case, (some_weights(rng, case.l), groups, eta), r


@costly
@given(weighted(regressions(tube=False)), generators)
def test_the_least_squares_criterion_is_the_weighted_leave_one_out_error(case, rng):
    weights, twin = some_weights(rng, case.l), ref.left_out(ref.l2_svr_dual, *case.svr)
    J = least_squares_loo(l2_svr(*case.svr), weights)
    assert J.value == pytest.approx(weights @ abs(twin.predictions - case.y), rel=TWIN)


@given(weighted(regressions(tube=False)), generators, st.sampled_from(list(PROFILES)))
def test_its_gradient_in_C_and_a_width_for_each_feature(case, rng, name):
    weights = some_weights(rng, case.l)

    def evaluate(theta):
        kernel = radial(name, case.X, np.exp(theta[1:]))
        return kernel, l2_svr(kernel.K, case.y, case.C * np.exp(theta[0]), 0.0)

    theta = np.append(0, np.log(case.sigma2) + rng.normal(size=case.X.shape[1]))
    kernel, problem = evaluate(theta)
    a = solve(problem).a
    assume(abs(a).min() > 1e-4 * abs(a).max())  # |r| has a kink at zero
    J = least_squares_loo(problem, weights)
    slopes = np.append(J.ln_C, kernel.contract(J.W))
    assert_slopes(
        slopes, lambda t: least_squares_loo(evaluate(t)[1], weights).value, theta, J.value
    )
    assert J.ln_epsilon == 0


@pytest.mark.parametrize("machine", CASES)
@costly
@given(data=st.data())
def test_the_smoothed_span_equals_its_twin(machine, data):
    case, options, r = draw_problem(data, machine)
    J = smoothed_span(*getattr(case, machine)(), *options)
    assert J.value == pytest.approx(options[0] @ abs(r), rel=FINITE_PENALTY)


@pytest.mark.parametrize("machine", CASES)
@costly
@given(data=st.data())
def test_the_gradient_of_the_smoothed_span_agrees_with_finite_differences(machine, data):
    case, options, r = draw_problem(data, machine)
    assume(abs(r).min() > 1e-3)  # |r| has a kink at zero
    # A row at its bound costs the value seven digits (see FINITE_PENALTY), so L1 needs long steps.
    precision = {"step": 1e-4, "tolerance": 3e-4} if machine == "l1_svr" else {}
    assert_gradient(lambda p, s: smoothed_span(p, s, *options), case, machine, **precision)


def test_the_gradient_holds_beside_a_coefficient_that_is_tiny_among_huge_ones():
    """The last is 0.3 beside 8,000. Its rounding, 2e-10, drowns a short step in C or sigma2."""
    X = [
        [0.93878744, -0.40396609],
        [0.68351274, -0.45693929],
        [0.03090012, 0.11282226],
        [-0.230171, -0.62671738],
        [0.04477535, 0.70920169],
    ]
    y = [0.79874622, -2.16384858, -0.66096724, -0.85817863, -0.06140024]
    C = [4141.41673118, 6218.44455484, 7680.02544891, 4809.57782056, 5598.16509224]
    case = Case(*map(np.array, (X, y, C)), epsilon=0.054846874, sigma2=0.38675683)
    weights = some_weights(np.random.default_rng(0), case.l)

    def span(move):
        return smoothed_span(*case.moved(move).l2_svr(), weights, np.arange(case.l), 0.234)

    J = span(np.zeros(3))
    assert_slopes(gradient(J, case.dK), lambda move: span(move).value, np.zeros(3), J.value)


@given(weighted(regressions(most=25, tube=False)), generators)
def test_with_no_tube_and_no_smoothing_it_is_the_leave_group_out_error(case, rng):
    fit, weights, groups = case.l2_svr(), some_weights(rng, case.l), some_groups(rng, case.l)
    errors = abs(leave_out(*fit, groups).predictions - case.y)
    J = smoothed_span(*fit, weights, groups, 0.0)
    assert J.value == pytest.approx(weights @ errors, EXACT)
    quick = least_squares_loo(fit[0], weights, groups=groups)
    assert_close(abs(quick.residuals), errors, EXACT)
    assume(errors.min() > 1e-4 * errors.max())  # |r| has a kink at zero

    def value(move):
        return least_squares_loo(l2_svr(*case.moved(move).svr), weights, groups=groups).value

    assert_slopes(gradient(quick, case.dK), value, np.zeros(3), quick.value)


@given(regressions(most=25), scales(-4, 0))
def test_for_single_rows_it_is_3_7_with_the_true_error_inside_the_tube(case, eta):
    problem, solution = case.l2_svr()
    spare = (case.epsilon - abs(solution.e))[solution.a == 0].sum()
    J = smoothed_span(problem, solution, np.ones(case.l), np.arange(case.l), eta)
    assert J.value + spare == pytest.approx(
        modified_span(problem, solution, eta).value, FINITE_PENALTY
    )


@given(l1_regressions())
def test_for_l1_svr_it_tends_to_3_12_as_the_smoothing_vanishes(case):
    problem, solution = case.l1_svr()
    assume(len(solution.free))
    spare = (case.epsilon - abs(solution.e))[solution.a == 0].sum()
    J = smoothed_span(problem, solution, np.ones(case.l), np.arange(case.l), 1e-12)
    assert J.value + spare == pytest.approx(l1_span(problem, solution), FINITE_PENALTY)


def test_a_perfect_fit_has_no_error_and_no_slope():
    case, weights = on_a_line([0, 1, 2, 3], [0, 0, 0, 0], C=2, epsilon=0), np.ones(4)
    problem, solution = case.l2_svr()
    grouped = smoothed_span(problem, solution, weights, np.array([0, 0, 1, 1]), eta=0.0)
    for J in least_squares_loo(problem, weights), grouped:
        assert [J.value, *gradient(J, case.dK)] == [0, 0, 0, 0]
