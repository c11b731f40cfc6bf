"""What every segmenter, learned or not, says about a plate."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from swarm_assets.arrays import BoolArray, FloatArray
from swarm_assets.plates.outline import reach_px
from swarm_assets.plates.plate import POLAR_ANGLES, POLAR_ROWS, VIEW_SIZE, Inoculum, Plate

NOT_A_SWARM = "separate colonies, not a swarm"
NO_BOUNDARIES = np.empty((0, POLAR_ANGLES))

_SAME_LINE_ROWS = 6


@dataclass(frozen=True, eq=False)
class Colony:
    """One colony of a dish: a view mask, and ring boundaries as radii about its own `centre`."""

    number: int
    centre: Inoculum
    mask: BoolArray
    boundaries_px: FloatArray = field(default_factory=lambda: NO_BOUNDARIES)
    touches_neighbour: bool = False

    def alone(self, plate: Plate) -> tuple[Plate, "Segmentation"]:
        """The plate about this colony's centre, and this colony as all of its growth."""
        about = plate if self.centre == plate.inoculum else replace(plate, inoculum=self.centre)
        return about, Segmentation(self.mask, self.boundaries_px)


@dataclass(frozen=True, eq=False)
class Segmentation:
    """All of a dish's growth, and its ring boundaries.

    `colony` is a view mask, within `Plate.agar`. `boundaries_px` is (boundary, polar angle):
    radii about the inoculum, innermost first, NaN in gaps. The inoculum spot's own edge is not
    among them. A growth front that stops short of the rim is the last, unless it would be the
    only one: that colony has no rings. `flags` are reasons for a person to look, and `doubt`,
    from 0 to 1, ranks plates by how much a correction would teach.

    A dish's one colony is traced about `Plate.inoculum`, and has no `parts`. Several colonies are
    `parts`, by number, each with its own boundaries; so is what a frame of a series shows of
    them, be it only one. Ordinary plating is not `countable`: its areas are unknown.
    """

    colony: BoolArray
    boundaries_px: FloatArray
    flags: tuple[str, ...] = ()
    doubt: float = 0.0
    parts: tuple[Colony, ...] = ()
    countable: bool = True

    @classmethod
    def of_parts(
        cls, parts: Iterable[Colony], flags: tuple[str, ...] = (), doubt: float = 0.0
    ) -> "Segmentation":
        ordered = tuple(sorted(parts, key=lambda part: part.number))
        growth = np.zeros((VIEW_SIZE, VIEW_SIZE), bool)
        for part in ordered:
            growth |= part.mask
        return cls(growth, NO_BOUNDARIES, flags, doubt, ordered)

    @classmethod
    def uncountable(cls) -> "Segmentation":
        return replace(cls.of_parts((), (NOT_A_SWARM,), 1.0), countable=False)

    def colonies(self, plate: Plate) -> tuple[Colony, ...]:
        """Each colony, whether the dish has none, one or several."""
        if self.parts or not self.colony.any():
            return self.parts
        return (Colony(1, plate.inoculum, self.colony, self.boundaries_px),)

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
