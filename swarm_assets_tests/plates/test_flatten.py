import csv
import tracemalloc

import cv2
import numpy as np
import pytest

from swarm_assets.plates.dish import CUT_OFF, OVAL, find_dishes
from swarm_assets.plates.flatten import cut_plate, find_plates
from swarm_assets.plates.inoculum import DOUBTFUL, NO_SPOT, inoculum_near
from swarm_assets.plates.plate import Dish, Inoculum
from swarm_assets.plates.read import read_scan
from swarm_assets.plates.simulate import Growth, Look, draw_bed, draw_plate

SWARM = Growth(offset_cm=(0.8, -0.5), waviness=0.06, fringe_cm=0.04)
EMPTY = Growth(edges_cm=(), spot_radius_cm=0)
LOOKS = {
    "flatbed": Look(jpeg_quality=75),
    "lidded and marked": Look(lidded=True, writing=2, bubbles=4, dust=20, uneven_light=0.04),
    "red agar": Look(agar_rgb=(190, 70, 60)),
    "on black": Look(agar_rgb=(50, 60, 55), colony_rgb=(220, 220, 200), background=12, noise=2),
    "coarse": Look(dpi=70),
}


@pytest.fixture(scope="module")
def scan():
    return draw_plate(SWARM)


def centre(thing):
    return np.array([thing.x_px, thing.y_px])


@pytest.mark.parametrize("look", LOOKS.values(), ids=LOOKS)
def test_wall_agar_and_spot_are_where_they_were_drawn(look):
    drawn = draw_plate(SWARM, look, seed=3)
    (plate,) = find_plates(drawn.image)
    dish, truth, millimetre_px = plate.dish, drawn.truth, look.px_per_cm / 10
    assert dish.outer_radius_px == pytest.approx(truth.dish.outer_radius_px, rel=0.005)
    offset_px = np.hypot(*((dish.agar_x_px, dish.agar_y_px) - centre(truth.dish)))
    assert dish.agar_radius_px + offset_px < truth.dish.agar_radius_px
    assert dish.agar_radius_px > 0.97 * truth.dish.agar_radius_px
    assert centre(plate.inoculum) == pytest.approx(centre(truth.inoculum), abs=0.2 * millimetre_px)
    assert plate.inoculum.radius_px == pytest.approx(truth.inoculum.radius_px, rel=0.08)
    assert dish.flags == plate.inoculum.flags == ()


@pytest.mark.parametrize("seed", range(6))
def test_geometry_follows_any_turn_mirror_zoom_and_tint(scan, seed):
    rng = np.random.default_rng(seed)
    zoom, middle = rng.uniform(0.7, 2.5), centre(scan.truth.dish)
    move = cv2.getRotationMatrix2D(middle, rng.uniform(0, 360), zoom)
    move[0] *= (-1) ** seed
    size = round(zoom * 1.3 * len(scan.image))
    move[:, 2] = size * rng.uniform(0.42, 0.58, 2) - move[:, :2] @ middle
    moved = cv2.warpAffine(scan.image, move, (size, size), borderMode=cv2.BORDER_REPLICATE)
    (before,) = find_plates(scan.image)
    (after,) = find_plates((moved * rng.uniform(0.3, 1, 3)).astype(np.uint8))
    assert after.centre_px == pytest.approx(move @ (*before.centre_px, 1), abs=0.3 * zoom)
    assert after.dish.outer_radius_px == pytest.approx(
        zoom * before.dish.outer_radius_px, rel=0.003
    )
    assert after.dish.agar_radius_px == pytest.approx(zoom * before.dish.agar_radius_px, rel=0.01)
    assert after.inoculum.radius_px == pytest.approx(zoom * before.inoculum.radius_px, rel=0.02)


def test_a_bed_is_read_in_rows_and_its_cut_off_dishes_are_flagged():
    bed = draw_bed([SWARM, SWARM, None, SWARM, SWARM, SWARM], Look(dpi=80), shift_px=(0, -70))
    dishes = find_dishes(bed.image)
    expected = np.array([centre(truth.dish) for truth in bed.truths])
    assert np.array([centre(dish) for dish in dishes]) == pytest.approx(expected, abs=1)
    assert [dish.flags for dish in dishes] == [(CUT_OFF,)] * 2 + [()] * 3


def test_a_slanted_photograph_keeps_the_dishs_area_and_is_flagged(scan):
    (dish,) = find_dishes(cv2.resize(scan.image, None, fx=1, fy=0.9))
    radius_px = scan.truth.dish.outer_radius_px
    assert dish.outer_radius_px**2 == pytest.approx(0.9 * radius_px**2, rel=0.01)
    assert dish.agar_radius_px < 0.9 * scan.truth.dish.agar_radius_px
    assert dish.flags == (OVAL,)


def test_a_dish_on_a_round_lamp_is_found_and_a_coin_beside_it_is_not(scan):
    picture = np.full((1100, 1100, 3), 20, np.uint8)
    cv2.circle(picture, (550, 550), 520, (252, 252, 252), -1, cv2.LINE_AA)
    picture[240 : 240 + len(scan.image), 240 : 240 + len(scan.image)] = scan.image
    cv2.circle(picture, (550, 140), 75, (90, 90, 90), -1, cv2.LINE_AA)
    (dish,) = find_dishes(picture)
    assert centre(dish) == pytest.approx(centre(scan.truth.dish) + 240, abs=1)


def test_a_round_colony_is_neither_the_dish_nor_its_wall():
    look = LOOKS["on black"]
    drawn = draw_plate(Growth(edges_cm=(3.6,), film_density=0.4), look)
    (dish,) = find_dishes(drawn.image)
    assert dish.agar_radius_px == pytest.approx(drawn.truth.dish.agar_radius_px, rel=0.04)


