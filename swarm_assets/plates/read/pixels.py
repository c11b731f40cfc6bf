"""Decoded samples of any depth and layout as upright 8-bit RGB."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from swarm_assets.arrays import Array, ByteArray

_SENSOR_BITS = (8, 10, 12, 14, 16, 32)
_LEAST_SHARE_USED = 1 / 7
# Sharpening and dark-frame subtraction leave values a little below 0.
_UNDERSHOOT = 0.1
_ROWS_AT_ONCE = 256
# By orientation tag, OpenCV's code for a flip. From 5, rows and columns are swapped before it.
_FLIPS = {2: 1, 3: -1, 4: 0, 6: 1, 7: -1, 8: 0}
SIDEWAYS = (5, 6, 7, 8)


class Levels(NamedTuple):
    """The sample values that become 0 and 255."""

    black: float
    white: float


def levels_of(samples: Array) -> Levels:
    """The range that the samples really use: 0 to 4095 for 12-bit data held in 16."""
    if samples.dtype in (bool, np.uint8):
        return Levels(0, 1 if samples.dtype == bool else 255)
    step = max(1, max(samples.shape) // 500)
    some = samples[::step, ::step].astype(float)
    # Quantiles, since a few hot or dead pixels would otherwise crush the rest.
    low, top = np.quantile(some[np.isfinite(some)], [0.0005, 0.9995]).tolist()
    if samples.dtype.kind == "f" and top <= 1.5:
        white: float = 1
    else:
        white = next((2**bits - 1 for bits in _SENSOR_BITS if top < 2**bits), top)
    if top == low or (top - low > _LEAST_SHARE_USED * white and low > -_UNDERSHOOT * top):
        return Levels(0, white)
    # Data of an unusual depth, or on a pedestal such as the 32768 of signed numbers.
    span = 2.0 ** math.ceil(math.log2(top - low))
    black = max(math.floor(low / span) * span, top - span)
    return Levels(black, black + span)


def to_bytes(samples: Array, levels: Levels) -> ByteArray:
    black, white = levels
    if samples.dtype == np.uint8 and levels == (0, 255):
        return samples
    scaled = np.empty(samples.shape, np.uint8)
    for start in range(0, len(samples), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        block = samples[rows]
        if block.dtype != np.uint16 or black:
            block = np.fmax(block.astype(float) - black, 0).clip(max=white - black)
        flat = cv2.convertScaleAbs(block.reshape(len(block), -1), alpha=255 / (white - black))
        scaled[rows] = flat.reshape(block.shape)
    return scaled


def opacity_of(alpha: Array) -> ByteArray:
    return to_bytes(alpha, Levels(0, levels_of(alpha).white))


def to_rgb(colour: ByteArray, opacity: ByteArray | None = None) -> ByteArray:
    """Grey, RGB or CMYK as RGB, on white where it is transparent."""
    if colour.ndim == 2 or colour.shape[2] == 1:
        colour = np.asarray(cv2.cvtColor(colour, cv2.COLOR_GRAY2RGB))
    elif colour.shape[2] == 4:
        colour = _times(~colour[..., :3], ~colour[..., 3])
    if opacity is not None and opacity.min() < 255:
        colour = ~_times(~colour, opacity)
    return colour


def upright(rgb: ByteArray, orientation: int) -> ByteArray:
    turned = cv2.transpose(rgb) if orientation in SIDEWAYS else rgb
    flip = _FLIPS.get(orientation)
    return np.ascontiguousarray(turned if flip is None else cv2.flip(turned, flip), np.uint8)


def _times(rgb: ByteArray, share: ByteArray) -> ByteArray:
    return np.asarray(cv2.multiply(rgb, cv2.cvtColor(share, cv2.COLOR_GRAY2RGB), scale=1 / 255))
