import json
import signal
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from joblib import parallel_config
from threadpoolctl import threadpool_limits

from loocore import studies
from loocore.studies import runner
from loocore.studies.__main__ import main
from tests.studies import toy

EVERY_ROW = [["a", 1, 10], ["b", 1, 10], ["a", 2, 20], ["b", 2, 20]]  # total = size (0 + ... + 4)
CHEAP = ["l1", "--only", "dataset=add10", "--only", "method=l1_rbf", "--only", "targets=spoilt"]


def run(folder, **options):
    return runner.run([toy.study(folder)], results=folder, **({"jobs": 1} | options))


def table(folder):
    return pd.read_csv(folder / "toy.csv")


def rows(folder):
    return table(folder)[["name", "size", "total"]].to_numpy().tolist()


def repeated(folder):
    return [step for step, count in Counter(toy.log(folder)).items() if count > 1]


def test_a_checkpoint_with_no_folder_keeps_nothing_and_returns_plain_values():
    checkpoint = runner.Checkpoint()
    assert checkpoint.steps([1, 2], np.arange) == [[0], [0, 1]]
    assert checkpoint.steps([1, 2], lambda n: (n, np.float32(0.5))) == [[1, 0.5], [2, 0.5]]


def test_rows_are_computed_once_on_one_thread(tmp_path):
    with threadpool_limits(2):
        assert run(tmp_path) == run(tmp_path) == 0
    assert rows(tmp_path) == EVERY_ROW
    assert repeated(tmp_path) == []
    assert set(table(tmp_path).threads) == {1}
    about = json.loads((tmp_path / "toy.json").read_text())
    assert about["versions"]["numpy"] == np.__version__
    assert not any(path.is_dir() for path in (tmp_path / ".unfinished").iterdir())


def test_filters_select_rows_and_the_file_keeps_the_order_of_the_tasks(tmp_path):
    run(tmp_path, only={"name": ["b"], "size": ["2"]})
    assert rows(tmp_path) == EVERY_ROW[3:]
    run(tmp_path, only={"name": ["a", "b"], "size": ["1"]})
    assert rows(tmp_path) == EVERY_ROW[:2] + EVERY_ROW[3:]


def test_text_with_commas_quotes_and_line_ends_survives(tmp_path):
    names = ('a, "b"', "ε\nσ")
    for _ in range(2):
        runner.run([toy.study(tmp_path, names, sizes=[1])], results=tmp_path, jobs=1)
    assert rows(tmp_path) == [[name, 1, 10] for name in names]


def test_kill_9_in_mid_grid_repeats_only_the_step_in_progress(tmp_path, pytestconfig):
    (tmp_path / "kill a 2 3").touch()
    script = (
        "import pathlib, sys; from loocore.studies import runner; from tests.studies import toy;"
        "path = pathlib.Path(sys.argv[1]); runner.run([toy.study(path)], results=path, jobs=1)"
    )
    killed = subprocess.run([sys.executable, "-c", script, tmp_path], cwd=pytestconfig.rootpath)
    assert killed.returncode == -signal.SIGKILL
    assert rows(tmp_path) == EVERY_ROW[:2]
    run(tmp_path)
    assert rows(tmp_path) == EVERY_ROW
    assert repeated(tmp_path) == ["a 2 3"]
    # Each step spins for a set time, so this holds only if the first three were carried over.
    assert table(tmp_path).cpu_seconds[2] >= toy.STEPS * toy.STEP_SECONDS


def test_a_failure_is_reported_and_spares_the_other_rows(tmp_path, capsys):
    (tmp_path / "fail b 1 0").touch()
    assert run(tmp_path) == 1
    assert "RuntimeError: ordered to fail" in capsys.readouterr().out
    assert rows(tmp_path) == EVERY_ROW[:1] + EVERY_ROW[2:]


@pytest.mark.parametrize(
    ("options", "steps"), [({}, 2), ({"fresh": True, "resume": True}, 2), ({"fresh": True}, 20)]
)
def test_an_unfinished_fresh_run_loses_no_row_and_can_be_resumed(tmp_path, options, steps):
    run(tmp_path)
    (tmp_path / "fail a 2 3").touch()
    assert run(tmp_path, fresh=True, resume=True) == 1
    assert rows(tmp_path) == EVERY_ROW
    (tmp_path / "fail a 2 3").unlink()
    before = len(toy.log(tmp_path))
    run(tmp_path, **options)
    assert len(toy.log(tmp_path)) - before == steps
    assert rows(tmp_path) == EVERY_ROW


