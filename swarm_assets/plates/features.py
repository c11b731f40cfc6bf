"""Every number measured on one plate, in pixels of the scan. See docs/measuring.md."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import cv2
import numpy as np

from swarm_assets.arrays import BoolArray, FloatArray
from swarm_assets.plates import outline
from swarm_assets.plates.plate import POLAR_ANGLES, POLAR_ROWS, Plate
from swarm_assets.plates.quantities import Quantity, Unit
from swarm_assets.plates.rings import Ring, measure_rings, usual_columns
from swarm_assets.plates.sectors import Sector, measure_sectors
from swarm_assets.plates.segmentation import Segmentation
from swarm_assets.plates.tips import count_tips

# Growth this close to the end of the agar, as a share of the agar's radius, is at the rim.
RIM_ZONE = 0.015
PROFILE_ROWS_PER_POINT = 4


@dataclass(frozen=True, eq=False)
class Profile:
    """Bands of agar about the inoculum, by distance out."""

    radius_px: Annotated[FloatArray, Quantity("Middle of the band", Unit.LENGTH)]
    mean_intensity: Annotated[FloatArray, Quantity("Mean grey level, from 0 (black) to 1")]
    sd_intensity: Annotated[FloatArray, Quantity("Standard deviation of the grey level")]
    colony_share: Annotated[FloatArray, Quantity("Share of the band's agar that is colony")]


@dataclass(frozen=True, eq=False)
class Features:
    """A segmentation's growth, measured as one colony about the plate's inoculum.

    Each `Quantity` is a column of the tables: a new measure is one more method here.
    """

    plate: Plate
    segmentation: Segmentation

    @Quantity(
        "Area of the growth as seen from above, spot included and holes left out",
        Unit.AREA,
        "Colony area",
        bounded=True,
        of_dish=True,
    )
    def colony_area_px(self) -> float:
        return self._area_px(self.mask)

    @Quantity("Area of the agar that is in the picture, if a rim is", Unit.AREA, of_dish=True)
    def agar_area_px(self) -> float | None:
        return None if self.plate.dish.vessel == "none" else self._area_px(self.plate.agar)

    @Quantity("colony_area / agar_area, from 0 to 1", words="Share of agar covered", of_dish=True)
    def coverage(self) -> float | None:
        return self.colony_area_px / self.agar_area_px if self.agar_area_px else None

    @Quantity(
        "Whether growth comes within 1.5% of the agar's radius of the wall or the picture's edge",
        of_dish=True,
    )
    def reached_rim(self) -> bool:
        return bool(self._on_rim.any())

    @Quantity("Diameter of a disc with the colony's area", Unit.LENGTH, "Diameter", bounded=True)
    def diameter_px(self) -> float:
        return 2 * self.equivalent_radius_px

    @Quantity("Rings found, complete or not", words="Rings", bounded=True)
    def ring_count(self) -> int:
        return len(self.rings)

    @Quantity("Rings that go all the way round, off the rim", words="Complete rings", bounded=True)
    def complete_ring_count(self) -> int:
        return sum(ring.complete for ring in self.rings)

    @Quantity("Largest mean width among the complete rings, if any", Unit.LENGTH, "Widest ring")
    def max_ring_width_px(self) -> float | None:
        return _widest([ring.mean_width_px for ring in self.rings if ring.complete])

    @Quantity("Commonest count of lines along a ray, the spot's edge included; the larger in a tie")
    def boundary_count(self) -> int:
        has_lines = self.rings or (self._outlines and self.plate.inoculum.radius_px)
        return usual_columns(self._lines_px)[0] if has_lines else 0

    @Quantity(
        "Largest paper_mean_width, whether or not that ring is complete",
        Unit.LENGTH,
        "Widest ring, paper's rule",
    )
    def paper_max_ring_width_px(self) -> float | None:
        return _widest([ring.paper_mean_width_px for ring in self.rings])

    @Quantity("Degrees, of 360, that have boundary_count lines: the paper's rule keeps these")
    def paper_angles_used(self) -> int:
        return round(360 * float(self.paper_columns.mean()))

    @Quantity(
        "Mean, over all angles, of the distance from the inoculum to the farthest growth",
        Unit.LENGTH,
        "Mean radius",
        bounded=True,
    )
    def mean_radius_px(self) -> float:
        return float(np.nan_to_num(self._edge_px).mean())

    @Quantity(
        "Distance from the inoculum to the farthest growth",
        Unit.LENGTH,
        "Greatest radius",
        bounded=True,
    )
    def max_radius_px(self) -> float:
        return float(np.nan_to_num(self._edge_px).max())

    @Quantity(
        "Radius of a disc with the colony's area", Unit.LENGTH, "Equivalent radius", bounded=True
    )
    def equivalent_radius_px(self) -> float:
        return float(np.sqrt(self.colony_area_px / np.pi))

    @Quantity(
        "Length of the outer outline, smoothed over about 0.15 mm on a 90 mm dish",
        Unit.LENGTH,
        "Perimeter",
    )
    def perimeter_px(self) -> float:
        return outline.perimeter(self._outlines) * self.plate.dish.px_per_view_pixel

    @Quantity(
        "4π × area / perimeter²: 1 for a disc, less if fringed, lobed or branched",
        words="Circularity",
    )
    def circularity(self) -> float | None:
        if not self._outlines:
            return None
        return min(1.0, 4 * np.pi * self.colony_area_px / self.perimeter_px**2)

    @Quantity(
        "Narrowest opening of callipers that hold the colony",
        Unit.LENGTH,
        "Narrowest diameter",
        bounded=True,
    )
    def feret_min_px(self) -> float | None:
        return min(self._callipers_px, default=None)

    @Quantity(
        "Widest opening of callipers that hold the colony",
        Unit.LENGTH,
        "Widest diameter",
        bounded=True,
    )
    def feret_max_px(self) -> float | None:
        return max(self._callipers_px, default=None)

    @Quantity(
        "Distance from the inoculum to the centroid, over equivalent_radius: 0 for even growth",
        words="Lopsidedness",
    )
    def lopsidedness(self) -> float | None:
        if not self._outlines:
            return None
        return float(np.hypot(*self._to_centroid_px)) / self.equivalent_radius_px

    @Quantity("Direction from the inoculum to the centroid, in degrees; 0 is +x and 90 is +y")
    def lopsided_direction_deg(self) -> float | None:
        if not self._outlines:
            return None
        right_px, down_px = self._to_centroid_px
        return float(np.degrees(np.arctan2(down_px, right_px)) % 360)

    @Quantity("Free ends of tendrils; 0 for a round, lobed or ragged colony", words="Tendril tips")
    def tip_count(self) -> int | None:
        return count_tips(self.mask) if self._outlines else None

    @cached_property
    def mask(self) -> BoolArray:
        return self.segmentation.colony & self.plate.agar

    @cached_property
    def rings(self) -> tuple[Ring, ...]:
        return measure_rings(self._lines_px, self._rim_px)

    @cached_property
    def sectors(self) -> tuple[Sector, ...]:
        by_angle = np.arange(POLAR_ROWS, dtype=np.float32) @ self._polar_mask
        areas_px = by_angle * (self.colony_area_px / max(float(by_angle.sum()), 1e-9))
        return measure_sectors(self._edge_px, areas_px, self._on_rim, self._lines_px)

    @cached_property
    def traces_px(self) -> dict[str, FloatArray]:
        """`inoculum`, `boundary_1`, …, `colony_edge`: 360 radii each, NaN in gaps."""
        return _traces_px(self._lines_px, self._edge_px)

    @cached_property
    def profile(self) -> Profile:
        return _profile(self.plate, self._polar_mask)

    @cached_property
    def paper_columns(self) -> BoolArray:
        """The polar angles that the paper's rule keeps."""
        return usual_columns(self._lines_px)[1]

    @cached_property
    def _edge_px(self) -> FloatArray:
        return outline.reach_px(self.plate, self.mask)

    @cached_property
    def _rim_px(self) -> FloatArray:
        return outline.rim_px(self.plate) - RIM_ZONE * self.plate.dish.agar_radius_px

    @property
    def _on_rim(self) -> BoolArray:
        return self._edge_px >= self._rim_px

    @cached_property
    def _lines_px(self) -> FloatArray:
        """The inoculum's edge and then the ring boundaries, as (line, polar angle)."""
        boundaries_px = self.segmentation.boundaries_px.reshape(-1, POLAR_ANGLES)
        boundaries_px = boundaries_px[~np.isnan(boundaries_px).all(axis=1)]
        if np.isnan(self._edge_px).all():
            boundaries_px = boundaries_px[:0]
        spot_px = np.full(POLAR_ANGLES, float(self.plate.inoculum.radius_px))
        return np.vstack([spot_px, boundaries_px])

    @cached_property
    def _outlines(self) -> list[FloatArray]:
        return outline.outlines(self.mask)

    @cached_property
    def _callipers_px(self) -> list[float]:
        widths = outline.feret_diameters(self._outlines) if self._outlines else ()
        return [width * self.plate.dish.px_per_view_pixel for width in widths]

    @cached_property
    def _to_centroid_px(self) -> FloatArray:
        moments, dish = cv2.moments(self.mask.astype(np.uint8), binaryImage=True), self.plate.dish
        centroid_px = dish.to_scan(np.array([moments["m10"], moments["m01"]]) / moments["m00"])
        return dish.unslanted(centroid_px - self.plate.centre_px)

    @cached_property
    def _polar_mask(self) -> FloatArray:
        return self.plate.unroll(self.mask.astype(np.float32))

    def _area_px(self, mask: BoolArray) -> float:
        return int(np.count_nonzero(mask)) * self.plate.dish.px_per_view_pixel**2


