"""A cheap fingerprint of all that results depend on, to tell when an experiment is stale."""

from collections.abc import Iterable

from swarm_assets.errors import UserError
from swarm_assets.measuring.corrections import Fingerprints
from swarm_assets.measuring.experiments import Experiment, load_experiment
from swarm_assets.measuring.scans import picture_files
from swarm_assets.measuring.sheet_place import sheet_folder
from swarm_assets.measuring.versions import code_version
from swarm_assets.sheets.reading import find_sheet
from swarm_assets.store.cache import key_of
from swarm_assets.store.database import select
from swarm_assets.store.files import write_atomically
from swarm_assets.store.folder import DataFolder
from swarm_assets.store.listing import Stamp


def files_fingerprint(folder: DataFolder, experiment: Experiment, stamps: dict[str, Stamp]) -> str:
    """Of the pictures and the sample sheet."""
    sheet = find_sheet(sheet_folder(folder, experiment))
    return key_of(stamps, sheet and (sheet.name, Stamp.of(sheet.stat())))


def inputs_fingerprint(
    experiment: Experiment, files: str, corrections: Fingerprints, hashes: Iterable[str]
) -> str:
    return key_of(files, experiment, corrections.of_all(hashes), code_version())


def current_fingerprint(folder: DataFolder, experiment_id: str, corrections: Fingerprints) -> str:
    """What `last_published` gives if the experiment is up to date. No scan is read."""
    experiment = load_experiment(folder, experiment_id)
    stamps = picture_files(folder, experiment.source)
    if not stamps:
        raise UserError(f"{experiment.source} is empty, so its results are left as they are.")
    rows = select(folder, "scans", "sha256", experiment=experiment_id) if corrections.stamps else []
    files = files_fingerprint(folder, experiment, stamps)
    return inputs_fingerprint(experiment, files, corrections, (row["sha256"] for row in rows))


def record_published(folder: DataFolder, experiment_id: str, fingerprint: str) -> None:
    write_atomically(folder.derived_from(experiment_id) / "published", fingerprint, durable=False)


def last_published(folder: DataFolder, experiment_id: str) -> str | None:
    path = folder.derived_from(experiment_id) / "published"
    return path.read_text(encoding="ascii") if path.exists() and folder.database.exists() else None
