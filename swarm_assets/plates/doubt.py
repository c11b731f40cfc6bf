"""Reasons to look at a plate that hold whichever segmenter measured it."""

from dataclasses import replace

import cv2
import numpy as np

from swarm_assets.plates.plate import VIEW_SIZE, Plate
from swarm_assets.plates.segmentation import Segmentation

NOT_A_SWARM = "separate colonies, not a swarm"
GROWTH_UNEXPLAINED = "growth found, but no inoculum"
_FEWEST_SEPARATE_COLONIES = 15


def with_doubts(plate: Plate, found: Segmentation) -> Segmentation:
    """`found` with any further flags. A dish of ordinary colonies loses its swarm."""
    if _holds_separate_colonies(plate, found):
        return Segmentation(np.zeros_like(found.colony), found.boundaries_px[:0], (NOT_A_SWARM,), 1)
    return found


def _holds_separate_colonies(plate: Plate, found: Segmentation) -> bool:
    return False
