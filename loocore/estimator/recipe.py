"""The whole search for one target: which machines, on which rows, and how it ended."""

__all__ = ["SAMPLE_ROWS", "Tuned", "sample_of", "tune"]

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from loocore.core.linalg import Array
from loocore.estimator import blocks, noise, plain, repeats
from loocore.estimator.data import Data
from loocore.estimator.encoding import Encoding
from loocore.estimator.families import FAMILIES, PLAIN, Context, Family
from loocore.estimator.kernels import Kernel
from loocore.estimator.links import Link, Reweighted
from loocore.estimator.machine import Machine
from loocore.estimator.objective import TuningObjective
from loocore.estimator.space import Plan
from loocore.estimator.stage import Candidate, Monitor, stage
from loocore.estimator.threads import side_by_side

SAMPLE_ROWS = 1500  #: The stages use at most so many rows
_PROBES = 50  # rows that are looked at to see whether the kernel is nearly the identity
_UNLIKE = 1e-3  # a kernel's value between rows that tell each other nothing
_SAME = 1 - 1e-9  # and between a row and itself, or its copy


@dataclass(frozen=True)
class Tuned:
    """A machine, and the scale on which it sees the target."""

    name: str
    machine: Machine
    link: Link
    freedom: float = 0.0  #: How many parameters were fitted to the noise, in effect
    left_out: Array | None = None  #: Its outputs for the rows of its search, if it had one


def sample_of(data: Data) -> Data:
    """Return the rows that the stages use."""
    data = data.merged()
    if len(data.y) <= SAMPLE_ROWS:
        return data
    sample = data.take(data.shuffled()[:SAMPLE_ROWS])
    if sample.count < 2:  # one group dwarfs the others
        return replace(sample, groups=np.arange(SAMPLE_ROWS))
    return sample


def tune(
    sample: Data,
    link: Link,
    plan: Plan,
    encoding: Encoding,
    monitor: Monitor,
    all_rows: Data | None = None,
) -> tuple[list[Tuned], str]:
    """Return the machines, the plain one first, and why the search stopped.

    The targets are the user's. A single machine finishes its search on ``all_rows``, if given.
    """
    settings = plan.settings
    if not np.ptp(sample.y) or not link.scale:
        untuned = plan.space(plan.kernel(settings.first_kernel)).start
        return [Tuned(PLAIN.name, untuned, link)], "converged"

    best = plain.tune(link.seen(sample), plan, monitor)
    at_once = len(best.objective.blocks[0])
    if all_rows and len(all_rows.y) > at_once and best.objective.space.size:
        dearer = len(all_rows.y) ** 3 / (len(sample.y) * at_once**2)
        if not monitor.budget.is_spent(dearer):
            objective = TuningObjective(link.seen(all_rows), best.objective.space)
            best = stage("all rows", objective, best.point.theta, monitor)
    machines = [Tuned(PLAIN.name, best.machine, link, best.freedom, best.left_out)]

    if settings.is_blend and np.ptp(sample.Z, axis=0).any():
        machines += _others(Context(sample, link, best, plan, encoding), monitor)
    return machines, _stop_reason(best, monitor)


def _others(context: Context, monitor: Monitor) -> Iterator[Tuned]:
    """Tune what the families propose, side by side, for as long as there is time.

    They go by the evidence, which is quicker. It takes the rows to be independent, but for the
    repeat effect, so with any other groups they go by the left-out error.
    """
    by_evidence = repeats.are_groups(context.data)
    effect = repeats.effect(context.data)
    apart = blocks.of(context.data, context.plain.machine.kernel.sigma2)
    budget = monitor.budget

    def tuned(family: Family) -> tuple[Tuned, Monitor] | None:
        if (proposal := family.propose(context)) is None:
            return None
        budget.machines += 1
        if budget.is_spent():
            return None
        data = context.data
        if isinstance(proposal.link, Reweighted):
            data = noise.with_precisions(data, context.link.back(context.plain.left_out))
        space = context.plan.space(Kernel(proposal.kernel.terms + effect))
        objective = TuningObjective(proposal.link.seen(data), space, by_evidence, apart)
        own = Monitor(budget)
        ends = [stage(family.name, objective, space.pack(at), own) for at in proposal.starts]
        best = min(ends, key=lambda end: end.point.state.error)
        freedom = best.freedom + proposal.freedom
        return Tuned(family.name, best.machine, proposal.link, freedom, best.left_out), own

    for machine, own in filter(None, side_by_side(tuned, FAMILIES, len(context.data.y))):
        monitor.add(own)
        yield machine


def _stop_reason(best: Candidate, monitor: Monitor) -> str:
    if monitor.budget.ran_out:
        return "unfinished: the time budget ran out"
    if not best.converged:
        return "unfinished: too many iterations"
    if _is_nearly_the_identity(best):
        return "degenerate: sigma2 is so small that the kernel is nearly the identity"
    space = best.objective.space
    for name in ("C", "sigma2"):
        for side, limits in [("lower", space.lower), ("upper", space.upper)]:
            if name in best.parameters and best.parameters[name] == space.unpack(limits)[name]:
                return f"stopped at the {side} limit of {name}"
    return "converged"


def _is_nearly_the_identity(best: Candidate) -> bool:
    term = best.machine.kernel.terms[0]
    if not term.has_width:
        return False
    U = term.view(best.objective.data.Z)
    K = term.between(U[:: len(U) // _PROBES + 1], U)
    nearest = np.where(K < _SAME, K, 0).max(axis=1)
    return bool(np.median(nearest) < _UNLIKE and K.min() < _UNLIKE)
