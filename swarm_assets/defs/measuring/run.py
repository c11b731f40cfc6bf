"""What the measuring assets of one run share: a lock, the workers, and each stage's result."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from typing import Any

import dagster as dg
from filelock import Timeout

from swarm_assets.defs.measuring.reporter import Reporter
from swarm_assets.errors import UserError
from swarm_assets.measuring.experiments import load_experiment
from swarm_assets.measuring.stages.dishes import find_dishes
from swarm_assets.measuring.stages.features import measure_plates
from swarm_assets.measuring.stages.masks import segment_plates
from swarm_assets.measuring.stages.scans import Inputs, list_inputs
from swarm_assets.store.folder import DataFolder
from swarm_assets.store.progress import progress
from swarm_assets.store.workers import Pool

WAITING = "Waiting for another run of this experiment"
_STAGES_AFTER_SCANS: dict[str, Any] = {
    "polar_images": find_dishes,
    "predicted_masks": segment_plates,
    "plate_features": measure_plates,
}


class MeasuringRun(dg.IOManager):
    """Hands a stage's result to the next. One that is not in the run is read from its cache."""

    def __init__(self, folder: DataFolder, pool: Pool, held: ExitStack) -> None:
        self.pool = pool
        self.reporter = held.enter_context(closing(Reporter(folder)))
        self._folder = folder
        self._held = held
        self._results: dict[str, Any] = {}

    def begin(self, context: dg.AssetExecutionContext | dg.InputContext) -> Inputs:
        """Take the experiment's lock, for the rest of the run, and list what it has."""
        if "scans" not in self._results:
            lock = self._folder.experiment_lock(context.partition_key)
            try:
                self._held.enter_context(lock.acquire(timeout=0))
            except Timeout:
                context.log.info(WAITING)
                with progress(WAITING, None):
                    self._held.enter_context(lock)
            experiment = load_experiment(self._folder, context.partition_key)
            self._results["scans"] = list_inputs(self._folder, experiment)
        return self._results["scans"]

    def start_reporter(self, context: dg.AssetExecutionContext) -> None:
        """Have a spare core get ready to write the report, if the run has both."""
        if self.pool.count > 1 and context.job_def.has_node("experiment_report"):
            self.reporter.start()

    def handle_output(self, context: dg.OutputContext, obj: Any) -> None:
        self._results[context.asset_key.to_user_string()] = obj

    def load_input(self, context: dg.InputContext) -> Any:
        wanted, result = context.asset_key.to_user_string(), self.begin(context)
        for asset, stage in _STAGES_AFTER_SCANS.items():
            if wanted not in self._results:
                result = self._results.get(asset) or stage(result, _CacheOnly(asset))
                self._results[asset] = result
        return self._results[wanted]


class _CacheOnly(Pool):
    """Stands in for the workers of an asset that was not asked to run."""

    def __init__(self, asset: str) -> None:
        super().__init__(0)
        self._asset = asset

    def map(self, work: Any, items: Sequence[Any], label: str, **_: Any) -> Iterator[Any]:
        if items:
            raise UserError(f"{self._asset} is out of date. Materialize it too, or the whole job.")
        return iter(())


def _opened(context: dg.InitResourceContext) -> Iterator[MeasuringRun]:
    with ExitStack() as held, context.resources.workers.pool() as pool:
        yield MeasuringRun(context.resources.data.folder, pool, held)


# Dagster takes a generator here, as for any resource, though its annotation does not say so.
measuring_run = dg.IOManagerDefinition(_opened, required_resource_keys={"data", "workers"})  # type: ignore[arg-type]
