import shutil

import numpy as np
import pytest
from sklearn.model_selection import LeaveOneGroupOut, cross_val_score
from sklearn.utils.estimator_checks import check_estimator

from swarm_assets.errors import UserError
from swarm_assets.models.raman import blend
from swarm_assets.raman import RamanClassifier, preparing, read_folder
from swarm_assets.raman.confounds import find_confounds
from swarm_assets.raman.datasets import Dataset, dataset_of, register_dataset
from swarm_assets.raman.inventory import take_inventory
from swarm_assets.spectra.simulate import (
    FINGERPRINT_CM1,
    draw_culture,
    write_columns,
    write_library,
)
from swarm_assets.spectra.split import left_out_masks


@pytest.fixture
def source(tmp_path):
    write_library(tmp_path / "library", species=2, cultures=2, count=4)
    return tmp_path / "library"


def load(folder, source, **settings):
    library = preparing.read_library(
        take_inventory(folder, dataset_of(folder, source).changed(**settings))
    )
    preparing.require_trainable(library, source)
    return library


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


def test_a_minus_beside_a_plus_is_a_class(folder, source):
    sheet = source / "samples.csv"
    text = sheet.read_text("utf-8").replace(",simulated A,", ",+,").replace(",simulated B,", ",-,")
    sheet.write_text(text, encoding="utf-8")
    assert load(folder, source).classes == ("+", "-")


def test_a_spectrum_exported_again_into_another_file_is_used_once(folder, source):
    again = 2.5 * draw_culture(0, 0, 4)[1:3].round()
    write_columns(
        source / "simulated A day 2.csv", FINGERPRINT_CM1, np.vstack([draw_culture(0, 1, 4), again])
    )
    library = load(folder, source)
    assert len(library.design) == 16
    assert library.messages()[-1] == (
        "simulated A day 2.csv: 2 spectra: a copy of a spectrum in simulated A day 1.csv."
    )


@pytest.mark.parametrize("by_class", [True, False])
def test_an_axis_that_gives_the_class_away_is_named(folder, source, by_class):
    for kind, letter in enumerate("AB"):
        for day in (0, 1):
            axis = FINGERPRINT_CM1 + (kind if by_class else day) / 2
            path = source / f"simulated {letter} day {day + 1}.csv"
            write_columns(path, axis, draw_culture(kind, day, 4))
    said = " ".join(find_confounds(load(folder, source).usable))
    assert ("axis alone gives the class of 4 of 4 groups" in said) == by_class == bool(said)


def test_one_call_reads_a_folder_and_the_default_model_cross_validates(tmp_path):
    write_library(tmp_path, species=2, count=6, wavenumbers=FINGERPRINT_CM1[::2])
    read = read_folder(tmp_path)
    assert read.intensities.shape == (36, 200) and set(read.groups) == {"day 1", "day 2", "day 3"}
    scores = cross_val_score(
        RamanClassifier(read.wavenumbers),
        read.intensities,
        read.labels,
        groups=read.groups,
        cv=LeaveOneGroupOut(),
        params={"groups": read.groups},
    )
    assert scores.mean() > 0.9


def test_the_default_model_is_a_scikit_learn_estimator():
    results = check_estimator(RamanClassifier(), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 50


@pytest.mark.parametrize(
    ("file", "settings", "shape", "classes"),
    [
        ("label_column.csv", {}, 178, 4),
        ("label_columns_last.csv", {}, 120, 5),
        ("label_columns_last.csv", {"label": "class"}, 120, 2),
        ("no_axis.csv", {"axis": (600, 1800)}, 261, 2),
    ],
)
def test_tables_train_as_their_authors_published_them(
    folder, shared_data, file, settings, shape, classes
):
    library = load(folder, shared_data / "raman/other_labs/as_published" / file, **settings)
    assert (len(library.index), len(library.classes)) == (shape, classes)


@pytest.mark.parametrize(("name", "least"), [("six_species", 0.94), ("other_labs/media", 0.95)])
def test_one_default_suits_real_libraries_with_groups_left_out(folder, shared_data, name, least):
    library = load(folder, shared_data / "raman" / name)
    spectra, design, right = library.spectra, library.design, 0
    for out in left_out_masks(design.labels, design.groups):
        logits = blend.logits(blend.fit(spectra[~out], design[~out]), spectra[out])
        right += np.sum(logits.argmax(axis=1) == design.labels[out])
    assert right / len(library.index) >= least


def test_a_copy_under_another_group_cannot_leak(folder, source):
    shutil.copy(source / "simulated A day 1.csv", source / "z.csv")
    with (source / "samples.csv").open("a", encoding="utf-8") as sheet:
        sheet.write("z.csv,simulated A,day 3\n")
    library = load(folder, source)
    assert len(library.design) == 16
    assert "same spectra as simulated A day 1.csv" in library.rejected["z.csv"]


def test_a_days_standard_corrects_that_days_axis(folder, source):
    axis = np.arange(400.0, 700)
    silicon = 900 / (1 + ((axis - 524.7) / 3) ** 2) + np.random.default_rng(0).normal(size=(1, 300))
    write_columns(source / "si.csv", axis, silicon)
    lines = (source / "samples.csv").read_text(encoding="utf-8").splitlines()
    rows = [f"{lines[0]},standard", *(f"{line},si" for line in lines[1:])]
    (source / "samples.csv").write_text("\n".join(rows), encoding="utf-8")
    library = load(folder, source)
    assert library.preprocessing.wavenumbers[0] == pytest.approx(496, abs=0.2)
    assert not library.rejected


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
    monkeypatch.setattr(preparing, "MAX_SPECTRA", 10)
    with pytest.raises(UserError, match="10 spectra at most"):
        load(folder, source)


def test_a_slip_in_the_settings_names_the_file_and_the_setting(folder, source):
    path = Dataset.path(folder, register_dataset(folder, source).id)
    path.write_text(path.read_text(encoding="utf-8") + "recipe = 'magic'\n", encoding="utf-8")
    with pytest.raises(UserError, match=r"library\.toml: recipe.*blend"):
        Dataset.load(folder, "library")
