"""`swarm samples`, `swarm report` and `swarm export`."""

from __future__ import annotations

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

import click

from swarm_assets.cli.options import data_option, workers_option
from swarm_assets.cli.summary import shown
from swarm_assets.errors import UserError
from swarm_assets.store.folder import DataFolder

if TYPE_CHECKING:
    from swarm_assets.compare.comparison import Comparison
    from swarm_assets.compare.request import Request
    from swarm_assets.measuring.experiments import Experiment

FORMATS = ("csv", "xlsx", "parquet", "masks", "rois", "archive")
_LEVELS_SHOWN = 12
_REPORT = "experiment_report"

experiment_argument = click.argument("name", metavar="[EXPERIMENT]", required=False)
within_option = click.option(
    "--within",
    metavar="COLUMN",
    multiple=True,
    help="Compare separately for each value. Repeatable.",
)


def refresh(
    folder: DataFolder, experiment: Experiment, workers: int | None, *, report: bool = True
) -> None:
    """Run the measuring job, since an edited sheet may also change series and times."""
    from swarm_assets.compare.table import changed_p_values
    from swarm_assets.defs.resources import Workers
    from swarm_assets.defs.running import metadata_of, run_job
    from swarm_assets.measuring.samples import is_within_reach

    only = None
    if not is_within_reach(experiment):
        click.echo(f"{experiment.source} is out of reach; using the last results.", err=True)
        only = ["samples", "comparisons", _REPORT]
    result = run_job(
        folder,
        "measure",
        partition=experiment.id,
        only=only,
        without=[] if report else [_REPORT],
        workers=Workers(count=workers),
    )
    unmatched = metadata_of(result, "samples")["unmatched"].splitlines()
    for line in [*unmatched, *changed_p_values(folder, experiment.id)]:
        click.secho(line, fg="yellow", err=True)


def require_outside_scans(folder: DataFolder, experiment: Experiment, place: Path) -> None:
    source = experiment.source.resolve()
    # The data folder may itself lie in the folder of scans, and is then passed over.
    is_passed_over = place.is_relative_to(folder.root) and folder.root.is_relative_to(source)
    if place.is_relative_to(folder.scans) or (place.is_relative_to(source) and not is_passed_over):
        raise UserError(f"{place} is among the scans, which are never changed. Choose another.")


def make_comparison(
    folder: DataFolder, experiments: list[Experiment], request: Request, workers: int | None
) -> Comparison:
    from swarm_assets.compare.comparison import compare
    from swarm_assets.compare.study import load_study

    for experiment in experiments:
        refresh(folder, experiment, workers, report=False)
    return compare(load_study(folder, [each.id for each in experiments]), request)


def conclude(folder: DataFolder, experiment: Experiment) -> Path:
    """Bring the saved comparisons and the report up to date. Returns the report."""
    from swarm_assets.compare.table import changed_p_values
    from swarm_assets.defs.running import run_job
    from swarm_assets.report.page import report_path

    run_job(folder, "measure", partition=experiment.id, only=["comparisons", _REPORT])
    # These follow from the options just given, and are no news.
    changed_p_values(folder, experiment.id)
    return report_path(folder, experiment.id)


