import io

import numpy as np
import pytest
from PIL import Image

from swarm_assets.plates.plate import Dish
from swarm_assets.review.editing.vessels import drawn_vessel
from swarm_assets.store.database import select
from swarm_assets_tests.drawn import drawn_plate

SCAN, PLATE, _ = drawn_plate()


def mark(page, route, file, **details):
    key = page.read("picture", experiment="trial", file=file)["key"]
    return page.write(route, experiment="trial", file=file, key=key, **details).json()


def scales(lab):
    return {
        row["file"]: (round(row["px_per_cm"], 6), row["scale_source"])
        for row in select(lab, "plates")
    }


def test_a_line_scales_its_own_picture_unless_it_is_for_all(page, lab):
    line = {"start_px": (10, 10), "end_px": (190, 250), "length_mm": 50}
    assert "too short" in mark(page, "set_ruler", "a.png", line=line | {"end_px": (9, 9)})["fault"]
    mark(page, "set_ruler", "a.png", line=line)
    page.jobs.run()
    assert (scales(lab)["a.png"], scales(lab)["b.png"][1]) == ((60, "ruler"), "dpi")
    assert "line drawn" in page.read("picture", experiment="trial", file="a.png")["scale"]
    mark(page, "set_ruler", "b.png", line=line | {"length_mm": 48}, for_all=True)
    page.jobs.run()
    assert (scales(lab)["a.png"][0], scales(lab)["z.png"][0]) == (60, 62.5)


def test_a_rejected_picture_is_rescued_and_a_false_dish_deleted_and_brought_back(page, lab):
    blank = io.BytesIO()
    Image.new("RGB", (300, 200), "grey").save(blank, "PNG")
    page.upload("blank.png", blank.getvalue())
    page.upload("torn.png", blank.getvalue()[:50])
    page.jobs.run()
    files = page.read("pictures", experiment="trial")["files"]
    assert [each["file"] for each in files if not each["dishes"]] == ["blank.png", "torn.png"]
    torn = page.read("picture", experiment="trial", file="torn.png")
    assert torn["size"] is None
    assert torn["fault"]

    mark(page, "add_vessel", "blank.png", vessel="square", points=[(50, 30), (250, 170)])
    middle = PLATE.centre_px.tolist()
    assert not mark(page, "toggle_vessel", "a.png", point=middle)["vessels"]
    page.jobs.run()
    rows = {row["file"]: row for row in select(lab, "plates")}
    assert "a.png" not in rows
    assert (rows["blank.png"]["vessel"], rows["blank.png"]["dish_x_px"]) == ("square", 150)
    assert page.show("trial/blank.png#0.1")["shapes"]["scan"]["wall"]
    mark(page, "toggle_vessel", "a.png", point=middle)
    page.jobs.run()
    assert select(lab, "plates", file="a.png")


def test_a_dish_that_is_drawn_replaces_the_one_accepted_in_its_place(page, lab):
    page.edit(kind="accept")
    x_px, y_px = PLATE.centre_px
    mark(
        page, "add_vessel", "a.png", vessel="well", points=[(x_px - 150, y_px), (x_px + 150, y_px)]
    )
    page.jobs.run()
    (row,) = select(lab, "plates", file="a.png")
    assert (row["vessel"], round(row["dish_outer_radius_px"]), row["accepted"]) == (
        "well",
        150,
        False,
    )


@pytest.mark.parametrize(
    "true",
    [
        Dish(300, 200, 120, 300, 200, 114),
        Dish(300, 200, 120, 300, 200, 114, aspect=0.7, turn_deg=30),
        Dish(300, 200, 150, 300, 200, 142, vessel="square", aspect=0.6, turn_deg=110),
    ],
    ids=["round", "slanted", "turned"],
)
def test_a_trace_round_the_rim_gives_that_vessel(true):
    hand_px = true.outline_px()[::5] + np.random.default_rng(0).normal(0, 0.4, 2)
    drawn = drawn_vessel(true.vessel, hand_px, (600, 400), [])
    for name, slack in (("x_px", 1), ("outer_radius_px", 1), ("aspect", 0.01), ("turn_deg", 1)):
        assert getattr(drawn, name) == pytest.approx(getattr(true, name), abs=slack)
