"""`swarm compare`."""

from __future__ import annotations

import csv
import sys
from typing import TYPE_CHECKING, Any

import click

from swarm_assets.cli.conclusions import refresh
from swarm_assets.cli.options import data_option, workers_option
from swarm_assets.cli.summary import shown
from swarm_assets.errors import UserError
from swarm_assets.store.folder import DataFolder

if TYPE_CHECKING:
    from swarm_assets.compare.comparison import Comparison
    from swarm_assets.compare.request import Request
    from swarm_assets.compare.wording import TextTable
    from swarm_assets.measuring.experiments import Experiment


@click.command()
@click.argument("names", metavar="[EXPERIMENT]...", nargs=-1)
@click.option("--by", metavar="COLUMN", help="The condition whose values are compared.")
@click.option("--within", metavar="COLUMN", multiple=True, help="Keep these values apart.")
@click.option(
    "--measure",
    "measures",
    metavar="NAME",
    multiple=True,
    help="Such as coverage or ring_2_width.  [default: area and widest ring]",
)
@click.option(
    "--test",
    type=click.Choice(["welch", "student", "paired"], case_sensitive=False),
    default="welch",
    show_default=True,
)
@click.option(
    "--block",
    "--pair-by",
    metavar="COLUMN",
    multiple=True,
    help="Compare only within each value of this.  [default: a day or replicate column]",
)
@click.option("--no-block", is_flag=True, help="Pool the days or replicates.")
@click.option("--control", metavar="VALUE", help="Compare each group with this one only.")
@click.option(
    "--trend",
    type=click.Choice(["linear", "steps"], case_sensitive=False),
    default="linear",
    show_default=True,
    help="Slope on the dose, or on its rank (for a dilution series).",
)
@click.option("--at-hours", type=float, metavar="N", help="The time at which series are compared.")
@click.option("--only-ok", is_flag=True, help="Leave out plates that are flagged for review.")
@click.option("--allow-mixed-models", is_flag=True, help="Compare across segmentation models.")
@click.option("--csv", "as_csv", is_flag=True, help="Print the tests as CSV.")
@click.option("--clear", is_flag=True, help="Forget the experiment's saved comparisons first.")
@workers_option
@data_option
def compare(
    names: tuple[str, ...],
    no_block: bool,
    as_csv: bool,
    clear: bool,
    workers: int | None,
    folder: DataFolder,
    **options: Any,
) -> None:
    """Compare groups of plates: n, mean, SD, difference, interval, effect size and p.

    A comparison within one experiment is saved, and kept up to date in the report and in the
    comparisons table. Without --by, the saved ones are shown.
    """
    from swarm_assets.compare.comparison import compare_saved
    from swarm_assets.compare.request import Request, clear_requests
    from swarm_assets.compare.study import load_study
    from swarm_assets.measuring.experiments import choose_experiment
    from swarm_assets.report.page import report_path

    if no_block and options["block"]:
        raise UserError("Give --block or --no-block, not both.")
    chosen = {e.id: e for e in (choose_experiment(folder, name) for name in names or [None])}
    first, *others = chosen.values()
    if others and (clear or not options["by"]):
        raise UserError("With several experiments, give --by COLUMN; nothing is saved or cleared.")
    if options["by"]:
        options["block"] = () if no_block else options["block"] or None
        request = Request(**options)
        made = [make_comparison(folder, [first, *others], request, workers, clear=clear)]
    else:
        first = clear_requests(folder, first.id) if clear else first
        refresh(folder, first, workers)
        study = load_study(folder, [first.id])
        made, faults = compare_saved(study, first)
        if faults or not (made or clear):
            columns = ", ".join(study.columns) or "none yet (see `swarm samples`)"
            raise UserError("\n".join(faults) or f"Give --by COLUMN. The columns are: {columns}.")
    if as_csv:
        _print_csv(made, " + ".join(chosen))
        return
    for comparison in made:
        _print(comparison)
    if not others:
        click.echo(f"Report: {shown(report_path(folder, first.id))}")


def make_comparison(
    folder: DataFolder,
    experiments: list[Experiment],
    request: Request,
    workers: int | None,
    *,
    clear: bool = False,
    keep_saved: bool = False,
) -> Comparison:
    """One that works, within one experiment, is saved: with `keep_saved`, only if it is new."""
    from swarm_assets.compare import comparison
    from swarm_assets.compare.request import save_request, saved_requests
    from swarm_assets.compare.study import load_study
    from swarm_assets.defs.running import run_job

    for experiment in experiments:
        refresh(folder, experiment, workers)
    made = comparison.compare(load_study(folder, [each.id for each in experiments]), request)
    request = made.grouping.request
    if len(experiments) == 1 and not (keep_saved and request.name in saved_requests(experiment)):
        save_request(folder, experiment.id, request, alone=clear)
        run_job(
            folder, "measure", partition=experiment.id, only=["comparisons", "experiment_report"]
        )
    return made


def _print(comparison: Comparison) -> None:
    from swarm_assets.compare.wording import contrast_table, summary_table
    from swarm_assets.measuring.samples import list_by_kind

    for measure, contrasts in comparison.contrasts.items():
        click.secho(f"{measure.label}, {comparison.grouping.request.name}", bold=True)
        _print_table(summary_table(comparison, measure))
        if contrasts:
            _print_table(contrast_table(comparison, measure))
    for line in comparison.notes:
        click.secho(line, fg="yellow")
    for line in list_by_kind(comparison.left_out):
        click.echo(f"Left out. {line}")


def _print_table(table: TextTable) -> None:
    rows = [table.header, *table.rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (
            cell.ljust(width) if at < table.labels else cell.rjust(width)
            for at, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        click.echo("  " + "  ".join(cells))
    click.echo("".join(f"  {note}\n" for note in table.notes))


def _print_csv(made: list[Comparison], experiment: str) -> None:
    from swarm_assets.compare.table import COMPARISONS, comparison_rows
    from swarm_assets.sheets.cells import as_text_cell

    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(column.name for column in COMPARISONS.columns)
    for row in (row for comparison in made for row in comparison_rows(comparison, experiment)):
        writer.writerow(as_text_cell(c) if isinstance(c, str) else c for c in row.values())


COMMANDS = [compare]
