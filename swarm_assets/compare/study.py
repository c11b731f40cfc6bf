"""The published results of some experiments, as tables of plates and colonies with conditions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import polars as pl

from swarm_assets.errors import UserError
from swarm_assets.measuring import tables
from swarm_assets.measuring.samples import Samples, load_samples
from swarm_assets.plates.doubt import BOUNDARY_UNSURE
from swarm_assets.plates.quantities import LengthUnit
from swarm_assets.sheets.cells import natural_order, unify_spellings
from swarm_assets.sheets.conditions import Condition, Value
from swarm_assets.sheets.headings import TIME_UNITS, column_name, holds_dates
from swarm_assets.sheets.units import conversion
from swarm_assets.store.database import Table, connect, has_table, snapshot
from swarm_assets.store.folder import DataFolder

EXPERIMENT = Condition("experiment", "experiment")
DOUBTFUL = (pl.col("status") == "review") & ~pl.col("accepted")
# Kinetics are fitted to the outline, of which a doubt about rings says nothing.
_SPOILS_KINETICS = DOUBTFUL & pl.col("flags").ne_missing(BOUNDARY_UNSURE)
_OF_FRAME = ["plate_id", "colony"]


def given(name: str) -> str:
    """The column that holds a condition, apart from any measured column of the same name."""
    return f"given {name}"


@dataclass(frozen=True, eq=False)
class Study:
    """`plates` has a row for each dish in each frame, and `colonies` one for each colony too.

    Rows are in the order of their `name`, which is that of the `dish` or colony, and then of
    time. Beside the published columns they have the conditions (see `given`), the kinetics, and
    `ring_N_width_px` and `_cm` for complete rings. A dish that never has several colonies is its
    own colony 1. Growth is `cut_short` by the rim or a neighbour, and a `doubtful_series` has a
    frame flagged for more than its rings. `passed_over` pairs a reason with each file or dish that
    has no row.
    """

    experiments: tuple[str, ...]
    columns: dict[str, Condition]
    plates: pl.DataFrame
    colonies: pl.DataFrame
    by_colony: bool
    passed_over: list[tuple[str, str]]

    @property
    def subjects(self) -> pl.DataFrame:
        """What is compared: colonies where the sheet tells them apart, and otherwise dishes."""
        return self.colonies if self.by_colony else self.plates

    @cached_property
    def length_unit(self) -> LengthUnit:
        return "cm" if 2 * self.plates["px_per_cm"].count() >= self.plates.height else "px"

    def has(self, column: str) -> bool:
        return column in self.subjects.columns and self.subjects[column].count() > 0

    def column(self, name: str) -> Condition:
        """By its name in any letter case, with or without its unit."""
        by_words = {column_name(column.words): column for column in self.columns.values()}
        if found := (by_words | self.columns).get(column_name(name)):
            return found
        if not self.columns:
            raise UserError(
                f"{self.experiments[0]} has no conditions yet. Put a sheet named samples.csv or"
                " samples.xlsx beside the scans (`swarm samples --write` starts one), or read"
                " them from file names with `swarm samples --pattern`."
            )
        raise UserError(f"There is no column “{name}”. There are: {', '.join(self.columns)}.")

    def levels(self, name: str) -> list[Value]:
        return sorted(self.subjects[given(name)].drop_nulls().unique(), key=natural_order)

    def usual_end_hours(self) -> float | None:
        """The commonest time at which a series ends; of several, the earliest."""
        ends = self.plates.filter(pl.col("series").is_not_null()).group_by("name").last()["hours"]
        return min(ends.drop_nulls().mode(), default=None)


def frames_at(frames: pl.DataFrame, hours: float | None) -> pl.DataFrame:
    """Each name's frame nearest that time or, with no time, its last.

    It is `on_time` if within half a step of the time, and 5%.
    """
    if hours is None:
        return frames.filter(pl.col("name").is_last_distinct()).with_columns(on_time=True)
    gap = (pl.col("hours") - hours).abs().fill_null(float("inf"))
    slack = pl.min_horizontal(0.05 * hours, pl.col("hours").diff().median().over("name") / 2)
    timed = frames.with_columns(on_time=gap <= slack + 1e-6)
    return timed.filter(gap.rank("ordinal").over("name") == 1)


def read_table(
    folder: DataFolder, table: Table, experiment: str, plate_ids: Sequence[str] | None = None
) -> pl.DataFrame:
    """An experiment's rows, or only some plates'. All columns are there, even with no row."""
    found = [pl.DataFrame(schema=table.schema())]
    where: tuple[str, object] = ("experiment = ?", experiment)
    if plate_ids is not None:
        where = ("plate_id IN (SELECT unnest(?))", list(plate_ids))
    elif "experiment" not in found[0].columns:
        where = ("plate_id IN (SELECT plate_id FROM plates WHERE experiment = ?)", experiment)
    if folder.database.exists():
        with connect(folder) as session:
            if has_table(session, table.name):
                rows = session.sql(f"FROM {table.name} WHERE {where[0]}", params=where[1:])
                found.append(pl.DataFrame(rows.to_arrow_table()))
    return pl.concat(found, how="diagonal_relaxed")


def load_study(folder: DataFolder, experiments: Sequence[str]) -> Study:
    with snapshot(folder):
        studies = [
            assemble_study(
                name, partial(read_table, folder, experiment=name), load_samples(folder, name)
            )
            for name in experiments
        ]
    return studies[0] if len(studies) == 1 else _joined(studies)


def assemble_study(
    experiment: str, read: Callable[[Table], pl.DataFrame], samples: Samples
) -> Study:
    """`read` gives the experiment's rows of a table."""
    colonies = read(tables.COLONIES)
    plates = _named(read(tables.PLATES), colonies)
    plates = plates.join(read(tables.SCANS).select("file", "sha256"), "file", "left")
    widths = read(tables.RINGS).filter("complete").rename(lambda c: c.removeprefix("mean_width_"))
    widths = widths.unpivot(["px", "cm"], index=[*_OF_FRAME, "ring"]).with_columns(
        variable=pl.format("ring_{}_width_{}", "ring", "variable")
    )
    widths = widths.pivot("variable", index=_OF_FRAME, values="value")
    kinetics = read(tables.KINETICS).drop("experiment", "plate_id")
    conditions = [given(column.name) for column in samples.columns]
    # With its clock time, each scan's date would pass for a repeat of its own.
    days = [
        pl.col(given(column.name)).str.replace(r"^(\d{4}-\d\d-\d\d) [\d:]+$", "$1")
        for column in samples.columns
        if not column.numeric and holds_dates(column.name) and column.name not in TIME_UNITS
    ]

    def completed(rows: pl.DataFrame) -> pl.DataFrame:
        return (
            with_conditions(rows, samples)
            .with_columns(days)
            .join(widths, _OF_FRAME, "left")
            .join(kinetics, ["series", "position", "colony"], "left")
            .sort("order", "colony", "step")
            .pipe(_through_series, conditions)
            .with_columns(cut_short=pl.any_horizontal("^(reached_rim|touches_neighbour)$"))
            .with_columns(pl.col("cut_short").fill_null(False))
            .with_columns(
                doubtful_series=(_SPOILS_KINETICS & pl.col("excluded").is_null()).any().over("name")
            )
        )

    dishes, rejected = completed(plates), read(tables.REJECTED_FILES).sort("file")["file"]
    return Study(
        (experiment,),
        {column.name: column for column in samples.columns},
        dishes,
        completed(_each_colony(plates, colonies)) if plates["several"].any() else dishes,
        bool(samples.colonies),
        [("File not measured", file) for file in rejected],
    )


