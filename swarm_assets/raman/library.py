"""A data set in memory, labelled and preprocessed, and its one-file form between two stages."""

import io
import json
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl

from swarm_assets.arrays import Array, BoolArray
from swarm_assets.errors import UserError
from swarm_assets.models.raman.names import UNKNOWN
from swarm_assets.raman import bacteria_id
from swarm_assets.raman.datasets import Dataset, NothingToDo
from swarm_assets.raman.index import USABLE, Entry, build_index, refusals, with_samples
from swarm_assets.raman.inventory import Inventory
from swarm_assets.raman.reading import Remarks, read_members
from swarm_assets.sheets.cells import natural_order
from swarm_assets.spectra.bacteria_id import ISOLATES
from swarm_assets.spectra.copies import originals
from swarm_assets.spectra.preprocess import Prepared, Preprocessing, choose_preprocessing
from swarm_assets.spectra.spectra import Spectra, UnreadableSpectra
from swarm_assets.spectra.split import Design, codes
from swarm_assets.store.cache import key_of
from swarm_assets.store.files import replacing
from swarm_assets.store.progress import progress

MAX_SPECTRA = 200_000
MAX_CLASSES = 200
MIN_SPECTRA_A_CLASS = 3
NO_GROUPS = "No column or folder names a patient or a culture; --group COLUMN gives one."
NO_LABEL = "no label"
COPY = "a copy of"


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


@dataclass(frozen=True, eq=False)
class Reading:
    """A data set's files by name, as they were read, and their labelled index."""

    dataset: Dataset
    files: dict[str, Spectra]
    index: pl.DataFrame
    rejected: dict[str, str]
    notes: list[str]
    group_source: str
    is_benchmark: bool


def read_library(inventory: Inventory, scaling: str | None = None) -> Library:
    """`scaling` is that of a model which is to be fine-tuned."""
    return prepare(read_files(inventory), scaling)


def read_files(inventory: Inventory) -> Reading:
    dataset, benchmark = inventory.dataset, bacteria_id.as_subsets(inventory)
    members, remarks = (benchmark or inventory).members, Remarks()
    entries, files, count = [], {}, 0
    with progress("Reading spectra", len(members)) as advance:
        for member, spectra in read_members(members, dataset, remarks):
            entries.append(Entry.of(member, spectra))
            files[member.file] = spectra
            if (count := count + len(spectra)) > MAX_SPECTRA:
                raise UserError(
                    f"Training takes {MAX_SPECTRA:,} spectra at most. Use fewer of each sample."
                )
            advance()
    rejected, notes = remarks.rejected, inventory.notes + remarks.notes()
    if not files:
        reasons = (f"{file}: {reason}" for file, reason in rejected.items())
        raise NothingToDo("\n".join([f"{dataset.source}: no file could be read.", *reasons]))
    index, labelling = build_index(entries, dataset)
    index = bacteria_id.with_isolates(index) if benchmark else index
    if labelling.label_source and not benchmark:
        source = labelling.group_source
        groups = f"Groups come from {source}." if source else NO_GROUPS
        notes.append(f"Classes come from {labelling.label_source}. {groups}")
    return Reading(dataset, files, index, rejected, notes, labelling.group_source, bool(benchmark))


def prepare(reading: Reading, scaling: str | None = None) -> Library:
    """Takes the files out of `reading` as it goes, to spare memory."""
    dataset, rejected, notes = reading.dataset, dict(reading.rejected), list(reading.notes)
    index = _without_unlabelled_files(reading.index, notes)
    index, faults = _without_copied_files(index, rejected)
    files = {name: reading.files.pop(name) for name in index["file"].unique(maintain_order=True)}
    preprocessing = choose_preprocessing(
        list(files.values()),
        range_cm1=dataset.range_cm1,
        preprocessed=reading.is_benchmark or dataset.preprocessed,
    )
    if scaling and not preprocessing.preprocessed:
        preprocessing = replace(preprocessing, scaling=scaling)
    prepared, reasons = _preprocess(files, preprocessing, rejected)
    index = index.filter(~pl.col("file").is_in(list(rejected))).with_columns(
        refused=pl.Series(reasons, dtype=pl.String)
    )
    if not reading.is_benchmark:
        index, prepared = _refuse_copies_and_unlabelled(index, prepared)
    index = with_samples(index)
    faults += _faults(index)
    return Library(
        index,
        preprocessing,
        prepared,
        rejected,
        notes,
        faults,
        reading.group_source,
        reading.is_benchmark,
    )


