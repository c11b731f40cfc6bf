"""A trained model with all that prediction needs, and its one-file form: safetensors, no pickle."""

import json
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from swarm_assets.arrays import Array, FloatArray, IntArray
from swarm_assets.errors import UserError
from swarm_assets.models.raman import novelty, recipes
from swarm_assets.models.raman.answers import Answers, answer
from swarm_assets.models.raman.confidence import Calibration
from swarm_assets.models.raman.names import RECIPES
from swarm_assets.models.raman.trust import Trust
from swarm_assets.models.raman.weights import Weights, nest, part
from swarm_assets.spectra.preprocess import Prepared, Preprocessing
from swarm_assets.spectra.spectra import Spectra

FORMAT = 2
SAME_LASER_NM = 3.0
_KEY = "swarm_assets.raman"


@dataclass(frozen=True)
class Origin:
    """What a model was trained on. `digests` stand for the training files' spectra."""

    lasers_nm: tuple[float, ...] = ()
    instruments: tuple[str, ...] = ()
    digests: tuple[str, ...] = ()
    summary: str = ""

    @cached_property
    def _seen(self) -> frozenset[str]:
        return frozenset(self.digests)

    def has_seen(self, digest: str) -> bool:
        return digest in self._seen

    def differences(self, spectra: Spectra) -> list[str]:
        """Flags, only where both the file and the training files say what they were taken with."""
        flags = []
        laser_nm, instrument = spectra.laser_nm, spectra.instrument
        if (
            laser_nm
            and self.lasers_nm
            and min(abs(laser_nm - nm) for nm in self.lasers_nm) > SAME_LASER_NM
        ):
            known = " and ".join(f"{nm:.0f}" for nm in self.lasers_nm)
            flags.append(f"laser of {laser_nm:.0f} nm, and the model's is {known} nm")
        if (
            instrument
            and self.instruments
            and instrument.casefold() not in map(str.casefold, self.instruments)
        ):
            flags.append(
                f"instrument is {instrument}, and the model's is {' and '.join(self.instruments)}"
            )
        return flags


@dataclass(frozen=True, eq=False)
class Model:
    """An imported model has seen no spectra here: it has no `limits`, `class_means` or `trust`."""

    recipe: str
    classes: tuple[str, ...]
    preprocessing: Preprocessing
    classifier: Weights
    calibration: Calibration = field(default_factory=Calibration)
    familiar: Weights = field(default_factory=dict)
    limits: novelty.Limits | None = None
    class_means: FloatArray | None = None
    origin: Origin = Origin()
    trust: Trust | None = None

    def logits(self, spectra: Prepared) -> FloatArray:
        return recipes.member_logits(self.recipe, self.classifier, spectra).mean(axis=0)

    def probabilities(self, spectra: Prepared) -> FloatArray:
        return self.calibration.probabilities(self.logits(spectra))

    def distances(self, spectra: Prepared) -> Array:
        if not self.familiar:
            return np.zeros(len(spectra), novelty.DISTANCE)
        return novelty.distances(self.familiar, spectra)

    def answer(self, probabilities: FloatArray, distances: Array, samples: IntArray) -> Answers:
        return answer(self.classes, probabilities, distances, self.limits, self.trust, samples)

    def to_bytes(self) -> bytes:
        arrays = nest(classifier=self.classifier, familiar=self.familiar)
        arrays["wavenumbers"] = self.preprocessing.wavenumbers
        if self.class_means is not None:
            arrays["class_means"] = self.class_means
        described = {
            "format": FORMAT,
            "recipe": self.recipe,
            "classes": self.classes,
            "preprocessing": self.preprocessing.settings(),
            "calibration": self.calibration,
            "limits": self.limits,
            "origin": asdict(self.origin),
            "trust": self.trust and asdict(self.trust),
        }
        arrays = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
        return save(arrays, {_KEY: json.dumps(described)})


def load_model(path: Path) -> Model:
    try:
        with safe_open(path, "numpy") as file:
            described: dict[str, Any] = json.loads((file.metadata() or {})[_KEY])
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if described["format"] > FORMAT or described["recipe"] not in RECIPES:
            raise UserError(f"{path} was written by a newer release. Upgrade swarm_assets.")
        origin: dict[str, Any] = {
            k: tuple(v) if isinstance(v, list) else v for k, v in described["origin"].items()
        }
        return Model(
            described["recipe"],
            tuple(described["classes"]),
            Preprocessing(arrays["wavenumbers"], **described["preprocessing"]),
            part(arrays, "classifier"),
            Calibration(*described["calibration"]),
            part(arrays, "familiar"),
            novelty.Limits(*described["limits"]) if described["limits"] else None,
            arrays.get("class_means"),
            Origin(**origin),
            Trust(**described["trust"]) if described.get("trust") else None,
        )
    except (OSError, SafetensorError, KeyError, TypeError, ValueError) as error:
        raise UserError(
            f"{path}: this is no Raman model, or it is cut short ({error}). Make one with"
            " `swarm raman export`."
        ) from error
