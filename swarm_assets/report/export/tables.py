"""One experiment's tables, tidy: each row carries its plate's name and conditions."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import duckdb
import polars as pl

from swarm_assets.compare.study import given, with_conditions
from swarm_assets.compare.table import COMPARISONS
from swarm_assets.errors import UserError
from swarm_assets.measuring import tables as measured
from swarm_assets.measuring.samples import SAMPLE_COLUMNS, SAMPLE_NOTES, load_samples
from swarm_assets.sheets import workbooks
from swarm_assets.sheets.cells import FORMULA_START
from swarm_assets.store.database import connect, identifier, literal, table_names
from swarm_assets.store.folder import DataFolder

# Hundreds of rows for each plate: too many for a workbook, or to repeat the conditions on.
_LONG = (measured.TRACES.name, measured.PROFILES.name)
_TABLES = (*measured.BY_PLATE, *measured.BY_EXPERIMENT, COMPARISONS, SAMPLE_COLUMNS, SAMPLE_NOTES)
_ABOUT_THE_PLATE = ("file", "frame", "position", "hours", "status", "excluded")
# These mean nothing outside the data folder.
_PRIVATE = ("overlay", "thumbnail", "kymograph", "result_key", "modified_ns")
_ORDER = ("plate_id", "series", "file", "position", "colony")
_ORDER_WITHIN = ("trace", "direction_deg", "ring", "angle_deg", "radius_px", "start_h")


def _queries(
    session: duckdb.DuckDBPyConnection, folder: DataFolder, experiment: str
) -> dict[str, str]:
    """The SQL for each table that has rows, and for `columns`, which defines their columns."""
    samples = load_samples(folder, experiment)
    conditions = samples.columns
    present = table_names(session)
    if measured.PLATES.name not in present:
        raise UserError(f"{experiment} has no results yet. Run `swarm measure {experiment}`.")
    # Every key that a row may have. A null colony stands for the whole dish.
    keys = session.sql(
        "SELECT plate_id, colony FROM plates JOIN ("
        " FROM (SELECT plate_id FROM plates), (VALUES (1), (NULL)) AS usual(colony)"
        " UNION SELECT plate_id, colony FROM colonies UNION SELECT plate_id, colony FROM kinetics"
        ") USING (plate_id) WHERE experiment = ?",
        params=[experiment],
    )
    known = with_conditions(pl.DataFrame(keys.to_arrow_table()), samples)
    session.register("conditions", known.to_arrow())
    queries, dictionary = {}, []
    for table in (table for table in _TABLES if table.name in present):
        own = [column.name for column in table.columns if column.name not in _PRIVATE]
        chosen = [f"t.{identifier(name)}" for name in own]
        source, owner = f"{table.name} t", "t"
        if "experiment" not in own:
            source, owner = f"{source} JOIN plates p USING (plate_id)", "p"
            chosen[1:1] = [f"p.{name}" for name in _ABOUT_THE_PLATE if table.name not in _LONG]
        meanings = {c.name: c.comment for c in table.columns if c.name in own}
        if conditions and "plate_id" in own and table.name not in _LONG:
            taken = {*own, *_ABOUT_THE_PLATE}
            colony = "t.colony" if "colony" in own else "NULL::INTEGER"
            source += " LEFT JOIN conditions s ON s.plate_id = t.plate_id"
            source += f" AND s.colony IS NOT DISTINCT FROM {colony}"
            named = {"sample_" * (c.name in taken) + c.name: c for c in conditions}
            chosen[1:1] = [
                f"s.{identifier(given(c.name))} AS {identifier(name)}" for name, c in named.items()
            ]
            meanings |= {name: f"Condition: {c.label}." for name, c in named.items()}
        order = [f"t.{name}" for name in (*_ORDER, *_ORDER_WITHIN) if name in own] or ["t.rowid"]
        query = f"SELECT {', '.join(chosen)} FROM {source}"
        query += f" WHERE {owner}.experiment = {literal(experiment)}"
        if table is measured.PLATES or session.execute(f"{query} LIMIT 1").fetchall():
            queries[table.name] = f"{query} ORDER BY {', '.join(order)}"
            dictionary += [(table.name, *entry) for entry in meanings.items()]
    values = ", ".join(f"({', '.join(map(literal, entry))})" for entry in dictionary)
    return queries | {"columns": f'FROM (VALUES {values}) AS t("table", "column", meaning)'}


def write_tables(folder: DataFolder, experiment: str, place: Path, kind: str) -> list[str]:
    """A file for each table, in `kind` csv or parquet. Returns their names."""
    with connect(folder) as session:
        queries = _queries(session, folder, experiment)
        for name, query in queries.items():
            if kind == "csv":
                query = _with_text_kept(session, query)
            path = literal(str(place / f"{name}.{kind}"))
            try:
                session.execute(f"COPY ({query}) TO {path} (FORMAT {kind})")
            except duckdb.IOException as error:
                raise UserError(f"The tables could not be written: {error}") from error
    return [f"{name}.{kind}" for name in queries]


def _with_text_kept(session: duckdb.DuckDBPyConnection, query: str) -> str:
    """With an apostrophe before any text that a spreadsheet would run as a formula."""
    described = session.execute(f"DESCRIBE {query}").fetchall()
    chosen = [
        f"regexp_replace({name}, {literal(FORMULA_START)}, '''\\0') AS {name}"
        if kind == "VARCHAR"
        else name
        for name, kind in ((identifier(column[0]), column[1]) for column in described)
    ]
    return f"SELECT {', '.join(chosen)} FROM ({query})"


def write_xlsx(folder: DataFolder, experiment: str, path: Path) -> None:
    with connect(folder) as session:
        queries = _queries(session, folder, experiment)
        pages = {name: query for name, query in queries.items() if name not in _LONG}
        for name, query in pages.items():
            if len(session.sql(query)) >= workbooks.MAX_ROWS:
                raise UserError(f"{name} has more rows than Excel can hold. Use --format csv.")
        workbooks.write_workbook(path, {name: _rows(session, q) for name, q in pages.items()})


def _rows(session: duckdb.DuckDBPyConnection, query: str) -> Iterator[Sequence[object]]:
    session.execute(query)
    yield [column[0] for column in session.description]
    while rows := session.fetchmany(5000):
        yield from rows