def with_conditions(rows: pl.DataFrame, samples: Samples) -> pl.DataFrame:
    """A row whose `colony` is null gets the conditions that hold for all of its dish."""
    found = [samples.of_colony(*key) for key in rows[_OF_FRAME].rows()]
    return rows.with_columns(
        pl.Series(
            given(c.name),
            [row.get(c.name) for row in found],
            pl.Float64 if c.numeric else pl.String,
        )
        for c in samples.columns
    )


def _through_series(rows: pl.DataFrame, conditions: list[str]) -> pl.DataFrame:
    """The first frame has the last word, as a series may run past midnight.

    But a frame that tells colonies apart overrules an earlier one, in which only one had shown.
    """
    differs = (pl.col(conditions).n_unique().over("plate_id") > 1).name.prefix("differs ")
    firsts = (
        pl.col(name).filter(apart | ~apart.any()).drop_nulls().first().over("name")
        for name, apart in ((name, pl.col(f"differs {name}")) for name in conditions)
    )
    return rows.with_columns(differs).with_columns(firsts).select(rows.columns)


def _named(plates: pl.DataFrame, colonies: pl.DataFrame) -> pl.DataFrame:
    """A dish that has `several` colonies in some frame is no one colony.

    The pages of a stack that is no series are different dishes.
    """
    page = pl.when(pl.col("frame").max().over("file") > 0).then(
        pl.format("{} frame {}", "file", "frame")
    )
    source = pl.coalesce("series", page, "file")
    on_bed = pl.col("position").max().over(source) > 1
    name = pl.when(on_bed).then(pl.format("{} dish {}", source, "position")).otherwise(source)
    beyond_one = colonies.filter(pl.col("colony") > 1)["plate_id"].implode()
    several = pl.col("plate_id").is_in(beyond_one).any().over(source, "position")
    colony = pl.when(~several).then(pl.lit(1, pl.Int32))
    plates = plates.with_columns(name=name, dish=name, several=several, colony=colony)
    names = sorted(plates["name"].unique(), key=lambda name: (natural_order(name), name))
    return plates.with_columns(order=pl.col("name").cast(pl.Enum(names)).to_physical())


