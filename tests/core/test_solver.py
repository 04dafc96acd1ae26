from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from loocore.core import solver
from loocore.core.machines import bayesian_svr, l1_svm, l1_svr, l2_svm, l2_svr, ls_svm
from loocore.core.solver import Status, duality_gap, free_factor, kkt_residual, solve
from tests.core.cases import (
    APPENDIX_F,
    EXACT,
    FIVE_POINTS,
    assert_close,
    assert_optimal,
    classifications,
    fitted,
    generators,
    in_units,
    on_a_line,
    regressions,
    scales,
    scattered,
    weighted,
)

MACHINES = {
    "l2_svr": (weighted(regressions(most=40)), lambda c: l2_svr(*c.svr)),
    "l1_svr": (weighted(regressions(most=40)), lambda c: l1_svr(*c.svr)),
    "bayesian_svr": (regressions(most=40, tube=True), lambda c: bayesian_svr(*c.svr, 0.3)),
    "l2_svm": (weighted(classifications(most=40)), lambda c: l2_svm(*c.svm)),
    "l1_svm": (weighted(classifications(most=40)), lambda c: l1_svm(*c.svm)),
    "ls_svm": (weighted(classifications(most=40)), lambda c: ls_svm(*c.svm)),
    "l2_svm_no_offset": (classifications(most=40), lambda c: l2_svm(*c.svm, offset=False)),
    "l1_svm_no_offset": (classifications(most=40), lambda c: l1_svm(*c.svm, offset=False)),
}
POWERS = st.sampled_from([-20, 20, 0])
every_machine = pytest.mark.parametrize("machine", MACHINES)


@every_machine
@given(data=st.data())
def test_the_solution_meets_3_1_with_no_duality_gap(machine, data):
    cases, build = MACHINES[machine]
    case = data.draw(cases)
    p, s = fitted(build(case))
    assert_optimal(p, s)
    assert kkt_residual(p, s) <= EXACT * abs(p.y).max()
    assert_close(duality_gap(p, s), 0, EXACT, scale=np.max(case.C) * abs(p.y).sum())

    at_bound = (s.a == p.lower) | (s.a == p.upper)
    status = np.select([s.a == 0, at_bound], [Status.ZERO, Status.BOUND], Status.FREE)
    np.testing.assert_array_equal(s.status, status)
    np.testing.assert_array_equal(s.support, np.flatnonzero(s.a))
    np.testing.assert_array_equal(s.free, np.flatnonzero(status == Status.FREE))


@every_machine
@given(data=st.data(), rng=generators, distance=st.sampled_from([0.1, 3]))
def test_a_warm_start_changes_nothing_but_the_cost(machine, data, rng, distance):
    cases, build = MACHINES[machine]
    case = data.draw(cases)
    other = case.moved(rng.uniform(-distance, distance, 3))
    problem = build(case)
    assert_optimal(problem, solve(problem, start=solve(build(other))))


@given(regressions(most=40, tube=True), st.permutations([l2_svr, l1_svr]), st.booleans())
def test_a_start_may_come_from_another_machine_or_tube(case, machines, flip):
    epsilons = (0.0, case.epsilon) if flip else (case.epsilon, 0.0)
    first, second = (m(*case.svm, epsilon) for m, epsilon in zip(machines, epsilons))
    assert_optimal(second, solve(second, start=solve(first)))


@given(regressions(most=40))
def test_starting_from_the_answer_costs_one_factorisation(case):
    problem, solution = case.l2_svr()
    assert solve(problem, solution).factorisations == 1


@given(regressions(most=40), generators, st.sampled_from([0, 0.01, 1]), st.booleans())
def test_a_factor_can_be_reused_when_only_y_and_epsilon_change(case, rng, change, l1):
    _, start = case.l1_svr() if l1 else case.l2_svr()
    y, epsilon = case.y + change * rng.normal(size=case.l), case.epsilon + change / 5
    problem = (l1_svr if l1 else l2_svr)(case.K, y, case.C, epsilon)
    assert_optimal(problem, solve(problem, start, same_matrix=True))


def test_the_factor_is_reused_only_on_request():
    problem, start = FIVE_POINTS.l2_svr()
    assert solve(problem, start, same_matrix=True).factor is start.factor
    assert solve(problem, start).factor is not start.factor


