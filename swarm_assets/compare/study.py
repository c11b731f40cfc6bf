"""The published results of some experiments, as dishes with conditions."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from statistics import median
from typing import Any

from swarm_assets.errors import UserError
from swarm_assets.measuring.samples import load_samples
from swarm_assets.sheets.cells import natural_order, unify_spellings
from swarm_assets.sheets.conditions import Condition, Value
from swarm_assets.sheets.reading import column_name
from swarm_assets.sheets.units import conversion
from swarm_assets.store.database import connect, literal, select, table_names
from swarm_assets.store.folder import DataFolder

Row = dict[str, Any]
EXPERIMENT = Condition("experiment", "experiment")


@dataclass(eq=False)
class Dish:
    """One physical plate: its rows of `plates`, earliest first, and its row of `kinetics`.

    Each frame also has `ring_N_width_px` and `_cm`, for its complete rings.
    """

    name: str
    frames: list[Row]
    conditions: dict[str, Value]
    kinetics: Row = field(default_factory=dict)

    @property
    def is_series(self) -> bool:
        return self.frames[0]["series"] is not None


@dataclass(frozen=True, eq=False)
class Study:
    """`rejected` pairs each file that gave no plate with the reason."""

    experiments: tuple[str, ...]
    columns: dict[str, Condition]
    dishes: list[Dish]
    rejected: list[tuple[str, str]] = field(default_factory=list)

    @cached_property
    def plates(self) -> list[Row]:
        return [frame for dish in self.dishes for frame in dish.frames]

    @cached_property
    def length_unit(self) -> str:
        scaled = sum(row["px_per_cm"] is not None for row in self.plates)
        return "cm" if 2 * scaled >= len(self.plates) else "px"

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
        found = {dish.conditions[name] for dish in self.dishes if name in dish.conditions}
        return sorted(found, key=natural_order)

    def usual_end_hours(self) -> float | None:
        """The commonest time at which a series ends; of several, the earliest."""
        ends = Counter(d.frames[-1]["hours"] for d in self.dishes if d.is_series)
        del ends[None]
        return min(ends, key=lambda hours: (-ends[hours], hours), default=None)


def frame_at(dish: Dish, hours: float | None) -> Row | None:
    """The frame nearest that time, if within half a step of it (and 5%); with no time, the last."""
    if hours is None:
        return dish.frames[-1]
    timed = [frame for frame in dish.frames if frame["hours"] is not None]
    if not timed:
        return None
    nearest = min(timed, key=lambda frame: abs(frame["hours"] - hours))
    steps = [later["hours"] - earlier["hours"] for earlier, later in pairwise(timed)]
    slack = min(0.05 * hours, median(steps) / 2) if steps else 0.05 * hours
    return nearest if abs(nearest["hours"] - hours) <= slack + 1e-6 else None


def load_study(folder: DataFolder, experiments: Sequence[str]) -> Study:
    studies = [_load(folder, experiment) for experiment in experiments]
    return studies[0] if len(studies) == 1 else _joined(studies)


def _load(folder: DataFolder, experiment: str) -> Study:
    columns, values, _ = load_samples(folder, experiment)
    plates = {row["plate_id"]: row for row in select(folder, "plates", experiment=experiment)}
    widths = "ring, mean_width_px, mean_width_cm"
    for plate_id, ring, px, cm in rows_of(folder, experiment, "rings", widths, "complete"):
        if plate_id in plates:
            plates[plate_id] |= {f"ring_{ring}_width_px": px, f"ring_{ring}_width_cm": cm}
    tracks = defaultdict(list)
    for row in plates.values():
        tracks[row["series"] or row["file"], row["position"]].append(row)
    beds = {source for source, position in tracks if position > 1}
    kinetics = select(folder, "kinetics", experiment=experiment)
    fits = {(row["series"], row["position"]): row for row in kinetics}
    dishes = []
    for key in sorted(tracks, key=lambda key: (natural_order(key[0]), key)):
        frames = sorted(tracks[key], key=lambda row: row["step"] or 0)
        # The first frame has the last word, as a series may run past midnight.
        conditions = {k: v for f in frames[::-1] for k, v in values.get(f["plate_id"], {}).items()}
        name = f"{key[0]} dish {key[1]}" if key[0] in beds else key[0]
        dishes.append(Dish(name, frames, conditions, fits.get(key, {})))
    rejected = select(folder, "rejected_files", experiment=experiment)
    return Study(
        (experiment,),
        {column.name: column for column in columns},
        dishes,
        sorted((row["file"], row["reason"]) for row in rejected),
    )


def rows_of(
    folder: DataFolder, experiment: str, table: str, columns: str, where: str = "true"
) -> list[tuple[Any, ...]]:
    """`plate_id` and `columns` (which may be aggregates) from a table with rows for each plate."""
    plates = f"SELECT plate_id FROM plates WHERE experiment = {literal(experiment)}"
    if not folder.database.exists():
        return []
    with connect(folder) as session:
        if table not in table_names(session):
            return []
        return session.execute(
            f"SELECT plate_id, {columns} FROM {table} WHERE plate_id IN ({plates}) AND {where}"
            " GROUP BY ALL"
        ).fetchall()


def _joined(studies: list[Study]) -> Study:
    """Several experiments as one, with each column in one unit and one spelling."""
    columns = {EXPERIMENT.name: EXPERIMENT}
    dishes = []
    for study in studies:
        (experiment,) = study.experiments
        factors = {
            name: _factor(column, columns.setdefault(name, column), experiment)
            for name, column in study.columns.items()
        }
        for dish in study.dishes:
            conditions: dict[str, Value] = {
                name: value if isinstance(value, str) else float(f"{value * factors[name]:.12g}")
                for name, value in dish.conditions.items()
            }
            conditions[EXPERIMENT.name] = experiment
            dishes.append(replace(dish, name=f"{experiment}/{dish.name}", conditions=conditions))
    for name in [name for name in list(columns)[1:] if not columns[name].numeric]:
        having = [dish.conditions for dish in dishes if name in dish.conditions]
        usual = unify_spellings(str(conditions[name]) for conditions in having)
        for conditions in having:
            conditions[name] = usual[str(conditions[name])]
    rejected = [(f"{s.experiments[0]}/{file}", why) for s in studies for file, why in s.rejected]
    return Study(tuple(study.experiments[0] for study in studies), columns, dishes, rejected)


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
