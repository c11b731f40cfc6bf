"""Sorting dishes or colonies into a comparison's groups, one frame each, and naming the rest."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property

import polars as pl

from swarm_assets.arrays import FloatArray
from swarm_assets.compare import design
from swarm_assets.compare.measures import Measure, default_measures, find_measure
from swarm_assets.compare.request import Request
from swarm_assets.compare.study import DOUBTFUL, Study, frames_at, given
from swarm_assets.errors import UserError
from swarm_assets.sheets import cells
from swarm_assets.sheets.conditions import Condition, Value
from swarm_assets.sheets.units import conversion

_CONTROLS = re.compile(r"wt|wild.?type|control|ctrl|untreated|vehicle|none|parent(al)?", re.I)
ALL_PLATES = Condition("", "")


@dataclass(frozen=True, eq=False)
class Group:
    """One `level` of the compared column, in one `stratum` of the `within` ones.

    `held_back` names its flagged plates that are left out.
    """

    stratum: tuple[Value, ...]
    level: Value
    held_back: list[str]


@dataclass(frozen=True, eq=False)
class Sample(Group):
    """Those of a group's rows of `Grouping.values` that have a value."""

    points: pl.DataFrame

    @cached_property
    def values(self) -> FloatArray:
        return self.points["value"].to_numpy()

    @cached_property
    def repeat_means(self) -> dict[int, float]:
        return dict(self.points.group_by("repeat").agg(pl.mean("value")).sort("repeat").rows())

    @property
    def n(self) -> int:
        return self.points.height

    @cached_property
    def lower_bounds(self) -> int:
        return int(self.points["bound"].sum())


@dataclass(frozen=True, eq=False)
class Grouping:
    """`points` has a row of the study for each dish or colony that counts.

    They gain the numbers of their `group`, their `repeat` (whose names are `repeats`) and their
    `pair`. `pair_words` says what the pairs are, if there are any: the dish, for colonies.
    `request` has the columns' own names. `left_out` pairs a reason with a plate's name.
    """

    request: Request
    by: Condition
    within: tuple[Condition, ...]
    blocks: tuple[Condition, ...]
    pair_words: str
    by_colony: bool
    control: Value | None
    measures: tuple[Measure, ...]
    hours: float | None
    groups: list[Group]
    repeats: list[str]
    points: pl.DataFrame
    left_out: list[tuple[str, str]]

    @property
    def block_words(self) -> str:
        return " and ".join(column.words for column in self.blocks)

    @property
    def subject(self) -> str:
        return "colony" if self.by_colony else "plate"

    @property
    def subjects(self) -> str:
        return "colonies" if self.by_colony else "plates"

    @property
    def limit(self) -> str:
        """What cuts a colony's growth short."""
        return "the rim or a neighbour" if self.by_colony else "the rim"

    @property
    def by_repeats(self) -> bool:
        return self.request.unit == "repeat" and len(self.repeats) > 1

    @property
    def holds_back(self) -> bool:
        """Whether --with-doubtful would add anything."""
        kinetic = any(m.kinetic for m in self.measures) and self.points["doubtful_series"].any()
        return any(g.held_back for g in self.groups) or (kinetic and not self.request.with_doubtful)

    def show_stratum(self, stratum: tuple[Value, ...]) -> str:
        return ", ".join(show_level(*pair) for pair in zip(self.within, stratum, strict=True))

    def show_group(self, group: Group) -> str:
        level = show_level(self.by, group.level)
        return ", ".join(filter(None, [self.show_stratum(group.stratum), level]))

    def values(self, measure: Measure) -> pl.DataFrame:
        """Each point's `measured` number and the `value` compared, or why it is `lacking` one."""
        present = measure.name in self.points.columns
        value = measured = (pl.col(measure.name) if present else pl.lit(None)).cast(float)
        reasons = {
            "no scale": pl.col("px_per_cm").is_null() & ("cm" in measure.unit),
            "no rim in the picture": (pl.col("vessel") == "none") & (measure.name == "coverage"),
            "several colonies, which need a colony column in the sheet": pl.col("several"),
            "no complete ring" if "ring_" in measure.name else "not known": pl.lit(True),
        }
        reasons = {why: measured.is_null() & holds for why, holds in reasons.items()}
        if measure.kinetic and not self.request.with_doubtful:
            value = measured = pl.when(~pl.col("doubtful_series")).then(measured)
            reasons["rests on flagged frames that nobody has accepted"] = measured.is_null()
        if measure.relative:
            is_control = pl.col(given(self.by.name)).eq_missing(self.control)
            apart = ["repeat", *(given(column.name) for column in self.within)]
            base = measured.filter(is_control).mean().over(apart)
            value = pl.when(base > 0).then(100 * measured / base)
            reasons["no control with a value above 0 in its repeat"] = value.is_null()
        return self.points.select(
            *("name", "plate_id", "colony", "group", "repeat", "pair"),
            measured=measured,
            value=value,
            bound=pl.col("cut_short") & measure.bounded,
            full=pl.col("coverage").fill_null(0) >= 0.95,
            lacking=_first_reason(reasons),
        )

    def samples(self, measure: Measure) -> list[Sample]:
        known = self.values(measure).drop_nulls("value")
        parts = defaultdict(known.clear, known.partition_by("group", as_dict=True))
        return [Sample(**vars(group), points=parts[at,]) for at, group in enumerate(self.groups)]

    def lacking(self, measure: Measure) -> list[tuple[str, str]]:
        """The further plates that are left out for this measure alone."""
        rows = self.values(measure).select("lacking", "name").drop_nulls().rows()
        return [(f"{measure.words}: {why}", name) for why, name in rows]


