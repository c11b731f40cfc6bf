"""A data folder that release 0.1.0 wrote opens whole, and keeps its numbers."""

import duckdb
import pytest

from swarm_assets.compare.numbers import show_p
from swarm_assets.measuring.upgrade import upgrade_folder
from swarm_assets.store.database import select
from swarm_assets_tests.store.test_database import DUCKDB_1_0, storage_number

KEYS = {
    "plates": "plate_id",
    "rings": "plate_id, ring",
    "sectors": "plate_id, direction_deg",
    "kinetics": "series",
    "samples": "plate_id",
    "sample_verdicts": "dataset, sample",
}
# Advice and bookkeeping, which a release may improve.
MAY_CHANGE = {"status", "flags", "doubt", "notes"}
MAY_CHANGE |= {"result_key", "overlay", "thumbnail", "kymograph"}


def users_files(folder):
    places = (folder.scans, folder.spectra, folder.corrections, folder.mlflow / "artifacts")
    return {p: p.read_bytes() for place in places for p in place.rglob("*") if p.is_file()}


def rows(folder, table):
    with duckdb.connect(folder.database, read_only=True) as session:
        return session.sql(f"FROM {table} ORDER BY {KEYS[table]}").to_arrow_table().to_pylist()


def about(value):
    """Processors round differently, which moves a few pixels."""
    return pytest.approx(value, rel=0.01, abs=0.002) if isinstance(value, float) else value


@pytest.fixture(scope="module")
def released(unpack):
    """No command is run on it, since any would upgrade it."""
    return unpack()


@pytest.fixture(scope="module")
def upgraded(unpack, swarm):
    """The folder after today's code has run on all of it, and its users' files from before."""
    folder = unpack()
    before = users_files(folder)
    for experiment in ("strains", "series"):
        swarm(folder, "measure", experiment)
    swarm(folder, "raman", "identify", folder.spectra / "unknowns")
    return folder, before


def test_it_can_be_read_before_anything_is_run(unpack, swarm):
    released = unpack()
    counts = "select experiment, count(*), count(excluded) from plates group by 1 order by 1"
    printed = swarm(released, "sql", counts, "--csv").output
    assert printed.split()[-2:] == ["series,7,0", "strains,8,1"]
    defaults = [line for line in swarm(released, "models").output.splitlines() if " yes " in line]
    assert {line.split()[0] for line in defaults} == {"plate_net:1", "library-blend:1"}


def test_a_report_and_an_export_need_no_measuring_first(unpack, swarm):
    folder = unpack()
    swarm(folder, "report", "strains")
    assert "mutant" in (folder.reports / "strains" / "report.html").read_text("utf-8")
    swarm(folder, "export", "strains", "--format", "csv")
    assert list((folder.root / "exports").rglob("*.csv"))


@pytest.mark.parametrize("table", KEYS)
def test_measuring_again_gives_the_released_numbers(released, upgraded, table):
    then, now = rows(released, table), rows(upgraded[0], table)
    if table == "samples":
        # Plates without conditions now have rows too.
        now = [row for row in now if row["experiment"] != "series"]
    assert len(now) == len(then) > 0
    for old, new in zip(then, now, strict=True):
        kept = old.keys() - MAY_CHANGE
        assert {name: new[name] for name in kept} == {name: about(old[name]) for name in kept}


def test_its_colonies_are_those_that_measuring_again_gives(unpack, upgraded, swarm):
    sql = """select plate_id, colony, round(area_cm2), round(diameter_cm), ring_count, count(ring)
        from colonies left join rings using (plate_id, colony) group by all order by all"""
    opened, measured = (swarm(each, "sql", sql, "--csv").output for each in (unpack(), upgraded[0]))
    assert opened == measured and len(opened.splitlines()) > 10
    assert not [*upgraded[0].reports.rglob("*(kept)*")]


def test_the_saved_comparison_is_made_again(upgraded):
    found = select(upgraded[0], "comparisons", comparison="by strain", measure="colony_area_cm2")
    assert [row["difference"] for row in found][:1] == [pytest.approx(-13.8, abs=0.3)]


def test_the_database_is_converted_for_duckdb_1(released, upgraded):
    assert storage_number(released) > storage_number(upgraded[0]) == DUCKDB_1_0


def test_a_p_that_changes_is_told_once_with_both_values(unpack, swarm):
    folder = unpack()

    def p():
        return show_p(select(folder, "comparisons", measure="colony_area_cm2")[0]["p"])

    before, first, second = p(), *(swarm(folder, "measure", "strains").output for _ in range(2))
    assert before != p()
    assert f"colony_area_cm2, mutant − WT: from {before} to {p()}." in first
    assert "p has changed" not in second


def test_nothing_of_the_user_s_is_changed_or_orphaned(upgraded, swarm):
    folder, before = upgraded
    assert before.items() <= users_files(folder).items()
    assert "Every correction belongs to a plate" in swarm(folder, "review", "--orphans").output


def test_a_sheets_own_colony_column_keeps_its_values(unpack):
    folder = unpack()
    folder.database.chmod(0o644)
    with duckdb.connect(folder.database) as session:
        session.execute("ALTER TABLE samples RENAME strain TO colony")
        session.execute("UPDATE sample_columns SET name = 'colony' WHERE name = 'strain'")
    before = [(row["colony"], 1) for row in rows(folder, "samples")]
    upgrade_folder(folder)
    assert [(row["colony_label"], row["colony"]) for row in rows(folder, "samples")] == before
