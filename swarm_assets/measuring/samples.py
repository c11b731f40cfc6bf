"""The `samples` table, which has the user's own columns."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

from swarm_assets.measuring.experiments import Experiment
from swarm_assets.measuring.sheet_place import sheet_folder
from swarm_assets.measuring.tables import COLONIES, PLATES
from swarm_assets.plates.numbering import OTHER_COLONIES, UNSURE_COLONY_ORDER, UNSURE_POSITION
from swarm_assets.sheets.conditions import Condition, Note, Seen, Value, read_conditions
from swarm_assets.sheets.entries import shared
from swarm_assets.store.database import Column, Publication, Table, identifier, publishing, select
from swarm_assets.store.folder import DataFolder

Row = dict[str, Any]
_Contents = tuple[tuple[Condition, ...], list[Row], tuple[Note, ...]]

_KEYS = [
    *(c for c in PLATES.columns if c.name in ("plate_id", "experiment", "file", "position")),
    Column("colony", "INTEGER", "The colony; null if the row is for all of a dish's several."),
]
_EXPERIMENT = _KEYS[1]
SAMPLES = Table(
    "samples",
    "The columns of your sheet or names: a row for each plate, or each colony that a sheet names.",
    _KEYS,
)
SAMPLE_COLUMNS = Table(
    "sample_columns",
    "One row for each of an experiment's own columns in samples.",
    [
        _EXPERIMENT,
        Column("place", "INTEGER", "The column's order in the pattern and the sheet, from 0."),
        Column("name", "VARCHAR", "Its name in samples and in commands."),
        Column("words", "VARCHAR", "Its heading as typed, without the unit."),
        Column("unit", "VARCHAR", "The unit of its numbers; empty if none was given."),
        Column("numeric", "BOOLEAN", "Whether it holds numbers."),
    ],
)
SAMPLE_NOTES = Table(
    "sample_notes",
    "One row for each thing to know about how conditions were matched to plates.",
    [
        _EXPERIMENT,
        Column("kind", "VARCHAR", "What happened, such as 'Plates with no row'."),
        Column("subject", "VARCHAR", "The row, plate or spelling that it happened to."),
        Column("problem", "BOOLEAN", "Whether the sheet or the pattern may need mending."),
    ],
)
TABLES = (SAMPLES, SAMPLE_COLUMNS, SAMPLE_NOTES)


@dataclass(frozen=True)
class Samples:
    """By `plate_id`: `values` hold for all of a dish, and `colonies` for each, if they differ."""

    columns: tuple[Condition, ...]
    values: dict[str, dict[str, Value]]
    colonies: dict[str, dict[int, dict[str, Value]]]
    notes: tuple[Note, ...]

    def of_colony(self, plate_id: str, colony: int | None) -> dict[str, Value]:
        return self.colonies.get(plate_id, {}).get(colony or 0, self.values.get(plate_id, {}))

    def listed_notes(self, *, problems: bool, limit: int = 20) -> list[str]:
        """Those that may need mending, or the others."""
        chosen = (note for note in self.notes if note.problem == problems)
        return list_by_kind(((note.kind, note.subject) for note in chosen), limit)


def update_samples(folder: DataFolder, experiment: Experiment) -> Samples:
    """Publish the experiment's conditions. If its folder is out of reach, nothing changes."""
    published = _published(folder, experiment.id)
    if not is_within_reach(experiment):
        return _gathered(*published)
    found = _read(partial(select, folder), folder, experiment)
    if found != published:
        with publishing(folder) as database:
            _write(database, experiment.id, *found)
    return _gathered(*found)


def publish_samples(database: Publication, folder: DataFolder, experiment: Experiment) -> None:
    """The conditions of the plates that `database` is about to have."""
    _write(database, experiment.id, *_read(database.select, folder, experiment))


def _read(
    rows_of: Callable[..., list[Row]], folder: DataFolder, experiment: Experiment
) -> _Contents:
    wanted = "plate_id, experiment, file, position, frame, colony_count, flags"
    plates = {
        (row["file"], row["frame"], row["position"]): row
        for row in rows_of("plates", wanted, experiment=experiment.id)
    }

    def flagged(*texts: str) -> set[tuple[str, int, int]]:
        return {key for key, row in plates.items() if any(t in (row["flags"] or "") for t in texts)}

    several = {key for key, row in plates.items() if (row["colony_count"] or 0) > 1}
    seen = Seen(several, flagged(UNSURE_POSITION), flagged(UNSURE_COLONY_ORDER, OTHER_COLONIES))
    place = sheet_folder(folder, experiment)
    read = read_conditions(place, sorted(plates), experiment.pattern, seen)
    rows = [
        {key.name: plates[plate].get(key.name) for key in _KEYS}
        | {"colony": colony or (None if plate in several else 1)}
        | {column.name: values.get(column.name) for column in read.columns}
        for plate, colonies in read.values.items()
        for colony, values in colonies.items()
    ]
    return read.columns, sorted(rows, key=_order), read.notes


