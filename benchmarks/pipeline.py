"""`swarm measure` on simulated scans: its time, and how that and its memory grow with size."""

import os
import shutil
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import tifffile

from benchmarks.timing import Command, Cost, swarm
from swarm_assets.arrays import ByteArray
from swarm_assets.measuring import tables
from swarm_assets.measuring.experiments import load_experiment
from swarm_assets.measuring.results import PICTURES
from swarm_assets.measuring.stages.dishes import find_dishes
from swarm_assets.measuring.stages.scans import list_inputs
from swarm_assets.measuring.views import Search
from swarm_assets.plates.simulate import Growth, Look, draw_bed, draw_plate
from swarm_assets.store.cache import Cache
from swarm_assets.store.database import publishing
from swarm_assets.store.folder import DataFolder
from swarm_assets.store.workers import Pool

DISTINCT_PICTURES = 5


def measure(data: Path, source: Path, workers: int = 2) -> Cost:
    return swarm("measure", source, "--dish-mm", 90, "--workers", workers, "--data", data)


def growth(number: int) -> Growth:
    edges_cm = tuple(0.3 + (0.55 + 0.03 * number) * ring for ring in range(1, 6))
    return Growth(edges_cm=edges_cm, waviness=0.03, lopsidedness=0.05)


@cache
def drawn_plates(size_px: int) -> list[ByteArray]:
    drawn = (draw_plate(growth(n), Look(dpi=200), seed=n) for n in range(DISTINCT_PICTURES))
    return [cv2.resize(scan.image, (size_px, size_px)) for scan in drawn]


def encoded(rgb: ByteArray, suffix: str = ".jpg") -> bytes:
    """A TIFF is uncompressed, as scanners write it."""
    option = (cv2.IMWRITE_TIFF_COMPRESSION, 1) if suffix == ".tif" else ()
    return cv2.imencode(suffix, rgb[..., ::-1], option)[1].tobytes()


def jpegs(size_px: int) -> list[bytes]:
    return [encoded(plate) for plate in drawn_plates(size_px)]


def save_scans(source: Path, pictures: list[bytes], numbers: range, suffix: str = ".jpg") -> Path:
    """Bytes after its end, an empty box to HEIC, make each file a different one to the cache."""
    source.mkdir(parents=True, exist_ok=True)
    for number in numbers:
        path = source / f"{number:05}{suffix}"
        path.write_bytes(pictures[number % len(pictures)] + b"\0\0\0\x10free%08d" % number)
        os.utime(path, (1e9, 1e9))
    return source


def scans(scratch: Path, quick: bool) -> Iterator[Command]:
    first = save_scans(scratch / "first", jpegs(1500), range(1))
    starts = sorted(measure(scratch / f"cold {n}", first) for n in range(1 if quick else 5))
    yield Command("One 1500² scan, in a new data folder", starts[len(starts) // 2])
    count = 20 if quick else 200
    many = save_scans(scratch / "many", jpegs(1500), range(count))
    one, two = (measure(scratch / str(workers), many, workers) for workers in (1, 2))
    yield Command(f"{count} scans", two, f"one worker takes {one.wall_s / two.wall_s:.2f}×")


def film(scratch: Path, quick: bool) -> Iterator[Command]:
    costs, counts = [], (3, 30) if quick else (20, 200)
    for count in counts:
        source = scratch / f"film {count}"
        source.mkdir()
        with tifffile.TiffWriter(source / "film.tif") as stack:
            for frame in range(count):
                colony = Growth(edges_cm=(0.4 + 3 * frame / count,))
                stack.write(draw_bed([colony], Look(dpi=120), columns=1, frame=frame).image)
        costs.append(measure(scratch / f"data {count}", source))
    ratio = f"{costs[1].wall_s / costs[0].wall_s:.1f}× the time of {counts[0]}"
    yield Command(f"A film of {counts[1]} frames", costs[1], ratio)


def bed(scratch: Path, quick: bool) -> Iterator[Command]:
    dpi = 300 if quick else 1200
    drawn = draw_bed([growth(number) for number in range(6)], Look(dpi=150)).image
    a4 = cv2.resize(drawn, (round(8.27 * dpi), round(8.27 * dpi * len(drawn) / drawn.shape[1])))
    source = scratch / "bed"
    source.mkdir()
    tifffile.imwrite(source / "bed.tif", a4 * np.uint16(257), photometric="rgb")
    yield Command(f"An A4 bed at {dpi} dpi", measure(scratch / "data", source))


def large(scratch: Path, quick: bool) -> Iterator[Command]:
    counts = (20, 400) if quick else (200, 10_000)
    source = save_scans(scratch / "large", jpegs(500), range(DISTINCT_PICTURES))
    measure(scratch / "measured", source)
    costs = []
    for count in counts:
        folder = DataFolder(shutil.copytree(scratch / "measured", scratch / f"data {count}"))
        save_scans(source, jpegs(500), range(count))
        copy_results(folder)
        costs.append(measure(folder.root, source))
    ratio = f"{costs[1].peak_mb / costs[0].peak_mb:.2f}× the memory of {counts[0]}"
    yield Command(f"Publishing {count:,} plates", costs[1], ratio)
    save_scans(source, jpegs(1500), range(count, count + 1))
    yield Command(f"One new scan among {count:,}", measure(folder.root, source))
    with publishing(folder) as database:
        for table in tables.BY_PLATE:
            other = ", $1 AS experiment" if table is tables.PLATES else ""
            for copy in range(9):
                database.session.execute(
                    f"INSERT INTO {table.name} SELECT * REPLACE ($1 || plate_id AS plate_id{other})"
                    f" FROM {table.name} WHERE plate_id LIKE 'large/%'",
                    [f"copy {copy}"],
                )
    save_scans(source, jpegs(1500), range(count + 1, count + 2))
    yield Command(f"The same, with {10 * count:,} in the database", measure(folder.root, source))


def copy_results(folder: DataFolder) -> None:
    """Give each file cache entries of its own, from the first file with its picture."""
    inputs = list_inputs(folder, load_experiment(folder, "large"))
    caches = inputs.caches

    def copy(cache: Cache, kind: str, keys: list[str]) -> None:
        for number, key in enumerate(keys[DISTINCT_PICTURES:]):
            target = Path(cache.path(kind, key))
            target.parent.mkdir(exist_ok=True)
            target.hardlink_to(cache.path(kind, keys[number % DISTINCT_PICTURES]))

    copy(caches.dishes, "dishes", [Search(s).key(inputs.model) for s in inputs.listing.scans])
    plates = [plate for (plate,) in find_dishes(inputs, Pool(0)).tracks]
    copy(caches.masks, "masks", [plate.model_key for plate in plates])
    for kind in ("features", *PICTURES):
        copy(caches.features, kind, [plate.result_key for plate in plates])
