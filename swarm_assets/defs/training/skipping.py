"""Training that nobody asked for, or that has nothing to learn from, is skipped with a sentence."""

from collections.abc import Callable, Iterator
from typing import Any

import dagster as dg

from swarm_assets import extras
from swarm_assets.errors import NothingToLearnError

SKIPPED = "skipped"


def asked_for(context: dg.AssetExecutionContext) -> bool:
    """Whether this asset was started by itself, and not by Materialize all with others."""
    alone = len(context.job_def.top_level_node_defs) == 1
    return alone and "dagster/backfill" not in context.run.tags


def train_or_skip(
    context: dg.AssetExecutionContext, train: Callable[[], dg.MaterializeResult]
) -> Iterator[Any]:
    """The events of an asset that takes hours, downloads weights or changes the default model."""
    name = context.asset_key.to_user_string()
    if not asked_for(context):
        reason = f"Training starts only when asked for by name: run the job train_{name}."
    elif line := extras.install_line("train"):
        reason = f"Training needs the extra `train`. Type: {line}"
    else:
        try:
            yield train()
            return
        except NothingToLearnError as error:
            reason = str(error)
    context.log.info(reason)
    yield dg.AssetObservation(context.asset_key, reason, metadata={SKIPPED: reason})
    # Dagster fails a step that leaves a check unanswered.
    for check in context.selected_asset_check_keys:
        yield dg.AssetCheckResult(check_name=check.name, passed=True, description="Not trained.")
