"""Studies made up from numbers, and large experiments made by copying a small one's rows."""

from itertools import count

import polars as pl

from swarm_assets.compare.study import assemble_study
from swarm_assets.measuring.samples import Samples
from swarm_assets.sheets.conditions import Condition
from swarm_assets.store.database import publishing

_numbers = count()


def frame(area, **columns):
    return {
        "plate_id": f"id {next(_numbers)}",
        "experiment": "made up",
        "file": f"plate {area}",
        "frame": 0,
        "position": 1,
        "status": "ok",
        "model": "classical",
        "px_per_cm": 50.0,
        "scale_source": "dish_mm",
        "dish_outer_radius_px": 225.0,
        "reached_rim": False,
        "corrected": False,
        "accepted": False,
        "colony_count": 1,
        "colony_area_cm2": area,
        "colony_area_px": area and 2500 * area,
        "coverage": area and area / 50,
        "mean_radius_cm": area and (abs(area) / 3.1416) ** 0.5,
        "max_ring_width_cm": 1.0,
    } | columns


def dishes(areas, plate=None, **conditions):
    return [(frame(area, **plate or {}), conditions) for area in areas]


def film(areas, hours, /, **conditions):
    return [
        (frame(area, series=f"film to {areas[-1]}", step=step, hours=time), conditions)
        for step, (area, time) in enumerate(zip(areas, hours, strict=True))
    ]


def study(*groups, by_colony=None, **tables):
    """`tables` are further rows, by the table's name. `by_colony` is as `Samples.colonies`."""
    every = [pair for group in groups for pair in group]
    files = set()
    for plate, _ in every:
        plate["file"] += f" ({plate['plate_id']})" * ((plate["file"], plate["frame"]) in files)
        files.add((plate["file"], plate["frame"]))
    columns = {
        name: Condition(name, name, numeric=not isinstance(value, str))
        for _, conditions in every
        for name, value in conditions.items()
    }
    tables["plates"] = [plate for plate, _ in every]
    samples = Samples(
        tuple(columns.values()), {p["plate_id"]: c for p, c in every}, by_colony or {}, ()
    )
    return assemble_study(
        "made up", lambda table: pl.DataFrame(tables.get(table.name), table.schema()), samples
    )


def multiply(folder, times):
    """Makes the database hold every plate `times` times, as if in that many subfolders."""
    changes = {
        "plates": ", copy || '/' || file AS file, copy || result_key AS result_key,"
        " colony_area_cm2 * (1 + sin(copy) / 10) AS colony_area_cm2",
        "rings": "",
        "sectors": "",
    }
    with publishing(folder) as database:
        for table, more in changes.items():
            database.session.execute(
                f"INSERT INTO {table} SELECT t.* REPLACE (copy || plate_id AS plate_id{more})"
                f" FROM {table} t, range(1, {times}) AS copies(copy)"
            )
