"""`swarm measure` and `swarm forget`."""

from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import click

from swarm_assets.cli.options import cluster_option, data_option, workers_option
from swarm_assets.store.folder import DataFolder


@click.command()
@click.argument("source", metavar="FOLDER", type=click.Path(path_type=Path))
@click.option(
    "--dish-mm",
    type=float,
    metavar="N",
    help="Outer diameter of the dish or a well, or a rectangle's long side, by ruler.",
)
@click.option("--dpi", type=float, metavar="N", help="True resolution, instead of --dish-mm.")
@click.option("--px-per-mm", type=float, metavar="N", help="Pixels a millimetre, instead of both.")
@click.option("--colonies", type=int, metavar="N", help="Colonies on each dish.  [0: as found]")
@click.option(
    "--ignore-dpi-tag/--use-dpi-tag", default=None, help="Whether the files' own tag is false."
)
@click.option("--model", metavar="NAME", help="growth_net, classical, or one from `swarm models`.")
@click.option("--pattern", help="Conditions from file names, such as '{strain}_{dose}_*'.")
@click.option("--interval-hours", type=float, metavar="N", help="Time between frames of a series.")
@click.option(
    "--start-hours", type=float, metavar="N", help="Time of the first frame.  [default: 0]"
)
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
    stated = {name: value for name, value in options.items() if value is not None}
    if stated.get("colonies") == 0:
        stated["colonies"] = None
    measure_folder(folder, source, stated, workers=workers, cluster=cluster)


def measure_folder(
    folder: DataFolder,
    source: Path,
    options: dict[str, Any],
    *,
    workers: int | None,
    cluster: str | None = None,
) -> None:
    """Write the options to the experiment's settings, run the job and print the summary."""
    from concurrent.futures import ThreadPoolExecutor

    from swarm_assets.cli.summary import print_summary
    from swarm_assets.measuring.experiments import Experiment
    from swarm_assets.measuring.options import settle_experiment
    from swarm_assets.measuring.segmenters import find_plate_model
    from swarm_assets.measuring.stages import warm_up
    from swarm_assets.store.workers import head_start

    if not source.exists() and str(source) in Experiment.ids(folder):
        source = Experiment.load(folder, str(source)).source
    known = Experiment.ids(folder) if not Experiment.of(folder, source) else []
    experiment = settle_experiment(folder, source, **options)
    if experiment.id in known:
        click.echo(f"These are the scans of {experiment.id}, which now reads them from here.")

    def start_workers() -> None:
        """One or two, on another core. Any fault is the job's to report."""
        model = find_plate_model(folder.mlflow, experiment.model)
        for _ in islice(source.rglob("*.*"), 2):
            early.start(partial(warm_up, model))

    with head_start(0 if cluster else workers) as early:
        with ThreadPoolExecutor(1) as meanwhile:
            meanwhile.submit(start_workers)
            from swarm_assets.defs.resources import Workers
            from swarm_assets.defs.running import metadata_of, run_job

        pool = Workers(count=workers, cluster=cluster)
        result = run_job(folder, "measure", partition=experiment.id, workers=pool)
    print_summary(
        folder,
        experiment.id,
        computed=metadata_of(result, "plate_features")["computed"],
        notes=[
            metadata_of(result, "samples")["unmatched"],
            metadata_of(result, "feature_tables")["notes"],
        ],
    )


@click.command()
@click.argument("name", metavar="EXPERIMENT")
@data_option
def forget(name: str, folder: DataFolder) -> None:
    """Remove an experiment's results and settings. Its scans and corrections stay."""
    from swarm_assets.defs.running import open_instance
    from swarm_assets.measuring.experiments import choose_experiment
    from swarm_assets.measuring.forgetting import forget_experiment

    experiment = choose_experiment(folder, name)
    plates, kept = forget_experiment(folder, experiment)
    with open_instance(folder) as instance:
        instance.delete_dynamic_partition("experiments", experiment.id)
    click.echo(f"Forgot {experiment.id} and its {plates} plates. The scans and corrections stay.")
    for place in kept:
        click.echo(f"So do your own files in {place}.")


COMMANDS = [measure, forget]
