"""Every way of segmenting, scored on one day of the copper plates.

    python -m benchmarks.accuracy [--data DATA_FOLDER] [--plate-net FILE.onnx] [--full]

DATA_FOLDER holds the paper's networks, as trained by `benchmarks.train_paper` on the other day.
"""

import runpy
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import click
import cv2
import duckdb
import numpy as np
import pandas as pd

from benchmarks.train_paper import COPPER, SCORING_DAY
from swarm_assets.measuring.segmenters import PAPER_NETWORKS, find_plate_model
from swarm_assets.models.plate_net.predict import load_segmenter
from swarm_assets.plates import annotate, classical
from swarm_assets.plates.features import measure
from swarm_assets.plates.flatten import find_plates
from swarm_assets.plates.paper_inputs import colony_input, ring_input
from swarm_assets.plates.plate import Plate
from swarm_assets.plates.read import read_scan
from swarm_assets.plates.segmentation import Segmenter
from swarm_assets.store.catalogue import Catalogue
from swarm_assets.store.folder import DataFolder

SCORER = COPPER.parents[2] / "tools" / "score_plates.py"
SCORES = ("boundary_f1", "colony_dice", "area_error_median", "covered_plates_right")


def segmenters(data: str | None, plate_net: Path | None) -> dict[str, Segmenter]:
    found: dict[str, Segmenter] = {"The paper's automatic labels": annotate.segment}
    for cycle in (1, 2) if data else ():
        root = DataFolder(str(data)).mlflow
        versions = Catalogue(root).versions()
        newest = {v.name: v.label for v in versions if v.details.get("cycle") == cycle}
        model = find_plate_model(root, "+".join(newest[name] for name in PAPER_NETWORKS))
        found[f"The paper's networks, cycle {cycle}"] = model.segmenter()
    return found | {"`classical`": classical.segment, "`plate_net`": load_segmenter(plate_net)}


def score(segment: Segmenter, plates: dict[str, Plate], day: str) -> tuple[dict[str, float], float]:
    """The reference scorer's figures, and CPU seconds a plate."""
    rows, traces, seconds = [], [], []
    for name, found in plates.items():
        # A new one, so that no method is spared the unrolling by an earlier one's cache.
        plate = replace(found)
        segmentation, spent = timed(segment, plate)
        seconds.append(spent)
        features = measure(plate, segmentation)
        rows.append(
            {
                "plate_id": name,
                "file": name,
                "experiment": day,
                "status": "ok",
                "inoculum_x_px": plate.inoculum.x_px,
                "inoculum_y_px": plate.inoculum.y_px,
                "colony_area_px": features.colony_area_px,
                "coverage": features.coverage,
            }
        )
        traces += [
            {"plate_id": name, "trace": trace, "angle_deg": angle, "radius_px": radii_px[angle]}
            for trace, radii_px in features.traces_px.items()
            for angle in np.flatnonzero(np.isfinite(radii_px))
        ]
    with tempfile.TemporaryDirectory() as scratch:
        database = str(Path(scratch, "found.duckdb"))
        with duckdb.connect(database) as session:
            session.from_df(pd.DataFrame(rows)).create("plates")
            session.from_df(pd.DataFrame(traces)).create("traces")
        for table in ("plates.csv", "traces.csv"):
            reference = pd.read_csv(COPPER.with_name("copper_reference") / table, dtype=str)
            reference[reference["file"].isin(plates)].to_csv(Path(scratch, table), index=False)
        figures = runpy.run_path(str(SCORER))["score"](database, Path(scratch))
    return figures, float(np.median(seconds))


def published_size_seconds(plate: Plate) -> dict[str, float]:
    """One plate through the networks at the paper's size. Time does not depend on the weights."""
    import torch

    from swarm_assets.models.paper.pairs import as_input
    from swarm_assets.models.paper.patch_cnn import PatchClassifier, padded
    from swarm_assets.models.paper.ring_unet import RingUnet

    torch.set_num_threads(1)
    classifier, unet = PatchClassifier().eval(), RingUnet("vgg11").eval()
    colony, rings = padded(as_input(colony_input(plate))), as_input(ring_input(plate))
    with torch.no_grad():
        return {
            "Patch CNN, patch by patch": timed(classifier.patch_by_patch, colony)[1],
            "Patch CNN, whole image": timed(classifier.whole_image, colony)[1],
            "VGG-11 U-Net at 1024²": timed(unet, rings)[1],
        }


def timed(work: Callable[[Any], Any], argument: Any) -> tuple[Any, float]:
    start = time.process_time()
    return work(argument), time.process_time() - start


@click.command(help=__doc__)
@click.option("--data", type=click.Path(exists=True, file_okay=False))
@click.option("--plate-net", type=click.Path(exists=True, path_type=Path), help="Else the bundled.")
@click.option("--day", default=SCORING_DAY, show_default=True)
@click.option("--full", is_flag=True, help="Also time the paper's networks at full size.")
def main(data: str | None, plate_net: Path | None, day: str, full: bool) -> None:
    if not COPPER.is_dir():
        raise click.ClickException("This needs the real plates in ../shared/data.")
    cv2.setNumThreads(1)
    plates = {p.name: find_plates(read_scan(p))[0] for p in sorted(COPPER.glob(f"*{day}*"))}
    results = {name: score(each, plates, day) for name, each in segmenters(data, plate_net).items()}
    fastest_s = results["`plate_net`"][1]

    def row(name: str, cells: list[str], seconds: float) -> None:
        print(f"| {name} | {' | '.join(cells)} | {seconds:.2f} | {seconds / fastest_s:.1f} |")

    print(f"{len(plates)} plates of {day}\n")
    print(
        "| Method | Boundary F1 | Colony Dice | Median area error | Covered plates right"
        " | CPU seconds a plate | Times `plate_net` |\n|---|" + "---:|" * 6
    )
    for name, (figures, seconds) in results.items():
        row(name, [f"{figures[each]:.3f}" for each in SCORES], seconds)
    if full:
        parts = published_size_seconds(next(iter(plates.values())))
        one_by_one, at_once, unet = parts.values()
        row("The paper's networks at full size, patch by patch", [""] * 4, one_by_one + unet)
        row("The same, with the whole-image form", [""] * 4, at_once + unet)
        print("\n" + "; ".join(f"{name}: {seconds:.1f} s" for name, seconds in parts.items()))


if __name__ == "__main__":
    main()
