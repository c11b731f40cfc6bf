"""The measuring job: scans → polar_images → predicted_masks → plate_features → feature_tables."""

from collections.abc import Iterable, Iterator
from typing import Any

import cv2
import dagster as dg
import numpy as np

from swarm_assets.defs.metadata import column_schema, picture
from swarm_assets.defs.resources import Bench, Lab, Workers, experiments
from swarm_assets.measuring import Measuring, tables
from swarm_assets.measuring.links import review_url
from swarm_assets.measuring.overlay import draw_pictures
from swarm_assets.measuring.publish import publish
from swarm_assets.store.cache import code_version
from swarm_assets.store.database import select

GROUP = "measure"
_ROWS_LISTED = 50
_STEP: dict[str, Any] = {
    "partitions_def": experiments,
    "group_name": GROUP,
    "code_version": code_version(),
}

plate_model = dg.AssetSpec(
    "plate_model",
    group_name="models",
    description="The segmenter that each experiment names in its settings: the bundled network,"
    " `classical`, or a version in the MLflow registry. It changes only when the user asks.",
)


@dg.asset(**_STEP)
def scans(
    context: dg.AssetExecutionContext, lab: Lab, workers: Workers, bench: Bench
) -> dg.MaterializeResult:
    """The picture files in the experiment's folder, known by their content. Never changed."""
    measuring = bench.measuring(context, lab, workers)
    stamps = measuring.listing.stamps
    return dg.MaterializeResult(
        metadata={
            "folder": dg.MetadataValue.path(measuring.experiment.source),
            "files": len(stamps),
            "megabytes": round(sum(stamp.size_bytes for stamp in stamps.values()) / 1e6, 1),
            "series of separate scans": len(measuring.timeline.series),
        }
    )


@dg.asset(**_STEP, deps=[scans])
def polar_images(
    context: dg.AssetExecutionContext, lab: Lab, workers: Workers, bench: Bench
) -> dg.MaterializeResult:
    """Each dish found, cut out and unrolled about its inoculum: rows are radius, columns angle."""
    measuring = bench.measuring(context, lab, workers)
    tracks = measuring.tracks
    metadata: dict[str, Any] = {
        "plates": sum(map(len, tracks)),
        "computed": measuring.computed["located"],
        "rejected files": len(measuring.rejected),
    }
    if tracks:
        metadata["preview"] = _grey_preview(tracks[0][-1].plate().polar)
    return dg.MaterializeResult(metadata=metadata)


@dg.asset(**_STEP, deps=[polar_images, plate_model])
def predicted_masks(
    context: dg.AssetExecutionContext, lab: Lab, workers: Workers, bench: Bench
) -> dg.MaterializeResult:
    """Each plate's colony and ring boundaries; in a series, with the neighbouring frames' help."""
    measuring = bench.measuring(context, lab, workers)
    metadata: dict[str, Any] = {
        "plates": len(measuring.plates),
        "computed": measuring.computed["segmented"],
        "dishes refined through a series": measuring.computed["refined"],
        "model": measuring.model.name,
    }
    if shown := next((p for p in measuring.plates if p.plate_id not in measuring.failures), None):
        metadata["preview"] = _grey_preview(shown.segmentation().colony)
    return dg.MaterializeResult(metadata=metadata)


@dg.asset(**_STEP, deps=[predicted_masks])
def plate_features(
    context: dg.AssetExecutionContext, lab: Lab, workers: Workers, bench: Bench
) -> dg.MaterializeResult:
    """Each plate's area, shape, rings, sectors and overlay, and the kinetics of each series."""
    measuring = bench.measuring(context, lab, workers)
    measuring.measure(draw_pictures)
    metadata: dict[str, Any] = {
        "plates": len(measuring.plates),
        "computed": measuring.computed["measured"],
        "corrected": sum(plate.correction is not None for plate in measuring.plates),
    }
    for plate in reversed(measuring.plates):
        if overlay := measuring.cache.read("overlay", plate.result_key):
            metadata |= {"overlay": picture(overlay, "image/jpeg"), "overlay of": plate.plate_id}
            break
    return dg.MaterializeResult(metadata=metadata)


@dg.asset(
    **_STEP,
    deps=[plate_features],
    kinds={"duckdb"},
    metadata={"dagster/column_schema": column_schema(tables.PLATES)},
    check_specs=[
        dg.AssetCheckSpec(name, asset="feature_tables", description=description)
        for name, description in {
            "no_rejected_files": "Every picture file was read and has a dish in it.",
            "no_failed_plates": "Every dish that was found was measured.",
            "no_doubtful_plates": "No plate is waiting for a person to look at it.",
        }.items()
    ],
)
def feature_tables(
    context: dg.AssetExecutionContext, lab: Lab, workers: Workers, bench: Bench
) -> Iterator[dg.MaterializeResult | dg.AssetCheckResult]:
    """The DuckDB tables: plates, rings, traces, profiles, sectors, kinetics and rejected_files."""
    measuring = bench.measuring(context, lab, workers)
    measuring.measure(draw_pictures)
    changes = publish(measuring)
    for details in {failure.details for failure in measuring.failures.values()} - {""}:
        context.log.warning(details)
    yield dg.MaterializeResult(
        metadata={
            "dagster/row_count": len(measuring.plates),
            "plates written": changes.written,
            "plates removed": changes.removed,
            "database": dg.MetadataValue.path(lab.folder.database),
            "overlays": dg.MetadataValue.path(lab.folder.reports / context.partition_key),
            "check and correct": dg.MetadataValue.url(review_url(context.partition_key)),
        }
    )
    yield _check("no_rejected_files", measuring.rejected.items(), dg.AssetCheckSeverity.ERROR)
    yield _check("no_failed_plates", _flagged(measuring, "failed"), dg.AssetCheckSeverity.ERROR)
    yield _check("no_doubtful_plates", _flagged(measuring, "review"), dg.AssetCheckSeverity.WARN)


measure_job = dg.define_asset_job(
    "measure",
    selection=dg.AssetSelection.groups(GROUP),
    description="From scans to tables and a report. Only what changed is computed.",
)


def _flagged(measuring: Measuring, status: str) -> list[tuple[str, str]]:
    columns, experiment = "plate_id, flags, excluded", measuring.experiment.id
    rows = select(measuring.folder, "plates", columns, experiment=experiment, status=status)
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
