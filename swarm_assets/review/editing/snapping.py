"""From a rough stroke to the edge that it means. Traces here are polar rows, NaN in gaps."""

import cv2
import numpy as np

from swarm_assets.arrays import FloatArray
from swarm_assets.plates.density import blur, polar_density
from swarm_assets.plates.paths import best_closed_path, best_path
from swarm_assets.plates.plate import POLAR_ANGLES, Plate
from swarm_assets.plates.scan_shapes import arcs

_STEP_ROWS = 0.5
# Where the best edge is fainter than this, in density a row, the stroke itself counts for more.
_FAINT_SLOPE = 0.0015
_HAND_TREMOR_ANGLES = 21
_STEEP_ROWS = 2


def snap(plate: Plate, rows: FloatArray, reach_rows: float) -> FloatArray:
    """The strongest smooth edge within reach of a trace, or the trace itself where none shows."""
    slope = np.gradient(blur(polar_density(plate), 1.3, 1.0), axis=0)
    # A terrace ends with a fall in density; a rise is an edge only when there is nothing better.
    edges = np.maximum(-slope, slope / 3).astype(np.float32)
    offsets = np.arange(-int(reach_rows / _STEP_ROWS), int(reach_rows / _STEP_ROWS) + 1)[:, None]
    offsets_rows = offsets * _STEP_ROWS
    snapped = rows.copy()
    for arc in arcs(np.isfinite(rows)):
        closed = len(arc) == POLAR_ANGLES
        guide = _smooth(rows[arc], _HAND_TREMOR_ANGLES, closed=closed)
        across, down = np.broadcast_arrays(arc, guide + offsets_rows)
        band = cv2.remap(
            edges, across.astype(np.float32), down.astype(np.float32), cv2.INTER_LINEAR
        )
        strength = np.maximum(_smooth(band.max(axis=0), 61, closed=closed), _FAINT_SLOPE)
        score = band / strength - 0.35 * (offsets_rows / reach_rows) ** 2
        path = (best_closed_path if closed else best_path)(score, max_jump=6, jump_cost=0.03)
        snapped[arc] = guide + _smooth(offsets_rows[path, 0], 5, closed=closed)
    return snapped.clip(min=0)


def steadied(rows: FloatArray) -> FloatArray:
    """A trace without the zigzag of a shaking hand, if it has one."""
    if teeth(rows) * _HAND_TREMOR_ANGLES < 2 * max(np.isfinite(rows).sum(), _HAND_TREMOR_ANGLES):
        return rows
    steady = rows.copy()
    for arc in arcs(np.isfinite(rows)):
        steady[arc] = _smooth(rows[arc], _HAND_TREMOR_ANGLES, closed=len(arc) == POLAR_ANGLES)
    return steady


def teeth(rows: FloatArray) -> int:
    """How often a trace turns from running steeply outwards to steeply inwards, or back."""
    steps = np.diff(rows, append=rows[0])
    return int(np.count_nonzero(np.diff(np.sign(steps[np.abs(steps) > _STEEP_ROWS]))))


def filled(rows: FloatArray) -> FloatArray:
    """A trace with straight lines across its gaps."""
    known = np.flatnonzero(np.isfinite(rows))
    return np.interp(np.arange(POLAR_ANGLES), known, rows[known], period=POLAR_ANGLES)


def bridged(rows: FloatArray, longest_gap_angles: int) -> FloatArray:
    """A trace with only its short gaps filled."""
    whole = filled(rows)
    for gap in arcs(np.isnan(rows)):
        if len(gap) > longest_gap_angles:
            whole[gap] = np.nan
    return whole


def _smooth(values: FloatArray, width: int, *, closed: bool) -> FloatArray:
    half = min(width // 2, len(values) - 1)
    # An odd reflection leaves the ends of an open line where they are.
    padded = (
        np.pad(values, half, "wrap")
        if closed
        else np.pad(values, half, "reflect", reflect_type="odd")
    )
    return np.convolve(padded, np.full(2 * half + 1, 1 / (2 * half + 1)), "valid")
