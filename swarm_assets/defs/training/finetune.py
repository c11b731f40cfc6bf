"""Training in one call, for `swarm train` and the review page."""

from pathlib import Path
from typing import Any

import dagster as dg

from swarm_assets.defs.resources import Workers
from swarm_assets.defs.running import metadata_of, run_job
from swarm_assets.defs.training.networks import FineTuneConfig
from swarm_assets.errors import UserError
from swarm_assets.store.folder import DataFolder
from swarm_assets.training.promotion import Promotion


def run_recipe(
    folder: DataFolder, recipe: str, config: dg.Config, workers: Workers
) -> dict[str, Any]:
    """The metadata of the recipe's asset. Here, where it was asked for, a skip is an error."""
    result = run_job(folder, f"train_{recipe}", config={recipe: config}, workers=workers)
    metadata = metadata_of(result, recipe)
    if "skipped" in metadata:
        raise UserError(metadata["skipped"])
    return metadata


def fine_tune(
    data: Path | str, *, epochs: int | None = None, steps: int | None = None
) -> Promotion:
    """Fine-tune on all corrections, and say how the result fared against the default."""
    config = FineTuneConfig(epochs=epochs, steps=steps)
    metadata = run_recipe(DataFolder(data), "growth_net", config, Workers(count=0))
    return Promotion(**metadata["against the default"])
