from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from loocore import reference as ref
from loocore.core import kernels, loo
from loocore.core.groups import members
from loocore.core.loo import leave_out, tableau
from loocore.core.machines import bayesian_svr, l1_svm, l1_svr, l2_svm, l2_svr, ls_svm
from loocore.core.solver import Status, solve
from tests.core.cases import (
    APPENDIX_F,
    EXACT,
    FIVE_POINTS,
    TWIN,
    assert_close,
    assert_optimal,
    classifications,
    costly,
    fitted,
    generators,
    in_units,
    l1_regressions,
    mask,
    on_a_line,
    regressions,
    scattered,
    some_groups,
    weighted,
)


def assert_predicts_like(left_out, twin, y):
    scale = np.ptp(y) + abs(twin.predictions).max()
    assert_close(left_out.predictions, twin.predictions, TWIN, scale)


def assert_each_left_out_fit_is_optimal(p, s):
    left_out = leave_out(p, s)
    for t, (a, b) in enumerate(zip(left_out.a, left_out.b)):
        assert_optimal(p.without(t), replace(s, a=a, b=b, e=p.y - p.K @ a - b))


@costly
@given(weighted(regressions()))
def test_leaving_one_out_solves_3_2(case):
    left_out, twin = leave_out(*case.l2_svr()), ref.left_out(ref.l2_svr_dual, *case.svr)
    assert_predicts_like(left_out, twin, case.y)
    assert_close(left_out.a, twin.a, TWIN)


@given(weighted(regressions()), generators)
def test_leaving_groups_out_equals_its_twin(case, rng):
    groups = some_groups(rng, case.l)
    twin = ref.left_out(ref.l2_svr_dual, *case.svr, groups=groups)
    assert_predicts_like(leave_out(*case.l2_svr(), groups), twin, case.y)


@costly
@given(l1_regressions())
def test_leaving_one_out_of_l1_svr_equals_its_twin(case):
    twin = ref.left_out(ref.l1_svr_dual, *case.svr)
    assert_predicts_like(leave_out(*case.l1_svr()), twin, case.y)


@costly
@given(classifications())
def test_leaving_one_out_of_l2_svm_equals_its_twin(case):
    twin = ref.left_out(ref.l2_svm_dual, *case.svm)
    assert_predicts_like(leave_out(*case.l2_svm()), twin, case.y)


MACHINES = {
    "l2_svr": (weighted(regressions(most=25)), lambda c: l2_svr(*c.svr)),
    "l1_svr": (weighted(regressions(most=12)), lambda c: l1_svr(*c.svr)),
    "bayesian_svr": (regressions(tube=True), lambda c: bayesian_svr(*c.svr, 0.3)),
    "l2_svm": (classifications(), lambda c: l2_svm(*c.svm)),
    "l1_svm": (classifications(), lambda c: l1_svm(*c.svm)),
    "ls_svm": (weighted(classifications()), lambda c: ls_svm(*c.svm)),
    "ls_svm_no_offset": (classifications(), lambda c: ls_svm(*c.svm, offset=False)),
}


@pytest.mark.parametrize("machine", MACHINES)
@given(data=st.data(), rng=generators, grouped=st.booleans())
def test_every_left_out_model_equals_a_cold_refit(machine, data, rng, grouped):
    cases, build = MACHINES[machine]
    p, s = fitted(build(data.draw(cases)))
    groups = some_groups(rng, len(p.y)) if grouped else np.arange(len(p.y))
    left_out = leave_out(p, s, groups if grouped else None)
    # An update keeps the rounding of the coefficients that it starts from: 1e-16 times 1e6 of them.
    tolerance = EXACT + 1e-10 * abs(s.a).max()
    for k, label in enumerate(np.unique(groups)):
        out, a, b = groups == label, left_out.a[k], left_out.b[k]
        f = p.y - solve(p.without(out)).e
        scale = np.ptp(p.y) + abs(f).max()
        assert_optimal(p.without(out), replace(s, a=a, b=b, e=p.y - p.K @ a - b), tolerance)
        assert_close(left_out.predictions[out], p.K[out] @ a + b, EXACT, scale)
        # With d = 0 nothing limits the condition number, so two optimal fits can differ more.
        assert_close(p.K @ a + b, f, tolerance if p.d.any() else TWIN, scale)


@given(regressions(most=25))
def test_the_flags_report_the_assumptions_of_theorems_1_and_2(case):
    problem, solution = case.l2_svr()
    left_out = leave_out(problem, solution)
    same = (np.sign(left_out.a) == np.sign(solution.a)) | np.eye(case.l, dtype=bool)
    assert left_out.has_free.all()
    if case.epsilon:  # with no tube, a change of sign does not matter
        np.testing.assert_array_equal(left_out.kept, same.all(axis=1))


