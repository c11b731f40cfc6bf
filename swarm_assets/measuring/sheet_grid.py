"""An experiment's sample sheet as a grid of dishes and colonies, to read and to edit."""

import errno
import os
from collections.abc import Mapping, Sequence
from datetime import datetime
from itertools import product
from pathlib import Path
from typing import NamedTuple

from swarm_assets.errors import UserError
from swarm_assets.measuring.experiments import Experiment
from swarm_assets.measuring.samples import is_within_reach
from swarm_assets.measuring.sheet_place import keep_apart, own_folder, sheet_folder
from swarm_assets.sheets import editing
from swarm_assets.sheets.editing import Key
from swarm_assets.sheets.entries import Entries, merged, read_entries, shared
from swarm_assets.sheets.headings import column_name
from swarm_assets.sheets.reading import Sheet
from swarm_assets.store.files import write_atomically
from swarm_assets.store.folder import DataFolder
from swarm_assets.store.listing import sha256_of

_READ_ONLY = (errno.EACCES, errno.EPERM, errno.EROFS)


class Grid(NamedTuple):
    """Each key's text by heading, from the sheet at `path` and from the file's name."""

    headings: list[str]
    cells: dict[Key, dict[str, str]]
    path: Path | None


def read_grid(folder: DataFolder, experiment: Experiment, keys: Sequence[Key]) -> Grid:
    found = _entries(folder, experiment, keys)
    headings = {name: heading for name, heading in found.headings.items() if name != "frame"}
    cells = {}
    for file, position, colony in keys:
        entries = found.about(file, position, None)
        pages = {entry.frame for entry in entries} - {None} or {None}
        colonies = {colony} if colony else {entry.colony for entry in entries} - {None} or {None}
        texts = shared(
            merged([e for e in entries if e.frame in (None, page) and e.colony in (None, each)])
            for page, each in product(pages, colonies)
        )
        cells[file, position, colony] = {h: texts[n] for n, h in headings.items() if n in texts}
    return Grid(list(headings.values()), cells, found.sheet.path if found.sheet else None)


def write_cells(
    folder: DataFolder,
    experiment: Experiment,
    keys: Sequence[Key],
    changes: Mapping[Key, Mapping[str, str]],
) -> Path | None:
    """Change these cells of the grid of `keys`, by heading, and no others. Returns the sheet.

    "" clears a cell, and a new heading adds a column. The sheet is backed up whenever it is not as
    we last wrote it, and is kept with the experiment if it cannot be written whole where it is.
    """
    if not is_within_reach(experiment):
        raise UserError(f"{experiment.source} is out of reach, so its sheet was left as it is.")
    with folder.lock("sheets"):
        found = _entries(folder, experiment, keys)
        headings = {heading for cells in changes.values() for heading in cells}
        for heading in headings.difference(found.headings.values()):
            if column_name(heading) in ("", "file", "position", "frame", "colony"):
                raise UserError(f"A condition cannot be called “{heading}”. Give it another name.")
        sheet, edits = found.sheet, editing.cell_edits(found, keys, changes)
        if not edits:
            return sheet.path if sheet else None
        own = own_folder(folder, experiment.id)
        if sheet:
            _back_up(sheet.path, own)
        path = sheet.path if sheet else experiment.source / "samples.csv"
        if not _write_in_place(path, sheet, edits):
            path = keep_apart(folder, experiment, editing.as_csv(sheet, edits))
        write_atomically(own / "written", sha256_of(path))
    return path


def _entries(folder: DataFolder, experiment: Experiment, keys: Sequence[Key]) -> Entries:
    files = sorted({file for file, _, _ in keys})
    return read_entries(sheet_folder(folder, experiment), files, experiment.pattern)


def _back_up(path: Path, own: Path) -> None:
    digest, written = sha256_of(path), own / "written"
    if not written.exists() or written.read_text(encoding="ascii") != digest:
        name = f"{path.stem} {datetime.now():%Y-%m-%d %H.%M} {digest[:6]}{path.suffix}"
        write_atomically(own / "backups" / name, path.read_bytes())


def _write_in_place(path: Path, sheet: Sheet | None, edits: editing.Cells) -> bool:
    workbook = sheet if sheet and sheet.page else None
    if (sheet and not os.access(path, os.W_OK)) or (workbook and not editing.survives_saving(path)):
        return False
    content = editing.as_workbook(workbook, edits) if workbook else editing.as_csv(sheet, edits)
    try:
        write_atomically(path, content)
    except OSError as error:
        if error.errno not in _READ_ONLY:
            raise
        if error.filename2:
            # The folder took the new file, but Windows would not let it replace an open one.
            raise UserError(f"{path} is open in another program. Close it there first.") from error
        return False
    return True
