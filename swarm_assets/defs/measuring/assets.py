"""An asset for each stage of measuring, with its own code version and data version."""

from collections.abc import Iterable, Iterator
from typing import Any

import cv2
import dagster as dg
import numpy as np

from swarm_assets.defs.measuring.run import MeasuringRun
from swarm_assets.defs.metadata import column_schema, partition_checks, picture
from swarm_assets.defs.resources import experiments
from swarm_assets.measuring import tables
from swarm_assets.measuring.links import review_url
from swarm_assets.measuring.publish import publish
from swarm_assets.measuring.segmenters import advice_about
from swarm_assets.measuring.stages.batch import Batch
from swarm_assets.measuring.stages.dishes import find_dishes
from swarm_assets.measuring.stages.features import measure_plates
from swarm_assets.measuring.stages.masks import segment_plates
from swarm_assets.measuring.stages.scans import Inputs
from swarm_assets.measuring.versions import stage_version
from swarm_assets.store.database import select

GROUP = "measure"
_ROWS_LISTED = 50
# So few are published before the process that writes the report could start.
_FEW_FILES = 20
_STEP: dict[str, Any] = {"partitions_def": experiments, "group_name": GROUP}
_STAGE: dict[str, Any] = _STEP | {"io_manager_key": "measuring"}
_Run = dg.ResourceParam[MeasuringRun]

plate_model = dg.AssetSpec(
    "plate_model",
    group_name="models",
    description="The segmenter that each experiment names in its settings: the bundled network,"
    " `classical`, or a version in the MLflow registry. It changes only when the user asks.",
)


@dg.asset(**_STAGE, code_version=stage_version("scans"))
def scans(context: dg.AssetExecutionContext, measuring: _Run) -> dg.MaterializeResult[Inputs]:
    """The picture files in the experiment's folder, known by their content. Never changed."""
    inputs = measuring.begin(context)
    stamps = inputs.listing.stamps
    if len(stamps) <= _FEW_FILES:
        measuring.start_reporter(context)
    metadata: dict[str, Any] = {
        "folder": dg.MetadataValue.path(inputs.experiment.source),
        "files": len(stamps),
        "megabytes": round(sum(stamp.size_bytes for stamp in stamps.values()) / 1e6, 1),
        "series of separate scans": len(inputs.timeline.series),
    }
    version = dg.DataVersion(inputs.data_version)
    return dg.MaterializeResult(value=inputs, metadata=metadata, data_version=version)


@dg.asset(**_STAGE, code_version=stage_version("dishes"), deps=[plate_model])
def polar_images(scans: Inputs, measuring: _Run) -> dg.MaterializeResult[Batch]:
    """Each dish found, cut out and unrolled about its inoculum: rows are radius, columns angle."""
    batch = find_dishes(scans, measuring.pool)
    metadata: dict[str, Any] = {"rejected files": len(batch.rejected)}
    if batch.tracks:
        metadata["preview"] = _grey_preview(batch.tracks[0][-1].plate().polar)
    return _result(batch, "dishes", metadata)


@dg.asset(**_STAGE, code_version=stage_version("masks"), deps=[plate_model])
def predicted_masks(polar_images: Batch, measuring: _Run) -> dg.MaterializeResult[Batch]:
    """Each plate's colonies and ring boundaries; in a series, with the other frames' help."""
    batch = segment_plates(polar_images, measuring.pool)
    metadata: dict[str, Any] = {"model": batch.inputs.model.name}
    for plate in batch.sound(batch.plates)[:1]:
        metadata["preview"] = _grey_preview(plate.segmentation().colony)
    return _result(batch, "masks", metadata)


@dg.asset(**_STAGE, code_version=stage_version("features"))
def plate_features(predicted_masks: Batch, measuring: _Run) -> dg.MaterializeResult[Batch]:
    """Each colony's area, shape, rings and sectors, the overlays, and each series' kinetics."""
    batch = measure_plates(predicted_masks, measuring.pool)
    metadata: dict[str, Any] = {"corrected": sum(bool(p.correction) for p in batch.plates)}
    for plate in batch.sound(batch.plates)[-1:]:
        if overlay := plate.caches.features.read("overlay", plate.result_key):
            metadata |= {"overlay": picture(overlay, "image/jpeg"), "overlay of": plate.plate_id}
    return _result(batch, "features", metadata)


