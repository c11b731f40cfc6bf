"""The DuckDB file, a read-only output: copied, changed and renamed into place under one lock.

Any open session blocks a writer, so the file that users open is never written to.
"""

import os
import shutil
import stat
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import duckdb

from swarm_assets.errors import UserError
from swarm_assets.store.files import flush_to_disk
from swarm_assets.store.folder import DataFolder

if TYPE_CHECKING:
    import polars as pl

REPLACE_PATIENCE_S = 20.0
# Nothing is fetched from the network.
SETTINGS: dict[str, Any] = {"autoinstall_known_extensions": False}
# Most users' R, DBeaver and Python have DuckDB 1.x.
_WRITER_SETTINGS = SETTINGS | {"storage_compatibility_version": "v1.0.0"}
# So that memory grows neither with the rows written nor with the cores.
_WRITER_SETTINGS |= {"memory_limit": "256MB", "write_buffer_row_group_count": 1, "threads": 2}
_HEADER_OF_1_0 = b"DUCK" + (64).to_bytes(8, "little")
# Starting DuckDB costs ten times as much as attaching a file. These hold no file open.
_idle_engines: list[duckdb.DuckDBPyConnection] = []
_snapshots: ContextVar[dict[Path, duckdb.DuckDBPyConnection]] = ContextVar("snapshots")

Rows: TypeAlias = "Sequence[Mapping[str, Any]] | Mapping[str, Any] | pl.DataFrame"


class Column(NamedTuple):
    """`type` is DuckDB's; `comment` gives the unit and the definition."""

    name: str
    type: str
    comment: str


@dataclass(frozen=True)
class Table:
    name: str
    comment: str
    columns: Sequence[Column]

    def schema(self) -> "pl.Schema":
        import polars as pl

        types = {
            "VARCHAR": pl.String,
            "INTEGER": pl.Int32,
            "BIGINT": pl.Int64,
            "DOUBLE": pl.Float64,
            "BOOLEAN": pl.Boolean,
        }
        return pl.Schema({column.name: types[column.type] for column in self.columns})


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(text: str) -> str:
    """For the statements that take no parameters."""
    return "'" + text.replace("'", "''") + "'"


@contextmanager
def connect(folder: DataFolder) -> Iterator[duckdb.DuckDBPyConnection]:
    """A read-only session on the newest database, or on that of the `snapshot` around it."""
    held = _snapshots.get({}).get(folder.database)
    with nullcontext(held) if held else _attached(folder) as engine, engine.cursor() as session:
        session.execute("USE swarm")
        yield session


@contextmanager
def snapshot(folder: DataFolder) -> Iterator[None]:
    """All that the block reads is of one publication, which is also quicker."""
    with ExitStack() as stack:
        if folder.database.exists():
            held = {folder.database: stack.enter_context(_attached(folder))}
            stack.callback(_snapshots.reset, _snapshots.set(held))
        yield


@contextmanager
def _attached(folder: DataFolder) -> Iterator[duckdb.DuckDBPyConnection]:
    try:
        engine = _idle_engines.pop()
    except IndexError:
        engine = duckdb.connect(config=SETTINGS)
    with ExitStack() as on_error:
        on_error.callback(engine.close)
        _attach(engine, folder)
        yield engine
        engine.execute("DETACH swarm")
        on_error.pop_all()
    _idle_engines.append(engine)


@contextmanager
def connect_sealed(folder: DataFolder) -> Iterator[duckdb.DuckDBPyConnection]:
    """A session for a user's own SQL, which can touch no other file: `COPY` would overwrite any."""
    with duckdb.connect(config=SETTINGS | {"temp_directory": ""}) as session:
        _attach(session, folder)
        session.execute(
            "USE swarm; SET enable_external_access = false; SET lock_configuration = true"
        )
        yield session


def _attach(engine: duckdb.DuckDBPyConnection, folder: DataFolder) -> None:
    """Connecting by path would share an older file that is still open in this process."""
    if not folder.database.exists():
        raise UserError(
            f"{folder.database}: there are no results yet. Run `swarm measure FOLDER`, or name"
            " another data folder with --data."
        )
    engine.execute(f"ATTACH {literal(str(folder.database))} AS swarm (READ_ONLY)")


def table_names(session: duckdb.DuckDBPyConnection) -> set[str]:
    return {name for (name,) in session.execute("SHOW TABLES").fetchall()}


def has_table(session: duckdb.DuckDBPyConnection, name: str) -> bool:
    """Several times quicker than listing them."""
    try:
        session.execute(f"FROM {identifier(name)} LIMIT 0")
    except duckdb.CatalogException:
        return False
    return True


def select(
    folder: DataFolder, table: str, columns: str = "*", **equal: Any
) -> list[dict[str, Any]]:
    """The rows of `table` with the given column values; none if it is not published yet."""
    if not folder.database.exists():
        return []
    with connect(folder) as session:
        return _select(session, table, columns, equal) if has_table(session, table) else []


def _select(
    session: duckdb.DuckDBPyConnection, table: str, columns: str, equal: Mapping[str, Any]
) -> list[dict[str, Any]]:
    session.execute(
        f"SELECT {columns} FROM {identifier(table)} WHERE {_all_equal(equal)}", list(equal.values())
    )
    names = [column[0] for column in session.description]
    return [dict(zip(names, row, strict=True)) for row in session.fetchall()]


