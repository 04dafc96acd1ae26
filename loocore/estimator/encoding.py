"""From the table's codes to the features Z that the kernels see.

A column of numbers gives one feature. A category gives one for each level, which is 1 where the
row has that level. A column with missing values in training gives one more, which is 1 where the
value is missing. All are centred, so what is not known, a missing number or an unseen level, is 0:
a typical value.
"""

__all__ = ["GAP", "NUMBER", "Encoding", "unknown_values"]

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from loocore.core.linalg import Array, Indices, Mask
from loocore.estimator.data import mean_and_deviation, varies
from loocore.estimator.outliers import inlying_range
from loocore.estimator.settings import Settings
from loocore.tables.columns import UNSEEN, Columns

NUMBER = -2  #: What a feature reads, if not a level's code: the cell's number,
GAP = -3  #: or whether its value is missing
_Feature = tuple[int, int, float, float]  # its column, what it reads, its centre and scale


@dataclass(frozen=True)
class Encoding:
    """The features, in the order of their columns, and what training saw in each column."""

    column: Indices  #: (features,) the column that each feature reads
    reads: Indices  #: (features,) ``NUMBER``, ``GAP``, or the code of a level
    centre: Array  #: (features,)
    scale: Array  #: (features,)
    at_gap: Array  #: (features,) its value where the cell is missing,
    at_unseen: Array  #: and at an unseen level: NaN, unless the column is a category
    low: Array  #: (columns,) the training range of numbers, without outliers; else NaN
    high: Array
    floor: Array  #: (columns,) numbers are clipped to these limits
    ceiling: Array
    gaps: Indices  #: (columns,) how many missing values training had

    @classmethod
    def fit(cls, codes: Array, columns: Columns, weights: Array, settings: Settings) -> Self:
        """Centre and scale the training rows, and drop what does not vary.

        Numbers are clipped a whole range beyond their range: in every column if the kernel has a
        width, and otherwise in those with an outlier. Only a blend can cope with long tails.
        """
        codes = codes[weights > 0]
        weights = weights[weights > 0]
        low, high = np.full((2, len(columns)), np.nan)
        reach = np.full(len(columns), np.inf)
        gaps = np.isnan(codes).sum(axis=0)

        features: list[_Feature] = []
        for column, values in enumerate(codes.T):
            present = ~np.isnan(values)
            if not present.any():
                continue
            values = values[present]
            shares = weights[present] / weights.sum()
            if column in columns.levels:
                if values.any() or gaps[column]:
                    totals = np.bincount(values.astype(int), shares)
                    features += [(column, code, total, 1.0) for code, total in enumerate(totals)]
            else:
                low[column], high[column] = inlying_range(values, shares, settings.is_blend)
                is_inside = (low[column] <= values) & (values <= high[column])
                if varies(low[column], high[column]):
                    centre, scale = _standard(values[is_inside], shares[is_inside])
                    features.append(
                        (column, NUMBER, centre, scale if settings.standardize else 1.0)
                    )
                    if settings.form.has_width or not is_inside.all():
                        reach[column] = high[column] - low[column]
            if gaps[column]:
                features.append((column, GAP, 1 - shares.sum(), 1.0))

        # With no column that varies, one feature that is scaled to zero stands for them all.
        by_feature = map(np.array, zip(*features or [(0, GAP, 0.0, np.inf)]))
        floor = np.where(np.isinf(reach), -np.inf, low - reach)
        ceiling = np.where(np.isinf(reach), np.inf, high + reach)
        column_of, reads, centres, scales = by_feature
        at_gap, at_unseen = unknown_values(column_of, reads, centres, scales, gaps)
        limits = low, high, floor, ceiling
        return cls(column_of, reads, centres, scales, at_gap, at_unseen, *limits, gaps)

    @classmethod
    def as_they_are(cls, used: Mask) -> Self:
        """Return the encoding that only picks columns, for a kernel that needs X as it is."""
        column = np.flatnonzero(used)
        ones = np.ones(len(column))
        top = np.full(len(used), np.inf)
        reads = np.full(len(column), NUMBER)
        by_feature = column, reads, 0 * ones, ones, 0 * ones, np.nan * ones
        return cls(*by_feature, -top, top, -top, top, np.zeros(len(used), int))

    @cached_property
    def is_raw(self) -> bool:
        """Whether the columns are passed on as they are, with no range."""
        return bool(np.isinf(self.low).all())

    @cached_property
    def _flags(self) -> Indices:
        """The features that are 1 or 0."""
        return np.flatnonzero(self.reads != NUMBER)

    def __call__(self, codes: Array) -> Array:
        """Return Z."""
        Z = codes.clip(self.floor, self.ceiling).take(self.column, axis=1)
        is_gap = np.isnan(Z)
        is_unseen = (Z == UNSEEN) & ~np.isnan(self.at_unseen)
        if len(flags := self._flags):
            Z[:, flags] = (Z[:, flags] == self.reads[flags]) & (self.reads[flags] != GAP)
        Z -= self.centre
        Z /= self.scale
        np.copyto(Z, self.at_gap, where=is_gap)
        np.copyto(Z, self.at_unseen, where=is_unseen)
        return np.asarray(Z)


def unknown_values(
    column: Indices, reads: Indices, centre: Array, scale: Array, gaps: Indices
) -> tuple[Array, Array]:
    """Return ``at_gap`` and ``at_unseen``. A missing value is known where training had some."""
    is_known = (reads != NUMBER) & (gaps[column] > 0)
    in_category = np.isin(column, column[reads >= 0])
    at_gap = np.where(is_known, ((reads == GAP) - centre) / scale, 0.0)
    return at_gap, np.where(in_category, 0.0, np.nan)


def _standard(values: Array, weights: Array) -> tuple[float, float]:
    """Return a column's centre and scale.

    Two values are set as far apart as if they were equally common, so that a rare one, such as a
    level that the user has one-hot encoded, is not magnified.
    """
    mean, deviation = mean_and_deviation(values, weights)
    is_two_valued = np.isin(values, [values.min(), values.max()]).all()
    return float(mean), float(np.ptp(values) / 2 if is_two_valued else deviation)