def measure(plate: Plate, segmentation: Segmentation) -> Features:
    return Features(plate, segmentation)


def _widest(widths_px: list[float | None]) -> float | None:
    return max((width for width in widths_px if width is not None), default=None)


def _traces_px(lines_px: FloatArray, edge_px: FloatArray) -> dict[str, FloatArray]:
    traces_px = {"inoculum": lines_px[0]} if lines_px[0].any() else {}
    traces_px |= {f"boundary_{n}": line_px for n, line_px in enumerate(lines_px[1:], start=1)}
    if not np.isnan(edge_px).all():
        traces_px["colony_edge"] = edge_px
    return {name: trace_px[:: POLAR_ANGLES // 360] for name, trace_px in traces_px.items()}


def _profile(plate: Plate, polar_colony: FloatArray) -> Profile:
    bands = (POLAR_ROWS // PROFILE_ROWS_PER_POINT, -1)
    agar = plate.polar_agar.reshape(bands)
    counts = np.count_nonzero(agar, axis=1)
    seen = counts > 0

    def mean_on_agar(polar: FloatArray) -> FloatArray:
        return (polar.reshape(bands) * agar).sum(axis=1, dtype=float)[seen] / counts[seen]

    mean = mean_on_agar(plate.polar)
    return Profile(
        radius_px=np.arange(POLAR_ROWS).reshape(bands).mean(axis=1)[seen] * plate.px_per_row,
        mean_intensity=mean,
        sd_intensity=np.sqrt(np.maximum(mean_on_agar(plate.polar**2) - mean**2, 0)),
        colony_share=mean_on_agar(polar_colony),
    )
