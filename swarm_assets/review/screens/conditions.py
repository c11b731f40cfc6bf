"""The sample sheet as a grid, and conditions from file names."""

from collections import defaultdict
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field, StringConstraints

from swarm_assets.errors import UserError
from swarm_assets.measuring.experiments import Experiment, load_experiment
from swarm_assets.measuring.samples import colony_numbers, list_by_kind
from swarm_assets.measuring.sheet_grid import read_grid, write_cells
from swarm_assets.review import published
from swarm_assets.review.wording import Document
from swarm_assets.review.workspace import Workspace
from swarm_assets.sheets.cells import natural_order
from swarm_assets.sheets.editing import Key
from swarm_assets.sheets.patterns import NamePattern, words_of
from swarm_assets.store.database import select
from swarm_assets.store.folder import DataFolder

_EXAMPLES = 6
Text = Annotated[str, StringConstraints(max_length=1000)]


class RowChange(BaseModel):
    """New `cells`, by heading, for a dish or for one of its colonies."""

    file: str
    position: int = Field(ge=1)
    colony: int | None = Field(ge=1)
    cells: dict[Text, Text]


def sheet(workspace: Workspace, experiment: str, by_colony: bool = True) -> Document:
    folder = workspace.folder
    settings, rows = load_experiment(folder, experiment), _rows(folder, experiment, by_colony)
    grid = read_grid(folder, settings, list(rows))
    plates = published.plates(folder, experiment).values()
    notes = select(folder, "sample_notes", "kind, subject", experiment=experiment, problem=True)
    return {
        "headings": grid.headings,
        "rows": [row | {"cells": grid.cells[key]} for key, row in rows.items()],
        **_whereabouts(settings, grid.path),
        "notes": list_by_kind(((note["kind"], note["subject"]) for note in notes), limit=3),
        "has_colonies": any((plate["colony_count"] or 0) > 1 for plate in plates),
        "by_colony": by_colony,
        "pattern": settings.pattern,
        "interval_hours": settings.interval_hours,
        "start_hours": settings.start_hours,
    }


def write_sheet(
    workspace: Workspace, experiment: str, by_colony: bool, changes: list[RowChange]
) -> Document:
    folder = workspace.folder
    settings, rows = load_experiment(folder, experiment), _rows(folder, experiment, by_colony)
    cells = {(row.file, row.position, row.colony): row.cells for row in changes}
    if cells.keys() - rows.keys():
        raise UserError("The plates have changed since this was shown, so it was not saved.")
    path = write_cells(folder, settings, list(rows), cells)
    workspace.measure(experiment, after_s=1)
    return _whereabouts(settings, path)


def name_words(workspace: Workspace, file: Text) -> Document:
    return {"words": words_of(file)}


def try_pattern(workspace: Workspace, experiment: str, pattern: Text) -> Document:
    """A table of what the pattern reads from some of the names, with any that do not fit."""
    names = NamePattern(pattern)
    files = dict.fromkeys(
        row["file"] for row in published.plates(workspace.folder, experiment).values()
    )
    read = {file: names.read(file) for file in files}
    fitting = [[file, *cells.values()] for file, cells in read.items() if cells]
    others = [file for file, cells in read.items() if not cells]
    note = f"{len(fitting)} of {len(files)} names fit."
    return {
        "header": ["File", *names.headings.values()],
        "rows": fitting[:: len(fitting) // _EXAMPLES or 1][:_EXAMPLES],
        "labels": 1 + len(names.headings),
        "notes": [note + f" Fill in the others by hand, such as {others[0]}." if others else note],
    }


def _whereabouts(experiment: Experiment, path: Path | None) -> Document:
    if path is None:
        return {"path": "", "saved_in": ""}
    beside = "beside the pictures" if path.parent == experiment.source else "in the data folder"
    return {"path": str(path), "saved_in": f"Saved in {path.name}, {beside}"}


def _rows(folder: DataFolder, experiment_id: str, by_colony: bool) -> dict[Key, Document]:
    """One for each dish of each file or, `by_colony`, for each colony of a dish of several."""
    plates = published.plates(folder, experiment_id).values()
    numbers = colony_numbers(folder, plates) if by_colony else {}
    dishes: dict[tuple[str, int], published.Row] = {}
    colonies: dict[tuple[str, int], set[int | None]] = defaultdict(set)
    for plate in plates:
        # Of a film, the last frame stands for the dish, but a colony may be lost in it.
        dishes[plate["file"], plate["position"]] = plate
        colonies[plate["file"], plate["position"]].update(numbers.get(plate["plate_id"], ()))
    crowded = {file for file, position in dishes if position > 1}
    rows = {}
    for (file, position), plate in dishes.items():
        for colony in colonies[file, position] or {None}:
            place = [f"dish {position}"] * (file in crowded) + [f"colony {colony}"] * bool(colony)
            place += ["all pages"] * bool(plate["frame"] and not plate["series"])
            rows[file, position, colony] = {
                "file": file,
                "position": position,
                "colony": colony,
                "name": ", ".join([file, *place]),
                "id": plate["plate_id"],
                "key": plate["result_key"],
            }
    # By name, and not by series, so that rows stay put while series are typed.
    return dict(sorted(rows.items(), key=lambda item: (natural_order(item[0][0]), item[0])))


READS = (sheet, name_words)
WRITES = (write_sheet, try_pattern)
