"""The code behind each Raman stage. A comment changes none, and a page changes no fit."""

from pathlib import Path

from swarm_assets.store.cache import source_version

# Each stage's modules, and the subpackages into which their imports are followed.
_STAGES = {
    "files": (("raman.inventory",), ("sheets",)),
    "library": (("raman.preparing",), ("raman", "spectra")),
    "fits": (
        ("raman.fits", "models.raman.recipes", "models.raman.validation"),
        ("models", "spectra"),
    ),
    "scoring": (("raman.evaluation", "raman.confounds"), ("models", "spectra")),
    "evaluation": (("raman.training",), ("raman", "models", "spectra")),
    "identification": (("raman.identification",), ("raman", "models", "spectra")),
    "tables": (("raman.publishing", "raman.tables"), ()),
}


def stage_version(stage: str) -> str:
    return source_version(Path(__file__).parents[1], *_STAGES[stage])
