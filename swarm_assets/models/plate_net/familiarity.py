"""Teaches plate_net which plates are usual, as a Mahalanobis distance between their summaries."""

from collections.abc import Iterable

import torch
from torch import Tensor

from swarm_assets.arrays import FloatArray
from swarm_assets.models.plate_net.network import PlateNet, wrapped

# The 99th percentile of the training plates' strangeness; plates are flagged above 1.
_USUAL_STRANGENESS = 0.8


@torch.no_grad()
def learn_what_is_usual(model: PlateNet, stacks: Iterable[FloatArray]) -> None:
    """Needs several hundred plates."""
    summaries = _summaries(model, stacks)
    variances, axes = torch.linalg.eigh(summaries.T.cov())
    model.usual_summary.copy_(summaries.mean(0))
    # Without the floor, directions that these plates happen not to use would dominate.
    model.whitening.copy_(axes / (variances + 0.05 * variances.mean()).sqrt())
    model.whitening.div_(_excess(model, summaries))


@torch.no_grad()
def widen_what_is_usual(model: PlateNet, stacks: Iterable[FloatArray]) -> None:
    """Take in a few more plates, and give up none."""
    model.whitening.div_(_excess(model, _summaries(model, stacks)).clamp(min=1))


def _summaries(model: PlateNet, stacks: Iterable[FloatArray]) -> Tensor:
    images = (torch.tensor(stack[None, :2]).float() for stack in stacks)
    return torch.cat([model.sector(wrapped(image))[1] for image in images])


def _excess(model: PlateNet, summaries: Tensor) -> Tensor:
    return model.strangeness(summaries).quantile(0.99) / _USUAL_STRANGENESS
