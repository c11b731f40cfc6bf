import cv2
import numpy as np
import pytest

from swarm_assets.plates.edges import snapped

OUT = np.hypot(*(np.indices((101, 101)) - 50))


def disc(radius):
    return np.rint(255 * np.clip(radius + 0.5 - OUT, 0, 1)).astype(np.uint8)


@pytest.mark.parametrize("drawn_radius", [19.3, 20.7])
@pytest.mark.parametrize("contrast", [0.3, -0.3])
def test_an_outline_moves_to_a_crisp_step(drawn_radius, contrast):
    grey = (128 + contrast * disc(20)).astype(np.uint8)
    assert ((snapped(disc(drawn_radius), grey) > 127) ^ (OUT <= 20)).sum() < 15


@pytest.mark.parametrize("grey", [cv2.GaussianBlur(disc(20), (0, 0), 4), 100 + disc(20) // 32])
def test_an_edge_that_fades_or_is_faint_is_left_alone(grey):
    assert (snapped(disc(20.7), grey) == disc(20.7)).all()
