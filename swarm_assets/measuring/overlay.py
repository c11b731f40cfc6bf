"""The picture for checking a plate by eye: the scan and its polar view, with what was found."""

from __future__ import annotations

from typing import TYPE_CHECKING

import cv2
import numpy as np

from swarm_assets.arrays import Array, FloatArray
from swarm_assets.plates.plate import POLAR_ANGLES, POLAR_ROWS, VIEW_SIZE, Plate
from swarm_assets.plates.segmentation import Segmentation

if TYPE_CHECKING:
    from swarm_assets.plates.features import Features

THUMBNAIL_SIZE = 240
# Okabe and Ito's colours, which colour-blind readers can tell apart, in OpenCV's BGR order.
OUTLINE = (0, 94, 213)
BOUNDARY = (178, 114, 0)
INOCULUM = (115, 158, 0)
AGAR = (167, 121, 204)
_SHADE = (0, 159, 230)
_INK = (40, 40, 40)
_LEGEND = (("colony", OUTLINE), ("boundaries", BOUNDARY), ("inoculum", INOCULUM), ("agar", AGAR))
_HEADER, _FOOTER = 36, 28
_POLAR_HEIGHT = VIEW_SIZE - _HEADER - _FOOTER
_FRACTION_BITS = 3

Colour = tuple[int, int, int]


def draw_pictures(
    plate: Plate, segmentation: Segmentation, features: Features, position: int
) -> tuple[bytes, bytes]:
    """The overlay and the thumbnail, as JPEG."""
    scan = np.asarray(cv2.cvtColor(plate.colour, cv2.COLOR_RGB2BGR))
    colony = (segmentation.colony & plate.agar).view(np.uint8)
    outlines = cv2.findContours(colony, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    thumbnail = cv2.resize(cv2.pyrDown(scan), (THUMBNAIL_SIZE, THUMBNAIL_SIZE))
    for outline in outlines:
        _line(thumbnail, outline[:, 0] * (THUMBNAIL_SIZE / VIEW_SIZE), OUTLINE, closed=True)

    dish = plate.dish
    agar_centre = dish.to_view(np.array([dish.agar_x_px, dish.agar_y_px]))
    _circle(scan, agar_centre, dish.agar_radius_px / dish.px_per_view_pixel, AGAR)
    for radii_px in segmentation.boundaries_px:
        _line(scan, dish.to_view(plate.points_px(radii_px)), BOUNDARY, closed=True)
    cv2.polylines(scan, outlines, True, OUTLINE, 1, cv2.LINE_AA)
    centre = dish.to_view(plate.centre_px)
    _circle(scan, centre, plate.inoculum.radius_px / dish.px_per_view_pixel, INOCULUM)
    cv2.drawMarker(scan, np.rint(centre).astype(int).tolist(), INOCULUM, cv2.MARKER_CROSS, 9)
    cv2.rectangle(scan, (0, 0), (34 + 20 * len(str(position)), 46), _INK, cv2.FILLED)
    _text(scan, str(position), (16, 34), 1.0, (255, 255, 255))

    overlay = np.hstack([scan, _polar_panel(plate, segmentation, features)])
    return _jpeg(overlay, 85), _jpeg(thumbnail, 80)


def _polar_panel(plate: Plate, segmentation: Segmentation, features: Features) -> Array:
    on_agar = plate.polar[::4, ::4][plate.polar_agar[::4, ::4]]
    low, high = np.quantile(on_agar, [0.005, 0.995]) if on_agar.size else (0, 1)
    stretched = np.clip((plate.polar - low) * (215 / max(high - low, 0.08)) + 30, 0, 255)
    grey = np.where(plate.polar_agar, stretched, 255).astype(np.uint8)
    polar = np.asarray(cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR))
    omitted = ~features.paper_columns
    polar[:, omitted] = polar[:, omitted] // 4 * 3 + np.array(_SHADE, np.uint8) // 4
    polar = np.asarray(cv2.resize(polar, (POLAR_ANGLES, _POLAR_HEIGHT)))

    def trace(radii_px: FloatArray, colour: Colour) -> None:
        columns = np.linspace(0, POLAR_ANGLES, len(radii_px), endpoint=False)
        rows = (radii_px / plate.px_per_row + 0.5) * (_POLAR_HEIGHT / POLAR_ROWS) - 0.5
        _line(polar, np.column_stack([columns, rows]), colour)

    for radii_px in segmentation.boundaries_px:
        trace(radii_px, BOUNDARY)
    for name, colour in (("inoculum", INOCULUM), ("colony_edge", OUTLINE)):
        if name in features.traces_px:
            trace(features.traces_px[name], colour)

    panel = np.full((VIEW_SIZE, POLAR_ANGLES, 3), 255, np.uint8)
    panel[_HEADER:-_FOOTER] = polar
    left = 8
    for label, colour in (*_LEGEND, ("omitted by the paper's rule", _SHADE)):
        cv2.rectangle(panel, (left, 13), (left + 12, 23), colour, cv2.FILLED)
        left += 38 + _text(panel, label, (left + 18, 23))
    for degrees in range(0, 360, 90):
        left = degrees * POLAR_ANGLES // 360
        cv2.line(panel, (left, VIEW_SIZE - _FOOTER), (left, VIEW_SIZE - 12), _INK)
        way = ("right", "down", "left", "up")[degrees // 90]
        _text(panel, f"{degrees} ({way})", (left + 5, VIEW_SIZE - 9))
    return panel


def _line(picture: Array, points: FloatArray, colour: Colour, *, closed: bool = False) -> None:
    """Through (x, y) points, with a gap at each NaN."""
    if closed:
        points = np.vstack([points, points[:1]])
    gaps = np.flatnonzero(np.diff(np.isnan(points[:, 1]))) + 1
    arcs = [_fixed(arc) for arc in np.split(points, gaps) if not np.isnan(arc[0, 1])]
    cv2.polylines(picture, arcs, False, colour, 1, cv2.LINE_AA, _FRACTION_BITS)


def _circle(picture: Array, centre: FloatArray, radius: float, colour: Colour) -> None:
    size = round(radius * 2**_FRACTION_BITS)
    cv2.circle(picture, _fixed(centre).tolist(), size, colour, 1, cv2.LINE_AA, _FRACTION_BITS)


def _fixed(points: FloatArray) -> Array:
    return np.rint(points * 2**_FRACTION_BITS).astype(np.int32)


def _text(
    picture: Array, text: str, at: tuple[int, int], size: float = 0.5, colour: Colour = _INK
) -> int:
    """Returns the width taken."""
    cv2.putText(picture, text, at, cv2.FONT_HERSHEY_SIMPLEX, size, colour, 1, cv2.LINE_AA)
    return int(cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, size, 1)[0][0])


def _jpeg(bgr: Array, quality: int) -> bytes:
    # Full colour resolution keeps thin lines their colour.
    options = [cv2.IMWRITE_JPEG_QUALITY, quality]
    options += [cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444]
    return cv2.imencode(".jpg", bgr, options)[1].tobytes()
