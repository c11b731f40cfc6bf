"""Delimited lines to numbers, whatever the separator and the decimal mark."""

import csv
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from swarm_assets.arrays import FloatArray
from swarm_assets.spectra.spectra import UnreadableSpectra

_NUMBER = re.compile(r"[-+−]?(?:\d[\d.．,' \xa0\u202f]*|[.,]\d+)(?:[eE][-+]?\d+)?")
# With the ways in which instruments print a division by zero.
_MISSING = re.compile(
    r"(?i)[-+–]?(?:|#?n/?a|null|none|nan(?:\(ind\))?|inf(?:inity)?|∞|1[.,]#(?:inf|ind|qnan)\d*)"
)
_COMMA_GROUPS = re.compile(r"[-+−]?[1-9]\d{0,2}(?:,\d{3})+")
_POINT_GROUPS = re.compile(r"[-+−]?[1-9]\d{0,2}(?:\.\d{3})+")
# Numbers with decimal commas and spaces between them, perhaps after a row's name.
_SPACED_DECIMAL_COMMAS = (
    r"^\s*-?\d+(,\d+)? +-?\d+,\d+(\s|[eE]|$)|^\s*-?\d+,\d+ +-?\d"
    r"|^\s*[^\s,]+ +-?\d+,\d+ +-?\d+,\d"
)
_TO_PYTHON = {
    mark: str.maketrans({"−": "-", "．": ".", mark: "."} | dict.fromkeys(f"{groups}' \xa0\u202f"))
    for mark, groups in (".,", ",.")
}


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def is_text(cell: str) -> bool:
    return not is_number(cell) and not _MISSING.fullmatch(cell)


@dataclass(frozen=True)
class Dialect:
    """`separator` is None for any run of spaces."""

    separator: str | None
    decimal_mark: str = "."

    def split(self, line: str, limit: int = -1) -> list[str]:
        """The line's cells, without the empty ones at its end. Only the first `limit` are sure."""
        if '"' in line:
            reader = csv.reader([line], delimiter=(self.separator or " ")[0], skipinitialspace=True)
            try:
                cells = next(reader)
            except csv.Error as error:
                raise UnreadableSpectra(f"it is no table ({error}).") from error
        else:
            cells = line.split(self.separator, limit)
        cells = [cell.strip() for cell in cells]
        while cells and not cells[-1]:
            cells.pop()
        return cells

    def value(self, cell: str) -> float:
        """NaN for a missing value. Raises ValueError for text."""
        if not is_number(cell):
            if is_text(cell):
                raise ValueError(cell)
            return math.nan
        if self.decimal_mark == "," and "." in cell and "," not in cell:
            return float(cell.replace(".", "") if _POINT_GROUPS.fullmatch(cell) else cell)
        if self.decimal_mark == "." and "," in cell and not _COMMA_GROUPS.match(cell):
            raise ValueError(cell)
        return float(cell.translate(_TO_PYTHON[self.decimal_mark]))

    def numbers(
        self, lines: Sequence[str], line_numbers: Sequence[int], columns: Sequence[int], width: int
    ) -> FloatArray:
        """The `columns` of lines that have at most `width` cells, as (line, column)."""
        try:
            return self._regular_numbers(lines, columns, width)
        except ValueError:
            pass
        table = np.full((len(lines), len(columns)), np.nan)
        for row, (line, number) in enumerate(zip(lines, line_numbers, strict=True)):
            cells = self.split(line)
            if len(cells) > width:
                raise UnreadableSpectra(
                    f"line {number} has {len(cells)} cells, and the table {width} columns."
                )
            cells += [""] * (width - len(cells))
            for place, column in enumerate(columns):
                try:
                    table[row, place] = self.value(cells[column])
                except ValueError:
                    raise UnreadableSpectra(
                        f"line {number} has “{cells[column][:40]}” where a number should be."
                    ) from None
        return table

    def _regular_numbers(
        self, lines: Sequence[str], columns: Sequence[int], width: int
    ) -> FloatArray:
        """Ten times faster, for a table with no gap, quote or thousands mark."""
        separator = self.separator
        if separator and any(line.rstrip(separator).count(separator) >= width for line in lines):
            raise ValueError("a row is too long")
        if self.decimal_mark == ",":
            if (separator and "," in separator) or any("." in line for line in lines):
                raise ValueError("the marks are mixed")
            lines = [line.replace(",", ".") for line in lines]
        every = len(columns) == width and not separator
        return np.loadtxt(
            lines, delimiter=separator, usecols=None if every else columns, comments=None, ndmin=2
        )


def find_dialect(lines: Sequence[str]) -> Dialect:
    """From a sample of a file's lines, most of which are rows of numbers."""
    starts = [re.sub(r'"[^"]*"', "0", line[:300]) for line in lines]

    def usual(pattern: str) -> bool:
        search = re.compile(pattern).search
        return 2 * sum(search(start) is not None for start in starts) > len(starts)

    separator = next((mark for mark in "\t;|" if usual(re.escape(mark))), None)
    if separator is None and usual(","):
        if usual(r"^\s*-?\d+,\d+, +-?\d+,\d"):
            separator = ", "
        elif not usual(_SPACED_DECIMAL_COMMAS):
            separator = ","
    split = Dialect(separator).split
    cells = [cell for line in lines for cell in split(line, 60)[:60] if is_number(cell)]
    return Dialect(separator, _decimal_mark(cells))


def _decimal_mark(cells: list[str]) -> str:
    commas = [cell for cell in cells if "," in cell]
    if not commas:
        return "."
    if both := next((cell for cell in commas if "." in cell), None):
        return max(".,", key=both.rfind)
    if not all(_COMMA_GROUPS.fullmatch(cell) for cell in commas):
        return ","
    if any("." in cell for cell in cells):
        return "."
    # Whole numbers in groups of three never reach four digits without a comma.
    if len(commas) == len(cells) or any(re.match(r"-?\d{4}", cell) for cell in cells):
        return ","
    raise UnreadableSpectra(
        f"“{commas[0]}” may have a decimal comma or a thousands mark. Save the numbers with a"
        " decimal point and no thousands mark."
    )
