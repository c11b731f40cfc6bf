import re
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest

from swarm_assets.compare.comparison import compare, describe
from swarm_assets.compare.groups import group_study
from swarm_assets.compare.request import Request
from swarm_assets.measuring.tables import PHASES
from swarm_assets.report.figures.groups import group_figure
from swarm_assets.report.figures.growth import growth_figure, kymograph_figure
from swarm_assets_tests.compare.studies import dishes, film, study
from swarm_assets_tests.compare.test_repeats import days

AREA = Request("strain", measures=("colony_area",))


def drawn(figure):
    return ElementTree.fromstring(figure.render("svg"))


def texts(svg):
    return {text.text: text.attrib for text in svg.findall(".//{*}text")}


def dots(svg):
    """Each dot's attributes, by its title."""
    found = {}
    for dot in svg.findall(".//*[@class='dot']"):
        shape = list(dot.iter())[-2].attrib
        corners = np.array(re.findall(r"-?[\d.]+", shape.get("d", "0 0")), float).reshape(-1, 2)
        x, y = (corners.min(axis=0) + corners.max(axis=0)) / 2
        found[dot.find("{*}title").text] = {"x": x, "y": y} | shape | dot.attrib
    return found


def test_each_plate_is_a_dot_at_its_value_and_lower_bounds_are_open(folder):
    made_up = study(
        dishes([10, 20], strain="a"), dishes([30, 40], {"reached_rim": True}, strain="b")
    )
    svg = drawn(group_figure(compare(made_up, AREA), folder))
    ticks, found = texts(svg), dots(svg)
    for area, plate_id in made_up.plates.select(
        pl.col("colony_area_cm2").cast(int), "plate_id"
    ).rows():
        dot = found[f"plate {area}: {area}"]
        assert float(dot["y"]) == pytest.approx(float(ticks[str(area)]["y"]) - 2.5, abs=0.5)
        assert (dot["fill"] == "#ffffff", dot["data-plate"]) == (area > 25, plate_id)
    assert "p = 0.11" in ticks
    assert not svg.findall(".//*[@style]") + svg.findall(".//{*}style")


@pytest.mark.parametrize(("effects", "p_drawn"), [([5, 6, 7], ["p = 0.0091"]), ([5, 9], [])])
def test_repeats_are_large_dots_and_two_of_them_get_no_p(folder, effects, p_drawn):
    figure = group_figure(compare(study(*days(effects)), AREA), folder)
    svg = drawn(figure)
    assert len(dots(svg)) == 6 * len(effects)
    scattered = [g for g in svg.findall(".//{*}g") if g.get("id", "").startswith("PathCollection")]
    large = [use for g in scattered for use in g.findall(".//*[@stroke='#1a1a1a'][@fill]")]
    assert len(large) == 2 * len(effects)
    assert [text for text in texts(svg) if text.startswith("p ")] == p_drawn
    assert "Large dots are the means of each day" in figure.caption


def test_labels_stay_text(folder):
    labels = ["$a_1$", "<b>&amp;", "_Δ\x01", "野生"]
    made_up = study(*(dishes([n + 1], strain=label) for n, label in enumerate(labels)))
    shown = texts(drawn(group_figure(describe(made_up, AREA), folder)))
    assert {label.replace("\x01", " ") for label in labels} <= shown.keys()


@pytest.mark.parametrize("seed", range(6))
def test_any_grouping_keeps_every_plate_on_the_page(folder, seed):
    rng = np.random.default_rng(seed)
    made_up = study(
        *(
            dishes(rng.uniform(0, 50, 3), strain=f"{'long name ' * seed}{n}", dose=dose, day=day)
            for n in range(rng.integers(1, 12))
            for dose in (0.0, 0.01, 1.0, 100.0)[: rng.integers(1, 5)]
            for day in "ab"[: 1 + seed // 3]
        )
    )
    by, other = rng.permutation(["strain", "dose"]).tolist()
    request = Request(by, (other,) * (seed % 2), ("colony_area",))
    svg = drawn(group_figure(describe(made_up, request), folder))
    *_, width, height = map(float, svg.get("viewBox").split())
    found = dots(svg).values()
    assert len(found) == made_up.plates.height
    assert all(0 < float(dot["x"]) < width and 0 < float(dot["y"]) < height for dot in found)


@pytest.mark.parametrize(("hours", "axis"), [([0, 2, 8], "Time (h)"), ([None] * 3, "Frame")])
def test_growth_is_drawn_against_hours_only_if_they_are_known(hours, axis):
    made_up = study(film([1, 9, 30], hours))
    curves = drawn(growth_figure(made_up, group_study(made_up, Request(""))))
    x = [float(dots(curves)[f"film to 30: {area}"]["x"]) for area in (1, 9, 30)]
    assert (x[1] - x[0]) / (x[2] - x[0]) == pytest.approx(0.25 if hours[1] else 0.5)
    bands = pl.DataFrame({"radius_px": [0, 200], "radius_cm": [0, 4], "mean_intensity": [0.2, 0.9]})
    profiles = made_up.colonies.select("plate_id", "colony").join(bands, how="cross")
    kymograph = drawn(kymograph_figure(made_up, profiles, pl.DataFrame(schema=PHASES.schema())))
    assert len(kymograph.findall(".//{*}image")) == 1
    assert axis in texts(curves).keys() & texts(kymograph).keys()
