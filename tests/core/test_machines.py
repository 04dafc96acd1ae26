"""Each machine of Chang and Lin against its cvxpy twin, and L1 against LIBSVM too."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.svm import SVC, SVR

from loocore import reference as ref
from loocore.core.machines import (
    bayesian_svr,
    l1_svm,
    l1_svr,
    l2_svm,
    l2_svr,
    ls_svm,
    steinwart_svm,
)
from loocore.core.solver import solve
from tests.core.cases import (
    APPENDIX_F,
    EXACT,
    FIVE_POINTS,
    OBJECTIVE,
    PRINTED,
    TWIN,
    assert_at_most,
    assert_close,
    classifications,
    fitted,
    mask,
    regressions,
    weighted,
)

# LIBSVM keeps the kernel in single precision, and we ask for the same accuracy in its residuals.
LIBSVM = 1e-7


def objective(p, a):
    return a @ p.K @ a / 2 + p.d @ a**2 / 2 - p.y @ a + p.epsilon * abs(a).sum()


@given(weighted(regressions()))
def test_l2_svr_solves_1_2(case):
    (problem, fast), slow = case.l2_svr(), ref.l2_svr_dual(*case.svr)
    assert_close(objective(problem, fast.a), slow.objective, OBJECTIVE)
    assert_close(fast.a, slow.a, TWIN)
    assert_close(fast.b, slow.b, TWIN, scale=np.ptp(case.y))


@given(weighted(regressions()))
def test_the_support_vectors_are_the_rows_outside_the_tube_of_1_1(case):
    """A row within the twin's error of the edge may be counted either way."""
    support = mask(case.l2_svr()[1].support, case.l)
    outside = abs(ref.l2_svr_primal(*case.svr).fitted - case.y) - case.epsilon
    assert support[outside > TWIN].all()
    assert not support[outside < -TWIN].any()


@given(weighted(regressions()))
def test_l1_svr_solves_3_10(case):
    """Only the optimum and Ka are unique: not a if K is singular, nor b if no row is free."""
    (problem, fast), slow = case.l1_svr(), ref.l1_svr_dual(*case.svr)
    assert_close(objective(problem, fast.a), slow.objective, OBJECTIVE)
    assert_close(case.K @ fast.a, case.K @ slow.a, TWIN, scale=np.ptp(case.y))


@given(weighted(classifications()))
def test_l2_svm_solves_2_4(case):
    (problem, fast), slow = case.l2_svm(), ref.l2_svm_dual(*case.svm)
    assert_close(-objective(problem, fast.a), slow.objective, OBJECTIVE)
    assert_close(fast.a, slow.a, TWIN)
    assert_close(fast.b, slow.b, TWIN, scale=1 + abs(slow.b))


@given(regressions(tube=True), st.sampled_from([0.3, 0.05, 1.0]))
def test_bayesian_svr_finds_the_most_probable_fit(case, beta):
    problem, fast = fitted(bayesian_svr(*case.svr, beta))
    slow = ref.bayesian_dual(*case.svr, beta)
    assert_close(objective(problem, fast.a), slow.objective, OBJECTIVE)
    assert_close(case.y - fast.e, case.K @ slow.a, TWIN, scale=np.ptp(case.y))


def assert_as_good_as_libsvm(problem, libsvm):
    a, theirs = solve(problem).a, np.zeros(len(problem.y))
    theirs[libsvm.support_] = libsvm.dual_coef_[0]
    shortfall, size = objective(problem, theirs) - objective(problem, a), np.abs([a, theirs]).sum()
    assert_at_most(shortfall, LIBSVM * size * (1 + size * problem.K.max()), 0)
    # The objective is a bowl, so at the optimum that shortfall limits the distance of the two fits.
    assert_at_most((a - theirs) @ problem.K @ (a - theirs) / 2, shortfall)


@given(weighted(regressions(ln_C=(-8, 2), most=30)))
def test_l1_svr_equals_libsvm(case):
    libsvm = SVR(kernel="precomputed", epsilon=case.epsilon, tol=1e-7)
    libsvm.fit(case.K, case.y, sample_weight=case.C * np.ones(case.l))
    assert_as_good_as_libsvm(l1_svr(*case.svr), libsvm)


@given(weighted(classifications(ln_C=(-8, 2), most=30)))
def test_l1_svm_equals_libsvm(case):
    libsvm = SVC(kernel="precomputed", tol=1e-7)
    libsvm.fit(case.K, case.y, sample_weight=case.C * np.ones(case.l))
    assert_as_good_as_libsvm(l1_svm(*case.svm), libsvm)


@given(regressions())
def test_a_weight_of_two_is_a_repeated_row(case):
    rows, C = np.append(np.arange(case.l), 0), np.where(np.arange(case.l) == 0, 2, 1) * case.C
    heavy = solve(l2_svr(case.K, case.y, C, case.epsilon))
    twice = solve(l2_svr(case.K[np.ix_(rows, rows)], case.y[rows], case.C, case.epsilon))
    assert_close(heavy.e, twice.e[:-1], EXACT, scale=np.ptp(case.y))


def test_five_points():
    _, fit = FIVE_POINTS.l2_svr()
    assert fit.a == pytest.approx([-0.634483, 0.488198, -0.696482, 1.022617, -0.17985], abs=PRINTED)
    assert fit.b == pytest.approx(0.838575, abs=PRINTED)


K, y = APPENDIX_F
LABELS = np.array([1, -1, 1])
BAD_DATA = [
    (K[:2], LABELS, 1, "shape"),
    (K, LABELS[:2], 1, "shape"),
    (K, LABELS[:, None], 1, "shape"),
    (K[:0, :0], LABELS[:0], 1, "shape"),
    (K, [1, np.nan, 1], 1, "y is NaN or infinite in row 1"),
    (K, [1, -1, np.inf], 1, "y is NaN or infinite in row 2"),
    *[(K, LABELS, C, "C must be positive") for C in (0, -1, np.nan, np.inf, [1, 0, 1])],
    (K, LABELS, [1, 2], "C must be one number, or one for each"),
    (K * [1, np.nan, 1], LABELS, 1, "NaN or infinite"),
]


@pytest.mark.parametrize(("K", "y", "C", "cause"), BAD_DATA)
def test_bad_data_is_refused_by_every_machine(K, y, C, cause):
    extras = {l2_svr: [0.1], l1_svr: [0.1], bayesian_svr: [0.1, 0.3]}
    for machine in l2_svr, l1_svr, bayesian_svr, l2_svm, l1_svm, ls_svm:
        with pytest.raises(ValueError, match=cause):
            solve(machine(K, y, C, *extras.get(machine, [])))


@pytest.mark.parametrize(
    ("machine", "arguments", "cause"),
    [
        *[(l2_svr, (y, 1, epsilon), "epsilon") for epsilon in (-0.1, np.nan, np.inf)],
        (l1_svr, (y, 1, -0.1), "epsilon"),
        (bayesian_svr, (y, 1, 0, 0.3), "epsilon > 0"),
        *[(bayesian_svr, (y, 1, 0.1, beta), "beta") for beta in (0, 1.5, np.nan)],
        *[(machine, ([0, 1, 1], 1), "labels") for machine in (l1_svm, l2_svm)],
        (steinwart_svm, (LABELS, "hinge", 0.1), "loss must be one of"),
        *[(steinwart_svm, (LABELS, "l1", lam), "lam must be") for lam in (0, -1, np.nan)],
    ],
)
def test_a_bad_parameter_is_named(machine, arguments, cause):
    with pytest.raises(ValueError, match=cause):
        machine(K, *arguments)
