"""Fitting recipes to a library. Every fit is kept, so a killed run takes up where it was."""

import shutil
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from swarm_assets.arrays import BoolArray
from swarm_assets.errors import UserError
from swarm_assets.models.raman import protocols, recipes
from swarm_assets.models.raman.names import DEFAULT_RECIPE, USUAL_COMPARISONS
from swarm_assets.models.raman.recipes import Lesson
from swarm_assets.models.raman.validation import Validation, plan_validations
from swarm_assets.models.raman.weights import Weights, nest, part, unstack
from swarm_assets.raman.datasets import Dataset, derived_path
from swarm_assets.raman.library import Library, load_library
from swarm_assets.spectra import bacteria_id
from swarm_assets.store.cache import Cache, key_of
from swarm_assets.store.folder import DataFolder

CLASS_TASK = "class"
METHICILLIN_TASK = "methicillin"


@cache
def _code_version() -> str:
    package = Path(__file__).parents[2]
    paths = sorted([*package.glob("spectra/*.py"), *package.glob("models/raman/*.py")])
    return key_of(*(path.read_text(encoding="utf-8") for path in paths))


@dataclass(frozen=True, eq=False)
class Study:
    """One task on one data set: its recipes, the chosen one first, and their splits."""

    dataset: Dataset
    library: Library
    home: Path
    task: str = CLASS_TASK

    @property
    def recipes(self) -> list[str]:
        chosen = self.dataset.recipe or ("ramannet" if self.library.base else DEFAULT_RECIPE)
        others = USUAL_COMPARISONS if self.dataset.compare is None else self.dataset.compare
        return list(dict.fromkeys([chosen, *others]))

    @cached_property
    def options(self) -> protocols.Options:
        stated = self.dataset.model_dump(include={"epochs", "rate", "seed"}, exclude_none=True)
        return protocols.Options(**stated)

    @cached_property
    def key(self) -> str:
        return key_of(_code_version(), self.library.fingerprint, self.options, self.dataset.base)

    @cached_property
    def validations(self) -> list[Validation]:
        return plan_validations(self.library.design, self.library.classes, self.library.test)

    def validations_of(self, recipe: str) -> list[Validation]:
        """Spectra that a fine-tuned network met in its earlier training are never scored."""
        base = self.library.base
        if recipe != "ramannet" or not base or self.library.test.any():
            return self.validations
        fresh = ~np.isin(self.library.digests, base.origin.digests)
        if not fresh.any():
            raise UserError(f"{self.dataset.base} was trained on all these files. Add new ones.")
        note = "" if fresh.all() else " Only files that the base model never saw are scored."
        return [
            replace(v, masks=[m & fresh for m in v.masks if (m & fresh).any()], note=v.note + note)
            for v in self.validations
        ]

    def pretrained(self, left_out: BoolArray) -> Weights:
        """RamanNet before fine-tuning under "network", and its curve under "accuracy"."""
        library, base = self.library, self.library.base
        if base:
            network = unstack(base.classifier)[0]
            old = base.preprocessing.wavenumbers[: network["dense"].shape[1]], base.classes
            new = recipes.network_axis(library.spectra.wavenumbers), library.classes
            return nest(network=protocols.carry_over(network, old, new)) | {"accuracy": np.empty(0)}
        name = key_of("pretrained", left_out.tobytes())
        weights = self._cache.read_arrays("fits", name)
        if weights is None:
            network, accuracy = recipes.pretrain(self._lesson(left_out, "group"))
            weights = nest(network=network) | {"accuracy": accuracy}
            self._cache.write_arrays("fits", name, weights)
        return weights

    def fitted(self, recipe: str, left_out: BoolArray, unit: str) -> Weights:
        name = key_of(recipe, unit, left_out.tobytes())
        weights = self._cache.read_arrays("fits", name)
        if weights is None:
            scratch = self.home / self.key / name
            start = part(self.pretrained(left_out), "network") if recipe == "ramannet" else None
            lesson = replace(self._lesson(left_out, unit), start=start, scratch=scratch)
            weights = recipes.fit(recipe, lesson)
            self._cache.write_arrays("fits", name, weights)
            shutil.rmtree(scratch, ignore_errors=True)
        return weights

    def final(self, recipe: str) -> Weights:
        """Trained on everything but a test set that the data came with."""
        return self.fitted(recipe, self.library.test, self.validations[0].unit)

    @property
    def _cache(self) -> Cache:
        return Cache(str(self.home / self.key))

    def _lesson(self, left_out: BoolArray, unit: str) -> Lesson:
        library, rows = self.library, ~left_out
        reference = library.subsets[rows] == "reference" if library.test.any() else None
        return Lesson(library.spectra[rows], library.design[rows], unit, self.options, reference)


def plan_studies(folder: DataFolder, dataset: Dataset) -> list[Study]:
    """The classes as labelled; for Bacteria-ID, also MRSA against MSSA, with models of its own."""
    library = load_library(folder, dataset)
    home = derived_path(folder, dataset.id) / "fits"
    studies = [Study(dataset, library, home)]
    if library.test.any() and set(bacteria_id.METHICILLIN) <= set(library.classes):
        staphylococci = library.regrouped(bacteria_id.METHICILLIN)
        studies.append(Study(dataset, staphylococci, home, METHICILLIN_TASK))
    return studies


def drop_stale_fits(studies: list[Study]) -> None:
    for path in studies[0].home.glob("*"):
        if path.name not in {study.key for study in studies}:
            shutil.rmtree(path, ignore_errors=True)
