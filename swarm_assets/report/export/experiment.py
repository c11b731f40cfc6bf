"""What `swarm export` writes."""

import tempfile
from pathlib import Path

from swarm_assets.measuring.experiments import Experiment
from swarm_assets.report.export import archive, shapes, tables
from swarm_assets.store.folder import DataFolder
from swarm_assets.store.outputs import place_files
from swarm_assets.store.workers import Pool

_ONE_FILE = {"xlsx": "{}.xlsx", "archive": "{}-supplement.zip"}


def export_experiment(
    folder: DataFolder, experiment: Experiment, kind: str, place: Path, pool: Pool
) -> Path:
    """`kind` is csv, parquet, xlsx, masks, rois or archive. Returns the file or folder made."""
    alone = kind in _ONE_FILE
    name = _ONE_FILE[kind].format(experiment.id) if alone else f"{experiment.id}-{kind}"
    place.mkdir(parents=True, exist_ok=True)
    # Files are made under their own names, by which libraries tell the format, and then moved.
    with tempfile.TemporaryDirectory(dir=place, prefix=".") as scratch:
        draft = Path(scratch)
        if kind == "xlsx":
            tables.write_xlsx(folder, experiment.id, draft / name)
        elif kind == "archive":
            archive.write_archive(folder, experiment, draft / name)
        elif kind in ("csv", "parquet"):
            tables.write_tables(folder, experiment.id, draft, kind)
        else:
            shapes.write_shapes(folder, experiment, draft, kind, pool)
        made = {p.relative_to(draft).as_posix(): p for p in draft.rglob("*") if p.is_file()}
        place_files(place if alone else place / name, made, retire=not alone)
    return place / name
