import csv
import shutil

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from swarm_assets.measuring.experiments import load_experiment
from swarm_assets.plates.plate import POLAR_ROWS, VIEW_SIZE
from swarm_assets.plates.simulate import Growth, Look, draw_plate
from swarm_assets.sheets.patterns import NamePattern
from swarm_assets.store.database import select
from swarm_assets_tests.drawn import drawn_plate
from swarm_assets_tests.review.browser import (
    CHROMIUM,
    SLOW_MS,
    Reviewer,
    chromium,
    kill,
    review_command,
)

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on PATH")
SCAN, PLATE, _ = drawn_plate()
PX_PER_CM = SCAN.truth.px_per_cm


def on_scan(radius_cm, degrees):
    turn = np.radians(np.atleast_1d(degrees))
    offsets_px = radius_cm * PX_PER_CM * np.column_stack([np.cos(turn), np.sin(turn)])
    return (PLATE.dish.to_view(PLATE.centre_px + offsets_px) + 0.5) / VIEW_SIZE


def on_polar(radius_cm, degrees):
    down = (radius_cm * PX_PER_CM / PLATE.px_per_row + 0.5) / POLAR_ROWS
    return [(angle_deg / 360, down) for angle_deg in degrees]


def plates(lab):
    return {row["file"]: row for row in select(lab, "plates")}


def save_photos(source):
    """Three plates each of two strains. Gives the last."""
    (source / "more").mkdir(parents=True)
    radii_cm = {"wt_1": 3.0, "wt_2": 2.8, "wt_3": 3.2, "=mut_1": 1.5, "=mut_2": 1.6, "=mut_3": 1.4}
    for seed, (name, radius_cm) in enumerate(radii_cm.items()):
        scan = draw_plate(Growth(edges_cm=(radius_cm,)), Look(dpi=110), seed=seed)
        path = source / "more" / f"<b>{name}.png" if name == "wt_3" else source / f"<b>{name}.png"
        Image.fromarray(scan.image).save(path)
    return scan


def test_from_an_empty_workspace_to_a_figure_with_one_command(folder, swarm, tmp_path):
    last = save_photos(tmp_path / "photos")
    height_px, width_px = last.image.shape[:2]
    with review_command(folder) as (_, url), chromium() as browser:
        person = Reviewer(browser, url, permissions=["clipboard-write"])
        page = person.page
        expect(page.get_by_role("button", name="Try the demo")).to_be_visible()
        person.upload("Choose a folder", tmp_path / "photos")
        person.press("Enter")
        expect(page.locator("#gallery a")).to_have_count(6, timeout=SLOW_MS)
        assert (folder.scans / "photos" / "more" / "<b>wt_3.png").exists()

        person.click("Set the scale", "link")
        page.get_by_label("Dish size").click()
        person.type("90")
        page.get_by_label("Pictures", exact=True).focus()
        page.get_by_label("Pictures", exact=True).select_option("<b>=mut_3.png")
        person.wait()
        # By keys alone: past the tools to the picture, whose pointer starts in its middle.
        person.press(*["Tab"] * 7, "x", "Enter")
        person.wait_for_tables()
        assert "deleted" in person.text("picture-fault")
        person.click("Add a dish")
        dish = last.truth.dish
        across = [
            ((dish.x_px + way * dish.outer_radius_px) / width_px, dish.y_px / height_px)
            for way in (-1, 0, 1)
        ]
        person.drag("picture", across, (width_px, height_px))
        person.wait_for_tables()
        assert person.text("scale-sources") == "6 plates: from the dish size of 90 mm"

        person.click("Plates", "link")
        for tick in page.locator("#gallery input").all():
            tick.check()
        person.click("Accept 6 ticked")
        person.click("Conditions", "link")
        person.type("=mut")
        person.press("ArrowUp", "Control+d", "ArrowDown", "ArrowDown", "ArrowDown")
        page.evaluate("(text) => navigator.clipboard.writeText(text)", "<i>wt\r\n" * 3)
        person.press("Control+v")
        person.click("From file names")
        page.locator("#name-parts button").last.click()
        person.type("plate")
        person.wait_for_tables()

        person.click("Results", "link")
        page.get_by_role("combobox", name="Control").select_option("<i>wt")
        person.wait()
        page.get_by_label("As % of control").check()
        person.wait()
        tables = [row.split("\t") for row in page.locator("#tables tr").all_inner_texts()]
        assert b"&lt;i&gt;wt</text>" in person.download("SVG")
        assert person.download("PDF").startswith(b"%PDF")
        long_rows = list(csv.DictReader(person.download("CSV").decode("utf-8-sig").splitlines()))
        page.locator("#figures [data-plate*='wt_2']").first.click()
        expect(page.locator("#title")).to_have_text("<b>wt_2.png")
        assert not page.locator("b, i").count()
        assert not person.script_errors

    assert {row["strain"] for row in long_rows} == {"'=mut", "<i>wt"}
    mutant = next(row for row in tables if row[0] == "=mut")
    true_percent = 100 * (1.5**2 + 1.6**2 + 1.4**2) / (3.0**2 + 2.8**2 + 3.2**2)
    assert float(mutant[2]) == pytest.approx(true_percent, rel=0.05)
    printed = [line.split() for line in swarm(folder, "compare").output.splitlines()]
    assert all(" ".join(row).split() in printed for row in tables)
    with review_command(folder, "photos") as (_, url), chromium() as browser:
        page = Reviewer(browser, f"{url}&screen=results").page
        assert [row.split("\t") for row in page.locator("#tables tr").all_inner_texts()] == tables


