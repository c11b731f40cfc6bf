"""The colony as a dish's change shows it, in the pixels and densities of `change`."""

import cv2
import numpy as np

from swarm_assets.arrays import Array, BoolArray, FloatArray
from swarm_assets.plates.change import SIZE, Change
from swarm_assets.plates.morphology import disc, widened
from swarm_assets.plates.paths import best_closed_path
from swarm_assets.plates.resample import directions, rays

_FAINTEST_FILM = 0.003
_PLAIN_GROWTH = 0.01
_ANGLES = 120
_RADII = np.arange(0.7 * SIZE)


class Front:
    """One colony, frame after frame. `at_start` is what had grown in the reference frame."""

    def __init__(self, centre: FloatArray, spot_radius: float, at_start: BoolArray) -> None:
        rows, columns = np.indices(at_start.shape)
        self._spot = np.hypot(columns - centre[0], rows - centre[1]) <= max(spot_radius, 2)
        self._centre = centre
        self._at_start = self._before = at_start

    def at_a_glance(self, change: Change, outlined: BoolArray) -> BoolArray:
        """All that may be growth, going by one frame."""
        return self._joined(self._plain(change, outlined) | self._film(change, change))

    def advance(self, change: Change, later: Change, outlined: BoolArray) -> BoolArray:
        """The colony, given the next frame too.

        Growth stays, whereas mist and shadows pass. So what is new must show in the next frame
        as well, unless this frame's own outline has it.
        """
        sure = self._before | (outlined & (change.density > 2 * _PLAIN_GROWTH))
        plain = self._plain(change, outlined) & (sure | self._plain(later, outlined))
        self._before = colony = self._joined(plain | self._film(change, later))
        # Blur spreads a steep edge past a low threshold, so the edge goes at half its height.
        core = ~widened(~colony, 4)
        crest = cv2.dilate(change.density, disc(3))
        high, steep = change.density > 0.42 * crest, crest > 1.5 * _PLAIN_GROWTH
        return colony & (core | high | ~steep | self._at_start)

    def _plain(self, change: Change, outlined: BoolArray) -> BoolArray:
        """Growth of any shape. The noisier the change, the more the frame's own outline counts."""
        least = _PLAIN_GROWTH + change.noise * np.where(outlined, -3, 2)
        # What was there from the start stays unless it has thinned.
        thinned = -_PLAIN_GROWTH - 2 * change.noise - 0.03 * outlined
        return change.density > np.where(self._at_start, thinned, least)

    def _film(self, change: Change, later: Change) -> BoolArray:
        """A film too faint to tell pixel by pixel, as the smooth outline that best encloses it."""
        # A dense colony shades the agar beside it a little.
        glare = 0.06 * np.maximum(cv2.blur(change.density, (31, 31)), 0)
        least = _FAINTEST_FILM + change.noise + glare
        thickening = 0.0 if later is change else _FAINTEST_FILM
        excess = np.minimum(change.density - least, later.density - least - thickening)
        evidence = np.clip(excess / _FAINTEST_FILM, -1, 1)
        # Plain growth and its blur say nothing about a film, either way.
        plain = (excess > 1.5 * _PLAIN_GROWTH + change.noise) | self._at_start
        evidence[widened(plain | self._spot, 2)] = 0
        evidence[~change.agar] = 0
        score = np.cumsum(rays(evidence, self._centre, _RADII, _ANGLES), axis=0)
        radii = _RADII[best_closed_path(score, max_jump=6, jump_cost=0.8)]
        corners = self._centre + radii[:, None] * directions(_ANGLES)
        film = np.zeros((SIZE, SIZE), np.uint8)
        cv2.fillPoly(film, [np.rint(16 * corners).astype(np.int32)], (1,), shift=4)
        return (film > 0) & (cv2.blur(excess, (9, 9)) > -least - thickening)

    def _joined(self, grown: BoolArray) -> BoolArray:
        """The growth that is joined to the spot, with pinholes filled."""
        closed = cv2.morphologyEx(grown.astype(np.uint8), cv2.MORPH_CLOSE, disc(1))
        pieces: Array = cv2.connectedComponents(closed)[1]
        central = np.zeros(pieces.max() + 1, bool)
        central[pieces[self._spot]] = True
        central[0] = False
        colony = central[pieces]
        _, holes, sizes, _ = cv2.connectedComponentsWithStats((~colony).astype(np.uint8))
        return colony | (sizes[:, cv2.CC_STAT_AREA] < 0.004 * colony.size)[holes.astype(np.intp)]
