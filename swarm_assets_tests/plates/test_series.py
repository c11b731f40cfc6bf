import tracemalloc
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
import pytest

from swarm_assets.models.plate_net.predict import load_segmenter
from swarm_assets.plates.features import measure
from swarm_assets.plates.flatten import find_plates
from swarm_assets.plates.kinetics import GrowthPoint, fit_kinetics
from swarm_assets.plates.read import read_frames
from swarm_assets.plates.series import SHRANK, follow, refine
from swarm_assets.plates.simulate import Growth, Look, Schedule, draw_plate, draw_series
from swarm_assets.plates.tracking import settle
from swarm_assets_tests.plates.drawing import round_colony

LOOK = Look(dpi=100, writing=1, dust=10, uneven_light=0.02)
BARE = draw_plate(Growth(edges_cm=(), spot_radius_cm=0), LOOK)
SPOT_PX = 9
FROM_SPOT_PX = np.hypot(*(np.indices(BARE.image.shape[:2]) - np.array([180, 200])[:, None, None]))
FROM_CENTRE_PX = np.hypot(*(np.indices(BARE.image.shape[:2]) - BARE.truth.dish.x_px))
ON_AGAR = BARE.truth.dish.agar_radius_px > FROM_CENTRE_PX


def frame(front_px=0, film=0.05, *, spot=0.1, mist=0.0, gain=1.0):
    """An even film, which takes `film` of the light, out to `front_px`."""
    taken = film * (front_px > FROM_SPOT_PX) + spot * (FROM_SPOT_PX < SPOT_PX)
    taken = taken + mist * (FROM_CENTRE_PX < 130)
    light = cv2.GaussianBlur(1 - taken * ON_AGAR, (0, 0), 0.7)
    return (BARE.image * light[..., None] * gain + 0.5).astype(np.uint8)


def sees_only_the_spot(plate):
    return round_colony(plate, plate.inoculum.radius_px)


def sees_what_is_dark(plate):
    bare = np.quantile(plate.grey[plate.agar], 0.9)
    return replace(round_colony(plate, 0), colony=plate.agar & (plate.grey < 0.9 * bare))


def measured(frames, segmenter=sees_only_the_spot):
    return [measure(plate, found) for _, _, plate, found in follow(frames, segmenter)]


def radii_px(frames, segmenter=sees_only_the_spot):
    return [features.equivalent_radius_px for features in measured(frames, segmenter)]


def test_a_front_two_grey_levels_deep_is_followed_while_the_light_drifts():
    gains = [1, 0.97, 1, 0.92, 0.95]
    frames = [frame(px, 0.01, gain=g) for px, g in zip([0, 0, 40, 70, 100], gains, strict=True)]
    assert radii_px(frames) == pytest.approx([SPOT_PX, SPOT_PX, 40, 70, 100], abs=2)


@pytest.mark.parametrize("negative", [False, True])
def test_an_evenly_covered_plate_is_known_to_be_covered(negative):
    frames = [frame(spot=0), frame(), frame(60), frame(999), frame(999, gain=0.95)]
    found = measured([255 - image if negative else image for image in frames])
    assert found[0].colony_area_px == 0
    assert found[2].mean_radius_px == pytest.approx(60, abs=1)
    assert min(features.coverage for features in found[3:]) > 0.99


def test_mist_is_not_growth_whether_it_comes_first_or_later():
    frames = [frame(mist=0.05), frame(), frame(30), frame(30, mist=0.04), frame(30), frame(50)]
    assert radii_px(frames) == pytest.approx([SPOT_PX, SPOT_PX, 30, 30, 30, 50], abs=2)


def test_a_false_outline_in_the_reference_frame_does_not_stay():
    plates = [find_plates(frame(px))[0] for px in (0, 0, 0, 30)]
    outlines = [round_colony(plates[0], 80), round_colony(plates[1], 80)]
    outlines += [sees_only_the_spot(plate) for plate in plates[2:]]
    found = [measure(*pair) for pair in zip(plates, refine(plates, outlines), strict=True)]
    assert [f.equivalent_radius_px for f in found] == pytest.approx([SPOT_PX] * 3 + [30], abs=2.5)


