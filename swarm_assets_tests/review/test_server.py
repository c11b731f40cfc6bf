import json
import socket
import threading
from contextlib import suppress

import httpx2
import pytest

from swarm_assets.compare.request import Request, save_request
from swarm_assets.errors import UserError
from swarm_assets.measuring.corrections import Corrections
from swarm_assets.measuring.experiments import load_experiment
from swarm_assets.measuring.samples import update_samples
from swarm_assets.raman.datasets import register_dataset
from swarm_assets.raman.tables import SCORES, VERDICTS
from swarm_assets.review.guard import MOST_FILE_BYTES, MOST_REQUEST_BYTES
from swarm_assets.review.server import serving
from swarm_assets.spectra.simulate import write_library, write_new_samples
from swarm_assets.store.database import publishing, select
from swarm_assets_tests.review.browser import kill, review_command
from swarm_assets_tests.review.page import A


def edit(client, **change):
    revision = client.get("/api/plate", params={"plate": A}).json()["revision"]
    return client.post("/api/edit", json={"plate": A, "revision": revision, "change": change})


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_changes_made_elsewhere_are_noticed_and_measured(page, lab):
    def measuring():
        return page.read("status", experiment="trial")["measuring"]

    source = lab.scans / "trial"
    page.write("measure", experiment="trial")
    page.jobs.run()
    assert (measuring()["busy"], measuring()["fault"]) == (False, None)
    (source / "samples.csv").write_text("file,strain\na.png,wt\n")
    (source / "z.png").unlink()
    assert page.read("overview")["experiments"][0]["is_behind"]
    assert measuring()["busy"]
    page.jobs.run()
    assert not measuring()["busy"]
    assert len(select(lab, "plates")) == 3
    assert select(lab, "samples", file="a.png")[0]["strain"] == "wt"
    source.rename(lab.root / "unplugged")
    assert str(source) in measuring()["fault"]
    assert page.show()["numbers"]


def test_new_plates_are_shown_before_the_tables_have_them(page, lab):
    page.upload("b.png", (lab.scans / "trial" / "b.png").read_bytes(), "second")
    page.jobs.run()
    ((plate_id, key),) = [(part["id"], part["preview"]) for part in page.jobs.parts]
    (row,) = select(lab, "plates", plate_id=plate_id)
    early = page.get("/api/preview", params={"key": key}).content
    assert early == (lab.root / row["thumbnail"]).read_bytes()


def test_the_figure_of_a_saved_comparison_is_in_percent_as_its_tables_are(page, lab):
    (lab.scans / "trial" / "samples.csv").write_text("file,strain\na,WT\nb,mutant\n")
    update_samples(lab, load_experiment(lab, "trial"))
    save_request(lab, "trial", Request("strain", percent_of_control=True), alone=True)
    shown = page.write("results", experiment="trial").json()
    query = {"experiment": "trial", "choices": json.dumps(shown["choices"]), "name": "groups"}
    assert "(% of control)" in shown["tables"][0]["title"]
    assert "(% of control)" in page.read("figure", **query)["svg"]


def test_with_every_plate_excluded_the_results_say_so(page, lab):
    with publishing(lab) as database:
        database.session.execute("UPDATE plates SET excluded = 'mould'")
    shown = page.write("results", experiment="trial").json()
    assert shown["fault"].startswith("No plate is left to show. Excluded: mould (4)")
    assert not shown["figures"]


def test_dropped_spectra_are_learnt_from_and_identified(page, tmp_path):
    for write, train in ((write_library, True), (write_new_samples, False)):
        source = tmp_path / write.__name__
        write(source)
        for path in source.iterdir():
            page.upload(path.name, path.read_bytes(), source.name, "spectra").raise_for_status()
        dataset = page.write("examine_spectra", name=source.name, train=train).json()
        page.jobs.run()
    rows = page.read("verdicts", **dataset)["tables"][0]["rows"]
    assert [row[1] for row in rows] == ["simulated A", "simulated B", "simulated C", "unknown"]


def test_each_table_of_verdicts_names_its_model_and_warnings_follow_the_model(page, lab):
    sample = {"dataset": "mine", "sample": "s", "verdict": "A", "spectra": 4, "vote_share": 1.0}
    answers = [{"held_out": True, "model": "new:2"}, {"held_out": False, "model": "old:1"}]
    score = {"dataset": "library", "is_default": True}
    with publishing(lab) as database:
        database.replace(VERDICTS, [sample | answer for answer in answers])
        database.replace(SCORES, [score | {"model": m, "warning": m} for m in ("old:1", "old:2")])
    page.jobs.outcomes["spectra mine"] = ["A note."]
    shown = page.read("verdicts", dataset="mine")
    assert [(table["title"], table.get("notes")) for table in shown["tables"]] == [
        ("Verdicts, by old:1", ["A note."]),
        ("Held-out verdicts on known samples, by new:2", None),
    ]
    assert shown["fault"] == "old:1"


