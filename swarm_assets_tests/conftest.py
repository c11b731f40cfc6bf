import os
import shutil
import tarfile
from pathlib import Path

import pytest
from click.testing import CliRunner

from swarm_assets.store.folder import DataFolder

for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ.setdefault(variable, "1")


@pytest.fixture(scope="session", autouse=True)
def _own_settings_folder(tmp_path_factory):
    os.environ["XDG_CONFIG_HOME"] = str(tmp_path_factory.mktemp("settings"))


@pytest.fixture(scope="session")
def shared_data():
    """The real plates and spectra, which are not part of the project."""
    path = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not path.is_dir():
        pytest.skip("needs the real data in ../shared/data")
    return path


@pytest.fixture
def folder(tmp_path):
    return DataFolder(tmp_path / "data").prepare()


@pytest.fixture(scope="session")
def swarm():
    """`swarm(folder, "measure", path)` runs a command here, and returns click's result."""
    from swarm_assets.cli import main

    def run(folder, *arguments, exit_code=0):
        result = CliRunner().invoke(
            main,
            [*map(str, arguments), "--data", str(folder.root)],
            env={"SWARM_WORKERS": "0"},
            catch_exceptions=False,
        )
        assert result.exit_code == exit_code, result.output
        return result

    return run


@pytest.fixture(scope="session")
def undisturbed(swarm, tmp_path_factory):
    """A data folder whose experiment `lab`, four simulated plates, is measured. Read only."""
    from swarm_assets_tests.scanned import OPTIONS, save_scans

    folder = DataFolder(tmp_path_factory.mktemp("undisturbed") / "data")
    swarm(folder, "measure", save_scans(folder.scans / "lab", 4), *OPTIONS)
    return folder


@pytest.fixture
def measured(undisturbed, tmp_path):
    """A copy of `undisturbed`, to change."""
    return DataFolder(shutil.copytree(undisturbed.root, tmp_path / "copy"))


@pytest.fixture(scope="session")
def unpack(tmp_path_factory):
    """Gives a fresh data folder of release 0.1.0, by default in a place that URIs must escape."""

    def fresh(name="Zoë's 100%20 data"):
        place = tmp_path_factory.mktemp("released") / name
        with tarfile.open(Path(__file__).parent / "format_1" / "data.tar.xz") as archive:
            archive.extractall(place, filter="data")
        return DataFolder(place / "data")

    return fresh
