"""Sorting dishes into the groups of a comparison, one frame each, and naming those left out."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from swarm_assets.arrays import FloatArray
from swarm_assets.compare.measures import Measure, find_measure
from swarm_assets.compare.request import Request
from swarm_assets.compare.study import Dish, Row, Study, frame_at
from swarm_assets.errors import UserError
from swarm_assets.sheets.cells import natural_order
from swarm_assets.sheets.conditions import Condition, Value
from swarm_assets.sheets.timeline import time_column

# Names of columns that mark independent repeats of an experiment, best first.
_BLOCK_NAMES = [
    re.compile(rf"({names})(_(id|label|no|nr|number))?")
    for names in (
        r"bio(logical)?_?rep(licate)?",
        r"(\w+_)?(day|date)|date_\w+",
        r"block|batch|run|experiment|culture",
        r"rep|replicate|pair",
    )
]
_NOT_CONDITIONS = re.compile(
    r"(\w+_)?(plate|dish|series|notes?|comments?|remarks?|id|label|sample|rep|replicate|n)"
    r"(_(no|nr|number))?"
)
_CONTROLS = re.compile(r"wt|wild.?type|control|ctrl|untreated|vehicle|none|parent(al)?", re.I)
ALL_PLATES = Condition("", "")
MAX_DEFAULT_LEVELS = 12


class Point(NamedTuple):
    """A dish in the one frame that counts. `block` has its value in each blocking column."""

    dish: Dish
    plate: Row
    block: tuple[Value, ...]

    def value(self, measure: Measure) -> float | None:
        return self.plate.get(measure.name, self.dish.kinetics.get(measure.name))

    def is_bound(self, measure: Measure) -> bool:
        return measure.bounded and bool(self.plate["reached_rim"])


@dataclass(frozen=True, eq=False)
class Group:
    """The dishes at one `level` of the compared column, in one `stratum` of the `within` ones."""

    stratum: tuple[Value, ...]
    level: Value
    points: list[Point]

    def sample(self, measure: Measure) -> "Sample":
        points = [point for point in self.points if point.value(measure) is not None]
        return Sample(self.stratum, self.level, points, measure)


@dataclass(frozen=True, eq=False)
class Sample(Group):
    """Those of a group's dishes that have a value for `measure`."""

    measure: Measure

    @cached_property
    def values(self) -> FloatArray:
        return np.array([point.value(self.measure) for point in self.points], dtype=float)

    @property
    def n(self) -> int:
        return len(self.points)

    @property
    def biological_n(self) -> int | None:
        return len({point.block[0] for point in self.points if point.block}) or None

    @property
    def mean(self) -> float | None:
        return float(self.values.mean()) if self.n else None

    @property
    def sd(self) -> float | None:
        return float(self.values.std(ddof=1)) if self.n > 1 else None

    @cached_property
    def lower_bounds(self) -> int:
        return sum(point.is_bound(self.measure) for point in self.points)


@dataclass(frozen=True, eq=False)
class Grouping:
    """`left_out` pairs a reason with a plate's name. `request` has the columns' own names."""

    request: Request
    by: Condition
    within: tuple[Condition, ...]
    blocks: tuple[Condition, ...]
    measures: tuple[Measure, ...]
    hours: float | None
    groups: list[Group]
    left_out: list[tuple[str, str]]

    @cached_property
    def points(self) -> list[Point]:
        return [point for group in self.groups for point in group.points]

    @property
    def block_words(self) -> str:
        return " and ".join(column.words for column in self.blocks)

    def show_stratum(self, stratum: tuple[Value, ...]) -> str:
        return ", ".join(show_level(*pair) for pair in zip(self.within, stratum, strict=True))

    def show_block(self, block: tuple[Value, ...]) -> str:
        return ", ".join(c.show(value) for c, value in zip(self.blocks, block, strict=True))

    def lacking(self, measure: Measure) -> list[tuple[str, str]]:
        """The further plates that are left out for this measure alone."""
        return [
            (f"{measure.words}: {_why_no_value(point, measure)}", point.dish.name)
            for point in self.points
            if point.value(measure) is None
        ]


def level_order(value: Value) -> tuple[object, ...]:
    """A control comes first, so that a difference reads as mutant less wild type."""
    return (not _CONTROLS.fullmatch(str(value)), *natural_order(value))


def show_level(column: Condition, value: Value) -> str:
    """A value that makes sense without its heading: "10 mM", "wild type", but "dose 10"."""
    bare = not column.unit and (column.numeric or str(value).isdigit())
    return f"{column.words} {column.show(value)}" if bare else column.show(value)


