"""A row for every spectrum of a data set, usable or refused: its place, and what is known of it."""

import hashlib
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from swarm_assets.arrays import Array
from swarm_assets.raman.datasets import Dataset
from swarm_assets.raman.inventory import Member
from swarm_assets.raman.labelling import Labelling, label_spectra
from swarm_assets.sheets.headings import column_name
from swarm_assets.spectra.spectra import Spectra

USABLE = pl.col("refused") == ""
_FILE_SCHEMA = {
    **dict.fromkeys(("file", "instrument", "digest", "axis"), pl.String()),
    **dict.fromkeys(("laser_nm", "low_cm1", "high_cm1"), pl.Float64()),
    "points": pl.Int64(),
}


def digest(values: Array) -> str:
    """The same for a copy under another name."""
    return hashlib.sha256(np.ascontiguousarray(values).data).hexdigest()[:16]


@dataclass(eq=False)
class IndexBuilder:
    """Filled file by file, so that no file's intensities need be kept for it."""

    dataset: Dataset
    _files: list[dict[str, Any]] = field(default_factory=list)
    _cells: list[dict[str, str]] = field(default_factory=list)
    _file_numbers: list[int] = field(default_factory=list)
    _names: list[str] = field(default_factory=list)
    _columns: dict[str, list[str]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self._names)

    def add(self, member: Member, spectra: Spectra) -> None:
        for heading, cells in spectra.columns.items():
            column = self._columns.setdefault(column_name(heading), [])
            column[len(self) :] = [""] * (len(self) - len(column)) + list(cells)
        axis = spectra.wavenumbers
        texts = (member.file, spectra.instrument, digest(spectra.intensities), digest(axis))
        about = (*texts, spectra.laser_nm, axis[0], axis[-1], len(axis))
        self._file_numbers += [len(self._files)] * len(spectra)
        self._names += spectra.names or [""] * len(spectra)
        self._files.append(dict(zip(_FILE_SCHEMA, about, strict=True)))
        self._cells.append(member.cells)

    def build(self) -> tuple[pl.DataFrame, Labelling]:
        """`sample` is still "" where none is stated: see `with_samples`."""
        rows = pl.DataFrame(self._files, _FILE_SCHEMA)[self._file_numbers].with_columns(
            name=pl.Series(self._names, dtype=pl.String),
            spectrum=pl.int_range(pl.len()).over("file"),
        )
        stated = {
            name: pl.Series(cells + [""] * (len(self) - len(cells)))
            for name, cells in self._columns.items()
        }
        for name in dict.fromkeys(name for cells in self._cells for name in cells):
            of_file = pl.Series([cells.get(name, "") for cells in self._cells])[self._file_numbers]
            stated[name] = of_file.zip_with(of_file != "", stated.get(name, of_file))
        labelling = label_spectra(rows["file"], pl.DataFrame(stated), self.dataset)
        return rows.hstack(labelling.rows), labelling


def with_samples(index: pl.DataFrame) -> pl.DataFrame:
    """Name each sample, and number them from 0 as they first appear.

    Unless stated, a sample is a file; in a table, the rows of one label and group.
    """
    both = pl.concat_str("label", "group", separator=", ").str.strip_chars(", ")
    is_divided = (both.n_unique().over("file") > 1) & (both != "")
    unstated = pl.when(is_divided).then(pl.format("{}: {}", "file", both)).otherwise("file")
    named = index.with_columns(
        sample=pl.when(pl.col("sample") == "").then(unstated).otherwise("sample")
    )
    first = pl.col("index").min().over("sample", "label", "group")
    numbered = named.with_row_index().with_columns(sample_code=first.rank("dense") - 1)
    return numbered.drop("index")


def refusals(index: pl.DataFrame, rejected: dict[str, str]) -> list[str]:
    """A line for each rejected file, and for each file and cause of refused spectra."""
    causes = index.filter(~USABLE).group_by("file", "refused", maintain_order=True).len()
    return [f"{file}: {reason}" for file, reason in rejected.items()] + [
        f"{file}: {count} {'spectrum' if count == 1 else 'spectra'}: {reason}."
        for file, reason, count in causes.iter_rows()
    ]
