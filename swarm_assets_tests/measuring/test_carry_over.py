import shutil

import numpy as np
import pytest
from PIL import Image, ImageOps

from swarm_assets.measuring.corrections import Corrections
from swarm_assets.measuring.experiments import load_experiment
from swarm_assets.measuring.options import settle_experiment
from swarm_assets.measuring.picture_marks import PictureMarks, Ruler
from swarm_assets.measuring.publish import publish
from swarm_assets.measuring.stages import list_plates
from swarm_assets.measuring.stages.carry_over import LEFT_BEHIND, TURNED
from swarm_assets.measuring.stages.dishes import find_dishes
from swarm_assets.measuring.stages.features import measure_plates
from swarm_assets.measuring.stages.masks import segment_plates
from swarm_assets.measuring.stages.scans import list_inputs
from swarm_assets.plates.correction import Correction
from swarm_assets.plates.simulate import Growth, draw_bed
from swarm_assets.store.folder import DataFolder
from swarm_assets.store.workers import Pool
from swarm_assets_tests.scanned import LOOK, drawn, query

BED = Image.fromarray(np.hstack([drawn(0).image, drawn(3).image]))
ROWS = "SELECT position, excluded, corrected, flags FROM plates ORDER BY position"


def measure(folder):
    inputs, pool = list_inputs(folder, load_experiment(folder, "lab")), Pool(0)
    publish(measure_plates(segment_plates(find_dishes(inputs, pool), pool), pool))
    return query(folder, ROWS)


@pytest.fixture(scope="module")
def corrected(tmp_path_factory):
    """A bed whose left dish is excluded, and whose right one has an outline and a ruler."""
    folder = DataFolder(tmp_path_factory.mktemp("corrected")).prepare()
    (folder.scans / "lab").mkdir()
    BED.save(folder.scans / "lab" / "bed.png", compress_level=1)
    experiment = settle_experiment(folder, folder.scans / "lab", model="classical")
    measure(folder)
    left, right = list_plates(folder, experiment)
    corrections, plate = Corrections(folder), right.plate()
    corrections.save(left.correction_key, Correction(excluded="mould"), label="")
    patch = np.zeros_like(plate.agar)
    patch[200:400, 300:500] = True
    corrections.save(right.correction_key, Correction().with_colony(plate, patch), label="")
    ruler = Ruler((0, 0), (130, 0), 25.4)
    corrections.change_marks(right.sha256, lambda _: PictureMarks(ruler=ruler), label="")
    measure(folder)
    return folder


@pytest.fixture
def lab(corrected, tmp_path):
    folder = DataFolder(shutil.copytree(corrected.root, tmp_path / "data"))
    (folder.scans / "lab" / "bed.png").unlink()
    return folder


@pytest.mark.parametrize(
    ("name", "edited"),
    [
        ("bed.png", BED.rotate(180)),
        ("bed.jpg", ImageOps.mirror(BED).resize((2 * BED.width, 2 * BED.height))),
        ("bed rotated.tif", BED.rotate(90, expand=True)),
    ],
)
def test_work_follows_its_dish_when_the_scan_is_turned_or_saved_again(corrected, lab, name, edited):
    edited.save(lab.scans / "lab" / name)
    assert [row[:3] for row in measure(lab)] == [(1, None, True), (2, "mould", False)]
    drawn_cm2 = "SELECT colony_area_cm2 FROM plates WHERE corrected AND scale_source = 'ruler'"
    assert query(lab, drawn_cm2)[0] == pytest.approx(query(corrected, drawn_cm2)[0], rel=0.02)


def test_an_exclusion_waits_for_a_scan_that_is_half_copied_and_can_then_be_lifted(lab):
    path = lab.scans / "lab" / "bed.png"
    path.write_bytes(b"\x89PNG")
    assert measure(lab) == []
    BED.save(path)
    assert measure(lab)[0][:2] == (1, "mould")
    left, _ = list_plates(lab, load_experiment(lab, "lab"))
    Corrections(lab).save(left.correction_key, Correction(), label="")
    assert measure(lab)[0][:2] == (1, None)


def test_in_other_tones_the_exclusion_follows_and_the_outline_is_flagged(lab):
    BED.rotate(180).point(lambda level: 0.8 * level).save(lab.scans / "lab" / "bed.png")
    outlined, excluded = measure(lab)
    assert outlined[1:] == (None, False, LEFT_BEHIND)
    assert excluded[1] == "mould (in an earlier version of this file)"


@pytest.mark.parametrize(("turn_deg", "flags"), [(0, None), (180, TURNED)])
def test_a_turned_bed_does_not_take_the_sheets_positions_in_silence(lab, turn_deg, flags):
    shutil.rmtree(lab.corrections)
    (lab.scans / "lab" / "samples.csv").write_text("file,position,strain\nbed,1,wt\nbed,2,mut\n")
    BED.rotate(turn_deg).save(lab.scans / "lab" / "bed.png")
    assert [row[3] for row in measure(lab)] == [flags, flags]


def test_where_the_dish_cannot_be_told_all_are_excluded(lab):
    shutil.rmtree(lab.derived)
    BED.rotate(180).save(lab.scans / "lab" / "bed.png")
    reason = "mould (one of these dishes, in an earlier version of this file)"
    assert [row[1] for row in measure(lab)] == [reason, reason]


def test_a_copy_under_any_name_is_flagged_but_no_frame_or_replicate_is(folder):
    (source := folder.scans / "lab").mkdir()
    growth = Growth(waviness=0.03)
    for name, seed, frame in (("f1", 1, 0), ("f2", 1, 1), ("wt", 2, 0), ("replicate", 3, 0)):
        picture = Image.fromarray(draw_bed([growth], LOOK, columns=1, seed=seed, frame=frame).image)
        picture.save(source / f"{name}.png", compress_level=1)
    picture.rotate(90).save(source / "talk.jpg", quality=80)
    settle_experiment(folder, source, model="classical")
    flagged = "SELECT file, flags FROM plates WHERE status <> 'ok' ORDER BY 1"
    assert len(measure(folder)) == 5
    assert query(folder, flagged) == [("talk.jpg", "may be a copy of replicate.png")]
    (source / "samples.csv").write_text("file,strain\nreplicate,a\ntalk,b\n")
    measure(folder)
    assert [file for file, _ in query(folder, flagged)] == ["replicate.png", "talk.jpg"]


def test_a_copy_in_another_format_is_not_another_plate(corrected, lab):
    source = lab.scans / "lab"
    shutil.copy(corrected.scans / "lab" / "bed.png", source)
    BED.save(source / "bed.jpg", quality=90)
    Image.fromarray(np.hstack([drawn(0).image, drawn(2).image])).save(source / "bed (2).png")
    measure(lab)
    assert query(lab, "SELECT file, reason FROM rejected_files") == [
        ("bed.jpg", "it is a copy of bed.png, which counts once.")
    ]
    assert query(lab, "SELECT count(*), count(excluded) FROM plates") == [(4, 1)]
    (source / "bed.png").unlink()
    measure(lab)
    assert query(lab, "SELECT file FROM plates WHERE excluded = 'mould'") == [("bed.jpg",)]
