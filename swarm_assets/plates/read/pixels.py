"""Decoded samples of any depth and layout as upright 8-bit RGB."""

import cv2
import numpy as np

from swarm_assets.arrays import Array, ByteArray

_SENSOR_BITS = (8, 10, 12, 14, 16, 32)
_ROWS_AT_ONCE = 256
# Orientation tag: whether to mirror left to right first, and the quarter turns anticlockwise.
_ORIENTATIONS = {2: (1, 0), 3: (0, 2), 4: (1, 2), 5: (1, 1), 6: (0, 3), 7: (1, 3), 8: (0, 1)}


def white_level(samples: Array) -> float:
    """The top of the range that the samples really use: 4095 for 12-bit data held in 16."""
    if samples.dtype == bool:
        return 1
    if samples.dtype == np.uint8:
        return 255
    step = max(1, max(samples.shape) // 500)
    # A quantile, since a few hot pixels would otherwise darken the whole picture.
    top = np.nanquantile(samples[::step, ::step], 0.9995)
    if samples.dtype.kind == "f" and top <= 1.5:
        return 1
    return next((2**bits - 1 for bits in _SENSOR_BITS if top < 2**bits), float(top))


def to_bytes(samples: Array, white: float) -> ByteArray:
    if samples.dtype == np.uint8 and white == 255:
        return samples
    scaled = np.empty(samples.shape, np.uint8)
    for start in range(0, len(samples), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        block = samples[rows]
        if block.dtype != np.uint16:
            block = np.fmax(block.astype(np.float32), 0)
        flat = cv2.convertScaleAbs(block.reshape(len(block), -1), alpha=255 / white)
        scaled[rows] = flat.reshape(block.shape)
    return scaled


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
    mirrored, turns = _ORIENTATIONS.get(orientation, (0, 0))
    return np.ascontiguousarray(np.rot90(rgb[:, ::-1] if mirrored else rgb, turns))


def _times(rgb: ByteArray, share: ByteArray) -> ByteArray:
    return np.asarray(cv2.multiply(rgb, cv2.cvtColor(share, cv2.COLOR_GRAY2RGB), scale=1 / 255))
