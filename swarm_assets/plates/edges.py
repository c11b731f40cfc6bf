"""Crisp edges put where the picture has them, more finely than a network draws them."""

import cv2
import numpy as np

from swarm_assets.arrays import Array, ByteArray

_NEAR, _ACROSS, _AROUND = (np.ones((side, side), np.uint8) for side in (3, 5, 11))
# A step is crisp if it makes this share of the change around it, and so many grey levels.
_CRISP = 0.9
_LEAST_STEP = 16
_FAINTEST_THREAD = 25


def snapped(probability: ByteArray, grey: ByteArray) -> ByteArray:
    """A map of growth whose outline lies halfway up each crisp step that is within a pixel.

    A tenth of a pixel on either side is a tenth of a thin tendril. Edges that fade are left alone.
    """
    grown: Array = cv2.threshold(probability, 127, 255, cv2.THRESH_BINARY)[1]
    grown |= _faded_threads(probability, grown)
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


def _faded_threads(probability: ByteArray, grown: ByteArray) -> Array:
    """Where a tendril is so thin that the network half takes it for a pen stroke."""
    possible: Array = cv2.threshold(probability, _FAINTEST_THREAD, 255, cv2.THRESH_BINARY)[1]
    threads: Array = cv2.morphologyEx(possible, cv2.MORPH_TOPHAT, np.ones((7, 7)))
    threads = cv2.subtract(threads, cv2.dilate(grown, _NEAR))
    joints = cv2.bitwise_and(cv2.dilate(grown, _ACROSS), threads) > 0
    if not joints.any():
        return np.zeros_like(grown)
    pieces: Array
    count, pieces = cv2.connectedComponents(threads)
    is_joined = np.zeros(count, np.uint8)
    is_joined[pieces[joints]] = 255
    return is_joined.take(pieces)
