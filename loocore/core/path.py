"""Withdraw some rows little by little, and follow the optimum: Cauwenberghs and Poggio's path.

With d = 0 and a kernel of low rank, few rows can be free at once. A guess that frees several
more is singular, and Newton's method takes many steps. But as the withdrawn coefficients shrink
to zero, the optimum moves in straight lines, and at each kink just one row changes its piece.
"""

__all__ = ["withdraw"]

from dataclasses import replace

import numpy as np

from loocore.core.linalg import Array, Indices
from loocore.core.solver import Problem, Solution, is_free

_MAX_KINKS = 500  # ties can make the path circle, and the solver finishes from wherever it stops
_TRACE = 1e-8  # a smaller relative rate or coefficient comes from the factor's ridge, and is zero


def withdraw(p: Problem, s: Solution, g: Indices) -> Solution:
    """Follow the optimum for d = 0 as a[g] goes to zero. The end is a start for the solver."""
    # One number, e + ca for any c > 0, places a row: piece k runs from edge k + 2 to edge k + 3.
    knots = replace(p, d=np.full_like(p.d, p.size)).knots
    endless = np.full_like(p.y, np.inf)
    edges = np.vstack([-endless, knots, endless])
    rows = np.arange(len(p.y))

    a, b, e = s.a, s.b, s.e
    piece = s.piece.copy()
    piece[g] = 0
    for _ in range(_MAX_KINKS):
        da, db, de = _direction(p, a, piece, g)
        rate = de + p.size * da
        moving = abs(rate) > _TRACE * abs(rate).max()
        moving[g] = False
        ahead = edges[piece + 2 + (rate > 0), rows]
        reach = np.divide(ahead - e - p.size * a, rate, out=endless.copy(), where=moving)
        first = reach.argmin()
        whole_step = 1.0 if da.any() else np.inf  # b alone moves until it frees a row
        step = min(max(reach[first], 0.0), whole_step)
        if np.isinf(step):
            break
        a, b, e = a + step * da, b + step * db, e + step * de
        if step == whole_step:
            break
        piece[first] += 1 if rate[first] > 0 else -1
    # The ridge leaves a trace of each coefficient that vanished, and the solver would keep it.
    vanished = abs(a) <= _TRACE * abs(s.a).max()
    return Solution(np.where(vanished, 0.0, a), b, e, piece)


def _direction(p: Problem, a: Array, piece: Indices, g: Indices) -> tuple[Array, float, Array]:
    """Return the changes in a, b and e that take a[g] to zero, if no row changes its piece."""
    F = np.flatnonzero(is_free(piece))
    released = a[g].sum()
    da = np.zeros_like(a)
    if p.offset and released and not len(F):  # no row can take it up, to keep Σa = 0
        db = -np.sign(released)
        return da, db, np.full_like(a, -db)
    da[g] = -a[g]
    db = 0.0
    df = da[g] @ p.K[g]
    if len(F):  # the free rows make up for it, so that their own residuals stay on the tube
        da[F], db = p.factor(F).solve(-df[F], released)
        df += da[F] @ p.K[F] + db
    return da, db, -df