def conditions_of_interest(study: Study) -> list[Condition]:
    """The columns that vary and look like a treatment, not like a label, a repeat or a clock."""
    return [
        column
        for name, column in study.columns.items()
        if not any(names.fullmatch(name) for names in (*_BLOCK_NAMES, _NOT_CONDITIONS))
        and name != _series_clock(study)
        and 1 < len(study.levels(name)) <= min(MAX_DEFAULT_LEVELS, max(2, len(study.dishes) - 1))
    ]


def default_request(study: Study) -> Request:
    """The grouping to draw when none has been asked for: a dose if there is one."""
    columns = sorted(conditions_of_interest(study), key=lambda column: not column.numeric)
    names = [column.name for column in columns]
    return Request(names[0] if names else ALL_PLATES.name, tuple(names[1:3][::-1]))


def group_dishes(study: Study, request: Request) -> Grouping:
    by = study.column(request.by) if request.by else ALL_PLATES
    within = tuple(dict.fromkeys(map(study.column, request.within)))
    blocks = _blocks(study, request, {by, *within})
    if by in within or {by, *within} & set(blocks):
        raise UserError("A column can serve only one of --by, --within and --block.")
    if (clock := _series_clock(study)) in [column.name for column in (by, *within, *blocks)]:
        raise UserError(
            f"Frames of one dish are not independent plates, so they cannot be grouped by {clock}."
            " Choose one time with --at-hours, or compare the lag, speed or period."
        )
    hours = study.usual_end_hours() if request.at_hours is None else request.at_hours
    needed = [column for column in (by, *within, *blocks) if column is not ALL_PLATES]
    points = defaultdict(list)
    left_out = [("File rejected", file) for file, _ in study.rejected]
    for dish in study.dishes:
        plate = frame_at(dish, hours)
        if plate is None:
            left_out.append((f"No frame at {hours:g} h", dish.name))
        elif reason := _why_left_out(dish, plate, needed, request):
            left_out.append((reason, dish.name))
        else:
            stratum, block = (tuple(dish.conditions[c.name] for c in cs) for cs in (within, blocks))
            points[*stratum, dish.conditions.get(by.name, "all")].append(Point(dish, plate, block))
    keys = sorted(points, key=lambda key: [level_order(value) for value in key])
    return Grouping(
        replace(request, by=by.name, within=tuple(column.name for column in within)),
        by,
        within,
        blocks,
        _measures(study, request),
        hours,
        [Group(key[:-1], key[-1], points[key]) for key in keys],
        left_out,
    )


def _series_clock(study: Study) -> str | None:
    if not any(dish.is_series for dish in study.dishes):
        return None
    return time_column({name: column.label for name, column in study.columns.items()})


def _blocks(study: Study, request: Request, taken: set[Condition]) -> tuple[Condition, ...]:
    if request.block is not None:
        return tuple(dict.fromkeys(map(study.column, request.block)))
    candidates = [
        column
        for names in _BLOCK_NAMES
        for column in study.columns.values()
        if names.fullmatch(column.name) and column not in taken
    ]
    if request.test == "paired":
        candidates.sort(key=lambda column: not column.name.startswith("pair"))
    # A column with one value blocks nothing, but still shows that the biological n is 1.
    return tuple(sorted(candidates, key=lambda column: len(study.levels(column.name)) < 2)[:1])


def _measures(study: Study, request: Request) -> tuple[Measure, ...]:
    names = ["colony_area" if study.length_unit == "cm" else "coverage", "max_ring_width"]
    fits = [dish.kinetics for dish in study.dishes]
    for name, column in (("lag", "lag_h"), ("speed", "speed_px_per_h"), ("period", "period_h")):
        if any(fit.get(column) is not None for fit in fits):
            names.append(name)
    found = (find_measure(name, study.length_unit) for name in request.measures or names)
    return tuple(dict.fromkeys(found))


def _why_left_out(dish: Dish, plate: Row, needed: list[Condition], request: Request) -> str:
    if plate["excluded"] is not None:
        return f"Excluded: {plate['excluded']}"
    if plate["status"] == "failed":
        return "Could not be measured"
    if request.only_ok and plate["status"] != "ok":
        return "Flagged for review"
    return next((f"No {c.words} given" for c in needed if c.name not in dish.conditions), "")


def _why_no_value(point: Point, measure: Measure) -> str:
    if "cm" in measure.unit and point.plate["px_per_cm"] is None:
        return "no scale"
    return "no complete ring" if "ring" in measure.name else "could not be told"
