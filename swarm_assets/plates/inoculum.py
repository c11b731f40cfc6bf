"""Finding where a colony started: a small round spot that the rest of the pattern surrounds."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from swarm_assets.arrays import BoolArray, ByteArray, FloatArray
from swarm_assets.plates.circles import fit_circle
from swarm_assets.plates.plate import VIEW_MARGIN, VIEW_SIZE, Dish, Inoculum
from swarm_assets.plates.resample import bin_pixels, directions, rays

DOUBTFUL = "centre is doubtful"
NO_SPOT = "no inoculum spot seen"

_OUTER_RADIUS = VIEW_SIZE / (2 * VIEW_MARGIN)
_BIN = 4
_PADDED = 240
# As shares of the dish's radius: a spot of 2 to 16 mm on a 90 mm dish, then what surrounds it.
_SPOT_RADII = np.geomspace(0.028, 0.18, 9)
_RING_RADII = np.geomspace(0.08, 0.6, 14)
_ANGLES = 64


@dataclass(frozen=True)
class _Spot:
    """In view pixels. `clarity` is the edge's slope, along most of it, over the agar's noise."""

    centre: FloatArray
    radius: float
    clarity: float


def find_inoculum(grey: ByteArray, agar: BoolArray, dish: Dish) -> Inoculum:
    """The spot in a dish's view, darker or lighter than its surroundings."""
    agar_centre = dish.to_view(np.array([dish.agar_x_px, dish.agar_y_px]))
    smooth = cv2.GaussianBlur(grey.astype(np.float32), (9, 9), 1.5)
    noise = (
        max(
            float(np.median(np.abs(smooth[2::6, ::6] - smooth[:-2:6, ::6])[agar[1:-1:6, ::6]])) / 2,
            0.06,
        )
        if agar[1:-1:6, ::6].any()
        else 1.0
    )
    candidates = _candidates(grey, agar, agar_centre)
    spots = [(score, _fit_spot(smooth, centre, noise)) for score, centre in candidates]
    score, spot = spots[0]
    if spot.clarity < 2:
        return Inoculum(dish.agar_x_px, dish.agar_y_px, 0.0, (NO_SPOT,))
    x_px, y_px = dish.to_scan(spot.centre)
    flags = (DOUBTFUL,) if len(spots) > 1 and spots[1][0] > 0.85 * score else ()
    return Inoculum(float(x_px), float(y_px), spot.radius * dish.px_per_view_pixel, flags)


@cache
def _disc_spectra() -> list[FloatArray]:
    """Filters that turn a field's divergence into its mean outward flow through a circle."""
    axis = np.fft.fftfreq(_PADDED, 1 / _PADDED)
    distance = np.hypot(axis[:, None], axis)
    radii = np.concatenate([_SPOT_RADII, _RING_RADII]) * _OUTER_RADIUS / _BIN
    discs = [np.clip(radius + 0.5 - distance, 0, 1) / (2 * np.pi * radius) for radius in radii]
    return [np.asarray(cv2.dft(disc.astype(np.float32))) for disc in discs]


def _candidates(
    grey: ByteArray, agar: BoolArray, agar_centre: FloatArray
) -> list[tuple[float, FloatArray]]:
    """Scores and view positions of the points that most edges face, best first."""
    size = VIEW_SIZE // _BIN
    small = cv2.resize(grey.astype(np.float32), (size, size), interpolation=cv2.INTER_AREA)
    inside = cv2.erode(bin_pixels(agar.astype(np.uint8), _BIN), np.ones((7, 7))) > 0
    if not inside.any():
        return [(0.0, agar_centre)]
    right, down = (cv2.Sobel(small, cv2.CV_32F, *order) / 8 for order in ((1, 0), (0, 1)))
    length = cv2.magnitude(right, down)
    weight = inside / (length + max(2 * float(np.median(length[inside])), 0.3))
    divergence = np.zeros((_PADDED, _PADDED), np.float32)
    divergence[:size, :size] = np.gradient(right * weight, axis=1) + np.gradient(
        down * weight, axis=0
    )
    spectrum = cv2.dft(divergence)
    flows = np.abs(
        [
            cv2.idft(cv2.mulSpectrums(spectrum, disc, 0), flags=cv2.DFT_SCALE)[:size, :size]
            for disc in _disc_spectra()
        ]
    )
    spot, rings = flows[: len(_SPOT_RADII)].max(axis=0), flows[len(_SPOT_RADII) :].mean(axis=0)
    axis = (np.arange(size) + 0.5) * _BIN - 0.5
    off_centre = np.hypot(axis - agar_centre[0], axis[:, None] - agar_centre[1]) / _OUTER_RADIUS
    score = ((spot + 2 * rings) * inside / (1 + (off_centre / 0.7) ** 2)).astype(np.float32)
    rows, columns = np.nonzero(score >= cv2.dilate(score, np.ones((11, 11))))
    best = np.argsort(-score[rows, columns])[:3]
    return [
        (float(score[row, column]), np.array([axis[column], axis[row]]))
        for row, column in zip(rows[best], columns[best], strict=True)
    ]


def _fit_spot(smooth: FloatArray, centre: FloatArray, noise: float) -> _Spot:
    """The innermost clear circular edge about a point near its centre."""
    radii = np.arange(0.018 * _OUTER_RADIUS, 0.2 * _OUTER_RADIUS)
    radius = clarity = 0.0
    for _ in range(3):
        slope = np.gradient(rays(smooth, centre, radii, _ANGLES), axis=0)
        ordered = np.sort(slope, axis=1)
        rising, falling = ordered[:, _ANGLES // 4], -ordered[:, -1 - _ANGLES // 4]
        agreed = np.maximum(rising, falling)
        padded = np.pad(agreed, 1, constant_values=np.inf)
        peaks = np.flatnonzero((agreed >= padded[:-2]) & (agreed >= padded[2:]) & (agreed > 0))
        if not len(peaks):
            return _Spot(centre, 0.0, 0.0)
        clear = peaks[agreed[peaks] >= 0.35 * agreed[peaks].max()]
        # A dried drop has a rim, whose inner side is not yet the spot's edge.
        same_spot = clear[radii[clear] <= 2 * radii[clear[0]]]
        row = same_spot[agreed[same_spot].argmax()]
        near = slice(max(row - 4, 0), row + 5)
        signed = np.maximum(slope[near] * (1 if rising[row] > falling[row] else -1), 1e-6) ** 4
        edge_radii = radii[near] @ signed / signed.sum(axis=0)
        circle = fit_circle(centre + edge_radii[:, None] * directions(_ANGLES), tolerance=1.5)
        centre, radius, clarity = circle[:2], float(circle[2]), float(agreed[row]) / noise
    return _Spot(centre, radius, clarity)
