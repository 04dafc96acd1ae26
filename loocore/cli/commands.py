"""The commands and their options."""

__all__ = ["loocore"]

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from loocore.cli.output import check_csv, check_figure, check_output, print_report, running
from loocore.tables.source import NAMED_MARKS, NAMED_SEPARATORS, SHARE_OF_LIMIT, Form

Command = Callable[..., None]

INPUT = click.Path(exists=True, dir_okay=False, path_type=Path)
OUTPUT = click.Path(dir_okay=False, path_type=Path)
POSITIVE = click.FloatRange(0, min_open=True)

_plot = click.option("--plot", type=OUTPUT, help="Save the diagnostic figure, as png, pdf or svg.")
_json = click.option("--json", "as_json", is_flag=True, help="Print the report as JSON.")
_coverage = click.option(
    "--coverage",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    help="The share of true values that the intervals should hold. By default, 0.9.",
)


def _one_of(flag: str, meanings: dict[str, Any], help: str) -> Callable[[Command], Command]:
    return click.option(
        flag,
        type=click.Choice(meanings),
        metavar=f"[{' '.join(meanings)}]",
        callback=lambda _context, _option, value: meanings.get(value),
        help=help,
    )


def _line_numbers(context: click.Context, option: click.Parameter, values: list[str]) -> list[Any]:
    line = click.IntRange(1)
    return [line(part, option, context) for value in values for part in value.split(",")]