SCATTERED = {
    "l2_svr": lambda K, y: l2_svr(K, y, 10.0, 0.2),
    "l2_svr_no_tube": lambda K, y: l2_svr(K, y, 10.0, 0.0),
    "l1_svr": lambda K, y: l1_svr(K, y, 1.0, 0.2),
    "l1_svr_no_tube": lambda K, y: l1_svr(K, y, 1.0, 0.0),
    "bayesian_svr": lambda K, y: bayesian_svr(K, y, 1.0, 0.2, 0.3),
    "l2_svm": lambda K, y: l2_svm(K, np.sign(y), 10.0),
    "l1_svm_no_offset": lambda K, y: l1_svm(K, np.sign(y), 1.0, offset=False),
}


@pytest.mark.parametrize("machine", SCATTERED)
def test_the_tableau_maps_inputs_to_outputs(machine):
    p, s = fitted(SCATTERED[machine](*scattered()))
    l = len(p.y)
    is_free = mask(s.free, l)
    # Each row's equation is K̃a + s + b = 0, in changes. The last is Σa = 0, or else b = 0.
    of_a = np.vstack([p.K + np.diag(p.d), np.full(l, p.offset)])
    of_s = np.eye(l + 1, l)
    of_b = np.append(np.ones(l), not p.offset)
    of_inputs = np.where(is_free, of_s, of_a)
    of_outputs = np.column_stack([np.where(is_free, of_a, of_s), of_b])
    assert_close(tableau(p, s), -np.linalg.solve(of_outputs, of_inputs).T, EXACT)


@pytest.mark.parametrize("machine", SCATTERED)
def test_the_flags_are_those_of_cold_refits(machine):
    p, s = fitted(SCATTERED[machine](*scattered()))

    def sides(solution):  # with no tube, a free row's sign does not matter
        return np.where((solution.status == Status.FREE) & (p.epsilon == 0), 1, solution.piece)

    refits = [solve(p.without(t)) for t in range(len(p.y))]
    kept = [np.delete(sides(refit) == sides(s), t).all() for t, refit in enumerate(refits)]
    left_out = leave_out(p, s)
    np.testing.assert_array_equal(left_out.kept, kept, strict=True)
    np.testing.assert_array_equal(left_out.has_free, [True] * len(p.y), strict=True)


@pytest.mark.parametrize(
    ("y", "epsilon", "offset", "has_free"),
    [
        ([5, 5, 7], 0.0, True, [True, True, False]),  # b alone fits the first two
        ([5, 5, 7], 0.5, True, [True, True, False]),
        ([5, 7], 0.0, True, [False, False]),
        ([5, 5, 7], 0.0, False, [True, True, True]),
        ([0, 0, 7], 0.0, False, [True, True, False]),
        ([0, 7, 7], 3.0, False, [True, True, True]),  # and with no offset one row can be free
    ],
)
def test_a_left_out_model_may_have_no_free_row(y, epsilon, offset, has_free):
    K = APPENDIX_F[0][: len(y), : len(y)]
    problem = replace(l2_svr(K, y, 2.0, epsilon), offset=offset)
    assert leave_out(*fitted(problem)).has_free.tolist() == has_free


@pytest.mark.parametrize("units", [1e-9, 1.0, 1e9])
@pytest.mark.parametrize("machine", SCATTERED)
def test_pivots_spare_most_of_the_refits_in_any_units(monkeypatch, machine, units):
    """The solver mends whatever the pivots get wrong, so only the work shows a fault in them."""
    p, s = fitted(in_units(SCATTERED[machine](*scattered()), units))
    refits = Mock(wraps=solve)
    monkeypatch.setattr(loo, "solve", refits)
    leave_out(p, s)
    assert refits.call_count <= len(p.y) / 10


@pytest.mark.parametrize("units", [2.0**-40, 1.0, 2.0**40])
@pytest.mark.parametrize(
    ("x", "y"),
    [
        pytest.param([-2, -1, 1, 1, 1, -2, -1], [3, 0, -1, 3, -1, -3, -1], id="breaks (3.1)"),
        pytest.param([-2, 2, -2, 0, -2, 2], [-2, 1, 2, 0, 2, 1], id="breaks the sum"),
    ],
)
def test_a_pivot_through_a_singular_matrix_is_not_trusted(x, y, units):
    p, s = on_a_line(x, np.multiply(y, units), C=units, epsilon=units / 2).l1_svr()
    assert_each_left_out_fit_is_optimal(p, s)


@pytest.mark.parametrize("units", [2.0**-40, 1.0, 2.0**40])
def test_no_trace_of_a_coefficient_stays_when_the_other_targets_are_equal(units):
    case = on_a_line([-2, -2, -1, -1], [-2 * units, 0, 0, 0], 10 * units, 0.0, "rbf")
    left_out = leave_out(*case.l1_svr())
    assert not left_out.a[0].any()
    assert not left_out.has_free[0]


