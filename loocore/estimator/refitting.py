"""Whatever fits a model again: on other rows, without each group, or tuned afresh in folds.

Each refits the model as it is saved. One that ``max_support`` has cut down keeps its few centres.
"""

__all__ = ["FOLDS", "TUNING_FOLDS", "afresh", "deal", "left_out", "refit"]

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import eigh

from loocore.core.groups import members
from loocore.core.linalg import Array, Indices
from loocore.core.solver import solve
from loocore.estimator import progress
from loocore.estimator.data import Data
from loocore.estimator.encoding import Encoding
from loocore.estimator.exact import left_out_models
from loocore.estimator.kernels import Kernel, LinearTerm
from loocore.estimator.machine import Expansion, Predictor
from loocore.estimator.model import Model
from loocore.estimator.settings import Settings
from loocore.estimator.threads import side_by_side
from loocore.estimator.training import train_once
from loocore.estimator.views import View

FOLDS = 10  #: Of the simple models, whose fits are cheap
#: In which a model is tuned afresh. Only the tuning lacks the whole fold, so few folds suffice
TUNING_FOLDS = 5
_SPANNED = 1e-12  # of the largest eigenvalue of the centres' kernel: a smaller one is rounding


@dataclass(frozen=True)
class _Projection(View):
    """A row's coordinates in the space that some centres span, as a kernel sees them."""

    kernel: Kernel
    centres: Array
    inverse_root: Array  #: Of the centres' kernel matrix

    def __call__(self, Z: Array) -> Array:
        return self.kernel(Z, self.centres) @ self.inverse_root


def refit(model: Model, data: Data) -> Predictor:
    """Return the predictor fitted to other rows, with all that was tuned held fixed."""

    def fitted(part: Expansion) -> Expansion:
        progress.step("fitting again")
        fit = solve(part.machine.problem(part.machine.kernel(data.Z), part.link.seen(data)))
        return replace(part, a=fit.a, b=fit.b)

    expansions = side_by_side(fitted, _machines(model), len(data.y))
    return Predictor(data.Z, tuple(expansions), model.predictor.bounds)


def left_out(model: Model, data: Data, probes: Indices) -> Callable[[Array], Array]:
    """Return a function that predicts row i of Z by the refit without the group of probe i."""
    own = np.unique(data.groups, return_inverse=True)[1][probes]
    is_probe = np.isin(np.arange(len(data.y)), probes)

    def models(part: Expansion) -> tuple[Expansion, Array, Array]:
        out = left_out_models(part.link.seen(data), part.machine, is_probe)[1]
        return part, out.a[own], out.b[own]

    fits = side_by_side(models, _machines(model), len(data.y))

    def predict(Z: Array) -> Array:
        total = np.zeros(len(Z))
        for part, a, b in fits:
            K = part.machine.kernel(Z, data.Z)
            total += part.weight * part.link.back(np.einsum("ij,ij->i", K, a) + b)
        return total.clip(*model.predictor.bounds)

    return predict


def afresh(
    model: Model, encoding: Encoding, settings: Settings, folds: int = TUNING_FOLDS
) -> Array:
    """Return each row's prediction, tuned without its fold and fitted without its group."""
    data = model.centres
    fold = deal(data, folds, settings.is_classifier)
    spare = model.history.spare_fits  # so the time that is left is this share of all the time
    seconds = settings.max_seconds * (1 - 1 / (1 + spare)) / folds / (1 + model.is_limited)
    each = replace(settings, max_seconds=seconds, is_fold=True)

    def predict(out: Indices) -> Array:
        progress.step("cross-validation")
        inside = np.setdiff1d(np.arange(len(fold)), out)
        tuned = train_once(data.take(inside), encoding, each)
        # What was tuned knows nothing of the fold: a logarithm may not even reach its targets.
        y = data.y.clip(tuned.y.min(), tuned.y.max())
        precisions = np.ones(len(y))
        if tuned.centres.precisions is not None:
            precisions[inside] = tuned.centres.precisions
        return left_out(tuned, replace(data, y=y, precisions=precisions), out)(data.Z[out])

    by_fold = members(fold)
    predictions = np.empty(len(fold))
    found = side_by_side(predict, by_fold, len(fold))
    predictions[np.concatenate(by_fold)] = np.concatenate(found)
    return predictions


def _machines(model: Model) -> list[Expansion]:
    """Return the machines that have a say. One on few centres is linear in their span."""
    if not model.is_limited:
        return model.predictor.weighted
    part = model.plain
    centres = model.predictor.support
    values, vectors = eigh(part.machine.kernel(centres))
    is_spanned = values > _SPANNED * values.max(initial=0)
    view = _Projection(
        part.machine.kernel, centres, vectors[:, is_spanned] / values[is_spanned] ** 0.5
    )
    kernel = Kernel((LinearTerm("linear", np.ones(is_spanned.sum()), view=view),))
    return [replace(part, machine=replace(part.machine, kernel=kernel))]


def deal(data: Data, count: int, is_classifier: bool) -> Indices:
    """Deal whole groups into folds, like cards, and return each row's fold."""
    order = data.shuffled()
    if is_classifier:  # deal each class evenly
        order = order[np.argsort(data.y[order], kind="stable")]
    _, first, which = np.unique(data.groups[order], return_index=True, return_inverse=True)
    turn = first.argsort().argsort()  # of each group, by its first row in that order
    fold = np.empty(len(order), dtype=np.intp)
    fold[order] = turn[which] % count
    return fold
