"""`swarm compare`."""

from __future__ import annotations

from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from swarm_assets.cli import conclusions
from swarm_assets.cli.options import data_option, workers_option
from swarm_assets.cli.summary import shown
from swarm_assets.errors import UserError
from swarm_assets.store.files import write_atomically
from swarm_assets.store.folder import DataFolder

if TYPE_CHECKING:
    from swarm_assets.compare.comparison import Comparison
    from swarm_assets.compare.wording import TextTable

_FILES = (".svg", ".pdf", ".png", ".xlsx", ".csv")


@click.command()
@click.argument("names", metavar="[EXPERIMENT]...", nargs=-1)
@click.option("--by", metavar="COLUMN", help="The condition whose values are compared.")
@conclusions.within_option
@click.option(
    "--measure",
    "measures",
    metavar="NAME",
    multiple=True,
    help="Such as coverage or ring_2_width. Repeatable.  [default: area, widest ring, kinetics]",
)
@click.option(
    "--unit",
    type=click.Choice(["repeat", "plate"], case_sensitive=False),
    default="repeat",
    show_default=True,
    help="What counts as n. A test on plates describes only the days that were run.",
)
@click.option(
    "--test",
    type=click.Choice(["welch", "student", "paired"], case_sensitive=False),
    default="welch",
    show_default=True,
    help="The form for values that are not paired. paired refuses them.",
)
@click.option(
    "--block",
    "--pair-by",
    metavar="COLUMN",
    multiple=True,
    help="The column that names the repeats.  [default: a day or culture column]",
)
@click.option(
    "--no-block", is_flag=True, help="Count plates as n, and pool the days or replicates."
)
@click.option("--control", metavar="VALUE", help="Compare each group with this one only.")
@click.option("--percent-of-control", is_flag=True, help="As % of the control in the same repeat.")
@click.option(
    "--trend",
    type=click.Choice(["linear", "steps"], case_sensitive=False),
    default="linear",
    show_default=True,
    help="Slope on the dose, or on its rank (for a dilution series).",
)
@click.option("--at-hours", type=float, metavar="N", help="The time at which series are compared.")
@click.option("--with-doubtful", is_flag=True, help="Use flagged plates that nobody has accepted.")
@click.option("--only-ok", is_flag=True, hidden=True, expose_value=False)
@click.option("--allow-mixed-models", is_flag=True, help="Compare across segmentation models.")
@click.option("--csv", "print_csv", is_flag=True, help="Print the tests as CSV.")
@click.option(
    "--output",
    "outputs",
    metavar="FILE",
    multiple=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write the figure (.svg, .pdf, .png), a workbook (.xlsx) or every value (.csv).",
)
@click.option("--clear", is_flag=True, help="Forget the experiment's saved comparisons first.")
@workers_option
@data_option
def compare(
    names: tuple[str, ...],
    no_block: bool,
    print_csv: bool,
    outputs: tuple[Path, ...],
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
    from swarm_assets.compare.request import Request, clear_requests, save_request
    from swarm_assets.compare.study import load_study
    from swarm_assets.measuring.experiments import choose_experiment
    from swarm_assets.report.export.comparison import as_csv, tests_table

    if no_block and options["block"]:
        raise UserError("Give --block or --no-block, not both.")
    chosen = {e.id: e for e in (choose_experiment(folder, name) for name in names or [None])}
    first, *others = chosen.values()
    if others and (clear or not options["by"]):
        raise UserError("With several experiments, give --by COLUMN; nothing is saved or cleared.")
    if outputs and not (options["by"] and all(p.suffix.lower() in _FILES for p in outputs)):
        raise UserError(f"--output goes with --by, and its name ends in {', '.join(_FILES)}.")
    for path, experiment in product(outputs, chosen.values()):
        conclusions.require_outside_scans(folder, experiment, path.resolve())
    if options["by"]:
        options["block"] = () if no_block else options["block"] or None
        made = [conclusions.make_comparison(folder, [first, *others], Request(**options), workers)]
        if not others:
            save_request(folder, first.id, made[0].grouping.request, alone=clear)
    else:
        first = clear_requests(folder, first.id) if clear else first
        conclusions.refresh(folder, first, workers, report=False)
        study = load_study(folder, [first.id])
        made, faults = compare_saved(study, first)
        if faults or not (made or clear):
            columns = ", ".join(study.columns) or "none yet (see `swarm samples`)"
            raise UserError("\n".join(faults) or f"Give --by COLUMN. The columns are: {columns}.")
    if print_csv:
        # As bytes, since data is never spelled out for the console's sake.
        click.echo(as_csv(tests_table(made, " + ".join(chosen))).encode(), nl=False)
    for comparison in [] if print_csv else made:
        _print(comparison)
    for path in outputs:
        _write(folder, made[0], path)
    if not others:
        click.echo(f"Report: {shown(conclusions.conclude(folder, first))}", err=print_csv)


def _write(folder: DataFolder, comparison: Comparison, path: Path) -> None:
    from swarm_assets.report.export.comparison import comparison_file
    from swarm_assets.report.figures.groups import group_figure

    kind = path.suffix.lower()[1:]
    if kind in ("xlsx", "csv"):
        content = comparison_file(comparison, kind)
    else:
        content = group_figure(comparison, folder).render(kind)
    write_atomically(path, content)
    click.echo(f"Wrote {path}", err=True)


def _print(comparison: Comparison) -> None:
    from swarm_assets.compare.wording import left_out_lines, measure_tables

    for measure in comparison.samples:
        for at, table in enumerate(measure_tables(comparison, measure)):
            click.secho("  " * bool(at) + table.title, bold=not at)
            _print_table(table)
    for line in comparison.notes:
        click.secho(line, fg="yellow")
    for line in left_out_lines(comparison):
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


COMMANDS = [compare]
