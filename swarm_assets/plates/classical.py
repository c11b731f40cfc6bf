"""The training-free segmenter.

Boundaries are closed best paths along the step from a terrace's dense edge to the next one's
thin start. The outline is the path that best parts textured or dense places from bare agar.
"""

from dataclasses import replace

import cv2
import numpy as np

from swarm_assets.arrays import BoolArray, FloatArray, IntArray
from swarm_assets.plates.boundaries import trace_boundaries_px
from swarm_assets.plates.density import blur, polar_density
from swarm_assets.plates.doubt import OUTLINE_UNSURE, with_doubts
from swarm_assets.plates.paths import best_closed_path
from swarm_assets.plates.plate import ANGLES_RAD, POLAR_ANGLES, POLAR_ROWS, Plate
from swarm_assets.plates.segmentation import Segmentation

_ROWS = np.arange(POLAR_ROWS, dtype=np.float32)[:, None]
_FAINTEST_STEP_PER_ROW = 0.0016
_FAINTEST_TEXTURE = 0.00125
_FAINTEST_FILM = 0.022
_FAINTEST_RISE = 0.008
_OPAQUE_DENSITY = 0.5
_ROOM_ROWS = 50
_SLIVER_ROWS = 24


def segment(plate: Plate) -> Segmentation:
    density = polar_density(plate)
    spot_rows = plate.inoculum.radius_px / plate.px_per_row
    rim_rows = plate.rim_rows
    step = _outward_step(density)
    evidence = _step_evidence(step, plate.polar_agar)
    evidence *= rim_rows - 5 > _ROWS
    traced_rows = trace_boundaries_px(plate, evidence, step) / plate.px_per_row
    edge_rows = _terrace_edges(traced_rows, spot_rows, rim_rows)
    edges_px = edge_rows[1:] * plate.px_per_row

    known_rows = np.nanmax(edge_rows, axis=0)
    smooth = blur(density, 1.5, 2)
    if len(edges_px) > 1 and _is_another_terrace(smooth, edge_rows, rim_rows):
        # Beyond the last boundary is either one more terrace or a sliver of bare agar.
        has_room = np.mean(rim_rows - edge_rows[-1] > _ROOM_ROWS) > 0.4
        front_rows = np.nan_to_num(edge_rows[-1], nan=POLAR_ROWS) + has_room * POLAR_ROWS
    elif known_rows.any():
        growth = _growth_evidence(plate, density, smooth, known_rows)
        front_rows = _front_rows(growth, evidence, known_rows, rim_rows)
    else:
        front_rows = np.full(POLAR_ANGLES, -1.0)
    colony = plate.roll(np.clip(front_rows - _ROWS + 0.5, 0, 1).astype(np.float32)) > 0.5
    found = Segmentation.within_agar(plate, colony, edges_px)
    # A swarm's lines close, but for its front; many stray arcs mean some other kind of picture.
    stray_arcs = int((np.isnan(traced_rows).mean(axis=1) > 0.1).sum())
    opaque = density[:8].mean() - np.quantile(density[::4, ::8], 0.1) > _OPAQUE_DENSITY
    unsure = stray_arcs > 3 or opaque or (colony.any() and not spot_rows)
    flags = (OUTLINE_UNSURE,) if unsure else ()
    return with_doubts(plate, replace(found, flags=flags, doubt=min(1.0, stray_arcs / 6)))


def _outward_step(density: FloatArray) -> FloatArray:
    """How fast density falls with radius, per row."""
    return -np.gradient(blur(density, 1.5, 0.8), axis=0)


def _step_evidence(step: FloatArray, agar: BoolArray) -> FloatArray:
    """From 0 to 1, judged against the roughness nearby: rises in density are never boundaries."""
    rises = blur(np.maximum(-step, 0), 14, 20)
    floor = _FAINTEST_STEP_PER_ROW + 2.5 * rises + 0.05 * np.quantile(step[agar][::7], 0.995)
    ratio = np.maximum(step, 0) / floor
    return (ratio**2 / (ratio**2 + 1.5)).astype(np.float32)


def _terrace_edges(traced_rows: FloatArray, spot_rows: float, rim_rows: IntArray) -> FloatArray:
    """The spot's edge, then the traced lines that build on it; the rest are glare or scratches."""
    edges = [np.full(POLAR_ANGLES, spot_rows)]
    inner_rows, widest_rows = edges[0], 0.0
    for rows in traced_rows:
        width_rows = float(np.nanmedian(rows - inner_rows))
        has_agar = inner_rows + width_rows < rim_rows - 5
        whole = np.isfinite(rows).sum() > 0.7 * has_agar.sum() > 0.35 * POLAR_ANGLES
        in_step = width_rows < max(3.5 * widest_rows, 100 if len(edges) == 2 else 0)
        if whole if len(edges) == 1 else in_step:
            edges.append(rows)
            inner_rows, widest_rows = np.fmax(inner_rows, rows), max(widest_rows, width_rows)
    return np.array(edges)


