"""Each plate's conditions, from the experiment's sheet and its file names."""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from swarm_assets.errors import UserError
from swarm_assets.sheets import cells
from swarm_assets.sheets.entries import Entries, Entry, merged, read_entries
from swarm_assets.sheets.headings import (
    column_name,
    holds_amounts,
    holds_dates,
    holds_labels,
    holds_names,
)
from swarm_assets.sheets.reading import unread_sheets
from swarm_assets.sheets.units import conversion, split_heading

Value = float | str
PlateKey = tuple[str, int, int]
"""A plate's file, frame and position."""

# A sheet may use for its own ends the names that tie a row to its plate.
_RENAMED = {"experiment": "experiment_label", "plate_id": "plate_label", "file": "file_label"}
_RENAMED |= {"position": "position_label", "colony": "colony_label"}
_UNREAD = "Sheets not read (only samples.csv, .tsv or .xlsx in the top folder is)"
_MAY_BE_NAME = re.compile(r"[1-9]\d*[.eE]\d+")
_SERIAL_DAYS = (30_000, 70_000)


@dataclass(frozen=True)
class Condition:
    """A column of the user's. `words` and `unit` are as a figure shows them."""

    name: str
    words: str
    unit: str = ""
    numeric: bool = False

    @property
    def label(self) -> str:
        return f"{self.words} ({self.unit})" if self.unit else self.words

    def show(self, value: Value) -> str:
        return value if isinstance(value, str) else f"{value:.10g} {self.unit}".strip()

    def converts_to(self, other: "Condition") -> bool:
        """Whether the two are one amount, as "Copper (µM)" and "copper (mM)" are."""
        return (
            all(each.numeric and each.unit for each in (self, other))
            and column_name(self.words) == column_name(other.words)
            and conversion(self.unit, other.unit) is not None
        )


@dataclass(frozen=True)
class Note:
    """Something to know about the conditions. A `problem` is one the user may want to mend."""

    kind: str
    subject: str
    problem: bool = True


@dataclass(frozen=True)
class Conditions:
    """`values` are a plate's by colony, or under None if the sheet tells none of them apart."""

    columns: tuple[Condition, ...]
    values: dict[PlateKey, dict[int | None, dict[str, Value]]]
    notes: tuple[Note, ...]


@dataclass(frozen=True)
class Seen:
    """The plates that show `several` colonies, and those whose numbers may not be the sheet's."""

    several: Container[PlateKey] = ()
    unsure_position: Container[PlateKey] = ()
    unsure_colonies: Container[PlateKey] = ()


def read_conditions(
    folder: Path, plates: Sequence[PlateKey], pattern: str | None, seen: Seen | None = None
) -> Conditions:
    """Where the sheet and the pattern both give a cell, the sheet's stands."""
    found = read_entries(folder, sorted({file for file, _, _ in plates}), pattern)
    texts, notes = _match(found, plates, seen or Seen())
    notes += [Note(_UNREAD, name) for name in unread_sheets(folder, (p[0] for p in plates))]
    columns = []
    values: dict[PlateKey, dict[int | None, dict[str, Value]]] = defaultdict(dict)
    for plate, colony in texts:
        values[plate][colony] = {}
    for name in found.headings:
        column_texts = {key: row[name] for key, row in texts.items() if name in row}
        if not column_texts or name == "frame":
            continue
        try:
            column, meanings = _read_column(found, name, list(column_texts.values()), notes)
        except cells.AmbiguousCell as error:
            raise found.error(name, error.text, error) from error
        columns.append(column)
        for (plate, colony), text in column_texts.items():
            values[plate][colony][column.name] = meanings[text]
    return Conditions(tuple(columns), dict(values), tuple(dict.fromkeys(notes)))


def _match(
    found: Entries, plates: Sequence[PlateKey], seen: Seen
) -> tuple[dict[tuple[PlateKey, int | None], dict[str, str]], list[Note]]:
    paged = {file: frame for file, frame, _ in sorted(plates) if frame}
    _require_frames_from_0(found, paged)
    beds = {file for file, _, position in plates if position > 1}
    texts: dict[tuple[PlateKey, int | None], dict[str, str]] = {}
    notes = [Note("Names that do not fit the pattern", file) for file in found.unmatched_names]
    of_plates = []
    used: set[str] = set()
    for plate in plates:
        file, frame, position = plate
        # Of a single picture, a frame number is its place in a series and names no page.
        page = frame if file in paged else None
        fitting = found.about(file, position, page)
        used.update(entry.source for entry in fitting)
        safe = [entry for entry in fitting if not _may_be_wrong(entry, plate, seen)]
        name = f"{file} position {position}" if file in beds else file
        if len(safe) < len(fitting):
            of_plates.append(Note("Rows withheld, as the numbers may not be the sheet's", name))
        elif found.sheet and not any(entry.from_sheet for entry in fitting):
            of_plates.append(Note("Plates with no row", name))
        for colony in {entry.colony for entry in safe} - {None} or {None}:
            texts[plate, colony] = merged([e for e in safe if e.colony in (None, colony)])
    idle_rows = [
        f"{e.source} ({e.file} has no such {'frame' if e.position is None else 'position'})"
        for e in found.entries
        if e.source not in used
    ]
    idle = [Note("Rows that match no plate", row) for row in found.unmatched_rows + idle_rows]
    return texts, idle + of_plates + notes