def test_dropped_spectra_do_not_hide_a_data_set_of_the_same_name(page, lab, tmp_path):
    register_dataset(lab, tmp_path / "day")
    lab.spectra.rmdir()
    page.upload("a.txt", b"1 2", "day", "spectra")
    assert page.write("examine_spectra", name="day", train=False).json() == {"dataset": "day-2"}
    assert not page.read("verdicts", dataset="day")["busy"]


def test_uploads_keep_subfolders_and_never_replace_or_repeat_a_file(page, lab):
    source = lab.scans / "trial"
    measured = (source / "a.png").read_bytes()
    assert page.upload("day 2/<b>.png", b"new", "TRIAL").json() == {"name": "trial", "is_new": True}
    assert (source / "day 2" / "<b>.png").read_bytes() == b"new"
    assert page.upload("samples.csv", b"file,strain\n").json()["is_new"]
    before = files_in(source)
    for path in ("a.png", "again/a.png"):
        assert not page.upload(path, measured).json()["is_new"]
    for path, cause in [("b.png", "different file"), ("Samples.xlsx", "sample sheet already")]:
        assert cause in page.upload(path, measured).json()["fault"]
    assert files_in(source) == before


def test_no_upload_lands_outside_its_folder(page, lab, tmp_path):
    (lab.scans / "trial" / "link").symlink_to(tmp_path)
    before = files_in(tmp_path)
    outside = str(tmp_path / "x.png")
    for path in [
        "../x.png",
        "a/../../x.png",
        outside,
        "..\\x.png",
        "link/x.png",
        "x.py",
        "",
        "a\0.png",
    ]:
        assert page.upload(path, b"x").is_client_error
    too_long = {"Content-Length": str(MOST_FILE_BYTES + 1)}
    assert "4,000 MB" in page.put("/api/upload", headers=too_long).json()["fault"]
    assert files_in(tmp_path) == before
    name = page.upload("x.png", b"x", name="../../up").json()["name"]
    assert (lab.scans / name / "x.png").resolve().parent.parent == lab.scans


def test_other_sites_are_refused(page, lab):
    accept = {"plate": A, "revision": page.show()["revision"], "change": {"kind": "accept"}}
    upload = {"kind": "scans", "name": "trial", "path": "x.png", "modified_ms": 0}
    for headers in [
        {"Origin": "https://example.org"},
        {"Origin": "http://127.0.0.1:3000"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Host": "example.org:8765"},
    ]:
        for answer in (
            page.get("/api/plate", params={"plate": A}, headers=headers),
            page.get("/demo/api/overview", headers=headers),
            page.post("/api/edit", json=accept, headers=headers),
            page.put("/api/upload", params=upload, content=b"x", headers=headers),
        ):
            assert answer.status_code == 403
    assert page.post("/api/edit", content="{}").status_code == 415
    assert page.write("edit", plate="x" * MOST_REQUEST_BYTES).status_code == 413
    assert not list(Corrections(lab).all())
    assert not (lab.scans / "trial" / "x.png").exists()

    linked = page.get("/", headers={"Sec-Fetch-Site": "cross-site"})
    assert linked.is_success
    assert "frame-ancestors 'none'" in linked.headers["Content-Security-Policy"]


def test_no_request_reaches_a_file_by_its_path(page, lab):
    (lab.root.parent / "outside.toml").write_text('source = "scans/trial"')
    for path, query in [
        ("/%2e%2e/app.py", {}),
        ("/api/plates", {"experiment": "../../outside"}),
        ("/api/thumbnail", {"plate": "trial/../../../../outside.toml", "key": ""}),
        ("/api/preview", {"key": "../../../outside.toml"}),
        ("/api/picture_pixels", {"experiment": "trial", "file": "../trial/a.png", "key": ""}),
    ]:
        assert page.get(path, params=query).is_client_error


def test_stopping_publishes_what_is_waiting(lab):
    with serving(lab, 0, 0) as port, httpx2.Client(base_url=f"http://127.0.0.1:{port}") as client:
        edit(client, kind="exclude", reason="mould")
    assert [row["file"] for row in select(lab, "plates", excluded="mould")] == ["a.png"]


def test_fine_tuning_says_what_it_lacks(page, monkeypatch):
    page.write("finetune")
    with pytest.raises(UserError, match="corrected"):
        page.jobs.run()
    monkeypatch.setattr("swarm_assets.extras.find_spec", lambda name: None)
    assert 'pip install "swarm_assets[train]"' in page.read("status")["training"]["lacks"]


def test_a_taken_port_is_named(lab):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(UserError, match=f"Port {port}"), serving(lab, port):
            pass


def test_a_kill_amid_saves_loses_none_that_was_answered(lab):
    answered = 0
    with review_command(lab) as (server, url), httpx2.Client(base_url=url.split("?")[0]) as client:
        edit(client, kind="accept")
        edit(client, kind="exclude", reason="0")
        killer = threading.Timer(0.23, kill, [server])
        killer.start()
        with suppress(httpx2.TransportError):
            while edit(client, kind="exclude", reason=str(answered + 1)).raise_for_status():
                answered += 1
        killer.join()
    (saved,) = Corrections(lab).all()
    assert int(saved.correction.excluded) in (answered, answered + 1)
    assert saved.correction.accepted
    assert Corrections(lab).undo(saved.key).version == saved.version + 1
