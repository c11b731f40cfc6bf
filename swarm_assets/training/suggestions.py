"""Which plates are most worth a person's time, and their masks for ImageJ."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from swarm_assets.measuring.corrections import Corrections
from swarm_assets.measuring.segmenters import find_plate_model
from swarm_assets.measuring.stored import StoredPlate
from swarm_assets.store.folder import DataFolder
from swarm_assets.store.workers import Pool
from swarm_assets.training.examples import (
    corrected_parts,
    each_plate,
    included_plates,
    plate_keys,
)
from swarm_assets.training.splits import held_out_keys

HELD_OUT_SHARE = 0.25


@dataclass(frozen=True)
class Suggestion:
    stored: StoredPlate
    doubt: float
    flags: tuple[str, ...]
    held_out: bool


def suggest(
    folder: DataFolder, experiments: Sequence[str], pool: Pool, *, count: int, model: str | None
) -> list[Suggestion]:
    """The uncorrected plates that `model` (None: each experiment's own) doubts most.

    A dish appears once however many frames it has. Up to a quarter of the places go to held-out
    plates, since no model can become the default until some of those are corrected.
    """
    plates = [p for p in included_plates(folder, experiments, pool) if not corrected_parts(p)]
    if model:
        chosen = find_plate_model(folder.mlflow, model)
        plates = [replace(plate, model=chosen, refined_key=None) for plate in plates]
    doubts = each_plate(pool, _doubt, plates, "Ranking plates")
    held_out, seen, ranked = held_out_keys(folder), set[str](), []
    for plate in sorted(plates, key=lambda plate: -doubts[plate][0]):
        keys = plate_keys(plate)
        if seen.isdisjoint(keys):
            ranked.append(Suggestion(plate, *doubts[plate], not held_out.isdisjoint(keys)))
        seen.update(keys)
    reserved = [each for each in ranked if each.held_out][: int(count * HELD_OUT_SHARE)]
    others = [each for each in ranked if each not in reserved][: count - len(reserved)]
    return sorted([*others, *reserved], key=lambda each: -each.doubt)


def export_for_imagej(folder: DataFolder, stored: StoredPlate) -> Path:
    """Write the polar image and the predicted masks, and return the skeleton's path."""
    plate = stored.plate()
    place = f"frame {stored.frame} dish {stored.position}" if stored.series else stored.position
    exported = Corrections(folder).export_masks(
        stored.correction_key,
        plate,
        stored.segmentation(plate),
        group=stored.experiment,
        label=f"{Path(stored.file).stem} {place}",
    )
    return exported.boundaries


def _doubt(stored: StoredPlate) -> tuple[float, tuple[str, ...]]:
    found = stored.machine_segmentation()
    return found.doubt, found.flags
