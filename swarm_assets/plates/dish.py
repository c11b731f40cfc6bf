"""Finding every dish in a picture: its outer wall, and the agar that is clear of the wall."""

import cv2
import numpy as np

from swarm_assets.arrays import BoolArray, ByteArray, FloatArray
from swarm_assets.plates.circles import fit_circle, outermost_circles
from swarm_assets.plates.plate import Dish
from swarm_assets.plates.resample import (
    bin_pixels,
    directions,
    ray_points,
    rays,
    square_about,
    to_grey,
)

CUT_OFF = "dish cut off by the edge of the picture"

_SEARCH_SIZE = 480
_MIN_RADIUS_PX = 24
# The wall is studied in a copy in which the first guess at it has this radius.
_RADIUS = 200
_RADII = np.arange(0.66 * _RADIUS, 1.24 * _RADIUS)
_ANGLES = 90
_OUTWARD = directions(_ANGLES)
# Parallax moves the lines of a wall, and of its lid, this far from being concentric.
_OFFSETS = np.array(
    [(x, y) for x in range(-20, 21, 2) for y in range(-20, 21, 2) if np.hypot(x, y) <= 20]
)
_SHIFTS = np.round(_OFFSETS @ _OUTWARD.T).astype(int)


def find_dishes(rgb: ByteArray) -> list[Dish]:
    """Every dish in a uint8 RGB picture, in reading order."""
    height_px, width_px = rgb.shape[:2]
    factor = max(1, round(np.sqrt(height_px * width_px) / _SEARCH_SIZE))
    if min(height_px, width_px) < 2 * max(_MIN_RADIUS_PX, 4 * factor):
        return []
    grey = to_grey(bin_pixels(rgb, factor))
    min_radius = max(_MIN_RADIUS_PX / factor, 0.035 * np.sqrt(grey.size))
    circles = outermost_circles(grey, min_radius)
    dishes = [
        _fit_dish(rgb, (circle[:2] + 0.5) * factor - 0.5, circle[2] * factor)
        for circle in circles
        # Coins, caps and round labels lie beside dishes; so may 55 mm dishes beside 90 mm ones.
        if circle[2] > 0.5 * circles[0][2]
    ]
    return reading_order(dishes)


def reading_order(dishes: list[Dish]) -> list[Dish]:
    """Rows from the top, and each row from the left."""
    rows: list[list[Dish]] = []
    for dish in sorted(dishes, key=lambda dish: dish.y_px):
        if rows and dish.y_px - rows[-1][0].y_px < dish.outer_radius_px:
            rows[-1].append(dish)
        else:
            rows.append([dish])
    return [dish for row in rows for dish in sorted(row, key=lambda dish: dish.x_px)]


def _fit_dish(rgb: ByteArray, centre_px: FloatArray, radius_px: float) -> Dish:
    px_per_pixel = radius_px / _RADIUS
    size = 2 * int(_RADII[-1]) + 5
    middle = np.full(2, (size - 1) / 2)
    grey = to_grey(square_about(rgb, centre_px, px_per_pixel, size)).astype(np.float32)
    fine = rays(grey, middle, _RADII, 8 * _ANGLES)
    fine = np.roll(fine, 1, axis=1).reshape(len(_RADII), _ANGLES, 8)[..., :3].mean(axis=2)
    band = cv2.GaussianBlur(fine, (1, 5), 0, sigmaY=0.7)

    x_px, y_px = ray_points(centre_px, _RADII * px_per_pixel, _ANGLES)
    visible = (x_px >= 0) & (x_px <= rgb.shape[1] - 1) & (y_px >= 0) & (y_px <= rgb.shape[0] - 1)
    slope = np.abs(np.gradient(band, axis=0)) * visible
    wall_slope = float(np.median(slope.max(axis=0)[visible[np.searchsorted(_RADII, _RADIUS)]]))

    outer = _outer_wall(slope, visible, wall_slope)
    agar = _clear_agar(band, slope, visible, wall_slope, outer)
    x, y, outer_radius = outer * px_per_pixel + (*centre_px, 0)
    agar_x, agar_y, agar_radius = agar * px_per_pixel + (*centre_px, 0)
    room_px = min(agar_x, agar_y, rgb.shape[1] - 1 - agar_x, rgb.shape[0] - 1 - agar_y)
    flags = (CUT_OFF,) if room_px < 0.95 * agar_radius else ()
    return Dish(*map(float, (x, y, outer_radius, agar_x, agar_y, agar_radius)), flags=flags)


