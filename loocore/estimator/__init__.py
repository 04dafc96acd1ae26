"""``AutoSVR`` and ``AutoSVC``: the core, made into scikit-learn estimators for other people's data.

``fitting`` has the way through a fit. The book's page for contributors has a map of the modules.
"""

__all__ = ["AutoSVC", "AutoSVR", "EffectDisplay", "FitDisplay", "load"]

import os
from typing import TYPE_CHECKING, Any

import loocore

if TYPE_CHECKING:
    from loocore.estimator.report.display import FitDisplay
    from loocore.estimator.report.effects import EffectDisplay
    from loocore.estimator.svc import AutoSVC
    from loocore.estimator.svr import AutoSVR


def load(path: str | os.PathLike[str]) -> Any:
    """Read a model file, whichever of the estimators wrote it."""
    from loocore.estimator.base import Base

    return Base.load(path)


def __getattr__(name: str) -> object:
    """Import the classes on first use, as most commands need a fit but not scikit-learn."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(loocore, name)
