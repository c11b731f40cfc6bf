"""A data set's files, each with its row of the sample sheet."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path

from swarm_assets.errors import UserError
from swarm_assets.raman.datasets import Dataset, NothingToDo
from swarm_assets.sheets.cells import natural_order
from swarm_assets.sheets.reading import SHEET_NAMES, FileIndex, Sheet, find_sheet, read_sheet
from swarm_assets.spectra.names import format_of, holds_spectra
from swarm_assets.store.cache import key_of
from swarm_assets.store.folder import DataFolder
from swarm_assets.store.listing import Stamp, files_below, lost_source


@dataclass(frozen=True)
class Member:
    """`file` is the path within the data set, and `cells` its row of the sheet, by column name."""

    file: str
    path: Path
    standard: Path | None = None
    cells: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Inventory:
    dataset: Dataset
    members: list[Member]
    notes: list[str] = field(default_factory=list)


def fingerprint(folder: DataFolder, dataset: Dataset) -> str:
    """Changes with any file or setting. Raises for a folder that is missing or has no spectra."""
    stamps = _stamps(folder, dataset.source)
    _spectra_among(stamps, dataset.source)
    try:
        others = [
            Stamp.of(p.stat()) for p in (dataset.standard, dataset.axis) if isinstance(p, Path)
        ]
    except OSError as error:
        raise lost_source(error) from error
    return key_of(stamps, others, dataset.document())


def take_inventory(folder: DataFolder, dataset: Dataset) -> Inventory:
    source = dataset.source
    if source.is_file():
        return Inventory(dataset, [Member(source.name, source, dataset.standard)])
    files = _spectra_among(_stamps(folder, source), source)
    members = [Member(file, source / file, dataset.standard) for file in files]
    notes: list[str] = []
    if sheet_path := find_sheet(source):
        members = _with_sheet(members, read_sheet(sheet_path), notes)
    aids = {member.standard for member in members} | {dataset.axis}
    if resolved := {path.resolve() for path in aids if isinstance(path, Path)}:
        members = [member for member in members if member.path.resolve() not in resolved]
    return Inventory(dataset, members, notes)


def passed_over(folder: DataFolder, source: Path) -> list[str]:
    """The files in a format that is not read."""
    if source.is_file():
        return []
    return list(files_below(folder, source, lambda name: not _matters(name)))


def _matters(name: str) -> bool:
    return format_of(name) is not None or name.lower() in SHEET_NAMES


def _stamps(folder: DataFolder, source: Path) -> dict[str, Stamp]:
    """Everything in `source` that a result can depend on: spectra, their arrays and the sheet."""
    if source.is_file():
        return {source.name: Stamp.of(source.stat())}
    return files_below(folder, source, _matters)


def _spectra_among(stamps: dict[str, Stamp], source: Path) -> list[str]:
    def is_spectra(name: str) -> bool:
        papers = name.lower() in SHEET_NAMES or re.match(r"(?i)readme|licen[cs]e|~\$", name)
        return holds_spectra(name) and not papers

    files = [file for file in stamps if source.is_file() or is_spectra(file.rpartition("/")[2])]
    if not files:
        raise NothingToDo(
            f"{source} holds no spectra in a format that is read. No result was changed."
        )
    return sorted(files, key=natural_order)


def _with_sheet(members: list[Member], sheet: Sheet, notes: list[str]) -> list[Member]:
    by_file = {member.file: member for member in members}
    index = FileIndex(by_file)
    unmatched = []
    for row in sheet.rows:
        where, cells = f"{sheet.path}, row {row.number}", dict(row.cells)
        name = cells.pop("file")
        files = index.find(name) if name else []
        # One measurement exported in two formats is one sample.
        if len({file.rpartition(".")[0] for file in files}) > 1:
            raise UserError(f"{where}: “{name}” may be {' or '.join(files[:3])}.")
        if not files:
            unmatched.append(f"{row.number} ({name})")
        standards = index.find(cells["standard"]) if cells.get("standard") else None
        if standards is not None and len(standards) != 1:
            raise UserError(f"{where}: the standard “{cells['standard']}” is not one file here.")
        for file in files:
            member = by_file[file]
            if member.cells and member.cells != cells:
                raise UserError(
                    f"{where}: {file} has an earlier row that says otherwise. Keep one."
                )
            standard = by_file[standards[0]].path if standards else member.standard
            by_file[file] = replace(member, cells=cells, standard=standard)
    if unmatched:
        notes.append(f"Rows of {sheet.path.name} that match no file: {', '.join(unmatched[:20])}.")
    return list(by_file.values())
