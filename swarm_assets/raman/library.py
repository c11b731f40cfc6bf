"""A labelled data set in memory, preprocessed and ready to train on."""

from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from swarm_assets.arrays import Array, BoolArray
from swarm_assets.errors import UserError
from swarm_assets.models.raman.model import Model, Origin
from swarm_assets.models.raman.names import UNKNOWN
from swarm_assets.raman.datasets import Dataset
from swarm_assets.raman.inventory import Inventory, Member, fingerprint, take_inventory
from swarm_assets.raman.reading import digest, read_members
from swarm_assets.raman.registered import find_model
from swarm_assets.raman.roster import Roster
from swarm_assets.sheets.cells import natural_order
from swarm_assets.spectra import bacteria_id
from swarm_assets.spectra.preprocess import Prepared, Preprocessing, choose_preprocessing
from swarm_assets.spectra.spectra import Spectra, UnreadableSpectra
from swarm_assets.spectra.split import Design, codes
from swarm_assets.store.cache import key_of
from swarm_assets.store.folder import DataFolder

MAX_SPECTRA = 200_000
MAX_CLASSES = 200
MIN_SPECTRA_A_CLASS = 3


@dataclass(frozen=True, eq=False)
class Library:
    """`spectra`, `design`, `digests` and `subsets` have a row for each usable spectrum.

    `subsets` is Bacteria-ID's "reference", "finetune" or "test", and "" for any other data set.
    `base` is the model to fine-tune, if any.
    """

    roster: Roster
    classes: tuple[str, ...]
    preprocessing: Preprocessing
    spectra: Prepared
    design: Design
    digests: Array
    subsets: Array
    origin: Origin
    notes: list[str]
    base: Model | None = None

    @property
    def test(self) -> BoolArray:
        return self.subsets == "test"

    @property
    def fingerprint(self) -> str:
        """Of the content alone, so that it outlives a move of the folder."""
        design, steps = self.design, self.preprocessing
        return key_of(
            self.origin.digests,
            self.classes,
            [design.units(kind).tobytes() for kind in ("group", "sample")],
            design.labels.tobytes(),
            self.spectra.finished[:: max(len(design) // 500, 1)].round(2).tobytes(),
            (steps.wavenumbers.tobytes(), steps.scaling, steps.preprocessed),
        )

    def regrouped(self, groups: dict[str, str]) -> "Library":
        """Only the classes in `groups`, under those names. Its roster no longer lines up."""
        classes = tuple(sorted(set(groups.values())))
        new = np.array([classes.index(groups[c]) if c in groups else -1 for c in self.classes])
        rows = new[self.design.labels] >= 0
        design = replace(self.design[rows], labels=new[self.design.labels[rows]])
        return replace(
            self,
            classes=classes,
            spectra=self.spectra[rows],
            design=design,
            digests=self.digests[rows],
            subsets=self.subsets[rows],
            base=None,
        )


def load_library(folder: DataFolder, dataset: Dataset) -> Library:
    """Kept for the later steps of a run, unless a file or a setting changes meanwhile."""
    dataset = dataset.model_copy(update={"model": None, "recipe": None})
    return _load(folder.root, dataset, fingerprint(folder, dataset))


@lru_cache(maxsize=1)
def _load(root: Path, dataset: Dataset, _: str) -> Library:
    folder = DataFolder(root)
    base = find_model(folder, dataset.base)[1] if dataset.base else None
    if base and not base.recipe.startswith("ramannet"):
        raise UserError(
            f"{dataset.base} is no RamanNet, so it cannot be fine-tuned. `swarm models` lists the"
            " RamanNet trained beside it. Or train afresh on old and new spectra together."
        )
    if base and base.preprocessing.needs_bare_array:
        raise UserError(f"{dataset.base} has no axis. Import it again with --wavenumbers.")
    inventory = take_inventory(folder, dataset)
    benchmark = bacteria_id.is_layout([member.file for member in inventory.members])
    notes = list(inventory.notes)
    members = _subsets(inventory) if benchmark else _labelled(inventory, dataset.source, notes)
    roster = Roster()
    files = _read_distinct(members, roster.rejected)
    if not files:
        raise UserError(
            "\n".join([f"{dataset.source}: no file could be read.", *roster.refusals()])
        )
    preprocessing = choose_preprocessing(
        [spectra for _, spectra in files.values()],
        range_cm1=dataset.range_cm1,
        preprocessed=benchmark or dataset.preprocessed,
    )
    if base and not preprocessing.preprocessed and base.preprocessing.scaling:
        preprocessing = replace(preprocessing, scaling=base.preprocessing.scaling)

    parts, digests, lasers_nm, instruments = [], [], set(), set()
    for key in list(files):
        member, spectra = files.pop(key)
        try:
            prepared, reasons = preprocessing.apply(spectra)
        except UnreadableSpectra as error:
            roster.rejected[member.file] = str(error)
            continue
        roster.add(
            member, spectra, reasons, [], _isolates(member, len(spectra)) if benchmark else None
        )
        parts.append(prepared)
        digests.append(key)
        lasers_nm.add(round(spectra.laser_nm or 0))
        instruments.add(spectra.instrument)
    origin = Origin(
        tuple(sorted(lasers_nm - {0})), tuple(sorted(instruments - {""})), tuple(digests)
    )
    if len(origin.lasers_nm) > 1 or len(origin.instruments) > 1:
        mixed = [*(f"{nm} nm" for nm in origin.lasers_nm), *origin.instruments]
        notes.append(f"The files mix {', '.join(mixed)}: a model may learn that, not the class.")
    classes = _classes(roster, dataset.source, benchmark)
    groups = roster.of_usable("group")
    design = Design(
        np.array(
            [*map({name: i for i, name in enumerate(classes)}.get, roster.of_usable("label"))]
        ),
        _split_samples(roster),
        codes(groups) if groups[0] else None,
    )
    subsets = groups if benchmark else np.full(len(design), "")
    by_spectrum = np.repeat(digests, [len(part) for part in parts])
    if base and (dropped := [name for name in base.classes if name not in classes]):
        notes.append(f"Not in this folder, so no longer recognised: {', '.join(dropped)}.")
    spectra_joined = Prepared.join(parts)
    return Library(
        roster,
        classes,
        preprocessing,
        spectra_joined,
        design,
        by_spectrum,
        subsets,
        origin,
        notes,
        base,
    )


def _subsets(inventory: Inventory) -> list[Member]:
    by_file = {member.file: member for member in inventory.members}
    return [replace(by_file[bacteria_id.spectra_file(s)], group=s) for s in bacteria_id.SUBSETS]


def _isolates(member: Member, count: int) -> Array:
    path = member.path.with_name(f"y_{member.group}.npy")
    try:
        labels = np.load(path).ravel()
    except (OSError, ValueError, EOFError) as error:
        raise UserError(f"{path}: the labels cannot be read ({error}).") from error
    if len(labels) != count or not np.isin(labels, range(len(bacteria_id.ISOLATES))).all():
        raise UserError(f"{path}: it must hold {count} whole numbers from 0 to 29.")
    return np.array(bacteria_id.ISOLATES, dtype=object)[labels.astype(int)]


def _labelled(inventory: Inventory, source: Path, notes: list[str]) -> list[Member]:
    labelled = [m for m in inventory.members if m.label and m.label.casefold() != UNKNOWN]
    if not labelled:
        raise UserError(
            f"{source}: no spectrum has a label. Add a samples.csv with the columns file, label"
            f" and group, or put each class in a subfolder. {' '.join(notes)}".strip()
        )
    kept = {member.file for member in labelled}
    if others := [member.file for member in inventory.members if member.file not in kept]:
        notes.append(f"Left out for want of a label ({len(others)}): {', '.join(others[:20])}.")
    lacking = [member.file for member in labelled if not member.group]
    if 0 < len(lacking) < len(labelled):
        raise UserError(
            f"{source}: some files have a group and these have none: {', '.join(lacking[:10])}."
            " Give every file its culture, patient or day."
        )
    return labelled


def _read_distinct(
    members: list[Member], rejected: dict[str, str]
) -> dict[str, tuple[Member, Spectra]]:
    """By digest. A copy would be on both sides of a split, so only the first is kept."""
    files: dict[str, tuple[Member, Spectra]] = {}
    count = 0
    for member, spectra in read_members(members, rejected):
        first = files.setdefault(digest(spectra), (member, spectra))[0]
        if first is not member:
            rejected[member.file] = f"it holds the same spectra as {first.file}."
            if first.label != member.label:
                raise UserError(
                    f"{first.file} and {member.file} hold the same spectra under different labels."
                    " Remove the wrong one."
                )
        count += len(spectra)
        if count > MAX_SPECTRA:
            raise UserError(
                f"Training takes {MAX_SPECTRA:,} spectra at most. Use fewer of each sample."
            )
    return files


def _classes(roster: Roster, source: Path, benchmark: bool) -> tuple[str, ...]:
    names, counts = np.unique(roster.of_usable("label") if roster else [], return_counts=True)
    stated = set(roster.columns["label"]) if roster else set()
    thin = sorted(stated - set(names[counts >= MIN_SPECTRA_A_CLASS]))
    fault = None
    if not 2 <= len(stated) <= MAX_CLASSES:
        fault = f"training needs 2 to {MAX_CLASSES} classes, and there are {len(stated)}."
    elif thin:
        fault = (
            f"a class needs {MIN_SPECTRA_A_CLASS} usable spectra, and these have fewer:"
            f" {', '.join(thin[:10])}. Add spectra, or check the labels' spelling."
        )
    if fault:
        raise UserError("\n".join([f"{source}: {fault}", *roster.refusals()[:20]]))
    return tuple(sorted(names, key=bacteria_id.ISOLATES.index if benchmark else natural_order))


def _split_samples(roster: Roster) -> Array:
    """Samples, with files that differ only in extension joined: one measurement, two exports."""
    samples, files = roster.of_usable("sample"), roster.of_usable("file")
    stems = {file: file.rpartition(".")[0] + "." for file in set(files)}
    names = np.where(samples == files, [stems[file] for file in files], samples)
    return codes(names, roster.of_usable("label"), roster.of_usable("group"))
