"""Identifying a data set's spectra: in parts, which workers share if there are many."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from swarm_assets.arrays import FloatArray, IntArray
from swarm_assets.models.raman import novelty
from swarm_assets.models.raman.model import Model
from swarm_assets.raman.datasets import Dataset
from swarm_assets.raman.index import USABLE, build_index, refusals, with_samples
from swarm_assets.raman.inventory import Inventory, Member
from swarm_assets.raman.judging import MAX_KEPT, Judged, judge
from swarm_assets.raman.results import Results, tabulate
from swarm_assets.store.workers import Failure, Pool

SAMPLES_DRAWN = 500
PART_FILES, PART_BYTES = 1024, 16_000_000
# Fewer parts are done before workers could start.
LEAST_SHARED_PARTS = 6
# Several larger files at once could fill the memory.
_MAX_SHARED_BYTES = 200_000_000
OLD_MODEL = (
    "This model is from release 0.1, whose ok does not test whether a sample sits inside its class."
    " Train on its library again, and name the new model with --model."
)


@dataclass(frozen=True, eq=False)
class Identification:
    """`means` gives mean finished spectra by sample code. `notes` are for the user."""

    model: Model
    model_label: str
    results: Results
    means: dict[int, FloatArray]
    notes: list[str]


class _Part(NamedTuple):
    """`first` is its place among the data set's files."""

    first: int
    members: list[Member]


def identify(
    inventory: Inventory, model: Model, model_label: str, workers: int | None = 0
) -> Identification:
    """The answers do not depend on `workers`, of which None is one a core."""
    judged = _judge_all(inventory, model, workers)
    index, labelling = build_index(judged.entries, inventory.dataset)
    if labelling.from_folders:
        # Folders of samples have any name, and only that of a class is a label.
        is_class = pl.col("label").is_in(model.classes)
        index = index.with_columns(
            pl.when(is_class).then(name).otherwise(pl.lit("")) for name in ("label", "group")
        )
    flags = [f for f, e in zip(judged.flags, judged.entries, strict=True) for _ in e.names]
    index = with_samples(index).with_columns(
        refused=pl.Series(judged.reasons, dtype=pl.String), flags=pl.Series(flags, dtype=pl.String)
    )
    rows = index.select(USABLE.arg_true()).to_series().to_numpy()
    samples, rejected = index["sample_code"].to_numpy(), judged.remarks.rejected
    probabilities = np.vstack([np.empty((0, len(model.classes))), *judged.probabilities])
    distances = np.concatenate([np.empty(0, novelty.DISTANCE), *judged.distances])
    answers = model.answer(probabilities, distances, samples[rows])
    results = tabulate(index, rejected, rows, answers, model_label, held_out=False)
    notes = inventory.notes + [OLD_MODEL] * bool(model.limits and not model.trust)
    notes += judged.remarks.notes() + refusals(index, rejected)
    return Identification(model, model_label, results, _means(judged, samples), notes)


def _judge_all(inventory: Inventory, model: Model, workers: int | None) -> Judged:
    members, work = inventory.members, partial(_judge_part, model, inventory.dataset)
    parts, whole = list(_parts(members)), Judged()
    fits_memory = all(member.size_bytes < _MAX_SHARED_BYTES for member in members)
    waiting = iter(parts)
    due, done = next(waiting, None), {}
    with Pool(workers if len(parts) >= LEAST_SHARED_PARTS and fits_memory else 0) as pool:
        for part, outcome in pool.map(work, parts, "Identifying batches of files"):
            # Done again here, so that a fault shows as itself.
            done[part.first] = work(part) if isinstance(outcome, Failure) else outcome
            while due and due.first in done:
                whole.extend(done.pop(due.first))
                due = next(waiting, None)
    return whole


def _parts(members: list[Member]) -> Iterator[_Part]:
    first = size_bytes = 0
    for end, member in enumerate(members, 1):
        size_bytes += member.size_bytes
        if size_bytes >= PART_BYTES or end - first == PART_FILES or end == len(members):
            yield _Part(first, members[first:end])
            first, size_bytes = end, 0


def _judge_part(model: Model, dataset: Dataset, part: _Part) -> Judged:
    return judge(model, dataset, part.members, keep=part.first < MAX_KEPT)


def _means(judged: Judged, samples: IntArray) -> dict[int, FloatArray]:
    sums: dict[int, tuple[int, FloatArray | int]] = {}
    for row, (count, total) in judged.kept.items():
        before = sums.get(samples[row], (0, 0))
        sums[samples[row]] = before[0] + count, before[1] + total
    return {int(s): np.divide(total, n) for s, (n, total) in sums.items() if s < SAMPLES_DRAWN}
