"""The work that runs behind the page: the same jobs that the commands and the Dagster UI run."""

from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from swarm_assets.errors import UserError
from swarm_assets.measuring.experiments import load_experiment
from swarm_assets.measuring.scans import Listing, list_scans
from swarm_assets.measuring.stages.dishes import find_dishes
from swarm_assets.measuring.stages.features import measure_plates
from swarm_assets.measuring.stages.masks import segment_plates
from swarm_assets.measuring.stages.scans import list_inputs
from swarm_assets.store.database import select
from swarm_assets.store.folder import DataFolder
from swarm_assets.store.progress import progress, reporting_progress
from swarm_assets.store.workers import Pool

Report = Callable[[list[Any]], None]
_MOST_AHEAD_AT_ONCE = 24


def measure(folder: DataFolder, experiment_id: str, workers: int | None, report: Report) -> None:
    with suppress(UserError):
        # Some of the files may not make sense without the rest. The job says what is really wrong.
        _measure_ahead(folder, experiment_id, Pool(workers), report)

    from swarm_assets.defs.resources import Workers
    from swarm_assets.defs.running import run_job

    run_job(folder, "measure", partition=experiment_id, workers=Workers(count=workers))


def _measure_ahead(folder: DataFolder, experiment_id: str, pool: Pool, report: Report) -> None:
    """Takes new files through all stages a few at a time, so that their plates show early.

    It all goes into the caches, where the job then finds it.
    """
    experiment = load_experiment(folder, experiment_id)
    with folder.experiment_lock(experiment_id), pool:
        listing = list_scans(folder, experiment)
        known = {
            row["sha256"] for row in select(folder, "scans", "sha256", experiment=experiment_id)
        }
        new = [scan for scan in listing.scans if scan.sha256 not in known]
        done = 0
        with progress("Measuring pictures", len(new)) as advance:
            while some := new[done : done + min(max(done, 2), _MOST_AHEAD_AT_ONCE)]:
                # Of a single long film, the stages' own progress is all that there is to show.
                with nullcontext() if some == new else reporting_progress(lambda _: None):
                    inputs = list_inputs(folder, experiment, Listing(listing.stamps, some, {}))
                    batch = measure_plates(segment_plates(find_dishes(inputs, pool), pool), pool)
                latest = batch.sound(track[-1] for track in batch.tracks)
                report(
                    [{"id": p.plate_id, "file": p.file, "preview": p.result_key} for p in latest]
                )
                done += len(some)
                for _ in some:
                    advance()


def fine_tune(folder: DataFolder, report: Report) -> dict[str, Any]:
    from swarm_assets.defs.training import finetune

    outcome = finetune.fine_tune(folder.root)
    return asdict(outcome) | {"verdict": outcome.verdict, "promoted": outcome.promoted}


def examine_spectra(folder: DataFolder, source: Path, train: bool, report: Report) -> list[str]:
    """Identifies the spectra, or trains on them. Returns the run's notes."""
    from swarm_assets.defs.raman.running import identify_folder, train_on_folder

    return (train_on_folder if train else identify_folder)(folder, source).notes
