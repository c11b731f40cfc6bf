"""Plates and masks drawn from formulae, with no picture behind them."""

from dataclasses import replace

import numpy as np

from swarm_assets.plates.plate import POLAR_ANGLES, VIEW_SIZE, Dish, Inoculum, Plate
from swarm_assets.plates.segmentation import Colony, Segmentation

AGAR_RADIUS_PX = 450.0
SPOT_RADIUS_PX = 20.0


def blank_plate(offset_px=(0.0, 0.0), scan_width_px=1200, grey=None):
    """A dish of radius 500 centred on (600, 600)."""
    grey = np.full((VIEW_SIZE, VIEW_SIZE), 200, np.uint8) if grey is None else grey
    return Plate(
        Dish(600.0, 600.0, 500.0, 600.0, 600.0, AGAR_RADIUS_PX),
        Inoculum(600 + offset_px[0], 600 + offset_px[1], SPOT_RADIUS_PX),
        grey,
        np.dstack([grey] * 3),
        scan_width_px,
        1200,
    )


def from_inoculum_px(plate):
    """Each view pixel's (x, y) from the inoculum."""
    rows, columns = np.indices((VIEW_SIZE, VIEW_SIZE))
    offsets_px = plate.dish.to_scan(np.dstack([columns, rows])) - plate.centre_px
    return offsets_px[..., 0], offsets_px[..., 1]


def round_colony(plate, radius_px, boundaries_px=()):
    """Each boundary is a radius, or one for every polar angle."""
    lines_px = [np.broadcast_to(line_px, POLAR_ANGLES) for line_px in boundaries_px]
    return Segmentation(
        (np.hypot(*from_inoculum_px(plate)) <= radius_px) & plate.agar,
        np.array(lines_px, float).reshape(-1, POLAR_ANGLES),
    )


def disc_at(plate, x_px, y_px, radius_px):
    x, y = plate.dish.to_view(np.array([x_px, y_px]))
    rows, columns = np.ogrid[:VIEW_SIZE, :VIEW_SIZE]
    return np.hypot(columns - x, rows - y) <= radius_px / plate.dish.px_per_view_pixel


def colonies_at(plate, discs_px):
    """Discs given as (x, y, radius), numbered as they come."""
    return Segmentation.of_parts(
        Colony(number, Inoculum(x_px, y_px, 0.0), disc_at(plate, x_px, y_px, radius_px))
        for number, (x_px, y_px, radius_px) in enumerate(discs_px, start=1)
    )


def photographed(plate, density, seed=0):
    """The plate with a noisy view, 40 grey levels darker where `density` is 1."""
    noise = np.random.default_rng(seed).normal(0, 1.5, density.shape)
    grey = np.rint(200 - 40.0 * density + noise).astype(np.uint8)
    return replace(plate, grey=grey, colour=np.dstack([grey] * 3))
