"""MATLAB and NumPy files: WITec's structs, and plain arrays with or without an axis and labels."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from swarm_assets.arrays import Array
from swarm_assets.spectra.read import headers
from swarm_assets.spectra.read.binary import common_axis
from swarm_assets.spectra.read.recording import SHIFT, Recording, as_labels
from swarm_assets.spectra.spectra import MIN_POINTS, UnreadableSpectra, is_ordered

_LABELS = re.compile(r"(?i)y|labels?|y_.*")


def read_mat(path: Path) -> Recording:
    from scipy.io import loadmat
    from scipy.io.matlab import matfile_version

    with path.open("rb") as file:
        if matfile_version(file)[0] == 2:
            raise UnreadableSpectra("it is a MATLAB 7.3 file. Save it with the option -v7.")
        variables = loadmat(file, simplify_cells=True)
    structs = [value for value in variables.values() if isinstance(value, dict)]
    if scans := [struct for struct in structs if {"data", "axisscale"} <= struct.keys()]:
        return _from_witec(scans)
    return _from_arrays({name: v for each in (*structs, variables) for name, v in each.items()})


def read_numpy(path: Path) -> Recording:
    """The labels of `X_name.npy` are in `y_name.npy`, if that lies beside it."""
    if path.suffix.lower() == ".npz":
        with np.load(path) as archive:
            return _from_arrays(dict(archive))
    values = np.load(path, mmap_mode="r")
    labels = path.with_name(re.sub(r"^[Xx](?=[_.])", "y", path.name))
    if labels == path or not labels.exists():
        return _from_arrays({"": values})
    return _from_arrays({"": values, "y": np.load(labels)})


def _from_witec(scans: list[dict[str, Any]]) -> Recording:
    axes, units = zip(*(scan["axisscale"][-1][:2] for scan in scans), strict=True)
    unit = headers.unit_of(str(units[0])) or f"in the unit “{units[0]}”"
    values = np.vstack([scan["data"].reshape(-1, scan["data"].shape[-1]) for scan in scans])
    return Recording(common_axis(list(axes)), values, unit, instrument="WITec")


def _from_arrays(variables: Mapping[str, Any]) -> Recording:
    """One array of intensities; of the vectors, one may be its axis and others say what each is."""
    arrays = {n: np.squeeze(v) for n, v in variables.items() if isinstance(v, np.ndarray)}
    numeric = {n: a for n, a in arrays.items() if a.dtype.kind in "fiu" and a.size >= MIN_POINTS}
    if not numeric:
        raise UnreadableSpectra("it holds no array of intensities.")
    axes = {n: a for n, a in numeric.items() if a.ndim == 1 and is_ordered(a.astype(float))}
    others = {name: array for name, array in numeric.items() if name not in axes} or numeric
    spectra = {name: array for name, array in others.items() if array.ndim > 1} or others
    if len(spectra) > 1:
        raise UnreadableSpectra(
            f"it holds several arrays ({', '.join(list(spectra)[:5])}). Save each to its own file."
        )
    ((own_name, values),) = spectra.items()
    recording = Recording(None, values)
    fitting = [n for n, a in axes.items() if n != own_name and len(a) in values.shape]
    # A row's number is in order too, so a name that says what it is comes first.
    for name in sorted(fitting, key=lambda name: headers.unit_of(name) != SHIFT)[:1]:
        lying = values if values.shape[-1] == len(axes[name]) else values.T
        recording = Recording(axes[name], lying, headers.unit_of(name))
        del arrays[name]
    counts = values.shape if recording.axis is None else recording.values.shape[:1]
    vectors: dict[str, Array] = {
        "label" if _LABELS.fullmatch(name) else name: array
        for name, array in arrays.items()
        if array.ndim == 1 and values.ndim == 2 and len(array) in counts
    }
    return replace(recording, columns={name: as_labels(v) for name, v in vectors.items()})
