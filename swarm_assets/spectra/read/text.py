"""Spectra in delimited text: one, or many in columns, in rows, or one below another."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from swarm_assets.arrays import Array, FloatArray
from swarm_assets.spectra.read import headers
from swarm_assets.spectra.read.cells import Dialect, find_dialect, is_number, is_text
from swarm_assets.spectra.read.recording import Recording, as_labels, is_count
from swarm_assets.spectra.spectra import MIN_POINTS, UnreadableSpectra, is_ordered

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


def read_table(text: str) -> Recording:
    texts, numbers = _filled_lines(text)
    if len(texts) < 2:
        raise UnreadableSpectra(_NO_TABLE)
    places = _typical_places(texts)
    lines = _Lines(texts, numbers, find_dialect([texts[place] for place in places]))
    width, words = Counter(_shape(lines.cells(place)) for place in places).most_common(1)[0][0]
    if width - len(words) < 2:
        raise UnreadableSpectra(_NO_TABLE)
    start, end = _extent(lines, width, words)
    heading_rows = [index for index in (start - 1, start) if index >= 0]
    axis_row = next((i for i in heading_rows if _is_axis_row(lines, i, end)), None)
    if axis_row is None and start > 1 and _is_spoilt_row(lines, start - 1, width):
        start -= 1
    if axis_row is None:
        found = _from_columns(lines.body(start, end), _headings(lines, start, width), words)
    else:
        found = _from_rows(lines.body(axis_row + 1, end), lines.cells(axis_row), width)
    return replace(
        found,
        unit=found.unit or headers.find_axis_unit(texts[:start]),
        laser_nm=headers.find_laser_nm(texts[:start]),
        instrument=headers.find_instrument(texts[:start]),
    )


def read_numbers(text: str) -> FloatArray:
    """Every number of a file that is one row or one column."""
    lines = text.splitlines() or [""]
    is_column = len(lines) > MIN_POINTS and re.fullmatch(r"\d+,\d+", lines[-2].strip())
    dialect = Dialect(";", ",") if is_column else find_dialect(lines[-_SAMPLED_LINES:])
    return _numbers_in([cell for line in lines for cell in dialect.split(line)], dialect)


def titles_above(head: str, row: str, dialect: Dialect) -> list[str]:
    """The headings that `head` gives to a table of two columns that starts with `row`."""
    texts, numbers = _filled_lines(f"{head}\n{row}")
    return _headings(_Lines(texts, numbers, dialect), len(texts) - 1, 2)


def _filled_lines(text: str) -> tuple[list[str], list[int]]:
    every = text.splitlines()
    numbers = [number for number, line in enumerate(every, 1) if line.strip(' \t,;"\x1a')]
    return [every[number - 1] for number in numbers], numbers


def _typical_places(texts: list[str]) -> list[int]:
    """Lines from the later half of the characters, which lies past any header."""
    reach = np.cumsum([1 if text[0] in "#/" else len(text) for text in texts])
    # A few long lines say as much as many short ones.
    count = _SAMPLED_LINES if len(texts[np.searchsorted(reach, reach[-1] / 2)]) < 200 else 5
    return np.searchsorted(reach, np.linspace(0.55, 0.98, count) * reach[-1]).tolist()


def _extent(lines: _Lines, width: int, words: frozenset[int]) -> tuple[int, int]:
    """The table's first line and the one past its last. An odd row at either end belongs to it."""

    def is_regular(index: int) -> bool:
        cells = lines.cells(index)
        return any(map(is_number, cells)) and _shape(cells)[1] <= words and len(cells) == width

    def belongs(index: int, neighbour: int) -> bool:
        """Whether it is mostly numbers, or carries on the run of the first column."""
        cells = lines.cells(index)
        if is_regular(index) or sum(map(is_number, cells)) > max(MIN_POINTS, width / 2):
            return True
        rows = (index, neighbour, 2 * neighbour - index)
        firsts = [lines.cells(row)[:1] for row in rows if 0 <= row < len(lines.texts)]
        steps = np.diff(_numbers_in([cell for first in firsts for cell in first], lines.dialect))
        return len(steps) == 2 and steps[0] * steps[1] > 0 and abs(steps[0]) < 3 * abs(steps[1])

    count = len(lines.texts)
    start = next((i for i in range(min(count, MAX_HEADER_LINES)) if is_regular(i)), None)
    if start is None:
        raise UnreadableSpectra(_NO_TABLE)
    # A line of many numbers above a table in columns is its heading, and may be one in rows too.
    while start and belongs(start - 1, start) and not _is_heading(lines, start - 1, words):
        start -= 1
    return start, next(i for i in range(count, start, -1) if belongs(i - 1, i - 2))


