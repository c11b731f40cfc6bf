import numpy as np
import pytest

from swarm_assets.plates.pyramid import Pyramid


@pytest.mark.parametrize("px_per_pixel", [0.6, 1.5, 1.9, 3.2, 7.5])
def test_a_square_lies_where_it_was_asked_for_at_any_level(px_per_pixel):
    picture = np.zeros((601, 803, 3), np.uint8)
    picture[290:311, 400:421] = 255
    square = Pyramid.of(picture).square(np.array([402.0, 303.0]), px_per_pixel, 64, np.eye(2))
    weights = square[..., 0] / square[..., 0].sum()
    down, across = (np.indices((64, 64)) * weights).sum(axis=(1, 2))
    assert (np.array([across, down]) - 31.5) * px_per_pixel == pytest.approx([8, -3], abs=0.15)


def test_only_the_level_that_is_needed_is_decoded():
    half = np.full((300, 400, 3), 7, np.uint8)
    pyramid = Pyramid((800, 600), {0: lambda: pytest.fail("decoded in full"), 1: lambda: half})
    assert (pyramid.square(np.array([400.0, 300.0]), 4.5, 64, np.eye(2)) == 7).all()
