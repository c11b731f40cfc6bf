"""Colony radius by direction, as the plates lay in the scanner."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from swarm_assets.compare.groups import Grouping
from swarm_assets.report.figures.dots import Look
from swarm_assets.report.figures.rings import MAX_PANELS
from swarm_assets.report.figures.svg import (
    GREY,
    PAGE_WIDTH,
    RULE,
    XY,
    Canvas,
    Figure,
    shorten,
    ticks,
)

_MAX_OUTLINED_PLATES = 400
_RADIUS = 48.0


class Sectors(NamedTuple):
    """One plate's sectors, in order of direction."""

    direction_deg: Sequence[float]
    radius: Sequence[float]
    reached_rim: Sequence[bool]


def sector_figure(
    grouping: Grouping, sectors: Mapping[str, Sectors], length_unit: str
) -> Figure | None:
    """`sectors` is by `plate_id`."""
    look, canvas = Look.of(grouping), Canvas()
    found = {
        group: [
            sectors[p.plate["plate_id"]] for p in group.points if p.plate["plate_id"] in sectors
        ]
        for group in grouping.groups
    }
    reach = max((max(plate.radius) for plates in found.values() for plate in plates), default=0)
    if not reach or len(look.places) > MAX_PANELS:
        return None
    circles = [value for value in ticks(0, reach)[1:] if value <= 1.05 * reach]
    scale, across = _RADIUS / (1.05 * reach), min(len(look.places), 4)
    outlined = len(grouping.points) <= _MAX_OUTLINED_PLATES
    bounds = False
    for number, place in enumerate(look.places):
        row, column = divmod(number, across)
        centre = (PAGE_WIDTH / 2 + (column - (across - 1) / 2) * PAGE_WIDTH / 4, 70 + row * 130)
        canvas.text(centre[0], centre[1] - 61, shorten(place, 120), "middle", font_weight="bold")
        _grid(canvas, centre, circles, scale)
        groups = [
            (g, plates) for g, plates in found.items() if plates and look.labels(g)[0] == place
        ]
        for group, plates in groups if outlined else ():
            for plate in plates:
                corners = _corners(centre, plate.direction_deg, np.multiply(plate.radius, scale))
                canvas.line([*corners, corners[0]], look.colour(group), 0.4, stroke_opacity=0.45)
        for group, plates in groups:
            mean = np.mean([plate.radius for plate in plates], axis=0) * scale
            corners = _corners(centre, plates[0].direction_deg, mean)
            canvas.line([*corners, corners[0]], look.colour(group), 1.2)
            at_rim = np.any([plate.reached_rim for plate in plates], axis=0)
            bounds |= bool(at_rim.any())
            for corner, hollow in zip(corners, at_rim, strict=True):
                canvas.marker(corner, look.colour(group), radius=1.9, hollow=bool(hollow))
    title = "Radius by direction"
    caption = (
        "Distance from the inoculum to the colony's edge in eight sectors, as the plates lay in the"
        f" scanner. Circles are {circles[0]:g} {length_unit} apart. Thick lines are group means"
        + ("; thin lines are plates." if outlined else ".")
        + " Open dots mark sectors in which a colony reached the rim." * bounds
    )
    height = look.draw_key(canvas, centre[1] + _RADIUS + 10, bounds=bounds, shapes=False)
    return Figure("sectors", title, caption, canvas.svg(height, title))


def _grid(canvas: Canvas, centre: XY, circles: list[float], scale: float) -> None:
    x, y = centre
    for value in circles:
        canvas.add(
            "circle", cx=x, cy=y, r=value * scale, fill="none", stroke=RULE, stroke_width=0.4
        )
    spokes = (0, 90, 180, 270)
    ends = _corners(centre, spokes, [_RADIUS] * 4)
    labels = _corners(centre, spokes, [_RADIUS + 6, _RADIUS + 5, _RADIUS + 8, _RADIUS + 5])
    for degrees, end, at in zip(spokes, ends, labels, strict=True):
        canvas.line([centre, end], RULE, 0.4)
        canvas.text(at[0], at[1] + 2, f"{degrees}°", "middle", font_size=6, fill=GREY)


def _corners(centre: XY, direction_deg: Sequence[float], radii: Iterable[float]) -> list[XY]:
    return [
        (centre[0] + radius * math.cos(angle), centre[1] + radius * math.sin(angle))
        for angle, radius in zip(map(math.radians, direction_deg), radii, strict=True)
    ]
