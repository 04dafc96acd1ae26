"""The fit command: its report, its options, and what it leaves on the disk."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from loocore import AutoSVR, datasets
from loocore.cli import main
from loocore.estimator import progress
from loocore.estimator.kernels import NAMES
from tests.cli.tables import QUICK, as_text, changed, runs, save, training, with_column

ROWS = runs()
FIT = ["fit", "data.csv", "--target", "yield", "-o", "out.model"]


def test_the_report_is_the_estimators_with_groups_and_weights(run):
    weights, groups = [1, 2, 0] * 8, [row[1] for row in ROWS[1:]]
    rows = with_column(changed(ROWS, 4, "yield", 1e6), "w", weights)
    read = training(rows, ignore=["w"])
    save("A title\n" + as_text(rows))
    report = json.loads(run(*FIT, "--json", "--groups", "date", "--weights", "w").out)

    svr = AutoSVR().fit(read.X, read.y, sample_weight=weights, groups=groups)
    assert report["leave_one_out"] == {
        "rmse": svr.loo_rmse_,
        "mae": svr.loo_mae_,
        "q2": svr.loo_q2_,
    }
    assert report["expected"]["rmse"] == pytest.approx(svr.expected_rmse_)
    assert report["machines"] == svr.facts()[0].machines
    assert (report["rows"], report["groups"], report["parameters"]["C"]) == (24, 12, svr.C_)
    repeated = np.repeat(read.y, weights)
    assert report["predicting_the_mean"]["rmse"] == pytest.approx(repeated.std(ddof=0))
    assert report["relevance"]["solvent"] == pytest.approx(svr.feature_relevance_[2])
    errors = np.abs(read.y - svr.cv_predictions_) * np.sign(weights)
    assert [row["line"] for row in report["worst_rows"]] == list(np.argsort(-errors)[:5] + 3)


def test_the_report_fits_a_screen_and_names_the_outlier(run):
    rows = changed(ROWS, 9, "yield", 40.0)
    for k in range(40):
        rows = with_column(rows, f"idle input {k}", [0.5] * 24)
    save(rows)
    lines = run(*FIT).out.splitlines()
    assert len(lines) <= 24
    assert max(map(len, lines)) <= 80
    assert "left out            sample (names the rows), date (dates or times)" in lines
    assert any(line.startswith("worst predicted     line 9: 40,") for line in lines)


def test_the_report_leads_with_the_expected_error(run):
    save(ROWS)
    first = run(*FIT, "--machines", 1).out.splitlines()[0]
    svr = AutoSVR.load("out.model")
    assert first.split()[:3] == ["expected", "RMSE", f"{svr.expected_rmse_:.4g},"]
    assert svr.get_params() == AutoSVR(machines=1).get_params()


def test_a_model_with_no_skill_says_so_first(run):
    save([["x", "yield"], *([i // 2 + 0.5, i % 2 + i / 1e4] for i in range(48))])
    assert run(*FIT, *QUICK).out.startswith("no skill")
    assert json.loads(run(*FIT, *QUICK, "--json").out)["has_skill"] is False


def test_the_json_names_repeats_and_wild_cells_by_their_lines(run):
    save(changed([*ROWS, ROWS[1]], 5, "temp °C", -9999))
    report = json.loads(run(*FIT, *QUICK, "--ignore", "sample", "--json").out)
    assert report["repeats"] == ["lines 2, 26"]
    assert report["wild_cells"] == ["temp °C = -9999 in line 5"]


def test_rows_in_an_order_get_the_error_on_later_rows(run):
    t = np.linspace(0, 5, 40)
    save([["a", "b", "yield"], *np.c_[np.cos(t), np.sin(t), t].tolist()])
    report = json.loads(run(*FIT, *QUICK, "--json").out)
    assert report["later_rows"] == {"rmse": AutoSVR.load("out.model").later_rmse_}


def test_max_support_limits_the_model(run):
    save(ROWS)
    report = json.loads(run(*FIT, *QUICK, "--max-support", 6, "--json").out)
    assert report["support_vectors"] == AutoSVR.load("out.model").n_support_ <= 6


def test_settings_reach_the_estimator(run):
    save(ROWS)
    options = "--kernel rbf --widths shared --loss l1 -C 3 --sigma2 2 --epsilon 0 --max-seconds 99"
    run(*FIT, *options.split(), "--no-standardize")
    wanted = AutoSVR(3, 2, 0, "rbf", "shared", "l1", standardize=False, max_seconds=99)
    assert AutoSVR.load("out.model").get_params() == wanted.get_params()


def test_every_kernel_of_a_table_is_offered(refused):
    save(ROWS)
    offered = refused(*FIT, "--kernel", "precomputed").strip().partition("one of ")[2]
    assert set(offered.removesuffix(".").split(", ")) == {"auto", *NAMES} - {"precomputed"}


@pytest.mark.parametrize("option", ["--kernel=tanimoto", "--kernel=linear", "--widths=per_feature"])
def test_reports_on_models_with_no_width_or_many(run, option):
    bits = np.random.default_rng(0).integers(2, size=(16, 5)).tolist()
    save([[*"abcde", "same", "yield"], *([*row, 0, sum(row[:3]) + 0.5] for row in bits)])
    assert "RMSE" in run(*FIT, option).out
    widths = json.loads(run(*FIT, option, "--json").out)["parameters"]["sigma2"]
    assert widths is None if "kernel" in option else list(widths) == [*"abcde", "same"]


def test_warnings_are_plain_lines_and_are_in_the_json(run):
    save("x,yield\n" + "".join(f"{i}.5,7\n" for i in range(9)))
    result = run(*FIT, "--json")
    report = json.loads(result.out, parse_constant=pytest.fail)
    (warning,) = report["warnings"]
    assert "constant" in warning
    assert result.err == f"Warning: {warning}\n"
    assert report["leave_one_out"]["q2"] is None
    assert "constant, at 7" in run(*FIT).out


@pytest.mark.parametrize("terminal", [False, True])
def test_progress_is_shown_on_a_terminal_only(run, monkeypatch, terminal):
    save(ROWS)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    monkeypatch.setattr(progress, "DELAY", 0)
    assert bool(run(*FIT).err) == terminal


def test_the_number_of_threads_is_saved_or_refused(run, refused):
    save(ROWS)
    run(*FIT, *QUICK, "--jobs", 3)
    assert AutoSVR.load(FIT[-1]).n_jobs == 3
    assert "n_jobs must be" in refused(*FIT, "--jobs", 0)


def test_names_stay_text(run):
    name = r'$\nonsense{$ <b>"'
    save(changed(changed(ROWS, 1, "pressure", name), 1, "sample", "\x1b[2Jsample"))
    assert json.loads(run(*FIT, "--json", "--plot", "fit.svg").out)["columns"]["numbers"][1] == name
    assert "nonsense" in (figure := Path("fit.svg").read_text(encoding="utf-8"))
    assert "<b>" not in figure
    assert r"\x1b[2Jsample" in run(*FIT).out


@pytest.mark.usefixtures("no_fit")
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-o data.csv", "would overwrite data.csv"),
        ("-o link", "would overwrite data.csv"),
        ("-o other.csv", "name of a table"),
        ("-o missing/out.model", "no folder missing"),
        ("-o .", "directory"),
        ("--plot missing/fit.png", "no folder missing"),
        ("--plot fit.doc", ".png"),
        ("--plot same.png -o same.png", "would overwrite"),
        ("--kernel cubic", "'cubic' is not one of"),
        ("--encoding klingon", "unknown encoding"),
        ("--machines 2", "--machines"),
        ("--max-support 0", "--max-support"),
        ("--targte y", "--target"),
    ],
)
def test_bad_options_are_refused_before_the_fit(refused, options, message):
    Path("link").hardlink_to(save(ROWS))
    assert message in refused(*FIT, *options.split())
    assert Path("data.csv").read_text(encoding="utf-8") == as_text(ROWS)


def test_the_estimators_errors_are_one_line(refused):
    save("x,yield\n1.5,2\n2.5,4\n")
    assert "Too few rows" in refused(*FIT)


@pytest.mark.parametrize(
    ("step", "error", "status"),
    [
        ("loocore.estimator.fitting.fit", KeyboardInterrupt(), 130),
        ("loocore.estimator.fitting.fit", MemoryError(), 1),
        ("os.fsync", KeyboardInterrupt(), 130),
        ("os.fsync", OSError(28, "No space left on device"), 1),
    ],
)
def test_a_failure_leaves_the_old_output(monkeypatch, capsys, model, step, error, status):
    def fail(*_, **__):
        raise error

    save(ROWS)
    old = [save("old", name) for name in ("out.model", "out.csv")]
    monkeypatch.setattr(step, fail)
    assert main(FIT) == status
    assert len(capsys.readouterr().err.strip().splitlines()) == 1
    if step == "os.fsync":
        assert main(["predict", str(model), "data.csv", "-o", "out.csv"]) == status
    assert [path.read_text() for path in old] == ["old", "old"]
    assert {path.name for path in Path().iterdir()} == {"data.csv", "out.model", "out.csv"}


def test_sigterm_during_a_save_leaves_nothing_behind(monkeypatch):
    save(ROWS)
    before = signal.getsignal(signal.SIGTERM)
    monkeypatch.setattr("os.fsync", lambda _: signal.raise_signal(signal.SIGTERM))
    with pytest.raises(SystemExit, match="143"):
        main(FIT)
    assert [path.name for path in Path().iterdir()] == ["data.csv"]
    assert signal.getsignal(signal.SIGTERM) == before


def test_an_untidy_table_fits_with_no_option(run):
    frame = datasets.reaction(50)
    frame.loc[[3, 7], "yield"] = None
    save(frame.to_csv())
    report = json.loads(run(*FIT, "--json").out)
    assert report["columns"]["categories"]["catalyst"] == ["Ni", "None", "Pd"]
    assert report["columns"]["left_out"] == {"column 1": "numbers the rows"}
    gaps = frame.dropna(subset="yield").isna().sum()
    assert report["gaps"] == gaps[gaps > 0].to_dict()
    assert (report["rows"], report["skipped_lines"]) == (48, [5, 9])


def test_help_does_not_wait_for_numpy():
    script = """if True:
        import sys
        sys.modules.update(numpy=None, sklearn=None, pandas=None, python_calamine=None)
        from loocore.cli import main
        sys.exit(main(["--help"]) or main(["fit", "--help"]) or main(["predict", "--help"]))
    """
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert "--coverage" in result.stdout


def test_bounds_are_saved_with_the_model(run):
    save(as_text(ROWS))
    run(*FIT, "--bounds", "-inf", "1000")
    assert AutoSVR.load("out.model").state_.models[0].predictor.bounds == (-np.inf, 1000)
