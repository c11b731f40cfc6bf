"""`swarm samples`, `compare`, `report` and `export`, on the worked example in the docs."""

import contextlib
import csv
import hashlib
import io
import re
import runpy
import shlex
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import cv2
import numpy as np
import openpyxl
import pyarrow.parquet
import pytest
import roifile

from swarm_assets.measuring.corrections import Corrections
from swarm_assets.measuring.experiments import load_experiment, register_experiment
from swarm_assets.measuring.stages import list_plates
from swarm_assets.plates.correction import Correction
from swarm_assets.report.page import compose_report, report_path
from swarm_assets.store.database import select
from swarm_assets.store.folder import DataFolder
from swarm_assets_tests.compare.studies import multiply
from swarm_assets_tests.review.browser import CHROMIUM, chromium
from swarm_assets_tests.scanned import OPTIONS, query, save_scans

EXAMPLE = Path(__file__).parents[2] / "docs" / "compare.md"
MARKUP = "<img src=x onerror=alert(1)>'); DROP TABLE plates; --"
FORMULA = "=1+1"


def blocks(language):
    walkthrough = EXAMPLE.read_text("utf-8").split("\n## ")[0]
    return re.findall(rf"```{language}\n(.*?)```", walkthrough, re.DOTALL)


@pytest.fixture(scope="module")
def example(swarm, tmp_path_factory):
    """The data folder and the output, after following the page."""
    home = tmp_path_factory.mktemp("example")
    folder = DataFolder(home / "data")
    with contextlib.chdir(home):
        draw, *commands = "".join(blocks("sh")).splitlines()
        runpy.run_path(str(EXAMPLE.parent / draw.removeprefix("python ")))
        return folder, "".join(swarm(folder, *shlex.split(line)[1:]).output for line in commands)


def write_sheet(folder, *strains, heading="strain", experiment="lab"):
    with (folder.scans / experiment / "samples.csv").open(
        "w", encoding="utf-8", newline=""
    ) as file:
        rows = [(f"plate {number}", strain) for number, strain in enumerate(strains)]
        csv.writer(file).writerows([("file", heading), *rows])


def test_worked_example_recovers_what_was_drawn(example):
    folder, output = example
    (tests,) = blocks("text")
    assert "strain: mutant (18), WT (18)" in output
    assert "copper: 0 mM (12), 20 mM (12), 40 mM (12)" in output
    assert "day: 2024-10-14 (12), 2024-10-15 (12), 2024-10-16 (12)" in output
    # Other processors round the last figure differently, so only the words must be the same.
    assert re.sub(r"[\d.−\s]", "", tests) in re.sub(r"[\d.−\s]", "", output)
    assert "The unit is the biological repeat, from the column day." in output
    rows = select(folder, "comparisons", kind="trend", measure="max_ring_width_cm")
    mutant, wild_type = sorted(rows, key=lambda row: row["difference"])
    assert mutant["stratum"] == "mutant"
    assert mutant["difference"] == pytest.approx(-0.005, abs=0.001)
    assert mutant["p_adjusted"] < 0.05 < wild_type["p_adjusted"]
    assert (mutant["n_a"], mutant["biological_n_a"]) == (6, 3)
    figure = ElementTree.parse(folder.reports / "dose/figures/by-copper-within-strain.svg")
    assert len(figure.findall(".//{*}title")) == 2 * 36
    assert len(figure.findall(".//{*}image")) == 6
    assert (folder.root / "exports" / "dose-supplement.zip").exists()


@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on the PATH")
def test_mailed_report_needs_no_other_file_and_saves_its_figures(example, tmp_path):
    mailed = Path(shutil.copy(report_path(example[0], "dose"), tmp_path))
    with chromium() as browser:
        page, asked, errors = browser.new_page(), [], []
        page.on("request", lambda request: asked.append(request.url))
        page.on("console", lambda message: errors.append(message.text))
        page.goto(mailed.as_uri())
        widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
        with page.expect_download() as download:
            page.get_by_text("Save as SVG").first.click()
        saved = ElementTree.parse(download.value.path())
    assert [url for url in asked if not url.startswith(("data:", "blob:"))] == [mailed.as_uri()]
    assert not errors
    assert widths == [960] * 36
    assert len(saved.findall(".//{*}image")) == 6


