"""A picture at its full size, a half, a quarter and so on, each made only if it is needed."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from swarm_assets.arrays import ByteArray, FloatArray
from swarm_assets.plates.resample import bin_pixels, square_about


@dataclass(frozen=True, eq=False)
class Pyramid:
    """`size_px` is (width, height). `decoders` give the levels that a file can give directly."""

    size_px: tuple[int, int]
    decoders: dict[int, Callable[[], ByteArray]]
    _levels: dict[int, ByteArray] = field(default_factory=dict)

    @classmethod
    def of(cls, picture: "ByteArray | Pyramid") -> "Pyramid":
        if isinstance(picture, Pyramid):
            return picture
        return cls((picture.shape[1], picture.shape[0]), {}, {0: picture})

    def level(self, halvings: int = 0) -> ByteArray:
        if halvings not in self._levels:
            decode = self.decoders.get(halvings)
            self._levels[halvings] = decode() if decode else bin_pixels(self.level(halvings - 1), 2)
        return self._levels[halvings]

    def square(
        self, centre_px: FloatArray, px_per_pixel: float, size: int, slant: FloatArray
    ) -> ByteArray:
        """As `square_about`, from the smallest level that is fine enough."""
        halvings = int(np.log2(np.clip(px_per_pixel / 0.875, 1, min(self.size_px))))
        factor = 2**halvings
        centre = (centre_px + 0.5) / factor - 0.5
        return square_about(self.level(halvings), centre, px_per_pixel / factor, size, slant)
