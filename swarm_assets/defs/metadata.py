"""Metadata and checks that the Dagster UI shows."""

import base64
import warnings

import dagster as dg

from swarm_assets.store.database import Table


def picture(content: bytes, media_type: str = "image/png") -> dg.MetadataValue:
    encoded = base64.b64encode(content).decode("ascii")
    return dg.MetadataValue.md(f"![preview](data:{media_type};base64,{encoded})")


def partition_checks(
    asset: str, partitions: dg.PartitionsDefinition, **descriptions: str
) -> list[dg.AssetCheckSpec]:
    """Checks with a result for each partition, so that a clean run hides no other's failure."""
    with warnings.catch_warnings(action="ignore", category=dg.PreviewWarning):
        return [
            dg.AssetCheckSpec(name, asset=asset, description=text, partitions_def=partitions)
            for name, text in descriptions.items()
        ]


def skipped(context: dg.AssetExecutionContext, reason: str) -> dg.MaterializeResult:
    """The result of an asset that had nothing to do. With none, Materialize all would fail."""
    context.log.info(reason)
    checks = [
        dg.AssetCheckResult(check_name=check.name, passed=True, description="Skipped.")
        for check in context.selected_asset_check_keys
    ]
    version = dg.DataVersion("skipped")
    return dg.MaterializeResult(
        metadata={"skipped": reason}, check_results=checks, data_version=version
    )


def column_schema(table: Table) -> dg.TableSchema:
    return dg.TableSchema(
        [dg.TableColumn(column.name, column.type, column.comment) for column in table.columns]
    )
