"""Where each public set comes from, and the cache that holds its files."""

__all__ = ["SOURCES", "Source", "fetch", "files", "is_cached"]

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib import resources
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pooch


@dataclass(frozen=True)
class Source:
    """Where a set's file is, who made it, and on what terms. "Not stated" grants nothing."""

    path: str  #: Within the cache, or within ``package``
    sha256: str
    credit: str
    terms: str = "Not stated"
    target: str | None = None  #: The column to predict, if it is not the last
    without: Sequence[str] = ()  #: Columns that label the rows or give the target away
    categories: Sequence[str] = ()  #: Columns whose numbers are codes
    format: str = "arff"  #: Which reader takes the file
    options: Mapping[str, Any] = field(default_factory=dict)  #: That reader's keywords
    also: Mapping[str, str] = field(default_factory=dict)  #: The path and sha256 of a second file
    package: str | None = None  #: The Python package that holds the file, if it is no download


def _listed(name: str) -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(name).read_text(encoding="utf-8"))


SOURCES = {name: Source(**fields) for name, fields in _listed("sources.toml").items()}
_ADDRESSES: dict[str, str] = _listed("addresses.toml")


def fetch(name: str) -> Path:
    """Return the path of a set's file, which is downloaded unless it is in the cache."""
    return files(name)[0]


def files(name: str) -> list[Path]:
    """Fetch all the files of a set, and return their paths."""
    source = _source(name)
    if source.package:
        return [_installed(source.package, source.path, source.sha256)]
    hashes = {source.path: source.sha256, **source.also}
    return [_downloaded(path, sha256) for path, sha256 in hashes.items()]


def is_cached(name: str) -> bool:
    """Return whether a set can be loaded without a download."""
    if name == "add10":
        return True
    source = _source(name)
    if source.package:
        return find_spec(source.package) is not None
    return all((_cache().abspath / path).exists() for path in (source.path, *source.also))


def _source(name: str) -> Source:
    if name not in SOURCES:
        names = ", ".join(["add10", *SOURCES])
        raise ValueError(f"There is no data set called {name!r}. Choose from {names}.")
    return SOURCES[name]


def _cache(**contents: Mapping[str, str]) -> pooch.Pooch:
    return pooch.create(pooch.os_cache("loocore"), base_url="", env="LOOCORE_DATA", **contents)


def _downloaded(path: str, sha256: str) -> Path:
    return Path(_cache(registry={path: sha256}, urls={path: _address(path)}).fetch(path))


def _address(path: str) -> str:
    (folder,) = (folder for folder in _ADDRESSES if path.startswith(folder))
    return _ADDRESSES[folder] + quote(path.removeprefix(folder))


def _installed(package: str, path: str, sha256: str) -> Path:
    """Check the file as a download is checked: another version of the package may differ."""
    file = Path(str(resources.files(package)), path)
    if pooch.file_hash(file) != sha256:
        raise ValueError(f'{file} has another SHA256. Install "loocore[rdata]" again.')
    return file
