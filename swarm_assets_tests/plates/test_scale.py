import pytest

from swarm_assets.errors import UserError
from swarm_assets.plates.scale import DISAGREES, ScaleRule

DIAMETER_PX = 90 / 25.4 * 400


@pytest.mark.parametrize(
    ("rule", "tag_dpi", "px_per_cm", "source"),
    [
        (ScaleRule(), 400, 400 / 2.54, "file_tag"),
        (ScaleRule(), 240, 240 / 2.54, "file_tag"),
        (ScaleRule(), 72, None, None),
        (ScaleRule(), 300, None, None),
        (ScaleRule(), None, None, None),
        (ScaleRule(ignore_dpi_tag=True), 400, None, None),
        (ScaleRule(dish_mm=92), 400, DIAMETER_PX / 9.2, "dish_mm"),
        (ScaleRule(dish_mm=55), 72, DIAMETER_PX / 5.5, "dish_mm"),
        (ScaleRule(dpi=600), 400, 600 / 2.54, "dpi"),
    ],
)
def test_what_is_stated_wins_and_a_tag_must_make_a_usual_dish(rule, tag_dpi, px_per_cm, source):
    rule.check([("a.tif", DIAMETER_PX, tag_dpi)])
    scale = rule.scale(DIAMETER_PX, tag_dpi)
    assert (scale.px_per_cm, scale.source, scale.flags) == (pytest.approx(px_per_cm), source, ())


def test_a_catalogue_diameter_against_a_believable_tag_stops_with_both():
    dishes = [("a.tif", DIAMETER_PX, 400)]
    with pytest.raises(UserError, match=r"a.tif.*100 mm.*90.0 mm.*--dpi 400.*--ignore-dpi-tag"):
        ScaleRule(dish_mm=100).check(dishes)
    ScaleRule(dish_mm=100, ignore_dpi_tag=True).check(dishes)


def test_one_odd_dish_is_flagged_and_stops_nothing():
    rule, odd_px = ScaleRule(dish_mm=90), 1.08 * DIAMETER_PX
    rule.check([("a", DIAMETER_PX, 400), ("b", DIAMETER_PX, 400), ("c", odd_px, 400)])
    assert rule.scale(odd_px, 400).flags == (DISAGREES,)
