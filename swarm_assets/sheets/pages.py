"""The cells of a CSV file or of a workbook's pages, as the text that a person sees in them."""

import codecs
import csv
import datetime as dt
import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from swarm_assets.errors import UserError

MAX_SHEET_MB = 100
MAX_COLUMNS = 200

_MAX_WORKBOOK_CELLS = 2_000_000


class Page(NamedTuple):
    """A workbook's pages have a `title`. A CSV file is one page for each possible `separator`."""

    title: str
    separator: str
    rows: Iterable[list[str]]


def pages_of(path: Path) -> Iterator[Page]:
    """Hidden pages are left out."""
    if path.stat().st_size > MAX_SHEET_MB * 1e6:
        raise UserError(f"{path}: a sheet may hold {MAX_SHEET_MB} MB at most. Split the folder.")
    if path.suffix.lower() != ".xlsx":
        text = _decoded(path.read_bytes())
        for mark in ",;\t":
            lines = io.StringIO(text, newline=None)
            yield Page("", mark, csv.reader(lines, delimiter=mark, skipinitialspace=True))
        return
    for page in open_workbook(path, values_only=True).worksheets:
        if page.sheet_state == "visible":
            yield Page(page.title, "", _workbook_rows(path, page))


def _decoded(content: bytes) -> str:
    """Excel saves "Unicode text" as UTF-16, and plain "CSV" in Windows' Western code page.

    Libraries that guess take a short file with a Δ in it for the latter, though it is valid UTF-8.
    """
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return content.decode("utf-16")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        return content.decode("cp1252")


def open_workbook(path: Path, *, values_only: bool) -> Any:
    import openpyxl

    with zipfile.ZipFile(path) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_SHEET_MB * 1e6:
            raise UserError(f"{path}: unpacks to over {MAX_SHEET_MB} MB. Save it as CSV.")
    with warnings.catch_warnings():
        # About what it would drop on saving, such as a list to choose from.
        warnings.filterwarnings("ignore", category=UserWarning, module="openpyxl")
        # Not read-only: that mode hides merged cells, which people use for "same as above".
        return openpyxl.load_workbook(io.BytesIO(path.read_bytes()), data_only=values_only)


def fill_merged(page: Any, block: Any) -> None:
    """Split cells that are merged downwards, giving each the value that they showed."""
    page.unmerge_cells(block.coord)
    first = page.cell(block.min_row, block.min_col)
    for row, column in block.cells:
        page.cell(row, column, first.value).number_format = first.number_format


def _workbook_rows(path: Path, page: Any) -> Iterator[list[str]]:
    width = min(page.max_column, MAX_COLUMNS + 1)
    for block in list(page.merged_cells.ranges):
        if block.min_col == block.max_col:
            fill_merged(page, block)
    too_long = page.max_row * width > _MAX_WORKBOOK_CELLS
    for number, row in enumerate(page.iter_rows(min_row=1, min_col=1, max_col=width)):
        # Past the rows that are searched for a header, this is the page of the table.
        if too_long and number > 100:
            raise UserError(
                f"{path}: the page “{page.title}” reaches to row {page.max_row}, too far to read."
                " Delete the empty rows below the table, or save it as CSV."
            )
        yield [_shown(cell) for cell in row]


def _shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, dt.datetime):
        return value.isoformat(" ", "seconds").removesuffix(" 00:00:00")
    if isinstance(value, dt.timedelta):
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    if type(value) not in (int, float):
        return "" if value is None else str(value)
    # A sign in quotes, or after a backslash, is only decoration.
    if "%" in re.sub(r'"[^"]*"|\\.', "", cell.number_format):
        return f"{100 * value:.15g}%"
    # Zeros that the format adds tell clone 1.10 from 1.1. Digits that it hides are kept.
    if zeros := re.fullmatch(r"0+(?:\.(0+))?", cell.number_format):
        padded = f"{value:0{len(zeros[0])}.{len(zeros[1] or '')}f}"
        if float(padded) == value:
            return padded
    return f"{value:.15g}"