def test_two_runners_write_one_study_at_once(tmp_path):
    study = toy.study(tmp_path, sizes=range(30))
    study.run = lambda task, checkpoint: {"total": task["size"], "cpu_seconds": 7}
    with ThreadPoolExecutor() as pool:  # each takes the lock by its own file descriptor
        for name in "ab":
            pool.submit(runner.run, [study], only={"name": [name]}, results=tmp_path, jobs=1)
    assert rows(tmp_path) == [[name, size, size] for size in range(30) for name in "ab"]
    assert set(table(tmp_path).cpu_seconds) == {7}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["ablaton"], "no study called 'ablaton'. Choose from ablation, "),
        (["peers"], "no study called 'peers'"),
        (["l1", "--only", "method"], "expected COLUMN=V1,V2"),
        (["l1", "--only", "set=mpg"], "no task has a column 'set'. Choose from dataset"),
        (["l1", "--only", "split=0,99"], "no task has split=99"),
    ],
)
def test_a_mistyped_command_is_refused_before_any_work(tmp_path, capsys, arguments, message):
    with pytest.raises(SystemExit, match="2"):
        main([*arguments, "--results", str(tmp_path)])
    assert message.lower() in capsys.readouterr().err.lower()
    assert list(tmp_path.iterdir()) == []


def test_studies_are_discovered_when_none_is_named(tmp_path):
    main([*CHEAP[1:], "--only", "split=0", "--jobs", "1", "--results", str(tmp_path)])
    assert pd.read_csv(tmp_path / "l1.csv").split.tolist() == [0]


def test_on_a_dask_cluster_and_with_a_worker_killed(tmp_path):
    cluster = LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    )
    with cluster, Client(cluster) as client:
        address = cluster.scheduler_address
        main([*CHEAP, "--scheduler", address, "--results", str(tmp_path)])
        stored = studies.read("l1").query("dataset == 'add10' and method == 'l1_rbf'")
        stored = stored.query("targets == 'spoilt'")
        np.testing.assert_allclose(pd.read_csv(tmp_path / "l1.csv").mse, stored.mse, rtol=1e-3)
        assert cluster.scheduler.n_tasks > 0

        workers = {nanny.pid for nanny in cluster.workers.values()}
        (tmp_path / "kill a 2 3").touch()
        with client.as_current(), parallel_config("dask"):
            assert run(tmp_path, jobs=-1) == 0
        assert len(workers & {nanny.pid for nanny in cluster.workers.values()}) == 1
    assert rows(tmp_path) == EVERY_ROW
    # The interrupted task resumes. Dask may also redo a finished one, if the dead worker still held
    # its result; that costs time, and the rows above show that it changes nothing.
    assert [step for step in repeated(tmp_path) if step.startswith("a 2")] == ["a 2 3"]


def test_a_new_row_records_its_commit_and_the_others_keep_theirs(tmp_path, monkeypatch):
    for name, commit in [("a", "1234e56"), ("b", "abcdef0+")]:
        monkeypatch.setattr(runner, "_commit", lambda commit=commit: commit)
        run(tmp_path, only={"name": [name]})
    assert table(tmp_path).commit.tolist() == ["1234e56", "abcdef0+"] * 2


def test_the_commit_is_marked_when_code_is_edited_but_not_when_results_are(tmp_path):
    def git(command):
        author = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
        return subprocess.check_output(["git", *author, *command.split()], cwd=tmp_path, text=True)

    assert runner._commit(tmp_path) == ""
    git("init --quiet")
    git("commit --quiet --allow-empty --message First")
    head = git("rev-parse --short HEAD").strip()
    folder = tmp_path / "loocore" / "studies"
    folder.mkdir(parents=True)
    (folder / "toy.csv").touch()
    assert runner._commit(tmp_path) == head
    (folder / "toy.py").touch()
    assert runner._commit(tmp_path) == head + "+"


def test_every_study_has_a_name_of_its_own_and_its_results_beside_it():
    modules = list(Path(studies.__file__).parent.glob("*/[!_]*.py"))
    assert len({path.stem for path in modules}) == len(modules)
    assert studies.results_file("speed").parts[-3:] == ("benchmarks", "results", "speed.csv")
    with pytest.raises(ValueError, match="no results called 'sped'"):
        studies.read("sped")