def _is_another_terrace(density: FloatArray, edge_rows: FloatArray, rim_rows: IntArray) -> bool:
    """Past the last boundary, a terrace starts as its neighbour did and thickens; agar is level."""
    last_rows = np.nanmax(edge_rows, axis=0)
    angles = np.flatnonzero(rim_rows - last_rows > _ROOM_ROWS)
    if angles.size < POLAR_ANGLES // 4:
        return False
    last_rows = last_rows[angles]
    inner = edge_rows[:, angles]
    previous_rows = np.where(inner < last_rows, inner, 0).max(axis=0)

    def at(rows: FloatArray) -> FloatArray:
        return density[rows.astype(int), angles]

    start = at(last_rows + 9)
    rise = at(0.4 * (last_rows + 9) + 0.6 * (rim_rows[angles] - 8)) - start
    drop = np.median(at(last_rows - 4) - start)
    thinner = np.median(at(0.8 * previous_rows + 0.2 * last_rows) - start)
    return bool(np.quantile(rise, 0.25) > max(_FAINTEST_RISE, 0.12 * drop) and thinner < 0.7 * drop)


def _growth_evidence(
    plate: Plate, density: FloatArray, smooth: FloatArray, known_rows: FloatArray
) -> FloatArray:
    """From -1 for bare agar to 1 for growth, by fine texture or by density."""
    rim_rows = plate.rim_rows
    clear_of_wall = rim_rows - 7 > _ROWS
    beyond = clear_of_wall & (known_rows + 5 < _ROWS)
    if beyond.sum() < 500:
        return np.ones_like(density)
    film = smooth - _thinnest_plane(smooth, beyond)
    least_film = max(_FAINTEST_FILM, 0.22 * np.median(film[known_rows >= _ROWS][::7]))
    # Opaque colonies are photographed, not scanned, and the agar then has glare and grain.
    contrast = float(np.median(film[:8]))
    least_film = max(least_film, 0.4 * (contrast - 0.25))
    # A median, unlike a mean, does not spread a sharp edge's texture onto the agar.
    grain = np.abs(blur(density, 1.2, 0.5) - blur(density, 1.2, 2.5)) / _FAINTEST_TEXTURE
    levels = np.clip(np.sqrt(grain) * 60, 1, 255).astype(np.uint8)
    texture = (cv2.medianBlur(levels, 11) / np.float32(60)) ** 2
    # Rounding to whole grey levels is a texture too, and a coarser one on dark agar.
    rounding = 0.7 / max(float(plate.polar[beyond].mean()), 0.1)
    least_texture = max(
        1, rounding, 20 * (contrast - 0.25), 2.2 * np.quantile(texture[beyond][::7], 0.25)
    )
    growth = np.maximum(film / least_film - 1, 2 * np.log(texture / least_texture)).clip(-1, 1)
    # The last rows are shaded by the wall, so they follow what lies just inside them.
    last = growth[np.maximum(rim_rows - 10, 0), np.arange(POLAR_ANGLES)]
    return np.where(clear_of_wall, growth, last * (rim_rows > _ROWS))


def _front_rows(
    growth: FloatArray, edge_evidence: FloatArray, known_rows: FloatArray, rim_rows: IntArray
) -> FloatArray:
    """How far growth reaches at each angle, given that it reaches `known_rows`."""
    # Just outside a boundary, its own blur would pass for growth.
    growth = np.where(known_rows + 5 >= _ROWS, np.minimum(growth, 0), growth)
    # So would the wall's shade, in a sliver too narrow to show a terrace.
    growth = np.where(rim_rows - known_rows < _SLIVER_ROWS, -1, growth)
    score = np.cumsum(np.where(known_rows >= _ROWS, 1, growth), axis=0) + 6 * edge_evidence
    score = (score - score.max(axis=0))[:, ::2].astype(np.float32)
    path = best_closed_path(score, max_jump=24, jump_cost=0.12)
    angles = np.arange(POLAR_ANGLES)
    rows = np.interp(angles, angles[::2], path, period=POLAR_ANGLES)
    rows = np.where(rows < known_rows + 4, known_rows, rows)
    return np.where(rows >= rim_rows - 3, POLAR_ROWS, rows)


def _thinnest_plane(density: FloatArray, where: BoolArray) -> FloatArray:
    """Bare agar under uneven light: a plane through the least dense of `where`."""
    radius = _ROWS / POLAR_ROWS
    terms = np.stack(
        np.broadcast_arrays(1.0, radius * np.cos(ANGLES_RAD), radius * np.sin(ANGLES_RAD)), -1
    )
    chosen = np.flatnonzero(where)[::23]
    design, values = terms.reshape(-1, 3)[chosen], density.ravel()[chosen]
    weights = np.ones(len(values))
    for _ in range(20):
        weighted = design * weights[:, None]
        stiffness = np.diag([0, 0.02, 0.02]) * weights.sum()
        plane = np.linalg.solve(weighted.T @ design + stiffness, weighted.T @ values)
        weights = np.where(values > design @ plane + 0.004, 0.005, 1.0)
    return (terms @ plane).astype(np.float32)
