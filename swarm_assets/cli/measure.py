"""`swarm measure` and `swarm forget`."""

from pathlib import Path
from typing import Any

import click

from swarm_assets.cli.options import cluster_option, data_option, workers_option
from swarm_assets.errors import UserError
from swarm_assets.store.folder import DataFolder

_WORKERS_NEED = [
    f"swarm_assets.{module}"
    for module in (
        "store.measuring",
        "plates.read.still",
        "plates.flatten",
        "plates.kinetics",
        "models.plate_net.predict",
        "report.overlay",
    )
]


@click.command()
@click.argument("source", metavar="FOLDER", type=click.Path(path_type=Path))
@click.option("--dish-mm", type=float, metavar="N", help="Outer diameter of the dish, by ruler.")
@click.option("--dpi", type=float, metavar="N", help="True resolution, instead of --dish-mm.")
@click.option(
    "--ignore-dpi-tag/--use-dpi-tag", default=None, help="Whether the files' own tag is false."
)
@click.option("--model", metavar="NAME", help="plate_net, classical, or one from `swarm models`.")
@click.option("--pattern", help="Conditions from file names, such as '{strain}_{dose}_*'.")
@click.option("--interval-hours", type=float, metavar="N", help="Time between frames of a series.")
@click.option("--start-hours", type=float, metavar="N", help="Time of the first frame.")
@click.option(
    "--latest-first/--earliest-first", default=None, help="Order of a stack.  [default: by growth]"
)
@workers_option
@cluster_option
@data_option
def measure(
    source: Path, workers: int | None, cluster: str | None, folder: DataFolder, **options: Any
) -> None:
    """Measure a folder of scans, in place, as one experiment.

    Options are remembered for the experiment. Only what has changed is computed again.
    """
    measure_folder(folder, source, options, workers=workers, cluster=cluster)


def measure_folder(
    folder: DataFolder,
    source: Path,
    options: dict[str, Any],
    *,
    workers: int | None,
    cluster: str | None = None,
) -> None:
    """Write the options to the experiment's settings, run the job and print the summary."""
    from swarm_assets.cli.summary import print_summary
    from swarm_assets.store.workers import head_start

    # Workers start up on another core while Dagster is imported on this one.
    with head_start(0 if cluster else workers, _WORKERS_NEED):
        from swarm_assets.defs.resources import Workers
        from swarm_assets.defs.running import metadata_of, run_job

        experiment_id = _settle_experiment(folder, source, options)
        pool = Workers(count=workers, cluster=cluster)
        result = run_job(folder, "measure", partition=experiment_id, workers=pool)
    print_summary(
        folder,
        experiment_id,
        computed=metadata_of(result, "plate_features")["computed"],
        unmatched=metadata_of(result, "samples")["unmatched"],
    )


def _settle_experiment(folder: DataFolder, source: Path, options: dict[str, Any]) -> str:
    from swarm_assets.measuring import experiments
    from swarm_assets.measuring.scans import require_pictures
    from swarm_assets.measuring.segmenters import find_plate_model
    from swarm_assets.sheets.timeline import read_timeline

    changes = {name: value for name, value in options.items() if value is not None}
    if "dish_mm" in changes and "dpi" in changes:
        raise UserError("Give --dish-mm or --dpi, not both.")
    for name in changes.keys() & experiments.SETTINGS.keys():
        experiments.check_setting(name, changes[name], f"--{name.replace('_', '-')}")
    if "dish_mm" in changes or "dpi" in changes:
        changes = {"dish_mm": None, "dpi": None} | changes
    if "model" in changes:
        changes["model"] = find_plate_model(folder.mlflow, changes["model"]).name
    if source.is_file():
        raise UserError(f"{source} is a file. Name the folder that holds the scans.")
    if not source.exists() and str(source) in experiments.experiment_ids(folder):
        source = experiments.load_experiment(folder, str(source)).source
    if "pattern" in changes:
        changes["pattern"] = changes["pattern"] or None
    # Nothing is remembered of a command that could not have worked.
    if changes.get("pattern") or not experiments.experiment_of(folder, source):
        read_timeline(source, sorted(require_pictures(folder, source)), changes.get("pattern"))
    experiment_id = experiments.register_experiment(folder, source).id
    experiments.update_experiment(folder, experiment_id, **changes)
    return experiment_id


@click.command()
@click.argument("name", metavar="EXPERIMENT")
@data_option
def forget(name: str, folder: DataFolder) -> None:
    """Remove an experiment's results and settings. Its scans and corrections stay."""
    from swarm_assets.defs.running import open_instance
    from swarm_assets.measuring.experiments import choose_experiment, drop_experiment
    from swarm_assets.measuring.inputs import files_fingerprint
    from swarm_assets.measuring.publish import withdraw
    from swarm_assets.measuring.scans import picture_files

    experiment = choose_experiment(folder, name)
    with folder.experiment_lock(experiment.id):
        plates = withdraw(folder, experiment.id)
        stamps = picture_files(folder, experiment.source) if experiment.source.is_dir() else {}
        drop_experiment(folder, experiment, files_fingerprint(experiment.source, stamps))
    with open_instance(folder) as instance:
        instance.delete_dynamic_partition("experiments", experiment.id)
    click.echo(f"Forgot {experiment.id} and its {plates} plates. The scans and corrections stay.")


COMMANDS = [measure, forget]
