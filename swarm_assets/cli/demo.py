"""`swarm demo`."""

from pathlib import Path

import click

from swarm_assets.cli.measure import measure_folder
from swarm_assets.cli.options import data_option, workers_option
from swarm_assets.cli.raman import run_example
from swarm_assets.cli.summary import shown
from swarm_assets.store.files import replacing
from swarm_assets.store.folder import DataFolder

RING_WIDTHS_CM = {"wildtype": 0.8, "mutant": 0.5}
DAYS = ("day1", "day2")
REPLICATES = 3
DISH_MM = 90.0


@click.command()
@workers_option
@data_option
def demo(workers: int | None, folder: DataFolder) -> None:
    """Run on simulated plates and spectra, in demo/ within the data folder."""
    from swarm_assets.compare.request import SECTION

    apart = DataFolder(folder.root / "demo").prepare()
    source = apart.scans / "simulated_plates"
    click.secho("Everything below is simulated, and is kept apart from real results.", fg="yellow")
    _draw_scans(source)
    options = {
        "dish_mm": DISH_MM,
        "pattern": "simulated_{strain}_{day}_*",
        "sections": {SECTION: {"by strain": {"by": "strain"}}},
    }
    measure_folder(apart, source, options, workers=workers)
    click.echo()
    run_example(apart)
    query = "select file, colony_area_cm2, ring_count from plates"
    click.echo(f'\nTry: swarm sql "{query}" --data "{shown(apart.root)}"')


def _draw_scans(source: Path) -> None:
    """Two strains on two days; the mutant's rings are narrower."""
    import numpy as np
    from PIL import Image

    from swarm_assets.plates.simulate import Growth, Look, draw_plate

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


COMMANDS = [demo]
