"""The three trainable plate models. Each is a job of its own, and measuring starts none of them."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import dagster as dg
from pydantic import Field

from swarm_assets.defs.metadata import picture
from swarm_assets.defs.resources import Data, Workers
from swarm_assets.defs.training.labels import GROUP, PlatesConfig, ground_truth_masks
from swarm_assets.models.paper.settings import PatchSettings, RingSettings
from swarm_assets.plates.plate import Plate
from swarm_assets.plates.segmentation import Segmentation

if TYPE_CHECKING:
    from swarm_assets.training.recipes import Trained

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
        "code_version": "1",
        "kinds": {"pytorch", "mlflow"},
        "check_specs": [leaks],
    }


@dg.asset(**_network("colony_patch_cnn"))
def colony_patch_cnn(config: PatchConfig, data: Data, workers: Workers) -> dg.MaterializeResult:
    """The paper's colony network: a patch classifier whose overlapping votes are fused."""
    from swarm_assets.training.recipes import Trainer, train_colony_patch_cnn

    with workers.pool() as pool:
        trainer = Trainer(data.folder, pool, config.experiments)
        settings = PatchSettings(**config.model_dump())
        return _result(train_colony_patch_cnn(trainer, settings, _overlay))


@dg.asset(**_network("ring_unet"))
def ring_unet(config: RingConfig, data: Data, workers: Workers) -> dg.MaterializeResult:
    """The paper's ring boundary network: a U-Net, by default on VGG-11 from ImageNet."""
    from swarm_assets.training.recipes import Trainer, train_ring_unet

    with workers.pool() as pool:
        trainer = Trainer(data.folder, pool, config.experiments)
        return _result(train_ring_unet(trainer, RingSettings(**config.model_dump()), _overlay))


@dg.asset(**_network("plate_net"))
def plate_net(config: FineTuneConfig, data: Data, workers: Workers) -> dg.MaterializeResult:
    """The bundled network, fine-tuned on the plates that were corrected or accepted."""
    from swarm_assets.training.recipes import Trainer, train_plate_net

    with workers.pool() as pool:
        trainer = Trainer(data.folder, pool, config.experiments)
        options = config.model_dump(exclude={"experiments"})
        return _result(train_plate_net(trainer, _overlay, **options))


JOBS = [
    dg.define_asset_job("train_colony_patch_cnn", [colony_patch_cnn]),
    dg.define_asset_job("train_ring_unet", [ring_unet]),
    dg.define_asset_job("train_plate_net", [plate_net]),
]


def _overlay(plate: Plate, segmentation: Segmentation) -> bytes:
    from swarm_assets.measuring.overlay import draw_pictures
    from swarm_assets.plates.features import measure

    return draw_pictures(plate, segmentation, measure(plate, segmentation), 1)[0]


def _result(trained: "Trained") -> dg.MaterializeResult:
    leaks = trained.data.leaks
    return dg.MaterializeResult(
        metadata={
            "model": trained.contest.model,
            "verdict": trained.contest.verdict,
            "mlflow run": trained.run_id,
            "plates": {split: len(each) for split, each in trained.data.by_split.items()},
            "leaks": leaks,
            "test scores": trained.test_scores,
            "against the default": asdict(trained.contest),
            "example": picture(trained.overlay, "image/jpeg"),
        },
        check_results=[
            dg.AssetCheckResult(check_name=LEAK_CHECK, passed=not leaks, metadata={"plates": leaks})
        ],
    )
