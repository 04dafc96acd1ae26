"""The problems that the tests draw or share, and how closely two answers must agree."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from hypothesis import assume, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from loocore.core.machines import l1_svr, l2_svm, l2_svr
from loocore.core.solver import solve

# Two exact routes to one number. Rounding, 1e-16, is magnified by the condition number of K + I/C,
# which reaches 1e6 here, and by sums over a dozen rows.
EXACT = 1e-8
# Clarabel's optimal value: the gap at which the twins still accept an answer, with a margin.
OBJECTIVE = 1e-7
# Clarabel's optimal point. At a tie its error is the square root of the gap.
TWIN = 1e-4
# Central differences: their own error is negligible, and rounding, 1e-11, is divided by the step.
STEP, DIFFERENCE = 1e-5, 1e-5
# A number that is printed to six decimals.
PRINTED = 1e-6

# For a test whose every example takes cvxpy ten problems or more.
costly = settings(max_examples=settings().max_examples // 2)


def assert_close(actual, expected, tolerance, scale=None):
    """Compare relative to ``scale``, which by default is the largest expected entry."""
    scale = np.max(np.abs(expected), initial=0) if scale is None else scale
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance * scale, equal_nan=False)


def assert_at_most(small, large, tolerance=EXACT):
    assert np.all(small <= large + tolerance * (1 + np.abs(large))), (small, large)


def assert_optimal(p, s, tolerance=EXACT):
    """A feasible a, with a multiplier b that meets (3.1), is the optimum of a convex problem."""
    assert np.all((p.lower <= s.a) & (s.a <= p.upper))
    assert_close(s.a.sum() if p.offset else s.b, 0, EXACT, scale=abs(s.a).sum())
    assert_close(s.e, p.y - p.K @ s.a - s.b, EXACT, scale=abs(p.y).max())
    slope, slack = p.y - p.K @ s.a - p.d * s.a - s.b, tolerance * abs(p.y).max()
    assert np.all((slope <= np.where(s.a < 0, -1, 1) * p.epsilon + slack) | (s.a == p.upper))
    assert np.all((slope >= np.where(s.a > 0, 1, -1) * p.epsilon - slack) | (s.a == p.lower))


def central_differences(f, theta, step=STEP):
    """On four points, because beside a row of little room the step squared is not negligible."""

    def across(h):
        return f(theta + h) - f(theta - h)

    return np.array([8 * across(h) - across(2 * h) for h in step * np.eye(len(theta))]) / (
        12 * step
    )


def assert_slopes(slopes, f, theta, scale, step=STEP, tolerance=DIFFERENCE):
    """No one step suits every slope. A sharp bend needs a short one, and rounding a longer one."""
    differences = central_differences(f, theta, step)
    is_off = abs(slopes - differences) > tolerance * scale
    if is_off.any():
        differences[is_off] = central_differences(f, theta, 10 * step)[is_off]
    assert_close(slopes, differences, tolerance, scale)


def gradient(J, *dK):
    return np.array([J.ln_C, *(np.vdot(J.W, d) for d in dK), J.ln_epsilon])


def assert_gradient(criterion, case, machine, step=STEP, tolerance=DIFFERENCE):
    """Compare with finite differences, if no row changes its sign or status within the step."""

    def fit(move):
        return getattr(case.moved(move), machine)()

    def face(solution):
        return np.sign(solution.a) * solution.status

    def value(move):
        problem, solution = fit(move)
        assume(np.array_equal(face(solution), face(here[1])))
        return criterion(problem, solution).value

    here = fit(np.zeros(3))
    J = criterion(*here)
    assert_slopes(gradient(J, case.dK), value, np.zeros(3), J.value, step, tolerance)


def mask(rows, l):
    return np.isin(np.arange(l), rows)


@dataclass(frozen=True)
class Case:
    """Data and parameters. The kernels are written out again, to owe nothing to the core."""

    X: np.ndarray
    y: np.ndarray
    C: float
    epsilon: float = 0.0
    kernel: str = "linear"
    sigma2: float = 1.0

    @cached_property
    def K(self):
        if self.kernel == "linear":
            return self.X @ self.X.T / self.sigma2
        return np.exp(-cdist(self.X, self.X, "sqeuclidean") / (2 * self.sigma2))

    @property
    def dK(self):
        """The derivative of K in ln sigma2."""
        if self.kernel == "linear":
            return -self.K
        return self.K * cdist(self.X, self.X, "sqeuclidean") / (2 * self.sigma2)

    @property
    def l(self):  # noqa: E743
        return len(self.y)

    @property
    def svr(self):
        """The arguments of a regression machine or its twin."""
        return self.K, self.y, self.C, self.epsilon

    @property
    def svm(self):
        return self.K, self.y, self.C

    def moved(self, step):
        """The same data, with ``step`` added to (ln C, ln sigma2, ln epsilon)."""
        C, sigma2, eps = np.exp(step)
        return replace(self, C=self.C * C, sigma2=self.sigma2 * sigma2, epsilon=self.epsilon * eps)

    def l2_svr(self):
        return fitted(l2_svr(*self.svr))

    def l1_svr(self):
        return fitted(l1_svr(*self.svr))

    def l2_svm(self):
        return fitted(l2_svm(*self.svm))


def fitted(problem):
    return problem, solve(problem)


def in_units(p, of_y, of_K=1.0):
    """The same problem, with y and K multiplied by these."""
    of_a = of_y / of_K
    box = {"lower": of_a * p.lower, "upper": of_a * p.upper}
    return replace(p, K=of_K * p.K, d=of_K * p.d, y=of_y * p.y, epsilon=of_y * p.epsilon, **box)


def scattered(rows=60):
    """A kernel and noisy targets, with no ties."""
    rng = np.random.default_rng(0)
    X = rng.uniform(-2, 2, (rows, 3))
    y = np.sin(X.sum(axis=1)) + 0.3 * rng.normal(size=rows)
    return Case(X, y, C=1.0, kernel="rbf").K, y


def on_a_line(x, y, C, epsilon, kernel="linear"):
    return Case(np.array(x, float)[:, None], np.array(y, float), C, epsilon, kernel)


FIVE_POINTS = on_a_line([0, 1, 2, 3, 4], [0, 1, 0.5, 2, 1], C=2, epsilon=0.1, kernel="rbf")
APPENDIX_F = np.array([[1, 0.3, 0.6], [0.3, 1, 0.3], [0.6, 0.3, 1]]), np.array([0.4, -0.1, 0.9])

generators = st.integers(0, 2**32).map(np.random.default_rng)


@st.composite
def scales(draw, low, high):
    """A number whose logarithm is in [low, high]: at an end, round, or anywhere."""
    anywhere = float(np.exp(draw(generators).uniform(low, high)))
    round_ = float(np.clip(2.0 ** round(np.log2(anywhere)), np.exp(low), np.exp(high)))
    return draw(st.sampled_from([anywhere, round_, anywhere, np.exp(low), anywhere, np.exp(high)]))


@st.composite
def inputs(draw, fewest=3, most=10):
    """Rows in general position, or on a lattice, or with some of them repeated."""
    rng = draw(generators)
    l = draw(st.sampled_from([int(rng.integers(fewest, most + 1)), most, fewest]))
    X = rng.uniform(-1, 1, (l, draw(st.integers(1, 3))))
    layout = draw(st.sampled_from(["general", "lattice", "repeated"]))
    if layout == "repeated":
        X[rng.integers(l, size=l // 2)] = X[rng.integers(l, size=l // 2)]
    return np.round(2 * X) / 2 if layout == "lattice" else X


@st.composite
def kernels(draw):
    if draw(st.sampled_from(["rbf", "rbf", "linear"])) == "linear":
        return "linear", draw(scales(-1, 1))
    return "rbf", draw(scales(-8, 8) | scales(-3, 1))


@st.composite
def regressions(draw, ln_C=(-8, 8), fewest=3, most=10, tube=None):
    """A problem in the paper's search box, or with no tube, that meets Assumption 1 for L2-SVR.

    Three of the targets lie at least 1 apart. No tube in the box holds two of those, so every fit
    keeps a support vector when a row is left out, and no draw need be thrown away.
    """
    X, rng = draw(inputs(fewest, most)), draw(generators)
    y = np.sin(3 * X[:, 0]) + draw(st.sampled_from([0.3, 1, 0.01])) * rng.normal(size=len(X))
    y[rng.permutation(len(y))[:3]] = np.cumsum(rng.uniform([-2.5, 1, 1], [-1.5, 2, 2]))
    epsilon = draw(scales(-8, -1) | scales(-3, -1))
    if draw(st.booleans()):  # ties: equal targets, and targets on the very edge of the tube
        y, epsilon = np.floor(2 * y) / 2, draw(st.sampled_from([epsilon, 0.25]))
    if tube is None:
        tube = draw(st.sampled_from([True, True, True, True, False]))
    return Case(X, y, draw(scales(*ln_C)), epsilon * tube, *draw(kernels()))


@st.composite
def classifications(draw, ln_C=(-8, 8), most=10):
    """Labels with at least two rows in each class, so that leaving one out keeps both."""
    X, rng = draw(inputs(4, most)), draw(generators)
    score = X[:, 0] + draw(st.sampled_from([0.5, 0, 5])) * rng.normal(size=len(X))
    y = np.where(score.argsort().argsort() < rng.integers(2, len(X) - 1), -1.0, 1.0)
    return Case(X, y, draw(scales(*ln_C)), 0.0, *draw(kernels()))


@st.composite
def weighted(draw, cases):
    """Give half of the cases a C for each row."""
    case = draw(cases)
    weights = draw(generators).uniform(0.2, 3, case.l)
    return replace(case, C=case.C * weights) if draw(st.booleans()) else case


def some_groups(rng, l):
    """Labels for at least two groups, neither sorted nor consecutive."""
    return rng.permutation(np.append([7, 3], rng.choice([3, 7, -1, 12], l - 2)))


@st.composite
def l1_regressions(draw, most=10):
    """An L1-SVR in general position, with a C so large that several rows are usually free.

    The theorems about L1-SVR need free rows, and a dual solution that is unique.
    """
    rng = draw(generators)
    l = int(rng.integers(6, most + 1))
    X = rng.uniform(-1, 1, (l, 3))
    y = np.sin(3 * X[:, 0]) + 0.5 * rng.normal(size=l)
    return Case(X, y, draw(scales(0, 3)), draw(scales(-4, -2)), "rbf", draw(scales(-2, 0)))
