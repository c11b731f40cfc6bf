"""A cheap fingerprint of all that results depend on, to tell when an experiment is stale."""

from collections.abc import Iterable
from pathlib import Path

from swarm_assets.store.cache import code_version, key_of
from swarm_assets.store.corrections import Fingerprints
from swarm_assets.store.experiments import Experiment
from swarm_assets.store.files import write_atomically
from swarm_assets.store.folder import DataFolder
from swarm_assets.store.listing import Stamp
from swarm_assets.store.sheets import find_sheet


def files_fingerprint(source: Path, stamps: dict[str, Stamp]) -> str:
    """Of the pictures and the sample sheet."""
    sheet = find_sheet(source)
    return key_of(stamps, sheet and (sheet.name, Stamp.of(sheet.stat())))


def inputs_fingerprint(
    experiment: Experiment, files: str, corrections: Fingerprints, hashes: Iterable[str]
) -> str:
    return key_of(files, experiment, corrections.of_all(hashes), code_version())


def record_published(folder: DataFolder, experiment_id: str, fingerprint: str) -> None:
    write_atomically(folder.derived_from(experiment_id) / "published", fingerprint, durable=False)


def last_published(folder: DataFolder, experiment_id: str) -> str | None:
    path = folder.derived_from(experiment_id) / "published"
    return path.read_text(encoding="ascii") if path.exists() and folder.database.exists() else None
