"""Fitting recipes to a library. Every fit is kept, so a killed run takes up where it was."""

import shutil
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from swarm_assets.arrays import BoolArray
from swarm_assets.errors import UserError
from swarm_assets.models.raman import protocols, recipes
from swarm_assets.models.raman.model import Model
from swarm_assets.models.raman.names import DEFAULT_RECIPE, USUAL_COMPARISONS
from swarm_assets.models.raman.recipes import Lesson
from swarm_assets.models.raman.validation import Validation, plan_validations
from swarm_assets.models.raman.weights import Weights, nest, part, unstack
from swarm_assets.raman.datasets import Dataset, NothingToDo, derived_path
from swarm_assets.raman.inventory import take_inventory
from swarm_assets.raman.library import Library
from swarm_assets.raman.preparing import read_library, require_trainable
from swarm_assets.raman.registered import find_model
from swarm_assets.raman.versions import stage_version
from swarm_assets.spectra import bacteria_id
from swarm_assets.store.cache import Cache, key_of
from swarm_assets.store.folder import DataFolder
from swarm_assets.store.progress import progress

CLASS_TASK = "class"
METHICILLIN_TASK = "methicillin"


@dataclass(frozen=True, eq=False)
class Study:
    """One task on one library: its recipes, the chosen one first, and their splits.

    `base` is the model to fine-tune, if any.
    """

    dataset: Dataset
    library: Library
    home: Path
    base: Model | None = None
    task: str = CLASS_TASK

    @property
    def recipes(self) -> list[str]:
        chosen = self.dataset.recipe or ("ramannet" if self.base else DEFAULT_RECIPE)
        others = USUAL_COMPARISONS if self.dataset.compare is None else self.dataset.compare
        return list(dict.fromkeys([chosen, *others]))

    @cached_property
    def options(self) -> protocols.Options:
        stated = self.dataset.model_dump(include={"epochs", "rate", "seed"}, exclude_none=True)
        return protocols.Options(**stated)

    @cached_property
    def key(self) -> str:
        return key_of(
            stage_version("fits"), self.library.fingerprint, self.options, self.dataset.base
        )

    @cached_property
    def validations(self) -> list[Validation]:
        return plan_validations(self.library.design, self.library.classes, self.library.test)

    def validations_of(self, recipe: str) -> list[Validation]:
        """Spectra that a fine-tuned network met in its earlier training are never scored."""
        base = self.base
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

    def pretrain(self) -> None:
        """RamanNet's first stage, for the final model and for each fold."""
        for left_out in self._splits():
            name = key_of("pretrained", left_out.tobytes())
            if not self._cache.has("fits", name):
                self._cache.write_arrays("fits", name, self._pretrain(left_out))

    def fit(self, recipe: str) -> None:
        """The final model, and one for each fold."""
        splits = self._splits()
        with progress(f"Fitting {recipe}", len(splits)) as advance:
            for left_out in splits:
                name = key_of(recipe, left_out.tobytes())
                if self._cache.read_arrays("fits", name) is None:
                    scratch = self.home / self.key / name
                    lesson = replace(self._lesson(left_out), scratch=scratch)
                    if recipe == "ramannet":
                        lesson = replace(lesson, start=part(self.pretrained(left_out), "network"))
                    self._cache.write_arrays("fits", name, recipes.fit(recipe, lesson))
                    shutil.rmtree(scratch, ignore_errors=True)
                advance()

    def pretrained(self, left_out: BoolArray) -> Weights:
        """RamanNet before fine-tuning under "network", and its curve under "accuracy"."""
        return self.fitted("pretrained", left_out)

    def fitted(self, recipe: str, left_out: BoolArray) -> Weights:
        weights = self._cache.read_arrays("fits", key_of(recipe, left_out.tobytes()))
        if weights is None:
            raise NothingToDo(f"No {recipe} model is fitted to these spectra yet. Run raman_train.")
        return weights

    def final(self, recipe: str) -> Weights:
        """Trained on everything but a test set that the data came with."""
        return self.fitted(recipe, self.library.test)

    @property
    def _cache(self) -> Cache:
        return Cache(str(self.home / self.key))

    def _splits(self) -> list[BoolArray]:
        return [self.library.test, *(mask for each in self.validations for mask in each.masks)]

    def _pretrain(self, left_out: BoolArray) -> Weights:
        library, base = self.library, self.base
        if base:
            network = unstack(base.classifier)[0]
            old = base.preprocessing.wavenumbers[: network["dense"].shape[1]], base.classes
            new = recipes.network_axis(library.spectra.wavenumbers), library.classes
            return nest(network=protocols.carry_over(network, old, new)) | {"accuracy": np.empty(0)}
        network, accuracy = recipes.pretrain(self._lesson(left_out))
        return nest(network=network) | {"accuracy": accuracy}

    def _lesson(self, left_out: BoolArray) -> Lesson:
        library, rows = self.library, ~left_out
        reference = library.subset("reference")[rows] if library.is_benchmark else None
        return Lesson(library.spectra[rows], library.design[rows], self.options, reference)


def preprocess_library(folder: DataFolder, dataset: Dataset) -> None:
    """Read, label and preprocess it for `load_studies`; or raise why it cannot be trained on."""
    _library_path(folder, dataset).unlink(missing_ok=True)
    base = _base_model(folder, dataset)
    library = read_library(
        take_inventory(folder, dataset), base.preprocessing.scaling if base else None
    )
    require_trainable(library, dataset.source)
    if base and (dropped := [name for name in base.classes if name not in library.classes]):
        library.notes.append(f"Not in this folder, so no longer recognised: {', '.join(dropped)}.")
    library.save(_library_path(folder, dataset))


def load_studies(folder: DataFolder, dataset: Dataset) -> list[Study]:
    """The classes as labelled; for Bacteria-ID, also MRSA against MSSA, with models of its own."""
    library = Library.load(_library_path(folder, dataset))
    home = derived_path(folder, dataset.id) / "fits"
    studies = [Study(dataset, library, home, _base_model(folder, dataset))]
    if library.is_benchmark and set(bacteria_id.METHICILLIN) <= set(library.classes):
        staphylococci = library.regrouped(bacteria_id.METHICILLIN)
        studies.append(Study(dataset, staphylococci, home, task=METHICILLIN_TASK))
    return studies


def _library_path(folder: DataFolder, dataset: Dataset) -> Path:
    return derived_path(folder, dataset.id) / "library.npz"


def _base_model(folder: DataFolder, dataset: Dataset) -> Model | None:
    base = find_model(folder, dataset.base)[1] if dataset.base else None
    if base and not base.recipe.startswith("ramannet"):
        raise UserError(
            f"{dataset.base} is no RamanNet, so it cannot be fine-tuned. `swarm models` lists the"
            " RamanNet trained beside it. Or train afresh on old and new spectra together."
        )
    if base and base.preprocessing.needs_bare_array:
        raise UserError(f"{dataset.base} has no axis. Import it again with --wavenumbers.")
    return base


def drop_stale_fits(studies: list[Study]) -> None:
    for path in studies[0].home.glob("*"):
        if path.name not in {study.key for study in studies}:
            shutil.rmtree(path, ignore_errors=True)
