"""Each plate model's way from a data folder to the registry, and perhaps to being the default."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from types import ModuleType
from typing import Any

import torch
from torch import nn

from swarm_assets.measuring.overlay import draw_pictures
from swarm_assets.measuring.segmenters import TASK, find_plate_model
from swarm_assets.models.export import onnx_bytes, weights_bytes
from swarm_assets.models.paper.settings import PatchSettings, RingSettings
from swarm_assets.models.plate_models import BUNDLED, GROWTH_NET, PLATE_NET
from swarm_assets.models.pyfunc import ONNX_FILE, WEIGHTS_FILE
from swarm_assets.plates.features import measure
from swarm_assets.plates.paper_inputs import PAPER_SIZE
from swarm_assets.store.registry import Run
from swarm_assets.training.examples import Dataset, has_one_colony
from swarm_assets.training.promotion import Promotion, promote_if_better
from swarm_assets.training.trainer import Trainer, hooks, pairs

EXAMPLE_OVERLAYS = 3
TUNING_EPOCHS, TUNING_STEPS = 10, 40


@dataclass(frozen=True)
class Trained:
    """`test_scores` are the network's own, in polar pixels; `overlay` is a JPEG of its work."""

    promotion: Promotion
    run_id: str
    data: Dataset
    test_scores: dict[str, float]
    overlay: bytes


def train_colony_patch_cnn(trainer: Trainer, **options: Any) -> Trained:
    from swarm_assets.models.paper.patch_training import fusion_scores, train_patch_cnn

    settings = PatchSettings(**options)
    data = trainer.cycle_dataset("colony", settings.cycle)
    training, validation, test = pairs("colony", data)
    with trainer.run("colony_patch_cnn", settings.model_dump(), data) as run:
        with hooks(run, settings.most_epochs) as extras:
            model, _ = train_patch_cnn(training, validation, settings, **extras)
        by_fusion = fusion_scores(model, test)
        for fusion, scores in by_fusion.items():
            run.log_metrics(_prefixed(f"test_{fusion}", scores))
        graph = onnx_bytes(model, torch.zeros(1, 1, PAPER_SIZE, PAPER_SIZE))
        network = _Network("colony_patch_cnn", model, graph, settings.model_dump())
        return _finish(trainer, run, data, network, by_fusion[settings.fusion])


def train_ring_unet(trainer: Trainer, **options: Any) -> Trained:
    from swarm_assets.models.paper import ring_training

    settings = RingSettings(**options)
    ring_training.starting_unet(settings)
    data = trainer.cycle_dataset("boundaries", settings.cycle)
    training, validation, test = pairs("boundaries", data)
    with trainer.run("ring_unet", settings.model_dump(), data) as run:
        with hooks(run, settings.most_epochs) as extras:
            model, _ = ring_training.train_ring_unet(training, validation, settings, **extras)
        scores = ring_training.ring_scores(model, test, settings)
        blank = torch.zeros(1, 1, settings.size, settings.size)
        graph = onnx_bytes(nn.Sequential(model, nn.Sigmoid()), blank)
        network = _Network("ring_unet", model, graph, settings.model_dump())
        return _finish(trainer, run, data, network, scores)


def train_growth_net(trainer: Trainer, **options: int | None) -> Trained:
    """Fine-tune the bundled weights; those that find rings too, if a person redrew any."""
    from swarm_assets.models.growth_net import finetune, learn
    from swarm_assets.models.plate_net import finetune as ring_finetune
    from swarm_assets.models.plate_net.learn import as_onnx as rings_as_onnx

    data = trainer.corrected_dataset(polar=False)
    ringed = data.only(has_one_colony)
    settings = _tuning_settings(trainer, GROWTH_NET, options)
    _, encoder, rings = BUNDLED[GROWTH_NET]
    # Copies, so that a new release moves none of this version's numbers.
    companions = {path.name: path.read_bytes() for path in (encoder, rings)}
    with trainer.run(GROWTH_NET, settings, data) as run:
        model = _fine_tune(finetune, run, data, settings)
        if any("boundaries" in each.changed for each in ringed.training):
            tuned = _fine_tune(ring_finetune, run, ringed, settings, "rings_")
            companions[rings.name] = rings_as_onnx(tuned)
        network = _Network(GROWTH_NET, model, learn.as_onnx(model), settings, companions)
        return _finish(trainer, run, data, network, {})


def train_plate_net(trainer: Trainer, **options: int | None) -> Trained:
    from swarm_assets.models.plate_net import finetune, learn

    data = trainer.corrected_dataset(polar=True)
    settings = _tuning_settings(trainer, PLATE_NET, options)
    with trainer.run(PLATE_NET, settings, data) as run:
        model = _fine_tune(finetune, run, data, settings)
        network = _Network(PLATE_NET, model, learn.as_onnx(model), settings)
        return _finish(trainer, run, data, network, {})


RECIPES: dict[str, Callable[..., Trained]] = {
    GROWTH_NET: train_growth_net,
    PLATE_NET: train_plate_net,
    "colony_patch_cnn": train_colony_patch_cnn,
    "ring_unet": train_ring_unet,
}


def _tuning_settings(
    trainer: Trainer, recipe: str, options: Mapping[str, int | None]
) -> dict[str, Any]:
    return {
        "epochs": options["epochs"] or TUNING_EPOCHS,
        "steps": options["steps"] or TUNING_STEPS,
        "seed": options["seed"],
        "starting_weights": find_plate_model(trainer.folder.mlflow, recipe).name,
    }


def _fine_tune(
    finetune: ModuleType, run: Run, data: Dataset, settings: Mapping[str, Any], prefix: str = ""
) -> Any:
    with hooks(run, settings["epochs"], prefix) as extras:
        return finetune.fine_tune(
            [example.as_corrected() for example in data.training],
            [example.as_corrected() for example in data.validation],
            **{name: settings[name] for name in ("epochs", "steps", "seed")},
            **extras,
        )


@dataclass(frozen=True)
class _Network:
    recipe: str
    module: nn.Module
    onnx: bytes
    settings: Mapping[str, Any]
    companions: Mapping[str, bytes] = field(default_factory=dict)


def _finish(
    trainer: Trainer,
    run: Run,
    data: Dataset,
    network: _Network,
    test_scores: dict[str, float],
) -> Trained:
    files = {
        WEIGHTS_FILE: weights_bytes(network.module),
        ONNX_FILE: network.onnx,
        **network.companions,
    }
    registry = trainer.registry
    label = registry.register(
        run, network.recipe, files, task=TASK, scores=test_scores, details=network.settings
    ).label
    promotion = promote_if_better(registry, label, data.held_out)
    registry.add_scores(label, promotion.after)
    run.log_metrics(_prefixed("test", test_scores | promotion.after))
    run.log_metrics(_prefixed("default_test", promotion.before))
    registry.client.set_tag(run.id, "verdict", promotion.verdict)

    segment = find_plate_model(registry.root, label).segmenter()
    overlays = []
    for number, example in enumerate((data.test or data.training)[:EXAMPLE_OVERLAYS], 1):
        plate = example.stored.plate()
        found = segment(replace(plate, growth=None))
        overlays.append(draw_pictures(plate, found, measure(plate, found), 1)[0])
        (run.folder / f"example_{number}.jpg").write_bytes(overlays[-1])
    return Trained(promotion, run.id, data, test_scores, overlays[0])


def _prefixed(prefix: str, scores: Mapping[str, float]) -> dict[str, float]:
    return {f"{prefix}_{name}": value for name, value in scores.items()}
