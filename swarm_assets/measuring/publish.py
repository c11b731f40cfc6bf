"""Bringing the database and the overlays up to date with an experiment, and taking one out."""

import os
import shutil
import unicodedata
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from swarm_assets.measuring import rows, tables
from swarm_assets.measuring.inputs import record_published
from swarm_assets.measuring.results import PICTURES
from swarm_assets.measuring.series import kinetics_key
from swarm_assets.measuring.stages import Measuring
from swarm_assets.store.database import Publication, identifier, publishing, select
from swarm_assets.store.files import write_atomically
from swarm_assets.store.folder import DataFolder
from swarm_assets.store.progress import progress

_PLATES_AT_ONCE = 250


class Changes(NamedTuple):
    written: int
    removed: int


def publish(measuring: Measuring) -> Changes:
    """Write the rows of the plates that are new or changed. If none is, nothing is touched."""
    folder, experiment = measuring.folder, measuring.experiment.id
    published = select(folder, "plates", "plate_id, result_key", experiment=experiment)
    old = {row["plate_id"]: row["result_key"] for row in published}
    new = {plate.plate_id: rows.row_key(measuring, plate) for plate in measuring.plates}
    changed = [p for p in measuring.plates if old.get(p.plate_id) != new[p.plate_id]]
    stale = [plate_id for plate_id, key in old.items() if new.get(plate_id) != key]
    whole = rows.experiment_rows(measuring)

    unwanted = _copy_pictures(measuring, {plate.plate_id for plate in changed})
    if changed or stale or any(_differ(folder, experiment, *each) for each in whole.items()):
        with publishing(folder) as database, progress("Publishing", len(changed)) as advance:
            for table in tables.BY_PLATE:
                database.declare(table)
            _delete_plates(database, stale)
            for start in range(0, len(changed), _PLATES_AT_ONCE):
                batch = changed[start : start + _PLATES_AT_ONCE]
                batch_rows = rows.plate_rows(measuring, batch)
                for table in tables.BY_PLATE:
                    database.insert(table, batch_rows.get(table.name, []))
                for _ in batch:
                    advance()
            for table in tables.BY_EXPERIMENT:
                database.replace(table, whole[table.name], experiment=experiment)
    for path in unwanted:
        path.unlink(missing_ok=True)
    record_published(folder, experiment, "" if measuring.failures else measuring.fingerprint)
    measuring.cache.drop_other_versions()
    return Changes(len(changed), len(old.keys() - new.keys()))


def withdraw(folder: DataFolder, experiment: str) -> int:
    """Remove an experiment's rows, from every table, and its reports. Returns its plate count."""
    plates = select(folder, "plates", "plate_id", experiment=experiment)
    if folder.database.exists():
        with publishing(folder) as database:
            _delete_plates(database, [row["plate_id"] for row in plates])
            named = "SELECT table_name FROM duckdb_columns() WHERE column_name = 'experiment'"
            real = "SELECT table_name FROM duckdb_tables()"
            for (name,) in database.session.execute(f"{named} INTERSECT {real}").fetchall():
                database.session.execute(
                    f"DELETE FROM {identifier(name)} WHERE experiment = ?", [experiment]
                )
    for outputs in (folder.reports / experiment, folder.derived_from(experiment)):
        if outputs.exists():
            shutil.rmtree(outputs)
    return len(plates)


def _delete_plates(database: Publication, plate_ids: list[str]) -> None:
    if not plate_ids:
        return
    database.session.execute("CREATE TEMP TABLE _stale AS SELECT unnest(?) AS id", [plate_ids])
    for table in tables.BY_PLATE:
        database.session.execute(f"DELETE FROM {table.name} WHERE plate_id IN (FROM _stale)")


def _differ(folder: DataFolder, experiment: str, table: str, wanted: list[rows.Row]) -> bool:
    def contents(each: list[rows.Row]) -> Counter[frozenset[object]]:
        return Counter(frozenset(row.items()) for row in each)

    return contents(select(folder, table, experiment=experiment)) != contents(wanted)


def _copy_pictures(measuring: Measuring, changed: set[str]) -> list[Path]:
    """Copy out of the cache what is changed or missing. Returns the pictures no plate has now."""
    root, cache = measuring.folder.root, measuring.cache
    present = set()
    for kind in (*PICTURES, "kymograph"):
        for parent, _, names in os.walk(root / "reports" / measuring.experiment.id / f"{kind}s"):
            within = Path(parent).relative_to(root).as_posix()
            present |= {f"{within}/{name}" for name in names}
    wanted = [
        (rows.picture_path(plate, kind), kind, plate.result_key, plate.plate_id in changed)
        for plate in measuring.plates
        if plate.plate_id not in measuring.failures
        for kind in PICTURES
    ]
    wanted += [
        (rows.kymograph_path(track), "kymographs", kinetics_key(track), bool(changed))
        for track in measuring.followed
    ]
    for path, kind, key, is_changed in wanted:
        if (is_changed or path not in present) and (content := cache.read(kind, key)):
            write_atomically(root / path, content, durable=False)
    # Compared loosely, as some systems change the case or the accents of a name.
    kept = {_loose(path) for path, *_ in wanted}
    return [root / path for path in present if _loose(path) not in kept]


def _loose(path: str) -> str:
    return unicodedata.normalize("NFC", path).casefold()
