from dataclasses import replace

import numpy as np
import pytest

from swarm_assets.errors import UserError
from swarm_assets.review.editing import drawing
from swarm_assets_tests.drawn import EDGES_CM, drawn_plate, radii_cm

SCAN, PLATE, TRUTH = drawn_plate()
PX_PER_CM = SCAN.truth.px_per_cm


def stroke(radius_cm, from_deg, to_deg, *, tremor_cm=0.0, snaps=True, reach_cm=0.2):
    turn = np.radians(np.linspace(from_deg, to_deg, 1 + abs(to_deg - from_deg) // 3))
    radii_px = (radius_cm + tremor_cm * np.sin(9 * turn)) * PX_PER_CM
    points_px = PLATE.centre_px + radii_px[:, None] * np.column_stack([np.cos(turn), np.sin(turn)])
    return drawing.Stroke(PLATE, points_px, reach_cm * PX_PER_CM, snaps)


def spoilt(line, from_deg, to_deg, radius_cm):
    boundaries_px = TRUTH.boundaries_px.copy()
    boundaries_px[line, np.arange(2 * from_deg, 2 * to_deg)] = radius_cm * PX_PER_CM
    return replace(TRUTH, boundaries_px=boundaries_px)


def without(line):
    return replace(TRUTH, boundaries_px=np.delete(TRUTH.boundaries_px, line, axis=0))


def area_cm2(segmentation):
    return segmentation.colony.sum() * (PLATE.dish.px_per_view_pixel / PX_PER_CM) ** 2


def assert_true_boundaries(segmentation):
    np.testing.assert_allclose(segmentation.boundaries_px, TRUTH.boundaries_px, atol=1.5)


@pytest.mark.parametrize("wrong_cm", [np.nan, 1.9, 2.3, 0.7], ids=["gap", "off", "out", "in"])
@pytest.mark.parametrize("ends_deg", [(-40, 50), (50, -40)], ids=["clockwise", "back"])
def test_one_shaky_stroke_mends_a_boundary_across_the_seam(wrong_cm, ends_deg):
    shaky = stroke(1.55, *ends_deg, tremor_cm=0.06)
    assert_true_boundaries(drawing.redraw_boundary(shaky, spoilt(1, -30, 40, wrong_cm)))


def test_the_line_that_a_stroke_starts_on_is_the_one_that_moves():
    turn = np.radians(np.linspace(0, 90, 30))
    radii_px = np.interp(turn, turn[[0, 3]], [2.3, 1.62]) * PX_PER_CM
    points_px = PLATE.centre_px + radii_px[:, None] * np.column_stack([np.cos(turn), np.sin(turn)])
    result = drawing.redraw_boundary(drawing.Stroke(PLATE, points_px, 12, snaps=False), TRUTH)
    assert result.boundaries_px[:, 90] / PX_PER_CM == pytest.approx((0.7, 1.5, 1.62, 3), abs=0.01)


def test_a_stroke_away_from_every_line_is_a_part_ring():
    result = drawing.redraw_boundary(stroke(1.5, 10, 100), without(1))
    assert radii_cm(result) == pytest.approx(EDGES_CM, abs=0.02)
    assert np.isfinite(result.boundaries_px[1]).mean() == pytest.approx(0.25, abs=0.01)


def test_a_stroke_on_bare_agar_stays_where_it_was_drawn():
    result = drawing.redraw_outline(stroke(3.4, 0, 90), TRUTH)
    assert np.abs(result.boundaries_px[3, 5:175] / PX_PER_CM - 3.4).mean() < 0.04


@pytest.mark.parametrize("line", range(4))
def test_one_click_traces_a_missed_ring(line):
    click = stroke(EDGES_CM[line] + 0.06, 200, 200)
    assert_true_boundaries(drawing.add_boundary(click, without(line)))


def test_a_click_deletes_a_boundary_and_a_drag_only_its_part():
    assert radii_cm(drawing.erase_boundary(stroke(2.2, 70, 70), TRUTH)) == pytest.approx(
        (0.7, 1.5, 3.0), abs=0.01
    )
    gaps = np.isnan(drawing.erase_boundary(stroke(2.2, 0, 90), TRUTH).boundaries_px).mean(axis=1)
    assert gaps == pytest.approx((0, 0, 0.25, 0), abs=0.01)


@pytest.mark.parametrize("radius_cm", [2.7, 3.3])
def test_a_redrawn_quarter_of_the_outline_has_its_area(radius_cm):
    result = drawing.redraw_outline(stroke(radius_cm, 45, 135, snaps=False), TRUTH)
    assert area_cm2(result) == pytest.approx(np.pi * (3 * 3.0**2 + radius_cm**2) / 4, rel=0.005)


def test_an_outline_drawn_round_the_outside_covers_the_plate():
    result = drawing.redraw_outline(stroke(5, 0, 357), TRUTH)
    assert (result.colony.sum(), len(result.boundaries_px)) == (PLATE.agar.sum(), 3)


def test_an_outline_cut_back_to_a_ring_leaves_that_ring_whole():
    result = drawing.redraw_outline(stroke(2.28, 0, 90, snaps=False), TRUTH)
    assert np.isnan(result.boundaries_px).mean(axis=1) == pytest.approx((0, 0, 0, 0.25), abs=0.01)


def test_mending_the_front_moves_the_outline_with_it():
    bulging = drawing.redraw_outline(stroke(3.4, 20, 70, snaps=False), TRUTH)
    result = drawing.redraw_boundary(stroke(3.03, 10, 80), bulging)
    assert area_cm2(result) == pytest.approx(np.pi * 3.0**2, rel=0.005)


def test_paint_adds_an_island_and_unpaint_takes_what_it_cuts_off():
    island = drawing.paint(stroke(3.5, 140, 140), TRUTH, colony=True)
    assert area_cm2(island) - area_cm2(TRUTH) == pytest.approx(np.pi * 0.2**2, rel=0.15)
    cut = drawing.paint(stroke(2.2, 0, 360), island, colony=False)
    assert area_cm2(cut) == pytest.approx(np.pi * (2.0**2 + 0.2**2), rel=0.02)


@pytest.mark.parametrize(
    ("tool", "gesture", "advice"),
    [
        (drawing.redraw_boundary, stroke(1.5, 0, 0), "drag along"),
        (drawing.redraw_boundary, stroke(6, 0, 50), "outside the agar"),
        (drawing.add_boundary, stroke(1.5, 0, 0), "already"),
        (drawing.erase_boundary, stroke(3.6, 0, 0), "no boundary there"),
    ],
)
def test_a_stroke_that_means_nothing_gets_advice(tool, gesture, advice):
    with pytest.raises(UserError, match=advice):
        tool(gesture, TRUTH)


def test_any_scribble_gives_a_sound_segmentation_or_advice():
    rng = np.random.default_rng(0)
    tools = (
        drawing.redraw_boundary,
        drawing.add_boundary,
        drawing.erase_boundary,
        drawing.redraw_outline,
    )
    empty = replace(TRUTH, colony=TRUTH.colony & False, boundaries_px=TRUTH.boundaries_px[:0])
    result = TRUTH
    for turn in range(80):
        steps_px = rng.normal(size=(rng.choice([1, 2, 40]), 2)) * rng.choice([0, 8, 150])
        scribble = drawing.Stroke(PLATE, PLATE.centre_px + steps_px.cumsum(axis=0), 10)
        try:
            result = tools[turn % 4](scribble, result if turn % 7 else empty)
        except UserError:
            continue
        assert not (result.colony & ~PLATE.agar).any()
        assert np.isfinite(result.boundaries_px).any(axis=1).all()
        assert not (result.boundaries_px < 0).any()


def careless_stroke(rng):
    """A wandering scribble, or a way round the plate with a shaking and drifting hand."""
    count, start_rad = rng.choice([9, 36, 120]), rng.uniform(0, 7)
    turn = start_rad + np.linspace(0, rng.uniform(-7, 7), count)
    radii_cm = rng.uniform(0, 4.3) + np.linspace(0, rng.normal(0, 0.5), count)
    radii_cm += rng.normal(0, rng.choice([0.02, 0.06, 0.2]), count)
    points_cm = radii_cm[:, None] * np.column_stack([np.cos(turn), np.sin(turn)])
    if rng.random() < 0.3:
        points_cm = points_cm[0] + rng.normal(0, 0.15, (count, 2)).cumsum(axis=0)
    return drawing.Stroke(PLATE, PLATE.centre_px + points_cm * PX_PER_CM, 10, rng.random() < 0.5)


def test_a_careless_stroke_gives_a_smooth_line_or_a_refusal():
    rng, drawn = np.random.default_rng(0), 0
    for tool in [drawing.redraw_boundary, drawing.add_boundary, drawing.redraw_outline] * 25:
        try:
            lines_cm = tool(careless_stroke(rng), TRUTH).boundaries_px / PX_PER_CM
        except UserError:
            continue
        drawn += 1
        # A tooth stands 1 mm out, or in, from the line 2° to either side of it.
        before, after = (lines_cm - np.roll(lines_cm, by, axis=1) for by in (4, -4))
        is_tooth = (before * after > 0) & (np.minimum(abs(before), abs(after)) > 0.1)
        for flaws in (is_tooth, np.isnan(lines_cm)):
            assert (np.diff(flaws.astype(int), axis=1) > 0).sum(axis=1).max(initial=0) <= 4
    assert drawn > 45
