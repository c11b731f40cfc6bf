"""Options that several commands share."""

import click

from swarm_assets.store.folder import DataFolder


def _upgraded(folder: DataFolder) -> DataFolder:
    if folder.needs_upgrade:
        from swarm_assets.measuring.upgrade import upgrade_folder

        upgrade_folder(folder)
    return folder


data_option = click.option(
    "--data",
    "folder",
    metavar="DIR",
    default="data",
    envvar="SWARM_DATA",
    show_default=True,
    type=click.Path(file_okay=False),
    callback=lambda context, option, path: _upgraded(DataFolder(path)),
    help="The data folder.",
)
workers_option = click.option(
    "--workers",
    metavar="N",
    type=click.IntRange(min=0),
    envvar="SWARM_WORKERS",
    help="Worker processes; 0 for none.  [default: one a core]",
)
cluster_option = click.option(
    "--cluster",
    metavar="ADDRESS",
    envvar="SWARM_CLUSTER",
    help="Send the work to this dask.distributed scheduler.",
)
