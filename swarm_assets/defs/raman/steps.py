"""What the Raman assets share: a lock on the data set, and a skip where there is nothing to do."""

from collections.abc import Callable, Sequence
from typing import Any

import dagster as dg

from swarm_assets.defs.metadata import skipped
from swarm_assets.raman.datasets import Dataset, NothingToDo
from swarm_assets.raman.inventory import take_inventory
from swarm_assets.raman.versions import stage_version
from swarm_assets.store.folder import DataFolder

EVERY_FILE = "Every file could be read and suits the model."
_NOTES_LISTED = 50

libraries = dg.DynamicPartitionsDefinition(name="spectral_libraries")
datasets = dg.DynamicPartitionsDefinition(name="spectral_datasets")

Work = Callable[..., dg.MaterializeResult]


def step(
    partitions: dg.DynamicPartitionsDefinition,
    stage: str,
    *,
    resources: Sequence[str] = (),
    **options: Any,
) -> Callable[[Work], dg.AssetsDefinition]:
    """An asset from a function of the partition's data set, which no other run has meanwhile.

    It is called with the data folder, the data set and then the `resources`.
    """

    def define(work: Work) -> dg.AssetsDefinition:
        @dg.asset(
            name=work.__name__,
            description=work.__doc__,
            partitions_def=partitions,
            group_name="raman_training" if partitions is libraries else "raman",
            code_version=stage_version(stage),
            required_resource_keys={"data", *resources},
            **options,
        )
        def asset(context: dg.AssetExecutionContext) -> dg.MaterializeResult:
            name, folder = context.partition_key, context.resources.data.folder
            others = (getattr(context.resources, key) for key in resources)
            try:
                with folder.lock(f"dataset-{name}"):
                    return work(folder, _load(folder, name, partitions is libraries), *others)
            except NothingToDo as reason:
                return skipped(context, str(reason))

        return asset

    return define


def source_files(folder: DataFolder, dataset: Dataset) -> dg.MaterializeResult:
    """The version does not depend on the model, which a later step writes into the settings."""
    inventory = take_inventory(folder, dataset.changed(model=None))
    return dg.MaterializeResult(
        metadata={"folder": dg.MetadataValue.path(dataset.source), "files": len(inventory.members)},
        data_version=dg.DataVersion(inventory.fingerprint),
    )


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
