"""The next runs: the model's doubt against its reference implementation, and the batch."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist
from scipy.stats import norm

from loocore import AutoSVR, datasets
from loocore.estimator.surface.batch import _improvement, _merit
from loocore.estimator.surface.doubt import Doubt
from loocore.reference.doubt import combination_span

ADDED = ["prediction", "lower", "upper", "in_domain", "reason"]


@given(st.integers(0, 2**32 - 1), st.sampled_from(["rbf", "matern32+linear", "linear"]))
def test_the_doubt_is_the_span_of_a_combination(seed, kernel):
    rng = np.random.default_rng(seed)
    X, weights, C = rng.normal(size=(12, 2)), rng.uniform(0.5, 2, 12), 10 ** rng.uniform(-1, 2)
    fitted = AutoSVR(kernel=kernel, C=C, sigma2="auto" if kernel == "linear" else 2.0)
    (model,) = fitted.fit(X, rng.normal(size=12), weights, groups=range(12)).state_.models
    doubt = Doubt.of(model, model.left_out)
    Z = rng.normal(size=(3, 2))
    machine = model.plain.machine
    K = machine.kernel(np.vstack([model.centres.Z, Z]))

    def span(w):
        return doubt.scale * combination_span(K, machine.C * model.centres.weights, np.array(w))

    close = {"rel": 1e-5, "abs": 1e-7 * doubt.scale}
    first, second = span([1, 0, 0]), span([0, 1, 0])
    assert doubt.variance(Z)[:2] == pytest.approx([first, second], **close)
    shared = (span([1, 1, 0]) - first - second) / 2
    assert doubt.covariance(Z, Z[:1])[:2] == pytest.approx([first, shared], **close)
    w = [1, -0.3, -0.7]
    assert doubt.of_contrasts(Z, np.array([w]))[0] == pytest.approx(span(w), **close)


@pytest.mark.parametrize("goal", ["max", "min", 0.3])
def test_expected_improvement_is_the_mean_gain(goal):
    means, best = np.array([-1.0, 0.2, 0.9]), -0.4
    outcomes = means[:, None] + 0.5 * norm.ppf((np.arange(10**5) + 0.5) / 10**5)
    gains = (_merit(outcomes, goal) - best).clip(min=0).mean(axis=1)
    found = _improvement(_merit(means, goal), np.full(3, 0.5), best, goal)
    assert found == pytest.approx(gains, abs=1e-4)


@pytest.fixture(scope="module")
def reaction():
    runs = datasets.reaction()
    return AutoSVR().fit(runs.drop(columns="yield"), runs["yield"])


@pytest.fixture(scope="module")
def feasible():
    runs = datasets.reaction(400, seed=1).dropna().query("temperature > 0")
    return runs.set_axis([f"run {k}" for k in runs.index])


def test_a_batch_is_rows_of_the_table_that_meet_the_goal(reaction, feasible):
    truth = feasible["yield"]
    most, least, near = (reaction.suggest(feasible, goal=goal) for goal in ("max", "min", 50))
    assert list(most) == [*feasible, *ADDED]
    pd.testing.assert_frame_equal(most[list(feasible)], feasible.loc[most.index])
    assert most["yield"].min() > truth.quantile(0.9)
    assert least["yield"].max() < truth.quantile(0.1)
    assert np.sqrt(np.mean((near["yield"] - 50) ** 2)) < 2 * reaction.expected_rmse_
    assert most["prediction"].to_numpy() == pytest.approx(reaction.predict(most))
    assert most["upper"].to_numpy() == pytest.approx(reaction.predict_interval(most)[1])


def test_any_table_gives_the_same_places(reaction, feasible):
    table = feasible.drop(columns="yield").reset_index(drop=True)
    places = reaction.suggest(table).index.tolist()
    assert reaction.suggest(pl.from_pandas(table)).index.tolist() == places
    with pytest.warns(UserWarning, match="by position"):
        assert reaction.suggest(table.to_numpy()).index.tolist() == places


def test_no_two_are_near_copies(reaction, feasible):
    copies = pd.concat([feasible.assign(hours=feasible["hours"] + k / 100) for k in range(4)])
    assert reaction.suggest(copies, n=8).index.is_unique
    with pytest.warns(UserWarning, match="Only 2 of"):
        assert len(reaction.suggest(copies.loc[feasible.index[:2]])) == 2


def test_an_idle_column_does_not_make_runs_differ(reaction, feasible):
    copies = pd.concat([feasible.assign(stirring=speed) for speed in (300, 500, 700)])
    assert reaction.suggest(copies, goal=40).index.is_unique


@pytest.mark.parametrize(("apart", "count"), [(0.09, 1), (0.11, 2)])
@pytest.mark.filterwarnings("ignore:Only 1 of")
def test_a_near_copy_is_within_a_tenth_of_the_usual_distance(apart, count):
    x = np.linspace(0, 1, 20)
    model = AutoSVR().fit(x[:, None], x + np.cos(50 * x) / 10)
    assert len(model.suggest([[0.5], [0.5 + apart * np.sqrt(2) * x.std()]], n=2)) == count


def test_a_gap_in_the_runs_is_worth_a_look():
    x = np.append(np.linspace(0, 4, 15), np.linspace(8, 10, 8))
    y = np.sin(2 * x) + np.random.default_rng(0).normal(scale=0.05, size=len(x))
    grid = np.union1d(np.linspace(0, 10, 201), x)
    runs = AutoSVR(kernel="matern32").fit(x[:, None], y).suggest(grid[:, None], n=4)
    assert runs["prediction"][runs["reason"] == "promising"].min() > 0.9
    assert runs["x0"][runs["reason"] == "informative"].between(4, 8).any()


def test_a_run_that_was_made_is_called_a_replicate():
    x = np.linspace(0, 1, 11)
    runs = AutoSVR().fit(x[:, None], x + np.cos(50 * x) / 20).suggest([[1.0], [0.85]], n=2)
    assert runs["reason"].tolist() == ["replicate", "promising"]


def test_drawn_runs_keep_the_levels_the_sum_and_the_domain():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.multinomial(100, rng.dirichlet([3, 3, 3], 60)), columns=list("abc"))
    X["cure"] = rng.choice([60, 80, 120], 60)
    X["pH"] = rng.uniform(3, 9, 60).round(1)
    X[["K", "Na"]] = np.eye(2)[rng.integers(2, size=60)]
    X["base"] = rng.choice(["x", "y", None], 60)
    y = X["a"] * X["b"] / 100 + X["cure"] / 10 + X["pH"] + rng.normal(size=60)
    model = AutoSVR().fit(X, y)
    runs = model.suggest(n=10)
    assert runs[list("abc")].sum(axis=1).tolist() == [100] * 10
    assert (runs["K"] + runs["Na"]).tolist() == [1] * 10
    for name in ("cure", "K", "base"):
        assert set(runs[name]) <= set(X[name].dropna())
    assert runs["pH"].equals(runs["pH"].round(1))
    assert model.in_domain(runs).all()
    assert runs["prediction"].max() > y.quantile(0.95)
    assert pdist(runs[[*"abc", "cure", "pH"]]).min() > 0
    pd.testing.assert_frame_equal(runs, model.suggest(n=10))


def test_one_of_several_targets_must_be_named():
    x = np.linspace(0, 1, 20)
    model = AutoSVR(machines=1).fit(x[:, None], pd.DataFrame({"up": x, "down": -x}))
    assert model.suggest(n=1, target="up")["x0"].item() > 0.9
    assert model.suggest(n=1, target="down")["x0"].item() < 0.1
    with pytest.raises(ValueError, match="Say which of 'up', 'down'"):
        model.suggest()


def test_a_constant_target_still_gets_a_batch():
    model = AutoSVR().fit(np.arange(10.0)[:, None], np.ones(10))
    assert model.suggest(n=3)["prediction"].tolist() == [1, 1, 1]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"goal": "best"}, "goal must be"),
        ({"goal": np.nan}, "goal must be"),
        ({"n": 0}, "from 1 to 500"),
        ({"n": 501}, "from 1 to 500"),
        ({"target": "yeld"}, "Did you mean 'yield'"),
    ],
)
def test_bad_options_are_named(reaction, options, cause):
    with pytest.raises(ValueError, match=cause):
        reaction.suggest(**options)


def test_a_column_of_the_user_is_never_overwritten(reaction, feasible):
    with pytest.raises(ValueError, match="'reason' already"):
        reaction.suggest(feasible.assign(reason="cheap"))


def test_spectra_are_not_made_up():
    with pytest.raises(ValueError, match="table of candidates"):
        AutoSVR(machines=1).fit(*datasets.spectra(30, seed=0)).suggest()


def test_a_model_with_no_skill_says_that_its_choice_means_little():
    X, noise = np.random.default_rng(0).normal(size=(2, 300, 2))
    model = AutoSVR(machines=1).fit(X, noise[:, 0])
    with pytest.warns(UserWarning, match="no better than the mean"):
        model.suggest(X, n=1)