def test_a_spot_that_ends_up_paler_than_its_colony_does_not_reverse_the_series():
    frames = [frame(), *(frame(px, 0.2, spot=-0.08) for px in (40, 60, 80))]
    assert radii_px([frames[0], *frames])[2:] == pytest.approx([40, 60, 80], abs=1)


def test_a_colony_that_shrinks_is_reported_as_it_is_and_flagged():
    frames = [frame(px, 0.2) for px in (0, 0, 50, 90, 50, 50)]
    results = [(plate, found) for _, _, plate, found in follow(frames, sees_what_is_dark)]
    radii = [measure(*result).equivalent_radius_px for result in results]
    assert radii[2:] == pytest.approx([50, 90, 50, 50], abs=2)
    assert [SHRANK in found.flags for _, found in results] == [False] * 4 + [True, False]


@pytest.mark.parametrize("fronts_px", [(50, 70, 90), (90, 70, 50), (50, 90), (50,)])
def test_a_series_may_start_late_run_backwards_or_be_short(fronts_px):
    frames = [frame(px, 0.2) for px in fronts_px]
    assert radii_px(frames, sees_what_is_dark) == pytest.approx(fronts_px, abs=2)


def test_a_dish_put_back_by_hand_each_time_is_still_followed():
    rng = np.random.default_rng(0)
    size = len(BARE.image)
    frames = []
    for front_px in (0, 0, 40, 70, 100, 999, 999):
        move = cv2.getRotationMatrix2D((size / 2, size / 2), rng.uniform(0, 360), 1)
        move[:, 2] += rng.uniform(-8, 8, 2)
        image = frame(front_px, 0.08)
        frames.append(cv2.warpAffine(image, move, (size, size), borderMode=cv2.BORDER_REPLICATE))
    found = measured(frames)
    assert [f.equivalent_radius_px for f in found[2:5]] == pytest.approx([40, 70, 100], abs=2)
    assert found[-1].coverage > 0.99


class Lazy(Sequence):
    def __init__(self, count, load):
        self.count, self.load = count, load

    def __len__(self):
        return self.count

    def __getitem__(self, index):
        return self.load(range(self.count)[index])


def test_memory_does_not_grow_with_the_number_of_frames():
    stored = [find_plates(image)[0] for image in (frame(), frame(60))]

    def peak_bytes(count):
        plates = Lazy(count, lambda i: replace(stored[i > 1], grey=stored[i > 1].grey.copy()))
        tracemalloc.start()
        settle(plates)
        refined = refine(plates, Lazy(count, lambda i: sees_only_the_spot(plates[i])))
        assert sum(1 for _ in refined) == count
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return peak

    assert peak_bytes(30) < peak_bytes(6) + 500_000


def test_lag_speed_and_period_come_back_from_simulated_scans():
    growth = Growth(waviness=0.05, fringe_cm=0.03, offset_cm=(0.3, -0.2))
    schedule = Schedule(lag_h=5.3, period_h=4.6, speed_cm_per_h=0.2, growth=growth)
    hours = np.arange(0, 27.0).tolist()
    frames = (scan.image for scan in draw_series([schedule], hours, LOOK))
    found = fit_kinetics(
        [
            GrowthPoint.of(hours[index], plate.inoculum, measure(plate, segmentation))
            for _, index, plate, segmentation in follow(frames, load_segmenter())
        ]
    )
    assert found.lag_h == pytest.approx(5.3, rel=0.05)
    assert found.period_h == pytest.approx(4.6, rel=0.05)
    assert found.speed_px_per_h / LOOK.px_per_cm == pytest.approx(0.2, rel=0.05)


def test_a_real_film_with_moved_dishes_is_followed_to_full_cover(shared_data):
    (film,) = (shared_data / "plates/timelapse").glob("*cheWumoD*")
    coverage = np.full((4, 16), np.nan)
    frames = (rgb for _, rgb in read_frames(film, range(16)))
    for position, index, plate, found in follow(frames, sees_only_the_spot):
        coverage[position - 1, index] = found.colony.sum() / plate.agar.sum()
    assert np.diff(coverage).min() > -0.03
    assert coverage[:, 0].max() == 0
    assert coverage[:, -1].min() > 0.97