@contextmanager
def _importing() -> Iterator[None]:
    """Keep the garbage collector off the libraries, now and at exit. They hold no garbage."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def form_options(command: Command) -> Command:
    options = [
        click.option("--sheet", metavar="NAME", help="The sheet of a workbook."),
        click.option(
            "--skip-line",
            multiple=True,
            callback=_line_numbers,
            metavar="N,N",
            help="Lines that are not data, such as units or totals. Repeatable.",
        ),
        click.option(
            "--header/--no-header",
            default=None,
            help="Whether a row names the columns. If none does, they are 1, 2, ...",
        ),
        click.option(
            "--gap",
            multiple=True,
            metavar="TEXT",
            help="Another way to write a missing value, such as -999. Repeatable.",
        ),
        click.option(
            "--below-limit",
            type=click.Choice(SHARE_OF_LIMIT),
            help="What to take for a cell such as <0.3.",
        ),
        _one_of("--separator", NAMED_SEPARATORS, "What separates the cells."),
        _one_of("--decimal", NAMED_MARKS, "The decimal mark."),
        click.option("--encoding", metavar="NAME", help="Such as utf-8 or cp1252."),
    ]
    for option in reversed(options):
        command = option(command)
    return command


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="loocore")
def loocore() -> None:
    """Support vector machines that tune themselves, for numbers or classes in a table."""


@loocore.command(short_help="Fit a model to a file, and report how well it predicts.")
@click.argument("data", type=INPUT)
@click.option("--target", metavar="NAME", multiple=True, help="A column to predict. Repeatable.")
@click.option("-o", "--output", type=OUTPUT, required=True, help="Where to save the model.")
@click.option("--groups", metavar="NAME", help="Rows that agree here are left out together.")
@click.option("--weights", metavar="NAME", help="The column that weights the rows.")
@click.option("--ignore", metavar="NAME", multiple=True, help="A column to leave out. Repeatable.")
@click.option(
    "--use", metavar="NAME", multiple=True, help="An input that would be left out, such as a date."
)
@click.option(
    "--category",
    metavar="NAME",
    multiple=True,
    help="An input or a target of categories, whatever it looks like. Repeatable.",
)
@_plot
@_json
@_one_of("--machines", {"auto": "auto", "1": 1}, "A blend of several, or one, which is quicker.")
@click.option(
    "--max-support",
    type=click.IntRange(1),
    metavar="N",
    help="One small machine, of at most N support vectors.",
)
@click.option(
    "--bounds",
    nargs=2,
    type=float,
    metavar="LOW HIGH",
    help="Limits of predictions and intervals. An open end is -inf or inf.",
)
@click.option("--order", metavar="LOW,...,HIGH", help="The classes, from lowest to highest.")
@click.option(
    "--positive",
    "pos_label",
    metavar="LABEL",
    help="The class of interest. By default, the rarest.",
)
@click.option(
    "--threshold",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    metavar="P",
    help="Predict that class from this probability on.",
)
@click.option("--kernel", metavar="NAME", help="Such as rbf. A wrong name gets the whole list.")
@click.option(
    "--widths",
    type=click.Choice(["auto", "shared", "per_feature"]),
    help="One kernel width, or one for each feature.",
)
@click.option("--loss", type=click.Choice(["l2", "l1"]), help="l1 gives outliers less pull.")
@click.option("-C", "--C", "C", type=POSITIVE, metavar="X", help="Fix the cost of errors.")
@click.option("--sigma2", type=POSITIVE, metavar="X", help="Fix the squared kernel width.")
@click.option("--epsilon", type=click.FloatRange(0), metavar="X", help="Fix the tube's half-width.")
@click.option(
    "--standardize/--no-standardize",
    default=True,
    help="Scale each column (the default), or keep their relative scales.",
)
@click.option(
    "--max-seconds",
    type=POSITIVE,
    metavar="X",
    help="Tune, fit and cross-validate in about this long.",
)
@click.option(
    "--jobs", "n_jobs", type=int, metavar="N", help="How many threads. By default, one a core."
)
@form_options
def fit(data: Path, output: Path, plot: Path | None, as_json: bool, **options: Any) -> None:
    """Tune and fit a model on DATA, save it, and report the error to expect on new rows.

    A target of a few repeated words is classified. Every other column is an input, and may have
    missing values. Words are categories; labels of rows and dates are left out. DATA is CSV, TSV,
    aligned text, xlsx, xls, ods, ARFF, Parquet or LIBSVM. Its form is found from its content.

    \b
    Example:
      loocore fit runs.csv --target yield -o yield.model
    """  # noqa: D301 (click reads the \b)
    check_output(output, data)
    check_figure(plot, data, output)

    with _importing():
        from loocore.cli import fitting, report
        from loocore.estimator.report import facts

    fitting.check_kernel(options["kernel"])
    with running(options["n_jobs"]) as shown:
        form = Form(**_take(options, Form))
        roles = fitting.Roles(**_take(options, fitting.Roles))
        training = fitting.prepare(data, form, roles)
        settings = {name: value for name, value in options.items() if value is not None}
        state = fitting.fit(training, settings, output)
        if plot:
            report.draw(output, plot)
        targets = facts.facts(state)
    records = [report.fit_record(each, training) for each in targets]
    shared = {"data": str(data), "model": str(output), "warnings": shown}
    text = report.fit_text(targets, training, data, output)
    print_report(report.as_json(records, shared) if as_json else text)


@loocore.command()
@click.argument("model", type=INPUT)
@click.argument("data", type=INPUT)
@_coverage
@click.option("-o", "--output", type=OUTPUT, help="Write to this file, and not to the screen.")
@form_options
def predict(
    model: Path, data: Path, coverage: float | None, output: Path | None, **form: Any
) -> None:
    """Predict each row of DATA from a saved MODEL.

    Columns are matched by name. The result is CSV: the columns of DATA, then prediction, lower,
    upper and in_domain, which is false for a row that is unlike the training rows. For classes,
    a probability for each takes the place of lower and upper. With several targets, each one's
    name is added to its three columns.

    \b
    Example:
      loocore predict yield.model planned.csv -o predicted.csv
    """  # noqa: D301 (click reads the \b)
    output = None if output == Path("-") else output
    check_csv(output, model, data)

    with _importing():
        from loocore.cli import predicting
        from loocore.cli.saved import Saved

    with running():
        predicting.predict(Saved.load(model, coverage), data, Form(**form), output)


@loocore.command(short_help="Score a saved model on rows whose target is known.")
@click.argument("model", type=INPUT)
@click.argument("data", type=INPUT)
@click.option(
    "--target", metavar="NAME", multiple=True, help="The true values, if not named as in training."
)
@click.option("--all-rows", is_flag=True, help="Score even the rows that agree with training rows.")
@_coverage
@_plot
@_json
@form_options
def evaluate(model: Path, data: Path, plot: Path | None, as_json: bool, **options: Any) -> None:
    """Score a saved MODEL on the rows of DATA, beside what the model expected.

    DATA has the inputs and the target. Rows that the model was fitted on are counted and left out.

    \b
    Example:
      loocore evaluate yield.model later.csv --plot later.png
    """  # noqa: D301 (click reads the \b)
    check_figure(plot, model, data)

    from loocore.cli import evaluating, report
    from loocore.cli.saved import Saved

    with running() as shown:
        form = Form(**_take(options, Form))
        saved = Saved.load(model, options["coverage"])
        records = evaluating.evaluate(
            saved, data, form, options["target"], plot, options["all_rows"]
        )
    shared = {"data": str(data), "model": str(model), "warnings": shown}
    text = report.evaluation_text(records, data)
    print_report(report.as_json(records, shared) if as_json else text)


@loocore.command(short_help="Write a saved model as ONNX, or as a workbook with formulas.")
@click.argument("model", type=INPUT)
@click.option("-o", "--output", type=OUTPUT, required=True, help="A name ending in .onnx or .xlsx.")
@_coverage
def export(model: Path, output: Path, coverage: float | None) -> None:
    """Write a saved MODEL in a form that needs no Python.

    ONNX is for other languages. A workbook has live formulas, and takes a small model of a number:
    fit it with --max-support.

    \b
    Example:
      loocore export yield.model -o yield.xlsx
    """  # noqa: D301 (click reads the \b)
    check_output(output, model)

    from loocore.cli.saved import coverage_for
    from loocore.estimator import load

    with running():
        estimator = load(model)
        estimator.export(output, coverage=coverage_for(estimator.state_, coverage))


def _take(options: dict[str, Any], record: type) -> dict[str, Any]:
    """Remove and return the options that are fields of a dataclass."""
    return {name: options.pop(name) for name in record.__annotations__ if name in options}
