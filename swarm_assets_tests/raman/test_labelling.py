from pathlib import Path

import polars as pl
import pytest

from swarm_assets.errors import UserError
from swarm_assets.raman.datasets import Dataset
from swarm_assets.raman.labelling import label_spectra

LABELS = list("aaaabbbb")
PATIENTS, REPLICATES = list("11223344"), list("12121212")


def labelled(files=None, settings=(), **columns):
    files = pl.Series(files or [f"{number}.txt" for number in range(8)])
    dataset = Dataset(id="set", source=Path(), **dict(settings))
    return label_spectra(files, pl.DataFrame(columns), dataset)


@pytest.mark.parametrize(
    ("columns", "chosen"),
    [
        ({"replicate": REPLICATES, "patient": PATIENTS}, "patient"),
        ({"group": REPLICATES, "subject_id": PATIENTS}, "subject_id"),
        ({"group": LABELS, "mouse_no": PATIENTS}, "mouse_no"),
        ({"day": REPLICATES, "culture": PATIENTS}, "culture"),
        ({"replicate": REPLICATES, "day": PATIENTS}, "day"),
        ({"replicate": REPLICATES, "sample": PATIENTS}, "sample"),
        ({"replicate": REPLICATES, "patient": LABELS}, "patient"),
        ({"replicate": REPLICATES, "strain": LABELS}, "replicate"),
        ({"replicate": REPLICATES, "patient_age": PATIENTS}, "replicate"),
        ({"group": list("11221122"), "patient": PATIENTS}, "group"),
    ],
)
def test_the_group_never_divides_a_patient_or_a_culture(columns, chosen):
    found = labelled(label=LABELS, **columns)
    assert found.group_source == f"the column “{chosen}”"
    assert found.rows["group"].to_list() == columns[chosen]


def test_a_group_that_is_asked_for_may_not_divide_a_patient_either():
    with pytest.raises(UserError, match="one patient on both sides"):
        labelled(settings={"group": "Run"}, label=LABELS, patient=PATIENTS, run=REPLICATES)


@pytest.mark.parametrize(
    ("layout", "groups"),
    [
        ("{label}/x{patient}/{replicate}.txt", "x{}"),
        ("day {patient}/{label}/{replicate}.txt", "day {}"),
        ("2024-05-0{patient}/{label}/{replicate}.txt", "2024-05-0{}"),
        ("{label}/patient{patient}_rep{replicate}.txt", "patient {}"),
        ("{label}/rep{replicate}/Donor {patient}.txt", "Donor {}"),
        ("train/{label}/x{patient}/{replicate}.txt", "x{}"),
        ("{label}/{patient}-{replicate}.txt", ""),
    ],
)
def test_folders_and_names_give_labels_and_groups(layout, groups):
    rows = zip(LABELS, PATIENTS, REPLICATES, strict=True)
    found = labelled([layout.format(label=a, patient=p, replicate=r) for a, p, r in rows]).rows
    assert found["label"].to_list() == LABELS
    assert found["group"].to_list() == [groups.format(patient) for patient in PATIENTS]


def test_days_of_the_week_are_no_classes():
    assert not labelled(["monday/1.txt", "Tuesday/1.txt"]).label_source


def test_groups_are_never_taken_for_missing_labels():
    assert not labelled(group=[f"day {number}" for number in REPLICATES]).label_source


def test_marks_for_an_empty_cell_make_no_class_and_pool_no_samples():
    rows = labelled(label=["LB", "NA", "#N/A", "-"] * 2, sample=["NA", "n/a", "-", "s1"] * 2).rows
    assert rows["label"].to_list() == ["LB", "NA", "", ""] * 2
    assert rows["sample"].to_list() == ["", "", "", "s1"] * 2


@pytest.mark.parametrize(
    "moment", ["2024-10-1{} 09:3{}:00", "2024-10-1{}T09:3{}Z", "10/1{}/24 9:3{} AM", "4557{}.3{}"]
)
def test_a_day_is_one_group_whatever_the_time(moment):
    dates = [moment.format(day, minute) for minute, day in enumerate(REPLICATES)]
    groups = labelled(label=LABELS, date=dates).rows["group"].to_list()
    assert groups == groups[:2] * 4 and groups[0] != groups[1]
