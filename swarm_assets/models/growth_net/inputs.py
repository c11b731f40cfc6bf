"""A square of a picture, as the encoder and the network take it."""

import cv2
import numpy as np
from onnxruntime import InferenceSession

from swarm_assets.arrays import BoolArray, ByteArray, FloatArray

SIZE = 512
SCENE_SIZE = 256
ENCODER_SIZE = 224
TOKEN_GRID = 16


def levels(rgb: ByteArray, seen: BoolArray) -> FloatArray:
    """For `standardised`: what each of the 256 values becomes, in each channel.

    The middle of the square sets the colour and the contrast, so that neither a tint nor a bright
    table matters, and a film two grey levels deep shows.
    """
    margin, step = len(rgb) // 5, len(rgb) // 64
    middle = (slice(margin, -margin, step),) * 2
    pixels = rgb[middle][seen[middle] | ~seen[middle].any()].astype(np.float32)
    usual = np.median(pixels, axis=0)
    spread = np.sqrt(np.mean((pixels - pixels.mean(axis=0)) ** 2)) + 3 + 0.02 * usual.mean()
    values = (np.arange(256, dtype=np.float32)[:, None] - usual) / spread
    return np.asarray(1.5 * np.arcsinh(values / 1.5), np.float32)


def standardised(rgb: ByteArray, seen: BoolArray, table: FloatArray | None = None) -> FloatArray:
    """(row, column, RGB), and 0 where the square lies beyond the picture."""
    image = cv2.LUT(rgb, (levels(rgb, seen) if table is None else table)[:, None])
    return np.asarray(cv2.copyTo(image, seen.view(np.uint8)), np.float32)


def as_batch(image: FloatArray, size: int) -> FloatArray:
    resized = cv2.resize(image, (size, size), interpolation=cv2.INTER_AREA)
    return np.ascontiguousarray(resized.transpose(2, 0, 1)[None], np.float32)


def encode(encoder: InferenceSession, image: FloatArray) -> FloatArray:
    """DINOv2's features of a standardised square, as (1, feature, row, column)."""
    return encoder.run(None, {"image": as_batch(image, ENCODER_SIZE)})[0]
