"""What both sensors do: ask for a run once a folder has stopped changing, or say why not."""

import json
import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import dagster as dg
from filelock import Timeout

from swarm_assets.errors import UserError
from swarm_assets.store.folder import DataFolder

SENSOR_INTERVAL_S = 10


def request_when_settled(
    context: dg.SensorEvaluationContext,
    job: str,
    partitions: dg.DynamicPartitionsDefinition,
    known: Sequence[str],
    changed: Callable[[str], str | None],
    *,
    idle: str,
    notes: Iterable[str] = (),
) -> dg.SensorResult:
    """A run of `job` for each of `known` that has changed, once two looks in a row agree.

    `changed` gives a fingerprint of a partition's inputs, or None if its results are up to date. It
    raises what stands in the way. The sensor's page shows that and `notes`, or else `idle`.
    """
    before = json.loads(context.cursor or "{}")
    cursor, requests, waiting = {}, [], []
    for name in known:
        try:
            now = changed(name)
        except (UserError, OSError) as error:
            waiting.append(f"{name} cannot be run: {error}")
            continue
        if now is None:
            continue
        # A run that failed is asked for again after a restart, and not every ten seconds.
        now += os.environ.get("SWARM_UI_STARTED", "")
        seen, requested = before.get(name, (None, False))
        requested = requested and seen == now
        latest = latest_run(context.instance, job, name)
        if latest and not latest.is_finished:
            waiting.append(f"{name} is being worked on.")
        elif seen != now:
            waiting.append(f"{name} has changed: waiting until its files have finished copying.")
        elif requested:
            waiting.append(
                f"The last run of {name} did not finish; its page under Runs says why. It is tried"
                " again when its files change, or when `swarm ui` is restarted."
            )
        else:
            requests.append(dg.RunRequest(partition_key=name))
            requested = True
        cursor[name] = (now, requested)
    message = " ".join([*(waiting or [idle]), *notes])
    new = sorted(set(known) - set(context.instance.get_dynamic_partitions(str(partitions.name))))
    return dg.SensorResult(
        run_requests=requests,
        skip_reason=None if requests else message,
        dynamic_partitions_requests=[partitions.build_add_request(new)] if new else [],
        cursor=json.dumps(cursor),
    )


def latest_run(instance: dg.DagsterInstance, job: str, partition: str) -> dg.DagsterRun | None:
    chosen = dg.RunsFilter(job_name=job, tags={"dagster/partition": partition})
    return next(iter(instance.get_runs(chosen, limit=1)), None)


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
