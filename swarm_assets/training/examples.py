"""The plates that a model learns from and is tested on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypeVar

from swarm_assets.errors import UserError
from swarm_assets.measuring.corrections import digest
from swarm_assets.measuring.experiments import choose_experiment, experiment_ids
from swarm_assets.measuring.stages import list_plates
from swarm_assets.measuring.stored import StoredPlate
from swarm_assets.plates.plate import Plate
from swarm_assets.plates.segmentation import Segmentation
from swarm_assets.store.cache import key_of
from swarm_assets.store.folder import DataFolder
from swarm_assets.store.workers import Failure, Pool
from swarm_assets.training.splits import (
    SPLITS,
    Identity,
    assign_splits,
    find_leaks,
    likeness,
)

Part = Literal["colony", "boundaries"]
Result = TypeVar("Result")


@dataclass(frozen=True)
class Example:
    """`physical_plate` is shared by the copies and frames of one dish."""

    stored: StoredPlate
    physical_plate: int

    @property
    def changed(self) -> tuple[str, ...]:
        """The parts that a person set, and did not only accept."""
        return self.stored.correction.changed if self.stored.correction else ()

    def as_corrected(self) -> tuple[Plate, Segmentation]:
        """The plate as a person left it: their parts, and the machine's for the rest."""
        plate = self.stored.plate()
        return plate, self.stored.segmentation(plate)


@dataclass(frozen=True)
class Dataset:
    """`leaks` names the plates that are, or until now were, in two splits.

    `held_out` is all of the test split, with the plates that this recipe cannot learn from.
    """

    training: list[Example]
    validation: list[Example]
    test: list[Example]
    leaks: list[str]
    held_out: list[Example]

    def only(self, wanted: Callable[[StoredPlate], bool]) -> "Dataset":
        kept = ([e for e in each if wanted(e.stored)] for each in self.by_split.values())
        training, validation, test = kept
        return replace(self, training=training, validation=validation, test=test)

    def testing_on(self, experiment: str) -> "Dataset":
        """With one whole experiment for testing. The others' held-out plates validate."""
        everything = [*self.training, *self.validation, *self.test]
        test = [each for each in everything if each.stored.experiment == experiment]
        taken = {each.physical_plate for each in test}
        training, validation = (
            [each for each in examples if each.physical_plate not in taken]
            for examples in (self.training, self.validation + self.test)
        )
        return replace(self, training=training, validation=validation, test=test, held_out=test)

    @property
    def by_split(self) -> dict[str, list[Example]]:
        return dict(zip(SPLITS, (self.training, self.validation, self.test), strict=True))

    @property
    def fingerprint(self) -> str:
        """Changes with any picture, correction or split, and with no name."""
        return key_of(*([label_key(e.stored) for e in each] for each in self.by_split.values()))


def corrected_parts(stored: StoredPlate) -> set[Part]:
    """The labels that a person drew or accepted."""
    parts: tuple[Part, ...] = ("colony", "boundaries")
    return {part for part in parts if getattr(stored.correction, part, None) is not None}


def has_one_colony(stored: StoredPlate) -> bool:
    """Or none. A polar image is about one centre, so only these can teach a polar network."""
    found = stored.segmentation()
    return found.countable and not found.parts


def label_key(stored: StoredPlate) -> str:
    return key_of(stored.view_key, stored.correction and digest(stored.correction))


def plate_keys(stored: StoredPlate) -> tuple[str, ...]:
    """What a plate shares with its file's other frames and copies, and with its series."""
    in_series = (f"{stored.experiment}/{stored.series}#{stored.position}",)
    return (f"{stored.sha256}#{stored.position}", *(in_series if stored.series else ()))


def included_plates(folder: DataFolder, names: Sequence[str], pool: Pool) -> list[StoredPlate]:
    """The plates of the named experiments, or of all, but for those that a person excluded."""
    chosen = (choose_experiment(folder, name) for name in names or experiment_ids(folder))
    experiments = {experiment.id: experiment for experiment in chosen}.values()
    plates = [plate for each in experiments for plate in list_plates(folder, each, pool)]
    excluded = {p.view_key for p in plates if p.correction and p.correction.excluded}
    return [plate for plate in plates if plate.view_key not in excluded]


def split_plates(folder: DataFolder, plates: Sequence[StoredPlate], pool: Pool) -> Dataset:
    """Identical copies count once."""
    likenesses = each_plate(pool, _likeness, plates, "Splitting plates")
    pictures = [Identity(plate_keys(plate), likenesses[plate]) for plate in plates]
    splits = assign_splits(folder, pictures)
    examples: dict[str, dict[str, Example]] = {name: {} for name in SPLITS}
    for plate, name, physical in zip(plates, splits.names, splits.plates, strict=True):
        examples[name].setdefault(label_key(plate), Example(plate, physical))
    training, validation, test = ([each[k] for k in sorted(each)] for each in examples.values())
    leaks = sorted({*splits.moved, *find_leaks(pictures, splits.names)})
    return Dataset(training, validation, test, [plates[index].plate_id for index in leaks], test)


def each_plate(
    pool: Pool, work: Callable[[StoredPlate], Result], plates: Sequence[StoredPlate], label: str
) -> dict[StoredPlate, Result]:
    results = {}
    for plate, outcome in pool.map(work, plates, label):
        if isinstance(outcome, Failure):
            raise UserError(f"{plate.plate_id}: {outcome.reason} Exclude it in `swarm review`.")
        results[plate] = outcome
    return results


def _likeness(stored: StoredPlate) -> str:
    return likeness(stored.machine_plate())
