"""Comparing, reporting and exporting dishes of several colonies."""

import csv
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
import roifile
from scipy import stats

from swarm_assets.compare.comparison import compare
from swarm_assets.compare.request import Request
from swarm_assets.compare.study import load_study
from swarm_assets.compare.table import comparison_rows
from swarm_assets.measuring.experiments import load_experiment
from swarm_assets.measuring.samples import update_samples
from swarm_assets.plates.simulate import Growth, draw_plate
from swarm_assets.store.database import select
from swarm_assets.store.folder import DataFolder
from swarm_assets_tests.measuring.test_layout import LOOK, draw_colonies, plates_of, save
from swarm_assets_tests.scanned import OPTIONS

# WT on the left and the mutant on the right. Dishes differ far more than strains do.
RADII_CM = np.array([[0.8, 0.7], [1.1, 0.95], [1.4, 1.3], [1.6, 1.4]])


def write_sheet(folder, days):
    rows = [
        f"{dish}.bmp,{colony},{strain},{day}\n"
        for dish, day in enumerate(days)
        for colony, strain in ((1, "WT"), (2, "mutant"))
    ]
    sheet = folder.scans / "spots" / "samples.csv"
    sheet.write_text("file,colony,strain,day\n" + "".join(rows), encoding="utf-8")


@pytest.fixture(scope="module")
def spots(swarm, tmp_path_factory):
    folder = DataFolder(tmp_path_factory.mktemp("spots") / "data")
    for dish in range(4):
        scan = draw_plate(Growth(edges_cm=(), spot_radius_cm=0), LOOK, seed=dish)
        source = save(folder.scans / "spots" / f"{dish}.bmp", scan.image)
    swarm(folder, "measure", source, *OPTIONS)
    for stored, (left, right) in zip(plates_of(folder, "spots"), RADII_CM, strict=True):
        draw_colonies(folder, stored, [(-2, 0, left), (2, 0, right)])
    write_sheet(folder, ["mon"] * 4)
    swarm(folder, "compare", "--by", "strain", "--measure", "diameter")
    swarm(folder, "export", "--format", "csv", "--format", "masks", "--format", "rois")
    return folder


def test_colonies_are_compared_within_their_dishes(spots):
    (row,) = select(spots, "comparisons")
    assert (row["unit"], row["n_a"], row["df"]) == ("dish", 4, 3)
    assert row["difference"] == pytest.approx(2 * np.diff(RADII_CM).mean(), rel=0.03)
    assert row["p"] == pytest.approx(stats.ttest_rel(*RADII_CM.T).pvalue, rel=0.2)
    figure = ElementTree.parse(spots.reports / "spots" / "figures" / "by-strain.svg")
    dots = {
        (d.get("data-plate"), d.get("data-colony")) for d in figure.findall(".//*[@data-plate]")
    }
    assert dots == {(f"spots/{dish}.bmp#0.1", colony) for dish in range(4) for colony in "12"}
    report = (spots.reports / "spots" / "report.html").read_text("utf-8")
    assert "2 colonies" in report
    assert "The unit of analysis was the dish, in a single repeat." in report


def test_with_two_days_the_day_is_the_unit_and_its_dishes_give_its_interval(spots):
    write_sheet(spots, ["mon", "mon", "tue", "tue"])
    update_samples(spots, load_experiment(spots, "spots"))
    made = compare(load_study(spots, ["spots"]), Request("strain", measures=("diameter",)))
    (row,), ((contrast,),) = comparison_rows(made, "spots"), made.contrasts.values()
    assert (row["unit"], row["df"]) == ("day", 1)
    own = [(effect.value, effect.df) for effect in contrast.each_repeat.values()]
    assert np.array(own) == pytest.approx(np.array([(-0.25, 1), (-0.3, 1)]), abs=0.01)


def test_exports_give_each_colony_its_conditions_and_its_shape(spots):
    place = spots.root / "exports"

    def conditions(table):
        with (place / "spots-csv" / f"{table}.csv").open(encoding="utf-8") as file:
            return [(row["strain"], row["day"]) for row in csv.DictReader(file)]

    assert conditions("plates") == [("", "mon")] * 4
    assert conditions("colonies") == [("WT", "mon"), ("mutant", "mon")] * 4
    areas_px = np.pi * (RADII_CM[3] * LOOK.dpi / 2.54) ** 2
    growth, numbers = (
        cv2.imread(str(place / "spots-masks" / f"3.bmp {part}.png"), cv2.IMREAD_UNCHANGED)
        for part in ("colony", "numbers")
    )
    assert np.count_nonzero(growth) == pytest.approx(areas_px.sum(), rel=0.03)
    assert np.bincount(numbers.ravel())[1:] == pytest.approx(areas_px, rel=0.03)
    rois = {roi.name: roi for roi in roifile.roiread(place / "spots-rois" / "3.bmp RoiSet.zip")}
    assert cv2.contourArea(rois["colony 2"].coordinates()) == pytest.approx(areas_px[1], rel=0.03)
