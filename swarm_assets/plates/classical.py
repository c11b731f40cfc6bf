"""The training-free segmenter.

Boundaries are closed best paths along the step from a terrace's dense edge to the next one's
thin start. The outline is the path that best parts textured or dense places from bare agar.
"""

import cv2
import numpy as np

from swarm_assets.arrays import BoolArray, FloatArray
from swarm_assets.plates.boundaries import around, trace_boundaries_px
from swarm_assets.plates.density import blur, polar_density
from swarm_assets.plates.paths import best_closed_path
from swarm_assets.plates.plate import ANGLES_RAD, POLAR_ANGLES, POLAR_ROWS, Plate
from swarm_assets.plates.segmentation import Segmentation

_ROWS = np.arange(POLAR_ROWS, dtype=np.float32)[:, None]
_FAINTEST_STEP_PER_ROW = 0.0016
_FAINTEST_TEXTURE = 0.0011
_FAINTEST_FILM = 0.022


def segment(plate: Plate) -> Segmentation:
    density = polar_density(plate)
    spot_rows = plate.inoculum.radius_px / plate.px_per_row
    step = _outward_step(density)
    evidence = _step_evidence(step, plate.polar_agar)
    outside_spot = (1.2 * spot_rows + 3 < _ROWS) & _clear_of_rim(plate, 5)
    edges_px = trace_boundaries_px(plate, evidence * outside_spot, step)

    known_rows = np.full(POLAR_ANGLES, spot_rows)
    for edge_px in edges_px:
        known_rows = np.fmax(known_rows, edge_px / plate.px_per_row)
    front_rows = _front_rows(plate, density, known_rows, evidence * outside_spot)
    colony = plate.roll(np.clip(front_rows - _ROWS + 0.5, 0, 1).astype(np.float32)) > 0.5
    if not plate.inoculum.radius_px and not len(edges_px):
        colony[:] = False
    return Segmentation.within_agar(plate, colony, edges_px)


def _clear_of_rim(plate: Plate, rows: int) -> BoolArray:
    return plate.polar_agar.sum(axis=0) - rows > _ROWS


def _outward_step(density: FloatArray) -> FloatArray:
    """How fast density falls with radius, per row."""
    return -np.gradient(blur(density, 1.3, 1.5), axis=0)


def _step_evidence(step: FloatArray, agar: BoolArray) -> FloatArray:
    """From 0 to 1, judged against the roughness nearby: rises in density are never boundaries."""
    rises = blur(np.maximum(-step, 0), 14, 20)
    floor = _FAINTEST_STEP_PER_ROW + 2.5 * rises + 0.05 * np.quantile(step[agar][::7], 0.995)
    ratio = np.maximum(step, 0) / floor
    return (ratio**2 / (ratio**2 + 1.5)).astype(np.float32)


def _front_rows(
    plate: Plate, density: FloatArray, known_rows: FloatArray, edge_evidence: FloatArray
) -> FloatArray:
    """How far growth reaches at each angle, given that it reaches `known_rows`."""
    inner_agar = _clear_of_rim(plate, 7)
    beyond = inner_agar & (known_rows + 5 < _ROWS)
    rim_rows = plate.polar_agar.sum(axis=0)
    if beyond.sum() < 500:
        return np.where(rim_rows - known_rows > 12, known_rows, _or_rim(known_rows, edge_evidence))

    smooth = blur(density, 1.5, 2)
    film = smooth - _thinnest_plane(smooth, beyond)
    grain = blur(density, 1.5, 0.7) - blur(density, 1.5, 3.5)
    texture = np.exp(blur(np.log(blur(np.abs(grain), 1, 3) + 3e-4), 1.5, 3))
    bare_texture = max(np.quantile(texture[beyond], 0.25) * 1.7, _FAINTEST_TEXTURE)
    least_film = max(_FAINTEST_FILM, 0.15 * np.quantile(film[inner_agar], 0.98))
    growth = np.maximum(film / least_film - 1, 2 * np.log(texture / bare_texture)).clip(-1, 1)
    growth = np.where(known_rows >= _ROWS, 1, np.where(inner_agar, growth, 0))
    # The last rows are shaded by the wall, so they follow what lies just inside them.
    last = growth[np.maximum(rim_rows - 10, 0), np.arange(POLAR_ANGLES)]
    growth = np.where(inner_agar | (known_rows >= _ROWS), growth, last * plate.polar_agar)
    growth = np.where(
        (known_rows < _ROWS) & (known_rows + 5 >= _ROWS), np.minimum(growth, 0), growth
    )

    score = np.cumsum(growth, axis=0) + 6 * edge_evidence
    score = (score - score.max(axis=0))[:, ::2]
    path = best_closed_path(score.astype(np.float32), max_jump=16, jump_cost=0.25)
    rows = np.interp(
        np.arange(POLAR_ANGLES), np.arange(0, POLAR_ANGLES, 2), path, period=POLAR_ANGLES
    )
    rows = np.where(rows < known_rows + 4, known_rows, rows)
    return np.where(rows >= rim_rows - 3, POLAR_ROWS, rows)


def _or_rim(known_rows, edge_evidence):
    return known_rows * 0 + POLAR_ROWS


def _thinnest_plane(density: FloatArray, where: BoolArray) -> FloatArray:
    """Bare agar under uneven light: a plane through the least dense of `where`."""
    radius = _ROWS / POLAR_ROWS
    terms = np.stack(
        np.broadcast_arrays(1.0, radius * np.cos(ANGLES_RAD), radius * np.sin(ANGLES_RAD)), -1
    )
    chosen = np.flatnonzero(where)[::23]
    design, values = terms.reshape(-1, 3)[chosen], density.ravel()[chosen]
    weights = np.ones(len(values))
    for _ in range(12):
        weighted = design * weights[:, None]
        stiffness = np.diag([0, 0.02, 0.02]) * weights.sum()
        plane = np.linalg.solve(weighted.T @ design + stiffness, weighted.T @ values)
        weights = np.where(values > design @ plane + 0.004, 0.02, 1.0)
    return (terms @ plane).astype(np.float32)
