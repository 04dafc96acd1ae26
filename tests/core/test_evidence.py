import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from loocore import reference as ref
from loocore.core.evidence import evidence
from loocore.core.machines import bayesian_svr
from tests.core.cases import (
    DIFFERENCE,
    FIVE_POINTS,
    OBJECTIVE,
    PRINTED,
    assert_close,
    central_differences,
    fitted,
    mask,
    regressions,
    scales,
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
