"""The last stage: the database and the overlays brought up to date. And taking results out."""

import shutil
from contextlib import suppress
from typing import Any, NamedTuple

from swarm_assets.errors import UserError
from swarm_assets.measuring import samples, tables
from swarm_assets.measuring.inputs import record_published
from swarm_assets.measuring.pictures import remove_pictures, update_pictures
from swarm_assets.measuring.stages.batch import Batch
from swarm_assets.measuring.stored import StoredPlate
from swarm_assets.measuring.upgrade import upgrade_folder
from swarm_assets.measuring.versions import code_version
from swarm_assets.store.cache import drop_other_versions, key_of
from swarm_assets.store.database import Publication, identifier, publishing, select
from swarm_assets.store.folder import DataFolder
from swarm_assets.store.outputs import place_files
from swarm_assets.store.progress import progress

_PLATES_AT_ONCE = 200


class Published(NamedTuple):
    """How many plates were written and removed, and what another release or model changed."""

    written: int
    removed: int
    changes: str
    data_version: str


def publish(batch: Batch) -> Published:
    """Write the rows of the plates that are new or changed. If none is, nothing is touched."""
    # Late, as polars takes a fifth of a second to import.
    from swarm_assets.measuring import changes, rows

    folder, experiment = batch.inputs.folder, batch.inputs.experiment.id
    upgrade_folder(folder)
    published = select(folder, "plates", "plate_id, result_key, model", experiment=experiment)
    old = {row["plate_id"]: row["result_key"] for row in published}
    version = code_version()
    new = {plate.plate_id: f"{version}-{_row_key(batch, plate)}" for plate in batch.plates}
    changed = [plate for plate in batch.plates if old.get(plate.plate_id) != new[plate.plate_id]]
    stale = [plate_id for plate_id, key in old.items() if new.get(plate_id) != key]
    whole = rows.experiment_rows(batch)
    differs = any(
        _contents(select(folder, name, experiment=experiment)) != _contents(frame.to_dicts())
        for name, frame in whole.items()
    )

    makers = {(row["result_key"].partition("-")[0], row["model"]) for row in published}
    same_scans = _same_scans(batch) if makers - {(version, batch.inputs.model.name)} else []
    before = changes.published_numbers(folder, experiment, same_scans) if same_scans else None

    update_pictures(batch, {plate.plate_id for plate in changed})
    if changed or stale or differs:
        with publishing(folder) as database, progress("Publishing", len(changed)) as advance:
            database.declare(*tables.BY_PLATE, *tables.BY_EXPERIMENT, *samples.TABLES)
            _delete_plates(database, stale)
            for start in range(0, len(changed), _PLATES_AT_ONCE):
                some = {p: new[p.plate_id] for p in changed[start : start + _PLATES_AT_ONCE]}
                frames = rows.plate_rows(batch, some)
                for table in tables.BY_PLATE:
                    database.insert(table, frames.pop(table.name))
                database.free_memory()
                for _ in some:
                    advance()
            for table in tables.BY_EXPERIMENT:
                database.replace(table, whole[table.name], experiment=experiment)
            # This saves the next step a copy of the database. It is that step that reports a fault.
            with suppress(UserError, OSError):
                samples.publish_samples(database, folder, batch.inputs.experiment)
    record_published(folder, experiment, "" if batch.failures else batch.inputs.fingerprint)
    drop_other_versions(batch.inputs.caches)
    note = ""
    if before is not None:
        after = changes.published_numbers(folder, experiment, same_scans)
        note = changes.note_changes(folder, experiment, before, after)
    return Published(len(changed), len(old.keys() - new.keys()), note, key_of(new, batch.rejected))


def withdraw(folder: DataFolder, experiment: str) -> int:
    """Remove an experiment's rows, and the files that we wrote for it. Returns its plate count."""
    plates = select(folder, "plates", "plate_id", experiment=experiment)
    _remove_reports(folder, experiment)
    if folder.database.exists():
        with publishing(folder) as database:
            _delete_plates(database, [row["plate_id"] for row in plates])
            named = "SELECT table_name FROM duckdb_columns() WHERE column_name = 'experiment'"
            real = "SELECT table_name FROM duckdb_tables()"
            for (name,) in database.session.execute(f"{named} INTERSECT {real}").fetchall():
                database.session.execute(
                    f"DELETE FROM {identifier(name)} WHERE experiment = ?", [experiment]
                )
    if folder.derived_from(experiment).exists():
        shutil.rmtree(folder.derived_from(experiment))
    return len(plates)


def _remove_reports(folder: DataFolder, experiment: str) -> None:
    place = folder.reports / experiment
    remove_pictures(folder, experiment)
    for subfolder in ("figures", "changes"):
        place_files(place / subfolder, {})
    (place / "report.html").unlink(missing_ok=True)
    for emptied in sorted(place.glob("**/"), reverse=True):
        with suppress(OSError):
            emptied.rmdir()


def _same_scans(batch: Batch) -> list[str]:
    """The files that are as they were when last published."""
    rows = select(batch.inputs.folder, "scans", experiment=batch.inputs.experiment.id)
    hashes = {row["file"]: row["sha256"] for row in rows}
    return [s.file for s in batch.inputs.listing.scans if hashes.get(s.file) == s.sha256]


def _contents(rows: list[dict[str, Any]]) -> set[frozenset[object]]:
    return {frozenset(row.items()) for row in rows}


def _row_key(batch: Batch, plate: StoredPlate) -> str:
    """Changes when any of the plate's rows does."""
    failure = batch.failures.get(plate.plate_id)
    return key_of(plate.result_key, plate.circumstances, failure and failure.reason)


def _delete_plates(database: Publication, plate_ids: list[str]) -> None:
    if not plate_ids:
        return
    database.session.execute("CREATE TEMP TABLE _stale AS SELECT unnest(?) AS id", [plate_ids])
    for table in tables.BY_PLATE:
        database.session.execute(f"DELETE FROM {table.name} WHERE plate_id IN (FROM _stale)")
