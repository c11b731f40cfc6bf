"""What every segmenter, learned or not, says about a plate."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from swarm_assets.arrays import BoolArray, FloatArray
from swarm_assets.plates.outline import reach_px
from swarm_assets.plates.plate import POLAR_ANGLES, POLAR_ROWS, Plate

_SAME_LINE_ROWS = 6


@dataclass(frozen=True, eq=False)
class Segmentation:
    """The colony and its ring boundaries.

    `colony` is a view mask, within `Plate.agar`. `boundaries_px` is (boundary, polar angle):
    radii about the inoculum, innermost first, NaN in gaps. The inoculum spot's own edge is not
    among them. A growth front that stops short of the rim is the last, unless it would be the
    only one: that colony has no rings. `flags` are reasons for a person to look, and `doubt`,
    from 0 to 1, ranks plates by how much a correction would teach.
    """

    colony: BoolArray
    boundaries_px: FloatArray
    flags: tuple[str, ...] = ()
    doubt: float = 0.0

    @classmethod
    def within_agar(cls, plate: Plate, colony: BoolArray, edges_px: FloatArray) -> "Segmentation":
        """A colony and its terrace edges, front included, cut to the agar that can be seen."""
        rows = np.rint(np.nan_to_num(edges_px) / plate.px_per_row).astype(int)
        seen = plate.polar_agar[rows.clip(0, POLAR_ROWS - 1), np.arange(POLAR_ANGLES)]
        edges_px = np.where(seen & (rows < POLAR_ROWS), edges_px, np.nan)
        edges_px = edges_px[np.isfinite(edges_px).any(axis=1)]
        colony = colony & plate.agar
        if len(edges_px) == 1:
            beyond_px = np.nan_to_num(reach_px(plate, colony)) - edges_px[0]
            if np.nanmedian(beyond_px) < _SAME_LINE_ROWS * plate.px_per_row:
                edges_px = edges_px[:0]
        return cls(colony, edges_px)


Segmenter = Callable[[Plate], Segmentation]
