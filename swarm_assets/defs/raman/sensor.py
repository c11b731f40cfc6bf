"""Identifying spectra without being asked."""

import json

import dagster as dg

from swarm_assets.defs.raman.assets import datasets, identify_job
from swarm_assets.defs.resources import Lab
from swarm_assets.errors import UserError
from swarm_assets.raman.datasets import (
    TASK,
    dataset_ids,
    load_dataset,
    published_path,
    readable_datasets,
    register_dataset,
)
from swarm_assets.raman.inventory import fingerprint
from swarm_assets.spectra.names import holds_spectra
from swarm_assets.store.catalogue import Catalogue
from swarm_assets.store.listing import is_hidden


@dg.sensor(
    job=identify_job, minimum_interval_seconds=10, default_status=dg.DefaultSensorStatus.RUNNING
)
def new_spectra(context: dg.SensorEvaluationContext, lab: Lab) -> dg.SensorResult:
    """Identifies a data set when its files have changed, and two looks in a row agree.

    Each folder in `spectra/` is a data set. Those that were trained on are left alone.
    """
    folder = lab.folder
    notes = []
    taken = {dataset.source.resolve() for dataset in readable_datasets(folder)}
    for source in sorted(folder.spectra.glob("*")):
        try:
            wanted = not is_hidden(source.name) and (source.is_dir() or holds_spectra(source.name))
            if wanted and source.resolve() not in taken:
                register_dataset(folder, source)
        except UserError as error:
            notes.append(str(error))
    has_default = Catalogue(folder.mlflow).default(TASK) is not None
    before = json.loads(context.cursor or "{}")
    cursor, requests = {}, []
    known = dataset_ids(folder)
    for dataset_id in known:
        try:
            dataset = load_dataset(folder, dataset_id)
            if dataset.recipe:
                continue
            now = fingerprint(folder, dataset)
        except UserError as error:
            notes.append(str(error))
            continue
        mark = published_path(folder, dataset_id)
        if mark.exists() and mark.read_text(encoding="ascii") == now:
            continue
        if not (dataset.model or has_default):
            notes.append(f"{dataset_id} waits for a model: run `swarm raman train FOLDER`.")
            continue
        seen, requested = before.get(dataset_id, (None, False))
        if seen != now:
            notes.append(f"{dataset_id} has changed; waiting for it to settle.")
        elif not requested:
            requests.append(dg.RunRequest(partition_key=dataset_id))
        cursor[dataset_id] = (now, seen == now)
    new = sorted(set(known) - set(context.instance.get_dynamic_partitions(str(datasets.name))))
    return dg.SensorResult(
        run_requests=requests,
        skip_reason=None if requests else " ".join(notes) or "Nothing has changed.",
        dynamic_partitions_requests=[datasets.build_add_request(new)] if new else [],
        cursor=json.dumps(cursor),
    )
