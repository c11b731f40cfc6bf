import io

import numpy as np
import pytest
from PIL import Image

from swarm_assets.measuring.corrections import Corrections
from swarm_assets.measuring.experiments import load_experiment
from swarm_assets.measuring.stages import list_plates
from swarm_assets.plates.numbering import OTHER_COLONIES
from swarm_assets.plates.simulate import Growth, Look, draw_bed
from swarm_assets.store.database import publishing, select
from swarm_assets_tests.drawn import drawn_plate
from swarm_assets_tests.review.page import A, numbers

SCAN, PLATE, _ = drawn_plate()
VIEW_PIXELS_PER_CM = SCAN.truth.px_per_cm / PLATE.dish.px_per_view_pixel


def gallery(page):
    return page.read("plates", experiment="trial")["plates"]


def centre(shown):
    return np.array(shown["shapes"]["scan"]["colonies"][0]["centre"])


def at_cm(*offsets_cm):
    middle = PLATE.dish.to_view(PLATE.centre_px)
    return [(middle + VIEW_PIXELS_PER_CM * np.array(each)).tolist() for each in offsets_cm]


def test_doubtful_plates_come_first_and_done_ones_last(page):
    page.edit(kind="accept")
    assert [(entry["file"], entry["state"]) for entry in gallery(page)] == [
        ("z.png", "doubtful"),
        ("b.png", "unchecked"),
        ("c&lt;.png", "unchecked"),
        ("a.png", "accepted"),
    ]


def test_a_corrected_plate_that_is_still_flagged_is_still_doubtful(page, lab):
    with publishing(lab) as database:
        database.session.execute("UPDATE plates SET corrected = true WHERE file = 'z.png'")
    first, second, *_ = gallery(page)
    assert (first["file"], first["state"]) == ("z.png", "edited")
    assert (first["flags"], second["flags"]) == (
        select(lab, "plates", file="z.png")[0]["flags"],
        "",
    )


def test_pages_of_a_stack_and_scans_of_a_series_are_told_apart(page, lab):
    with publishing(lab) as database:
        database.session.execute(
            "UPDATE plates SET file = 'a.png', frame = 1 WHERE file = 'b.png';"
            "UPDATE plates SET series = 's', step = (file = 'z.png')::INT WHERE file <> 'a.png'"
        )
    assert sorted((entry["file"], entry["place"]) for entry in gallery(page)) == [
        ("a.png", "frame 0"),
        ("a.png", "frame 1"),
        ("c&lt;.png", "frame 0"),
        ("z.png", "frame 1"),
    ]


def test_a_screenful_is_accepted_only_as_its_thumbnails_showed_it(page, lab):
    seen = {entry["id"]: entry["key"] for entry in gallery(page)[1:]}
    page.edit(kind="mask", name="full")
    page.edit("trial/b.png#0.1", kind="exclude", reason="mould")
    assert page.write("accept_plates", seen=seen).json() == {"changed": 2}
    saved = {each.label: each.correction for each in Corrections(lab).all()}
    assert [label for label, each in saved.items() if each.accepted] == ["trial/c&lt;.png#0.1"]
    assert saved["trial/b.png#0.1"].excluded == "mould"


def test_a_plate_that_failed_does_not_stop_a_screenful(page, lab):
    with publishing(lab) as database:
        database.session.execute("UPDATE plates SET thumbnail = NULL WHERE plate_id = ?", [A])
    assert [entry["id"] for entry in gallery(page) if entry["has_failed"]] == [A]
    seen = {entry["id"]: entry["key"] for entry in gallery(page)}
    assert page.write("accept_plates", seen=seen).json() == {"changed": 1}
    assert {each.label for each in Corrections(lab).all()} == seen.keys() - {A}


