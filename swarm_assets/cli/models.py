"""`swarm models`: list, promote and roll back."""

import os
from typing import TYPE_CHECKING

import click

from swarm_assets.cli.console import print_table
from swarm_assets.cli.options import data_option
from swarm_assets.cli.servers import run_until_stopped
from swarm_assets.errors import UserError
from swarm_assets.store.folder import DataFolder

if TYPE_CHECKING:
    from swarm_assets.store.registry import Registry

_SCORES_SHOWN = ("colony_dice", "boundary_f1", "dice", "accuracy", "sample_accuracy")


@click.command()
@click.argument("action", type=click.Choice(["list", "promote", "rollback", "ui"]), default="list")
@click.argument("name", required=False)
@click.option(
    "--port", type=click.IntRange(1, 65535), default=5050, show_default=True, help="For ui."
)
@data_option
def models(action: str, name: str | None, port: int, folder: DataFolder) -> None:
    """List the models, or choose the default.

    \b
    swarm models promote NAME    make NAME the default
    swarm models rollback        undo the last promotion of a plate model
    swarm models rollback raman  undo the last promotion of a Raman model
    swarm models ui              every run's curves and pictures, in MLflow

    The default plate model is for new experiments: each existing one keeps its own.
    """
    from swarm_assets.measuring.segmenters import TASK, find_plate_model
    from swarm_assets.store.registry import Registry

    registry = Registry(folder.mlflow)
    registry.migrate()
    if action == "list":
        _list(folder, registry)
        return
    if action == "ui":
        click.echo(f"MLflow is starting at http://127.0.0.1:{port}. Ctrl-C stops it.")
        command = registry.ui_command(port)
        quiet = os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
        if not run_until_stopped(command, quiet, registry.root):
            raise UserError(f"MLflow's page stopped. If port {port} is taken, give another --port.")
        return
    if action == "rollback":
        task = (name or TASK).lower()
        if task not in (TASK, "raman"):
            raise click.UsageError(f"rollback takes {TASK} or raman. Did you mean promote {name}?")
        registry.roll_back(task)
    elif name is None:
        raise click.UsageError("Name the model to promote, such as growth_net:2 or classical.")
    else:
        task, label = _promotable(registry, name)
        folder.prepare()
        registry.promote(task, label)
    if task == TASK:
        click.echo(f"New experiments will use {find_plate_model(folder.mlflow).name}.")
        click.echo("To move an existing one: swarm measure FOLDER --model NAME")
    else:
        click.echo(f"The default for {task} is now {registry.default(task) or 'unset'}.")


def _promotable(registry: "Registry", name: str) -> tuple[str, str]:
    """The task of the model called `name`, and the label to record."""
    from swarm_assets.measuring.segmenters import BUILT_IN, TASK, find_plate_model

    if any(name in (v.name, v.label) and v.task != TASK for v in registry.versions()):
        version = registry.find(name)
        return version.task, version.label
    # A bundled network is left unpinned, so that the default follows new releases.
    return TASK, name if name in BUILT_IN else find_plate_model(registry.root, name).name


def _list(folder: DataFolder, registry: "Registry") -> None:
    from swarm_assets.measuring.experiments import Experiment
    from swarm_assets.measuring.segmenters import BUILT_IN, BUILT_IN_DEFAULT, PINNED, TASK

    def labels(name: str | None) -> list[str]:
        return (name or "").partition(PINNED)[0].split("+")

    experiments = Experiment.readable(folder)

    def row(label: str, task: str, made: str, scores: dict[str, float]) -> dict[str, str]:
        default = registry.default(task) or BUILT_IN_DEFAULT
        shown = (f"{name} {scores[name]:.3f}" for name in _SCORES_SHOWN if name in scores)
        return {
            "model": label,
            "default": "yes" if label in labels(default) else "",
            "for": task,
            "made": made,
            "held-out scores": ", ".join(shown),
            "used by": ", ".join(each.id for each in experiments if label in labels(each.model)),
        }

    rows = [row(label, TASK, "built in", {}) for label in BUILT_IN]
    trained = registry.versions()
    print_table(rows + [row(v.label, v.task, v.created[:10], v.scores) for v in trained])


COMMANDS = [models]
