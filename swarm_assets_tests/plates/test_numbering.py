from itertools import combinations

import numpy as np
import pytest

from swarm_assets.plates.alignment import rotation
from swarm_assets.plates.numbering import (
    UNSURE_COLONY_ORDER,
    Bed,
    Placing,
    colony_order,
    doubt_about_colonies,
    number_beds,
)
from swarm_assets.plates.plate import Dish


def grid(rows, columns, turn_deg=0.0):
    cells = np.array([(x, y) for y in range(rows) for x in range(columns)], float)
    return 220 * cells @ rotation(np.radians(turn_deg)).T


def bed(centres_px, missed=(), named=(), radius_px=100, **options):
    kept = [centre for index, centre in enumerate(centres_px, start=1) if index not in missed]
    return Bed([Dish(x, y, radius_px, x, y, 0.9 * radius_px) for x, y in kept], named, **options)


@pytest.mark.parametrize(("rows", "columns", "turn_deg"), [(2, 3, 0), (3, 2, 4), (4, 6, -12)])
def test_a_gap_in_a_grid_keeps_its_number(rows, columns, turn_deg):
    centres_px = grid(rows, columns, turn_deg)
    centres_px += np.random.default_rng(0).uniform(-12, 12, centres_px.shape)
    for missed in range(1, rows * columns + 1):
        (placing,) = number_beds([bed(centres_px, [missed])])
        assert placing == Placing(tuple(n for n in range(1, rows * columns + 1) if n != missed))


@pytest.mark.parametrize(("rows", "columns"), [(1, 2), (1, 4), (2, 2), (2, 3), (3, 3)])
def test_whichever_dishes_are_missed_the_rest_are_right_or_not_sure(rows, columns):
    everyone = range(1, rows * columns + 1)
    for size in range(1, min(4, len(everyone))):
        for missed in combinations(everyone, size):
            (placing,) = number_beds([bed(grid(rows, columns), missed, everyone)])
            assert placing.flag
            right = placing.positions == tuple(n for n in everyone if n not in missed)
            assert right or not placing.sure


def test_other_pictures_of_the_layout_place_a_bed_that_lost_its_first_row():
    whole, other_size = bed(grid(3, 2)), bed(grid(1, 1), radius_px=300)
    placings = number_beds([whole, bed(grid(3, 2) + 30, [1, 2]), other_size, bed(grid(3, 2))])
    assert placings[1] == Placing(
        (3, 4, 5, 6), "found 4 dishes, but pictures of this layout have 6 dishes"
    )
    assert [each.flag for each in placings].count(None) == 3


def test_a_false_dish_shifts_no_number_and_is_not_sure():
    with_lid = bed(np.vstack([(-220, 0), grid(1, 2)]), named=(1, 2))
    placing, *others = number_beds([with_lid, bed(grid(1, 2)), bed(grid(1, 2))])
    assert (placing.positions, placing.sure) == ((3, 1, 2), False)
    assert others == [Placing((1, 2))] * 2


@pytest.mark.parametrize("named", [(1, 2, 3, 4, 5), (1, 2, 4, 5, 6)])
def test_a_sheet_that_counts_the_dishes_found_settles_their_numbers(named):
    assert number_beds([bed(grid(2, 3), [3], named), bed(grid(2, 3))])[0] == Placing(named)


def test_a_sheet_may_name_only_some_dishes():
    for some in (bed(grid(2, 2), named=[3]), bed(grid(2, 2), named=[1], names_all=False)):
        assert number_beds([some]) == [Placing((1, 2, 3, 4))]
    assert not number_beds([bed(grid(2, 2), named=[5])])[0].sure


@pytest.mark.parametrize(
    "centres_px",
    [
        [(0, 0), (250, 250)],
        [(0, 0), (220, 0), (110, 200)],
        [(0, 0), (400, 0), (200, 200), (0, 400), (400, 400)],
    ],
)
def test_staggered_dishes_are_numbered_without_gaps(centres_px):
    assert number_beds([bed(centres_px)]) == [Placing(tuple(range(1, len(centres_px) + 1)))]


@pytest.mark.parametrize(
    "centres",
    [
        grid(1, 2, -12),
        grid(2, 2, 10),
        grid(3, 3, -8),
        [(0, -1), (-1, 0), (1, 0), (0, 1)],
        [(0, -1), (-0.87, 0.5), (0.87, 0.5)],
    ],
)
def test_usual_spotting_patterns_have_a_clear_order(centres):
    backwards = np.array(centres, float)[::-1]
    assert colony_order(backwards) == ([*range(len(centres))][::-1], True)


def test_colonies_take_a_sheets_conditions_only_if_count_and_order_are_clear():
    level, askew = (dict(enumerate(map(tuple, grid(2, 2, turn)), start=1)) for turn in (0, -25))
    assert doubt_about_colonies(level, (1, 2, 3, 4)) is None
    assert "4 were found" in doubt_about_colonies(level, (1, 2, 3))
    assert doubt_about_colonies(askew, (1, 2, 3, 4)) == UNSURE_COLONY_ORDER
    assert doubt_about_colonies(askew, (1, 2, 3, 4), checked=True) is None
    assert doubt_about_colonies(level, (1, 2, 3, 4, 5), checked=True)
    assert doubt_about_colonies({1: (0, 0), 3: (9, 0)}, (1, 2, 3), checked=True) is None
    assert doubt_about_colonies(askew, ()) is None
