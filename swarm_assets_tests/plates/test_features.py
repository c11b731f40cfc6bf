import math

import numpy as np
import pytest

from swarm_assets.plates.features import measure
from swarm_assets.plates.plate import ANGLES_RAD, POLAR_ANGLES
from swarm_assets.plates.segmentation import Segmentation
from swarm_assets_tests.plates.drawing import (
    AGAR_RADIUS_PX,
    SPOT_RADIUS_PX,
    blank_plate,
    from_inoculum_px,
    round_colony,
)

NO_BOUNDARIES = np.empty((0, POLAR_ANGLES))
DEGREES = np.degrees(ANGLES_RAD)


@pytest.mark.parametrize("seed", range(8))
def test_any_ellipse_has_its_area_diameters_and_perimeter(seed):
    rng = np.random.default_rng(seed)
    plate = blank_plate(rng.uniform(-80, 80, 2))
    long_px = rng.uniform(100, 300)
    short_px, turn = long_px * rng.uniform(0.4, 1), rng.uniform(0, np.pi)
    x, y = from_inoculum_px(plate)
    along, across = x * np.cos(turn) + y * np.sin(turn), y * np.cos(turn) - x * np.sin(turn)
    colony = np.hypot(along / long_px, across / short_px) <= 1

    found = measure(plate, Segmentation(colony, NO_BOUNDARIES))

    area_px = math.pi * long_px * short_px
    # Ramanujan's formula.
    perimeter_px = math.pi * (
        3 * (long_px + short_px) - math.sqrt((3 * long_px + short_px) * (long_px + 3 * short_px))
    )
    assert found.colony_area_px == pytest.approx(area_px, rel=0.005)
    assert found.coverage == pytest.approx(area_px / (math.pi * AGAR_RADIUS_PX**2), rel=0.005)
    assert found.feret_max_px == pytest.approx(2 * long_px, abs=2)
    assert found.feret_min_px == pytest.approx(2 * short_px, abs=2)
    assert found.max_radius_px == pytest.approx(long_px, abs=1.5)
    assert found.circularity == pytest.approx(4 * math.pi * area_px / perimeter_px**2, rel=0.015)
    assert found.lopsidedness < 0.005
    assert sum(sector.area_px for sector in found.sectors) == pytest.approx(found.colony_area_px)
    assert not found.reached_rim
    assert found.ring_count == 0
    assert found.max_ring_width_px is None


@pytest.mark.parametrize("direction_deg", [45, 90, 180, 315])
def test_a_lopsided_colony_points_the_way_it_grew(direction_deg):
    plate = blank_plate()
    x, y = from_inoculum_px(plate)
    shift = 80 * np.exp(1j * np.radians(direction_deg))
    colony = np.abs(x + 1j * y - shift) <= 200

    found = measure(plate, Segmentation(colony, NO_BOUNDARIES))

    assert found.lopsidedness == pytest.approx(80 / 200, abs=0.005)
    assert found.lopsided_direction_deg == pytest.approx(direction_deg, abs=0.5)
    assert max(found.sectors, key=lambda s: s.mean_radius_px).direction_deg == direction_deg
    assert found.traces_px["colony_edge"][direction_deg] == pytest.approx(280, abs=1)


def test_an_empty_plate_has_no_area_shape_or_rings():
    plate = blank_plate()
    found = measure(plate, round_colony(plate, -1))
    assert (found.colony_area_px, found.coverage, found.mean_radius_px) == (0, 0, 0)
    assert (found.ring_count, found.boundary_count) == (0, 0)
    assert found.circularity is found.feret_max_px is found.lopsidedness is None
    assert "colony_edge" not in found.traces_px


def test_a_branched_colony_has_its_true_area_and_reaches_to_its_tips():
    plate = blank_plate()
    x, y = np.abs(from_inoculum_px(plate))
    cross = (np.minimum(x, y) <= 14.8) & (np.maximum(x, y) <= 300)
    found = measure(plate, Segmentation(cross, NO_BOUNDARIES))
    assert found.colony_area_px == pytest.approx(2 * 600 * 29.6 - 29.6**2, rel=0.01)
    assert found.traces_px["colony_edge"][[0, 45]] == pytest.approx([300, 14.8 * 2**0.5], abs=1.5)
    assert found.circularity < 0.1


