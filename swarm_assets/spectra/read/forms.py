"""Text files that are laid out like one that has been read: only their intensities are parsed.

An instrument that writes a file for each spectrum repeats its header and its axis. Working out the
layout takes ten times as long as reading the numbers, so it is done once.
"""

import re
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from swarm_assets.spectra.read import headers
from swarm_assets.spectra.read.cells import Dialect, find_dialect, is_text
from swarm_assets.spectra.read.text import titles_above
from swarm_assets.spectra.spectra import Spectra, UnreadableSpectra, is_ordered

_IN_NUMBERS = {mark: str.maketrans("", "", f"0123456789+-eE {mark}") for mark in ".,"}
_SAMPLED_ROWS = 15


@dataclass(frozen=True, eq=False)
class Form:
    """A header, and rows of a shift and an intensity.

    `frame` is the rows without their numbers, and `step` is -1 if the axis descends.
    """

    pattern: Spectra
    dialect: Dialect
    head: list[str]
    first_row: str
    frame: str
    axis_cells: list[str]
    step: int

    @classmethod
    def of(cls, text: str, spectra: Spectra) -> "Form | None":
        """The form that gives this one spectrum from `text`, if there is one."""
        head_lines = text.rstrip().count("\n") + 1 - len(spectra.wavenumbers)
        if spectra.columns or head_lines < 0:
            return None
        *head, body = text.split("\n", head_lines)
        first_row, *rows = body.rstrip().splitlines()
        rows = rows[-_SAMPLED_ROWS:]
        try:
            dialect = find_dialect(rows)
            # No other file's intensities may change what a comma means.
            blank = [f"{dialect.split(row)[0]}{dialect.separator or ' '}0" for row in rows]
            if find_dialect(blank) != dialect:
                return None
        except (UnreadableSpectra, IndexError):
            return None
        frame = body.translate(_IN_NUMBERS[dialect.decimal_mark])
        parts = spectra, dialect, head, first_row, frame, _cells(body, dialect)[::2]
        forms = (cls(*parts, step) for step in (1, -1))
        fitting = [form for form in forms if form._reads_its_pattern(text)]
        return fitting[0] if len(fitting) == 1 else None

    def read(self, text: str) -> Spectra | None:
        """What reading `text` afresh would give; None if it is not of this form."""
        *head, body = text.split("\n", len(self.head))
        if body.translate(_IN_NUMBERS[self.dialect.decimal_mark]) != self.frame:
            return None
        cells = _cells(body, self.dialect)
        if len(cells) != 2 * len(self.axis_cells) or cells[::2] != self.axis_cells:
            return None
        try:
            numbers = np.array(cells[1::2], float)
        except ValueError:
            return None
        # Intensities that run one way may be a second axis, and vast ones count as missing.
        if is_ordered(numbers) or not np.abs(numbers).max() < 1e38:
            return None
        names = self.pattern.names if head == self.head else self._names(head)
        if names is None:
            return None
        intensities = numbers[None, :: self.step].astype(np.float32)
        return replace(self.pattern, intensities=intensities, names=names)

    def _reads_its_pattern(self, text: str) -> bool:
        found = self.read(text)
        return found is not None and np.array_equal(found.intensities, self.pattern.intensities)

    def _names(self, head: list[str]) -> list[str] | None:
        """For a header that differs only in digits that say nothing of the axis, such as a time."""
        (meaning, name), (usual, usual_name) = self._meaning(head), self._usual_meaning
        is_alike = meaning is not None and meaning == usual
        return [name] if is_alike and [usual_name] == self.pattern.names else None

    @cached_property
    def _usual_meaning(self) -> tuple[object | None, str]:
        return self._meaning(self.head)

    def _meaning(self, head: list[str]) -> tuple[object | None, str]:
        """All that a header decides but the spectrum's name, and that name."""
        text = "\n".join(head)
        lines = text.strip().splitlines()
        # A number above the axis may be taken for a part of it.
        if not lines or not any(map(is_text, self.dialect.split(lines[-1])[:1])):
            return None, ""
        titles = titles_above(text, self.first_row, self.dialect)
        meaning = (
            re.sub(r"\d+", "0", text),
            titles[0],
            headers.shift_columns(titles),
            headers.find_axis_unit(lines),
            headers.find_laser_nm(lines),
            headers.find_instrument(lines),
        )
        return meaning, titles[1].lstrip("#")


def _cells(body: str, dialect: Dialect) -> list[str]:
    return body.replace(dialect.separator or " ", " ").replace(dialect.decimal_mark, ".").split()
