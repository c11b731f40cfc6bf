"""A comparison, the report and an export, each in a fresh process and after its imports.

Four simulated plates are measured, and their rows copied under other names.
"""

import multiprocessing
import shutil
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.timing import Step, swarm
from swarm_assets.compare.request import Request, save_request
from swarm_assets.compare.table import update_comparisons
from swarm_assets.measuring.experiments import Experiment, load_experiment
from swarm_assets.measuring.samples import update_samples
from swarm_assets.report.export.tables import write_xlsx
from swarm_assets.report.page import compose_report
from swarm_assets.store.database import select
from swarm_assets.store.folder import DataFolder
from swarm_assets_tests.compare.studies import multiply
from swarm_assets_tests.scanned import OPTIONS, save_scans

STEPS: dict[str, Callable[[DataFolder, Experiment], object]] = {
    "Comparing {} plates": update_comparisons,
    "Their first report": lambda folder, lab: compose_report(folder, lab).write(),
    "Their Excel export": lambda folder, lab: write_xlsx(folder, lab.id, folder.root / "lab.xlsx"),
}


def cpu_s(step: str, folder: DataFolder) -> float:
    import scipy.special  # noqa: F401

    start = time.process_time()
    STEPS[step](folder, load_experiment(folder, "lab"))
    return time.process_time() - start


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
    update_samples(folder, load_experiment(folder, "lab"))
    return folder


def steps(scratch: Path, quick: bool) -> Iterator[Step]:
    small, sizes = DataFolder(scratch / "small"), (100,) if quick else (100, 1000)
    swarm("measure", save_scans(small.scans / "lab", 4), *OPTIONS, "--data", small.root)
    folders = [enlarged(small, plates) for plates in sizes]
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, spawn, max_tasks_per_child=1) as fresh:
        for step in STEPS:
            work = step.format("; ".join(f"{plates:,}" for plates in sizes))
            yield Step(work, tuple(fresh.submit(cpu_s, step, each).result() for each in folders))
