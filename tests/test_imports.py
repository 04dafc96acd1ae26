import subprocess
import sys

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
