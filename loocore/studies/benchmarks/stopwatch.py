"""Time one row of :mod:`.speed`, and print each method's seconds as JSON."""

__all__ = ["measure"]

import json
import os
import subprocess
import sys
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import loocore
from loocore import datasets
from loocore.studies.benchmarks import baseline, peers, timing
from loocore.studies.benchmarks.trial import BASELINE, WORKING
from loocore.studies.runner import Row

Work = Callable[[], object]

_TRIES = 5  # at most, of which the quickest counts
_ENOUGH = 2.5  # seconds, after which a method is not tried again
_REST = 0.1  # seconds, in which the last method's idle threads stop spinning
_CALLS = 200  # of a prediction of one row, which is too quick to time alone
_NEW_ROWS = 50_000
_GROUPS = 20
_LEVELS = 400


def measure(work: str, rows: int, dataset: str) -> Row:
    """Return the seconds of each method that can do the work."""
    X, y = _table(dataset, rows)
    packages = {WORKING: loocore, BASELINE: baseline.release(BASELINE)}
    if work == "against the grid":
        models = {name: package.AutoSVR(machines=1) for name, package in packages.items()}
        models["grid"] = peers.make("grid", X)
        with threadpool_limits(1):
            return {
                name: timing.seconds(partial(model.fit, X, y), 1 if name == "grid" else _TRIES)
                for name, model in models.items()
            }
    if work.startswith("loocore"):
        with TemporaryDirectory() as folder:
            X.assign(result=y).to_csv(Path(folder, "runs.csv"), index=False)
            return _race({name: _command(work, own, folder) for name, own in packages.items()})

    for package in packages.values():  # so that no method's time includes its imports
        package.AutoSVR().fit(*datasets.friedman(20, seed=0)).summary()
    if "predict" in work or "intervals" in work:
        seconds = _race(_predictions(work, X, y, packages))
        return {name: own / (_CALLS if "one row" in work else 1) for name, own in seconds.items()}
    return _race(_fits(work, X, y, packages))


def _table(dataset: str, rows: int) -> tuple[pd.DataFrame, Any]:
    if dataset == "friedman":
        inputs, target = datasets.friedman(rows, seed=0)
        return pd.DataFrame(inputs).rename(columns=str), target
    if dataset == "reaction":
        runs = datasets.reaction(rows)
        return runs.drop(columns="yield"), runs["yield"].to_numpy()
    X, y = datasets.table(dataset)
    chosen = np.random.default_rng(0).permutation(np.flatnonzero(y.notna()))[:rows]
    return X.iloc[chosen].reset_index(drop=True), np.asarray(y)[chosen]


def _fits(work: str, X: Any, y: Any, packages: dict[str, ModuleType]) -> dict[str, Work]:
    """Return each method's fit, with its first summary if it has one."""
    rng = np.random.default_rng(0)
    groups = None
    if work in ("in 20 groups", "with 400 levels"):  # each label has an effect of its own
        count = _GROUPS if "groups" in work else _LEVELS
        labels = rng.permutation(len(y)) % count
        y = y + rng.normal(0, y.std() / 2, count)[labels]
        if "groups" in work:
            groups = labels
        else:
            X = X.assign(lot=pd.Categorical(labels.astype(str)))
    is_classifier = work == "classifier"
    if is_classifier and y.dtype == float:
        y = y > 0
    options = {"machines": 1} if work == "one machine" else {}

    def ours(package: ModuleType, **more: Any) -> None:
        model = (package.AutoSVC if is_classifier else package.AutoSVR)(**options, **more)
        model.fit(X, y, groups=groups).summary()

    fits: dict[str, Work] = {name: partial(ours, package) for name, package in packages.items()}
    fits["one thread"] = partial(ours, loocore, n_jobs=1)
    return fits | {"catboost": lambda: _catboost(X, is_classifier).fit(X, y)}


def _predictions(work: str, X: Any, y: Any, packages: dict[str, ModuleType]) -> dict[str, Work]:
    """Return each method's prediction, by a model that is fitted and has predicted before."""
    models = {name: package.AutoSVR() for name, package in packages.items()}
    models["one thread"] = loocore.AutoSVR(n_jobs=1)
    method = "predict_interval" if "intervals" in work else "predict"
    if method == "predict":
        models["catboost"] = _catboost(X, is_classifier=False)
    new, calls = (X[:1], _CALLS) if "one row" in work else (X.sample(_NEW_ROWS, replace=True), 1)

    def predict(model: Any) -> None:
        for _ in range(calls):
            getattr(model, method)(new)

    for model in models.values():
        getattr(model.fit(X, y), method)(X)
    return {name: partial(predict, model) for name, model in models.items()}


def _catboost(X: Any, is_classifier: bool) -> Any:
    model = (peers.classifier if is_classifier else peers.make)("catboost", X)
    model[-1].set_params(thread_count=-1)
    return model


def _command(work: str, package: ModuleType, folder: str) -> Work:
    """Return a run of one package's command, whose model file and compiled modules are ready."""
    name = package.__name__
    start = [sys.executable, "-c", f"import sys, {name}.cli; sys.exit({name}.cli.main())"]
    fit = ["fit", "runs.csv", "--target", "result", "-o", f"{name}.model"]
    predict = ["predict", f"{name}.model", "runs.csv", "-o", "predicted.csv"]
    found = os.environ | {"PYTHONPATH": str(Path(package.__path__[0]).parent)}
    run = partial(subprocess.run, cwd=folder, env=found, check=True, capture_output=True)
    run([*start, *fit])
    return partial(run, [*start, *(fit if work.endswith("fit") else predict)])


def _race(methods: dict[str, Work]) -> Row:
    """Let the methods take turns, and return each one's quickest wall time."""
    times: dict[str, list[float]] = {name: [] for name in methods}
    for _ in range(_TRIES):
        for name, work in methods.items():
            if sum(times[name]) < _ENOUGH:
                time.sleep(_REST)
                start = time.perf_counter()
                work()
                times[name].append(time.perf_counter() - start)
    return {name: min(own) for name, own in times.items()}


if __name__ == "__main__":
    with warnings.catch_warnings(action="ignore"):
        print(json.dumps(measure(**json.loads(sys.argv[1]))))
