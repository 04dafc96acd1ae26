"""LIBSVM's format: a label, then index:value for each feature that is not zero.

The format stores neither its width nor its first index, so the training file fixes both.
"""

__all__ = ["is_libsvm", "read_libsvm"]

import io
import re
from collections.abc import Collection

from loocore.cli.files import Rows
from loocore.cli.numbers import parse

MOST_CELLS = 100_000_000  # rows are held dense


def is_libsvm(content: str, expected: bool) -> bool:
    """Say whether text starts as a LIBSVM file does. If one is `expected`, a label is enough."""
    lines = [" ".join(words) for words in _words(content[:100_000]).values()]
    typical = expected or any(re.match(r"[-+.\deE]+ \w+:[-+.\d]", line) for line in lines)
    return typical and any(re.match(r"[-+.\deE]+( |$)|\S+ \d+:\S", line) for line in lines[:1])


def read_libsvm(content: str, indices: range | None, skip: Collection[int]) -> tuple[Rows, range]:
    """Return each line's label and features, and the indices: the given ones, or the file's."""
    lines = {line: words for line, words in _words(content).items() if line not in skip}
    features = {line: _features(words[1:], line) for line, words in lines.items()}
    if indices is None:
        seen = {1}.union(*features.values())
        indices = range(min(seen), max(seen) + 1)
    if (indices.stop - indices.start) * len(lines) > MOST_CELLS:
        raise ValueError(f"{len(lines)} rows with indices up to {indices.stop - 1} are too many.")
    rows: Rows = {}
    for line, row in features.items():
        for index in row:
            if index not in indices:
                raise ValueError(
                    f"Line {line} has index {index}, but the model was fitted on indices "
                    f"{indices[0]} to {indices[-1]}."
                )
        rows[line] = [_value(lines[line][0], line), *(row.get(index, 0.0) for index in indices)]
    return rows, indices


def _words(content: str) -> dict[int, list[str]]:
    lines = enumerate(io.StringIO(content, newline=None), start=1)
    return {number: words for number, line in lines if (words := line.partition("#")[0].split())}


def _features(pairs: list[str], line: int) -> dict[int, float]:
    row, last = {}, -1
    for pair in pairs:
        index, colon, value = pair.partition(":")
        if not (colon and index.isdecimal()):
            raise ValueError(f"Line {line} has {pair!r} where LIBSVM's format has index:value.")
        if int(index) <= last:
            raise ValueError(f"Line {line} has index {index} after {last}, but indices must rise.")
        last = int(index)
        row[last] = _value(value, line)
    return row


def _value(word: str, line: int) -> float:
    value = parse(word, ".")
    if value is None or "," in word:
        raise ValueError(f"Line {line} has {word!r} where LIBSVM's format has a number.")
    return value
