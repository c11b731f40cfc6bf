"""Training and identifying for a command or a page: the settings are saved, and the job is run."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from swarm_assets.raman.datasets import trying_settings
from swarm_assets.store.folder import DataFolder


@dataclass(frozen=True)
class Outcome:
    """`page` needs no other file. `verdicts` are the data set's rows of `sample_verdicts`."""

    dataset: str
    model: str
    page: Path
    notes: list[str]
    verdicts: list[dict[str, Any]]


def identify_folder(folder: DataFolder, source: Path, **settings: Any) -> Outcome:
    """Identify a folder or a file; by its earlier model or the default, unless `model` is given."""
    return _run(folder, "raman_identify", source, "spectrum_predictions", settings)


def train_on_folder(folder: DataFolder, source: Path, **settings: Any) -> Outcome:
    """Train on a labelled folder or table. The verdicts are held-out ones."""
    return _run(folder, "raman_train", source, "raman_evaluation", settings)


def _run(
    folder: DataFolder, job: str, source: Path, asset: str, settings: dict[str, Any]
) -> Outcome:
    from swarm_assets.defs.running import metadata_of, run_job
    from swarm_assets.store.database import select

    with trying_settings(folder, source, **settings) as dataset:
        reported = metadata_of(run_job(folder, job, partition=dataset.id), asset)
    verdicts = select(folder, "sample_verdicts", dataset=dataset.id)
    return Outcome(
        dataset.id, reported["model"], Path(reported["page"]), reported["notes"], verdicts
    )
