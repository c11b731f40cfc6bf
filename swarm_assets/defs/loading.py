"""Everything that Dagster is given, domain by domain."""

import dagster as dg

from swarm_assets.defs.measuring import assets as measuring
from swarm_assets.defs.measuring import automation, conclusions
from swarm_assets.defs.measuring.run import measuring_run
from swarm_assets.defs.raman import identifying
from swarm_assets.defs.raman import training as raman_training
from swarm_assets.defs.raman.sensor import new_spectra
from swarm_assets.defs.resources import Data, Workers
from swarm_assets.defs.training import labels, networks, studies


def load_definitions(data: Data, workers: Workers) -> dg.Definitions:
    modules = [measuring, conclusions, labels, networks, studies, raman_training, identifying]
    return dg.Definitions(
        assets=dg.load_assets_from_modules(modules, include_specs=True),
        jobs=[
            measuring.measure_job,
            *labels.JOBS,
            *networks.JOBS,
            *studies.JOBS,
            raman_training.train_job,
            identifying.identify_job,
        ],
        sensors=[automation.changed_scans, new_spectra],
        schedules=[automation.nightly],
        resources={"data": data, "workers": workers, "measuring": measuring_run},
        # A process for each step would cost seconds; steps share out their work themselves.
        executor=dg.in_process_executor,
    )
