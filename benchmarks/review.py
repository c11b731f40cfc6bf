"""The review page on the copper plates: its speed with 2,000 of them, and what one stroke mends.

Run as `python -m benchmarks.review`.
"""

import csv
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import click
import numpy as np
import psutil
from scipy.ndimage import gaussian_filter1d

from benchmarks.timing import Step
from swarm_assets.errors import UserError
from swarm_assets.measuring.experiments import choose_experiment
from swarm_assets.measuring.results import PICTURES
from swarm_assets.measuring.stages import list_plates
from swarm_assets.measuring.stored import StoredPlate
from swarm_assets.measuring.views import Search, _view_key
from swarm_assets.plates.correction import in_order
from swarm_assets.plates.plate import POLAR_ANGLES, VIEW_SIZE
from swarm_assets.review.editing.drawing import Stroke, redraw_boundary
from swarm_assets.store.folder import DataFolder
from swarm_assets.store.listing import sha256_of
from swarm_assets_tests.review.browser import Reviewer, chromium, review_command

PLATES = Path(__file__).resolve().parents[2] / "shared" / "data" / "plates"
# On a laptop the scan is this wide, and the pointer reaches this far, in screen pixels.
SCAN_SCREEN_PIXELS, REACH_SCREEN_PIXELS = 472, 11
TREMOR_SCREEN_PIXELS = 3
MENDED_PX = 2
MANY_PLATES = 2000

# Times each piece of work in the page, from the key or button to the frame that shows the answer.
STOPWATCH = """
window.waits_ms = [];
let start = 0;
for (const type of ["keydown", "pointerup"]) {
  addEventListener(type, (event) => (start = event.timeStamp), true);
}
new MutationObserver(() => {
  if (document.body.ariaBusy === "true" || !start) return;
  const from = start;
  start = 0;
  requestAnimationFrame(() => waits_ms.push(performance.now() - from));
}).observe(document.body, { attributeFilter: ["aria-busy"] });
"""


def measure(folder: DataFolder, source: Path, *options: str) -> None:
    command = [sys.executable, "-m", "swarm_assets.cli", "measure", str(source), *options]
    subprocess.run([*command, "--data", str(folder.root)], check=True, capture_output=True)


def cache_entries(plate: StoredPlate) -> list[Path]:
    caches, model = plate.caches, plate.model
    entries = [
        caches.dishes.path("dishes", Search(plate.scan).key(model)),
        caches.dishes.path("views", _view_key(model, plate.sha256, 0, plate.found.dish)),
        caches.masks.path("masks", plate.model_key),
        *(caches.features.path(kind, plate.result_key) for kind in ("features", *PICTURES)),
    ]
    return [*map(Path, entries)]


def multiply(folder: DataFolder, plates: list[StoredPlate]) -> None:
    """The experiment `many`, of stand-in files that are given these plates' cached results."""
    source = folder.scans / "many"
    source.mkdir()
    rows = ["file,strain,day"]
    for number in range(MANY_PLATES):
        plate, path = plates[number % len(plates)], source / f"plate {number}.jpg"
        path.write_text(str(number))
        twin = replace(plate, scan=plate.scan._replace(sha256=sha256_of(path)))
        for entry, link in zip(cache_entries(plate), cache_entries(twin), strict=True):
            link.parent.mkdir(exist_ok=True)
            os.link(entry, link)
        rows.append(f"{path.name},strain {number % 5},day {number % 3}")
    (source / "samples.csv").write_text("\n".join(rows))
    measure(folder, source, "--model", plates[0].model.name)


def time_page(
    folder: DataFolder, count: int
) -> tuple[dict[str, list[float]], dict[str, float], float]:
    """For each kind of step, a person's waits and the server's CPU time; and its peak megabytes."""
    waits_ms, cpu_ms = defaultdict(list), {}
    with review_command(folder, "many") as (server, url), chromium() as browser:
        person = Reviewer(browser, url)
        page, typed = person.page, (f"mutant {number}" for number in range(count))
        page.evaluate(f"() => {{{STOPWATCH}}}")

        def tab(name: str) -> Callable[[], None]:
            return lambda: person.click(name, "link")

        def open_plate() -> None:
            tab("Plates")()
            page.locator("#gallery a").first.click()
            person.wait()
            person.press("b")

        # Each is what comes before the steps, if anything, and then the step.
        steps = {
            "Open the gallery": (None, tab("Plates")),
            "Open the grid": (None, tab("Conditions")),
            "Next plate": (open_plate, lambda: person.press("ArrowRight")),
            "Accept, and next plate": (None, lambda: person.press("Enter")),
            "A stroke, saved and measured": (
                None,
                lambda: person.drag("scan", [(across, 0.3) for across in (0.4, 0.5, 0.6)]),
            ),
            "A cell, saved": (tab("Conditions"), lambda: person.type(next(typed))),
        }
        process, peak_bytes = psutil.Process(server.pid), 0
        for name, (prepare, step) in steps.items():
            if prepare:
                prepare()
            used_s = sum(process.cpu_times()[:2])
            for _ in range(count):
                # A person looks for a moment, and the page uses it to fetch the next pictures.
                page.wait_for_timeout(500)
                page.evaluate("() => (waits_ms.length = 0)")
                step()
                waits_ms[name].append(page.wait_for_function("() => waits_ms.pop()").json_value())
                peak_bytes = max(peak_bytes, process.memory_info().rss)
            cpu_ms[name] = 1000 * (sum(process.cpu_times()[:2]) - used_s) / count
    return waits_ms, cpu_ms, peak_bytes / 1e6


