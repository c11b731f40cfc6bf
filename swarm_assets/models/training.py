"""The one training loop: any network, on a GPU when there is one, resumable after a kill."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypedDict

import numpy as np
import torch
from torch import Tensor, nn

from swarm_assets.arrays import Array
from swarm_assets.errors import UserError
from swarm_assets.models.checkpoint import Progress, load_checkpoint, save_checkpoint

Batch = Sequence[Tensor | Array]
Loss = Callable[..., Tensor]
"""Called as `loss(model, *batch)`, with the batch as tensors on the model's device."""


@dataclass(frozen=True)
class Plan:
    """How long and how to train.

    `patience` stops after that many epochs without a better validation score. `schedule` maps the
    number of steps taken to a factor on the optimiser's learning rates. `device` of None is the
    best one present. `bf16` holds only on hardware that has it: emulated, it is far slower.
    """

    epochs: int
    seed: int = 0
    patience: int | None = None
    schedule: Callable[[int], float] | None = None
    bf16: bool = False
    max_gradient_norm: float | None = None
    device: str | None = None


@dataclass(frozen=True)
class History:
    """A value for each epoch run, and the epoch (from 0) whose weights were kept."""

    training_loss: list[float] = field(default_factory=list)
    validation_loss: list[float] = field(default_factory=list)
    best_epoch: int = 0


class Hooks(TypedDict, total=False):
    """What a recipe hands through to `fit`, to make it resumable and visible."""

    checkpoint: Path
    on_epoch: Callable[[int, dict[str, float]], None]


def best_device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def fit(
    model: nn.Module,
    batches: Callable[[np.random.Generator], Iterable[Batch]],
    loss: Loss,
    optimiser: torch.optim.Optimizer,
    plan: Plan,
    *,
    validate: Callable[[nn.Module], float] | None = None,
    checkpoint: Path | None = None,
    on_epoch: Callable[[int, dict[str, float]], None] | None = None,
) -> History:
    """Train `model` in place, and leave it on the CPU, in eval mode, at its best epoch.

    `batches` gives one epoch. All randomness comes from the seed and the epoch's number, so a run
    that resumes from `checkpoint` (written after each epoch) ends as an unbroken one would.
    `validate` returns a score where lower is better; without it the last epoch is kept.
    """
    device = torch.device(plan.device) if plan.device else best_device()
    model.to(device)
    plan = replace(plan, bf16=plan.bf16 and _has_bf16(device))
    base_rates = [group["lr"] for group in optimiser.param_groups]
    progress = Progress()
    if checkpoint and checkpoint.exists():
        progress = load_checkpoint(checkpoint, model, optimiser)

    for epoch in range(len(progress.training_loss), plan.epochs):
        if validate and plan.patience and epoch - 1 - progress.best_epoch >= plan.patience:
            break
        rng = np.random.default_rng([plan.seed, epoch])
        torch.manual_seed(int(rng.integers(2**63)))
        model.train()
        losses = []
        for batch in batches(rng):
            if plan.schedule:
                for group, rate in zip(optimiser.param_groups, base_rates, strict=True):
                    group["lr"] = rate * plan.schedule(progress.steps)
            losses.append(_step(model, _on_device(batch, device), loss, optimiser, plan))
            progress.steps += 1
        metrics = {"training_loss": torch.stack(losses).mean().item()}
        if not math.isfinite(metrics["training_loss"]):
            raise UserError(f"Training diverged in epoch {epoch + 1}. Lower the learning rate.")
        progress.training_loss.append(metrics["training_loss"])
        model.eval()
        if validate:
            with torch.no_grad():
                metrics["validation_loss"] = float(validate(model))
            if metrics["validation_loss"] < min(progress.validation_loss, default=math.inf):
                progress.best_epoch = epoch
                progress.best_weights = {k: v.clone() for k, v in model.state_dict().items()}
            progress.validation_loss.append(metrics["validation_loss"])
        else:
            progress.best_epoch = epoch
        if on_epoch:
            on_epoch(epoch, metrics)
        if checkpoint:
            save_checkpoint(checkpoint, model, optimiser, progress)

    if progress.best_weights:
        model.load_state_dict(progress.best_weights)
    model.cpu().eval()
    return History(progress.training_loss, progress.validation_loss, progress.best_epoch)


def mean_loss(model: nn.Module, batches: Iterable[Batch], loss: Loss) -> float:
    """The loss over `batches`, each weighted by its length: the usual body of `validate`."""
    device = next(model.parameters()).device
    pairs = [(loss(model, *_on_device(batch, device)).item(), len(batch[0])) for batch in batches]
    values, lengths = zip(*pairs, strict=True)
    return float(np.average(values, weights=lengths))


def _has_bf16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def _step(
    model: nn.Module, batch: list[Tensor], loss: Loss, optimiser: torch.optim.Optimizer, plan: Plan
) -> Tensor:
    with torch.autocast(batch[0].device.type, torch.bfloat16, enabled=plan.bf16):
        value = loss(model, *batch)
    optimiser.zero_grad()
    value.backward()
    if plan.max_gradient_norm:
        nn.utils.clip_grad_norm_(model.parameters(), plan.max_gradient_norm)
    optimiser.step()
    return value.detach().float()


def _on_device(batch: Batch, device: torch.device) -> list[Tensor]:
    return [torch.as_tensor(part, device=device) for part in batch]
