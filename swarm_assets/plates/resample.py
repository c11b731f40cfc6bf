"""Smaller copies of a scan, free of aliasing and without ever turning the scan into floats."""

import cv2
import numpy as np

from swarm_assets.arrays import ByteArray, FloatArray

_NO_SLANT = np.eye(2)


def bin_pixels(picture: ByteArray, factor: int) -> ByteArray:
    """Means of `factor` × `factor` blocks. Pixel `i` is centred on `(i + 0.5) * factor - 0.5`."""
    if factor == 1:
        return picture
    rows, columns = (length // factor for length in picture.shape[:2])
    whole_blocks = picture[: rows * factor, : columns * factor]
    return np.asarray(cv2.resize(whole_blocks, (columns, rows), interpolation=cv2.INTER_AREA))


def square_about(
    picture: ByteArray,
    centre_px: FloatArray,
    px_per_pixel: float,
    size: int,
    slant: FloatArray = _NO_SLANT,
) -> ByteArray:
    """A square of `size` pixels about an (x, y) centre; past the picture, its edge repeats.

    The matrix `slant` turns an offset in the square into one in the picture.
    """
    factor = max(1, min(int(px_per_pixel + 0.25), *picture.shape[:2]))
    half_px = (size / 2 + 3) * max(px_per_pixel, 1) * np.abs(slant).sum(axis=1)
    far_corner_px = np.array(picture.shape[1::-1])
    start_px = np.clip(centre_px - half_px, 0, far_corner_px - factor).astype(int)
    stop_px = np.clip(centre_px + half_px, start_px + factor, far_corner_px).astype(int)
    binned = bin_pixels(picture[start_px[1] : stop_px[1], start_px[0] : stop_px[0]], factor)

    step = px_per_pixel / factor
    if step > 1.15:
        binned = np.asarray(cv2.GaussianBlur(binned, (5, 5), 0.65))
    corner = (centre_px - start_px + 0.5) / factor - 0.5 - step * (size - 1) / 2 * slant.sum(axis=1)
    return np.asarray(
        cv2.warpAffine(
            binned,
            np.column_stack([step * slant, corner]),
            (size, size),
            flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )
    )


def to_grey(rgb: ByteArray) -> ByteArray:
    return np.asarray(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY))


def rays(image: FloatArray, centre: FloatArray, radii: FloatArray, angles: int) -> FloatArray:
    """A float32 image sampled about an (x, y) centre, as (radius, angle)."""
    x, y = ray_points(centre, radii, angles)
    return np.asarray(cv2.remap(image, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE))


def ray_points(centre: FloatArray, radii: FloatArray, angles: int) -> tuple[FloatArray, FloatArray]:
    across, down = directions(angles).T.astype(np.float32)
    column = radii.astype(np.float32)[:, None]
    return np.float32(centre[0]) + column * across, np.float32(centre[1]) + column * down


def directions(angles: int) -> FloatArray:
    """Unit (x, y) vectors at equal steps round a full turn."""
    turn = np.arange(angles) * (2 * np.pi / angles)
    return np.column_stack([np.cos(turn), np.sin(turn)])