@given(regressions(most=40), scales(-20, 20), st.sampled_from([0, 100]), generators)
def test_l2_svr_follows_the_units_origin_and_order_of_the_rows(case, units, origin, rng):
    order = rng.permutation(case.l)
    _, old = case.l2_svr()
    y, epsilon = units * (case.y[order] + origin), units * case.epsilon
    _, new = replace(case, X=case.X[order], y=y, epsilon=epsilon).l2_svr()
    assert_close(new.a / units, old.a[order], EXACT)
    assert_close(new.e / units, old.e[order], EXACT, scale=np.ptp(case.y))


@given(data=st.data(), machine=st.sampled_from(list(MACHINES)), powers=st.tuples(POWERS, POWERS))
def test_no_step_depends_on_the_units_of_y_or_of_the_kernel(data, machine, powers):
    cases, build = MACHINES[machine]
    p, s = fitted(build(data.draw(cases)))
    assume(p.K.any())
    of_y, of_K = 4.0 ** np.array(powers)  # which change no digit, even of a square root
    new = solve(in_units(p, of_y, of_K))
    np.testing.assert_array_equal(new.a, s.a * of_y / of_K)
    assert (new.b, new.factorisations) == (s.b * of_y, s.factorisations)


@pytest.mark.parametrize("machine", [l2_svr, l1_svr])
@pytest.mark.parametrize("y", [[0, 0, 1], [0.2, 0.3, 0.9], [5, 5, 5], [0, 0, 0]])
def test_with_no_support_vector_the_offset_is_the_middle_of_the_targets(machine, y):
    solution = solve(machine(APPENDIX_F[0], y, 2.0, 0.5))
    assert not solution.a.any()
    assert kkt_residual(machine(APPENDIX_F[0], y, 2.0, 0.5), solution) == pytest.approx(
        0, abs=EXACT
    )
    assert solution.b == pytest.approx((min(y) + max(y)) / 2, abs=EXACT)


@given(regressions(), st.sampled_from([l2_svr, l1_svr]))
def test_pinning_a_row_at_zero_leaves_it_out(case, machine):
    pinned = solve(machine(*case.svr).without(0))
    assert pinned.a[0] == 0
    smaller = machine(case.K[1:, 1:], case.y[1:], case.C, case.epsilon)
    assert_optimal(smaller, replace(pinned, a=pinned.a[1:], e=pinned.e[1:]))


@pytest.mark.parametrize("machine", [l2_svr, l1_svr])
def test_the_residual_and_the_gap_measure_a_wrong_answer(machine):
    K, y, C, epsilon = FIVE_POINTS.svr
    problem, solution = fitted(machine(K, y, C, epsilon))
    for t in solution.free:
        for move in -0.01, 0.01:
            moved = replace(problem, y=y + move * (np.arange(5) == t))
            assert kkt_residual(moved, solution) == pytest.approx(0.01)

    a = solution.a / 2 + 0.1  # which does not even sum to zero
    xi = np.maximum(abs(y - K @ a - solution.b) - epsilon, 0)
    primal = a @ K @ a / 2 + C * (xi @ xi / 2 if machine is l2_svr else xi.sum())
    dual = a @ K @ a / 2 + problem.d @ a**2 / 2 - y @ a + epsilon * abs(a).sum()
    assert duality_gap(problem, replace(solution, a=a)) == pytest.approx(primal + dual)


@given(regressions())
def test_the_free_rows_solve_the_system_of_section_4_2_1(case):
    problem, s = case.l2_svr()
    p = (case.y - case.epsilon * np.sign(s.a))[s.free]
    for solution in s, replace(s, factor=None):
        a, b = free_factor(problem, solution).solve(p)
        assert_close(a, s.a[s.free], EXACT)
        assert_close(b, s.b, EXACT, scale=np.ptp(case.y))


@pytest.mark.parametrize("seed", [1180, 1355, 7628, 15416])
def test_settling_ties_does_not_move_the_fit_when_the_coefficients_are_huge(seed):
    """With few features and random labels the dual is degenerate. These draws end near a tie."""
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1, 1, (40, rng.integers(1, 4)))
    if seed % 2:
        X[rng.integers(40, size=20)] = X[rng.integers(40, size=20)]
    y, C = rng.choice([-1, 1], 40, p=[0.85, 0.15]), np.exp(8) * rng.uniform(0.2, 3, 40)
    assert_optimal(*fitted(l1_svm(X @ X.T * np.exp(rng.uniform(-1, 1)), y, C)))


