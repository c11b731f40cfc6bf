"""Radius, area and ring widths by direction, for colonies that grow unevenly."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from swarm_assets.arrays import BoolArray, FloatArray
from swarm_assets.plates.quantities import Quantity, Unit
from swarm_assets.plates.rings import degrees_found, mean_of_found

SECTOR_COUNT = 8


@dataclass(frozen=True)
class SectorRing:
    """One ring within one sector."""

    ring: Annotated[int, Quantity("Ring number, as in rings")]
    mean_width_px: Annotated[float | None, Quantity("Mean width in the sector", Unit.LENGTH)]
    mean_radius_px: Annotated[float | None, Quantity("Mean outer radius there", Unit.LENGTH)]
    angles_used: Annotated[int, Quantity("Degrees, of 45, at which both boundaries exist")]


@dataclass(frozen=True)
class Sector:
    """A wedge about the inoculum."""

    direction_deg: Annotated[float, Quantity("Middle of the 45° sector; 0 is +x and 90 is +y")]
    mean_radius_px: Annotated[float, Quantity("Mean distance to the colony's edge", Unit.LENGTH)]
    area_px: Annotated[float, Quantity("Area of the colony in the sector", Unit.AREA)]
    reached_rim: Annotated[bool, Quantity("Whether the colony touches the rim in the sector")]
    rings: tuple[SectorRing, ...]


def measure_sectors(
    edge_px: FloatArray, areas_px: FloatArray, on_rim: BoolArray, lines_px: FloatArray
) -> tuple[Sector, ...]:
    """Sums up arrays that have one value, or one column, for each polar angle."""
    span_deg = 360 / SECTOR_COUNT
    wedges = np.roll(np.arange(edge_px.size), edge_px.size // (2 * SECTOR_COUNT))
    widths_px = np.diff(lines_px, axis=0)
    return tuple(
        Sector(
            direction_deg=index * span_deg,
            mean_radius_px=float(np.nan_to_num(edge_px[wedge]).mean()),
            area_px=float(areas_px[wedge].sum()),
            reached_rim=bool(on_rim[wedge].any()),
            rings=tuple(
                SectorRing(
                    ring=ring,
                    mean_width_px=mean_of_found(width_px[wedge]),
                    mean_radius_px=mean_of_found(lines_px[ring, wedge]),
                    angles_used=degrees_found(width_px[wedge], span_deg),
                )
                for ring, width_px in enumerate(widths_px, start=1)
            ),
        )
        for index, wedge in enumerate(np.split(wedges, SECTOR_COUNT))
    )
