"""What every recipe and study starts from: the plates, their splits and an MLflow run."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from swarm_assets.errors import NothingToLearnError
from swarm_assets.measuring.experiments import experiment_ids
from swarm_assets.measuring.stored import StoredPlate
from swarm_assets.measuring.versions import code_version
from swarm_assets.models.paper.pairs import Pairs
from swarm_assets.models.training import Hooks
from swarm_assets.store.folder import DataFolder
from swarm_assets.store.progress import progress
from swarm_assets.store.registry import Registry, Run
from swarm_assets.store.workers import Pool
from swarm_assets.training.examples import (
    Dataset,
    Part,
    corrected_parts,
    has_one_colony,
    included_plates,
    split_plates,
)
from swarm_assets.training.ground_truth import load_pair, update_ground_truth

LEAST_PLATES = 3


@dataclass(frozen=True)
class Trainer:
    """Trains on the plates of `experiments`; none named means all."""

    folder: DataFolder
    pool: Pool
    experiments: Sequence[str] = ()

    @cached_property
    def registry(self) -> Registry:
        return Registry(self.folder.mlflow)

    def corrected_dataset(self, *, polar: bool) -> Dataset:
        """The plates that a person corrected or accepted; `polar` takes those of one colony."""
        plates = [plate for plate in self._plates if corrected_parts(plate)]
        if polar:
            return self._split(list(filter(has_one_colony, plates)), "of one colony, corrected")
        return self._split([p for p in plates if p.segmentation().countable], "corrected")

    def cycle_dataset(self, part: Part, cycle: int) -> Dataset:
        """Cycle 1 has every plate whose label for `part` is usable, and cycle 2 the corrected."""
        plates = [plate for plate in self._plates if cycle == 1 or part in corrected_parts(plate)]
        verdicts = update_ground_truth(list(filter(has_one_colony, plates)), self.pool)
        usable = [plate for plate, verdict in verdicts.items() if getattr(verdict, part)]
        labels = "usable" if cycle == 1 else "corrected"
        return self._split(usable, f"of one colony with {labels} {part} masks")

    @contextmanager
    def run(self, recipe: str, settings: Mapping[str, Any], data: Dataset) -> Iterator[Run]:
        counts = {f"{split}_plates": len(examples) for split, examples in data.by_split.items()}
        logged = {**settings, **counts, "code_version": code_version()}
        seed = logged.pop("seed")
        with self.registry.run(recipe, logged, seed=seed, fingerprint=data.fingerprint) as run:
            names = {s: [e.stored.plate_id for e in each] for s, each in data.by_split.items()}
            (run.folder / "plates.json").write_text(json.dumps(names, indent=1), encoding="utf-8")
            yield run

    @cached_property
    def _plates(self) -> list[StoredPlate]:
        if not experiment_ids(self.folder):
            raise NothingToLearnError(
                f"{self.folder.root} has no plates yet. Run `swarm measure FOLDER` first."
            )
        return included_plates(self.folder, self.experiments, self.pool)

    def _split(self, plates: list[StoredPlate], kind: str) -> Dataset:
        advice = "Correct or accept more in `swarm review`; `swarm suggest` lists the best ones."
        if len(plates) < LEAST_PLATES:
            raise NothingToLearnError(
                f"Training needs at least {LEAST_PLATES} plates {kind}, and there are "
                f"{len(plates)}. {advice}"
            )
        # A new default must also do well on the corrected plates that it cannot learn from.
        usable = set(plates)
        judged = [
            p for p in self._plates if p in usable or (corrected_parts(p) and not has_one_colony(p))
        ]
        data = split_plates(self.folder, judged, self.pool).only(usable.__contains__)
        # The workers' memory and cores are now wanted for training.
        self.pool.close()
        if not data.training:
            raise NothingToLearnError(
                f"All {len(plates)} plates {kind} are held out for testing. {advice}"
            )
        return data


def pairs(part: Part, data: Dataset) -> list[Pairs]:
    """Those for training, validation and testing."""
    return [[partial(load_pair, part, e.stored) for e in each] for each in data.by_split.values()]


@contextmanager
def hooks(run: Run, most_epochs: int, prefix: str = "") -> Iterator[Hooks]:
    """The training loop's arguments that make it resumable, logged and visible.

    `prefix` tells apart the curves and checkpoints of two networks in one run.
    """
    with progress("Training (epochs)", most_epochs) as advance:

        def on_epoch(epoch: int, metrics: dict[str, float]) -> None:
            run.log_epoch(epoch, {prefix + name: value for name, value in metrics.items()})
            advance()

        yield {"checkpoint": run.scratch / f"{prefix}checkpoint.safetensors", "on_epoch": on_epoch}
