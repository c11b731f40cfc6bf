import math
from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch

from swarm_assets.models.growth_net import BUNDLED_ENCODER, BUNDLED_ONNX
from swarm_assets.models.growth_net.doubt import doubts_about
from swarm_assets.models.growth_net.examples import Mark, has, simulated_example
from swarm_assets.models.growth_net.finetune import bundled_network
from swarm_assets.models.growth_net.inputs import as_batch, standardised
from swarm_assets.models.growth_net.learn import learn, loss, window
from swarm_assets.models.growth_net.network import GrowthNet
from swarm_assets.models.growth_net.predict import load_model
from swarm_assets.models.runtime import open_session
from swarm_assets.plates.dish import CUT_OFF
from swarm_assets.plates.doubt import FADING, LEFT_OUT, ONLY_A_SPECK
from swarm_assets.plates.read import open_picture, read_scan
from swarm_assets.plates.segmentation import NOT_A_SWARM
from swarm_assets.plates.simulate import Growth, Look, draw_plate, draw_scene
from swarm_assets.plates.tips import count_tips

# Training never draws these seeds.
FRESH = 2 * 10**6


@pytest.fixture(scope="module")
def measured():
    model = load_model()
    return lambda rgb, expected=None: [
        (plate, model.segment(plate, expected))
        for plate in model.find_plates(np.ascontiguousarray(rgb))
    ]


@pytest.fixture(scope="module")
def example():
    return simulated_example(open_session(BUNDLED_ENCODER), FRESH)


def area_px(plate, mask):
    return mask.sum() * plate.dish.px_per_view_pixel**2


def with_discs(discs_cm):
    """A 90 mm dish with dark colonies at (x, y, radius) from its centre."""
    scan = draw_plate(Growth(edges_cm=(), spot_radius_cm=0), Look(dpi=150))
    px_per_cm, dish = scan.truth.px_per_cm, scan.truth.dish
    rows, columns = np.indices(scan.image.shape[:2])
    image = scan.image.astype(float)
    for x, y, radius in np.array(discs_cm) * px_per_cm:
        apart = np.hypot(columns - dish.x_px - x, rows - dish.y_px - y)
        density = np.clip(radius - apart + 0.5, 0, 1) * (0.45 - 0.2 * apart / radius)
        image *= np.exp(-density[..., None] * (0.75, 1, 1.5))
    return image.astype(np.uint8), px_per_cm


def test_the_bundled_files_fit_the_limit_and_hold_the_same_network(example):
    files = [
        *BUNDLED_ONNX.parents[1].glob("*/*.onnx"),
        *BUNDLED_ONNX.parents[1].glob("*/*.safetensors"),
    ]
    assert sum(path.stat().st_size for path in files) < 35e6
    rgb, marks = example.pixels()
    image = as_batch(standardised(rgb, has(marks, Mark.SEEN)), 256)
    tokens = example.tokens[None].astype(np.float32)
    exported = open_session(BUNDLED_ONNX).run(None, {"image": image, "tokens": tokens})
    with torch.no_grad():
        original = bundled_network()(torch.tensor(image), torch.tensor(tokens))
    assert max(np.abs(a.numpy() - b).max() for a, b in zip(original, exported, strict=True)) < 0.01


def test_a_bullseye_has_its_area_its_rings_and_agar_up_to_the_wall(measured):
    scan = draw_plate()
    ((plate, found),) = measured(scan.image)
    assert plate.dish.outer_radius_px == pytest.approx(scan.truth.dish.outer_radius_px, rel=0.005)
    assert plate.dish.agar_radius_px == pytest.approx(scan.truth.dish.agar_radius_px, rel=0.007)
    assert area_px(plate, found.colony) / scan.truth.px_per_cm**2 == pytest.approx(
        9 * math.pi, rel=0.02
    )
    assert np.nanmean(found.boundaries_px, axis=1) / scan.truth.px_per_cm == pytest.approx(
        Growth().edges_cm, abs=0.03
    )
    assert found.flags == ()


def test_a_dish_seen_at_a_slant_is_made_round_again(measured):
    image = cv2.resize(draw_plate().image, None, fx=1, fy=0.75, interpolation=cv2.INTER_AREA)
    ((plate, found),) = measured(image)
    assert plate.dish.aspect == pytest.approx(0.75, abs=0.01)
    px_per_cm = plate.dish.outer_radius_px / 4.5
    assert area_px(plate, found.colony) / px_per_cm**2 == pytest.approx(9 * math.pi, rel=0.03)
    _, _, width, height = cv2.boundingRect(found.colony.view(np.uint8))
    assert width == pytest.approx(height, rel=0.02)


def test_a_close_up_has_no_vessel_and_a_blank_picture_no_plate(measured):
    image, px_per_cm = with_discs([(0, 0, 1.5)])
    ((plate, found),) = measured(image[160:-160, 130:-130])
    assert plate.dish.vessel == "none"
    assert area_px(plate, found.colony) / px_per_cm**2 == pytest.approx(2.25 * math.pi, rel=0.03)
    assert measured(np.full((300, 400, 3), 200, np.uint8)) == []


