"""Every recipe behind the same three calls: `fit`, `member_logits` and `size`."""

from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType

import numpy as np

from swarm_assets.arrays import BoolArray, FloatArray, IntArray
from swarm_assets.extras import require
from swarm_assets.models.raman import blend, linear, protocols, ramannet
from swarm_assets.models.raman.protocols import Options
from swarm_assets.models.raman.weights import Weights, stack, unstack
from swarm_assets.spectra.preprocess import MIN_MODEL_POINTS, Prepared
from swarm_assets.spectra.scaling import normalise
from swarm_assets.spectra.split import Design

FINGERPRINT_END_CM1 = 1800


@dataclass(frozen=True, eq=False)
class Lesson:
    """All that a recipe may learn from.

    `reference` marks spectra that networks only pretrain on; without it they pretrain and
    fine-tune on all. `start` is a pretrained RamanNet. `scratch` is a folder for checkpoints.
    """

    spectra: Prepared
    design: Design
    options: Options = field(default_factory=Options)
    reference: BoolArray | None = None
    start: Weights | None = None
    scratch: Path | None = None

    def stage(self, *, pretraining: bool) -> tuple[FloatArray, IntArray]:
        rows = slice(None) if self.reference is None else self.reference == pretraining
        return _network_input(self.spectra)[rows], self.design.labels[rows]


def network_axis(wavenumbers: FloatArray) -> FloatArray:
    """As in the paper, the networks see the fingerprint alone, if the axis goes far beyond it."""
    fingerprint = wavenumbers[wavenumbers <= FINGERPRINT_END_CM1]
    usable = len(fingerprint) >= max(MIN_MODEL_POINTS, len(wavenumbers) / 3)
    return fingerprint if usable and wavenumbers[-1] > FINGERPRINT_END_CM1 + 400 else wavenumbers


def _network_input(spectra: Prepared, points: int | None = None) -> FloatArray:
    points = points or len(network_axis(spectra.wavenumbers))
    whole = points == len(spectra.wavenumbers)
    return spectra.finished if whole else normalise(spectra.finished[:, :points])


def pretrain(lesson: Lesson) -> tuple[Weights, FloatArray]:
    """RamanNet's first stage, and its validation accuracy after each epoch.

    Only with a reference set does it start at random, as in the paper.
    """
    steady = lesson.reference is None
    return protocols.pretrain(*lesson.stage(pretraining=True), lesson.options, steady=steady)


def fit(recipe: str, lesson: Lesson) -> Weights:
    labels = lesson.design.labels
    match recipe:
        case "blend":
            return blend.fit(lesson.spectra, lesson.design)
        case "lda":
            return linear.fit_lda(lesson.spectra.finished, labels)
        case "ramannet":
            start = lesson.start or pretrain(lesson)[0]
            return protocols.fine_tune(start, *lesson.stage(pretraining=False), lesson.options)
        case "ramannet-augmented":
            return protocols.best_of_five(_network_input(lesson.spectra), labels, lesson.options)
        case "resnet":
            return _fit_resnet(lesson)
    raise ValueError(recipe)


def _resnet() -> ModuleType:
    require("train", "The ResNet")
    from swarm_assets.models.raman import resnet

    return resnet


def _fit_resnet(lesson: Lesson) -> Weights:
    resnet = _resnet()

    def train(start: Weights | None, epochs: int, stage: int) -> Weights:
        return resnet.train(
            start,
            *lesson.stage(pretraining=start is None),
            epochs=lesson.options.epochs or epochs,
            seed=10 * lesson.options.seed + stage,
            checkpoint=lesson.scratch and lesson.scratch / f"resnet-{stage}.safetensors",
        )

    first = train(None, protocols.PRETRAINING_EPOCHS, 0)
    if lesson.reference is None:
        return stack([first])
    repeats = range(1, protocols.REPEATS + 1)
    return stack([train(first, protocols.FINE_TUNING_EPOCHS, stage) for stage in repeats])


def member_logits(recipe: str, weights: Weights, spectra: Prepared) -> FloatArray:
    """Class scores as (member, spectrum, class). A model answers with the members' mean."""
    if recipe == "blend":
        return blend.logits(weights, spectra)[None]
    if recipe == "lda":
        return linear.logits(weights, spectra.finished)[None]
    if recipe == "resnet":
        values = _network_input(spectra)
        return np.stack([_resnet().logits(net, values) for net in unstack(weights)])
    values = _network_input(spectra, weights["dense"].shape[-1])
    return np.stack([ramannet.logits(network, values) for network in unstack(weights)])


def size(recipe: str, weights: Weights, wavenumbers: FloatArray) -> tuple[int, int | None]:
    """One member's parameters, and a network's multiply-accumulates a spectrum."""
    if recipe == "resnet":
        return _resnet().size(unstack(weights)[0], len(network_axis(wavenumbers)))
    if recipe.startswith("ramannet"):
        return ramannet.size(unstack(weights)[0])
    return sum(array.size for array in weights.values()), None
