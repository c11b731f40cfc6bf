"""Crisp edges put where the picture has them, more finely than a network draws them."""

import cv2
import numpy as np

from swarm_assets.arrays import Array, BoolArray, ByteArray

_NEAR, _ACROSS, _WIDE, _AROUND = (np.ones((side, side), np.uint8) for side in (3, 5, 7, 11))
# A step is crisp if it makes this share of the change around it, and so many grey levels.
_CRISP = 0.9
_LEAST_STEP = 16
_FAINTEST_THREAD = 25


def snapped(probability: ByteArray, grey: ByteArray) -> ByteArray:
    """A map of growth whose outline lies halfway up each crisp step that is within a pixel.

    A tenth of a pixel on either side is a tenth of a thin tendril. Edges that fade are left alone.
    """
    where = np.flatnonzero(_undecided(probability))

    def at(image: Array) -> Array:
        return image.ravel()[where].astype(np.float32)

    high, low = at(cv2.dilate(grey, _ACROSS)), at(cv2.erode(grey, _ACROSS))
    around = at(cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, _AROUND))
    is_crisp = high - low > np.maximum(_CRISP * around, _LEAST_STEP)
    share, level, both = (
        at(cv2.boxFilter(each, cv2.CV_32F, _WIDE.shape))
        for each in (probability, grey, probability * grey.astype(np.uint16))
    )
    is_light = both > share * level
    up = (at(grey) - low) / np.maximum(high - low, 1)
    result = probability.copy()
    result.ravel()[where[is_crisp]] = np.rint(255 * np.where(is_light, up, 1 - up))[is_crisp]
    return result


def _undecided(probability: ByteArray) -> BoolArray:
    """The outline, and tendrils so thin that the network half takes them for pen strokes."""
    grown = (probability > 127).view(np.uint8)
    edge = cv2.morphologyEx(grown, cv2.MORPH_GRADIENT, _NEAR) > 0
    threads = cv2.morphologyEx(probability, cv2.MORPH_TOPHAT, _WIDE) > _FAINTEST_THREAD
    if not (threads & ~edge).any():
        return edge
    pieces = np.asarray(cv2.connectedComponents(threads.view(np.uint8))[1], np.int32)[threads]
    edge[threads] = np.isin(pieces, pieces[edge[threads]])
    return edge
