"""Studies made up from numbers, and large experiments made by copying a small one's rows."""

from swarm_assets.compare.study import Dish, Study
from swarm_assets.sheets.conditions import Condition
from swarm_assets.store.database import publishing


def frame(area, **columns):
    return {
        "plate_id": "id",
        "series": None,
        "step": None,
        "hours": None,
        "status": "ok",
        "excluded": None,
        "model": "classical",
        "px_per_cm": 50.0,
        "dish_outer_radius_px": 225.0,
        "reached_rim": False,
        "colony_area_cm2": area,
        "colony_area_px": area and 2500 * area,
        "coverage": area and area / 50,
        "max_ring_width_cm": 1.0,
    } | columns


def dishes(areas, plate=None, **conditions):
    return [Dish(f"plate {area}", [frame(area, **plate or {})], conditions) for area in areas]


def film(areas, hours, /, **conditions):
    frames = [
        frame(area, series="film", step=step, hours=time)
        for step, (area, time) in enumerate(zip(areas, hours, strict=True))
    ]
    return [Dish(f"film to {areas[-1]}", frames, conditions)]


def study(*groups):
    every = [dish for group in groups for dish in group]
    columns = {
        name: Condition(name, name, numeric=not isinstance(value, str))
        for dish in every
        for name, value in dish.conditions.items()
    }
    return Study(("made up",), columns, every)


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
