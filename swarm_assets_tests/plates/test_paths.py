from itertools import product

import numpy as np
import pytest

from swarm_assets.plates.paths import best_closed_path, best_path


@pytest.mark.parametrize("seed", range(5))
def test_best_path_beats_every_other_path(seed):
    score = np.random.default_rng(seed).normal(size=(5, 5)).astype(np.float32)

    def total(path):
        return score[list(path), range(5)].sum() - 0.3 * (np.diff(path) ** 2).sum()

    allowed = [path for path in product(range(5), repeat=5) if np.abs(np.diff(path)).max() <= 2]
    assert tuple(best_path(score, max_jump=2, jump_cost=0.3)) == max(allowed, key=total)


def test_closed_path_follows_a_wavy_line_through_noise():
    line = np.rint(30 + 12 * np.sin(np.radians(np.arange(360) * 3))).astype(int)
    score = np.random.default_rng(0).normal(0, 0.1, (60, 360)).astype(np.float32)
    score[line, np.arange(360)] += 1
    assert np.array_equal(best_closed_path(score, max_jump=2, jump_cost=0.02), line)


def test_closed_path_closes_even_on_a_spiral():
    score = np.zeros((80, 360), np.float32)
    score[10 + np.arange(360) // 6, np.arange(360)] = 1
    path = best_closed_path(score, max_jump=2, jump_cost=0.5)
    assert np.abs(path - np.roll(path, 1)).max() <= 2
