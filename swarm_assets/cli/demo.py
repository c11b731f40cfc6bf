"""`swarm demo`."""

import click

from swarm_assets.cli.measure import measure_folder
from swarm_assets.cli.options import data_option, workers_option
from swarm_assets.cli.raman import run_example
from swarm_assets.cli.summary import shown
from swarm_assets.store.folder import DataFolder


@click.command()
@workers_option
@data_option
def demo(workers: int | None, folder: DataFolder) -> None:
    """Run on simulated plates and spectra, in demo/ within the data folder."""
    from swarm_assets.measuring.demo import prepare_demo
    from swarm_assets.measuring.experiments import load_experiment

    click.secho("Everything below is simulated, and is kept apart from real results.", fg="yellow")
    apart, experiment_id = prepare_demo(folder)
    measure_folder(apart, load_experiment(apart, experiment_id).source, {}, workers=workers)
    click.echo()
    run_example(apart)
    query = "select file, colony_area_cm2, ring_count from plates"
    click.echo(f'\nTry: swarm sql "{query}" --data "{shown(apart.root)}"')


COMMANDS = [demo]
