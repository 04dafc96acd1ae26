"""The book's one look, and the few ways in which a cell puts something on the page.

Everything is shown as plain HTML or Markdown, so it reads the same on the site and in a notebook.
Each panel is an image of its own: panels sit side by side on a desk and stack on a phone.
"""

__all__ = [
    "COLORS",
    "SHADES",
    "panels",
    "points",
    "say",
    "show",
    "slider",
    "source",
    "table",
    "tube",
]

import ast
import base64
import html
import inspect
import io
import textwrap
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
from cycler import cycler
from IPython.display import HTML, Markdown, display
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

BLACK, GREY = "#222222", "#8a8a8a"
BLUE, SKY, GREEN, OLIVE = "#0072b2", "#56b4e9", "#009e73", "#8c8c1a"
ORANGE, RED, PINK, PURPLE, BROWN = "#e69f00", "#d55e00", "#cc79a7", "#7b52ab", "#8c564b"

# Names that share a colour are the same thing, or never meet in one figure.
COLORS = {
    # The error, its bounds and its estimates.
    "loo": BLACK,
    "span": SKY,
    "modified_span": BLUE,
    "radius_margin": RED,
    "test": GREEN,
    # A picture of a fit.
    "data": GREY,
    "support": BLACK,
    "fit": GREEN,
    "left_out": PINK,
    "truth": GREY,
    # The losses.
    "l1": ORANGE,
    "l2": PURPLE,
    "ls": OLIVE,
    # Chang and Lin's five methods.
    "rm": RED,
    "msp": BLUE,
    "l2_cv": PURPLE,
    "l1_cv": ORANGE,
    "bsvr": GREEN,
    # AutoSVR and its peers.
    "autosvr": BLUE,
    "grid": ORANGE,
    "gp": GREEN,
    "single": SKY,
    "catboost": RED,
    "trees": PURPLE,
    "ridge": GREY,
    "boosting": BROWN,
    # Limits, diagonals and other lines to read the rest against.
    "guide": GREY,
}
SHADES = "Greys"  # the colour map behind anything drawn in COLORS

STYLE: dict[Any, Any] = {
    "font.size": 10,
    "axes.titlesize": 10.5,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#555555",
    "axes.prop_cycle": cycler(color=[BLUE, ORANGE, GREEN, PINK, PURPLE, RED, SKY, BROWN]),
    "xtick.labelsize": 9,
    "ytick.labelsize": 9,
    "legend.fontsize": 9,
    "legend.frameon": False,
    "legend.handlelength": 1.5,
    "lines.linewidth": 1.8,
    "lines.markersize": 5,
    "image.cmap": SHADES,
}
PIXELS_PER_INCH = 100  # on the page; images hold twice as many, for sharp screens


def panels(n: int = 1, height: float = 2.9) -> Any:
    """Return one Axes, or a list of `n`, each narrow enough to be read on a phone."""
    mpl.rcParams.update(STYLE)
    size = (4.8 if n == 1 else 3.6, height)
    axes = [Figure(size, layout="constrained").subplots() for _ in range(n)]
    return axes[0] if n == 1 else axes


def tube(ax: Axes, x: ArrayLike, f: ArrayLike, epsilon: float, label: str = "fit") -> None:
    """Draw a fit and the band within `epsilon` of it."""
    f = np.asarray(f)
    ax.fill_between(x, f - epsilon, f + epsilon, color=COLORS["fit"], alpha=0.15, linewidth=0)
    ax.plot(x, f, color=COLORS["fit"], label=label)


def points(ax: Axes, x: ArrayLike, y: ArrayLike, a: ArrayLike) -> None:
    """Draw rows: filled where the coefficient `a` is not zero, and hollow elsewhere."""
    x, y, F = np.asarray(x), np.asarray(y), np.asarray(a) != 0
    ax.plot(x[F], y[F], "o", color=COLORS["support"], label="support vector")
    ax.plot(x[~F], y[~F], "o", color=COLORS["data"], markerfacecolor="white", label="other row")


def show(axes: Axes | Sequence[Axes], caption: str) -> None:
    """Show panels above a caption, which is Markdown and says what to notice."""
    _figure(_images(axes, caption), caption)


def slider(
    draw: Callable[[Any], Axes | Sequence[Axes]],
    values: Iterable[Any],
    label: str,
    caption: str,
    start: int = 0,
) -> None:
    """Show a figure that the reader moves, with every frame drawn beforehand.

    `draw(value)` returns the panels of one frame, and `label.format(value)` names it in plain
    text. Frame number `start` is shown first.
    """
    frames = []
    for i, value in enumerate(values):
        name = label.format(value)
        images = _images(draw(value), f"{name}. {caption}")
        hidden = "" if i == start else " hidden"
        frames.append(f'<div class="frame"{hidden}>{images}<div>{html.escape(name)}</div></div>')
    move = "parentNode.querySelectorAll('.frame').forEach((f, i) => f.hidden = i != this.value)"
    control = (
        f'<input type="range" max="{len(frames) - 1}" value="{start}" oninput="{move}" '
        'data-lm-suppress-shortcuts="true" '  # or JupyterLab takes the arrow keys
        'aria-label="Move the figure" autocomplete="off" style="width:min(85%,24rem);height:2rem">'
    )
    _figure("".join(frames) + control, caption)


def say(text: str) -> None:
    """Show Markdown as prose: the way to quote a number that a cell has measured."""
    display(Markdown(inspect.cleandoc(text)))


def table(header: Sequence[str], rows: Iterable[Sequence[Any]], fmt: str = ".4g") -> None:
    """Show a table. Floats are formatted by `fmt`, and strings are Markdown."""
    body = [list(row) for row in rows]
    rule = [":--" if isinstance(cell, str) else "--:" for cell in body[0]]
    cells = [[format(c, fmt) if isinstance(c, float) else str(c) for c in row] for row in body]
    say("\n".join("| " + " | ".join(row) + " |" for row in [header, rule, *cells]))


def source(*functions: Callable[..., Any]) -> None:
    """Show the code of each function as installed, without its docstring."""
    for function in functions:
        code = textwrap.dedent(inspect.getsource(function))
        lines = code.splitlines()
        definition: Any = ast.parse(code).body[0]
        if ast.get_docstring(definition):
            del lines[definition.body[0].lineno - 1 : definition.body[0].end_lineno]
        display(Markdown("\n".join(["```python", f"# {function.__module__}", *lines, "```"])))


def _images(axes: Axes | Sequence[Axes], description: str) -> str:
    tags = []
    for ax in [axes] if isinstance(axes, Axes) else axes:
        figure: Any = ax.figure
        image = io.BytesIO()
        options = {"lossless": True, "method": 1, "quality": 25}  # quality is effort, if lossless
        figure.savefig(image, format="webp", dpi=2 * PIXELS_PER_INCH, pil_kwargs=options)
        tags.append(
            f'<img src="data:image/webp;base64,{base64.b64encode(image.getvalue()).decode()}" '
            f'alt="{html.escape(" ".join(description.split()))}" '
            f'style="width:{figure.get_figwidth() * PIXELS_PER_INCH:.0f}px;max-width:100%">'
        )
    return "".join(tags)


def _figure(content: str, caption: str) -> None:
    style = f"text-align:center;background:white;color:{BLACK}"
    display(HTML(f'<figure class="panels" style="{style}"><div>{content}</div></figure>'))
    say(caption)
