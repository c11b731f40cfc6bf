"""A plate as Doshi et al. prepare it: polar, 1000 by 1000, equalised, and white past the rim."""

import cv2
import numpy as np

from swarm_assets.arrays import Array, BoolArray, ByteArray
from swarm_assets.plates.plate import Plate

PAPER_SIZE = 1000
WHITE = 255

_RIM_SHADOW_SHARE = 0.04


def polar_mask(plate: Plate, view_mask: BoolArray, size: int = PAPER_SIZE) -> BoolArray:
    return plate.unroll(view_mask.astype(np.float32), (size, size)) >= 0.5


def colony_input(plate: Plate) -> ByteArray:
    """Adaptive histogram equalisation, with the rim removed. Only what is past the rim is white."""
    return np.where(polar_mask(plate, plate.agar), np.minimum(equalised(plate), WHITE - 1), WHITE)


def ring_input(plate: Plate) -> ByteArray:
    """Adaptive histogram equalisation, a 13×13 Gaussian with σ 2, then a 10×10 median."""
    from skimage.filters.rank import median

    smooth = median(cv2.GaussianBlur(equalised(plate), (13, 13), 2), np.ones((10, 10), bool))
    return np.where(polar_mask(plate, plate.agar), smooth, WHITE)


def equalised(plate: Plate, size: int = PAPER_SIZE) -> ByteArray:
    # 8×8 tiles clipped at 1% of their pixels, over 256 bins: MATLAB's `adapthisteq` defaults.
    return np.asarray(cv2.createCLAHE(1 + 0.01 * 255, (8, 8)).apply(rimless(plate, size)), np.uint8)


def rimless(plate: Plate, size: int = PAPER_SIZE) -> ByteArray:
    """The polar image with the agar mirrored over the rim, so that filters find no edge there."""
    polar = plate.unroll(plate.grey, (size, size))
    rows_past_rim = polar_mask(plate, plate.agar, size)[::-1].argmax(axis=0)
    last = round(size * (1 - _RIM_SHADOW_SHARE)) - rows_past_rim
    rows = np.abs(last - np.abs(last - np.arange(size)[:, None]))
    return np.take_along_axis(polar, rows, axis=0)


def resized(image: Array, size: int) -> Array:
    return cv2.resize(image, (size, size), interpolation=cv2.INTER_AREA)
