import shutil

import dagster as dg
import pytest

from swarm_assets.cli.train import RECIPES
from swarm_assets.defs.loading import load_definitions
from swarm_assets.defs.measuring.automation import changed_scans, nightly
from swarm_assets.defs.resources import Data, Workers
from swarm_assets.defs.running import metadata_of, open_instance
from swarm_assets.measuring.corrections import Corrections
from swarm_assets.measuring.experiments import load_experiment, update_experiment
from swarm_assets.measuring.stages import list_plates
from swarm_assets.plates.correction import Correction
from swarm_assets_tests.scanned import OPTIONS, save_scan


def resources(folder):
    return {"data": Data(path=str(folder.root))}


@pytest.fixture
def watched(measured, swarm):
    swarm(measured, "measure", "lab")
    return measured


@pytest.fixture
def ticks(watched):
    """`ticks(n)` looks n times, and gives the experiments that each look asked for."""
    cursor = [None]

    def tick(instance):
        with dg.build_sensor_context(instance, cursor[0], resources=resources(watched)) as context:
            result = changed_scans(context)
        cursor[0] = result.cursor
        return [request.partition_key for request in result.run_requests]

    with open_instance(watched) as instance:
        yield lambda count: [tick(instance) for _ in range(count)]


def test_the_graph_and_its_defaults(folder):
    definitions = load_definitions(Data(path=str(folder.root)), Workers())
    dg.Definitions.validate_loadable(definitions)
    graph = definitions.resolve_asset_graph()
    assert graph.get(dg.AssetKey("predicted_masks")).parent_keys == {
        dg.AssetKey("polar_images"),
        dg.AssetKey("plate_model"),
    }
    assert [node.key for node in graph.asset_nodes if not node.description] == []
    assert changed_scans.default_status == dg.DefaultSensorStatus.RUNNING
    assert nightly.default_status == dg.DefaultScheduleStatus.RUNNING


def test_materializing_everything_trains_nothing_and_says_so(watched):
    definitions = load_definitions(Data(path=str(watched.root)), Workers(count=0))
    chosen = dg.AssetSelection.groups("train") - dg.AssetSelection.assets("ground_truth_masks")
    result = dg.materialize(definitions.assets, resources=definitions.resources, selection=chosen)
    for asset in RECIPES:
        assert f"run the job train_{asset}" in metadata_of(result, asset)["skipped"]
    assert not (watched.mlflow / "mlflow.db").exists()
    assert not (watched.corrections / "imagej").exists()


def test_a_clean_run_hides_no_other_experiment_s_failed_check(measured, swarm):
    save_scan(measured.scans / "torn" / "a.png", 0)
    (measured.scans / "torn" / "b.png").write_bytes(b"torn")
    swarm(measured, "measure", measured.scans / "torn", *OPTIONS)
    swarm(measured, "measure", "lab")
    key = dg.AssetCheckKey(dg.AssetKey("feature_tables"), "no_rejected_files")
    with open_instance(measured) as instance:
        latest = instance.event_log_storage.get_asset_check_partition_info([key])
        with dg.build_sensor_context(instance, resources=resources(measured)) as context:
            assert "Not measured in torn: b.png" in changed_scans(context).skip_reason.skip_message
    statuses = {each.partition_key: each.latest_execution_status.name for each in latest}
    assert statuses == {"lab": "SUCCEEDED", "torn": "FAILED"}


def test_a_dropped_folder_is_asked_for_once_and_only_when_it_has_finished_copying(watched, ticks):
    assert ticks(2) == [[], []]
    for number in range(2):
        save_scan(watched.scans / "dropped" / f"{number}.png", number)
        assert ticks(1) == [[]]
    assert ticks(2) == [["dropped"], []]


def test_each_kind_of_change_is_seen(watched, ticks, swarm):
    source = watched.scans / "lab"
    key = list_plates(watched, load_experiment(watched, "lab"))[0].correction_key
    for change in (
        (source / "plate 3.png").unlink,
        lambda: save_scan(source / "plate 2.png", 4),
        lambda: (source / "samples.csv").write_text("file,strain\nplate 0,wt\n"),
        lambda: update_experiment(watched, "lab", dish_mm=91),
        lambda: Corrections(watched).save(key, Correction(excluded="dry"), label=""),
    ):
        change()
        assert ticks(3) == [[], ["lab"], []]
    save_scan(source / "plate 3.png", 3)
    swarm(watched, "measure", "lab")
    assert ticks(2) == [[], []]


def test_a_missing_or_forgotten_folder_is_left_alone(watched, ticks, swarm):
    source = watched.scans / "lab"
    away = source.rename(watched.root / "away")
    assert ticks(2) == [[], []]
    away.rename(source)
    swarm(watched, "forget", "lab")
    assert ticks(2) == [[], []]
    save_scan(source / "new.png", 4)
    assert ticks(2) == [[], ["lab"]]


def test_the_night_takes_only_what_is_stale(watched):
    def asked():
        with (
            open_instance(watched) as instance,
            dg.build_schedule_context(instance, resources=resources(watched)) as context,
        ):
            return [request.partition_key for request in nightly(context)]

    assert asked() == []
    shutil.rmtree(watched.derived)
    assert asked() == ["lab"]