def test_report_of_a_thousand_plates_can_be_mailed(measured):
    multiply(measured, 250)
    report = compose_report(measured, load_experiment(measured, "lab"))
    figure, *_ = report.figures.values()
    assert figure.count(b"<title>") == 2 * 1000
    assert report.page.count("<img") == 1000
    assert len(report.page.encode()) < 12e6


def test_only_figures_that_changed_are_drawn(swarm, measured):
    write_sheet(measured, "a", "a", "b", "b")
    swarm(measured, "compare", "--by", "strain")
    script = (
        "import sys; from swarm_assets.cli import main;"
        "main(['report', '--workers', '0', '--data', sys.argv[1]], standalone_mode=False);"
        "print({'matplotlib', 'scipy.stats', 'statsmodels', 'openpyxl'} & set(sys.modules))"
    )
    output = subprocess.check_output([sys.executable, "-c", script, measured.root], text=True)
    assert output.endswith("set()\n")
    figure = measured.reports / "lab" / "figures" / "by-strain.svg"
    figure.write_text("edited in Inkscape")
    write_sheet(measured, "a", "a", "c", "c")
    swarm(measured, "report")
    assert ">c</text>" in figure.read_text("utf-8")
    assert figure.with_stem("by-strain (kept)").read_text() == "edited in Inkscape"


def test_a_comparison_is_written_as_a_figure_a_workbook_and_a_long_table(swarm, measured, tmp_path):
    write_sheet(measured, "WT", "WT", FORMULA, FORMULA)
    files = {kind: tmp_path / f"out.{kind}" for kind in ("pdf", "png", "xlsx", "csv")}
    outputs = [word for path in files.values() for word in ("--output", path)]
    options = ["--by", "strain", "--measure", "colony_area", "--percent-of-control"]
    assert "Colony area (% of control)" in swarm(measured, "compare", *options, *outputs).output
    drawn = np.array([2.4, 2.5, 2.6, 2.7]) ** 2
    rows = list(csv.DictReader(files["csv"].read_text("utf-8-sig").splitlines()))
    percent = [float(row["percent_of_control"]) for row in rows]
    assert percent == pytest.approx(100 * drawn / drawn[:2].mean(), rel=0.01)
    assert [row["strain"] for row in rows] == ["WT", "WT", "'=1+1", "'=1+1"]
    book = openpyxl.load_workbook(files["xlsx"])
    assert (book["values"]["H5"].value, book["values"]["H5"].data_type) == (FORMULA, "s")
    assert book["tests"].max_row == 2
    assert cv2.imread(str(files["png"])).shape[1] == pytest.approx(300 * 180 / 25.4, abs=1)
    assert b"/FontFile2" in files["pdf"].read_bytes()


def test_starter_sheet_is_filled_in_and_editing_it_segments_nothing(swarm, measured):
    sheet = measured.scans / "lab" / "samples.csv"
    swarm(measured, "samples", "--write")
    header, *files = (row.rstrip(",") for row in sheet.read_text("utf-8-sig").splitlines())
    assert (header, files[0], len(files)) == ("file,strain,condition,day", "plate 0.png", 4)
    filled = f"{header}\n{files[0]},a\n{files[1]},b\n{files[2]},b\nplate 9,b\n"
    sheet.write_text(filled, encoding="utf-8")
    assert "left as it is" in swarm(measured, "samples", "--write", exit_code=1).output
    assert sheet.read_text("utf-8") == filled
    assert "(0 computed now)" in swarm(measured, "measure", "lab").output
    assert query(measured, "SELECT strain FROM samples ORDER BY file") == [
        ("a",),
        ("b",),
        ("b",),
        (None,),
    ]
    report = report_path(measured, "lab").read_text("utf-8")
    assert "Rows that match no plate (1): samples.csv, row 5 (plate 9)" in report
    assert "Plates with no row (1): plate 3.png" in report


