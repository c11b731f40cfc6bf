"""A segmentation as polar masks for an image editor, and edited masks as a segmentation again."""

import cv2
import numpy as np

from swarm_assets.arrays import BoolArray, FloatArray, IntArray
from swarm_assets.plates.correction import in_order
from swarm_assets.plates.plate import POLAR_ANGLES, POLAR_ROWS, Plate

# The paper's size: fine enough that a one-pixel line loses nothing.
MASK_SHAPE = (1000, 1000)

_LINK_ROWS = 4
_JOIN_ROWS = 20
_JOIN_ANGLES = 12
_SPECK_ANGLES = 4
_SPOT_MARGIN = 1.1


def draw_colony(plate: Plate, colony: BoolArray) -> BoolArray:
    """The polar mask of a view mask. The last row stays blank, to show which value is agar."""
    mask = plate.unroll(colony.astype(np.float32), MASK_SHAPE) >= 0.5
    mask[-1] = False
    return mask


def read_colony(plate: Plate, mask: BoolArray) -> BoolArray:
    """The view mask of a polar one, whichever of its two values the editor gave to the colony."""
    if mask[0].mean() < 0.5 < mask[-1].mean():
        mask = ~mask
    closed = np.vstack([mask[:-1], mask[-2]])
    return (plate.roll(closed.astype(np.float32)) >= 0.5) & plate.agar


def draw_boundaries(plate: Plate, boundaries_px: FloatArray) -> BoolArray:
    """The polar skeleton of (boundary, polar angle) radii: unbroken lines one pixel wide."""
    mask = np.zeros(MASK_SHAPE, np.uint8)
    for points in _mask_points(plate, boundaries_px):
        following = np.vstack([points[1:], points[0] + (MASK_SHAPE[1], 0)])
        following = np.where(np.isnan(following), points, following)
        segments = np.stack([points, following], axis=1)[np.isfinite(points[:, 1])]
        cv2.polylines(mask, list(segments.astype(np.int32)), False, 1)
    return mask.astype(bool)


def read_boundaries(plate: Plate, mask: BoolArray, drawn_px: FloatArray) -> FloatArray:
    """The boundaries in a skeleton that was made from `drawn_px` and then edited.

    What is left of the old lines keeps its exact radii. A new stroke, of any thickness, continues
    the boundary whose gap it fills, and is otherwise a boundary of its own.
    """
    if mask.mean() > 0.5:
        mask = ~mask
    points = np.nan_to_num(_mask_points(plate, drawn_px)).astype(int)
    kept_px = np.where(mask[points[..., 1], points[..., 0]], drawn_px, np.nan)
    added = mask & ~draw_boundaries(plate, drawn_px)
    # Rejoin the halves of a thick stroke that an old line runs through.
    added = mask & (cv2.morphologyEx(added.astype(np.uint8), cv2.MORPH_CLOSE, np.ones((5, 1))) > 0)
    px_per_row = _px_per_mask_row(plate)
    boundaries = list(kept_px / px_per_row)
    for stroke in _strokes(added[:, _mask_columns()]):
        if np.nanmedian(stroke) * px_per_row > _SPOT_MARGIN * plate.inoculum.radius_px:
            boundaries = _join(boundaries, stroke)
    lasting = [rows for rows in boundaries if np.isfinite(rows).sum() >= _SPECK_ANGLES]
    return in_order(np.array(lasting).reshape(-1, POLAR_ANGLES) * px_per_row)


def _px_per_mask_row(plate: Plate) -> float:
    return plate.px_per_row * (POLAR_ROWS - 1) / (MASK_SHAPE[0] - 1)


def _mask_columns() -> IntArray:
    return np.rint(np.arange(POLAR_ANGLES) * MASK_SHAPE[1] / POLAR_ANGLES).astype(int)


def _mask_points(plate: Plate, boundaries_px: FloatArray) -> FloatArray:
    """(boundary, polar angle, column and row) in the mask; the row is NaN in gaps."""
    rows = np.rint(boundaries_px / _px_per_mask_row(plate)).clip(0, MASK_SHAPE[0] - 1)
    return np.stack(np.broadcast_arrays(_mask_columns(), rows), axis=-1)


def _strokes(mask: BoolArray) -> list[FloatArray]:
    """The middle row of each stroke at each polar angle, followed from left to right."""
    strokes: list[FloatArray] = []
    before: list[tuple[int, int, FloatArray]] = []
    for angle, column in enumerate(mask.T):
        now = []
        for top, end in np.flatnonzero(np.diff(column, prepend=False, append=False)).reshape(-1, 2):
            gaps = [max(top - old_end, old_top - end) for old_top, old_end, _ in before]
            if gaps and min(gaps) <= _LINK_ROWS:
                stroke = before.pop(int(np.argmin(gaps)))[2]
            else:
                strokes.append(stroke := np.full(POLAR_ANGLES, np.nan))
            stroke[angle] = (top + end - 1) / 2
            now.append((top, end, stroke))
        before = now
    return strokes


def _join(boundaries: list[FloatArray], stroke: FloatArray) -> list[FloatArray]:
    """The boundaries with a stroke added, and with those that it links made one."""
    apart = []
    for rows in sorted(boundaries, key=lambda rows: _distance_rows(rows, stroke)):
        if _distance_rows(rows, stroke) <= _JOIN_ROWS:
            stroke = np.where(np.isnan(rows), stroke, rows)
        else:
            apart.append(rows)
    return [*apart, stroke]


def _distance_rows(first: FloatArray, second: FloatArray) -> float:
    """How far apart two lines run where they overlap, or else where their ends come close."""
    for shift in sorted(range(-_JOIN_ANGLES, _JOIN_ANGLES + 1), key=abs):
        apart = np.abs(first - np.roll(second, shift))
        if np.isfinite(apart).any():
            return float(np.nanmedian(apart))
    return np.inf
