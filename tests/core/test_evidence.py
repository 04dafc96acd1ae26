import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from loocore import reference as ref
from loocore.core.evidence import evidence, information, least_squares_evidence
from loocore.core.linalg import factorise
from loocore.core.machines import bayesian_svr, l2_svr
from tests.core.cases import (
    DIFFERENCE,
    EXACT,
    FIVE_POINTS,
    OBJECTIVE,
    PRINTED,
    assert_close,
    central_differences,
    fitted,
    generators,
    mask,
    regressions,
    scales,
    weighted,
)

betas = st.sampled_from([0.3, 0.05, 1.0])


def with_kernel_5_2(case, beta, kappa=(1, 1)):
    """The problem and its solution, and K's derivatives in ln(sigma2, kappa_0, kappa_b)."""
    K = kappa[0] * case.K + kappa[1]
    dK = kappa[0] * case.dK, kappa[0] * case.K, np.full_like(K, kappa[1])
    return fitted(bayesian_svr(K, case.y, case.C, case.epsilon, beta)), dK


def gradient(V, dK):
    sigma2, kappa_0, kappa_b = (np.vdot(V.W, d) for d in dK)
    return [V.ln_C, sigma2, V.ln_epsilon, kappa_0, kappa_b]


@given(regressions(ln_C=(-4, 4), tube=True), betas)
def test_the_evidence_equals_its_twin(case, beta):
    problem, solution = fitted(bayesian_svr(*case.svr, beta))
    slow = ref.bayesian_evidence(*case.svr, beta, free=mask(solution.free, case.l))
    assert_close(evidence(problem, solution).value, slow.V, OBJECTIVE, scale=slow.J + case.l)


@given(regressions(ln_C=(-4, 4), tube=True), betas, scales(-2, 2), scales(-2, 2))
def test_the_gradient_agrees_with_finite_differences(case, beta, kappa_0, kappa_b):
    kappa = np.array([kappa_0, kappa_b])
    here, dK = with_kernel_5_2(case, beta, kappa)

    def value(step):
        fit, _ = with_kernel_5_2(case.moved(step[:3]), beta, kappa * np.exp(step[3:]))
        assume(np.array_equal(fit[1].status, here[1].status))  # V jumps when a status changes
        return evidence(*fit).value

    V = evidence(*here)
    slopes = central_differences(value, np.zeros(5))
    assert_close(gradient(V, dK), slopes, DIFFERENCE, scale=abs(V.value) + case.l)


def test_five_points():
    fit, dK = with_kernel_5_2(FIVE_POINTS, beta=0.3)
    V = evidence(*fit)
    assert fit[1].a == pytest.approx([-1.275807, 2, -2, 2, -0.304617], abs=PRINTED)
    assert V.value == pytest.approx(7.830599, abs=PRINTED)
    expected = -1.457729, 1.602577, -0.888088, -0.374487, 0.241975
    assert gradient(V, dK) == pytest.approx(expected, abs=PRINTED)


def test_the_evidence_jumps_when_a_row_leaves_its_bound():
    below, above = (
        evidence(*fitted(bayesian_svr([[0.75]], [1], C, 0.1, 0.3))).value
        for C in (1.16 - 1e-9, 1.16 + 1e-9)
    )
    assert (below, above) == pytest.approx((1.1937, 2.5641), abs=5e-5)  # four decimals are given


ridges = weighted(regressions(ln_C=(-4, 6), tube=False))


def factorised(case):
    problem = l2_svr(*case.svr)
    return problem, factorise(problem.K, np.arange(case.l), problem.d, offset=True)


def covariance_and_moves(case):
    """The likeliest covariance, and its derivatives in the logarithms of s2, C and sigma2."""
    noise = np.eye(case.l) / case.C
    s2 = ref.best_scale(case.K + noise, case.y)
    covariance = s2 * (case.K + noise)
    return covariance, [covariance, -s2 * noise, s2 * case.dK]


@given(ridges)
def test_the_least_squares_evidence_is_the_density_of_the_contrasts(case):
    twin = ref.contrast_evidence(covariance_and_moves(case)[0], case.y)
    contrasts = case.l - 1
    constant = (contrasts * (1 + np.log(2 * np.pi / contrasts)) - np.log(case.l)) / 2
    V = least_squares_evidence(*factorised(case))
    assert_close(V.value + constant, twin, EXACT, scale=case.l)


@given(ridges, scales(-2, 2))
def test_no_other_scale_makes_the_contrasts_likelier(case, factor):
    covariance = covariance_and_moves(case)[0]
    best = ref.contrast_evidence(covariance, case.y)
    other = ref.contrast_evidence(factor * covariance, case.y)
    assert best <= other + EXACT
    problem, M = factorised(case)
    s2 = factor * M.solve(case.y)[0] @ case.y / (case.l - 1)
    rise = least_squares_evidence(problem, M, s2).value - least_squares_evidence(problem, M).value
    assert_close(rise, other - best, EXACT, scale=case.l / min(factor, 1))


@given(ridges)
def test_the_gradient_of_the_least_squares_evidence_agrees_with_finite_differences(case):
    def value(step):
        return least_squares_evidence(*factorised(case.moved(step))).value

    V = least_squares_evidence(*factorised(case))
    slopes = central_differences(value, np.zeros(3))
    assert_close([V.ln_C, np.vdot(V.W, case.dK), V.ln_epsilon], slopes, DIFFERENCE, scale=case.l)


def test_the_least_squares_evidence_needs_an_offset():
    problem = l2_svr(*FIVE_POINTS.svr)
    with pytest.raises(ValueError, match="with an offset"):
        least_squares_evidence(problem, factorise(problem.K, np.arange(5), problem.d, offset=False))


@given(ridges)
def test_the_information_is_the_mean_of_the_observed_and_the_expected_hessian(case):
    covariance, moves = covariance_and_moves(case)
    twin = ref.contrast_hessians(covariance, case.y, moves)
    mean = (twin.observed + twin.expected) / 2
    at_best_scale = mean[1:, 1:] - np.outer(mean[0, 1:], mean[0, 1:]) / mean[0, 0]

    problem, M = factorised(case)
    a = M.solve(case.y)[0]
    R = information(problem, M, np.column_stack([-problem.d * a, case.dK @ a]))
    assert_close(R.T @ R, at_best_scale, EXACT, scale=abs(mean).max())


@given(weighted(regressions(ln_C=(-2, 2), tube=False)), generators)
def test_the_twins_hessians_are_second_differences_and_their_mean_over_y(case, rng):
    covariance, moves = covariance_and_moves(case)
    along = rng.uniform(-1, 1, 3)
    step = 1e-4  # the error is its square, plus rounding over its square
    move = step * np.tensordot(along, moves, 1)

    def second_difference(y):
        values = [ref.contrast_evidence(covariance + t * move, y) for t in (-1, 0, 1)]
        return np.diff(values, 2)[0] / step**2

    twin = ref.contrast_hessians(covariance, case.y, moves)
    assert_close(along @ twin.observed @ along, second_difference(case.y), 1e-3, scale=case.l)
    # The Hessian is quadratic in y, so any few y with the right covariance give its mean.
    typical = np.sqrt(case.l) * ref.features(covariance).T
    mean = np.mean([second_difference(y) for y in typical])
    assert_close(along @ twin.expected @ along, mean, 1e-3, scale=case.l)
