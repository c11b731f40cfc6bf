"""A data set in memory, labelled and preprocessed, and its one-file form between two stages."""

import io
import json
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl

from swarm_assets.arrays import Array, BoolArray
from swarm_assets.raman.datasets import NothingToDo
from swarm_assets.raman.index import USABLE, refusals
from swarm_assets.sheets.cells import natural_order
from swarm_assets.spectra.bacteria_id import ISOLATES
from swarm_assets.spectra.preprocess import Prepared, Preprocessing
from swarm_assets.spectra.split import Design, codes
from swarm_assets.store.cache import key_of
from swarm_assets.store.files import replacing


@dataclass(frozen=True, eq=False)
class Library:
    """`index` has a row for each spectrum that was read; `spectra` and the rest, for each usable.

    `rejected` gives the reason for each file that is not in the index. `faults` stand in the way
    of training. `is_benchmark` marks Bacteria-ID, whose groups are its subsets.
    """

    index: pl.DataFrame
    preprocessing: Preprocessing
    spectra: Prepared
    rejected: dict[str, str]
    notes: list[str]
    faults: list[str]
    group_source: str = ""
    is_benchmark: bool = False

    @cached_property
    def usable(self) -> pl.DataFrame:
        return self.index.filter(USABLE)

    @cached_property
    def classes(self) -> tuple[str, ...]:
        names = set(self.usable["label"])
        return ISOLATES if names == set(ISOLATES) else tuple(sorted(names, key=natural_order))

    @cached_property
    def design(self) -> Design:
        rows = self.usable
        labels = rows["label"].replace_strict(self.classes, range(len(self.classes))).to_numpy()
        # Files that differ only in extension are one measurement, exported twice.
        stem = pl.col("file").str.replace(r"[^.]*$", "")
        name = pl.when(pl.col("sample") == pl.col("file")).then(stem).otherwise("sample")
        groups = rows["group"].to_numpy()
        samples = codes(rows.select(name).to_series().to_numpy(), labels, groups)
        return Design(labels, samples, codes(groups) if groups[0] else None)

    @cached_property
    def digests(self) -> Array:
        """Of each spectrum's file."""
        return self.usable["digest"].to_numpy()

    def subset(self, name: str) -> BoolArray:
        return (self.usable["group"] == name).to_numpy() & self.is_benchmark

    @cached_property
    def test(self) -> BoolArray:
        return self.subset("test")

    @cached_property
    def fingerprint(self) -> str:
        """Of the content alone, so that it outlives a move of the folder."""
        design, steps = self.design, self.preprocessing
        return key_of(
            self.usable["digest"].unique(maintain_order=True).to_list(),
            self.classes,
            [design.units(kind).tobytes() for kind in ("group", "sample")],
            design.labels.tobytes(),
            self.spectra.finished[:: max(len(design) // 500, 1)].round(2).tobytes(),
            (steps.wavenumbers.tobytes(), steps.settings()),
        )

    def messages(self) -> list[str]:
        return self.notes + refusals(self.index, self.rejected)

    def regrouped(self, names: dict[str, str]) -> "Library":
        """Only the classes in `names`, under their new names."""
        is_kept = pl.col("label").is_in(list(names))
        index = self.index.filter(is_kept).with_columns(pl.col("label").replace_strict(names))
        rows = self.usable.select(is_kept).to_series().to_numpy()
        return replace(self, index=index, spectra=self.spectra[rows])

    def save(self, path: Path) -> None:
        plain = ("rejected", "notes", "faults", "group_source", "is_benchmark")
        about = {name: getattr(self, name) for name in plain}, self.preprocessing.settings()
        stages = self.spectra.stages()
        with replacing(path) as partial, partial.open("wb") as file:
            np.savez(
                file,
                *stages[: 1 if stages[0] is stages[-1] else None],
                wavenumbers=self.spectra.wavenumbers,
                index=np.frombuffer(self.index.write_ipc(None).getvalue(), np.uint8),
                about=json.dumps(about),
            )

    @classmethod
    def load(cls, path: Path) -> "Library":
        if not path.exists():
            raise NothingToDo(
                "Its spectra are not preprocessed yet: start at preprocessed_spectra."
            )
        with np.load(path) as stored:
            about, settings = json.loads(str(stored["about"]))
            stages = [stored[name] for name in stored if name.startswith("arr_")]
            axis, index = stored["wavenumbers"], pl.read_ipc(io.BytesIO(stored["index"].tobytes()))
        spectra = Prepared(axis, *(stages * 3)[:3])
        return cls(index, Preprocessing(axis, **settings), spectra, **about)
