"""Support vector regression that tunes itself."""
