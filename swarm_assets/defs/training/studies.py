"""The paper's two studies, each a job that writes a table and its plot."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, get_args

import dagster as dg
from pydantic import Field

from swarm_assets.defs.metadata import picture
from swarm_assets.defs.resources import Data, Workers
from swarm_assets.defs.training.labels import GROUP, ground_truth_masks
from swarm_assets.defs.training.networks import RingConfig
from swarm_assets.defs.training.skipping import train_or_skip
from swarm_assets.models.paper.settings import Encoder, PatchSettings, RingSettings
from swarm_assets.store.files import write_atomically
from swarm_assets.training.versions import training_version

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from swarm_assets.training.studies import Study

_STUDY: dict[str, Any] = {"deps": [ground_truth_masks], "group_name": GROUP}


class StudyConfig(RingConfig):
    cycle: int = Field(default=2, ge=1, le=2, description="1: automatic labels. 2: corrections.")
    test_on: str | None = Field(default=None, description="An experiment to leave out whole.")


class EncoderStudyConfig(StudyConfig):
    encoders: list[str] = Field(default=list(get_args(Encoder)), min_length=1)
    patch_share: float = Field(default=1.0, gt=0, le=1, description="Of the colony patches.")


class LearningCurveConfig(StudyConfig):
    sizes: list[int] = Field(default=[8, 16, 32, 64, 100, 200, 300], min_length=1)


@dg.asset(**_STUDY, code_version=training_version("encoder_study"))
def encoder_study(
    context: dg.AssetExecutionContext, config: EncoderStudyConfig, data: Data, workers: Workers
) -> dg.MaterializeResult:
    """Accuracy, precision, recall, Dice and IoU of each fusion, encoder and decoder."""
    return train_or_skip(context, partial(_compare, config, data, workers))


@dg.asset(**_STUDY, code_version=training_version("learning_curve"))
def learning_curve(
    context: dg.AssetExecutionContext, config: LearningCurveConfig, data: Data, workers: Workers
) -> dg.MaterializeResult:
    """The ring U-Net's validation loss against the number of plates it is trained on."""
    return train_or_skip(context, partial(_trace, config, data, workers))


JOBS = [
    dg.define_asset_job("train_encoder_study", [encoder_study]),
    dg.define_asset_job("train_learning_curve", [learning_curve]),
]


def _compare(config: EncoderStudyConfig, data: Data, workers: Workers) -> dg.MaterializeResult:
    from swarm_assets.training.plots import plot_comparison
    from swarm_assets.training.studies import compare_networks
    from swarm_assets.training.trainer import Trainer

    rings = [
        RingSettings.model_validate(config.model_dump() | {"encoder": each})
        for each in config.encoders
    ]
    # The paper refines only ring masks, so the fusions are compared on the first cycle's labels.
    shared = config.model_dump(include={"seed", "epochs", "patience", "bf16", "patch_share"})
    with workers.pool() as pool:
        trainer = Trainer(data.folder, pool, config.experiments)
        study = compare_networks(trainer, PatchSettings(**shared), rings, config.test_on)
    return _publish(data, "encoder_study", study, plot_comparison)


def _trace(config: LearningCurveConfig, data: Data, workers: Workers) -> dg.MaterializeResult:
    from swarm_assets.training.plots import plot_learning_curve
    from swarm_assets.training.studies import trace_learning_curve
    from swarm_assets.training.trainer import Trainer

    with workers.pool() as pool:
        trainer = Trainer(data.folder, pool, config.experiments)
        ring = RingSettings(**config.model_dump())
        study = trace_learning_curve(trainer, ring, config.sizes, config.test_on)
    return _publish(data, "learning_curve", study, plot_learning_curve)


def _publish(
    data: Data, name: str, study: "Study", plot: Callable[[Any], "Figure"]
) -> dg.MaterializeResult:
    from swarm_assets.training.plots import study_files

    files = study_files(name, study.rows, plot(study.rows))
    for file_name, content in files.items():
        write_atomically(study.run.folder / file_name, content)
        write_atomically(data.folder.reports / file_name, content)
    return dg.MaterializeResult(
        data_version=dg.DataVersion(study.run.id),
        metadata={
            "table": dg.MetadataValue.json(study.rows),
            "plot": picture(files[f"{name}.png"]),
            "file": dg.MetadataValue.path(data.folder.reports / f"{name}.png"),
            "mlflow run": study.run.id,
        },
    )