def _order(row: Row) -> tuple[str, int]:
    return row["plate_id"], row["colony"] or 0


def _write(
    database: Publication,
    experiment_id: str,
    columns: tuple[Condition, ...],
    rows: list[Row],
    notes: tuple[Note, ...],
) -> None:
    named = {"experiment": experiment_id}
    database.declare(*TABLES)
    described = [named | asdict(column) | {"place": at} for at, column in enumerate(columns)]
    database.replace(SAMPLE_COLUMNS, described, **named)
    database.replace(SAMPLE_NOTES, [named | asdict(note) for note in notes], **named)
    _replace_samples(database, experiment_id, rows)


def _replace_samples(database: Publication, experiment_id: str, rows: list[Row]) -> None:
    """Experiments share the table, so a column is numeric only where all agree that it is."""
    session = database.session
    session.execute(
        "CREATE TEMP TABLE _kept AS FROM samples WHERE experiment <> ?", [experiment_id]
    )
    wanted = session.execute(
        "SELECT name, bool_and(numeric), string_agg(DISTINCT nullif(unit, ''), ' or ')"
        " FROM sample_columns GROUP BY name ORDER BY min(place), name"
    ).fetchall()
    columns = [
        Column(
            name,
            "DOUBLE" if numeric else "VARCHAR",
            f"From your sheet or file names{f', in {unit}' if unit else ''}; see sample_columns.",
        )
        for name, numeric, unit in wanted
    ]
    table = Table(SAMPLES.name, SAMPLES.comment, [*_KEYS, *columns])
    kept = {column[0] for column in session.execute("FROM _kept LIMIT 0").description}
    names = ", ".join(identifier(column.name) for column in table.columns if column.name in kept)
    database.drop(SAMPLES)
    database.declare(table)
    session.execute(f"INSERT INTO samples BY NAME SELECT {names} FROM _kept")
    database.insert(table, rows)


def load_samples(folder: DataFolder, experiment_id: str) -> Samples:
    return _gathered(*_published(folder, experiment_id))


def _published(folder: DataFolder, experiment_id: str) -> _Contents:
    described = select(folder, SAMPLE_COLUMNS.name, experiment=experiment_id)
    columns = tuple(
        Condition(row["name"], row["words"], row["unit"], row["numeric"])
        for row in sorted(described, key=lambda row: row["place"])
    )
    rows = [
        {key.name: row[key.name] for key in _KEYS}
        | {c.name: _typed(c, row[c.name]) for c in columns}
        for row in select(folder, SAMPLES.name, experiment=experiment_id)
    ]
    notes = select(folder, SAMPLE_NOTES.name, "kind, subject, problem", experiment=experiment_id)
    return columns, sorted(rows, key=_order), tuple(Note(**note) for note in notes)


def _typed(column: Condition, value: Value | None) -> Value | None:
    return float(value) if column.numeric and value is not None else value


def _gathered(columns: tuple[Condition, ...], rows: list[Row], notes: tuple[Note, ...]) -> Samples:
    plates: dict[str, dict[int, dict[str, Value]]] = defaultdict(dict)
    for row in rows if columns else ():
        cells = {c.name: row[c.name] for c in columns if row[c.name] is not None}
        plates[row["plate_id"]][row["colony"]] = cells
    values = {plate_id: shared(colonies.values()) for plate_id, colonies in plates.items()}
    several = {plate_id: colonies for plate_id, colonies in plates.items() if len(colonies) > 1}
    return Samples(columns, values, several, notes)


def colony_numbers(folder: DataFolder, plates: Iterable[Row]) -> dict[str, set[int]]:
    """Of those `plates` that have several colonies, by id. A person may have left gaps."""
    numbers: dict[str, set[int]] = {
        row["plate_id"]: set() for row in plates if (row["colony_count"] or 0) > 1
    }
    for row in select(folder, COLONIES.name, "plate_id, colony") if numbers else []:
        if row["plate_id"] in numbers:
            numbers[row["plate_id"]].add(row["colony"])
    return numbers


def is_within_reach(experiment: Experiment) -> bool:
    """A share that is not mounted is a missing folder, or an empty one."""
    return experiment.source.is_dir() and any(experiment.source.glob("[!.]*"))


def list_by_kind(pairs: Iterable[tuple[str, str]], limit: int = 20) -> list[str]:
    """One line for each kind of (kind, subject), naming up to `limit` subjects."""
    subjects = defaultdict(list)
    for kind, subject in pairs:
        subjects[kind].append(subject)
    return [
        f"{kind} ({len(names)}): {'; '.join(names[:limit])}"
        + (f"; and {len(names) - limit} more" if len(names) > limit else "")
        for kind, names in subjects.items()
    ]
