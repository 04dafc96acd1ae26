"""The estimator's parameters, checked before any work starts."""

__all__ = ["Settings", "check_coverage", "check_jobs"]

from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any, Self

import numpy as np

from loocore.core.linalg import Array
from loocore.estimator import kernels
from loocore.estimator.classes import Classes

_CHOICES = {
    "kernel": ("auto", *kernels.NAMES),
    "widths": ("auto", "shared", "per_feature"),
    "loss": ("l2", "l1"),
    "standardize": (True, False),
    "machines": ("auto", 1),
}


@dataclass(frozen=True)
class Settings:
    """What the user asked for. None stands for a number that is to be tuned."""

    C: float | None = None
    sigma2: float | Array | None = None
    epsilon: float | None = None
    kernel: str = "auto"
    widths: str = "auto"
    loss: str = "l2"
    standardize: bool = True
    max_seconds: float = np.inf
    machines: int | str = "auto"
    max_support: int | None = None
    bounds: tuple[float, float] | None = None  #: Of the predictions; an open end is infinite
    is_classifier: bool = False
    is_fold: bool = False  #: Whether the fit only validates another, and so need not warn

    @classmethod
    def of(cls, parameters: dict[str, Any], columns: int) -> Self:
        """Check an estimator's parameters, for a table of so many columns."""
        is_classifier = "loss" not in parameters
        parameters = {"loss": "l2", "epsilon": "auto"} | parameters
        for name, allowed in _CHOICES.items():
            value = parameters[name]
            if np.ndim(value) or value not in allowed:
                raise ValueError(f"{name} must be one of {allowed}, not {value!r}.")
        seconds = parameters["max_seconds"]
        if seconds is not None and not _is_positive(seconds):
            raise ValueError(f"max_seconds must be None or positive, not {seconds!r}.")
        most = parameters["max_support"]
        if most is not None and (
            isinstance(most, bool) or not isinstance(most, Integral) or most < 1
        ):
            raise ValueError(f"max_support must be None or a positive whole number, not {most!r}.")
        settings = cls(
            C=_number("C", parameters["C"]),
            sigma2=_widths(parameters["sigma2"], columns),
            epsilon=_number("epsilon", parameters["epsilon"], may_be_zero=True),
            max_seconds=seconds or np.inf,
            max_support=None if most is None else int(most),
            bounds=_bounds(parameters.get("bounds")),
            is_classifier=is_classifier,
            **{name: parameters[name] for name in _CHOICES},
        )
        settings._refuse_contradictions()
        return settings

    def _refuse_contradictions(self) -> None:
        if not self.form.has_width and (self.sigma2 is not None or self.widths == "per_feature"):
            raise ValueError(f"The {self.kernel} kernel has no width: leave sigma2 and widths out.")
        opposite = "shared" if isinstance(self.sigma2, np.ndarray) else "per_feature"
        if self.sigma2 is not None and self.widths == opposite:
            raise ValueError(f"sigma2={self.sigma2} contradicts widths={self.widths!r}.")
        if self.max_support and not self.is_ridge:
            raise ValueError("max_support needs loss='l2' and no tube: leave loss and epsilon out.")

    @property
    def is_automatic(self) -> bool:
        """Whether the user has left the form of the machine, and all its parameters, to us."""
        is_fixed = any(value is not None for value in (self.C, self.sigma2, self.epsilon))
        return not is_fixed and (self.kernel, self.widths, self.loss) == ("auto", "auto", "l2")

    @property
    def is_blend(self) -> bool:
        """Whether several machines are to be blended."""
        return self.is_automatic and self.machines == "auto" and self.max_support is None

    @property
    def first_kernel(self) -> str:
        """The kernel that the search begins with."""
        return "matern32+linear" if self.kernel == "auto" else self.kernel

    @property
    def form(self) -> type[kernels.Term]:
        """The class of that kernel's first term."""
        return kernels.form_of(self.first_kernel)

    @property
    def is_ridge(self) -> bool:
        """Whether the machine will have the squared loss and no tube."""
        return self.loss == "l2" and not self.epsilon

    def for_classes(self, classes: Classes | None) -> Self:
        """Return the settings for some classes, if any. Ordered ones are fitted as numbers."""
        return replace(self, is_classifier=classes is not None and classes.ranks is None)

    def shared_by(self, targets: int) -> Self:
        """Return the settings for each of so many targets, which share the time and the size."""
        if self.max_support and self.max_support < targets:
            raise ValueError(
                f"max_support must be at least {targets}: one for each target or class."
            )
        most = self.max_support and self.max_support // targets
        return replace(self, max_seconds=self.max_seconds / targets, max_support=most)

    def in_standard_units(self, scale: float) -> Self:
        """Return the settings for a target that was divided by ``scale``."""
        unit_of_C = scale if self.loss == "l1" else 1
        C = self.C and self.C / unit_of_C
        return replace(self, C=C, epsilon=self.epsilon and self.epsilon / scale)


def check_coverage(coverage: Any) -> float:
    """Return the coverage of an interval, as a fraction."""
    if not (_is_positive(coverage) and coverage < 1):
        raise ValueError(f"coverage must lie between 0 and 1, such as 0.9, not {coverage!r}.")
    return float(coverage)


def check_jobs(n_jobs: Any) -> int | None:
    """Return a number of threads, as scikit-learn counts them."""
    if n_jobs is not None and not (isinstance(n_jobs, Integral) and n_jobs != 0):
        raise ValueError(f"n_jobs must be None or a whole number other than 0, not {n_jobs!r}.")
    return None if n_jobs is None else int(n_jobs)


def _is_positive(value: Any) -> bool:
    return isinstance(value, Real) and float(value) > 0


def _number(name: str, value: Any, may_be_zero: bool = False) -> float | None:
    if isinstance(value, str) and value == "auto":
        return None
    if not (isinstance(value, Real) and (_is_positive(value) or (may_be_zero and value == 0))):
        least = "at least 0" if may_be_zero else "positive"
        raise ValueError(f"{name} must be 'auto' or a number that is {least}, not {value!r}.")
    if not np.isfinite(float(value)):
        raise ValueError(f"{name} must be finite.")
    return float(value)


def _bounds(bounds: Any) -> tuple[float, float] | None:
    if bounds is None:
        return None
    ends = list(bounds) if isinstance(bounds, tuple | list | np.ndarray) else []
    if len(ends) == 2 and all(end is None or isinstance(end, Real) for end in ends):
        low = -np.inf if ends[0] is None else float(ends[0])
        high = np.inf if ends[1] is None else float(ends[1])
        if low < high:
            return low, high
    raise ValueError(
        f"bounds must be a lower and a higher number, either of which may be None, not {bounds!r}."
    )


def _widths(sigma2: Any, columns: int) -> float | Array | None:
    if not np.ndim(sigma2):
        return _number("sigma2", sigma2)
    widths = np.asarray(sigma2, dtype=float)
    if widths.shape != (columns,) or not (widths > 0).all():
        raise ValueError(
            f"sigma2 must be one positive number, or one for each of {columns} columns."
        )
    return widths
