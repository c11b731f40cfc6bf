"""RamanNet's training against plain PyTorch, and identification through the real command.

`python -m benchmarks.raman [--full]` runs the first, and `python -m benchmarks raman` the second.
All spectra are simulated.
"""

import copy
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import click
import numpy as np
import torch
from scipy.io import savemat
from threadpoolctl import threadpool_limits
from torch import Tensor, nn

from benchmarks.timing import Command, swarm
from swarm_assets.arrays import FloatArray, IntArray
from swarm_assets.models.raman import protocols, ramannet
from swarm_assets.models.raman.weights import unstack
from swarm_assets.spectra import bacteria_id
from swarm_assets.spectra.simulate import (
    draw_culture,
    write_bacteria_id,
    write_columns,
    write_library,
)
from swarm_assets.spectra.split import validation_share

AXIS_CM1 = np.linspace(-100, 3700, 1024)
SPECTRA_A_FILE = 100

Subset = tuple[FloatArray, IntArray]


class PlainRamanNet(nn.Module):
    def __init__(self, points: int, classes: int) -> None:
        super().__init__()
        self.filters = nn.ModuleList(nn.Conv1d(1, 1, k, padding="same") for k in (7, 3, 3))
        self.dense = nn.Linear(points, classes)

    def forward(self, spectra: Tensor) -> Tensor:
        features = self.filters[0](spectra[:, None])
        for layer in self.filters[1:]:
            features = features + torch.relu(layer(features))
        return self.dense(features.flatten(1))


@torch.no_grad()
def plain_accuracy(network: nn.Module, spectra: FloatArray, labels: IntArray) -> float:
    return float(np.mean(network(torch.from_numpy(spectra)).argmax(dim=1).numpy() == labels))


def plain_train(start: nn.Module, data: Subset, epochs: int, rng: np.random.Generator) -> nn.Module:
    network = copy.deepcopy(start)
    held = validation_share(data[1], rng)
    spectra, labels = map(torch.from_numpy, data)
    optimiser = torch.optim.SGD(network.parameters(), protocols.Options().rate)
    best = (-1.0, start)
    for _ in range(epochs):
        for rows in torch.from_numpy(rng.permutation(np.flatnonzero(~held))).split(10):
            optimiser.zero_grad()
            nn.functional.cross_entropy(network(spectra[rows]), labels[rows]).backward()
            optimiser.step()
        if (accuracy := plain_accuracy(network, data[0][held], data[1][held])) >= best[0]:
            best = (accuracy, copy.deepcopy(network))
    return best[1]


def plain(reference: Subset, tuning: Subset, test: Subset) -> list[float]:
    """From the same starting weights and in the same order as ours."""
    rng, shape = np.random.default_rng([0, 0]), (reference[0].shape[1], len(bacteria_id.ISOLATES))
    weights, network = ramannet.initial_weights(*shape, rng), PlainRamanNet(*shape)
    with torch.no_grad():
        names = ("kernel0", "kernel1", "kernel2", "dense")
        for layer, name in zip([*network.filters, network.dense], names, strict=True):
            layer.weight[:] = torch.from_numpy(weights[name])
            layer.bias.zero_()
    start = plain_train(network, reference, protocols.PRETRAINING_EPOCHS, rng)
    generators = (np.random.default_rng([0, 1, repeat]) for repeat in range(protocols.REPEATS))
    tuned = (plain_train(start, tuning, protocols.FINE_TUNING_EPOCHS, rng) for rng in generators)
    return [plain_accuracy(each, *test) for each in tuned]


def ours(reference: Subset, tuning: Subset, test: Subset) -> list[float]:
    options = protocols.Options()
    tuned = protocols.fine_tune(protocols.pretrain(*reference, options)[0], *tuning, options)
    return [np.mean(ramannet.logits(w, test[0]).argmax(axis=1) == test[1]) for w in unstack(tuned)]


def training(scratch: Path, counts: tuple[int, int, int]) -> None:
    write_bacteria_id(scratch, counts=counts)
    subsets = [
        (
            np.load(scratch / bacteria_id.spectra_file(s)),
            np.load(scratch / f"y_{s}.npy").astype(int),
        )
        for s in bacteria_id.SUBSETS
    ]
    sizes = " + ".join(f"{len(labels):,}" for _, labels in subsets[:2])
    print(f"| RamanNet on {sizes} spectra, one core | CPU s | Times ours | Test accuracy |")
    print("|---|---|---|---|")
    torch.set_num_threads(1)
    ways: dict[str, Callable[..., list[float]]] = {"Ours": ours, "Conv1d, batch 10": plain}
    seconds = []
    for name, train in ways.items():
        start = time.process_time()
        with threadpool_limits(1):
            accuracies = train(*subsets)
        seconds.append(time.process_time() - start)
        spread = f"{np.mean(accuracies):.1%} ± {np.std(accuracies, ddof=1):.1%}"
        print(f"| {name} | {seconds[-1]:.1f} | {seconds[-1] / seconds[0]:.1f} | {spread} |")


def write_witec(path: Path, intensities: FloatArray) -> None:
    axes = np.array([[np.empty(0), ""], [AXIS_CM1, "rel. 1/cm"]], dtype=object)
    savemat(path, {"scan": {"data": intensities, "axisscale": axes}})


def write_one_by_one(path: Path, intensities: FloatArray) -> None:
    """A file for each spectrum, each with its own time in the header."""
    rows = "".join(f"{shift:.2f}\t%.2f\n" for shift in AXIS_CM1)
    for number, values in enumerate(intensities.tolist()):
        text = f"#Acquired={path.stem}:{number}\n#Wave\t\t#Intensity\n{rows % tuple(values)}"
        path.with_stem(f"{path.stem}-{number}").write_text(text, encoding="ascii")


def commands(scratch: Path, quick: bool) -> Iterator[Command]:
    data, count = ("--data", scratch / "data"), 2000 if quick else 100_000
    write_library(scratch / "library", species=6, cultures=4, count=100, wavenumbers=AXIS_CM1)
    trained = swarm("raman", "train", scratch / "library", "--compare", "none", *data)
    yield Command("Training on 2,400 spectra", trained)
    writers: dict[str, tuple[str, Callable[[Path, FloatArray], None]]] = {
        "mat": (f"Identifying {count:,} in `.mat` files", write_witec),
        "csv": ("The same in CSV", lambda path, cells: write_columns(path, AXIS_CM1, cells)),
        "txt": ("In one text file each", write_one_by_one),
    }
    for extension, (work, write) in writers.items():
        source = scratch / extension
        source.mkdir()
        for number in range(count // SPECTRA_A_FILE):
            cells = draw_culture(number % 6, 100 + number, SPECTRA_A_FILE, AXIS_CM1)
            write(source / f"{number}.{extension}", cells)
        yield Command(work, swarm("raman", "identify", source, *data))
        shutil.rmtree(source)


@click.command()
@click.option("--full", is_flag=True, help="Bacteria-ID's size.")
def main(full: bool) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        training(Path(scratch) / "bacteria-id", (2000, 100, 100) if full else (300, 15, 100))


if __name__ == "__main__":
    main()
