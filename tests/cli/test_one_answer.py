"""One table has one answer: from the command, from Python and from ONNX, whichever fitted it."""

import contextlib
import json
from pathlib import Path

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from loocore import AutoSVR, read_table
from loocore.cli import main
from loocore.estimator import load
from tests.cli.tables import parsed, runs, save

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

ROWS = 24
NEW = 8
MODELS = Path(__file__).parent / "models"
START = pd.Timestamp("2024-01-13")


def clock(seconds):
    return f"{seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}"


#: For each kind of column, from a whole number below 1,000 to the cell in a file, the value that a
#: user of pandas would have, and what the manual says that ONNX takes
KINDS = {
    "number": lambda k: (f"{k / 8:g}", k / 8, k / 8),
    "percent": lambda k: (f"{k}%", k / 100, k / 100),
    "below a limit": lambda k: ("<100", "<100", 50.0) if k < 100 else (f"{k}.5", k + 0.5, k + 0.5),
    "coded missing": lambda k: (
        ("-999", -999.0, -999.0) if k < 200 else (f"{k}.5", k + 0.5, k + 0.5)
    ),
    "boolean": lambda k: (["False", "TRUE"][k % 2], bool(k % 2), float(k % 2)),
    "word": lambda k: (["None", "Pd", "unknown", "NA"][k % 4],) * 3,
    "code": lambda k: (f"0{k % 3}", k % 3, f"0{k % 3}"),
    "duration": lambda k: (clock(101 * k), pd.Timedelta(seconds=101 * k), 101.0 * k),
    "date": lambda k: (str((day := START + pd.Timedelta(days=k)).date()), day, day.timestamp()),
    "zoned": lambda k: (
        (time := (START + pd.Timedelta(hours=k)).tz_localize("Asia/Tokyo")).isoformat(),
        time.tz_convert("UTC"),
        time.timestamp(),
    ),
}


def command(*words):
    assert main([str(word) for word in words]) == 0


