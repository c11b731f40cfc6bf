import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn.metrics import roc_auc_score

from swarm_assets.spectra.score import (
    area,
    beats_chance,
    interval_over_samples,
    roc,
    score,
    wilson_interval,
)
from swarm_assets.spectra.split import deal_folds, left_out_masks, straddling


@pytest.mark.parametrize("seed", range(10))
def test_groups_stay_whole_and_every_spectrum_is_left_out_once(seed):
    rng = np.random.default_rng(seed)
    class_of_group = np.repeat(np.arange(7), rng.integers(2, 9, 7))
    groups = np.repeat(np.arange(len(class_of_group)), rng.integers(1, 5, len(class_of_group)))
    labels = class_of_group[groups]
    masks = left_out_masks(labels, deal_folds(labels, groups))
    assert (np.sum(masks, axis=0) == 1).all()
    assert straddling(groups, masks) == 0
    assert straddling(labels, masks) == 7


def test_a_sample_goes_by_its_majority():
    probabilities = np.array([[0.6, 0.4], [0.6, 0.4], [0.0, 1.0], [0.9, 0.1]])
    found = score(probabilities, np.array([0, 0, 0, 1]), np.array([0, 0, 0, 1]))
    assert (found.accuracy, found.samples_right, found.samples) == (0.5, 1, 2)


def test_the_interval_widens_when_errors_cluster_in_samples():
    samples = np.repeat(np.arange(10), 100)
    clustered = interval_over_samples(samples > 0, samples)
    scattered = interval_over_samples(np.arange(1000) % 10 > 0, samples)
    assert clustered == pytest.approx((0.7, 1.0))
    assert scattered == pytest.approx((0.88, 0.917), abs=0.002)


def test_cultures_that_are_named_at_random_seldom_beat_chance():
    rng = np.random.default_rng(0)
    labels, cultures = np.repeat([0, 1, 2], 150), np.repeat(range(9), 50)
    draws = [
        beats_chance(rng.integers(3, size=9)[cultures] == labels, labels, cultures)
        for _ in range(400)
    ]
    assert np.mean(draws) < 0.06
    assert beats_chance(rng.random(450) < 0.6, labels, cultures)
    assert not beats_chance(
        np.repeat([True, False], [90, 10]), np.repeat([0, 1], [90, 10]), np.arange(100)
    )


def test_auc_and_wilson_agree_with_the_libraries():
    rng = np.random.default_rng(0)
    positive = rng.random(200) < 0.3
    scores = (positive + rng.normal(size=200)).round(1)
    assert area(*roc(scores, positive)) == pytest.approx(roc_auc_score(positive, scores))
    assert wilson_interval(22, 24) == pytest.approx(
        binomtest(22, 24).proportion_ci(method="wilson")
    )
