"""What `swarm measure` prints when it ends."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click

from swarm_assets.errors import UserError
from swarm_assets.store.folder import DataFolder

_FAULTS_LISTED = 20
_SCALES = {
    "dish_mm": "the stated dish size",
    "dpi": "the stated dpi",
    "px_per_mm": "the stated pixels a millimetre",
    "ruler": "a ruler drawn in review",
    "file_tag": "the files' tag",
}


def print_summary(folder: DataFolder, experiment: str, *, computed: int, notes: list[str]) -> None:
    """Raises if no plate at all was measured."""
    from swarm_assets.compare.table import changed_p_values
    from swarm_assets.report.page import report_path
    from swarm_assets.store.database import select

    columns = (
        "file, frame, position, series, hours, status, flags, excluded, scale_source, model,"
        " vessel, if(vessel = 'none', NULL, 20 * dish_outer_radius_px / px_per_cm) AS dish_mm"
    )
    plates = select(folder, "plates", columns, experiment=experiment)
    measured = [plate for plate in plates if plate["status"] != "failed"]
    rejected = select(folder, "rejected_files", experiment=experiment)
    faults = sorted(f"{row['file']}: {row['reason']}" for row in rejected) + sorted(
        f"{p['file']}, dish {p['position']}: {p['flags']}"
        for p in plates
        if p["status"] == "failed"
    )
    if measured:
        click.secho(f"{experiment}: {_count(len(measured), 'plate')} measured", bold=True, nl=False)
        click.echo(f" with {measured[0]['model']} ({computed} computed now).")
        notes = [*notes, *changed_p_values(folder, experiment)]
        for line in (*_remarks(measured), *(line for note in notes for line in note.splitlines())):
            click.echo(f"  {line}")
    if faults:
        click.secho(f"Not measured ({len(faults)}):", fg="red")
        for fault in faults[:_FAULTS_LISTED]:
            click.echo(f"  {fault}")
        if len(faults) > _FAULTS_LISTED:
            click.echo("  The rest are in rejected_files, or in plates with status 'failed'.")
    if not measured:
        raise UserError(f"No plate of {experiment} could be measured.")
    places = {
        "Tables": folder.database,
        "Overlays": folder.reports / experiment / "overlays",
        "Report": report_path(folder, experiment),
    }
    for label, path in places.items():
        if path.exists():
            click.echo(f"{label + ':':10}{shown(path)}")


def shown(path: Path) -> str:
    """As short as it can be typed from here."""
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def _remarks(plates: list[dict[str, Any]]) -> Iterable[str]:
    sources = Counter(plate["scale_source"] for plate in plates)
    if unscaled := sources.pop(None, 0):
        rimless = any(plate["vessel"] == "none" and not plate["scale_source"] for plate in plates)
        yield f"No scale for {_count(unscaled, 'plate')}, so their cm columns are empty. " + (
            "Where no rim shows, add --px-per-mm N, or draw along a ruler in `swarm review`."
            if rimless
            else "Run this again with --dish-mm N, the dish's outer diameter by ruler."
        )
    if sources:
        # A resolution that is wrong, as for pictures shrunk since scanning, shows in this size.
        sizes_mm = sorted(round(plate["dish_mm"]) for plate in plates if plate["dish_mm"])
        span = " to ".join(map(str, sorted({*sizes_mm[:1], *sizes_mm[-1:]})))
        stated = " and ".join(_SCALES[source] for source in sources)
        yield f"Scale from {stated}" + (f": the dishes are {span} mm across." if span else ".")
    if stacks := sorted({p["file"] for p in plates if p["frame"] and not p["series"]}):
        yield (
            f"The pages of {', '.join(stacks[:_FAULTS_LISTED])} show different dishes, so each is a"
            " plate of its own. If they are a series, add --earliest-first or --latest-first."
        )
    if any(plate["series"] and plate["hours"] is None for plate in plates):
        yield "A series has no times, so no speed or lag. Add --interval-hours N, or a sheet."
    if excluded := sum(plate["excluded"] is not None for plate in plates):
        yield f"{_count(excluded, 'plate')} excluded in review."
    doubtful = [p["flags"] for p in plates if p["status"] == "review" and p["excluded"] is None]
    if doubtful:
        reasons = Counter(flag for flags in doubtful for flag in flags.split("; "))
        commonest = "; ".join(f"{flag} ({count})" for flag, count in reasons.most_common(3))
        yield f"{_count(len(doubtful), 'plate')} to check with `swarm review`: {commonest}."


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
