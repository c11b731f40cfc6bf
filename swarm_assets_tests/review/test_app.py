import socket
import threading
import time
from contextlib import suppress

import httpx2
import numpy as np
import pytest
from PIL import Image
from starlette.testclient import TestClient

from swarm_assets.errors import UserError
from swarm_assets.measuring.corrections import Corrections
from swarm_assets.measuring.experiments import load_experiment
from swarm_assets.measuring.stages import list_plates
from swarm_assets.plates.simulate import Growth, draw_bed
from swarm_assets.review.app import Api, make_app
from swarm_assets.review.background import Trainer
from swarm_assets.review.server import serving
from swarm_assets.store.database import select
from swarm_assets_tests.review.browser import kill, review_command

A = "trial/a.png#0.1"


class NeverPublishes:
    def request(self, experiment_id):
        pass


@pytest.fixture
def client(lab):
    app = make_app(Api(lab, NeverPublishes(), Trainer(lab)))
    return TestClient(app, base_url="http://127.0.0.1:8765")


def show(client, plate=A):
    return client.get("/api/plate", params={"plate": plate}).json()


def edit(client, plate=A, **change):
    query = {"plate": plate, "revision": show(client, plate)["revision"]}
    return client.post("/api/edit", params=query, json=change)


def queue(client):
    return client.get("/api/queue", params={"experiment": "trial"}).json()


def test_doubtful_plates_come_first_and_done_ones_last(client):
    edit(client, kind="accept")
    assert [(entry["file"], entry["state"]) for entry in queue(client)["plates"]] == [
        ("z.png", "doubtful"),
        ("b.png", "unchecked"),
        ("c&lt;.png", "unchecked"),
        ("a.png", "accepted"),
    ]


def test_the_page_learns_that_the_database_is_behind(client, lab, swarm):
    edit(client, kind="accept")
    assert queue(client)["is_behind"]
    swarm(lab, "measure", lab.scans / "trial")
    assert not queue(client)["is_behind"]


def test_a_click_on_the_spot_finds_its_middle(client):
    x, y, radius = show(client)["shapes"]["scan"]["spot"]
    click = {"kind": "centre", "pane": "scan", "reach": 15}
    assert edit(client, **click, points=[(x + 90, y)]).json()["shapes"]["scan"]["spot"][0] > x + 89
    back = edit(client, **click, points=[(x + radius / 2, y)]).json()
    assert back["shapes"]["scan"]["spot"] == pytest.approx((x, y, radius), abs=1)


def test_the_colony_can_be_cut_back_to_its_last_boundary(client):
    front = np.reshape(show(client)["shapes"]["scan"]["boundaries"][-1][0], (-1, 2))
    edit(client, kind="erase", pane="scan", reach=15, points=[front[0].tolist()])
    area = edit(client, kind="mask", name="rings").json()["numbers"][0]["value"]
    assert float(area.split()[0]) == pytest.approx(np.pi * 2.3**2, rel=0.02)


def test_a_frame_is_corrected_alone_unless_copied_to_the_others(client, lab, swarm):
    source = lab.scans / "film"
    source.mkdir()
    first, second = (
        Image.fromarray(draw_bed([Growth(edges_cm=edges_cm)] * 2).image)
        for edges_cm in ((0.7, 1.5), (0.7, 1.5, 2.3))
    )
    first.save(source / "bed.tif", save_all=True, append_images=[second])
    swarm(lab, "measure", source, "--dish-mm", 90, "--model", "classical")
    shown = edit(client, "film/bed.tif#1.2", kind="mask", name="full").json()
    x, y, _ = show(client, "film/bed.tif#0.1")["shapes"]["scan"]["spot"]
    for change in (
        {"kind": "centre", "pane": "scan", "reach": 15, "points": [(x + 6, y)]},
        {"kind": "exclude", "reason": "mould"},
        {"kind": "frames"},
    ):
        edit(client, "film/bed.tif#0.1", **change)
    swarm(lab, "measure", source)

    early, late = select(lab, "plates", excluded="mould", position=1, corrected=True)
    assert early["inoculum_x_px"] == pytest.approx(late["inoculum_x_px"], abs=0.5)
    (row,) = select(lab, "plates", experiment="film", position=2, corrected=True)
    assert (row["frame"], row["position"], row["coverage"]) == (1, 2, 1)
    assert shown["numbers"][0]["value"] == f"≥ {row['colony_area_cm2']:.2f} cm²"