def test_an_opened_plate_says_that_its_colonies_are_not_those_of_the_sheet(page, lab):
    (lab.scans / "trial" / "samples.csv").write_text("file,colony,strain\na.png,1,A\na.png,2,B\n")
    page.write("measure", experiment="trial")
    page.jobs.run()
    (note,) = [entry["note"] for entry in gallery(page) if entry["id"] == A]
    assert note.startswith(OTHER_COLONIES)
    assert (page.show()["state"], page.show()["note"]) == ("doubtful", note)
    assert page.edit(kind="accept").json()["flags"] == note


def test_the_gallery_offers_a_better_default_model(page):
    shown = page.read("plates", experiment="trial")
    assert "keeps classical" in shown["advice"]
    page.write("change_settings", experiment="trial", changes={"model": shown["default_model"]})
    assert page.read("plates", experiment="trial")["advice"] == ""


def test_enter_on_an_excluded_plate_leaves_it_excluded(page):
    page.edit(kind="exclude", reason="mould")
    shown = page.edit(kind="accept").json()
    assert (shown["state"], shown["note"]) == ("excluded", "mould")


def test_a_click_on_the_spot_finds_its_middle(page):
    x, y = centre(page.show())
    assert centre(page.gesture("centre", (x + 90, y)).json())[0] > x + 89
    assert centre(page.gesture("centre", (x + 8, y)).json()) == pytest.approx((x, y), abs=1)


def test_the_colony_can_be_cut_back_to_its_last_boundary(page):
    page.gesture("erase", *at_cm((3, 0)))
    area_cm2 = numbers(page.edit(kind="mask", name="rings").json())["Area"]
    assert area_cm2 == pytest.approx(np.pi * 2.3**2, rel=0.02)


def test_colonies_are_split_renumbered_joined_and_deleted(page, lab):
    whole_cm2 = numbers(page.show())["Area"]
    halves = numbers(page.gesture("split", *at_cm((1, -3.5), (1, 3.5))).json())
    cap_cm2 = 9 * np.arccos(1 / 3) - np.sqrt(8)
    assert (halves["Colonies"], halves["Colony 2"]) == pytest.approx((2, cap_cm2), rel=0.03)
    swapped = numbers(page.gesture("renumber", *at_cm((2, 0)), number=1).json())
    assert swapped["Colony 1"] == pytest.approx(cap_cm2, rel=0.03)
    page.jobs.run()
    areas_cm2 = {row["colony"]: row["area_cm2"] for row in select(lab, "colonies", plate_id=A)}
    assert areas_cm2 == pytest.approx({1: swapped["Colony 1"], 2: swapped["Colony 2"]}, abs=0.01)
    rows = page.read("sheet", experiment="trial")["rows"]
    assert [row["colony"] for row in rows if row["id"] == A] == [1, 2]

    alone = numbers(page.gesture("delete_colony", *at_cm((2, 0))).json())
    assert alone["Area"] == pytest.approx(whole_cm2 - cap_cm2, rel=0.02)
    page.edit(kind="undo")
    joined = numbers(page.gesture("join", *at_cm((2, 0), (-1, 0))).json())
    assert "Colonies" not in joined
    assert joined["Area"] == pytest.approx(whole_cm2, rel=0.005)


def test_zoom_shows_the_pixels_of_the_scan(page):
    left, top, side = 300, 280, 32
    corners = np.array([[left, top], [left + side, top + side]]) - 0.5
    edges = PLATE.dish.to_view(corners).ravel()
    window = dict(zip(("left", "top", "right", "bottom"), edges, strict=True))
    query = {"plate": A, "key": page.show()["picture_key"], "pane": "scan", **window}
    shown = page.get("/api/pane_detail", params=query | {"width": 16 * side, "height": 16 * side})
    grey = np.asarray(Image.open(io.BytesIO(shown.content)).convert("L"), float)[8::16, 8::16]
    true = np.asarray(Image.fromarray(SCAN.image).convert("L"), float)[top:, left:][:side, :side]
    assert np.abs(grey - true).mean() < 0.2 * np.abs(np.diff(true)).mean() + 0.3


