"""What every recipe and study starts from: the plates, their splits and an MLflow run."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any, TypedDict

from swarm_assets.errors import UserError
from swarm_assets.measuring.stored import StoredPlate
from swarm_assets.measuring.versions import code_version
from swarm_assets.models.paper.pairs import Pairs
from swarm_assets.store.folder import DataFolder
from swarm_assets.store.progress import progress
from swarm_assets.store.registry import Registry, Run
from swarm_assets.store.workers import Pool
from swarm_assets.training.examples import (
    Dataset,
    Example,
    Part,
    corrected_parts,
    included_plates,
    split_plates,
)
from swarm_assets.training.ground_truth import load_pair, update_ground_truth

LEAST_PLATES = 3


class Hooks(TypedDict):
    checkpoint: Path
    on_epoch: Callable[[int, dict[str, float]], None]


@dataclass(frozen=True)
class Trainer:
    """Trains on the plates of `experiments`; none named means all."""

    folder: DataFolder
    pool: Pool
    experiments: Sequence[str] = ()

    @cached_property
    def registry(self) -> Registry:
        return Registry(self.folder.mlflow)

    def corrected_dataset(self) -> Dataset:
        return self._split([plate for plate in self._plates if corrected_parts(plate)], "corrected")

    def cycle_dataset(self, part: Part, cycle: int) -> Dataset:
        """Cycle 1 has every plate whose label for `part` is usable, and cycle 2 the corrected."""
        plates = [plate for plate in self._plates if cycle == 1 or part in corrected_parts(plate)]
        verdicts = update_ground_truth(plates, self.pool)
        usable = [plate for plate in plates if getattr(verdicts[plate], part)]
        return self._split(usable, f"with {'usable' if cycle == 1 else 'corrected'} {part} masks")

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
        return included_plates(self.folder, self.experiments, self.pool)

    def _split(self, plates: list[StoredPlate], kind: str) -> Dataset:
        advice = "Correct or accept more in `swarm review`; `swarm suggest` lists the best ones."
        if len(plates) < LEAST_PLATES:
            raise UserError(
                f"Training needs at least {LEAST_PLATES} plates {kind}, and there are "
                f"{len(plates)}. {advice}"
            )
        data = split_plates(self.folder, plates, self.pool)
        # The workers' memory and cores are now wanted for training.
        self.pool.close()
        if not data.training:
            raise UserError(f"All {len(plates)} plates {kind} are held out for testing. {advice}")
        return data


def pairs(part: Part, examples: Sequence[Example]) -> Pairs:
    return [partial(load_pair, part, example.stored) for example in examples]


@contextmanager
def hooks(run: Run, most_epochs: int) -> Iterator[Hooks]:
    """The training loop's arguments that make it resumable, logged and visible."""
    with progress("Training (epochs)", most_epochs) as advance:

        def on_epoch(epoch: int, metrics: dict[str, float]) -> None:
            run.log_epoch(epoch, metrics)
            advance()

        yield {"checkpoint": run.scratch / "checkpoint.safetensors", "on_epoch": on_epoch}