def _each_colony(plates: pl.DataFrame, colonies: pl.DataFrame) -> pl.DataFrame:
    """A colony of a dish of several has a row in every frame, with nulls where it is not seen."""
    colonies = colonies.rename({f"area_{unit}": f"colony_area_{unit}" for unit in ("px", "cm2")})
    shared = plates.filter("several").drop(set(colonies.columns) - {"plate_id"}, strict=False)
    numbers = shared.join(colonies, "plate_id").select("dish", "colony").unique()
    apart = shared.join(numbers, "dish").join(colonies, _OF_FRAME, "left")
    apart = apart.with_columns(
        name=pl.format("{} colony {}", "dish", "colony"),
        coverage=pl.col("colony_area_px") / pl.col("agar_area_px"),
        several=False,
    )
    return pl.concat([plates.filter(~pl.col("several")), apart], how="diagonal_relaxed")


def _joined(studies: list[Study]) -> Study:
    """Several experiments as one, with each column in one unit and one spelling."""
    columns = {EXPERIMENT.name: EXPERIMENT}
    plates, colonies, passed_over = [], [], []
    for study in studies:
        (experiment,) = study.experiments
        changes = [(f"{experiment}/" + pl.col(name)).alias(name) for name in ("name", "dish")]
        changes.append(pl.lit(experiment).alias(given(EXPERIMENT.name)))
        for name, column in study.columns.items():
            lacking = (c for c in columns.values() if c.name not in study.columns)
            first = columns.get(name) or next(filter(column.converts_to, lacking), column)
            factor = _factor(column, columns.setdefault(first.name, first), experiment)
            if column.numeric:
                converted = (pl.col(given(name)) * factor).round_sig_figs(12)
                changes.append(converted.alias(given(first.name)))
        plates.append(study.plates.with_columns(changes))
        colonies.append(study.colonies.with_columns(changes))
        passed_over += [(why, f"{experiment}/{file}") for why, file in study.passed_over]
    every_plate, every_colony = (pl.concat(f, how="diagonal_relaxed") for f in (plates, colonies))
    conditions = [given(name) for name in list(columns)[1:]]
    spelled = [
        pl.col(name).replace(unify_spellings(every_colony[name].drop_nulls()))
        for name in conditions
        if every_colony.schema[name] == pl.String
    ]
    every_plate, every_colony = (f.with_columns(spelled) for f in (every_plate, every_colony))
    copies = _copies(every_colony, conditions)
    return Study(
        tuple(study.experiments[0] for study in studies),
        columns,
        every_plate.filter(~pl.col("dish").is_in(copies)),
        every_colony.filter(~pl.col("dish").is_in(copies)),
        any(study.by_colony for study in studies),
        passed_over + [("Copy of a scan in another experiment", name) for name in copies],
    )


def _copies(colonies: pl.DataFrame, conditions: list[str]) -> list[str]:
    """The dishes whose picture an earlier experiment has too. One picture is one observation."""
    picture = ["sha256", "frame", "position", "colony"]
    copied = colonies.filter(pl.col("experiment").n_unique().over(picture) > 1)
    at_odds = copied.filter(pl.struct("frame", *conditions).n_unique().over(picture) > 1)
    if at_odds.height:
        names = " and ".join(at_odds.partition_by(picture)[0]["name"])
        raise UserError(f"{names} are one picture with different conditions. Mend or remove one.")
    later = copied.filter(pl.col("experiment") != pl.col("experiment").first().over(picture))
    return later["dish"].unique(maintain_order=True).to_list()


def _factor(column: Condition, first: Condition, experiment: str) -> float:
    factor = 1.0 if column.unit == first.unit else None
    if column.unit and first.unit:
        factor = conversion(column.unit, first.unit)
    if factor is None or column.numeric != first.numeric:
        raise UserError(
            f"{experiment}: its column {column.label} does not hold the same kind of value as"
            f" {first.label} in the others. Give numbers and a unit in both, or rename one."
        )
    return factor
