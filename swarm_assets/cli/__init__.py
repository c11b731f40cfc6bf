"""The `swarm` command. Each module that is named here lists what it adds in `COMMANDS`."""

import atexit
import errno
import gc
import os
from typing import Any

import click

from swarm_assets.cli import (
    compare,
    conclusions,
    demo,
    measure,
    models,
    raman,
    review,
    sql,
    train,
    workspace,
)
from swarm_assets.cli.console import spell_what_the_console_lacks
from swarm_assets.errors import UserError

_DISK_FAULTS = (errno.ENOSPC, errno.EFBIG, errno.EROFS, errno.EACCES)


class _Swarm(click.Group):
    """Shows faults that are not the program's as a message, without a traceback."""

    def main(self, *args: Any, **kwargs: Any) -> Any:
        spell_what_the_console_lacks()
        # Full collections walk every object of every library, a tenth of a second each time, and
        # so does the one at exit. Young garbage is still collected.
        gc.set_threshold(2000, 10, 1000)
        atexit.register(gc.freeze)
        return super().main(*args, **kwargs)

    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except UserError as error:
            raise click.ClickException(str(error)) from error
        except OSError as error:
            if error.errno not in _DISK_FAULTS:
                raise
            raise click.ClickException(
                f"{error.filename or 'The data folder'}: {error.strerror}. Earlier results are"
                " intact, and running this again carries on."
            ) from error


@click.group("swarm", cls=_Swarm, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="swarm_assets")
@click.option("--verbose", is_flag=True, help="Show Dagster's log.")
def main(verbose: bool) -> None:
    """Measure swarm plates and identify bacteria from Raman spectra."""
    if verbose:
        os.environ["SWARM_VERBOSE"] = "1"


for _module in (compare, conclusions, demo, measure, models, raman, review, sql, train, workspace):
    for _command in _module.COMMANDS:
        main.add_command(_command)
