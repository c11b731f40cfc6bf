"""Metadata that the Dagster UI shows."""

import base64

import dagster as dg

from swarm_assets.store.database import Table


def picture(content: bytes, media_type: str = "image/png") -> dg.MetadataValue:
    encoded = base64.b64encode(content).decode("ascii")
    return dg.MetadataValue.md(f"![preview](data:{media_type};base64,{encoded})")


def column_schema(table: Table) -> dg.TableSchema:
    return dg.TableSchema(
        [dg.TableColumn(column.name, column.type, column.comment) for column in table.columns]
    )
