"""Teaching the bundled network a lab's own plates. The encoder stays as it is."""

from collections.abc import Sequence
from functools import cache
from typing import Unpack

import numpy as np

from swarm_assets.models.checkpoint import with_weights
from swarm_assets.models.growth_net import BUNDLED_ENCODER, BUNDLED_ONNX
from swarm_assets.models.growth_net.examples import Example, simulated_example
from swarm_assets.models.growth_net.learn import learn
from swarm_assets.models.growth_net.network import GrowthNet
from swarm_assets.models.growth_net.real_examples import Labelled
from swarm_assets.models.runtime import open_session
from swarm_assets.models.training import Hooks
from swarm_assets.plates.plate import Plate
from swarm_assets.plates.segmentation import Segmentation

BUNDLED_WEIGHTS = BUNDLED_ONNX.with_suffix(".safetensors")
_REHEARSED_SCENES = 400
_OWN_EXAMPLES = 400


def bundled_network() -> GrowthNet:
    return with_weights(GrowthNet(), BUNDLED_WEIGHTS)


def fine_tune(
    training: Sequence[tuple[Plate, Segmentation]],
    validation: Sequence[tuple[Plate, Segmentation]] = (),
    *,
    epochs: int,
    steps: int,
    seed: int = 0,
    **hooks: Unpack[Hooks],
) -> GrowthNet:
    """Half of each batch is simulated, so that a few corrections do not erase all else."""
    encoder = open_session(BUNDLED_ENCODER)

    def view(pair: tuple[Plate, Segmentation], index: int) -> Example:
        return next(Labelled.of_plate(*pair).examples(encoder, 1, index))

    @cache
    def example(is_own: bool, index: int) -> Example:
        return (
            view(training[index % len(training)], index)
            if is_own
            else simulated_example(encoder, index)
        )

    def draw(rng: np.random.Generator) -> Example:
        is_own = rng.random() < 0.5
        count = (
            max(_OWN_EXAMPLES, len(training)) if is_own else min(_REHEARSED_SCENES, epochs * steps)
        )
        return example(is_own, int(rng.integers(count)))

    model = bundled_network()
    model.keeps_statistics = True
    return learn(
        model,
        draw,
        epochs=epochs,
        steps=steps,
        learning_rate=5e-4,
        seed=seed,
        validation=[view(pair, index) for index, pair in enumerate(validation)],
        **hooks,
    )
