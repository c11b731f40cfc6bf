"""Which spectra are held out to score a recipe, and what the score can be trusted for."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from swarm_assets.arrays import BoolArray, FloatArray, IntArray
from swarm_assets.errors import UserError
from swarm_assets.models.raman.confidence import Calibration, calibrate
from swarm_assets.spectra.split import Design, deal_folds, left_out_masks

_OPTIMISTIC = "Optimistic: spectra of one culture are on both sides of the split."


@dataclass(frozen=True, eq=False)
class Validation:
    """`name` is "grouped", "random" or "test"; `unit` is what each of `masks` keeps whole."""

    name: str
    unit: str
    masks: list[BoolArray]
    note: str

    @property
    def rows(self) -> IntArray:
        """The held-out spectra, mask after mask."""
        return np.concatenate([np.flatnonzero(mask) for mask in self.masks])


def plan_validations(design: Design, classes: Sequence[str], test: BoolArray) -> list[Validation]:
    """The headline first. `test` marks a test set that the data come with, if any."""
    if test.any():
        return [Validation("test", "group", [test], "The data set's own test spectra.")]

    def split(name: str, unit: str, note: str) -> Validation:
        units = design.units(unit)
        folds = deal_folds(design.labels, units)
        masks = left_out_masks(design.labels, folds)
        if not masks:
            raise UserError(
                f"No {unit} can be left out with every class still in training. Add"
                f" a {unit} to the smallest class, or leave that class out."
            )
        if unscored := len(design) - sum(mask.sum() for mask in masks):
            note += f" {unscored} spectra could not be left out without losing a class."
        return Validation(name, unit, masks, note)

    unit = design.strictest_unit()
    if unit == "group":
        return [
            split("grouped", "group", "Whole groups left out: expect this on new cultures."),
            split("random", "spectrum", _OPTIMISTIC),
        ]

    def lone(kind: str) -> str:
        names = [classes[label] for label in design.lone_classes(kind)]
        return f"{', '.join(names[:5])} {'has' if len(names) == 1 else 'have'} only one {kind}"

    cause = "no groups are given" if design.groups is None else lone("group")
    if unit == "spectrum":
        note = (
            f"This is the only figure there is, since {cause}, and {lone('sample')}. {_OPTIMISTIC}"
        )
    else:
        note = (
            f"This is the only figure there is, since {cause}. Optimistic: files are kept whole,"
            " but one culture may be on both sides of the split."
        )
    return [split("random", unit, f"{note} Without groups to test on, no verdict will be ok.")]


def cross_calibrated(logits: FloatArray, labels: IntArray, folds: IntArray) -> FloatArray:
    """Held-out probabilities, each fold's calibrated on the other folds alone."""
    probabilities = np.empty(logits.shape)
    for fold in np.unique(folds):
        inside = folds == fold
        others = Calibration() if inside.all() else calibrate(logits[~inside], labels[~inside])
        probabilities[inside] = others.probabilities(logits[inside])
    return probabilities
