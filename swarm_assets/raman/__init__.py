"""Raman data sets: reading, fitting, scoring, identifying, and their pages.

From Python: `from swarm_assets.raman import RamanClassifier, read_folder`.
"""

from importlib import import_module
from typing import Any

_HOMES = {"RamanClassifier": "models.raman.estimator", "read_folder": "raman.arrays"}


def __getattr__(name: str) -> Any:
    """Imported on first use, since the command line starts without NumPy."""
    if name not in _HOMES:
        raise AttributeError(name)
    return getattr(import_module(f"swarm_assets.{_HOMES[name]}"), name)
