"""The picture for checking a plate by eye: the scan with what was found, and any rings unrolled."""

import cv2
import numpy as np

from swarm_assets.arrays import Array, FloatArray
from swarm_assets.plates.features import Features, measure
from swarm_assets.plates.plate import POLAR_ANGLES, POLAR_ROWS, VIEW_SIZE, Plate
from swarm_assets.plates.segmentation import Colony, Segmentation

THUMBNAIL_SIZE = 240
# Okabe and Ito's colours, which colour-blind readers can tell apart, in OpenCV's BGR order.
OUTLINE = (0, 94, 213)
BOUNDARY = (178, 114, 0)
INOCULUM = (115, 158, 0)
AGAR = (167, 121, 204)
_SHADE = (0, 159, 230)
_INK = (40, 40, 40)
_PAPER = (255, 255, 255)
_LEGEND = (("colony", OUTLINE), ("boundaries", BOUNDARY), ("inoculum", INOCULUM), ("agar", AGAR))
_HEADER, _FOOTER = 36, 28
_POLAR_HEIGHT = VIEW_SIZE - _HEADER - _FOOTER
_FRACTION_BITS = 3

Colour = tuple[int, int, int]


def draw_pictures(
    plate: Plate, segmentation: Segmentation, features: Features, position: int
) -> tuple[bytes, bytes]:
    """The overlay and the thumbnail, as JPEG. `features` are those of all the growth."""
    dish, colonies = plate.dish, segmentation.colonies(plate)
    scan = _in_picture(plate)
    outlines = [
        outline
        for colony in colonies
        for outline in cv2.findContours(
            (colony.mask & plate.agar).view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE
        )[0]
    ]
    thumbnail = cv2.resize(cv2.pyrDown(scan), (THUMBNAIL_SIZE, THUMBNAIL_SIZE))
    for outline in outlines:
        _line(thumbnail, outline[:, 0] * (THUMBNAIL_SIZE / VIEW_SIZE), OUTLINE, closed=True)

    _line(scan, dish.to_view(dish.agar_outline_px()), AGAR, closed=True)
    for colony in colonies:
        _draw_rings_and_centre(scan, *colony.alone(plate))
    cv2.polylines(scan, outlines, True, OUTLINE, 1, cv2.LINE_AA)
    for colony in segmentation.parts:
        _draw_number(scan, plate, colony)
    cv2.rectangle(scan, (0, 0), (34 + 20 * len(str(position)), 46), _INK, cv2.FILLED)
    _text(scan, str(position), (16, 34), 1.0, _PAPER)

    if len(colonies) == 1 and len(colonies[0].boundaries_px):
        alone = measure(*colonies[0].alone(plate)) if segmentation.parts else features
        scan = np.hstack([scan, _polar_panel(alone)])
    return _jpeg(scan, 85), _jpeg(thumbnail, 80)


def _in_picture(plate: Plate) -> Array:
    """The view in BGR, blank where it runs past the picture."""
    size_px = plate.scan_width_px, plate.scan_height_px
    corners = plate.dish.to_view(np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * size_px - 0.5)
    seen = np.zeros((VIEW_SIZE, VIEW_SIZE), np.uint8)
    cv2.fillConvexPoly(seen, np.rint(corners).astype(np.int32), 1)
    bgr = cv2.cvtColor(plate.colour, cv2.COLOR_RGB2BGR)
    return cv2.copyTo(bgr, seen, np.full_like(bgr, 255))


def _draw_rings_and_centre(scan: Array, plate: Plate, alone: Segmentation) -> None:
    spot_px = np.full(POLAR_ANGLES, plate.inoculum.radius_px)
    for radii_px in alone.boundaries_px:
        _line(scan, plate.dish.to_view(plate.points_px(radii_px)), BOUNDARY, closed=True)
    _line(scan, plate.dish.to_view(plate.points_px(spot_px)[::10]), INOCULUM, closed=True)
    centre = np.rint(plate.dish.to_view(plate.centre_px)).astype(int).tolist()
    cv2.drawMarker(scan, centre, INOCULUM, cv2.MARKER_CROSS, 9)


def _draw_number(scan: Array, plate: Plate, colony: Colony) -> None:
    """Up and to the right of the centre, so that a small colony is not hidden."""
    centre = plate.dish.to_view(np.array([colony.centre.x_px, colony.centre.y_px]))
    label = str(colony.number)
    width = 8 + 11 * len(label)
    left, bottom = np.clip(centre + np.array([9, -9]), 22, VIEW_SIZE - width).astype(int).tolist()
    cv2.rectangle(scan, (left, bottom - 21), (left + width, bottom), OUTLINE, cv2.FILLED)
    _text(scan, label, (left + 4, bottom - 4), 0.6, _PAPER)


def _polar_panel(features: Features) -> Array:
    plate, segmentation = features.plate, features.segmentation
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
