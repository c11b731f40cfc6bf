"""Muon (Jordan et al. 2024) for convolutions, which torch's own version does not take."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

_MOMENTUM, _MEMORY = 0.92, 0.99


class Orthogonal(torch.optim.Optimizer):
    """Filters step along their orthogonalised momentum; biases and gains step as in Adam."""

    def __init__(self, parameters: Iterable[Tensor], lr: float, weight_decay: float) -> None:
        super().__init__(parameters, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weights in group["params"]:
                gradient, state = weights.grad, self.state[weights]
                momentum = state.setdefault("momentum", torch.zeros_like(weights))
                ahead = gradient.lerp(momentum.lerp_(gradient, 1 - _MOMENTUM), _MOMENTUM)
                if weights.ndim > 1:
                    weights.mul_(1 - group["lr"] * group["weight_decay"])
                    change = _orthogonalised(ahead.flatten(1)).reshape(weights.shape)
                else:
                    power = state.setdefault("power", gradient * gradient)
                    change = ahead / (power.lerp_(gradient * gradient, 1 - _MEMORY).sqrt() + 1e-8)
                weights.sub_(change, alpha=group["lr"])


def _orthogonalised(matrix: Tensor) -> Tensor:
    """With all singular values about equal, and as large as a step of Adam's."""
    x = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):
        gram = x @ x.T
        x = 3.4445 * x + (2.0315 * gram @ gram - 4.775 * gram) @ x
    return x * (0.2 * max(matrix.shape) ** 0.5)