@settings(max_examples=settings.default.max_examples // 2)
@given(
    kinds=st.lists(st.sampled_from(list(KINDS)), min_size=3, unique=True),
    targets=st.sampled_from([["y"], ["y", "z"]]),
    missing=st.sampled_from([0, 0.15]),
    seed=st.integers(0, 10_000),
)
def test_every_door_gives_one_answer(tmp_path_factory, kinds, targets, missing, seed):
    rng = np.random.default_rng(seed)
    draws = rng.integers(1000, size=(len(kinds), ROWS + NEW))
    cells, values, tensors = {}, {}, {}
    for kind, numbers in zip(kinds, draws.tolist()):
        nothing = ("", None, "" if kind in ("word", "code") else np.nan)
        column = [nothing if rng.random() < missing else KINDS[kind](k) for k in numbers]
        cells[kind], values[kind], tensors[kind] = map(list, zip(*column))
    Y = pd.DataFrame(rng.normal(draws.mean(axis=0) / 100, size=(len(targets), ROWS + NEW)).T)
    Y = Y.set_axis(targets, axis=1).mask(rng.random(Y.shape) < missing * (len(targets) > 1))
    Y.loc[Y.isna().all(axis=1), "y"] = 1.0
    table = pd.DataFrame(cells).join(Y)
    category = [kind for kind in kinds if kind == "code"]

    with contextlib.chdir(tmp_path_factory.mktemp("doors")):
        table[:ROWS].to_csv("runs.csv", index=False)
        table[ROWS:][kinds].to_csv("new.csv", index_label="run")  # a line of empty cells is no row
        options = ["--gap=-999", "--gap=unknown", "--below-limit=half", "-C10", "--sigma2=9"]
        options += [f"--target={name}" for name in targets] + [f"--use={kind}" for kind in kinds]
        command(
            "fit", "runs.csv", *options, *(f"--category={name}" for name in category), "-o", "a"
        )
        read = read_table("runs.csv", gap=[-999, "unknown"], below_limit="half", category=category)
        AutoSVR(C=10, sigma2=9).fit(read[kinds], read[targets].squeeze(axis=1)).save("b")

        answers = []
        for name in "ab":
            model = load(name)
            command("predict", name, "new.csv", "-o", "out.csv")
            command("export", name, "-o", "out.onnx")
            printed = pd.read_csv("out.csv")
            inputs = {kind: np.array(tensors[kind][ROWS:]) for kind in kinds}
            exported = onnxruntime.InferenceSession("out.onnx").run(None, inputs)
            answers += [np.c_[printed.filter(like="prediction"), printed["in_domain"]]]
            answers += [np.c_[exported[0], exported[3]]]
            for rows in (read_table("new.csv", below_limit="half"), pd.DataFrame(values)[ROWS:]):
                answers += [np.c_[model.predict(rows), model.in_domain(rows)]]
    for answer in answers[1:]:
        assert_allclose(answer, answers[0], rtol=0, atol=1e-9)


@pytest.mark.parametrize(
    ("kind", "gap", "value", "tensor"),
    [
        ("number", "-999,5", -999.5, -999.5),
        ("boolean", "-999", -999, -999.0),
        ("date", "1900-01-01", pd.Timestamp("1900"), pd.Timestamp("1900").timestamp()),
        ("duration", "99:00:00", pd.Timedelta(hours=99), 99 * 3600.0),
    ],
)
def test_every_door_knows_a_code_for_a_missing_value_of_each_kind(run, kind, gap, value, tensor):
    cells = [KINDS[kind](k)[0] for k in range(ROWS)]
    save(pd.DataFrame({"c": [gap, *cells[1:]], "y": np.arange(ROWS) / 3}).to_csv(index=False))
    run("fit", "data.csv", "--target=y", "--use=c", f"--gap={gap}", "-C10", "--sigma2=9", "-o", "m")
    run("export", "m", "-o", "m.onnx")
    model = load("m")
    answers = [
        float(parsed(run("predict", "m", "data.csv").out)[0]["prediction"]),
        model.predict(pd.DataFrame({"c": [value]}))[0],
        onnxruntime.InferenceSession("m.onnx").run(None, {"c": np.array([tensor])})[0][0],
    ]
    assert_allclose(answers, model.predict(pd.DataFrame({"c": [None]}))[0])


@pytest.mark.parametrize("name", ["0.1.0", "0.2.0", "0.2.0-small", "0.2.0-classes"])
def test_a_model_from_an_older_command_gives_that_commands_answers_through_every_door(run, name):
    """Each lies beside its predictions. Those of 0.2.0 have booleans, --gap and durations."""
    then = pd.DataFrame(parsed((MODELS / f"{name}.csv").read_text(encoding="utf-8-sig")))
    first = list(then).index("prediction")
    data = save(then.iloc[:, :first].to_csv(index=False))
    answer = "probability_pass" if "classes" in name else "prediction"
    wanted = then[answer].astype(float)
    load(MODELS / f"{name}.model").save("again")
    for path in (MODELS / f"{name}.model", "again"):
        now = pd.DataFrame(parsed(run("predict", path, data).out))
        # Another machine's sums may round differently, and the coefficients are about 1000.
        assert_allclose(now[answer].astype(float), wanted, rtol=1e-10)
        assert now["in_domain"].tolist() == then["in_domain"].tolist()
        model = load(path)
        rows = read_table(data, below_limit="half")
        found = model.predict_proba(rows)[:, 1] if "classes" in name else model.predict(rows)
        assert_allclose(found, wanted, rtol=1e-10)
        assert "needs a refit" in model.summary()


def test_an_older_model_takes_seconds_in_python_and_1_for_true_in_onnx(run):
    then = pd.read_csv(MODELS / "0.2.0.csv", dtype=str, keep_default_na=False)[:3]
    inputs = {
        "temp": then["temp"].to_numpy(float),
        "dry": (then["dry"] == "True").to_numpy(float),
        "code": then["code"].to_numpy(object),
        "solvent": then["solvent"].to_numpy(object),
        "took": pd.to_timedelta(then["took"]).dt.total_seconds().to_numpy(),
    }
    run("export", MODELS / "0.2.0.model", "-o", "old.onnx")
    exported = onnxruntime.InferenceSession("old.onnx").run(None, inputs)[0]
    in_python = load(MODELS / "0.2.0.model").predict(pd.DataFrame(inputs))
    assert_allclose([exported, in_python], [then["prediction"].astype(float)] * 2, rtol=1e-9)


def test_a_date_that_is_no_input_orders_the_rows_through_both_doors(run):
    rng = np.random.default_rng(0)
    x = rng.uniform(-1, 1, 60)
    table = pd.DataFrame({"day": pd.date_range("2024", periods=60), "x": x})
    table["y"] = x * np.linspace(1, 5, 60)  # the slope drifts
    errors = []
    for rows in (table, table[::-1], table.sample(frac=1, random_state=0)):
        save(rows.to_csv(index=False))
        options = ["--target=y", "-C10", "--sigma2=2", "--json"]
        report = json.loads(run("fit", "data.csv", "-o", "m", *options).out)
        dated = read_table("data.csv").set_index("day")
        model = AutoSVR(C=10, sigma2=2).fit(dated[["x"]], dated["y"])
        errors += [report["later_rows"]["rmse"], model.later_rmse_, load("m").later_rmse_]
    assert_allclose(errors, errors[0])
    assert errors[0] > 1.2 * model.expected_rmse_
    assert np.isnan(AutoSVR(C=10, sigma2=2).fit(table[["x"]], table["y"]).later_rmse_)


def test_a_model_is_not_saved_over_a_table(model, refused):
    data = save(runs(), "runs.ods")
    with pytest.raises(ValueError, match="name of a table"):
        load(model).save(data)
    assert "name of a table" in refused("fit", save(runs()), "--target=yield", "-o", data)
    assert data.read_bytes() == Path("data.csv").read_bytes()
