"""Rebuilds the bundled weights: first on simulated scenes, then with real pictures mixed in."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from copy import deepcopy
from functools import partial
from pathlib import Path

import click
import numpy as np
import torch
from onnxruntime import InferenceSession

from swarm_assets.models.growth_net import BUNDLED_ENCODER, BUNDLED_ONNX, sources
from swarm_assets.models.growth_net.encoder import write_encoder
from swarm_assets.models.growth_net.examples import Example, simulated_example
from swarm_assets.models.growth_net.learn import as_onnx, learn
from swarm_assets.models.growth_net.network import GrowthNet
from swarm_assets.models.growth_net.predict import load_model
from swarm_assets.models.growth_net.real_examples import Labelled
from swarm_assets.models.rebuilding import train_stage, write_network
from swarm_assets.models.runtime import open_session

# The seeds of the scenes, the epochs and the learning rate of each cycle on simulation alone.
_CYCLES = (
    (range(12000), 60, 5e-3),
    (range(8000, 16500), 24, 3e-3),
    (range(13500, 20500), 24, 2e-3),
)
_MIXED_STAGE = 6, 1.5e-3
_LABELLED_SHARE, _SWARM_SHARE = 0.3, 0.14
_PICTURE_VIEWS, _SCAN_VIEWS, _FRAME_VIEWS = 16, 6, 2
_EXISTING = click.Path(exists=True, path_type=Path)


@click.command()
@click.argument("work", type=click.Path(file_okay=False, path_type=Path))
@click.argument("labelled", type=_EXISTING)
@click.argument("swarms", nargs=-1, type=_EXISTING)
@click.option("--out", type=click.Path(path_type=Path), default=BUNDLED_ONNX, help="ONNX file.")
@click.option("--without-fold", help="Leave out this fold of LABELLED, to score on it.")
@click.option("--licensed-only", is_flag=True, help="Leave out what states no licence, and SWARMS.")
def rebuild(
    work: Path,
    labelled: Path,
    swarms: tuple[Path, ...],
    out: Path,
    without_fold: str | None,
    licensed_only: bool,
) -> None:
    """Train growth_net on the simulator, a LABELLED set, and scans and films of SWARMS.

    WORK holds 12 GB of examples and the checkpoints. Run it again after an interruption, or for
    another fold: the long first stage is kept.
    """
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    if not BUNDLED_ENCODER.exists():
        write_encoder(BUNDLED_ENCODER)
    encoder = open_session(BUNDLED_ENCODER)
    model, starts = GrowthNet(), []
    for cycle, (seeds, epochs, rate) in enumerate(_CYCLES, 1):
        simulated = partial(_simulated, encoder, work / "simulated", seeds)
        model = train_stage(learn, model, simulated, work / f"cycle{cycle}", epochs, rate)
        starts.append((cycle, deepcopy(model), simulated))
    write_network(model, as_onnx, work / "simulated.onnx")

    finder = load_model(work / "simulated.onnx")
    by_source: dict[str, list[Path]] = defaultdict(list)
    for row in sources.listed(labelled):
        if row["fold"] != without_fold and not (
            licensed_only and row["licence"] == sources.NO_LICENCE
        ):
            pictures = (sources.labelled_picture(labelled, row, finder) for _ in range(1))
            by_source[row["source"]] += _kept(
                encoder, work / "real" / row["file"], pictures, _PICTURE_VIEWS
            )
    labs = [*by_source.values()]
    # A lab of many pictures counts for more than a lab of one, but not in proportion.
    shares = np.sqrt([len(paths) for paths in labs])
    swarm_paths = [
        path
        for file in (() if licensed_only else sorted(swarms))
        for path in _kept(
            encoder,
            work / "swarms" / file.name,
            sources.swarm_pictures(file),
            _FRAME_VIEWS if file.suffix == ".mp4" else _SCAN_VIEWS,
        )
    ]

    def mixed(
        simulated: Callable[[np.random.Generator], Example], rng: np.random.Generator
    ) -> Example:
        chance, lab = rng.random(), labs[rng.choice(len(labs), p=shares / shares.sum())]
        paths = (
            lab if chance < _LABELLED_SHARE else swarm_paths if chance > 1 - _SWARM_SHARE else []
        )
        return Example.load(paths[rng.integers(len(paths))]) if paths else simulated(rng)

    # The mean of two nearby networks makes fewer of either one's chance mistakes.
    one, other = (
        train_stage(
            learn, start, partial(mixed, scenes), work / f"{out.stem}-{cycle}", *_MIXED_STAGE
        ).state_dict()
        for cycle, start, scenes in starts[-2:]
    )
    model.load_state_dict({name: (one[name] + other[name]) / 2 for name in one})
    write_network(model, as_onnx, out)


def _simulated(
    encoder: InferenceSession, folder: Path, seeds: range, rng: np.random.Generator
) -> Example:
    """One of the simulated examples, each of which is drawn once and kept on disk."""
    seed = seeds[rng.integers(len(seeds))]
    path = folder / f"{seed}.npz"
    if not path.exists():
        simulated_example(encoder, seed).save(path)
    return Example.load(path)


def _kept(
    encoder: InferenceSession, folder: Path, pictures: Iterable[Labelled], views: int
) -> list[Path]:
    """The files of the examples of `pictures`, which is not read if they are there already."""
    if not folder.exists():
        unfinished = folder.with_name(f"{folder.name}.partial")
        for number, picture in enumerate(pictures):
            seed = int(picture.rgb.sum())
            for view, example in enumerate(picture.examples(encoder, views, seed)):
                example.save(unfinished / f"{number}-{view}.npz")
        unfinished.rename(folder)
    return sorted(folder.iterdir())


if __name__ == "__main__":
    rebuild()
