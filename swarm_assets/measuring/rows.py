"""Cached results, which are in pixels, as rows of the tables."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from typing import Any

import numpy as np

from swarm_assets.arrays import Array
from swarm_assets.measuring import tables
from swarm_assets.measuring.results import PICTURES, Result, load_result
from swarm_assets.measuring.series import Track, kinetics_key
from swarm_assets.measuring.stages import Measuring
from swarm_assets.measuring.stored import StoredPlate
from swarm_assets.store.cache import code_version, key_of
from swarm_assets.store.database import Rows, Table

Row = dict[str, Any]
_LONGEST_NAME_BYTES = 200


def row_key(measuring: Measuring, plate: StoredPlate) -> str:
    """Changes when any of the plate's rows does."""
    scale, failure = measuring.scales[plate.plate_id], measuring.failures.get(plate.plate_id)
    stated = (*vars(scale).values(), plate.series, plate.step, plate.hours, plate.model.name)
    return key_of(code_version(), plate.result_key, stated, failure and failure.reason)


def picture_path(plate: StoredPlate, kind: str) -> str:
    """Where the overlay or the thumbnail is, within the data folder."""
    place = f"frame {plate.frame:03} dish {plate.position}" if plate.series else plate.position
    return f"reports/{plate.experiment}/{kind}s/{short_name(plate.file)} {place}.jpg"


def kymograph_path(track: Track) -> str:
    plate = track[-1]
    name = "".join(c if c.isalnum() or c in " .-" else "_" for c in str(plate.series)).strip(" .")
    unique = name if name == plate.series else f"{name} {key_of(plate.series)[:6]}"
    return f"reports/{plate.experiment}/kymographs/{short_name(unique)} dish {plate.position}.png"


def plate_rows(measuring: Measuring, plates: Iterable[StoredPlate]) -> dict[str, Rows]:
    """The rows of each table in `tables.BY_PLATE`, by its name."""
    rows: dict[str, list[Row]] = defaultdict(list)
    measured = []
    for plate in plates:
        px_per_cm = measuring.scales[plate.plate_id].px_per_cm
        result = None if plate.plate_id in measuring.failures else load_result(plate)
        rows["plates"].append(
            _in_cm(tables.PLATES, _plate_row(measuring, plate, result), px_per_cm)
        )
        if result is None:
            continue
        measured.append((plate.plate_id, px_per_cm or np.nan, result))
        named = {"plate_id": plate.plate_id}
        rows["rings"] += [_in_cm(tables.RINGS, named | ring, px_per_cm) for ring in result.rings]
        for sector in result.sectors:
            place = named | {"direction_deg": sector["direction_deg"]}
            for ring in sector.pop("rings"):
                rows["sector_rings"].append(_in_cm(tables.SECTOR_RINGS, place | ring, px_per_cm))
            rows["sectors"].append(_in_cm(tables.SECTORS, named | sector, px_per_cm))
    if not measured:
        return {**rows}
    return {**rows, "traces": _traces(measured), "profiles": _profiles(measured)}


def experiment_rows(measuring: Measuring) -> dict[str, list[Row]]:
    """The rows of each table in `tables.BY_EXPERIMENT`, by its name."""
    named = {"experiment": measuring.experiment.id}
    rows: dict[str, list[Row]] = {table.name: [] for table in tables.BY_EXPERIMENT}
    for file, reason in measuring.rejected.items():
        rows["rejected_files"].append(named | {"file": file, "reason": reason})
    for scan in measuring.listing.scans:
        found = measuring.located[scan.file]
        content = {"sha256": scan.sha256, "frames": len(found.frames), "tag_dpi": found.dpi}
        rows["scans"].append(named | {"file": scan.file} | content | scan.stamp._asdict())
    for track in measuring.followed:
        last = track[-1]
        px_per_cm = measuring.scales[last.plate_id].px_per_cm
        dish = named | {"series": last.series, "position": last.position}
        key = kinetics_key(track)
        failure = measuring.failures.get(key)
        fit = measuring.cache.read_json("kinetics", key) or {}
        rows["phases"] += [
            _in_cm(tables.PHASES, dish | p, px_per_cm) for p in fit.get("phases", ())
        ]
        about = {
            "plate_id": last.plate_id,
            "frames": len(track),
            "notes": failure.reason if failure else "; ".join(fit.get("notes", ())) or None,
            "kymograph": None if failure else kymograph_path(track),
        }
        rows["kinetics"].append(_in_cm(tables.KINETICS, dish | fit | about, px_per_cm))
    return rows


