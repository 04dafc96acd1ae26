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
from loocore.core.linalg import Array, Indices, factorise
from loocore.core.search import Curvature, Point
from loocore.core.solver import Problem, Solution, solve
from loocore.estimator.data import Data
from loocore.estimator.kernels import Matrix
from loocore.estimator.machine import Machine
from loocore.estimator.space import Space
from loocore.estimator.threads import large_algebra, side_by_side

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
class _Part:
    """What one block adds to the criterion and its gradient. For the evidence, s² is 1 so far."""

    value: float
    slopes: Array
    a: Array
    residuals: Array
    solution: Solution | None = None
    # A ridge machine has these too.
    R: Array | None = None  #: Of the curvature, with s² = 1
    falls: Array | float = 0.0  #: How fast aᵀy falls with each entry of θ


class TuningObjective:
    """The objective of :mod:`loocore.core.search`, for one space of machines on some rows.

    The evidence is for machines with the squared loss and no tube, on independent rows. Those
    machines may be fitted to some ``blocks`` of the rows apart, and the criterion is their sum.
    """

    def __init__(
        self,
        data: Data,
        space: Space,
        by_evidence: bool = False,
        blocks: list[Indices] | None = None,
    ) -> None:
        self.data = data
        self.space = space
        self.by_evidence = by_evidence
        self.blocks = blocks or [np.arange(len(data.y))]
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
        work = partial(self._part, machine, near.state.solution if near else None)
        rows = len(self.blocks[0])
        with large_algebra(rows):  # which no block of several is
            parts = side_by_side(work, self._blocks, rows)

        total = sum(part.value for part in parts)
        slopes = np.sum([part.slopes for part in parts], axis=0)
        a = np.concatenate([part.a for part in parts])[self._places]
        residuals = np.concatenate([part.residuals for part in parts])[self._places]
        state = Evaluation(float(self.data.votes @ abs(residuals)), a, residuals, parts[0].solution)

        # The blocks share the scale s² of the noise, or one that is fitted exactly would rule.
        contrasts = len(a) - len(parts)
        misfit = float(a @ self.data.y)
        s2 = max(misfit / contrasts, _LEAST_NOISE)
        if self.by_evidence:
            value = (total + (contrasts * (np.log(s2) + 1) - misfit) / 2) / l
            slopes = (slopes + sum(part.falls for part in parts) * (1 - 1 / s2) / 2) / l
        else:
            value = np.log(total + _FLOOR)
            slopes = slopes / (total + _FLOOR)

        curvature = None
        if factors := [part.R for part in parts if part.R is not None]:
            ridge = 1 / np.minimum(self.space.variance, _VAGUE)
            curvature = Curvature(np.concatenate(factors) / np.sqrt(l * s2), ridge / l)
        pull = theta / (self.space.variance * l)  # a normal prior adds θ²/(2 variance) to l ln J
        return Point(theta, float(value + pull @ theta / 2), slopes + pull, state, curvature)

    def _part(self, machine: Machine, start: Solution | None, block: _Block) -> _Part:
        matrices = [term.matrix(U) for term, U in zip(machine.kernel.terms, block.seen)]
        *others, last = matrices
        K = last.K if last.is_spare or not others else last.K.copy()
        for matrix in others:
            K += matrix.K
        problem = machine.problem(K, block.data)
        if machine.is_ridge:
            return self._ridge(problem, matrices, block)
        fit = solve(problem, start, tolerance=_SOLVED)
        J = smoothed_span(problem, fit, block.votes, block.data.groups, _ETA)
        return _Part(J.value, self._slopes(J, matrices), fit.a, J.residuals, fit)

    def _ridge(self, problem: Problem, matrices: list[Matrix], block: _Block) -> _Part:
        is_sum = len(matrices) > 1  # and so no term's own matrix, which its derivatives may need
        M = factorise(problem.K, np.arange(len(problem.y)), problem.d, True, overwrite=is_sum)
        a = M.solve(problem.y)[0]
        # The evidence's curvature is near enough to that of l ln J too.
        by_noise = {"C": -(problem.d * a)[:, None]}
        pushes = self.space.gather(by_noise, [matrix.push(a) for matrix in matrices])
        R = information(problem, M, pushes, s2=1.0)
        V: Criterion
        if self.by_evidence:
            V = least_squares_evidence(problem, M, s2=1.0)
            residuals = _left_out(V, a, block.data)
        else:
            V = J = least_squares_loo(problem, block.votes, M, block.data.groups)
            residuals = J.residuals
        return _Part(V.value, self._slopes(V, matrices), a, residuals, R=R, falls=a @ pushes)

    def _slopes(self, J: Criterion, matrices: list[Matrix]) -> Array:
        own = {"C": np.array([J.ln_C]), "epsilon": np.array([J.ln_epsilon])}
        return self.space.gather(own, [matrix.contract(J.W) for matrix in matrices])


def _left_out(evidence: Criterion, a: Array, data: Data) -> Array:
    """Return the left-out residuals, from the Q in the evidence's gradient 2W = Q − aaᵀ."""
    if data.count == len(a):
        return np.asarray(a / (2 * evidence.W.diagonal() + a**2))
    labels = np.unique(data.groups, return_inverse=True)[1]
    return solve_within(2 * evidence.W + np.outer(a, a), labels, a)
