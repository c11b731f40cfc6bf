"""The authors' Keras checkpoints of RamanNet, read without TensorFlow."""

import json
from collections.abc import Sequence
from pathlib import Path

import h5py
import numpy as np

from swarm_assets.errors import UserError
from swarm_assets.models.raman.model import Model
from swarm_assets.models.raman.ramannet import KERNEL_SIZES
from swarm_assets.models.raman.weights import Weights, stack
from swarm_assets.spectra import bacteria_id
from swarm_assets.spectra.preprocess import Preprocessing

_LAYERS = ["InputLayer", "Conv1D", "Conv1D", "Add", "Conv1D", "Add", "Flatten", "Dense"]
_ACTIVATIONS = ["linear", "relu", "relu", "softmax"]


def read_checkpoint(path: Path) -> Weights:
    """The weights, which take a spectrum's points in the order that the network was trained on."""
    try:
        with h5py.File(path, "r") as file:
            layers = json.loads(file.attrs["model_config"])["config"]["layers"]
            if [layer["class_name"] for layer in layers] != _LAYERS:
                raise ValueError("its layers are another network's")
            weighted = [layer["config"] for layer in layers if "activation" in layer["config"]]
            # A layer's one subgroup gains a suffix each time that Keras reloads the model.
            groups = [
                group for each in weighted for group in file["model_weights"][each["name"]].values()
            ]
            kernels = [np.array(group["kernel:0"], np.float32) for group in groups]
            biases = [np.array(group["bias:0"], np.float32) for group in groups]
        if [layer["activation"] for layer in weighted] != _ACTIVATIONS or [
            kernel.shape for kernel in kernels[:3]
        ] != [(size, 1, 1) for size in KERNEL_SIZES]:
            raise ValueError("its filters are another network's")
    except (OSError, KeyError, ValueError, TypeError) as error:
        raise UserError(f"{path}: this is no Keras checkpoint of RamanNet ({error}).") from error
    return {f"kernel{index}": kernels[index].ravel() for index in range(3)} | {
        "biases": np.concatenate(biases[:3]),
        "dense": np.ascontiguousarray(kernels[3].T),
        "dense_bias": biases[3],
    }


def mirrored(weights: Weights) -> Weights:
    """The same network, for spectra that run the other way."""
    return {
        name: array if "bias" in name else array[..., ::-1].copy()
        for name, array in weights.items()
    }


def import_checkpoints(paths: Sequence[Path], axis_file: Path | None) -> Model:
    """One model, an ensemble if there are several. `axis_file` is the data's wavenumbers.npy."""
    members = [read_checkpoint(path) for path in paths]
    count, points = members[0]["dense"].shape
    if any(member["dense"].shape != (count, points) for member in members):
        raise UserError("These checkpoints have different sizes. Import them one by one.")
    axis = np.linspace(*bacteria_id.RANGE_CM1, points)
    if axis_file:
        try:
            axis = np.load(axis_file).astype(float).ravel()
        except (OSError, ValueError, EOFError) as error:
            raise UserError(f"{axis_file}: this is no NumPy array ({error}).") from error
        if len(axis) != points or abs(np.sign(np.diff(axis)).sum()) != points - 1:
            raise UserError(f"{axis_file}: the network needs {points} wavenumbers, in order.")
        if axis[0] > axis[-1]:
            axis, members = axis[::-1].copy(), [mirrored(member) for member in members]
    isolates = bacteria_id.ISOLATES
    return Model(
        recipe="ramannet",
        classes=isolates if count == len(isolates) else tuple(f"class {i}" for i in range(count)),
        preprocessing=Preprocessing(
            axis, "0 to 1", preprocessed=True, came_normalised=True, needs_bare_array=not axis_file
        ),
        classifier=stack(members),
    )
