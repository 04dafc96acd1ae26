"""The headline: our defaults on TabArena, on MoleculeACE and on the untouched tables.

``python -m loocore.studies.figures.headline`` redraws the README's figure, and prints its text.
"""

__all__ = [
    "CAPTION",
    "NAMES",
    "against_peers",
    "boards",
    "figure",
    "findings",
    "in_brief",
    "markdown",
]

import json

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MultipleLocator

from loocore.studies import read, results_file
from loocore.studies.benchmarks import leaderboards, speed, standing
from loocore.studies.benchmarks.leaderboards import Leaderboard
from loocore.studies.benchmarks.scores import Ratios
from loocore.studies.benchmarks.trial import WORKING
from loocore.studies.figures import COLORS, panels

NAMES = {
    "grid": "grid search",
    "gp": "Gaussian process",
    "catboost": "CatBoost",
    "trees": "extra trees",
    "ridge": "ridge",
    "pls": "PLS",
    "logistic": "logistic regression",
}
# PLS is left to the chapter: it runs on one family of spectra, which gives no interval.
_PEERS = {
    "regression": ("grid", "gp", "catboost", "trees", "ridge"),
    "classes": ("grid", "catboost", "logistic"),
}
_PUBLISHED = "Published methods"
_TITLES = {"regression": "Untouched: RMSE", "classes": "Untouched: Brier"}
_TABPFN = "TA-TABPFN-3 (default)"
_CATBOOST = "CAT (tuned + ensemble)"
# The most of TabPFN-3's error that we set out to have, before any run
_TARGETS = {"TabArena, regression": 1.04, "TabArena, classes": 1.045}
CAPTION = """\
Each grey stroke is a published method, and those to the right of the line beat us. **We ran none of
them.** TabArena's splits are reconstructed, and its sets influenced our design. On the untouched
tables a dot is the mean and a ring the median. CatBoost and extra trees are not tuned there, and on
one table with classes CatBoost was too slow for more than one fit."""
_AXIS = 0.45, 1.2  # wide enough for every mean; an interval that is longer ends in an arrow
_PICTURE = "book/_static/peers.png"


def boards() -> dict[str, Leaderboard]:
    """Return the three leaderboards, by name."""
    return {
        "TabArena, regression": leaderboards.tabarena(is_regression=True),
        "TabArena, classes": leaderboards.tabarena(is_regression=False),
        "MoleculeACE": leaderboards.moleculeace(),
    }


def against_peers(task: str) -> dict[str, Ratios]:
    """Return our RMSE, or Brier score, over each peer's on the families of untouched tables."""
    runs = read("judging")
    runs = runs[runs["task"] == task]
    column, power = ("mse", 0.5) if task == "regression" else ("brier", 1)
    return {
        peer: standing.by_family(standing.by_table(runs, WORKING, peer, column) ** power)
        for peer in _PEERS[task]
    }


def in_brief() -> str:
    """Say in brief where we stand."""
    numbers, classes, molecules = map(_place, boards().values())
    grid = against_peers("regression")["grid"].mean
    return (
        f"Among published methods the tool is **{numbers}** on TabArena's small regression sets,\n"
        f"**{classes}** on those with classes, and **{molecules}** on MoleculeACE. "
        f"On untouched tables its RMSE is **{grid:.2f}** of a grid search's."
    )


def findings() -> str:
    """Return the few lines that go under the figure, as Markdown."""
    lines = [_on_tabarena(name, most) for name, most in _TARGETS.items()]
    lines += [_on_moleculeace(), _on_untouched_tables(), _claims()]
    return "\n".join("- " + line.replace("\n", "\n  ") for line in lines)


def figure() -> Axes:
    """Plot our error over each published method's, and over each peer's with its interval."""
    ax: Axes = panels(height=4.0)
    rows = [(_PUBLISHED, "our rank")]  # what stands to the left and to the right of each
    for name, board in boards().items():
        heights = np.full(len(board.ratios), len(rows))
        ax.plot(board.ratios, heights, "|", color=COLORS["guide"], markersize=11, mew=0.7)
        rows.append((name, _place(board)))
    for task, title in _TITLES.items():
        rows.append((title, "mean (95% interval)"))
        for peer, ratios in against_peers(task).items():
            _draw(ax, ratios, len(rows))
            rows.append((NAMES[peer], str(ratios)))

    ax.axvline(1, color=COLORS["loo"], linewidth=0.8)
    ax.set(xscale="log", xlim=_AXIS, xlabel="our error over theirs: below 1 we win")
    ax.xaxis.set_major_locator(MultipleLocator(0.2))
    ax.xaxis.set_major_formatter("{x:g}")
    ax.minorticks_off()
    _label(ax, rows)
    return ax


