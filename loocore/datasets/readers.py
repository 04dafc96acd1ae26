"""Turn the files of a public set into one frame, of floats and of categoricals of strings."""

__all__ = ["read"]

import json
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.io import arff


def read(
    format: str, paths: Sequence[Path], options: Mapping[str, Any], categories: Sequence[str]
) -> pd.DataFrame:
    """Read the files. ``categories`` names the columns whose numbers are codes."""
    frame = _READERS[format](*paths, **options).reset_index(drop=True)
    frame = frame.rename(columns=lambda name: " ".join(str(name).split()))
    return pd.DataFrame({name: _typed(frame[name], name in categories) for name in frame})


def _typed(column: pd.Series, is_code: bool) -> pd.Series:
    if pd.api.types.is_numeric_dtype(column) and not is_code:
        return column.astype(float)
    return column.astype(object).map(str, na_action="ignore").astype("category")


def _arff(path: Path) -> pd.DataFrame:
    with path.open(encoding="latin-1") as file:
        records, header = arff.loadarff(file)
    frame = pd.DataFrame(records)
    for column, kind in zip(header.names(), header.types()):
        if kind == "nominal":
            words = frame[column].str.decode("ascii").str.strip()
            frame[column] = words.mask(words == "?")
    return frame


def _olympus(data: Path, config: Path) -> pd.DataFrame:
    """Olympus keeps the names of the columns in a second file."""
    described = json.loads(config.read_text(encoding="utf-8"))
    columns = described["parameters"] + described["measurements"]
    return pd.read_csv(data, names=[column["name"] for column in columns])


def _stacked(*paths: Path, column: str, levels: Sequence[str], sep: str) -> pd.DataFrame:
    """Set CSV files one under another. A new column has a level for each file."""
    parts = zip(paths, levels, strict=True)
    return pd.concat(pd.read_csv(path, sep=sep).assign(**{column: level}) for path, level in parts)


def _rdatasets(path: Path) -> pd.DataFrame:
    return pd.read_pickle(path, compression="xz").drop(columns="rownames")


def _r(*paths: Path, objects: Sequence[str]) -> pd.DataFrame:
    """Set some objects of R's files side by side."""
    import rdata

    # R's frames may hold a matrix as one column, which those of pandas cannot: keep them as dicts.
    classes = {**rdata.conversion.DEFAULT_CLASS_MAP, "data.frame": lambda columns, _: columns}
    found: dict[str, Any] = {}
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # of R's own classes
        for path in paths:
            found |= rdata.read_rda(path, constructor_dict=classes)
    return pd.DataFrame(dict(_columns({name: found[name] for name in objects})))


def _columns(objects: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, value in objects.items():
        if isinstance(value, dict):
            yield from _columns(value)
        elif value.ndim == 2:
            for number, column in enumerate(np.asarray(value).T, start=1):
                yield f"{name}{number}", column
        else:
            yield name, value


_READERS: dict[str, Callable[..., pd.DataFrame]] = {
    "arff": _arff,
    "csv": pd.read_csv,
    "excel": pd.read_excel,
    "olympus": _olympus,
    "r": _r,
    "rdatasets": _rdatasets,
    "stacked": _stacked,
}
