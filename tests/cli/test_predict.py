"""The predict command: every row comes back, in order and as it was."""

import io
import os
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from loocore import AutoSVR, datasets
from tests.cli.tables import (
    HEADER,
    as_text,
    as_xlsx,
    base,
    changed,
    parsed,
    runs,
    save,
    training,
    with_column,
)

ROWS = runs()
ADDED = ["prediction", "lower", "upper", "in_domain"]


@pytest.fixture
def predict(model, run):
    return lambda content, *options: run("predict", model, save(content), *options)


def column(result, name="prediction"):
    return [row[name] for row in parsed(result.out)]


def test_the_new_columns_are_the_estimators(model, predict):
    rows = changed(ROWS, 5, "pressure", 1e6)
    svr, X = AutoSVR.load(model), training(rows).X
    result = predict(rows, "--coverage", 0.8)
    wanted = [svr.predict(X), *svr.predict_interval(X, 0.8)]
    assert_array_equal(np.array([column(result, name) for name in ADDED[:3]], float), wanted)
    assert column(result, "in_domain") == ["true"] * 3 + ["false"] + ["true"] * 20
    assert "Line 5, column 'pressure': 1000000 is unlike the values in training" in result.err


def test_rows_come_back_as_they_were(predict):
    notes = ["007", "1.50", ' a "b", c ', "two\r\nlines", "", "NaN", "-1e-3", "-"] * 3
    rows = with_column(ROWS, "note", notes)
    table = parsed(predict(rows).out)
    assert list(table[0]) == [*HEADER, "note", *ADDED]
    assert [list(row.values())[:7] for row in table] == [list(map(str, row)) for row in rows[1:]]


def test_the_target_and_the_columns_left_out_are_not_needed(predict):
    wanted = column(predict(ROWS))
    assert column(predict([row[2:5] for row in ROWS])) == wanted
    assert column(predict([HEADER, *([*row[:5], ""] for row in ROWS[1:])])) == wanted


def test_a_workbook_gives_what_its_csv_gives(predict):
    assert predict(as_xlsx(runs=ROWS[:4])).out == predict(ROWS[:4]).out


def test_the_output_keeps_semicolons_and_decimal_commas(predict):
    content = as_text(ROWS, lambda x: str(x).replace(".", ","), delimiter=";")
    table = parsed(predict(content).out, delimiter=";")
    assert table[0]["temp °C"] == "50,1"
    assert [r["prediction"] for r in table] == [x.replace(".", ",") for x in column(predict(ROWS))]


@pytest.mark.parametrize(("name", "separator"), [("out.csv", ","), ("out.tsv", "\t")])
def test_a_file_holds_what_the_screen_shows(predict, name, separator):
    assert predict(ROWS, "-o", name).out == ""
    content = Path(name).read_bytes().decode()
    assert content[0] == "\ufeff"
    assert parsed(content[1:], delimiter=separator) == parsed(predict(ROWS).out)


def test_formulas_are_made_text(predict):
    cells = ["=1+1", "+A1", "-A1", "@SUM(A1)", " =A1", "\t=A1"]
    table = parsed(predict(with_column(ROWS[:7], "=B2", cells)).out)
    assert [row["'=B2"] for row in table] == [f"'{cell}" for cell in cells]
    assert table[1]["temp °C"] == "-18.2"


def test_an_unseen_category_is_kept_and_flagged(predict):
    result = predict(changed(ROWS, 5, "solvent", "watr"))
    assert column(result, "in_domain") == ["true"] * 3 + ["false"] + ["true"] * 20
    assert "Line 5, column 'solvent'" in result.err
    assert "Did you mean 'water'?" in result.err
    assert result.err.count("Warning") == 1


def test_earlier_predictions_are_kept(predict):
    again = predict(predict(ROWS).out)
    assert column(again, "prediction_2") == column(again)
    assert "'prediction_2'" in again.err


def test_infinite_intervals_are_explained(predict):
    result = predict(ROWS, "--coverage", 0.99)
    assert set(column(result, "lower")) == {"-inf"}
    assert "too few rows" in result.err


def test_a_name_in_another_case_is_not_taken_from_another_column(run, refused):
    X, y = base(12, 0)
    save([["T", "t", "y"], *np.c_[X[:, :2], y].tolist()])
    run("fit", "data.csv", "--target", "y", "--ignore", "t", "-o", "m")
    assert "no column 'T'" in refused("predict", "m", save("t\n0.5\n"))
    assert column(run("predict", "m", save("T\n1\n\n2\n")), "T") == ["1", "", "2"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-o data.csv", "would overwrite"),
        ("-o copy.model", "would overwrite"),
        ("-o out.xlsx", "written as CSV"),
        ("-o out.ods", "written as CSV"),
        ("-o other.model", "written as CSV"),
        ("--coverage 90", "0<x<1"),
    ],
)
def test_bad_options(model, refused, options, message):
    copy = save(model.read_bytes(), "copy.model")
    assert message in refused("predict", copy, save(ROWS), *options.split())


def test_a_model_saved_from_python_needs_named_columns(run, refused):
    X, y = base(12, 0)
    frame = pd.DataFrame(X, columns=list("abc"))
    (svr := AutoSVR().fit(frame, y)).save("named")
    result = run("predict", "named", save(frame[list("cab")].to_csv(index=False)))
    assert_allclose(np.array(column(result), float), svr.predict(frame), rtol=0, atol=1e-12)
    assert result.err == ""
    AutoSVR().fit(X, y).save("bare")
    assert "named columns" in refused("predict", "bare", "data.csv")