def test_the_words_clicked_in_a_name_are_the_words_read(lab, swarm):
    name = "low_res_2022_10_14_PAO1_37_C_Cu_10_mM_scan_01.png"
    (lab.scans / "trial" / "a.png").rename(lab.scans / "trial" / name)
    swarm(lab, "measure", "trial")
    clicked = {"strain": "PAO1", "copper": "10mM"}
    with review_command(lab, "trial") as (_, url), chromium() as browser:
        person = Reviewer(browser, url)
        person.click("Conditions", "link")
        person.press("ArrowDown", "ArrowDown")  # Past b.png and c&lt;.png.
        person.click("From file names")
        for heading, word in clicked.items():
            person.page.get_by_role("button", name=word, exact=True).click()
            person.page.get_by_label(f"What is {word}?").fill(heading)
        person.click("Use for all files")
        expect(person.page.locator("#message")).to_contain_text("Read from the file names")
    pattern = NamePattern(load_experiment(lab, "trial").pattern)
    assert pattern.read(name) == clicked
    assert pattern.read(name.replace("_scan_01", "_again")) == clicked


def test_corrections_survive_a_kill_a_rename_and_a_full_reprocess(lab, swarm):
    with review_command(lab, "trial") as (server, url), chromium() as browser:
        person = Reviewer(browser, url)
        person.click("z.png", "link")
        assert (person.text("title"), person.text("state")) == ("z.png", "Doubtful:")
        assert person.text("note") == plates(lab)["z.png"]["flags"]
        person.press("e")
        person.type("<i>not</i> a swarm")
        expect(person.page.locator("#title")).to_have_text("a.png")

        person.press("x")
        person.drag("scan", on_scan(1.5, range(0, 181, 20)))
        assert person.number("Widest ring") < 0.75
        person.press("b")
        person.drag("polar", on_polar(1.58, range(0, 200, 15)))
        assert person.number("Widest ring") == pytest.approx(0.8, abs=0.02)
        person.press("x")
        person.drag("scan", on_scan(2.3, 250))
        person.press("o", "s")
        person.drag("scan", on_scan(3.3, range(0, 361, 10)))
        person.press("z")
        assert person.number("Area") == pytest.approx(np.pi * 3.0**2, rel=0.02)
        person.press("y", "c")
        person.drag("scan", on_scan(0.15, 90))
        shown_cm2 = person.number("Area")

        person.press("Enter", "Enter")
        assert person.text("title") == "c&lt;.png"
        person.press("o")
        person.page.mouse.move(500, 200)
        person.page.mouse.down()
        person.page.mouse.move(600, 250)
        kill(server)
        person.page.mouse.up()
        expect(person.page.locator("#message")).to_contain_text("not answering")
        assert not person.script_errors

    source = lab.scans / "trial"
    (source / "a.png").rename(source / "renamed.png")
    shutil.rmtree(lab.derived)
    lab.database.unlink()
    swarm(lab, "measure", source)

    rows = plates(lab)
    corrected = rows["renamed.png"]
    centre_px = (corrected["inoculum_x_px"], corrected["inoculum_y_px"])
    assert centre_px == pytest.approx(PLATE.centre_px + np.array([0, 0.15 * PX_PER_CM]), abs=2)
    assert corrected["colony_area_cm2"] == pytest.approx(np.pi * 3.3**2, rel=0.015)
    assert round(corrected["colony_area_cm2"], 2) == shown_cm2
    rings = select(lab, "rings", plate_id=corrected["plate_id"])
    assert [ring["mean_width_cm"] for ring in rings] == pytest.approx((0.47, 0.8, 1.8), abs=0.03)
    assert all(ring["complete"] for ring in rings)
    assert {file: (r["corrected"], r["accepted"], r["excluded"]) for file, r in rows.items()} == {
        "renamed.png": (True, True, None),
        "b.png": (False, True, None),
        "c&lt;.png": (False, False, None),
        "z.png": (False, False, "<i>not</i> a swarm"),
    }


