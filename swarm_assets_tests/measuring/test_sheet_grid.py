import errno

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from swarm_assets.errors import UserError
from swarm_assets.measuring import sheet_grid
from swarm_assets.measuring.experiments import register_experiment
from swarm_assets.measuring.sheet_grid import read_grid, write_cells
from swarm_assets.sheets.entries import read_entries
from swarm_assets.sheets.expected import Expected
from swarm_assets.store.folder import DataFolder

A, BED_1, BED_2 = ("a.jpg", 1, None), ("bed.tif", 1, None), ("bed.tif", 2, None)
SPOT_1, SPOT_2 = ("bed.tif", 3, 1), ("bed.tif", 3, 2)
KEYS = [A, BED_1, BED_2, SPOT_1, SPOT_2]
TYPED = "Autumn plates\r\n\r\nFile;Strain;dose (µM)\r\nA;wt;0,5\r\nBED;mut;1\r\ngone.jpg;x;2\r\n"


def lab(folder):
    source = folder.scans / "lab"
    source.mkdir(parents=True)
    (source / "a.jpg").touch()
    return register_experiment(folder, source)


def test_an_edit_keeps_what_was_typed_and_a_backup_of_it(folder):
    experiment = lab(folder)
    sheet = experiment.source / "samples.csv"
    sheet.write_bytes(TYPED.encode("cp1252"))
    write_cells(folder, experiment, KEYS, {A: {"Strain": "ΔflgM"}})
    assert sheet.read_bytes().decode("utf-8-sig") == TYPED.replace("wt", "ΔflgM")
    write_cells(folder, experiment, KEYS, {A: {"note": "=1+1"}})
    assert "0,5;'=1+1" in sheet.read_text("utf-8")
    (backup,) = (folder.root / "sheets" / "lab" / "backups").iterdir()
    assert backup.read_bytes() == TYPED.encode("cp1252")


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(
    start=st.sampled_from([None, TYPED, "file,position,colony,Strain\nbed,3,7,wt\na,1,2,mut\n"]),
    edits=st.lists(
        st.tuples(
            st.sampled_from(KEYS),
            st.sampled_from(["Strain", "medium"]),
            st.sampled_from(["", "wt", "1.10", "+", 'a;b,"c"']),
        ),
        max_size=6,
    ),
)
def test_an_edit_changes_its_own_cell_and_no_other(tmp_path_factory, start, edits):
    folder = DataFolder(tmp_path_factory.mktemp("grid"))
    experiment = lab(folder)
    if start:
        (experiment.source / "samples.csv").write_text(start, "utf-8")

    def filled():
        cells = read_grid(folder, experiment, KEYS).cells
        return {(key, h.removesuffix(" label")): t for key in KEYS for h, t in cells[key].items()}

    wanted = filled()
    for key, heading, text in edits:
        write_cells(folder, experiment, KEYS, {key: {heading: text}})
        wanted[key, heading] = text
        assert filled() == {cell: text for cell, text in wanted.items() if text}


def test_naming_one_dish_leaves_the_sheet_expecting_them_all(folder):
    experiment = lab(folder)
    write_cells(folder, experiment, KEYS, {BED_1: {"strain": "wt", "hours": "4"}})
    expected = Expected.of(read_entries(experiment.source, ["bed.tif"], None))
    assert expected.positions(["bed.tif"]) == {1, 2, 3}
    assert expected.colonies(["bed.tif"], 3) == {1, 2}
    assert read_grid(folder, experiment, KEYS).cells[SPOT_2] == {"hours": "4"}


@pytest.mark.parametrize("part", ["colony", "frame"])
def test_a_whole_dish_shows_what_its_rows_share_and_never_overwrites_the_rest(folder, part):
    experiment = lab(folder)
    (experiment.source / "samples.csv").write_text(f"file,{part},strain,day\na,1,wt,1\na,2,mut,1\n")
    write_cells(folder, experiment, [A], {A: {"day": "2", "agar": "soft"}})
    assert read_grid(folder, experiment, [A]).cells[A] == {"day": "2", "agar": "soft"}
    with pytest.raises(UserError, match="each their own strain"):
        write_cells(folder, experiment, [A], {A: {"strain": "other"}})


def workbook(path, dose):
    book = openpyxl.Workbook()
    book.active.append(["my notes"])
    page = book.create_sheet("plates")
    for row in (["file", "strain", "dose"], ["a", "wt", 1], ["bed", None, dose]):
        page.append(row)
    page.merge_cells("B2:B3")
    book.save(path)


def test_a_workbook_keeps_its_other_pages_and_text_stays_text(folder):
    experiment = lab(folder)
    workbook(path := experiment.source / "samples.xlsx", 2)
    assert write_cells(folder, experiment, KEYS, {A: {"strain": "=A1", "dose": "1.5"}}) == path
    book = openpyxl.load_workbook(path, data_only=True)
    assert [*book.active.values] == [("my notes",)]
    assert [*book["plates"].values][1:] == [("a", "=A1", 1.5), ("bed", "wt", 2)]


def test_a_workbook_with_formulas_is_left_alone_and_never_overruled(folder):
    experiment = lab(folder)
    workbook(path := experiment.source / "samples.xlsx", "=C2*2")
    before = path.read_bytes()
    kept = write_cells(folder, experiment, KEYS, {A: {"strain": "mut"}})
    assert (path.read_bytes(), kept.parent) == (before, folder.root / "sheets" / "lab")
    assert read_grid(folder, experiment, KEYS).cells[A] == {"strain": "mut", "dose": "1"}
    workbook(path, 3)
    with pytest.raises(UserError, match="xlsx has changed since"):
        read_grid(folder, experiment, KEYS)


def test_edits_to_a_read_only_folder_are_kept_with_the_experiment(folder, monkeypatch):
    experiment, write = lab(folder), sheet_grid.write_atomically

    def write_elsewhere(path, content):
        # File modes do not stop root, whom CI runs as.
        if path.parent == experiment.source:
            raise OSError(errno.EROFS, "Read-only file system")
        write(path, content)

    monkeypatch.setattr(sheet_grid, "write_atomically", write_elsewhere)
    write_cells(folder, experiment, KEYS, {A: {"strain": "wt"}})
    write_cells(folder, experiment, KEYS, {BED_2: {"strain": "mut"}})
    cells = read_grid(folder, experiment, KEYS).cells
    assert (cells[A], cells[BED_2]) == ({"strain": "wt"}, {"strain": "mut"})
    assert [path.name for path in experiment.source.iterdir()] == ["a.jpg"]
