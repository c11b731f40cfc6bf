"""When a verdict is `ok`: limits that are learnt from the library's held-out samples."""

from dataclasses import dataclass, replace

import numpy as np

from swarm_assets.arrays import Array, FloatArray, IntArray
from swarm_assets.models.raman.novelty import medians_by
from swarm_assets.spectra.score import votes

AT_CHANCE = "the model cannot tell its classes apart"
NO_GROUPS = "the model was never tested on a new culture"
UNLIKE_ANY = "unlike every class"
SPLIT_VOTE = "split vote"
OUTSIDE = "further from its class than the library's own cultures are"
NEARER_ANOTHER = "it lies nearer to another class"
UNSURE = "held-out samples of this confidence were too often wrong"

CLEAR_VOTE_SHARE = 0.6
# Of held-out samples that would be ok, this share must be right.
PRECISION = 0.95
# The share of samples that may pass for another class when their own is taken away.
STRANGER_SHARE = 0.01
# However far off other classes are, a sample may stray only this much beyond the held-out ones.
_LEEWAY = np.log(1.5)
# With two classes, none can stand in for a stranger. Real libraries of more keep under this share.
_KEPT_UNTESTED = 0.75
_LEAST_EVIDENCE = 5


@dataclass(frozen=True, eq=False)
class Samples:
    """By sample: its classes from first to last, and what `Trust` judges it by."""

    ranking: IntArray
    shares: FloatArray
    confidence: FloatArray
    nearest: IntArray
    distance: FloatArray

    @property
    def best(self) -> IntArray:
        return self.ranking[:, 0]

    @classmethod
    def of(cls, probabilities: FloatArray, distances: Array, samples: IntArray) -> "Samples":
        """`samples` numbers each spectrum's sample from 0."""
        shares, ranking = votes(probabilities, samples)
        of_best = probabilities[np.arange(len(samples)), ranking[samples, 0]]
        confidence = np.bincount(samples, of_best) / np.bincount(samples)
        return cls(ranking, shares, confidence, *_place(distances, samples, shares.shape[1]))


@dataclass(frozen=True)
class Trust:
    """`objection` says why no verdict is `ok`, if none is.

    Distances are logarithms: `usual` is each class's own, and `reach` how far beyond that is `ok`.
    """

    objection: str
    usual: tuple[float, ...]
    reach: float
    least_confidence: float


def doubts(samples: Samples, trust: Trust | None) -> list[list[str]]:
    """Each sample's reasons not to be `ok`. A model of format 1 has no `trust`."""
    found = {SPLIT_VOTE: samples.shares.max(axis=1) < CLEAR_VOTE_SHARE}
    if trust and trust.objection:
        found[trust.objection] = np.ones(len(samples.best), bool)
    elif trust:
        found[OUTSIDE] = samples.distance - np.take(trust.usual, samples.best) > trust.reach
        found[NEARER_ANOTHER] = samples.nearest != samples.best
        found[UNSURE] = samples.confidence < trust.least_confidence
    each = zip(*found.values(), strict=True)
    return [[flag for flag, applies in zip(found, row, strict=True) if applies] for row in each]


def learn_trust(
    probabilities: FloatArray,
    distances: Array,
    as_strangers: Array | None,
    labels: IntArray,
    samples: IntArray,
    objection: str = "",
) -> Trust:
    """From held-out spectra. `as_strangers` are their distances with their own class taken away."""
    held, classes = Samples.of(probabilities, distances, samples), probabilities.shape[1]
    truth = labels[np.unique(samples, return_index=True)[1]]
    right = held.best == truth
    if not right.any():
        return Trust(objection or AT_CHANCE, (0.0,) * classes, 0.0, 1.0)
    # A class has few cultures, so its own spread and that of all classes count alike.
    overall = np.median(held.distance[right])
    own = (held.distance[right & (truth == label)] for label in range(classes))
    usual = np.array([(np.median(each) + overall) / 2 if len(each) else overall for each in own])
    known = (held.distance - usual[truth])[right]
    reach = np.quantile(known, _KEPT_UNTESTED)
    if as_strangers is not None:
        nearest, distance = _place(as_strangers, samples, classes)
        strangers = np.quantile(distance - usual[nearest], STRANGER_SHARE, method="lower")
        farthest = np.quantile(known, 0.95, method="higher") + _LEEWAY
        reach = np.clip(strangers, np.median(known), farthest)
    trust = Trust("", tuple(usual.tolist()), float(reach), 0.0)
    passed = np.array([not reasons for reasons in doubts(held, trust)])
    least = _least_confidence(held.confidence[passed], right[passed])
    return replace(trust, objection=objection, least_confidence=least)


def _place(distances: Array, samples: IntArray, classes: int) -> tuple[IntArray, FloatArray]:
    """The class that most of a sample's spectra lie nearest, and their median distance."""
    tally = np.zeros((samples.max(initial=-1) + 1, classes), int)
    np.add.at(tally, (samples, distances["nearest"]), 1)
    return tally.argmax(axis=1), medians_by(samples, np.log1p(distances["species"], dtype=float))


def _least_confidence(confidence: FloatArray, right: Array) -> float:
    if len(right) and right.mean() >= PRECISION:
        return 0.0
    order = np.argsort(-confidence)
    counts = np.arange(1, len(order) + 1)
    is_precise = (np.cumsum(right[order]) >= PRECISION * counts) & right[order]
    enough = np.flatnonzero(is_precise & (counts >= min(_LEAST_EVIDENCE, len(order) // 2)))
    return float(confidence[order[enough[-1]]]) if len(enough) else 1.0
