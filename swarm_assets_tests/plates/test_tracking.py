from dataclasses import replace

import cv2
import numpy as np
import pytest

from swarm_assets.plates.flatten import find_plates
from swarm_assets.plates.plate import Dish, Inoculum
from swarm_assets.plates.simulate import Growth, Look, Schedule, draw_plate, draw_series
from swarm_assets.plates.tracking import assign_positions, settle, shows_same_dish

GRID_PX = np.array([(x, y) for y in (110, 320, 530) for x in (110, 320)], float)
LOOK = Look(dpi=100, writing=1, dust=15)
EMPTY = Growth(edges_cm=(), spot_radius_cm=0)
SPOT = Growth(edges_cm=(), offset_cm=(0.9, -0.4))


def dishes_at(centres_px, radius_px=100):
    return [Dish(x, y, radius_px, x, y, 0.9 * radius_px) for x, y in centres_px]


@pytest.mark.parametrize("seed", range(10))
def test_positions_hold_while_dishes_are_nudged_and_taken_away(seed):
    rng = np.random.default_rng(seed)
    present = [np.arange(6)] + [rng.permutation(6)[: rng.integers(0, 7)] for _ in range(8)]
    frames = [
        dishes_at(GRID_PX[which] + rng.uniform(-20, 20, 2) + rng.uniform(-8, 8, (len(which), 2)))
        for which in present
    ]
    assert assign_positions(frames) == [(which + 1).tolist() for which in present]


def test_positions_hold_when_the_whole_bed_jumps_or_the_resolution_changes():
    frames = [dishes_at(GRID_PX), dishes_at(GRID_PX + 130), dishes_at(2 * GRID_PX + 260, 200)]
    assert assign_positions(frames) == [[1, 2, 3, 4, 5, 6]] * 3


def test_a_lone_dish_may_be_put_anywhere():
    assert assign_positions([dishes_at(GRID_PX[which]) for which in ([2], [5])]) == [[1], [1]]


@pytest.mark.parametrize(
    "present",
    [[[0, 2, 3, 4, 5], [0, 1, 2, 3, 5]], [[2, 3, 4, 5], [0, 1, 2, 3], [0, 1, 2, 3, 4, 5]]],
)
def test_a_dish_missed_in_the_first_frames_keeps_its_place(present):
    frames = [dishes_at(GRID_PX[which]) for which in present]
    assert assign_positions(frames) == [[index + 1 for index in which] for which in present]


def test_the_inoculum_is_carried_back_to_a_frame_in_which_the_dish_lay_turned():
    scans = [draw_plate(growth, LOOK, seed=1) for growth in (EMPTY, SPOT, SPOT)]
    size, spot = len(scans[0].image), scans[1].truth.inoculum
    move = cv2.getRotationMatrix2D((size / 2, size / 2), 115, 1) + np.array([[0, 0, 9], [0, 0, -6]])
    turned = cv2.warpAffine(scans[0].image, move, (size, size), borderMode=cv2.BORDER_REPLICATE)
    plates = [find_plates(image)[0] for image in (turned, scans[1].image, scans[2].image)]

    (_, first), (_, second), _ = settle(plates)

    assert (first.x_px, first.y_px) == pytest.approx(move @ (spot.x_px, spot.y_px, 1), abs=1)
    assert (second.x_px, second.y_px) == pytest.approx((spot.x_px, spot.y_px), abs=0.3)
    assert first.radius_px == pytest.approx(spot.radius_px, rel=0.08)
    assert first.flags == ()


def test_one_frames_wrong_spot_is_outvoted():
    (plate,) = find_plates(draw_plate(SPOT, LOOK).image)
    misled = replace(plate, inoculum=Inoculum(150, 250, 5))
    for _, inoculum in settle([misled, plate, plate]):
        assert (inoculum.x_px, inoculum.y_px) == pytest.approx(plate.centre_px)


def test_a_spot_may_swell_but_a_ring_is_not_taken_for_it():
    (plate,) = find_plates(draw_plate(SPOT, LOOK).image)
    plates = [
        replace(plate, inoculum=replace(plate.inoculum, radius_px=radius_px))
        for radius_px in (9, 11, 25, 4)
    ]
    assert [inoculum.radius_px for _, inoculum in settle(plates)] == pytest.approx([9, 11, 11, 11])


def test_a_dish_that_never_grows_gets_no_inoculum():
    (plate,) = find_plates(draw_plate(EMPTY, LOOK).image)
    assert [inoculum.radius_px for _, inoculum in settle([plate, plate])] == [0, 0]


def test_a_stack_of_different_dishes_is_told_from_one_dish_growing():
    stages = [
        EMPTY,
        SPOT,
        replace(SPOT, edges_cm=(0.8, 1.6)),
        replace(SPOT, edges_cm=(0.8, 1.6, 2.4)),
    ]
    one, several = (
        [
            find_plates(draw_plate(growth, LOOK, seed=seed).image)[0]
            for growth, seed in zip(stages, seeds, strict=True)
        ]
        for seeds in ((1, 1, 1, 1), (1, 2, 3, 4))
    )
    assert shows_same_dish(one)
    assert not shows_same_dish(several)


def test_a_dish_without_marks_is_known_by_its_spot():
    scans = draw_series([Schedule()], [0, 4, 8], Look(dpi=60))
    assert shows_same_dish([find_plates(scan.image)[0] for scan in scans])
