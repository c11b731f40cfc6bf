import numpy as np

from swarm_assets.models.raman import trust
from swarm_assets.models.raman.novelty import DISTANCE

LABELS = np.repeat([0, 1, 2], 10)
SAMPLES = np.arange(30)


def spectra(best, distance, confidence=0.9, nearest=None):
    """The probabilities and the distances of one spectrum for each of `best`."""
    confidence = np.broadcast_to(confidence, len(best))[:, None]
    distances = np.zeros(len(best), DISTANCE)
    distances["species"], distances["nearest"] = distance, best if nearest is None else nearest
    return np.where(np.eye(3)[best], confidence, (1 - confidence) / 2), distances


def doubts(learnt, *described, **options):
    found = spectra(*described, **options)
    return trust.doubts(trust.Samples.of(*found, np.arange(len(found[1]))), learnt)


def learn(strangers_at, best=LABELS, confidence=0.9):
    own = np.tile(np.linspace(1, 2, 10), 3)
    strangers = spectra((LABELS + 1) % 3, strangers_at)[1]
    return trust.learn_trust(*spectra(best, own, confidence), strangers, LABELS, SAMPLES)


def test_the_nearer_other_classes_lie_the_less_a_sample_may_stray():
    assert doubts(learn(50), [0, 0, 0], [1.2, 2.5, 9]) == [[], [], [trust.OUTSIDE]]
    assert doubts(learn(1.8), [0, 0, 0], [1.2, 1.7, 1.9]) == [[], [], [trust.OUTSIDE]]


def test_a_sample_that_lies_nearer_another_class_is_not_ok():
    assert doubts(learn(50), [0], [1.2], nearest=[1]) == [[trust.NEARER_ANOTHER]]


def test_only_a_confidence_at_which_held_out_samples_were_right_is_ok():
    confidence = np.tile(np.linspace(0.5, 0.95, 10), 3)
    best = np.where(confidence < 0.68, (LABELS + 1) % 3, LABELS)
    learnt = learn(50, best, confidence)
    assert doubts(learnt, [0, 0], 1.2, confidence=[0.66, 0.75]) == [[trust.UNSURE], []]


def test_with_no_stranger_to_test_on_a_sample_must_be_nearer_than_the_furthest_quarter():
    own = np.tile(np.linspace(1, 2, 10), 3)
    learnt = trust.learn_trust(*spectra(LABELS, own), None, LABELS, SAMPLES)
    assert doubts(learnt, [0, 0], [1.7, 1.9]) == [[], [trust.OUTSIDE]]
