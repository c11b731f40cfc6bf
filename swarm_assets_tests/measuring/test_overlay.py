import cv2
import numpy as np

from swarm_assets.measuring.overlay import OUTLINE, draw_pictures
from swarm_assets.plates.features import measure
from swarm_assets.plates.plate import POLAR_ANGLES, VIEW_SIZE
from swarm_assets_tests.plates.drawing import blank_plate, colonies_at, round_colony

PLATE = blank_plate()


def overlay(found):
    jpeg, _ = draw_pictures(PLATE, found, measure(PLATE, found), 1)
    return cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)


def test_only_a_colony_with_rings_is_shown_unrolled():
    assert overlay(round_colony(PLATE, 300, [100, 300])).shape[1] == VIEW_SIZE + POLAR_ANGLES
    assert overlay(round_colony(PLATE, 300)).shape[1] == VIEW_SIZE


def test_each_of_several_colonies_has_a_label():
    picture = overlay(colonies_at(PLATE, [(400, 600, 120), (800, 600, 120), (600, 850, 90)]))
    marked = (np.abs(picture.astype(int) - OUTLINE).max(axis=2) < 40).astype(np.uint8)
    solid = cv2.morphologyEx(marked, cv2.MORPH_OPEN, np.ones((3, 3)))
    assert cv2.connectedComponents(cv2.dilate(solid, np.ones((15, 15))))[0] - 1 == 3
