"""Training that nobody asked for, or that has nothing to learn from, is skipped with a sentence."""

from collections.abc import Callable

import dagster as dg

from swarm_assets import extras
from swarm_assets.defs.metadata import skipped
from swarm_assets.errors import NothingToLearnError


def asked_for(context: dg.AssetExecutionContext) -> bool:
    """Whether this asset was started by itself, and not by Materialize all with others."""
    alone = len(context.job_def.top_level_node_defs) == 1
    return alone and "dagster/backfill" not in context.run.tags


def train_or_skip(
    context: dg.AssetExecutionContext, train: Callable[[], dg.MaterializeResult]
) -> dg.MaterializeResult:
    """For an asset that takes hours, downloads weights or changes the default model."""
    if not asked_for(context):
        job = f"train_{context.asset_key.to_user_string()}"
        return skipped(context, f"Training starts only when asked for by name: run the job {job}.")
    if line := extras.install_line("train"):
        return skipped(context, f"Training needs the extra `train`. Type: {line}")
    try:
        return train()
    except NothingToLearnError as error:
        return skipped(context, str(error))