def test_rings_run_from_the_spot_outwards():
    plate = blank_plate()
    wavy_px = 200 + 10 * np.sin(5 * ANGLES_RAD)
    found = measure(plate, round_colony(plate, 260, [70, wavy_px, 260]))
    assert [r.mean_width_px for r in found.rings] == pytest.approx([70 - SPOT_RADIUS_PX, 130, 60])
    assert [r.mean_radius_px for r in found.rings] == pytest.approx([70, 200, 260])
    assert found.rings[1].sd_width_px == pytest.approx(10 / math.sqrt(2), rel=0.01)
    assert all(ring.complete and ring.angles_used == 360 for ring in found.rings)
    assert found.max_ring_width_px == found.paper_max_ring_width_px == pytest.approx(130)
    assert found.boundary_count == 4
    assert [*found.traces_px] == ["inoculum", *(f"boundary_{n}" for n in (1, 2, 3)), "colony_edge"]


def test_a_partial_ring_is_not_the_widest_and_the_papers_rule_drops_its_gap():
    plate = blank_plate()
    slow_side = DEGREES >= 270
    inner_px, outer_px = np.where(slow_side, 60, 100), np.where(slow_side, np.nan, 300)

    found = measure(plate, round_colony(plate, 300, [inner_px, outer_px]))

    first, second = found.rings
    assert (first.complete, second.complete, second.angles_used) == (True, False, 270)
    assert found.max_ring_width_px == first.mean_width_px == pytest.approx(0.75 * 80 + 0.25 * 40)
    assert first.paper_mean_width_px == pytest.approx(80)
    assert found.paper_max_ring_width_px == pytest.approx(200)
    assert np.array_equal(found.paper_columns, ~slow_side)
    down, up_right = found.sectors[2], found.sectors[7]
    assert [ring.mean_width_px for ring in down.rings] == [80, 200]
    assert [ring.mean_width_px for ring in up_right.rings] == [40, None]


@pytest.mark.parametrize("cut_at_rim", [False, True])
def test_a_ring_that_meets_the_rim_however_briefly_is_incomplete(cut_at_rim):
    plate = blank_plate((100, 0))
    ring_px = np.full(POLAR_ANGLES, 340.0 if cut_at_rim else 348.0)
    if cut_at_rim:
        ring_px[:6] = np.nan
    found = measure(plate, round_colony(plate, 360, [ring_px]))
    assert found.reached_rim
    assert not found.rings[0].complete
    assert found.max_ring_width_px is None
    assert [sector.reached_rim for sector in found.sectors][::4] == [True, False]


def test_a_cut_off_dish_is_measured_within_the_picture():
    plate = blank_plate(scan_width_px=801)
    assert not measure(plate, round_colony(plate, 150)).reached_rim
    assert measure(plate, round_colony(plate, 250)).reached_rim
    covered = measure(plate, round_colony(plate, 999))
    beyond = math.acos(200 / AGAR_RADIUS_PX)
    seen_px = AGAR_RADIUS_PX**2 * (math.pi - beyond + math.sin(2 * beyond) / 2)
    assert covered.coverage == 1
    assert covered.colony_area_px == pytest.approx(seen_px, rel=0.005)


def test_the_profile_follows_the_agar_and_leaves_out_the_wall():
    plate = blank_plate((120, 0))
    distance_px = np.hypot(*from_inoculum_px(plate))
    grey = np.where(plate.agar, 100 + distance_px / 4, 0).round().astype(np.uint8)
    plate = blank_plate((120, 0), grey=grey)
    profile = measure(plate, round_colony(plate, 200)).profile
    expected = (100 + profile.radius_px / 4) / 255
    assert profile.mean_intensity[:-2] == pytest.approx(expected[:-2], abs=0.02)
    assert profile.colony_share[profile.radius_px < 190] == pytest.approx(1)
    assert profile.colony_share[profile.radius_px > 210] == pytest.approx(0)
