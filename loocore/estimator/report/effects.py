"""The figure of the effects."""

__all__ = ["EffectDisplay"]

from collections.abc import Callable, Sequence
from itertools import pairwise
from math import ceil
from textwrap import fill
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from loocore.core.linalg import Array, Mask
from loocore.estimator.calls import working
from loocore.estimator.surface.effects import Effect, Steps, effects, sensitivity
from loocore.estimator.surface.interactions import Interaction, strong
from loocore.estimator.surface.response import Response, place_of
from loocore.tables.columns import Column, Kind

_ACROSS = 3  # panels
_PANEL = (3.0, 2.7)  # inches
_LETTER = 0.08  # inches, which a level's name may need below its panel
_MOST_LINES = 6  # classes, or levels of the second column of an interaction, in one panel
_PARTS = 3  # into which that column is cut, if it has more values than lines
_MOST_MARKS = 300  # of training rows, along an axis
_LINE = 26  # characters in a line of a label
_LEVEL_ROOM = 24  # characters, that fit side by side below a panel
_PLAIN = {"parse_math": False}  # a $ in a user's name is a dollar


class EffectDisplay:
    """A panel for each column that matters. Make one with :meth:`from_estimator`.

    A number gets a curve with a 90% band, above a mark for each training row. A category gets a
    bar for each level, with its count of rows. These panels share one scale. A spectrum gets its
    sensitivity along its own axis, and a strong interaction gets a last panel.

    Attributes
    ----------
    figure_ : matplotlib Figure
    axes_ : ndarray of Axes
    """

    def __init__(self, response: Response, columns: Sequence[str | int] | None = None) -> None:
        self._response = response
        self._effects = effects(response, columns)
        self._spectrum = sensitivity(response) if columns is None else None
        self._pair = strong(response) if columns is None else None

    def __repr__(self) -> str:
        return f"<EffectDisplay of {self._response.name}>"

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        *,
        columns: Sequence[str | int] | None = None,
        target: str | int = 0,
        figure: Any = None,
    ) -> Self:
        """Plot the effects of a fitted model.

        Parameters
        ----------
        estimator : AutoSVR or AutoSVC
            Of more than six classes, the first six are drawn.
        columns : list of names or places, optional
            As for :meth:`~loocore.AutoSVR.effects`.
        target : name or place
            Which of several targets.
        figure : matplotlib Figure or SubFigure, optional
            An empty one to draw on. By default, a new figure is made.

        Returns
        -------
        EffectDisplay

        Examples
        --------
        >>> from matplotlib.figure import Figure
        >>> from loocore import AutoSVR, EffectDisplay
        >>> model = AutoSVR().fit([[x] for x in range(11)], [x**2 for x in range(11)])
        >>> EffectDisplay.from_estimator(model, figure=Figure())
        <EffectDisplay of y>
        """
        check_is_fitted(estimator)
        state = estimator.state_
        response = Response(state, place_of(target, state.targets.names, "target"))
        with working(cls.__name__, estimator.n_jobs, estimator.verbose):
            return cls(response, columns).plot(figure)

    @property
    def size(self) -> tuple[float, float]:
        """The width and the height that the panels need, in inches."""
        rows, across = self._grid
        levels = self._response.design.columns.levels
        longest = max((len(name) for k in self._effects for name in levels.get(k, ())), default=0)
        return _PANEL[0] * across, (_PANEL[1] + _LETTER * min(longest, _LINE)) * rows

    @property
    def _grid(self) -> tuple[int, int]:
        count = len(self._effects) + bool(self._pair)
        if self._spectrum:  # which takes a whole row
            return 1 + ceil(count / _ACROSS), _ACROSS
        return max(ceil(count / _ACROSS), 1), int(np.clip(count, 2, _ACROSS))

    def plot(self, figure: Any = None) -> Self:
        """Draw the panels again.

        Parameters
        ----------
        figure : matplotlib Figure or SubFigure, optional
            An empty one to draw on. By default, a new figure is made.

        Returns
        -------
        self
        """
        if figure is None:
            from matplotlib import pyplot

            figure = pyplot.figure(figsize=self.size, layout="constrained")
        response = self._response
        grid = figure.add_gridspec(*self._grid)
        cells = iter(list(grid)[_ACROSS * bool(self._spectrum) :])
        if self._spectrum:
            _spectrum(figure.add_subplot(grid[0, :]), response, self._spectrum)
        first = None
        for k, effect in self._effects.items():
            ax = figure.add_subplot(next(cells), sharey=first)
            first = first or ax
            _effect(ax, response, k, effect)
        if self._pair:
            _interaction(figure.add_subplot(next(cells)), response, self._pair)
        if not figure.axes:
            figure.text(0.5, 0.5, "No column is shown to have an effect.", ha="center")
        elif len(response.outputs) > 1:
            _legend(figure.axes[0], response.outputs[:_MOST_LINES], response.name)
        self.figure_ = figure
        self.axes_ = np.array(figure.axes)
        return self


