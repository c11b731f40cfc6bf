"""Which spectra are left out together. Everything here is an array of one code a spectrum."""

from dataclasses import dataclass

import numpy as np

from swarm_assets.arrays import Array, BoolArray, IntArray

FOLDS = 5
# Up to this many groups, each is left out alone.
MAX_SINGLE_FOLDS = 6


@dataclass(frozen=True, eq=False)
class Design:
    """Each spectrum's class (from 0), sample and group, if known. A file lies in one sample."""

    labels: IntArray
    samples: IntArray
    groups: IntArray | None = None

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: Array) -> "Design":
        groups = None if self.groups is None else self.groups[rows]
        return Design(self.labels[rows], self.samples[rows], groups)

    def units(self, kind: str) -> IntArray:
        """The codes of "group", "sample" or "spectrum"."""
        if kind == "group" and self.groups is not None:
            return self.groups
        return np.arange(len(self)) if kind == "spectrum" else self.samples

    def cultures(self) -> IntArray:
        """From 0, the spectra of one class that were grown and measured together."""
        return codes(self.labels, self.units("group"))

    def lone_classes(self, kind: str) -> IntArray:
        """The classes that lie in one unit, and so cannot be both learnt and left out."""
        pairs = np.unique(np.column_stack([self.labels, self.units(kind)]), axis=0)
        return np.flatnonzero(np.bincount(pairs[:, 0]) == 1)

    def strictest_unit(self) -> str:
        kinds = ("sample",) if self.groups is None else ("group", "sample")
        return next((kind for kind in kinds if not len(self.lone_classes(kind))), "spectrum")


def blocks(labels: IntArray, count: int) -> IntArray:
    """Each class cut into runs. Spectra are stored as measured, so neighbours are most alike."""
    block = np.empty(len(labels), int)
    for label in np.unique(labels):
        size = np.sum(labels == label)
        block[labels == label] = np.arange(size) * count // size
    return block


def balanced_sample(labels: IntArray, most: int) -> IntArray:
    """Every row, or if there are more than `most`, an equal share of each class."""
    if len(labels) <= most:
        return np.arange(len(labels))
    rng = np.random.default_rng(0)
    share = max(most // (labels.max() + 1), 1)
    members = (np.flatnonzero(labels == label) for label in np.unique(labels))
    return np.concatenate([rng.permutation(rows)[:share] for rows in members])


def codes(*columns: Array) -> IntArray:
    """One number for each distinct combination of values."""
    each = [np.unique(column, return_inverse=True)[1] for column in columns]
    return np.unique(np.column_stack(each), axis=0, return_inverse=True)[1].ravel()


def deal_folds(labels: IntArray, units: IntArray, *, folds: int = FOLDS, seed: int = 0) -> IntArray:
    """The fold of each spectrum. Units stay whole, and each class is spread as evenly as can be."""
    units = codes(units)
    count = units.max() + 1
    if count <= MAX_SINGLE_FOLDS:
        return units
    holds = np.zeros((count, labels.max() + 1), bool)
    holds[units, labels] = True
    order = np.random.default_rng(seed).permutation(count)
    order = order[np.argsort(-holds[order].sum(axis=1), kind="stable")]
    # Rare classes weigh most, so that none ends up in one fold alone.
    weights = holds / np.maximum(holds.sum(axis=0), 1) ** 2
    dealt = np.zeros((folds, holds.shape[1]))
    fold_of_unit = np.empty(count, int)
    for unit in order:
        fold = np.argmin(dealt @ weights[unit] + 1e-15 * dealt.sum(axis=1))
        fold_of_unit[unit] = fold
        dealt[fold] += holds[unit]
    return codes(fold_of_unit[units])


def left_out_masks(labels: IntArray, folds: IntArray) -> list[BoolArray]:
    """A mask for each fold, less the folds without which some class could not be learnt."""
    masks = [folds == fold for fold in np.unique(folds)]
    return [mask for mask in masks if len(np.unique(labels[~mask])) == len(np.unique(labels))]


def straddling(units: IntArray, masks: list[BoolArray]) -> int:
    """How many units have spectra on both sides of some split."""
    return len({u for mask in masks for u in np.intersect1d(units[mask], units[~mask]).tolist()})


def validation_share(labels: IntArray, rng: np.random.Generator, share: float = 0.1) -> BoolArray:
    """A random share of each class, which always leaves some of it to train on."""
    chosen = np.zeros(len(labels), bool)
    for label in np.unique(labels):
        rows = rng.permutation(np.flatnonzero(labels == label))
        chosen[rows[: min(max(round(share * len(rows)), 1), len(rows) - 1)]] = True
    return chosen
