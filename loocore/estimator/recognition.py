"""Know a training row again, so that it is not passed off as a test row."""

__all__ = ["digests", "is_known"]

from collections import Counter
from hashlib import blake2b

import numpy as np

from loocore.core.linalg import Array, Indices, Mask

_BITS = 24  # of each number that count, since a file may have rounded away the last ones
_DEVIATIONS = 3  # of a Poisson count, by which chance seldom exceeds its mean


def digests(Z: Array, y: Array) -> Indices:
    """Return a whole number for each row, which goes by its features and its target."""
    fractions, exponents = np.frexp(np.column_stack([Z, y]))
    rounded = np.ldexp(np.round(fractions * 2**_BITS), exponents - _BITS) + 0.0  # −0 becomes 0
    hashes = (blake2b(row.tobytes(), digest_size=8).digest() for row in rounded)
    return np.frombuffer(b"".join(hashes), dtype=np.int64)


def is_known(new: Indices, old: Indices, targets: Array) -> Mask:
    """Match new rows to old ones, given the old ``targets``. An old row answers for one new row.

    Where inputs and target have few values, fresh rows agree with old ones about as often as those
    agree with each other. So many matches are taken for chance, unless every old row has one.
    """
    left = Counter(old.tolist())
    found = np.zeros(len(new), dtype=bool)
    for row, digest in enumerate(new.tolist()):
        found[row] = left[digest] > 0
        left[digest] -= 1
    copies = _counts(old)
    # A target that occurs at no other inputs is no chance value: its rows are copies of one run.
    by_chance = len(new) * np.mean((copies > 1) & (_counts(targets) > copies))
    is_chance = found.sum() <= by_chance + _DEVIATIONS * np.sqrt(by_chance)
    return np.zeros_like(found) if is_chance and found.sum() < len(old) else found


def _counts(values: Array | Indices) -> Indices:
    """Return, for each entry, how many have its value."""
    _, which, counts = np.unique(values, return_inverse=True, return_counts=True)
    return counts[which]