@click.command()
@experiment_argument
@click.option("--pattern", help="Read conditions from file names, such as '{strain}_{dose}_*'.")
@click.option("--write", is_flag=True, help="Write a starter samples.csv beside the scans.")
@click.option(
    "--output",
    metavar="FILE",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write the starter sheet here instead, as .csv or .xlsx.",
)
@workers_option
@data_option
def samples(
    name: str | None,
    pattern: str | None,
    write: bool,
    output: Path | None,
    workers: int | None,
    folder: DataFolder,
) -> None:
    """Show the plates' conditions, read them from file names, or write a sheet to fill in."""
    from swarm_assets.measuring import samples as stored
    from swarm_assets.measuring.experiments import choose_experiment
    from swarm_assets.measuring.options import change_settings
    from swarm_assets.measuring.starter_sheet import write_starter_sheet
    from swarm_assets.sheets.cells import natural_order

    experiment = choose_experiment(folder, name)
    if pattern is not None:
        experiment = change_settings(folder, experiment.id, pattern=pattern)
    refresh(folder, experiment, workers)
    found = stored.load_samples(folder, experiment.id)
    columns = found.columns
    rows = [
        row
        for plate_id, of_dish in found.values.items()
        for row in found.colonies.get(plate_id, {1: of_dish}).values()
    ]
    for column in columns:
        counts = Counter(row[column.name] for row in rows if column.name in row)
        levels = [f"{column.show(v)} ({counts[v]})" for v in sorted(counts, key=natural_order)]
        more = f", and {len(levels) - _LEVELS_SHOWN} more" * (len(levels) > _LEVELS_SHOWN)
        click.echo(f"{column.name}: {', '.join(levels[:_LEVELS_SHOWN])}{more}")
    for line in found.listed_notes(problems=False):
        click.echo(line)
    if write or output:
        path = write_starter_sheet(folder, experiment, output)
        click.echo(
            f"Wrote {shown(path)}. Fill it in, with any columns you like, and keep it beside the"
            " scans as samples.csv or samples.xlsx."
        )
    elif not columns:
        click.echo(
            f"{experiment.id} has no conditions yet. Put a sheet named samples.csv or samples.xlsx"
            " beside the scans (--write starts one), or give --pattern."
        )


@click.command()
@experiment_argument
@click.option("--by", metavar="COLUMN", help="Add a figure and tests for this grouping.")
@within_option
@click.option("--open", "show", is_flag=True, help="Open the report in the browser.")
@workers_option
@data_option
def report(
    name: str | None,
    by: str | None,
    within: tuple[str, ...],
    show: bool,
    workers: int | None,
    folder: DataFolder,
) -> None:
    """Write the experiment's report: one HTML file, and its figures as SVG."""
    from swarm_assets.compare.request import Request, save_request, saved_requests
    from swarm_assets.measuring.experiments import choose_experiment

    if within and not by:
        raise UserError("--within goes with --by.")
    experiment = choose_experiment(folder, name)
    if by:
        made = make_comparison(folder, [experiment], Request(by, within), workers)
        request = made.grouping.request
        if request.name not in saved_requests(experiment):
            save_request(folder, experiment.id, request, alone=False)
    else:
        refresh(folder, experiment, workers, report=False)
    path = conclude(folder, experiment)
    click.echo(f"Report:   {shown(path)}\nFigures:  {shown(path.parent / 'figures')}")
    if show:
        click.launch(path.as_uri())


@click.command()
@experiment_argument
@click.option(
    "--format",
    "formats",
    multiple=True,
    default=["csv", "xlsx"],
    show_default=True,
    type=click.Choice([*FORMATS, "all"], case_sensitive=False),
    help="May be given more than once. archive is the supplement for a paper.",
)
@click.option(
    "--output",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="Where to write.  [default: exports in the data folder]",
)
@workers_option
@data_option
def export(
    name: str | None,
    formats: tuple[str, ...],
    output: Path | None,
    workers: int | None,
    folder: DataFolder,
) -> None:
    """Write tables, masks, ImageJ ROI sets, or one archive for a paper's supplement."""
    from swarm_assets.measuring.experiments import choose_experiment, load_experiment
    from swarm_assets.report.export.experiment import export_experiment
    from swarm_assets.store.workers import Pool

    experiment = choose_experiment(folder, name)
    place = (output or folder.exports).resolve()
    require_outside_scans(folder, experiment, place)
    kinds = FORMATS if "all" in formats else dict.fromkeys(formats)
    refresh(folder, experiment, workers, report="archive" in kinds)
    experiment = load_experiment(folder, experiment.id)
    with Pool(workers) as pool:
        for kind in kinds:
            made = export_experiment(folder, experiment, kind, place, pool)
            click.echo(f"{kind + ':':10}{shown(made)}")


COMMANDS = [samples, report, export]
