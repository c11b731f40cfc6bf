"""Each plate's conditions, from the experiment's sheet and its file names."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from swarm_assets.sheets import cells
from swarm_assets.sheets.entries import Entries, Entry, read_entries
from swarm_assets.sheets.units import conversion, split_heading

Value = float | str
PlateKey = tuple[str, int, int]
"""A plate's file, frame and position."""

# A sheet may use for its own ends the names that tie a row to its plate.
_RENAMED = {"experiment": "experiment_label", "plate_id": "plate_label", "file": "file_label"}
_RENAMED |= {"position": "position_label"}
# Numbers in these columns are names: strain 7002 is no dose.
_LABELS = re.compile(
    r"(.*_)?(id|label|strain|isolate|clone|genotype|series|plate|dish|sample|group|batch|block|run"
    r"|rep|replicate|culture|pair|experiment)(_(no|nr|number))?"
)
_DATES = re.compile(r"(.*_)?(day|date|timestamp)(_.*)?")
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


@dataclass(frozen=True)
class Note:
    """Something to know about the conditions. A `problem` is one the user may want to mend."""

    kind: str
    subject: str
    problem: bool = True


@dataclass(frozen=True)
class Conditions:
    columns: tuple[Condition, ...]
    values: dict[PlateKey, dict[str, Value]]
    notes: tuple[Note, ...]


def read_conditions(folder: Path, plates: Sequence[PlateKey], pattern: str | None) -> Conditions:
    """Where the sheet and the pattern both give a cell, the sheet's stands."""
    found = read_entries(folder, sorted({file for file, _, _ in plates}), pattern)
    texts, notes = _match(found, plates)
    columns = []
    values: dict[PlateKey, dict[str, Value]] = {plate: {} for plate in plates}
    for name in found.headings:
        column_texts = {plate: row[name] for plate, row in texts.items() if name in row}
        if not column_texts or name == "frame":
            continue
        try:
            column, meanings = _read_column(found, name, list(column_texts.values()), notes)
        except cells.AmbiguousCell as error:
            raise found.error(name, error.text, error) from error
        columns.append(column)
        for plate, text in column_texts.items():
            values[plate][column.name] = meanings[text]
    return Conditions(tuple(columns), values, tuple(dict.fromkeys(notes)))


def _match(
    found: Entries, plates: Sequence[PlateKey]
) -> tuple[dict[PlateKey, dict[str, str]], list[Note]]:
    entries: dict[tuple[str, int | None, int | None], list[Entry]] = defaultdict(list)
    paged = {file for file, frame, _ in plates if frame}
    for entry in found.entries:
        # Of a single picture, a frame number is its place in a series and names no page.
        frame = entry.frame if entry.file in paged else None
        entries[entry.file, entry.position, frame].append(entry)
    beds = {file for file, _, position in plates if position > 1}
    texts, without_row = {}, []
    used: set[str] = set()
    for file, frame, position in plates:
        keys = [(file, at, page) for at in (None, position) for page in (None, frame)]
        mine = [entry for key in keys for entry in entries.get(key, ())]
        texts[file, frame, position] = {k: v for entry in mine for k, v in entry.cells.items()}
        used.update(entry.source for entry in mine)
        if found.sheet and not any(entry.from_sheet for entry in mine):
            without_row.append(f"{file} position {position}" if file in beds else file)
    idle_rows = [
        f"{entry.source} ({entry.file} has no such {'position' if entry.position else 'frame'})"
        for entry in found.entries
        if entry.source not in used
    ]
    return texts, [
        *(Note("Rows that match no plate", row) for row in found.unmatched_rows + idle_rows),
        *(Note("Plates with no row", plate) for plate in without_row),
        *(Note("Names that do not fit the pattern", file) for file in found.unmatched_names),
    ]


def _read_column(
    found: Entries, name: str, texts: list[str], notes: list[Note]
) -> tuple[Condition, dict[str, Value]]:
    words, unit = split_heading(found.headings[name])
    stored_name = _RENAMED.get(name, name)
    if dates := _dates(found, name, set(texts)):
        return Condition(stored_name, words), dates
    quantities = {text: cells.split_quantity(text) for text in set(texts)}
    words_among_numbers = sorted(text for text, quantity in quantities.items() if not quantity)
    if not _LABELS.fullmatch(name):
        if not words_among_numbers:
            units = {text: quantity[1] for text, quantity in quantities.items() if quantity}
            unit, numbers = _numbers(found, name, unit, texts, units)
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
        number, factor = found.number(text), factors.get(own_unit, 1)
        if factor is None:
            raise cells.AmbiguousCell(text, f"cannot be turned into {column_unit}. Use one unit.")
        if number and not own_unit and not unit and len(set(factors.values())) > 1:
            raise cells.AmbiguousCell(text, "has no unit, and the others differ. Add its unit.")
        # Rounded, so that 100 µM and 0.1 mM are one group.
        numbers[text] = float(f"{number * factor:.12g}")
    return column_unit, numbers


def _dates(found: Entries, name: str, texts: set[str]) -> dict[str, Value] | None:
    """Dates in ISO form, if that is what the column holds."""
    is_date_column = bool(_DATES.fullmatch(name))
    numbers = {text for text in texts if cells.split_quantity(text)}
    if numbers and not is_date_column:
        return None
    serials = {t: found.number(t) for t in numbers if re.fullmatch(r"\d{5}([.,]\d+)?", t)}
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
