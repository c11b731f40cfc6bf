"""The stages of measuring an experiment, each a function of what the one before gave:

list_inputs → find_dishes → segment_plates → measure_plates → publish
"""

import importlib

import numpy as np

from swarm_assets.errors import UserError
from swarm_assets.measuring.experiments import Experiment
from swarm_assets.measuring.scans import Listing, Scan
from swarm_assets.measuring.segmenters import PlateModel
from swarm_assets.measuring.stages.dishes import find_dishes
from swarm_assets.measuring.stages.features import with_colonies_checked
from swarm_assets.measuring.stages.masks import segment_plates
from swarm_assets.measuring.stages.scans import list_inputs
from swarm_assets.measuring.stored import StoredPlate
from swarm_assets.store.database import select
from swarm_assets.store.folder import DataFolder
from swarm_assets.store.listing import Stamp
from swarm_assets.store.workers import Pool


def warm_up(model: PlateModel) -> None:
    """Do what only a process's first scan has to: import its reader, and open the networks."""
    importlib.import_module("swarm_assets.plates.read.still")
    model.loaded().find_plates(np.zeros((64, 64, 3), np.uint8))


def list_plates(
    folder: DataFolder, experiment: Experiment, pool: Pool | None = None
) -> list[StoredPlate]:
    """The plates of the scans last published, with the corrections as they now stand.

    Whatever has gone from the cache is computed again, here or in `pool`.
    """
    rows = select(folder, "scans", experiment=experiment.id)
    stamps = {row["file"]: Stamp(row["size_bytes"], row["modified_ns"]) for row in rows}
    scans = [Scan(experiment.source, r["file"], stamps[r["file"]], r["sha256"]) for r in rows]
    if experiment.pattern is None and not experiment.source.is_dir():
        published = select(folder, "plates", "DISTINCT series, file", experiment=experiment.id)
        if any(row["series"] not in (None, row["file"]) for row in published):
            raise UserError(f"{experiment.source}, whose sheet declares the series, is missing.")
    pool = pool or Pool(0)
    inputs = list_inputs(folder, experiment, Listing(stamps, scans, {}) if rows else None)
    found = find_dishes(inputs, pool)
    for row in rows:
        if row["frames"] and found.located[row["file"]].fault:
            raise UserError(
                f"{experiment.id}: scans such as {row['file']} have gone or changed since they"
                f' were measured. Run `swarm measure "{experiment.source}"` first.'
            )
    segmented = with_colonies_checked(segment_plates(found, pool))
    return segmented.sound(segmented.plates)
