"""A few numbers for a picture that turning, mirroring, resizing or saving it barely changes."""

from collections.abc import Sequence

import cv2
import numpy as np

from swarm_assets.arrays import Array, IntArray
from swarm_assets.plates.plate import Plate
from swarm_assets.plates.resample import rays

_SIZE = 64
_RADII = np.linspace(4, 22, 5)
_ANGLES, _SWINGS = 32, 4
# In tenths of a grey level. Copies mostly differ by under 5, and replicate plates by over 10.
_CLOSE = 10
_MOST_COMPARED = 500


def signature_of(plates: Sequence[Plate]) -> list[int]:
    """The mean and the slowest swings of grey round five circles, averaged over the dishes."""

    def swings(plate: Plate) -> Array:
        small = cv2.resize(plate.grey, (_SIZE, _SIZE), interpolation=cv2.INTER_AREA)
        smooth: Array = cv2.GaussianBlur(small.astype(np.float32), (0, 0), 1.5)
        circles = rays(smooth, np.full(2, (_SIZE - 1) / 2), _RADII, _ANGLES)
        return np.abs(np.fft.rfft(circles, norm="forward")[:, :_SWINGS]).ravel()

    return np.round(10 * np.mean([*map(swings, plates)], axis=0)).astype(int).tolist()


def close_pairs(signatures: IntArray, families: IntArray) -> list[tuple[int, int]]:
    """Each row of `signatures` with the closest of another family, if close; closest first.

    Only neighbours in the order of one number are compared, so the cost is linear.
    """
    order = np.argsort(signatures[:, 0], kind="stable")
    signatures, families = signatures[order], families[order]
    least, partners = np.full(len(signatures), _CLOSE), np.full(len(signatures), -1)
    for step in range(1, min(len(signatures), _MOST_COMPARED)):
        near = families[step:] != families[:-step]
        for column in (0, -_SWINGS):
            near &= np.abs(signatures[step:, column] - signatures[:-step, column]) < _CLOSE
        rows = np.flatnonzero(near)
        gaps = np.abs(signatures[rows + step] - signatures[rows]).max(axis=1)
        for own, other in ((rows, rows + step), (rows + step, rows)):
            closer = gaps < least[own]
            least[own[closer]], partners[own[closer]] = gaps[closer], other[closer]
    paired = (row for row in np.argsort(least, kind="stable") if partners[row] >= 0)
    return [(int(order[row]), int(order[partners[row]])) for row in paired]
