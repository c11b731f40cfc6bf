"""Measuring without being asked: a sensor for changes, and a nightly pass over what is stale."""

import json
import os
from collections.abc import Iterator
from pathlib import Path

import dagster as dg
from filelock import Timeout

from swarm_assets.defs.measuring.assets import measure_job
from swarm_assets.defs.resources import Lab, experiments
from swarm_assets.errors import UserError
from swarm_assets.measuring.corrections import Corrections
from swarm_assets.measuring.experiments import (
    experiment_ids,
    load_experiment,
    register_experiment,
    was_dropped,
)
from swarm_assets.measuring.inputs import (
    current_fingerprint,
    files_fingerprint,
    last_published,
)
from swarm_assets.measuring.scans import picture_files
from swarm_assets.plates.read import SUFFIXES
from swarm_assets.store.folder import DataFolder
from swarm_assets.store.listing import is_hidden

SENSOR_INTERVAL_S = 10
_PARTITION_TAG = "dagster/partition"
_UNDER_WAY = [dg.DagsterRunStatus.QUEUED, dg.DagsterRunStatus.STARTING, dg.DagsterRunStatus.STARTED]


@dg.sensor(
    job=measure_job,
    minimum_interval_seconds=SENSOR_INTERVAL_S,
    default_status=dg.DefaultSensorStatus.RUNNING,
)
def changed_scans(context: dg.SensorEvaluationContext, lab: Lab) -> dg.SensorResult:
    """Measures an experiment when its scans, sheet, settings or corrections have changed.

    It waits until two looks in a row agree, so that files have finished copying. Each folder in
    `scans/` is an experiment.
    """
    folder = lab.folder
    close_dead_runs(context.instance, folder)
    notes = list(_register_new_folders(folder))
    corrections = Corrections(folder).fingerprints()
    before = json.loads(context.cursor or "{}")
    cursor, requests = {}, []
    known = experiment_ids(folder)
    for experiment_id in known:
        try:
            now = current_fingerprint(folder, experiment_id, corrections)
        except UserError as error:
            notes.append(str(error))
            continue
        if now == last_published(folder, experiment_id):
            continue
        # A run that failed is asked for again after a restart, and not every ten seconds.
        now += os.environ.get("SWARM_UI_STARTED", "")
        seen, requested = before.get(experiment_id, (None, False))
        requested = requested and seen == now
        if seen != now:
            notes.append(f"{experiment_id} has changed; waiting for it to settle.")
        elif not requested and not _runs(context.instance, experiment_id, _UNDER_WAY):
            requests.append(dg.RunRequest(partition_key=experiment_id))
            requested = True
        cursor[experiment_id] = (now, requested)
    new = sorted(set(known) - set(context.instance.get_dynamic_partitions("experiments")))
    return dg.SensorResult(
        run_requests=requests,
        skip_reason=None if requests else " ".join(notes) or "Nothing has changed.",
        dynamic_partitions_requests=[experiments.build_add_request(new)] if new else [],
        cursor=json.dumps(cursor),
    )


@dg.schedule(
    job=measure_job, cron_schedule="0 2 * * *", default_status=dg.DefaultScheduleStatus.RUNNING
)
def nightly(context: dg.ScheduleEvaluationContext, lab: Lab) -> Iterator[dg.RunRequest]:
    """Measures each experiment that is out of date, or whose last run or any plate failed."""
    folder = lab.folder
    corrections = Corrections(folder).fingerprints()
    for experiment_id in experiment_ids(folder):
        try:
            now = current_fingerprint(folder, experiment_id, corrections)
        except UserError as error:
            context.log.warning(str(error))
            continue
        failed = any(run.is_failure_or_canceled for run in _runs(context.instance, experiment_id))
        if failed or now != last_published(folder, experiment_id):
            context.instance.add_dynamic_partitions("experiments", [experiment_id])
            yield dg.RunRequest(run_key=experiment_id, partition_key=experiment_id)


def close_dead_runs(instance: dg.DagsterInstance, folder: DataFolder) -> None:
    """A run that was killed stays "started" in Dagster's history, and would block the queue."""
    statuses = [dg.DagsterRunStatus.STARTED, dg.DagsterRunStatus.CANCELING]
    for run in instance.get_runs(dg.RunsFilter(statuses=statuses)):
        lock = folder.run_lock(run.run_id)
        # Only a run that took its lock, and never gave it back, has left the file.
        if not Path(lock.lock_file).exists():
            continue
        try:
            with lock.acquire(timeout=0):
                pass
        except Timeout:
            continue
        Path(lock.lock_file).unlink(missing_ok=True)
        latest = instance.get_run_by_id(run.run_id)
        if latest and not latest.is_finished:
            instance.report_run_failed(run, "Its process was killed. The next run carries on.")


def _register_new_folders(folder: DataFolder) -> Iterator[str]:
    """Yields what stands in the way."""
    folder.scans.mkdir(exist_ok=True)
    taken = set()
    for experiment_id in experiment_ids(folder):
        try:
            taken.add(load_experiment(folder, experiment_id).source.resolve())
        except UserError:
            continue
    for source in sorted(folder.scans.iterdir()):
        if is_hidden(source.name) or source.resolve() in taken:
            continue
        if not source.is_dir():
            if source.suffix.lower() in SUFFIXES:
                yield f"{source.name} lies loose in scans/: put it in a folder there."
            continue
        try:
            stamps = picture_files(folder, source)
            if stamps and not was_dropped(folder, source, files_fingerprint(source, stamps)):
                register_experiment(folder, source)
        except UserError as error:
            yield str(error)


def _runs(
    instance: dg.DagsterInstance,
    experiment_id: str,
    statuses: list[dg.DagsterRunStatus] | None = None,
) -> list[dg.DagsterRun]:
    """The experiment's latest measuring run, if any."""
    tags = {_PARTITION_TAG: experiment_id}
    chosen = dg.RunsFilter(job_name=measure_job.name, tags=tags, statuses=statuses)
    return list(instance.get_runs(chosen, limit=1))
