"""Threads: how many a call takes, that it leaves them as it found them, and that results agree."""

import os
import subprocess
import sys
import threading
import time
from unittest.mock import Mock

import joblib
import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from loocore import AutoSVC, AutoSVR
from loocore.estimator import blocks, landmarks, memory, refitting, size, threads
from loocore.estimator.objective import TuningObjective
from loocore.estimator.threads import BLAS_ROWS, FEWEST_ROWS, at_most, side_by_side
from tests.estimator.data import X, X_test, close, y

PATIENCE = 60  # seconds, after which a thread that never came is a failure and not a hang


def blas_threads():
    """Those of NumPy's and SciPy's copies. One that comes with cvxpy has no threads to set."""
    return {
        each["num_threads"] for each in threadpool_info() if each["prefix"] == "libscipy_openblas"
    }


@pytest.fixture(autouse=True)
def blas_has_three_threads():
    with threadpool_limits(3):
        yield


def test_a_fit_holds_blas_to_one_thread_and_then_restores_it(monkeypatch):
    during = set()
    evaluate = TuningObjective.__call__

    def watched(*arguments):
        during.update(blas_threads())
        return evaluate(*arguments)

    monkeypatch.setattr(TuningObjective, "__call__", watched)
    model = AutoSVR(machines=1).fit(X[:20], y[:20])
    assert model.expected_rmse_ > 0  # which runs the folds
    assert (during, blas_threads()) == ({1}, {3})
    with pytest.raises(ValueError, match="features"):
        model.predict(X[:, :2])
    assert blas_threads() == {3}


def test_calls_that_overlap_restore_what_the_first_found():
    has_begun, may_end = threading.Event(), threading.Event()

    def second():
        with at_most(2):
            has_begun.set()
            may_end.wait(PATIENCE)

    thread = threading.Thread(target=second)
    with at_most(2):
        thread.start()
        assert has_begun.wait(PATIENCE)
    may_end.set()
    thread.join()
    assert blas_threads() == {3}


def test_many_fits_at_once_leave_the_limit_as_it_was():
    script = """
from concurrent.futures import ThreadPoolExecutor
from threadpoolctl import threadpool_info
from loocore import AutoSVR, datasets
before = threadpool_info()
fit = lambda rows: AutoSVR(machines=1).fit(*datasets.friedman(rows, seed=0))
list(ThreadPoolExecutor(3).map(fit, [20, 300, 30, 100, 260, 40] * 2))
assert threadpool_info() == before
"""
    unlimited = {name: value for name, value in os.environ.items() if "NUM_THREADS" not in name}
    subprocess.run([sys.executable, "-c", script], env=unlimited, check=True)


@pytest.mark.parametrize(
    ("n_jobs", "count"), [(None, 3), (1, 1), (5, 5), (-1, 8), (-2, 7), (-20, 1)]
)
def test_n_jobs_counts_as_in_joblib_but_defaults_to_the_threads_of_blas(monkeypatch, n_jobs, count):
    monkeypatch.setattr(joblib, "cpu_count", lambda: 8)
    with at_most(n_jobs):
        assert threads.count() == count
    with joblib.parallel_config(n_jobs=4), at_most(n_jobs):
        assert threads.count() == (4 if n_jobs is None else count)


@pytest.mark.parametrize("n_jobs", [0, 1.5, "all"])
def test_a_wrong_n_jobs_is_named(n_jobs):
    with pytest.raises(ValueError, match="n_jobs must be"):
        AutoSVR(n_jobs=n_jobs).fit(X, y)


def test_only_work_on_enough_rows_goes_side_by_side():
    both = threading.Barrier(2, timeout=PATIENCE)
    with at_most(2):
        assert sorted(side_by_side(lambda _: both.wait(), "ab", FEWEST_ROWS)) == [0, 1]
        used = side_by_side(lambda _: threading.get_ident(), range(50), FEWEST_ROWS - 1)
    assert set(used) == {threading.get_ident()}


