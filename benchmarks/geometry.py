"""CPU time and memory of finding plates, measuring them and following a series.

    python -m benchmarks.geometry [--full | --accuracy]

`--full` adds a 140-megapixel scanner bed. `--accuracy` scores the geometry of 150 random plates
instead. All pictures are simulated.
"""

import argparse
import time
import tracemalloc
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import cv2
import numpy as np

from swarm_assets.arrays import ByteArray
from swarm_assets.plates.features import measure
from swarm_assets.plates.flatten import find_plates
from swarm_assets.plates.plate import Plate
from swarm_assets.plates.quantities import values_of
from swarm_assets.plates.segmentation import Segmentation
from swarm_assets.plates.series import refine
from swarm_assets.plates.simulate import Growth, Look, Schedule, draw_bed, draw_plate, draw_series
from swarm_assets.plates.simulate.variety import random_plate
from swarm_assets.plates.tracking import settle

SWARM = Growth(waviness=0.06, fringe_cm=0.04)


def cost(work: Callable[[], object], repeats: int) -> tuple[float, float]:
    """The least CPU milliseconds of several runs, and peak megabytes of arrays in another."""
    times_ms = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times_ms.append(1000 * (time.process_time() - start))
    tracemalloc.start()
    work()
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return min(times_ms), peak_bytes / 1e6


def enlarged(image: ByteArray, megapixels: float) -> ByteArray:
    zoom = (megapixels * 1e6 / (image.size / 3)) ** 0.5
    return cv2.resize(image, None, fx=zoom, fy=zoom).astype("uint8", copy=False)


def follow_stored(plates: list[Plate], segmentations: list[Segmentation]) -> None:
    settle(plates)
    for _ in refine(plates, segmentations):
        pass


def series_work(frames: int) -> Callable[[], None]:
    scans = draw_series(
        [Schedule(growth=SWARM)], [30 * i / frames for i in range(frames)], Look(100)
    )
    found = [(find_plates(scan.image)[0], scan.truth) for scan in scans]
    settled = settle([plate for plate, _ in found])
    plates = [
        replace(plate, dish=dish, inoculum=inoculum)
        for (plate, _), (dish, inoculum) in zip(found, settled, strict=True)
    ]
    truths = [truth.segmentation(plate) for plate, (_, truth) in zip(plates, found, strict=True)]
    return partial(follow_stored, plates, truths)


def print_accuracy() -> None:
    radius_errors, spots = [], Counter[str]()
    for seed in range(2000, 2150):
        growth, look = random_plate(np.random.default_rng(seed))
        scan = draw_plate(growth, replace(look, dpi=min(look.dpi, 200)), seed=seed)
        (plate,) = find_plates(scan.image)
        truth, found = scan.truth, plate.inoculum
        radius_errors.append(abs(plate.dish.outer_radius_px / truth.dish.outer_radius_px - 1))
        miss_px = np.hypot(found.x_px - truth.inoculum.x_px, found.y_px - truth.inoculum.y_px)
        if not truth.inoculum.radius_px:
            spots["No spot drawn, " + ("one found" if found.radius_px else "none found")] += 1
        elif found.radius_px and miss_px <= 0.05 * truth.px_per_cm:
            spots["Spot found within 0.5 mm"] += 1
        else:
            spots["Spot missed, " + ("flagged" if found.flags else "not flagged")] += 1
    print(f"| Outcome | Plates |\n|---|--:|\n| Worst outer radius | {max(radius_errors):.2%} |")
    for outcome, count in spots.most_common():
        print(f"| {outcome} | {count} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--full", action="store_true")
    parser.add_argument("--accuracy", action="store_true")
    options = parser.parse_args()
    if options.accuracy:
        print_accuracy()
        return
    cv2.setNumThreads(1)

    scan = draw_plate(SWARM, Look(dpi=392))
    _, jpeg = cv2.imencode(".jpg", scan.image)
    (plate,) = find_plates(scan.image)
    truth = scan.truth.segmentation(plate)
    bed = draw_bed([SWARM] * 6, Look(dpi=100)).image
    steps: dict[str, tuple[Callable[[], object], int]] = {
        "Decode a 1500² JPEG, for comparison": (partial(cv2.imdecode, jpeg, cv2.IMREAD_COLOR), 9),
        "Find the plate in it": (partial(find_plates, scan.image), 9),
        "Measure its features": (lambda: values_of(measure(replace(plate), truth)), 9),
    }
    for megapixels in (15, 140) if options.full else (15,):
        work = partial(find_plates, enlarged(bed, megapixels))
        steps[f"Find six plates in {megapixels} megapixels"] = (work, 2)
    for frames in (15, 60):
        steps[f"Follow one dish through {frames} frames"] = (series_work(frames), 1)

    costs = {name: cost(work, repeats) for name, (work, repeats) in steps.items()}
    decode_ms, _ = next(iter(costs.values()))
    print("| Step | CPU ms | × decoding | Peak MB, besides the input |\n|---|--:|--:|--:|")
    for name, (cpu_ms, peak_mb) in costs.items():
        print(f"| {name} | {cpu_ms:.0f} | {cpu_ms / decode_ms:.1f} | {peak_mb:.0f} |")


if __name__ == "__main__":
    main()
