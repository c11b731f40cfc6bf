"""Polar images in which growth is positive, whether it was darker or lighter than the agar."""

import cv2
import numpy as np

from swarm_assets.arrays import FloatArray
from swarm_assets.plates.plate import POLAR_ANGLES, POLAR_ROWS, Plate

# Keeps the noise of a black background from being blown up by the logarithm.
_BLACK_LEVEL = 0.06


def polar_density(plate: Plate) -> FloatArray:
    """Log brightness about the plate's median, signed so that the inoculum is dense.

    Past the agar, each column repeats its last value, so that the wall makes no edge.
    """
    light = np.log(plate.polar + np.float32(_BLACK_LEVEL))
    last_row = np.maximum(plate.rim_rows - 3, 0)
    edge = light[last_row, np.arange(POLAR_ANGLES)]
    light = np.where(np.arange(POLAR_ROWS)[:, None] > last_row, edge, light)
    profile = np.median(light[:, ::8], axis=1)
    spot_rows = max(round(plate.inoculum.radius_px / plate.px_per_row), 8)
    spot = profile[:spot_rows].mean()
    surroundings = np.median(profile[spot_rows : 4 * spot_rows])
    level = np.median(profile)
    return (light - level) * np.float32(1 if 2 * spot > surroundings + level else -1)


def blur(polar: FloatArray, rows: float, angles: float) -> FloatArray:
    """A Gaussian blur that wraps in angle, with its two standard deviations."""
    pad = int(4 * angles) + 1
    wrapped = cv2.copyMakeBorder(polar, 0, 0, pad, pad, cv2.BORDER_WRAP)
    smooth = cv2.GaussianBlur(wrapped, (0, 0), angles, sigmaY=rows, borderType=cv2.BORDER_REPLICATE)
    return np.asarray(smooth[:, pad:-pad], np.float32)
