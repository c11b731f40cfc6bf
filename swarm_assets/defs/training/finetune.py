"""Fine-tuning in one call, for the review page."""

from pathlib import Path
from typing import TYPE_CHECKING

from swarm_assets.defs.running import metadata_of, run_job
from swarm_assets.store.folder import DataFolder

if TYPE_CHECKING:
    from swarm_assets.training.contest import Contest


def fine_tune_plate_net(
    data: Path | str, *, epochs: int | None = None, steps: int | None = None
) -> "Contest":
    """Run the `plate_net` asset on all corrections, and say how it fared against the default."""
    from swarm_assets.defs.resources import Workers
    from swarm_assets.defs.training.networks import FineTuneConfig
    from swarm_assets.training.contest import Contest

    config = {"plate_net": FineTuneConfig(epochs=epochs, steps=steps)}
    result = run_job(DataFolder(data), "train_plate_net", config=config, workers=Workers(count=0))
    return Contest(**metadata_of(result, "plate_net")["against the default"])
