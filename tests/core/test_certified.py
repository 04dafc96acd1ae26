"""The certified interval holds the exact left-out residual, and is what its formula says."""

from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import assume, given

from loocore import compare_bounds
from loocore import reference as ref
from loocore.core import solver
from loocore.core.bounds import spans
from loocore.core.certified import certified_residuals
from loocore.core.loo import leave_out
from loocore.core.machines import l1_svr, l2_svm, l2_svr
from loocore.core.solver import solve
from tests.core.cases import (
    EXACT,
    assert_at_most,
    assert_close,
    classifications,
    fitted,
    in_units,
    l1_regressions,
    on_a_line,
    regressions,
    scattered,
    weighted,
)

# With d = 0 the tableau carries a ridge of 1e-10, beside eigenvalues of K as small as 1e-4.
WITH_RIDGE = 1e-6
# Where K is singular on the free rows, that ridge sets the condition number.
SINGULAR = np.finfo(float).eps / 1e-10


def refitted(problem):
    """Each abs(r_t) by a fresh solve, which owes nothing to the tableau."""
    fits = [solve(problem.without(t)) for t in range(len(problem.y))]
    return np.array([abs(fit.e[t]) for t, fit in enumerate(fits)]), fits


def assert_encloses(problem, solution, exact):
    lower, upper = certified_residuals(problem, solution)
    assert_at_most(lower, exact)
    assert_at_most(exact, upper)


def twin(p, s):
    return ref.certified_residuals(p.K, p.y, s.a, s.b, p.d, p.epsilon, p.lower, p.upper)


@given(regressions(most=25))
def test_the_certified_interval_holds_the_leave_one_out_error(case):
    found = compare_bounds(*case.svr)
    lower, upper = found.certified
    assert_at_most(lower, found.loo)
    assert_at_most(found.loo, upper)
    assert upper < np.inf


@given(weighted(regressions(most=25) | regressions(ln_C=(0, 8), fewest=10, most=25, tube=True)))
def test_each_left_out_residual_of_l2_svr_is_in_its_interval(case):
    problem, solution = case.l2_svr()
    assert_encloses(problem, solution, refitted(problem)[0])


@given(weighted(classifications(most=25)))
def test_each_left_out_residual_of_the_l2_svm_is_in_its_interval(case):
    problem, solution = case.l2_svm()
    assert_encloses(problem, solution, refitted(problem)[0])


@given(l1_regressions(most=14) | regressions(ln_C=(-2, 4), fewest=8, most=14))
def test_each_left_out_residual_of_l1_svr_is_in_its_interval(case):
    problem, solution = case.l1_svr()
    assume(len(solution.free))
    exact, fits = refitted(problem)
    rows = np.array([len(fit.free) > 0 for fit in fits])  # Assumption 1
    lower, upper = certified_residuals(problem, solution)
    rounding = SINGULAR * problem.size * abs(solution.a).sum()
    assert_at_most(lower[rows], exact[rows] + rounding)
    assert_at_most(exact[rows], upper[rows] + rounding)


@given(regressions(most=25))
def test_the_interval_closes_on_theorem_2_where_the_signs_are_kept(case):
    problem, solution = case.l2_svr()
    reduced = leave_out(problem, solution)
    room = abs(reduced.a)[:, solution.support] + np.eye(case.l)[:, solution.support]
    # A coefficient that all but vanishes is a tie, and only one end need close there.
    rows = reduced.kept & (solution.a != 0) & (room.min(axis=1) > EXACT * abs(solution.a).max())
    assume(rows.any())
    predicted = abs(solution.a) * spans(problem, solution) + case.epsilon
    for end in certified_residuals(problem, solution):
        assert_close(end[rows], predicted[rows], EXACT)


@pytest.mark.parametrize("machine", ["l2_svr", "l1_svr", "l2_svm"])
@given(case=weighted(l1_regressions(most=14)))
def test_the_interval_equals_its_twin(machine, case):
    """The rows are in general position. At a tie, rounding decides which coefficients are held."""
    if machine == "l2_svm":
        case = replace(case, y=np.where(case.y > np.median(case.y), 1.0, -1.0))
    problem, solution = getattr(case, machine)()
    assume(len(solution.free) > 2)  # or the reduced problem's Σa = 0 itself makes a tie
    # Where a coefficient has next to no room, the upper bound is huge, and magnifies the ridge.
    with patch.object(solver, "_RIDGE", 1e-13):
        found = certified_residuals(problem, solution)
    np.testing.assert_allclose(found, twin(problem, solution), rtol=WITH_RIDGE)


K, y = scattered(24)
MACHINES = {
    "L2-SVR": l2_svr(K, y, 30.0, 0.2),
    "L2-SVM": l2_svm(K, np.sign(y), 10.0),
    "L1-SVR": l1_svr(K, y, 0.3, 0.05),
}


@pytest.mark.parametrize("problem", MACHINES.values(), ids=MACHINES)
def test_the_interval_equals_its_twin_where_rows_enter_and_leave(problem):
    solution = solve(problem)
    lower, upper = certified_residuals(problem, solution)
    np.testing.assert_allclose([lower, upper], twin(problem, solution), rtol=WITH_RIDGE)
    assert ((lower + 0.01 < upper) & (upper < np.inf)).any()


@pytest.mark.parametrize("problem", MACHINES.values(), ids=MACHINES)
@pytest.mark.parametrize(("of_y", "of_K"), [(1e-9, 1e9), (1e9, 1e-9)])
def test_the_interval_has_the_units_of_the_targets(problem, of_y, of_K):
    scaled = certified_residuals(*fitted(in_units(problem, of_y, of_K)))
    expected = of_y * np.array(certified_residuals(*fitted(problem)))
    np.testing.assert_allclose(scaled, expected, rtol=WITH_RIDGE)


def test_the_interval_holds_the_error_that_both_spans_fall_short_of():
    found = compare_bounds(*on_a_line([0, 1, 2], [0, 2, 1], C=1, epsilon=0.25).svr)
    assert found.span < found.modified_span < found.loo < found.certified[1] < found.radius_margin


@pytest.mark.filterwarnings("error")  # to hold them all would be to solve a singular system
def test_no_row_is_held_if_the_guess_pushes_every_other_coefficient_through_zero():
    """Without the last row, the guess turns (2/9, −4/3) into (−1/3, 1/3)."""
    problem, solution = on_a_line([0, 1, 2], [0, 0, 2], C=4, epsilon=0.25).l2_svr()
    assert_close(certified_residuals(problem, solution), twin(problem, solution), EXACT)


def test_the_interval_needs_free_vectors():
    with pytest.raises(ValueError, match=r"^The interval needs at least two free support vectors"):
        certified_residuals(*on_a_line([0, 1, 2, 3], [0, 0, 10, 10], 0.1, 1).l1_svr())
