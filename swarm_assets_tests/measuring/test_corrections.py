import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageDraw

from swarm_assets.errors import UserError
from swarm_assets.measuring.corrections import ConflictError, Corrections, PlateKey, digest
from swarm_assets.plates.correction import Correction, correct_segmentation
from swarm_assets.plates.plate import POLAR_ROWS
from swarm_assets.plates.polar_masks import draw_boundaries
from swarm_assets.store.files import write_atomically
from swarm_assets.store.folder import DataFolder
from swarm_assets_tests.drawn import EDGES_CM, drawn_plate, radii_cm

SCAN, PLATE, TRUTH = drawn_plate()
KEY = PlateKey.of("ab" * 32, 0, PLATE.dish)
CM_PER_MASK_ROW = PLATE.px_per_row * (POLAR_ROWS - 1) / 999 / SCAN.truth.px_per_cm


@pytest.fixture
def corrections(folder):
    return Corrections(folder)


@pytest.fixture
def exported(corrections):
    return corrections.export_masks(KEY, PLATE, TRUTH, group="day 1", label="a/plate é.tif")


def exclude(corrections, reason, **options):
    return corrections.save(KEY, Correction(excluded=reason), label="plate.tif", **options)


def result_of(corrections):
    return correct_segmentation(PLATE, TRUTH, corrections.load(KEY).correction)


def row(radius_cm):
    return round(radius_cm / CM_PER_MASK_ROW)


def test_a_correction_survives_a_copied_folder_and_a_refitted_dish(corrections, tmp_path):
    gappy_px = TRUTH.boundaries_px.copy()
    gappy_px[0, 90:300] = np.nan
    correction = Correction().accepting(PLATE, replace(TRUTH, boundaries_px=gappy_px))
    corrections.save(KEY, correction, label="plate.tif")
    shutil.copytree(corrections.data.root, tmp_path / "copy")

    copied = Corrections(DataFolder(tmp_path / "copy"))
    loaded = copied.load(replace(KEY, x_px=KEY.x_px + 20)).correction
    assert digest(loaded) == digest(correction) != digest(Correction())
    result = correct_segmentation(PLATE, TRUTH, loaded)
    assert np.array_equal(result.colony, TRUTH.colony)
    np.testing.assert_allclose(result.boundaries_px, gappy_px, atol=0.01)


@pytest.mark.parametrize(
    "other", [{"x_px": KEY.x_px + 2 * KEY.radius_px}, {"frame": 1}, {"picture": "cd" * 32}]
)
def test_another_dish_is_untouched_and_leaves_an_orphan(corrections, other):
    exclude(corrections, "mould")
    assert corrections.load(replace(KEY, **other)).correction.is_empty
    assert [saved.label for saved in corrections.orphans([replace(KEY, **other)])] == ["plate.tif"]
    assert corrections.orphans([KEY]) == []


def test_a_stale_writer_is_refused(corrections):
    seen = corrections.load(KEY).revision
    exclude(corrections, "first", revision=seen)
    with pytest.raises(ConflictError):
        exclude(corrections, "second", revision=seen)
    assert corrections.load(KEY).correction.excluded == "first"


def test_undo_and_redo_walk_the_history(corrections):
    for reason in "ab":
        exclude(corrections, reason)
    undo, redo = corrections.undo, corrections.redo
    walk = [step(KEY).correction.excluded for step in (undo, undo, redo, redo, undo)]
    assert walk == ["a", None, "a", "b", "a"]
    exclude(corrections, "c")
    with pytest.raises(UserError, match="nothing to redo"):
        redo(KEY)
    assert undo(KEY).correction.excluded == "a"


def test_fingerprints_change_only_for_the_corrected_picture(corrections):
    assert corrections.fingerprints().of(KEY.picture) == ""
    exclude(corrections, "mould")
    first = corrections.fingerprints()
    exclude(corrections, "cracked agar")
    assert corrections.fingerprints().of(KEY.picture) not in ("", first.of(KEY.picture))
    assert corrections.fingerprints().of("cd" * 32) == ""


