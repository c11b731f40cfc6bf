"""What the sheet and the file names say about each file, still as text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from swarm_assets.errors import UserError
from swarm_assets.sheets.cells import decimal_marks, read_number, split_quantity
from swarm_assets.sheets.patterns import NamePattern
from swarm_assets.sheets.reading import FileIndex, Row, Sheet, find_sheet, read_sheet
from swarm_assets.sheets.units import UNIT, split_heading


@dataclass(frozen=True)
class Entry:
    """Cells for a file, or for one dish or frame of it. `source` names the row or the file."""

    file: str
    position: int | None
    frame: int | None
    cells: dict[str, str]
    source: str
    from_sheet: bool


@dataclass
class Entries:
    """`entries` go from general to specific, so that a later one overrides an earlier."""

    headings: dict[str, str] = field(default_factory=dict)
    entries: list[Entry] = field(default_factory=list)
    unmatched_rows: list[str] = field(default_factory=list)
    unmatched_names: list[str] = field(default_factory=list)
    sheet: Sheet | None = None
    pattern: NamePattern | None = None
    marks: set[str] = field(default_factory=set)

    def number(self, text: str) -> float:
        # Only where semicolons separate cells is a point ever a thousands mark.
        point_is_decimal = self.sheet is None or self.sheet.separator != ";"
        return read_number(text, marks=self.marks, point_is_decimal=point_is_decimal)

    def error(self, column: str, text: str, message: object) -> UserError:
        """An error that says where `text` stands."""
        source = next(entry.source for entry in self.entries if entry.cells.get(column) == text)
        return UserError(f"{source}, {self.headings[column]}: {message}")


def read_entries(folder: Path, files: Sequence[str], pattern: str | None) -> Entries:
    """`files` are paths within `folder`, with forward slashes."""
    found = Entries()
    if pattern:
        found.pattern = names = NamePattern(pattern)
        found.headings |= names.headings
        for file in files:
            if (cells := names.read(file)) is None:
                found.unmatched_names.append(file)
            else:
                found.entries.append(Entry(file, None, None, cells, file, from_sheet=False))
    if path := find_sheet(folder):
        _add_sheet(found, read_sheet(path), FileIndex(files))
    found.marks = decimal_marks(
        text for entry in found.entries if entry.from_sheet for text in entry.cells.values()
    )
    return found


def _add_sheet(found: Entries, sheet: Sheet, index: FileIndex) -> None:
    keys = ("file", "position", "frame")
    found.sheet = sheet
    found.headings |= {name: text for name, text in sheet.headings.items() if name not in keys}
    by_key: dict[tuple[str, int | None, int | None], Entry] = {}
    for row in sheet.rows:
        source, name = f"{sheet.path.name}, row {row.number}", row.cells["file"]
        if not name and row is sheet.rows[0] and _take_units(found, row):
            continue
        files = index.find(name) if name else []
        if len(files) > 1:
            raise UserError(
                f"{source}: “{name}” may mean {files[0]} or {files[1]}. Give the name in full."
            )
        if not files:
            found.unmatched_rows.append(f"{source} ({name or 'no file name'})")
            continue
        key = (files[0], _count(row, "position", source), _count(row, "frame", source))
        cells = {column: text for column, text in row.cells.items() if text and column not in keys}
        first = by_key.setdefault(key, Entry(*key, cells, source, from_sheet=True))
        if first.cells != cells:
            raise UserError(
                f"{first.source} and row {row.number} say different things about {name}. "
                "Remove one or, for dishes in one scan, fill in a position column."
            )
    found.entries += sorted(
        by_key.values(), key=lambda entry: (entry.position is not None, entry.frame is not None)
    )


def _take_units(found: Entries, row: Row) -> bool:
    """If this is a row of units under the header, moves them into the headings."""
    units = {name: text.strip("()[]") for name, text in row.cells.items() if text}
    if not all(name in found.headings and re.fullmatch(UNIT, u, re.I) for name, u in units.items()):
        return False
    for name, unit in units.items():
        found.headings[name] = f"{split_heading(found.headings[name])[0]} ({unit})"
    return True


def _count(row: Row, column: str, source: str) -> int | None:
    text = row.cells.get(column, "")
    if not text:
        return None
    if split_quantity(text):
        value = read_number(text, marks={"."}, point_is_decimal=True)
        if value.is_integer():
            return int(value)
    raise UserError(f"{source}: {column} is “{text}”. Give a whole number, as on the overlay.")
