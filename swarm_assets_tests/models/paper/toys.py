"""Polar images with a wavy front, whose masks are known."""

from functools import partial

import numpy as np


def front(seed, size):
    rng = np.random.default_rng(seed)
    turn = np.linspace(0, 2 * np.pi, size) + rng.uniform(0, 7)
    colony = np.arange(size)[:, None] < size * (rng.uniform(0.35, 0.65) + 0.05 * np.sin(turn))
    image = np.where(colony, 90, 200) + rng.normal(0, 8, colony.shape)
    return image.astype(np.uint8), colony


def front_line(seed, size):
    image, colony = front(seed, size)
    return image, colony & ~np.roll(colony, -1, axis=0)


def pairs(draw, seeds, size):
    return [partial(draw, seed, size) for seed in seeds]
