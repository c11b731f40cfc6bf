"""Everything that Dagster is given, domain by domain."""

import dagster as dg

from swarm_assets.defs.resources import Data, Workers


def load_definitions(data: Data, workers: Workers, job: str | None = None) -> dg.Definitions:
    """All of them, or enough for one `job`: a domain takes 0.2 s to import and to version.

    A domain names another's assets by key, since one that it imported would be listed twice.
    """
    domains = [_measuring, _training, _raman]
    if job == "measure":
        domains = [_measuring]
    elif job in ("raman_train", "raman_identify"):
        domains = [_raman]
    # A process for each step would cost seconds; steps share out their work themselves.
    shared = dg.Definitions(
        resources={"data": data, "workers": workers}, executor=dg.in_process_executor
    )
    return dg.Definitions.merge(shared, *(domain() for domain in domains))


def _measuring() -> dg.Definitions:
    from swarm_assets.defs.measuring import assets, automation, conclusions
    from swarm_assets.defs.measuring.run import measuring_run

    return dg.Definitions(
        assets=dg.load_assets_from_modules([assets, conclusions], include_specs=True),
        jobs=[assets.measure_job],
        sensors=[automation.changed_scans],
        schedules=[automation.nightly],
        resources={"measuring": measuring_run},
    )


def _training() -> dg.Definitions:
    from swarm_assets.defs.training import labels, networks, studies

    return dg.Definitions(
        assets=dg.load_assets_from_modules([labels, networks, studies], include_specs=True),
        jobs=[*labels.JOBS, *networks.JOBS, *studies.JOBS],
    )


def _raman() -> dg.Definitions:
    from swarm_assets.defs.raman import identifying, training
    from swarm_assets.defs.raman.sensor import new_spectra

    return dg.Definitions(
        assets=dg.load_assets_from_modules([training, identifying], include_specs=True),
        jobs=[training.train_job, identifying.identify_job],
        sensors=[new_spectra],
    )
