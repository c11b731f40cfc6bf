"""Growing a mask by a disc."""

import cv2
import numpy as np

from swarm_assets.arrays import Array, BoolArray


def disc(radius: int) -> Array:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1, 2 * radius + 1))


def widened(mask: BoolArray, radius: int) -> BoolArray:
    return cv2.dilate(mask.astype(np.uint8), disc(radius)) > 0
