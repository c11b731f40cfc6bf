"""Training examples: a plate's polar input stacked on its two targets."""

from dataclasses import replace

import cv2
import numpy as np

from swarm_assets.arrays import FloatArray
from swarm_assets.models.plate_net.predict import network_input
from swarm_assets.plates.flatten import cut_plate
from swarm_assets.plates.plate import POLAR_ANGLES, POLAR_ROWS, Inoculum, Plate
from swarm_assets.plates.segmentation import Segmentation
from swarm_assets.plates.simulate import draw_plate
from swarm_assets.plates.simulate.noise import noise_field, noise_loop
from swarm_assets.plates.simulate.variety import random_plate

UNKNOWN = -1.0
"""A target that the loss passes over."""

_RIDGE_SD_ROWS = 1.5
_ROWS = np.arange(POLAR_ROWS, dtype=np.float32)[:, None]


def example(plate: Plate, truth: Segmentation, *, boundaries_known: bool = True) -> FloatArray:
    """([density, agar, colony, boundary], radius, angle), in half precision."""
    ridge = np.full((POLAR_ROWS, POLAR_ANGLES), 0 if boundaries_known else UNKNOWN, np.float32)
    for rows in (truth.boundaries_px / plate.px_per_row) if boundaries_known else ():
        ridge = np.fmax(ridge, np.exp(-0.5 * ((_ROWS - rows) / _RIDGE_SD_ROWS) ** 2))
    colony = plate.unroll(truth.colony.astype(np.float32))
    return np.concatenate([network_input(plate), [colony, ridge]]).astype(np.float16)


def simulated_plate(seed: int) -> tuple[Plate, Segmentation]:
    """A random plate, cut out with the small errors that finding a real dish makes."""
    rng = np.random.default_rng(seed)
    scan = draw_plate(*random_plate(rng), seed=seed)
    dish, spot = scan.truth.dish, scan.truth.inoculum
    miss_px = rng.normal(0, dish.outer_radius_px, 4) * 0.003
    miss_px[2:] *= 5 if rng.random() < 0.06 else 1
    if len(scan.truth.edges_px) < 2 and spot.radius_px and rng.random() < 0.3:
        # Without rings to go by, the centre may be taken anywhere in the colony's middle.
        reach_px = scan.truth.edges_px.min() if len(scan.truth.edges_px) else 0
        miss_px[2:] += rng.uniform(-0.35, 0.35, 2) * reach_px
    dish = replace(
        dish,
        agar_x_px=dish.agar_x_px + miss_px[0],
        agar_y_px=dish.agar_y_px + miss_px[1],
        agar_radius_px=dish.agar_radius_px * rng.uniform(0.92, 1.005),
    )
    spot = Inoculum(spot.x_px + miss_px[2], spot.y_px + miss_px[3], spot.radius_px)
    cut_off = round(len(scan.image) * rng.uniform(0.07, 0.25)) * (rng.random() < 0.06)
    plate = cut_plate(scan.image[: len(scan.image) - cut_off], dish, spot)
    return plate, scan.truth.segmentation(plate)


def varied(stack: FloatArray, angles: int, rng: np.random.Generator) -> FloatArray:
    """A random range of `angles` columns, turned, mirrored, bent and lit anew."""
    columns = (rng.integers(POLAR_ANGLES) + rng.choice([-1, 1]) * np.arange(angles)) % POLAR_ANGLES
    stack = stack.take(columns, axis=2).astype(np.float32)
    shape = stack.shape[1:]
    if rng.random() < 0.7:
        stretch = rng.uniform(0.85, 1.25) + rng.uniform(0, 0.05) * noise_loop(rng, angles, 2)
        stack = _stretched(stack, stretch)

    density, agar = stack[:2]
    if rng.random() < 0.15:
        density[:] = cv2.GaussianBlur(density, (0, 0), rng.uniform(0.5, 1.3))
    density *= np.exp(rng.normal(0, 0.25)) * (-1 if rng.random() < 0.02 else 1)
    reach = _ROWS / POLAR_ROWS
    turn = np.arange(angles) * (2 * np.pi / POLAR_ANGLES) + rng.uniform(0, 7)
    density += rng.normal(0, 0.008) * reach * np.cos(turn).astype(np.float32)
    density += rng.normal(0, 0.004) * reach**2
    if rng.random() < 0.2:
        density += rng.uniform(0, 0.004) * noise_field(rng, shape, rng.uniform(1, 3)) * agar
    if rng.random() < 0.15:
        # Walls, lids and glare that intrude on the agar.
        depth = rng.uniform(2, 14) * noise_loop(rng, angles, rng.uniform(1, 4))
        wall = _ROWS + depth - agar.sum(axis=0)
        lines = 1 + rng.uniform(0, 1) * np.sin(wall / rng.uniform(1, 4))
        density += (
            np.clip(wall / rng.uniform(1, 6), 0, 1) * lines * rng.normal(0, 2.5 * density.std())
        )
    return stack


def _stretched(stack: FloatArray, stretch: FloatArray) -> FloatArray:
    """Radii scaled by angle, with the rim kept inside the image."""
    angles = stack.shape[2]
    map_x = np.tile(np.arange(angles, dtype=np.float32), (POLAR_ROWS, 1))
    # Shrinking eases off towards the rim, so that the last row still shows the last row.
    ease = np.where(stretch < 1, 1 + (stretch - 1) * (1 - _ROWS / POLAR_ROWS) * 1.5, stretch)
    map_y = (_ROWS / ease).astype(np.float32)
    return np.stack(
        [
            cv2.remap(layer, map_x, map_y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
            for layer in stack
        ]
    )
