import csv
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import dagster as dg
import numpy as np
import pytest

from swarm_assets.cli.raman import run_example
from swarm_assets.defs.raman.sensor import new_spectra
from swarm_assets.defs.resources import Data
from swarm_assets.defs.running import metadata_of, open_instance, run_job
from swarm_assets.models.raman import recipes
from swarm_assets.models.raman.trust import AT_CHANCE, NO_GROUPS
from swarm_assets.raman import tables, training
from swarm_assets.raman.datasets import Dataset
from swarm_assets.spectra.simulate import (
    FINGERPRINT_CM1,
    draw_culture,
    write_bacteria_id,
    write_columns,
    write_library,
    write_new_samples,
)
from swarm_assets.store.catalogue import Catalogue
from swarm_assets.store.database import connect, select
from swarm_assets.store.folder import DataFolder

LIBRARY, SAMPLES, MODEL = "simulated-library", "simulated-samples", "simulated-library-blend:1"
# Dies without warning at the given fit, as under kill -9.
KILLED_RUN = """
import itertools, os, sys
from swarm_assets.cli import main
from swarm_assets.models.raman import recipes
fit, calls = recipes.fit, itertools.count(1)
recipes.fit = lambda *lesson: os._exit(9) if next(calls) == 4 else fit(*lesson)
main(sys.argv[1:])
"""


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    folder = DataFolder(tmp_path_factory.mktemp("raman") / "data").prepare()
    run_example(folder)
    return folder


@pytest.fixture
def lab(example, tmp_path, monkeypatch):
    """The example, moved. Pictures take most of a small run, and are tested on the original."""
    monkeypatch.setattr(training, "draw_pictures", lambda *_: {})
    return DataFolder(shutil.copytree(example.root, tmp_path / "moved"))


def verdicts(folder, dataset):
    return {r["sample"]: r["verdict"] for r in select(folder, "sample_verdicts", dataset=dataset)}


def test_the_example_names_known_species_and_not_the_stranger(example):
    names = [*(f"simulated {letter}" for letter in "ABC"), "unknown"]
    assert list(verdicts(example, SAMPLES).values()) == names
    statuses = [row["status"] for row in select(example, "sample_verdicts", dataset=SAMPLES)]
    assert statuses == ["ok", "ok", "ok", "review"]
    with (example.reports / "raman" / SAMPLES / "verdicts.csv").open(encoding="utf-8-sig") as file:
        assert [row["verdict"] for row in csv.DictReader(file)] == names


def test_the_scores_are_those_of_the_held_out_answers(example):
    grouped, random = select(example, "raman_scores", dataset=LIBRARY, is_default=True)
    assert (grouped["validation"], random["validation"]) == ("grouped", "random")
    assert "Optimistic" in random["note"]
    rows = select(example, "spectrum_predictions", dataset=LIBRARY, held_out=True)
    assert len(rows) == 180
    assert grouped["accuracy"] == np.mean([row["best_match"] == row["label"] for row in rows])
    with connect(example) as session:
        query = "SELECT count(*) FROM duckdb_columns() WHERE table_name IN ? AND comment IS NULL"
        assert session.execute(query, [list(tables.BY_NAME)]).fetchone() == (0,)


def test_the_documented_queries_give_rows(example, swarm):
    page = (Path(__file__).parents[2] / "docs" / "raman.md").read_text("utf-8")
    queries = re.findall(r"```sql\n(.*?)```", page, re.DOTALL)
    assert len(queries) == 2
    for sql in queries:
        assert len(swarm(example, "sql", sql, "--csv").output.splitlines()) > 1, sql


def test_the_run_holds_the_four_pictures(example):
    run_folder = Catalogue(example.mlflow).find(MODEL).folder.parent
    assert len(list(run_folder.glob("*.png"))) == 4


def test_bad_files_cost_only_themselves_and_names_stay_text(lab, swarm, tmp_path):
    source = tmp_path / "new"
    cells = draw_culture(1, 50, 6)
    cells[0] = 600
    write_columns(source / "good.csv", FINGERPRINT_CM1[::-1], cells[:, ::-1])
    write_columns(source / "short.csv", FINGERPRINT_CM1[:200], cells[:, :200])
    (source / "broken.wdf").write_bytes(b"WDF1")
    (source / "samples.csv").write_text("file,sample\ngood,=1+<b>\n", encoding="utf-8")
    output = swarm(lab, "raman", "identify", source).output
    assert verdicts(lab, "new") == {"=1+<b>": "simulated B"}
    assert "does not cover" in output and "flat" in output
    assert {row["file"] for row in select(lab, "rejected_spectra")} == {"short.csv", "broken.wdf"}
    reports = lab.reports / "raman" / "new"
    assert "=1+&lt;b&gt;" in (reports / "verdicts.html").read_text(encoding="utf-8")
    assert "'=1+<b>" in (reports / "verdicts.csv").read_text(encoding="utf-8")

    for path in source.iterdir():
        path.unlink()
    assert "No result was changed" in swarm(lab, "raman", "identify", source, exit_code=1).output
    assert verdicts(lab, "new")
    (source / "broken.wdf").write_bytes(b"WDF1")
    assert "No spectrum" in swarm(lab, "raman", "identify", source, exit_code=1).output
    swarm(lab, "raman", "forget", "new")
    assert not select(lab, "rejected_spectra") and verdicts(lab, SAMPLES)


