"""Removing an experiment, and remembering that it was, so that the sensor leaves its folder be."""

from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from swarm_assets.measuring.experiments import Experiment
from swarm_assets.measuring.publish import withdraw
from swarm_assets.measuring.scans import picture_files
from swarm_assets.measuring.sheet_place import own_folder
from swarm_assets.sheets.reading import find_sheet
from swarm_assets.store.cache import key_of
from swarm_assets.store.files import write_atomically
from swarm_assets.store.folder import DataFolder
from swarm_assets.store.settings import safe_name


class Forgotten(NamedTuple):
    """`kept` are the folders in which a person's own files stay."""

    plates: int
    kept: list[Path]


def forget_experiment(folder: DataFolder, experiment: Experiment) -> Forgotten:
    """Only what we wrote is removed."""
    with folder.experiment_lock(experiment.id):
        plates = withdraw(folder, experiment.id)
        with folder.lock("settings"):
            if experiment.source.parent == folder.scans and experiment.source.is_dir():
                write_atomically(
                    _mark(folder, experiment.source), _state(folder, experiment.source)
                )
            Experiment.path(folder, experiment.id).unlink()
        kept = [folder.reports / experiment.id]
        if (sheets := own_folder(folder, experiment.id)).exists():
            # Another folder may take the id, and must not take these conditions with it.
            aside = f"{experiment.id}, forgotten {datetime.now():%Y-%m-%d %H.%M.%S}"
            kept.append(sheets.rename(sheets.with_name(aside)))
    return Forgotten(plates, [path for path in kept if path.exists()])


def was_forgotten(folder: DataFolder, source: Path) -> bool:
    """Whether `source` was forgotten, and is as it was then."""
    mark = _mark(folder, source)
    return mark.exists() and mark.read_text(encoding="ascii") == _state(folder, source)


def _mark(folder: DataFolder, source: Path) -> Path:
    return folder.experiments / "forgotten" / safe_name(source.name)


class Stamp(NamedTuple):
    """What survives a move to another disk. Marks on disk are digests of this class's `repr`."""

    size_bytes: int
    modified_ns: int


def _state(folder: DataFolder, source: Path) -> str:
    pictures = {file: Stamp(*stamp[:2]) for file, stamp in picture_files(folder, source).items()}
    sheet = find_sheet(source)
    return key_of(
        pictures, sheet and (sheet.name, Stamp(sheet.stat().st_size, sheet.stat().st_mtime_ns))
    )
