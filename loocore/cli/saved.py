"""A saved model, and a file's rows as its inputs and targets."""

__all__ = ["Layout", "Saved", "coverage_for", "labelled"]

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from loocore.estimator.files import archive, schema
from loocore.estimator.state import State
from loocore.tables.files.opening import read_file
from loocore.tables.messages import Fault, listing, note
from loocore.tables.source import Form
from loocore.tables.spelling import is_number
from loocore.tables.table import Numbers, Table

COVERAGE = 0.9  # of an interval, unless the user asks for another
MOST_LINES = 20  # that a warning lists


@dataclass(frozen=True)
class Layout:
    """What the training file held beside the model's columns. It is saved in the metadata."""

    left_out: dict[str, str] = field(default_factory=dict)  # and why
    libsvm: list[int] | None = None  # the first index and the width
    no_header: bool = False


@dataclass(frozen=True)
class Saved:
    """A model from a file, whether the command line or Python wrote it."""

    path: Path
    state: State
    layout: Layout
    coverage: float

    @classmethod
    def load(cls, path: Path, coverage: float | None) -> Self:
        """Open a model file."""
        state, metadata = archive.read(path, schema.from_document)
        if not state.inputs.columns.are_named:
            raise ValueError(f"{path} was not fitted on named columns. Use it in Python.")
        return cls(path, state, Layout(**metadata.get("layout", {})), coverage_for(state, coverage))

    def read(self, path: Path, form: Form, targets: Sequence[str] = ()) -> Iterator[Table]:
        """Yield a file in blocks; or whole, if it is to have ``targets``."""
        state = self.state
        columns = state.inputs.columns
        libsvm = self.layout.libsvm
        indices = range(libsvm[0], sum(libsvm)) if libsvm else None
        form = replace(
            form,
            gap=list({*form.gap}.union(*(column.gap for column in columns))),
            category=[*(columns.names[k] for k in columns.levels), *targets],
        )
        if form.header is None and all(map(is_number, columns.names)):
            form = replace(form, header=not self.layout.no_header)
        label = (targets or state.targets.names)[0]
        wanted = [*columns.names, *targets]
        for block in read_file(path, form, wanted, label, indices, whole=bool(targets)):
            if block.source.indices and not indices:
                raise Fault("This is a LIBSVM file, but the model was fitted on named columns.")
            yield block

    def inputs(self, table: Table) -> Table:
        """Return the model's columns of a table, in their order."""
        state = self.state
        names = state.inputs.columns.names
        trained = {*state.targets.names, *names, *self.layout.left_out}
        if self.layout.no_header and table.form.header is False:
            is_last = state.targets.names == (str(len(trained)),)
            if len(table.labels) not in (len(trained), len(trained) - is_last):
                raise Fault(
                    f"With no header, columns go by their places, so there must be {len(trained)} "
                    f"as in training, not {len(table.labels)}. The target's may be empty."
                )
        return table.select(names, trained)

    def intervals(self, table: Table, codes: Numbers) -> tuple[Numbers, Numbers, Numbers]:
        """Return the predictions for the rows of a table, with their lower and upper ends."""
        state = self.state
        predictions, lower, upper = state.intervals(codes, self.coverage, state.dates(table, codes))
        if np.isinf(upper).any():
            cause = f"too few rows were fitted for --coverage {self.coverage}"
            note(f"The intervals are infinite: {cause}.")
        return predictions, lower, upper


def coverage_for(state: State, asked: float | None) -> float:
    """Return the coverage of a model's intervals. A classifier has none to ask for."""
    if asked and state.classes is not None:
        raise ValueError("--coverage is for numbers, but this model predicts classes. Drop it.")
    return asked or COVERAGE


def labelled(table: Table, targets: Sequence[str], codes: Numbers) -> NDArray[np.bool_]:
    """Tell which rows have any of the targets, given their codes, and name the others."""
    is_known = ~np.isnan(codes)
    for name, own in zip(targets, is_known.T):
        if not own.any():
            raise Fault(f"Column {name!r} has no values.")
    has_target = np.asarray(is_known.any(axis=1))
    if skipped := table.rows.labels[~has_target].tolist():
        names = " and no ".join(map(repr, targets))
        note(f"Rows with no {names} are skipped. Lines: {listing(skipped, MOST_LINES)}.")
    return has_target
