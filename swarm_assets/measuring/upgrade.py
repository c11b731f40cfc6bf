"""A data folder of the first release, which knew one colony on a round dish, in today's format."""

from swarm_assets.measuring import tables
from swarm_assets.plates.segmentation import NOT_A_SWARM
from swarm_assets.store.database import Publication, publishing, table_names
from swarm_assets.store.folder import DataFolder
from swarm_assets.store.registry import Registry

_NUMBERED = [t for t in (*tables.BY_PLATE, *tables.BY_EXPERIMENT) if tables.COLONY in t.columns]
_SHARED = [column.name for column in tables.COLONIES.columns if column in tables.PLATES.columns]


def upgrade_folder(folder: DataFolder) -> None:
    """Needs no scan, and changes no number but the zeros that stood for unknown.

    Each step can be made twice, as after a kill or by two processes.
    """
    if not folder.needs_upgrade:
        return
    if folder.database.exists():
        with publishing(folder) as database:
            if _is_old(table_names(database.session)):
                _upgrade(database)
    Registry(folder.mlflow).migrate()
    folder.mark_upgraded()


def _is_old(names: set[str]) -> bool:
    return tables.PLATES.name in names and tables.COLONIES.name not in names


def _upgrade(database: Publication) -> None:
    run = database.session.execute
    own_column = "FROM sample_columns WHERE name = 'colony'"
    if "samples" in table_names(database.session) and run(own_column).fetchall():
        run("ALTER TABLE samples RENAME colony TO colony_label")
        run("UPDATE sample_columns SET name = 'colony_label' WHERE name = 'colony'")
    for name in table_names(database.session) & {"samples", *(table.name for table in _NUMBERED)}:
        run(f"ALTER TABLE {name} ADD COLUMN IF NOT EXISTS colony INTEGER DEFAULT 1")
        run(f"ALTER TABLE {name} ALTER colony DROP DEFAULT")
    database.declare(tables.PLATES, *_NUMBERED)
    run(
        """UPDATE plates SET vessel = 'round', colony_count = (colony_area_px > 0)::INTEGER,
            diameter_px = 2 * equivalent_radius_px, diameter_cm = 2 * equivalent_radius_cm,
            inoculum_radius_px = nullif(inoculum_radius_px, 0),
            inoculum_radius_cm = nullif(inoculum_radius_cm, 0)"""
    )
    plating = f"contains(flags, '{NOT_A_SWARM}') AND colony_area_px = 0"
    plated = f"SELECT plate_id FROM plates WHERE {plating}"
    for table in tables.BY_PLATE[1:]:
        run(f"DELETE FROM {table.name} WHERE plate_id IN ({plated})")
    unknown = (*_SHARED[1:], "colony_count", "colony_area_px", "colony_area_cm2", "coverage")
    run(f"UPDATE plates SET {', '.join(f'{name} = NULL' for name in unknown)} WHERE {plating}")
    run(
        f"""INSERT INTO colonies BY NAME SELECT {", ".join(_SHARED)}, 1 AS colony,
            colony_area_px AS area_px, colony_area_cm2 AS area_cm2, false AS touches_neighbour
            FROM plates WHERE colony_count = 1"""
    )
