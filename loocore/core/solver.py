r"""The one problem behind every machine in both papers, solved by a finite Newton method.

.. math::

    \min_a \; \tfrac12 a^\top (K + \operatorname{diag} d)\, a - y^\top a + \epsilon \|a\|_1
    \quad \text{over } \text{lower} \le a \le \text{upper},

with Σa = 0 if the machine has an offset b. The fit is f = Ka + b, and e = y − f its residual.

The optimum is the point where a = ψ(e), for a function ψ that shrinks e towards 0 by ε, divides
by d and clips to the box. ψ has five linear *pieces*, numbered −2 to 2: at the lower bound, free
and negative, zero, free and positive, at the upper bound. Given every row's piece, the optimum is
one linear solve away. So guess the pieces, solve, and read better pieces off the new residual.
"""

__all__ = [
    "Problem",
    "Solution",
    "Status",
    "duality_gap",
    "free_factor",
    "is_free",
    "kkt_residual",
    "solve",
]

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property

import numpy as np

from loocore.core.linalg import Array, Bordered, Indices, Mask, factorise, times

ROUNDING = 1e-12  #: A relative difference below this is a tie
_MAX_STEPS = 5000  # far beyond what any problem needs: it only turns a hang into an error
_RIDGE = 1e-10  # times K's diagonal: enough for a Cholesky factor, and too little to move a fit

# The schedule of δ in the proximal rounds. A smaller δ takes fewer rounds but more Newton steps in
# each, so these factors set the speed. The test that ends the rounds sets the answer.
_COLD_START = 5  # δ starts this many times below its natural size...
_WARM_START = 100  # ...or this many, when most pieces are right already
_FAST_ROUND = 100  # δ stays as it is while each round moves this many times less than the last
_SHRINK = 5  # otherwise δ falls by this factor...
_SHRINK_IF_SETTLED = 15  # ...or by this one, if the round changed no piece and so was cheap
_BACK_OFF = 30  # a δ that was lost in rounding rises by this factor, which undoes the last fall
_COARSER = 100  # with d = 0, rounding in the coefficients is about this many times coarser


class Status(IntEnum):
    """Where a coefficient sits. A support vector is a row whose status is not ``ZERO``."""

    ZERO = 0
    FREE = 1
    BOUND = 2


def is_free(piece: Indices) -> Mask:
    """Tell which rows are on a sloping piece of ψ. A piece's number is its status with a sign."""
    return np.asarray(abs(piece) == Status.FREE.value)


def _without_tube(piece: Indices) -> Indices:
    """With ε = 0 the three middle pieces are one line, which we call piece 1."""
    return np.where(abs(piece) == Status.BOUND.value, piece, 1)


@dataclass(frozen=True)
class Problem:
    """The data of the problem. All vectors have length l; d is all positive or all zero."""

    K: Array
    y: Array
    d: Array
    epsilon: float
    lower: Array
    upper: Array
    offset: bool

    def psi(self, e: Array) -> Array:
        """Return ψ(e), the coefficients that these residuals call for."""
        shrunk = e - np.minimum(np.maximum(e, -self.epsilon), self.epsilon)
        return np.asarray(np.minimum(np.maximum(shrunk / self.d, self.lower), self.upper))

    @cached_property
    def size(self) -> float:
        """How far a unit of a can move the fit, which is K's largest entry; 1 if K is zero."""
        return float(self.K.diagonal().max()) or 1.0

    @cached_property
    def knots(self) -> Array:
        """The four residuals, for each row, at which ψ passes from one piece to the next."""
        edge = np.full_like(self.y, self.epsilon)
        return np.array([self.d * self.lower - edge, -edge, edge, self.d * self.upper + edge])

    def pieces(self, e: Array) -> Indices:
        """Return the piece of ψ that each residual is on. With no tube, 1 is any free row."""
        piece = (e > self.knots).sum(axis=-2) - 2
        return np.asarray(piece if self.epsilon else _without_tube(piece))

    def pinned(self, piece: Indices) -> Array:
        """Return the coefficients that these pieces fix, and zero for the free rows."""
        return np.where(piece == 2, self.upper, np.where(piece == -2, self.lower, 0.0))

    def factor(self, F: Indices) -> Bordered:
        """Factorise M on the rows F. For d = 0, where it may be singular, add a trace of ridge."""
        d = self.d[F] if self.d.any() else np.full(len(F), _RIDGE * self.size)
        return factorise(self.K, F, d, self.offset)

    def without(self, rows: Indices | Mask | int) -> "Problem":
        """Return the problem with these rows left out, by pinning their coefficients at zero."""
        lower, upper = self.lower.copy(), self.upper.copy()
        lower[rows] = upper[rows] = 0
        return replace(self, lower=lower, upper=upper)


