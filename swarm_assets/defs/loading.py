"""Gathers the assets, checks, jobs, sensors and schedules of every module in this package."""

import importlib
import pkgutil
from typing import Any

import dagster as dg

from swarm_assets import defs
from swarm_assets.defs.measuring.run import measuring_run
from swarm_assets.defs.resources import Lab, Workers

# Dagster does not export the class of the jobs that `define_asset_job` makes.
_AssetJob = type(dg.define_asset_job("any"))


def load_definitions(lab: Lab, workers: Workers) -> dg.Definitions:
    members = {
        id(member): member
        for module in pkgutil.walk_packages(defs.__path__, f"{defs.__name__}.")
        for member in vars(importlib.import_module(module.name)).values()
    }

    def every(*kinds: type) -> list[Any]:
        return [member for member in members.values() if isinstance(member, kinds)]

    assets = every(dg.AssetsDefinition, dg.AssetSpec)
    return dg.Definitions(
        assets=[asset for asset in assets if not isinstance(asset, dg.AssetChecksDefinition)],
        asset_checks=every(dg.AssetChecksDefinition),
        jobs=every(_AssetJob, dg.JobDefinition),
        sensors=every(dg.SensorDefinition),
        schedules=every(dg.ScheduleDefinition),
        resources={"lab": lab, "workers": workers, "measuring": measuring_run},
        # A process for each step would cost seconds; steps share out their work themselves.
        executor=dg.in_process_executor,
    )
