"""How growth_net learns, from nothing or from the bundled weights."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from swarm_assets.arrays import Array, FloatArray
from swarm_assets.models.export import onnx_bytes
from swarm_assets.models.growth_net.examples import Example, Mark, has
from swarm_assets.models.growth_net.inputs import SCENE_SIZE, SIZE, TOKEN_GRID, levels, standardised
from swarm_assets.models.growth_net.network import TOKEN_FEATURES, GrowthNet
from swarm_assets.models.growth_net.optimiser import Orthogonal
from swarm_assets.models.training import Batch, Plan, fit, mean_loss

_BATCH = 8
_WARM_UP_STEPS = 60
_FINE = {Mark.GROWTH: Mark.GROWTH_KNOWN, Mark.SEAM: Mark.SPLIT_KNOWN}
_HALF = {Mark.CORE: Mark.SPLIT_KNOWN, Mark.AGAR: Mark.VESSEL_KNOWN, Mark.VESSEL: Mark.VESSEL_KNOWN}
_COARSE = {
    Mark.GROWTH: Mark.GROWTH_KNOWN,
    Mark.AGAR: Mark.VESSEL_KNOWN,
    Mark.VESSEL: Mark.VESSEL_KNOWN,
    Mark.TERRACED: Mark.TERRACES_KNOWN,
    Mark.WELL: Mark.VESSEL_KNOWN,
}


def window(example: Example, rng: np.random.Generator) -> tuple[Array, ...]:
    """A part of an example at full size, or all of it at half: turned, mirrored and lit anew.

    Gives the image, the tokens, the map from the part to the square, whether it is a part, and the
    targets of the three maps, each stacked on its weights.
    """
    rgb, marks = example.pixels()
    table, tokens = levels(rgb, has(marks, Mark.SEEN)), example.tokens
    is_part = rng.random() > (0.75 if example.wide else 0.13)
    span = rng.uniform(0.8, 1.15) * SCENE_SIZE / SIZE if is_part else 1.0
    centre = _interesting_place(marks, rng).clip(span - 1, 1 - span)
    if not is_part:
        rgb = np.asarray(cv2.resize(rgb, (SCENE_SIZE,) * 2, interpolation=cv2.INTER_AREA))

    turn = np.eye(2)[:: rng.choice([-1, 1])] * rng.choice([-1, 1], 2)
    rows, columns = (np.arange(TOKEN_GRID)[:: int(turn[axis].sum())] for axis in (1, 0))
    whole = np.asarray(
        cv2.resize(marks, (4 * TOKEN_GRID,) * 2, interpolation=cv2.INTER_NEAREST_EXACT)
    )
    tokens, whole = (
        tokens[:, rows][:, :, columns],
        whole[:: int(turn[1].sum()), :: int(turn[0].sum())],
    )
    if turn[0, 1]:
        tokens, whole = tokens.swapaxes(1, 2), whole.T

    def cut(picture: Array, size: int, interpolation: int) -> Array:
        step = span * len(picture) / size * turn
        corner = ((centre + 1) * len(picture) - 1) / 2 - step.sum(axis=1) * (size - 1) / 2
        flags = interpolation | cv2.WARP_INVERSE_MAP
        affine = np.column_stack([step, corner])
        return cv2.warpAffine(
            picture, affine, (size, size), flags=flags, borderMode=cv2.BORDER_REPLICATE
        )

    part = cut(marks, SCENE_SIZE, cv2.INTER_NEAREST)
    image = standardised(cut(rgb, SCENE_SIZE, cv2.INTER_LINEAR), has(part, Mark.SEEN), table)
    mixing = np.exp(rng.normal(0, 0.2)) * (np.eye(3) + rng.normal(0, 0.07, (3, 3)))
    fine = _targets(part, _FINE, 1)
    fine[0] = cut(
        has(marks, Mark.GROWTH) * np.uint8(255), SCENE_SIZE, cv2.INTER_LINEAR
    ) / np.float32(255)
    fine[2] *= 1 + 2 * cv2.morphologyEx(fine[0], cv2.MORPH_GRADIENT, np.ones((7, 7)))
    return (
        cv2.transform(image, mixing).transpose(2, 0, 1),
        tokens,
        np.column_stack([span * np.eye(2), turn.T @ centre]).astype(np.float32),
        np.array(is_part, np.float32),
        fine,
        _targets(part, _HALF, 2),
        _targets(whole, _COARSE, 4),
    )


def _interesting_place(marks: Array, rng: np.random.Generator) -> FloatArray:
    """An (x, y) from -1 to 1: often near the edge of growth, since most of a plate is not."""
    grown = has(marks[::4, ::4], Mark.GROWTH)
    edges = np.argwhere(grown[1:] != grown[:-1])
    if len(edges) and rng.random() < 0.6:
        return edges[rng.integers(len(edges))][::-1] / (len(grown) / 2) - 1 + rng.normal(0, 0.2, 2)
    return rng.uniform(-0.65, 0.65, 2)


def _targets(marks: Array, maps: dict[Mark, Mark], pooling: int) -> FloatArray:
    masks = np.stack([has(marks, mark) for mark in (*maps, *maps.values())]).astype(np.float32)
    size = (len(marks) // pooling,) * 2
    if pooling == 1:
        return masks
    return np.stack([cv2.resize(mask, size, interpolation=cv2.INTER_AREA) for mask in masks])


def loss(
    model: GrowthNet,
    image: Tensor,
    tokens: Tensor,
    placement: Tensor,
    is_part: Tensor,
    *wanted: Tensor,
) -> Tensor:
    features, coarse = model.overview(tokens.float().contiguous(memory_format=torch.channels_last))
    places = functional.affine_grid(
        placement, [len(image), 1, *(s // 16 for s in image.shape[2:])], False
    )
    features = functional.grid_sample(features.float(), places.float(), "bilinear", "border", False)
    fine, half = model.detail(image, features)
    # At half size only the vessels are read, and thin or small growth is hardly to be seen.
    close = 0.25 + 0.75 * is_part[:, None]
    total = torch.zeros((), device=image.device)
    for logits, both, entropy_weights, dice_weights in (
        (fine, wanted[0], close * close.new_tensor([2, 2]), close * close.new_tensor([0.8, 0.1])),
        (half, wanted[1], close.new_tensor([1, 1.5, 2]), close * close.new_tensor([0.2, 0, 0])),
        (coarse, wanted[2], close.new_tensor([0.3, 0.2, 0.3, 0.3, 0.2]), 0),
    ):
        logits, (target, known) = logits.float().contiguous().clamp(-30, 30), both.chunk(2, 1)
        # Written out, as the library's own takes a fifth of a step on a processor.
        entropy = ((1 + logits.exp()).log() - logits * target) * known
        counted = known.clamp(max=1)
        found, target = logits.sigmoid() * counted, target * counted
        both_sizes = (found + target).sum((2, 3))
        dice = (both_sizes - 2 * (found * target).sum((2, 3))) / (both_sizes + 100)
        total = total + (entropy.mean((2, 3)) * entropy_weights + dice * dice_weights).sum(1).mean()
    return total


def learn(
    model: GrowthNet,
    draw: Callable[[np.random.Generator], Example],
    *,
    epochs: int,
    steps: int,
    learning_rate: float,
    seed: int = 0,
    bf16: bool = False,
    validation: Sequence[Example] = (),
    checkpoint: Path | None = None,
    on_epoch: Callable[[int, dict[str, float]], None] | None = None,
) -> GrowthNet:
    """Train for `epochs` of `steps` batches, on the examples that `draw` picks."""

    def batch(examples: Sequence[Example], rng: np.random.Generator) -> Batch:
        return [np.stack(parts) for parts in zip(*(window(e, rng) for e in examples), strict=True)]

    def batches(rng: np.random.Generator) -> Iterator[Batch]:
        return (batch([draw(rng) for _ in range(_BATCH)], rng) for _ in range(steps))

    def schedule(step: int) -> float:
        warm = min(1, (step + 1) / min(_WARM_UP_STEPS, steps))
        return warm * (1 - step / (epochs * steps))

    def validate(trained: torch.nn.Module) -> float:
        rng = np.random.default_rng(0)
        return mean_loss(trained, (batch([each] * _BATCH, rng) for each in validation), loss)

    model.to(memory_format=torch.channels_last)
    fit(
        model,
        batches,
        loss,
        Orthogonal(model.parameters(), learning_rate, weight_decay=0.05),
        Plan(epochs, seed, schedule=schedule, bf16=bf16, max_gradient_norm=2.0),
        validate=validate if validation else None,
        checkpoint=checkpoint,
        on_epoch=on_epoch,
    )
    return model


def as_onnx(model: GrowthNet) -> bytes:
    tokens = torch.zeros(1, TOKEN_FEATURES, TOKEN_GRID, TOKEN_GRID)
    return onnx_bytes(model, torch.zeros(1, 3, SIZE, SIZE), tokens, any_size=True)
