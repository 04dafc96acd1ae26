"""The line of progress: when it appears, and what it counts."""

import os
import re
import sys
import threading

import pytest

from loocore import AutoSVR
from loocore.estimator import memory, progress
from tests.estimator.data import X, X_test, y


@pytest.mark.parametrize(
    ("verbose", "is_terminal", "delay", "is_shown"),
    [
        ("auto", True, 0, True),
        ("auto", True, float("inf"), False),
        ("auto", False, 0, False),
        (False, True, 0, False),
        (True, False, float("inf"), True),
    ],
)
def test_it_appears_if_asked_or_if_slow_on_a_terminal(
    monkeypatch, capsys, verbose, is_terminal, delay, is_shown
):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    monkeypatch.setattr(progress, "DELAY", delay)
    AutoSVR(verbose=verbose).fit(X[:20], y[:20])
    out, err = capsys.readouterr()
    assert (out, "left-out MAE" in err, bool(err)) == ("", is_shown, is_shown)


def test_it_follows_a_fit_its_folds_and_a_long_prediction(monkeypatch, capsys):
    model = AutoSVR(verbose=True).fit(X[:40], y[:40])
    assert f"{model.evaluations_ + len(model.machines_)} steps" in capsys.readouterr().err
    model.summary()
    assert "cross-validation" in capsys.readouterr().err
    model.predict(X_test)
    assert not capsys.readouterr().err
    monkeypatch.setattr(memory, "_BLOCK", 10_000)
    model.predict(X_test)
    assert "of 1,000 rows" in capsys.readouterr().err


def test_it_appears_during_work_that_reports_no_step(monkeypatch):
    has_appeared = threading.Event()
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setattr(sys.stderr, "write", lambda text: "reading" in text and has_appeared.set())
    monkeypatch.setattr(progress, "DELAY", 0)
    with progress.shown("reading", "auto"):
        assert has_appeared.wait(60)


def test_a_terminal_of_unknown_size_shows_it_and_it_makes_way_for_other_text(monkeypatch):
    screen, end = os.openpty()
    with os.fdopen(end, "w") as terminal:
        monkeypatch.setattr(sys, "stderr", terminal)
        monkeypatch.setattr(progress, "DELAY", 0)
        with progress.shown("fit", "auto"):
            progress.step("first")
            progress.clear()
            print("Warning", file=terminal, flush=True)
        seen = b""
        while b"Warning" not in seen:
            seen += os.read(screen, 10_000)
    os.close(screen)
    assert re.search(rb"1 steps, first\r +\rWarning", seen)
