"""``AutoSVR``: the core, made into a scikit-learn regressor for other people's data.

A fit goes through these modules in order.

- ``inputs`` and ``replicates``: refuse bad input, and notice repeated rows.
- ``space``: the scaling of X, and the kernel.
- ``tuning``: choose the parameters, by minimising ``objective``, and write a ``report``.
- ``exact`` or ``nystrom``: fit at those parameters, and leave each row or group out.
- ``model``: the result for one target, which predicts; ``guard`` keeps it from wild guesses.

``svr`` is the estimator itself. ``summary``, ``display`` and ``storage`` show it and save it.
"""

__all__ = ["AutoSVR", "FitDisplay"]

from loocore.estimator.display import FitDisplay
from loocore.estimator.svr import AutoSVR