def _is_spoilt_row(lines: _Lines, index: int, width: int) -> bool:
    """A row of intensities under the headings, with a word where its shift should be."""
    above, cells = lines.cells(index - 1), lines.cells(index)
    is_headed = len(above) == width and bool(headers.shift_columns(above[:1]))
    is_titled = headers.is_unit(cells[0]) or headers.shift_columns(cells[:1]) if cells else True
    return is_headed and not is_titled and len(cells) == width and all(map(is_number, cells[1:]))


def _is_heading(lines: _Lines, index: int, words: frozenset[int]) -> bool:
    cells = lines.cells(index)
    has_title = bool(cells) and not is_number(cells[0]) and 0 not in words
    return has_title or is_ordered(_numbers_in(cells, lines.dialect))


def _shape(cells: list[str]) -> tuple[int, frozenset[int]]:
    """How many cells a line has, and which hold words."""
    return len(cells), frozenset(place for place, cell in enumerate(cells) if is_text(cell))


def _numbers_in(cells: Sequence[str], dialect: Dialect) -> FloatArray:
    try:
        return np.array([dialect.value(cell) for cell in cells if is_number(cell)])
    except ValueError:
        return np.array([])


def _is_axis(values: Array) -> bool:
    return is_ordered(values) and not is_count(values)


def _is_axis_row(lines: _Lines, index: int, end: int) -> bool:
    """Whether this line holds the axis, so that each line below it is a spectrum."""
    cells = lines.cells(index)
    across = _numbers_in(cells, lines.dialect)
    if not is_ordered(across) or np.abs(across).max() < 200:
        return False
    first_cells = [lines.dialect.split(text, 1)[0] for text in lines.texts[index + 1 : end]]
    down = _numbers_in(first_cells, lines.dialect)
    if is_count(across):
        # Numbered points above spectra in rows, or numbered spectra above an axis.
        return not _is_axis(down)
    if len(down) < 50 or not _is_axis(down) or not is_number(cells[1]) or np.ptp(down) < 200:
        return True
    if headers.shift_columns(cells[:1]):
        return False
    if (down[0] == 0) != (across[0] == 0):
        # Times and depths start at nought, and an axis does not.
        return bool(down[0] == 0)
    raise UnreadableSpectra(
        "either its first row or its first column could be the axis. If it is the column, write"
        " “wavenumber” in the top left cell; if the row, delete the first column."
    )


def _from_rows(body: _Lines, heading: list[str], width: int) -> Recording:
    width = max(width, len(heading))
    if body.dialect.separator is None or (is_number(heading[0]) and is_number(heading[-1])):
        # R, and spaces, leave no cell above the rows' names.
        heading = [""] * (width - len(heading)) + heading
    columns = [place for place, cell in enumerate(heading) if is_number(cell)]
    others = [place for place in range(width) if place not in columns]
    texts = _texts_in(body, others, width)
    leading = [texts[place] for place in others if place < columns[0]]
    titles = dict(enumerate(heading))
    return Recording(
        _numbers_in(heading, body.dialect),
        body.values(columns, width),
        headers.unit_of(heading[0]),
        names=[" ".join(cells) for cells in zip(*leading, strict=True)],
        columns={titles.get(place) or f"column {place + 1}": texts[place] for place in others},
    )


def _texts_in(body: _Lines, columns: Sequence[int], width: int) -> dict[int, list[str]]:
    """The cells of `columns`. A long row is split no further than they need."""
    reach = max(columns, default=-1) + 1
    rows = [body.dialect.split(text, reach) + [""] * width for text in body.texts if columns]
    return {column: [row[column] for row in rows] for column in columns}


def _headings(lines: _Lines, start: int, width: int) -> list[str]:
    """The line above the table; with the one above that, if it only gives the units."""
    rows = [lines.cells(index) for index in (start - 1, start - 2) if index >= 0]
    separator = lines.dialect.separator
    if rows and separator and width < len(rows[0]) <= lines.texts[start].count(separator) + 1:
        # The last columns have headings, and are empty.
        rows = [row[:width] for row in rows]
    if rows and len(rows[0]) != width:
        # Renishaw puts two tabs between headings, and a heading may hold a space.
        rows[0] = [cell for cell in rows[0] if cell]
        if separator is None and len(rows[0]) > width == 2:
            return [" ".join(rows[0]), ""]
    if not rows or len(rows[0]) != width or headers.find_laser_nm(lines.texts[start - 1 : start]):
        return [""] * width
    if len(rows) == 2 and len(rows[1]) == width and headers.is_unit(rows[0][0]):
        return [f"{name} ({unit})" for unit, name in zip(*rows, strict=True)]
    return rows[0]


