"""The inputs and labels of the paper's networks: the annotators' masks, or a person's."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

import cv2
import numpy as np

from swarm_assets.arrays import BoolArray, ByteArray
from swarm_assets.measuring.stored import StoredPlate
from swarm_assets.plates import annotate, polar_masks
from swarm_assets.plates.paper_inputs import (
    PAPER_SIZE,
    colony_input,
    polar_mask,
    resized,
    ring_input,
)
from swarm_assets.store.workers import Pool
from swarm_assets.training.examples import Part, corrected_parts, each_plate, label_key
from swarm_assets.training.versions import training_version

PREVIEW_SIZE = 250
_KIND = f"labels-{training_version('ground_truth_masks')}"
_VERDICTS = f"{_KIND}-verdicts"
_VERMILION_BGR = np.array([0, 94, 213], np.uint8)


@dataclass(frozen=True)
class Verdict:
    """Which of a plate's labels are fit to learn from. A person's always are."""

    colony: bool
    boundaries: bool


def update_ground_truth(plates: Sequence[StoredPlate], pool: Pool) -> dict[StoredPlate, Verdict]:
    """Label the plates that are new or changed."""
    new = {label_key(p): p for p in plates if not p.caches.masks.has(_VERDICTS, label_key(p))}
    each_plate(pool, _label, list(new.values()), "Annotating")
    known = {plate: plate.caches.masks.read_json(_VERDICTS, label_key(plate)) for plate in plates}
    return {plate: Verdict(**found) if found else _label(plate) for plate, found in known.items()}


def load_pair(part: Part, stored: StoredPlate) -> tuple[ByteArray, BoolArray]:
    """The network's polar input for `part`, and the mask that it should give."""
    arrays = stored.caches.masks.read_arrays(_KIND, f"{label_key(stored)}-{part}")
    if arrays is None:
        _label(stored)
        return load_pair(part, stored)
    return arrays["image"], np.unpackbits(arrays["mask"], axis=1).view(bool)


def draw_labels(plates: Sequence[StoredPlate]) -> bytes:
    """A JPEG with a column for each plate: its colony label above its boundary label."""

    def panel(stored: StoredPlate, part: Part) -> ByteArray:
        image, mask = load_pair(part, stored)
        edge = cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8))
        colour = np.where(edge[..., None], _VERMILION_BGR, image[..., None])
        return resized(colour, PREVIEW_SIZE)

    columns = [np.vstack([panel(each, "colony"), panel(each, "boundaries")]) for each in plates]
    return cv2.imencode(".jpg", np.hstack(columns))[1].tobytes()


def _label(stored: StoredPlate) -> Verdict:
    plate, corrected = stored.plate(), corrected_parts(stored)
    if len(corrected) < 2:
        automatic = annotate.annotate(plate)
    if corrected:
        persons = stored.segmentation(plate)
    colony = persons.colony if "colony" in corrected else automatic.colony
    if "boundaries" in corrected:
        rings = polar_masks.draw_boundaries(plate, persons.boundaries_px)
    else:
        rings = automatic.rings
    verdict = Verdict(
        colony="colony" in corrected or not automatic.flags,
        # Less than one turn of line means that Canny has failed.
        boundaries="boundaries" in corrected or bool(rings.sum() >= PAPER_SIZE),
    )
    key = label_key(stored)
    for part, image, mask in (
        ("colony", colony_input(plate), polar_mask(plate, colony)),
        ("boundaries", ring_input(plate), rings),
    ):
        arrays = {"image": image, "mask": np.packbits(mask, axis=1)}
        stored.caches.masks.write_arrays(_KIND, f"{key}-{part}", arrays)
    stored.caches.masks.write_json(_VERDICTS, key, asdict(verdict))
    return verdict
