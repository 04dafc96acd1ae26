"""The estimators' parameters, and the task that each sets. Neither needs scikit-learn.

The estimators inherit their constructors from here, and describe the parameters.
"""

__all__ = ["Classification", "Regression"]

from dataclasses import dataclass
from typing import Any

from numpy.typing import ArrayLike

from loocore.core.linalg import Array
from loocore.estimator.task import Task, classification, regression


@dataclass(eq=False, repr=False)
class Regression:
    """The parameters of :class:`~loocore.AutoSVR`."""

    C: float | str = "auto"
    sigma2: ArrayLike = "auto"
    epsilon: float | str = "auto"
    kernel: str = "auto"
    widths: str = "auto"
    loss: str = "l2"
    standardize: bool = True
    max_seconds: float | None = None
    verbose: bool | str = "auto"
    machines: int | str = "auto"
    max_support: int | None = None
    bounds: tuple[float | None, float | None] | None = None
    n_jobs: int | None = None

    def _task(self, y: Any, weights: Array) -> Task:
        return regression(y, weights)


@dataclass(eq=False, repr=False)
class Classification:
    """The parameters of :class:`~loocore.AutoSVC`."""

    C: float | str = "auto"
    sigma2: ArrayLike = "auto"
    kernel: str = "auto"
    widths: str = "auto"
    class_weight: dict[Any, float] | str | None = None
    standardize: bool = True
    max_seconds: float | None = None
    verbose: bool | str = "auto"
    machines: int | str = "auto"
    max_support: int | None = None
    pos_label: Any = None
    threshold: float | None = None
    n_jobs: int | None = None

    def _task(self, y: Any, weights: Array) -> Task:
        return classification(y, weights, self.class_weight, self.pos_label, self.threshold)
