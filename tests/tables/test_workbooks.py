"""Merged cells, durations, total rows and the choice of a sheet."""

import sys
from datetime import datetime, timedelta
from pathlib import Path

import pandas as pd
import pytest
import xlsxwriter

from loocore import read_table
from loocore.tables.files.isolation import isolated

pytestmark = pytest.mark.filterwarnings("error")

FILES = Path(__file__).parent / "files"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "runs.xlsx"


@pytest.mark.parametrize("name", ["merged.ods", "merged.xlsx"])
def test_merged_cells_and_long_durations_are_alike_in_both_formats(name):
    """LibreOffice saved both. The table starts at C5, after rows and columns that ods repeats."""
    table = read_table(FILES / name, sheet="runs")
    spans = [timedelta(hours=hours) for hours in (1.5, 24, 26.25, 1452, 2000)]
    assert table.index.tolist() == [6, 7, 8, 9, 10]
    assert table.to_dict("list") == {
        "solvent": ["water", "water", "water", "oil", "oil"],
        "elapsed": spans,  # [h]:mm:ss
        "clock": spans,  # h:mm
        "offset": [-span for span in spans],
        "yield": [3, 1, 4, 1, 5],
    }
    assert read_table(FILES / name, sheet="other")["lot"].tolist() == ["a", "a"]


def test_hours_past_24_are_durations_in_xls_too_unless_real_dates_stand_beside_them():
    table = read_table(FILES / "clock.xls")
    assert table["clock"].tolist() == [timedelta(hours=hours) for hours in (1.5, 24, 26.25, 1415)]
    assert table["day"].tolist() == [datetime(1900, 1, 1), *[datetime(1900, 2, 28)] * 3]


def formatted(path, days, code, **options):
    """Read a column of numbers that have a format."""
    with xlsxwriter.Workbook(path, options) as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "time")
        sheet.write_column("A2", days, book.add_format({"num_format": code}))
    return read_table(path)["time"].tolist()


@pytest.mark.parametrize("date_1904", [False, True])
@pytest.mark.parametrize("code", [20, 45, "hh:mm:ss", "mm:ss.0", "[$-409]h:mm AM/PM;@", "[h]:mm"])
def test_a_time_past_24_hours_is_a_duration(path, code, date_1904):
    days = [0.5, 1 - 1e-15, 1.25, 60.5, -0.25, 9_999]
    assert formatted(path, days, code, date_1904=date_1904) == list(map(timedelta, days))


@pytest.mark.parametrize("code", [22, "yyyy-mm-dd hh:mm", "h:mm d/m/yy"])
def test_a_date_in_1900_stays_a_date(path, code):
    assert formatted(path, [1.25, 2], code) == [datetime(1900, 1, 1, 6), datetime(1900, 1, 2)]


def test_a_date_that_shows_only_its_time_stays_a_date(path):
    dates = [datetime(1927, 5, 18), datetime(2023, 3, 15, 12)]
    assert formatted(path, [10_000, 45_000.5], "h:mm") == dates


def write_table(path, area, total_row):
    columns = [
        {"header": "x", "total_string": "Ergebnis"},
        {"header": "y", "total_function": "max"},
    ]
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet("empty")
        table = {"data": [[1, 2], [3, 4], [5, 7]], "columns": columns, "total_row": total_row}
        if not total_row:
            table["columns"] = [{"header": "x"}, {"header": "y"}]
        book.add_worksheet("runs").add_table(area, table)


def test_a_marked_total_row_is_passed_over_with_a_note(path):
    write_table(path, "B9:C13", total_row=True)
    with pytest.warns(UserWarning, match=r"total row.*: 13\."):
        assert read_table(path).to_dict("list") == {"x": [1, 3, 5], "y": [2, 4, 7]}


def test_a_table_without_a_total_row_keeps_its_last_row(path):
    write_table(path, "B9:C12", total_row=False)
    assert read_table(path).to_dict("list") == {"x": [1, 3, 5], "y": [2, 4, 7]}


def test_a_sheet_that_is_too_large_does_not_hide_the_one_with_the_names(path):
    with pd.ExcelWriter(path, engine="xlsxwriter") as writer:
        writer.book.add_worksheet("far").write("XFD1000000", 1)
        pd.DataFrame({"lot": ["a", "b"], "y": [1, 2]}).to_excel(writer, index=False)
    with pytest.warns(UserWarning, match="too large.*'far'"):
        assert read_table(path, category="lot")["y"].tolist() == [1, 2]
    assert read_table(path, sheet="Sheet1")["y"].tolist() == [1, 2]
    with pytest.raises(ValueError, match=r"'far'.*5,000,000 cells.*sheet="):
        read_table(path)  # nothing says that the other sheet is the one meant


def test_reading_a_workbook_imports_nothing_from_its_folder(tmp_path, monkeypatch):
    (tmp_path / "zipfile.py").write_text("raise SystemExit(1)")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.path", list(filter(None, sys.path)))
    assert len(read_table(FILES / "merged.ods", sheet="runs")) == 5


def test_an_error_in_the_other_process_is_not_blamed_on_memory():
    with pytest.raises(ZeroDivisionError):
        isolated(divmod, 1, 0)
