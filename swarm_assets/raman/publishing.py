"""Handing a data set's rows from the step that made them to the database, and taking them out."""

import io
import shutil
import zipfile
from collections.abc import Mapping

import polars as pl

from swarm_assets.raman import tables
from swarm_assets.raman.datasets import (
    Dataset,
    NothingToDo,
    derived_path,
    published_path,
)
from swarm_assets.raman.reports import remove_reports
from swarm_assets.store.database import publishing, table_names
from swarm_assets.store.files import replacing, write_atomically
from swarm_assets.store.folder import DataFolder

_STAGED = {True: "trained.zip", False: "identified.zip"}


def stage(
    folder: DataFolder,
    dataset_id: str,
    rows: Mapping[str, pl.DataFrame],
    inputs: str,
    *,
    held_out: bool,
) -> None:
    """Keep `rows`, by table name, in one file. `inputs` is the fingerprint of their source."""
    path = derived_path(folder, dataset_id) / _STAGED[held_out]
    with replacing(path) as partial, zipfile.ZipFile(partial, "w") as archive:
        archive.comment = inputs.encode()
        for name, frame in rows.items():
            archive.writestr(name, frame.write_ipc(None).getvalue())


def publish(folder: DataFolder, dataset_id: str, *, held_out: bool) -> tuple[dict[str, int], str]:
    """Put the staged rows in place of the data set's. Gives their counts, and their `inputs`.

    A library's held-out answers and those of identifying it never replace each other.
    """
    path = derived_path(folder, dataset_id) / _STAGED[held_out]
    if not path.exists():
        raise NothingToDo(f"{dataset_id} has no {'scores' if held_out else 'verdicts'} yet.")
    with zipfile.ZipFile(path) as archive:
        staged = {name: pl.read_ipc(io.BytesIO(archive.read(name))) for name in archive.namelist()}
        inputs = archive.comment.decode()
    with publishing(folder) as publication:
        for name, table in tables.BY_NAME.items():
            publication.declare(table)
            if name in staged:
                kind = (
                    {"held_out": held_out} if table in (tables.PREDICTIONS, tables.VERDICTS) else {}
                )
                rows = staged[name].with_columns(dataset=pl.lit(dataset_id)).head(len(staged[name]))
                publication.replace(table, rows, dataset=dataset_id, **kind)
    if not held_out:
        write_atomically(published_path(folder, dataset_id), inputs, durable=False)
    return {name: len(rows) for name, rows in staged.items()}, inputs


def forget_dataset(folder: DataFolder, dataset_id: str) -> None:
    """Remove its results and settings. Its spectra, and models trained on them, stay."""
    with publishing(folder) as publication:
        for name in table_names(publication.session) & tables.BY_NAME.keys():
            publication.replace(tables.BY_NAME[name], [], dataset=dataset_id)
    shutil.rmtree(derived_path(folder, dataset_id), ignore_errors=True)
    remove_reports(folder, dataset_id)
    Dataset.path(folder, dataset_id).unlink()
