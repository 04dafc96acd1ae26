"""Our stored errors beside those that others have published. We ran none of their methods.

The head of each file in the folder ``published`` says where its figures come from.
"""

__all__ = ["Leaderboard", "moleculeace", "published", "tabarena"]

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from loocore import studies
from loocore.studies.benchmarks.scores import Ratios
from loocore.studies.benchmarks.tabarena import FOLDS


@dataclass(frozen=True)
class Leaderboard:
    """Test errors on some sets. Methods are ranked by the geometric mean of their errors."""

    ours: pd.Series  #: By set
    published: pd.DataFrame  #: A row for each method, and a column for each set

    def over(self, method: str) -> Ratios:
        """Return our errors over those of a published method."""
        return Ratios(self.ours / self.published.loc[method])

    @property
    def ratios(self) -> pd.Series:
        """The mean of our errors over each published method's, with the best method first."""
        logarithms = np.log(self.ours / self.published)
        return np.exp(logarithms.mean(axis=1)).sort_values(ascending=False)

    @property
    def rank(self) -> int:
        """Our place, from 1. A tie goes to the published method."""
        return 1 + int((self.ratios >= 1).sum())

    @property
    def entries(self) -> int:
        """How many methods there are, with ours."""
        return 1 + len(self.published)


def tabarena(is_regression: bool) -> Leaderboard:
    """Return the leaderboard of TabArena's small sets: those for regression, or with classes."""
    sets = [name for name, fold in FOLDS.items() if fold.is_regression == is_regression]
    return _leaderboard("tabarena", published("tabarena")[sets])


def moleculeace() -> Leaderboard:
    """Return the leaderboard of MoleculeACE."""
    return _leaderboard("moleculeace", published("moleculeace"))


def published(study: str) -> pd.DataFrame:
    """Return the published errors, with a row for each method and a column for each set."""
    path = Path(__file__).with_name("published") / f"{study}.csv"
    return pd.read_csv(path, comment="#", index_col="method")


def _leaderboard(study: str, theirs: pd.DataFrame) -> Leaderboard:
    """Keep the methods that ran on every set. A set on which we lack a row is an error."""
    ours = studies.read(study).set_index("dataset")["error"]
    return Leaderboard(ours[theirs.columns], theirs.dropna())