def _flags(measuring: Measuring, plate: StoredPlate, result: Result) -> list[str]:
    if plate.correction and plate.correction.accepted and not plate.correction.excluded:
        return []
    excluded = plate.correction and plate.correction.excluded
    scale = measuring.scales[plate.plate_id]
    return [*dict.fromkeys(result.flags), *scale.flags, *(["excluded"] if excluded else [])]


def _in_cm(table: Table, values: Row, px_per_cm: float | None) -> Row:
    """The table's columns of `values`, with each in cm worked out from its twin in pixels."""
    row: Row = {column.name: values.get(column.name) for column in table.columns}
    if px_per_cm:
        for name, twin, power in _twins(tuple(row)):
            row[name] = None if row[twin] is None else row[twin] / px_per_cm**power
    return row


@cache
def _twins(names: tuple[str, ...]) -> list[tuple[str, str, int]]:
    twins = ((name, name.replace("_cm2", "_px").replace("_cm", "_px")) for name in names)
    return [
        (n, twin, 2 if n.endswith("2") else 1) for n, twin in twins if twin != n and twin in names
    ]


def _plate_row(measuring: Measuring, plate: StoredPlate, result: Result | None) -> Row:
    dish, correction = plate.dish, plate.correction
    scale = measuring.scales[plate.plate_id]
    row = {
        "plate_id": plate.plate_id,
        "experiment": plate.experiment,
        "file": plate.file,
        "frame": plate.frame,
        "position": plate.position,
        "series": plate.series,
        "step": plate.step if plate.series else None,
        "hours": plate.hours,
        "excluded": correction.excluded if correction else None,
        "dish_x_px": dish.x_px,
        "dish_y_px": dish.y_px,
        "dish_outer_radius_px": dish.outer_radius_px,
        "agar_x_px": dish.agar_x_px,
        "agar_y_px": dish.agar_y_px,
        "agar_radius_px": dish.agar_radius_px,
        "px_per_cm": scale.px_per_cm,
        "scale_source": scale.source,
        "model": plate.model.name,
        "corrected": bool(correction and correction.changed),
        "accepted": bool(correction and correction.accepted),
        "result_key": row_key(measuring, plate),
    }
    if result is None:
        return row | {"status": "failed", "flags": measuring.failures[plate.plate_id].reason}
    flags = _flags(measuring, plate, result)
    row |= {"status": "review" if flags else "ok", "flags": "; ".join(flags) or None}
    return row | result.numbers | {kind: picture_path(plate, kind) for kind in PICTURES}


def _traces(measured: list[tuple[str, float, Result]]) -> Rows:
    lines = [(i, scale, name) for i, scale, result in measured for name in result.trace_names]
    if not lines:
        return []
    plate_ids, px_per_cm, names = zip(*lines, strict=True)
    radii_px = np.concatenate([result.traces_px for *_, result in measured]).astype(float)
    line, angle_deg = np.nonzero(np.isfinite(radii_px))
    return {
        "plate_id": _repeated(plate_ids, line),
        "trace": _repeated(names, line),
        "angle_deg": angle_deg,
        **_radius_columns(radii_px[line, angle_deg], np.array(px_per_cm)[line]),
    }


def _profiles(measured: list[tuple[str, float, Result]]) -> Rows:
    plate_ids, px_per_cm, results = zip(*measured, strict=True)
    plate = np.repeat(np.arange(len(results)), [result.profile.shape[1] for result in results])
    radius_px, *levels = np.concatenate([result.profile for result in results], axis=1, dtype=float)
    names = ("mean_intensity", "sd_intensity", "colony_share")
    return {
        "plate_id": _repeated(plate_ids, plate),
        **_radius_columns(radius_px, np.array(px_per_cm)[plate]),
        **{name: level.round(4) for name, level in zip(names, levels, strict=True)},
    }


def _radius_columns(radius_px: Array, px_per_cm: Array) -> Row:
    # Rounded far below what can be measured, which makes the database several times smaller.
    return {"radius_px": radius_px.round(2), "radius_cm": (radius_px / px_per_cm).round(4)}


def _repeated(texts: Iterable[str], indices: Array) -> Any:
    import pyarrow as pa

    return pa.DictionaryArray.from_arrays(indices.astype(np.int32), list(texts))


def short_name(file: str) -> str:
    """Leaves room for what is added, within the length that systems allow for a name."""
    folder, slash, name = file.rpartition("/")
    if len(name.encode()) > _LONGEST_NAME_BYTES:
        name = f"{name.encode()[:_LONGEST_NAME_BYTES].decode(errors='ignore')} {key_of(name)[:6]}"
    return folder + slash + name
