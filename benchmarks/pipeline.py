"""Measuring through the real command, on simulated scans: time, growth with size, peak memory.

Run as `python -m benchmarks.pipeline`. `--full` uses the sizes that the targets are stated for.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import click
import cv2
import numpy as np
import psutil
import tifffile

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

DISH = ("--dish-mm", "90")
DISTINCT_PICTURES = 5


class Cost(NamedTuple):
    """`peak_mb` is that of the largest process."""

    wall_s: float
    cpu_s: float
    peak_mb: float


Row = tuple[str, Cost, str]


def swarm(*arguments: object) -> Cost:
    before, start, peak_bytes = os.times(), time.perf_counter(), 0
    command = [sys.executable, "-m", "swarm_assets.cli", *map(str, arguments)]
    with psutil.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children()]
                peak_bytes = max(peak_bytes, *(each.memory_info().rss for each in family))
            time.sleep(0.02)
    if process.returncode:
        raise click.ClickException(f"{' '.join(command)} failed")
    after = os.times()
    cpu_s = sum(after[2:4]) - sum(before[2:4])
    return Cost(time.perf_counter() - start, cpu_s, peak_bytes / 1e6)


def measure(folder: DataFolder, source: Path, workers: int = 2) -> Cost:
    return swarm("measure", source, *DISH, "--workers", workers, "--data", folder.root)


def growth(number: int) -> Growth:
    edges_cm = tuple(0.3 + (0.55 + 0.03 * number) * ring for ring in range(1, 6))
    return Growth(edges_cm=edges_cm, waviness=0.03, lopsidedness=0.05)


def save_scans(source: Path, pictures: list[bytes], numbers: range) -> Path:
    """Bytes after the end of a JPEG make each file a different one to the cache."""
    source.mkdir(parents=True, exist_ok=True)
    for number in numbers:
        path = source / f"{number:05}.jpg"
        path.write_bytes(pictures[number % len(pictures)] + str(number).encode())
        os.utime(path, (1e9, 1e9))
    return source


def jpegs(size_px: int) -> list[bytes]:
    scans = (draw_plate(growth(n), Look(dpi=200), seed=n) for n in range(DISTINCT_PICTURES))
    sized = (cv2.resize(scan.image[..., ::-1], (size_px, size_px)) for scan in scans)
    return [cv2.imencode(".jpg", picture)[1].tobytes() for picture in sized]


def unet_pass_s() -> float:
    import torch

    from swarm_assets.models.paper.ring_unet import RingUnet

    torch.set_num_threads(1)
    network = RingUnet("vgg11").eval()
    with torch.inference_mode():
        start = time.process_time()
        network(torch.rand(1, 1, 1024, 1024))
    return time.process_time() - start


def plates(scratch: Path, full: bool) -> Iterator[Row]:
    pictures, count = jpegs(1500), 200 if full else 40
    few = save_scans(scratch / "few", pictures, range(count // 10))
    many = save_scans(scratch / "many", pictures, range(count))
    first = save_scans(scratch / "first", pictures, range(1))
    yield "`swarm --help`", swarm("--help"), "target 0.3 s"
    folder = DataFolder(scratch / "cold")
    yield "One 1500² scan, new data folder", measure(folder, first), "target 4 s"
    query = ("sql", "select avg(colony_area_cm2) from plates", "--data", folder.root)
    yield "`swarm sql`", swarm(*query), "target 0.6 s"
    small = measure(DataFolder(scratch / "small"), few, workers=1)
    yield f"{count // 10} scans, one worker", small, ""
    one = measure(DataFolder(scratch / "one"), many, workers=1)
    each_s, unet_s = (one.cpu_s - small.cpu_s) / (0.9 * count), unet_pass_s()
    remark = (
        f"{one.wall_s / small.wall_s:.1f} times as long; {each_s:.3f} CPU s a further scan, 1/"
        f"{unet_s / each_s:.0f} of a VGG-11 U-Net pass ({unet_s:.1f} s); target 1/30"
    )
    yield f"{count} scans, one worker", one, remark
    two = measure(DataFolder(scratch / "two"), many)
    remark = f"{one.wall_s / two.wall_s:.2f} times faster; target 1.7 at 200 scans"
    yield f"{count} scans, two workers", two, remark


def frames(scratch: Path, full: bool) -> Iterator[Row]:
    costs = []
    for count in (20, 200) if full else (3, 30):
        source = scratch / f"film{count}"
        source.mkdir()
        with tifffile.TiffWriter(source / "film.tif") as stack:
            for frame in range(count):
                colony = Growth(edges_cm=(0.4 + 3 * frame / count,))
                stack.write(draw_bed([colony], Look(dpi=120), columns=1, frame=frame).image)
        costs.append(measure(DataFolder(scratch / f"data{count}"), source))
        remark = f"{costs[-1].wall_s / costs[0].wall_s:.1f} times as long" * (len(costs) > 1)
        yield f"A stack of {count} frames", costs[-1], remark


def bed(scratch: Path, full: bool) -> Iterator[Row]:
    dpi = 1200 if full else 400
    drawn = draw_bed([growth(number) for number in range(6)], Look(dpi=150)).image
    a4 = cv2.resize(drawn, (round(8.27 * dpi), round(8.27 * dpi * len(drawn) / drawn.shape[1])))
    source = scratch / "bed"
    source.mkdir()
    tifffile.imwrite(source / "bed.tif", a4 * np.uint16(257), photometric="rgb")
    cost = measure(DataFolder(scratch / "data"), source)
    yield f"Six dishes on an A4 bed, {dpi} dpi, 16 bit", cost, "target 3,000 MB at 1200 dpi"


def large(scratch: Path, full: bool) -> Iterator[Row]:
    count, folder, pictures = 10_000 if full else 500, DataFolder(scratch / "data"), jpegs(500)
    source = save_scans(scratch / "large", pictures, range(DISTINCT_PICTURES))
    measure(folder, source)
    save_scans(source, pictures, range(DISTINCT_PICTURES, count))
    copy_results(folder)
    yield f"Publishing {count:,} plates from the cache", measure(folder, source), ""
    save_scans(source, jpegs(1500), range(count, count + 1))
    yield f"One new scan among {count:,}", measure(folder, source), "target 10 s at 10,000"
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
    remark = f"database of {folder.database.stat().st_size / 1e6:,.0f} MB; target 20 s at 100,000"
    yield f"The same, {10 * count:,} plates in the database", measure(folder, source), remark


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


PARTS = {part.__name__: part for part in (plates, frames, bed, large)}


@click.command()
@click.option("--full", is_flag=True, help="The targets' own sizes: ten minutes, and 5 GB of disk.")
@click.option("--only", type=click.Choice(list(PARTS)), multiple=True)
def main(full: bool, only: tuple[str, ...]) -> None:
    click.echo("| Work | Wall s | CPU s | Peak MB | |\n|---|--:|--:|--:|---|")
    for name in only or PARTS:
        with tempfile.TemporaryDirectory() as scratch:
            for work, cost, remark in PARTS[name](Path(scratch), full):
                figures = f"{cost.wall_s:.2f} | {cost.cpu_s:.2f} | {cost.peak_mb:,.0f}"
                click.echo(f"| {work} | {figures} | {remark} |")


if __name__ == "__main__":
    main()
