"""Ways for a kernel to look at the encoded rows Z."""

__all__ = ["Directions", "Ramps", "View"]

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from loocore.core.linalg import Array, Indices, Mask, product
from loocore.estimator.stored import Shapes, Stored

# For a uniform column, these give two rows the mean squared distance 2, as standardising does.
_RAMPS_SCALE = 6.0
_RANKS_SCALE = 12.0
# Intervals below the first share of the interquartile range may lie within one level of a factor.
# They do if those on either side are the second times as wide as all of them together.
_JITTER = 0.03
_APART = 5.0


@dataclass(frozen=True)
class View(Stored):
    """The features as they are."""

    kind = "features"

    def __call__(self, Z: Array) -> Array:
        """Return the features that the kernel sees."""
        return Z

    def owners(self, columns: Indices) -> Indices:
        """Return a label for each of those features, given the user's column behind each of Z's.

        Features with one label stand together, and share a width.
        """
        return columns


@dataclass(frozen=True)
class Ramps(View):
    """Each feature cut into intervals, with a ramp that rises across each.

    An interval's *mass* is half its share of the rows, and half its share of the range.
    """

    kind = "ramps"
    stores: ClassVar[Shapes] = {
        **dict.fromkeys(["source", "low", "high", "slope", "centre"], "ramps"),
        "is_summed": "",
    }

    source: Indices  #: (ramps,) the feature of Z that each ramp reads
    low: Array
    high: Array
    slope: Array
    centre: Array  #: The mean of each ramp, which is taken off
    is_summed: bool  #: Whether the ramps of one feature are added up

    @classmethod
    def fit(cls, Z: Array, intervals: int, is_summed: bool) -> Self:
        """Cut each feature at its quantiles. One with two values stays as it is.

        Summed, each ramp rises by its mass, which moves a feature halfway to its ranks. Apart, it
        rises by the root of that, so that a squared distance is nearly an absolute one. The jitter
        within a level of a factor gets no ramp, which would magnify it.
        """
        ramps = []
        cuts = np.quantile(Z, np.linspace(0, 1, intervals + 1), axis=0).T
        spreads = np.ptp(np.quantile(Z, [0.25, 0.75], axis=0), axis=0)
        for source, (values, quantiles, spread) in enumerate(zip(np.sort(Z.T), cuts, spreads)):
            if ((values == values[0]) | (values == values[-1])).all():
                ramps.append([[source], values[:1], values[-1:], [1.0]])
                continue
            knots = np.unique(quantiles)
            ranks = np.searchsorted(values, knots) + np.searchsorted(values, knots, side="right")
            is_wide = ~_within_levels(np.diff(knots), _JITTER * spread)
            low, high = knots[:-1][is_wide], knots[1:][is_wide]
            rows = np.diff(ranks)[is_wide]
            mass = (rows / rows.sum() + (high - low) / np.ptp(knots)) / 2
            rise = np.sqrt(_RANKS_SCALE) * mass if is_summed else np.sqrt(_RAMPS_SCALE * mass)
            ramps.append([[source] * len(mass), low, high, rise / (high - low)])
        sources, low, high, slope = map(np.concatenate, zip(*ramps))
        apart = cls(sources, low, high, slope, np.zeros(len(slope)), is_summed=False)
        return replace(apart, centre=apart(Z).mean(axis=0), is_summed=is_summed)

    def __call__(self, Z: Array) -> Array:
        """Return the features that the kernel sees."""
        ramps = Z.take(self.source, axis=1)
        np.maximum(ramps, self.low, out=ramps)
        np.minimum(ramps, self.high, out=ramps)
        ramps -= self.low
        ramps *= self.slope
        ramps -= self.centre
        return np.add.reduceat(ramps, self._firsts, axis=1) if self.is_summed else ramps

    @cached_property
    def _firsts(self) -> Indices:
        """The place of each feature's first ramp."""
        return np.unique(self.source, return_index=True)[1]

    def owners(self, columns: Indices) -> Indices:
        """Return the user's column behind each feature."""
        return columns if self.is_summed else columns[self.source]


def _within_levels(widths: Array, jitter: float) -> Mask:
    """Tell which intervals lie in a run of narrow ones that is far narrower than its neighbours."""
    is_narrow = widths <= jitter
    run = np.cumsum(~is_narrow)  # run k lies between the wide intervals k − 1 and k
    wide = np.concatenate([[np.inf], widths[~is_narrow], [np.inf]])
    room = np.minimum(wide[:-1], wide[1:])[run]
    return is_narrow & (_APART * np.bincount(run, widths * is_narrow)[run] <= room)


@dataclass(frozen=True)
class Directions(View):
    """The features, followed by a few combinations of them."""

    kind = "directions"
    stores: ClassVar[Shapes] = {"directions": "combinations features"}

    directions: Array  #: (combinations, features)

    def __call__(self, Z: Array) -> Array:
        """Return the features that the kernel sees."""
        return np.column_stack([Z, product(Z, self.directions)])

    def owners(self, columns: Indices) -> Indices:
        """Return one label for all the features, and one for each combination."""
        return np.append(np.zeros_like(columns), 1 + np.arange(len(self.directions)))
