"""The long runs behind the book, and their stored results.

A study is a module here with two functions: ``tasks()`` lists the key columns of each row,
cheapest first, and ``run(task, checkpoint)`` measures the other columns of one row.
``python -m loocore.studies --help`` says how to run them.
"""

__all__ = ["RESULTS", "read"]

from pathlib import Path

import pandas as pd

RESULTS = Path(__file__).parent / "results"


def read(name: str) -> pd.DataFrame:
    """Return the stored results of a study, one row a run."""
    return pd.read_csv(RESULTS / f"{name}.csv")
