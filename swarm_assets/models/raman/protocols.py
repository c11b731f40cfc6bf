"""The paper's ways to train RamanNet: pretrain and five fine-tunes; augment and best of five."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from threadpoolctl import ThreadpoolController

from swarm_assets.arrays import BoolArray, FloatArray, IntArray
from swarm_assets.errors import UserError
from swarm_assets.models.raman import ramannet
from swarm_assets.models.raman.weights import Weights, stack
from swarm_assets.spectra.split import validation_share

REPEATS = 5
PRETRAINING_EPOCHS = 10
FINE_TUNING_EPOCHS = 30
AUGMENTED_EPOCHS = 500
MAX_SHIFT_POINTS = 2
NOISE_SHARE = 0.01

Augment = Callable[[FloatArray, IntArray, np.random.Generator], FloatArray]


@dataclass(frozen=True)
class Options:
    """`epochs` replaces the length of every stage. The authors' checkpoints record rate 0.01."""

    epochs: int | None = None
    rate: float = 0.001
    seed: int = 0


@dataclass(frozen=True)
class Schedule:
    epochs: int
    rate: float
    batch: int = 10
    patience: int | None = None
    augment: Augment | None = None


def train(
    start: Weights,
    spectra: FloatArray,
    labels: IntArray,
    schedule: Schedule,
    rng: np.random.Generator,
) -> tuple[Weights, FloatArray]:
    """Train on nine tenths. Gives the epoch that did best on the rest, and each one's accuracy."""
    held = validation_share(labels, rng)
    held = held if held.any() else ~held
    learnt = np.flatnonzero(~held | held.all())
    weights = {name: array.copy() for name, array in start.items()}
    threads = ThreadpoolController()
    best, best_epoch, accuracies = None, 0, []
    for epoch in range(schedule.epochs):
        order = rng.permutation(learnt)
        shown, rows = spectra, order
        if schedule.augment:
            shown, rows = (
                schedule.augment(spectra[order], labels[order], rng),
                np.arange(len(order)),
            )
        # A step is too small to share among threads.
        with np.errstate(over="ignore", invalid="ignore"), threads.limit(limits=1):
            for first in range(0, len(order), schedule.batch):
                batch = slice(first, first + schedule.batch)
                ramannet.step(weights, shown[rows[batch]], labels[order[batch]], schedule.rate)
        if not np.isfinite(weights["dense"]).all():
            break
        accuracies.append(_accuracy(weights, spectra, labels, held))
        # A tie goes to the later epoch, since a small validation set ties from the first.
        if accuracies[-1] >= max(accuracies):
            best = {name: array.copy() for name, array in weights.items()}
        if accuracies[-1] > max(accuracies[:-1], default=-1):
            best_epoch = epoch
        if schedule.patience and epoch - best_epoch >= schedule.patience:
            break
    if best is None:
        raise UserError(
            "RamanNet's training diverged. Lower --rate, or normalise preprocessed spectra to"
            " values of about 0 to 1."
        )
    return best, np.array(accuracies)


def _accuracy(weights: Weights, spectra: FloatArray, labels: IntArray, held: BoolArray) -> float:
    return float(np.mean(ramannet.logits(weights, spectra[held]).argmax(axis=1) == labels[held]))


def pretrain(
    spectra: FloatArray, labels: IntArray, options: Options, *, steady: bool = False
) -> tuple[Weights, FloatArray]:
    rng = np.random.default_rng([options.seed, 0])
    initial = ramannet.steady_weights if steady else ramannet.initial_weights
    start = initial(spectra.shape[1], labels.max() + 1, rng)
    return train(
        start, spectra, labels, Schedule(options.epochs or PRETRAINING_EPOCHS, options.rate), rng
    )


def fine_tune(start: Weights, spectra: FloatArray, labels: IntArray, options: Options) -> Weights:
    """An ensemble of five, each tuned on its own random split."""
    schedule = Schedule(options.epochs or FINE_TUNING_EPOCHS, options.rate)
    generators = (np.random.default_rng([options.seed, 1, repeat]) for repeat in range(REPEATS))
    return stack([train(start, spectra, labels, schedule, rng)[0] for rng in generators])


def best_of_five(spectra: FloatArray, labels: IntArray, options: Options) -> Weights:
    """An ensemble of one: the best on its validation split of five runs on augmented spectra."""
    schedule = Schedule(
        options.epochs or AUGMENTED_EPOCHS, options.rate, batch=6, patience=100, augment=augment
    )
    runs = []
    for repeat in range(REPEATS):
        rng = np.random.default_rng([options.seed, 2, repeat])
        start = ramannet.initial_weights(spectra.shape[1], labels.max() + 1, rng)
        runs.append(train(start, spectra, labels, schedule, rng))
    return stack([max(runs, key=lambda run: run[1].max())[0]])


def augment(spectra: FloatArray, labels: IntArray, rng: np.random.Generator) -> FloatArray:
    """Each spectrum mixed with another of its class, shifted a little, and given 1% noise."""
    count, points = len(spectra), int(spectra.shape[1])
    partners = np.empty(count, int)
    partners[np.argsort(labels, kind="stable")] = np.lexsort((rng.random(count), labels))
    share = rng.random((count, 1), np.float32)
    mixed = share * spectra + (1 - share) * spectra[partners]
    padded = np.pad(mixed, ((0, 0), (MAX_SHIFT_POINTS,) * 2), mode="edge")
    shifts = rng.integers(2 * MAX_SHIFT_POINTS + 1, size=count)
    moved = np.lib.stride_tricks.sliding_window_view(padded, points, axis=1)[
        np.arange(count), shifts
    ]
    return moved * (1 + NOISE_SHARE * rng.standard_normal(moved.shape, np.float32))


def carry_over(
    weights: Weights,
    old: tuple[FloatArray, tuple[str, ...]],
    new: tuple[FloatArray, tuple[str, ...]],
) -> Weights:
    """A network for another (axis, classes). New classes and new wavenumbers start from zero."""
    (old_axis, old_classes), (axis, classes) = old, new
    dense = np.zeros((len(classes), len(axis)), np.float32)
    bias = np.zeros(len(classes), np.float32)
    point_width = np.median(np.diff(axis)) / np.median(np.diff(old_axis))
    # Softmax ignores what all rows share, and a new row of zeros should start level with them.
    centred = weights["dense"] - weights["dense"].mean(axis=0)
    for row, name in enumerate(classes):
        if name in old_classes:
            known = old_classes.index(name)
            dense[row] = point_width * np.interp(axis, old_axis, centred[known], left=0, right=0)
            bias[row] = weights["dense_bias"][known]
    return weights | {"dense": dense, "dense_bias": bias}
