"""What training would read from a folder, shown before any training."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from swarm_assets.raman.confounds import find_confounds
from swarm_assets.raman.datasets import Dataset, report_path
from swarm_assets.raman.figures import draw_library
from swarm_assets.raman.index import USABLE
from swarm_assets.raman.inventory import passed_over, take_inventory
from swarm_assets.raman.library import read_library
from swarm_assets.raman.pages import inspection_page
from swarm_assets.raman.reports import INSPECTION_PAGE, write_reports
from swarm_assets.store.folder import DataFolder

_NAMES_LISTED = 4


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
    library = read_library(take_inventory(folder, dataset))
    axis = library.spectra.wavenumbers
    notes = library.messages()
    if others := passed_over(folder, dataset.source):
        notes.append(f"Not in a format that is read ({len(others)}): {', '.join(others[:20])}.")
    kind = "as they came" if library.preprocessing.preprocessed else "after preprocessing"
    notes.append(
        f"A model would see {len(axis)} points, {axis[0]:.0f} to {axis[-1]:.0f} cm-1, {kind}."
    )
    warnings = [f"It cannot be trained on: {fault}" for fault in library.faults]
    if not warnings:
        warnings = find_confounds(library.usable)
        if library.design.strictest_unit() != "group":
            warnings.append("Without two groups of each class, a model will give no ok.")
    ends = (pl.col(name).first().round().cast(int) for name in ("low_cm1", "high_cm1"))
    files = library.index.group_by("file", maintain_order=True).agg(
        spectra=pl.len(),
        refused=(~USABLE).sum(),
        points=pl.col("points").first(),
        **{"axis (cm-1)": pl.format("{} to {}", *ends)},
        label=_distinct("label"),
        group=_distinct("group"),
    )
    classes = library.usable.group_by(pl.col("label").alias("class"), maintain_order=True).agg(
        groups=pl.col("group").filter(pl.col("group") != "").n_unique(),
        samples=pl.col("sample_code").n_unique(),
        spectra=pl.len(),
    )
    found = Inspection(
        files, classes, notes, warnings, report_path(folder, dataset.id) / INSPECTION_PAGE
    )
    pictures = draw_library(library) if len(library.spectra) else {}
    write_reports(folder, dataset.id, inspection_page(pictures, dataset=dataset.id, found=found))
    return found


def _distinct(column: str) -> pl.Expr:
    names = pl.col(column).unique(maintain_order=True)
    more = pl.when(names.len() > _NAMES_LISTED).then(pl.format("… ({} in all)", names.len()))
    return pl.concat_str(
        names.head(_NAMES_LISTED).str.join(", "), more, separator=", ", ignore_nulls=True
    )
