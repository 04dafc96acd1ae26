"""The commands that work from a saved model alone."""

__all__ = ["loocore"]

import math
from pathlib import Path
from typing import Any

import click

from loocore.cli.commands import INPUT, OUTPUT, form_options, loocore
from loocore.cli.output import check_csv, check_output, print_report, printable, running
from loocore.tables.source import Form


@loocore.command(short_help="Print a saved model's summary, or write its whole report.")
@click.argument("model", type=INPUT)
@click.option("-o", "--output", type=OUTPUT, help="Write the whole report. A name ending in .html.")
def report(model: Path, output: Path | None) -> None:
    """Print the summary of a saved MODEL again, or write its whole report as one HTML page.

    The page has the errors, the figures, the effects, the columns as they were read, and the
    validation predictions. It has no script, and needs no network.

    \b
    Example:
      loocore report yield.model -o yield.html
    """  # noqa: D301 (click reads the \b)
    if output:
        check_output(output, model)

    from loocore.estimator import load

    with running():
        estimator = load(model)
        if output:
            estimator.report(output)
        else:
            print_report("\n".join(map(printable, estimator.summary().splitlines())))


def _goal(_context: click.Context, _option: click.Parameter, value: str) -> str | float:
    if value in ("max", "min"):
        return value
    try:
        if math.isfinite(number := float(value)):
            return number
    except ValueError:
        pass
    raise click.BadParameter(f"{value!r} is not max, min or a number.")


@loocore.command(short_help="Choose the next runs to make, from a saved model.")
@click.argument("model", type=INPUT)
@click.argument("candidates", type=INPUT, required=False)
@click.option("--count", type=click.IntRange(1), default=5, metavar="N", help="By default, 5 runs.")
@click.option(
    "--goal",
    default="max",
    callback=_goal,
    metavar="[max min NUMBER]",
    help="The largest result (the default), the smallest, or the nearest to a number.",
)
@click.option("--target", metavar="NAME", help="Which of several targets the goal is for.")
@click.option("-o", "--output", type=OUTPUT, help="Write to this file, and not to the screen.")
@form_options
def suggest(
    model: Path,
    candidates: Path | None,
    count: int,
    goal: str | float,
    target: str | None,
    output: Path | None,
    **form: Any,
) -> None:
    """Choose the next runs from CANDIDATES, a table of the feasible ones, by a saved MODEL.

    With no table, runs are drawn inside the model's domain. The result is CSV: each chosen run,
    then prediction, lower, upper, in_domain and reason. That is "promising" if the prediction
    alone earns the run its place, "informative" if the model's uncertainty does, and "replicate"
    if it has been made before.

    \b
    Example:
      loocore suggest yield.model feasible.csv --count 5 --goal max -o next.csv
    """  # noqa: D301 (click reads the \b)
    output = None if output == Path("-") else output
    check_csv(output, model, *filter(None, [candidates]))

    from loocore.cli import suggesting
    from loocore.cli.saved import Saved

    with running():
        saved = Saved.load(model, None)
        suggesting.suggest(saved, candidates, Form(**form), count, goal, target, output)
