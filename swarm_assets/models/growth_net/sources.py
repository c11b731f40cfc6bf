"""The real pictures that the bundled weights learn from. No person drew the labels made here."""

import csv
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from swarm_assets.arrays import Array, BoolArray, ByteArray
from swarm_assets.models.growth_net.examples import Mark, has, marked
from swarm_assets.models.growth_net.predict import GrowthModel
from swarm_assets.models.growth_net.real_examples import Labelled, vessel_marks
from swarm_assets.models.plate_net.predict import load_segmenter
from swarm_assets.plates import classical
from swarm_assets.plates.dish import find_dishes
from swarm_assets.plates.flatten import find_plates
from swarm_assets.plates.plate import VIEW_SIZE, Dish, Plate
from swarm_assets.plates.read import open_picture, read_scan
from swarm_assets.plates.segmentation import Segmentation
from swarm_assets.plates.series import follow
from swarm_assets.plates.square import Square

NO_LICENCE = "none stated"
_UNSURE = 255
# The finder of walls keeps this far clear of them.
_AGAR_MARGIN = 1.018
_FRAMES_APART = 2
_COVERED = 0.95


def listed(folder: Path) -> list[dict[str, str]]:
    """The rows of a labelled set: a folder with `pictures.csv`, `pictures/` and `labels/`."""
    with (folder / "pictures.csv").open(encoding="utf-8") as listing:
        return list(csv.DictReader(listing))


def labelled_picture(folder: Path, row: dict[str, str], finder: GrowthModel) -> Labelled:
    """Its vessels are taught where `finder`, or else the finder of walls, sees those listed."""
    rgb = read_scan(folder / "pictures" / row["file"])
    shape = rgb.shape[:2]
    colonies = np.full(shape, _UNSURE, np.uint8)
    if row["kind"] != "many":
        label_path = (folder / "labels" / row["file"]).with_suffix(".png")
        colonies = np.asarray(cv2.imread(str(label_path), cv2.IMREAD_UNCHANGED), np.uint8)
    known = colonies != _UNSURE
    masks: dict[Mark, BoolArray | bool] = {
        Mark.SEEN: True,
        Mark.GROWTH_KNOWN | Mark.TERRACES_KNOWN: known,
        # A streak has no core, and where no count is listed some colonies share a number.
        Mark.SPLIT_KNOWN: known & bool(row["colonies"]) & _is_compact(colonies * known),
    }
    whole = Dish.whole_picture(*shape[::-1])
    guesses = [
        [whole],
        [p.dish for p in finder.find_plates(rgb)],
        [*map(_to_the_wall, find_dishes(rgb))],
    ]
    if row["vessel"] == "well":
        guesses = [
            [replace(dish, vessel="well") for dish in each if dish.is_round] for each in guesses
        ]
    kinds = [row["vessel"]] * int(row["dishes"])
    dishes = next((each for each in guesses if [dish.vessel for dish in each] == kinds), [])
    marks = marked(masks, shape) | (vessel_marks(dishes, shape) if dishes else 0)
    squares = [Square.about(dish, VIEW_SIZE * dish.px_per_view_pixel) for dish in (whole, *dishes)]
    return Labelled(rgb, colonies * known, marks, squares)


def _is_compact(colonies: ByteArray) -> bool:
    _, _, width, height = cv2.boundingRect(colonies)
    return colonies.max() != 1 or max(width, height) < 2 * min(width, height)


def swarm_pictures(path: Path) -> Iterator[Labelled]:
    """A scan or a film of single swarms in round dishes, labelled by the polar segmenters."""
    segment = load_segmenter()
    with open_picture(path) as picture:
        frames = [rgb for _, rgb in picture.frames()]
    if len(frames) == 1:
        for plate in find_plates(frames[0]):
            found = classical.segment(plate)
            # Texture is trusted for the faint fringe, but a wide dispute teaches nothing.
            disputed = (found.colony ^ segment(plate).colony).view(np.uint8)
            yield _swarm(
                plate, found, cv2.morphologyEx(disputed, cv2.MORPH_OPEN, np.ones((21, 21))) > 0
            )
        return
    dishes: list[list[Dish]] = [[] for _ in frames]
    for position, frame, plate, found in follow(frames, segment):
        dishes[frame].append(_to_the_wall(plate.dish))
        if (position + frame) % _FRAMES_APART == 0:
            # Teaching a front that only other frames show would make the network invent one.
            is_covered = found.colony.sum() > _COVERED * plate.agar.sum()
            yield _swarm(plate, found, (found.colony ^ segment(plate).colony) & (not is_covered))
    for rgb, bed in list(zip(frames, dishes, strict=True))[:: 2 * _FRAMES_APART]:
        shape = rgb.shape[:2]
        whole = Square.about(Dish.whole_picture(*shape[::-1]), max(shape))
        squares = [whole, *(Square.about(dish, VIEW_SIZE * dish.px_per_view_pixel) for dish in bed)]
        yield Labelled(
            rgb, np.zeros(shape, np.uint8), vessel_marks(bed, shape) | np.uint16(Mark.SEEN), squares
        )


def _swarm(plate: Plate, found: Segmentation, disputed: BoolArray) -> Labelled:
    view, dish = Labelled.of_plate(plate, found), _to_the_wall(plate.dish)
    x, y, agar_x, agar_y = (
        dish.to_view(np.array([dish.centre_px, dish.agar_centre_px])).ravel().tolist()
    )
    step_px = dish.px_per_view_pixel
    in_view = Dish(
        x, y, dish.outer_radius_px / step_px, agar_x, agar_y, dish.agar_radius_px / step_px
    )
    vessel = vessel_marks([in_view], found.colony.shape)
    carried: Array = cv2.dilate(view.colonies, np.ones((17, 17))) * (
        has(vessel, Mark.AGAR) & ~plate.agar
    )
    known: Array = marked({Mark.GROWTH_KNOWN: True}, vessel.shape)
    marks = ((view.marks | vessel | known) & ~(known * disputed)) * has(view.marks, Mark.SEEN)
    if not len(found.boundaries_px):
        # Its rings may be too faint to trace, rather than absent.
        marks &= ~np.uint16(Mark.TERRACES_KNOWN)
    return replace(view, colonies=view.colonies | carried, marks=marks)


def _to_the_wall(dish: Dish) -> Dish:
    return replace(
        dish, agar_radius_px=min(_AGAR_MARGIN * dish.agar_radius_px, dish.outer_radius_px)
    )
