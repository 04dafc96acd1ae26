"""How far the effect of one column depends on another.

A row takes one column's value from another row, then the second column's, and then both. If the
two do not interact, the third change is the sum of the first two. The *strength* is half the root
mean square of what is left over: for independent columns, the standard deviation of the part of
the prediction that needs them both. Moves that leave the domain do not count.
"""

__all__ = ["Interaction", "interactions", "strong"]

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from loocore.core.linalg import Array, Mask
from loocore.estimator.surface.response import Response
from loocore.estimator.threads import side_by_side

_SWAPS = 200  # for each pair, which tell its strength to about a tenth
_MOST_COLUMNS = 10  # the most relevant, whose pairs are ranked
_LEADING = 4  # and those among which a summary looks, as it must be quick
_STRONG = 0.2  # of the target's deviation, which is 4% of its variance
_CLEAR = 0.5  # of the expected RMSE: a model of noise can have weaker ones


@dataclass(frozen=True)
class Interaction:
    """Two columns, by their places, and the strength in the units of the response."""

    first: int
    second: int
    strength: float


def interactions(response: Response, most: int = _MOST_COLUMNS) -> list[Interaction]:
    """Rank the pairs of the most relevant columns, but for channels and parts of one mixture."""
    design = response.design
    columns = [k for k in response.relevant if k not in design.channels][:most]
    if len(columns) < 2:
        return []
    rng = np.random.default_rng(0)
    rows = np.resize(design.codes, (_SWAPS, len(design.columns)))
    donors = rng.choice(design.codes, _SWAPS)

    def tried(codes: Array) -> tuple[Array, Mask]:
        return response(codes), response.state.remoteness(codes) <= 1

    base = tried(rows)[0]  # which also measures the domain, before threads need it
    moved = {k: design.moved(rows, k, donors[:, k]) for k in columns}
    centres = len(design.codes)
    alone = dict(zip(moved, side_by_side(tried, moved.values(), centres)))

    def measured(pair: tuple[int, int]) -> Interaction:
        j, k = pair
        both = tried(design.moved(moved[j], k, donors[:, k]))
        is_inside = both[1] & alone[j][1] & alone[k][1]
        left_over = (both[0] - alone[j][0] - alone[k][0] + base)[is_inside]
        strength = np.sqrt(np.mean(left_over**2)) / 2 if is_inside.any() else 0.0
        return Interaction(j, k, float(strength))

    pairs = [(j, k) for j, k in combinations(columns, 2) if k not in design.partners.get(j, ())]
    found = side_by_side(measured, pairs, centres)
    return sorted(found, key=lambda pair: -pair.strength)


def strong(response: Response) -> Interaction | None:
    """Return the strongest interaction of the leading columns, if it is worth naming."""
    if response.state.inputs.encoding.is_raw:
        return None
    assessments = response.assessments
    deviation = np.mean([each.model.targets.y.std() for each in assessments])
    error = np.mean([each.expected.rmse for each in assessments])
    least = max(_STRONG * deviation, _CLEAR * error)
    return next((pair for pair in interactions(response, _LEADING) if pair.strength > least), None)
