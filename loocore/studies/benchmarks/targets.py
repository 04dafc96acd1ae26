"""The project's own targets beside the stored measurements.

``python -m loocore.studies.benchmarks.targets`` prints them, and fails if any is missed. Those for
the default's accuracy are in :mod:`.standing`.
"""

__all__ = ["Target", "report"]

import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from loocore.studies import read
from loocore.studies.benchmarks import speed
from loocore.studies.benchmarks.scores import compare
from loocore.studies.benchmarks.trial import BASELINE


@dataclass(frozen=True)
class Target:
    """A measured figure, or NaN if it has no rows, and the range that it should lie in."""

    name: str
    measured: float
    least: float = -np.inf
    most: float = np.inf

    @property
    def is_met(self) -> bool:
        """Whether the figure was measured, and lies in the range."""
        return bool(self.least <= self.measured <= self.most)

    def __str__(self) -> str:
        wanted = f"{self.least:g} to {self.most:g}"
        if np.isinf([self.least, self.most]).any():
            wanted = f"at most {self.most:g}" if self.most < np.inf else f"at least {self.least:g}"
        failure = "NOT MEASURED" if np.isnan(self.measured) else "MISSED"
        outcome = "met" if self.is_met else failure
        return f"{self.name:<68}{self.measured:>9.4g}   {wanted:<18}{outcome}"


def _paper() -> Iterator[Target]:
    mse = read("methods").query("method == 'msp'").groupby("dataset").mse.mean()
    yield Target("MSP's mean test MSE on housing", mse["housing"], most=10)
    yield Target("MSP's mean test MSE on mpg", mse["mpg"], most=7.6)


def _speed() -> Iterator[Target]:
    runs = read("speed")
    gains = speed.gains(runs, BASELINE)
    for (work, rows), least in speed.TARGETS.items():
        yield Target(f"{work}, {rows:,}: times as fast as {BASELINE}", gains[work, rows], least)
    yield Target("one machine: times as fast as the grid", speed.gains(runs, "grid").max(), 100)
    slowest = 1 / speed.gains(runs, "one thread").min()
    yield Target("default threads: time over one thread's, at worst", slowest, most=1.05)


def _overhead() -> Iterator[Target]:
    parts = read("overhead").set_index("work")
    cost = parts.cpu_seconds / parts.yardstick_seconds
    yield Target("one evaluation over its LAPACK calls", cost["evaluation"], most=1.5)
    yield Target("l × l arrays in one evaluation", parts.matrices["evaluation"], most=6)
    yield Target("exact leave-one-out, in cold fits", cost["leave_one_out"], most=10)
    yield Target("  its distance from refitting", parts.difference["leave_one_out"], most=1e-8)


def _small() -> Iterator[Target]:
    runs = read("small").query("limit in (50, 400)")
    cost = compare(runs, "selection", "single")
    time = compare(runs, "selection", "autosvr", "cpu_seconds")
    yield Target("50 support vectors: median MSE over the dense machine's", cost.median, most=1.05)
    yield Target("  the geometric mean", cost.mean, most=1.2)
    yield Target("  time over the default's", time.mean, most=2)


def _large() -> Iterator[Target]:
    runs = read("large")
    time = compare(runs, "autosvr", "svr", "cpu_seconds")
    yield Target("large sets: time in untuned SVR fits, at worst", time.by_set.max(), most=5)
    yield Target("  wins against that SVR", compare(runs, "autosvr", "svr").wins, least=4)
    yield Target("  wins against boosting", compare(runs, "autosvr", "boosting").wins, least=3)
    ours = runs.query("method == 'single'").set_index("dataset")
    tenth, million = ours.reindex(["friedman_100k", "friedman_1m"]).to_dict("records")
    yield Target("a million rows, one machine: gigabytes", million["process_gigabytes"], most=4)
    yield Target(
        "  time over that of 100,000", million["cpu_seconds"] / tenth["cpu_seconds"], most=12
    )
    yield Target("  test MSE, where the noise is 1", million["mse"], most=1.1)


def report(targets: Iterable[Target]) -> None:
    """Print each target, and exit with an error unless all are met."""
    failures = 0
    for target in targets:
        print(target)
        failures += not target.is_met
    if failures:
        sys.exit(f"Targets that are missed or not measured: {failures}.")


def _every() -> Iterator[Target]:
    for part in (_paper, _speed, _overhead, _small, _large):
        try:
            yield from part()
        except ValueError as missing:  # rows that are not stored end one part, and not the report
            yield Target(str(missing), np.nan)


if __name__ == "__main__":
    report(_every())
