"""What a search minimises: ln J for the mean left-out error J, or the evidence; and a prior.

With l measurements, l ln J is like minus a log likelihood. So the evidence is divided by l, and
1/l is the natural unit for a gain in either.
"""

__all__ = ["Evaluation", "TuningObjective"]

from dataclasses import dataclass
from functools import partial

import numpy as np

from loocore.core.bounds import Criterion
from loocore.core.estimates import least_squares_loo, smoothed_span
from loocore.core.evidence import information, least_squares_evidence
from loocore.core.groups import solve_within
from loocore.core.linalg import Array, Bordered, factorise
from loocore.core.search import Curvature, Point
from loocore.core.solver import Problem, Solution, solve
from loocore.estimator import blocks
from loocore.estimator.data import Data
from loocore.estimator.kernels import Matrix
from loocore.estimator.machine import Machine
from loocore.estimator.space import Space
from loocore.estimator.threads import side_by_side

_ETA = 0.03  # the smoothing of the span, in standard deviations of y
_SOLVED = 1e-9  # the solver's tolerance: far below any gain that the search can see
_FLOOR = 1e-9  # is added to J, because a perfect fit has no logarithm
_LEAST_NOISE = 1e-30  # likewise for s², which is 0 if every block is constant
_VAGUE = 16.0  # the variance that stands in the curvature for a parameter with no prior


@dataclass(frozen=True)
class Evaluation:
    """What an evaluation leaves in its point's ``state``."""

    error: float  #: J, even if the criterion is the evidence
    a: Array  #: The coefficients. They and the next come from each row's own block
    residuals: Array  #: Left out
    solution: Solution | None = None  #: The whole fit, if it took the solver


@dataclass(frozen=True)
class _Block:
    """Some rows that are fitted apart from the others."""

    data: Data
    votes: Array  #: Each row's share among all the rows
    seen: list[Array]  #: The rows as each term of the kernel sees them


@dataclass(frozen=True)
class _Fit:
    """One machine, fitted to one block."""

    block: _Block
    matrices: list[Matrix]  #: Of each term
    problem: Problem
    state: Solution | Bordered  #: A ridge machine needs only its factor, and not the solver
    a: Array


@dataclass(frozen=True)
class _Part:
    """What one block adds to the criterion, to its gradient and to its curvature."""

    value: float
    slopes: Array
    residuals: Array
    R: Array | None = None


class TuningObjective:
    """The objective of :mod:`loocore.core.search`, for one space of machines on some rows.

    The evidence is for machines with the squared loss and no tube, on independent rows. Those
    machines may be fitted ``in_blocks`` of the rows, and the criterion is then the blocks' sum.
    """

    def __init__(
        self, data: Data, space: Space, by_evidence: bool = False, in_blocks: bool = False
    ) -> None:
        self.data = data
        self.space = space
        self.by_evidence = by_evidence
        self.blocks = blocks.of(data) if in_blocks else [np.arange(len(data.y))]
        seen = [term.view(data.Z) for term in space.start.kernel.terms]
        self._blocks = [
            _Block(data.take(rows), data.votes[rows], [U[rows] for U in seen])
            for rows in self.blocks
        ]
        self._places = np.concatenate(self.blocks).argsort()  # of each row, among the blocks'

    def __call__(self, theta: Array, near: Point | None = None) -> Point:
        """Return the value and the gradient at θ, and for a ridge machine the curvature."""
        l = self.data.measurements
        machine = self.space.machine(theta)
        rows = len(self.blocks[0])
        start = near.state.solution if near else None
        fits = side_by_side(partial(_fit, machine, start), self._blocks, rows, is_algebra=True)
        # The blocks share the scale of the noise, or one that is fitted exactly would rule.
        s2 = sum(float(fit.a @ fit.problem.y) for fit in fits) / (len(self.data.y) - len(fits))
        parts = side_by_side(
            partial(self._part, max(s2, _LEAST_NOISE)), fits, rows, is_algebra=True
        )

        total = sum(part.value for part in parts)
        slopes = sum(part.slopes for part in parts)
        divisor = l if self.by_evidence else total + _FLOOR
        value = total / l if self.by_evidence else np.log(divisor)
        pull = theta / (self.space.variance * l)  # a normal prior adds θ²/(2 variance) to l ln J
        a = np.concatenate([fit.a for fit in fits])[self._places]
        residuals = np.concatenate([part.residuals for part in parts])[self._places]
        solution = fits[0].state if isinstance(fits[0].state, Solution) else None
        state = Evaluation(float(self.data.votes @ abs(residuals)), a, residuals, solution)

        curvature = None
        if factors := [part.R for part in parts if part.R is not None]:
            ridge = 1 / np.minimum(self.space.variance, _VAGUE)
            curvature = Curvature(np.concatenate(factors) / np.sqrt(l), ridge / l)
        return Point(
            theta, float(value + pull @ theta / 2), slopes / divisor + pull, state, curvature
        )

    def _part(self, s2: float, fit: _Fit) -> _Part:
        problem, a = fit.problem, fit.a
        votes, groups = fit.block.votes, fit.block.data.groups
        if isinstance(fit.state, Solution):
            J = smoothed_span(problem, fit.state, votes, groups, _ETA)
            return _Part(J.value, self._slopes(J, fit), J.residuals)

        V: Criterion
        if self.by_evidence:
            V = least_squares_evidence(problem, fit.state, s2)
            residuals = _left_out(V, a, s2, fit.block.data)
        else:
            V = J = least_squares_loo(problem, votes, fit.state, groups)
            residuals = J.residuals
        # The evidence's curvature is near enough to that of l ln J too.
        by_noise = {"C": -(problem.d * a)[:, None]}
        pushes = self.space.gather(by_noise, [matrix.push(a) for matrix in fit.matrices])
        R = information(problem, fit.state, pushes, s2)
        return _Part(V.value, self._slopes(V, fit), residuals, R)

    def _slopes(self, J: Criterion, fit: _Fit) -> Array:
        own = {"C": np.array([J.ln_C]), "epsilon": np.array([J.ln_epsilon])}
        return self.space.gather(own, [matrix.contract(J.W) for matrix in fit.matrices])


def _fit(machine: Machine, start: Solution | None, block: _Block) -> _Fit:
    matrices = [term.matrix(U) for term, U in zip(machine.kernel.terms, block.seen)]
    *others, last = matrices
    K = last.K if last.is_spare or not others else last.K.copy()
    for matrix in others:
        K += matrix.K
    problem = machine.problem(K, block.data)
    if not machine.is_ridge:
        solution = solve(problem, start, tolerance=_SOLVED)
        return _Fit(block, matrices, problem, solution, solution.a)
    M = factorise(problem.K, np.arange(len(K)), problem.d, offset=True)
    return _Fit(block, matrices, problem, M, M.solve(problem.y)[0])


def _left_out(evidence: Criterion, a: Array, s2: float, data: Data) -> Array:
    """Return the left-out residuals, from the Q in the evidence's gradient 2W = Q − aaᵀ/s²."""
    if data.count == len(a):
        return np.asarray(a / (2 * evidence.W.diagonal() + a**2 / s2))
    labels = np.unique(data.groups, return_inverse=True)[1]
    return solve_within(2 * evidence.W + np.outer(a / s2, a), labels, a)
