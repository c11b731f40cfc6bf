"""Finding where a colony started: a small round spot that the rest of the pattern surrounds."""

from dataclasses import dataclass
from functools import cache, lru_cache

import cv2
import numpy as np

from swarm_assets.arrays import Array, BoolArray, ByteArray, FloatArray
from swarm_assets.plates.circles import fit_circle
from swarm_assets.plates.plate import VIEW_MARGIN, VIEW_SIZE, Dish, Inoculum, Plate
from swarm_assets.plates.resample import bin_pixels, directions, rays

DOUBTFUL = "centre is doubtful"
NO_SPOT = "no inoculum spot seen"

_OUTER_RADIUS = VIEW_SIZE / (2 * VIEW_MARGIN)
_BIN = 4
_PADDED = 240
# As shares of the dish's radius: a spot of 2 to 16 mm on a 90 mm dish, then what surrounds it.
_SPOT_RADII = np.geomspace(0.028, 0.18, 9)
_RING_RADII = np.geomspace(0.08, 0.6, 14)
_SMALLEST_SPOT = 0.024
_ANGLES = 64
_FAINTEST_SLOPE = 0.35
_ENCLOSED = 0.42


@dataclass(frozen=True)
class _Candidate:
    """A point in the view. `enclosure`, from 0 to 1, is how fully the best larger ring faces it."""

    centre: FloatArray
    score: float
    enclosure: float


@dataclass(frozen=True)
class _Spot:
    """In view pixels."""

    centre: FloatArray
    radius: float

    def in_scan(self, dish: Dish, flags: tuple[str, ...] = ()) -> Inoculum:
        x_px, y_px = dish.to_scan(self.centre).tolist()
        return Inoculum(x_px, y_px, self.radius * dish.px_per_view_pixel, flags)


def find_inoculum(grey: ByteArray, agar: BoolArray, dish: Dish) -> Inoculum:
    """The spot in a dish's view, darker or lighter than its surroundings.

    A colony without a spot gives its own centre and a radius of 0; an empty plate, the agar's.
    """
    agar_centre = dish.to_view(np.array([dish.agar_x_px, dish.agar_y_px]))
    candidates = _candidates(grey, agar, agar_centre, leeway=0.8)
    if not candidates:
        return Inoculum(dish.agar_x_px, dish.agar_y_px, 0.0, (NO_SPOT,))
    smooth, least_slope = _prepared(grey, agar)

    judged = []
    for candidate in candidates:
        if candidate.score > 0.6 * candidates[0].score:
            spot = _fit_spot(smooth, candidate.centre, least_slope)
            judged.append((candidate.score * (1 if spot else 0.85), candidate, spot))
    (score, best, spot), *rivals = sorted(judged, key=lambda entry: -entry[0])

    enclosed = best.enclosure > _ENCLOSED
    central = np.hypot(*(best.centre - agar_centre)) < 0.35 * _OUTER_RADIUS
    if spot is not None:
        others = [(other_score, other) for other_score, _, other in rivals if other]
        contested = any(
            other_score > 0.85 * score and _is_another(other, spot) for other_score, other in others
        )
        doubtful = contested or not (enclosed or central)
        if enclosed or _solidity(smooth, spot) > (1 if doubtful else 0.3):
            return spot.in_scan(dish, (DOUBTFUL,) if doubtful else ())
    x_px, y_px = dish.to_scan(best.centre if enclosed and central else agar_centre).tolist()
    return Inoculum(x_px, y_px, 0.0, (NO_SPOT,))


def _is_another(other: _Spot, spot: _Spot) -> bool:
    apart = np.hypot(*(other.centre - spot.centre)) > spot.radius
    return bool(apart and other.radius > 0.7 * spot.radius)


def _solidity(smooth: FloatArray, spot: _Spot) -> float:
    """Contrast over unevenness: high for a solid disc on agar, low for a letter or a bubble."""
    inside = rays(smooth, spot.centre, spot.radius * np.linspace(0.2, 0.7, 4), _ANGLES)
    around = rays(smooth, spot.centre, spot.radius * np.linspace(1.6, 2.4, 4), _ANGLES)
    unevenness = sum(np.ptp(np.quantile(part, [0.1, 0.9])) for part in (inside, around))
    return float(abs(inside.mean() - around.mean()) / (unevenness + 0.5))


def inoculum_near(plate: Plate, point_px: FloatArray) -> Inoculum | None:
    """The spot that an (x, y) point of the scan lies in, or None if there is no clear one."""
    smooth, least_slope = _prepared_plate(plate)
    point = plate.dish.to_view(np.asarray(point_px, float))
    for candidate in _candidates(plate.grey, plate.agar, point, leeway=0.1):
        spot = _fit_spot(smooth, candidate.centre, least_slope)
        if spot and np.hypot(*(spot.centre - point)) < spot.radius:
            return spot.in_scan(plate.dish)
    return None


def spot_about(plate: Plate, point: FloatArray, largest: float) -> Inoculum | None:
    """The clear spot that holds a view point near its centre, up to a radius in view pixels."""
    if largest < _SMALLEST_SPOT * _OUTER_RADIUS:
        return None
    smooth, least_slope = _prepared_plate(plate)
    spot = _fit_spot(smooth, point, least_slope)
    if spot and np.hypot(*(spot.centre - point)) < spot.radius < largest:
        return spot.in_scan(plate.dish)
    return None