def require_trainable(library: Library, source: Path) -> None:
    if library.faults:
        raise NothingToDo("\n".join([f"{source}: {library.faults[0]}", *library.messages()[:20]]))


def _listed(names: Iterable[str], most: int) -> str:
    return ", ".join(list(dict.fromkeys(names))[:most])


def _without_unlabelled_files(index: pl.DataFrame, notes: list[str]) -> pl.DataFrame:
    label = pl.col("label")
    index = index.with_columns(
        label=pl.when(label.str.to_lowercase() == UNKNOWN).then(pl.lit("")).otherwise(label)
    )
    is_unlabelled = (label == "").all().over("file")
    others = index.filter(is_unlabelled)["file"]
    if not 0 < len(others) < len(index):
        return index
    notes.append(f"Left out for want of a label ({others.n_unique()}): {_listed(others, 20)}.")
    return index.filter(~is_unlabelled)


def _without_copied_files(
    index: pl.DataFrame, rejected: dict[str, str]
) -> tuple[pl.DataFrame, list[str]]:
    """A copy would be on both sides of a split, so only the first is kept."""
    firsts: dict[str, tuple[str, str]] = {}
    faults = []
    files = index.unique("file", keep="first", maintain_order=True)
    for file, label, content in files.select("file", "label", "digest").iter_rows():
        first, first_label = firsts.setdefault(content, (file, label))
        if first != file:
            rejected[file] = f"it holds the same spectra as {first}."
        if first_label != label:
            faults.append(
                f"{first} and {file} hold the same spectra under different labels. Remove the"
                " wrong one."
            )
    return index.filter(~pl.col("file").is_in(list(rejected))), faults


def _preprocess(
    files: dict[str, Spectra], preprocessing: Preprocessing, rejected: dict[str, str]
) -> tuple[Prepared, list[str]]:
    parts, reasons = [], []
    for name in list(files):
        try:
            prepared, refused = preprocessing.apply(files.pop(name))
        except UnreadableSpectra as error:
            rejected[name] = str(error)
        else:
            parts.append(prepared)
            reasons += refused.tolist()
    if not parts:
        raise NothingToDo("\n".join(f"{file}: {reason}" for file, reason in rejected.items()))
    return Prepared.join(parts), reasons


def _refuse_copies_and_unlabelled(
    index: pl.DataFrame, spectra: Prepared
) -> tuple[pl.DataFrame, Prepared]:
    """Of one measurement the first is kept; or none, if its copies differ in their label."""
    rows = index.with_row_index().filter(USABLE)
    if not len(rows):
        return index, spectra
    first = originals(spectra.cleaned)
    rows = rows.with_columns(first=first, original=rows["file"][first])
    reason = (
        pl.when((pl.col("label") == "") & (pl.col("label") != "").any())
        .then(pl.lit(NO_LABEL))
        .when(pl.col("label").n_unique().over("first") > 1)
        .then(pl.format(f"{COPY} a spectrum in {{}}, under two labels", "original"))
        .when(pl.col("first") != pl.int_range(pl.len()))
        .then(pl.format(f"{COPY} a spectrum in {{}}", "original"))
        .otherwise(pl.lit(""))
    )
    reasons = rows.select(reason).to_series()
    refused = index["refused"].clone().scatter(rows["index"], reasons)
    is_kept = (reasons == "").to_numpy()
    return index.with_columns(refused), spectra if is_kept.all() else spectra[is_kept]


def _faults(index: pl.DataFrame) -> list[str]:
    labelled = index.filter(pl.col("label") != "")
    usable = labelled.group_by("label", maintain_order=True).agg(count=USABLE.sum())
    thin = usable.filter(pl.col("count") < MIN_SPECTRA_A_CLASS)["label"]
    lacking = labelled.filter(pl.col("group") == "")["file"]
    if not len(labelled):
        return [
            "no spectrum has a label. Add a samples.csv with the columns file, label and group,"
            " put each class in a subfolder, or name a table's column with --label."
        ]
    faults = {
        f"training needs 2 to {MAX_CLASSES} classes, and there are {len(usable)}.": not (
            2 <= len(usable) <= MAX_CLASSES
        ),
        f"a class needs {MIN_SPECTRA_A_CLASS} usable spectra, and these have fewer:"
        f" {_listed(thin, 10)}. Add spectra, or check the labels' spelling.": len(thin),
        f"some files have a group and these have none: {_listed(lacking, 10)}. Give every file its"
        " culture, patient or day.": 0 < len(lacking) < len(labelled),
    }
    return [fault for fault, applies in faults.items() if applies]
