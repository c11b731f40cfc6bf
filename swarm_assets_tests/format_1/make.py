"""Writes data.tar.xz: a data folder as release 0.1.0 left it, from simulated plates and spectra.

It runs only with that release (commit cbaaa80) on the path: `python make.py TARGET.tar.xz`.
"""

import shutil
import sqlite3
import sys
import tarfile
import tempfile
from contextlib import closing
from itertools import product
from pathlib import Path

import numpy as np
import tifffile
from PIL import Image

from swarm_assets.cli import main
from swarm_assets.plates.correction import Correction
from swarm_assets.plates.simulate import Growth, Look, Schedule, draw_plate, draw_series
from swarm_assets.spectra.simulate import write_library, write_new_samples
from swarm_assets.store import corrections, experiments, measuring, registry
from swarm_assets.store.folder import DataFolder

LOOK = Look(dpi=100)


def swarm(folder, *arguments):
    main([*map(str, arguments), "--data", str(folder.root)], standalone_mode=False)


def strains(folder):
    """Eight plates with a sheet: one excluded, two redrawn, four accepted, one untouched."""
    (source := folder.scans / "strains").mkdir()
    sheet, truths = ["file,strain,day"], {}
    for seed, (strain, day, plate) in enumerate(product(["WT", "mutant"], [1, 2], [1, 2])):
        width_cm = (0.9 if strain == "WT" else 0.65) + 0.04 * day + 0.02 * plate
        scan = draw_plate(Growth(tuple(0.3 + width_cm * np.arange(1, 4))), LOOK, seed=seed)
        name = f"{strain} {day}-{plate}.jpg"
        Image.fromarray(scan.image).save(source / name, quality=85)
        sheet.append(f"{name},{strain},{day}")
        truths[name] = scan.truth
    (source / "samples.csv").write_text("\n".join(sheet) + "\n")
    swarm(folder, "measure", source, "--dish-mm", 90)
    plates = measuring.list_plates(folder, experiments.load_experiment(folder, "strains"))
    for number, stored in enumerate(sorted(plates, key=lambda each: each.file)[:7]):
        plate = stored.plate()
        truth = truths[stored.file].segmentation(plate)
        if number == 0:
            correction = Correction(excluded="dried out")
        elif number < 3:
            correction = Correction().with_colony(plate, truth.colony)
            correction = correction.with_boundaries(plate, truth.boundaries_px)
        else:
            correction = Correction().accepting(plate, stored.segmentation(plate))
        corrections.Corrections(folder).save(
            stored.correction_key, correction, label=stored.plate_id
        )
    swarm(folder, "measure", "strains")
    swarm(folder, "compare", "strains", "--by", "strain")


def series(folder):
    """One dish, every two hours, measured with the fine-tuned model."""
    (source := folder.scans / "series").mkdir()
    frames = [scan.image for scan in draw_series([Schedule()], range(2, 15, 2), LOOK)]
    tifffile.imwrite(source / "bed.tif", np.stack(frames), photometric="rgb", compression="jpeg")
    options = ["--dish-mm", 90, "--interval-hours", 2, "--start-hours", 2]
    swarm(folder, "measure", source, *options, "--model", "plate_net:1")


def spectra(folder):
    write_library(folder.spectra / "library", count=6, wavenumbers=np.arange(600, 1801, 6.0))
    write_new_samples(folder.spectra / "unknowns", count=3)
    swarm(folder, "raman", "train", folder.spectra / "library", "--compare", "none")
    swarm(folder, "raman", "identify", folder.spectra / "unknowns")


def pack(folder, target):
    """Without what is safe to delete, and as if it had been made in /lab/data."""
    for name in ("derived", "dagster", "locks", "reports", "mlflow/unfinished"):
        shutil.rmtree(folder.root / name)
    with closing(sqlite3.connect(folder.mlflow / "mlflow.db")) as database:
        for table, column in registry.LOCATION_COLUMNS:
            update = f"update {table} set {column} = replace({column}, ?, 'file:///lab/data')"
            database.execute(update, [folder.root.as_uri()])
        database.commit()
        database.execute("vacuum")
    with tarfile.open(target, "w:xz") as archive:
        archive.add(folder.root, "data")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        made = DataFolder(Path(scratch) / "data").prepare()
        strains(made)
        swarm(made, "train", "plate_net", "--epochs", 1, "--steps", 2)
        swarm(made, "models", "promote", "plate_net:1")
        series(made)
        spectra(made)
        pack(made, sys.argv[1])