def test_two_tabs_the_dish_the_masks_and_a_new_model(lab):
    found_px = plates(lab)["a.png"]["agar_radius_px"]
    with review_command(lab, "trial") as (_, url), chromium() as browser:
        link = f"{url}&plate=trial/a.png%230.1"
        first, second = Reviewer(browser, link), Reviewer(browser, link)
        # Held back, so that the second tab cannot learn of the first one's edit in time.
        second.page.route("**/api/status*", lambda route: route.abort())
        first.press("m", "5")
        assert first.number("Coverage") == 100
        second.press("Enter")
        assert "not saved" in second.text("message")
        assert (second.text("title"), second.number("Coverage")) == ("a.png", 100)
        second.page.close()

        first.press("r", "d")
        coverage = first.number("Coverage")
        agar = found_px / PLATE.dish.px_per_view_pixel / VIEW_SIZE
        first.drag("scan", [(0.5 - share * agar, 0.5) for share in (1, 0.98, 0.95)])
        assert first.number("Coverage") == pytest.approx(coverage / 0.95**2, rel=0.02)

        # Training takes minutes and has its own tests, so only its report is made up here.
        outcome = {"model": "plate_net", "compared_with": "classical", "held_out_plates": 2}
        outcome |= {
            "before": {"colony_dice": 0.9},
            "after": {"colony_dice": 0.95},
            "verdict": "Won",
        }

        training = {"outcome": outcome, "running_s": None}

        def trained(route):
            route.fulfill(json=route.fetch().json() | {"training": training})

        first.page.route("**/api/status*", trained)
        first.click("Plates", "link")
        first.click("New model ready")
        assert first.text("scores").split()[-2:] == ["0.900", "0.950"]
        first.click("Apply to trial")
        expect(first.page.locator("#message")).to_contain_text("new model")
        first.wait_for_tables()
        first.page.unroute_all(behavior="ignoreErrors")
        assert not first.script_errors

    row = plates(lab)["a.png"]
    assert row["model"] == load_experiment(lab, "trial").model != "classical"
    assert row["agar_radius_px"] == pytest.approx(0.95 * found_px, rel=0.005)
