"""Which scans are frames of one series, and when each was taken."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import pairwise

from swarm_assets.errors import UserError
from swarm_assets.sheets import cells
from swarm_assets.sheets.entries import Entries, Entry
from swarm_assets.sheets.headings import TIME_UNITS, column_name, time_column
from swarm_assets.sheets.units import conversion, split_heading


@dataclass(frozen=True)
class Timeline:
    """`series` gives the files of each series of separate scans, earliest first."""

    series: dict[str, tuple[str, ...]] = field(default_factory=dict)
    _hours: dict[tuple[str, int | None], float] = field(default_factory=dict)

    def hours(self, file: str, frame: int = 0, *, frames: int = 1) -> float | None:
        """The stated time of a frame. One time for a whole film dates none of its frames."""
        whole_file = self._hours.get((file, None)) if frames == 1 else None
        return self._hours.get((file, frame), whole_file)


def timeline_of(found: Entries) -> Timeline:
    """Scans are a series if they share a `series` cell, or if a pattern has a time or `{frame}`
    and their names differ in nothing else. Other numbered files are replicates.
    """
    column = time_column(found.headings)
    members = _series_members(found, column)
    try:
        hours = _hours(found, column, members) if column else {}
    except UserError:
        # Where nothing is followed over time, "overnight" is a condition like any other.
        if members or any(entry.frame is not None for entry in found.entries):
            raise
        hours = {}
    frames = {
        entry.file: entry.cells.get("frame", entry.frame)
        for entry in found.entries
        if entry.frame is not None or "frame" in entry.cells
    }
    by_file = {file: time for (file, _), time in hours.items()}
    series = {}
    for name, scans in members.items():
        if len(scans) < 2:
            continue
        # In a series of separate scans, a frame number orders the files; it names no page.
        hours |= {(file, None): by_file[file] for file in scans if file in by_file}
        series[name] = _in_order(name, scans, hours, frames)
    return Timeline(series, hours)


def _series_members(found: Entries, column: str | None) -> dict[str, set[str]]:
    named = {e.file: _named_series(found, e, column) for e in found.entries if not e.from_sheet}
    declared = [entry for entry in found.entries if entry.from_sheet and "series" in entry.cells]
    same = cells.unify_spellings([*named.values(), *(entry.cells["series"] for entry in declared)])
    series_of: dict[str, str] = {}
    for entry in declared:
        name = same[entry.cells["series"]]
        if series_of.setdefault(entry.file, name) != name:
            raise UserError(
                f"{entry.source}: {entry.file} is in two series. A series is a sequence of "
                "whole scans; its dishes are told apart by position."
            )
    members = defaultdict(set)
    for file, name in ({file: same[name] for file, name in named.items()} | series_of).items():
        if name:
            members[name].add(file)
    return members


def _named_series(found: Entries, entry: Entry, column: str | None) -> str:
    if "series" in entry.cells:
        # The day is left out because a series may run past midnight.
        varying = (column, "frame", "day", "date")
        return " ".join(text for name, text in entry.cells.items() if name not in varying)
    if found.pattern and (column in entry.cells or "frame" in entry.cells):
        return found.pattern.without(entry.file, (column, "frame")) or "series"
    return ""


def _hours(
    found: Entries, column: str, members: dict[str, set[str]]
) -> dict[tuple[str, int | None], float]:
    texts: dict[tuple[str, int | None], str] = {}
    stated: dict[tuple[str, int | None], str] = {}
    for entry in found.entries:
        if text := entry.cells.get(column):
            key = (entry.file, entry.frame)
            if entry.from_sheet and stated.setdefault(key, text) != text:
                raise found.error(column, text, f"{entry.file} was given another time above.")
            texts[key] = text
    try:
        dates = cells.read_dates(texts.values())
        if not dates:
            return {key: _duration_h(found, column, text) for key, text in texts.items()}
    except cells.AmbiguousCell as error:
        raise found.error(column, error.text, error) from error
    series_of = {file: name for name, scans in members.items() for file in scans}
    runs = defaultdict(list)
    for key in texts:
        runs[series_of.get(key[0], key[0])].append(key)
    hours: dict[tuple[str, int | None], float] = {}
    for keys in runs.values():
        start = min(dates[texts[key]] for key in keys)
        if len(keys) > 1:
            hours |= {key: (dates[texts[key]] - start).total_seconds() / 3600 for key in keys}
    return hours


def _duration_h(found: Entries, column: str, text: str) -> float:
    words, unit = split_heading(found.headings[column])
    unit = unit or TIME_UNITS[column_name(words)]
    clock = re.fullmatch(r"(\d+) ?[:h] ?(\d\d?)(?: ?m(?:in)?|:(\d\d))?", text, re.IGNORECASE)
    if clock and (unit == "h" or "h" in text.lower()):
        return int(clock[1]) + int(clock[2]) / 60 + int(clock[3] or 0) / 3600
    quantity = cells.split_quantity(text)
    unit = (quantity[1] or unit) if quantity else ""
    if unit and (factor := conversion("min" if unit == "m" else unit, "h")):
        return found.number(column, text) * factor
    raise found.error(
        column,
        text,
        f"cannot tell how long “{text}” is. Give a unit (90 min), call the column hours, or give "
        "every frame a date and time (2024-01-31 14:00).",
    )


def _in_order(
    name: str,
    scans: set[str],
    hours: dict[tuple[str, int | None], float],
    frames: dict[str, str | int | None],
) -> tuple[str, ...]:
    files = sorted(scans, key=cells.natural_order)
    untimed = [file for file in files if (file, None) not in hours]
    if len(untimed) == len(files):
        return tuple(sorted(files, key=lambda file: cells.natural_order(frames.get(file, ""))))
    if untimed:
        raise UserError(f"Series {name}: {untimed[0]} has no time, though others have. Add it.")
    files.sort(key=lambda file: hours[file, None])
    for earlier, later in pairwise(files):
        if hours[earlier, None] == hours[later, None]:
            raise UserError(
                f"Series {name}: {earlier} and {later} have the same time. If they show different "
                "dishes, give them different series."
            )
    return tuple(files)
