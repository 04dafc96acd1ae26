"""From a data frame or an array to a table. An array of numbers needs no pandas."""

__all__ = ["EXACT", "RULES", "is_frame", "of_array", "of_frame", "of_series", "row_times"]

from collections.abc import Sequence
from dataclasses import replace
from datetime import date, time, timedelta
from decimal import Decimal
from itertools import compress
from numbers import Real
from statistics import mode
from typing import Any

import narwhals as nw
import numpy as np

from loocore.tables.messages import listing
from loocore.tables.source import Form, Source
from loocore.tables.spelling import as_cell, spelt
from loocore.tables.table import Numbers, RowNames, Table, made_up_names
from loocore.tables.times import since_1970

#: The key in a pandas frame's ``attrs`` under which the options that it was read with travel
RULES = "loocore"
EXACT = 2.0**53  # floating point holds every whole number below it
_CELLS = (str, bytes, Real, Decimal, date, time, timedelta, np.generic)
# Text in memory is read as in a file with commas between its cells: 1.234 has a decimal point.
_MEMORY = Source(iter(()), "memory", separator=",")


def is_frame(X: Any) -> bool:
    """Say whether something is a data frame, of any library that narwhals knows."""
    return nw.dependencies.is_pandas_dataframe(X) or nw.dependencies.is_into_dataframe(X)


def of_array(X: Any) -> Table:
    """Return the table of a two-dimensional array."""
    if X.dtype.kind in "biufmM":
        return Table(X.T, None, RowNames("row", np.arange(len(X))), _MEMORY)
    import pandas as pd

    table = of_frame(pd.DataFrame(X, columns=made_up_names("x", X.shape[1])))
    return replace(table, names=None, source=replace(table.source, may_lose_levels=False))


def of_series(y: Any) -> Table:
    """Return the table of one column, which may have a name."""
    import pandas as pd

    series = y if isinstance(y, pd.Series) else _to_pandas(nw.from_native(y, series_only=True))
    table = of_frame(series.to_frame("y" if series.name in (None, "") else series.name))
    return table if series.name not in (None, "") else replace(table, names=None)


def of_frame(X: Any, wanted: Sequence[str] | None = None) -> Table:
    """Return the table of a data frame: the ``wanted`` columns in their order, if given."""
    import pandas as pd

    is_pandas = isinstance(X, pd.DataFrame)
    X = X if is_pandas else nw.from_native(X, eager_only=True)
    names = list(map(spelt, np.asarray(X.columns, dtype=object)))
    if len(set(names)) < len(names):
        raise ValueError(f"Several columns are called {mode(names)!r}. Rename them.")
    place_of = {name: j for j, name in enumerate(names)}
    names = names if wanted is None else list(wanted)
    if missing := [name for name in names if name not in place_of]:
        raise ValueError(f"The table lacks columns that the model needs: {listing(missing)}.")
    if not (len(X) and names):
        raise ValueError(f"The table is empty: it has {len(X)} rows and {len(names)} columns.")
    places = [place_of[name] for name in names]
    if not is_pandas:
        X = pd.DataFrame({name: _to_pandas(X[:, j]) for name, j in zip(names, places)})
        places = list(range(len(names)))

    values, types = _columns(X, places)
    source = replace(
        _MEMORY,
        nominal={names[k] for k, kind in types.items() if isinstance(kind, pd.CategoricalDtype)},
        zoned={names[k] for k, kind in types.items() if isinstance(kind, pd.DatetimeTZDtype)},
        may_lose_levels=is_pandas and RULES not in X.attrs,
    )
    index = X.index.get_level_values(0)
    rows = RowNames(str(index.name or "row"), index)
    return Table(values, tuple(names), rows, source, Form(**X.attrs.get(RULES, {})))


def row_times(X: Any) -> tuple[str, Numbers] | None:
    """Return the name of the dates in a pandas frame's index, and their seconds, if it has any."""
    if not nw.dependencies.is_pandas_dataframe(X):
        return None
    for level in range(X.index.nlevels):
        labels = X.index.get_level_values(level)
        if labels.dtype.kind == "M" or labels.inferred_type == "period":
            return spelt(labels.name or "date"), since_1970(_values(labels.to_series()))
    return None


def _to_pandas(series: Any) -> Any:
    """Return a narwhals series as a pandas one, without the need for pyarrow."""
    import pandas as pd

    kind = series.dtype
    is_local = kind == nw.Datetime and not kind.time_zone
    if kind.is_float() or is_local or (kind.is_integer() and not series.null_count()):
        return pd.Series(series.to_numpy(), name=series.name)
    is_category = kind in (nw.Categorical, nw.Enum)
    values = pd.Series(series.to_list(), name=series.name, dtype=object)
    return values.astype("category") if is_category else values


def _columns(X: Any, places: list[int]) -> tuple[Any, dict[int, Any]]:
    """Return some columns of a pandas frame, and the types of those that are not plain numbers.

    The numbers are taken at once, which is far quicker.
    """
    every_type = X.dtypes.tolist()
    types = [every_type[j] for j in places]
    is_number = [isinstance(kind, np.dtype) and kind.kind in "biuf" for kind in types]
    taken = list(compress(places, is_number))
    is_all = taken == list(range(len(every_type)))
    numbers = (X if is_all else X.take(taken, axis=1)).to_numpy(float).T
    if (abs(numbers) >= EXACT).any():  # long codes must keep their digits
        is_number = [False] * len(places)
    if all(is_number) and np.dtype(bool) not in set(types):
        return numbers, {}

    others = {k: X.iloc[:, j] for k, j in enumerate(places) if not is_number[k]}
    # The cells of a column of objects may all be dates, periods or numbers.
    others |= {k: own.infer_objects() for k, own in others.items() if own.dtype == object}
    rest = iter(numbers)
    values = [
        _values(others[k]) if k in others else next(rest).astype(kind, copy=False)
        for k, kind in enumerate(types)
    ]
    return values, {k: own.dtype for k, own in others.items()}


def _values(column: Any) -> Any:
    """Return a pandas series as an array of NumPy's numbers, dates or durations, or of cells."""
    import pandas as pd

    if isinstance(column.dtype, pd.StringDtype):
        return column.array.to_numpy(object, na_value=None)
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.start_time
    if isinstance(column.dtype, pd.DatetimeTZDtype):
        column = column.dt.tz_convert(None)
    if column.dtype.kind == "c":
        raise ValueError("Complex data not supported: give the real and imaginary parts a column.")
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biufmM":
        return column.to_numpy()
    for kind in set(map(type, column.dropna())) if column.dtype == object else ():
        if not issubclass(kind, _CELLS):
            raise TypeError(
                f"In column {column.name!r}, each cell of the argument must be a string, a date or "
                f"a number, and not a {kind.__name__}."
            )
    places, distinct = pd.factorize(column)  # the place of a missing value is −1
    cells = distinct.tolist()
    has_seconds = all(isinstance(cell, time) for cell in cells) and any(t.second for t in cells)
    return np.array([*map(str if has_seconds else as_cell, cells), None], dtype=object)[places]
