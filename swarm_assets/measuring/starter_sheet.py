"""A sample sheet to fill in, with a row for each dish or colony and what is known of it."""

from pathlib import Path
from typing import Any

from swarm_assets.errors import UserError
from swarm_assets.measuring.experiments import Experiment
from swarm_assets.measuring.samples import colony_numbers, load_samples
from swarm_assets.measuring.sheet_place import sheet_folder
from swarm_assets.sheets.cells import natural_order
from swarm_assets.sheets.editing import as_csv
from swarm_assets.sheets.reading import find_sheet
from swarm_assets.sheets.workbooks import write_workbook
from swarm_assets.store.database import select
from swarm_assets.store.files import replacing
from swarm_assets.store.folder import DataFolder

_SUGGESTED = ("strain", "condition", "day")


def write_starter_sheet(folder: DataFolder, experiment: Experiment, path: Path | None) -> Path:
    """No file is ever overwritten."""
    path = path or find_sheet(sheet_folder(folder, experiment)) or experiment.source / "samples.csv"
    if path.exists():
        raise UserError(f"{path} exists and was left as it is. Name another file with --output.")
    samples = load_samples(folder, experiment.id)
    plates = select(folder, "plates", experiment=experiment.id)
    subjects = _subjects(plates, colony_numbers(folder, plates))
    usual = {"frame": (0, ""), "position": (1,), "colony": ("",)}
    keys = ["file", *(key for key in usual if any(row[key] not in usual[key] for row in subjects))]
    rows = [[*keys, *([column.name for column in samples.columns] or _SUGGESTED)]]
    for row in subjects:
        known = samples.of_colony(row["plate_id"], row["colony"] or None)
        cells = [c.show(known[c.name]) if c.name in known else "" for c in samples.columns]
        rows.append([*(row[key] for key in keys), *cells])
    with replacing(path) as partial:
        if path.suffix.lower() == ".xlsx":
            write_workbook(partial, {"samples": rows})
        else:
            texts = {(r, c): str(v) for r, row in enumerate(rows, 1) for c, v in enumerate(row, 1)}
            partial.write_bytes(as_csv(None, texts))
    return path


def _subjects(plates: list[dict[str, Any]], numbers: dict[str, set[int]]) -> list[dict[str, Any]]:
    """A dish is one subject through a film, but a stack's pages may be different dishes."""
    dishes: dict[tuple[str, object, int], list[dict[str, Any]]] = {}
    for row in sorted(plates, key=lambda r: (natural_order(r["file"]), r["frame"], r["position"])):
        row = row | {"frame": "" if row["series"] else row["frame"]}
        dishes.setdefault((row["file"], row["frame"], row["position"]), []).append(row)
    subjects = []
    for frames in dishes.values():
        colonies = sorted({colony for row in frames for colony in numbers.get(row["plate_id"], ())})
        subjects += [frames[0] | {"colony": colony or ""} for colony in colonies or [0]]
    return subjects