def test_a_shift_of_b_back_onto_the_old_pieces_is_not_taken_for_the_optimum():
    X = np.array([[0.5, 1], [0.5, 1], [0, -1], [1, 0], [0.5, 1]])
    y = np.array([1.74888791, 0.95786353, 0.01939135, -1.58724442, 0.83679417])
    K = X @ X.T / 1.3151140272958584  # every digit counts, for rounding chooses the shift
    problem, start = fitted(l1_svr(K, y, 8.947614828345873, 0.1318258695235577))
    reduced = problem.without(np.array([2, 4]))
    assert_optimal(reduced, solve(reduced, start))


def test_a_row_that_creeps_up_to_its_bound_does_not_make_the_steps_cycle():
    """The first comes within 2e-12 of C. Times δ, that is below the rounding of its residual."""
    case = on_a_line([-2, -2, 1, 1, 2, -2], [1, -3, 0, 2, 0, 0], C=1.0, epsilon=0.5, kernel="rbf")
    problem, solution = case.l1_svr()
    assert_optimal(problem, solution)
    assert solution.a.tolist() == [1, -1, -1, 1, 0, 0]


@pytest.mark.parametrize(
    ("x", "y", "C", "epsilon", "sigma2"),
    [
        ([2, -1, 2], [2, 3, -2], 1.0, 0.0, 1.0),
        ([2, -2, 0, -2, 2, -2, -1, 0], [0, -1, -1, -3, -1, 1, 1, 0], 10.0, 0.5, 10.0),
    ],
)
def test_the_line_search_copes_with_kinks_that_coincide(x, y, C, epsilon, sigma2):
    problem, start = replace(on_a_line(x, y, C, epsilon, "rbf"), sigma2=sigma2).l1_svr()
    assert_optimal(problem, start)
    assert_optimal(problem.without(0), solve(problem.without(0), start))


def test_a_classifier_that_is_left_with_one_class_has_no_support_vector():
    problem, start = on_a_line([2, 0, -1, 0, -1], [1, -1, -1, -1, -1], 0.01, 0, "rbf").l2_svm()
    assert not solve(problem.without(0), start).a.any()


def test_a_row_on_the_edge_of_the_tube_leaves_the_support_and_the_factor():
    """In Appendix F the first row is free for any C above 2."""
    start = solve(l2_svr(*APPENDIX_F, 3.0, 0.1))
    problem = l2_svr(*APPENDIX_F, 2.0 + 1e-13, 0.1)
    solution = solve(problem, start)
    assert solution.status.tolist() == [Status.ZERO, Status.FREE, Status.FREE]
    assert free_factor(problem, solution).inverse().shape == (2, 2)


def test_a_start_whose_bounded_rows_no_longer_balance_is_not_the_optimum():
    problem, start = on_a_line([0, 1, 2, 3], [0, 0, 10, 10], C=0.1, epsilon=1).l1_svr()
    reduced = replace(problem, d=np.ones(4)).without(0)
    assert_optimal(reduced, solve(reduced, start))


def test_with_every_row_left_out_the_offset_stays_at_the_mean():
    problem, _ = FIVE_POINTS.l2_svr()
    solution = solve(problem.without(np.arange(5)))
    assert not solution.a.any()
    assert solution.b == FIVE_POINTS.y.mean()


@pytest.mark.parametrize("of_K", [1e-9, 1e9])
def test_a_singular_kernel_has_a_factor_that_solves_what_can_be_solved(of_K):
    problem = in_units(l1_svr(*on_a_line([0, 1, 2, 3], [0, 1, 2, 3], 1, 0).svr), 1, of_K)
    a, b = problem.factor(np.arange(4)).solve(problem.y)
    assert_close(problem.K @ a + b, problem.y, EXACT)


@pytest.mark.parametrize("machine", [l2_svr, l1_svr])
def test_a_solution_counts_its_cost_and_a_near_start_lowers_it(monkeypatch, machine):
    K, y = scattered()
    start = solve(machine(K, y, 8.0, 0.2))
    costs = []
    for each in None, start:
        steps = Mock(wraps=solver._on_pieces)
        monkeypatch.setattr(solver, "_on_pieces", steps)
        assert solve(machine(K, y, 10.0, 0.22), each).factorisations == steps.call_count
        costs.append(steps.call_count)
    assert 1 < costs[1] < costs[0]
