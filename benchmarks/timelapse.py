"""How well series are followed: simulated kinetics, and the real films if they are there.

    python -m benchmarks.timelapse [--model classical] [--full]

`--full` adds the films in ../shared/data/plates/timelapse.
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from swarm_assets.measuring.segmenters import BUILT_IN_DEFAULT, find_plate_model
from swarm_assets.models.plate_models import LoadedModel
from swarm_assets.plates.features import measure
from swarm_assets.plates.kinetics import GrowthPoint, fit_kinetics
from swarm_assets.plates.read import open_picture
from swarm_assets.plates.series import follow
from swarm_assets.plates.simulate import Growth, Look, Schedule, draw_series

FILMS = Path(__file__).resolve().parents[2] / "shared/data/plates/timelapse"
HOURS = np.arange(0, 30.0).tolist()
GROWTH = Growth(waviness=0.05, fringe_cm=0.03, offset_cm=(0.3, -0.2), softness_cm=0.01)
FAINT = replace(GROWTH, film_density=0.012, inner_density=0.01, terrace_density=0.01, texture=0.001)
SCANNER = Look(dpi=120, dust=10, writing=1, uneven_light=0.01, jpeg_quality=85)
ON_BLACK = replace(SCANNER, colony_rgb=(220, 220, 200), agar_rgb=(40, 45, 40), background=10)
KINDS = {"Scanner": (GROWTH, SCANNER), "Faint": (FAINT, SCANNER), "On black": (GROWTH, ON_BLACK)}


def kinetics_errors(growth: Growth, look: Look, seed: int, model: LoadedModel) -> list[float]:
    """Relative errors of lag, speed and period, under light that drifts by up to 8%."""
    rng = np.random.default_rng(seed)
    lag_h, period_h, speed, share = rng.uniform([3, 4, 0.13, 0.4], [7, 6, 0.2, 0.6]).tolist()
    schedule = Schedule(lag_h, period_h, speed, share, growth=growth)
    scans = draw_series([schedule], HOURS, look, seed=seed)
    frames = ((scan.image * rng.uniform(0.92, 1, 3)).astype(np.uint8) for scan in scans)
    found = fit_kinetics(
        [
            GrowthPoint.of(HOURS[frame], plate.inoculum, measure(plate, segmentation))
            for _, frame, plate, segmentation in follow(frames, model.segment, model.find_plates)
        ]
    )
    values = np.array([found.lag_h, found.speed_px_per_h, found.period_h], float)
    return np.abs(values / [lag_h, speed * look.px_per_cm, period_h] - 1).tolist()


def film_row(path: Path, model: LoadedModel) -> str:
    coverages: dict[int, list[float]] = {}
    with open_picture(path) as film:
        for position, _, plate, found in follow(
            (rgb for _, rgb in film.frames()), model.segment, model.find_plates
        ):
            coverages.setdefault(position, []).append(found.colony.sum() / plate.agar.sum())
    steps = np.concatenate([np.diff(series) for series in coverages.values()])
    frames = " ".join(str(len(series)) for series in coverages.values())
    last = " ".join(f"{series[-1]:.2f}" for series in coverages.values())
    return f"| {path.stem} | {frames} | {(steps < -0.03).sum()} of {len(steps)} | {last} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=BUILT_IN_DEFAULT)
    parser.add_argument("--full", action="store_true")
    options = parser.parse_args()
    registry = tempfile.TemporaryDirectory()
    model = find_plate_model(Path(registry.name), options.model).loaded()

    print("| Simulated, worst of 2 | Lag | Speed | Period |\n|---|--:|--:|--:|")
    for index, (name, (growth, look)) in enumerate(KINDS.items()):
        errors = [kinetics_errors(growth, look, 10 * index + n, model) for n in (5, 6)]
        print(f"| {name} | " + " | ".join(f"{e:.1%}" for e in np.max(errors, axis=0)) + " |")
    if options.full:
        print(
            "\n| Film | Frames of each dish | Falls over 0.03 | Last coverage |\n|---|---|--:|---|"
        )
        for path in sorted(FILMS.glob("*.mp4")):
            print(film_row(path, model))


if __name__ == "__main__":
    main()
