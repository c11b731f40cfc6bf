"""What both networks learn from: polar images with their masks."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from swarm_assets.arrays import BoolArray, ByteArray
from swarm_assets.models.training import best_device
from swarm_assets.plates.score import mean_scores, pixel_scores

Pair = tuple[ByteArray, BoolArray]
Pairs = Sequence[Callable[[], Pair]]
"""Each is loaded when it is called, so that memory does not grow with the number of plates."""


def as_input(images: ByteArray) -> Tensor:
    """Grey images, (..., rows, columns), as a batch of one channel from 0 to 1."""
    return torch.from_numpy(images.astype(np.float32) / 255).reshape(-1, 1, *images.shape[-2:])


def predict(model: nn.Module, image: ByteArray) -> Tensor:
    """The model's output for one image, on the CPU."""
    device = best_device()
    with torch.no_grad():
        output = model.to(device).eval()(as_input(image).to(device)).cpu()
    model.cpu()
    return output


def mask_scores(masks: Iterable[tuple[Tensor, BoolArray]]) -> dict[str, float]:
    """Mean pixel scores of probability maps, cut at 0.5, against their true masks."""
    return mean_scores(pixel_scores(found[0, 0].numpy() > 0.5, truth) for found, truth in masks)
