from xml.etree import ElementTree

import numpy as np
import pytest

from swarm_assets.compare.comparison import compare, describe
from swarm_assets.compare.groups import group_dishes
from swarm_assets.compare.request import Request
from swarm_assets.report.figures.groups import group_figure
from swarm_assets.report.figures.growth import growth_figure, kymograph_figure
from swarm_assets_tests.compare.studies import dishes, film, study


def elements(figure, tag):
    return ElementTree.fromstring(figure.svg).findall(f"{{*}}{tag}")


def dots(figure):
    return {dot[0].text: dot.attrib for dot in elements(figure, "circle") if len(dot)}


def test_each_plate_is_a_dot_at_its_value_and_lower_bounds_are_open():
    made_up = study(
        dishes([10, 20], strain="a"), dishes([30, 40], {"reached_rim": True}, strain="b")
    )
    made = compare(made_up, Request("strain", measures=("colony_area",)))
    figure = group_figure(made, lambda plate: None)
    ticks = {text.text: float(text.get("y")) - 2.5 for text in elements(figure, "text")}
    found = dots(figure)
    for area in (10, 20, 30, 40):
        dot = found[f"plate {area}: {area}"]
        assert float(dot["cy"]) == pytest.approx(ticks[str(area)], abs=0.02)
        assert (dot["fill"] == "white") == (area > 25)
    assert "p = 0.11" in ticks


@pytest.mark.parametrize("seed", range(12))
def test_any_grouping_keeps_every_plate_on_the_page(seed):
    rng = np.random.default_rng(seed)
    made_up = study(
        *(
            dishes(rng.uniform(0, 50, rng.integers(1, 5)), strain=f"<b>&\x01{strain}", dose=dose)
            for strain in range(rng.integers(1, 12))
            for dose in (0.0, 0.01, 1.0, 100.0)[: rng.integers(1, 5)]
        )
    )
    by, other = rng.permutation(["strain", "dose"]).tolist()
    request = Request(by, (other,) * (seed % 2), ("colony_area",))
    figure = group_figure(describe(made_up, request), lambda plate: None)
    height = float(ElementTree.fromstring(figure.svg).get("viewBox").split()[3])
    found = dots(figure).values()
    assert len(found) == len(made_up.dishes)
    assert all(0 < float(dot["cx"]) < 510 and 0 < float(dot["cy"]) < height for dot in found)


@pytest.mark.parametrize(("hours", "axis"), [([0, 2, 8], "Time (h)"), ([None] * 3, "Frame")])
def test_growth_is_drawn_against_hours_only_if_they_are_known(hours, axis):
    made_up = study(film([1, 9, 30], hours))
    (dish,) = made_up.dishes
    for plate in dish.frames:
        plate |= {"position": 1, "mean_radius_cm": (plate["colony_area_cm2"] / np.pi) ** 0.5}
    curves = growth_figure([dish], group_dishes(made_up, Request("")), "cm")
    x = [float(dots(curves)[f"film to 30: {area}"]["cx"]) for area in (1, 9, 30)]
    assert (x[1] - x[0]) / (x[2] - x[0]) == pytest.approx(0.25 if hours[1] else 0.5)
    kymograph = kymograph_figure([dish], {"id": ([0, 200], [0.2, 0.9])}, [], "cm")
    assert len(elements(kymograph, "image")) == 1
    for figure in (curves, kymograph):
        assert axis in [text.text for text in elements(figure, "text")]
