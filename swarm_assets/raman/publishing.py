"""Handing a data set's rows from the step that made them to the database, and taking them out."""

import shutil
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from swarm_assets.errors import UserError
from swarm_assets.raman import tables
from swarm_assets.raman.datasets import (
    derived_path,
    published_path,
    report_path,
    settings_path,
)
from swarm_assets.store.database import Rows, publishing, table_names
from swarm_assets.store.files import replacing, write_atomically
from swarm_assets.store.folder import DataFolder

ANSWERS = "answers.zip"
SCORES = "scores.zip"


def stage(path: Path, rows: Mapping[str, Rows], inputs: str = "") -> None:
    """Keep `rows`, by table name, in one file. `inputs` is the fingerprint of their source."""
    with replacing(path) as partial, zipfile.ZipFile(partial, "w") as archive:
        archive.comment = inputs.encode()
        for name, given in rows.items():
            table = pa.table(_arrow_columns(name, given))
            sink = pa.BufferOutputStream()
            with pa.ipc.new_stream(sink, table.schema) as writer:
                writer.write_table(table)
            archive.writestr(name, sink.getvalue().to_pybytes())


def _unstage(path: Path) -> tuple[dict[str, pa.Table], bytes]:
    if not path.exists():
        return {}, b""
    with zipfile.ZipFile(path) as archive:
        names = archive.namelist()
        return {n: pa.ipc.open_stream(archive.read(n)).read_all() for n in names}, archive.comment


def _arrow_columns(table: str, rows: Rows) -> dict[str, Any]:
    if not isinstance(rows, Mapping):
        names = [column.name for column in tables.BY_NAME[table].columns[1:]]
        return {name: pa.array([row.get(name) for row in rows], from_pandas=True) for name in names}
    return {
        name: pa.array(values, pa.string(), mask=values == "")
        if values.dtype == object
        else pa.array(values, mask=np.isnan(values))
        for name, values in rows.items()
    }


def publish(folder: DataFolder, dataset_id: str) -> dict[str, int]:
    """Put the staged rows in place of the data set's, in the tables they are for. Gives counts."""
    home = derived_path(folder, dataset_id)
    staged, inputs = _unstage(home / ANSWERS)
    if not staged:
        raise UserError(f"{dataset_id} has no answers yet. Train on it or identify it.")
    staged |= _unstage(home / SCORES)[0]
    with publishing(folder) as publication:
        for name, table in tables.BY_NAME.items():
            if name not in staged:
                publication.declare(table)
                continue
            columns = {n: staged[name][n].combine_chunks() for n in staged[name].column_names}
            columns["dataset"] = pa.repeat(dataset_id, staged[name].num_rows)
            publication.replace(table, columns, dataset=dataset_id)
    write_atomically(published_path(folder, dataset_id), inputs, durable=False)
    return {name: rows.num_rows for name, rows in staged.items()}


def forget_dataset(folder: DataFolder, dataset_id: str) -> None:
    """Remove its results and settings. Its spectra, and models trained on them, stay."""
    with publishing(folder) as publication:
        for name in table_names(publication.session) & tables.BY_NAME.keys():
            publication.replace(tables.BY_NAME[name], [], dataset=dataset_id)
    for path in (derived_path(folder, dataset_id), report_path(folder, dataset_id)):
        shutil.rmtree(path, ignore_errors=True)
    settings_path(folder, dataset_id).unlink()
