"""The 26-layer ResNet of Ho et al. (2019), which the paper compares RamanNet with."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from swarm_assets.arrays import Array, FloatArray, IntArray
from swarm_assets.models.raman.weights import Weights
from swarm_assets.models.training import Plan, fit
from swarm_assets.spectra.split import validation_share

STEM_FILTERS = 64
FILTERS = 100
STAGES = 6
BATCH = 10


def _layer(inputs: int, outputs: int, kernel: int = 5, stride: int = 1) -> list[nn.Module]:
    convolution = nn.Conv1d(inputs, outputs, kernel, stride, kernel // 2, bias=False)
    return [convolution, nn.BatchNorm1d(outputs)]


class _Block(nn.Module):
    def __init__(self, inputs: int, stride: int) -> None:
        super().__init__()
        first, second = _layer(inputs, FILTERS, stride=stride), _layer(FILTERS, FILTERS)
        self.branch = nn.Sequential(*first, nn.ReLU(), *second)
        reshapes = stride > 1 or inputs != FILTERS
        self.shortcut = nn.Sequential(*(_layer(inputs, FILTERS, 1, stride) if reshapes else ()))

    def forward(self, features: Tensor) -> Tensor:
        return torch.relu(self.branch(features) + self.shortcut(features))


class ResNet(nn.Module):
    def __init__(self, points: int, classes: int) -> None:
        super().__init__()
        layers = [*_layer(1, STEM_FILTERS), nn.ReLU()]
        for stage in range(STAGES):
            layers += [_Block(FILTERS, 2) if stage else _Block(STEM_FILTERS, 1), _Block(FILTERS, 1)]
        self.encoder = nn.Sequential(*layers, nn.Flatten())
        self.dense = nn.Linear(FILTERS * -(-points // 2 ** (STAGES - 1)), classes)

    def forward(self, spectra: Tensor) -> Tensor:
        return self.dense(self.encoder(spectra[:, None]))


def _restore(weights: Weights, points: int) -> ResNet:
    network = ResNet(points, len(weights["dense.bias"]))
    network.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
    return network.eval()


def train(
    start: Weights | None,
    spectra: FloatArray,
    labels: IntArray,
    *,
    epochs: int,
    seed: int,
    checkpoint: Path | None = None,
) -> Weights:
    """Adam on nine tenths, at a tenth of the rate when it goes on from `start`."""
    torch.manual_seed(seed)
    points = spectra.shape[1]
    network = _restore(start, points) if start else ResNet(points, int(labels.max()) + 1)
    held = validation_share(labels, np.random.default_rng(seed))
    learnt = np.flatnonzero(~held)

    def batches(rng: np.random.Generator) -> Iterator[tuple[Array, Array]]:
        for rows in np.array_split(rng.permutation(learnt), max(len(learnt) // BATCH, 1)):
            yield spectra[rows], labels[rows].astype(np.int64)

    def error_rate(model: nn.Module) -> float:
        return float(np.mean(_run(model, spectra[held]).argmax(axis=1) != labels[held]))

    fit(
        network,
        batches,
        lambda model, inputs, truth: nn.functional.cross_entropy(model(inputs), truth),
        torch.optim.Adam(network.parameters(), 1e-4 if start else 1e-3, betas=(0.5, 0.999)),
        Plan(epochs, seed),
        validate=error_rate if held.any() else None,
        checkpoint=checkpoint,
    )
    return {name: tensor.numpy() for name, tensor in network.state_dict().items()}


def logits(weights: Weights, spectra: FloatArray) -> FloatArray:
    return _run(_restore(weights, spectra.shape[1]), spectra)


@torch.no_grad()
def _run(network: nn.Module, spectra: FloatArray) -> FloatArray:
    device = next(network.parameters()).device
    batches = torch.tensor(spectra).split(32)
    return torch.cat([network(batch.to(device)).cpu() for batch in batches]).numpy()


def size(weights: Weights, points: int) -> tuple[int, int]:
    """Parameters, and multiply-accumulates a spectrum."""
    network = _restore(weights, points)
    counts = []
    for layer in network.modules():
        if isinstance(layer, nn.Conv1d | nn.Linear):
            layer.register_forward_hook(
                lambda layer, _, output: counts.append(layer.weight[0].numel() * output.numel())
            )
    _run(network, np.zeros((1, points), np.float32))
    return sum(parameter.numel() for parameter in network.parameters()), sum(counts)
