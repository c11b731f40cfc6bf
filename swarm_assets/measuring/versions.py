"""A version for each stage's code, so that no experiment mixes the numbers of two."""

import hashlib
import json
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

import click

from swarm_assets.store.cache import Cache, key_of, source_version
from swarm_assets.store.files import write_atomically
from swarm_assets.store.folder import DataFolder

# The stages in order, each with its modules. What those import of `plates` and `models` counts too.
_MODULES = {
    "scans": ("measuring.stages.scans", "measuring.scans"),
    "dishes": (
        "measuring.stages.dishes",
        "measuring.stages.layout",
        "measuring.stages.look_alikes",
        "measuring.views",
        "measuring.series",
        "models.growth_net.predict",
    ),
    "masks": ("measuring.stages.masks", "measuring.stored", "models.plate_models"),
    "features": (
        "measuring.stages.features",
        "measuring.results",
        "measuring.overlay",
        "measuring.kinetics",
        "measuring.imagej",
    ),
    "tables": ("measuring.rows", "measuring.tables", "measuring.pictures", "measuring.publish"),
}


def stage_version(stage: str, package: Path = Path(__file__).parents[1]) -> str:
    return _stage_versions(package)[stage]


@cache
def _stage_versions(package: Path) -> dict[str, str]:
    """Parsing the code would slow every start, so they are noted under a hash of its very text."""
    text = hashlib.sha256(sys.version.encode())
    for path in sorted(package.rglob("*.py")):
        text.update(path.relative_to(package).as_posix().encode() + path.read_bytes())
    note = Path(click.get_app_dir("swarm_assets"), "code", text.hexdigest()[:32])
    with suppress(OSError, ValueError):
        return json.loads(note.read_bytes())
    follow = ("plates", "models")
    versions = {stage: source_version(package, names, follow) for stage, names in _MODULES.items()}
    # A home folder that cannot be written to, as on some clusters, must not stop a run.
    with suppress(OSError):
        write_atomically(note, json.dumps(versions), durable=False)
    return versions


def code_version(last_stage: str = "tables") -> str:
    """Of all the stages up to this one."""
    stages = list(_MODULES)
    return key_of(*map(stage_version, stages[: stages.index(last_stage) + 1]))[:12]


class Caches(NamedTuple):
    """Each stage's results. New code empties the cache of its own stage and of the later ones."""

    dishes: Cache
    masks: Cache
    features: Cache

    @classmethod
    def of(cls, folder: DataFolder) -> "Caches":
        home = folder.derived / "plates"
        return cls(*(Cache(f"{home}/{stage}-{code_version(stage)}") for stage in cls._fields))
