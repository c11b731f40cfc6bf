"""Spectra in delimited text: one, or many in columns, in rows, or one below another."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from swarm_assets.arrays import Array, FloatArray
from swarm_assets.spectra.read import headers
from swarm_assets.spectra.read.cells import Dialect, find_dialect, is_number, is_text
from swarm_assets.spectra.spectra import (
    MIN_POINTS,
    Spectra,
    UnreadableSpectra,
    not_raman,
    on_ascending_axis,
)

MAX_HEADER_LINES = 2_000
_SAMPLED_LINES = 15
_ASIDE = re.compile(r'#(?![\w/!?]*[,;\t])|"?(?:total|sum)"?[,;\s]', re.IGNORECASE)
_NO_TABLE = "it holds no table of Raman shifts and intensities."


@dataclass(frozen=True)
class _Lines:
    """A file's lines that are not blank, with their numbers in the file."""

    texts: list[str]
    numbers: list[int]
    dialect: Dialect

    def cells(self, index: int) -> list[str]:
        return self.dialect.split(self.texts[index])

    def body(self, start: int, end: int) -> "_Lines":
        """Without comments, totals, and the headings that come again in joined files."""
        above = set(self.texts[:start])
        texts = self.texts
        kept = [
            i for i in range(start, end) if not _ASIDE.match(texts[i]) and texts[i] not in above
        ]
        return _Lines([texts[i] for i in kept], [self.numbers[i] for i in kept], self.dialect)

    def values(self, columns: Sequence[int], width: int) -> FloatArray:
        if not self.texts:
            raise UnreadableSpectra(_NO_TABLE)
        return self.dialect.numbers(self.texts, self.numbers, columns, width)