def test_a_model_saved_from_python_reads_its_words_and_booleans(run):
    frame = datasets.reaction(30).assign(dry=[True, False] * 15, lot=[1, 2, None] * 10)
    X = frame.drop(columns="yield").astype({"lot": "category"})
    (svr := AutoSVR(C=10, sigma2=5).fit(X, frame["yield"])).save("named")
    result = run("predict", "named", save(frame.to_csv(index=False)))
    assert_allclose(np.array(column(result), float), svr.predict(X), rtol=1e-12)


def test_gaps_are_read_as_they_were_in_training(run):
    save(changed(changed(ROWS, 3, "pressure", -999), 4, "pressure", "<900"))
    options = ["--gap", "-999", "--below-limit", "half", "-C", 10, "--sigma2", 5]
    run("fit", "data.csv", "--target", "yield", "-o", "m", *options)
    found = column(run("predict", "m", "data.csv"))
    plain = save(changed(changed(ROWS, 3, "pressure", ""), 4, "pressure", 450))
    assert found == column(run("predict", "m", plain))


def test_a_model_of_a_file_with_no_header_predicts_every_row_of_another(run, refused):
    X, y = base(12, 0)
    rows = np.c_[X[:, :1], y, X[:, 1:]].tolist()
    run("fit", save(rows), "--no-header", "--target", 2, "--ignore", 4, "-o", "m")
    assert len(parsed(run("predict", "m", save([[1, 2, 3, 4], *rows])).out)) == 13
    assert "must be 4" in refused("predict", "m", save(X.tolist()))


def test_blocks_change_nothing(predict, monkeypatch):
    content = as_text(ROWS, lambda x: str(x).replace(".", ","), delimiter=";")
    whole = pd.read_csv(io.StringIO(predict(content).out), sep=";", decimal=",")
    monkeypatch.setattr("loocore.tables.files.opening.BLOCK_ROWS", 5)
    blocks = pd.read_csv(io.StringIO(predict(content).out), sep=";", decimal=",")
    pd.testing.assert_frame_equal(blocks, whole, rtol=1e-10)


def test_the_whole_file_says_whether_the_day_comes_first(run, refused, monkeypatch):
    days = pd.Series(pd.date_range("2024-03-05", periods=40))
    rng = np.random.default_rng(0)
    fitted = AutoSVR(machines=1).fit(days.to_frame("day"), np.arange(40) + rng.normal(size=40))
    fitted.save("m")
    monkeypatch.setattr("loocore.tables.files.opening.BLOCK_ROWS", 5)
    rows = [[day, 1] for day in days.dt.strftime("%d/%m/%Y")]  # the first block shows no order
    result = run("predict", "m", save([["day", "run"], *rows]))
    assert_allclose(np.array(column(result), float), fitted.predict(days.to_frame("day")))
    mixed = [["day", "run"], *[["13/03/2024", 1]] * 5, *[["03/14/2024", 1]] * 5]
    assert "the day or the month" in refused("predict", "m", save(mixed))


def test_a_late_fault_leaves_no_part_of_a_table(model, refused, monkeypatch):
    monkeypatch.setattr("loocore.tables.files.opening.BLOCK_ROWS", 5)
    assert "Line 24" in refused("predict", model, save(changed(ROWS, 24, "pressure", "high")))


def test_memory_does_not_grow_with_the_rows(model, run, monkeypatch):
    monkeypatch.setattr("loocore.tables.files.opening.BLOCK_ROWS", 240)
    monkeypatch.setattr("loocore.tables.files.delimited.SAMPLE", 10_000)
    monkeypatch.setattr("loocore.cli.predicting.CHUNK", 10_000)
    peaks = []
    for copies in (40, 160):
        data = save([HEADER, *ROWS[1:] * copies])
        tracemalloc.start()
        run("predict", model, data, "-o", "out.csv")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.5 * peaks[0]


def test_a_full_disk_is_an_error_even_if_stdout_is_unbuffered(model):
    script = """if True:
        import resource, sys
        import loocore.cli.predicting
        resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))
        sys.exit(loocore.cli.main())
    """
    command = [sys.executable, "-u", "-c", script, "predict", model, save(ROWS)]
    with Path("out.csv").open("wb") as out:
        result = subprocess.run(command, stdout=out, stderr=subprocess.PIPE, text=True)
    assert (result.returncode, result.stderr) == (1, "Error: File too large\n")


def test_a_closed_pipe_ends_quietly(model):
    reader, writer = os.pipe()
    os.close(reader)
    script = "import sys; from loocore.cli import main; sys.exit(main())"
    command = [sys.executable, "-c", script, "predict", model, save(ROWS)]
    result = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (result.returncode, result.stderr) == (1, b"")


def test_a_later_date_widens_the_interval_as_it_does_in_python(run):
    days = pd.date_range("2024", periods=70, name="day")
    x = np.random.default_rng(0).uniform(-1, 1, 70)
    table = pd.DataFrame({"x": x, "y": x * np.linspace(1, 5, 70)}, index=days)
    run("fit", save(table[:60].to_csv()), "--target", "y", "-C", 10, "--sigma2", 2, "-o", "m")
    dated, undated = (
        np.array(column(run("predict", "m", save(table[60:].to_csv(index=index))), "upper"), float)
        for index in (True, False)
    )
    assert (dated > undated).all()
    assert_allclose(dated, AutoSVR.load("m").predict_interval(table[60:].reset_index())[1])
