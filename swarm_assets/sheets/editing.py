"""Changing some cells of a sheet, and leaving the rest as it was typed."""

import csv
import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from swarm_assets.errors import UserError
from swarm_assets.sheets.cells import as_text_cell
from swarm_assets.sheets.entries import Entries, Entry, key_columns
from swarm_assets.sheets.headings import column_name, time_column
from swarm_assets.sheets.pages import fill_merged, open_workbook, pages_of
from swarm_assets.sheets.reading import Sheet

Key = tuple[str, int, int | None]
"""A file, a position and, on a dish of several, a colony."""
Cells = dict[tuple[int, int], str]
"""Text by row and column, both from 1."""

# The parts of a workbook that openpyxl would drop, and formulas, whose values it would.
_FRAGILE_PARTS = re.compile(r"xl/(drawings/drawing|media|pivot|ctrlProps|threaded|external|slicer)")
_FRAGILE_CONTENT = re.compile(rb"<(\w+:)?(f|extLst)[ >/]")


def cell_edits(
    found: Entries, keys: Sequence[Key], changes: Mapping[Key, Mapping[str, str]]
) -> Cells:
    """What to write, for `changes` by heading to hold for those of all the `keys` and no others."""
    draft = _Draft(found, keys)
    of_whole_scans = (
        "series",
        time_column({column_name(h): h for c in changes.values() for h in c}),
    )
    for key, cells in changes.items():
        for heading, text in cells.items():
            name = draft.column(heading)
            for each in draft.keys_of[key[0]] if name in of_whole_scans else [key]:
                draft.change(each, name, " ".join(text.split()))
    return draft.edits


class _Draft:
    def __init__(self, found: Entries, keys: Iterable[Key]) -> None:
        sheet = self._sheet = found.sheet
        self.edits: Cells = {}
        self.keys_of: dict[str, list[Key]] = defaultdict(list)
        for key in keys:
            self.keys_of[key[0]].append(key)
        self._entries: dict[str, list[Entry]] = defaultdict(list)
        for entry in found.entries:
            if entry.from_sheet:
                self._entries[entry.file].append(entry._replace(cells=dict(entry.cells)))
        self._places = dict(sheet.places) if sheet else {}
        self._header = sheet.header_number if sheet else 1
        self._height, self._width = sheet.size if sheet else (1, 0)
        # A row of units adds to a heading, but not to the column's name.
        self._names = {heading: name for name, heading in found.headings.items()}
        self._colony_is_label = bool(sheet and "colony" not in key_columns(sheet))
        self.column("file")

    def column(self, heading: str) -> str:
        """Its name; it is added if it is new."""
        name = self._names.get(heading) or column_name(heading)
        if name not in self._places:
            self._places[name] = self._width
            self._width += 1
            self.edits[self._header, self._width] = heading
        return name

    def change(self, key: Key, column: str, text: str) -> None:
        """A row that is also about others keeps its cell, unless that cell is to be cleared."""
        shared = [e for e in self._about(key) if column in e.cells and not self._is_own(e, key)]
        for entry in reversed(shared) if not text else ():
            for other in self.keys_of[key[0]]:
                if _covers(entry, other) and column not in (own := self._own(other)).cells:
                    self._write(own, column, entry.cells[column])
            self._write(entry, column, "")
        mine = [entry for entry in self._about(key) if self._is_own(entry, key)]
        filled = [entry for entry in mine if column in entry.cells]
        if len({entry.cells[column] for entry in filled}) > 1:
            raise UserError(
                f"The sheet gives the colonies or pages of {key[0]} each their own {column}, so it"
                " was left as it is. Change those one by one."
            )
        if text and (not filled or filled != mine):
            filled.append(self._own(key))
        for entry in filled:
            self._write(entry, column, text)

    def _about(self, key: Key) -> list[Entry]:
        return [entry for entry in self._entries[key[0]] if _covers(entry, key)]

    def _is_own(self, entry: Entry, key: Key) -> bool:
        return [each for each in self.keys_of[key[0]] if _covers(entry, each)] == [key]

    def _own(self, key: Key) -> Entry:
        """The key's own row. Its neighbours get theirs too, for the rows count what is expected."""

        def own(key: Key) -> list[Entry]:
            rows = [e for e in self._about(key) if e.frame is None and e.colony == key[2]]
            return [entry for entry in rows if self._is_own(entry, key)]

        if not own(key):
            for other in self.keys_of[key[0]]:
                if not own(other):
                    self._add_row(other)
        return own(key)[-1]

    def _add_row(self, key: Key) -> None:
        file, position, colony = key
        is_bed = any(other[1] != 1 for other in self.keys_of[file])
        self._height += 1
        entry = Entry(file, position if is_bed else None, None, colony, {}, "", (self._height,))
        if colony and self._colony_is_label:
            self._free_colony_heading()
        for name in ("file", "position", "colony"):
            if value := getattr(entry, name):
                self.edits[self._height, self._places[self.column(name)] + 1] = str(value)
        self._entries[file].append(entry)

    def _free_colony_heading(self) -> None:
        """The user's own `colony` column goes on under the name that it has in the tables."""
        self._colony_is_label = False
        if self._sheet and any(row.cells.get("colony") for row in self._sheet.rows):
            self.edits[self._header, self._places.pop("colony") + 1] = "colony label"

    def _write(self, entry: Entry, column: str, text: str) -> None:
        entry.cells[column] = text
        if not text:
            del entry.cells[column]
        self.edits |= {(row, self._places[column] + 1): text for row in entry.rows}


