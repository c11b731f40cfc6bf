"""Masks and traces as lines in scan pixels, where they depend on no dish and no centre."""

import cv2
import numpy as np

from swarm_assets.arrays import BoolArray, FloatArray, IntArray
from swarm_assets.plates.plate import POLAR_ANGLES, VIEW_SIZE, Dish, Plate

# A line is (point, xy) in scan pixels. A closed one ends on its first point.
Lines = tuple[FloatArray, ...]

# Stored points are rounded, so a line's end may fall just short of the angle it was taken at.
_ANGLE_SLACK = 0.25


def mask_to_lines(dish: Dish, mask: BoolArray) -> Lines:
    """Closed outlines of a view mask and of its holes, through its outermost pixel centres."""
    contours, _ = cv2.findContours(mask.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    return tuple(dish.to_scan(np.vstack([each[:, 0], each[0]]).astype(float)) for each in contours)


def lines_to_mask(dish: Dish, lines_px: Lines) -> BoolArray:
    """The view mask inside an odd number of closed lines; the inverse of `mask_to_lines`."""
    mask = np.zeros((VIEW_SIZE, VIEW_SIZE), np.uint8)
    if lines_px:
        cv2.fillPoly(mask, [np.rint(dish.to_view(line)).astype(np.int32) for line in lines_px], 1)
    return mask.astype(bool)


def arcs(present: BoolArray) -> list[IntArray]:
    """Indices of each unbroken run of angles, in order, wrapping past the last angle."""
    if present.all():
        return [np.arange(present.size)]
    order = np.roll(np.arange(present.size), -int(np.argmin(present)))
    pieces = np.split(order, np.flatnonzero(np.diff(present[order])) + 1)
    return [piece for piece in pieces if present[piece[0]]]


def trace_to_lines(plate: Plate, radii_px: FloatArray) -> Lines:
    """One line for each unbroken arc of a trace, which has a radius or NaN at each polar angle."""
    points_px = plate.points_px(radii_px)
    present = np.isfinite(radii_px)
    if present.all():
        return (np.vstack([points_px, points_px[0]]),)
    return tuple(points_px[arc] for arc in arcs(present))


def lines_to_trace(plate: Plate, lines_px: Lines) -> FloatArray:
    """Radius of the outermost crossing at each polar angle, or NaN where there is none."""
    radii_px = np.full(POLAR_ANGLES, np.nan)
    for line in lines_px:
        x, y = plate.dish.unslanted(np.vstack([line, line[-1]]) - plate.centre_px).T
        radius = np.hypot(x, y)
        angle = np.unwrap(np.arctan2(y, x)) * (POLAR_ANGLES / (2 * np.pi))
        first = np.ceil(np.minimum(angle[:-1], angle[1:]) - _ANGLE_SLACK).astype(int)
        last = np.floor(np.maximum(angle[:-1], angle[1:]) + _ANGLE_SLACK).astype(int)
        counts = last - first + 1
        segment = np.repeat(np.arange(counts.size), counts)
        crossed = first[segment] + np.arange(segment.size) - (np.cumsum(counts) - counts)[segment]
        span = np.diff(angle)[segment]
        along = np.divide(crossed - angle[segment], span, out=np.zeros_like(span), where=span != 0)
        reached = radius[segment] + along.clip(0, 1) * np.diff(radius)[segment]
        np.fmax.at(radii_px, crossed % POLAR_ANGLES, reached)
    return radii_px
