"""Finding every dish in a picture: its outer wall, and the agar that is clear of the wall."""

from dataclasses import replace

import numpy as np

from swarm_assets.arrays import ByteArray, FloatArray
from swarm_assets.plates.circles import find_circles
from swarm_assets.plates.numbering import reading_order
from swarm_assets.plates.plate import Dish
from swarm_assets.plates.resample import bin_pixels, to_grey
from swarm_assets.plates.wall import RADIUS, Wall

CUT_OFF = "dish cut off by the edge of the picture"
OVAL = "dish is not round: photographed at a slant"

_SEARCH_SIZE = 480
_MIN_RADIUS_PX = 24
# Dishes crowded with colonies reach 0.09; wheels and badges, 0.2 and more.
_MOST_CLUTTER = 0.15


def find_dishes(rgb: ByteArray) -> list[Dish]:
    """Every dish in a uint8 RGB picture, in reading order."""
    height_px, width_px = rgb.shape[:2]
    factor = max(1, round(np.sqrt(height_px * width_px) / _SEARCH_SIZE))
    if min(height_px, width_px) < 2 * max(_MIN_RADIUS_PX, 4 * factor):
        return []
    grey = to_grey(bin_pixels(rgb, factor))
    min_radius = max(_MIN_RADIUS_PX / factor, 0.035 * np.sqrt(grey.size))
    search = _Search(rgb, factor)
    for circle in find_circles(grey, min_radius, search.is_new):
        search.examine(circle)
    return reading_order(search.dishes)


class _Search:
    """Sorts circles, met largest first, into dishes and other things."""

    def __init__(self, rgb: ByteArray, px_per_pixel: int) -> None:
        self.dishes: list[Dish] = []
        self._rgb = rgb
        self._px_per_pixel = px_per_pixel
        self._examined: list[FloatArray] = []

    def is_new(self, circle: FloatArray) -> bool:
        circle_px = self._in_scan(circle)
        if any(np.abs(circle - other).max() < 0.03 * circle[2] for other in self._examined):
            return False
        if around := self._overlapped(circle_px):
            size = circle_px[2] / around.outer_radius_px
            return not _has_wall_lines(around) and 0.2 < size < 0.85
        # Coins, caps and round labels lie beside dishes; so may 55 mm dishes beside 90 mm ones.
        return all(circle_px[2] > 0.5 * dish.outer_radius_px for dish in self.dishes)

    def examine(self, circle: FloatArray) -> None:
        self._examined.append(circle)
        circle_px = self._in_scan(circle)
        around = self._overlapped(circle_px)
        # A plain disc is a well if a colony lies in it, but a tray or a lamp if a dish does.
        dish = _fit_dish(self._rgb, circle_px[:2], circle_px[2], needs_wall=around is not None)
        if dish is None:
            return
        if around:
            self.dishes.remove(around)
        elif self._overlapped(np.array([dish.x_px, dish.y_px, dish.outer_radius_px])):
            return
        self.dishes.append(dish)

    def _in_scan(self, circle: FloatArray) -> FloatArray:
        return np.append(
            (circle[:2] + 0.5) * self._px_per_pixel - 0.5, circle[2] * self._px_per_pixel
        )

    def _overlapped(self, circle_px: FloatArray) -> Dish | None:
        x_px, y_px, radius_px = circle_px
        for dish in self.dishes:
            if (
                np.hypot(x_px - dish.x_px, y_px - dish.y_px)
                < dish.outer_radius_px + 0.6 * radius_px
            ):
                return dish
        return None


def _has_wall_lines(dish: Dish) -> bool:
    return dish.agar_radius_px < 0.96 * dish.outer_radius_px


def _fit_dish(
    rgb: ByteArray, centre_px: FloatArray, radius_px: float, *, needs_wall: bool
) -> Dish | None:
    """None for a round thing that is not a dish."""
    for tries_left in (2, 1, 0):
        wall = Wall.unroll(rgb, centre_px, radius_px)
        if not wall.in_picture.any() or (needs_wall and not wall.stands_out):
            return None
        guess = wall.better_guess() if tries_left else None
        if guess is None:
            break
        guess_px = guess * radius_px / RADIUS
        centre_px, radius_px = centre_px + guess_px[:2], float(guess_px[2])
    wall = wall.rounded()
    if wall.outer_radii is None or wall.clutter > _MOST_CLUTTER:
        return None
    origin_px, px_per_pixel = np.append(centre_px, 0), radius_px / RADIUS
    outer_px = origin_px + px_per_pixel * wall.outer_circle(wall.outer_radii)
    agar_px = origin_px + px_per_pixel * wall.agar_circle(wall.outer_radii)
    x_px, y_px, outer_radius_px = outer_px.tolist()
    agar_x_px, agar_y_px, agar_radius_px = agar_px.tolist()
    flags = (OVAL,) * (wall.ovality > 0.04)
    dish = Dish(x_px, y_px, outer_radius_px, agar_x_px, agar_y_px, agar_radius_px, flags)
    return flagged_if_cut_off(dish, rgb.shape[1], rgb.shape[0])


def flagged_if_cut_off(dish: Dish, width_px: int, height_px: int) -> Dish:
    """For a round dish, part of whose agar lies beyond the picture."""
    room_px = np.minimum(dish.agar_centre_px, (width_px - 1, height_px - 1) - dish.agar_centre_px)
    reach_px = dish.agar_radius_px * np.hypot(*dish.slant)
    is_cut = dish.is_round and (room_px < 0.95 * reach_px).any()
    return replace(dish, flags=(CUT_OFF, *dish.flags)) if is_cut else dish
