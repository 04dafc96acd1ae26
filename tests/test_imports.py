import subprocess
import sys

import pytest

from loocore import AutoSVC, datasets

# scikit-learn imports pandas where it is installed, so looking in sys.modules would not tell whose
# import it was. With None in their place, the three behave as if they were not installed.
SCRIPT = """
import sys
sys.modules.update(cvxpy=None, matplotlib=None, pandas=None)
from loocore import AutoSVR, compare_bounds, datasets
X, y = datasets.friedman(30, seed=0)
print(AutoSVR().fit(X, y).predict(X).shape)
"""


def test_importing_and_fitting_need_no_cvxpy_matplotlib_or_pandas():
    result = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True)
    assert result.stdout == "(30,)\n", result.stderr


COMMAND = """
import sys
from loocore.cli import main
assert main(sys.argv[1:]) == 0
print(*sys.modules, file=sys.stderr)
"""
SLOW = {"sklearn", "scipy.stats", "scipy.signal", "matplotlib"}


@pytest.fixture
def imported(tmp_path):
    """Run a command in a new process, and return the modules that it imported."""

    def imported(command):
        arguments = [sys.executable, "-c", COMMAND, *command.split()]
        result = subprocess.run(arguments, cwd=tmp_path, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
        return set(result.stderr.split())

    return imported


def test_the_commands_import_no_slow_library_that_they_do_not_use(imported, tmp_path):
    runs = datasets.reaction()
    runs.to_csv(tmp_path / "runs.csv", index=False)
    by_fit = imported("fit runs.csv --target yield -o yield.model")
    assert "scipy.linalg" in by_fit
    assert not by_fit & SLOW

    AutoSVC(machines=1).fit(runs[["hours"]], runs["catalyst"]).save(tmp_path / "class.model")
    for model in ("yield.model", "class.model"):
        assert not imported(f"predict {model} runs.csv") & {*SLOW, "pandas"}
