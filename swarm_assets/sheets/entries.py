"""What the sheet and the file names say about each file, still as text."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, TypeVar

from swarm_assets.errors import UserError
from swarm_assets.sheets.cells import decimal_marks, read_number, split_quantity
from swarm_assets.sheets.headings import holds_dates, time_column
from swarm_assets.sheets.patterns import NamePattern
from swarm_assets.sheets.reading import (
    DASHES,
    FileIndex,
    Row,
    Sheet,
    find_sheet,
    has_plus,
    read_sheet,
)
from swarm_assets.sheets.units import UNIT, split_heading

Cell = TypeVar("Cell")


class Entry(NamedTuple):
    """Cells for a file, or for one dish, frame or colony of it; None stands for all.

    `source` names the row or the file, and `rows` are the numbers of the sheet's rows that say so.
    """

    file: str
    position: int | None
    frame: int | None
    colony: int | None
    cells: dict[str, str]
    source: str
    rows: tuple[int, ...] = ()

    @property
    def from_sheet(self) -> bool:
        return bool(self.rows)


@dataclass
class Entries:
    """`entries` go from general to specific, so that a later one overrides an earlier."""

    headings: dict[str, str] = field(default_factory=dict)
    entries: list[Entry] = field(default_factory=list)
    unmatched_rows: list[str] = field(default_factory=list)
    unmatched_names: list[str] = field(default_factory=list)
    sheet: Sheet | None = None
    pattern: NamePattern | None = None

    @cached_property
    def by_file(self) -> dict[str, list[Entry]]:
        by_file = defaultdict(list)
        for entry in self.entries:
            by_file[entry.file].append(entry)
        return by_file

    def about(self, file: str, position: int, frame: int | None) -> list[Entry]:
        """The entries for a dish and for its colonies. With no `frame`, those of any frame."""
        return [
            entry
            for entry in self.by_file[file]
            if entry.position in (None, position)
            and (frame is None or entry.frame in (None, frame))
        ]

    def number(self, column: str, text: str) -> float:
        """The column's other cells, or else the sheet's, tell what "1.500" and "1,500" mean."""
        own = self._marks[column]
        marks = own if len(own) == 1 else set().union(*self._marks.values())
        separator = self.sheet.separator if self.sheet else ""
        if "." in text and separator != ";" and column not in self._grouped_by_points:
            if not separator:
                # A workbook's numbers come with a point, but seldom end in 0 as "1.500" does.
                marks = set() if own == {","} and re.search(r"\.\d\d0", text) else {"."}
            elif "." in marks:
                marks = {"."}
            elif not marks:
                # "1.125" is a decimal, but few write one as "1.500".
                marks = set() if re.search(r"\.\d00(?!\d)", text) else {"."}
            elif separator == ",":
                marks = set()
        return read_number(text, marks)

    @cached_property
    def _texts(self) -> dict[str, set[str]]:
        cells = [entry.cells for entry in self.entries if entry.from_sheet]
        return {name: {row[name] for row in cells if name in row} for name in self.headings}

    @cached_property
    def _marks(self) -> dict[str, set[str]]:
        return {name: decimal_marks(texts) for name, texts in self._texts.items()}

    @cached_property
    def _grouped_by_points(self) -> set[str]:
        grouped = re.compile(r"\d\.\d{3}[.,]\d")
        return {name for name, texts in self._texts.items() if any(map(grouped.search, texts))}

    def error(self, column: str, text: str, message: object) -> UserError:
        """An error that says where `text` stands."""
        source = next(entry.source for entry in self.entries if entry.cells.get(column) == text)
        return UserError(f"{source}, {self.headings[column]}: {message}")


def merged(entries: Sequence[Entry]) -> dict[str, str]:
    return {name: text for entry in entries for name, text in entry.cells.items()}


def shared(rows: Iterable[dict[str, Cell]]) -> dict[str, Cell]:
    """The cells that all the rows agree on."""
    first, *others = rows
    for row in others:
        first = {name: cell for name, cell in first.items() if row.get(name) == cell}
    return first


def read_entries(
    folder: Path, files: Sequence[str], pattern: str | None, contents: Mapping[str, str] = {}
) -> Entries:
    """`files` are relative paths, with forward slashes; `folder` holds the sheet, if there is one.

    A row may fit several files whose `contents` are the same, and is then about each.
    """
    found, path = Entries(), find_sheet(folder)
    sheet = read_sheet(path) if path else None
    if pattern:
        found.pattern = names = NamePattern(pattern, sheet.headings if sheet else {})
        found.headings |= names.headings
        for file in files:
            if (cells := names.read(file)) is None:
                found.unmatched_names.append(file)
            else:
                found.entries.append(Entry(file, None, None, None, cells, file))
    if sheet:
        _add_sheet(found, sheet, FileIndex(files), contents)
    return found


def key_columns(sheet: Sheet) -> tuple[str, ...]:
    """`colony` numbers the colonies of a dish if some dish has rows for two of them.

    Otherwise it is a condition: which colony was picked to start the culture.
    """
    keys = ("file", "position", "frame")
    colonies = defaultdict(set)
    for row in sheet.rows:
        if colony := row.cells.get("colony"):
            colonies[tuple(row.cells.get(key, "").casefold() for key in keys)].add(colony)
    return (*keys, "colony") if any(len(each) > 1 for each in colonies.values()) else keys


def _add_sheet(found: Entries, sheet: Sheet, index: FileIndex, contents: Mapping[str, str]) -> None:
    keys = key_columns(sheet)
    found.sheet = sheet
    found.headings |= {name: text for name, text in sheet.headings.items() if name not in keys}
    meant = {name: _meant_marks(sheet, name) for name in sheet.headings if name not in keys}
    by_key: dict[object, Entry] = {}
    for row in sheet.rows:
        source, name = f"{sheet.path.name}, row {row.number}", row.cells["file"]
        if not name and row is sheet.rows[0] and _take_units(found, row):
            continue
        files = index.find(name) if name else []
        if others := [f for f in files if contents.get(f, f) != contents.get(files[0], files[0])]:
            raise UserError(
                f"{source}: “{name}” may mean {files[0]} or {others[0]}. Give the name in full."
            )
        if not files:
            found.unmatched_rows.append(f"{source} ({name or 'no file name'})")
        texts = {c: row.cells[c] or marks.get(row.typed[c]) for c, marks in meant.items()}
        cells = {column: text for column, text in texts.items() if text}
        for file in files:
            position, frame, colony = (
                _count(row, key, source) if key in keys else None
                for key in ("position", "frame", "colony")
            )
            key = (file, position, frame, colony)
            first = by_key.get(key) or Entry(*key, cells, source)
            if first.cells != cells:
                raise UserError(
                    f"{first.source} and row {row.number} say different things about {name}. Remove"
                    " one or, for dishes in one scan or colonies on one dish, fill in a position or"
                    " a colony column."
                )
            by_key[key] = first._replace(rows=(*first.rows, row.number))
    found.entries += sorted(
        by_key.values(), key=lambda e: [at is not None for at in (e.colony, e.position, e.frame)]
    )


def _meant_marks(sheet: Sheet, column: str) -> dict[str, str]:
    """Marks for an empty cell that are values here: `-` beside `+`, and `NA` (nutrient agar)."""
    texts = {row.cells[column] for row in sheet.rows} - {""}
    if has_plus(texts):
        return dict.fromkeys(DASHES, "-")
    is_when = holds_dates(column) or column in ("series", time_column(sheet.headings))
    is_names = any(re.match(r"[^\W\d]", text) for text in texts)
    return {"NA": "NA"} if is_names and not is_when else {}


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
        value = read_number(text, {"."})
        if value.is_integer():
            return int(value)
    raise UserError(f"{source}: {column} is “{text}”. Give a whole number, as on the overlay.")
