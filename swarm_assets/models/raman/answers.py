"""From class probabilities to an answer for each spectrum and a verdict for each sample."""

from dataclasses import dataclass

import numpy as np

from swarm_assets.arrays import Array, FloatArray, IntArray
from swarm_assets.models.raman import novelty
from swarm_assets.models.raman.discriminant import means_by
from swarm_assets.models.raman.names import UNKNOWN
from swarm_assets.spectra.score import votes
from swarm_assets.spectra.split import codes


@dataclass(frozen=True, eq=False)
class Answers:
    """Columns by spectrum, and by sample in the order of their codes, which `samples` lists."""

    by_spectrum: dict[str, Array]
    samples: IntArray
    by_sample: dict[str, Array]


def answer(
    classes: tuple[str, ...],
    probabilities: FloatArray,
    distances: Array,
    limits: novelty.Limits | None,
    samples: IntArray,
) -> Answers:
    """A sample is unknown if most of its spectra are."""
    names = np.array(classes, dtype=object)
    if limits:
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
    numbered = codes(samples)
    shares, ranking = votes(probabilities, numbered)
    each, first, second = np.arange(len(shares)), ranking[:, 0], ranking[:, 1]
    unknown_share = np.bincount(numbered, strangeness > 1) / np.bincount(numbered)
    by_sample = {
        "verdict": np.where(unknown_share > 0.5, UNKNOWN, names[first]),
        "best_match": names[first],
        "vote_share": shares[each, first],
        "confidence": means_by(numbered, probabilities)[each, first],
        "runner_up": names[second],
        "runner_up_share": shares[each, second],
        "unknown_share": unknown_share,
    }
    return Answers(by_spectrum, np.unique(samples), by_sample)
