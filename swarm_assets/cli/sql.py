"""`swarm sql`."""

import csv
import shutil
import sys
from io import TextIOWrapper
from typing import cast

import click

from swarm_assets.cli.options import data_option
from swarm_assets.errors import UserError
from swarm_assets.store.folder import DataFolder

ROWS_SHOWN = 200


@click.command()
@click.argument("query")
@click.option("--csv", "as_csv", is_flag=True, help="Print every row as CSV.")
@data_option
def sql(query: str, as_csv: bool, folder: DataFolder) -> None:
    """Query the results. Try "show tables" or "describe plates"."""
    import duckdb

    from swarm_assets.sheets.cells import as_text_cell
    from swarm_assets.store.database import connect_sealed

    try:
        with connect_sealed(folder) as session:
            if as_csv:
                result = session.execute(query)
                # Data, so never spelled out for the console's sake.
                cast("TextIOWrapper", sys.stdout).reconfigure(encoding="utf-8")
                writer = csv.writer(sys.stdout, lineterminator="\n")
                rows = [tuple(column[0] for column in result.description or ())]
                while rows:
                    writer.writerows(
                        [as_text_cell(cell) if isinstance(cell, str) else cell for cell in row]
                        for row in rows
                    )
                    rows = result.fetchmany(10_000)
            elif (table := session.sql(query)) is not None:
                width = shutil.get_terminal_size(fallback=(10_000, 0)).columns
                table.show(max_rows=ROWS_SHOWN, max_width=width)
    except duckdb.PermissionException as error:
        raise UserError(
            "`swarm sql` only reads the results, and opens no other file. To save a table, add"
            " `--csv > NAME.csv`, or use `swarm export`."
        ) from error
    except duckdb.Error as error:
        raise UserError(str(error)) from error


COMMANDS = [sql]
