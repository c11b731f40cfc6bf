"""Crisp edges put where the picture has them, more finely than a network draws them."""

import cv2
import numpy as np

from swarm_assets.arrays import Array, ByteArray

_NEAR, _ACROSS, _AROUND = (np.ones((side, side), np.uint8) for side in (3, 5, 11))
# A step is crisp if it makes this share of the change around it, and so many grey levels.
_CRISP = 0.8
_LEAST_STEP = 16


def snapped(probability: ByteArray, grey: ByteArray) -> ByteArray:
    """A map of growth whose outline has moved, by a pixel at most, to halfway up each crisp step.

    A tenth of a pixel on either side is a tenth of a thin tendril. Edges that fade are left alone.
    """
    grown: Array = cv2.threshold(probability, 127, 255, cv2.THRESH_BINARY)[1]
    where = np.flatnonzero(cv2.morphologyEx(grown, cv2.MORPH_GRADIENT, _NEAR) > 0)

    def at(image: Array) -> Array:
        return image.ravel()[where].astype(np.float32)

    high, low = at(cv2.dilate(grey, _ACROSS)), at(cv2.erode(grey, _ACROSS))
    around = at(cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, _AROUND))
    is_crisp = high - low > np.maximum(_CRISP * around, _LEAST_STEP)
    share, level, inside = (
        at(cv2.blur(each, _ACROSS.shape)) for each in (grown, grey, cv2.bitwise_and(grey, grown))
    )
    is_light = 255 * inside > share * level
    up = (at(grey) - low) / np.maximum(high - low, 1)
    result = probability.copy()
    result.ravel()[where[is_crisp]] = np.rint(255 * np.where(is_light, up, 1 - up))[is_crisp]
    return result
