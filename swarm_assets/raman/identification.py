"""Identifying a data set's spectra. They pass through in batches, and only the answers are kept."""

from dataclasses import dataclass, field, replace

import numpy as np

from swarm_assets.arrays import Array, FloatArray, IntArray
from swarm_assets.models.raman.answers import answer
from swarm_assets.models.raman.model import Model
from swarm_assets.raman.inventory import Inventory
from swarm_assets.raman.reading import digest, read_members
from swarm_assets.raman.results import Results, tabulate
from swarm_assets.raman.roster import Roster
from swarm_assets.spectra.preprocess import Prepared
from swarm_assets.spectra.spectra import Spectra, UnreadableSpectra

BATCH_SPECTRA = 1024
# Samples whose mean spectrum is kept, to be drawn.
SAMPLES_DRAWN = 500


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
    """Gathers small files into one batch, since each call to a model has a cost of its own."""

    model: Model
    probabilities: list[FloatArray] = field(default_factory=list)
    distances: list[Array] = field(default_factory=list)
    _waiting: list[Prepared] = field(default_factory=list)
    _count: int = 0

    def add(self, spectra: Prepared) -> None:
        self._waiting.append(spectra)
        self._count += len(spectra)
        if self._count >= BATCH_SPECTRA:
            self.flush()

    def flush(self) -> None:
        if self._count:
            batch = Prepared.join(self._waiting)
            self.probabilities.append(self.model.probabilities(batch))
            self.distances.append(self.model.distances(batch))
        self._waiting, self._count = [], 0


def identify(inventory: Inventory, model: Model, model_label: str) -> Identification:
    roster, judge = Roster(), _Judge(model)
    sums: dict[int, FloatArray] = {}
    learnt = set(model.origin.digests)
    for member, spectra in read_members(inventory.members, roster.rejected):
        if inventory.from_folders and member.label not in model.classes:
            member = replace(member, label="", group="")
        try:
            reasons, total, flags = _judge_file(spectra, judge)
        except UnreadableSpectra as error:
            roster.rejected[member.file] = str(error)
            continue
        if digest(spectra) in learnt:
            flags.append("the model was trained on this file")
        sample = int(roster.add(member, spectra, reasons, flags)[0])
        if sample < SAMPLES_DRAWN:
            sums[sample] = sums.get(sample, 0) + total
    judge.flush()
    answers, means = None, {}
    rows: IntArray = np.flatnonzero(roster.usable if roster else [])
    if len(rows):
        samples = roster.of_usable("sample_code")
        probabilities, distances = np.vstack(judge.probabilities), np.concatenate(judge.distances)
        answers = answer(model.classes, probabilities, distances, model.limits, samples)
        counts = np.bincount(samples, minlength=SAMPLES_DRAWN)
        means = {sample: total / counts[sample] for sample, total in sums.items() if counts[sample]}
    results = tabulate(roster, rows, answers, model_label, held_out=False)
    return Identification(model, model_label, results, means, inventory.notes + roster.refusals())


def _judge_file(spectra: Spectra, judge: _Judge) -> tuple[Array, FloatArray, list[str]]:
    """Each spectrum's reason for refusal, the sum of the usable ones, and the file's flags."""
    model = judge.model
    steps = model.preprocessing
    finished = steps.is_finished(spectra)
    reasons, total = [], np.zeros(len(steps.wavenumbers))
    for first in range(0, len(spectra), BATCH_SPECTRA):
        batch = replace(spectra, intensities=spectra.intensities[first : first + BATCH_SPECTRA])
        prepared, refused = steps.apply(batch, finished=finished)
        judge.add(prepared)
        reasons.append(refused)
        total += prepared.finished.sum(axis=0)
    flags = model.origin.differences(spectra)
    if finished != steps.preprocessed:
        kinds = ("preprocessed", "raw") if finished else ("raw", "preprocessed")
        flags.append("{} spectra, and the model was trained on {} ones".format(*kinds))
    if not model.limits:
        flags.append("imported model: confidence is not calibrated and nothing is called unknown")
    return np.concatenate(reasons), total, flags
