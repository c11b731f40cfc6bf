"""The trainable plate models. Each is a job of its own, and measuring starts none of them."""

from dataclasses import asdict
from functools import partial
from typing import Any

import dagster as dg
from pydantic import Field

from swarm_assets.defs.metadata import picture
from swarm_assets.defs.resources import Data, Workers
from swarm_assets.defs.training.labels import GROUP, PlatesConfig, ground_truth_masks
from swarm_assets.defs.training.skipping import train_or_skip
from swarm_assets.models.paper.settings import PatchSettings, RingSettings
from swarm_assets.training.versions import training_version

LEAK_CHECK = "no_leaks_between_splits"


class PatchConfig(PlatesConfig, PatchSettings):
    pass


class RingConfig(PlatesConfig, RingSettings):
    pass


class FineTuneConfig(PlatesConfig):
    seed: int = Field(default=0, ge=0)
    epochs: int | None = Field(default=None, ge=1)
    steps: int | None = Field(default=None, ge=1, description="Batches in an epoch.")


def _network(name: str) -> dict[str, Any]:
    leaks = dg.AssetCheckSpec(
        LEAK_CHECK,
        asset=name,
        description="No plate has a copy or a frame in another split. One that had has been moved"
        " out of the held-out sets, and earlier models' scores on it were too kind.",
    )
    return {
        "deps": [ground_truth_masks],
        "group_name": GROUP,
        "code_version": training_version(name),
        "kinds": {"pytorch", "mlflow"},
        "check_specs": [leaks],
    }


@dg.asset(**_network("colony_patch_cnn"))
def colony_patch_cnn(
    context: dg.AssetExecutionContext, config: PatchConfig, data: Data, workers: Workers
) -> dg.MaterializeResult:
    """The paper's colony network: a patch classifier whose overlapping votes are fused."""
    return train_or_skip(context, partial(_train, "colony_patch_cnn", config, data, workers))


@dg.asset(**_network("ring_unet"))
def ring_unet(
    context: dg.AssetExecutionContext, config: RingConfig, data: Data, workers: Workers
) -> dg.MaterializeResult:
    """The paper's ring boundary network: a U-Net, by default on VGG-11 from ImageNet."""
    return train_or_skip(context, partial(_train, "ring_unet", config, data, workers))


@dg.asset(**_network("plate_net"))
def plate_net(
    context: dg.AssetExecutionContext, config: FineTuneConfig, data: Data, workers: Workers
) -> dg.MaterializeResult:
    """The polar network, fine-tuned on the plates that were corrected or accepted."""
    return train_or_skip(context, partial(_train, "plate_net", config, data, workers))


@dg.asset(**_network("growth_net"))
def growth_net(
    context: dg.AssetExecutionContext, config: FineTuneConfig, data: Data, workers: Workers
) -> dg.MaterializeResult:
    """The default network, fine-tuned on the plates that were corrected or accepted."""
    return train_or_skip(context, partial(_train, "growth_net", config, data, workers))


JOBS = [
    dg.define_asset_job(f"train_{asset.key.to_user_string()}", [asset])
    for asset in (colony_patch_cnn, ring_unet, plate_net, growth_net)
]


def _train(name: str, config: PlatesConfig, data: Data, workers: Workers) -> dg.MaterializeResult:
    from swarm_assets.training.recipes import RECIPES
    from swarm_assets.training.trainer import Trainer

    with workers.pool() as pool:
        trainer = Trainer(data.folder, pool, config.experiments)
        recipe = RECIPES[name]
        trained = recipe(trainer, **config.model_dump(exclude={"experiments"}))
    leaks, promotion = trained.data.leaks, trained.promotion
    check = dg.AssetCheckResult(passed=not leaks, metadata={"plates": leaks})
    return dg.MaterializeResult(
        data_version=dg.DataVersion(promotion.model),
        metadata={
            "model": promotion.model,
            "verdict": promotion.verdict,
            "mlflow run": trained.run_id,
            "plates": {split: len(each) for split, each in trained.data.by_split.items()},
            "leaks": leaks,
            "test scores": trained.test_scores,
            "against the default": asdict(promotion),
            "example": picture(trained.overlay, "image/jpeg"),
        },
        check_results=[check],
    )
