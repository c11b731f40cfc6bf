"""From class probabilities to an answer for each spectrum and a verdict for each sample."""

from dataclasses import dataclass

import numpy as np

from swarm_assets.arrays import Array, FloatArray, IntArray
from swarm_assets.models.raman import novelty
from swarm_assets.models.raman.names import UNKNOWN
from swarm_assets.models.raman.trust import UNLIKE_ANY, Samples, Trust, doubts


@dataclass(frozen=True, eq=False)
class Answers:
    """Columns by spectrum, and by sample in the order of their codes, which `samples` lists."""

    classes: tuple[str, ...]
    by_spectrum: dict[str, Array]
    samples: IntArray
    by_sample: dict[str, Array]


def answer(
    classes: tuple[str, ...],
    probabilities: FloatArray,
    distances: Array,
    limits: novelty.Limits | None,
    trust: Trust | None,
    samples: IntArray,
) -> Answers:
    """A sample is unknown if most of its spectra are."""
    names = np.array(classes, dtype=object)
    if limits and len(samples):
        strangeness = novelty.strangeness(distances, samples, limits)
    else:
        strangeness = np.full(len(samples), np.nan)
    # Calibration knew only the trained classes, so past the limit it fades towards chance.
    chance = 1 / len(classes)
    probabilities = chance + (probabilities - chance) / np.fmax(strangeness, 1)[:, None] ** 2
    best = names[probabilities.argmax(axis=1)]
    by_spectrum = {
        "predicted": np.where(strangeness > 1, UNKNOWN, best),
        "best_match": best,
        "confidence": probabilities.max(axis=1),
        "strangeness": strangeness,
    }
    present, numbered = np.unique(samples, return_inverse=True)
    judged = Samples.of(probabilities, distances, numbered)
    shares, (first, second) = judged.shares, judged.ranking.T[:2]
    each = np.arange(len(shares))
    unknown_share = np.bincount(numbered, strangeness > 1) / np.bincount(numbered)
    reasons = np.array(["; ".join(each) for each in doubts(judged, trust)], dtype=object)
    by_sample = {
        "verdict": np.where(unknown_share > 0.5, UNKNOWN, names[first]),
        "best_match": names[first],
        "vote_share": shares[each, first],
        "confidence": judged.confidence,
        "runner_up": names[second],
        "runner_up_share": shares[each, second],
        "unknown_share": unknown_share,
        "doubts": np.where(unknown_share > 0.5, UNLIKE_ANY, reasons),
    }
    return Answers(classes, by_spectrum, present, by_sample)