def markdown() -> str:
    """Return the README's text. Its first paragraph stands apart, in the opening."""
    return "\n\n".join([in_brief(), _picture(), CAPTION, findings(), _times()])


def _picture() -> str:
    """Return the README's tag for the figure, with the figure's numbers as its description."""
    described = [f"{name}: {_place(board)}." for name, board in boards().items()]
    for task, title in _TITLES.items():
        peers = (f"{NAMES[peer]} {ratios}" for peer, ratios in against_peers(task).items())
        described.append(f"{title}, ours over theirs: {', '.join(peers)}.")
    return f'<img src="{_PICTURE}" width="480" alt="{" ".join(described)}">'


def _draw(ax: Axes, ratios: Ratios, height: int) -> None:
    color = COLORS["autosvr"]
    ax.plot(ratios.interval, [height, height], color=color)
    if ratios.interval[0] < _AXIS[0]:
        ax.plot(_AXIS[0], height, "<", color=color, clip_on=False)
    ax.plot(ratios.mean, height, "o", color=color)
    ax.plot(ratios.median, height, "o", color=COLORS["loo"], mfc="none", markersize=7, mew=0.8)


def _label(ax: Axes, rows: list[tuple[str, str]]) -> None:
    """Write each row's two labels beside it, from the top down, with the headings in bold."""
    ax.set_ylim(len(rows) - 0.5, -0.5)
    for side, words in zip((ax, ax.secondary_yaxis("right")), zip(*rows)):
        side.set_yticks(range(len(rows)), words)
        side.tick_params(axis="y", length=0, pad=6)
        side.spines[["left", "right"]].set_visible(False)
    for label in ax.get_yticklabels():
        if label.get_text() in (_PUBLISHED, *_TITLES.values()):
            label.set_fontweight("bold")


def _place(board: Leaderboard) -> str:
    is_teen = 11 <= board.rank % 100 <= 13
    ending = "th" if is_teen else {1: "st", 2: "nd", 3: "rd"}.get(board.rank % 10, "th")
    return f"{board.rank}{ending} of {board.entries}"


def _on_tabarena(name: str, most: float) -> str:
    board = boards()[name]
    ratio = board.over(_TABPFN).mean
    outcome = "meets" if ratio <= most else "**misses**"
    return (
        f"**{name}.** Over {len(board.ours)} sets our error is {ratio:.3f} times TabPFN-3's, "
        f"which {outcome} our target of {most}.\n"
        f"It is {board.over(_CATBOOST).mean:.3f} times that of CatBoost, tuned and ensembled."
    )


def _on_moleculeace() -> str:
    board = leaderboards.moleculeace()
    best = board.ratios.index[0]
    ratios = board.over(best)
    return (
        f"**MoleculeACE.** With the Tanimoto kernel our mean RMSE is {board.ours.mean():.3f}. The "
        f"best published method, {best},\nhas {board.published.loc[best].mean():.3f}, and we beat "
        f"it on {ratios.wins} of the {ratios.sets} sets."
    )


def _on_untouched_tables() -> str:
    runs = read("judging")
    tables = runs.groupby("task")["dataset"].nunique()
    medians = [ratios.median for task in _PEERS for ratios in against_peers(task).values()]
    return (
        f"**Untouched tables** played no part in the design: {tables['regression']} for regression "
        f"and {tables['classes']} with classes, with up to {runs['rows'].max()} training rows.\n"
        "A few large gains pull the means down. The median ratios run from "
        f"{min(medians):.2f} to {max(medians):.2f}."
    )


def _claims() -> str:
    runs = read("judging").query("task == 'regression'")
    claimed = standing.claimed_over_true(runs)
    coverage = standing.family_mean(standing.own_means(runs, WORKING, runs["coverage"]))
    return (
        f"**On those tables** the 90% intervals hold {coverage:.1%} of the test rows. The RMSE "
        f"that a model expects is {standing.over_families(claimed):.2f} of its test RMSE\n"
        f"in the mean, but only {claimed.min():.1g} of it on the worst table."
    )


def _times() -> str:
    runs = read("speed")
    ours, peer = (
        speed.seconds(runs, method)["fit and summary"] for method in (WORKING, "catboost")
    )
    cores = json.loads(results_file("speed").with_suffix(".json").read_text())["cores"]
    return (
        f"On {cores} cores, a fit with its summary takes about {ours[400]:.1f} s at 400 rows, "
        f"{ours[1500]:.1f} s at 1,500 and {ours[4000]:.1f} s at 4,000.\n"
        f"CatBoost's fit takes {peer[400]:.1f}, {peer[1500]:.1f} and {peer[4000]:.1f} s."
    )


if __name__ == "__main__":
    figure().figure.savefig(_PICTURE, dpi=200)  # type: ignore[union-attr]
    print(markdown())
