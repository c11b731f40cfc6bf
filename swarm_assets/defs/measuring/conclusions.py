"""The end of the measuring job: feature_tables → samples → comparisons → experiment_report."""

from collections.abc import Iterator
from typing import Any

import dagster as dg

from swarm_assets.compare.table import COMPARISONS, changed_p_values, update_comparisons
from swarm_assets.defs.measuring.assets import GROUP, feature_tables
from swarm_assets.defs.measuring.run import MeasuringRun
from swarm_assets.defs.metadata import column_schema, partition_checks, picture
from swarm_assets.defs.resources import Data, experiments
from swarm_assets.measuring.links import review_url
from swarm_assets.measuring.samples import update_samples

_STEP: dict[str, Any] = {"partitions_def": experiments, "group_name": GROUP, "code_version": "1"}
_LARGEST_PREVIEW_BYTES = 300_000


def _check(name: str, faults: list[str]) -> dg.AssetCheckResult:
    return dg.AssetCheckResult(
        check_name=name,
        passed=not faults,
        severity=dg.AssetCheckSeverity.WARN,
        metadata={"faults": "\n".join(faults)},
    )


@dg.asset(
    **_STEP,
    deps=[feature_tables],
    kinds={"duckdb"},
    check_specs=partition_checks(
        "samples",
        experiments,
        every_plate_matched="Every row of the sheet has its plate, and every plate its conditions.",
    ),
)
def samples(
    context: dg.AssetExecutionContext, data: Data
) -> Iterator[dg.MaterializeResult | dg.AssetCheckResult]:
    """Each plate's conditions, from samples.csv or .xlsx beside the scans and from file names."""
    found = update_samples(data.folder, data.experiment(context.partition_key))
    unmatched = found.listed_notes(problems=True)
    yield dg.MaterializeResult(
        metadata={
            "dagster/row_count": len(found.values),
            "columns": ", ".join(column.label for column in found.columns),
            "unmatched": "\n".join(unmatched),
        }
    )
    yield _check("every_plate_matched", unmatched)


@dg.asset(
    **_STEP,
    deps=[samples],
    kinds={"duckdb"},
    metadata={"dagster/column_schema": column_schema(COMPARISONS)},
    check_specs=partition_checks(
        "comparisons",
        experiments,
        every_comparison_made="Each saved comparison still fits the experiment's conditions.",
    ),
)
def comparisons(
    context: dg.AssetExecutionContext, data: Data
) -> Iterator[dg.MaterializeResult | dg.AssetCheckResult]:
    """The tests that `swarm compare` has saved in the experiment's settings, on today's numbers."""
    rows, faults = update_comparisons(data.folder, data.experiment(context.partition_key))
    confounded = sum(row["confounded"] for row in rows)
    changes = "\n".join(changed_p_values(data.folder, context.partition_key, telling=False))
    yield dg.MaterializeResult(
        metadata={"dagster/row_count": len(rows), "confounded": confounded, "changed": changes}
    )
    yield _check("every_comparison_made", faults)


@dg.asset(**_STEP, deps=[feature_tables, samples, comparisons])
def experiment_report(
    context: dg.AssetExecutionContext, data: Data, measuring: dg.ResourceParam[MeasuringRun]
) -> dg.MaterializeResult:
    """One HTML file that can be mailed: figures, tests, a gallery of overlays and the methods."""
    report = measuring.reporter.report(data.experiment(context.partition_key))
    report.write()
    figures = list(report.figures.values())
    metadata: dict[str, Any] = {
        "report": dg.MetadataValue.path(report.path),
        "figures": len(figures),
        "check and correct": dg.MetadataValue.url(review_url(data.folder, context.partition_key)),
    }
    if figures and len(figures[0]) < _LARGEST_PREVIEW_BYTES:
        metadata["preview"] = picture(figures[0], "image/svg+xml")
    return dg.MaterializeResult(metadata=metadata)
