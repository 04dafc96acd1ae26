"""Kernels as objects. A kernel is a sum of terms, and a term knows its own parameters.

To add a kernel, write a :class:`Term`, and enter it in ``FORMS``. Its name then works in
``AutoSVR(kernel=...)``, on the command line and in the model file.
"""

__all__ = [
    "FORMS",
    "NAMES",
    "Function",
    "Kernel",
    "LinearTerm",
    "Matrix",
    "Parameter",
    "RadialTerm",
    "Tanimoto",
    "Term",
    "form_of",
    "named",
]

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial, reduce
from operator import iadd
from typing import ClassVar

import numpy as np

from loocore.core import kernels
from loocore.core.linalg import Array, Indices, product, times
from loocore.estimator.memory import cached_blocks
from loocore.estimator.stored import Shapes
from loocore.estimator.views import View

Function = Callable[[Array], Array]  #: Of rows

TREND = 0.3  #: The variance of the "+linear" term, where the radial term has 1
# A width may shrink or grow by these powers of e. Beyond them K is the identity, or is flat.
_NARROWEST = -12.0
_WIDEST = 9.0
# A wider kernel with a larger C is often all but the same machine. This weak prior keeps a search
# from drifting along that ridge, to where rounding rules.
_SHARED_VARIANCE = 8.0
_APART = 12.0  # how far, in logarithms, one column's width may be from the shared one


@dataclass(frozen=True)
class Parameter:
    """The logarithm of a factor on one field of a term, or of a machine. It starts at 0."""

    name: str
    field: str
    lower: float
    upper: float
    owners: Indices | None = None  #: If given, each run of equal labels has a factor of its own
    variance: float = np.inf  #: Of a normal prior about 0


@dataclass(frozen=True)
class Matrix:
    """A term's matrix on the training rows, with its derivatives in the logarithms of fields."""

    K: Array
    #: From W to ⟨W, ∂K⟩, for each entry of each field
    contract: Callable[[Array], dict[str, Array]] = lambda W: {}
    #: From a to (∂K)a, with a column for each entry of each field
    push: Callable[[Array], dict[str, Array]] = lambda a: {}
    is_spare: bool = False  #: Whether K may be overwritten, as neither function needs it


@dataclass(frozen=True)
class Term:
    """One summand of a kernel. Its methods take rows that ``view`` has been applied to."""

    needs_raw_columns: ClassVar[bool] = False  #: Whether X must not be centred or scaled
    has_width: ClassVar[bool] = False
    apart: ClassVar[float] = _APART
    stores: ClassVar[Shapes] = {"sigma2": "seen", "height": ""}  #: Besides its form and its view

    form: str  #: Its name in ``FORMS``
    sigma2: Array  #: The squared scale of each feature
    height: float = 1.0
    view: View = field(default_factory=View)
    tuned: tuple[str, ...] = ()  #: Which of its parameters a search may move
    variance: float = 2.0  #: Of the normal prior on the logarithm of each column's own width

    def between(self, U: Array, U2: Array) -> Array:
        """Return the matrix between two sets of rows."""
        raise NotImplementedError

    def against(self, U2: Array) -> Function:
        """Return ``between`` for a fixed U2, with the work that needs only U2 done once."""
        return lambda U: self.between(U, U2)

    def combination(self, U2: Array, a: Array) -> Function:
        """Return the function Σ a_i k(u, u_i), for the rows u_i of U2."""
        against = self.against(U2)
        return lambda U: against(U) @ a

    def diagonal(self, U: Array) -> Array:
        """Return k(u, u) for each row."""
        return np.full(len(U), self.height)

    def matrix(self, U: Array) -> Matrix:
        """Return the matrix of the rows with themselves."""
        return Matrix(self.between(U, U))

    def parameters(self, columns: Indices) -> list[Parameter]:
        """List what can be tuned, given the user's column behind each feature of Z."""
        owners = self.view.owners(columns)
        offered = [
            Parameter("sigma2", "sigma2", _NARROWEST, _WIDEST, variance=_SHARED_VARIANCE),
            Parameter("widths", "sigma2", -self.apart, self.apart, owners, self.variance),
            Parameter("height", "height", -_APART, _APART),
        ]
        return [parameter for parameter in offered if parameter.name in self.tuned]


class RadialTerm(Term):
    """height · φ(r²), for a profile φ of :mod:`loocore.core.kernels`."""

    has_width = True

    def between(self, U: Array, U2: Array) -> Array:
        """Return the matrix between two sets of rows."""
        return self.against(U2)(U)

    def against(self, U2: Array) -> Function:
        """Return that function, with the rows centred and divided by σ, as in the core."""
        profile = kernels.PROFILES[self.form]
        centre = U2.mean(axis=0)
        rate = 1 / np.sqrt(self.sigma2)
        paired = kernels.paired((U2 - centre) * rate).T.copy()

        def between(U: Array) -> Array:
            K = profile(kernels.lifted((U - centre) * rate) @ paired)[0]
            return K if self.height == 1 else np.multiply(K, self.height, out=K)

        return between

    def matrix(self, U: Array) -> Matrix:
        """Return the matrix of the rows with themselves."""
        radial = kernels.radial(self.form, U, self.sigma2)
        if self.height == 1 and "height" not in self.tuned:
            return Matrix(
                radial.K,
                lambda W: {"sigma2": radial.contract(W)},
                lambda a: {"sigma2": radial.push(a)},
            )
        height = self.height
        K = height * radial.K
        return Matrix(
            K,
            lambda W: {"sigma2": height * radial.contract(W), "height": np.array([np.vdot(W, K)])},
            lambda a: {"sigma2": height * radial.push(a), "height": times(K, a)[:, None]},
        )


