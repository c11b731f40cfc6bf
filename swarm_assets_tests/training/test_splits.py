from collections import Counter
from types import SimpleNamespace

import cv2
import numpy as np

from swarm_assets.plates.flatten import find_plates
from swarm_assets.plates.simulate import draw_plate
from swarm_assets.training.examples import Dataset, Example
from swarm_assets.training.splits import (
    Identity,
    assign_splits,
    find_leaks,
    likeness,
    physical_plates,
)


def picture(number, *more_keys):
    return Identity((f"scan {number}", *more_keys), np.random.default_rng(number).bytes(128).hex())


def test_a_hundred_plates_split_80_10_10(folder):
    splits = assign_splits(folder, [picture(number) for number in range(100)])
    assert Counter(splits.names) == {"training": 80, "validation": 10, "test": 10}


def test_plates_keep_their_split_as_more_are_added(folder):
    earlier = []
    for count in (1, 3, 8, 30, 100):
        names = assign_splits(folder, [picture(number) for number in range(count)]).names
        assert names[: len(earlier)] == earlier
        assert ("training" in names, "test" in names) == (True, count > 1)
        earlier = names


def test_later_frames_and_copies_join_their_plate(folder):
    first = [picture(number, f"dish {number}") for number in range(12)]
    names = assign_splits(folder, first).names
    frames = [picture(100 + number, f"dish {number}") for number in range(12)]
    copies = [Identity((f"copy {n}",), each.likeness) for n, each in enumerate(first)]
    assert assign_splits(folder, frames).names == names
    assert assign_splits(folder, copies).names == names


def test_scans_found_to_be_one_series_leave_the_test_set(folder):
    names = assign_splits(folder, [picture(number) for number in range(12)]).names
    pair = sorted([names.index("test"), names.index("training")])
    series = [picture(number, *["dish"] * (number in pair)) for number in range(12)]
    assert find_leaks(series, names) == pair

    mended = assign_splits(folder, series)
    assert mended.moved == pair
    assert {mended.names[index] for index in pair} == {"training"}
    assert find_leaks(series, mended.names) == assign_splits(folder, series).moved == []


def test_an_experiment_left_out_takes_its_dishes_from_the_other_splits():
    monday, tuesday = (
        [Example(SimpleNamespace(experiment=day), plate) for plate in plates]
        for day, plates in (("monday", (0, 1, 2, 3)), ("tuesday", (0, 4)))
    )
    usual = Dataset([*monday[:2], tuesday[0]], [monday[2]], [monday[3], tuesday[1]], [], [])
    assert usual.testing_on("tuesday").by_split == {
        "training": [monday[1]],
        "validation": monday[2:],
        "test": tuesday,
    }


def test_a_scan_saved_again_is_the_same_plate_and_a_replicate_is_not():
    original, replicate = draw_plate(seed=1).image, draw_plate(seed=2).image
    smaller = cv2.resize(original, None, fx=0.8, fy=0.8, interpolation=cv2.INTER_AREA)
    copy = cv2.imdecode(cv2.imencode(".jpg", smaller)[1], cv2.IMREAD_COLOR)
    plates = physical_plates(
        [
            Identity((str(number),), likeness(find_plates(image)[0]))
            for number, image in enumerate([original, copy, replicate])
        ]
    )
    assert plates[0] == plates[1] != plates[2]
