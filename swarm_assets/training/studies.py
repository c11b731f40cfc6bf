"""The paper's comparisons. Each variant is a run in MLflow, and none is registered."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from torch import nn

from swarm_assets.errors import NothingToLearnError
from swarm_assets.measuring.experiments import choose_experiment
from swarm_assets.models.paper.pairs import Pair, predict
from swarm_assets.models.paper.patch_training import fusion_scores, train_patch_cnn
from swarm_assets.models.paper.ring_training import (
    at_size,
    ring_scores,
    starting_unet,
    train_ring_unet,
)
from swarm_assets.models.paper.settings import PatchSettings, RingSettings
from swarm_assets.store.cache import key_of
from swarm_assets.store.files import write_atomically
from swarm_assets.store.registry import Run
from swarm_assets.training.examples import Dataset, Part
from swarm_assets.training.plots import draw_predictions
from swarm_assets.training.trainer import Trainer, hooks, pairs

Row = dict[str, Any]
_EXAMPLES = 4


@dataclass(frozen=True)
class Study:
    run: Run
    rows: list[Row]


def compare_networks(
    trainer: Trainer, patch: PatchSettings, rings: Sequence[RingSettings], test_on: str | None
) -> Study:
    """The three fusions; the first U-Net with augmentation; each with and without scSE."""
    for ring in rings:
        # So that weights which do not fit the last encoder are refused now, and not in hours.
        starting_unet(ring)
    colonies = _dataset(trainer, "colony", patch.cycle, test_on)
    boundaries = _dataset(trainer, "boundaries", rings[0].cycle, test_on)
    variants = [(rings[0], False, True)]
    variants += [(ring, scse, False) for ring in rings for scse in (False, True)]
    settings = rings[0].model_dump() | {
        "encoder": [ring.encoder for ring in rings],
        "patch_share": patch.patch_share,
    }
    with trainer.run("encoder_study", settings, boundaries) as run:
        rows = _once(run, colonies.fingerprint, partial(_fusion_rows, trainer, patch, colonies))
        for ring, scse, augment in variants:
            varied = ring.model_copy(update={"scse": scse, "augment": augment})
            name = ring.encoder + " + scSE" * scse + " + augmentation" * augment
            scores = _once(run, name, partial(_ring_row, trainer, varied, boundaries))
            del scores["validation_loss"]
            rows.append({"network": "ring_unet", "variant": name} | scores)
    return Study(run, rows)


def trace_learning_curve(
    trainer: Trainer, ring: RingSettings, sizes: Sequence[int], test_on: str | None
) -> Study:
    """Validation loss against the number of training plates, with and without augmentation."""
    starting_unet(ring)
    data = _dataset(trainer, "boundaries", ring.cycle, test_on)
    rows = []
    with trainer.run("learning_curve", ring.model_dump() | {"sizes": list(sizes)}, data) as run:
        for size, subset in nested_subsets(data, sizes):
            for augment in (False, True):
                varied = ring.model_copy(update={"augment": augment})
                scores = _once(run, (size, augment), partial(_ring_row, trainer, varied, subset))
                rows.append({"training_plates": size, "augmentation": augment} | scores)
    return Study(run, rows)


def nested_subsets(data: Dataset, sizes: Sequence[int]) -> Iterator[tuple[int, Dataset]]:
    """Each has the physical plates of the one before. Sizes past what there is become all of it."""
    plates = list(dict.fromkeys(example.physical_plate for example in data.training))
    for size in sorted({min(size, len(plates)) for size in sizes}):
        chosen = set(plates[:size])
        yield size, replace(data, training=[e for e in data.training if e.physical_plate in chosen])


def _dataset(trainer: Trainer, part: Part, cycle: int, test_on: str | None) -> Dataset:
    """`test_on` names an experiment to test on, in place of the usual test plates."""
    data = trainer.cycle_dataset(part, cycle)
    if test_on:
        data = data.testing_on(choose_experiment(trainer.folder, test_on).id)
    if not all(data.by_split.values()):
        counts = ", ".join(f"{len(each)} for {split}" for split, each in data.by_split.items())
        raise NothingToLearnError(
            f"A study needs {part} masks in every split, and there are {counts}. "
            "Add or correct more plates."
        )
    return data


def _once(study: Run, variant: object, work: Callable[[], Any]) -> Any:
    """A study that resumes does not train its finished variants again."""
    path = study.scratch / f"{key_of(variant)}.json"
    if not path.exists():
        write_atomically(path, json.dumps(work()))
    return json.loads(path.read_bytes())


def _fusion_rows(trainer: Trainer, settings: PatchSettings, data: Dataset) -> list[Row]:
    training, validation, test = pairs("colony", data)
    with trainer.run("study_variants", settings.model_dump(), data) as run:
        with hooks(run, settings.most_epochs) as extras:
            model, _ = train_patch_cnn(training, validation, settings, **extras)
        _keep_examples(run, model, [load() for load in test[:_EXAMPLES]])
        return [
            {"network": "colony_patch_cnn", "variant": f"{fusion} fusion"} | scores
            for fusion, scores in fusion_scores(model, test).items()
        ]


def _ring_row(trainer: Trainer, settings: RingSettings, data: Dataset) -> Row:
    training, validation, test = pairs("boundaries", data)
    with trainer.run("study_variants", settings.model_dump(), data) as run:
        with hooks(run, settings.most_epochs) as extras:
            model, history = train_ring_unet(training, validation, settings, **extras)
        examples = [at_size(load(), settings) for load in test[:_EXAMPLES]]
        _keep_examples(run, nn.Sequential(model, nn.Sigmoid()), examples)
        scores = ring_scores(model, test, settings)
        run.log_metrics({f"test_{name}": value for name, value in scores.items()})
    return {"validation_loss": min(history.validation_loss)} | scores


def _keep_examples(run: Run, model: nn.Module, examples: Sequence[Pair]) -> None:
    shown = [(image, truth, predict(model, image)[0, 0].numpy() > 0.5) for image, truth in examples]
    write_atomically(run.folder / "examples.jpg", draw_predictions(shown))