def reference_points_px() -> dict[str, list[np.ndarray]]:
    """The model-labelled boundaries of each file, as scan points."""
    with (PLATES / "copper_reference" / "plates.csv").open(encoding="utf-8") as file:
        centres = {
            row["file"]: np.array([row["inoculum_x_px"], row["inoculum_y_px"]], float)
            for row in csv.DictReader(file)
        }
    turn = np.radians(np.arange(360))
    directions = np.column_stack([np.cos(turn), np.sin(turn)])
    boundaries = defaultdict(list)
    with (PLATES / "copper_reference" / "traces.csv").open(encoding="utf-8") as file:
        for name, trace, *radii_px in csv.reader(file):
            if trace.startswith("boundary") and all(radii_px):
                points_px = centres[name] + np.array(radii_px, float)[:, None] * directions
                boundaries[name].append(points_px)
    return boundaries


def mending_errors_px(plates: list[StoredPlate], *, snaps: bool) -> list[float]:
    """Cuts 60° from each boundary, and mends it with a smooth, shaky stroke along the reference."""
    rng, references = np.random.default_rng(0), reference_points_px()
    errors_px = []
    for stored in plates:
        plate = stored.plate()
        lines_px = in_order(np.array([plate.trace_px(each) for each in references[stored.file]]))
        px_per_screen_pixel = plate.dish.px_per_view_pixel * VIEW_SIZE / SCAN_SCREEN_PIXELS
        for index, true_px in enumerate(lines_px):
            passed = (rng.integers(POLAR_ANGLES) + np.arange(160)) % POLAR_ANGLES
            cut, spoilt_px = passed[20:-20], lines_px.copy()
            spoilt_px[index, cut] = np.nan
            tremor = gaussian_filter1d(rng.normal(size=POLAR_ANGLES), 12, mode="wrap")
            tremor_px = tremor / tremor.std() * TREMOR_SCREEN_PIXELS * px_per_screen_pixel
            hand_px = gaussian_filter1d(true_px, 12, mode="wrap") + tremor_px
            reach_px = REACH_SCREEN_PIXELS * px_per_screen_pixel
            stroke = Stroke(plate, plate.points_px(hand_px)[passed], reach_px, snaps)
            spoilt = replace(stored.segmentation(plate), boundaries_px=spoilt_px)
            try:
                mended_px = redraw_boundary(stroke, spoilt).boundaries_px
            except UserError:
                mended_px = spoilt_px
            error_px = np.abs(mended_px[index] - true_px)[cut].mean()
            is_right_line = len(mended_px) == len(lines_px) and np.isfinite(error_px)
            errors_px.append(error_px if is_right_line else np.inf)
    return errors_px


def steps(scratch: Path, quick: bool) -> Iterator[Step]:
    if not PLATES.is_dir():
        print(f"The review page is not timed: {PLATES} is missing.", file=sys.stderr)
        return
    folder = DataFolder(scratch)
    measure(folder, PLATES / "copper")
    multiply(folder, list_plates(folder, choose_experiment(folder, None)))
    cpu_ms = time_page(folder, 2 if quick else 8)[1].values()
    work = f"A review step among {MANY_PLATES:,} real plates, least; most"
    yield Step(work, (min(cpu_ms) / 1000, max(cpu_ms) / 1000))


@click.command()
@click.option("--full", is_flag=True, help="Time 20 of each step instead of 8.")
def main(full: bool) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = DataFolder(scratch)
        measure(folder, PLATES / "copper")
        plates = list_plates(folder, choose_experiment(folder, None))
        mending = {snaps: mending_errors_px(plates, snaps=snaps) for snaps in (True, False)}
        segment, plate = plates[0].model.loaded().segment, plates[0].plate()
        segment(plate)
        start_s = time.process_time()
        segment(plate)
        segment_ms = 1000 * (time.process_time() - start_s)
        multiply(folder, plates)
        waits_ms, cpu_ms, peak_mb = time_page(folder, 20 if full else 8)

    print("| Step | Median wait, ms | Slowest, ms | Server CPU, ms | CPU ÷ segmenting a plate |")
    print("|---|---|---|---|---|")
    for name, each_ms in waits_ms.items():
        waits = f"{statistics.median(each_ms):.0f} | {max(each_ms):.0f}"
        print(f"| {name} | {waits} | {cpu_ms[name]:.0f} | {cpu_ms[name] / segment_ms:.1f} |")
    print(f"\nPeak memory of the server: {peak_mb:.0f} MB.\n")
    print(f"| One stroke | Within {MENDED_PX} px | Median error, px |\n|---|---|---|")
    for snaps, errors_px in mending.items():
        mended = f"{sum(error <= MENDED_PX for error in errors_px)} of {len(errors_px)}"
        name = "Snapped" if snaps else "As drawn"
        print(f"| {name} | {mended} | {statistics.median(errors_px):.2f} |")


if __name__ == "__main__":
    main()