@lru_cache(maxsize=1)
def _prepared_plate(plate: Plate) -> tuple[Array, float]:
    """Once for all the colonies of a dish."""
    return _prepared(plate.grey, plate.agar)


def _prepared(grey: ByteArray, agar: BoolArray) -> tuple[Array, float]:
    """The view smoothed, and the least slope in it that can be a spot's edge."""
    smooth = cv2.GaussianBlur(grey.astype(np.float32), (9, 9), 1.5)
    slopes = np.abs(smooth[2::8, ::8] - smooth[::8, ::8])[agar[::8, ::8]] / 2
    return smooth, max(_FAINTEST_SLOPE, 0.6 * float(np.median(slopes)))


@cache
def _disc_spectra() -> list[FloatArray]:
    """Filters that turn a field's divergence into its mean outward flow through a circle."""
    axis = np.fft.fftfreq(_PADDED, 1 / _PADDED)
    distance = np.hypot(axis[:, None], axis)
    radii = np.concatenate([_SPOT_RADII, _RING_RADII]) * _OUTER_RADIUS / _BIN
    discs = [np.clip(radius + 0.5 - distance, 0, 1) / (2 * np.pi * radius) for radius in radii]
    return [np.asarray(cv2.dft(disc.astype(np.float32))) for disc in discs]


def _candidates(
    grey: ByteArray, agar: BoolArray, expected: FloatArray, leeway: float
) -> list[_Candidate]:
    """The points that most edges face, best first.

    Scores are halved at `leeway` dish radii from the `expected` point.
    """
    size = VIEW_SIZE // _BIN
    small = cv2.resize(grey.astype(np.float32), (size, size), interpolation=cv2.INTER_AREA)
    inside = cv2.erode(bin_pixels(agar.astype(np.uint8), _BIN), np.ones((7, 7))) > 0
    if not inside.any():
        return []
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
    spot, rings = flows[: len(_SPOT_RADII)].max(axis=0) * inside, flows[len(_SPOT_RADII) :]
    enclosure = rings.max(axis=0)
    axis = (np.arange(size) + 0.5) * _BIN - 0.5
    off_centre = np.hypot(axis - expected[0], axis[:, None] - expected[1]) / _OUTER_RADIUS
    # Rings are seldom quite concentric, so they vouch for a neighbourhood and the spot for a point.
    surroundings = cv2.GaussianBlur(2.5 * rings.mean(axis=0) + 0.7 * enclosure, (0, 0), 2.5)
    score = (
        (spot + surroundings + _bulk(small, inside)) * inside / (1 + (off_centre / leeway) ** 2)
    ).astype(np.float32)
    rows, columns = np.nonzero((score >= cv2.dilate(score, np.ones((7, 7)))) & (score > 0))
    best = np.argsort(-score[rows, columns])[:3]
    return [
        _Candidate(axis[[column, row]], float(score[row, column]), float(enclosure[row, column]))
        for row, column in zip(rows[best], columns[best], strict=True)
    ]


def _bulk(small: Array, inside: BoolArray) -> FloatArray:
    """From 0 to 1, highest amid a colony's mass: the round tip of a lobe can pass for a spot."""
    contrast = (small - np.median(small[inside])) * inside
    coarse = cv2.resize(contrast, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
    mass = np.abs(cv2.GaussianBlur(coarse, (0, 0), 1.8) - cv2.GaussianBlur(coarse, (0, 0), 6))
    return cv2.resize(mass / (mass.max() + 2), small.shape, interpolation=cv2.INTER_CUBIC) ** 2


def _fit_spot(smooth: FloatArray, centre: FloatArray, least_slope: float) -> _Spot | None:
    """The innermost clear circular edge about a point near its centre."""
    radii = np.arange(0.01 * _OUTER_RADIUS, 0.21 * _OUTER_RADIUS)
    for _ in range(4):
        slope = np.gradient(rays(smooth, centre, radii, _ANGLES), axis=0)
        ordered = np.sort(slope, axis=1)
        rising, falling = ordered[:, _ANGLES // 4], -ordered[:, -1 - _ANGLES // 4]
        # A dried drop's rim has an inner side too, which slopes the other way and less steeply.
        sign, agreed = (1, rising) if rising.max() > falling.max() else (-1, falling)
        agreed = np.maximum(agreed, 0)
        sharp = cv2.morphologyEx(agreed[:, None], cv2.MORPH_TOPHAT, np.ones((15, 1)))[:, 0]
        is_peak = (agreed >= np.roll(agreed, 1)) & (agreed >= np.roll(agreed, -1))
        is_peak &= (radii > _SMALLEST_SPOT * _OUTER_RADIUS) & (radii < radii[-2])
        # A very small circle is more often the core of a spot than the spot.
        share = np.where(radii < 1.5 * _SMALLEST_SPOT * _OUTER_RADIUS, 0.8, 0.25)
        clear = np.flatnonzero(is_peak & (sharp > share * sharp[is_peak].max(initial=0)))
        if not len(clear):
            return None
        same_edge = clear[radii[clear] <= 1.3 * radii[clear[0]]]
        row = same_edge[agreed[same_edge].argmax()]
        near = slice(max(row - 4, 0), row + 5)
        weights = np.maximum(sign * slope[near], 1e-4) ** 4
        edge_radii = radii[near] @ weights / weights.sum(axis=0)
        circle = fit_circle(centre + edge_radii[:, None] * directions(_ANGLES), tolerance=1.5)
        centre = circle[:2]
    return _Spot(centre, float(circle[2])) if sharp[row] > least_slope else None