class Publication:
    """The next database. `session` runs any SQL on it."""

    def __init__(self, session: duckdb.DuckDBPyConnection) -> None:
        self.session = session
        self._declared: list[Table] = []

    def declare(self, *tables: Table) -> None:
        """Create each table, or add the columns that it lacks. Several at once are quicker."""
        if not (new := [table for table in tables if table not in self._declared]):
            return
        self._declared += new
        known = """SELECT table_name, lower(column_name), comment FROM duckdb_columns()
            WHERE database_name = current_database() AND schema_name = 'main' AND NOT internal"""
        comments: dict[str, dict[str, str]] = defaultdict(dict)
        for table_name, column_name, comment in self.session.execute(known).fetchall():
            comments[table_name][column_name] = comment
        statements = [each for table in new for each in _declaration(table, comments[table.name])]
        self.session.execute(";".join(["BEGIN", *statements, "COMMIT"]))

    def select(self, table: str, columns: str = "*", **equal: Any) -> list[dict[str, Any]]:
        return _select(self.session, table, columns, equal)

    def free_memory(self) -> None:
        """DuckDB keeps the blocks that it has written, up to its limit, until that is lowered."""
        with suppress(duckdb.OutOfMemoryException):
            self.session.execute("SET memory_limit = '24MB'")
        self.session.execute(f"SET memory_limit = '{_WRITER_SETTINGS['memory_limit']}'")

    def drop(self, table: Table) -> None:
        self.session.execute(f"DROP TABLE {identifier(table.name)}")
        self._declared = [each for each in self._declared if each.name != table.name]

    def replace(self, table: Table, rows: Rows, **equal: Any) -> None:
        """Put `rows` in place of those with the given column values (of all, if none is given)."""
        self.declare(table)
        self.session.execute(
            f"DELETE FROM {identifier(table.name)} WHERE {_all_equal(equal)}", list(equal.values())
        )
        self.insert(table, rows)

    def insert(self, table: Table, rows: Rows) -> None:
        """Add rows, columns by name, or a frame. What is absent or NaN becomes null."""
        import polars as pl

        batch = pl.DataFrame(rows, infer_schema_length=None, strict=False).fill_nan(None)
        if batch.height:
            self.session.register("_batch", batch)
            self.session.execute(f"INSERT INTO {identifier(table.name)} BY NAME FROM _batch")
            self.session.unregister("_batch")


def _declaration(table: Table, comments: Mapping[str, str]) -> Iterator[str]:
    """`comments` are those of the columns that the table has so far, by lower-case name."""
    name = identifier(table.name)
    if not comments:
        columns = ", ".join(f"{identifier(c.name)} {c.type}" for c in table.columns)
        yield f"CREATE TABLE {name} ({columns})"
    yield f"COMMENT ON TABLE {name} IS {literal(table.comment)}"
    for column in table.columns:
        field = identifier(column.name)
        if comments and column.name.lower() not in comments:
            yield f"ALTER TABLE {name} ADD COLUMN {field} {column.type}"
        if comments.get(column.name.lower()) != column.comment:
            yield f"COMMENT ON COLUMN {name}.{field} IS {literal(column.comment)}"


@contextmanager
def publishing(folder: DataFolder) -> Iterator[Publication]:
    """Change the database: readers see all of the block's changes or none. Do not nest."""
    draft_folder = folder.root / ".publishing"
    with folder.lock("database"):
        shutil.rmtree(draft_folder, ignore_errors=True)
        draft_folder.mkdir(exist_ok=True)
        draft = draft_folder / folder.database.name
        try:
            if folder.database.exists():
                shutil.copyfile(folder.database, draft)
                _convert(draft)
            with duckdb.connect(draft, config=_WRITER_SETTINGS) as db:
                db.execute("SET enable_progress_bar = false")
                # No transaction: the draft is private, and one would hold every batch in memory.
                yield Publication(db)
                db.execute("CHECKPOINT")
            flush_to_disk(draft)
            _move_into_place(draft, folder.database)
        except (duckdb.IOException, duckdb.FatalException, duckdb.TransactionException) as error:
            raise UserError(
                f"{folder.database} could not be written ({error}). Earlier results are intact."
            ) from error
        finally:
            shutil.rmtree(draft_folder, ignore_errors=True)


def _convert(draft: Path) -> None:
    """A file keeps the format that it was made in, so one in another is copied row by row."""
    with draft.open("rb") as file:
        if file.read(20).endswith(_HEADER_OF_1_0):
            return
    other = draft.rename(draft.with_stem("other"))
    with duckdb.connect(config=_WRITER_SETTINGS) as db:
        db.execute(
            f"ATTACH {literal(str(other))} AS other; ATTACH {literal(str(draft))} AS draft;"
            "COPY FROM DATABASE other TO draft"
        )


def _all_equal(equal: Mapping[str, Any]) -> str:
    return " AND ".join([f"{identifier(name)} = ?" for name in equal] or ["true"])


def _move_into_place(draft: Path, database: Path) -> None:
    log = database.with_name(f"{database.name}.wal")
    deadline = time.monotonic() + REPLACE_PATIENCE_S
    while True:
        try:
            # The log of someone's read-write session on the old file would block every reader.
            if log.exists():
                log.replace(log.with_name(f"{log.name}.old"))
            if database.exists() and os.name == "nt":  # Windows replaces no read-only file.
                database.chmod(stat.S_IREAD | stat.S_IWRITE)
            draft.replace(database)
            break
        except PermissionError as error:
            if time.monotonic() > deadline:
                raise UserError(
                    f"{database} is held open by another program, and this system cannot replace"
                    " an open file. Close it there and run this again; nothing is lost."
                ) from error
            time.sleep(0.25)
    database.chmod(database.stat().st_mode & ~(stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH))
