"""Simulated bacteria, for the demo, the tests and the benchmark. No real spectrum is in them."""

import csv
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from swarm_assets.arrays import FloatArray
from swarm_assets.spectra import bacteria_id
from swarm_assets.spectra.filters import baseline
from swarm_assets.spectra.names import AXIS_FILE
from swarm_assets.spectra.scaling import normalise

# Bands that any cell shows: centre and half width in cm⁻¹, and height.
_BANDS = np.array(
    [
        (536, 14, 0.15), (622, 6, 0.1), (645, 7, 0.12), (670, 8, 0.12), (725, 8, 0.25),
        (750, 7, 0.25), (782, 8, 0.4), (828, 9, 0.15), (853, 9, 0.25), (936, 16, 0.2),
        (1004, 5, 0.7), (1033, 7, 0.25), (1095, 16, 0.35), (1128, 9, 0.35), (1157, 8, 0.15),
        (1208, 8, 0.2), (1245, 22, 0.6), (1310, 16, 0.5), (1337, 14, 0.65), (1400, 16, 0.2),
        (1450, 17, 0.95), (1482, 9, 0.25), (1520, 9, 0.1), (1577, 11, 0.4), (1607, 9, 0.2),
        (1661, 22, 0.9), (2852, 14, 0.6), (2880, 18, 1.3), (2935, 26, 3.0), (2975, 16, 1.0),
        (3060, 14, 0.3),
    ]
)  # fmt: skip
FINGERPRINT_CM1 = np.linspace(500, 1800, 400)


@dataclass(frozen=True)
class Variety:
    """How far band heights differ (SD of their logarithm), and the noise against a strong band."""

    species: float = 0.25
    culture: float = 0.05
    cell: float = 0.08
    noise: float = 0.06
    shift_cm1: float = 1.0


def draw_culture(
    species: int,
    culture: int,
    count: int,
    wavenumbers: FloatArray = FINGERPRINT_CM1,
    variety: Variety = Variety(),
) -> FloatArray:
    """Raw counts of `count` cells, with fluorescence and cosmic rays. The numbers are the seeds."""
    rng = np.random.default_rng([species, culture, 1])
    centres, widths, heights = _BANDS.T
    spread = variety.species * np.random.default_rng(species).normal(size=len(_BANDS))
    spread = spread + variety.culture * rng.normal(size=len(_BANDS))
    shift = variety.shift_cm1 * rng.normal()
    shapes = 1 / (1 + ((wavenumbers - centres[:, None] - shift) / widths[:, None]) ** 2)
    cells = heights * np.exp(spread + variety.cell * rng.normal(size=(count, len(_BANDS))))
    glow = np.exp(-(((wavenumbers - rng.uniform(600, 1800)) / 1500) ** 2))
    signal = rng.uniform(0.7, 1.3, (count, 1)) * (cells @ shapes)
    signal += rng.uniform(1, 3, (count, 1)) * glow + variety.noise * rng.normal(size=signal.shape)
    struck = np.flatnonzero(rng.random(count) < 0.05)
    signal[struck, rng.integers(len(wavenumbers), size=len(struck))] += 5
    return (600 + 1000 * signal).astype(np.float32)


def write_columns(path: Path, wavenumbers: FloatArray, intensities: FloatArray) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    names = ["wavenumber", *(f"cell {number + 1}" for number in range(len(intensities)))]
    table = np.column_stack([wavenumbers, intensities.T])
    np.savetxt(path, table, "%.2f", ",", header=",".join(names), comments="")


def write_library(
    folder: Path,
    *,
    species: int = 3,
    cultures: int = 3,
    count: int = 20,
    wavenumbers: FloatArray = FINGERPRINT_CM1,
) -> None:
    """A training folder: one file for each species on each day, and its samples.csv."""
    rows = [("file", "label", "group")]
    for kind in range(species):
        for day in range(cultures):
            label = f"simulated {chr(ord('A') + kind)}"
            rows.append((f"{label} day {day + 1}.csv", label, f"day {day + 1}"))
            cells = draw_culture(kind, day, count, wavenumbers)
            write_columns(folder / rows[-1][0], wavenumbers, cells)
    with (folder / "samples.csv").open("w", encoding="utf-8", newline="") as sheet:
        csv.writer(sheet).writerows(rows)


def write_new_samples(folder: Path, *, species: int = 4, count: int = 20) -> None:
    """Unlabelled files from a later day. By default the last species is not in the library."""
    for kind in range(species):
        name = f"sample of {chr(ord('A') + kind)}.csv"
        write_columns(folder / name, FINGERPRINT_CM1, draw_culture(kind, 99, count))


def write_bacteria_id(
    folder: Path,
    *,
    counts: tuple[int, int, int] = (2000, 100, 100),
    points: int = 1000,
    noise: float = 0.2,
) -> None:
    """Arrays of Bacteria-ID's shape: 30 like isolates, noisy, preprocessed, stored descending."""
    folder.mkdir(parents=True, exist_ok=True)
    axis = np.linspace(*bacteria_id.RANGE_CM1, points)
    variety = Variety(species=0.3, culture=0.04, noise=noise)
    isolates = range(len(bacteria_id.ISOLATES))
    np.save(folder / AXIS_FILE, axis[::-1])
    for culture, (subset, count) in enumerate(zip(bacteria_id.SUBSETS, counts, strict=True)):
        raw = (draw_culture(isolate, culture, count, axis, variety) for isolate in isolates)
        values = np.vstack([normalise(cells - baseline(cells, axis), "0 to 1") for cells in raw])
        np.save(folder / bacteria_id.spectra_file(subset), values[:, ::-1])
        np.save(folder / f"y_{subset}.npy", np.repeat(isolates, count).astype(float))