@pytest.mark.parametrize(
    ("n_jobs", "rows", "count"), [(3, BLAS_ROWS, 3), (2, BLAS_ROWS, 1), (3, BLAS_ROWS - 1, 1)]
)
def test_blas_gets_its_threads_for_large_algebra_that_runs_alone(n_jobs, rows, count):
    def during(_):
        with threads.large_algebra(rows):
            return blas_threads()

    with at_most(n_jobs):
        assert (during(None), blas_threads()) == ({count}, {1})
        assert side_by_side(during, "ab", rows) == [{1}, {1}]


def test_work_may_hand_out_more_and_its_errors_reach_the_caller():
    def row(k):
        return side_by_side(lambda j: k // j, range(1, 4), FEWEST_ROWS)

    with at_most(2):
        assert side_by_side(row, range(9), FEWEST_ROWS) == [[k, k // 2, k // 3] for k in range(9)]
        with pytest.raises(ZeroDivisionError):
            side_by_side(lambda k: 1 / k, [3, 2, 0, 1], FEWEST_ROWS)


def test_an_interrupt_ends_the_work_in_the_other_threads_at_its_next_step():
    has_begun = threading.Event()
    steps = []

    def work(is_interrupted):
        if is_interrupted:
            assert has_begun.wait(PATIENCE)
            raise KeyboardInterrupt
        for _ in range(100 * PATIENCE):
            has_begun.set()
            steps.extend(side_by_side(time.sleep, [0.01], rows=1))

    with pytest.raises(KeyboardInterrupt), at_most(2):
        side_by_side(work, [True, False], FEWEST_ROWS)
    assert len(steps) < 100 * PATIENCE


@pytest.mark.parametrize(("room", "count"), [(1, 1), (2, 2), (9, 3)])
def test_no_more_fits_run_at_once_than_memory_holds(monkeypatch, room, count):
    seen = set()
    evaluate = TuningObjective.__call__
    monkeypatch.setattr(memory, "require", lambda *_: room)
    monkeypatch.setattr(
        TuningObjective, "__call__", lambda *given: seen.add(threads.count()) or evaluate(*given)
    )
    AutoSVR(machines=1).fit(X[:20], y[:20])
    assert seen == {count}


@pytest.mark.parametrize("kind", ["blend", "targets", "classes", "landmarks"])
def test_results_do_not_depend_on_the_threads(monkeypatch, kind):
    monkeypatch.setattr(threads, "FEWEST_ROWS", 2)
    monkeypatch.setattr(blocks, "BLOCK_ROWS", 30)
    monkeypatch.setattr(memory, "_BLOCK", 20_000)
    if kind == "landmarks":
        monkeypatch.setattr(size, "EXACT_ROWS", 40)
        monkeypatch.setattr(landmarks, "LANDMARKS", 20)
    target = {"targets": np.c_[y, X[:, 0] * y], "classes": np.digitize(y, [0.3, 1])}.get(kind, y)
    estimator = AutoSVC if kind == "classes" else AutoSVR
    one, many = (estimator(n_jobs=n_jobs).fit(X[:60], target[:60]) for n_jobs in (1, 4))
    method = "predict_proba" if kind == "classes" else "predict_interval"
    close(getattr(one, method)(X_test), getattr(many, method)(X_test), 1e-9)
    assert one.summary() == many.summary()
    assert one.state_.models[0].history.stages == many.state_.models[0].history.stages


def test_the_first_intervals_of_many_rows_run_the_folds_once(monkeypatch):
    model = AutoSVR(machines=1, n_jobs=4).fit(X[:30], y[:30])
    monkeypatch.setattr(threads, "FEWEST_ROWS", 2)
    monkeypatch.setattr(memory, "_BLOCK", 10_000)
    monkeypatch.setattr(refitting, "afresh", Mock(wraps=refitting.afresh))
    model.predict_interval(X_test)
    assert refitting.afresh.call_count == 1
