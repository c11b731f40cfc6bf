"""Teaching the bundled network a lab's own plates."""

from collections.abc import Sequence
from functools import cache
from typing import Unpack

import numpy as np

from swarm_assets.arrays import FloatArray
from swarm_assets.models.checkpoint import with_weights
from swarm_assets.models.plate_net import BUNDLED_ONNX
from swarm_assets.models.plate_net.examples import example, simulated_plate
from swarm_assets.models.plate_net.familiarity import widen_what_is_usual
from swarm_assets.models.plate_net.learn import learn
from swarm_assets.models.plate_net.network import PlateNet
from swarm_assets.models.training import Hooks
from swarm_assets.plates.plate import Plate
from swarm_assets.plates.segmentation import Segmentation

BUNDLED_WEIGHTS = BUNDLED_ONNX.with_suffix(".safetensors")
_REHEARSED_PLATES = 150


def bundled_network() -> PlateNet:
    return with_weights(PlateNet(), BUNDLED_WEIGHTS)


def fine_tune(
    training: Sequence[tuple[Plate, Segmentation]],
    validation: Sequence[tuple[Plate, Segmentation]] = (),
    *,
    epochs: int,
    steps: int,
    seed: int = 0,
    **hooks: Unpack[Hooks],
) -> PlateNet:
    """Half of each batch is simulated, so that a few corrections do not erase all else."""
    own = [example(*pair) for pair in training]

    @cache
    def rehearsed(index: int) -> FloatArray:
        return example(*simulated_plate(index))

    def draw(rng: np.random.Generator) -> FloatArray:
        if rng.random() < 0.5:
            return own[rng.integers(len(own))]
        return rehearsed(int(rng.integers(min(_REHEARSED_PLATES, epochs * steps))))

    model = learn(
        bundled_network(),
        draw,
        epochs=epochs,
        steps=steps,
        learning_rate=5e-4,
        seed=seed,
        validation=[example(*pair) for pair in validation],
        **hooks,
    )
    widen_what_is_usual(model, own)
    return model
