"""Draw the simulated plates of the example in compare.md, into the folder `dose`."""

from itertools import product
from pathlib import Path

import numpy as np
from PIL import Image

from swarm_assets.plates.simulate import Growth, Look, draw_plate

Path("dose").mkdir(exist_ok=True)
design = product(["WT", "mutant"], [0, 20, 40], [14, 15, 16], [1, 2])
for seed, (strain, mM, day, plate) in enumerate(design):
    width_cm = 0.9 if strain == "WT" else 0.7 - (0.005 + 0.0005 * (day - 15)) * mM
    width_cm += 0.03 * (day - 15) + np.random.default_rng(seed).normal(0, 0.015)
    edges_cm = tuple(0.6 + ring * width_cm for ring in range(4))
    scan = draw_plate(Growth(edges_cm), Look(dpi=130), seed=seed)
    name = f"{strain}_{mM}mM" if day != 15 else f"{strain.lower()}_{mM}_mM"
    Image.fromarray(scan.image).save(f"dose/{name}_202410{day}_{plate}.jpg", quality=92)
