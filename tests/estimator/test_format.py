"""The model file. The fixtures of a released version are never written again."""

import pickle
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from loocore import AutoSVC, AutoSVR, datasets
from loocore.core.kernels import rbf
from loocore.estimator import landmarks, load, refitting, size
from tests.estimator.data import X, close, y

FOLDER = Path(__file__).parent / "version_2"
FOLDER_3 = Path(__file__).parent / "version_3"
RUNS = datasets.reaction(40)
YIELD = RUNS.pop("yield")
ROWS = X[:40]
GRADES = pd.qcut(y[:40], 3, labels=list("abc"))
DAYS = pd.Timestamp("2020-01-01") + pd.to_timedelta((100 * ROWS[:, 0]).round(), unit="D")
CALENDAR = pd.DataFrame(
    {
        "day": DAYS,
        "logged": DAYS[::-1].tz_localize("UTC"),
        "took": pd.to_timedelta((60 * ROWS[:, 1] + 200).round(), unit="min"),
        "dry": ROWS[:, 2] > 0,
    }
)
#: For each kind of model: the estimator, X, y and what else ``fit`` takes
KINDS = {
    "blend": (AutoSVR(), RUNS, np.exp(YIELD / 25), {}),
    "l1": (AutoSVR(loss="l1"), ROWS, y[:40], {"sample_weight": np.arange(40) % 3}),
    "targets": (AutoSVR(machines=1), ROWS, np.c_[y, -y][:40], {"groups": np.arange(40) // 2}),
    "small": (AutoSVR(max_support=8), ROWS, y[:40], {}),
    "large": (AutoSVR(), X[:80], y[:80], {}),
    "tanimoto": (AutoSVR(kernel="tanimoto"), abs(ROWS), y[:40], {}),
    "precomputed": (AutoSVR(kernel="precomputed"), rbf(ROWS, 1.0), y[:40], {}),
    "two_classes": (AutoSVC(class_weight={True: 2}), RUNS, YIELD > 40, {}),
    "classes": (AutoSVC(machines=1), ROWS, GRADES.as_unordered(), {}),
}
#: The same for the kinds that version 3 brought
KINDS_3 = KINDS | {
    "ordered": (AutoSVC(pos_label="c", threshold=0.2), ROWS, GRADES, {}),
    "repeats": (
        AutoSVR(bounds=(-3, None)),
        ROWS[np.arange(40) // 2],
        y[np.arange(40) // 2] + y[40:80] / 10,
        {},
    ),
    "spectra": (AutoSVR(), *datasets.spectra(20, seed=0, outliers=0), {}),
    "tube": (AutoSVR(epsilon=0.1, n_jobs=2), ROWS, y[:40], {}),
    "single": (AutoSVR(machines=1), ROWS, y[:40], {}),
    "calendar": (AutoSVR(), CALENDAR, y[:40], {}),
    "blended_classes": (AutoSVC(), ROWS, GRADES.as_unordered(), {}),
    "small_classes": (AutoSVC(max_support=8), ROWS, y[:40] > 0.5, {}),
    "large_classes": (AutoSVC(), X[:80], y[:80] > 0.5, {}),
}
FROZEN = [(FOLDER, kind) for kind in KINDS] + [(FOLDER_3, kind) for kind in KINDS_3]


def answers(model, rows):
    """Return all that a file must keep."""
    if isinstance(model, AutoSVC):
        return [model.predict_proba(rows), model.loo_probabilities_, model.C_]
    return [model.predict(rows), model.loo_predictions_, model.C_]


def save(kind, path, monkeypatch):
    monkeypatch.setattr(size, "EXACT_ROWS", 60)
    monkeypatch.setattr(landmarks, "LANDMARKS", 30)
    model, rows, target, more = KINDS_3[kind]
    model.fit(rows, target, **more).save(path)


@pytest.mark.parametrize(("folder", "kind"), FROZEN)
def test_a_frozen_file_gives_the_answers_that_were_saved_beside_it(folder, kind):
    model = load(folder / f"{kind}.model")
    then = np.load(folder / f"{kind}.npz").values()
    for now, saved in zip(answers(model, KINDS_3[kind][1]), then, strict=True):
        close(now, saved, 1e-9)  # another machine may round differently
    assert "expected" in model.summary()


@pytest.mark.parametrize("kind", KINDS_3)
def test_a_pickle_stays_small_and_keeps_its_folds(kind, tmp_path, monkeypatch):
    save(kind, tmp_path / "model", monkeypatch)
    model, rows, _, _ = KINDS_3[kind]
    summary = model.summary()
    if isinstance(model, AutoSVR):
        intervals = model.predict_interval(rows)
    if kind in ("blend", "large", "classes"):
        model.effects()
        model.report(tmp_path / "report.html")
    content = pickle.dumps(model)
    assert len(content) <= 2 * (tmp_path / "model").stat().st_size

    monkeypatch.delattr(refitting, "afresh")
    again = pickle.loads(pickle.dumps(pickle.loads(content)))
    assert again.summary() == summary
    for now, then in zip(answers(again, rows), answers(model, rows)):
        close(now, then, 0)
    if isinstance(model, AutoSVR):
        close(again.predict_interval(rows), intervals, 0)


def test_pickling_runs_no_folds_and_keeps_parameters_that_no_file_can(monkeypatch):
    model = AutoSVR(machines=1, max_seconds=Fraction(600)).fit(ROWS, y[:40])
    with monkeypatch.context() as patch:
        patch.delattr(refitting, "afresh")
        again = pickle.loads(pickle.dumps(model))
    assert again.get_params() == model.get_params()
    assert again.facts()[0].is_tuned_afresh
    assert again.summary() == model.summary()


def test_a_frozen_file_goes_on_reading_its_cells_and_keeps_its_errors():
    """It was fitted with uneven weights, on levels that would now be merged or be missing."""
    then = dict(np.load(FOLDER / "kinds.npz"))
    rows = pd.DataFrame({name: then[name] for name in ("dry", "day", "took", "grade")})
    seconds = rows.assign(day=rows["day"].map(pd.Timestamp.timestamp), dry=1.0 * rows["dry"])
    model = load(FOLDER / "kinds.model")
    for table in (rows, seconds.assign(took=rows["took"].dt.total_seconds())):
        close(model.predict(table), then["predict"], 1e-9)
    for name in ("loo_rmse_", "expected_rmse_"):
        close(getattr(model, name), then[name], 1e-9)


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_comes_back_from_todays_file(kind, tmp_path, monkeypatch):
    save(kind, tmp_path / "new", monkeypatch)
    old = load(FOLDER / f"{kind}.model")
    old.save(tmp_path / "old")
    for model, name in [(KINDS[kind][0], "new"), (old, "old")]:
        again = load(tmp_path / name)
        for now, then in zip(answers(again, KINDS[kind][1]), answers(model, KINDS[kind][1])):
            close(now, then, 0)
        assert again.summary() == model.summary()
        assert ("needs a refit" in again.summary()) == (name == "old")


@pytest.mark.parametrize("path", [FOLDER / "blend.model", None], ids=["version 2", "today"])
def test_an_array_that_was_shortened_is_found(path, tmp_path, monkeypatch):
    if path is None:
        save("blend", path := tmp_path / "whole", monkeypatch)
    whole = dict(np.load(path))
    arrays = [name for name, array in whole.items() if array.ndim and "search" not in name]
    assert len(arrays) > 30
    for name in arrays:
        for short in {len(whole[name]) - 1, 1} - {len(whole[name])}:  # one would broadcast
            np.savez(tmp_path / "short.npz", **whole | {name: whole[name][:short]})
            with pytest.raises(ValueError, match="damaged"):
                load(tmp_path / "short.npz")


@pytest.mark.parametrize("kind", [b'"kind": "features"', b'"kind": "linear"', b'"form": "linear"'])
def test_an_unknown_view_link_or_term_is_an_error(kind, tmp_path):
    whole = dict(np.load(FOLDER / "blend.model"))
    tree = whole["loocore"].item().replace(kind, kind[:-1] + b'?"')
    np.savez(tmp_path / "odd.npz", **whole | {"loocore": tree})
    with pytest.raises(ValueError, match="damaged"):
        load(tmp_path / "odd.npz")
