"""The size and shape of a colony's mask."""

import cv2
import numpy as np

from swarm_assets.arrays import BoolArray, FloatArray
from swarm_assets.plates.plate import POLAR_ANGLES, POLAR_ROWS, Plate

_CALIPER_ANGLES_RAD = np.radians(np.arange(0, 180, 0.5))


def reach_px(plate: Plate, mask: BoolArray) -> FloatArray:
    """At each polar angle, how far out a view mask last occurs; NaN where it does not."""
    cover = plate.unroll(mask.astype(np.float32))
    inside = cover >= 0.5
    last = POLAR_ROWS - 1 - inside[::-1].argmax(axis=0)
    columns = np.arange(POLAR_ANGLES)
    here = cover[last, columns]
    beyond = cover[np.minimum(last + 1, POLAR_ROWS - 1), columns]
    between_rows = np.where(here > beyond, (here - 0.5) / np.maximum(here - beyond, 1e-6), 0)
    return np.where(inside.any(axis=0), (last + between_rows) * plate.px_per_row, np.nan)


def rim_px(plate: Plate) -> FloatArray:
    """At each polar angle, how far the agar goes before the wall or the picture's edge."""
    start_px = plate.centre_px
    directions = plate.points_px(np.ones(POLAR_ANGLES)) - start_px
    if plate.dish.is_round:
        offset_px = plate.dish.unslanted(plate.dish.agar_centre_px - start_px)
        along_px = plate.dish.unslanted(directions) @ offset_px
        half_chord_squared = plate.dish.agar_radius_px**2 - offset_px @ offset_px + along_px**2
        to_wall_px: FloatArray = along_px + np.sqrt(np.maximum(half_chord_squared, 0))
    else:
        to_wall_px = plate.trace_px(plate.dish.agar_outline_px())
    far_corner_px = np.array([plate.scan_width_px, plate.scan_height_px]) - 1
    room_px = np.where(directions > 0, far_corner_px - start_px, start_px)
    to_edge_px = (room_px / np.maximum(np.abs(directions), 1e-9)).min(axis=1)
    return np.maximum(np.minimum(to_wall_px, to_edge_px), 0)


def outlines(mask: BoolArray) -> list[FloatArray]:
    """The outer outline of each piece of a mask, as (x, y) of its edge pixels."""
    found, _ = cv2.findContours(mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    return [outline[:, 0].astype(np.float32) for outline in found]


def perimeter(pieces: list[FloatArray]) -> float:
    """Length of the outlines, in pixels of the mask, without the excess of a pixel staircase."""
    length = 0.0
    for points in pieces:
        for _ in range(3):
            points = (np.roll(points, 1, axis=0) + 2 * points + np.roll(points, -1, axis=0)) / 4
        # Edge pixels' centres lie half a pixel inside, which shortens any loop by π.
        length += cv2.arcLength(points, closed=True) + np.pi
    return length


def feret_diameters(pieces: list[FloatArray]) -> tuple[float, float]:
    """The least and the greatest caliper width, in pixels of the mask."""
    hull = cv2.convexHull(np.concatenate(pieces))[:, 0]
    shadows = hull @ np.array([np.cos(_CALIPER_ANGLES_RAD), np.sin(_CALIPER_ANGLES_RAD)])
    widths = np.ptp(shadows, axis=0) + 1
    return float(widths.min()), float(widths.max())