def test_a_refused_command_is_not_remembered(lab, swarm, tmp_path):
    """A folder that counts as trained on is passed over by the sensor from then on."""
    before = Dataset.readable(lab)
    assert "label" in swarm(lab, "raman", "train", lab.spectra / SAMPLES, exit_code=1).output
    (tmp_path / "photos").mkdir()
    assert "no spectra" in swarm(lab, "raman", "train", tmp_path / "photos", exit_code=1).output
    no_standard = lab.spectra / SAMPLES / "sample of A.csv"
    swarm(lab, "raman", "identify", lab.spectra / SAMPLES, "--standard", no_standard, exit_code=1)
    assert Dataset.readable(lab) == before


def test_a_colleague_gets_the_same_answers_from_one_file(example, folder, swarm, tmp_path):
    swarm(example, "raman", "export", tmp_path / "ours.safetensors")
    source = example.spectra / SAMPLES
    swarm(folder, "raman", "identify", source, "--model", tmp_path / "ours.safetensors")
    theirs, ours = (
        select(each, "spectrum_predictions", "predicted, confidence", dataset=SAMPLES)
        for each in (folder, example)
    )
    assert theirs == ours


def test_a_killed_training_resumes_to_the_same_scores(example, lab, swarm, monkeypatch):
    shutil.rmtree(lab.derived)
    command = ["raman", "train", lab.spectra / LIBRARY, "--compare", "none"]
    killed = subprocess.run(
        [sys.executable, "-c", KILLED_RUN, *map(str, command)],
        env=os.environ | {"SWARM_DATA": str(lab.root)},
    )
    assert killed.returncode == 9
    assert select(lab, "raman_scores") == select(example, "raman_scores")

    fits, fit = [], recipes.fit
    monkeypatch.setattr(recipes, "fit", lambda *lesson: fits.append(1) or fit(*lesson))
    swarm(lab, *command)
    # One final fit, three grouped and five random; three were done.
    assert len(fits) == 6
    assert select(lab, "raman_scores") == select(example, "raman_scores")
    assert len(Catalogue(lab.mlflow).versions()) == 1


def test_fine_tuning_adds_a_class_and_scores_only_unseen_files(lab, swarm, tmp_path):
    quick = ["--compare", "none", "--epochs", 12, "--rate", 0.01]
    write_library(tmp_path / "old", species=2, cultures=2)
    write_library(tmp_path / "more", species=3, cultures=3)
    swarm(lab, "raman", "train", tmp_path / "old", "--recipe", "ramannet", *quick)
    swarm(lab, "raman", "train", tmp_path / "more", "--from", "old-ramannet", *quick)
    (headline,) = select(lab, "raman_scores", dataset="more", validation="grouped")
    assert headline["spectra"] == 100 and headline["accuracy"] > 0.9

    assert "keeps its model" in swarm(lab, "raman", "identify", lab.spectra / SAMPLES).output
    swarm(lab, "raman", "identify", lab.spectra / SAMPLES, "--model", "more-ramannet")
    assert verdicts(lab, SAMPLES)["sample of C.csv"] == "simulated C"


def test_a_bacteria_id_folder_gives_the_papers_three_tasks(lab, swarm, tmp_path):
    write_bacteria_id(tmp_path / "bid", counts=(40, 10, 4), points=400, noise=0.02)
    options = ["--recipe", "ramannet", "--compare", "none", "--epochs", 12, "--rate", 0.02]
    output = swarm(lab, "raman", "train", tmp_path / "bid", *options).output
    assert "not clinical advice" in output
    scores = {row["task"]: row for row in select(lab, "raman_scores", dataset="bid")}
    assert {row["validation"] for row in scores.values()} == {"test"}
    assert [scores[task]["spectra"] for task in ("class", "treatment", "methicillin")] == [
        120,
        120,
        20,
    ]
    assert scores["treatment"]["accuracy"] >= scores["class"]["accuracy"] > 0.3
    assert scores["class"]["parameters"] == 400 * 30 + 46


def test_no_button_trains_on_samples_or_moves_an_answer(lab):
    for day in ("monday", "tuesday"):
        write_new_samples(lab.spectra / SAMPLES / day, species=2)
    before = select(lab, "sample_verdicts"), Catalogue(lab.mlflow).versions()
    result = run_job(lab, "raman_train", partition=SAMPLES)
    assert "is a folder to identify" in metadata_of(result, "raman_evaluation")["skipped"]
    assert (select(lab, "sample_verdicts"), Catalogue(lab.mlflow).versions()) == before

    # The first release listed libraries among the folders to identify.
    held_out = select(lab, "sample_verdicts", held_out=True)
    run_job(lab, "raman_identify", partition=LIBRARY)
    assert select(lab, "sample_verdicts", held_out=True) == held_out

    (lab.spectra / LIBRARY / "samples.csv").unlink()
    result = run_job(lab, "raman_train", partition=LIBRARY)
    assert "no spectrum has a label" in metadata_of(result, "preprocessed_spectra")["skipped"]
    assert select(lab, "sample_verdicts", held_out=True) == held_out


