"""A data set's files, each with its row of the sample sheet."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from swarm_assets.errors import UserError
from swarm_assets.raman.datasets import Dataset, NothingToDo
from swarm_assets.sheets.cells import natural_order
from swarm_assets.sheets.reading import (
    DASHES,
    SHEET_NAMES,
    FileIndex,
    Sheet,
    find_sheet,
    has_plus,
    read_sheet,
)
from swarm_assets.spectra.names import format_of, holds_spectra
from swarm_assets.store.cache import key_of
from swarm_assets.store.folder import DataFolder
from swarm_assets.store.listing import Stamp, files_below, lost_source

_PAPERS = re.compile(r"(?i)readme|licen[cs]e|~\$")


class Member(NamedTuple):
    """`file` is the path within `folder`, and `cells` its row of the sheet, by column name."""

    folder: Path
    file: str
    size_bytes: int
    standard: Path | None
    cells: dict[str, str]

    @property
    def path(self) -> Path:
        return self.folder / self.file


@dataclass(frozen=True)
class Inventory:
    dataset: Dataset
    members: list[Member]
    notes: list[str]
    stamps: dict[str, Stamp]

    @property
    def fingerprint(self) -> str:
        return _fingerprint(self.stamps, self.dataset)


def fingerprint(folder: DataFolder, dataset: Dataset) -> str:
    """Changes with any file or setting. Raises for a folder that is missing or has no spectra."""
    stamps = _stamps(folder, dataset.source)
    _spectra_among(stamps, dataset.source)
    return _fingerprint(stamps, dataset)


def take_inventory(folder: DataFolder, dataset: Dataset) -> Inventory:
    source, stamps = dataset.source, _stamps(folder, dataset.source)
    home = source.parent if source.is_file() else source
    files = sorted(_spectra_among(stamps, source), key=natural_order)
    members = [Member(home, file, stamps[file].size_bytes, dataset.standard, {}) for file in files]
    notes: list[str] = []
    if source.is_file():
        return Inventory(dataset, members, notes, stamps)
    if sheet_path := find_sheet(source):
        members = _with_sheet(members, read_sheet(sheet_path), notes)
    aids = {member.standard for member in members} | {dataset.axis}
    if resolved := {path.resolve() for path in aids if isinstance(path, Path)}:
        members = [member for member in members if member.path.resolve() not in resolved]
    return Inventory(dataset, members, notes, stamps)


def passed_over(folder: DataFolder, source: Path) -> list[str]:
    """The files in a format that is not read."""
    if source.is_file():
        return []
    return list(files_below(folder, source, lambda name: not _matters(name)))


def _fingerprint(stamps: dict[str, Stamp], dataset: Dataset) -> str:
    aids = [path for path in (dataset.standard, dataset.axis) if isinstance(path, Path)]
    try:
        return key_of(stamps, [Stamp.of(path.stat()) for path in aids], dataset.document())
    except OSError as error:
        raise lost_source(error) from error


def _matters(name: str) -> bool:
    return format_of(name) is not None or name.lower() in SHEET_NAMES


def _stamps(folder: DataFolder, source: Path) -> dict[str, Stamp]:
    """Everything in `source` that a result can depend on: spectra, their arrays and the sheet."""
    if source.is_file():
        return {source.name: Stamp.of(source.stat())}
    return files_below(folder, source, _matters)


def _spectra_among(stamps: dict[str, Stamp], source: Path) -> list[str]:
    def is_spectra(name: str) -> bool:
        papers = name.lower() in SHEET_NAMES or _PAPERS.match(name)
        return holds_spectra(name) and not papers

    is_named = source.is_file()
    files = [file for file in stamps if is_named or is_spectra(file.rpartition("/")[2])]
    if not files:
        raise NothingToDo(
            f"{source} holds no spectra in a format that is read. No result was changed."
        )
    return files


def _with_sheet(members: list[Member], sheet: Sheet, notes: list[str]) -> list[Member]:
    by_file = {member.file: member for member in members}
    index = FileIndex(by_file)
    signed = [c for c in sheet.headings if has_plus({row.cells[c] for row in sheet.rows})]
    unmatched = []
    for row in sheet.rows:
        where, cells = f"{sheet.path}, row {row.number}", dict(row.cells)
        name = cells.pop("file")
        cells |= {column: "-" for column in signed if row.typed[column] in DASHES}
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
            by_file[file] = member._replace(cells=cells, standard=standard)
    if unmatched:
        notes.append(f"Rows of {sheet.path.name} that match no file: {', '.join(unmatched[:20])}.")
    return list(by_file.values())
