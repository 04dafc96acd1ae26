"""The blocks of rows that a search on a long table fits apart."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from loocore import AutoSVR
from loocore.estimator import blocks
from loocore.estimator.blocks import BLOCK_ROWS
from loocore.estimator.data import Data
from tests.core.cases import generators
from tests.estimator.data import X_test, base, rmse, y_test


def rows_of(Z, y):
    return Data(Z, y, np.ones(len(y)), np.arange(len(y)))


@pytest.mark.parametrize(("rows", "count"), [(BLOCK_ROWS, 1), (BLOCK_ROWS + 1, 2)])
def test_a_table_is_cut_only_if_one_block_cannot_hold_it(rows, count):
    assert len(blocks.of(rows_of(*base(rows)))) == count


@given(generators, st.integers(BLOCK_ROWS + 1, 4 * BLOCK_ROWS))
def test_even_blocks_hold_each_row_once_in_any_order_of_rows_and_columns(rng, rows):
    data = rows_of(rng.normal(size=(rows, 4)), rng.normal(size=rows))
    found = blocks.of(data)
    assert sorted(np.concatenate(found)) == list(range(rows))
    assert np.ptp([len(block) for block in found]) <= 2
    order = rng.permutation(rows)
    moved = blocks.of(rows_of(data.Z[order, ::-1], data.y[order]))
    assert [sorted(order[block]) for block in moved] == [block.tolist() for block in found]


def test_each_block_sees_both_of_two_clusters_as_densely_as_they_lie():
    x = np.r_[np.linspace(0, 1, 500), np.linspace(10, 11, 500)]
    for block in blocks.of(rows_of(x[:, None], np.sin(x))):
        assert np.sum(block < 500) == 250
        assert np.median(np.diff(block)) == 1


def test_there_are_no_blocks_if_one_would_have_no_group_to_leave_out():
    data = rows_of(*base(1000))
    assert len(blocks.of(replace(data, groups=(np.arange(1000) == 0).astype(int)))) == 1


@pytest.mark.parametrize("machines", ["auto", 1])
def test_a_search_in_blocks_predicts_nearly_as_well(monkeypatch, machines):
    def errors():
        fits = (AutoSVR(machines=machines).fit(*base(240, seed)) for seed in range(2, 6))
        return np.array([rmse(model.predict(X_test), y_test) for model in fits])

    whole = errors()
    monkeypatch.setattr(blocks, "BLOCK_ROWS", 120)
    assert np.mean(errors() / whole) < 1.02
