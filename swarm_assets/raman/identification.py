"""Identifying a data set's spectra. They pass through in batches, and only the answers are kept."""

from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from swarm_assets.arrays import Array, FloatArray
from swarm_assets.models.raman import novelty
from swarm_assets.models.raman.model import Model
from swarm_assets.raman.index import USABLE, IndexBuilder, digest, refusals, with_samples
from swarm_assets.raman.inventory import Inventory
from swarm_assets.raman.reading import read_members
from swarm_assets.raman.results import Results, tabulate
from swarm_assets.spectra.preprocess import Prepared
from swarm_assets.spectra.spectra import Spectra, UnreadableSpectra

BATCH_SPECTRA = 1024
SAMPLES_DRAWN = 500
# To draw samples, this many files are kept as their sum, and this many rows of labelled tables.
_MAX_KEPT = 5000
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


@dataclass
class _Judge:
    """Gathers small files into one batch, since each call to a model has a cost of its own.

    `kept` holds sums of finished spectra, each by the index row of its first.
    """

    model: Model
    probabilities: list[FloatArray] = field(default_factory=list)
    distances: list[Array] = field(default_factory=list)
    kept: dict[int, tuple[int, FloatArray]] = field(default_factory=dict)
    _waiting: list[Prepared] = field(default_factory=list)
    _count: int = 0

    def add_file(self, spectra: Spectra, first_row: int) -> tuple[list[str], list[str]]:
        """Gives each spectrum's reason for refusal, and the file's flags."""
        steps, reasons = self.model.preprocessing, []
        finished = steps.is_finished(spectra)
        may_be_divided = any(len(set(c)) < len(c) for c in spectra.columns.values())
        for first in range(0, len(spectra), BATCH_SPECTRA):
            batch = replace(spectra, intensities=spectra.intensities[first : first + BATCH_SPECTRA])
            prepared, refused = steps.apply(batch, finished=finished)
            rows = (first_row + first + np.flatnonzero(refused == "")).tolist()
            if rows and len(self.kept) < _MAX_KEPT:
                each = {r: (1, s) for r, s in zip(rows, prepared.finished, strict=True)}
                whole = {rows[0]: (len(rows), prepared.finished.sum(axis=0))}
                self.kept |= each if may_be_divided or "sample" in spectra.columns else whole
            reasons += refused.tolist()
            self._waiting.append(prepared)
            self._count += len(prepared)
            if self._count >= BATCH_SPECTRA:
                self.flush()
        return reasons, self._flags(spectra, finished)

    def flush(self) -> None:
        if self._count:
            batch = Prepared.join(self._waiting)
            self.probabilities.append(self.model.probabilities(batch))
            self.distances.append(self.model.distances(batch))
        self._waiting, self._count = [], 0

    def _flags(self, spectra: Spectra, finished: bool) -> list[str]:
        model = self.model
        flags = model.origin.differences(spectra)
        if finished != model.preprocessing.preprocessed:
            kinds = ("preprocessed", "raw") if finished else ("raw", "preprocessed")
            flags.append("{} spectra, and the model was trained on {} ones".format(*kinds))
        if not model.limits:
            flags.append(
                "imported model: confidence is not calibrated and nothing is called unknown"
            )
        if digest(spectra.intensities) in model.origin.digests:
            flags.append("the model was trained on this file")
        return flags


def identify(inventory: Inventory, model: Model, model_label: str) -> Identification:
    builder, judge = IndexBuilder(inventory.dataset), _Judge(model)
    rejected: dict[str, str] = {}
    notes = inventory.notes + [OLD_MODEL] * bool(model.limits and not model.trust)
    reasons: list[str] = []
    flags: list[str] = []
    for member, spectra in read_members(inventory, rejected, notes):
        try:
            refused, of_file = judge.add_file(spectra, len(builder))
        except UnreadableSpectra as error:
            rejected[member.file] = str(error)
            continue
        builder.add(member, spectra)
        reasons += refused
        flags += ["; ".join(of_file)] * len(spectra)
    judge.flush()
    index, labelling = builder.build()
    if labelling.from_folders:
        # Folders of samples have any name, and only that of a class is a label.
        is_class = pl.col("label").is_in(model.classes)
        index = index.with_columns(
            pl.when(is_class).then(name).otherwise(pl.lit("")) for name in ("label", "group")
        )
    index = with_samples(index).with_columns(
        refused=pl.Series(reasons, dtype=pl.String), flags=pl.Series(flags, dtype=pl.String)
    )
    rows = index.select(USABLE.arg_true()).to_series().to_numpy()
    samples = index["sample_code"].to_numpy()
    probabilities = np.vstack([np.empty((0, len(model.classes))), *judge.probabilities])
    distances = np.concatenate([np.empty(0, novelty.DISTANCE), *judge.distances])
    answers = model.answer(probabilities, distances, samples[rows])
    results = tabulate(index, rejected, rows, answers, model_label, held_out=False)
    sums: dict[int, tuple[int, FloatArray | int]] = {}
    for row, (count, total) in judge.kept.items():
        before = sums.get(samples[row], (0, 0))
        sums[samples[row]] = before[0] + count, before[1] + total
    means = {int(s): np.divide(total, n) for s, (n, total) in sums.items() if s < SAMPLES_DRAWN}
    return Identification(model, model_label, results, means, notes + refusals(index, rejected))
