"""Safetensors files to train on from: a network's weights, or a run's state between epochs."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

Network = TypeVar("Network", bound=nn.Module)


@dataclass
class Progress:
    steps: int = 0
    training_loss: list[float] = field(default_factory=list)
    validation_loss: list[float] = field(default_factory=list)
    best_epoch: int = 0
    best_weights: dict[str, Tensor] = field(default_factory=dict)


def with_weights(model: Network, path: Path) -> Network:
    model.load_state_dict(load_file(path))
    return model.eval()


def save_checkpoint(
    path: Path, model: nn.Module, optimiser: torch.optim.Optimizer, progress: Progress
) -> None:
    groups = {"model": model.state_dict(), "best": progress.best_weights}
    groups |= {str(index): state for index, state in optimiser.state_dict()["state"].items()}
    tensors = {
        f"{group}/{name}": tensor.detach().cpu().contiguous()
        for group, members in groups.items()
        for name, tensor in members.items()
        if tensor is not None
    }
    figures = {name: value for name, value in vars(progress).items() if name != "best_weights"}
    path.parent.mkdir(parents=True, exist_ok=True)
    # The library writes a temporary file and renames it, so a kill leaves the last checkpoint.
    save_file(tensors, path, metadata={"progress": json.dumps(figures)})


def load_checkpoint(path: Path, model: nn.Module, optimiser: torch.optim.Optimizer) -> Progress:
    """Put the saved state into `model` and `optimiser`."""
    groups: dict[str, dict[str, Tensor]] = {}
    with safe_open(path, "pt") as saved:
        figures = json.loads(saved.metadata()["progress"])
        for key in saved.keys():  # noqa: SIM118 (not a dict)
            group, name = key.split("/", 1)
            # A copy, since Windows cannot replace a file that a tensor still maps.
            groups.setdefault(group, {})[name] = saved.get_tensor(key).clone()
    model.load_state_dict(groups.pop("model"))
    best_weights = groups.pop("best", {})
    state = {int(index): members for index, members in groups.items()}
    optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
    # Files are row-major, and fused optimisers take their state to be laid out as its parameter.
    for parameter, members in optimiser.state.items():
        for name, tensor in members.items():
            if tensor.ndim:
                members[name] = torch.empty_like(parameter).copy_(tensor)
    return Progress(**figures, best_weights=best_weights)
