"""The ``loocore`` command: from a data file to a model, and from a model to predictions.

`files` and `libsvm` turn bytes into cells, `reading` finds the header, `table` and `columns` make
X and y, and `fitting` and `predicting` call the estimator. Only `commands` is imported at the
start, so that ``--help`` need not wait for NumPy.
"""

__all__ = ["main"]

import io
import sys
from collections.abc import Sequence

import click

from loocore.cli.commands import loocore
from loocore.cli.output import printable


def main(args: Sequence[str] | None = None) -> int:
    """Run the command and return its exit status. Whatever goes wrong is said in one line."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return loocore.main(args, prog_name="loocore", standalone_mode=False) or 0
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return error.exit_code
    except click.ClickException as error:
        message, status = error.format_message(), error.exit_code
    except click.Abort:
        message, status = "Interrupted.", 130
    except OSError as error:
        message, status = str(error).removeprefix(f"[Errno {error.errno}] "), 1
    except (ValueError, MemoryError) as error:
        message, status = str(error) or "There is not enough memory.", 1
    click.echo(f"Error: {printable(message)}", err=True)
    return status
