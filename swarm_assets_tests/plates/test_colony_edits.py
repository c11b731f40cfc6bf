"""Edits to the colonies of a dish, on discs whose places and sizes are known."""

import json
from dataclasses import replace

import numpy as np
import pytest

from swarm_assets.errors import UserError
from swarm_assets.measuring.correction_format import dump, from_document, to_document
from swarm_assets.plates import colony_edits as edits
from swarm_assets.plates.correction import Correction, correct_segmentation, replace_colony
from swarm_assets.plates.plate import POLAR_ANGLES, Dish
from swarm_assets.plates.segmentation import NO_BOUNDARIES, Colony, Segmentation
from swarm_assets.plates.territories import share_out
from swarm_assets_tests.plates.drawing import blank_plate, colonies_at, disc_at, photographed

LEFT, RIGHT, BELOW = np.array([(400.0, 500.0), (800.0, 500.0), (600.0, 850.0)])
BLANK = blank_plate()
THREE = colonies_at(BLANK, [(*LEFT, 100), (*RIGHT, 80), (*BELOW, 60)])
PLATE = photographed(BLANK, THREE.colony)
NOTHING = Segmentation.of_parts(())


def radii_px(found):
    areas = {each.number: each.mask.sum() for each in found.colonies(PLATE)}
    return {
        n: round(np.sqrt(a / np.pi) * PLATE.dish.px_per_view_pixel, -1) for n, a in areas.items()
    }


def reloaded(correction):
    return from_document(json.loads(dump(to_document(correction))))


def test_clicks_rebuild_a_dish_that_was_missed_and_number_it_in_reading_order():
    found = NOTHING
    for point_px in (BELOW, RIGHT + 30, LEFT - 50):
        found = edits.tidy_numbers(PLATE, found, edits.take_in(PLATE, found, point_px))
    assert radii_px(found) == {1: 100, 2: 80, 3: 60}
    assert (found.parts[1].centre.x_px, found.parts[1].centre.y_px) == pytest.approx(RIGHT, abs=1)


def test_a_click_on_a_faint_halo_takes_it_into_the_colony_within():
    core = colonies_at(BLANK, [(*LEFT, 30), (*RIGHT, 80)])
    plate = photographed(BLANK, 0.15 * disc_at(BLANK, *LEFT, 150) + core.colony)
    assert radii_px(edits.take_in(plate, core, LEFT + 70)) == {1: 150, 2: 80}


def test_a_click_on_a_lawn_takes_the_whole_agar():
    lawn = photographed(BLANK, BLANK.agar)
    assert np.array_equal(edits.take_in(lawn, NOTHING, LEFT).colony, lawn.agar)


def test_a_click_removes_an_island_or_a_pen_mark_that_touches_the_colony():
    true, mark, island = (disc_at(BLANK, x, 600, r) for x, r in ((600, 200), (830, 50), (250, 30)))
    plate = photographed(BLANK, true + 3.0 * (mark & ~true))
    found = Segmentation(true | mark | island, NO_BOUNDARIES)
    for point_px in ((850, 600), (250, 600)):
        found = edits.remove_patch(plate, found, np.array(point_px))
    assert (found.colony ^ true).sum() < 0.005 * true.sum()


def test_deleting_keeps_numbers_until_they_are_tidied_and_a_persons_order_stays():
    two = edits.delete_colony(PLATE, THREE, LEFT)
    assert radii_px(two) == {2: 80, 3: 60}
    assert radii_px(edits.tidy_numbers(PLATE, THREE, two)) == {1: 80, 2: 60}
    swapped = edits.renumber_colony(PLATE, THREE, BELOW, 2)
    assert radii_px(swapped) == {1: 100, 2: 60, 3: 80}
    more = edits.add_colony(PLATE, swapped, np.array([600.0, 250.0]), radius_px=20)
    assert radii_px(edits.tidy_numbers(PLATE, swapped, more)) == {1: 100, 2: 60, 3: 80, 4: 20}