def level_order(value: Value) -> tuple[object, ...]:
    """A control comes first, so that a difference reads as mutant less wild type."""
    return (not _CONTROLS.fullmatch(str(value)), *cells.natural_order(value), str(value))


def show_level(column: Condition, value: Value) -> str:
    """A value that makes sense without its heading: "10 mM", "wild type", but "dose 10"."""
    bare = not column.unit and (column.numeric or str(value).isdigit())
    return f"{column.words} {column.show(value)}" if bare else column.show(value)


def default_request(study: Study) -> Request:
    """The grouping to draw when none has been asked for: a dose if there is one."""
    columns = sorted(design.conditions_of_interest(study), key=lambda column: not column.numeric)
    names = [column.name for column in columns]
    return Request(by=names[0] if names else ALL_PLATES.name, within=tuple(names[1:3][::-1]))


def group_study(study: Study, request: Request) -> Grouping:
    by = study.column(request.by) if request.by else ALL_PLATES
    within = tuple(dict.fromkeys(map(study.column, request.within)))
    blocks = design.repeat_columns(study, request, {by, *within})
    pair = None if study.by_colony else design.pair_column(study, request, {by, *within, *blocks})
    needed = [column for column in (by, *within, *blocks, pair) if column and column.name]
    if len(set(needed)) < len(needed):
        raise UserError("A column can serve only one of --by, --within and --block.")
    if (clock := design.series_clock(study)) in [column.name for column in needed]:
        raise UserError(
            f"Frames of one dish are not independent plates, so they cannot be grouped by {clock}."
            " Choose one time with --at-hours, or compare the lag, speed or period."
        )
    hours = study.usual_end_hours() if request.at_hours is None else request.at_hours
    reasons = {f"No frame at {hours or 0:g} h": ~pl.col("on_time")}
    reasons["Could not be measured"] = pl.col("status") == "failed"
    reasons |= {f"No {c.words} given": pl.col(given(c.name)).is_null() for c in needed}
    rows = frames_at(study.subjects, hours).with_columns(
        pl.lit("all").alias(given(ALL_PLATES.name)),
        left_out=pl.coalesce("Excluded: " + pl.col("excluded"), _first_reason(reasons)),
    )
    left_out = study.passed_over + rows.select("left_out", "name").drop_nulls().rows()

    rows, keys = _numbered(rows.filter(pl.col("left_out").is_null()), (*within, by), "group")
    is_held = DOUBTFUL & (not request.with_doubtful)
    held: dict[int, list[str]] = defaultdict(list)
    held |= rows.filter(is_held).group_by("group").agg("name").rows()
    rows, repeats = _numbered(rows.filter(~is_held), blocks, "repeat")
    pairs = pl.col(given(pair.name) if pair else "dish").rank("dense")
    measures = [find_measure(name, study.length_unit) for name in request.measures]
    return Grouping(
        replace(request, by=by.name, within=tuple(column.name for column in within)),
        by,
        within,
        blocks,
        "dish" if study.by_colony else pair.words if pair else "",
        study.by_colony,
        _control(by, [key[-1] for key in keys], request),
        tuple(
            replace(measure, relative=request.percent_of_control)
            for measure in dict.fromkeys(measures or default_measures(study))
        ),
        hours,
        [Group(key[:-1], key[-1], held[at]) for at, key in enumerate(keys)],
        [", ".join(map(show_level, blocks, key)) for key in repeats],
        rows.with_columns(pair=pairs),
        left_out,
    )


def _first_reason(reasons: dict[str, pl.Expr]) -> pl.Expr:
    return pl.coalesce(pl.when(holds).then(pl.lit(why)) for why, holds in reasons.items())


def _numbered(
    rows: pl.DataFrame, columns: tuple[Condition, ...], number: str
) -> tuple[pl.DataFrame, list[tuple[Value, ...]]]:
    """The values that these conditions take, in order, and the rows with their place in it."""
    if not columns:
        return rows.with_columns(pl.lit(0).alias(number)), [()]
    chosen = rows.select(given(column.name) for column in columns)
    keys = sorted(chosen.unique().rows(), key=lambda key: [level_order(value) for value in key])
    places = pl.DataFrame(keys, chosen.schema, orient="row").with_row_index(number)
    return rows.join(places, chosen.columns, maintain_order="left"), keys


def _control(by: Condition, levels: list[Value], request: Request) -> Value | None:
    levels, typed = sorted(set(levels), key=level_order), request.control
    if not levels or (typed is None and not request.percent_of_control):
        return None
    known = ", ".join(map(by.show, levels))
    if typed is None:
        if by.numeric or _CONTROLS.fullmatch(str(levels[0])):
            return levels[0]
        raise UserError(f"Say which {by.words} is the control, with --control: {known}.")
    if by.numeric and (quantity := cells.split_quantity(typed)):
        factor = conversion(quantity[1], by.unit) if quantity[1] and by.unit else 1
        number = cells.read_number(typed, {"."} if "." in typed else {","})
        typed = by.show(number * factor) if factor else typed
    same = cells.unify_spellings([typed, *map(by.show, levels)])
    for level in sorted(levels, key=lambda level: by.show(level) != typed):
        if same[by.show(level)] == same[typed]:
            return level
    raise UserError(f"No plate has the {by.words} “{typed}”. There are: {known}.")
