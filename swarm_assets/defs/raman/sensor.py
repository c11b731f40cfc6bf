"""Identifying spectra without being asked."""

import dagster as dg

from swarm_assets.defs.raman.identifying import identify_job
from swarm_assets.defs.raman.steps import datasets, libraries
from swarm_assets.defs.resources import Data
from swarm_assets.defs.watching import SENSOR_INTERVAL_S, request_when_settled
from swarm_assets.errors import UserError
from swarm_assets.raman.datasets import TASK, Dataset, published_path, register_dataset
from swarm_assets.raman.inventory import fingerprint
from swarm_assets.spectra.names import holds_spectra
from swarm_assets.store.catalogue import Catalogue
from swarm_assets.store.listing import is_hidden


@dg.sensor(
    job=identify_job,
    minimum_interval_seconds=SENSOR_INTERVAL_S,
    default_status=dg.DefaultSensorStatus.RUNNING,
)
def new_spectra(context: dg.SensorEvaluationContext, data: Data) -> dg.SensorResult:
    """Identifies a data set when its files have changed, and two looks in a row agree.

    Each folder in `spectra/` is a data set. Libraries are left alone: they are partitions of
    the training assets.
    """
    folder = data.folder
    notes = []
    taken = {dataset.source.resolve() for dataset in Dataset.readable(folder)}
    for source in sorted(folder.spectra.glob("*")):
        try:
            wanted = not is_hidden(source.name) and (source.is_dir() or holds_spectra(source.name))
            if wanted and source.resolve() not in taken:
                register_dataset(folder, source)
        except UserError as error:
            notes.append(str(error))

    def changed(dataset_id: str) -> str | None:
        dataset = Dataset.load(folder, dataset_id)
        now, mark = fingerprint(folder, dataset), published_path(folder, dataset_id)
        if mark.exists() and mark.read_text(encoding="ascii") == now:
            return None
        if not (dataset.model or Catalogue(folder.mlflow).default(TASK)):
            raise UserError("it waits for a model: run `swarm raman train FOLDER`.")
        return now

    idle = f"Nothing is waiting to be identified. Drop a folder of spectra into {folder.spectra}."
    trained = {dataset.id for dataset in Dataset.readable(folder) if dataset.recipe}
    context.instance.add_dynamic_partitions(str(libraries.name), sorted(trained))
    others = [name for name in Dataset.ids(folder) if name not in trained]
    return request_when_settled(
        context, identify_job.name, datasets, others, changed, idle=idle, notes=notes
    )
