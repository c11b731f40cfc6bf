"""A CSV or Excel sheet, as people save it, read into clean rows of text."""

import csv
import re
import unicodedata
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile

from swarm_assets.errors import UserError
from swarm_assets.sheets.cells import as_typed
from swarm_assets.sheets.headings import column_name
from swarm_assets.sheets.pages import MAX_COLUMNS, Page, pages_of

SHEET_NAMES = ("samples.csv", "samples.tsv", "samples.xlsx")
MAX_ROWS_ABOVE_HEADER = 50
DASHES = ("-", "–", "—", "−")

_ERRORS = ("#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!")
_MISSING = frozenset((*DASHES, *_ERRORS, "n/a", "NA", "nan"))
_OF_DAMAGED_WORKBOOKS = (BadZipFile, zlib.error, KeyError, SyntaxError, TypeError, ValueError)


@dataclass(frozen=True)
class Row:
    """`number` is the row's as a spreadsheet shows it. Every column has a cell, "" if empty.

    `typed` still has the marks that stand for an empty cell, such as `-` and `NA`.
    """

    number: int
    cells: dict[str, str]
    typed: dict[str, str]


@dataclass(frozen=True)
class Sheet:
    """`headings` and `places` map each column's name to its heading as typed, and its index.

    A workbook has a `page`, and a CSV file a `separator`. `size` is all its rows and columns.
    """

    path: Path
    headings: dict[str, str]
    rows: tuple[Row, ...]
    separator: str
    page: str
    places: dict[str, int]
    header_number: int
    size: tuple[int, int]


class _Table(NamedTuple):
    page: Page
    header_number: int
    header: list[str]
    body: Iterator[tuple[int, list[str]]]


def find_sheet(folder: Path) -> Path | None:
    """The folder's sample sheet, in any letter case."""
    if not folder.is_dir():
        return None
    found = sorted(path for path in folder.glob("[sS]*") if path.name.lower() in SHEET_NAMES)
    if len(found) > 1:
        names = " and ".join(path.name for path in found)
        raise UserError(f"{folder}: there are several sheets, {names}. Keep one; rename the rest.")
    return found[0] if found else None


def unread_sheets(folder: Path, files: Iterable[str]) -> list[str]:
    """With no sheet in the folder, what looks like one there or beside these files."""
    folders = {"", *(file.rpartition("/")[0] for file in files)}
    places = () if find_sheet(folder) else map(Path, folders)
    return sorted(
        (place / path.name).as_posix()
        for place in places
        for path in (folder / place).glob("[sS]*")
        if re.fullmatch(r"sample.*\.(csv|tsv|txt|xls[xm]?|ods|numbers)", path.name, re.IGNORECASE)
    )


def read_sheet(path: Path, required: Sequence[str] = ("file",)) -> Sheet:
    """The table under the first row that names every `required` column.

    Whatever stands above that row is passed over, as are empty rows and columns.
    """
    try:
        tables = _tables(path, required)
        if table := next(tables, None):
            return _sheet(path, _choose(path, [table, *tables]) if table.page.title else table)
    except UnicodeDecodeError as error:
        raise UserError(
            f"{path}: its text cannot be read. Save it as “CSV UTF-8” or as .xlsx."
        ) from error
    except (OSError, csv.Error, *_OF_DAMAGED_WORKBOOKS) as error:
        raise UserError(f"{path}: cannot be read ({error}). Save it again.") from error
    raise UserError(
        f"{path}: no row has the heading{'s' * (len(required) > 1)} {', '.join(required)}. "
        "Put a row of column names above the data, on a page that is not hidden."
    )


def _tables(path: Path, required: Sequence[str]) -> Iterator[_Table]:
    for page in pages_of(path):
        rows = enumerate(([_clean(cell) for cell in row] for row in page.rows), start=1)
        for number, header in islice(rows, MAX_ROWS_ABOVE_HEADER + 1):
            if set(required) <= {column_name(cell) for cell in header}:
                yield _Table(page, number, header, rows)
                break


