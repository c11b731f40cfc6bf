"""A CSV or Excel sheet, as people save it, read into clean rows of text."""

import csv
import datetime as dt
import io
import re
import unicodedata
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from swarm_assets.errors import UserError

SHEET_NAMES = ("samples.csv", "samples.tsv", "samples.xlsx")
MAX_SHEET_MB = 100
MAX_ROWS_ABOVE_HEADER = 50
MAX_COLUMNS = 200

_MAX_WORKBOOK_CELLS = 2_000_000
_SYNONYMS = {"filename": "file", "file_name": "file", "files": "file"}
_MISSING = frozenset(
    {"", "-", "–", "—", "n/a", "NA", "#n/a", "nan", "#div/0!", "#value!", "#ref!", "#name?"}
)


@dataclass(frozen=True)
class Row:
    """`number` is the row's as a spreadsheet shows it. Every column has a cell, "" if empty."""

    number: int
    cells: dict[str, str]


@dataclass(frozen=True)
class Sheet:
    """`headings` maps each column's name (see `column_name`) to its heading as typed.

    `separator` is "" for a workbook.
    """

    path: Path
    headings: dict[str, str]
    rows: tuple[Row, ...]
    separator: str


def column_name(heading: str) -> str:
    """The name a heading goes by in commands and SQL: "Copper (mM)" is `copper_mm`."""
    name = re.sub(r"[\W_]+", "_", unicodedata.normalize("NFKC", heading).lower()).strip("_")
    # A keyboard's µ is not the letter that it is normalised to, and SQL tells the two apart.
    name = name.replace("μ", "u")
    return _SYNONYMS.get(name, name)


def find_sheet(folder: Path) -> Path | None:
    """The folder's sample sheet, in any letter case."""
    if not folder.is_dir():
        return None
    found = sorted(path for path in folder.glob("[sS]*") if path.name.lower() in SHEET_NAMES)
    if len(found) > 1:
        names = " and ".join(path.name for path in found)
        raise UserError(f"{folder}: there are several sheets, {names}. Keep one; rename the rest.")
    return found[0] if found else None


def read_sheet(path: Path, required: Sequence[str] = ("file",)) -> Sheet:
    """The table under the first row that names every `required` column.

    Whatever stands above that row is passed over, as are empty rows and columns.
    """
    if path.stat().st_size > MAX_SHEET_MB * 1e6:
        raise UserError(f"{path}: a sheet may hold {MAX_SHEET_MB} MB at most. Split the folder.")
    grids = _workbook_grids(path) if path.suffix.lower() == ".xlsx" else _text_grids(path)
    try:
        for separator, grid in grids:
            rows = enumerate(([_clean(cell) for cell in row] for row in grid), start=1)
            for _, header in islice(rows, MAX_ROWS_ABOVE_HEADER + 1):
                if set(required) <= {column_name(cell) for cell in header}:
                    return _sheet(path, header, rows, separator)
    except UnicodeDecodeError as error:
        raise UserError(
            f"{path}: the text is not UTF-8. Save it as “CSV UTF-8” or as .xlsx."
        ) from error
    except (OSError, csv.Error, zipfile.BadZipFile, KeyError, SyntaxError) as error:
        raise UserError(f"{path}: cannot be read ({error}). Save it again.") from error
    raise UserError(
        f"{path}: no row has the heading{'s' * (len(required) > 1)} {', '.join(required)}. "
        "Put a row of column names above the data."
    )


def _text_grids(path: Path) -> Iterator[tuple[str, Iterable[Sequence[object]]]]:
    text = path.read_text(encoding="utf-8-sig")
    for separator in ",;\t":
        yield separator, csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)


def _workbook_grids(path: Path) -> Iterator[tuple[str, Iterable[Sequence[object]]]]:
    import openpyxl

    with zipfile.ZipFile(path) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_SHEET_MB * 1e6:
            raise UserError(f"{path}: unpacks to over {MAX_SHEET_MB} MB. Save it as CSV.")
    # Not read-only: that mode hides merged cells, which people use for "same as above".
    for page in openpyxl.load_workbook(io.BytesIO(path.read_bytes()), data_only=True).worksheets:
        width = min(page.max_column, MAX_COLUMNS + 1)
        if page.max_row * width > _MAX_WORKBOOK_CELLS:
            raise UserError(
                f"{path}: the page “{page.title}” reaches to row {page.max_row}, too far to read."
                " Delete the empty rows below the table, or save it as CSV."
            )
        for block in list(page.merged_cells.ranges):
            if block.min_col == block.max_col:
                page.unmerge_cells(block.coord)
                value = page.cell(block.min_row, block.min_col).value
                for row, column in block.cells:
                    page.cell(row, column, value)
        yield "", page.iter_rows(min_row=1, min_col=1, max_col=width, values_only=True)


def _clean(cell: object) -> str:
    if isinstance(cell, dt.datetime):
        return cell.isoformat(" ", "seconds").removesuffix(" 00:00:00")
    if isinstance(cell, dt.timedelta):
        minutes, seconds = divmod(round(cell.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    if isinstance(cell, float):
        return f"{cell:.15g}"
    text = unicodedata.normalize("NFC", "" if cell is None else str(cell))
    text = " ".join(re.sub(r"[\x00-\x1f\ufeff\u200b]", " ", text).split())
    # The apostrophe that keeps a cell from being a formula, as in our own CSV files.
    text = re.sub(r"^'(?=[=+\-@])", "", text)
    return "" if text in _MISSING or text.lower() in _MISSING else text


def _sheet(
    path: Path, header: list[str], body: Iterable[tuple[int, list[str]]], separator: str
) -> Sheet:
    places: dict[str, int] = {}
    for place, heading in enumerate(header):
        if name := column_name(heading):
            if name in places:
                raise UserError(f"{path}: two columns are called “{heading}”. Rename one.")
            places[name] = place
    if len(places) > MAX_COLUMNS:
        raise UserError(f"{path}: a sheet may have {MAX_COLUMNS} columns at most.")
    rows = []
    for number, cells in body:
        if separator and any(cells[len(header) :]):
            raise UserError(
                f"{path}, row {number}: more cells than headings. Put quotes around any cell that "
                f"contains “{separator}”, or add the missing heading."
            )
        cells += [""] * (len(header) - len(cells))
        if any(cells[place] for place in places.values()) and cells != header:
            rows.append(Row(number, {name: cells[place] for name, place in places.items()}))
    return Sheet(path, {name: header[at] for name, at in places.items()}, tuple(rows), separator)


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
    name = " ".join(unicodedata.normalize("NFKC", name).casefold().split())
    return name.strip('"').replace("\\", "/").removeprefix("./")


def _without_extension(name: str) -> str:
    return re.sub(r"\.[^./]+$", "", name)


def _tails(name: str) -> list[str]:
    parts = name.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]
