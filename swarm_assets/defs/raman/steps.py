"""What the Raman assets share: a lock on the data set, and a skip where there is nothing to do."""

from collections.abc import Callable
from typing import Any

import dagster as dg

from swarm_assets.defs.metadata import skipped
from swarm_assets.defs.resources import Data
from swarm_assets.raman.datasets import Dataset, NothingToDo
from swarm_assets.raman.versions import stage_version
from swarm_assets.store.folder import DataFolder

EVERY_FILE = "Every file could be read and suits the model."
_NOTES_LISTED = 50

libraries = dg.DynamicPartitionsDefinition(name="spectral_libraries")
datasets = dg.DynamicPartitionsDefinition(name="spectral_datasets")

Work = Callable[[DataFolder, Dataset], dg.MaterializeResult]


def step(
    partitions: dg.DynamicPartitionsDefinition, stage: str, **options: Any
) -> Callable[[Work], dg.AssetsDefinition]:
    """An asset from a function of the partition's data set, which no other run has meanwhile."""

    def define(work: Work) -> dg.AssetsDefinition:
        @dg.asset(
            name=work.__name__,
            description=work.__doc__,
            partitions_def=partitions,
            group_name="raman_training" if partitions is libraries else "raman",
            code_version=stage_version(stage),
            **options,
        )
        def asset(context: dg.AssetExecutionContext, data: Data) -> dg.MaterializeResult:
            name = context.partition_key
            try:
                with data.folder.lock(f"dataset-{name}"):
                    return work(data.folder, _load(data.folder, name, partitions is libraries))
            except NothingToDo as reason:
                return skipped(context, str(reason))

        return asset

    return define


def listed(notes: list[str]) -> dg.MetadataValue:
    more = [f"And {len(notes) - _NOTES_LISTED} more."] * (len(notes) > _NOTES_LISTED)
    return dg.MetadataValue.json(notes[:_NOTES_LISTED] + more)


def every_file_used(asset: str, rejected: dict[str, str]) -> dg.AssetCheckResult:
    return dg.AssetCheckResult(
        passed=not rejected,
        asset_key=asset,
        check_name="every_file_used",
        severity=dg.AssetCheckSeverity.WARN,
        metadata={"rejected": listed([f"{file}: {why}" for file, why in rejected.items()])},
    )


def _load(folder: DataFolder, name: str, as_library: bool) -> Dataset:
    if name not in Dataset.ids(folder):
        raise NothingToDo(f"There is no data set {name}, or it has been forgotten.")
    dataset = Dataset.load(folder, name)
    if as_library and not dataset.recipe:
        raise NothingToDo(
            f"{name} is a folder to identify, and no library. To learn from it, run"
            " `swarm raman train FOLDER`."
        )
    return dataset
