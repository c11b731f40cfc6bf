"""Writing Excel workbooks in which text stays text."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import xlsxwriter

MAX_ROWS = 1_048_576
_OPTIONS = {
    "constant_memory": True,
    "strings_to_formulas": False,
    "strings_to_urls": False,
    "nan_inf_to_errors": True,
}


def write_workbook(path: Path, pages: Mapping[str, Iterable[Sequence[object]]]) -> None:
    """The first row of each page is its header."""
    with path.open("wb") as file, xlsxwriter.Workbook(file, _OPTIONS) as book:
        bold = book.add_format({"bold": True})
        for name, rows in pages.items():
            page = book.add_worksheet(name[:31])
            # Even with formulas off, the general `write` takes "{=...}" for an array formula.
            page.add_write_handler(str, lambda page, *cell: page.write_string(*cell))
            page.freeze_panes(1, 0)
            for number, row in enumerate(rows):
                page.write_row(number, 0, row, None if number else bold)
                for place, heading in enumerate(() if number else row):
                    width = 44 if heading in ("file", "plate_id") else len(str(heading)) + 3
                    page.set_column(place, place, max(width, 12))
