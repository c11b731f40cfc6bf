"""Small folders of simulated scans, and ways to compare what the pipeline made of them."""

import os
import subprocess
import sys
from functools import cache

from PIL import Image

from swarm_assets.measuring.tables import BY_EXPERIMENT, BY_PLATE
from swarm_assets.plates.simulate import Growth, Look, draw_plate
from swarm_assets.store.database import connect

LOOK = Look(dpi=130)
OPTIONS = ("--dish-mm", "90")


@cache
def drawn(number):
    """Plate `number` has three rings, and is a little larger than the one before."""
    return draw_plate(Growth(edges_cm=(0.9, 1.7, 2.4 + 0.1 * number)), LOOK, seed=number)


def save_scan(path, number, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(drawn(number).image).save(path, **options)
    # A fixed time, so that the `scans` tables of two folders can be compared.
    os.utime(path, (1e9 + number, 1e9 + number))


def save_scans(source, count):
    for number in range(count):
        save_scan(source / f"plate {number}.png", number, compress_level=1)
    return source


def query(folder, sql, *parameters):
    with connect(folder) as session:
        return session.execute(sql, list(parameters)).fetchall()


def tables(folder):
    """Every measured row but for its hash of the code, in a fixed order."""
    columns = "COLUMNS(lambda name: name <> 'result_key')"
    return {
        table.name: query(folder, f"SELECT {columns} FROM {table.name} ORDER BY ALL")
        for table in (*BY_PLATE, *BY_EXPERIMENT)
    }


def start(folder, *arguments, before=(), **options):
    """The real command, in a process group of its own."""
    command = [*before, sys.executable, "-m", "swarm_assets.cli", *map(str, arguments)]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True} | options
    return subprocess.Popen(
        [*command, "--data", str(folder.root)], start_new_session=True, **options
    )
