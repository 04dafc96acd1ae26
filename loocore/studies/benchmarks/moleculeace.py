"""``AutoSVR(kernel="tanimoto")`` on the 30 sets of MoleculeACE, with their own splits.

The target is the logarithm of a molecule's potency. These sets must not be used to choose a
default. RDKit, which makes the fingerprints, comes with the extra ``loocore[bench]``.
"""

__all__ = ["SETS", "fingerprints", "run", "split", "tasks"]

import warnings
from collections.abc import Iterable

import numpy as np
from sklearn.metrics import root_mean_squared_error

from loocore import AutoSVR, datasets
from loocore.core.linalg import Array
from loocore.studies.runner import Checkpoint, Row

SETS = tuple(name for name in datasets.SOURCES if name.startswith("CHEMBL"))
# Those of the fingerprints that MoleculeACE calls ECFP
_RADIUS = 2
_BITS = 1024


def tasks() -> list[Row]:
    """List the rows."""
    return [{"dataset": name} for name in SETS]


def fingerprints(smiles: Iterable[str]) -> Array:
    """Return a row of Morgan bits for each molecule."""
    from rdkit.Chem import MolFromSmiles, rdFingerprintGenerator

    morgan = rdFingerprintGenerator.GetMorganGenerator(radius=_RADIUS, fpSize=_BITS)
    return np.array([morgan.GetFingerprintAsNumPy(MolFromSmiles(text)) for text in smiles], float)


def split(name: str) -> tuple[Array, Array, Array, Array]:
    """Return X_train, y_train, X_test and y_test."""
    molecules, potency = datasets.table(name)
    X = fingerprints(molecules["smiles"])
    y = potency.to_numpy()
    is_test = (molecules["split"] == "test").to_numpy()
    return X[~is_test], y[~is_test], X[is_test], y[is_test]


def run(task: Row, checkpoint: Checkpoint) -> Row:
    """Fit to one set. The error is the test RMSE."""
    X, y, X_test, y_test = split(task["dataset"])
    with warnings.catch_warnings(action="ignore"):
        predicted = AutoSVR(kernel="tanimoto").fit(X, y).predict(X_test)
    return {"rows": len(y), "error": root_mean_squared_error(y_test, predicted)}
