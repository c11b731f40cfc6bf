import os
import subprocess
import sys

import pytest

from swarm_assets_tests.store.test_database import put

STRAIN = "ΔflgM 5 µM"


@pytest.mark.parametrize(
    "query",
    [
        "copy notes to '{kept}'",
        "explain analyze copy notes to '{kept}'",
        "set enable_external_access = true; copy notes to '{kept}'",
        "copy notes to '{database}' (format csv, use_tmp_file false)",
        "export database '{root}'",
        "attach '{root}/new.duckdb'",
    ],
)
def test_a_query_writes_no_file(folder, swarm, query):
    def files():
        return {path: path.read_bytes() for path in folder.root.rglob("*") if path.is_file()}

    put(folder, "a", 1)
    (kept := folder.scans / "plate.csv").write_text("mine")
    before = files()
    places = {"kept": kept, "database": folder.database, "root": folder.root}
    swarm(folder, "sql", query.format(**places), exit_code=1)
    assert files() == before


def test_text_in_csv_is_no_formula_but_numbers_keep_their_sign(folder, swarm):
    put(folder, "=1+1", -2)
    assert swarm(folder, "sql", "from notes", "--csv").output == "owner,value\n'=1+1,-2.0\n"


@pytest.mark.parametrize(
    ("console", "options", "printed"),
    [
        ("cp1252", [], "| Delta-flgM 5 µM".encode("cp1252")),
        ("ascii", [], b"| Delta-flgM 5 uM"),
        ("cp1252", ["--csv"], STRAIN.encode()),
    ],
)
def test_a_console_that_is_not_utf_8_gets_what_it_can_show(folder, console, options, printed):
    put(folder, STRAIN, 1)
    command = [sys.executable, "-m", "swarm_assets.cli", "sql", "select owner from notes", *options]
    environment = os.environ | {"PYTHONIOENCODING": console, "SWARM_DATA": str(folder.root)}
    assert printed in subprocess.check_output(command, env=environment)