def test_saved_comparison_follows_the_sheet_and_outlives_a_lost_folder(swarm, measured):
    write_sheet(measured, "a", "a", "b", "b")
    (row,) = csv.DictReader(
        io.StringIO(
            swarm(measured, "compare", "--by", "Strain", "--measure", "colony_area", "--csv").stdout
        )
    )
    drawn_cm2 = np.pi * np.array([2.4, 2.5, 2.6, 2.7]) ** 2
    assert float(row["difference"]) == pytest.approx(drawn_cm2 @ [-0.5, -0.5, 0.5, 0.5], rel=0.03)
    write_sheet(measured, "b", "b", "a", "a")
    swarm(measured, "measure", "lab")
    reversed_difference = [(pytest.approx(-float(row["difference"])),)]
    assert query(measured, "SELECT difference FROM comparisons") == reversed_difference

    (measured.scans / "lab").rename(measured.root / "away")
    assert "b − a" in swarm(measured, "compare").output
    assert query(measured, "SELECT difference FROM comparisons") == reversed_difference
    (measured.root / "away").rename(measured.scans / "lab")

    write_sheet(measured, "b", "b", "a", "a", heading="genotype")
    swarm(measured, "measure", "lab")
    assert not query(measured, "FROM comparisons")
    assert "by strain was not made" in report_path(measured, "lab").read_text("utf-8")
    assert "strain" not in select(measured, "samples")[0]


def test_experiments_share_the_samples_table_and_are_compared_in_one_unit(swarm, measured):
    write_sheet(measured, "0", "0", "0.1 mM", "0.1 mM", heading="dose")
    save_scans(measured.scans / "again", 2)
    for scan in sorted((measured.scans / "again").iterdir()):
        cv2.imwrite(str(scan), cv2.imread(str(scan))[::-1])
    shutil.copy(measured.scans / "lab" / "plate 2.png", measured.scans / "again")
    write_sheet(measured, "0", "100 µM", "100 µM", heading="dose", experiment="again")
    swarm(measured, "measure", measured.scans / "again", *OPTIONS)
    output = swarm(measured, "compare", "lab", "again", "--by", "dose", "--csv").stdout
    row = next(csv.DictReader(io.StringIO(output)))
    assert (row["group_b"], row["n_b"], row["biological_n_b"]) == ("0.1 mM", "3", "2")
    assert row["left_out"] == "again/plate 2.png (Copy of a scan in another experiment)"
    write_sheet(measured, "0", "100", "100", heading="Dose (µM)", experiment="again")
    assert swarm(measured, "compare", "lab", "again", "--by", "dose", "--csv").stdout == output
    write_sheet(measured, "0", "100 µM", "0", heading="dose", experiment="again")
    output = swarm(measured, "compare", "lab", "again", "--by", "dose", exit_code=1).output
    assert "lab/plate 2.png and again/plate 2.png are one picture" in output
    write_sheet(measured, "none", "high", heading="dose", experiment="again")
    swarm(measured, "samples", "again")
    assert "dose: 0 mM (2), 0.1 mM (2)" in swarm(measured, "samples", "lab").output


@pytest.fixture(scope="module")
def exported(swarm, undisturbed, tmp_path_factory):
    """Four plates with awkward conditions, the last excluded, exported in every format."""
    folder = DataFolder(
        shutil.copytree(undisturbed.root, tmp_path_factory.mktemp("export") / "it's")
    )
    write_sheet(folder, FORMULA, MARKUP, "{=2+2}", FORMULA, heading="Status")
    last = list_plates(folder, load_experiment(folder, "lab"))[-1]
    Corrections(folder).save(last.correction_key, Correction(excluded="mould"), label=last.file)
    swarm(folder, "export", "--format", "all")
    return folder


