"""Registered versions as MLflow models: an `MLmodel` file beside the weights, and no pickle.

Stored `MLmodel` files name this module, so it must stay where it is.
"""

import json
import platform
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

if TYPE_CHECKING:
    from swarm_assets.arrays import Array, ByteArray

MLMODEL_FILE = "MLmodel"
ONNX_FILE = "model.onnx"
WEIGHTS_FILE = "model.safetensors"

# Each tensor's type and shape, by its name.
Tensors = Mapping[str | None, tuple[str, list[int]]]


class PlatePredictor:
    """From one RGB picture to a row for each dish.

    `ring_count` is summed over its colonies, and `colony` is all their growth in the dish's view.
    """

    inputs: ClassVar[Tensors] = {None: ("uint8", [-1, -1, 3])}
    outputs: ClassVar[Tensors] = {
        "dish_x_px": ("float64", [-1]),
        "dish_y_px": ("float64", [-1]),
        "dish_outer_radius_px": ("float64", [-1]),
        "colony_area_px": ("float64", [-1]),
        "colony_count": ("float64", [-1]),
        "ring_count": ("float64", [-1]),
        "flags": ("str", [-1]),
        "colony": ("bool", [-1, -1, -1]),
    }

    def __init__(self, folder: Path, name: str) -> None:
        from swarm_assets.models.plate_models import load_networks

        self._model = load_networks(((name, folder / ONNX_FILE),))

    def predict(self, rgb: "ByteArray", params: None = None) -> "dict[str, Array]":
        import numpy as np

        from swarm_assets.plates.features import measure

        rows = []
        for plate in self._model.find_plates(rgb):
            found, dish = self._model.segment(plate), plate.dish
            colonies = found.colonies(plate)
            counts = (
                found.colony.sum() * dish.px_per_view_pixel**2,
                len(colonies),
                sum(measure(*colony.alone(plate)).ring_count for colony in colonies),
            )
            flags = "; ".join(dish.flags + found.flags)
            known = counts if found.countable else (np.nan,) * len(counts)
            rows.append((*dish.centre_px, dish.outer_radius_px, *known, flags, found.colony))
        return {
            str(name): np.array([row[at] for row in rows], kind)
            for at, (name, (kind, _)) in enumerate(self.outputs.items())
        }


class RamanPredictor:
    """From one sample's raw (spectrum, point) intensities to a row for each spectrum."""

    inputs: ClassVar[Tensors] = {
        "wavenumbers": ("float64", [-1]),
        "intensities": ("float64", [-1, -1]),
    }
    outputs: ClassVar[Tensors] = {
        "predicted": ("object", [-1]),
        "best_match": ("object", [-1]),
        "confidence": ("float64", [-1]),
        "strangeness": ("float64", [-1]),
        "refused": ("object", [-1]),
        "doubts": ("object", [-1]),
    }

    def __init__(self, folder: Path, name: str) -> None:
        from swarm_assets.models.raman.model import load_model

        self._model = load_model(folder / WEIGHTS_FILE)

    def predict(self, spectra: "Mapping[str, Array]", params: None = None) -> "dict[str, Array]":
        from swarm_assets.models.raman.predict import predict_spectra

        return predict_spectra(self._model, spectra["wavenumbers"], spectra["intensities"])


_BY_TASK: dict[str, type[PlatePredictor | RamanPredictor]] = {
    "plates": PlatePredictor,
    "raman": RamanPredictor,
}


def mlmodel_text(task: str, name: str, run_id: str) -> str:
    """JSON, which is YAML too. Written without MLflow, so that any command can add one."""

    def schema(tensors: Tensors) -> str:
        return json.dumps(
            [
                {"type": "tensor", "tensor-spec": {"dtype": kind, "shape": shape}}
                | ({"name": label} if label else {})
                for label, (kind, shape) in tensors.items()
            ]
        )

    predictor = _BY_TASK[task]
    flavor = {
        "loader_module": __name__,
        "config": {"task": task, "name": name},
        "python_version": platform.python_version(),
    }
    signature = {"inputs": schema(predictor.inputs), "outputs": schema(predictor.outputs)}
    document = {"flavors": {"python_function": flavor}, "signature": signature, "run_id": run_id}
    return json.dumps(document, indent=1)


def _load_pyfunc(path: str, config: Mapping[str, Any]) -> PlatePredictor | RamanPredictor:
    """What `mlflow.pyfunc.load_model` calls."""
    return _BY_TASK[config["task"]](Path(path), config["name"])
