import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from swarm_assets.errors import UserError
from swarm_assets.store import database
from swarm_assets.store.database import Column, Table, connect, publishing, select
from swarm_assets.store.folder import DataFolder

DUCKDB_1_0 = 64
NOTES = Table(
    "notes", "Notes.", [Column("owner", "VARCHAR", "Who's."), Column("value", "DOUBLE", "In cm.")]
)


def put(folder, owner, *values, table=NOTES):
    with publishing(folder) as draft:
        draft.replace(table, [{"owner": owner, "value": value} for value in values], owner=owner)


def values(folder):
    return [(row["owner"], row["value"]) for row in select(folder, "notes")]


def storage_number(folder):
    return int.from_bytes(folder.database.read_bytes()[12:20], "little")


def session_in_another_process(code, *arguments):
    session = subprocess.Popen(
        [sys.executable, "-c", code, *map(str, arguments)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )
    assert session.stdout.readline() == "ready\n"
    return session


def test_replacing_leaves_other_rows_and_keeps_text_as_text(folder):
    put(folder, "a", 1, 2)
    put(folder, "b'; drop table notes; --", float("nan"))
    put(folder, "a", 3)
    assert values(folder) == [("b'; drop table notes; --", None), ("a", 3)]


@pytest.mark.skipif(os.name == "nt", reason="Windows replaces no open file")
def test_a_snapshot_outlasts_a_publication(folder):
    put(folder, "a", 1)
    with database.snapshot(folder):
        put(folder, "a", 2)
        assert values(folder) == [("a", 1)]
    assert values(folder) == [("a", 2)]


def test_the_file_is_in_the_format_of_duckdb_1(folder):
    for owner in "ab":
        put(folder, owner, 1)
        assert storage_number(folder) == DUCKDB_1_0


def test_a_later_release_can_add_a_column(folder):
    put(folder, "a", 1)
    put(folder, "b", 2, table=Table("notes", "", [*NOTES.columns, Column("new", "TEXT", "New.")]))
    with connect(folder) as session:
        comments = session.execute(
            "SELECT comment FROM duckdb_columns() WHERE table_name = 'notes'"
        )
        assert comments.fetchall() == [("Who's.",), ("In cm.",), ("New.",)]
    assert values(folder) == [("a", 1), ("b", 2)]


def test_a_failed_publication_changes_nothing(folder):
    put(folder, "a", 1)
    with pytest.raises(ZeroDivisionError), publishing(folder) as draft:
        draft.replace(NOTES, [])
        raise ZeroDivisionError
    assert values(folder) == [("a", 1)]


@pytest.mark.skipif(os.name == "nt", reason="Windows replaces no open file")
def test_a_session_that_writes_blocks_neither_the_pipeline_nor_readers(folder):
    put(folder, "a", 1)
    folder.database.chmod(0o644)
    code = """import duckdb, sys
session = duckdb.connect(sys.argv[1]); session.execute("create table mine as select 1")
print("ready", flush=True); input()"""
    with session_in_another_process(code, folder.database) as session:
        put(folder, "a", 2)
        assert values(folder) == [("a", 2)]
        session.kill()
    assert values(folder) == [("a", 2)]


@pytest.mark.skipif(os.name == "nt", reason="Windows replaces no open file")
def test_a_reader_who_is_not_root_sees_whole_publications_and_no_errors(folder):
    put(folder, "a", 0, 0)
    code = """import duckdb, os, select, sys
def spread():
    with duckdb.connect("swarm.duckdb", read_only=True) as session:
        return session.execute("select count(*), max(value) - min(value) from notes").fetchone()
os.chdir(sys.argv[1]); seen = {spread()}
if os.geteuid() == 0:
    os.setuid(65534)
print("ready", flush=True)
while not select.select([sys.stdin], [], [], 0.01)[0]:
    try:
        seen.add(spread())
    except duckdb.Error as error:
        seen.add(str(error))
print(seen)"""
    with readable_by_all(folder) as shared, session_in_another_process(code, shared.root) as reader:
        for value in range(8):
            put(shared, "a", value, value)
        assert reader.communicate("stop\n")[0] == "{(2, 0.0)}\n"


@contextmanager
def readable_by_all(folder):
    with tempfile.TemporaryDirectory() as root:
        Path(root).chmod(0o755)
        yield DataFolder(shutil.copytree(folder.root, Path(root, "data")))


def test_a_file_that_windows_holds_open_is_retried_and_then_explained(folder, monkeypatch):
    put(folder, "a", 1)
    replace, refusals = Path.replace, [2]

    def held_open(path, target):
        if refusals[0]:
            refusals[0] -= 1
            raise PermissionError
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", held_open)
    put(folder, "a", 2)
    refusals[0] = 1000
    monkeypatch.setattr(database, "REPLACE_PATIENCE_S", 0)
    with pytest.raises(UserError, match="held open by another program"):
        put(folder, "a", 3)
    assert values(folder) == [("a", 2)]
