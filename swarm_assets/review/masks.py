"""The ready-made colony masks that a person can pick from."""

from functools import lru_cache
from typing import Literal

import numpy as np

from swarm_assets.arrays import BoolArray
from swarm_assets.plates.annotate import colony_masks
from swarm_assets.plates.correction import replace_colony
from swarm_assets.plates.segmentation import Segmentation
from swarm_assets.review.shown import Shown

MaskName = Literal["model", "threshold", "texture", "full", "empty"]

_annotators_masks = lru_cache(maxsize=2)(colony_masks)


def colony_choices(shown: Shown) -> dict[MaskName, Segmentation]:
    """What is shown, with each of the masks as its colony."""
    plate = shown.plate
    threshold, texture = _annotators_masks(plate)
    masks: dict[MaskName, BoolArray] = {
        "model": shown.stored.machine_segmentation(plate).colony,
        "threshold": threshold,
        "texture": texture,
        "full": plate.agar,
        "empty": np.zeros_like(plate.agar),
    }
    return {name: replace_colony(plate, shown.segmentation, mask) for name, mask in masks.items()}