def test_a_spot_that_did_not_spread_is_a_colony_and_a_speck_is_not(measured):
    image, px_per_cm = with_discs([(-1.5, 0, 1.6), (2.2, 0, 0.25), (1, 2.6, 0.08)])
    ((plate, found),) = measured(image)
    diameters_cm = [
        2 * math.sqrt(area_px(plate, each.mask) / math.pi) / px_per_cm for each in found.parts
    ]
    assert diameters_cm == pytest.approx([3.2, 0.5], abs=0.05)
    assert not any(len(each.boundaries_px) for each in found.parts)


@pytest.mark.parametrize("diameters_mm", [(50,), (5, 30), (12, 20, 28), (8, 16, 24, 28)])
def test_faint_swim_halos_end_at_their_fronts(measured, diameters_mm):
    scan = draw_plate(Growth(edges_cm=(), spot_radius_cm=0), Look(dpi=150, uneven_light=0.01))
    px_per_mm, dish, count = scan.truth.px_per_cm / 10, scan.truth.dish, len(diameters_mm)
    rows, columns = np.indices(scan.image.shape[:2])
    image = scan.image.astype(float)
    for index, diameter_mm in enumerate(diameters_mm):
        place = 22 * px_per_mm * (count > 1) * np.exp(2j * np.pi * index / count)
        apart_mm = np.abs(columns - dish.x_px + 1j * (rows - dish.y_px) - place) / px_per_mm
        # As faint as the swarms of the real films: 4% of the light, about a dense stab.
        density = np.clip((diameter_mm / 2 - apart_mm) / 0.5 + 0.5, 0, 1) * 0.04
        density += 0.2 * np.clip(2 * (1.2 - apart_mm), 0, 1)
        image *= np.exp(-density[..., None] * (0.75, 1, 1.5))
    ((plate, found),) = measured(image.round().astype(np.uint8))
    areas_px = sorted(area_px(plate, each.mask) for each in found.colonies(plate))
    assert 2 * np.sqrt(np.array(areas_px) / np.pi) / px_per_mm == pytest.approx(diameters_mm, abs=1)


def test_a_lone_speck_is_flagged(measured):
    ((_, found),) = measured(with_discs([(1, 1, 0.06)])[0])
    assert ONLY_A_SPECK in found.flags


def test_what_may_be_a_further_colony_is_flagged_unless_the_colonies_were_counted(measured):
    ((plate, found),) = measured(with_discs([(-1.5, 0, 1.2)])[0])
    assert found.flags == ()
    growth = cv2.circle(plate.growth.copy(), (520, 350), 22, (90, 0), -1)
    assert doubts_about(plate, growth, found, is_counted=False)[0] == [LEFT_OUT]
    assert doubts_about(plate, growth, found, is_counted=True)[0] == []


