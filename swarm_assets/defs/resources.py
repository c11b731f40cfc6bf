"""What assets are given: `lab`, the data folder, and `workers`, the processes that compute."""

import dagster as dg
from pydantic import Field

from swarm_assets.store.experiments import Experiment, load_experiment
from swarm_assets.store.folder import DataFolder

experiments = dg.DynamicPartitionsDefinition(name="experiments")


class Lab(dg.ConfigurableResource):
    """The data folder."""

    data: str = Field(description="Path of the data folder.")

    @property
    def folder(self) -> DataFolder:
        return DataFolder(self.data).prepare()

    def experiment(self, experiment_id: str) -> Experiment:
        return load_experiment(self.folder, experiment_id)


class Workers(dg.ConfigurableResource):
    """Where the work on each plate is done."""

    count: int | None = Field(
        default=None, description="Local processes. Unset: one a core. 0: the run's own process."
    )
    cluster: str | None = Field(
        default=None, description="Address of a dask.distributed scheduler to use instead."
    )
