"""What a person asks for, checked against the scans and models, as an experiment's settings."""

from pathlib import Path
from typing import Any

from swarm_assets.errors import UserError
from swarm_assets.measuring import experiments
from swarm_assets.measuring.experiments import Experiment
from swarm_assets.measuring.scans import require_pictures
from swarm_assets.measuring.segmenters import find_plate_model
from swarm_assets.measuring.sheet_place import sheet_folder
from swarm_assets.sheets.entries import read_entries
from swarm_assets.sheets.timeline import timeline_of
from swarm_assets.store.folder import DataFolder


def settle_experiment(folder: DataFolder, source: Path, **options: Any) -> Experiment:
    """The experiment of `source`, made if it is new, with `options`; None or "" clears one.

    Nothing is remembered of options that could not have worked.
    """
    if source.is_file():
        raise UserError(f"{source} is a file. Name the folder that holds the scans.")
    changes = {name: None if value == "" else value for name, value in options.items()}
    if sum(changes.get(name) is not None for name in experiments.SCALES) > 1:
        raise UserError("Give --dish-mm, --dpi or --px-per-mm, not two of them.")
    for name, value in changes.items():
        Experiment.checked({"id": "", "source": source, name: value}, f"--{name.replace('_', '-')}")
    if changes.get("model"):
        changes["model"] = find_plate_model(folder.mlflow, changes["model"]).name
    known = Experiment.of(folder, source)
    stamps = require_pictures(folder, source) if changes.get("pattern") or not known else {}
    if changes.get("pattern"):
        # Nothing is hashed yet, so files of one size are allowed to be copies.
        sizes = {file: str(stamp.size_bytes) for file, stamp in sorted(stamps.items())}
        place = sheet_folder(folder, known) if known else source
        timeline_of(read_entries(place, [*sizes], changes["pattern"], sizes))
    return Experiment.update(folder, experiments.register_experiment(folder, source).id, **changes)


def change_settings(folder: DataFolder, experiment_id: str, **options: Any) -> Experiment:
    return settle_experiment(folder, Experiment.load(folder, experiment_id).source, **options)
