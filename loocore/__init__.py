"""Support vector regression that tunes itself."""
from loocore.core.bounds import compare_bounds

__all__ = ["compare_bounds"]
