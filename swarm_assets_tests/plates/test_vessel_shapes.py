"""The geometry of each kind of vessel, against shapes that OpenCV draws."""

import cv2
import numpy as np
import pytest

from swarm_assets.plates.features import measure
from swarm_assets.plates.flatten import cut_plate
from swarm_assets.plates.outline import rim_px
from swarm_assets.plates.plate import POLAR_ANGLES, VIEW_SIZE, Dish, Inoculum
from swarm_assets.plates.scan_shapes import (
    lines_to_mask,
    lines_to_trace,
    mask_to_lines,
    trace_to_lines,
)
from swarm_assets.plates.segmentation import NO_BOUNDARIES, Segmentation

WIDTH_PX, HEIGHT_PX = 1000, 900
SLANTED = Dish(500, 450, 300, 500, 450, 280, aspect=0.64, turn_deg=30)
TRAY = Dish(500, 450, 400, 503, 448, 380, (), "square", 0.66, 25, 0.64)
AGAR_AREAS_PX = {
    SLANTED: np.pi * 280**2,
    TRAY: 760**2 * 0.64,
    Dish(500, 450, 90, 500, 450, 85, vessel="well"): np.pi * 85**2,
    Dish.whole_picture(WIDTH_PX, HEIGHT_PX): WIDTH_PX * HEIGHT_PX,
}
each_vessel = pytest.mark.parametrize("dish", AGAR_AREAS_PX, ids=lambda dish: dish.vessel)


def plate_of(dish, rgb=None):
    rgb = np.zeros((HEIGHT_PX, WIDTH_PX, 3), np.uint8) if rgb is None else rgb
    return cut_plate(rgb, dish, Inoculum(dish.x_px + 20, dish.y_px - 10, 5))


@each_vessel
def test_the_view_holds_the_vessel_and_the_agar_has_its_area(dish):
    wall = dish.to_view(dish.outline_px())
    assert 0 < wall.min() < 0.03 * VIEW_SIZE < 0.97 * VIEW_SIZE < wall.max() < VIEW_SIZE
    area_px = plate_of(dish).agar.sum() * dish.px_per_view_pixel**2
    assert area_px == pytest.approx(AGAR_AREAS_PX[dish], rel=0.006)
    assert cv2.contourArea(dish.agar_outline_px().astype(np.float32)) == pytest.approx(
        area_px, rel=0.006
    )


@each_vessel
def test_the_rim_is_where_the_agar_ends(dish):
    plate = plate_of(dish)
    assert np.abs(rim_px(plate) / plate.px_per_row - plate.rim_rows).max() < 3


@each_vessel
def test_shapes_come_back_from_scan_pixels_unchanged(dish):
    plate = plate_of(dish)
    radii_px = 50 + 9 * np.sin(np.arange(POLAR_ANGLES) * 6 * np.pi / POLAR_ANGLES)
    assert lines_to_trace(plate, trace_to_lines(plate, radii_px)) == pytest.approx(radii_px)
    assert plate.trace_px(plate.points_px(radii_px)) == pytest.approx(radii_px)
    assert (lines_to_mask(dish, mask_to_lines(dish, plate.agar)) == plate.agar).all()


def test_a_turned_rectangle_lies_where_it_was_drawn():
    rgb = np.zeros((HEIGHT_PX, WIDTH_PX, 3), np.uint8)
    corners = cv2.boxPoints(((503, 448), (760, 760 * 0.64), 25))
    cv2.fillPoly(rgb, [np.rint(corners).astype(np.int32)], (255, 255, 255))
    plate = plate_of(TRAY, rgb)
    assert np.mean((plate.grey > 127) != plate.agar) < 0.005


def test_a_round_colony_seen_at_a_slant_is_measured_as_round():
    rgb = np.zeros((HEIGHT_PX, WIDTH_PX, 3), np.uint8)
    cv2.ellipse(rgb, (520, 440), (250, 160), 30, 0, 360, (255, 255, 255), -1)
    plate = plate_of(SLANTED, rgb)
    found = measure(plate, Segmentation(plate.grey > 127, NO_BOUNDARIES))
    assert found.colony_area_px == pytest.approx(np.pi * 200**2, rel=0.01)
    assert (found.feret_min_px, found.feret_max_px) == pytest.approx((400, 400), rel=0.01)
    assert found.traces_px["colony_edge"] == pytest.approx(200, rel=0.015)
