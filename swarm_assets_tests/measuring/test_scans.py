import os
import shutil

import pytest

from swarm_assets.errors import UserError
from swarm_assets.measuring.experiments import (
    experiment_ids,
    register_experiment,
    update_experiment,
)
from swarm_assets.measuring.forgetting import was_forgotten
from swarm_assets.measuring.scans import list_scans, picture_files
from swarm_assets.measuring.sheet_grid import write_cells
from swarm_assets_tests.scanned import query, save_scan


@pytest.fixture
def lab(folder):
    for number, name in enumerate(("wt_1.bmp", "mut_1.bmp")):
        save_scan(folder.scans / "lab" / name, number)
        os.utime(folder.scans / "lab" / name, (1e9, 1e9))
    return register_experiment(folder, folder.scans / "lab")


def hashes(folder, experiment):
    return {scan.file: scan.sha256 for scan in list_scans(folder, experiment).scans}


def test_files_of_one_size_and_time_that_swap_names_are_read_again(folder, lab):
    before = hashes(folder, lab)
    wt, mut, spare = (lab.source / name for name in ("wt_1.bmp", "mut_1.bmp", "spare"))
    for old, new in ((wt, spare), (mut, wt), (spare, mut)):
        old.rename(new)
    assert hashes(folder, lab) == {"wt_1.bmp": before["mut_1.bmp"], "mut_1.bmp": before["wt_1.bmp"]}


def test_copies_count_once_and_the_one_with_a_row_is_kept(folder, lab):
    shutil.copytree(lab.source, lab.source / "day" / "backup", ignore=lambda *_: ["day"])
    shutil.copy(lab.source / "wt_1.bmp", lab.source / "wt_1 copy.bmp")
    (lab.source / "samples.csv").write_text("file,strain\nwt_1 copy,wt\nmut_1,mut\n")
    listing = list_scans(folder, lab)
    assert [scan.file for scan in listing.scans] == ["mut_1.bmp", "wt_1 copy.bmp"]
    assert listing.passed_over["day/backup/mut_1.bmp"].startswith("it is a copy of mut_1.bmp")
    assert len(listing.passed_over) == 3


def test_copies_with_different_conditions_stop_and_are_named(folder, lab):
    lab = update_experiment(folder, lab.id, pattern="{strain}_*")
    for name in ("wt_2.bmp", "mut_2.bmp"):
        (lab.source / name).touch()
    assert len(hashes(folder, lab)) == 4
    shutil.copy(lab.source / "wt_1.bmp", lab.source / "mut_2.bmp")
    with pytest.raises(UserError, match=r"mut_2.bmp \(strain mut\) and wt_1.bmp \(strain wt\)"):
        list_scans(folder, lab)


def test_what_looks_like_a_picture_and_is_not_read_is_named(swarm, measured):
    source = measured.scans / "lab"
    for name in ("plate 0.CR2", "plate 9.pdf", "notes.txt"):
        (source / name).write_text("unread")
    (source / "samples.csv").write_text("file,strain\nplate 0,wt\n")
    shutil.copy(source / "plate 1.png", source / "plate 1 - Copy.png")
    output = swarm(measured, "measure", "lab").output
    assert "plate 0.CR2: camera raw files are not read. Export" in output
    assert query(measured, "SELECT file FROM rejected_files ORDER BY file") == [
        ("plate 0.CR2",),
        ("plate 1 - Copy.png",),
        ("plate 9.pdf",),
    ]
    assert query(measured, "SELECT count(*), count(strain), max(colony) FROM samples") == [
        (4, 1, 1)
    ]


def test_a_folder_of_raw_files_says_what_to_do(folder, tmp_path, swarm):
    (tmp_path / "a.nef").write_text("raw")
    assert "a.nef: camera raw" in swarm(folder, "measure", tmp_path, exit_code=1).output


@pytest.mark.parametrize("old_name_reused", [False, True])
def test_a_moved_folder_is_the_same_experiment(swarm, measured, tmp_path, old_name_reused):
    moved = (measured.scans / "lab").rename(tmp_path / "october")
    (moved / "plate 0.png").rename(moved / "first.png")
    if old_name_reused:
        for number in range(4):
            save_scan(measured.scans / "lab" / f"plate {number}.png", 4, compress_level=1)
    assert "scans of lab" in swarm(measured, "measure", moved).output
    assert experiment_ids(measured) == ["lab"]
    assert query(measured, "SELECT count(*), min(scale_source) FROM plates") == [(4, "dish_mm")]


def test_a_copied_folder_is_another_experiment(measured, tmp_path):
    copy = shutil.copytree(measured.scans / "lab", tmp_path / "trial")
    assert register_experiment(measured, copy).id == "trial"


def test_forgetting_removes_only_what_we_wrote(swarm, measured):
    experiment, key = (
        register_experiment(measured, measured.scans / "lab"),
        ("plate 0.png", 1, None),
    )
    (experiment.source / "samples.csv").write_text("file,strain\n")
    write_cells(measured, experiment, [key], {key: {"strain": "wt"}})
    hers = [measured.reports / "lab" / name for name in ("notes.txt", "overlays/figure 2.jpg")]
    for path in hers:
        path.write_text("mine")
    assert "your own files" in swarm(measured, "forget", "lab").output
    assert sorted(p for p in (measured.reports / "lab").rglob("*") if p.is_file()) == hers
    assert len([*measured.root.glob("sheets/lab, forgotten */backups/*")]) == 1
    assert was_forgotten(measured, experiment.source)
    save_scan(experiment.source / "new.png", 0)
    assert not was_forgotten(measured, experiment.source)


def test_exported_masks_are_not_scans_even_if_the_data_folder_holds_the_scans(folder):
    for place in (folder.root, folder.exports / "lab"):
        save_scan(place / "a.png", 0)
    assert list(picture_files(folder, folder.root)) == ["a.png"]