@pytest.mark.parametrize(
    ("text", "cause"), [("{", "damaged"), ('{"format":1}', "damaged"), ('{"format":99}', "newer")]
)
def test_an_unreadable_record_is_named_and_not_overwritten(corrections, text, cause):
    exclude(corrections, "mould")
    (path,) = corrections.folder.glob("plates/*/dish-*.json")
    path.write_text(text)
    with pytest.raises(UserError, match=f"{path.name}.*{cause}"):
        exclude(corrections, "again")
    assert path.read_text() == text


def test_format_1_is_read(corrections):
    path = corrections.folder / "plates" / KEY.picture[:16] / "dish-0-300-300.json"
    path.parent.mkdir(parents=True)
    x, y = PLATE.centre_px
    document = {
        "format": 1,
        "key": {"picture": KEY.picture, "frame": 0, "x_px": 300, "y_px": 300, "radius_px": 280},
        **{"label": "", "version": 1, "undo": None, "redo": None, "masks_taken": []},
        **{"accepted": False, "confirmed": [], "excluded": None, "dish": None, "inoculum": None},
        "colony": [[[x - 50, y - 50], [x + 50, y - 50], [x + 50, y + 50], [x - 50, y + 50]]],
        "boundaries": [],
    }
    path.write_text(json.dumps(document))
    area_px = result_of(corrections).colony.sum() * PLATE.dish.px_per_view_pixel**2
    assert area_px == pytest.approx(100**2, rel=0.03)


def save_palette(mask, path):
    image = Image.fromarray(mask.astype(np.uint8) * 255).convert("P")
    image.putpalette([255 - level for level in range(256) for _ in "rgb"])
    image.save(path)


SAVERS = {
    "0/255 PNG": lambda mask, path: Image.fromarray(mask.astype(np.uint8) * 255).save(path),
    "0/1 PNG": lambda mask, path: Image.fromarray(mask.astype(np.uint8)).save(path),
    "PNG with inverted table": save_palette,
    "black on white RGB": lambda mask, path: Image.fromarray(~mask).convert("RGB").save(path),
    "0/1 16-bit TIFF": lambda mask, path: tifffile.imwrite(
        path.with_suffix(".tif"), mask.astype(">u2"), imagej=True
    ),
    "0/255 TIFF with inverted table": lambda mask, path: tifffile.imwrite(
        path.with_suffix(".TIFF"), mask.astype(np.uint8) * 255, photometric="miniswhite"
    ),
    "0/1 TIFF with inverted table": lambda mask, path: tifffile.imwrite(
        path.with_name(f"{path.stem}-1.tif"), mask.astype(np.uint8), photometric="miniswhite"
    ),
}


@pytest.mark.parametrize("save", SAVERS.values(), ids=SAVERS)
def test_masks_count_once_edited_however_they_are_saved(corrections, exported, save):
    paths = (exported.colony, exported.boundaries)
    colony, skeleton = (np.array(Image.open(path)) > 0 for path in paths)
    save(colony, exported.colony)
    save(skeleton, exported.boundaries)
    assert corrections.load(KEY).correction.is_empty

    colony[: row(3.4)] = True
    skeleton[row(1.4) : row(1.6)] = False
    skeleton[row(1.9) - 2 : row(1.9) + 3] = True
    save(colony, exported.colony)
    save(skeleton, exported.boundaries)
    result = result_of(corrections)
    assert radii_cm(result) == pytest.approx((0.7, 1.9, 2.3, 3.0), abs=0.005)
    assert result.colony.sum() / TRUTH.colony.sum() == pytest.approx((3.4 / 3) ** 2, rel=0.01)


