"""Running a job for a command: quietly, in this process, into the history that the UI shows."""

import os
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from importlib import resources
from pathlib import Path
from typing import Any

import click
import dagster as dg
from sqlalchemy import Pool, event
from sqlalchemy.exc import OperationalError

from swarm_assets.defs.loading import load_definitions
from swarm_assets.defs.resources import Data, Workers
from swarm_assets.errors import UserError
from swarm_assets.store.cache import key_of
from swarm_assets.store.files import garbled_in_urls, write_atomically
from swarm_assets.store.folder import DataFolder
from swarm_assets.store.registry import Registry


def dagster_settings() -> bytes:
    return resources.files("swarm_assets.defs").joinpath("dagster.yaml").read_bytes()


def prepare_dagster_home(folder: DataFolder) -> Path:
    home = folder.prepare().dagster_home
    # Dagster does not escape the URLs of its databases.
    if garbled_in_urls(home):
        home = Path(click.get_app_dir("swarm_assets"), "history", key_of(str(home)))
    if not (settings := home / "dagster.yaml").exists():
        write_atomically(settings, dagster_settings())
    return home


def open_instance(folder: DataFolder) -> dg.DagsterInstance:
    # Two first runs at once would both create Dagster's tables.
    with folder.lock("history"):
        instance = dg.DagsterInstance.from_config(str(prepare_dagster_home(folder)))
        instance.get_runs_count()
        instance.get_dynamic_partitions("experiments")
    return instance


@contextmanager
def _logged_ahead(home: Path) -> Iterator[None]:
    """Let the history's SQLite files wait for the disk at the end of the block, not at each event.

    Dagster connects anew for every event, and the last connection to close folds the write-ahead
    log into its file: over a thousand waits a run. So one stays open. A power cut can then lose
    the latest events, but cannot damage a file.
    """
    held: set[str] = set()

    def on_connect(connection: sqlite3.Connection, _: object) -> None:
        *_, file = connection.execute("PRAGMA database_list").fetchone()
        if not Path(file).is_relative_to(home):
            return
        connection.execute("PRAGMA synchronous = NORMAL")
        if file not in held:
            held.add(file)
            connection.execute("PRAGMA journal_mode = WAL").fetchone()
            lasting = stack.enter_context(closing(sqlite3.connect(file, check_same_thread=False)))
            lasting.execute("PRAGMA schema_version").fetchone()

    with ExitStack() as stack:
        event.listen(Pool, "connect", on_connect)
        stack.callback(event.remove, Pool, "connect", on_connect)
        yield


def run_job(
    folder: DataFolder,
    job: str,
    *,
    partition: str | None = None,
    config: Mapping[str, Any] | None = None,
    only: Sequence[str] | None = None,
    without: Sequence[str] = (),
    workers: Workers | None = None,
) -> dg.ExecuteInProcessResult:
    """Run the job of that name, or `only` some of its assets. A step's error is raised as it was.

    The assets named in `without` are left for later.
    `config` maps asset names to their `dg.Config`. A new dynamic `partition` is added first.
    """
    definitions = load_definitions(Data(path=str(folder.root)), workers or Workers(), job)
    job_definition = definitions.resolve_job_def(job)
    if without:
        every = only or [key.path[-1] for key in job_definition.asset_layer.selected_asset_keys]
        only = [name for name in every if name not in without]
    level = "DEBUG" if os.environ.get("SWARM_VERBOSE") else "CRITICAL"
    run_config = dg.RunConfig(
        ops=dict(config or {}), loggers={"console": {"config": {"log_level": level}}}
    )
    home = prepare_dagster_home(folder).resolve()
    with _explained(folder), _logged_ahead(home), open_instance(folder) as instance:
        Registry(folder.mlflow).migrate()
        partitions = job_definition.partitions_def
        if partition is not None and isinstance(partitions, dg.DynamicPartitionsDefinition):
            instance.add_dynamic_partitions(str(partitions.name), [partition])
        return job_definition.execute_in_process(
            run_config=run_config,
            instance=instance,
            partition_key=partition,
            asset_selection=[dg.AssetKey(name) for name in only] if only else None,
        )


@contextmanager
def _explained(folder: DataFolder) -> Iterator[None]:
    try:
        yield
    except dg.DagsterExecutionInterruptedError:
        raise KeyboardInterrupt from None
    except (OperationalError, sqlite3.OperationalError) as error:
        raise UserError(
            f"{folder.root} cannot be written to ({getattr(error, 'orig', error)}). Is the disk"
            " full? Earlier results are intact, and running this again carries on."
        ) from error
    except Exception as error:
        # DuckDB lets through only the words of a Ctrl-C, inside an error of its own.
        if str(error) == "Query interrupted" or "DagsterExecutionInterruptedError" in str(error):
            raise KeyboardInterrupt from None
        raise


def metadata_of(result: dg.ExecuteInProcessResult, asset: str) -> dict[str, Any]:
    """The plain values of the metadata that `asset` reported in a run."""
    return {
        name: entry.value
        for event in result.get_asset_materialization_events()
        if event.asset_key == dg.AssetKey(asset)
        for name, entry in event.step_materialization_data.materialization.metadata.items()
    }
