"""The container of a model file: a NumPy ``.npz`` archive of plain arrays and two JSON texts.

Nothing in it is pickled, so opening a file runs no code. The text ``loocore`` is a tree in which
``{"array": name}`` stands for an array of the archive; :mod:`.schema` says what the tree holds.
"""

__all__ = ["VERSION", "Document", "check_name", "read", "read_from", "write", "write_to"]

import json
import os
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from tokenize import TokenError
from typing import IO, Any, TypeVar

import numpy as np

from loocore.estimator.files.atomic import replacing
from loocore.estimator.files.migrations import migrate

VERSION = 3
Document = dict[str, Any]
Built = TypeVar("Built")

_TABLES = (".csv", ".tsv", ".xlsx", ".xls", ".ods", ".arff", ".parquet")
_WORTH_SHARING = 1000  # numbers: a larger array that occurs twice is stored once
# What zipfile, NumPy and the schema raise when bytes are missing or changed.
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, TokenError, SyntaxError, EOFError, OSError),
    *(AttributeError, LookupError, RuntimeError, TypeError, ValueError),
)


def check_name(path: str | os.PathLike[str]) -> None:
    """Refuse to write a model under the name of a table, which may be the user's data."""
    if Path(path).suffix.lower() in _TABLES:
        raise ValueError(f"{path} is the name of a table. Try {Path(path).stem}.model.")


def write(path: str | os.PathLike[str], document: Document, metadata: dict[str, Any]) -> None:
    """Write a file, whole or not at all."""
    with replacing(path) as temporary, temporary.open("wb") as file:
        write_to(file, document, metadata)


def write_to(file: IO[bytes], document: Document, metadata: dict[str, Any]) -> None:
    """Write a tree with arrays for some leaves, and plain JSON in ``metadata``."""
    arrays: dict[str, Any] = {}

    def store(array: Any, name: str) -> str:
        if array.size > _WORTH_SHARING:
            for earlier, other in arrays.items():
                if other.dtype == array.dtype and np.array_equal(other, array):
                    return earlier
        arrays[name] = array
        return name

    def plain(node: Any, *place: Any) -> Any:
        if isinstance(node, dict):
            return {key: plain(value, *place, key) for key, value in node.items()}
        if isinstance(node, list | tuple):
            return [plain(value, *place, k) for k, value in enumerate(node)]
        if isinstance(node, np.ndarray):
            return {"array": store(node, ".".join(map(str, place)))}
        return node.item() if isinstance(node, np.generic) else node

    texts = {"loocore": json.dumps(plain(document)), "metadata": json.dumps(metadata)}
    arrays |= {name: np.bytes_(text) for name, text in texts.items()}
    np.savez_compressed(file, allow_pickle=False, version=VERSION, **arrays)


def read(
    path: str | os.PathLike[str], build: Callable[[Document], Built]
) -> tuple[Built, dict[str, Any]]:
    """Open a file, and read it."""
    with Path(path).open("rb") as file:
        return read_from(file, str(path), build)


def read_from(
    file: IO[bytes], name: str, build: Callable[[Document], Built]
) -> tuple[Built, dict[str, Any]]:
    """Return what ``build`` makes of the tree, in today's version, and the metadata."""

    def with_arrays(node: dict[str, Any]) -> Any:
        return archive[node["array"]] if "array" in node else node

    try:
        archive = np.lib.npyio.NpzFile(file, allow_pickle=False)
        text = archive["loocore"].item()
        version = int(archive["version"])
        if version <= VERSION:
            document = json.loads(text, object_hook=with_arrays)
            metadata = json.loads(archive["metadata"].item())
            return build(migrate(document, metadata, version)), metadata
    except _DAMAGE as error:
        raise ValueError(f"{name} is not a loocore model file, or it is damaged.") from error
    raise ValueError(
        f"{name} has format version {version}, and this loocore reads up to version {VERSION}. "
        "Upgrade loocore."
    )
