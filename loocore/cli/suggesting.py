"""From a saved model, and perhaps a file of feasible runs, to the next runs as CSV."""

__all__ = ["suggest"]

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from loocore.cli.output import about, emit
from loocore.cli.predicting import as_csv, convention_of, unused_names
from loocore.cli.saved import Saved
from loocore.estimator.advice import target_of
from loocore.estimator.files.atomic import replacing
from loocore.estimator.surface import frames
from loocore.estimator.surface.batch import Goal
from loocore.tables.frames import of_frame
from loocore.tables.source import Form
from loocore.tables.spelling import Cell


def suggest(
    saved: Saved,
    candidates: Path | None,
    form: Form,
    count: int,
    goal: Goal,
    target: str | None,
    output: Path | None,
) -> None:
    """Write the chosen rows, as the file has them, to `output` or else to stdout."""
    state = saved.state
    if state.classes is not None:
        raise ValueError("Runs are suggested for a number, but this model predicts classes.")
    place = target_of(state, target)
    if candidates is None:
        runs, said = frames.drawn_runs(state, place, count, goal)
        table = of_frame(runs)
        header: Sequence[Cell] = table.labels
        rows = list(zip(*(table.cells(name).each for name in table.labels)))
    else:
        told: set[str] = set()
        with about(candidates):
            blocks = list(saved.read(candidates, form))
            codes = np.vstack([state.inputs.codes(saved.inputs(each), told) for each in blocks])
        said = frames.advice(state, place, codes, count, goal)
        table = blocks[0]
        header = table.source.header
        every = [row for each in blocks for row in zip(*each.values)]
        rows = [every[k] for k in said.index]

    said["in_domain"] = np.where(said["in_domain"], "true", "false")
    lines: list[list[Cell]] = [[*header, *unused_names(list(said), table)]]
    lines += [[*row, *own] for row, own in zip(rows, said.to_numpy())]
    tabs = output is not None and output.suffix.lower() == ".tsv"
    content = as_csv(lines, *convention_of(table, tabs))
    if output is None:
        emit(content.encode())
        return
    with replacing(output) as temporary:  # without a byte order mark, Excel misreads UTF-8
        temporary.write_bytes(content.encode("utf-8" if content.isascii() else "utf-8-sig"))
