"""What training would read from a folder, shown before any training."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from swarm_assets.errors import UserError
from swarm_assets.raman.confounds import find_confounds
from swarm_assets.raman.datasets import Dataset, report_path
from swarm_assets.raman.figures import draw_library
from swarm_assets.raman.inventory import passed_over, take_inventory
from swarm_assets.raman.library import Library
from swarm_assets.raman.pages import inspection_page
from swarm_assets.raman.preparing import prepare, read_files
from swarm_assets.raman.reports import INSPECTION_PAGE, write_reports
from swarm_assets.store.folder import DataFolder

_NAMES_LISTED = 4
_UNFIT = "It cannot be trained on:"
_UNGROUPED = "Without two groups of each class, a model will give no ok."


@dataclass(frozen=True, eq=False)
class Inspection:
    """`files` and `classes` are tables to show. `warnings` would stop training or flatter it."""

    files: pl.DataFrame
    classes: pl.DataFrame
    notes: list[str]
    warnings: list[str]
    page: Path


def inspect(folder: DataFolder, dataset: Dataset) -> Inspection:
    """Nothing is written but the page."""
    reading = read_files(take_inventory(folder, dataset))
    used, classes, pictures = [], pl.DataFrame(), {}
    try:
        library = prepare(reading)
    except UserError as error:
        notes = reading.notes + [f"{file}: {why}" for file, why in reading.rejected.items()]
        warnings = [f"{_UNFIT} {error}"]
    else:
        notes, warnings = [*library.messages(), _model_axis(library)], _warnings(library)
        if used := library.usable["file"].to_list():
            classes, pictures = _classes(library), draw_library(library)
    if others := passed_over(folder, dataset.source):
        notes.append(f"Not in a format that is read ({len(others)}): {', '.join(others[:20])}.")
    ends = (pl.col(name).first().round().cast(int) for name in ("low_cm1", "high_cm1"))
    files = reading.index.group_by("file", maintain_order=True).agg(
        spectra=pl.len(),
        used=pl.col("file").first().replace_strict(Counter(used), default=0),
        points=pl.col("points").first(),
        **{"axis (cm-1)": pl.format("{} to {}", *ends)},
        label=_distinct("label"),
        group=_distinct("group"),
    )
    page = report_path(folder, dataset.id) / INSPECTION_PAGE
    found = Inspection(files, classes, notes, warnings, page)
    write_reports(folder, dataset.id, inspection_page(pictures, dataset=dataset.id, found=found))
    return found


def _model_axis(library: Library) -> str:
    axis = library.spectra.wavenumbers
    kind = "as they came" if library.preprocessing.preprocessed else "after preprocessing"
    return f"A model would see {len(axis)} points, {axis[0]:.0f} to {axis[-1]:.0f} cm-1, {kind}."


def _warnings(library: Library) -> list[str]:
    if library.faults:
        return [f"{_UNFIT} {fault}" for fault in library.faults]
    is_ungrouped = library.design.strictest_unit() != "group"
    return find_confounds(library.usable) + [_UNGROUPED] * is_ungrouped


def _classes(library: Library) -> pl.DataFrame:
    return library.usable.group_by(pl.col("label").alias("class"), maintain_order=True).agg(
        groups=pl.col("group").filter(pl.col("group") != "").n_unique(),
        samples=pl.col("sample_code").n_unique(),
        spectra=pl.len(),
    )


def _distinct(column: str) -> pl.Expr:
    names = pl.col(column).unique(maintain_order=True)
    more = pl.when(names.len() > _NAMES_LISTED).then(pl.format("… ({} in all)", names.len()))
    return pl.concat_str(
        names.head(_NAMES_LISTED).str.join(", "), more, separator=", ", ignore_nulls=True
    )
