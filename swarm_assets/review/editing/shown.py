"""One plate as it stands on the page."""

from dataclasses import dataclass
from functools import cached_property

from swarm_assets.measuring.corrections import Saved
from swarm_assets.measuring.stored import StoredPlate
from swarm_assets.plates.correction import Correction
from swarm_assets.plates.plate import Plate
from swarm_assets.plates.segmentation import Segmentation


@dataclass(frozen=True, eq=False)
class Shown:
    """`stored` and `plate` carry the correction that is in `saved`."""

    stored: StoredPlate
    saved: Saved
    plate: Plate

    @property
    def correction(self) -> Correction:
        return self.saved.correction

    @cached_property
    def segmentation(self) -> Segmentation:
        return self.stored.segmentation(self.plate)

    @property
    def revision(self) -> str:
        """Changes with the correction and with the machine's answer beneath it."""
        return f"{self.saved.revision}/{self.stored.masks_key}"
