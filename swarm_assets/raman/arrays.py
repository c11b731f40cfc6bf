"""A folder of spectra as arrays, for a user's own Python."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from swarm_assets.arrays import Array, FloatArray
from swarm_assets.raman.datasets import Dataset
from swarm_assets.raman.inventory import take_inventory
from swarm_assets.raman.preparing import read_library
from swarm_assets.store.folder import DataFolder


class FolderArrays(NamedTuple):
    """`intensities` is (spectrum, point). Text is "" where not known. `notes` name refusals."""

    wavenumbers: FloatArray
    intensities: FloatArray
    labels: Array
    groups: Array
    samples: Array
    notes: list[str]


def read_folder(path: str | Path, **settings: Any) -> FolderArrays:
    """The spectra that `swarm raman train PATH` would use: despiked, on one axis, otherwise raw.

    `settings` are `axis`, `laser_nm`, `label`, `group`, `standard` and `range_cm1`.
    """
    dataset = Dataset.checked({"id": "", "source": Path(path), **settings}, "read_folder")
    library = read_library(take_inventory(DataFolder("data"), dataset))
    texts = (np.array(library.usable[name], dtype=str) for name in ("label", "group", "sample"))
    labels, groups, samples = texts
    spectra, notes = library.spectra, library.faults + library.messages()
    return FolderArrays(spectra.wavenumbers, spectra.cleaned, labels, groups, samples, notes)
