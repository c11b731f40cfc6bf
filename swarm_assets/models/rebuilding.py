"""What rebuilding either bundled network takes: long stages that resume, and its two files."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from swarm_assets.models.checkpoint import Network
from swarm_assets.models.export import weights_bytes

_STEPS = 200


def train_stage(
    learn: Callable[..., Network],
    model: Network,
    draw: Callable[..., Any],
    name: Path,
    epochs: int,
    learning_rate: float,
) -> Network:
    return learn(
        model,
        draw,
        epochs=epochs,
        steps=_STEPS,
        learning_rate=learning_rate,
        bf16=True,
        checkpoint=name.with_suffix(".checkpoint"),
        on_epoch=lambda epoch, metrics: click.echo(f"{name.name} {epoch + 1}/{epochs} {metrics}"),
    )


def write_network(model: Network, as_onnx: Callable[[Network], bytes], path: Path) -> None:
    path.write_bytes(as_onnx(model))
    path.with_suffix(".safetensors").write_bytes(weights_bytes(model))