@dg.asset(
    **_STEP,
    code_version=stage_version("tables"),
    kinds={"duckdb"},
    metadata={"dagster/column_schema": column_schema(tables.PLATES)},
    check_specs=partition_checks(
        "feature_tables",
        experiments,
        no_rejected_files="Every picture file was read and has a dish in it.",
        no_failed_plates="Every dish that was found was measured.",
        no_doubtful_plates="No plate is waiting for a person to look at it.",
    ),
)
def feature_tables(
    context: dg.AssetExecutionContext, plate_features: Batch, measuring: _Run
) -> Iterator[dg.MaterializeResult | dg.AssetCheckResult]:
    """The DuckDB tables: plates, colonies, rings, traces, profiles, sectors and kinetics."""
    batch, folder = plate_features, plate_features.inputs.folder
    measuring.pool.close()
    measuring.start_reporter(context)
    published = publish(batch)
    measuring.reporter.draft(batch.inputs.experiment)
    for details in {failure.details for failure in batch.failures.values()} - {""}:
        context.log.warning(details)
    if published.changes:
        context.log.warning(published.changes)
    yield dg.MaterializeResult(
        data_version=dg.DataVersion(published.data_version),
        metadata={
            "dagster/row_count": len(batch.plates),
            "plates written": published.written,
            "plates removed": published.removed,
            "notes": "\n".join(filter(None, [published.changes, advice_about(batch.inputs.model)])),
            "database": dg.MetadataValue.path(folder.database),
            "overlays": dg.MetadataValue.path(folder.reports / context.partition_key),
            "check and correct": dg.MetadataValue.url(review_url(folder, context.partition_key)),
        },
    )
    yield _check("no_rejected_files", batch.rejected.items(), dg.AssetCheckSeverity.ERROR)
    yield _check("no_failed_plates", _flagged(batch, "failed"), dg.AssetCheckSeverity.ERROR)
    yield _check("no_doubtful_plates", _flagged(batch, "review"), dg.AssetCheckSeverity.WARN)


measure_job = dg.define_asset_job(
    "measure",
    selection=dg.AssetSelection.groups(GROUP),
    description="From scans to tables and a report. Only what changed is computed.",
)


def _result(batch: Batch, stage: str, metadata: dict[str, Any]) -> dg.MaterializeResult[Batch]:
    counts = {"plates": len(batch.plates), "computed": batch.computed}
    version = dg.DataVersion(batch.data_version(stage))
    return dg.MaterializeResult(value=batch, metadata=counts | metadata, data_version=version)


def _flagged(batch: Batch, status: str) -> list[tuple[str, str]]:
    columns, experiment = "plate_id, flags, excluded", batch.inputs.experiment.id
    rows = select(batch.inputs.folder, "plates", columns, experiment=experiment, status=status)
    return sorted((row["plate_id"], row["flags"]) for row in rows if row["excluded"] is None)


def _check(
    name: str, faults: Iterable[tuple[str, str]], severity: dg.AssetCheckSeverity
) -> dg.AssetCheckResult:
    records = [dg.TableRecord({"where": where, "reason": reason}) for where, reason in faults]
    metadata: dict[str, Any] = {"count": len(records)}
    if records:
        metadata["faults"] = dg.MetadataValue.table(records[:_ROWS_LISTED])
    return dg.AssetCheckResult(
        check_name=name, passed=not records, severity=severity, metadata=metadata
    )


def _grey_preview(image: np.ndarray) -> dg.MetadataValue:
    grey = (255 * image[::2, ::2]).astype(np.uint8)
    return picture(cv2.imencode(".jpg", grey)[1].tobytes(), "image/jpeg")
