"""A machine is a kernel and a loss. Fitted, it is an expansion Σ a_i k(z, z_i) + b.

The predictor is a weighted sum of expansions. Prediction, the model file and every export use it,
and nothing else.
"""

__all__ = ["Expansion", "Machine", "Predictor"]

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from loocore.core.linalg import Array
from loocore.core.machines import l1_svr, l2_svm, l2_svr
from loocore.core.solver import Problem
from loocore.estimator import memory
from loocore.estimator.data import Data
from loocore.estimator.kernels import Function, Kernel
from loocore.estimator.links import Link


@dataclass(frozen=True)
class Machine:
    """All that there is to tune, in standard units."""

    kernel: Kernel
    loss: str  #: "l2" or "l1"; or "svm", the squared hinge
    C: float
    epsilon: float = 0.0

    @property
    def is_ridge(self) -> bool:
        """Whether the fit is linear in y: kernel ridge regression with an offset."""
        return self.loss == "l2" and self.epsilon == 0

    def problem(self, K: Array, data: Data) -> Problem:
        """Return the problem on these rows, whose weights multiply C."""
        if self.loss == "svm":
            return l2_svm(K, data.y, self.C * data.weights)
        machine = l1_svr if self.loss == "l1" else l2_svr
        return machine(K, data.y, self.C * data.weights, self.epsilon)

    def units(self, link: Link) -> tuple[float, float]:
        """Return C and ε for the user's y. C of (1.1) has no units, and C of (3.9) those of y."""
        scale = link.scale or 1.0
        return self.C * (scale if self.loss == "l1" else 1), self.epsilon * scale


@dataclass(frozen=True)
class Expansion:
    """One fitted machine."""

    name: str  #: Of its family
    machine: Machine
    link: Link
    a: Array  #: One for each of the predictor's centres
    b: float
    weight: float = 1.0
    residuals: Array | None = None  #: Left out, of each row that counts; old files have none
    optimism: float = 1.0  #: The factor by which those were enlarged to find the weights

    def __call__(self, Z: Array, centres: Array) -> Array:
        """Return its predictions."""
        return self.on(centres)(Z)

    def on(self, centres: Array) -> Function:
        """Return the function that gives them, with the work on the centres done once."""
        support = np.flatnonzero(self.a)
        if not len(support):
            return lambda Z: self.link.back(np.full(len(Z), self.b))
        kernel = self.machine.kernel
        combination = kernel.combination(centres[support], self.a[support])
        width = len(support) + max(len(term.sigma2) for term in kernel.terms)

        def predict(Z: Array) -> Array:
            f = np.full(len(Z), self.b)
            for rows in memory.cached_blocks(len(Z), width):
                f[rows] += combination(Z[rows])
            return self.link.back(f)

        memory.warm_up()
        return predict


@dataclass(frozen=True)
class Predictor:
    """The function from encoded rows to one target."""

    centres: Array  #: The z_i
    expansions: tuple[Expansion, ...]  #: The first is the plain machine
    bounds: tuple[float, float] = (-np.inf, np.inf)  #: From 0 for a positive, skewed target

    @property
    def weighted(self) -> list[Expansion]:
        """The expansions that have a say."""
        return [part for part in self.expansions if part.weight]

    @cached_property
    def _functions(self) -> list[tuple[float, Function]]:
        return [(part.weight, part.on(self.centres)) for part in self.weighted]

    def __getstate__(self) -> dict[str, object]:
        """Leave out the functions, which cannot be pickled."""
        return {key: value for key, value in vars(self).items() if key != "_functions"}

    def __call__(self, Z: Array) -> Array:
        """Return the predictions."""
        total = sum(weight * function(Z) for weight, function in self._functions)
        return np.asarray(total).clip(*self.bounds)

    @property
    def support(self) -> Array:
        """The centres that a prediction needs."""
        return self.centres[np.any([part.a for part in self.weighted], axis=0)]

    @property
    def n_support(self) -> int:
        """Their number."""
        return len(self.support)