def test_exported_tables_hold_the_same_numbers_and_text_stays_text(exported):
    place, typed = exported.root / "exports", [FORMULA, MARKUP, "{=2+2}", FORMULA]
    areas = [
        area for (area,) in query(exported, "SELECT colony_area_cm2 FROM plates ORDER BY file")
    ]
    parquet = pyarrow.parquet.read_table(place / "lab-parquet" / "plates.parquet").to_pydict()
    assert (parquet["colony_area_cm2"], parquet["sample_status"]) == (areas, typed)
    assert parquet["excluded"] == [None, None, None, "mould"]
    with (place / "lab-csv" / "plates.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert [float(row["colony_area_cm2"]) for row in rows] == areas
    assert [row["sample_status"] for row in rows] == ["'=1+1", *typed[1:3], "'=1+1"]
    with (place / "lab-csv" / "columns.csv").open(encoding="utf-8") as file:
        defined = [row["column"] for row in csv.DictReader(file) if row["table"] == "plates"]
    assert sorted(defined) == sorted(rows[0])
    page = openpyxl.load_workbook(place / "lab.xlsx")["plates"]
    columns = {column[0].value: column[1:] for column in page.iter_cols()}
    assert [cell.value for cell in columns["colony_area_cm2"]] == pytest.approx(areas)
    assert [(c.value, c.data_type) for c in columns["sample_status"]] == [(t, "s") for t in typed]
    report = report_path(exported, "lab").read_text("utf-8")
    assert "&lt;img src=x" in report
    assert "<img src=x" not in report


def test_masks_and_rois_lie_on_the_colony_as_it_was_drawn(exported):
    place, scan = exported.root / "exports", cv2.imread(str(exported.scans / "lab" / "plate 0.png"))
    (plate,) = select(exported, "plates", file="plate 0.png")
    centre_px, px_per_cm = (plate["inoculum_x_px"], plate["inoculum_y_px"]), 130 / 2.54
    mask = cv2.imread(str(place / "lab-masks" / "plate 0.png colony.png"), cv2.IMREAD_UNCHANGED)
    assert mask.shape == scan.shape[:2]
    assert np.count_nonzero(mask) == pytest.approx(np.pi * (2.4 * px_per_cm) ** 2, rel=0.03)
    assert np.count_nonzero(mask) == pytest.approx(plate["colony_area_px"], rel=0.003)
    rois = {r.name: r for r in roifile.roiread(place / "lab-rois" / "plate 0.png RoiSet.zip")}
    outline_px = rois["colony"].coordinates()
    assert cv2.contourArea(outline_px) == pytest.approx(plate["colony_area_px"], rel=0.003)
    middle_px = np.argwhere(mask).mean(axis=0)[::-1]
    assert middle_px == pytest.approx(centre_px, abs=1)
    assert (outline_px.min(axis=0) + outline_px.max(axis=0)) / 2 == pytest.approx(
        middle_px + 0.5, abs=0.5
    )
    radii_px = np.hypot(*(rois["boundary_2"].coordinates() - centre_px).T)
    assert radii_px.mean() == pytest.approx(1.7 * px_per_cm, rel=0.02)


def test_archive_and_scans_give_the_results_again(swarm, exported, tmp_path):
    with zipfile.ZipFile(exported.root / "exports" / "lab-supplement.zip") as archive:
        archive.extractall(tmp_path)
        assert not any(str(exported.root).encode() in archive.read(n) for n in archive.namelist())
    hashes = (tmp_path / "inputs.sha256").read_text("utf-8").splitlines()
    assert len(hashes) == 4
    for digest, name in (line.split("  ") for line in hashes):
        scan = Path(shutil.copy(exported.scans / "lab" / name, tmp_path / "scans" / "lab"))
        assert hashlib.sha256(scan.read_bytes()).hexdigest() == digest
    again = DataFolder(tmp_path)
    swarm(again, "measure", tmp_path / "scans" / "lab")
    swarm(again, "export", "--format", "csv")
    for table in ("plates.csv", "rings.csv"):
        made = (tmp_path / "exports" / "lab-csv" / table).read_bytes()
        assert made == (tmp_path / "tables" / table).read_bytes()


@pytest.mark.parametrize("source", ["data/scans/lab", "data/photos", "photos", "."])
def test_nothing_is_written_among_the_scans_wherever_they_lie(swarm, folder, tmp_path, source):
    register_experiment(folder, tmp_path / source)
    for command in (["export"], ["compare", "--by", "strain"]):
        output = tmp_path / source / "samples.csv"
        assert "among the scans" in swarm(folder, *command, "--output", output, exit_code=1).output