def test_each_asset_does_its_own_stage_and_keeps_its_version(lab, monkeypatch):
    def versions(*assets):
        result = run_job(lab, "raman_train", partition=LIBRARY, only=assets)
        events = result.get_asset_materialization_events()
        tags = (event.step_materialization_data.materialization.tags for event in events)
        return [each["dagster/data_version"] for each in tags]

    monkeypatch.setattr(recipes, "fit", None)
    first = versions("spectral_libraries", "preprocessed_spectra")
    assert versions("spectral_libraries", "preprocessed_spectra") == first
    write_columns(
        lab.spectra / LIBRARY / "simulated A day 1.csv", FINGERPRINT_CM1, draw_culture(0, 7, 20)
    )
    assert not set(versions("spectral_libraries", "preprocessed_spectra")) & set(first)
    assert versions("raman_evaluation") == ["skipped"]


@pytest.mark.parametrize(
    ("species", "has_groups", "said", "doubt"),
    [((0, 1), False, "Without groups", NO_GROUPS), ((0, 0), True, "cannot tell", AT_CHANCE)],
)
def test_an_untested_or_useless_model_gives_no_ok_and_no_antibiotic(
    lab, swarm, tmp_path, species, has_groups, said, doubt
):
    rows = [["diagnosis", "patient" if has_groups else "note", *FINGERPRINT_CM1[::4]]]
    for day in range(4):
        for place, label in enumerate(("control", "P. mirabilis")):
            cells = draw_culture(species[place], 2 * day + place, 6, FINGERPRINT_CM1[::4])
            rows += [[label, f"p{2 * day + place}", *cell] for cell in cells]
    (table := tmp_path / "table.csv").write_text("\n".join(",".join(map(str, r)) for r in rows))
    output = swarm(lab, "raman", "train", table, "--recipe", "lda", "--compare", "none").output
    assert said in output and "For P. mirabilis: sensitivity" in output
    new = draw_culture(species[1], 50, 6)
    write_columns(tmp_path / "new.csv", FINGERPRINT_CM1, new)
    swarm(lab, "raman", "identify", tmp_path / "new.csv")
    (row,) = select(lab, "sample_verdicts", dataset="new.csv")
    assert (row["status"], row["treatment_research_only"]) == ("review", None)
    assert doubt in row["flags"] or row["verdict"] == "unknown"
    assert not select(lab, "spectrum_predictions", dataset="table.csv", status="ok")


def test_inspect_says_what_was_read_and_changes_no_setting(folder, swarm, tmp_path):
    source = tmp_path / "set"
    for kind, name in enumerate(("A&B", "C")):
        (source / name).mkdir(parents=True)
        for day in (1, 2):
            np.save(source / name / f"day {day}.npy", draw_culture(kind, day, 4))
    (source / "scan.wip").write_bytes(b"?")
    (source / "broken.spc").write_bytes(b"?")
    output = swarm(folder, "raman", "inspect", source, "--axis", 500, 1800).output
    assert re.search(r"A&B/day 2.npy +4 +4 +400 +500 to 1800 +A&B +day 2", output)
    assert "broken.spc: it is cut short" in output and "scan.wip" in output
    page = (folder.reports / "raman" / "set" / "inspection.html").read_text("utf-8")
    assert page.count("<img") == 2 and "A&amp;B" in page
    assert not Dataset.ids(folder)


def test_a_person_s_files_among_the_reports_outlast_a_run_and_forgetting(lab, swarm):
    reports = lab.reports / "raman" / SAMPLES
    (reports / "verdicts.csv").write_text("checked by me")
    swarm(lab, "raman", "forget", SAMPLES)
    assert [path.read_text() for path in reports.iterdir()] == ["checked by me"]


def test_the_sensor_identifies_a_dropped_folder_once_it_has_settled(lab):
    def look(cursor):
        with open_instance(lab) as instance:
            resources = {"data": Data(path=str(lab.root))}
            with dg.build_sensor_context(instance, cursor, resources=resources) as context:
                result = new_spectra(context)
        return result.cursor, [request.partition_key for request in result.run_requests]

    shutil.rmtree(lab.spectra / SAMPLES)
    write_new_samples(lab.spectra / "monday", species=1)
    cursor, asked = look(None)
    assert asked == []
    write_new_samples(lab.spectra / "monday", species=2)
    cursor, asked = look(cursor)
    assert asked == []
    cursor, asked = look(cursor)
    assert asked == ["monday"]
    run_job(lab, "raman_identify", partition="monday")
    assert list(verdicts(lab, "monday").values()) == ["simulated A", "simulated B"]
    assert look(look(cursor)[0])[1] == []
    assert verdicts(lab, SAMPLES)
