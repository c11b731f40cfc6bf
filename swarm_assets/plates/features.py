"""Every number measured on one plate, in pixels of the scan. See docs/measurements.md."""

from dataclasses import dataclass

import cv2
import numpy as np

from swarm_assets.arrays import BoolArray, FloatArray
from swarm_assets.plates import outline
from swarm_assets.plates.plate import POLAR_ANGLES, POLAR_ROWS, Plate
from swarm_assets.plates.rings import Ring, measure_rings, usual_columns
from swarm_assets.plates.sectors import Sector, measure_sectors
from swarm_assets.plates.segmentation import Segmentation

# Growth this close to the end of the agar, as a share of the agar's radius, is at the rim.
RIM_ZONE = 0.015
PROFILE_ROWS_PER_POINT = 4


@dataclass(frozen=True, eq=False)
class Profile:
    """Grey level (0 black, 1 white) and the colony's share of the agar, by distance out."""

    radius_px: FloatArray
    mean_intensity: FloatArray
    sd_intensity: FloatArray
    colony_share: FloatArray


@dataclass(frozen=True, eq=False)
class Features:
    """Shape measures are None on an empty plate, and ring widths where no ring qualifies.

    `traces_px` maps `inoculum`, `boundary_1`, …, `colony_edge` to 360 radii, one a degree, NaN
    in gaps. `paper_columns` marks the polar angles that the paper's rule keeps.
    """

    colony_area_px: float
    agar_area_px: float
    coverage: float
    reached_rim: bool
    mean_radius_px: float
    max_radius_px: float
    equivalent_radius_px: float
    perimeter_px: float
    circularity: float | None
    feret_min_px: float | None
    feret_max_px: float | None
    lopsidedness: float | None
    lopsided_direction_deg: float | None
    boundary_count: int
    ring_count: int
    complete_ring_count: int
    max_ring_width_px: float | None
    paper_max_ring_width_px: float | None
    paper_angles_used: int
    rings: tuple[Ring, ...]
    sectors: tuple[Sector, ...]
    traces_px: dict[str, FloatArray]
    profile: Profile
    paper_columns: BoolArray


def measure(plate: Plate, segmentation: Segmentation) -> Features:
    colony = segmentation.colony & plate.agar
    px_per_pixel = plate.dish.px_per_view_pixel
    area_px = int(np.count_nonzero(colony)) * px_per_pixel**2
    agar_area_px = int(np.count_nonzero(plate.agar)) * px_per_pixel**2
    equivalent_radius_px = float(np.sqrt(area_px / np.pi))

    edge_px = outline.reach_px(plate, colony)
    rim_px = outline.rim_px(plate) - RIM_ZONE * plate.dish.agar_radius_px
    on_rim = edge_px >= rim_px

    lines_px = _lines_px(plate, segmentation.boundaries_px, edge_px)
    rings = measure_rings(lines_px, rim_px)
    usual_count, paper_columns = usual_columns(lines_px)

    pieces = outline.outlines(colony)
    perimeter_px = outline.perimeter(pieces) * px_per_pixel
    circularity = feret_min_px = feret_max_px = lopsidedness = direction_deg = None
    if pieces:
        circularity = min(1.0, 4 * np.pi * area_px / perimeter_px**2)
        feret_min_px, feret_max_px = (d * px_per_pixel for d in outline.feret_diameters(pieces))
        right_px, down_px = plate.dish.unslanted(_centroid_px(plate, colony) - plate.centre_px)
        lopsidedness = float(np.hypot(right_px, down_px)) / equivalent_radius_px
        direction_deg = float(np.degrees(np.arctan2(down_px, right_px)) % 360)

    polar_colony = plate.unroll(colony.astype(np.float32))
    area_by_angle = np.arange(POLAR_ROWS, dtype=np.float32) @ polar_colony
    areas_px = area_by_angle * (area_px / max(float(area_by_angle.sum()), 1e-9))

    return Features(
        colony_area_px=area_px,
        agar_area_px=agar_area_px,
        coverage=area_px / agar_area_px if area_px else 0.0,
        reached_rim=bool(on_rim.any()),
        mean_radius_px=float(np.nan_to_num(edge_px).mean()),
        max_radius_px=float(np.nan_to_num(edge_px).max()),
        equivalent_radius_px=equivalent_radius_px,
        perimeter_px=perimeter_px,
        circularity=circularity,
        feret_min_px=feret_min_px,
        feret_max_px=feret_max_px,
        lopsidedness=lopsidedness,
        lopsided_direction_deg=direction_deg,
        boundary_count=usual_count if rings or (pieces and plate.inoculum.radius_px) else 0,
        ring_count=len(rings),
        complete_ring_count=sum(ring.complete for ring in rings),
        max_ring_width_px=_widest([ring.mean_width_px for ring in rings if ring.complete]),
        paper_max_ring_width_px=_widest([ring.paper_mean_width_px for ring in rings]),
        paper_angles_used=round(360 * float(paper_columns.mean())),
        rings=rings,
        sectors=measure_sectors(edge_px, areas_px, on_rim, lines_px),
        traces_px=_traces_px(lines_px, edge_px),
        profile=_profile(plate, polar_colony),
        paper_columns=paper_columns,
    )


def _lines_px(plate: Plate, boundaries_px: FloatArray, edge_px: FloatArray) -> FloatArray:
    """The inoculum's edge and then the ring boundaries, as (line, polar angle)."""
    boundaries_px = boundaries_px.reshape(-1, POLAR_ANGLES)
    boundaries_px = boundaries_px[~np.isnan(boundaries_px).all(axis=1)]
    if np.isnan(edge_px).all():
        boundaries_px = boundaries_px[:0]
    return np.vstack([np.full(POLAR_ANGLES, float(plate.inoculum.radius_px)), boundaries_px])


def _centroid_px(plate: Plate, colony: BoolArray) -> FloatArray:
    moments = cv2.moments(colony.astype(np.uint8), binaryImage=True)
    return plate.dish.to_scan(np.array([moments["m10"], moments["m01"]]) / moments["m00"])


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
