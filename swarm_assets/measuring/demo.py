"""An experiment of simulated plates, kept apart from real results."""

from pathlib import Path

import numpy as np
from PIL import Image

from swarm_assets.measuring.options import settle_experiment
from swarm_assets.plates.simulate import Growth, Look, draw_plate
from swarm_assets.store.files import replacing
from swarm_assets.store.folder import DataFolder

RING_WIDTHS_CM = {"wildtype": 0.8, "mutant": 0.5}
DAYS = ("day1", "day2")
REPLICATES = 3
DISH_MM = 90.0


def prepare_demo(folder: DataFolder) -> tuple[DataFolder, str]:
    """The demo's own data folder, within `folder`, and its experiment, ready to be measured."""
    apart = DataFolder(folder.root / "demo").prepare()
    source = apart.scans / "simulated_plates"
    _draw_scans(source)
    experiment = settle_experiment(
        apart,
        source,
        dish_mm=DISH_MM,
        pattern="simulated_{strain}_{day}_*",
        sections={"compare": {"by strain": {"by": "strain"}}},
    )
    return apart, experiment.id


def _draw_scans(source: Path) -> None:
    """Two strains on two days; the mutant's rings are narrower."""
    plan = [(s, d, r) for s in RING_WIDTHS_CM for d in DAYS for r in range(1, REPLICATES + 1)]
    for seed, (strain, day, replicate) in enumerate(plan):
        path = source / f"simulated_{strain}_{day}_{replicate}.jpg"
        if path.exists():
            continue
        chance = np.random.default_rng(seed)
        usual_cm = RING_WIDTHS_CM[strain] * (1 + 0.05 * DAYS.index(day))
        growth = Growth(
            edges_cm=tuple(0.25 + np.cumsum(chance.normal(usual_cm, 0.04, 4))),
            lopsidedness=chance.uniform(0, 0.05),
            lopsided_deg=chance.uniform(0, 360),
            waviness=0.02,
        )
        scan = draw_plate(growth, Look(dpi=200, dish_mm=DISH_MM), seed=seed)
        with replacing(path) as partial:
            Image.fromarray(scan.image).save(partial, "JPEG", quality=92)
