"""Carrying a correction from one frame of a dish's series to another."""

from dataclasses import replace

from swarm_assets.plates.correction import Correction
from swarm_assets.plates.plate import Dish, Inoculum


def carried(
    source: Correction, target: Correction, found: Dish, found_there: Dish, *, overrules: bool
) -> Correction:
    """`target` with the exclusion, dish and centre that a person gave `source`, or their absence.

    What a person gave `target` stands, unless this `overrules` it. `found` and `found_there` are
    the machine's dish in each frame, which say how the bed moved.
    """
    zoom = found_there.outer_radius_px / found.outer_radius_px

    def there(x_px: float, y_px: float, radius_px: float) -> tuple[float, float, float]:
        across_px, down_px = zoom * (x_px - found.x_px), zoom * (y_px - found.y_px)
        return found_there.x_px + across_px, found_there.y_px + down_px, zoom * radius_px

    given, own = source.reopened(), target.reopened()
    dish, spot, excluded = given.dish, given.inoculum, given.excluded
    if dish is not None:
        dish = placed(
            dish,
            there(dish.x_px, dish.y_px, dish.outer_radius_px),
            there(dish.agar_x_px, dish.agar_y_px, dish.agar_radius_px),
        )
    if spot is not None:
        spot = Inoculum(*there(spot.x_px, spot.y_px, spot.radius_px))
    if not overrules:
        dish, spot, excluded = own.dish or dish, own.inoculum or spot, own.excluded or excluded
    if (dish, spot) != (own.dish, own.inoculum):
        target = replace(own, dish=dish, inoculum=spot)
    return replace(target, excluded=excluded)


def placed(dish: Dish, wall: tuple[float, float, float], agar: tuple[float, float, float]) -> Dish:
    """A vessel of the same shape, with its wall and its agar each at this (x, y, radius)."""
    return Dish(*wall, *agar, (), dish.vessel, dish.aspect, dish.turn_deg, dish.agar_aspect)
