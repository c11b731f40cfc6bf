import csv
import io
import math
import os
import re
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from swarm_assets.defs.resources import Workers
from swarm_assets.defs.running import metadata_of, run_job
from swarm_assets.errors import UserError
from swarm_assets.measuring.corrections import Corrections
from swarm_assets.measuring.experiments import experiment_ids, load_experiment
from swarm_assets.measuring.segmenters import BUILT_IN_DEFAULT
from swarm_assets.measuring.stages import list_plates
from swarm_assets.plates.correction import Correction
from swarm_assets.plates.flatten import cut_plate
from swarm_assets.plates.read import read_scan
from swarm_assets.plates.simulate import Growth, draw_bed
from swarm_assets.store.folder import DataFolder
from swarm_assets_tests.scanned import LOOK, OPTIONS, drawn, query, save_scan, start, tables

STAGES = ("polar_images", "predicted_masks", "plate_features")


def run(folder):
    return run_job(folder, "measure", partition="lab", workers=Workers(count=0))


def computed(result):
    return [metadata_of(result, stage)["computed"] for stage in STAGES]


def checks(result):
    return {check.check_name: check.passed for check in result.get_asset_check_evaluations()}


@pytest.mark.parametrize("model", [BUILT_IN_DEFAULT, "classical"])
def test_the_tables_hold_the_sizes_that_were_drawn(measured, swarm, model):
    swarm(measured, "measure", "lab", "--model", model)
    columns = "colony_area_cm2, ring_count, status, scale_source, overlay, plate_id"
    rows = query(measured, f"SELECT {columns} FROM plates ORDER BY file")
    assert len(rows) == 4
    for number, (area_cm2, rings, status, source, overlay, plate_id) in enumerate(rows):
        radius_cm = 2.4 + 0.1 * number
        assert area_cm2 == pytest.approx(math.pi * radius_cm**2, rel=0.02)
        assert (rings, status, source) == (3, "ok", "dish_mm")
        assert read_scan(measured.root / overlay, 0).shape[1] > 1000
        widths = "SELECT mean_width_cm FROM rings WHERE plate_id = ? ORDER BY ring"
        assert np.ravel(query(measured, widths, plate_id)) == pytest.approx(
            drawn(number).truth.ring_widths_cm, abs=0.02
        )
        edge = "SELECT count(*), avg(radius_cm) FROM traces WHERE plate_id = ? AND trace = ?"
        assert query(measured, edge, plate_id, "colony_edge") == [
            (360, pytest.approx(radius_cm, rel=0.02))
        ]


def test_every_column_has_a_comment(undisturbed):
    bare = "FROM duckdb_columns() WHERE NOT internal AND coalesce(comment, '') = ''"
    assert query(undisturbed, f"SELECT table_name, column_name {bare}") == []


def test_plates_without_conditions_survive_the_join_to_samples(undisturbed):
    join = "s.plate_id = c.plate_id AND coalesce(s.colony, c.colony) = c.colony"
    assert query(undisturbed, f"SELECT count(*) FROM colonies c JOIN samples s ON {join}") == [(4,)]


def test_a_new_scan_and_its_conditions_take_one_copy_of_the_database(measured, swarm, monkeypatch):
    copies, copy = [], shutil.copyfile
    monkeypatch.setattr(shutil, "copyfile", lambda *paths: copies.append(copy(*paths)))
    save_scan(measured.scans / "lab" / "plate 4.png", 4)
    swarm(measured, "measure", "lab", "--pattern", "plate {number}")
    assert query(measured, "SELECT count(*), max(number) FROM samples") == [(5, 4)]
    assert len(copies) == 1


def test_only_what_changed_is_computed(measured):
    source, before = measured.scans / "lab", tables(measured)
    written = measured.database.stat().st_mtime_ns
    result = run(measured)
    assert computed(result) == [0, 0, 0]
    assert all(checks(result).values())
    assert measured.database.stat().st_mtime_ns == written

    save_scan(source / "new.png", 4)
    assert computed(run(measured)) == [1, 1, 1]
    assert query(measured, "SELECT count(*) FROM plates") == [(5,)]

    (source / "new.png").rename(source / "renamed.png")
    save_scan(source / "plate 0.png", 5)
    assert computed(run(measured)) == [1, 1, 1]
    front = "SELECT mean_radius_cm FROM rings WHERE ring = 3 AND plate_id LIKE '%plate 0.png%'"
    assert query(measured, front) == [(pytest.approx(2.9, rel=0.01),)]

    (source / "renamed.png").unlink()
    save_scan(source / "plate 0.png", 0, compress_level=1)
    assert computed(run(measured)) == [0, 0, 0]
    assert tables(measured) == before
    assert len(list((measured.reports / "lab" / "overlays").iterdir())) == 4


