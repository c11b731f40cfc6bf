import csv
import math
import shutil
from itertools import pairwise
from pathlib import Path

import dagster as dg
import pytest

import swarm_assets
from swarm_assets.defs.resources import Workers
from swarm_assets.defs.running import metadata_of, open_instance, run_job
from swarm_assets.errors import UserError
from swarm_assets.measuring.versions import stage_version
from swarm_assets_tests.scanned import query, save_scan, start

ASSETS = ("scans", "polar_images", "predicted_masks", "plate_features", "feature_tables")
STAGES = ("scans", "dishes", "masks", "features", "tables")
NEW_MEASURE = """
    @Quantity("Twice the greatest radius", Unit.LENGTH, "Span")
    def span_px(self) -> float:
        return 2 * self.max_radius_px

    @cached_property
    def mask("""


def run(folder, *only):
    return run_job(folder, "measure", partition="lab", only=only, workers=Workers(count=0))


def latest(folder, asset):
    with open_instance(folder) as instance:
        return instance.get_latest_materialization_event(dg.AssetKey(asset)).asset_materialization


def data_versions(folder):
    return [latest(folder, asset).tags["dagster/data_version"] for asset in ASSETS]


def edited_package(tmp_path, file, old, new):
    package = tmp_path / "edited" / "swarm_assets"
    unneeded = shutil.ignore_patterns("*.safetensors")
    shutil.copytree(Path(swarm_assets.__file__).parent, package, ignore=unneeded)
    source = (package / file).read_text("utf-8")
    assert old in source
    (package / file).write_text(source.replace(old, new, 1), "utf-8")
    return package


@pytest.mark.parametrize(
    ("file", "old", "new", "changed"),
    [
        ("plates/plate.py", '"""', '# A comment.\n\n"""Other words. ', []),
        ("plates/rings.py", "COMPLETE_SHARE = ", "COMPLETE_SHARE = 0.9 * ", ["features", "tables"]),
        ("plates/front.py", "\nclass ", "\nUNUSED = 1\nclass ", ["masks"]),
    ],
)
def test_an_edit_changes_only_the_versions_of_code_that_it_is_in(tmp_path, file, old, new, changed):
    package = edited_package(tmp_path, file, old, new)
    assert [s for s in STAGES if stage_version(s, package) != stage_version(s)] == changed


def test_a_measure_added_to_one_file_is_published_without_segmenting_again(measured, tmp_path):
    old = "\n    @cached_property\n    def mask("
    package = edited_package(tmp_path, "plates/features.py", old, NEW_MEASURE)
    with start(measured, "measure", "lab", "--workers", "0", cwd=package.parent) as process:
        output = process.communicate()[0]
    assert "(4 computed now)" in output and "Numbers changed" not in output
    assert [latest(measured, asset).metadata["computed"].value for asset in ASSETS[1:3]] == [0, 0]
    for table in ("plates", "colonies"):
        assert query(measured, f"SELECT min(span_cm) FROM {table}") == [
            (pytest.approx(4.8, rel=0.03),)
        ]


def test_data_versions_change_with_a_new_scan_and_not_without(measured):
    before = data_versions(measured)
    run(measured, *ASSETS)
    assert data_versions(measured) == before
    save_scan(measured.scans / "lab" / "new.png", 4)
    run(measured, *ASSETS)
    assert set(data_versions(measured)).isdisjoint(before)


def test_an_asset_does_its_own_stage_and_no_other(measured):
    save_scan(measured.scans / "lab" / "new.png", 4)
    for asset, later in pairwise(ASSETS[1:]):
        with pytest.raises(UserError, match=f"{asset} is out of date"):
            run(measured, later)
        assert metadata_of(run(measured, asset), asset)["computed"] == 1
    assert query(measured, "SELECT count(*) FROM plates") == [(4,)]
    run(measured, "feature_tables")
    assert query(measured, "SELECT count(*) FROM plates") == [(5,)]


def test_another_model_says_which_numbers_it_changed(measured, swarm):
    areas = "SELECT plate_id, colony_area_cm2 FROM plates"
    before = dict(query(measured, areas))
    output = swarm(measured, "measure", "lab", "--model", "plate_net").output
    after = dict(query(measured, areas))
    most = max(abs(after[plate] / before[plate] - 1) for plate in before)
    assert f"at most {most:.1%}" in output.partition("colony_area on")[2].partition(";")[0]
    (path,) = (measured.reports / "lab" / "changes").glob("*.csv")
    rows = csv.DictReader(path.read_text("utf-8-sig").splitlines())
    listed = {r["plate_id"]: float(r["before"]) for r in rows if r["measure"] == "colony_area"}
    assert listed == {
        plate: area
        for plate, area in before.items()
        if not math.isclose(area, after[plate], rel_tol=1e-3)
    }


def test_only_files_that_we_wrote_are_removed(measured, swarm):
    reports = measured.reports / "lab"
    overlays = reports / "overlays"
    shutil.copy(overlays / "plate 0.png 1.jpg", overlays / "for the talk.jpg")
    for edited in ("plate 1.png 1.jpg", "plate 2.png 1.jpg"):
        (overlays / edited).write_bytes(b"with arrows")
    (reports / "notes.txt").write_text("mine")
    for number in (0, 1):
        (measured.scans / "lab" / f"plate {number}.png").unlink()
    save_scan(measured.scans / "lab" / "plate 2.png", 4)

    swarm(measured, "measure", "lab")
    hers = {"for the talk.jpg", "plate 1.png 1.jpg", "plate 2.png 1 (kept).jpg"}
    assert {p.name for p in overlays.iterdir()} == hers | {"plate 2.png 1.jpg", "plate 3.png 1.jpg"}
    swarm(measured, "forget", "lab")
    assert {path.name for path in reports.rglob("*")} == hers | {"overlays", "notes.txt"}