def read_table(text: str) -> Spectra:
    every = text.splitlines()
    numbers = [number for number, line in enumerate(every, 1) if line.strip(' \t,;"\x1a')]
    texts = [every[number - 1] for number in numbers]
    if len(texts) < 2:
        raise UnreadableSpectra(_NO_TABLE)
    # From the later half, past any header. A few long lines say as much as many short ones.
    count = _SAMPLED_LINES if len(texts[len(texts) // 2]) < 200 else 3
    places = np.unique(np.linspace(len(texts) // 2, len(texts) - 1, count).astype(int))
    lines = _Lines(texts, numbers, find_dialect([texts[place] for place in places]))

    width, words = Counter(_shape(lines.cells(place)) for place in places).most_common(1)[0][0]

    def is_row(index: int) -> bool:
        cells = lines.cells(index)
        return any(map(is_number, cells)) and _shape(cells)[1] <= words and len(cells) <= width

    candidates = range(min(len(texts), MAX_HEADER_LINES))
    start = next((i for i in candidates if len(lines.cells(i)) == width and is_row(i)), None)
    if start is None or width - len(words) < 2:
        raise UnreadableSpectra(_NO_TABLE)
    end = next(index for index in range(len(texts), start, -1) if is_row(index - 1))

    headers.check_axis_unit(texts[:start])
    heading_rows = [index for index in (start - 1, start) if index >= 0]
    axis_row = next((i for i in heading_rows if _is_axis_row(lines, i, end)), None)
    if axis_row is None:
        spectra = _from_columns(lines.body(start, end), _headings(lines, start, width), words)
    else:
        spectra = _from_rows(lines.body(axis_row + 1, end), lines.cells(axis_row), width)
    return replace(
        spectra,
        laser_nm=headers.find_laser_nm(texts[:start]),
        instrument=headers.find_instrument(texts[:start]),
    )


def _shape(cells: list[str]) -> tuple[int, frozenset[int]]:
    """How many cells a line has, and which hold words."""
    return len(cells), frozenset(place for place, cell in enumerate(cells) if is_text(cell))


def _numbers_in(cells: Sequence[str], dialect: Dialect) -> FloatArray:
    try:
        return np.array([dialect.value(cell) for cell in cells if is_number(cell)])
    except ValueError:
        return np.array([])


def _is_ordered(values: Array) -> bool:
    steps = np.diff(values[np.isfinite(values)])
    return len(steps) >= MIN_POINTS - 1 and bool((steps > 0).all() or (steps < 0).all())


def _is_count(values: Array) -> bool:
    return len(values) > 1 and values[0] in (0, 1) and bool((np.diff(values) == 1).all())


def _is_axis(values: Array) -> bool:
    return _is_ordered(values) and not _is_count(values)


def _is_axis_row(lines: _Lines, index: int, end: int) -> bool:
    """Whether this line holds the axis, so that each line below it is a spectrum."""
    cells = lines.cells(index)
    across = _numbers_in(cells, lines.dialect)
    if not _is_axis(across) or np.abs(across).max() < 200:
        return False
    first_cells = [lines.dialect.split(text, 1)[0] for text in lines.texts[index + 1 : end]]
    down = _numbers_in(first_cells, lines.dialect)
    if len(down) < 50 or not _is_axis(down) or not is_number(cells[1]) or np.ptp(down) < 200:
        return True
    if headers.shift_columns(cells[:1]):
        return False
    raise UnreadableSpectra(
        "either its first row or its first column could be the axis. If it is the column, write"
        " “wavenumber” in the top left cell; if the row, delete the first column."
    )


def _from_rows(body: _Lines, heading: list[str], width: int) -> Spectra:
    if body.dialect.separator is None or is_number(heading[0]):
        # R, and spaces, leave no cell above the rows' names.
        heading = [""] * (width - len(heading)) + heading
    headers.check_axis_heading(heading[0])
    columns = [place for place, cell in enumerate(heading) if is_number(cell)]
    values = body.values(columns, max(width, len(heading)))
    lead = columns[0]
    names = [" ".join(body.dialect.split(text, lead)[:lead]) for text in body.texts if lead]
    return on_ascending_axis(_numbers_in(heading, body.dialect), values, names=names)


def _headings(lines: _Lines, start: int, width: int) -> list[str]:
    """The line above the table; with the one above that, if it only gives the units."""
    rows = [lines.cells(index) for index in (start - 1, start - 2) if index >= 0]
    if rows and len(rows[0]) != width:
        # Renishaw puts two tabs between headings, and a heading may hold a space.
        rows[0] = [cell for cell in rows[0] if cell]
        if lines.dialect.separator is None and len(rows[0]) > width == 2:
            return [" ".join(rows[0]), ""]
    if not rows or len(rows[0]) != width or headers.find_laser_nm(lines.texts[start - 1 : start]):
        return [""] * width
    if len(rows) == 2 and len(rows[1]) == width and headers.is_unit(rows[0][0]):
        return [f"{name} ({unit})" for unit, name in zip(*rows, strict=True)]
    return rows[0]


def _from_columns(body: _Lines, headings: list[str], words: frozenset[int]) -> Spectra:
    columns = [column for column in range(len(headings)) if column not in words]
    table = body.values(columns, len(headings)).T
    headings = [headings[column] for column in columns]
    named = headers.shift_columns(headings)
    axis_column = named[0] if named else _unnamed_axis_column(table)
    headers.check_axis_heading(headings[axis_column])
    axis = table[axis_column]
    if not named and _is_count(axis):
        raise not_raman("a count of points")

    points = _period(axis)
    if points < len(axis):
        # One spectrum below another: the columns before the axis say where each was taken.
        signal = axis_column + 1 if axis_column + 1 < len(table) else axis_column - 1
        names = [
            " ".join(body.dialect.split(text)[: min(columns[axis_column], columns[signal])])
            for text in body.texts[::points]
        ]
        return on_ascending_axis(axis[:points], table[signal].reshape(-1, points), names=names)
    if not named and not _is_ordered(axis[np.r_[True, np.diff(axis) != 0]]):
        raise UnreadableSpectra(
            "no column runs steadily up or down like an axis. Head the right one “wavenumber”."
        )
    signals = headers.signal_columns(headings) or _signals(table, headings, axis_column, named)
    if not signals:
        raise UnreadableSpectra("it has an axis and no intensities.")
    names = [headings[column].lstrip("#") for column in signals]
    return on_ascending_axis(axis, table[signals], names=names)


def _unnamed_axis_column(table: FloatArray) -> int:
    if len(table) > 2:
        stacked = len(table) <= 5 and _period(table[-2]) < table.shape[1]
        if _period(table[0]) == table.shape[1] and stacked:
            return len(table) - 2
        if _is_count(table[0]) and _is_ordered(table[1]):
            return 1
    return 0


def _period(axis: FloatArray) -> int:
    """After how many rows the axis starts again; all of them if it does not."""
    again = np.flatnonzero(axis == axis[0])
    points = int(again[1]) if len(again) > 1 else len(axis)
    if points == len(axis) or not _is_ordered(axis[:points]):
        return len(axis)
    if not np.array_equal(axis[points:], axis[:-points]):
        raise UnreadableSpectra("its spectra have different axes. Export each to its own file.")
    if len(axis) % points:
        raise UnreadableSpectra("its last spectrum ends early. Copy the file again.")
    return points


def _signals(
    table: FloatArray, headings: list[str], axis_column: int, named: list[int]
) -> list[int]:
    """The columns that are neither an axis again, nor a row's number or position."""
    # Only a column that starts out in order can be anything but a spectrum.
    steps = np.diff(table[:, :MIN_POINTS], axis=1)
    suspects = ~((steps > 0).any(axis=1) & (steps < 0).any(axis=1))
    is_signal = np.isfinite(table).sum(axis=1) > 0
    is_signal[axis_column] = False
    for column in np.flatnonzero(suspects & is_signal):
        values, heading = table[column], headings[column]
        is_repeat = np.array_equal(values, table[axis_column], equal_nan=True)
        is_named = headers.other_axis(heading) or headers.shift_columns([heading])
        if column in named and _is_ordered(values) and not is_repeat:
            raise UnreadableSpectra("it has several axes. Export each to its own file.")
        is_position = column < axis_column and (_is_count(values) or np.ptp(values) == 0)
        is_signal[column] = not (is_repeat or is_position or (is_named and _is_ordered(values)))
    return np.flatnonzero(is_signal).tolist()
