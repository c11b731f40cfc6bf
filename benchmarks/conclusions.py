"""Conditions, comparisons, the report and exports, at 100 and 1,000 plates (--full: 10,000).

Run as `python -m benchmarks.conclusions`. Four simulated plates are measured, and their rows
copied under other names. Each step runs in a fresh process, after its imports, but for
Matplotlib's: only the first report pays for that.
"""

import multiprocessing
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import click
import psutil

from swarm_assets.compare.request import Request, save_request
from swarm_assets.compare.table import update_comparisons
from swarm_assets.measuring.experiments import Experiment, load_experiment
from swarm_assets.measuring.samples import update_samples
from swarm_assets.report.export.tables import write_tables, write_xlsx
from swarm_assets.report.page import report_path, write_report
from swarm_assets.store.database import select
from swarm_assets.store.folder import DataFolder
from swarm_assets_tests.compare.studies import multiply
from swarm_assets_tests.review.browser import chromium
from swarm_assets_tests.scanned import OPTIONS, save_scans

STEPS: dict[str, Callable[[DataFolder, Experiment], object]] = {
    "Sheet to `samples`": update_samples,
    "Dose comparison": update_comparisons,
    "Report, first time": write_report,
    "Report, again": write_report,
    "Export CSV": lambda folder, lab: write_tables(folder, lab.id, folder.root, "csv"),
    "Export Excel": lambda folder, lab: write_xlsx(folder, lab.id, folder.root / "lab.xlsx"),
}


def run_step(step: str, folder: DataFolder) -> tuple[float, float]:
    """CPU seconds, and the process's peak memory in MB."""
    import pandas  # noqa: F401
    import scipy.special  # noqa: F401

    start = time.process_time()
    STEPS[step](folder, load_experiment(folder, "lab"))
    seconds = time.process_time() - start
    if sys.platform == "win32":
        return seconds, psutil.Process().memory_info().peak_wset / 1e6
    import resource

    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return seconds, peak / (1e6 if sys.platform == "darwin" else 1e3)


def enlarged(small: DataFolder, plates: int) -> DataFolder:
    folder = DataFolder(shutil.copytree(small.root, small.root.with_name(str(plates))))
    multiply(folder, plates // 4)
    rows = [
        f"{row['file']},strain {n % 2},{n // 2 % 4 * 10} mM,2024-01-0{1 + n // 8 % 3}\n"
        for n, row in enumerate(select(folder, "plates", "file"))
    ]
    sheet = folder.scans / "lab" / "samples.csv"
    sheet.write_text("file,strain,dose,day\n" + "".join(rows), encoding="utf-8")
    save_request(folder, "lab", Request("dose", ("strain",)), alone=True)
    return folder


def opening_s(report: Path) -> float:
    with chromium() as browser:
        page = browser.new_page()
        page.goto(report.as_uri())
        return page.evaluate("performance.getEntriesByType('navigation')[0].loadEventStart") / 1000


@click.command()
@click.option("--full", is_flag=True, help="Compare 1,000 plates with 10,000.")
def main(full: bool) -> None:
    sizes = (1000, 10_000) if full else (100, 1000)
    spawn = multiprocessing.get_context("spawn")
    with (
        tempfile.TemporaryDirectory() as scratch,
        ProcessPoolExecutor(1, spawn, max_tasks_per_child=1) as fresh,
    ):
        small = DataFolder(Path(scratch, "small"))
        command = [sys.executable, "-m", "swarm_assets.cli", "measure", "--data", str(small.root)]
        source = save_scans(small.scans / "lab", 4)
        subprocess.run([*command, str(source), *OPTIONS], check=True, stdout=subprocess.DEVNULL)
        folders = [enlarged(small, plates) for plates in sizes]
        print(
            f"| Step (CPU time) | {sizes[0]:,} plates | {sizes[1]:,} plates | Ratio | Peak memory |"
        )
        print("|---|---|---|---|---|")
        for step in STEPS:
            (few, _), (many, peak) = (fresh.submit(run_step, step, f).result() for f in folders)
            print(f"| {step} | {few:.2f} s | {many:.2f} s | {many / few:.1f} | {peak:.0f} MB |")
        reports = [report_path(folder, "lab") for folder in folders]
        for label, unit, (few, many) in (
            ("Opening it in Chromium (wall time)", "s", map(opening_s, reports)),
            ("Size of the report", "MB", (report.stat().st_size / 1e6 for report in reports)),
        ):
            print(f"| {label} | {few:.2f} {unit} | {many:.2f} {unit} | {many / few:.1f} | |")


if __name__ == "__main__":
    main()