def _choose(path: Path, tables: list[_Table]) -> _Table:
    """The page called samples, or else the first, unless another could as well be meant."""
    if named := [table for table in tables if column_name(table.page.title) == "samples"]:
        return named[0]
    first, *others = ({*map(column_name, table.header)} - {""} for table in tables)
    if first in others:
        titles = tables[0].page.title, tables[1 + others.index(first)].page.title
        raise UserError(
            f"{path}: the pages “{titles[0]}” and “{titles[1]}” have the same columns. Put all the"
            " rows on one page, and call that page samples."
        )
    return tables[0]


def _clean(cell: str) -> str:
    text = unicodedata.normalize("NFC", cell)
    text = " ".join(re.sub(r"[\x00-\x1f\ufeff\u200b]", " ", text).split())
    # The apostrophe that keeps a cell from being a formula, as in our own CSV files.
    return re.sub(r"^'(?=[=+\-@])", "", text)


def _sheet(path: Path, table: _Table) -> Sheet:
    header, separator = table.header, table.page.separator
    places: dict[str, int] = {}
    for place, heading in enumerate(header):
        if name := column_name(heading):
            if name in places:
                raise UserError(f"{path}: two columns are called “{heading}”. Rename one.")
            places[name] = place
    if len(places) > MAX_COLUMNS:
        raise UserError(f"{path}: a sheet may have {MAX_COLUMNS} columns at most.")
    rows, height = [], table.header_number
    for number, cells in table.body:
        if separator and any(cells[len(header) :]):
            raise UserError(
                f"{path}, row {number}: more cells than headings. Put quotes around any cell that "
                f"contains “{separator}”, or add the missing heading."
            )
        cells += [""] * (len(header) - len(cells))
        height = number if any(cells) else height
        typed = {name: cells[place] for name, place in places.items()}
        known = {n: "" if is_missing(t) else t for n, t in typed.items()}
        if any(known.values()) and cells != header:
            rows.append(Row(number, known, typed))
    headings = {name: header[place] for name, place in places.items()}
    layout = table.page.title, places, table.header_number, (height, len(header))
    return Sheet(path, headings, tuple(rows), separator, *layout)


def is_missing(text: str) -> bool:
    return text in _MISSING or text.lower() in _MISSING


def has_plus(texts: Iterable[str]) -> bool:
    """Whether a dash among these is a value, and no mark for an empty cell."""
    return any(re.fullmatch(r"\++|±|\+ ?/ ?.", text) for text in texts)


class FileIndex:
    """Finds the files that a cell of the `file` column means.

    Letter case, the extension, the kind of slash and leading folders may all differ.
    """

    def __init__(self, files: Iterable[str]) -> None:
        """`files` are relative paths with forward slashes."""
        self._exact = set(files)
        self._whole: dict[str, list[str]] = {}
        self._tails: dict[str, list[str]] = {}
        for file in sorted(self._exact):
            for spelling in {_loose(file), _without_extension(_loose(file))}:
                self._whole.setdefault(spelling, []).append(file)
                for tail in _tails(spelling)[1:]:
                    self._tails.setdefault(tail, []).append(file)

    def find(self, name: str) -> list[str]:
        """The best matches: none, one, or several if the name is ambiguous."""
        if name in self._exact:
            return [name]
        loose = _loose(name)
        # Only a pasted full path may lose folders: day2/a.tif must not come to mean a.tif.
        is_absolute = re.match(r"/|[a-z]:/", loose)
        for spelling in _tails(loose) if is_absolute else [loose]:
            if found := self._whole.get(spelling) or self._tails.get(spelling):
                return found
        return []


def _loose(name: str) -> str:
    name = " ".join(as_typed(name).split())
    return name.strip('"').replace("\\", "/").removeprefix("./")


def _without_extension(name: str) -> str:
    return re.sub(r"\.[^./]+$", "", name)


def _tails(name: str) -> list[str]:
    parts = name.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]
