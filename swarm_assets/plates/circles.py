"""Circles in a picture, from the arcs of its edges. A circle is an array of (x, y, radius)."""

from collections.abc import Callable, Iterator

import cv2
import numpy as np

from swarm_assets.arrays import ByteArray, FloatArray
from swarm_assets.plates.resample import directions, ray_points, rays

_ANGLES = 120
_CANDIDATES = 150
_MIN_VISIBLE = 0.4
_MIN_SUPPORT = 0.7


def fit_circle(points: FloatArray, tolerance: float) -> FloatArray:
    """The circle through (x, y) points, little moved by those over `tolerance` away from it."""
    origin = points.mean(axis=0)
    points = points - origin
    design = np.column_stack([2 * points, np.ones(len(points))])
    squares = (points**2).sum(axis=1)
    weights = np.ones(len(points))
    for slack in (4, 2, 1, 1, 1):
        weighted = design.T * weights
        x, y, rest = np.linalg.solve(weighted @ design + 1e-9 * np.eye(3), weighted @ squares)
        radius = np.sqrt(max(rest + x**2 + y**2, 0))
        misses = np.hypot(points[:, 0] - x, points[:, 1] - y) - radius
        weights = 1 / (1 + (misses / (slack * tolerance)) ** 2) ** 2
    return np.array([x + origin[0], y + origin[1], radius])


def find_circles(
    grey: ByteArray, min_radius: float, wanted: Callable[[FloatArray], bool]
) -> Iterator[FloatArray]:
    """Circles that have an edge most of the way round, largest first.

    `wanted` is asked before each is worked on, so that the caller can pass over what it has.
    """
    smooth = cv2.GaussianBlur(grey, (5, 5), 0.8)
    right, down = cv2.spatialGradient(smooth)
    slopes = np.dstack([right, down]).astype(np.float32)
    strength = cv2.magnitude(*cv2.split(slopes))[::2, ::2]
    typical, strong = np.percentile(strength, [30, 99.5])
    threshold = max(12.0, 0.1 * strong, min(4 * typical, 0.3 * strong))
    edges = cv2.Canny(right, down, threshold, 1.5 * threshold, L2gradient=True)

    for guess in _circles_through_arcs(np.asarray(edges), min_radius):
        circle = _settle(guess, slopes, threshold) if wanted(guess) else None
        if circle is not None and wanted(circle):
            yield circle


def _circles_through_arcs(edges: ByteArray, min_radius: float) -> FloatArray:
    """The circles on which most stretches of edge lie, largest first."""
    chains, _ = cv2.findContours(edges, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    chains = [chain for chain in chains if len(chain) > 2 * min_radius]
    if not chains:
        return np.empty((0, 3))
    points = np.concatenate(chains)[:, 0] @ np.array([1, 1j])
    points = np.convolve(points, np.ones(5) / 5, mode="same")

    circles = []
    for spacing in (6, 12, 24, 48, 96):
        starts = np.arange(0, len(points) - 4 * spacing, max(spacing // 3, 4))
        arcs = points[starts[:, None] + spacing * np.arange(5)]
        near, far = arcs[:, 2] - arcs[:, 0], arcs[:, 4] - arcs[:, 0]
        twice_area = (near.conj() * far).imag
        twice_area[np.abs(twice_area) < 1e-6] = 1e-6
        centres = arcs[:, 0] + (abs(near) ** 2 * far - abs(far) ** 2 * near) / (2j * twice_area)
        distances = abs(arcs - centres[:, None])
        radii = distances[:, 0]
        round_enough = np.ptp(distances, axis=1) < 0.5 + 0.008 * radii
        sized = (radii >= min_radius) & (radii < 0.75 * max(edges.shape))
        keep = round_enough & sized & (abs(far) > 0.7 * radii) & (abs(near) > spacing)
        weights = np.full(len(starts), spacing**2) / np.maximum(radii, 1) ** 2
        circles.append(np.column_stack([centres.real, centres.imag, radii, weights])[keep])
    votes = np.concatenate(circles)
    if not len(votes):
        return np.empty((0, 3))

    size_class = np.round(np.log(votes[:, 2]) / 0.05)
    cells = np.round(votes[:, :2] / (0.08 * np.exp(0.05 * size_class))[:, None])
    _, group = np.unique(
        (size_class * 4096 + cells[:, 0]) * 4096 + cells[:, 1], return_inverse=True
    )
    totals = np.bincount(group, votes[:, 3])
    means = np.column_stack([np.bincount(group, v * votes[:, 3]) / totals for v in votes.T[:3]])
    best = means[np.argsort(-totals, kind="stable")[:_CANDIDATES]]
    return best[np.argsort(-best[:, 2], kind="stable")]


def _settle(circle: FloatArray, slopes: FloatArray, threshold: float) -> FloatArray | None:
    """The circle moved onto the edges near it, or None if too little of it has an edge."""
    outward = directions(_ANGLES)
    height, width = slopes.shape[:2]
    for slack in (0.06, 0.03, 0.015):
        reach = int(1.5 + slack * circle[2])
        radii = circle[2] + np.arange(-reach, reach + 1)
        x, y = (values[0] for values in ray_points(circle[:2], circle[2:], _ANGLES))
        visible = (x >= 0) & (x <= width - 1) & (y >= 0) & (y <= height - 1)
        right, down = np.moveaxis(rays(slopes, circle[:2], radii, _ANGLES), 2, 0)
        across = np.abs(right * outward[:, 0] + down * outward[:, 1])
        along = np.abs(down * outward[:, 0] - right * outward[:, 1])
        across[(across < threshold) | (along > 0.25 * across)] = 0
        on_edge = across.any(axis=0) & visible
        if visible.mean() < _MIN_VISIBLE or on_edge.sum() < _MIN_SUPPORT * visible.sum():
            return None
        nearness = 1 - 0.5 * np.abs(radii - circle[2]) / reach
        edge_radii = radii[(across * nearness[:, None]).argmax(axis=0)]
        points = circle[:2] + edge_radii[:, None] * outward
        circle = fit_circle(points[on_edge], tolerance=0.5 * reach)
    return circle
