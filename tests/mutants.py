"""Put small faults into the bounds and their gradients with mutmut, and show those that survive.

It works on a copy of the tree. Arguments go to ``mutmut run``, as in "*.x_radius__*".
"""

import os
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).parents[1]
CONFIGURATION = """
[tool.mutmut]
source_paths = ["loocore"]
only_mutate = ["*/core/bounds.py", "*/core/estimates.py", "*/core/evidence.py"]
pytest_add_cli_args_test_selection = [
    "tests/core/test_bounds.py",
    "tests/core/test_counterexamples.py",
    "tests/core/test_estimates.py",
    "tests/core/test_evidence.py",
]
pytest_add_cli_args = ["--tb=no"]
"""


def main():
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder)
        for name in "loocore", "tests":
            shutil.copytree(ROOT / name, copy / name, ignore=shutil.ignore_patterns("__pycache__"))
        (copy / "pyproject.toml").write_text((ROOT / "pyproject.toml").read_text() + CONFIGURATION)

        def mutmut(*arguments, **options):
            command = [Path(sys.executable).with_name("mutmut"), *arguments]
            environment = os.environ | {"HYPOTHESIS_PROFILE": "mutants"}
            return subprocess.run(command, cwd=copy, env=environment, check=True, **options).stdout

        mutmut("run", *sys.argv[1:])
        lines = mutmut("results", "--all", "true", stdout=subprocess.PIPE, text=True).splitlines()
        fates = dict(line.strip().split(": ") for line in lines)
        for name, fate in fates.items():
            if fate not in ("killed", "not checked"):
                mutmut("show", name)
        print(len(fates), "mutants:", dict(Counter(fates.values())))


if __name__ == "__main__":
    main()
