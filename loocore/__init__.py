"""Support vector regression that tunes itself by its leave-one-out error."""

__all__ = ["AutoSVC", "AutoSVR", "EffectDisplay", "FitDisplay", "compare_bounds", "read_table"]
__version__ = "0.3.0"

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from loocore.core.bounds import compare_bounds
    from loocore.estimator import AutoSVC, AutoSVR, EffectDisplay, FitDisplay
    from loocore.tables.reading import read_table

_HOMES = {
    "AutoSVC": "loocore.estimator.svc",
    "AutoSVR": "loocore.estimator.svr",
    "EffectDisplay": "loocore.estimator.report.effects",
    "FitDisplay": "loocore.estimator.report.display",
    "compare_bounds": "loocore.core.bounds",
    "read_table": "loocore.tables.reading",
}


def __getattr__(name: str) -> object:
    """Import on first use, so that ``loocore --help`` does not wait for scikit-learn."""
    if name not in _HOMES:
        raise AttributeError(f"module 'loocore' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return [*globals(), *__all__]
