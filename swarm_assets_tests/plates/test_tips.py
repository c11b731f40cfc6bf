import cv2
import numpy as np
import pytest

from swarm_assets.plates.resample import directions
from swarm_assets.plates.tips import count_tips

ROWS, COLUMNS = np.mgrid[-250:250, -250:250]
RADIUS, TURN = np.hypot(ROWS, COLUMNS), np.arctan2(ROWS, COLUMNS)


def star(arms, width, *, forked=False):
    mask = (RADIUS < 50).astype(np.uint8)
    for heading in directions(arms) @ (1, 1j):
        ends = [150 * heading + 70 * heading * np.exp(1j * by) for by in (-0.4, 0.4) if forked]
        for start, end in [(0j, 150 * heading), *((150 * heading, end) for end in ends)]:
            points = [(round(250 + each.real), round(250 + each.imag)) for each in (start, end)]
            cv2.line(mask, *points, 1, width)
    return mask


@pytest.mark.parametrize("zoom", [1, 0.3])
@pytest.mark.parametrize(
    ("arms", "width", "forked"), [(1, 20, False), (5, 40, False), (17, 8, False), (7, 12, True)]
)
def test_each_free_end_is_a_tip_at_any_size(arms, width, forked, zoom):
    drawn = 255 * star(arms, width, forked=forked)
    mask = cv2.resize(drawn, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA) > 127
    assert count_tips(mask) == arms * (1 + forked)


def test_a_tendril_that_others_have_shut_in_still_counts():
    mask = star(4, 10)
    cv2.ellipse(mask, (340, 250), (110, 50), 0, 0, 360, 1, 10)
    hidden = cv2.ellipse(mask.copy(), (340, 250), (110, 50), 0, 0, 360, 1, cv2.FILLED)
    assert count_tips(mask > 0) == count_tips(hidden > 0) + 1


@pytest.mark.parametrize(
    "mask",
    [
        RADIUS < 200,
        RADIUS < 4,
        np.hypot(ROWS, COLUMNS / 2) < 100,
        200 + 15 * np.sin(60 * TURN) > RADIUS,
        180 + 25 * np.sin(5 * TURN) > RADIUS,
        (RADIUS < 200) & (np.hypot(ROWS, COLUMNS - 120) > 40),
    ],
    ids=["disc", "speck", "oval", "ragged", "lobed", "holed"],
)
def test_a_colony_without_tendrils_has_no_tips(mask):
    assert count_tips(mask) == 0