def _require_frames_from_0(found: Entries, last_frames: dict[str, int]) -> None:
    """Counted from 1, each page would get the row of the one before it."""
    for file, last in last_frames.items():
        sources = {entry.frame: entry.source for entry in found.by_file[file]}
        if last + 1 in sources and 0 not in sources:
            raise UserError(
                f"{sources[last + 1]}: {file} has no frame {last + 1}. Frames count from 0, so take"
                " 1 off each."
            )


def _may_be_wrong(entry: Entry, plate: PlateKey, seen: Seen) -> bool:
    # On a dish of several, one row with a colony cell is about one of them, not about all.
    names_one = entry.from_sheet and "colony" in entry.cells and plate in seen.several
    return (
        names_one
        or (entry.position is not None and plate in seen.unsure_position)
        or (entry.colony is not None and plate in seen.unsure_colonies)
    )


def _read_column(
    found: Entries, name: str, texts: list[str], notes: list[Note]
) -> tuple[Condition, dict[str, Value]]:
    words, unit = split_heading(found.headings[name])
    stored_name = _RENAMED.get(name, name)
    if not holds_names(name) and (dates := _dates(found, name, set(texts))):
        return Condition(stored_name, words), dates
    quantities = {text: cells.split_quantity(text) for text in set(texts)}
    words_among_numbers = sorted(text for text, quantity in quantities.items() if not quantity)
    if not holds_labels(name):
        if not words_among_numbers:
            units = {text: quantity[1] for text, quantity in quantities.items() if quantity}
            unit, numbers = _numbers(found, name, unit, texts, units)
            notes += _same_numbers(numbers, are_amounts=bool(unit) or holds_amounts(name))
            return Condition(stored_name, words, unit, numeric=True), numbers
        if len(words_among_numbers) <= len(quantities) / 2:
            reason = f"{name}, because of “{words_among_numbers[0]}”"
            notes.append(Note("Numbers read as text, with no dose trend", reason))
    spellings = cells.unify_spellings(texts)
    notes += [
        Note("Spellings taken as one", f"“{text}” as “{usual}”", problem=False)
        for text, usual in spellings.items()
        if text != usual
    ]
    return Condition(stored_name, words, unit), dict(spellings)


def _numbers(
    found: Entries, name: str, unit: str, texts: Iterable[str], units: dict[str, str]
) -> tuple[str, dict[str, Value]]:
    typed = Counter(units[text] for text in texts if units[text])
    column_unit = unit or min(typed, key=lambda unit: (-typed[unit], unit), default="")
    factors = {other: conversion(other, column_unit) for other in typed}
    numbers: dict[str, Value] = {}
    for text, own_unit in sorted(units.items()):
        number, factor = found.number(name, text), factors.get(own_unit, 1)
        if factor is None:
            raise cells.AmbiguousCell(text, f"cannot be turned into {column_unit}. Use one unit.")
        if number and not own_unit and not unit and len(set(factors.values())) > 1:
            raise cells.AmbiguousCell(text, "has no unit, and the others differ. Add its unit.")
        # Rounded, so that 100 µM and 0.1 mM are one group.
        numbers[text] = float(f"{number * factor:.12g}")
    return column_unit, numbers


def _same_numbers(numbers: dict[str, Value], *, are_amounts: bool) -> list[Note]:
    """Clones 1.1 and 1.10, or wells 1E5 and 10E4, are not one number written in two ways."""
    first: dict[Value, str] = {}
    notes = []
    for text, number in numbers.items():
        if (other := first.setdefault(number, text)) == text:
            continue
        plain = {re.sub(r"[.,]0+$", "", each).replace(",", ".") for each in (text, other)}
        if not are_amounts and len(plain) > 1 and all(map(_MAY_BE_NAME.fullmatch, plain)):
            raise cells.AmbiguousCell(
                text,
                f"and “{other}” may be one number or two names. Write them alike, or end the"
                " heading in “name”.",
            )
        notes.append(Note("Spellings taken as one", f"“{text}” as “{other}”", problem=False))
    return notes


def _dates(found: Entries, name: str, texts: set[str]) -> dict[str, Value] | None:
    """Dates in ISO form, if that is what the column holds."""
    numbers = {text for text in texts if cells.split_quantity(text)}
    if numbers and not holds_dates(name):
        return None
    serials = {t: found.number(name, t) for t in numbers if re.fullmatch(r"\d{5}([.,]\d+)?", t)}
    low, high = _SERIAL_DAYS
    moments = {text: cells.from_serial(day) for text, day in serials.items() if low < day < high}
    try:
        dates = cells.read_dates(sorted(texts - set(moments)))
    except cells.AmbiguousCell:
        # Written alike, such dates name their days well enough whichever part is the month.
        if all(re.fullmatch(r"\d\d?/\d\d?/\d+", text) for text in texts):
            return None
        raise
    if dates is None:
        return None
    return {
        text: moment.isoformat(" ").removesuffix(" 00:00:00")
        for text, moment in (moments | dates).items()
    }
