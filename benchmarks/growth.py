"""How well growth_net measures other labs' plates, the home lab's, and simulated ones.

    python -m benchmarks.growth [PART ...] [--folds FOLDER]

FOLDER holds fold0.onnx to fold3.onnx, each rebuilt without that fold (see docs/model-card.md).
Without it the bundled weights are scored, on real pictures that they were trained on.
"""

import runpy
import tempfile
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import click
import cv2
import numpy as np

from benchmarks.accuracy import score
from benchmarks.timelapse import FILMS, film_row
from benchmarks.train_paper import COPPER
from swarm_assets.arrays import ByteArray
from swarm_assets.models.growth_net.predict import GrowthModel, load_model
from swarm_assets.models.growth_net.sources import listed
from swarm_assets.plates.plate import Plate
from swarm_assets.plates.read import read_scan
from swarm_assets.plates.segmentation import Segmentation
from swarm_assets.plates.simulate.scene import draw_scene
from swarm_assets.plates.tips import count_tips
from swarm_assets.report.export.shapes import colony_in_scan

MANY_LABS = COPPER.with_name("many_labs")
SCORER = COPPER.parents[2] / "tools" / "score_growth.py"
LEFT_OUT_DAYS = {"0": "20221014", "1": "20221015"}
# Training draws the seeds below this.
FRESH = 10**6
CHANGES: dict[str, Callable[[ByteArray], ByteArray]] = {
    "rotated": np.rot90,
    "mirrored": np.fliplr,
    "resized": lambda rgb: cv2.resize(rgb, None, fx=1.5, fy=1.5, interpolation=cv2.INTER_CUBIC),
    "tinted": lambda rgb: (rgb * (1, 0.85, 0.7)).astype(np.uint8),
}
Models = dict[str, GrowthModel]
Measured = list[tuple[Plate, Segmentation]]


def measured(model: GrowthModel, rgb: ByteArray) -> Measured:
    return [(plate, model.segment(plate)) for plate in model.find_plates(np.ascontiguousarray(rgb))]


def is_ok(found: Measured) -> bool:
    return bool(found) and not any(p.dish.flags or p.inoculum.flags or s.flags for p, s in found)


def area_px(found: Measured) -> float:
    return sum(s.colony.sum() * p.dish.px_per_view_pixel**2 for p, s in found)


@cache
def scorer() -> dict[str, Any]:
    return runpy.run_path(str(SCORER))


def scored_rows() -> list[dict[str, str]]:
    return [row for row in listed(MANY_LABS) if row["kind"] != "many"]


def score_masks(row: dict[str, str], plates: list[dict], masks: list[ByteArray]) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, row["file"]).parent.mkdir()
        for index, mask in enumerate(masks):
            cv2.imwrite(f"{folder}/{row['file']} {index} colony.png", mask)
        return scorer()["score"](row, plates, Path(folder), MANY_LABS)


def score_found(row: dict[str, str], found: Measured) -> Any:
    plates = [
        {
            "status": "ok" if is_ok([(p, s)]) else "review",
            "colony_count": len(s.colonies(p)) * s.countable,
            "colony_area_px": None,
        }
        for p, s in found
    ]
    return score_masks(row, plates, [colony_in_scan(*each) for each in found])


def load_folds(folds: Path | None) -> Models:
    return {fold: load_model(folds and folds / f"fold{fold}.onnx") for fold in "0123"}


def labs(models: Models) -> Iterator[str]:
    scores = [
        score_found(
            row, measured(models[row["fold"]], read_scan(MANY_LABS / "pictures" / row["file"]))
        )
        for row in scored_rows()
    ]
    yield from (f"wrong{' and ok' * s.is_ok}: {s.file}" for s in scores if not s.is_right)
    yield str(scorer()["summary"](scores))


def home(models: Models) -> Iterator[str]:
    for fold, day in LEFT_OUT_DAYS.items():
        model = models[fold]
        plates = {p.name: model.find_plates(read_scan(p))[0] for p in COPPER.glob(f"*{day}*")}
        flagged = sum(not is_ok([(plate, model.segment(plate))]) for plate in plates.values())
        yield f"{day}: {flagged} flagged; {score(model.segment, plates, day)[0]}"
    for path in sorted(FILMS.glob("*.mp4")):
        yield film_row(path, models["0"])


