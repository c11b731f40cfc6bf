"""Rebuilds the bundled weights: first on simulated plates, then with real ones mixed in."""

from functools import partial
from pathlib import Path

import click
import numpy as np
import torch

from swarm_assets.arrays import FloatArray
from swarm_assets.models.plate_net import BUNDLED_ONNX
from swarm_assets.models.plate_net.examples import UNKNOWN, example, simulated_plate
from swarm_assets.models.plate_net.familiarity import learn_what_is_usual
from swarm_assets.models.plate_net.learn import as_onnx, learn
from swarm_assets.models.plate_net.network import PlateNet
from swarm_assets.models.plate_net.predict import load_segmenter
from swarm_assets.models.plate_net.real_examples import real_examples
from swarm_assets.models.rebuilding import train_stage, write_network

SIMULATED_PLATES = 4000
_STILL_SHARE = 0.42
_FILM_SHARE = 0.12


@click.command()
@click.argument("work", type=click.Path(file_okay=False, path_type=Path))
@click.argument("real", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--out", type=click.Path(path_type=Path), default=BUNDLED_ONNX, help="ONNX file.")
def rebuild(work: Path, real: tuple[Path, ...], out: Path) -> None:
    """Train plate_net on the simulator and on the REAL scans and films.

    WORK holds 8 GB of examples and the checkpoints: after an interruption, run it again.
    """
    torch.manual_seed(0)
    simulated = partial(_simulated, work / "simulated")
    model = train_stage(
        learn, PlateNet(), simulated, work / "simulated", epochs=60, learning_rate=5e-3
    )
    teacher = work / "simulated.onnx"
    teacher.write_bytes(as_onnx(model))

    second_opinion = load_segmenter(teacher)
    stacks = [stack for path in sorted(real) for stack in real_examples(path, second_opinion)]
    frames = [stack for stack in stacks if stack[3, 0, 0] == UNKNOWN]
    stills = [stack for stack in stacks if stack[3, 0, 0] != UNKNOWN]

    def mixed(rng: np.random.Generator) -> FloatArray:
        chance = rng.random()
        pool = stills if chance < _STILL_SHARE else frames if chance > 1 - _FILM_SHARE else []
        return pool[rng.integers(len(pool))] if pool else simulated(rng)

    model = train_stage(learn, model, mixed, work / out.stem, epochs=20, learning_rate=2e-3)
    rng = np.random.default_rng(0)
    learn_what_is_usual(model, (mixed(rng) for _ in range(900)))
    write_network(model, as_onnx, out)


def _simulated(folder: Path, rng: np.random.Generator) -> FloatArray:
    """One of the simulated examples, each of which is drawn once and kept on disk."""
    seed = int(rng.integers(SIMULATED_PLATES))
    path = folder / f"{seed}.npy"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        np.save(folder / "partial.npy", example(*simulated_plate(seed)))
        (folder / "partial.npy").replace(path)
    return np.load(path)


if __name__ == "__main__":
    rebuild()
