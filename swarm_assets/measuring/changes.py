"""Which published numbers another release or model has changed, and by how much."""

from datetime import datetime

import polars as pl

from swarm_assets.measuring import tables
from swarm_assets.plates.features import Features
from swarm_assets.plates.kinetics import Kinetics
from swarm_assets.plates.quantities import declared_in
from swarm_assets.sheets.cells import FORMULA_START
from swarm_assets.store.database import connect
from swarm_assets.store.folder import DataFolder
from swarm_assets.store.outputs import place_files

_NOTABLE_SHARE = 0.001
_MEASURES_LISTED = 4
_KEYS = ["plate_id", "colony", "measure"]


def published_numbers(folder: DataFolder, experiment: str, files: list[str]) -> pl.DataFrame:
    """Those that can be compared, a row each: in cm, or in pixels where there is no scale."""
    with connect(folder) as session:
        plates, colonies, kinetics, rings = (
            pl.DataFrame(
                session.sql(
                    f"SELECT t.* FROM {table} t JOIN plates p USING (plate_id)"
                    " WHERE p.experiment = ? AND p.file IN (SELECT unnest(?))",
                    params=[experiment, files],
                ).to_arrow_table()
            )
            for table in ("plates", "colonies", "kinetics", "rings")
        )
    several = colonies.join(plates.filter(pl.col("colony_count") > 1), on="plate_id", how="semi")
    ring = pl.format("ring_{}_width", "ring").alias("measure")
    numbers = [
        _long(plates.with_columns(colony=pl.lit(1, pl.Int32)), Features),
        _long(several, Features),
        _long(kinetics, Kinetics),
        rings.select("plate_id", "colony", ring, value=_in_best_unit("mean_width_cm")),
    ]
    return pl.concat(numbers).drop_nulls("value")


def _long(rows: pl.DataFrame, holder: type) -> pl.DataFrame:
    values = {
        each.stem: _in_best_unit(each.column("cm"))
        for each in declared_in(holder)
        if each.quantity.words and each.name in rows.columns
    }
    return rows.select(*_KEYS[:2], **values).unpivot(index=_KEYS[:2], variable_name="measure")


def _in_best_unit(column: str) -> pl.Expr:
    return pl.coalesce(column, tables.in_pixels(column)).cast(pl.Float64)


def note_changes(
    folder: DataFolder, experiment: str, before: pl.DataFrame, after: pl.DataFrame
) -> str:
    """List every change in a file beside the report, and sum them up; empty if there is none."""
    old, new = pl.col("before"), pl.col("after")
    # A measure that is new in this release has changed nothing.
    after = after.join(before, on="measure", how="semi")
    changes = (
        before.rename({"value": "before"})
        .join(after.rename({"value": "after"}), on=_KEYS, how="full", coalesce=True)
        .filter(((new - old).abs() > _NOTABLE_SHARE * old.abs()).fill_null(True))
        .sort(_KEYS)
    )
    if changes.is_empty():
        return ""
    name = f"{datetime.now():%Y-%m-%d %H.%M.%S}.csv"
    listed = changes.with_columns(pl.col("plate_id").str.replace(FORMULA_START, "'$0"))
    place = folder.reports / experiment / "changes"
    place_files(place, {name: listed.write_csv(include_bom=True).encode()}, retire=False)

    share = (new / old - 1).abs().filter(old != 0)
    by_measure = changes.group_by("measure").agg(
        plates=pl.col("plate_id").n_unique(), usual=share.median(), most=share.max()
    )
    ranked = by_measure.sort(
        pl.col("measure") != "colony_area", "most", descending=[False, True], nulls_last=True
    )
    lines = [
        f"{measure} on {plates}: "
        + ("gained or lost a value" if most is None else f"median {usual:.1%}, at most {most:.1%}")
        for measure, plates, usual, most in ranked.head(_MEASURES_LISTED).rows()
    ]
    return (
        f"Numbers changed on {changes['plate_id'].n_unique()} of the plates"
        f" ({'; '.join(lines)}). Old and new values: {place / name}"
    )
