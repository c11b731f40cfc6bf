"""From a data set's files to a library: reading, preprocessing, and leaving out copies."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from swarm_assets.errors import UserError
from swarm_assets.models.raman.names import UNKNOWN
from swarm_assets.raman import bacteria_id
from swarm_assets.raman.datasets import Dataset, NothingToDo
from swarm_assets.raman.index import USABLE, Entry, build_index, with_samples
from swarm_assets.raman.inventory import Inventory
from swarm_assets.raman.library import Library
from swarm_assets.raman.reading import Remarks, read_members
from swarm_assets.spectra.copies import originals
from swarm_assets.spectra.preprocess import Prepared, Preprocessing, choose_preprocessing
from swarm_assets.spectra.spectra import Spectra, UnreadableSpectra
from swarm_assets.store.progress import progress

MAX_SPECTRA = 200_000
MAX_CLASSES = 200
MIN_SPECTRA_A_CLASS = 3
NO_GROUPS = "No column or folder names a patient or a culture; --group COLUMN gives one."
NO_LABEL = "no label"
COPY = "a copy of"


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
