"""Measuring without being asked: a sensor for changes, and a nightly pass over what is stale."""

from collections.abc import Iterator
from functools import partial
from itertools import groupby
from operator import itemgetter

import dagster as dg

from swarm_assets.defs.measuring.assets import measure_job
from swarm_assets.defs.resources import Data, experiments
from swarm_assets.defs.watching import (
    SENSOR_INTERVAL_S,
    close_dead_runs,
    latest_run,
    request_when_settled,
)
from swarm_assets.errors import UserError
from swarm_assets.measuring.corrections import Corrections, Fingerprints
from swarm_assets.measuring.experiments import Experiment, experiment_ids, register_experiment
from swarm_assets.measuring.forgetting import was_forgotten
from swarm_assets.measuring.inputs import current_fingerprint, last_published
from swarm_assets.measuring.scans import picture_files
from swarm_assets.plates.read import SUFFIXES
from swarm_assets.store.database import select
from swarm_assets.store.folder import DataFolder
from swarm_assets.store.listing import is_hidden

_WHICH_AND_WHY = "experiment, file, reason"


@dg.sensor(
    job=measure_job,
    minimum_interval_seconds=SENSOR_INTERVAL_S,
    default_status=dg.DefaultSensorStatus.RUNNING,
)
def changed_scans(context: dg.SensorEvaluationContext, data: Data) -> dg.SensorResult:
    """Measures an experiment when its scans, sheet, settings or corrections have changed.

    It waits until two looks in a row agree, so that files have finished copying. Each folder in
    `scans/` is an experiment.
    """
    folder = data.folder
    close_dead_runs(context.instance, folder)
    notes = [*_register_new_folders(folder), *_unread_files(folder)]
    return request_when_settled(
        context,
        measure_job.name,
        experiments,
        experiment_ids(folder),
        partial(_changed, folder, Corrections(folder).fingerprints()),
        idle=f"Nothing is waiting to be measured. Drop a folder of scans into {folder.scans}.",
        notes=notes,
    )


@dg.schedule(
    job=measure_job, cron_schedule="0 2 * * *", default_status=dg.DefaultScheduleStatus.RUNNING
)
def nightly(context: dg.ScheduleEvaluationContext, data: Data) -> Iterator[dg.RunRequest]:
    """Measures each experiment that is out of date, or whose last run or any plate failed."""
    folder = data.folder
    corrections = Corrections(folder).fingerprints()
    for experiment_id in experiment_ids(folder):
        try:
            changed = _changed(folder, corrections, experiment_id)
        except (UserError, OSError) as error:
            context.log.warning(str(error))
            continue
        latest = latest_run(context.instance, measure_job.name, experiment_id)
        if changed or (latest and latest.is_failure_or_canceled):
            context.instance.add_dynamic_partitions("experiments", [experiment_id])
            yield dg.RunRequest(run_key=experiment_id, partition_key=experiment_id)


def _changed(folder: DataFolder, corrections: Fingerprints, experiment_id: str) -> str | None:
    now = current_fingerprint(folder, experiment_id, corrections)
    return None if now == last_published(folder, experiment_id) else now


def _register_new_folders(folder: DataFolder) -> Iterator[str]:
    """Yields what stands in the way."""
    folder.scans.mkdir(exist_ok=True)
    taken = {experiment.source.resolve() for experiment in Experiment.readable(folder)}
    for source in sorted(folder.scans.iterdir()):
        if is_hidden(source.name) or source.resolve() in taken:
            continue
        if not source.is_dir():
            if source.suffix.lower() in SUFFIXES:
                yield f"{source.name} lies loose in scans/: put it in a folder there."
            continue
        try:
            stamps = picture_files(folder, source)
            if not stamps:
                yield f"scans/{source.name} has no readable pictures (JPEG, TIFF, PNG) yet."
            elif was_forgotten(folder, source):
                yield f"scans/{source.name} was forgotten, and is left alone until it changes."
            else:
                register_experiment(folder, source)
        except (UserError, OSError) as error:
            yield str(error)


def _unread_files(folder: DataFolder) -> Iterator[str]:
    rows = sorted(tuple(row.values()) for row in select(folder, "rejected_files", _WHICH_AND_WHY))
    for experiment_id, group in groupby(rows, itemgetter(0)):
        (_, file, reason), *others = group
        more = f" The check no_rejected_files lists {len(others)} more." * bool(others)
        yield f"Not measured in {experiment_id}: {file}: {reason}{more}"
