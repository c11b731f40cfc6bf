import shutil
import subprocess
import sys

import pytest

from swarm_assets.errors import UserError
from swarm_assets.measuring.segmenters import find_plate_model
from swarm_assets.store.registry import Registry


def load_with_mlflow(root, uri):
    """As a user's own script would."""
    import mlflow

    mlflow.set_tracking_uri(Registry(root).tracking_uri)
    return mlflow.pyfunc.load_model(uri)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    registry = Registry(tmp_path_factory.mktemp("lab") / "Zoë's 100%20 data?" / "mlflow")
    for seed, name in enumerate(["ring_unet", "ring_unet", "colony_patch_cnn"]):
        with registry.run(name, {"epochs": 2}, seed=seed, fingerprint="abc") as run:
            run.log_epoch(0, {"loss": 0.5})
            files = {"model.onnx": bytes([seed])}
            first, again = (registry.register(run, name, files, task="plates") for _ in range(2))
            assert first == again
    return registry


@pytest.fixture
def registry(original, tmp_path):
    return Registry(shutil.copytree(original.root, tmp_path / "moved"))


def test_a_run_records_its_settings_and_files(original):
    version = original.find("ring_unet:1")
    logged = original.client.get_run(version.run_id)
    assert logged.data.params == {"epochs": "2", "seed": "0", "data_fingerprint": "abc"}
    assert (logged.data.metrics, logged.info.status) == ({"loss": 0.5}, "FINISHED")
    assert [a.path for a in original.client.list_artifacts(version.run_id)] == [version.folder.name]


def test_a_copied_folder_uses_its_own_files(registry):
    version = registry.find("ring_unet")
    assert (version.version, (version.folder / "model.onnx").read_bytes()) == (2, b"\x01")
    assert version.folder.is_relative_to(registry.root)
    assert registry.client.get_model_version("ring_unet", "2").source == version.folder.as_uri()
    artifacts = registry.client.get_run(version.run_id).info.artifact_uri
    assert artifacts == version.folder.parent.as_uri()


def test_promotions_are_undone_one_at_a_time(registry):
    registry.promote("plates", "ring_unet:1")
    registry.promote("plates", "classical")
    assert registry.client.get_registered_model("ring_unet").aliases == {}
    assert registry.roll_back("plates") == find_plate_model(registry.root).name == "ring_unet:1"
    assert int(registry.client.get_model_version_by_alias("ring_unet", "default").version) == 1
    assert registry.roll_back("plates") is None
    with pytest.raises(UserError, match="nothing to roll back"):
        registry.roll_back("plates")


def test_only_an_unfinished_run_with_the_same_settings_resumes(registry):
    def start(epochs):
        return registry.run("ring_unet", {"epochs": epochs}, seed=7, fingerprint="abc")

    with pytest.raises(KeyboardInterrupt), start(3) as broken:
        (broken.scratch / "checkpoint").touch()
        raise KeyboardInterrupt
    for epochs, resumes in [(4, False), (3, True), (3, False)]:
        with start(epochs) as run:
            assert (run.id == broken.id, (run.scratch / "checkpoint").exists()) == (resumes,) * 2


def test_a_model_name_is_pinned_to_versions(original, registry):
    model = find_plate_model(original.root, "Paper")
    assert model.name == "colony_patch_cnn:1+ring_unet:2"
    assert find_plate_model(registry.root, model.name).identity == model.identity
    assert find_plate_model(original.root, "ring_unet:1").identity not in model.identity
    with pytest.raises(UserError, match=r"no model called 'ring_unet:9'.*ring_unet:2.*classical"):
        find_plate_model(original.root, "ring_unet:9")


def test_finding_a_model_imports_nothing_heavy(original):
    program = (
        "import sys, pathlib, swarm_assets.measuring.segmenters as models;"
        "models.find_plate_model(pathlib.Path(sys.argv[1]), 'paper');"
        "print({'mlflow', 'torch'} & set(sys.modules))"
    )
    printed = subprocess.check_output([sys.executable, "-c", program, original.root], text=True)
    assert printed.strip() == "set()"