@dataclass(frozen=True)
class Solution:
    """An optimum: the fit is Ka + b."""

    a: Array
    b: float
    e: Array  #: The residual y − f
    piece: Indices  #: The piece of ψ that each row is on
    factorisations: int = 0  #: What it cost
    factor: Bordered | None = field(default=None, repr=False)  #: M on the free rows, if at hand

    @cached_property
    def status(self) -> Indices:
        """The :class:`Status` of each row."""
        return np.where(self.a == 0, Status.ZERO, abs(self.piece))

    @property
    def support(self) -> Indices:
        """The support vectors."""
        return np.flatnonzero(self.status != Status.ZERO)

    @cached_property
    def free(self) -> Indices:
        """F, the support vectors that are not at a bound."""
        return np.flatnonzero(self.status == Status.FREE)


def solve(
    problem: Problem,
    start: Solution | None = None,
    tolerance: float = 1e-11,
    *,
    same_matrix: bool = False,
) -> Solution:
    """Solve the problem, starting from the pieces of a nearby problem's solution if given one.

    For d > 0 the answer is exact up to rounding. For d = 0 it is exact for targets that differ
    from y by at most ``tolerance`` times their range. If no row is free the offset is not unique,
    and we take the middle of its interval. ``same_matrix`` promises that K and d are those of
    ``start``, which saves a factorisation when only y or ε has changed.
    """
    if not problem.d.any():
        return _tidy(problem, _proximal(problem, start, tolerance))
    return _tidy(problem, _newton(problem, start, same_matrix))


def _newton(p: Problem, start: Solution | None, same_matrix: bool = False) -> Solution:
    """Minimise the primal, ½aᵀKa plus a loss whose slope is ψ, for d > 0."""
    if start is None:
        b = float(p.y.mean()) if p.offset else 0.0
        a = np.zeros_like(p.y)
        e = p.y - b
    else:
        piece = _carried_over(p, start)
        reusable = same_matrix and np.array_equal(is_free(piece), is_free(start.piece))
        guess = _on_pieces(p, piece, start.b, start.factor if reusable else None)
        if _is_optimal(p, guess):
            return guess
        a, b, e = guess.a, guess.b, guess.e

    previous = np.empty(0, dtype=np.intp)
    first_step = 1 if start is None else 2  # the guess above was a step
    for step in range(first_step, _MAX_STEPS):
        piece = ended_on = p.pieces(e)
        if p.offset and not is_free(piece).any():  # the step below could not move b
            shift = _balance(p, e)
            b = b - shift
            e = e + shift
            piece = p.pieces(e)
        new = _on_pieces(p, piece, b)
        # A line search that ends on the pieces it began on has found their optimum.
        stayed = np.array_equal(ended_on, previous) and np.array_equal(piece, previous)
        if stayed or _is_optimal(p, new):
            return replace(new, factorisations=step)
        da, db, de = new.a - a, new.b - b, new.e - e
        K_da = -(de + db)  # as e = y − Ka − b
        t = _line_search(p, e, de, slope=float(a @ K_da), curvature=float(da @ K_da))
        a, b, e = a + t * da, b + t * db, e + t * de
        previous = piece
    raise RuntimeError(f"The solver did not settle in {_MAX_STEPS} Newton steps.")


