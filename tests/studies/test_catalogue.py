from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from loocore import datasets
from loocore.studies.benchmarks import catalogue, moleculeace, peers, tabarena
from loocore.studies.benchmarks.catalogue import CATALOGUE


@pytest.fixture
def repeated(monkeypatch):
    """List a table of 100 settings, each run seven times. Its target is the number of the row."""
    X = pd.DataFrame(
        {
            "dose": np.tile([*range(49), np.nan], 14),
            "batch": pd.Categorical(np.repeat(["a", None], 350)),
        }
    )
    monkeypatch.setattr(catalogue, "load", lambda name: (X, pd.Series(np.arange(700.0))))
    monkeypatch.setitem(CATALOGUE, "repeated", replace(CATALOGUE["add10"], rows=700))
    return lambda rows: set(zip(rows.astype(int) % 50, rows < 350))


@pytest.mark.parametrize("name", CATALOGUE)
def test_a_table_is_as_catalogued(name):
    if not datasets.is_cached(name):
        pytest.skip(f"{name} is not in the data cache")
    table = CATALOGUE[name]
    X, y = catalogue.load(name)
    assert X.shape == (table.rows, table.inputs)
    assert X.duplicated().sum() == table.repeats
    assert peers.tidying().fit_transform(X).shape[1] == table.features
    assert {str(dtype) for dtype in X.dtypes} <= {"float64", "category"}
    assert str(y.dtype) == {"regression": "float64", "classes": "category"}[table.task]
    assert y.notna().all()


def test_every_source_is_in_one_benchmark():
    listed = [*CATALOGUE, *tabarena.FOLDS, *moleculeace.SETS]
    assert sorted(listed) == sorted(["add10", *datasets.SOURCES])


def test_no_family_has_two_uses():
    uses = Counter(family for family, _ in {(t.family, t.use) for t in CATALOGUE.values()})
    assert set(uses.values()) == {1}


@pytest.mark.parametrize(
    ("rows", "sizes"),
    [(60, [50]), (67, [50]), (68, [50, 150]), (201, [50, 150]), (202, [50, 150, 400])],
)
def test_a_small_table_is_counted_once(rows, sizes):
    assert replace(CATALOGUE["add10"], rows=rows).sizes == sizes


@pytest.mark.parametrize(("repeats", "units"), [(19, ["setting"]), (20, ["setting", "row"])])
def test_a_tenth_of_repeats_adds_splits_by_row(repeats, units):
    assert replace(CATALOGUE["add10"], rows=200, repeats=repeats).units == units


def test_copies_of_one_input_stay_on_one_side(repeated):
    _, y, _, y_test = catalogue.split("repeated", 150, "setting", 0)
    assert repeated(y).isdisjoint(repeated(y_test))
    # 150 rows are 21 settings and part of another.
    assert (len(y), len(repeated(y)), len(y_test)) == (150, 22, 7 * 78)


def test_a_split_by_row_parts_the_copies(repeated):
    _, y, _, y_test = catalogue.split("repeated", 150, "row", 0)
    assert sorted([*y, *y_test]) == list(range(700))
    assert len(repeated(y) & repeated(y_test)) > 50


def test_a_quarter_of_a_small_table_is_left_to_test_on(repeated):
    _, y, _, y_test = catalogue.split("repeated", 1000, "row", 0)
    assert (len(y), len(y_test)) == (525, 175)


def test_splits_are_seeded_and_keep_inputs_with_their_targets():
    X, y, X_test, y_test = catalogue.split("add10", 400, "setting", 0)
    assert (len(y), len(y_test)) == (400, 1000)
    assert np.array_equal(y, catalogue.split("add10", 400, "setting", 0)[1])
    assert not np.array_equal(y, catalogue.split("add10", 400, "setting", 1)[1])
    whole = datasets.table("add10")[1]
    assert np.array_equal([*y, *y_test], whole[[*X.index, *X_test.index]])
