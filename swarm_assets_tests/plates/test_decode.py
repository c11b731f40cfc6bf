import numpy as np
import pytest

from swarm_assets.plates.decode import decode
from swarm_assets.plates.flatten import cut_plate
from swarm_assets.plates.plate import ANGLES_RAD, POLAR_ANGLES, POLAR_ROWS
from swarm_assets.plates.simulate import draw_plate

ROWS = np.arange(POLAR_ROWS)[:, None]
LEVEL = np.ones(POLAR_ANGLES)
EVERYWHERE = np.ones((POLAR_ROWS, POLAR_ANGLES))
FIRST_THIRD = np.arange(POLAR_ANGLES) < 240


@pytest.fixture(scope="module")
def plate():
    scan = draw_plate()
    return cut_plate(scan.image, scan.truth.dish, scan.truth.inoculum)


def rows_found(plate, *lines):
    ridge = np.nanmax([np.exp(-0.5 * ((ROWS - line) / 1.5) ** 2) for line in lines], axis=0)
    return decode(plate, EVERYWHERE, ridge).boundaries_px / plate.px_per_row


def test_lines_are_placed_between_rows(plate):
    lines = [60.3 * LEVEL, 150 + 25 * np.sin(3 * ANGLES_RAD)]
    assert np.abs(rows_found(plate, *lines) - lines).max() < 0.25


def test_the_spots_edge_and_a_short_inner_arc_take_no_number(plate):
    spot = plate.inoculum.radius_px / plate.px_per_row * LEVEL
    found = rows_found(plate, spot, 60 * LEVEL, np.where(FIRST_THIRD, 100, np.nan), 150 * LEVEL)
    assert found.mean(axis=1) == pytest.approx([60, 150], abs=0.1)


def test_a_front_that_breaks_out_on_one_side_is_the_outer_and_incomplete_line(plate):
    bulge = np.where(FIRST_THIRD, 150 + 50 * np.sin(1.5 * ANGLES_RAD), np.nan)
    _, ring, front = rows_found(plate, 60 * LEVEL, 150 * LEVEL, bulge)
    assert np.isfinite(ring).all()
    assert (ring[120], front[120]) == pytest.approx((150, 200), abs=0.5)
    assert np.isnan(front[300:700]).all()


def test_growth_apart_from_the_colony_is_left_out(plate):
    grown = ((ROWS < 100) | ((ROWS > 200) & (ROWS < 230))) * EVERYWHERE
    area_px = decode(plate, grown, 0 * grown).colony.sum() * plate.dish.px_per_view_pixel**2
    assert area_px == pytest.approx(np.pi * (99.5 * plate.px_per_row) ** 2, rel=0.01)
