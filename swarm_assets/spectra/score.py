"""How good held-out predictions are. `probabilities` is (spectrum, class) throughout."""

from dataclasses import dataclass

import numpy as np

from swarm_assets.arrays import BoolArray, FloatArray, IntArray
from swarm_assets.spectra.split import codes

BOOTSTRAP_ROUNDS = 2000


@dataclass(frozen=True)
class Score:
    """Intervals are 95% and over samples, since the spectra of one sample are not independent.

    `chance` is the accuracy of always naming the largest class.
    """

    accuracy: float
    accuracy_low: float
    accuracy_high: float
    spectra: int
    balanced_accuracy: float
    chance: float
    sample_accuracy: float
    sample_accuracy_low: float
    sample_accuracy_high: float
    samples_right: int
    samples: int
    mean_auc: float
    calibration_error: float


def votes(probabilities: FloatArray, samples: IntArray) -> tuple[FloatArray, IntArray]:
    """Each sample's share of votes by class, and its classes from first to last.

    `samples` counts from 0. Mean probability breaks ties.
    """
    tally = np.zeros((2, samples.max(initial=-1) + 1, probabilities.shape[1]))
    np.add.at(tally[0], (samples, probabilities.argmax(axis=1)), 1)
    np.add.at(tally[1], samples, probabilities)
    shares = tally[0] / np.maximum(tally[0].sum(axis=1, keepdims=True), 1)
    return shares, np.lexsort((-tally[1], -tally[0]))


def score(probabilities: FloatArray, labels: IntArray, samples: IntArray) -> Score:
    # In a bare array, the spectra of each class stand for a sample.
    samples = codes(samples, labels)
    right = probabilities.argmax(axis=1) == labels
    sample_labels = np.zeros(samples.max() + 1, int)
    sample_labels[samples] = labels
    verdicts_right = votes(probabilities, samples)[1][:, 0] == sample_labels
    count, total = int(verdicts_right.sum()), len(verdicts_right)
    areas = [area(*roc(probabilities[:, c], labels == c)) for c in np.unique(labels)]
    return Score(
        float(right.mean()),
        *interval_over_samples(right, samples),
        len(right),
        float(np.mean([right[labels == c].mean() for c in np.unique(labels)])),
        float(np.bincount(labels).max() / len(labels)),
        count / total,
        *wilson_interval(count, total),
        count,
        total,
        float(np.mean(areas)),
        calibration_error(probabilities.max(axis=1), right),
    )


def beats_chance(right: BoolArray, labels: IntArray, cultures: IntArray) -> bool:
    """Whether balanced accuracy is above that of guessing, at the one-sided 5% level.

    It is a sign-flip test over `cultures`, whose spectra tend to be right or wrong together.
    """
    labels, cultures = codes(labels), codes(labels, cultures)
    sizes = np.bincount(labels)
    chance, weights = 1 / len(sizes), 1 / (len(sizes) * sizes[labels])
    gains = np.bincount(cultures, weights * (right - chance))
    # Never surer than if every spectrum were a culture of its own.
    variance = max(np.sum(gains**2), chance * (1 - chance) * np.sum(weights**2))
    return bool(gains.sum() > 1.645 * np.sqrt(variance))


def interval_over_samples(right: BoolArray, samples: IntArray) -> tuple[float, float]:
    """A bootstrap of whole samples, never narrower than if every spectrum were independent."""
    samples = codes(samples)
    hits, sizes = np.bincount(samples, right), np.bincount(samples)
    if len(sizes) < 2:
        return np.nan, np.nan
    rng = np.random.default_rng(0)
    draws = (rng.integers(len(sizes), size=len(sizes)) for _ in range(BOOTSTRAP_ROUNDS))
    low, high = np.quantile([hits[d].sum() / sizes[d].sum() for d in draws], [0.025, 0.975])
    least = wilson_interval(int(right.sum()), len(right))
    return min(float(low), least[0]), max(float(high), least[1])


def wilson_interval(count: int, total: int) -> tuple[float, float]:
    z = 1.959964
    half = z * np.sqrt(count * (total - count) / total + z**2 / 4)
    low, high = np.clip((count + z**2 / 2 + np.array([-half, half])) / (total + z**2), 0, 1)
    return float(low), float(high)


def confusion(labels: IntArray, predicted: IntArray, classes: int) -> IntArray:
    """Counts as (true class, predicted class)."""
    return np.bincount(labels * classes + predicted, minlength=classes**2).reshape(classes, classes)


def roc(scores: FloatArray, positive: BoolArray) -> tuple[FloatArray, FloatArray]:
    """False and true positive rates at every threshold; NaN if either side is absent."""
    order = np.argsort(-scores, kind="stable")
    last_of_tie = np.r_[np.diff(scores[order]) != 0, True]
    false, true = (np.r_[0, np.cumsum(side[order])[last_of_tie]] for side in (~positive, positive))
    return false / (false[-1] or np.nan), true / (true[-1] or np.nan)


def area(false_rate: FloatArray, true_rate: FloatArray) -> float:
    return float(np.trapezoid(true_rate, false_rate))


def calibration_error(confidence: FloatArray, right: BoolArray) -> float:
    """The mean gap between confidence and accuracy, over ten bins of confidence."""
    bins = np.minimum((confidence * 10).astype(int), 9)
    return float(np.abs(np.bincount(bins, confidence - right)).sum() / len(right))