def test_colonies_that_barely_show_are_flagged(measured):
    ((plate, found),) = measured(with_discs([(-1.5, 0, 0.6), (1.5, 0, 0.6)])[0])
    assert found.flags == ()
    faded = replace(plate, colour=plate.colour // 24 + 100)
    assert doubts_about(faded, plate.growth, found, is_counted=False)[0] == [FADING]


def test_the_expected_number_keeps_the_largest_and_says_when_a_large_one_is_left(measured):
    ((_, found),) = measured(with_discs([(-1.5, 0, 1.6), (2.2, 0, 0.25)])[0], 1)
    assert (found.parts, found.flags) == ((), ())
    ((_, found),) = measured(with_discs([(-1.8, 0, 1.2), (1.8, 0, 1.1)])[0], 1)
    assert "more colonies than the 1 expected" in found.flags


def test_one_frame_of_a_swarm_with_an_unseen_front_is_flagged(measured, shared_data):
    (film,) = (shared_data / "plates" / "timelapse").glob("*all_genes*")
    plate, found = measured(read_scan(film, 11))[2]
    assert found.flags or found.colony.sum() > 0.8 * plate.agar.sum()


def test_a_dish_that_is_cut_off_is_flagged(measured):
    ((plate, _),) = measured(draw_plate(Growth(edges_cm=(1.0,))).image[:-120])
    assert plate.dish.flags == (CUT_OFF,)


@pytest.mark.parametrize("radius_cm", [2.8, 2.9])
def test_bare_agar_about_a_wide_bullseye_is_not_growth(measured, radius_cm):
    scan = draw_plate(Growth(edges_cm=(radius_cm / 3, 2 * radius_cm / 3, radius_cm)), Look(dpi=100))
    ((plate, found),) = measured(scan.image)
    assert area_px(plate, found.colony) == pytest.approx(scan.truth.colony.sum(), rel=0.02)


@pytest.mark.parametrize("expected", [None, 3])
def test_ordinary_plating_is_not_counted(measured, expected):
    scan = draw_plate(Growth(edges_cm=(), spot_radius_cm=0), Look(ordinary_colonies=90))
    ((_, found),) = measured(scan.image, expected)
    assert (found.countable, found.flags) == (False, (NOT_A_SWARM,))


@pytest.mark.parametrize(
    ("layout", "vessel"), [("bed", "round"), ("wells", "round"), ("loose", "square")]
)
def test_simulated_vessels_are_found(measured, layout, vessel):
    scenes = [draw_scene(FRESH + n, 768, layout=layout, vessel=vessel) for n in range(3)]
    found = [[plate.dish.vessel for plate, _ in measured(scene.image)] for scene in scenes]
    assert found == [[each.kind for each in scene.vessels] for scene in scenes]


def test_every_well_of_a_plate_that_is_small_in_its_picture_is_found(measured):
    scene = draw_scene(3 * 10**6, 600, layout="wells")
    image = cv2.copyMakeBorder(scene.image, 0, 0, 350, 150, cv2.BORDER_REPLICATE)
    assert [plate.dish.vessel for plate, _ in measured(image)] == ["well"] * 24


def test_tendrils_have_their_area_and_their_tips(measured):
    errors = []
    for seed in range(FRESH, FRESH + 7):
        scene = draw_scene(seed, 704, layout="close", culture="tendrils", colony_count=1)
        ((plate, found),) = measured(scene.image)
        true = scene.colony_labels > 0
        errors.append(
            (area_px(plate, found.colony) / true.sum(), count_tips(found.colony) / count_tips(true))
        )
    assert np.median(np.abs(np.array(errors) - 1), axis=0) == pytest.approx([0, 0], abs=0.08)


@pytest.mark.parametrize(("width_mm", "lighter"), [(0.3, -60), (0.5, 60), (1.0, -60)])
def test_thin_tendrils_in_a_phone_picture_have_their_area(tmp_path, width_mm, lighter):
    scan = draw_plate(Growth(edges_cm=(), spot_radius_cm=0), Look(dpi=100))
    zoom = 3000 / len(scan.image)
    image = cv2.resize(scan.image // 4 * 3, (3000, 3000), interpolation=cv2.INTER_CUBIC)
    px_per_mm, rng = zoom * scan.truth.px_per_cm / 10, np.random.default_rng(0)
    headings = np.arange(18)[:, None] * np.pi / 9 + rng.normal(0, 0.05, (18, 32)).cumsum(axis=1)
    paths_px = 1500 + px_per_mm * np.dstack([np.cos(headings), np.sin(headings)]).cumsum(axis=1)
    true = cv2.circle(np.zeros((3000, 3000), np.uint8), (1500, 1500), round(4 * px_per_mm), 1, -1)
    cv2.polylines(true, [*paths_px.astype(np.int32)], False, 1, round(width_mm * px_per_mm))
    cv2.add(image, (lighter,) * 3, image, true)
    cv2.imwrite(tmp_path / "a.jpg", cv2.copyMakeBorder(image, 0, 0, 400, 600, cv2.BORDER_REPLICATE))

    model = load_model()
    with open_picture(tmp_path / "a.jpg") as picture:
        (plate,) = model.find_plates(next(picture.pyramids())[1])
    assert area_px(plate, model.segment(plate).colony) == pytest.approx(true.sum(), rel=0.02)


def test_a_small_dish_beside_one_that_spans_half_the_picture_is_found(measured):
    large = draw_plate(look=Look(dpi=150)).image
    small = cv2.resize(large, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    small = cv2.copyMakeBorder(small, 0, len(large) - len(small), 0, 0, cv2.BORDER_REPLICATE)
    radii_px = sorted(
        plate.dish.outer_radius_px for plate, _ in measured(np.hstack([large, small]))
    )
    assert radii_px == pytest.approx([133, 266], rel=0.02)


def test_a_round_colony_that_spans_half_a_close_up_is_not_a_dish(measured, shared_data):
    picture = shared_data / "plates/many_labs/pictures/yeast_li/awri500um_s12.jpg"
    ((plate, found),) = measured(read_scan(picture))
    assert (plate.dish.vessel, found.colony.any()) == ("none", True)


@pytest.mark.parametrize("name", ["lawn.jpg", "last_terrace_to_wall.png"])
def test_a_covered_plate_is_covered_or_flagged(measured, shared_data, name):
    ((plate, found),) = measured(read_scan(shared_data.parent / "cases" / "pictures" / name))
    assert found.flags or found.colony.sum() > 0.97 * plate.agar.sum()


def test_it_learns_from_nothing(example):
    rng = np.random.default_rng(0)
    batch = [
        torch.tensor(np.stack(parts))
        for parts in zip(*(window(example, rng) for _ in range(4)), strict=True)
    ]
    torch.manual_seed(0)
    model = GrowthNet()
    before = loss(model, *batch).item()
    learn(model, lambda rng: example, epochs=1, steps=12, learning_rate=2e-2)
    assert loss(model.train(), *batch).item() < 0.7 * before
