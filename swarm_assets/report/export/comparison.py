"""One comparison as a file to take elsewhere: every value in long format, and the tests."""

import csv
import io
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from swarm_assets.compare.comparison import Comparison
from swarm_assets.compare.study import given
from swarm_assets.compare.table import COMPARISONS, comparison_rows
from swarm_assets.compare.wording import left_out_lines
from swarm_assets.sheets.cells import as_text_cell

Rows = Iterable[Sequence[object]]
_ABOUT = ("experiment", "plate_id", "file", "position", "colony", "hours", "status")
_OF_VALUE = ("measure", "value", "percent_of_control", "lower_bound", "why_no_value")


def comparison_file(comparison: Comparison, file_format: str) -> bytes:
    """As csv, the values alone; as xlsx, also the tests and the notes."""
    if file_format == "csv":
        # The byte-order mark makes Excel read UTF-8.
        return as_csv(_values(comparison)).encode("utf-8-sig")
    from swarm_assets.sheets.workbooks import write_workbook

    experiments = " + ".join(comparison.grouping.points["experiment"].unique(maintain_order=True))
    notes = ["notes", *comparison.notes, *(f"Left out. {n}" for n in left_out_lines(comparison))]
    pages = {
        "values": _values(comparison),
        "tests": tests_table([comparison], experiments),
        "notes": ([note] for note in notes),
    }
    with tempfile.TemporaryDirectory() as scratch:
        write_workbook(path := Path(scratch, "comparison.xlsx"), pages)
        return path.read_bytes()


def tests_table(made: Iterable[Comparison], experiment: str) -> Iterator[Sequence[object]]:
    yield [column.name for column in COMPARISONS.columns]
    for comparison in made:
        yield from (list(row.values()) for row in comparison_rows(comparison, experiment))


def as_csv(rows: Rows) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [as_text_cell(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
    )
    return text.getvalue()


def _values(comparison: Comparison) -> Iterator[Sequence[object]]:
    """A row for each measure of each plate, or colony, in a group."""
    grouping = comparison.grouping
    columns = [c.name for c in (*grouping.within, grouping.by, *grouping.blocks) if c.name]
    own = ["sample_" * (name in (*_ABOUT, *_OF_VALUE)) + name for name in columns]
    yield [*_ABOUT, *own, *_OF_VALUE]
    about = grouping.points.select(*_ABOUT, *map(given, columns)).rows()
    for measure in grouping.measures:
        values = grouping.values(measure).select("measured", "value", "bound", "lacking").rows()
        for plate, (measured, value, *rest) in zip(about, values, strict=True):
            yield [*plate, measure.name, measured, value if measure.relative else None, *rest]
