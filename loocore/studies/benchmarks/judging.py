"""Our defaults and every peer on the untouched tables, which judge those defaults.

Our rows are made only once the defaults are frozen. A table that has led to a change in them is no
longer untouched, and belongs among those for choosing.
"""

__all__ = ["run", "tasks"]

from loocore.studies.benchmarks import catalogue, peers, trial
from loocore.studies.benchmarks.trial import run
from loocore.studies.runner import Row

_SPLITS = 2  # the peers are slow, and the intervals owe more to the tables than to their splits
_GP_FEATURES = 40  # at most: with more, a Gaussian process takes minutes


def tasks() -> list[Row]:
    """List the rows, split by split. No test row repeats the inputs of a training row."""
    rows = [
        row
        for table in catalogue.CATALOGUE.values()
        if table.use == "untouched"
        for row in trial.rows_for(table, [trial.WORKING, *_peers(table)])
        if row["by"] == "setting" and row["split"] < _SPLITS and not _is_too_slow(row)
    ]
    return sorted(rows, key=lambda row: row["split"])


def _is_too_slow(row: Row) -> bool:
    """CatBoost takes nine minutes on 100 rows of soybean, with 19 classes, so it runs just once."""
    is_first = (row["size"], row["split"]) == (100, 0)
    return (row["dataset"], row["method"]) == ("soybean", "catboost") and not is_first


def _peers(table: catalogue.Table) -> list[str]:
    if table.task == "classes":
        return list(peers.CLASSIFIERS)
    methods = ["ridge", "trees", "catboost", "grid"]
    if table.is_spectra:
        methods.append("pls")
    if table.features <= _GP_FEATURES:
        methods.append("gp")
    return methods