def _peaks(strength: FloatArray, threshold: float) -> BoolArray:
    return (strength > threshold) & (strength >= cv2.dilate(strength, np.ones((3, 1))))


def _on_circles(marks: BoolArray, visible: BoolArray, share: float) -> BoolArray:
    """Those (radius, angle) marks that lie on a circle with marks along `share` of its length."""
    pad = np.abs(_SHIFTS).max()
    near = cv2.dilate(marks.astype(np.uint8), np.ones((3, 1)))
    columns = np.arange(_ANGLES)

    def along_circles(image: ByteArray) -> FloatArray:
        padded = np.pad(image.T, ((0, 0), (pad, pad)))
        windows = np.lib.stride_tricks.sliding_window_view(padded, len(_RADII), axis=1)
        return windows[columns, _SHIFTS + pad].sum(axis=1, dtype=np.uint8)

    hits = along_circles(near)
    chances = _ANGLES if visible.all() else along_circles(visible.astype(np.uint8))
    offset, row = np.nonzero(hits >= share * np.maximum(chances, 0.4 * _ANGLES))
    on_circle = np.zeros((len(_RADII) + 2 * pad, _ANGLES), np.uint8)
    on_circle[row[:, None] + _SHIFTS[offset] + pad, columns] = 1
    return marks & (cv2.dilate(on_circle[pad:-pad], np.ones((3, 1))) > 0)


def _outer_wall(slope: FloatArray, visible: BoolArray, wall_slope: float) -> FloatArray:
    """The circle through the outermost edge that goes round the dish."""
    edges = _on_circles(_peaks(slope, 0.15 * wall_slope), visible, share=0.7)
    first_guess = np.searchsorted(_RADII, _RADIUS)
    rows = len(_RADII) - 1 - edges[::-1].argmax(axis=0)
    columns = np.flatnonzero(edges.any(axis=0) & visible[first_guess] & (rows < len(_RADII) - 1))
    if len(columns) < 0.3 * _ANGLES:
        return np.array([0.0, 0.0, _RADIUS])
    before, peak, after = (slope[rows[columns] + step, columns] for step in (-1, 0, 1))
    radii = _RADII[rows[columns]] + (after - before) / (2 * (2 * peak - before - after) + 1e-6)
    return fit_circle(radii[:, None] * _OUTWARD[columns], tolerance=2)


def _clear_agar(
    band: FloatArray, slope: FloatArray, visible: BoolArray, wall_slope: float, outer: FloatArray
) -> FloatArray:
    """The largest circle inside all the lines of the wall.

    A colony's front can be round and sharp too, but it is a step, whereas the wall shows as thin
    lines. Steps are therefore taken for wall only close to the outside.
    """
    outer_radii = outer[2] + _OUTWARD @ outer[:2]
    depth = _RADII[:, None] / outer_radii
    thin = np.ones((5, 1))
    lines = np.maximum(
        cv2.morphologyEx(band, cv2.MORPH_BLACKHAT, thin),
        cv2.morphologyEx(band, cv2.MORPH_TOPHAT, thin),
    )
    marks = _peaks(lines * visible, 0.2 * wall_slope) & (depth > 0.74)
    wall = _on_circles(marks, visible, share=0.7)
    wall |= _on_circles(_peaks(slope, 0.35 * wall_slope) & (depth > 0.89), visible, share=0.7)
    limits = np.where(wall, _RADII[:, None], outer_radii - 2).min(axis=0)

    seen = (visible & (_RADII[:, None] >= limits - 1)).any(axis=0)
    seen |= seen.mean() < 0.3
    steps = np.arange(-24, 24.1, 0.5)
    centres = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2).astype(np.float32)
    room = limits[seen].astype(np.float32) - centres @ _OUTWARD[seen].T.astype(np.float32)
    # The mean keeps the circle from sliding out through a side where the wall is not seen.
    best = (room.min(axis=1) - 0.3 * room.std(axis=1)).argmax()
    radius = room[best].min() - np.hypot(*centres[best]) ** 2 / (4 * _RADIUS)
    return np.array([*centres[best], radius - 0.014 * outer[2]])
