import tarfile
from pathlib import Path

import pytest

from swarm_assets.store.folder import DataFolder


@pytest.fixture(scope="module")
def unpack(tmp_path_factory):
    """Gives a fresh copy of the folder that `make.py` wrote, in a place that URIs must escape."""

    def fresh():
        place = tmp_path_factory.mktemp("released") / "Zoë's 100%20 data"
        with tarfile.open(Path(__file__).with_name("data.tar.xz")) as archive:
            archive.extractall(place, filter="data")
        return DataFolder(place / "data")

    return fresh