def test_a_mask_edited_in_imagej_shows_on_the_page_and_orphans_are_listed(client, lab, swarm):
    stored = list_plates(lab, load_experiment(lab, "trial"))[0]
    files = Corrections(lab).export_masks(
        stored.correction_key, stored.plate(), stored.segmentation(), group="trial", label="a"
    )
    Image.fromarray(np.zeros((1000, 1000), np.uint8)).save(files.boundaries)
    assert (show(client)["note"], show(client)["rings"]) == ("your boundaries", [])

    (lab.scans / "trial" / "a.png").unlink()
    swarm(lab, "measure", lab.scans / "trial")
    files.colony.rename(files.colony.with_name("my mask.png"))
    listed = swarm(lab, "review", "--orphans").output
    assert files.boundaries.name in listed
    assert "my mask.png is not used" in listed
    assert files.polar.name not in listed


def test_bad_edits_are_explained_and_save_nothing(client, lab):
    stroke = {"kind": "outline", "pane": "scan", "reach": 9, "points": [(1, 1)]}
    for change, cause in [
        ({"kind": "undo"}, "nothing to undo"),
        ({"kind": "polish"}, "polish"),
        ({"kind": "exclude", "reason": "  "}, "reason"),
        (stroke | {"points": []}, "points"),
        (stroke | {"points": [("nan", 1)]}, "points"),
        (stroke | {"points": [(1, 1)] * 10_001}, "at most 10000"),
        (stroke | {"kind": "centre"}, "on the agar"),
        ({"kind": "dish", "wall": (350, 350, 200), "agar": (350, 350, 300)}, "inside the wall"),
        ({"kind": "dish", "wall": (5000, 0, 300), "agar": (5000, 0, 200)}, "inside the picture"),
    ]:
        response = edit(client, **change)
        assert response.is_client_error
        assert cause in response.json()["fault"]
    assert not list(Corrections(lab).all())


def test_other_sites_are_refused(client, lab):
    query = {"plate": A, "revision": show(client)["revision"]}
    for headers in [
        {"Origin": "https://example.org"},
        {"Origin": "http://127.0.0.1:3000"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Host": "example.org:8765"},
    ]:
        assert client.get("/api/plate", params=query, headers=headers).status_code == 403
        sent = client.post("/api/edit", params=query, headers=headers, json={"kind": "accept"})
        assert sent.status_code == 403
    assert client.post("/api/edit", params=query, content='{"kind":"accept"}').status_code == 415
    assert client.post("/api/edit", params=query, json=["x" * 10**6]).status_code == 413
    assert not list(Corrections(lab).all())

    linked = client.get("/", headers={"Sec-Fetch-Site": "cross-site"})
    assert linked.is_success
    assert "frame-ancestors 'none'" in linked.headers["Content-Security-Policy"]


def test_no_request_reaches_a_file_by_its_path(client, lab):
    (lab.root.parent / "outside.toml").write_text('source = "scans/trial"')
    for path, query in [
        ("/%2e%2e/app.py", {}),
        ("/api/queue", {"experiment": "../../outside"}),
        ("/api/thumbnail", {"plate": "trial/../../../../outside.toml"}),
        ("/api/thumbnail", {"plate": str(lab.root.parent / "outside.toml")}),
    ]:
        assert client.get(path, params=query).is_client_error


def test_stopping_publishes_what_is_waiting(lab):
    with serving(lab, 0) as port, httpx2.Client(base_url=f"http://127.0.0.1:{port}") as client:
        edit(client, kind="exclude", reason="mould")
    assert [row["file"] for row in select(lab, "plates", excluded="mould")] == ["a.png"]


def test_fine_tuning_without_corrections_says_why_it_cannot(lab):
    trainer = Trainer(lab)
    trainer.start()
    while "running_s" in trainer.status():
        time.sleep(0.2)
    assert "corrected" in trainer.status()["fault"]


def test_a_taken_port_is_named(lab):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(UserError, match=f"Port {port}"), serving(lab, port):
            pass


@pytest.mark.parametrize("delay_s", [0.11, 0.23])
def test_a_kill_amid_saves_loses_none_that_was_answered(lab, delay_s):
    answered = 0
    with review_command(lab) as (server, url), httpx2.Client(base_url=url.split("?")[0]) as client:
        edit(client, kind="accept")
        edit(client, kind="exclude", reason="0")
        killer = threading.Timer(delay_s, kill, [server])
        killer.start()
        with suppress(httpx2.TransportError):
            while edit(client, kind="exclude", reason=str(answered + 1)).raise_for_status():
                answered += 1
        killer.join()
    (saved,) = Corrections(lab).all()
    assert int(saved.correction.excluded) in (answered, answered + 1)
    assert saved.correction.accepted
    assert Corrections(lab).undo(saved.key).version == saved.version + 1