def test_a_split_loses_no_growth_and_a_join_undoes_it():
    both = Segmentation(
        disc_at(BLANK, 510, 600, 100) | disc_at(BLANK, 690, 600, 100), NO_BOUNDARIES
    )
    split = edits.split_colony(PLATE, both, np.array([(600, 450), (600, 750)]))
    assert np.array_equal(split.colony, both.colony)
    assert radii_px(split) == {1: 100, 2: 100}
    assert all(part.touches_neighbour for part in split.parts)
    (joined,) = edits.join_colonies(PLATE, split, np.array([(510, 600), (690, 600)])).colonies(
        PLATE
    )
    assert np.array_equal(joined.mask, both.colony)
    assert not joined.touches_neighbour


@pytest.mark.parametrize(
    ("edit", "where", "advice"),
    [
        (edits.take_in, LEFT, "already"),
        (edits.take_in, (20, 20), "outside the agar"),
        (edits.add_colony, (600, 300), "Drag from its centre"),
        (edits.remove_patch, (600, 300), "Click inside"),
        (edits.split_colony, [LEFT, LEFT + 20], "right across"),
        (edits.split_colony, [(600, 200), (600, 300)], "right across"),
        (edits.join_colonies, [LEFT, (600, 300)], "inside another"),
    ],
)
def test_an_edit_that_misses_says_what_to_do(edit, where, advice):
    with pytest.raises(UserError, match=advice):
        edit(PLATE, THREE, np.array(where, float))


def test_a_tendril_stays_with_its_own_colony_though_another_is_nearer():
    left, right, _ = (part.mask for part in THREE.parts)
    tendril = np.any([disc_at(BLANK, x, 500, 8) for x in range(490, 700, 10)], axis=0)
    assert np.array_equal(share_out(left | right | tendril, [left, right])[0], left | tendril)
    painted = replace_colony(PLATE, THREE, THREE.colony | tendril)
    assert np.array_equal(painted.parts[0].mask, left | tendril)


def test_accepted_colonies_keep_numbers_outlines_and_rings_under_any_later_answer():
    ringed = replace(THREE.parts[1], boundaries_px=np.full((2, POLAR_ANGLES), [[40.0], [80.0]]))
    shown = edits.renumber_colony(PLATE, edits.with_edited(PLATE, THREE, ringed), RIGHT, 7)
    correction = reloaded(Correction().accepting(PLATE, shown))
    for before, after in zip(
        shown.parts, correct_segmentation(PLATE, NOTHING, correction).parts, strict=True
    ):
        assert (after.number, after.centre) == (before.number, before.centre)
        assert np.array_equal(after.mask, before.mask)
        assert after.boundaries_px == pytest.approx(before.boundaries_px, abs=0.02)
    assert correction.reopened().colonies == ()
    assert Correction().with_growth(PLATE, shown).accepting(PLATE, shown).reopened().colonies


def test_a_swarm_keeps_its_rings_when_its_false_neighbour_is_deleted():
    swarm = Colony(
        1, PLATE.inoculum, disc_at(PLATE, 600, 600, 150), np.full((2, 720), [[70], [150]])
    )
    found = Segmentation.of_parts([swarm, THREE.parts[2]])
    correction = Correction().with_growth(PLATE, edits.delete_colony(PLATE, found, BELOW))
    (alone,) = correct_segmentation(PLATE, found, correction).colonies(PLATE)
    assert alone.boundaries_px == pytest.approx(swarm.boundaries_px, abs=2)


def test_an_outline_from_the_first_format_is_one_colony():
    correction = Correction().with_colony(PLATE, THREE.colony)
    assert json.loads(dump(to_document(correction)))["format"] == 1
    assert len(correct_segmentation(PLATE, THREE, reloaded(correction)).colonies(PLATE)) == 1


def test_accepted_ordinary_plating_stays_unknown_until_a_colony_is_drawn():
    plating = Segmentation.uncountable()
    accepted = reloaded(Correction().accepting(PLATE, plating))
    assert not correct_segmentation(PLATE, THREE, accepted).countable
    assert not correct_segmentation(PLATE, plating, replace(accepted, countable=True)).countable
    drawn = accepted.with_growth(PLATE, edits.take_in(PLATE, plating, LEFT))
    assert correct_segmentation(PLATE, plating, drawn).countable


def test_any_vessel_is_stored():
    tray = Dish(500, 450, 400, 503, 448, 380, (), "square", 0.66, 25, 0.64)
    assert reloaded(Correction(dish=tray)).dish == tray
    assert to_document(Correction(dish=tray))["format"] == 2
