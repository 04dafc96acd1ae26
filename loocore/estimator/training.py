"""One target from start to end: standardise it, tune, fit exactly or approximately, and warn."""

__all__ = ["EXACT_ROWS", "check_memory", "train"]

import warnings
from dataclasses import replace

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from tqdm import tqdm

from loocore.estimator import exact, memory, nystrom
from loocore.estimator.budget import Budget
from loocore.estimator.inputs import Settings
from loocore.estimator.model import Model
from loocore.estimator.space import Data, moments
from loocore.estimator.tuning import SAMPLE_ROWS, Tuner

EXACT_ROWS = 4000  #: With more rows, the fit is approximate if the settings allow it


def _landmarks(settings: Settings, rows: int) -> int | None:
    """Return how many landmarks the fit uses, or None if it is exact."""
    is_ridge = settings.loss == "l2" and not settings.epsilon
    if rows <= EXACT_ROWS or not is_ridge or settings.kernel == "precomputed":
        return None
    return min(nystrom.LANDMARKS, round(20 * rows**0.5))


def check_memory(settings: Settings, rows: int, targets: int) -> None:
    """Refuse a fit that memory cannot hold."""
    if landmarks := _landmarks(settings, rows):
        numbers = nystrom.ARRAYS * landmarks**2 + (20 + 2 * targets) * rows
        memory.require(numbers, f"An approximate fit to {rows:,} rows", "Pass fewer rows.")
    else:
        memory.require(
            (exact.ARRAYS + targets) * rows**2,
            f"An exact fit to {rows:,} rows",
            f"Pass fewer rows. Beyond {EXACT_ROWS:,} rows, loss='l2' with epsilon='auto' and a "
            "kernel that is not precomputed is fitted approximately, in little memory.",
        )


def train(raw: Data, settings: Settings, budget: Budget, verbose: bool) -> Model:
    """Return the model of ``raw.y``. The target, C and ε are in the user's units."""
    counts = raw.weights > 0
    centre, deviation = map(float, moments(raw.y, raw.weights))
    scale = deviation or 1.0
    data = replace(raw, y=(raw.y - centre) / scale if deviation else np.zeros_like(raw.y))
    standard = replace(
        settings,
        C=settings.C and settings.C / (scale if settings.loss == "l1" else 1),
        epsilon=settings.epsilon and settings.epsilon / scale,
    )
    landmarks = _landmarks(settings, counts.sum())

    with tqdm(desc="AutoSVR", unit=" steps", disable=not verbose) as bar:

        def progress(stage: str, error: float | None = None) -> None:
            told = stage if error is None else f"{stage}, left-out MAE {error * scale:.4g}"
            bar.set_postfix_str(told, refresh=False)
            bar.update()

        tuner = Tuner(data.take(counts), standard, budget, progress)
        parameters, report = tuner.run(finish_on_all_rows=counts.sum() <= EXACT_ROWS)
        if landmarks:
            C_range = None if settings.C or not deviation else tuner.C_range(parameters.C)
            fit = nystrom.fit(data, parameters, landmarks, C_range, progress)
        else:
            fit = exact.fit(data, parameters)

    model = Model(fit, report, raw.y, raw.weights, centre, scale)
    for message, category in _concerns(model):
        warnings.warn(message, category, stacklevel=4)
    return model


def _concerns(model: Model) -> list[tuple[str, type[Warning]]]:
    fit, report = model.fit, model.report
    if not fit.centres.y.any():
        return [(f"The target is constant, so every prediction is {model.centre:g}.", UserWarning)]
    if not np.ptp(fit.centres.Z, axis=0).any():
        return [("No column of X varies, so every prediction is one number.", UserWarning)]
    concerns: list[tuple[str, type[Warning]]] = []
    if not fit.a.any():
        message = (
            f"The tube of epsilon = {model.epsilon:g} holds every target, so there are no support "
            "vectors and every prediction is one number."
        )
        concerns.append((message, UserWarning))
    if report.near_duplicates:
        examined = min(np.count_nonzero(model.weights), SAMPLE_ROWS)
        message = (
            f"{report.near_duplicates} of {examined} rows examined have a near-duplicate. If they "
            "are repeats of one sample, the model may merely remember them, and its errors and "
            "intervals are too small for a new sample: pass groups, to leave repeats out together."
        )
        concerns.append((message, UserWarning))
    if report.stop_reason.startswith(("unfinished", "degenerate")):
        message = f"The search is {report.stop_reason}. This is the best model that it found."
        concerns.append((message, ConvergenceWarning))
    return concerns
