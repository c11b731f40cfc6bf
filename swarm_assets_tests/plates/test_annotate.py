import numpy as np
import pytest

from swarm_assets.plates.annotate import DISAGREEMENT_FLAG, Annotation, colony_masks, segment
from swarm_assets.plates.flatten import cut_plate
from swarm_assets.plates.paper_inputs import colony_input, polar_mask
from swarm_assets.plates.score import boundary_f1, pixel_scores
from swarm_assets.plates.simulate import Growth, Look, draw_plate

DENSE = Growth(offset_cm=(0.3, 0.1), film_density=0.2, terrace_fade=0, texture=0.015)
ON_BLACK = Look(agar_rgb=(30, 30, 30), background=10, colony_rgb=(230, 230, 220))


def drawn(look=None):
    scan = draw_plate(DENSE, look)
    plate = cut_plate(scan.image, scan.truth.dish, scan.truth.inoculum)
    return plate, scan.truth.segmentation(plate)


@pytest.mark.parametrize("look", [None, ON_BLACK])
def test_the_annotators_find_a_dense_colony_and_its_rings(look):
    plate, truth = drawn(look)
    found = segment(plate)
    assert pixel_scores(found.colony, truth.colony)["dice"] > 0.95
    assert boundary_f1(plate, found.boundaries_px, truth.boundaries_px) > 0.85
    assert found.flags == ()


def test_texture_alone_finds_the_colony():
    plate, truth = drawn()
    assert pixel_scores(colony_masks(plate)[1], truth.colony)["dice"] > 0.9


@pytest.mark.parametrize(("area", "flags"), [(90, ()), (70, (DISAGREEMENT_FLAG,))])
def test_unlike_areas_are_flagged(area, flags):
    whole, part = np.ones(100, bool), np.arange(100) < area
    assert Annotation(whole, part, whole).flags == Annotation(part, whole, whole).flags == flags


def test_only_what_is_past_the_rim_is_white():
    plate, _ = drawn()
    image = colony_input(plate)
    assert (image.shape, image.dtype) == ((1000, 1000), np.uint8)
    np.testing.assert_array_equal(image == 255, ~polar_mask(plate, plate.agar))
