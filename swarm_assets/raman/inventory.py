"""A data set's files, with the label, group and sample that its sheet or its folders give each."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path

from swarm_assets.errors import UserError
from swarm_assets.raman.datasets import Dataset
from swarm_assets.sheets.cells import natural_order, unify_spellings
from swarm_assets.sheets.reading import SHEET_NAMES, FileIndex, Sheet, find_sheet, read_sheet
from swarm_assets.spectra.names import holds_spectra
from swarm_assets.store.cache import key_of
from swarm_assets.store.folder import DataFolder
from swarm_assets.store.listing import Stamp, files_below, lost_source

# The columns that are read, and other headings that people give them.
_HEADINGS = {
    "label": ("label", "labels", "class", "species"),
    "group": ("group", "groups", "replicate", "culture", "patient", "day", "batch"),
    "sample": ("sample", "sample_id", "sample_name"),
    "standard": ("standard",),
}


@dataclass(frozen=True)
class Member:
    """`file` is the path within the data set. `label` and `group` are "" where not known."""

    file: str
    path: Path
    sample: str
    label: str = ""
    group: str = ""
    standard: Path | None = None


@dataclass(frozen=True)
class Inventory:
    """`from_folders` says that labels and groups are the names of subfolders."""

    members: list[Member]
    from_folders: bool
    notes: list[str] = field(default_factory=list)


def stamps_of(folder: DataFolder, source: Path) -> dict[str, Stamp]:
    """Everything in `source` that a result can depend on: spectra, their arrays and the sheet."""
    if source.is_file():
        return {source.name: Stamp.of(source.stat())}

    def wanted(name: str) -> bool:
        return holds_spectra(name) or name.endswith(".npy") or name.lower() in SHEET_NAMES

    return files_below(folder, source, wanted)


def fingerprint(folder: DataFolder, dataset: Dataset) -> str:
    """Changes with any file or setting. Raises for a folder that is missing or has no spectra."""
    stamps = stamps_of(folder, dataset.source)
    _spectra_among(stamps, dataset.source)
    try:
        standard = dataset.standard and Stamp.of(dataset.standard.stat())
    except OSError as error:
        raise lost_source(error) from error
    return key_of(stamps, standard, dataset.model_dump())


def take_inventory(folder: DataFolder, dataset: Dataset) -> Inventory:
    source = dataset.source
    if source.is_file():
        return Inventory(
            [Member(source.name, source, source.name, standard=dataset.standard)], False
        )
    files = _spectra_among(stamps_of(folder, source), source)
    members = [Member(file, source / file, file, standard=dataset.standard) for file in files]
    notes: list[str] = []
    sheet_path = find_sheet(source)
    if sheet_path:
        members = _from_sheet(members, read_sheet(sheet_path), notes)
    from_folders = not any(member.label for member in members)
    if from_folders:
        members = [_from_folders(member) for member in members]
    standards = {path.resolve() for path in {member.standard for member in members} if path}
    if standards:
        members = [member for member in members if member.path.resolve() not in standards]
    return Inventory(members, from_folders, notes)


def _spectra_among(stamps: dict[str, Stamp], source: Path) -> list[str]:
    def is_spectra(name: str) -> bool:
        papers = name.lower() in SHEET_NAMES or re.match(r"(?i)readme|licen[cs]e|~\$", name)
        return holds_spectra(name) and not papers

    files = [file for file in stamps if source.is_file() or is_spectra(file.rpartition("/")[2])]
    if not files:
        raise UserError(
            f"{source} holds no spectra in a format that is read. No result was changed."
        )
    return sorted(files, key=natural_order)


def _from_folders(member: Member) -> Member:
    """`<label>/<file>`, or `<label>/<group>/<file>`."""
    label, group, *_ = [*member.file.split("/")[:-1], "", ""]
    return replace(member, label=label, group=member.group or group)


def _from_sheet(members: list[Member], sheet: Sheet, notes: list[str]) -> list[Member]:
    columns = {
        name: next((heading for heading in headings if heading in sheet.headings), None)
        for name, headings in _HEADINGS.items()
    }
    if columns["group"] not in (None, "group"):
        notes.append(f"The column “{sheet.headings[str(columns['group'])]}” gives the groups.")
    by_file = {member.file: member for member in members}
    index = FileIndex(by_file)
    stated: dict[str, dict[str, str]] = {}
    unmatched = []
    for row in sheet.rows:
        where = f"{sheet.path}, row {row.number}"
        cells = {name: row.cells[column] if column else "" for name, column in columns.items()}
        files = index.find(row.cells["file"]) if row.cells["file"] else []
        # One measurement exported in two formats is one sample.
        if len({file.rpartition(".")[0] for file in files}) > 1:
            raise UserError(f"{where}: “{row.cells['file']}” may be {' or '.join(files[:3])}.")
        if not files:
            unmatched.append(f"{row.number} ({row.cells['file']})")
        if cells["standard"]:
            found = index.find(cells["standard"])
            if len(found) != 1:
                raise UserError(
                    f"{where}: the standard “{cells['standard']}” is not one file here."
                )
            cells["standard"] = found[0]
        for file in files:
            if stated.setdefault(file, cells) != cells:
                raise UserError(
                    f"{where}: {file} has an earlier row that says otherwise. Keep one."
                )
    if unmatched:
        notes.append(f"Rows of {sheet.path.name} that match no file: {', '.join(unmatched[:20])}.")
    spelt = {
        name: unify_spellings(cells[name] for cells in stated.values())
        for name in ("label", "group", "sample")
    }
    for file, cells in stated.items():
        by_file[file] = replace(
            by_file[file],
            label=spelt["label"][cells["label"]],
            group=spelt["group"][cells["group"]],
            sample=spelt["sample"][cells["sample"]] or file,
            standard=by_file[cells["standard"]].path
            if cells["standard"]
            else by_file[file].standard,
        )
    return list(by_file.values())