def test_frames_keep_the_series_outline_and_their_own_exclusions(page, lab, swarm):
    source = lab.scans / "film"
    source.mkdir()
    first, *later = (
        Image.fromarray(draw_bed([Growth(edges_cm=edges_cm)] * 2, Look(dpi=90)).image)
        for edges_cm in ((0.7, 1.5), (0.7, 1.5, 2.3), (0.7, 1.5, 2.3, 2.9))
    )
    first.save(source / "bed.tif", save_all=True, append_images=later)
    swarm(lab, "measure", source, "--dish-mm", 90, "--model", "classical")
    one, two, three = (f"film/bed.tif#{frame}.1" for frame in range(3))

    x, y = centre(page.show(two))
    moved = page.gesture("centre", (x + 2, y), plate=two).json()
    page.jobs.run()
    # The revision names the segmentation, which is that of the series before any run as well.
    assert moved["revision"] == page.show(two)["revision"]

    page.edit(one, kind="exclude", reason="lid on")
    assert "Another frame has" in page.edit(two, kind="frames").json()["question"]
    page.edit(two, kind="frames", theirs="keep")
    assert (page.show(one)["note"], page.show(three)["note"]) == ("lid on", "your centre")
    assert centre(page.show(three)) == pytest.approx((x + 2, y), abs=1)
    assert page.show("film/bed.tif#2.2")["can_reset"] is False
    page.edit(two, kind="frames", theirs="replace")
    assert page.show(one)["state"] == "edited"


def test_a_mask_edited_in_imagej_shows_on_the_page_and_orphans_are_listed(page, lab, swarm):
    stored = list_plates(lab, load_experiment(lab, "trial"))[0]
    files = Corrections(lab).export_masks(
        stored.correction_key, stored.plate(), stored.segmentation(), group="trial", label="a"
    )
    Image.fromarray(np.zeros((1000, 1000), np.uint8)).save(files.boundaries)
    assert (page.show()["note"], page.show()["parts"]) == ("your boundaries", [])

    (lab.scans / "trial" / "a.png").unlink()
    swarm(lab, "measure", lab.scans / "trial")
    files.colony.rename(files.colony.with_name("my mask.png"))
    listed = swarm(lab, "review", "--orphans").output
    assert files.boundaries.name in listed
    assert "my mask.png is not used" in listed
    assert files.polar.name not in listed


def test_a_mask_edited_in_imagej_keeps_the_colonies_apart(page, lab):
    before = numbers(page.gesture("split", *at_cm((1, -3.5), (1, 3.5))).json())
    stored = list_plates(lab, load_experiment(lab, "trial"))[0]
    files = Corrections(lab).export_masks(
        stored.correction_key, stored.plate(), stored.segmentation(), group="trial", label="a"
    )
    mask = np.array(Image.open(files.colony))
    mask[500:, 400:600] = 0
    Image.fromarray(mask).save(files.colony)
    after = numbers(page.show())
    assert after["Colony 1"] < before["Colony 1"] - 1
    assert after["Colony 2"] == pytest.approx(before["Colony 2"], rel=0.02)


def test_bad_edits_are_explained_and_save_nothing(page, lab):
    stroke = {"kind": "outline", "pane": "scan", "reach": 9, "points": [(1, 1)]}
    for change, cause in [
        ({"kind": "undo"}, "nothing to undo"),
        ({"kind": "polish"}, "polish"),
        ({"kind": "exclude", "reason": "  "}, "reason"),
        (stroke | {"points": []}, "points"),
        (stroke | {"points": [("nan", 1)]}, "points"),
        (stroke | {"points": [(1, 1)] * 10_001}, "at most 10000"),
        (stroke | {"kind": "centre"}, "on the agar"),
        (stroke | {"kind": "take"}, "outside the agar"),
        ({"kind": "dish", "wall_growth": 0.01}, "too small"),
        ({"kind": "dish", "shift": (5000, 0)}, "inside the picture"),
    ]:
        response = page.edit(**change)
        assert response.is_client_error
        assert cause in response.json()["fault"]
    assert not list(Corrections(lab).all())
