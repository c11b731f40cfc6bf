"""The `samples` table, which has the user's own columns, and the starter sheet that fills it."""

import csv
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from swarm_assets.errors import UserError
from swarm_assets.measuring.experiments import Experiment
from swarm_assets.measuring.tables import PLATES
from swarm_assets.sheets.cells import as_text_cell, natural_order
from swarm_assets.sheets.conditions import Condition, Note, Value, read_conditions
from swarm_assets.sheets.reading import find_sheet
from swarm_assets.store.database import Column, Publication, Table, identifier, publishing, select
from swarm_assets.store.files import replacing
from swarm_assets.store.folder import DataFolder

_KEYS = [c for c in PLATES.columns if c.name in ("plate_id", "experiment", "file", "position")]
_EXPERIMENT = _KEYS[1]
SAMPLES = Table(
    "samples", "One row for each plate, with the columns of your sheet or names.", _KEYS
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
_STARTER_COLUMNS = ("strain", "condition", "day")


class Samples(NamedTuple):
    """`values` has each plate's conditions, by `plate_id`."""

    columns: tuple[Condition, ...]
    values: dict[str, dict[str, Value]]
    notes: tuple[Note, ...]


def update_samples(folder: DataFolder, experiment: Experiment) -> Samples:
    """Publish the experiment's conditions. If its folder is out of reach, nothing changes."""
    published = load_samples(folder, experiment.id)
    if not is_within_reach(experiment):
        return published
    plates = select(folder, "plates", "plate_id, file, frame, position", experiment=experiment.id)
    keys = {row["plate_id"]: (row["file"], row["frame"], row["position"]) for row in plates}
    read = read_conditions(experiment.source, sorted(keys.values()), experiment.pattern)
    values = {plate_id: read.values[key] for plate_id, key in keys.items() if read.columns}
    found = Samples(read.columns, values, read.notes)
    if found == published:
        return found
    named = {"experiment": experiment.id}
    with publishing(folder) as database:
        columns = [named | asdict(c) | {"place": at} for at, c in enumerate(found.columns)]
        database.replace(SAMPLE_COLUMNS, columns, **named)
        database.replace(SAMPLE_NOTES, [named | asdict(note) for note in found.notes], **named)
        rows = [
            named | {"plate_id": key, "file": keys[key][0], "position": keys[key][2]} | row
            for key, row in values.items()
        ]
        _replace_samples(database, experiment.id, rows)
    return found


def _replace_samples(database: Publication, experiment_id: str, rows: list[dict[str, Any]]) -> None:
    """Experiments share the table, so a column is numeric only where all agree that it is."""
    session = database.session
    database.declare(SAMPLES)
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
    session.execute("DROP TABLE samples")
    database.declare(table)
    session.execute(f"INSERT INTO samples BY NAME SELECT {names} FROM _kept")
    database.insert(table, rows)


def load_samples(folder: DataFolder, experiment_id: str) -> Samples:
    described = select(folder, SAMPLE_COLUMNS.name, experiment=experiment_id)
    columns = tuple(
        Condition(row["name"], row["words"], row["unit"], row["numeric"])
        for row in sorted(described, key=lambda row: row["place"])
    )
    rows = select(folder, SAMPLES.name, experiment=experiment_id) if columns else []
    values = {
        row["plate_id"]: {
            column.name: float(row[column.name]) if column.numeric else row[column.name]
            for column in columns
            if row[column.name] is not None
        }
        for row in rows
    }
    notes = select(folder, SAMPLE_NOTES.name, "kind, subject, problem", experiment=experiment_id)
    return Samples(columns, values, tuple(Note(**note) for note in notes))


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


def write_starter_sheet(folder: DataFolder, experiment: Experiment, path: Path | None) -> Path:
    """A row for each dish, with what is known of it already. No file is ever overwritten."""
    path = path or find_sheet(experiment.source) or experiment.source / "samples.csv"
    if path.exists():
        raise UserError(f"{path} exists and was left as it is. Name another file with --output.")
    columns, values, _ = load_samples(folder, experiment.id)
    plates = select(folder, "plates", "plate_id, file, position, frame", experiment=experiment.id)
    plates.sort(key=lambda row: (natural_order(row["file"]), row["position"], -row["frame"]))
    dishes = {(row["file"], row["position"]): values.get(row["plate_id"], {}) for row in plates}
    keys = ["file", "position"] if any(position > 1 for _, position in dishes) else ["file"]
    rows: list[Sequence[Value]] = [[*keys, *([c.name for c in columns] or _STARTER_COLUMNS)]]
    for dish, row in dishes.items():
        cells = [c.show(row[c.name]) if c.name in row else "" for c in columns]
        rows.append([*dish[: len(keys)], *cells])
    with replacing(path) as partial:
        (_write_workbook if path.suffix.lower() == ".xlsx" else _write_csv)(partial, rows)
    return path


def _write_csv(path: Path, rows: list[Sequence[Value]]) -> None:
    # The byte-order mark makes Excel read, and save again, in UTF-8.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows([as_text_cell(str(cell)) for cell in row] for row in rows)


def _write_workbook(path: Path, rows: list[Sequence[Value]]) -> None:
    from swarm_assets.sheets.workbooks import write_workbook

    write_workbook(path, {"samples": rows})