def _from_columns(body: _Lines, titles: list[str], words: frozenset[int]) -> Recording:
    columns = [column for column in range(len(titles)) if column not in words]
    table = body.values(columns, len(titles)).T
    headings = [titles[column] for column in columns]
    named = headers.shift_columns(headings)
    axis_column = named[0] if named else _unnamed_axis_column(table)
    axis, unit = table[axis_column], headers.unit_of(headings[axis_column])

    points = _period(axis)
    if points < len(axis):
        # One spectrum below another: the columns before the axis say where each was taken.
        signal = axis_column + 1 if axis_column + 1 < len(table) else axis_column - 1
        firsts = replace(body, texts=body.texts[::points])
        lead = min(columns[axis_column], columns[signal])
        texts = _texts_in(firsts, sorted({*range(lead), *words}), len(titles))
        names = [" ".join(cells) for cells in zip(*map(texts.get, range(lead)), strict=True)]
        values = table[signal].reshape(-1, points)
        return Recording(axis[:points], values, unit, names, _titled(texts, titles))
    if not named and not _runs_one_way(axis):
        texts = _texts_in(body, sorted(words), len(titles))
        return _without_axis(table, headings, _titled(texts, titles))
    if len(table) > 2 and len(table) % 2 == 0 and _are_paired(table):
        return Recording(axis, _from_pairs(table), unit, headings[1::2])
    signals = headers.signal_columns(headings) or _signals(table, headings, axis_column, named)
    if not signals:
        raise UnreadableSpectra("it has an axis and no intensities.")
    kept = [column for column in signals if not headers.is_derived(headings[column])] or signals
    notes = [
        f"its column “{headings[c]}” is taken for no spectrum." for c in signals if c not in kept
    ]
    names = [headings[column].lstrip("#") for column in kept]
    return Recording(axis, table[kept], unit, names, notes=notes)


def _titled(texts: dict[int, list[str]], titles: list[str]) -> dict[str, list[str]]:
    return {titles[column] or f"column {column + 1}": cells for column, cells in texts.items()}


def _runs_one_way(axis: FloatArray) -> bool:
    """Apart from a few steps back, where the parts of a stitched scan overlap."""
    steps = np.diff(axis[np.isfinite(axis)])
    backward = min((steps > 0).sum(), (steps < 0).sum())
    return bool(backward <= len(steps) / 100 and np.count_nonzero(steps) > len(steps) / 4)


def _without_axis(table: FloatArray, headings: list[str], texts: dict[str, list[str]]) -> Recording:
    """Numbers alone. A column with a heading of words, among numbered ones, describes the rows."""
    stems = [re.sub(r"[\d.]+", "", heading) for heading in headings]
    usual, count = Counter(stems).most_common(1)[0]
    odd = [place for place, stem in enumerate(stems) if stem != usual and count > len(stems) * 0.9]
    described = {headings[place]: as_labels(table[place]) for place in odd}
    return Recording(None, np.delete(table, odd, axis=0).T, columns=texts | described)


def _are_paired(table: FloatArray) -> bool:
    """Whether every other column is an axis, each over much the same range."""
    if not all(map(is_ordered, table[::2])):
        return False
    ends = np.array([np.nanmin(table[::2], axis=1), np.nanmax(table[::2], axis=1)])
    return bool(np.ptp(ends, axis=1).max() < 0.05 * np.ptp(ends))


def _from_pairs(table: FloatArray) -> FloatArray:
    """Each spectrum on the first one's axis; missing where its own falls short of that."""
    spectra = []
    for axis, values in zip(table[::2], table[1::2], strict=True):
        order = np.argsort(axis)[: np.isfinite(axis).sum()]
        axis, step = axis[order], np.median(np.diff(axis[order]))
        covered = (table[0] > axis[0] - step) & (table[0] < axis[-1] + step)
        spectra.append(np.where(covered, np.interp(table[0], axis, values[order]), np.nan))
    return np.array(spectra)


def _unnamed_axis_column(table: FloatArray) -> int:
    if len(table) > 2:
        stacked = len(table) <= 5 and _period(table[-2]) < table.shape[1]
        if _period(table[0]) == table.shape[1] and stacked:
            return len(table) - 2
        if is_count(table[0]) and is_ordered(table[1]):
            return 1
    return 0


def _period(axis: FloatArray) -> int:
    """After how many rows the axis starts again; all of them if it does not."""
    again = np.flatnonzero(axis == axis[0])
    points = int(again[1]) if len(again) > 1 else len(axis)
    if points == len(axis) or not is_ordered(axis[:points]):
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
        is_position = column < axis_column and (is_count(values) or np.ptp(values) == 0)
        if (column in named or not heading) and _is_axis(values) and not is_repeat:
            raise UnreadableSpectra(
                "several columns could be the axis. Head only the right one “Raman shift”, and"
                " name the others."
            )
        is_signal[column] = not (is_repeat or is_position or (is_named and is_ordered(values)))
    return np.flatnonzero(is_signal).tolist()
