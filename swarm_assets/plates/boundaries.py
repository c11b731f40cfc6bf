"""Ring boundaries from a polar map of how much each place looks like one."""

from itertools import pairwise

import cv2
import numpy as np

from swarm_assets.arrays import BoolArray, FloatArray, IntArray
from swarm_assets.plates.paths import FORBIDDEN, around, best_closed_path
from swarm_assets.plates.plate import POLAR_ANGLES, POLAR_ROWS, Plate

MOST_BOUNDARIES = 24
_DEGREES = np.arange(360)
_CLEARANCE_ROWS = 5
# Room past the rim, for a boundary that leaves the agar and comes back.
_SPARE_ROWS = 3 * _CLEARANCE_ROWS
_FORK_ROWS = 12
_PRESENT = 0.3
_LONGEST_BRIDGE_DEG = 45
_SHORTEST_ARC_DEG = 21
_LEAST_TOTAL_DEG = 50


def trace_boundaries_px(plate: Plate, evidence: FloatArray, ridge: FloatArray) -> FloatArray:
    """Boundaries as (boundary, polar angle) radii, innermost first, NaN in gaps.

    `evidence` runs from 0 to 1. `ridge` peaks on the same lines, and places them between rows.
    """
    evidence = (evidence * plate.polar_agar).astype(np.float32)
    # The inoculum spot's own edge is a step too, but not a ring boundary.
    evidence[: round(1.2 * plate.inoculum.radius_px / plate.px_per_row) + 4] = 0
    score = np.pad((evidence[:, ::2] + evidence[:, 1::2]) / 2, ((0, _SPARE_ROWS), (0, 0)))
    on_agar = np.pad(plate.polar_agar[:, ::2], ((0, _SPARE_ROWS), (0, 0)))
    rows = np.arange(len(score))[:, None]
    found = []
    for _ in range(MOST_BOUNDARIES):
        if (score.max(axis=0) > _PRESENT).sum() < _LEAST_TOTAL_DEG:
            break
        # Past a point, more evidence earns little, or the path would hop to the stronger ring.
        path = best_closed_path(score / 2 + np.minimum(score, 0.45), max_jump=5, jump_cost=0.02)
        present = _present(np.maximum(score[path, _DEGREES], 0), on_agar[path, _DEGREES])
        if present.sum() < _LEAST_TOTAL_DEG:
            break
        found.append((path.mean(), _refine(path, present, ridge)))
        # Later paths may not cross this one, and may share its course only where it is absent.
        near = np.abs(rows - path) <= _CLEARANCE_ROWS
        score[near] = np.minimum(score[near], 0)
        score[near & present & (np.abs(rows - path) <= 3)] = FORBIDDEN
    found.sort(key=lambda item: item[0])
    lines = np.reshape([radii for _, radii in found], (-1, POLAR_ANGLES))
    return _without_inner_arcs(_inner_rings_first(_uncrossed(lines)), plate) * plate.px_per_row


def _uncrossed(lines: FloatArray) -> FloatArray:
    """Two paths that swapped rings at a weak place swap back: each angle is put in order."""
    by_angle, ordered = lines.T.copy(), np.sort(lines.T, axis=1)
    by_angle[np.isfinite(by_angle)] = ordered[np.isfinite(ordered)]
    return by_angle.T


def _inner_rings_first(lines: FloatArray) -> FloatArray:
    """Where a line forks, the inner branch carries on the ring, and the outer is a new one."""
    for inner, outer in pairwise(lines):
        gap = np.isnan(inner) & np.isfinite(outer)
        ends = np.isfinite(inner) & (np.roll(gap, 1) | np.roll(gap, -1))
        if ends.any() and (np.abs(outer - inner)[ends] < _FORK_ROWS).all():
            inner[gap], outer[gap] = outer[gap], np.nan
        both = np.isfinite(inner) & np.isfinite(outer)
        # An arc that hugs a ring is the outer side of the same ragged edge.
        if 0 < both.mean() < 0.6 and np.median((outer - inner)[both]) < _FORK_ROWS:
            inner[both], outer[both] = outer[both], np.nan
    return lines


def _without_inner_arcs(lines: FloatArray, plate: Plate) -> FloatArray:
    """A short arc inside a whole ring is a band within a terrace, and would shift the numbering."""
    found = np.isfinite(lines)
    room = plate.rim_rows > _mean_rows(lines)[:, None]
    whole = found.sum(axis=1) > 0.6 * room.sum(axis=1)
    inside_a_whole_one = np.cumsum(whole[::-1])[::-1] > 0
    return lines[(whole | ~inside_a_whole_one) & (found.sum(axis=1) >= 2 * _LEAST_TOTAL_DEG)]


def _mean_rows(lines: FloatArray) -> FloatArray:
    return np.nansum(lines, axis=1) / np.maximum(np.isfinite(lines).sum(axis=1), 1)


def _present(evidence: FloatArray, on_agar: BoolArray) -> BoolArray:
    """The degrees at which a path is a boundary: short arcs go, and short gaps are bridged."""

    def widen(mask: BoolArray, degrees: int) -> BoolArray:
        return around(mask.astype(float), degrees) > 0

    strong = around(evidence, 11) > _PRESENT
    strong = widen(~widen(~strong, _SHORTEST_ARC_DEG), _SHORTEST_ARC_DEG)
    return ~widen(~widen(strong, _LONGEST_BRIDGE_DEG), _LONGEST_BRIDGE_DEG) & on_agar


def _refine(path: IntArray, present: BoolArray, ridge: FloatArray) -> FloatArray:
    """A path by degrees as rows at every polar angle, at the ridge's centre of mass."""
    angles = np.arange(POLAR_ANGLES)
    rows: FloatArray = np.interp(angles, 2 * _DEGREES + 0.5, path, period=POLAR_ANGLES)
    offsets = np.arange(-3, 4)[:, None]
    for _ in range(2):
        weights = cv2.remap(
            ridge,
            np.broadcast_to(angles, (offsets.size, POLAR_ANGLES)).astype(np.float32),
            (rows + offsets).astype(np.float32),
            cv2.INTER_LINEAR,
        )
        weights = np.maximum(weights, 0) ** 2 + 1e-12
        rows = around(rows + (weights * offsets).sum(axis=0) / weights.sum(axis=0), 3)
    return np.where(np.repeat(present, 2) & (rows < POLAR_ROWS), rows, np.nan)
