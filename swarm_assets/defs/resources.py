"""What assets are given: `data`, the data folder, and `workers`, the processes that compute."""

from contextlib import ExitStack
from pathlib import Path

import dagster as dg
from pydantic import Field, PrivateAttr

from swarm_assets.measuring.experiments import Experiment, load_experiment
from swarm_assets.store.folder import DataFolder
from swarm_assets.store.workers import Pool

experiments = dg.DynamicPartitionsDefinition(name="experiments")


class Data(dg.ConfigurableResource):
    """The data folder."""

    path: str = Field(description="Path of the data folder.")
    _held: ExitStack = PrivateAttr(default_factory=ExitStack)

    @property
    def folder(self) -> DataFolder:
        return DataFolder(self.path).prepare()

    def experiment(self, experiment_id: str) -> Experiment:
        return load_experiment(self.folder, experiment_id)

    def setup_for_execution(self, context: dg.InitResourceContext) -> None:
        """A run holds a lock of its own, by which the dead can be told from the living."""
        if context.run is not None:
            lock = self.folder.run_lock(context.run.run_id)
            self._held.callback(Path(lock.lock_file).unlink, missing_ok=True)
            self._held.enter_context(lock)

    def teardown_after_execution(self, context: dg.InitResourceContext) -> None:
        self._held.close()


class Workers(dg.ConfigurableResource):
    """Where the work on each plate is done."""

    count: int | None = Field(
        default=None, description="Local processes. Unset: one a core. 0: the run's own process."
    )
    cluster: str | None = Field(
        default=None, description="Address of a dask.distributed scheduler to use instead."
    )

    def pool(self) -> Pool:
        return Pool(self.count, self.cluster)
