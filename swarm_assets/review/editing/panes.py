"""The two views on the page: their pictures, their lines and their coordinates.

The scan pane shows a plate's view, and the polar pane its polar image.
"""

from typing import Any, Literal

import cv2
import numpy as np

from swarm_assets.arrays import Array, BoolArray, ByteArray, FloatArray
from swarm_assets.plates.outline import rim_px
from swarm_assets.plates.plate import POLAR_ANGLES, POLAR_ROWS, VIEW_SIZE, Dish, Plate
from swarm_assets.plates.scan_shapes import Lines, mask_to_lines, trace_to_lines
from swarm_assets.plates.segmentation import Colony, Segmentation
from swarm_assets.review.pixels import BEYOND_SCAN

PaneName = Literal["scan", "polar"]

_POLAR_PICTURE_SHAPE = (2 * POLAR_ROWS, 2 * POLAR_ANGLES)
_OFF_AGAR_DIMMING = 0.45


def to_scan(plate: Plate, pane: PaneName, points: FloatArray) -> FloatArray:
    """A pane's (x, y) points in scan pixels."""
    if pane == "scan":
        return plate.dish.to_scan(points)
    turn, radius_px = points[:, 0] * (2 * np.pi / POLAR_ANGLES), points[:, 1] * plate.px_per_row
    directions = np.column_stack([np.cos(turn), np.sin(turn)])
    return plate.centre_px + radius_px.clip(min=0.01)[:, None] * directions @ plate.dish.slant


def length_px(plate: Plate, pane: PaneName, length: float) -> float:
    """A length down a pane's picture, in scan pixels."""
    return length * (plate.dish.px_per_view_pixel if pane == "scan" else plate.px_per_row)


def picture(plate: Plate, pane: PaneName, *, boosted: bool) -> ByteArray:
    """The pane, in RGB or in grey."""
    image = _boost(plate) if boosted else plate.colour
    last_px = plate.scan_width_px - 0.5, plate.scan_height_px - 0.5
    corners = plate.dish.to_view(np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * last_px)
    inside = cv2.fillConvexPoly(np.zeros_like(plate.grey), np.rint(corners).astype(np.int32), [1])
    # The view fills in what lies beyond the scan, which must not pass for agar or growth.
    image = image.copy()
    image[inside == 0] = BEYOND_SCAN
    if pane == "polar":
        dimmed = image.copy()
        dimmed[~plate.agar] = image[~plate.agar] * _OFF_AGAR_DIMMING
        image = plate.unroll(dimmed, _POLAR_PICTURE_SHAPE)
    return image


def shapes(plate: Plate, found: Segmentation) -> dict[PaneName, dict[str, Any] | None]:
    """For each pane, its size and the lines to draw. Several colonies have no polar pane."""
    dish = plate.dish
    # Bare agar still has a centre to show.
    colonies = found.parts or (Colony(1, plate.inoculum, found.colony, found.boundaries_px),)
    about = [colony.alone(plate)[0] for colony in colonies]
    scan = {
        "size": [VIEW_SIZE, VIEW_SIZE],
        "colony": [line for colony in colonies for line in colony_lines(plate, colony.mask)],
        "boundaries": [
            _in_view(plate, trace_to_lines(own, radii_px))
            for own, colony in zip(about, colonies, strict=True)
            for radii_px in colony.boundaries_px
        ],
        "spots": _in_view(plate, tuple(closed(own.points_px(_spot_px(own))) for own in about)),
        "colonies": [
            {
                "number": colony.number if found.parts else None,
                "centre": _point(dish, own.centre_px),
            }
            for own, colony in zip(about, colonies, strict=True)
        ],
        "agar": _in_view(plate, (closed(dish.agar_outline_px()),)),
        "wall": _in_view(plate, (closed(dish.outline_px()),)),
        "middles": {
            "wall": _point(dish, dish.centre_px),
            "agar": _point(dish, dish.agar_centre_px),
        },
    }
    return {"scan": scan, "polar": None if found.parts else _polar_shapes(plate, found)}


def _polar_shapes(plate: Plate, found: Segmentation) -> dict[str, Any]:
    def in_polar(radii_px: FloatArray) -> list[list[float]]:
        points = np.column_stack([np.arange(POLAR_ANGLES), radii_px / plate.px_per_row])
        pieces = np.split(points, np.flatnonzero(np.diff(np.isnan(radii_px))) + 1)
        return [flat(piece) for piece in pieces if np.isfinite(piece[0, 1])]

    return {
        "size": [POLAR_ANGLES, POLAR_ROWS],
        "colony": _polar_outlines(plate, found.colony),
        "boundaries": [in_polar(radii_px) for radii_px in found.boundaries_px],
        "spots": in_polar(_spot_px(plate)),
        "agar": in_polar(rim_px(plate)),
        "centre": _point(plate.dish, plate.centre_px),
        "pixels_per_row": plate.px_per_row / plate.dish.px_per_view_pixel,
    }


def _spot_px(plate: Plate) -> FloatArray:
    return np.full(POLAR_ANGLES, float(plate.inoculum.radius_px))


def _point(dish: Dish, point_px: FloatArray) -> list[float]:
    return flat(dish.to_view(point_px))


def closed(line: Array) -> Array:
    return np.vstack([line, line[0]])


def colony_lines(plate: Plate, colony: BoolArray) -> list[list[float]]:
    """A mask's outlines in the scan pane."""
    return _in_view(plate, mask_to_lines(plate.dish, colony))


def _in_view(plate: Plate, lines_px: Lines) -> list[list[float]]:
    return [flat(plate.dish.to_view(line)) for line in lines_px]


def _polar_outlines(plate: Plate, colony: BoolArray) -> list[list[float]]:
    """Padded, so that the lines which only close an outline fall outside the picture."""
    polar = plate.unroll(colony.astype(np.float32)) >= 0.5
    pad = 4
    padded = np.pad(np.pad(polar, ((pad, 0), (0, 0)), "edge"), ((0, 0), (pad, pad)), "wrap")
    found, _ = cv2.findContours(padded.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    return [flat(closed(each[:, 0]) - (pad, pad - 0.5)) for each in found]


def flat(points: FloatArray) -> list[float]:
    """A line as the page takes it: x, y, x, y, …"""
    return points.round(1).ravel().tolist()


def _boost(plate: Plate) -> ByteArray:
    """Grey detail against its surroundings, with faint steps raised most."""
    if not plate.agar.any():
        return plate.grey
    grey = np.where(plate.agar, plate.grey, np.median(plate.grey[plate.agar][::7]))
    small = cv2.resize(grey.astype(np.uint8), (VIEW_SIZE // 4,) * 2, interpolation=cv2.INTER_AREA)
    # A mean would put a bright halo round the colony, just where its faint front is.
    level = cv2.GaussianBlur(cv2.medianBlur(small, 35).astype(np.float32), (0, 0), 5)
    smooth = cv2.GaussianBlur(plate.grey.astype(np.float32), (0, 0), 1.1)
    detail = np.subtract(smooth, cv2.resize(level, (VIEW_SIZE,) * 2))
    typical = max(float(np.median(np.abs(detail[plate.agar][::7]))), 1.0)
    boosted = 150 + 48 * np.arcsinh(detail / (1.5 * typical))
    return np.where(plate.agar, boosted.clip(0, 255), plate.grey).astype(np.uint8)
