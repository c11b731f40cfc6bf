"""An experiment's published rows, read once for each version of the database."""

from functools import lru_cache
from typing import Any

from swarm_assets.errors import UserError
from swarm_assets.sheets.cells import natural_order
from swarm_assets.store.database import select
from swarm_assets.store.folder import DataFolder

Row = dict[str, Any]
_PLATE_COLUMNS = (
    "plate_id, file, frame, position, series, step, hours, flags, doubt, excluded, corrected,"
    " accepted, colony_area_px, colony_count, vessel, dish_outer_radius_px, px_per_cm,"
    " scale_source, thumbnail, result_key"
)


def version(folder: DataFolder) -> str:
    """Changes whenever anything is published."""
    if not folder.database.exists():
        return ""
    status = folder.database.stat()
    return f"{status.st_ino}.{status.st_mtime_ns}"


def plates(folder: DataFolder, experiment_id: str) -> dict[str, Row]:
    """By id, in the order of their names, a series dish by dish."""
    return _plates(str(folder.root), experiment_id, version(folder))


def plate(folder: DataFolder, plate_id: str) -> Row:
    try:
        return plates(folder, experiment_of(plate_id))[plate_id]
    except KeyError:
        raise no_such_plate(plate_id) from None


def experiment_of(plate_id: str) -> str:
    return plate_id.partition("/")[0]


def no_such_plate(plate_id: str) -> UserError:
    return UserError(f"There is no measured plate {plate_id!r}. Reload the page.")


@lru_cache(maxsize=4)
def _plates(root: str, experiment_id: str, version: str) -> dict[str, Row]:
    rows = select(DataFolder(root), "plates", _PLATE_COLUMNS, experiment=experiment_id)
    rows.sort(key=lambda r: (natural_order(r["series"] or r["file"]), r["position"], r["step"]))
    return {row["plate_id"]: row for row in rows}
