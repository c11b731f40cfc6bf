"""`swarm review`."""

import signal
import time
from contextlib import suppress

import click

from swarm_assets.cli.options import data_option, workers_option
from swarm_assets.measuring.links import REVIEW_PORT, review_url
from swarm_assets.store.folder import DataFolder


@click.command()
@click.argument("name", metavar="[EXPERIMENT]", required=False)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="N",
    help=f"[default: this data folder's last, at first {REVIEW_PORT}; if that is taken, any]",
)
@click.option("--browser/--no-browser", default=True, help="Whether to open the page.")
@click.option("--orphans", is_flag=True, help="Only list the corrections that match no plate.")
@workers_option
@data_option
def review(
    name: str | None,
    port: int | None,
    browser: bool,
    orphans: bool,
    workers: int | None,
    folder: DataFolder,
) -> None:
    """Go from pictures to a figure in the browser: add, check, name and compare plates."""
    if orphans:
        _list_orphans(folder)
        return

    import webbrowser

    from swarm_assets.measuring.experiments import choose_experiment
    from swarm_assets.review.server import serving

    experiment_id = name and choose_experiment(folder, name).id
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with serving(folder, port, workers) as bound, suppress(KeyboardInterrupt):
        url = review_url(folder, experiment_id, port=bound)
        click.echo(f"Reviewing at {url}")
        click.echo(f"Each change is saved at once in {folder.root}. Ctrl-C stops.")
        if browser:
            webbrowser.open(url)
        try:
            # Windows cannot interrupt a wait that has no end.
            while True:
                time.sleep(3600)
        finally:
            click.echo(
                "\nBringing the database up to date… Ctrl-C again leaves that for next time."
            )


def _list_orphans(folder: DataFolder) -> None:
    from swarm_assets.measuring.corrections import Corrections
    from swarm_assets.measuring.experiments import experiment_ids, load_experiment
    from swarm_assets.measuring.stages import list_plates

    corrections = Corrections(folder)
    found = corrections.orphans(
        plate.correction_key
        for experiment_id in experiment_ids(folder)
        for plate in list_plates(folder, load_experiment(folder, experiment_id))
    )
    for saved in found:
        click.echo(f"{saved.label}  (picture {saved.key.picture[:16]})")
    click.echo(
        "These corrections match no plate. They are kept, and apply again if their scan comes back."
        if found
        else "Every correction belongs to a plate."
    )
    for path in corrections.stray_pictures():
        click.echo(
            f"{path} is not used. Save it as PNG or TIFF under the name it was exported with."
        )


COMMANDS = [review]
