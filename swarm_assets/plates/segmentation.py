"""What every segmenter, learned or not, says about a plate."""

from collections.abc import Callable
from dataclasses import dataclass

from swarm_assets.arrays import BoolArray, FloatArray
from swarm_assets.plates.plate import Plate


@dataclass(frozen=True, eq=False)
class Segmentation:
    """The colony and its ring boundaries.

    `colony` is a view mask, within `Plate.agar`. `boundaries_px` is (boundary, polar angle):
    radii about the inoculum, innermost first, NaN in gaps. The inoculum spot's own edge is not
    among them; a growth front that stops short of the rim is the last. `flags` are reasons for a
    person to look, and `doubt`, from 0 to 1, ranks plates by how much a correction would teach.
    """

    colony: BoolArray
    boundaries_px: FloatArray
    flags: tuple[str, ...] = ()
    doubt: float = 0.0


Segmenter = Callable[[Plate], Segmentation]
