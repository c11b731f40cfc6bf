"""Several colonies through a series, on drawn views with a segmenter that errs as told."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from swarm_assets.plates.alignment import rotation
from swarm_assets.plates.colony_tracks import MERGED, Sites
from swarm_assets.plates.numbering import numbered
from swarm_assets.plates.plate import VIEW_SIZE, Dish, Inoculum
from swarm_assets.plates.segmentation import NO_BOUNDARIES, Colony, Segmentation
from swarm_assets.plates.series import SHRANK, refine
from swarm_assets_tests.plates.drawing import blank_plate, disc_at, photographed

BLANK = blank_plate()
PLACES_PX = np.array([(450.0, 450.0), (750.0, 450.0), (600.0, 800.0)])
SPOT_PX = 15.0
DUST_PX = 600 + np.random.default_rng(0).uniform(-300, 300, (40, 2))


def frame(radii_px, *, seen_px=None, film=1.0, turn_deg=0, blank=BLANK):
    """A plate, and the pieces of growth as colonies, each seen out to `seen_px` at most."""
    turn = rotation(np.radians(turn_deg))
    spots = [(600 + turn @ (at - 600), r) for at, r in zip(PLACES_PX, radii_px, strict=True) if r]
    density, seen = np.zeros((2, VIEW_SIZE, VIEW_SIZE))
    for at, radius_px in spots:
        own = film * disc_at(blank, *at, radius_px) + disc_at(blank, *at, SPOT_PX)
        density = np.maximum(density, own)
        seen += disc_at(blank, *at, min(radius_px, seen_px or radius_px))
    for at in DUST_PX:
        centre = np.rint(blank.dish.to_view(600 + turn @ (at - 600))).astype(int).tolist()
        cv2.circle(density, centre, 2, 3.0, cv2.FILLED)
    count, pieces = cv2.connectedComponents((seen > 0).astype(np.uint8))
    parts = []
    for mask in (pieces == label for label in range(1, count)):
        at = next(at for at, _ in spots if (mask & disc_at(blank, *at, 3)).any())
        parts.append(Colony(0, Inoculum(*at, SPOT_PX), mask))
    found = Segmentation.of_parts(numbered(parts))
    return photographed(blank, density), found if count > 2 else replace(found, parts=())


def refined(frames):
    plates, segmentations = zip(*frames, strict=True)
    return list(refine(plates, segmentations))


def radii_px(found, blank=BLANK):
    scale = blank.dish.px_per_view_pixel
    return {each.number: np.sqrt(each.mask.sum() / np.pi) * scale for each in found.parts}


def test_a_colony_that_shows_late_or_is_missed_once_shifts_no_number():
    frames = [frame(radii) for radii in [(0, 0, 15), (0, 15, 15), (15, 50, 40), (40, 70, 60)]]
    frames.append((frame((60, 90, 80))[0], frame((60, 0, 80))[1]))
    found = refined(frames)
    assert [list(radii_px(each)) for each in found[:3]] == [[3], [2, 3], [1, 2, 3]]
    assert radii_px(found[-1]) == pytest.approx({1: 60, 2: 90, 3: 80}, abs=3)
    assert (found[0].parts[0].centre.x_px, found[0].parts[0].centre.y_px) == pytest.approx(
        PLACES_PX[2], abs=1
    )


def test_colonies_that_merge_stay_two_and_are_flagged():
    *apart, merged = refined([frame((r, r, 0)) for r in (15, 15, 130, 170)])
    left, right = merged.parts
    assert left.mask.sum() == pytest.approx(right.mask.sum(), rel=0.03)
    assert left.touches_neighbour
    assert MERGED in merged.flags
    assert not any(each.flags for each in apart)


def test_numbers_turn_with_the_dish():
    turns_deg = (0, 0, 0, 130)
    sizes = [(15, 15, 15), (15, 15, 15), (30, 50, 70), (40, 60, 80)]
    found = refined([frame(r, turn_deg=turn) for r, turn in zip(sizes, turns_deg, strict=True)])
    assert radii_px(found[-1]) == pytest.approx({1: 40, 2: 60, 3: 80}, abs=3)


@pytest.mark.parametrize(
    "dish", [BLANK.dish, Dish(600, 600, 500, 600, 600, 470, (), "square", 0.8, 20, 0.79)]
)
def test_faint_halos_that_one_frame_misses_are_followed_in_any_vessel(dish):
    blank = replace(BLANK, dish=dish)
    sizes = [(15, 15, 15), (15, 15, 15), (60, 15, 40), (90, 15, 70)]
    found = refined([frame(r, seen_px=SPOT_PX, film=0.1, blank=blank) for r in sizes])
    assert radii_px(found[-1], blank) == pytest.approx({1: 90, 2: 15, 3: 70}, abs=4)


def test_a_speck_or_a_false_split_leaves_one_colony():
    plate, _ = frame((0, 0, 100))
    plate = replace(plate, inoculum=Inoculum(*PLACES_PX[2], 0.0))
    whole = Segmentation(disc_at(plate, *PLACES_PX[2], 100), NO_BOUNDARIES)
    side = whole.colony & disc_at(plate, 700, 800, 50)
    split = Segmentation.of_parts(
        [Colony(1, plate.inoculum, whole.colony & ~side), Colony(2, Inoculum(680, 800, 0), side)]
    )
    found = refined(
        [(plate, each) for each in (whole, frame((15, 0, 100))[1], whole, split, split)]
    )
    assert all(not each.parts and np.array_equal(each.colony, whole.colony) for each in found)


def test_dust_that_a_swarm_runs_over_takes_none_of_its_area():
    dust = Colony(1, Inoculum(600, 650, 0), disc_at(BLANK, 600, 650, 5))
    spot, frames = Inoculum(*PLACES_PX[2], SPOT_PX), []
    for radius_px in (15, 15, 100, 170):
        plate, found = frame((0, 0, radius_px))
        apart = Segmentation.of_parts([dust, Colony(2, spot, found.colony)])
        frames.append((replace(plate, inoculum=spot), apart if radius_px < 150 else found))
    *_, last = found = refined(frames)
    assert not any(each.parts or each.flags for each in found)
    assert last.colony.sum() == pytest.approx(frames[-1][1].colony.sum(), rel=0.01)


def test_tiny_colonies_with_none_larger_beside_them_are_not_dust():
    plate, _ = frame((15, 15, 15))
    tiny = [Colony(0, Inoculum(*at, 0), disc_at(plate, *at, 5)) for at in PLACES_PX]
    assert len(Sites.of([plate] * 3, [Segmentation.of_parts(numbered(tiny))] * 3).sites) == 3


def test_without_a_rim_each_frame_keeps_its_outline_and_a_fall_is_flagged():
    blank = replace(BLANK, dish=Dish.whole_picture(1200, 1200))
    frames = [frame((0, 0, radius), blank=blank) for radius in (100, 250, 120)]
    found = refined(frames)
    assert [SHRANK in each.flags for each in found] == [False, False, True]
    assert np.array_equal(found[2].colony, frames[2][1].colony)
