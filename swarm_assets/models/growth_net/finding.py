"""The vessels of a picture: a first guess from all of it, and then a closer look at each."""

from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np

from swarm_assets.arrays import FloatArray
from swarm_assets.models.growth_net.sight import Sight
from swarm_assets.plates.circles import find_circles
from swarm_assets.plates.outline import outlines
from swarm_assets.plates.plate import VIEW_SIZE, Dish
from swarm_assets.plates.resample import bin_pixels, to_grey
from swarm_assets.plates.square import Square
from swarm_assets.plates.vessels import holds

# A vessel that fills this much of its picture needs no closer look.
_FILLS = 0.86
_ROUGH_MARGIN = 1.02
_SAME_SIZE = 0.1
# Beside the largest vessel, what is under this share of its width is a cap or a coin.
_BYSTANDER = 0.35
# A little less than a 55 mm dish beside one of 90 mm.
_SMALL_DISH = 0.55
# Shares of the scene's side and area. A glance begins to miss wells with a radius of 0.04.
_SMALL_RADIUS, _SPECK = 0.055, 0.001
_FEWEST_WELLS = 4
_WELL_COUNTS = (6, 12, 24)


def find_vessels(
    scene: Sight, look: Callable[[Square], Sight], size_px: tuple[int, ...]
) -> dict[Dish, Sight]:
    """Each vessel that a closer look bears out, with that look. `size_px` is (width, height)."""

    def look_closer(guess: Dish) -> Sight:
        side_px = _ROUGH_MARGIN * VIEW_SIZE * guess.px_per_view_pixel
        is_slanted = guess.is_round and guess.aspect < 0.9
        fills = side_px > _FILLS * scene.square.side_px and not is_slanted
        return scene if fills else look(Square.about(guess, side_px))

    if circle := _lone_circle(scene):
        sight = look_closer(circle)
        if _bears_out(sight.vessels, circle) and (
            sight is scene
            or _is_partly_grown(sight)
            or _bears_out(scene.rough_vessels, sight.vessels[0])
        ):
            return {sight.vessels[0]: sight}

    scene = _near_enough(scene, look)
    rough = _without_bystanders(scene.rough_vessels, size_px)
    found = []
    for guess in rough:
        sight = look_closer(guess)
        closer = next((dish for dish in sight.vessels if holds(dish, guess.centre_px)), None)
        if len(rough) > 1 and not (closer and _agree(guess, closer)):
            # Close up, a dish can run into its neighbours.
            closer = guess
        if closer:
            found.append((closer, sight))
    if _are_wells(scene, rough):
        wells = _as_wells([dish for dish, _ in found])
        return {well: sight for well, (_, sight) in zip(wells, found, strict=True)}
    return dict(found)


def is_bare_disc(dish: Dish, size_px: tuple[int, ...]) -> bool:
    """With no wall, and not filling its picture: a smooth colony close up looks the same."""
    return dish.is_round and not _has_wall(dish) and 2 * dish.outer_radius_px < 0.8 * min(size_px)


def _has_wall(dish: Dish) -> bool:
    return dish.agar_radius_px < 0.98 * dish.outer_radius_px


def _bears_out(dishes: list[Dish], guess: Dish) -> bool:
    return len(dishes) == 1 and _agree(guess, dishes[0]) and _has_wall(dishes[0])


def _is_partly_grown(sight: Sight) -> bool:
    """Seen close up and alone, a round colony can pass for a dish that is bare or overgrown."""
    grown, agar = (np.mean(sight.close[name] > 0.5) for name in ("growth", "agar"))
    return bool(0.001 * agar < grown < 0.75 * agar)


