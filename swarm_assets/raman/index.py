"""A row for every spectrum of a data set, usable or refused: its place, and what is known of it."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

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


class Entry(NamedTuple):
    """All that the index needs of a file, so that its intensities need not be kept.

    It starts as `_FILE_SCHEMA` does. `cells` are the sheet's; the rest is by spectrum.
    """

    file: str
    instrument: str
    digest: str
    axis: str
    laser_nm: float | None
    low_cm1: float
    high_cm1: float
    points: int
    cells: Mapping[str, str]
    names: Sequence[str]
    columns: Mapping[str, Sequence[str]]

    @classmethod
    def of(cls, member: Member, spectra: Spectra) -> "Entry":
        axis = spectra.wavenumbers
        texts = member.file, spectra.instrument, digest(spectra.intensities), digest(axis)
        numbers = spectra.laser_nm, float(axis[0]), float(axis[-1]), len(axis)
        names = spectra.names or [""] * len(spectra)
        return cls(*texts, *numbers, member.cells, names, spectra.columns)


def build_index(entries: Sequence[Entry], dataset: Dataset) -> tuple[pl.DataFrame, Labelling]:
    """`sample` is still "" where none is stated: see `with_samples`."""
    counts = np.array([len(entry.names) for entry in entries], int)
    starts, numbers = np.cumsum(counts) - counts, np.repeat(np.arange(len(entries)), counts)
    files = {name: [entry[place] for entry in entries] for place, name in enumerate(_FILE_SCHEMA)}
    rows = pl.DataFrame(files, _FILE_SCHEMA)[numbers].with_columns(
        name=pl.Series([name for entry in entries for name in entry.names], dtype=pl.String),
        spectrum=np.arange(len(numbers)) - starts[numbers],
    )
    columns: dict[str, list[str]] = defaultdict(lambda: [""] * len(numbers))
    for entry, start in zip(entries, starts.tolist(), strict=True):
        for heading, cells in entry.columns.items():
            if len(cells) == len(entry.names):
                columns[column_name(heading)][start : start + len(cells)] = cells
    stated = {name: pl.Series(cells) for name, cells in columns.items()}
    for name in dict.fromkeys(name for entry in entries for name in entry.cells):
        of_file = pl.Series([entry.cells.get(name, "") for entry in entries])[numbers]
        stated[name] = of_file.zip_with(of_file != "", stated.get(name, of_file))
    labelling = label_spectra(rows["file"], pl.DataFrame(stated), dataset)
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
