"""Teaching the bundled network a lab's own plates."""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import numpy as np
from safetensors.torch import load_file

from swarm_assets.arrays import FloatArray
from swarm_assets.models.plate_net import BUNDLED_ONNX
from swarm_assets.models.plate_net.examples import example, simulated_plate
from swarm_assets.models.plate_net.familiarity import widen_what_is_usual
from swarm_assets.models.plate_net.learn import learn
from swarm_assets.models.plate_net.network import PlateNet
from swarm_assets.plates.plate import Plate
from swarm_assets.plates.segmentation import Segmentation

BUNDLED_WEIGHTS = BUNDLED_ONNX.with_suffix(".safetensors")
EPOCHS = 10
STEPS = 40
_REHEARSED_PLATES = 150


def bundled_network() -> PlateNet:
    model = PlateNet()
    model.load_state_dict(load_file(BUNDLED_WEIGHTS))
    return model.eval()


def fine_tune(
    training: Sequence[tuple[Plate, Segmentation]],
    validation: Sequence[tuple[Plate, Segmentation]] = (),
    *,
    epochs: int = EPOCHS,
    steps: int = STEPS,
    seed: int = 0,
    checkpoint: Path | None = None,
    on_epoch: Callable[[int, dict[str, float]], None] | None = None,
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
        checkpoint=checkpoint,
        on_epoch=on_epoch,
    )
    widen_what_is_usual(model, own)
    return model
