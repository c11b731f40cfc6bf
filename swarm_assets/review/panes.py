"""The two views on the page: their pictures, their lines and their coordinates.

The scan pane shows a plate's view, and the polar pane its polar image.
"""

from typing import Any, Literal

import cv2
import numpy as np

from swarm_assets.arrays import BoolArray, ByteArray, FloatArray
from swarm_assets.plates.outline import rim_px
from swarm_assets.plates.plate import POLAR_ANGLES, POLAR_ROWS, VIEW_SIZE, Plate
from swarm_assets.plates.scan_shapes import Lines, mask_to_lines, trace_to_lines
from swarm_assets.plates.segmentation import Segmentation

PaneName = Literal["scan", "polar"]

_POLAR_PICTURE_SHAPE = (2 * POLAR_ROWS, 2 * POLAR_ANGLES)
_OFF_AGAR_DIMMING = 0.45


def to_scan(plate: Plate, pane: PaneName, points: FloatArray) -> FloatArray:
    """A pane's (x, y) points in scan pixels."""
    if pane == "scan":
        return plate.dish.to_scan(points)
    turn, radius_px = points[:, 0] * (2 * np.pi / POLAR_ANGLES), points[:, 1] * plate.px_per_row
    directions = np.column_stack([np.cos(turn), np.sin(turn)])
    return plate.centre_px + radius_px.clip(min=0.01)[:, None] * directions


def length_px(plate: Plate, pane: PaneName, length: float) -> float:
    """A length down a pane's picture, in scan pixels."""
    return length * (plate.dish.px_per_view_pixel if pane == "scan" else plate.px_per_row)


def picture(plate: Plate, pane: PaneName, *, boosted: bool) -> bytes:
    """A JPEG of the pane."""
    image = _boost(plate) if boosted else np.asarray(cv2.cvtColor(plate.colour, cv2.COLOR_RGB2BGR))
    if pane == "polar":
        dimmed = image.copy()
        dimmed[~plate.agar] = image[~plate.agar] * _OFF_AGAR_DIMMING
        image = plate.unroll(dimmed, _POLAR_PICTURE_SHAPE)
    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 92])[1].tobytes()


def shapes(plate: Plate, segmentation: Segmentation) -> dict[PaneName, dict[str, Any]]:
    """For each pane, its size and the lines to draw, each as a flat list x, y, x, y, …"""
    dish, spot = plate.dish, plate.inoculum
    boundaries = [trace_to_lines(plate, radii_px) for radii_px in segmentation.boundaries_px]

    def circle(x_px: float, y_px: float, radius_px: float) -> list[float]:
        centre = dish.to_view(np.array([x_px, y_px]))
        return [*centre.tolist(), radius_px / dish.px_per_view_pixel]

    def in_polar(radii_px: FloatArray) -> list[list[float]]:
        points = np.column_stack([np.arange(POLAR_ANGLES), radii_px / plate.px_per_row])
        pieces = np.split(points, np.flatnonzero(np.diff(np.isnan(radii_px))) + 1)
        return [_flat(piece) for piece in pieces if np.isfinite(piece[0, 1])]

    return {
        "scan": {
            "size": [VIEW_SIZE, VIEW_SIZE],
            "colony": colony_lines(plate, segmentation.colony),
            "boundaries": [_in_view(plate, lines) for lines in boundaries],
            "spot": circle(spot.x_px, spot.y_px, spot.radius_px),
            "agar": circle(dish.agar_x_px, dish.agar_y_px, dish.agar_radius_px),
            "wall": circle(dish.x_px, dish.y_px, dish.outer_radius_px),
            "pixels_per_row": plate.px_per_row / dish.px_per_view_pixel,
        },
        "polar": {
            "size": [POLAR_ANGLES, POLAR_ROWS],
            "colony": _polar_outlines(plate, segmentation.colony),
            "boundaries": [in_polar(radii_px) for radii_px in segmentation.boundaries_px],
            "spot": in_polar(np.full(POLAR_ANGLES, float(spot.radius_px))),
            "agar": in_polar(rim_px(plate)),
        },
    }


def colony_lines(plate: Plate, colony: BoolArray) -> list[list[float]]:
    """A mask's outlines in the scan pane."""
    return _in_view(plate, mask_to_lines(plate.dish, colony))


def _in_view(plate: Plate, lines_px: Lines) -> list[list[float]]:
    return [_flat(plate.dish.to_view(line)) for line in lines_px]


def _polar_outlines(plate: Plate, colony: BoolArray) -> list[list[float]]:
    """Padded, so that the lines which only close an outline fall outside the picture."""
    polar = plate.unroll(colony.astype(np.float32)) >= 0.5
    pad = 4
    padded = np.pad(np.pad(polar, ((pad, 0), (0, 0)), "edge"), ((0, 0), (pad, pad)), "wrap")
    found, _ = cv2.findContours(padded.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    return [_flat(np.vstack([each[:, 0], each[0]]) - (pad, pad - 0.5)) for each in found]


def _flat(points: FloatArray) -> list[float]:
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