def test_bad_files_are_listed_and_the_rest_are_measured(measured, swarm):
    source = measured.scans / "lab"
    whole = (source / "plate 1.png").read_bytes()
    (source / "cut.png").write_bytes(whole[: len(whole) // 2])
    (source / "empty.TIF").touch()
    Image.new("RGB", (500, 400), "white").save(source / "blank.jpg")
    for litter in ("Thumbs.db", ".DS_Store", "._plate 1.png", "notes.txt"):
        (source / litter).write_text("not a picture")
    awkward = "día 2/it's v1.2 (copy).PNG"
    (source / awkward).parent.mkdir()
    (source / "plate 1.png").rename(source / awkward)

    output = swarm(measured, "measure", source).output
    reasons = dict(query(measured, "SELECT file, reason FROM rejected_files"))
    assert reasons.keys() == {"cut.png", "empty.TIF", "blank.jpg"}
    assert "ends early" in reasons["cut.png"]
    assert "no dish" in reasons["blank.jpg"]
    assert all(f"{file}: {reason}" in output for file, reason in reasons.items())
    assert "4 plates measured" in output and "(0 computed now)" in output
    assert query(measured, "SELECT count(*) FROM plates WHERE file = ?", awkward) == [(1,)]
    assert not checks(run(measured))["no_rejected_files"]


def test_no_plate_at_all_is_an_error(folder, swarm, tmp_path):
    assert "cannot be read" in swarm(folder, "measure", tmp_path / "typo", exit_code=1).output
    assert experiment_ids(folder) == []
    (folder.scans / "bad").mkdir()
    (folder.scans / "bad" / "a.jpg").write_text("not a picture")
    assert "a.jpg" in swarm(folder, "measure", folder.scans / "bad", exit_code=1).output


def test_scale_is_never_guessed_and_adding_it_segments_nothing(folder, swarm, tmp_path):
    source = tmp_path / "elsewhere"
    save_scan(source / "false.png", 0, dpi=(300, 300))
    save_scan(source / "true.png", 0, dpi=(LOOK.dpi, LOOK.dpi))
    scales = "SELECT scale_source, colony_area_cm2, coverage > 0 FROM plates ORDER BY file"
    area_cm2 = pytest.approx(math.pi * 2.4**2, rel=0.03)

    assert "--dish-mm" in swarm(folder, "measure", source).output
    by_tag = [(None, None, True), ("file_tag", area_cm2, True)]
    assert query(folder, scales) == by_tag

    refusal = swarm(folder, "measure", source, "--dish-mm", "100", exit_code=1).output
    assert "100 mm" in refusal and "130 dpi" in refusal
    assert query(folder, scales) == by_tag

    assert "are 45 mm across" in swarm(folder, "measure", source, "--dpi", "260").output
    assert "(0 computed now)" in swarm(folder, "measure", source, "--dpi", "130").output
    assert query(folder, scales) == [("dpi", area_cm2, True)] * 2
    assert query(folder, "SELECT DISTINCT model FROM plates") == [
        (load_experiment(folder, "elsewhere").model,)
    ]


def test_a_bed_gives_its_dishes_in_reading_order(folder, swarm):
    radii_cm = (1.2, 2.0, 2.8)
    bed = draw_bed([Growth(edges_cm=(radius,)) for radius in radii_cm], LOOK)
    (folder.scans / "bed").mkdir()
    Image.fromarray(bed.image).save(folder.scans / "bed" / "bed.tif")
    swarm(folder, "measure", folder.scans / "bed", *OPTIONS)
    assert query(folder, "SELECT position, mean_radius_cm FROM plates ORDER BY 1") == [
        (position, pytest.approx(radius, rel=0.03)) for position, radius in enumerate(radii_cm, 1)
    ]


def test_corrections_override_the_machine_and_follow_a_renamed_scan(measured):
    first, second, third, _ = list_plates(measured, load_experiment(measured, "lab"))
    plate, store = first.plate(), Corrections(measured)
    moved = replace(plate.inoculum, x_px=plate.inoculum.x_px + 3)
    store.save(first.correction_key, Correction(inoculum=moved), label="")
    covered = Correction().with_colony(second.plate(), second.plate().agar)
    store.save(second.correction_key, covered, label="")
    store.save(third.correction_key, Correction(excluded="cracked agar"), label="")
    (measured.scans / "lab" / "plate 1.png").rename(measured.scans / "lab" / "plate 1b.png")

    assert computed(run(measured)) == [0, 1, 3]
    columns = "inoculum_x_px, coverage, corrected, excluded, status"
    rows = query(measured, f"SELECT {columns} FROM plates ORDER BY file")
    assert rows[0][0] == pytest.approx(moved.x_px)
    assert rows[1][1] == pytest.approx(1, abs=0.01)
    assert [row[2] for row in rows] == [True, True, False, False]
    assert rows[2][3:] == ("cracked agar", "review")


def test_sql_prints_csv_and_cannot_write(undisturbed, swarm):
    output = swarm(undisturbed, "sql", "select file, hours from plates order by 1", "--csv").output
    assert list(csv.reader(io.StringIO(output)))[:2] == [["file", "hours"], ["plate 0.png", ""]]
    assert "plate 3.png" in swarm(undisturbed, "sql", "select file from plates").output
    assert "read-only" in swarm(undisturbed, "sql", "delete from plates", exit_code=1).output


def test_forget_removes_one_experiment_and_leaves_its_scans(measured, swarm, tmp_path):
    before = tables(measured)
    save_scan(tmp_path / "lab" / "plate 0.png", 1)
    swarm(measured, "measure", tmp_path / "lab", *OPTIONS)
    counts = "SELECT experiment, count(*) FROM plates GROUP BY 1 ORDER BY 1"
    assert query(measured, counts) == [("lab", 4), ("lab-2", 1)]

    swarm(measured, "forget", "lab-2")
    assert tables(measured) == before
    assert experiment_ids(measured) == ["lab"]
    assert (tmp_path / "lab" / "plate 0.png").exists()
    assert not (measured.reports / "lab-2").exists()


def test_the_documented_queries_give_rows(undisturbed, swarm):
    page = (Path(__file__).parents[2] / "docs" / "results.md").read_text("utf-8")
    queries = re.findall(r"```sql\n(.*?)```", page, re.DOTALL)
    assert len(queries) > 3
    for sql in queries:
        assert len(swarm(undisturbed, "sql", sql, "--csv").output.splitlines()) > 1, sql


def test_the_bundled_model_needs_neither_torch_nor_mlflow(folder, tmp_path):
    save_scan(tmp_path / "one" / "a.png", 0)
    noting_imports = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    process = start(folder, "measure", tmp_path / "one", env=noting_imports)
    output = process.communicate()[0]
    assert "1 plate measured with growth_net" in output
    imported = set(re.findall(r"\| +(\w+)$", output, re.MULTILINE))
    assert imported & {"onnxruntime", "torch", "mlflow"} == {"onnxruntime"}


def test_the_demo_is_kept_apart_and_finds_the_difference_that_it_drew(folder, swarm):
    assert "simulated" in swarm(folder, "demo").output
    assert not folder.database.exists()
    demo = DataFolder(folder.root / "demo")
    widths = """SELECT strain, avg(mean_width_cm) FROM rings JOIN samples USING (plate_id)
        WHERE complete GROUP BY 1 ORDER BY 1"""
    assert query(demo, widths) == [
        ("mutant", pytest.approx(0.51, rel=0.1)),
        ("wildtype", pytest.approx(0.82, rel=0.1)),
    ]
    assert query(demo, "SELECT count(*) > 0 FROM spectrum_predictions") == [(True,)]


def test_the_cached_view_is_exactly_the_one_that_was_cut(undisturbed):
    stored = list_plates(undisturbed, load_experiment(undisturbed, "lab"))[0]
    assert (stored.plate().grey == cut_plate(drawn(0).image, *stored.found).grey).all()


def test_plates_are_listed_after_a_copy_that_kept_neither_times_nor_the_cache(measured):
    shutil.rmtree(measured.derived)
    for path in (measured.scans / "lab").iterdir():
        path.touch()
    experiment = load_experiment(measured, "lab")
    assert len(list_plates(measured, experiment)) == 4

    shutil.rmtree(measured.derived)
    save_scan(measured.scans / "lab" / "plate 1.png", 0)
    with pytest.raises(UserError, match="plate 1"):
        list_plates(measured, experiment)
