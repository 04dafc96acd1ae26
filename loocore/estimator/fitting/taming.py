"""Train on a target with wild values, which may be slips or the most interesting rows of all."""

__all__ = ["train_with_care"]

from dataclasses import replace

from loocore.core.linalg import Indices
from loocore.estimator.fitting.training import Show, train
from loocore.estimator.model.fitted import Model
from loocore.estimator.settings import Settings
from loocore.estimator.table.data import Data
from loocore.estimator.table.wild import drawn_in


def train_with_care(
    data: Data, columns: Indices, settings: Settings, show: Show
) -> tuple[Model, bool]:
    """Return the model, and whether its wild targets were drawn in to the range of the others.

    The L1 loss always draws them in, and an L2 machine that the user has specified never does.
    Otherwise both are tried, and the left-out errors decide.
    """
    tamed = drawn_in(data.y, data.weights)
    is_wild = bool((tamed != data.y).any())
    if is_wild and settings.loss == "l1":
        return train(data, columns, settings, show, tamed), True
    if not (is_wild and settings.is_open):
        return train(data, columns, settings, show), False

    each = replace(settings, max_seconds=settings.max_seconds / 2)
    as_given = train(data, columns, each, show)
    as_tamed = train(data, columns, each, show, tamed)
    if _mean_miss(as_tamed) < _mean_miss(as_given):
        return as_tamed, True
    return as_given, False


def _mean_miss(model: Model) -> float:
    """Return the left-out MAE. In squares, a slip's own miss would drown the harm to other rows."""
    targets = model.targets
    return float(targets.votes @ abs(targets.y - model.left_out[model.weights > 0]))