def _covers(entry: Entry, key: Key) -> bool:
    _, position, colony = key
    return entry.position in (None, position) and (colony is None or entry.colony in (None, colony))


def as_csv(sheet: Sheet | None, edits: Cells) -> bytes:
    """The sheet's page with the edits. The byte-order mark makes Excel read, and save, UTF-8."""
    pages = pages_of(sheet.path) if sheet else ()
    rows = next(
        (list(p.rows) for p in pages if sheet and p[:2] == (sheet.page, sheet.separator)), []
    )
    if sheet and sheet.page:
        rows = [[*map(as_text_cell, row)] for row in rows]
    for (row, column), text in edits.items():
        rows += [[] for _ in range(row - len(rows))]
        rows[row - 1] += [""] * (column - len(rows[row - 1]))
        rows[row - 1][column - 1] = as_text_cell(text)
    header = rows[sheet.header_number - 1 if sheet else 0]
    for cells in rows[sheet.header_number if sheet else 1 :]:
        cells += [""] * (len(header) - len(cells)) * bool(cells)
    content = io.StringIO()
    csv.writer(content, delimiter=(sheet and sheet.separator) or ",").writerows(rows)
    return content.getvalue().encode("utf-8-sig")


def survives_saving(workbook: Path) -> bool:
    """Whether `as_workbook` would keep all that is in it."""
    with zipfile.ZipFile(workbook) as archive:
        return not any(
            _FRAGILE_PARTS.match(name)
            or (name.startswith("xl/worksheets/") and _FRAGILE_CONTENT.search(archive.read(name)))
            for name in archive.namelist()
        )


def as_workbook(sheet: Sheet, edits: Cells) -> bytes:
    book = open_workbook(sheet.path, values_only=False)
    page = book[sheet.page]
    for block in list(page.merged_cells.ranges):
        if not edits.keys().isdisjoint(block.cells):
            fill_merged(page, block)
    for (row, column), text in edits.items():
        cell = page.cell(row, column)
        is_number = re.fullmatch(r"0|[1-9]\d{0,14}|(0|[1-9]\d{0,6})\.\d{0,6}[1-9]", text)
        cell.value, cell.number_format = float(text) if is_number else text or None, "General"
        if text and not is_number:
            # Or "=1+1" would be a formula.
            cell.data_type = "s"
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()
