import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from loocore import datasets, studies
from loocore.studies.benchmarks import leaderboards, moleculeace, peers, tabarena
from loocore.studies.benchmarks.leaderboards import Leaderboard
from loocore.studies.runner import Checkpoint

# TabArena's numbers of rows and inputs, and the target's mean or its commonest class's share,
# from a separate conversion of the same files.
KNOWN = {
    "airfoil": (1503, 5, 124.835943),
    "concrete": (1030, 8, 35.8178358),
    "fish_toxicity": (907, 6, 4.06475524),
    "insurance": (1338, 6, 13270.4223),
    "fiat_500": (1538, 7, 8576.0039),
    "wine_quality": (6497, 12, 5.81837771),
    "diabetes": (768, 8, 0.651041667),
    "credit.g": (1000, 20, 0.7),
    "transfusion": (748, 4, 0.762032086),
    "maternal_health": (1014, 6, 0.400394477),
    "biodegradation": (1054, 41, 0.663187856),
}


def cached(name):
    if not datasets.is_cached(name):
        pytest.skip(f"{name} is not in the data cache")
    return name


@pytest.mark.parametrize("name", tabarena.FOLDS)
def test_a_fold_of_tabarena_tests_on_a_third_of_the_set(name):
    X, y, X_test, y_test = tabarena.split(cached(name))
    rows, inputs, typical = KNOWN[name]
    assert (X.shape[1], len(X.index.union(X_test.index))) == (inputs, rows)
    assert (len(y), len(y_test)) == (2 * rows // 3, rows - 2 * rows // 3)
    assert np.array_equal(y, datasets.table(name)[1][X.index])
    target = pd.Series([*y, *y_test])
    is_number = tabarena.FOLDS[name].is_regression
    found = target.mean() if is_number else target.value_counts(normalize=True).max()
    assert found == pytest.approx(typical, rel=1e-7)


def test_wine_is_red_and_then_white():
    X, _ = datasets.table(cached("wine_quality"))
    assert list(X["colour"]) == ["red"] * 1599 + ["white"] * 4898


@pytest.mark.parametrize("name", ["concrete", "fish_toxicity", "insurance"])
def test_a_forest_has_about_its_published_error_on_the_fold(name, monkeypatch):
    forest = make_pipeline(peers.tidying(), RandomForestRegressor(50, random_state=0))
    monkeypatch.setattr(tabarena, "AutoSVR", lambda: forest)
    error = tabarena.run({"dataset": cached(name)}, Checkpoint())["error"]
    published = leaderboards.published("tabarena")
    assert error == pytest.approx(published.loc["RF (default)", name], rel=0.08)  # as the folds say


@pytest.mark.parametrize(
    ("name", "error"),
    [("diabetes", 1 / 4), ("maternal_health", -np.log(0.9 * 0.4 * 0.9 * 0.5) / 4)],
)
def test_classes_are_scored_by_the_sets_metric(name, error, monkeypatch):
    class Fixed(LogisticRegression):
        def predict_proba(self, X):
            return np.hstack([1 - X, X])

    X = np.array([[0.1], [0.6], [0.9], [0.5]])  # one pair of the four is out of order
    y = np.array(["no", "no", "yes", "yes"])
    monkeypatch.setattr(tabarena, "split", lambda name: (X, y, X, y))
    monkeypatch.setattr(tabarena, "AutoSVC", Fixed)
    assert tabarena.run({"dataset": name}, Checkpoint())["error"] == pytest.approx(error)


@pytest.mark.parametrize("name", moleculeace.SETS)
def test_a_set_of_moleculeace_keeps_its_own_split(name, monkeypatch):
    monkeypatch.setattr(moleculeace, "fingerprints", lambda smiles: smiles.to_numpy())
    X, y, X_test, y_test = moleculeace.split(cached(name))
    assert set(X).isdisjoint(X_test)
    assert len(y_test) / (len(y) + len(y_test)) == pytest.approx(0.2, abs=0.01)


def test_the_rank_is_by_the_geometric_mean_and_a_tie_goes_against_us():
    errors = {"worse": [1.0, 900.0], "tied": [2.0, 100.0], "better": [0.25, 200.0]}
    published = pd.DataFrame.from_dict(errors, orient="index", columns=["a", "b"])
    board = Leaderboard(pd.Series({"a": 2.0, "b": 100.0}), published)
    assert list(board.ratios.index) == ["better", "tied", "worse"]
    assert board.ratios["better"] == pytest.approx(2) == board.over("better").mean
    assert (board.rank, board.entries) == (3, 4)


def test_a_set_that_we_did_not_run_is_not_left_out(monkeypatch):
    rows = pd.DataFrame({"dataset": moleculeace.SETS[1:], "error": 1.0})
    monkeypatch.setattr(studies, "read", lambda name: rows)
    with pytest.raises(KeyError, match=moleculeace.SETS[0]):
        leaderboards.moleculeace()
