"""The vessel that a gesture on a whole picture means. Points are (x, y) in scan pixels."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from swarm_assets.arrays import FloatArray
from swarm_assets.errors import UserError
from swarm_assets.plates.plate import Dish, Vessel
from swarm_assets.review.editing.frames import placed

# Of a wall drawn by hand, this much of the radius is taken to be clear agar.
_AGAR_SHARE = 0.95
_SMALLEST_RADIUS_PX = 15
# A hand does not trace a truer circle than this.
_ROUND_ASPECT = 0.94


def drawn_vessel(
    vessel: Vessel, points_px: FloatArray, size_px: Sequence[int], others: Sequence[Dish]
) -> Dish:
    """From a click (one like the `others`), a line across it, or a trace round its rim."""
    if vessel == "none":
        return Dish.whole_picture(*size_px)
    if len(points_px) == 1:
        dish = _like(others, points_px[0])
    else:
        outline = _round_outline if vessel != "square" else _square_outline
        dish = _within(vessel, *outline(points_px.astype(np.float32)))
    if not (0 <= dish.x_px < size_px[0] and 0 <= dish.y_px < size_px[1]):
        raise UserError("The middle of the dish has to be inside the picture.")
    if dish.outer_radius_px > max(size_px):
        raise UserError("That is too large for a dish. If no rim shows, choose “no rim”.")
    return dish


def encloses(dish: Dish, point_px: FloatArray) -> bool:
    outline = dish.outline_px().astype(np.float32)
    return cv2.pointPolygonTest(outline, point_px.tolist(), measureDist=False) >= 0


def _like(others: Sequence[Dish], point_px: FloatArray) -> Dish:
    walled = sorted((d for d in others if d.vessel != "none"), key=lambda d: d.outer_radius_px)
    if not walled:
        raise UserError("Hold the button down and drag across the dish, from rim to rim.")
    usual, (x_px, y_px) = walled[len(walled) // 2], point_px.tolist()
    return placed(usual, (x_px, y_px, usual.outer_radius_px), (x_px, y_px, usual.agar_radius_px))


def _round_outline(points_px: FloatArray) -> cv2.typing.RotatedRect:
    if len(points_px) < 5:
        centre_px, radius_px = cv2.minEnclosingCircle(points_px)
        return centre_px, (2 * radius_px, 2 * radius_px), 0
    centre_px, axes_px, turn_deg = cv2.fitEllipse(points_px)
    if min(axes_px) > _ROUND_ASPECT * max(axes_px):
        return centre_px, (float(np.mean(axes_px)),) * 2, 0
    return centre_px, axes_px, turn_deg


def _square_outline(points_px: FloatArray) -> cv2.typing.RotatedRect:
    if len(points_px) == 2:
        return points_px.mean(axis=0).tolist(), np.ptp(points_px, axis=0).tolist(), 0
    return cv2.minAreaRect(points_px)


def _within(
    vessel: Vessel, centre_px: Sequence[float], sides_px: Sequence[float], turn_deg: float
) -> Dish:
    short_px, long_px = sorted(side_px / 2 for side_px in sides_px)
    if not short_px >= _SMALLEST_RADIUS_PX:
        raise UserError("That is too small for a dish. Drag across it, from rim to rim.")
    radius_px = long_px if vessel == "square" else float(np.sqrt(short_px * long_px))
    x_px, y_px = centre_px
    dish = Dish(x_px, y_px, radius_px, x_px, y_px, _AGAR_SHARE * radius_px, (), vessel)
    if short_px == long_px and vessel != "square":
        return dish
    wall_px = (1 - _AGAR_SHARE) * long_px
    return replace(
        dish,
        aspect=short_px / long_px,
        turn_deg=(turn_deg + 90 * (sides_px[1] > sides_px[0])) % 180,
        agar_aspect=max(short_px - wall_px, 1) / (long_px - wall_px) if vessel == "square" else 1,
    )
