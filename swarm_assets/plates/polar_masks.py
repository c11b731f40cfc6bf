"""A segmentation as polar masks for an image editor, and edited masks as a segmentation again."""

from dataclasses import dataclass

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
_SHARED_COLUMNS = 40
_MOSTLY = 0.5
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

    What is left of the old lines keeps its exact radii, and the pieces of one stay one boundary.
    A new stroke, of any thickness, continues the boundary whose gap it fills, or else is its own.
    """
    if mask.mean() > 0.5:
        mask = ~mask
    px_per_row = _px_per_mask_row(plate)
    points = np.nan_to_num(_mask_points(plate, drawn_px)).astype(int)
    kept = np.where(mask[points[..., 1], points[..., 0]], drawn_px / px_per_row, np.nan)
    is_intact = (np.isnan(kept) == np.isnan(drawn_px)).all(axis=1)
    undrawn = (mask & ~draw_boundaries(plate, drawn_px[is_intact])).astype(np.uint8)
    # Rejoin the halves of a thick stroke that an intact line runs through.
    rest = mask & (cv2.morphologyEx(undrawn, cv2.MORPH_CLOSE, np.ones((5, 1))) > 0)

    boundaries = list(kept[is_intact])
    for stroke in _regrouped(_strokes(rest), kept[~is_intact]):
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


@dataclass(eq=False)
class _Stroke:
    """A line being followed: the run of rows it is in, and the last column it had to itself."""

    rows: FloatArray
    run: IntArray
    alone_at: int


def _strokes(mask: BoolArray) -> list[FloatArray]:
    """The middle row of each stroke at each polar angle, followed from left to right.

    Two that touch share their pixels for a short way, and come apart in the order they met in.
    """
    from scipy.optimize import linear_sum_assignment

    found: list[_Stroke] = []
    live: list[_Stroke] = []
    for across, column in enumerate(mask.T):
        runs = np.flatnonzero(np.diff(column, prepend=False, append=False)).reshape(-1, 2)
        old = np.reshape([stroke.run for stroke in live], (-1, 1, 2))
        gaps = np.maximum(runs[:, 0] - old[..., 1], old[..., 0] - runs[:, 1])
        # The small steps keep strokes that share a run in order, when it splits.
        moves = runs.mean(axis=1) - old.mean(axis=2) - 0.01 * np.arange(len(live))[:, None]
        sharing = np.array([stroke.alone_at < across - 1 for stroke in live])[:, None]
        costs = 1e9 * (gaps > _LINK_ROWS) + 1e6 * sharing + moves**2
        pairs = zip(*linear_sum_assignment(costs), strict=True)
        owned = {index: run for index, run in pairs if gaps[index, run] <= _LINK_ROWS}
        following = []
        for index, stroke in enumerate(live):
            if index in owned:
                stroke.run, stroke.alone_at = runs[owned[index]], across
            elif (gaps[index] <= 0).any() and across - stroke.alone_at < _SHARED_COLUMNS:
                stroke.run = runs[gaps[index].argmin()]
            else:
                continue
            following.append(stroke)
        for run in np.delete(runs, list(owned.values()), axis=0):
            found.append(_Stroke(np.full(len(mask.T), np.nan), run, across))
            following.append(found[-1])
        live = sorted(following, key=lambda stroke: stroke.run[0])
        for stroke in live:
            stroke.rows[across] = stroke.run.mean() - 0.5
    columns = _mask_columns()
    sampled = (np.where(columns <= each.alone_at, each.rows[columns], np.nan) for each in found)
    return [rows for rows in sampled if np.isfinite(rows).any()]


def _regrouped(strokes: list[FloatArray], remains: FloatArray) -> list[FloatArray]:
    """The strokes, with those that are mostly the remains of one old line made one again."""
    lines, loose = np.full_like(remains, np.nan), []
    for stroke in strokes:
        on_old = np.abs(remains - stroke) <= _JOIN_ROWS
        shares = on_old.sum(axis=1) / np.isfinite(stroke).sum()
        if not (shares > _MOSTLY).any():
            loose.append(stroke)
            continue
        old = shares.argmax()
        lines[old] = np.fmax(lines[old], np.where(on_old[old], remains[old], stroke))
    return [*(line for line in lines if np.isfinite(line).any()), *loose]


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
