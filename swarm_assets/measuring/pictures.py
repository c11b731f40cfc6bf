"""Where an experiment's overlays, thumbnails and kymographs lie, and keeping them up to date."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from swarm_assets.measuring.kinetics import kymograph_key, load_fits
from swarm_assets.measuring.results import PICTURES
from swarm_assets.measuring.series import Track
from swarm_assets.measuring.stages.batch import Batch
from swarm_assets.measuring.stored import StoredPlate
from swarm_assets.store.cache import key_of
from swarm_assets.store.database import select
from swarm_assets.store.folder import DataFolder
from swarm_assets.store.outputs import adopt_files, place_files

_LONGEST_NAME_BYTES = 200


def picture_path(plate: StoredPlate, kind: str) -> str:
    """Where the overlay or the thumbnail is, within the data folder."""
    paged = plate.series or plate.frame
    place = f"frame {plate.frame:03} dish {plate.position}" if paged else plate.position
    return f"reports/{plate.experiment}/{kind}s/{short_name(plate.file)} {place}.jpg"


def kymograph_path(track: Track, colony: int) -> str:
    plate = track[-1]
    name = "".join(c if c.isalnum() or c in " .-" else "_" for c in str(plate.series)).strip(" .")
    unique = name if name == plate.series else f"{name} {key_of(plate.series)[:6]}"
    place = f"dish {plate.position}" + f" colony {colony}" * (colony > 1)
    return f"reports/{plate.experiment}/kymographs/{short_name(unique)} {place}.png"


def short_name(file: str) -> str:
    """Leaves room for what is added, within the length that systems allow for a name."""
    folder, slash, name = file.rpartition("/")
    if len(name.encode()) > _LONGEST_NAME_BYTES:
        name = f"{name.encode()[:_LONGEST_NAME_BYTES].decode(errors='ignore')} {key_of(name)[:6]}"
    return folder + slash + name


def update_pictures(batch: Batch, changed: set[str]) -> None:
    """Copy out of the cache those of the `changed` plates, and any that are missing."""
    folder, experiment_id = batch.inputs.folder, batch.inputs.experiment.id
    cache, place = batch.inputs.caches.features, _place(folder, experiment_id)
    wanted = [
        (picture_path(plate, kind), kind, plate.result_key, plate.plate_id in changed)
        for plate in batch.sound(batch.plates)
        for kind in PICTURES
    ]
    wanted += [
        (kymograph_path(track, colony), "kymographs", kymograph_key(track, colony), bool(changed))
        for track in batch.followed
        for colony in (fit["colony"] for fit in load_fits(track))
    ]
    new, kept = {}, set()
    for path, kind, key, is_changed in wanted:
        if is_changed or not os.path.exists(f"{folder.root}/{path}"):  # noqa: PTH110 (quicker)
            new[_within(path)] = partial(cache.require, kind, key)
        else:
            kept.add(_within(path))
    place_files(place, new, keep=kept)


def remove_pictures(folder: DataFolder, experiment_id: str) -> None:
    place_files(_place(folder, experiment_id), {})


def _place(folder: DataFolder, experiment_id: str) -> Path:
    """The first release kept no record of its pictures but the tables."""

    def published() -> Iterator[str]:
        for table, columns in (("plates", ", ".join(PICTURES)), ("kinetics", "kymograph")):
            for row in select(folder, table, columns, experiment=experiment_id):
                yield from (_within(path) for path in row.values() if path)

    adopt_files(folder.reports / experiment_id, published())
    return folder.reports / experiment_id


def _within(path: str) -> str:
    return path.split("/", 2)[2]
