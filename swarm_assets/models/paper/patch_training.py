"""Training the colony patch classifier, and then its learned fusion."""

import math
from collections.abc import Iterator
from typing import Unpack, get_args

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from torch import Tensor, nn
from torch.nn import functional

from swarm_assets.arrays import Array, BoolArray, ByteArray, IntArray
from swarm_assets.errors import UserError
from swarm_assets.models.paper.pairs import Pair, Pairs, as_input, mask_scores
from swarm_assets.models.paper.patch_cnn import (
    PATCH,
    STRIDE,
    ColonyPatchCnn,
    PatchClassifier,
    to_pixels,
)
from swarm_assets.models.paper.settings import Fusion, PatchSettings
from swarm_assets.models.training import Batch, History, Hooks, Plan, fit, mean_loss
from swarm_assets.plates.paper_inputs import WHITE

TRAINING_STRIDE = 25
L2_WEIGHT = 0.01

_PLATES_IN_MEMORY = 64
_FUSION_STEPS = 300


def train_patch_cnn(
    training: Pairs,
    validation: Pairs,
    settings: PatchSettings,
    **hooks: Unpack[Hooks],
) -> tuple[ColonyPatchCnn, History]:
    """A model that can use any of the three fusions, and predicts with `settings.fusion`."""
    mean, positive_share = _statistics(training)
    if positive_share in (0, 1):
        raise UserError(
            "The training plates are all colony or all agar. Add plates that show some of each."
        )
    torch.manual_seed(settings.seed)
    model = ColonyPatchCnn(settings.fusion, mean)
    classifier = model.classifier.to(memory_format=torch.channels_last)

    def loss(classifier: PatchClassifier, patches: Tensor, labels: Tensor) -> Tensor:
        weights = 0.5 / torch.where(labels, positive_share, 1 - positive_share)
        logits = classifier(patches).float()
        penalty = classifier.first.weight.square().sum() + classifier.second.weight.square().sum()
        entropy = functional.binary_cross_entropy_with_logits(logits, labels.float(), weights)
        return entropy + L2_WEIGHT * penalty

    def validate(classifier: nn.Module) -> float:
        plain = settings.model_copy(update={"augment": False})
        return mean_loss(classifier, _batches(validation, plain, np.random.default_rng(0)), loss)

    history = fit(
        classifier,
        lambda rng: _batches(training, settings, rng),
        loss,
        torch.optim.Adam(classifier.parameters(), settings.learning_rate, fused=True),
        Plan(settings.most_epochs, settings.seed, settings.patience, bf16=settings.bf16),
        validate=validate if validation else None,
        **hooks,
    )
    _fit_fusion(model, training[:_PLATES_IN_MEMORY], settings.seed)
    return model.eval(), history


@torch.no_grad()
def fusion_scores(model: ColonyPatchCnn, test: Pairs) -> dict[Fusion, dict[str, float]]:
    """Pixel scores of each fusion, from the same patch predictions."""
    patches = [model.patch_probabilities(as_input(load()[0])) for load in test]

    def masks(fusion: Fusion) -> Iterator[tuple[Tensor, BoolArray]]:
        for probabilities, load in zip(patches, test, strict=True):
            truth = load()[1]
            yield to_pixels(model.fuse(probabilities, fusion), truth.shape), truth

    return {fusion: mask_scores(masks(fusion)) for fusion in get_args(Fusion)}


def list_patches(image: ByteArray, mask: BoolArray) -> tuple[IntArray, BoolArray]:
    """Top-left corners and labels, in reading order, up to the first patch that is all white."""
    white, colony = _patch_sums(image == WHITE), _patch_sums(mask)
    corners = np.indices(white.shape).reshape(2, -1).T * TRAINING_STRIDE
    wanted = np.cumsum(white == PATCH**2) == 0
    return corners[wanted], (2 * colony.ravel() >= PATCH**2)[wanted]


def _patch_sums(mask: BoolArray) -> IntArray:
    down = sliding_window_view(mask, PATCH, axis=0)[::TRAINING_STRIDE].sum(axis=-1)
    return sliding_window_view(down, PATCH, axis=1)[:, ::TRAINING_STRIDE].sum(axis=-1)


def _statistics(pairs: Pairs) -> tuple[float, float]:
    """The mean brightness, and the share of patches that are colony."""
    means, labels = [], []
    for load in pairs:
        image, mask = load()
        means.append(image.mean() / 255)
        labels.append(list_patches(image, mask)[1])
    return float(np.mean(means)), float(np.concatenate(labels).mean())


def _batches(pairs: Pairs, settings: PatchSettings, rng: np.random.Generator) -> Iterator[Batch]:
    groups = math.ceil(len(pairs) / _PLATES_IN_MEMORY)
    for group in np.array_split(rng.permutation(len(pairs)), groups):
        patches = [patch for index in group for patch in _patches(pairs[index]())]
        chosen = rng.permutation(len(patches))[: math.ceil(settings.patch_share * len(patches))]
        for start in range(0, len(chosen), settings.batch_size):
            batch = [patches[index] for index in chosen[start : start + settings.batch_size]]
            images = [_augmented(image, rng) if settings.augment else image for image, _ in batch]
            yield as_input(np.stack(images)), np.array([label for _, label in batch])


def _patches(pair: Pair) -> Iterator[tuple[ByteArray, bool]]:
    for (row, column), label in zip(*list_patches(*pair), strict=True):
        yield pair[0][row : row + PATCH, column : column + PATCH], label


def _augmented(patch: ByteArray, rng: np.random.Generator) -> Array:
    turned = np.rot90(patch, int(rng.integers(4)))[:: rng.choice([-1, 1])]
    return np.clip(turned * rng.uniform(0.8, 1.2), 0, WHITE)


def _fit_fusion(model: ColonyPatchCnn, pairs: Pairs, seed: int) -> None:
    votes, shares = [], []
    for load in pairs:
        image, mask = load()
        with torch.no_grad():
            votes.append((model.patch_probabilities(as_input(image)) > 0.5).float())
        truth = torch.from_numpy(mask).float()[None, None]
        shares.append(functional.avg_pool2d(truth, STRIDE, ceil_mode=True))
    fit(
        model.learned,
        lambda rng: ((votes[i], shares[i]) for i in rng.integers(len(votes), size=_FUSION_STEPS)),
        lambda fusion, votes, share: functional.mse_loss(fusion(votes), share),
        torch.optim.Adam(model.learned.parameters(), 0.01),
        Plan(epochs=1, seed=seed, schedule=lambda step: 1 - step / _FUSION_STEPS),
    )