def _carried_over(p: Problem, start: Solution) -> Indices:
    """Return the pieces of ``start``, as far as this problem has them."""
    piece = np.where(is_free(start.piece), np.where(start.a < 0, -1, 1), start.piece)
    piece = np.where(np.isinf(p.pinned(piece)), piece // 2, piece)  # no such bound: set it free
    piece = piece if p.epsilon else _without_tube(piece)
    return np.where(p.lower == p.upper, 2, piece)  # a row that is left out is at its bound


def _on_pieces(p: Problem, piece: Indices, b: float, factor: Bordered | None = None) -> Solution:
    """Solve a = ψ(e) as if every row stayed on its piece: one linear system."""
    a = p.pinned(piece)
    F = np.flatnonzero(is_free(piece))
    if len(F):
        target = p.y - b - p.epsilon * piece - (times(p.K, a) if a.any() else 0)
        factor = factor or factorise(p.K, F, p.d[F], p.offset)
        a[F], change = factor.solve(target[F], -a.sum())  # b itself would cost digits
        b += change
    e = p.y - times(p.K, a) - b
    if not np.isfinite(e).all():  # far cheaper than a look at all of K
        raise ValueError("The kernel matrix has an entry that is NaN or infinite.")
    return Solution(a, b, e, piece, factorisations=1, factor=factor)


def _is_optimal(p: Problem, s: Solution) -> bool:
    """Tell whether every row did stay on its piece, and Σa = 0 if it must be."""
    if p.offset and s.factor is None and abs(s.a.sum()) > ROUNDING * abs(s.a).sum():
        return False
    # A free row is judged by its coefficient: with a small d, its residual has lost those digits.
    if _overshoot(p, s) > ROUNDING * abs(s.a).max():
        return False
    is_called_for = abs(p.psi(s.e) - s.a) <= ROUNDING * abs(s.e).max() / p.d
    return bool((is_free(s.piece) | is_called_for).all())


def _line_search(p: Problem, e: Array, de: Array, slope: float, curvature: float) -> float:
    """Return the t in [0, 1] that minimises the primal along a step. Full steps can cycle."""
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        kinks = (p.knots - e) / de
    kinks = np.concatenate([[0], np.sort(kinks[(kinks > 0) & (kinks < 1)]), [1]])
    return _root(lambda t: slope + t * curvature + float(p.psi(e + t * de) @ de), kinks)


def _balance(p: Problem, e: Array) -> float:
    """Return a shift of all residuals that makes Σψ(e) zero; none, if it is zero already."""
    a = p.psi(e)
    if abs(a.sum()) <= ROUNDING * abs(a).sum():
        return 0.0
    kinks = np.sort((p.knots - e)[np.isfinite(p.knots)])
    return _root(lambda t: p.psi(e + t).sum(), kinks)


def _root(g: Callable[[float], float], kinks: Array) -> float:
    """Return the zero of a rising function that is linear between kinks, or the nearer end."""
    i = bisect_left(kinks.tolist(), 0.0, key=g)
    if i in (0, len(kinks)):
        return float(kinks[max(i - 1, 0)])
    left, right = g(kinks[i - 1]), g(kinks[i])
    return float(kinks[i - 1] + (kinks[i] - kinks[i - 1]) * left / (left - right))


def _proximal(p: Problem, s: Solution | None, tolerance: float) -> Solution:
    """For d = 0, add δ‖a − last a‖²/2 to the objective, solve, shrink δ, and repeat.

    A round solves the problem exactly for targets that are off by δ times its move in a.
    """
    spread = float(np.ptp(p.y) or abs(p.y).max() or 1)
    widest = float((p.upper - p.lower).max())
    natural = spread / widest if np.isfinite(widest) else p.size  # δ is in units of y over a
    delta = natural / (_COLD_START if s is None else _WARM_START)
    smallest = ROUNDING * p.size * len(p.y) ** 0.5  # K + δI must still have a Cholesky factor
    a = np.zeros_like(p.y) if s is None else s.a
    last_move = 0.0
    factorisations = 0
    for _ in range(_MAX_STEPS):
        delta = max(min(delta, p.size), smallest)
        s = _newton(replace(p, y=p.y + delta * a, d=np.full_like(a, delta)), s)
        factorisations += s.factorisations
        found = Solution(s.a, s.b, s.e - delta * a, s.piece, factorisations)
        rounding_in_fit = np.finfo(float).eps * p.size * abs(s.a).sum()
        goal = tolerance * spread + rounding_in_fit
        move = abs(s.a - a).max()
        is_inside = _overshoot(p, s) * p.size <= goal
        if delta * move > goal:
            if move > last_move / _FAST_ROUND:
                delta /= _SHRINK if s.factorisations > 1 else _SHRINK_IF_SETTLED
        elif is_inside or delta >= p.size:
            return found
        else:  # δ was too small for rounding to tell the pieces apart: finish with a larger one
            smallest = _BACK_OFF * delta
        s = s if is_inside else _tidy(p, found)
        a = s.a
        last_move = move
    raise RuntimeError(f"The solver did not settle in {_MAX_STEPS} proximal rounds.")


def _overshoot(p: Problem, s: Solution) -> float:
    """Return how far any coefficient lies outside the box, or on the wrong side of zero."""
    crossed = -s.piece * s.a if p.epsilon else 0 * s.a
    return float(np.max([s.a - p.upper, p.lower - s.a, crossed]))


def _tidy(p: Problem, s: Solution) -> Solution:
    """Settle ties: a free row within rounding of zero or a bound is there. Then centre b."""
    tie = _tie(p, s.a)
    was_free = is_free(s.piece)
    sign = np.where(s.a < 0, -1, 1) if p.epsilon == 0 else s.piece
    piece = np.where(sign * s.a <= tie, 0, sign)
    piece[s.a <= p.lower + tie] = -Status.BOUND
    piece[s.a >= p.upper - tie] = Status.BOUND
    piece = np.where(was_free, piece, s.piece)
    free = is_free(piece)
    a = np.where(free, s.a, p.pinned(piece))
    if p.offset and 0 < free.sum() < was_free.sum():
        a[free] -= a.sum() / free.sum()  # the others restore Σa = 0, which may make new ties
        return _tidy(p, Solution(a, s.b, s.e, piece, s.factorisations))
    shift = _centre(p, a, s.e) if p.offset and not free.any() else 0.0
    factor = s.factor if np.array_equal(was_free, free) else None
    return Solution(a, s.b + shift, s.e - shift, piece, s.factorisations, factor)


def _tie(p: Problem, a: Array) -> float:
    """Return the largest difference between two coefficients that rounding can explain."""
    across_targets = np.ptp(p.y) / ((p.K.diagonal() + p.d).max() or 1)
    usual = min(across_targets, (p.upper - p.lower).max())
    # For d = 0 rounding is coarser, but a tie as coarse as a huge coefficient would move the fit.
    doubt = 1 if p.d.any() else _COARSER
    return ROUNDING * max(abs(a).max() / doubt, usual * doubt)


def _centre(p: Problem, a: Array, e: Array) -> float:
    """With no free row, return the shift of b to the middle of its interval, or to its one end."""
    low, high = _allowed(p, a)
    ends = np.array([(e - high).max(), (e - low).min()])
    finite = ends[np.isfinite(ends)]
    return float(finite.mean()) if len(finite) else 0.0


def _allowed(p: Problem, a: Array) -> tuple[Array, Array]:
    """Return the interval in which the optimality conditions (3.1) want each residual."""
    low = np.where(a <= p.lower, -np.inf, p.d * a + np.where(a > 0, p.epsilon, -p.epsilon))
    high = np.where(a >= p.upper, np.inf, p.d * a + np.where(a < 0, -p.epsilon, p.epsilon))
    return low, high


def free_factor(problem: Problem, solution: Solution) -> Bordered:
    """Return M of (2.9), factorised, on the solution's free rows."""
    return solution.factor or problem.factor(solution.free)


def kkt_residual(problem: Problem, solution: Solution) -> float:
    """Return the largest violation of the optimality conditions (3.1), in the units of y."""
    e = problem.y - problem.K @ solution.a - solution.b
    low, high = _allowed(problem, solution.a)
    return float(np.maximum(low - e, e - high).max(initial=0))


def duality_gap(problem: Problem, solution: Solution) -> float:
    """Return the primal objective minus the dual one: zero at the optimum, positive elsewhere."""
    p, a = problem, solution.a
    e = p.y - p.K @ a - solution.b
    # A row's loss is the largest value of gain(c) in its box.
    beyond_tube = np.sign(e).astype(int) * (abs(e) > p.epsilon)
    best = p.psi(e) if p.d.any() else p.pinned(Status.BOUND * beyond_tube)

    def gain(c: Array) -> float:
        return float(c @ e - p.epsilon * abs(c).sum() - p.d @ c**2 / 2)

    return gain(best) - gain(a) - solution.b * float(a.sum())
