"""How plate_net learns, from nothing or from the bundled weights."""

import math
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from swarm_assets.arrays import FloatArray
from swarm_assets.models.export import onnx_bytes
from swarm_assets.models.plate_net.examples import varied
from swarm_assets.models.plate_net.network import WRAP_ANGLES, PlateNet
from swarm_assets.models.training import Batch, Plan, fit, mean_loss
from swarm_assets.plates.plate import POLAR_ANGLES, POLAR_ROWS

# Narrow sectors give more plates a step; whole turns teach the context that measuring sees.
_BATCH_SHAPES = ((6, 272), (4, 432), (6, 272), (3, POLAR_ANGLES + 2 * WRAP_ANGLES))
_WARM_UP_STEPS = 60


def loss(model: PlateNet, stacks: Tensor) -> Tensor:
    """Cross-entropy of both heads on the agar, with outer rows counted for their larger area."""
    logits = model.sector(stacks[:, :2])[0].float()
    agar, colony, ridge = stacks[:, 1], stacks[:, 2], stacks[:, 3]
    area = torch.linspace(0.6, 1.4, stacks.shape[2], device=stacks.device)[:, None]
    # Small colonies would otherwise be outvoted by the agar around them.
    boost = (colony.clamp(min=0).mean((1, 2), keepdim=True) + 0.02).rsqrt().clamp(max=3)
    cross_entropy = functional.binary_cross_entropy_with_logits
    colony_weight = agar * area * boost * (colony >= 0)
    ridge_weight = agar * (1 + 2 * ridge) * (ridge >= 0)
    return cross_entropy(logits[:, 0], colony, colony_weight) + 2 * cross_entropy(
        logits[:, 1], ridge, ridge_weight
    )


def learn(
    model: PlateNet,
    draw: Callable[[np.random.Generator], FloatArray],
    *,
    epochs: int,
    steps: int,
    learning_rate: float,
    seed: int = 0,
    bf16: bool = False,
    validation: Sequence[FloatArray] = (),
    checkpoint: Path | None = None,
    on_epoch: Callable[[int, dict[str, float]], None] | None = None,
) -> PlateNet:
    """Train for `epochs` of `steps` batches, on the examples that `draw` picks."""

    def batches(rng: np.random.Generator) -> Iterator[Batch]:
        for step in range(steps):
            plates, angles = _BATCH_SHAPES[step % len(_BATCH_SHAPES)]
            yield (np.stack([varied(draw(rng), angles, rng) for _ in range(plates)]),)

    def schedule(step: int) -> float:
        warm = min(1, (step + 1) / min(_WARM_UP_STEPS, steps))
        return warm * (0.01 + 0.495 * (1 + math.cos(math.pi * step / (epochs * steps))))

    def validate(trained: torch.nn.Module) -> float:
        return mean_loss(trained, ((stack[None].astype(np.float32),) for stack in validation), loss)

    model.to(memory_format=torch.channels_last)
    fit(
        model,
        batches,
        loss,
        torch.optim.AdamW(model.parameters(), learning_rate, weight_decay=0.02),
        Plan(epochs, seed, schedule=schedule, bf16=bf16, max_gradient_norm=1.0),
        validate=validate if validation else None,
        checkpoint=checkpoint,
        on_epoch=on_epoch,
    )
    return model


def as_onnx(model: PlateNet) -> bytes:
    return onnx_bytes(model, torch.zeros(1, 2, POLAR_ROWS, POLAR_ANGLES))