def steadiness(models: Models) -> Iterator[str]:
    """The change in an `ok` area when the picture changes."""
    files = [(MANY_LABS / "pictures" / row["file"], row["fold"]) for row in listed(MANY_LABS)]
    files += [(p, fold) for fold, day in LEFT_OUT_DAYS.items() for p in COPPER.glob(f"*{day}_01*")]
    changes = []
    for path, fold in files:
        rgb = read_scan(path)
        if is_ok(found := measured(models[fold], rgb)) and (before_px := area_px(found)):
            for change in CHANGES.values():
                if is_ok(found := measured(models[fold], changed := change(rgb))):
                    changes.append(abs(area_px(found) * rgb.size / changed.size / before_px - 1))
    yield (
        f"{sum(each < 0.03 for each in changes)} of {len(changes)} within 3%;"
        f" median {np.median(changes):.1%}, worst {max(changes):.1%}"
    )


def vessels(models: Models) -> Iterator[str]:
    """Right is every vessel, of its kind, with its centre and its size within 3%."""
    for layout, kind in (
        ("bed", "round"),
        ("wells", "round"),
        ("loose", "square"),
        ("loose", "round"),
    ):
        right = 0
        for seed in range(FRESH, FRESH + 40):
            scene = draw_scene(seed, 1024, layout=layout, vessel=kind)
            dishes = [plate.dish for plate in models["0"].find_plates(scene.image)]
            right += len(dishes) == len(scene.vessels) and all(
                any(
                    dish.vessel == true.kind
                    and abs(complex(*dish.centre_px) - true.centre_px) < 0.03 * true.radius_px
                    and abs(dish.outer_radius_px / true.radius_px - 1) < 0.03
                    for dish in dishes
                )
                for true in scene.vessels
            )
        yield f"{layout}, {kind}: {right} of 40"


def _dishes_of(model: GrowthModel, culture: str, most: int) -> Iterator[tuple]:
    for seed in range(FRESH, FRESH + 60):
        count = seed % most + 1
        scene = draw_scene(
            seed, 704, layout="close", vessel="round", culture=culture, colony_count=count
        )
        found = measured(model, scene.image)
        yield scene, found, [each for plate, whole in found for each in whole.colonies(plate)]


def halos(models: Models) -> Iterator[str]:
    """On a 90 mm dish, with all of the simulator's clutter."""
    results = []
    for scene, found, colonies in _dishes_of(models["0"], "halo", 4):
        mm_per_px = 45 / scene.vessels[0].radius_px
        areas_px = np.bincount(scene.colony_labels.ravel())[1:]
        true_mm = np.sort(2 * np.sqrt(areas_px / np.pi)) * mm_per_px
        if true_mm.min() >= 4.5 and true_mm.max() <= 50:
            step_mm = mm_per_px * sum(plate.dish.px_per_view_pixel for plate, _ in found)
            found_mm = (
                np.sort([2 * np.sqrt(each.mask.sum() / np.pi) for each in colonies]) * step_mm
            )
            counted = len(found_mm) == len(true_mm)
            results.append(
                (counted, counted and np.abs(found_mm - true_mm).max() < 1, is_ok(found))
            )
    counted, right, ok = np.array(results).T
    yield (
        f"Of {len(results)} dishes, {counted.sum()} counted rightly, {right.sum()} within 1 mm;"
        f" {(ok & ~right).sum()} of the {ok.sum()} that are ok are wrong"
    )


def tips(models: Models) -> Iterator[str]:
    errors = [
        abs(sum(count_tips(each.mask) for each in colonies) / true - 1)
        for scene, _, colonies in _dishes_of(models["0"], "tendrils", 1)
        if (true := scene.colonies[0].tip_count)
    ]
    close = sum(error <= 0.1 for error in errors)
    yield f"{close} of {len(errors)} within 10%; median {np.median(errors):.1%}"


PARTS = {part.__name__: part for part in (labs, home, steadiness, vessels, halos, tips)}


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice([*PARTS]))
@click.option("--folds", type=click.Path(exists=True, path_type=Path))
def main(parts: tuple[str, ...], folds: Path | None) -> None:
    cv2.setNumThreads(1)
    models = load_folds(folds)
    for part in parts or PARTS:
        print(f"## {part}", *PARTS[part](models), sep="\n", flush=True)


if __name__ == "__main__":
    main()
