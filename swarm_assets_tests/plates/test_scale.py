import pytest

from swarm_assets.errors import UserError
from swarm_assets.plates.scale import (
    DISAGREES,
    IMPOSSIBLE,
    SEVERAL_SIZES,
    UNEVEN,
    ScaleRule,
    Shown,
    Tag,
)

DPI = 400
TRUE_TAG, SIGNED = Tag(DPI), Tag(DPI, trusted=True)


def picture(*sizes_mm, vessel="round", tag=None, ruler=None):
    return Shown("a.tif", [(vessel, mm / 25.4 * DPI) for mm in sizes_mm], tag, ruler)


@pytest.mark.parametrize(
    ("rule", "shown", "source", "flags"),
    [
        (ScaleRule(), picture(90, tag=TRUE_TAG), "file_tag", ()),
        (ScaleRule(), picture(90, 55, tag=TRUE_TAG), "file_tag", ()),
        (ScaleRule(), picture(55, tag=SIGNED), "file_tag", ()),
        (ScaleRule(), picture(120, vessel="square", tag=TRUE_TAG), "file_tag", ()),
        (ScaleRule(), picture(22, 22, vessel="well", tag=TRUE_TAG), "file_tag", ()),
        (ScaleRule(), picture(30, vessel="none", tag=SIGNED), "file_tag", ()),
        (ScaleRule(dish_mm=55), picture(55, tag=Tag(72)), "dish_mm", ()),
        (ScaleRule(dish_mm=90), picture(89, 90, 92), "dish_mm", ()),
        (ScaleRule(dish_mm=90), picture(84, 90, 96), "dish_mm", (UNEVEN,)),
        (ScaleRule(dish_mm=90), picture(55, 90, tag=TRUE_TAG), "dish_mm", ()),
        (ScaleRule(dish_mm=55), picture(55, 90, tag=TRUE_TAG), "dish_mm", ()),
        (ScaleRule(dish_mm=90), picture(55, 90), "dish_mm", (SEVERAL_SIZES,)),
        (ScaleRule(dish_mm=15.6), picture(15.6, 15.6, vessel="well"), "dish_mm", ()),
        (ScaleRule(dpi=DPI), picture(90, tag=Tag(240)), "dpi", ()),
        (ScaleRule(dpi=DPI), picture(60, tag=Tag(267)), "dpi", (DISAGREES,)),
        (ScaleRule(px_per_mm=DPI / 25.4), picture(3, vessel="none"), "px_per_mm", ()),
        (ScaleRule(dish_mm=100), picture(90, tag=TRUE_TAG, ruler=DPI / 25.4), "ruler", ()),
        (ScaleRule(), picture(9, ruler=DPI / 25.4), "ruler", (IMPOSSIBLE,)),
        (ScaleRule(dish_mm=90), picture(90, 90, vessel="well"), "dish_mm", (IMPOSSIBLE,)),
    ],
)
def test_a_picture_has_one_scale_from_the_best_source(rule, shown, source, flags):
    (scale,) = rule.scales([shown])
    assert (scale.source, scale.flags) == (source, flags)
    assert scale.px_per_cm == pytest.approx(DPI / 2.54)


@pytest.mark.parametrize(
    ("rule", "shown"),
    [
        (ScaleRule(), picture(90)),
        (ScaleRule(), picture(90, tag=Tag(300))),
        (ScaleRule(), picture(55, tag=TRUE_TAG)),
        (ScaleRule(ignore_dpi_tag=True), picture(90, tag=SIGNED)),
        (ScaleRule(), picture(90, vessel="none", tag=TRUE_TAG)),
        (ScaleRule(dish_mm=90), picture(90, vessel="none")),
    ],
)
def test_a_scale_is_never_guessed(rule, shown):
    assert rule.scales([shown])[0].px_per_cm is None


def test_a_catalogue_diameter_against_a_believable_tag_stops_with_both():
    pictures = [picture(90, tag=TRUE_TAG)]
    with pytest.raises(UserError, match=r"a.tif.*100 mm.*90.0 mm.*--dpi 400.*--ignore-dpi-tag"):
        ScaleRule(dish_mm=100).scales(pictures)
    assert ScaleRule(dish_mm=100, ignore_dpi_tag=True).scales(pictures)[0].source == "dish_mm"


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        (ScaleRule(dpi=4000), "--dpi makes its dish 9 mm"),
        (ScaleRule(px_per_mm=1.575), "--px-per-mm makes its dish 900 mm"),
        (ScaleRule(dish_mm=15), "--dish-mm makes its dish 15 mm"),
    ],
)
def test_a_scale_that_no_dish_fits_stops(rule, message):
    with pytest.raises(UserError, match=message):
        rule.scales([picture(90)])


@pytest.mark.parametrize("odd_mm", [97, 55])
def test_one_odd_dish_is_flagged_and_stops_nothing(odd_mm):
    scales = ScaleRule(dish_mm=90).scales([picture(mm, tag=TRUE_TAG) for mm in (90, 90, odd_mm)])
    assert [scale.flags for scale in scales] == [(), (), (DISAGREES,)]
