"""Putting some of a data set's files to a model. Only the answers are kept."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from swarm_assets.arrays import Array, FloatArray
from swarm_assets.models.raman.model import Model
from swarm_assets.raman.datasets import Dataset
from swarm_assets.raman.index import Entry
from swarm_assets.raman.inventory import Member
from swarm_assets.raman.reading import Remarks, read_members
from swarm_assets.spectra.preprocess import Prepared
from swarm_assets.spectra.spectra import Spectra, UnreadableSpectra

BATCH_SPECTRA = 1024
# To draw samples, this many files are kept as their sum, and this many rows of labelled tables.
MAX_KEPT = 5000


@dataclass
class Judged:
    """`flags` are by file, `reasons` by spectrum, and the arrays by usable spectrum, in batches.

    `kept` holds counts and sums of finished spectra, each by the row of its first.
    """

    entries: list[Entry] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)
    remarks: Remarks = field(default_factory=Remarks)
    reasons: list[str] = field(default_factory=list)
    probabilities: list[FloatArray] = field(default_factory=list)
    distances: list[Array] = field(default_factory=list)
    kept: dict[int, tuple[int, FloatArray]] = field(default_factory=dict)

    def extend(self, later: "Judged") -> None:
        if len(self.kept) < MAX_KEPT:
            self.kept |= {len(self.reasons) + row: sums for row, sums in later.kept.items()}
        self.entries += later.entries
        self.flags += later.flags
        self.remarks.extend(later.remarks)
        self.reasons += later.reasons
        self.probabilities += later.probabilities
        self.distances += later.distances


def judge(model: Model, dataset: Dataset, members: Sequence[Member], *, keep: bool) -> Judged:
    """`keep` asks for spectra to draw."""
    batches = _Batches(model, keep)
    judged = batches.judged
    for member, spectra in read_members(members, dataset, judged.remarks):
        finished = model.preprocessing.is_finished(spectra)
        try:
            batches.add(spectra, finished)
        except UnreadableSpectra as error:
            judged.remarks.rejected[member.file] = str(error)
            continue
        judged.entries.append(entry := Entry.of(member, spectra))
        judged.flags.append("; ".join(_flags(model, spectra, entry.digest, finished)))
    batches.prepare()
    batches.classify()
    return judged


class _Batches:
    """Gathers small files, since each call to preprocess or to classify has a cost of its own.

    Files are preprocessed together while they are alike in all that decides their treatment.
    """

    def __init__(self, model: Model, keep: bool) -> None:
        self.judged = Judged()
        self._model, self._keep = model, keep
        self._treatment: tuple[object, ...] = ()
        self._finished = False
        self._alike: list[Spectra] = []
        self._prepared: list[Prepared] = []
        self._waiting = 0

    def add(self, spectra: Spectra, finished: bool) -> None:
        steps, axis = self._model.preprocessing, spectra.wavenumbers
        for first in range(0, len(spectra), BATCH_SPECTRA):
            part = spectra
            if len(spectra) > BATCH_SPECTRA:
                part = replace(part, intensities=part.intensities[first : first + BATCH_SPECTRA])
            treatment = axis.tobytes(), part.bare_order, finished, steps.scaling_for(part, finished)
            if treatment != self._treatment:
                steps.check(part)
                self.prepare()
                self._treatment, self._finished = treatment, finished
            self._alike.append(part)
            self._waiting += len(part)
            if self._waiting >= BATCH_SPECTRA:
                self.prepare()
                self.classify()

    def prepare(self) -> None:
        if self._alike:
            prepared, refused = self._model.preprocessing.apply_alike(self._alike, self._finished)
            if self._keep:
                self._keep_sums(prepared.finished, refused == "")
            self.judged.reasons += refused.tolist()
            self._prepared.append(prepared)
        self._alike = []

    def classify(self) -> None:
        if any(map(len, self._prepared)):
            batch = Prepared.join(self._prepared)
            self.judged.probabilities.append(self._model.probabilities(batch))
            self.judged.distances.append(self._model.distances(batch))
        self._prepared, self._waiting = [], 0

    def _keep_sums(self, finished: FloatArray, usable: Array) -> None:
        kept, rows = self.judged.kept, len(self.judged.reasons) + np.flatnonzero(usable)
        ends = np.cumsum(usable)[np.cumsum([len(each) for each in self._alike]) - 1].tolist()
        for spectra, start, end in zip(self._alike, [0, *ends], ends, strict=False):
            if start == end or len(kept) >= MAX_KEPT:
                continue
            columns = spectra.columns
            if "sample" in columns or any(len(set(c)) < len(c) for c in columns.values()):
                kept |= {int(rows[i]): (1, finished[i]) for i in range(start, end)}
            else:
                kept[int(rows[start])] = end - start, finished[start:end].sum(axis=0)


def _flags(model: Model, spectra: Spectra, digest: str, finished: bool) -> list[str]:
    flags = model.origin.differences(spectra)
    if finished != model.preprocessing.preprocessed:
        kinds = ("preprocessed", "raw") if finished else ("raw", "preprocessed")
        flags.append("{} spectra, and the model was trained on {} ones".format(*kinds))
    if not model.limits:
        flags.append("imported model: confidence is not calibrated and nothing is called unknown")
    if model.origin.has_seen(digest):
        flags.append("the model was trained on this file")
    return flags