def test_the_sum_stays_zero_when_a_tie_is_settled_among_tiny_coefficients():
    case = on_a_line([3, 3, -2, -3, -1, 0], [-4, 0, 1, 1, 0, 1], 10.0, 0.5, "rbf")
    p, s = replace(case, sigma2=10.0).l1_svr()
    assert_each_left_out_fit_is_optimal(p, s)


def test_a_degenerate_classifier_is_left_out_as_a_refit_would_be():
    x = [-2, -1, -1, -2, -2, 0, 1, 1, -1, 0, 0, 2, -2]
    y = [1, -1, -1, 1, 1, 1, -1, -1, -1, 1, -1, -1, -1]
    case = replace(on_a_line(x, y, C=1.0, epsilon=0.0, kernel="rbf"), sigma2=10.0)
    p, s = fitted(l1_svm(*case.svm, offset=False))
    refits = [y[t] - solve(p.without(t)).e[t] for t in range(case.l)]
    assert_close(leave_out(p, s).predictions, refits, EXACT)


def test_least_squares_needs_no_pivot(monkeypatch):
    pivots = Mock(wraps=loo.lapack.dgesv)
    monkeypatch.setattr(loo.lapack, "dgesv", pivots)
    leave_out(*fitted(l2_svr(*scattered(3), 10.0, 0.0)))
    assert not pivots.called


def test_a_row_that_lands_on_the_edge_of_the_tube_is_no_support_vector():
    x, y = [0.5, 0, -0.5, -0.5, -0.5, 1, 0], [0.5, -2.5, -0.5, -0.5, -2.5, -1.5, 0]
    case = replace(on_a_line(x, y, np.exp(-8), 0.25, "rbf"), sigma2=8.947614828345873)
    left_out = leave_out(*case.l2_svr())
    assert left_out.a[0, 5] == 0
    assert not left_out.kept[0]


@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize(("C", "epsilon"), [(1e-4, 0.0), (1.0, 0.0), (100.0, 0.1)])
def test_a_linear_l1_fit_is_left_out_with_far_less_work_than_refits(
    monkeypatch, C, epsilon, grouped
):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(120, 4))
    y = X.sum(axis=1) + rng.normal(size=120)
    p, s = fitted(l1_svr(kernels.linear(X), y, C, epsilon))
    groups = np.arange(120) // (3 if grouped else 1)
    refits = [solve(p.without(g), s) for g in members(groups)]

    finishes, pivots = [], []
    dgesv = loo.lapack.dgesv

    def finish(problem, start):
        finishes.append(solve(problem, start))
        return finishes[-1]

    def pivot(system, wanted):
        pivots.append(len(system))
        return dgesv(system, wanted)

    monkeypatch.setattr(loo, "solve", finish)
    monkeypatch.setattr(loo.lapack, "dgesv", pivot)
    predictions = leave_out(p, s, groups).predictions

    expected = [y[i] - refits[group].e[i] for i, group in enumerate(groups)]
    assert_close(predictions, expected, TWIN, np.ptp(y))
    # One factorisation is the least that the solver can take: it confirms the end of the path.
    assert sum(found.factorisations for found in finishes) <= 1.5 * len(refits)
    assert sum(found.factorisations for found in refits) > 2 * len(refits)
    assert max(pivots, default=0) < 20  # and not most of the 120 rows


def test_members_follow_the_sorted_labels():
    assert [list(rows) for rows in members(np.array([7, 3, 7, -1, 3]))] == [[3], [1, 4], [0, 2]]


def test_each_group_has_its_rows_in_order():
    np.testing.assert_array_equal(members(np.arange(200) % 2)[0], np.arange(0, 200, 2))


@pytest.mark.parametrize(
    ("groups", "cause"), [([1] * 5, "at least 2 groups"), ([0, 1, 2], "one label for each")]
)
def test_bad_groups_are_refused(groups, cause):
    with pytest.raises(ValueError, match=cause):
        leave_out(*FIVE_POINTS.l2_svr(), np.array(groups))


def test_with_no_tube_groups_need_no_pivot_either(monkeypatch):
    rng = np.random.default_rng(0)
    problem = l2_svr(kernels.rbf(rng.normal(size=(40, 2)), 1.0), rng.normal(size=40), 10.0, 0.0)
    monkeypatch.delattr(loo, "_pivot")
    assert leave_out(problem, solve(problem), np.arange(40) // 2).a.shape == (20, 40)


def test_only_the_groups_that_are_asked_for_are_left_out():
    fit = fitted(l2_svr(*scattered(), 10.0, 0.1))
    rows = np.arange(len(fit[0].y))
    some = leave_out(*fit, rows // 2, only=rows == 3).predictions
    assert np.flatnonzero(np.isfinite(some)).tolist() == [2, 3]
    assert some[2:4].tolist() == leave_out(*fit, rows // 2).predictions[2:4].tolist()
