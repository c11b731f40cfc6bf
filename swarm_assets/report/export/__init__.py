"""An experiment's results as files for other programs and other people."""

from pathlib import Path

from swarm_assets.measuring.experiments import Experiment
from swarm_assets.report.export import archive, shapes, tables
from swarm_assets.report.outputs import retire_others
from swarm_assets.store.folder import DataFolder
from swarm_assets.store.workers import Pool


def export_experiment(
    folder: DataFolder, experiment: Experiment, kind: str, place: Path, pool: Pool
) -> Path:
    """`kind` is csv, parquet, xlsx, masks, rois or archive. Returns the file or folder made."""
    if kind == "xlsx":
        return tables.write_xlsx(folder, experiment.id, place / f"{experiment.id}.xlsx")
    if kind == "archive":
        return archive.write_archive(folder, experiment, place / f"{experiment.id}-supplement.zip")
    target = place / f"{experiment.id}-{kind}"
    if kind in ("csv", "parquet"):
        written = tables.write_tables(folder, experiment.id, target, kind)
    else:
        written = shapes.write_shapes(folder, experiment, target, kind, pool)
    retire_others(target, written)
    return target
