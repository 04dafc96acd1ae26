"""What a user should hear at once, without asking for the summary."""

__all__ = ["concerns"]

import numpy as np

from loocore.estimator.model import Model
from loocore.estimator.task import Task


def concerns(models: list[Model], task: Task) -> list[Warning]:
    """Return the warnings about a fit. If it has several models, each says which it is about."""
    if len(models) == 1:
        return _about(models[0])
    if task.classes is not None:
        names = [f"class {name!r}" for name in task.classes.names]
    else:
        names = [f"target {name!r}" for name in task.columns.names]
    return [
        type(concern)(f"{concern} (This is about {name}.)")
        for model, name in zip(models, names)
        for concern in _about(model)
    ]


def _about(model: Model) -> list[Warning]:
    link = model.plain.link
    history = model.history
    if model.is_constant:
        value = model.targets.y[0]
        return [UserWarning(f"The target is constant, so every prediction is {value:g}.")]
    if not np.ptp(model.centres.Z, axis=0).any():
        return [UserWarning("No column of X varies, so every prediction is one number.")]
    found: list[Warning] = []
    low, high = model.predictor.bounds
    if beyond := np.count_nonzero((model.targets.y < low) | (model.targets.y > high)):
        message = (
            f"The target lies outside the bounds, {low:g} to {high:g}, in {beyond:,} of "
            f"{len(model.targets.y):,} rows. No prediction or interval will."
        )
        found.append(UserWarning(message))
    if not model.predictor.n_support:
        epsilon = model.plain.machine.units(link)[1]
        message = (
            f"The tube of epsilon = {epsilon:g} holds every target, so there are no support "
            "vectors and every prediction is one number."
        )
        found.append(UserWarning(message))
    if history.stop_reason.startswith(("unfinished", "degenerate")):
        from sklearn.exceptions import ConvergenceWarning

        message = f"The search is {history.stop_reason}. This is the best model that it found."
        found.append(ConvergenceWarning(message))
    return found
