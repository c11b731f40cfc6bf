"""`swarm init` and `swarm ui`."""

import os
import sys
import time
from pathlib import Path

import click

from swarm_assets.cli.options import cluster_option, data_option, workers_option
from swarm_assets.cli.servers import run_until_stopped
from swarm_assets.errors import UserError
from swarm_assets.store.files import write_atomically
from swarm_assets.store.folder import DataFolder

WORKSPACE = """\
load_from:
  - python_module:
      module_name: swarm_assets.definitions
      location_name: swarm_assets
"""
DEFAULTS = """\
# Settings that each new experiment starts with. Remove the # before a line to use it.
# dish_mm = 90  # the dish's outer diameter, by ruler
# interval_hours = 0.5  # between the frames of a series
"""


@click.command()
@click.argument("directory", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--dish-mm", type=float, metavar="N", help="The lab's dish size, for every new folder."
)
@click.option("--data", metavar="DIR", type=click.Path(file_okay=False), help="[default: DIR/data]")
def init(directory: Path, dish_mm: float | None, data: str | None) -> None:
    """Make a workspace. Files that are already there are kept."""
    from swarm_assets.measuring.experiments import update_defaults

    folder = DataFolder(data or directory / "data").prepare()
    for path, content in {
        directory / "workspace.yaml": WORKSPACE,
        folder.defaults: DEFAULTS,
    }.items():
        if not path.exists():
            write_atomically(path, content)
    if dish_mm is not None:
        update_defaults(folder, dish_mm=dish_mm)
    click.echo(
        f"The workspace is ready. In {directory.resolve()}, run `swarm measure FOLDER`, or run"
        f" `swarm ui` and drop folders of scans into {folder.scans}."
    )


@click.command()
@click.option("--port", type=click.IntRange(1, 65535), default=3000, show_default=True)
@workers_option
@cluster_option
@data_option
def ui(port: int, workers: int | None, cluster: str | None, folder: DataFolder) -> None:
    """Run Dagster's UI, and measure whatever is dropped into the data folder's scans/."""
    from filelock import Timeout

    from swarm_assets.defs.running import open_instance, prepare_dagster_home
    from swarm_assets.review.server import serving

    open_instance(folder).dispose()
    home = prepare_dagster_home(folder)
    workspace = home / "workspace.yaml"
    write_atomically(workspace, WORKSPACE)
    environment = os.environ | {
        "DAGSTER_HOME": str(home),
        "SWARM_DATA": str(folder.root),
        "SWARM_WORKERS": "" if workers is None else str(workers),
        "SWARM_UI_STARTED": str(time.time()),
        "SWARM_CLUSTER": cluster or "",
        "PYTHONWARNINGS": "ignore:Function `dev_command` is superseded",
    }
    level = "info" if os.environ.get("SWARM_VERBOSE") else "warning"
    command = [sys.executable, "-m", "dagster", "dev", "--workspace", str(workspace)]
    command += ["--host", "127.0.0.1", "--port", str(port)]
    command += ["--log-level", level, "--code-server-log-level", level]
    try:
        with folder.lock("ui").acquire(timeout=0), serving(folder, workers=workers) as review_port:
            click.echo(f"Starting at http://127.0.0.1:{port} (Ctrl-C stops it).")
            click.echo(f"Check and correct plates at http://127.0.0.1:{review_port}.")
            click.echo(f"Drop folders into {folder.scans} or {folder.spectra}.")
            stopped = run_until_stopped(command, environment, home)
    except Timeout:
        raise UserError(f"`swarm ui` is already running on {folder.root}.") from None
    if not stopped:
        raise UserError("Dagster stopped, for the reason above. If the port is taken, use --port.")


COMMANDS = [init, ui]
