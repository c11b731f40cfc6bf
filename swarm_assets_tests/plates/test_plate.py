import numpy as np
import pytest

from swarm_assets.plates.plate import POLAR_ANGLES, VIEW_SIZE, Dish, Inoculum, Plate


@pytest.fixture
def plate():
    grey = np.zeros((VIEW_SIZE, VIEW_SIZE), np.uint8)
    dish = Dish(500, 400, 300, 502, 399, 270)
    return Plate(dish, Inoculum(540, 380, 15), grey, np.dstack([grey] * 3), 1000, 800)


def test_a_point_below_the_inoculum_unrolls_to_ninety_degrees(plate):
    view = np.zeros((VIEW_SIZE, VIEW_SIZE), np.float32)
    x, y = np.rint(plate.dish.to_view(np.array([540.0, 480.0]))).astype(int)
    view[y, x] = 1
    row, column = np.unravel_index(plate.unroll(view).argmax(), plate.polar.shape)
    assert row * plate.px_per_row == pytest.approx(100, abs=1)
    assert column * 360 / POLAR_ANGLES == pytest.approx(90, abs=0.6)


@pytest.mark.parametrize("shape", [(320, 720), (1000, 1000)])
def test_roll_undoes_unroll(plate, shape):
    axis = np.arange(VIEW_SIZE, dtype=np.float32)
    view = np.sin(axis / 30)[None, :] + np.cos(axis / 45)[:, None]
    assert np.abs(plate.roll(plate.unroll(view, shape)) - view)[plate.agar].mean() < 0.002


def test_agar_has_the_area_of_its_circle(plate):
    area_px = plate.agar.sum() * plate.dish.px_per_view_pixel**2
    assert area_px == pytest.approx(np.pi * 270**2, rel=0.002)
