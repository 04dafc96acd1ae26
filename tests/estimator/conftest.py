import pytest

from loocore import AutoSVR
from tests.estimator.data import X, y


@pytest.fixture(scope="session")
def model():
    """The default fit to the shared problem. Tests must not change it."""
    return AutoSVR().fit(X, y)
