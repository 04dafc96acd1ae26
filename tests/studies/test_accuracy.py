import numpy as np
import pytest

from loocore import AutoSVR
from loocore.studies.benchmarks import ablation, catalogue, peers, splits
from loocore.studies.runner import Checkpoint


@pytest.mark.parametrize("split", [splits.split, splits.numeric])
@pytest.mark.parametrize(
    ("dataset", "train", "test"),
    [("add10", 400, 2000), ("simulator", 400, 2000), ("spectra", 150, 200)],
)
def test_splits_are_seeded_and_disjoint(split, dataset, train, test):
    X, y, X_test, y_test = split(dataset, 0)
    assert (len(X), len(y), len(X_test), len(y_test)) == (train, train, test, test)
    assert len(np.unique(np.vstack([X, X_test]), axis=0)) == train + test
    assert np.array_equal(y, split(dataset, 0)[1])
    assert not np.array_equal(y, split(dataset, 1)[1])


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_peer_learns_from_data_in_awkward_units():
    X, y, X_test, y_test = splits.split("simulator", 0, rows=100)
    model = peers.make("gp", X).fit(X, y)
    assert model.score(X_test, y_test) > 0.9  # without scaling it does no better than the mean


def test_the_grid_has_75_points():
    X, y, _, _ = splits.split("simulator", 0, rows=20)
    assert peers.evaluations(peers.make("grid", X).fit(X, y)) == 75


def test_an_unknown_peer_is_refused():
    with pytest.raises(ValueError, match="no peer called 'forest'"):
        peers.make("forest", splits.split("simulator", 0)[0])


def test_the_ablation_with_all_machines_is_the_default():
    X, y, X_test, y_test = catalogue.split("add10", 50, "setting", 0)
    row = ablation.run({"dataset": "add10", "size": 50, "split": 0}, Checkpoint())
    assert row["mse"] == pytest.approx(np.mean((AutoSVR().fit(X, y).predict(X_test) - y_test) ** 2))
    assert row["without spectra"] == row["mse"] != row["without reweighting"]
