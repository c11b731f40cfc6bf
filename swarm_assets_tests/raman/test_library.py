import shutil

import numpy as np
import pytest

from swarm_assets.errors import UserError
from swarm_assets.raman import library as libraries
from swarm_assets.raman.datasets import load_dataset, register_dataset, settings_path
from swarm_assets.raman.inventory import take_inventory
from swarm_assets.spectra.simulate import (
    FINGERPRINT_CM1,
    draw_culture,
    write_columns,
    write_library,
)


@pytest.fixture
def source(tmp_path):
    write_library(tmp_path / "library", species=2, cultures=2, count=4)
    return tmp_path / "library"


def load(folder, source):
    return libraries.load_library(folder, register_dataset(folder, source))


def test_a_sheet_as_people_type_it_gives_the_clean_design(folder, source):
    clean = load(folder, source).design
    (source / "samples.csv").write_text(
        "Our strains;;\n\nFile name;Species;Group\nsimulated a day 1;simulated A;Day 1\n"
        "simulated A day 2.csv;Simulated a ;day 2\n;;\nsimulated B day 1;simulated B;day1\n"
        "SIMULATED B DAY 2;simulated B;day 2\nlost.csv;simulated B;day 3\n",
        encoding="utf-8-sig",
    )
    typed = load(folder, source)
    assert (typed.design.labels == clean.labels).all() and (
        typed.design.groups == clean.groups
    ).all()
    assert "lost.csv" in typed.notes[0]


def test_subfolders_give_labels_and_groups(folder, tmp_path):
    write_columns(
        tmp_path / "set" / "E. coli" / "Monday" / "1.csv", FINGERPRINT_CM1, draw_culture(0, 0, 1)
    )
    (member,) = take_inventory(folder, register_dataset(folder, tmp_path / "set")).members
    assert (member.label, member.group, member.sample) == (
        "E. coli",
        "Monday",
        "E. coli/Monday/1.csv",
    )


def test_a_copy_under_another_group_cannot_leak(folder, source):
    shutil.copy(source / "simulated A day 1.csv", source / "z.csv")
    with (source / "samples.csv").open("a", encoding="utf-8") as sheet:
        sheet.write("z.csv,simulated A,day 3\n")
    library = load(folder, source)
    assert len(library.design) == 16
    assert "same spectra as simulated A day 1.csv" in library.roster.rejected["z.csv"]


def test_a_days_standard_corrects_that_days_axis(folder, source):
    axis = np.arange(400.0, 700)
    silicon = 900 / (1 + ((axis - 524.7) / 3) ** 2) + np.random.default_rng(0).normal(size=(1, 300))
    write_columns(source / "si.csv", axis, silicon)
    lines = (source / "samples.csv").read_text(encoding="utf-8").splitlines()
    rows = [f"{lines[0]},standard", *(f"{line},si" for line in lines[1:])]
    (source / "samples.csv").write_text("\n".join(rows), encoding="utf-8")
    library = load(folder, source)
    assert library.preprocessing.wavenumbers[0] == pytest.approx(496, abs=0.2)
    assert not library.notes


@pytest.mark.parametrize(
    ("sheet", "cause"),
    [
        ("file,note\nsimulated A day 1,x\n", "no spectrum has a label"),
        ("file,label\nsimulated A day 1,A\nsimulated A day 2,A\n", "2 to 200 classes"),
        ("file,label,group\nsimulated A day 1,A,1\nsimulated B day 1,B,\n", "these have none"),
        ("file,label\nsimulated A day 1,A\nsimulated A day 1,B\n", "row 3"),
    ],
)
def test_a_faulty_sheet_is_explained(folder, source, sheet, cause):
    (source / "samples.csv").write_text(sheet, encoding="utf-8")
    with pytest.raises(UserError, match=cause):
        load(folder, source)


def test_too_many_spectra_are_refused(folder, source, monkeypatch):
    monkeypatch.setattr(libraries, "MAX_SPECTRA", 10)
    with pytest.raises(UserError, match="10 spectra at most"):
        load(folder, source)


def test_a_slip_in_the_settings_names_the_file_and_the_setting(folder, source):
    path = settings_path(folder, register_dataset(folder, source).id)
    path.write_text(path.read_text(encoding="utf-8") + "recipe = 'magic'\n", encoding="utf-8")
    with pytest.raises(UserError, match=r"library\.toml: recipe.*blend"):
        load_dataset(folder, "library")
