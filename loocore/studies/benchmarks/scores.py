"""Sum up stored rows. The unit is the set: its splits overlap, so they are averaged first."""

__all__ = ["Ratios", "compare"]

from dataclasses import dataclass

import numpy as np
import pandas as pd

_TAILS = [0.025, 0.975]  # the quantiles that bound a 95% interval
_RESAMPLES = 20_000  # enough to settle the ends of an interval to about two decimals


@dataclass(frozen=True)
class Ratios:
    """A ratio for each set, or for each family of sets."""

    by_set: pd.Series

    @property
    def sets(self) -> int:
        """How many sets there are."""
        return len(self.by_set)

    @property
    def mean(self) -> float:
        """The geometric mean, which treats twice and half alike."""
        return float(np.exp(self._logarithms.mean()))

    @property
    def interval(self) -> tuple[float, float]:
        """A 95% interval for that mean, if the sets were a random sample of sets.

        It is the studentised bootstrap's, on the logarithms. These are often skewed, and few: with
        under five sets, or few that differ, it may be unbounded.
        """
        logarithms = self._logarithms.to_numpy()
        centre = logarithms.mean()
        resamples = np.random.default_rng(0).choice(logarithms, (_RESAMPLES, self.sets))
        with np.errstate(divide="ignore", over="ignore"):  # a resample may be one set throughout
            pivots = (resamples.mean(axis=1) - centre) / resamples.std(axis=1)
            ends = np.quantile(pivots, _TAILS, method="nearest")
            high, low = np.exp(centre - ends * logarithms.std())
        return float(low), float(high)

    @property
    def median(self) -> float:
        """The ratio on the middle set."""
        return float(self.by_set.median())

    @property
    def wins(self) -> int:
        """On how many sets the ratio is below 1."""
        return int((self.by_set < 1).sum())

    @property
    def _logarithms(self) -> pd.Series:
        return self.by_set.map(np.log)

    def __str__(self) -> str:
        low, high = self.interval
        return f"{self.mean:.2f} ({low:.2f} to {high:.2f})"


def compare(runs: pd.DataFrame, method: str, other: str, column: str = "mse") -> Ratios:
    """Return one method's mean of a column over another's, on the splits that both have."""
    keys = [key for key in ("dataset", "split") if key in runs]
    pairs = runs[runs["method"].isin([method, other])]
    both = pairs.pivot(index=keys, columns="method", values=column).dropna()
    if both.empty or set(both) != {method, other}:
        raise ValueError(f"No split has stored rows of both {method} and {other}.")
    means = both.groupby("dataset").mean()
    return Ratios(means[method] / means[other])
