import cv2
import numpy as np
import pytest

from swarm_assets.plates.plate import Dish
from swarm_assets.plates.square import Square
from swarm_assets.plates.vessel_shapes import LENGTH_UNSEEN
from swarm_assets.plates.vessels import fit_vessels

SIZE = 256
WHOLE = Square.about(Dish.whole_picture(4 * SIZE, 4 * SIZE), 4 * SIZE)


def fitted(*dishes):
    def drawn(outlines):
        canvas = np.zeros((4 * SIZE, 4 * SIZE), np.float32)
        for outline in outlines:
            cv2.fillPoly(canvas, [np.rint(outline).astype(np.int32)], 1)
        return cv2.resize(canvas, (SIZE, SIZE), interpolation=cv2.INTER_AREA)

    maps = drawn(d.outline_px() for d in dishes), drawn(d.agar_outline_px() for d in dishes)
    return fit_vessels(WHOLE, *maps, np.ones((SIZE, SIZE), bool))


@pytest.mark.parametrize(
    "dish",
    [
        Dish(500, 520, 400, 510, 515, 350),
        Dish(800, 500, 450, 800, 500, 410),
        Dish(500, 500, 350, 500, 500, 310, aspect=0.7, turn_deg=30),
        Dish(500, 500, 400, 500, 500, 370, (), "square", 0.67, 100, 0.64),
    ],
)
def test_a_drawn_vessel_is_recovered(dish):
    (found,) = fitted(dish)
    assert found.vessel == dish.vessel
    for name in ("x_px", "y_px", "outer_radius_px", "agar_x_px", "agar_radius_px", "turn_deg"):
        assert getattr(found, name) == pytest.approx(getattr(dish, name), abs=2)
    assert found.aspect == pytest.approx(dish.aspect, abs=0.01)


def test_dishes_that_touch_stay_two():
    found = fitted(Dish(270, 500, 240, 270, 500, 215), Dish(748, 500, 240, 748, 500, 215))
    assert sorted(dish.x_px for dish in found) == pytest.approx([270, 748], abs=2)
    assert [dish.outer_radius_px for dish in found] == pytest.approx([240, 240], abs=2)


def test_a_rectangle_whose_length_is_out_of_the_picture_is_flagged():
    (found,) = fitted(Dish(800, 500, 600, 800, 500, 570, (), "square", 0.5, 0, 0.47))
    assert found.flags == (LENGTH_UNSEEN,)
