"""How well tips are counted, and how much of a missed colony one click takes in.

    python -m benchmarks.colonies

Tips are counted in simulated outlines. Clicks are tried on ../shared/data/plates/many_labs.
"""

import csv
from pathlib import Path

import cv2
import numpy as np

from swarm_assets.plates.dish import find_dishes
from swarm_assets.plates.flatten import cut_plate
from swarm_assets.plates.plate import VIEW_SIZE, Dish
from swarm_assets.plates.read import read_scan
from swarm_assets.plates.regions import patch_at
from swarm_assets.plates.simulate import shapes
from swarm_assets.plates.simulate.chance import Chance
from swarm_assets.plates.tips import count_tips

MANY_LABS = Path(__file__).resolve().parents[2] / "shared/data/plates/many_labs"
UNSURE = 255


def tips() -> None:
    agar = np.hypot(*(np.indices((500, 500)) - 250)) < 240
    errors = []
    for index in range(100):
        labels, (true,) = shapes.tendrils(Chance(1000 + index), agar, [250 + 250j], 120 + index)
        errors.append(abs(count_tips(labels > 0) - true) / max(true, 1))
    close = sum(error <= 0.1 for error in errors)
    print(f"Tendrils: {close} of 100 within 10%; median error {np.median(errors):.1%}")
    for kind in ("round", "lobed", "ragged"):
        masks = (
            shapes.blob(Chance(1000 + i), (300, 300), 150 + 150j, 30 + 2 * i, kind)
            for i in range(40)
        )
        print(f"{kind}: {sum(count_tips(mask) == 0 for mask in masks)} of 40 have no tips")


def dice_of_a_click(row: dict[str, str], rng: np.random.Generator) -> float | None:
    """Well inside one labelled colony, with the others known. None if there is none to try."""
    rgb = read_scan(MANY_LABS / "pictures" / row["file"])
    rimless = [Dish.whole_picture(rgb.shape[1], rgb.shape[0])]
    dishes = rimless if row["vessel"] == "none" else find_dishes(rgb)
    if len(dishes) != int(row["dishes"]):
        return None
    plate = cut_plate(rgb, dishes[0])
    path = (MANY_LABS / "labels" / row["file"]).with_suffix(".png")
    places = plate.dish.to_scan(np.dstack(np.indices((VIEW_SIZE, VIEW_SIZE))[::-1]))
    labels = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
    labels = cv2.remap(labels, places.astype(np.float32), None, cv2.INTER_NEAREST) * plate.agar
    large = np.flatnonzero(np.bincount(labels.ravel())[1:UNSURE] > 30) + 1
    if not large.size:
        return None
    colony = labels == rng.choice(large)
    depth = cv2.distanceTransform(colony.astype(np.uint8), cv2.DIST_L2, 3)
    pixel = tuple(rng.choice(np.argwhere(depth >= depth.max() / 2)))
    patch = patch_at(plate, pixel, plate.agar & (colony | np.isin(labels, (0, UNSURE))))
    if patch is None:
        return 0.0
    return 2 * (patch & colony).sum() / ((patch & (labels != UNSURE)).sum() + colony.sum())


def clicks() -> None:
    rows = [*csv.DictReader((MANY_LABS / "pictures.csv").read_text().splitlines())]
    for name, folds in (("used in development", "01"), ("other labs", "23")):
        rng = np.random.default_rng(0)
        chosen = (row for row in rows if row["kind"] != "many" and row["fold"] in folds)
        dice = [each for row in chosen if (each := dice_of_a_click(row, rng)) is not None]
        good = sum(each > 0.85 for each in dice)
        print(f"Clicks, {name}: {good} of {len(dice)} over Dice 0.85; median {np.median(dice):.2f}")


if __name__ == "__main__":
    tips()
    if MANY_LABS.is_dir():
        clicks()
