"""The circle, ellipse or rectangle through the outlines of one vessel, in scan pixels."""

from dataclasses import replace

import cv2
import numpy as np

from swarm_assets.arrays import BoolArray, FloatArray
from swarm_assets.plates.circles import fit_circle
from swarm_assets.plates.plate import Dish

LENGTH_UNSEEN = "the plate runs out of the picture, so its length is unsure"
WALL_UNSURE = "the outer wall is unsure"

_FEWEST_POINTS = 24
# A camera a little to one side squeezes a dish less than this, and the fit cannot tell.
_ROUND_ENOUGH = 0.985
_THINNEST_WALL = 0.004


def fit_vessel(
    wall_px: FloatArray, agar_px: FloatArray, hull_px: FloatArray, pixel_px: float
) -> Dish | None:
    """From (x, y) points on the outer wall, on the edge of the agar, and round all agar seen.

    The agar decides the shape: a wall can run into its neighbours, or out of the picture.
    """
    if len(agar_px) < _FEWEST_POINTS:
        return None
    pool, round_miss_px = _fit_round(agar_px, pixel_px)
    box, box_miss_px = _fit_rectangle(wall_px, agar_px, hull_px)
    if box_miss_px < round_miss_px or pool.outer_radius_px > 2 * np.ptp(hull_px, axis=0).max():
        return box
    if len(wall_px) < max(_FEWEST_POINTS, 0.3 * len(agar_px)):
        # The picture is cropped to the agar.
        return replace(pool, flags=(WALL_UNSURE,))
    dish, miss_px = _fit_round(wall_px, pixel_px)
    *offset_px, radius_px = fit_circle(dish.unslanted(agar_px - dish.centre_px), pixel_px)
    outer_px = dish.outer_radius_px
    if max(np.hypot(*offset_px) / 0.2, miss_px / 0.04, (outer_px - radius_px) / 0.33) > outer_px:
        nearest_px = np.quantile(np.hypot(*pool.unslanted(wall_px - pool.centre_px).T), 0.1)
        outer_px = float(np.clip(nearest_px, pool.outer_radius_px, 1.15 * pool.outer_radius_px))
        return replace(pool, outer_radius_px=outer_px, flags=(WALL_UNSURE,))
    x_px, y_px = (dish.centre_px + offset_px @ dish.slant).tolist()
    radius_px = float(min(radius_px, dish.agar_radius_px))
    return replace(dish, agar_x_px=x_px, agar_y_px=y_px, agar_radius_px=radius_px)


def _fit_round(points_px: FloatArray, pixel_px: float) -> tuple[Dish, float]:
    """A circle or, if that fits clearly worse, an ellipse; and how far off its worse points are."""

    def misses_px(dish: Dish) -> FloatArray:
        return np.abs(
            np.hypot(*dish.unslanted(points_px - dish.centre_px).T) - dish.outer_radius_px
        )

    x_px, y_px, radius_px = fit_circle(points_px, pixel_px).tolist()
    circle = best = Dish(x_px, y_px, radius_px, x_px, y_px, (1 - _THINNEST_WALL) * radius_px)
    near = np.ones(len(points_px), bool)
    for _ in range(3):
        (x_px, y_px), sides_px, turn_deg = cv2.fitEllipseDirect(points_px[near].astype(np.float32))
        if not 0.4 < min(sides_px) / (max(sides_px) + 1e-9) < _ROUND_ENOUGH:
            best = circle
            break
        radius_px = float(np.sqrt(np.prod(sides_px))) / 2
        turn_deg = (turn_deg + 90 * (sides_px[1] > sides_px[0])) % 180
        agar = x_px, y_px, (1 - _THINNEST_WALL) * radius_px
        best = Dish(
            x_px, y_px, radius_px, *agar, aspect=min(sides_px) / max(sides_px), turn_deg=turn_deg
        )
        near = misses_px(best) <= max(pixel_px, float(np.quantile(misses_px(best), 0.8)))
    # Part of an outline fits an ellipse better than a circle, whatever the dish is.
    turns = np.angle((points_px - best.centre_px) @ np.array([1, 1j]))
    is_whole = np.count_nonzero(np.histogram(turns, 24, (-np.pi, np.pi))[0]) >= 18
    round_miss_px, oval_miss_px = (
        float(np.quantile(misses_px(each), 0.75)) for each in (circle, best)
    )
    return (
        (best, oval_miss_px)
        if is_whole and oval_miss_px < 0.6 * round_miss_px
        else (circle, round_miss_px)
    )


def _fit_rectangle(
    wall_px: FloatArray, agar_px: FloatArray, hull_px: FloatArray
) -> tuple[Dish | None, float]:
    """None if it has under two sides, and how far off the agar's worse points are."""
    turn_deg = cv2.minAreaRect(hull_px.astype(np.float32))[2]
    axes = Dish(0, 0, 0, 0, 0, 0, turn_deg=turn_deg).axes
    agar_px, wall_px, hull_px = agar_px @ axes.T, wall_px @ axes.T, hull_px @ axes.T
    (inner_px, is_seen), (outer_px, has_wall) = (
        _sides_px(each, hull_px) for each in (agar_px, wall_px)
    )
    miss_px = float(np.quantile(np.abs(agar_px[:, None] - inner_px).min(axis=(1, 2)), 0.75))
    if is_seen.sum() < 2:
        return None, miss_px
    # Where the picture ends within the wall, that is as thick as elsewhere.
    thickness_px = np.median(np.abs(outer_px - inner_px)[has_wall]) if has_wall.any() else 0
    outer_px = np.where(has_wall, outer_px, inner_px + is_seen * [[-thickness_px], [thickness_px]])

    lengths_px = np.ptp(outer_px, axis=0)
    # A plate that runs out of the picture is square, unless more than that of it shows.
    width_px = (lengths_px * is_seen.all(axis=0)).max()
    flags = () if 1.03 * width_px >= lengths_px.max() else (LENGTH_UNSEEN,)
    long = int(lengths_px.argmax())

    def box(sides_px: FloatArray) -> tuple[tuple[float, float, float], float]:
        (x_px, y_px), halves_px = sides_px.mean(axis=0) @ axes, np.ptp(sides_px, axis=0) / 2
        return (float(x_px), float(y_px), float(halves_px[long])), float(
            halves_px[1 - long] / halves_px[long]
        )

    (outer, aspect), (inner, agar_aspect) = box(outer_px), box(inner_px)
    return Dish(
        *outer, *inner, flags, "square", aspect, (turn_deg + 90 * long) % 180, agar_aspect
    ), miss_px


def _sides_px(points_px: FloatArray, hull_px: FloatArray) -> tuple[FloatArray, BoolArray]:
    """([low, high], axis) of an upright rectangle, and which of those sides were seen."""
    both_px = np.vstack([points_px, hull_px])
    sides_px = np.array([both_px.min(axis=0), both_px.max(axis=0)])
    middle_px, half_px = sides_px.mean(axis=0), np.ptp(sides_px, axis=0) / 2
    places = (points_px - middle_px) / half_px
    is_seen = np.zeros((2, 2), bool)
    for end, axis in np.ndindex(2, 2):
        on_side = ((2 * end - 1) * places[:, axis] > 0.8) & (np.abs(places[:, 1 - axis]) < 0.7)
        if on_side.sum() > len(places) / 30:
            sides_px[end, axis], is_seen[end, axis] = np.median(points_px[on_side, axis]), True
    return sides_px, is_seen