class LinearTerm(Term):
    """height · Σ u_k u′_k / σ_k²."""

    apart = _APART / 3  # its widths scale K as its height does, and rounding must not swamp 1/C

    def between(self, U: Array, U2: Array) -> Array:
        """Return the matrix between two sets of rows."""
        return product(U * (self.height / self.sigma2), U2)

    def combination(self, U2: Array, a: Array) -> Function:
        """Return that function, which is linear: one slope for each feature."""
        slopes = a @ U2 * (self.height / self.sigma2)
        return lambda U: U @ slopes

    def matrix(self, U: Array) -> Matrix:
        """Return the matrix of the rows with themselves."""
        V = U * np.sqrt(self.height / self.sigma2)

        def by_field(shares: Array) -> dict[str, Array]:
            """K is the sum of each feature's v vᵀ, which falls as its σ² grows."""
            return {"sigma2": -shares, "height": shares.sum(axis=-1, keepdims=True)}

        return Matrix(
            product(V, V),
            lambda W: by_field((V * product(W, V.T)).sum(axis=0)) if self.tuned else {},
            lambda a: by_field(V * (a @ V)),
            is_spare=True,
        )

    def diagonal(self, U: Array) -> Array:
        """Return k(u, u) for each row."""
        return np.asarray(U**2 @ (self.height / self.sigma2))


class Tanimoto(Term):
    """The similarity of fingerprints."""

    needs_raw_columns = True

    def between(self, U: Array, U2: Array) -> Array:
        """Return the matrix between two sets of rows."""
        return kernels.tanimoto(U, U2)


class Precomputed(Term):
    """The user's own kernel.

    A row holds its similarity to each training row, then to itself, and last its place among the
    training rows. So rows can be sampled and left out like those of any other kernel.
    """

    needs_raw_columns = True
    stores: ClassVar[Shapes] = {"sigma2": "unused", "height": ""}

    @staticmethod
    def rows(K: Array, own: Array | float, places: Indices | int) -> Array:
        """Return rows in that layout."""
        return np.column_stack([K, np.broadcast_to(own, len(K)), np.broadcast_to(places, len(K))])

    def between(self, U: Array, U2: Array) -> Array:
        """Return the matrix between any rows and some of the training rows."""
        return U.take(U2[:, -1].astype(int), axis=1)

    def diagonal(self, U: Array) -> Array:
        """Return k(u, u) for each row."""
        return U[:, -2]


FORMS: dict[str, type[Term]] = {
    **dict.fromkeys(kernels.PROFILES, RadialTerm),
    "linear": LinearTerm,
    "tanimoto": Tanimoto,
    "precomputed": Precomputed,
}
#: What ``kernel`` may be. Any term with a width may have a linear trend added.
NAMES = (*FORMS, *(f"{form}+linear" for form, term in FORMS.items() if term.has_width))


@dataclass(frozen=True)
class Kernel:
    """A sum of terms."""

    terms: tuple[Term, ...]

    @property
    def name(self) -> str:
        """The forms of the terms, such as "rbf+linear"."""
        return "+".join(term.form for term in self.terms)

    @property
    def sigma2(self) -> Array | None:
        """The first term's squared width for each feature, if it has a width."""
        first = self.terms[0]
        return first.sigma2 if first.has_width else None

    def __call__(self, Z: Array, Z2: Array | None = None) -> Array:
        """Return the matrix between the rows of Z and those of Z2 (by default, Z)."""
        against = self.against(Z if Z2 is None else Z2)
        K = np.empty((len(Z), len(Z if Z2 is None else Z2)))
        for rows in cached_blocks(*K.shape):
            K[rows] = against(Z[rows])
        return K

    def against(self, Z2: Array) -> Function:
        """Return the function from Z to that matrix, for use on many Z."""
        return partial(self._total, [term.against(term.view(Z2)) for term in self.terms])

    def combination(self, Z2: Array, a: Array) -> Function:
        """Return the function Σ a_i k(z, z_i), for the rows z_i of Z2."""
        return partial(self._total, [term.combination(term.view(Z2), a) for term in self.terms])

    def _total(self, functions: list[Function], Z: Array) -> Array:
        """Add up a function for each term, of the rows as that term sees them."""
        each = (function(term.view(Z)) for term, function in zip(self.terms, functions))
        return reduce(iadd, each)

    def diagonal(self, Z: Array) -> Array:
        """Return k(z, z) for each row."""
        return np.asarray(sum(term.diagonal(term.view(Z)) for term in self.terms))


def form_of(name: str) -> type[Term]:
    """Return the class of the first term of a kernel in ``NAMES``."""
    return FORMS[name.partition("+")[0]]


def named(name: str, features: int, variance: float, sigma2: float | Array | None = None) -> Kernel:
    """Return a kernel in ``NAMES``, for features with that total variance.

    Unless it is given, a width starts at the variance, where typical rows are neither near nor far.
    """
    form, _, trend = name.partition("+")
    tuned = ("sigma2", "widths") if FORMS[form].has_width and sigma2 is None else ()
    if sigma2 is None:
        sigma2 = variance if tuned else 1.0
    first = FORMS[form](form, np.full(features, sigma2, dtype=float), tuned=tuned)
    if not trend:
        return Kernel((first,))
    return Kernel((first, LinearTerm("linear", np.full(features, variance), TREND)))