def _effect(ax: Any, response: Response, k: int, effect: Effect) -> None:
    design = response.design
    column = design.columns.each[k]
    observed = design.values(k)
    if _has_levels(column):
        counts = [f"\nn = {np.count_nonzero(observed == code)}" for code in effect.values]
        places = _levels(ax, column, effect.values, counts)
        curves = list(zip(effect.heights.T, effect.halves.T))[:_MOST_LINES]
        width = 0.8 / len(curves)
        for j, (heights, halves) in enumerate(curves):
            shift = (j + 0.5) * width - 0.4
            ax.bar(places + shift, heights, width, yerr=halves, alpha=0.7, label=j)
    else:
        _curves(ax, _axis(ax, column, effect.values), effect)
        marks = _axis(ax, column, observed[:_MOST_MARKS])
        foot = ax.get_xaxis_transform()
        ax.plot(marks, np.full(len(marks), 0.02), "|", color="black", alpha=0.4, transform=foot)
    ax.axhline(0, color="grey", linewidth=1, zorder=0)
    rest = "\n(the rest in proportion)" * (k in design.partners)
    _labels(ax, _short(column.name + _unit(column)) + rest, f"change in {_quantity(response)}")


def _spectrum(ax: Any, response: Response, effect: Effect) -> None:
    _curves(ax, effect.values, effect)
    ax.axhline(0, color="grey", linewidth=1, zorder=0)
    ax.set_title("For a rise in one channel by its standard deviation", fontsize="medium")
    _labels(ax, "position in the spectrum", f"change in {_quantity(response)}")
    behind = ax.inset_axes([0, 0, 1, 1], sharex=ax, zorder=0)
    mean = np.nanmean(response.design.codes[:, list(response.design.channels)], axis=0)
    behind.plot(effect.values, mean, ":", color="grey", label="mean spectrum")
    behind.legend(fontsize="small", frameon=False)
    behind.set_axis_off()


def _interaction(ax: Any, response: Response, pair: Interaction) -> None:
    """Draw one column's effect about the mean prediction, in each part of the rows by the other."""
    design = response.design
    columns = design.columns.each
    along, by = sorted([pair.first, pair.second], key=lambda k: _has_levels(columns[k]))
    levels = np.unique(design.values(along))
    names: list[str] = []
    for name, is_member in _parts(columns[by], design.codes[:, by]).items():
        rows = design.codes[is_member & ~np.isnan(design.codes[:, along])]
        if len(np.unique(rows[:, along])) > 1:
            steps = Steps.of(design, along, rows)
            heights = (steps.weights @ steps.changes(response) + response(rows).mean(axis=0))[:, 0]
            if _has_levels(columns[along]):
                _levels(ax, columns[along], levels, [""] * len(levels))
                ax.plot(np.searchsorted(levels, steps.values), heights, "o-", label=len(names))
            else:
                ax.plot(_axis(ax, columns[along], steps.values), heights, label=len(names))
            names.append(name)
    ax.set_title("Interaction", fontsize="medium")
    low, high = ax.get_ylim()
    ax.set_ylim(top=high + (high - low) / 2)  # room for the legend
    _labels(
        ax,
        _short(columns[along].name + _unit(columns[along])),
        f"{_quantity(response, one=True)}, other columns held",
    )
    _legend(ax, names, columns[by].name)