def test_a_pencil_stroke_mends_the_boundary_whose_gap_it_fills(corrections, exported):
    skeleton = Image.open(exported.boundaries)
    pencil = ImageDraw.Draw(skeleton)
    pencil.rectangle((200, row(1.4), 400, row(1.6)), fill=0)
    pencil.line([(195, row(1.5) + 3), (300, row(1.8)), (396, row(1.5) - 2)], fill=255, width=3)
    pencil.point((700, row(1.1)), fill=255)
    skeleton.save(exported.boundaries)

    radii_px = result_of(corrections).boundaries_px
    assert len(radii_px) == len(EDGES_CM)
    assert radii_px[1, 216] / SCAN.truth.px_per_cm == pytest.approx(1.8, abs=0.02)
    np.testing.assert_allclose(radii_px[:, 300:], TRUTH.boundaries_px[:, 300:], atol=0.02)


def test_jagged_lines_redrawn_across_the_old_ones_keep_their_count(corrections, exported):
    jags_px = np.random.default_rng(0).normal(0, 3, (4, 180)).repeat(4, axis=1)
    redrawn_px = TRUTH.boundaries_px + jags_px
    Image.fromarray(draw_boundaries(PLATE, redrawn_px)).save(exported.boundaries)
    radii_px = result_of(corrections).boundaries_px
    assert radii_px.shape == redrawn_px.shape
    assert np.abs(radii_px - redrawn_px).mean() < 0.5


def test_two_lines_that_touch_come_apart_in_order(corrections, exported):
    redrawn_px = TRUTH.boundaries_px + 5
    redrawn_px[1, 300:310] = redrawn_px[2, 300:310]
    Image.fromarray(draw_boundaries(PLATE, redrawn_px)).save(exported.boundaries)
    radii_px = result_of(corrections).boundaries_px
    np.testing.assert_allclose(radii_px[:, ::40], redrawn_px[:, ::40], atol=0.3)


def test_the_pieces_of_a_partly_erased_line_stay_one_boundary(corrections, exported):
    skeleton = np.array(Image.open(exported.boundaries))
    skeleton[row(1.4) : row(1.6), 100:300] = skeleton[row(1.4) : row(1.6), 600:800] = 0
    Image.fromarray(skeleton).save(exported.boundaries)
    gaps = np.isnan(result_of(corrections).boundaries_px).mean(axis=1)
    assert gaps == pytest.approx((0, 0.4, 0, 0), abs=0.01)


def test_the_later_of_a_mask_and_a_saved_correction_wins(corrections, exported):
    def erase(radius_cm):
        skeleton = np.array(Image.open(exported.boundaries))
        skeleton[row(radius_cm - 0.1) : row(radius_cm + 0.1)] = 0
        Image.fromarray(skeleton).save(exported.boundaries)

    seen = corrections.load(KEY).revision
    erase(0.7)
    corrections.export_masks(KEY, PLATE, TRUTH, group="day 1", label="a/plate é.tif")
    assert len(result_of(corrections).boundaries_px) == 3
    assert len(corrections.orphans([])) == 1
    with pytest.raises(ConflictError):
        exclude(corrections, "mould", revision=seen)
    corrections.save(KEY, Correction(), label="")
    assert len(result_of(corrections).boundaries_px) == 4
    erase(1.5)
    assert len(result_of(corrections).boundaries_px) == 2


def test_the_files_of_a_picture_are_enough_to_move_its_corrections(corrections, exported, tmp_path):
    exclude(corrections, "mould")
    Image.new("L", (1000, 1000)).save(exported.boundaries)
    other = Corrections(DataFolder(tmp_path / "other"))
    for path in corrections.files_of([KEY.picture]):
        write_atomically(other.folder / path.relative_to(corrections.folder), path.read_bytes())
    moved = other.load(KEY).correction
    assert (moved.excluded, moved.boundaries) == ("mould", ())
    assert corrections.files_of(["cd" * 32]) == []


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda files: Image.new("L", (500, 1000)).save(files.colony), "cropping"),
        (lambda files: shutil.copy(files.polar, files.colony), "not a mask"),
        (lambda files: files.colony.write_bytes(files.colony.read_bytes()[:99]), "cannot be read"),
    ],
)
def test_a_spoilt_mask_is_named(corrections, exported, spoil, cause):
    spoil(exported)
    with pytest.raises(UserError, match=f"colony.png.*{cause}"):
        corrections.load(KEY)
