"""The ready-made colony masks that a person can pick from."""

from functools import lru_cache
from typing import Literal

import numpy as np

from swarm_assets.arrays import BoolArray
from swarm_assets.plates.annotate import colony_masks
from swarm_assets.plates.correction import replace_colony
from swarm_assets.plates.plate import POLAR_ANGLES, Plate
from swarm_assets.plates.segmentation import Segmentation
from swarm_assets.review.editing.drawing import with_edge
from swarm_assets.review.editing.shown import Shown
from swarm_assets.review.editing.snapping import filled

MaskName = Literal["model", "threshold", "texture", "rings", "full", "empty"]

_automatic_masks = lru_cache(maxsize=2)(colony_masks)


def colony_choices(shown: Shown) -> dict[MaskName, Segmentation]:
    """What is shown, with each of the masks as its colony."""
    plate = shown.plate
    threshold, texture = _automatic_masks(plate)
    masks: dict[MaskName, BoolArray] = {
        "model": shown.stored.machine_segmentation(plate).colony,
        "threshold": threshold,
        "texture": texture,
        "rings": _within_boundaries(shown),
        "full": plate.agar,
        "empty": np.zeros_like(plate.agar),
    }
    return {name: replace_colony(plate, shown.segmentation, mask) for name, mask in masks.items()}


def _within_boundaries(shown: Shown) -> BoolArray:
    """All that lies inside a colony's last boundary, or with none, inside its inoculum spot."""
    plate, found = shown.plate, shown.segmentation
    each = [part.alone(plate) for part in found.parts] or [(plate, found)]
    return np.any([_within_last(*alone) for alone in each], axis=0)


def _within_last(plate: Plate, found: Segmentation) -> BoolArray:
    spot_px = np.full(POLAR_ANGLES, float(plate.inoculum.radius_px))
    lines_px = np.vstack([spot_px, found.boundaries_px])
    edge_px = np.maximum(filled(lines_px[-1]), np.nanmax(lines_px, axis=0))
    return with_edge(plate, plate.agar, edge_px / plate.px_per_row)