def _parts(column: Column, x: Array) -> dict[str, Mask]:
    """Return the rows of each of the commonest levels, or of each third of a column."""
    values, counts = np.unique(x[~np.isnan(x)], return_counts=True)
    if _has_levels(column) or len(values) <= _MOST_LINES:
        commonest = np.sort(values[np.argsort(-counts, kind="stable")[:_MOST_LINES]])
        return {column.spell(code): x == code for code in commonest}
    cuts = np.unique(np.nanquantile(x, np.linspace(0, 1, _PARTS + 1), method="inverted_cdf"))
    is_number = column.kind in (Kind.NUMBER, Kind.QUANTITY)
    spell: Callable[[float], str] = "{:.4g}".format if is_number else column.spell
    return {f"{spell(a)} to {spell(b)}": (a <= x) & (x <= b) for a, b in pairwise(cuts)}


def _curves(ax: Any, x: Any, effect: Effect) -> None:
    for j, (heights, halves) in enumerate(zip(effect.heights.T[:_MOST_LINES], effect.halves.T)):
        ax.plot(x, heights, "o-" if len(x) <= _MOST_LINES else "-", color=f"C{j}", label=j)
        ax.fill_between(x, heights - halves, heights + halves, color=f"C{j}", alpha=0.2, lw=0)


def _has_levels(column: Column) -> bool:
    return column.kind in (Kind.CATEGORY, Kind.BOOLEAN)


def _levels(ax: Any, column: Column, codes: Array, endings: list[str]) -> Array:
    """Name some levels along the axis, and return their places."""
    names = [_short(column.spell(code), lines=1) for code in codes]
    is_crowded = len(names) * max(map(len, [*names, *endings])) > _LEVEL_ROOM
    labels = [
        name + end.replace("\n", ", " if is_crowded else "\n") for name, end in zip(names, endings)
    ]
    size = min(9, 150 / len(names))  # points, of which a panel's width has about 150
    ax.set_xticks(range(len(names)), labels, rotation=90 * is_crowded, fontsize=size, **_PLAIN)
    return np.arange(len(names), dtype=float)


def _axis(ax: Any, column: Column, codes: Array) -> Any:
    """Return codes as they are plotted: dates as dates, and durations in hours."""
    if column.kind in (Kind.DATE, Kind.ZONED_DATE):
        ax.tick_params(axis="x", labelrotation=90)
        return codes.astype("datetime64[s]")
    return codes / 3600 if column.kind is Kind.DURATION else codes


def _unit(column: Column) -> str:
    return ", in hours" * (column.kind is Kind.DURATION)


def _quantity(response: Response, one: bool = False) -> str:
    if response.classes is None:
        return response.outputs[0]
    is_one = one or len(response.outputs) == 1
    return f"probability of “{response.outputs[0]}”" if is_one else "probability"


def _labels(ax: Any, x: str, y: str) -> None:
    ax.set_xlabel(x, **_PLAIN)
    ax.set_ylabel(_short(y), **_PLAIN)


def _legend(ax: Any, names: list[str], title: str) -> None:
    handles = ax.get_legend_handles_labels()[0]
    labels = [_short(name, lines=1) for name in names]
    legend = ax.legend(
        handles,
        labels,
        title=_short(title),
        fontsize="x-small",
        title_fontsize="x-small",
        framealpha=0.5,
    )
    for text in [*legend.get_texts(), legend.get_title()]:
        text.set_parse_math(False)


def _short(name: str, lines: int = 2) -> str:
    """Wrap a name. One that is too long loses its middle, since like names differ at the ends."""
    half = lines * _LINE // 2
    return fill(name if len(name) <= 2 * half else f"{name[: half - 1]}…{name[-half:]}", _LINE)
