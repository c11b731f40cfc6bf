"""Cached results, which are in pixels, as the tables' rows."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np
import polars as pl

from swarm_assets.measuring import tables
from swarm_assets.measuring.kinetics import kinetics_key, load_fits
from swarm_assets.measuring.pictures import kymograph_path, picture_path
from swarm_assets.measuring.results import PICTURES, ColonyResult, Result, load_result
from swarm_assets.measuring.stages.batch import Batch
from swarm_assets.measuring.stored import StoredPlate
from swarm_assets.plates.features import Profile
from swarm_assets.plates.quantities import declared_in
from swarm_assets.store.database import Table

Row = dict[str, Any]


def plate_rows(batch: Batch, plates: dict[StoredPlate, str]) -> dict[str, pl.DataFrame]:
    """Each table in `tables.BY_PLATE`, by its name, for these plates with their `result_key`."""
    rows: dict[str, list[Row]] = defaultdict(list)
    colonies = []
    for plate, key in plates.items():
        row = _known_beforehand(plate) | {"result_key": key}
        if failure := batch.failures.get(plate.plate_id):
            rows["plates"].append(row | {"status": "failed", "flags": failure.reason})
            continue
        result = load_result(plate)
        rows["plates"].append(row | _measured(plate, result))
        for colony in result.colonies:
            named = {name: row[name] for name in ("plate_id", "px_per_cm")}
            named["colony"] = colony.number
            colonies.append((named, colony))
            if result.grown:
                rows["colonies"].append(named | colony.numbers)
            rows["rings"] += [named | ring for ring in colony.rings]
            for sector in colony.sectors:
                rows["sectors"].append(named | sector)
                place = named | {"direction_deg": sector["direction_deg"]}
                rows["sector_rings"] += [place | ring for ring in sector["rings"]]
    frames = {table.name: _frame(table, rows[table.name]) for table in tables.BY_PLATE}
    return frames | _long_tables(colonies) if colonies else frames


def experiment_rows(batch: Batch) -> dict[str, pl.DataFrame]:
    """Each table in `tables.BY_EXPERIMENT`, by its name."""
    named = {"experiment": batch.inputs.experiment.id}
    rows: dict[str, list[Row]] = defaultdict(list)
    for file, reason in batch.rejected.items():
        rows["rejected_files"].append(named | {"file": file, "reason": reason})
    for scan in batch.inputs.listing.scans:
        found = batch.located[scan.file]
        tag_dpi = found.tag and found.tag.dpi
        content = {"sha256": scan.sha256, "frames": len(found.frames), "tag_dpi": tag_dpi}
        stamp = {"size_bytes": scan.stamp.size_bytes, "modified_ns": scan.stamp.modified_ns}
        rows["scans"].append(named | {"file": scan.file} | content | stamp)
    for track in batch.followed:
        last = track[-1]
        dish: Row = named | {"series": last.series, "position": last.position}
        dish |= {"plate_id": last.plate_id, "px_per_cm": last.scale.px_per_cm}
        if failure := batch.failures.get(kinetics_key(track)):
            rows["kinetics"].append(dish | {"frames": len(track), "notes": failure.reason})
        for fit in load_fits(track):
            rows["phases"] += [dish | {"colony": fit["colony"]} | phase for phase in fit["phases"]]
            notes, picture = "; ".join(fit["notes"]) or None, kymograph_path(track, fit["colony"])
            rows["kinetics"].append(dish | fit | {"notes": notes, "kymograph": picture})
    return {table.name: _frame(table, rows[table.name]) for table in tables.BY_EXPERIMENT}


def _frame(table: Table, rows: Iterable[Row]) -> pl.DataFrame:
    """The table's columns of `rows`, with those in cm worked out from each row's `px_per_cm`."""
    frame = pl.DataFrame(list(rows), {**table.schema(), "px_per_cm": pl.Float64}, orient="row")
    return _with_cm(table, frame)


def _with_cm(table: Table, frame: pl.DataFrame) -> pl.DataFrame:
    def value(name: str) -> pl.Expr:
        twin = pl.col(tables.in_pixels(name))
        if name == tables.in_pixels(name):
            return twin
        return (twin / pl.col("px_per_cm") ** (2 if name.endswith("cm2") else 1)).alias(name)

    return frame.select(value(column.name) for column in table.columns).fill_nan(None)


def _known_beforehand(plate: StoredPlate) -> Row:
    dish, correction = plate.dish, plate.correction
    return {
        "plate_id": plate.plate_id,
        "experiment": plate.experiment,
        "file": plate.file,
        "frame": plate.frame,
        "position": plate.position,
        "series": plate.series,
        "step": plate.step if plate.series else None,
        "hours": plate.hours,
        "excluded": plate.excluded,
        "vessel": dish.vessel,
        "dish_x_px": dish.x_px,
        "dish_y_px": dish.y_px,
        "dish_outer_radius_px": dish.outer_radius_px,
        "agar_x_px": dish.agar_x_px,
        "agar_y_px": dish.agar_y_px,
        "agar_radius_px": dish.agar_radius_px,
        "px_per_cm": plate.scale.px_per_cm,
        "scale_source": plate.scale.source,
        "model": plate.model.name,
        "corrected": bool(correction and correction.changed),
        "accepted": bool(correction and correction.accepted),
    }


def _measured(plate: StoredPlate, result: Result) -> Row:
    flags = [*plate.flags, *dict.fromkeys(result.flags), *plate.scale.flags]
    if plate.excluded:
        flags.append("excluded")
    elif plate.correction and plate.correction.accepted:
        flags = []
    flags = [*plate.lasting_flags, *flags]
    verdict = {"status": "review" if flags else "ok", "flags": "; ".join(flags) or None}
    return verdict | result.numbers | {kind: picture_path(plate, kind) for kind in PICTURES}


def _long_tables(colonies: list[tuple[Row, ColonyResult]]) -> dict[str, pl.DataFrame]:
    """`traces` and `profiles`, which have hundreds of rows for each colony."""
    results = [result for _, result in colonies]
    named = pl.DataFrame([row for row, _ in colonies], infer_schema_length=None)
    # Text is repeated thousands of times, which as an `Enum` takes a fraction of the memory.
    named = named.cast({"px_per_cm": pl.Float64, "plate_id": pl.Enum(named["plate_id"].unique())})

    def repeated(counts: Iterable[int]) -> pl.DataFrame:
        return named[np.repeat(np.arange(len(named)), list(counts))]

    names = pl.Series("trace", [name for r in results for name in r.trace_names], pl.String)
    names = names.cast(pl.Enum(names.unique()))
    radii_px = np.concatenate([result.traces_px for result in results], dtype=float)
    line, angle_deg = np.nonzero(np.isfinite(radii_px))
    lines = repeated(len(result.trace_names) for result in results).with_columns(names)
    traces = lines[line].with_columns(angle_deg=angle_deg, radius_px=radii_px[line, angle_deg])

    bands = np.concatenate([result.profile for result in results], axis=1, dtype=float)
    profiles = repeated(result.profile.shape[1] for result in results).with_columns(
        pl.Series(each.name, band) for each, band in zip(declared_in(Profile), bands, strict=True)
    )
    # Rounded far below what can be measured, which makes the database several times smaller.
    rounded = pl.col("radius_px").round(2), pl.selectors.float().exclude("radius_px").round(4)
    return {
        table.name: _with_cm(table, frame).with_columns(rounded)
        for table, frame in ((tables.TRACES, traces), (tables.PROFILES, profiles))
    }
