import cv2
import numpy as np
import pytest
import roifile

from swarm_assets.plates.plate import POLAR_ANGLES, VIEW_SIZE, Dish, Inoculum, Plate
from swarm_assets.plates.segmentation import NO_BOUNDARIES, Segmentation
from swarm_assets.report.export.shapes import colony_in_scan, plate_rois


def test_colony_with_a_hole_and_an_island_keeps_its_place_and_area_on_a_large_bed():
    dish = Dish(2000, 900, 800, 2000, 900, 750)
    view = np.zeros((VIEW_SIZE, VIEW_SIZE), np.uint8)
    plate = Plate(dish, Inoculum(2000, 900, 30), view, np.dstack([view] * 3), 3000, 1800)
    x, y = dish.to_scan(np.dstack(np.mgrid[:VIEW_SIZE, :VIEW_SIZE][::-1])).transpose(2, 0, 1)
    radius = np.hypot(x - 2000, y - 900)
    colony = (radius > 100) & (radius < 400) | (np.hypot(x - 2000, y - 1450) < 50)
    half = np.where(np.arange(POLAR_ANGLES) <= POLAR_ANGLES // 2, 250.0, np.nan)
    segmentation = Segmentation(colony, half[None])

    mask = colony_in_scan(plate, segmentation)
    assert mask.shape == (1800, 3000)
    assert [mask[y, 2000] for y in (900, 1100, 1450, 350)] == [0, 255, 255, 0]
    assert np.count_nonzero(mask) == pytest.approx(np.pi * (400**2 - 100**2 + 50**2), rel=0.005)

    rois = {
        name: roifile.ImagejRoi.frombytes(roi.tobytes())
        for name, roi in plate_rois(plate, segmentation).items()
    }
    areas = sorted(map(cv2.contourArea, rois["colony"].coordinates(multi=True)))
    assert areas == pytest.approx(np.pi * np.array([50, 100, 400]) ** 2, rel=0.02)
    assert rois["boundary_1"].coordinates()[[0, 180, -1]] == pytest.approx(
        np.array([(2250, 900), (2000, 1150), (1750, 900)])
    )


@pytest.mark.parametrize("vessel", ["round", "square"])
def test_mask_of_a_slanted_or_turned_vessel_lies_on_the_scan(vessel):
    dish = Dish(600, 400, 300, 600, 400, 280, vessel=vessel, aspect=0.7, turn_deg=30)
    view = np.zeros((VIEW_SIZE, VIEW_SIZE), np.uint8)
    plate = Plate(dish, Inoculum(600, 400, 0), view, np.dstack([view] * 3), 1200, 800)
    x, y = dish.to_scan(np.dstack(np.mgrid[:VIEW_SIZE, :VIEW_SIZE][::-1])).transpose(2, 0, 1)
    mask = colony_in_scan(plate, Segmentation(np.hypot(x - 720, y - 430) < 60, NO_BOUNDARIES))
    drawn = np.hypot(*(np.mgrid[:800, :1200] - np.array([430, 720])[:, None, None])) < 60
    assert np.count_nonzero((mask > 0) != drawn) < 0.02 * drawn.sum()
