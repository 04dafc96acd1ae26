"""The model file: a NumPy ``.npz`` archive of plain arrays, and one JSON text that lays them out.

Nothing in it is pickled, so opening a file runs no code. The JSON names the fields of the records
in ``_RECORDS``; a change to any of those fields is a new ``VERSION``, and needs a migration here.
"""

__all__ = ["VERSION", "read", "replacing", "write"]

import dataclasses
import json
import os
import shutil
import uuid
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from loocore.estimator.guard import Guard
from loocore.estimator.model import Fit, Model
from loocore.estimator.report import Report
from loocore.estimator.space import Data, Kernel, Parameters, Scaling

VERSION = 1
_RECORDS = {
    record.__name__: record
    for record in (Data, Fit, Guard, Kernel, Model, Parameters, Report, Scaling)
}


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path, and rename it to ``path`` if the block ends well."""
    path = Path(path).resolve()
    if not path.parent.is_dir():
        raise FileNotFoundError(f"There is no folder {path.parent} to write {path.name} in.")
    temporary = path.with_name(f".{uuid.uuid4().hex}{path.suffix}")
    try:
        yield temporary
        with temporary.open("rb+") as file:
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, temporary)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def write(path: str | os.PathLike[str], state: dict[str, Any], metadata: dict[str, Any]) -> None:
    """Write records and arrays in ``state``, and plain JSON in ``metadata``, atomically."""
    arrays: dict[str, Any] = {}

    def encode(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if isinstance(value, np.ndarray):
            arrays[name := str(len(arrays))] = value
            return {"array": name}
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        return {"record": type(value).__name__} | fields

    layout = json.dumps(state, default=encode)
    texts = {"loocore": layout, "metadata": json.dumps(metadata)}
    arrays |= {name: np.bytes_(text) for name, text in texts.items()}
    with replacing(path) as temporary, temporary.open("wb") as file:
        np.savez(file, allow_pickle=False, version=VERSION, **arrays)


def read(path: str | os.PathLike[str]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the state and the metadata."""

    def decode(fields: dict[str, Any]) -> Any:
        if "record" in fields:
            return _RECORDS[fields.pop("record")](**fields)
        return archive[fields["array"]] if "array" in fields else fields

    with Path(path).open("rb") as file:
        try:
            archive = np.lib.npyio.NpzFile(file, allow_pickle=False)
            layout, version = archive["loocore"].item(), int(archive["version"])
            if version <= VERSION:
                metadata = json.loads(archive["metadata"].item())
                return json.loads(layout, object_hook=decode), metadata
        except (zipfile.BadZipFile, EOFError, KeyError, OSError, TypeError, ValueError) as error:
            raise ValueError(f"{path} is not a loocore model file, or it is damaged.") from error
    raise ValueError(
        f"{path} has format version {version}, and this loocore reads up to version {VERSION}. "
        "Upgrade loocore."
    )
