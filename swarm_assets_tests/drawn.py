"""A simulated plate with its exact answer, for tests of corrections."""

from functools import cache

import numpy as np

from swarm_assets.plates.flatten import cut_plate
from swarm_assets.plates.simulate import Growth, draw_plate

EDGES_CM = (0.7, 1.5, 2.3, 3.0)


@cache
def drawn_plate():
    """The scan, its plate and the true segmentation: circles at `EDGES_CM`, off centre."""
    scan = draw_plate(Growth(edges_cm=EDGES_CM, offset_cm=(0.4, -0.3)))
    plate = cut_plate(scan.image, scan.truth.dish, scan.truth.inoculum)
    return scan, plate, scan.truth.segmentation(plate)


def radii_cm(segmentation):
    return np.nanmean(segmentation.boundaries_px, axis=1) / drawn_plate()[0].truth.px_per_cm