def _lone_circle(scene: Sight) -> Dish | None:
    """A circle that leaves no room for a second dish. It saves the network a glance."""
    grey = to_grey(bin_pixels(scene.rgb, 2))
    found: list[FloatArray] = []

    def is_wanted(circle: FloatArray) -> bool:
        """First a large one, and then any that lies outside it."""
        if not found:
            room = np.abs(circle[:2] - len(grey) / 2).max() + len(grey) / 2 - circle[2]
            return bool(room < _SMALL_DISH * 2 * circle[2])
        return bool(np.hypot(*(circle - found[0])[:2]) > found[0][2])

    for circle in find_circles(grey, _BYSTANDER * len(grey) / 4, is_wanted):
        found.append(circle)
    if len(found) != 1:
        return None
    x_px, y_px = scene.square.to_scan(found[0][:2], len(grey)).tolist()
    radius_px = float(found[0][2]) * scene.square.side_px / len(grey)
    return Dish(x_px, y_px, radius_px, x_px, y_px, radius_px)


def _near_enough(scene: Sight, look: Callable[[Square], Sight]) -> Sight:
    """The scene, or just the part that holds its wells if a glance at all runs them together."""
    dishes, side_px = scene.rough_vessels, scene.square.side_px
    if dishes and all(d.is_round and d.outer_radius_px > _SMALL_RADIUS * side_px for d in dishes):
        return scene
    vessel = (scene.glance if dishes else scene.close)["vessel"]
    pieces = [e for e in outlines(vessel > 0.5) if cv2.contourArea(e) > _SPECK * vessel.size]
    if not pieces:
        return scene
    points_px = scene.square.to_scan(np.concatenate(pieces), len(vessel))
    low_px, high_px = points_px.min(axis=0), points_px.max(axis=0)
    part = Square((low_px + high_px) / 2, 1.25 * float(max(high_px - low_px)), scene.square.slant)
    if part.side_px > _FILLS * side_px:
        return scene
    nearer = look(part)
    return nearer if len(nearer.rough_vessels) >= max(len(dishes), _FEWEST_WELLS) else scene


def _agree(guess: Dish, closer: Dish) -> bool:
    same_size = abs(closer.outer_radius_px / guess.outer_radius_px - 1) < _SAME_SIZE
    return closer.vessel == guess.vessel and (bool(guess.flags) or (same_size and not closer.flags))


def _without_bystanders(dishes: list[Dish], size_px: tuple[int, ...]) -> list[Dish]:
    """Leaves out caps and coins, and neighbours that only reach into the picture."""

    def is_mostly_seen(dish: Dish) -> bool:
        rings = np.sqrt(np.linspace(0.1, 1, 10))[:, None, None]
        points_px = dish.agar_centre_px + rings * (
            dish.agar_outline_px()[::8] - dish.agar_centre_px
        )
        share = ((points_px >= 0) & (points_px < size_px)).all(axis=2).mean()
        return bool(share > 0.5 and (dish.is_round or not dish.flags))

    return dishes[:1] + [
        dish
        for dish in dishes[1:]
        if dish.outer_radius_px > _BYSTANDER * dishes[0].outer_radius_px and is_mostly_seen(dish)
    ]


def _are_wells(scene: Sight, dishes: list[Dish]) -> bool:
    if len(dishes) < _FEWEST_WELLS:
        return False
    coarse = scene.glance["well"]
    places = scene.square.from_scan(np.array([dish.centre_px for dish in dishes]), len(coarse))
    columns, rows = np.rint(places).clip(0, len(coarse) - 1).astype(int).T
    return bool(coarse[rows, columns].mean() > (0.3 if len(dishes) in _WELL_COUNTS else 0.8))


def _as_wells(dishes: list[Dish]) -> list[Dish]:
    """A plate's wells are all of one size and shape, so each is given that of the middle one."""
    by_size = sorted(
        [d for d in dishes if d.is_round and not d.flags] or dishes, key=lambda d: d.outer_radius_px
    )
    usual = by_size[len(by_size) // 2]
    agar_px = min(float(np.median([dish.agar_radius_px for dish in dishes])), usual.outer_radius_px)

    def well(dish: Dish) -> Dish:
        places = {name: getattr(dish, name) for name in ("x_px", "y_px", "agar_x_px", "agar_y_px")}
        is_odd = abs(dish.outer_radius_px / usual.outer_radius_px - 1) > 3 * _SAME_SIZE
        return dish if is_odd else replace(usual, vessel="well", agar_radius_px=agar_px, **places)

    return [well(dish) for dish in dishes]
