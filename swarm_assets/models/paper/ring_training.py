"""Training the ring U-Net. Both cycles start from the same starting weights."""

from collections.abc import Iterator
from typing import Unpack

import cv2
import numpy as np
import torch
from torch import Tensor, nn

from swarm_assets.models.paper.pairs import Pair, Pairs, as_input, mask_scores, predict
from swarm_assets.models.paper.ring_unet import RingUnet, starting_weights
from swarm_assets.models.paper.settings import RingSettings
from swarm_assets.models.training import Batch, History, Hooks, Plan, fit, mean_loss
from swarm_assets.plates.paper_inputs import resized


def train_ring_unet(
    training: Pairs,
    validation: Pairs,
    settings: RingSettings,
    **hooks: Unpack[Hooks],
) -> tuple[RingUnet, History]:
    model = starting_unet(settings)

    def validate(model: nn.Module) -> float:
        whole = (_batch([at_size(load(), settings)]) for load in validation)
        return mean_loss(model, whole, dice_loss)

    history = fit(
        model,
        lambda rng: training_batches(training, settings, rng),
        dice_loss,
        torch.optim.Adam(model.parameters(), settings.learning_rate, fused=True),
        Plan(settings.most_epochs, settings.seed, settings.patience, bf16=settings.bf16),
        validate=validate if validation else None,
        **hooks,
    )
    return model, history


def starting_unet(settings: RingSettings) -> RingUnet:
    start = starting_weights(settings.encoder, settings.weights)
    torch.manual_seed(settings.seed)
    model = RingUnet(settings.encoder, scse=settings.scse)
    if start:
        model.load_encoder(start)
    return model.to(memory_format=torch.channels_last)


def ring_scores(model: RingUnet, test: Pairs, settings: RingSettings) -> dict[str, float]:
    pairs = (at_size(load(), settings) for load in test)
    return mask_scores((predict(model, image).sigmoid(), mask) for image, mask in pairs)


def dice_loss(model: nn.Module, images: Tensor, masks: Tensor) -> Tensor:
    found = model(images).float().sigmoid()
    return 1 - (2 * (found * masks).sum() + 1) / (found.sum() + masks.sum() + 1)


def at_size(pair: Pair, settings: RingSettings) -> Pair:
    """The image and its skeleton at the size and line width that are trained on."""
    image, skeleton = pair
    lines = resized(skeleton.astype(np.float32), settings.size) > 0
    pen = np.ones((settings.line_width,) * 2, np.uint8)
    return resized(image, settings.size), cv2.dilate(lines.astype(np.uint8), pen) > 0


def augmented(pair: Pair, rng: np.random.Generator) -> Pair:
    """Turned by up to 10°, shifted and scaled by up to 5%, and perhaps mirrored in angle."""
    size = len(pair[0])
    centre = ((size - 1) / 2,) * 2
    matrix = cv2.getRotationMatrix2D(centre, rng.uniform(-10, 10), rng.uniform(0.95, 1.05))
    matrix[:, 2] = matrix[:, 2] + rng.uniform(-0.05, 0.05, 2) * size
    mirror = rng.choice([-1, 1])
    image, mask = (
        cv2.warpAffine(
            np.ascontiguousarray(part[:, ::mirror], np.uint8),
            matrix,
            (size, size),
            flags=interpolation,
            borderMode=cv2.BORDER_REFLECT,
        )
        for part, interpolation in zip(pair, (cv2.INTER_LINEAR, cv2.INTER_NEAREST), strict=True)
    )
    return image.astype(np.uint8), mask > 0


def training_batches(
    pairs: Pairs, settings: RingSettings, rng: np.random.Generator
) -> Iterator[Batch]:
    """Unless `steps` is set, an epoch has about as many pixels with crops as without."""
    side = min(settings.crop or settings.size, settings.size)

    def sample(index: int) -> Pair:
        pair = at_size(pairs[index](), settings)
        image, mask = augmented(pair, rng) if settings.augment else pair
        top, left = rng.integers(settings.size - side + 1, size=2)
        window = np.s_[top : top + side, left : left + side]
        return image[window], mask[window]

    order = rng.permutation(np.repeat(np.arange(len(pairs)), round((settings.size / side) ** 2)))
    if settings.steps:
        order = np.resize(order, settings.steps * settings.batch_size)
    for start in range(0, len(order), settings.batch_size):
        yield _batch([sample(index) for index in order[start : start + settings.batch_size]])


def _batch(pairs: list[Pair]) -> Batch:
    images, masks = map(np.stack, zip(*pairs, strict=True))
    return as_input(images), masks[:, None]
