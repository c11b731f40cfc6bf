"""A fitted classifier is a flat mapping of names to arrays, so that it can be stored as it is."""

from collections.abc import Mapping, Sequence

import numpy as np

from swarm_assets.arrays import Array

Weights = dict[str, Array]


def nest(**parts: Mapping[str, Array]) -> Weights:
    return {f"{part}/{name}": array for part in parts for name, array in parts[part].items()}


def part(weights: Mapping[str, Array], name: str) -> Weights:
    prefix = f"{name}/"
    return {key[len(prefix) :]: array for key, array in weights.items() if key.startswith(prefix)}


def stack(members: Sequence[Weights]) -> Weights:
    """An ensemble: every array gains a first axis."""
    return {name: np.stack([member[name] for member in members]) for name in members[0]}


def unstack(ensemble: Weights) -> list[Weights]:
    count = len(next(iter(ensemble.values())))
    return [{name: array[index] for name, array in ensemble.items()} for index in range(count)]
