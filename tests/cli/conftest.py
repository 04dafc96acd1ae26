from types import SimpleNamespace

import pytest

from loocore.cli import main
from tests.cli.tables import as_text, runs


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run(capsys):
    """Run a command that must succeed, and return what it printed."""

    def run(*args):
        status = main([str(arg) for arg in args])
        out, err = capsys.readouterr()
        assert status == 0, err
        return SimpleNamespace(out=out, err=err)

    return run


@pytest.fixture
def refused(capsys):
    """Run a command that must fail with one line and no other output, and return the line."""

    def refused(*args):
        status = main([str(arg) for arg in args])
        out, err = capsys.readouterr()
        assert status != 0
        assert out == ""
        assert err.startswith("Error: ")
        assert err.count("\n") == 1
        return err

    return refused


@pytest.fixture
def no_fit(monkeypatch):
    """Fail the test if the long work starts."""
    monkeypatch.setattr("loocore.estimator.fitting.fit", lambda *_, **__: pytest.fail("fitted"))


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    """A model of `runs()`."""
    folder = tmp_path_factory.mktemp("model")
    data, model = folder / "runs.csv", folder / "runs.model"
    data.write_text(as_text(runs()), encoding="utf-8")
    assert main(["fit", str(data), "--target", "yield", "-o", str(model)]) == 0
    return model
