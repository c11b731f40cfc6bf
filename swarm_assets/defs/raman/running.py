"""Training and identifying for a command or a page: the settings are saved, and the job is run."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from swarm_assets.models.raman.names import DEFAULT_RECIPE
from swarm_assets.raman.datasets import NothingToDo, trying_settings
from swarm_assets.store.folder import DataFolder


@dataclass(frozen=True)
class Outcome:
    """`page` needs no other file. `verdicts` are the data set's rows of `sample_verdicts`."""

    dataset: str
    model: str
    page: Path
    notes: list[str]
    verdicts: list[dict[str, Any]]


def identify_folder(
    folder: DataFolder, source: Path, workers: int | None = None, **settings: Any
) -> Outcome:
    """Identify a folder or a file; by its earlier model or the default, unless `model` is given."""
    return _run(folder, "raman_identify", source, "spectrum_predictions", settings, workers)


def train_on_folder(folder: DataFolder, source: Path, **settings: Any) -> Outcome:
    """Train on a labelled folder or table, and make that the default. Its verdicts are held out."""
    from swarm_assets.raman.registered import promote

    settings = {"recipe": DEFAULT_RECIPE} | settings
    outcome = _run(folder, "raman_train", source, "raman_evaluation", settings)
    promote(folder, outcome.model)
    return outcome


def _run(
    folder: DataFolder,
    job: str,
    source: Path,
    asset: str,
    settings: dict[str, Any],
    workers: int | None = None,
) -> Outcome:
    from swarm_assets.defs.resources import Workers
    from swarm_assets.defs.running import metadata_of, run_job
    from swarm_assets.store.database import select

    with trying_settings(folder, source, **settings) as dataset:
        result = run_job(folder, job, partition=dataset.id, workers=Workers(count=workers))
        for event in result.get_asset_materialization_events():
            if reason := event.step_materialization_data.materialization.metadata.get("skipped"):
                raise NothingToDo(reason.value)
    reported = metadata_of(result, asset)
    verdicts = select(folder, "sample_verdicts", dataset=dataset.id, held_out=job == "raman_train")
    return Outcome(
        dataset.id, reported["model"], Path(reported["page"]), reported["notes"], verdicts
    )
