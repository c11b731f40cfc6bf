"""spectral_datasets → spectrum_predictions → raman_tables. Nothing here trains."""

import dagster as dg

from swarm_assets.defs.metadata import column_schema, partition_checks
from swarm_assets.defs.raman.steps import (
    EVERY_FILE,
    datasets,
    every_file_used,
    listed,
    source_files,
    step,
)
from swarm_assets.defs.raman.training import publish_rows, raman_evaluation
from swarm_assets.defs.resources import Workers
from swarm_assets.raman import tables
from swarm_assets.raman.datasets import Dataset, report_path
from swarm_assets.raman.inventory import take_inventory
from swarm_assets.raman.reports import VERDICTS_PAGE, write_reports
from swarm_assets.store.folder import DataFolder

raman_model = dg.AssetSpec(
    "raman_model",
    deps=[raman_evaluation],
    group_name="models",
    description="The registered Raman model that each data set names in its settings. It changes"
    " only when the user asks.",
)


@step(datasets, "files")
def spectral_datasets(folder: DataFolder, dataset: Dataset) -> dg.MaterializeResult:
    """The instrument files in a folder that is to be identified. Never changed."""
    return source_files(folder, dataset)


@step(
    datasets,
    "identification",
    resources=["workers"],
    deps=[spectral_datasets, raman_model],
    check_specs=partition_checks("spectrum_predictions", datasets, every_file_used=EVERY_FILE),
)
def spectrum_predictions(
    folder: DataFolder, dataset: Dataset, workers: Workers
) -> dg.MaterializeResult:
    """An answer for each spectrum and a verdict for each sample, by the data set's model."""
    from swarm_assets.raman.identification import identify
    from swarm_assets.raman.pages import verdict_files
    from swarm_assets.raman.publishing import stage
    from swarm_assets.raman.registered import find_model

    version, model = find_model(folder, dataset.model)
    dataset = Dataset.update(folder, dataset.id, model=version.label)
    inventory = take_inventory(folder, dataset)
    inputs = inventory.fingerprint
    found = identify(inventory, model, version.label, workers.count)
    stage(folder, dataset.id, found.results.rows(), inputs, held_out=False)
    write_reports(folder, dataset.id, verdict_files(dataset.id, found))
    statuses = found.results.verdicts["status"].value_counts(sort=True)
    return dg.MaterializeResult(
        metadata={
            "model": version.label,
            "spectra": len(found.results.spectra),
            "samples": dict(statuses.iter_rows()),
            "notes": listed(found.notes),
            "page": dg.MetadataValue.path(report_path(folder, dataset.id) / VERDICTS_PAGE),
        },
        data_version=dg.DataVersion(inputs),
        check_results=[every_file_used("spectrum_predictions", found.results.rejected)],
    )


@step(
    datasets,
    "tables",
    deps=[spectrum_predictions],
    kinds={"duckdb"},
    metadata={
        table.name: column_schema(table)
        for table in (tables.SPECTRA, tables.PREDICTIONS, tables.VERDICTS, tables.REJECTED)
    },
)
def raman_tables(folder: DataFolder, dataset: Dataset) -> dg.MaterializeResult:
    """Spectra, answers and verdicts, in the same DuckDB file as the plates."""
    return publish_rows(folder, dataset, held_out=False)


identify_job = dg.define_asset_job(
    "raman_identify",
    [spectral_datasets, spectrum_predictions, raman_tables],
    description="Identifies a folder of spectra. It never trains.",
)
