"""The labels that training starts from, and the masks handed out for refining."""

from typing import Any

import dagster as dg
from pydantic import Field

from swarm_assets.defs.metadata import partition_checks, picture
from swarm_assets.defs.resources import Data, Workers, experiments
from swarm_assets.defs.training.skipping import asked_for
from swarm_assets.store.cache import key_of
from swarm_assets.training.versions import training_version

GROUP = "train"
_PREVIEWED = 4


class PlatesConfig(dg.Config):
    experiments: list[str] = Field(default=[], description="Whose plates to use. Empty: all.")


class RefineConfig(PlatesConfig):
    count: int = Field(default=12, ge=1)
    model: str | None = Field(default=None, description="Unset: each experiment's own.")
    imagej: bool = Field(default=True, description="Write the masks to corrections/imagej/.")


@dg.asset(
    partitions_def=experiments,
    deps=["polar_images"],
    group_name=GROUP,
    code_version=training_version("ground_truth_masks"),
    check_specs=partition_checks(
        "ground_truth_masks",
        experiments,
        colony_masks_agree="The threshold and Gabor masks have similar areas, or a person has"
        " chosen. Other plates are left out of colony training.",
    ),
)
def ground_truth_masks(
    context: dg.AssetExecutionContext, data: Data, workers: Workers
) -> dg.MaterializeResult:
    """Colony and ring labels from the paper's automatic annotators, or a person's correction."""
    from swarm_assets.training.examples import (
        corrected_parts,
        has_one_colony,
        included_plates,
        label_key,
    )
    from swarm_assets.training.ground_truth import draw_labels, update_ground_truth

    with workers.pool() as pool:
        plates = included_plates(data.folder, [context.partition_key], pool)
        plates = list(filter(has_one_colony, plates))
        verdicts = update_ground_truth(plates, pool)
    disputed = [plate.plate_id for plate in plates if not verdicts[plate].colony]
    metadata: dict[str, Any] = {
        "plates": len(plates),
        "corrected": sum(bool(corrected_parts(plate)) for plate in plates),
        "usable colony masks": len(plates) - len(disputed),
        "usable ring masks": sum(verdict.boundaries for verdict in verdicts.values()),
    }
    if plates:
        metadata["preview"] = picture(draw_labels(plates[:_PREVIEWED]), "image/jpeg")
    agreement = dg.AssetCheckResult(
        passed=not disputed, severity=dg.AssetCheckSeverity.WARN, metadata={"plates": disputed}
    )
    version = dg.DataVersion(key_of(*map(label_key, plates)))
    return dg.MaterializeResult(metadata=metadata, check_results=[agreement], data_version=version)


@dg.asset(
    deps=["predicted_masks"], group_name=GROUP, code_version=training_version("masks_to_refine")
)
def masks_to_refine(
    context: dg.AssetExecutionContext, config: RefineConfig, data: Data, workers: Workers
) -> dg.MaterializeResult:
    """The plates most worth correcting, with their predicted masks laid out for ImageJ."""
    from swarm_assets.training.suggestions import export_for_imagej, suggest

    with workers.pool() as pool:
        chosen = suggest(
            data.folder, config.experiments, pool, count=config.count, model=config.model
        )
    export = config.imagej and asked_for(context)
    rows = [
        {
            "plate": each.stored.plate_id,
            "doubt": each.doubt,
            "reasons": [*each.flags, *["held out for testing"] * each.held_out],
            "skeleton": str(export_for_imagej(data.folder, each.stored)) if export else None,
        }
        for each in chosen
    ]
    version = dg.DataVersion(key_of(rows))
    return dg.MaterializeResult(
        metadata={"plates": dg.MetadataValue.json(rows)}, data_version=version
    )


JOBS = [
    dg.define_asset_job("annotate", [ground_truth_masks]),
    dg.define_asset_job("suggest", [masks_to_refine]),
]