def test_narrow_round_rings_are_not_lines_of_the_wall():
    growth = Growth(edges_cm=tuple(np.arange(0.6, 4.4, 0.25)), terrace_density=0.15, terrace_fade=0)
    drawn = draw_plate(growth, Look(agar_rgb=(200, 170, 120)))
    (dish,) = find_dishes(drawn.image)
    assert dish.agar_radius_px == pytest.approx(drawn.truth.dish.agar_radius_px, rel=0.04)


def test_a_bright_round_colony_in_a_plain_well_is_not_taken_for_a_dish_on_a_tray():
    drawn = draw_plate(Growth(edges_cm=(2.7, 3.0), film_density=0.3), LOOKS["on black"])
    picture = drawn.image.copy()
    picture[np.hypot(*(np.indices(picture.shape[:2]) - drawn.truth.dish.x_px)) > 250] = 130
    (dish,) = find_dishes(picture)
    assert dish.outer_radius_px == pytest.approx(250, abs=1)


def test_pictures_without_a_dish_give_none():
    rng = np.random.default_rng(0)
    noise = rng.integers(0, 256, (600, 800, 3), np.uint8)
    blotches = cv2.resize(noise[:12, :16], (800, 600), interpolation=cv2.INTER_CUBIC)
    page = np.full((600, 800, 3), 255, np.uint8)
    square = cv2.rectangle(page.copy(), (150, 50), (650, 550), (90, 90, 90), 8)
    notes = cv2.putText(page.copy(), "Oo 0 mM Cu", (20, 300), 0, 3, (0, 0, 0), 5)
    for picture in (noise, blotches, page, square, notes, page[:1, :1], noise[:40]):
        assert find_plates(picture) == []


@pytest.mark.parametrize("seed", range(6))
def test_an_empty_plate_has_no_inoculum(seed):
    look = Look(
        writing=2,
        bubbles=3,
        dust=15,
        scratches=3,
        damp_patch=0.04,
        uneven_light=0.02,
        jpeg_quality=70,
    )
    (plate,) = find_plates(draw_plate(EMPTY, look, seed=seed).image)
    assert (plate.inoculum.radius_px, plate.inoculum.flags) == (0, (NO_SPOT,))


def test_two_equal_spots_are_doubtful_and_a_click_chooses_between_them():
    picture = draw_plate(EMPTY).image.copy()
    for x_px in (220, 390):
        cv2.circle(picture, (x_px, 305), 15, (190, 170, 140), -1, cv2.LINE_AA)
    (plate,) = find_plates(picture)
    assert plate.inoculum.flags == (DOUBTFUL,)
    for x_px in (220, 390):
        chosen = inoculum_near(plate, np.array([x_px + 7.0, 299.0]))
        assert centre(chosen) == pytest.approx((x_px, 305), abs=0.3)
    assert inoculum_near(plate, np.array([305.0, 200.0])) is None


@pytest.mark.parametrize("radius_px", [450, 600, 800, 1300])
def test_detail_too_fine_for_the_view_averages_out(radius_px):
    stripes = np.zeros((2800, 2800, 3), np.uint8)
    stripes[:, ::2] = 200
    dish = Dish(1400, 1400, radius_px, 1400, 1400, 0.9 * radius_px)
    grey = cut_plate(stripes, dish, Inoculum(1400, 1400, 0)).grey
    assert grey.mean() == pytest.approx(100, abs=1)
    assert grey.std() < 25


def test_a_large_scan_is_never_copied(scan):
    large = cv2.resize(scan.image, (6001, 6001))
    tracemalloc.start()
    (plate,) = find_plates(large)
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak_bytes < large.nbytes / 3
    zoom = 6001 / len(scan.image)
    assert plate.centre_px == pytest.approx(zoom * (centre(scan.truth.inoculum) + 0.5), abs=zoom)


def test_every_real_centre_is_within_half_a_millimetre(shared_data):
    with (shared_data / "plates/copper_reference/plates.csv").open(encoding="utf-8") as lines:
        rows = list(csv.DictReader(lines))
    assert len(rows) == 42
    for row in rows:
        (plate,) = find_plates(read_scan(shared_data / "plates/copper" / row["file"]))
        radius_px = float(row["dish_outer_radius_px"])
        expected_px = float(row["inoculum_x_px"]), float(row["inoculum_y_px"])
        assert np.hypot(*(plate.centre_px - expected_px)) < 0.5 * radius_px / 46
        assert plate.dish.outer_radius_px == pytest.approx(radius_px, rel=0.005)
        assert plate.dish.flags == plate.inoculum.flags == ()


def test_pages_of_one_real_dish_give_one_size_and_agar_clear_of_its_sealing_film(shared_data):
    for path in (shared_data / "plates/other_labs/fingered").glob("*.tif"):
        dishes = [find_dishes(read_scan(path, page))[0] for page in range(3)]
        assert np.ptp([dish.outer_radius_px for dish in dishes]) < 2
        assert all(dish.agar_radius_px < 0.8 * dish.outer_radius_px for dish in dishes)


def test_other_labs_dishes_are_found(shared_data):
    folder = shared_data / "plates/other_labs"
    paths = [*folder.glob("*.*"), *folder.glob("fingered/*.tif")]
    counts = {path.name: len(find_dishes(read_scan(path))) for path in paths}
    assert counts.pop("plate_example.png") == 12
    assert list(counts.values()) == [1] * 6
