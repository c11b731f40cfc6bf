"""From a network's maps of vessels and agar to round dishes and rectangles."""

import cv2
import numpy as np

from swarm_assets.arrays import Array, BoolArray, FloatArray
from swarm_assets.plates.outline import outlines
from swarm_assets.plates.plate import Dish
from swarm_assets.plates.square import Square
from swarm_assets.plates.territories import nearest_labels
from swarm_assets.plates.vessel_shapes import fit_vessel

_LEAST_AREA_SHARE = 0.003
_LEAST_SURE = 0.8


def fit_vessels(
    square: Square, vessel: FloatArray, agar: FloatArray, seen: BoolArray
) -> list[Dish]:
    """The vessels in two maps of probability, largest first. `seen` is of the same size."""
    # Dishes may touch, but their agar does not.
    pools: Array = ((agar > 0.5) & (vessel > 0.5) & seen).astype(np.uint8)
    pools = _parted(cv2.morphologyEx(pools, cv2.MORPH_OPEN, np.ones((3, 3))))
    count, labels, boxes, _ = cv2.connectedComponentsWithStats(pools, connectivity=4)
    sizes = boxes[:, cv2.CC_STAT_AREA]
    kept = [
        label
        for label in sorted(range(1, count), key=lambda label: -sizes[label])
        if sizes[label] > _LEAST_AREA_SHARE * vessel.size
        and vessel[labels == label].mean() > _LEAST_SURE
    ]
    if not kept:
        return []
    owners = np.full_like(labels, kept[0])
    if len(kept) > 1:
        owners, _ = nearest_labels(labels * np.isin(labels, kept))
    inner = cv2.erode(seen.astype(np.uint8), np.ones((3, 3)), borderValue=(0,)) > 0
    dishes: list[Dish] = []
    for label in kept:
        wall_px, agar_px = (
            square.to_scan(_edge_points(share, (owners == label), inner), len(vessel))
            for share in (vessel, np.minimum(agar, vessel))
        )
        hull: Array = cv2.convexHull(np.concatenate(outlines(labels == label)))[:, 0]
        hull_px = square.to_scan(hull, len(vessel))
        dish = fit_vessel(wall_px, agar_px, hull_px, square.side_px / len(vessel))
        if dish and not any(holds(other, dish.centre_px) for other in dishes):
            dishes.append(dish)
    return dishes


def _parted(pools: Array) -> Array:
    """Without holes, and with a gap cut where round pools have run together at a narrow neck."""
    parted = np.zeros_like(pools)
    for outline in cv2.findContours(pools, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        pool: Array = cv2.drawContours(np.zeros_like(pools), [outline], 0, (1,), cv2.FILLED)
        depth = cv2.distanceTransform(pool, cv2.DIST_L2, 3)
        hearts = (depth > 0.7 * depth.max()).astype(np.uint8)
        count = cv2.connectedComponents(hearts)[0] - 1
        if count > 1 and 0.8 < pool.sum() / (count * np.pi * depth.max() ** 2) < 1.25:
            nearest = cv2.distanceTransformWithLabels(1 - hearts, cv2.DIST_L2, 5)[1].astype(
                np.float32
            )
            pool *= cv2.dilate(nearest, np.ones((3, 3))) == nearest
        parted |= pool
    return parted


def holds(dish: Dish, point_px: FloatArray) -> bool:
    return bool(dish.is_agar(*dish.unslanted(point_px - dish.agar_centre_px)))


def _edge_points(share: FloatArray, own: BoolArray, inner: BoolArray) -> FloatArray:
    """Where a vessel's outline crosses a half, between pixels; not along the picture's edge."""
    columns, rows = max(outlines((share > 0.5) & own), key=cv2.contourArea).astype(int).T
    rows, columns = rows[inner[rows, columns]], columns[inner[rows, columns]]
    points = []
    for down, across in ((0, 1), (0, -1), (1, 0), (-1, 0)):
        here, beyond = share[rows, columns], share[rows + down, columns + across]
        part = (here - 0.5) / np.maximum(here - beyond, 1e-6)
        points.append(np.column_stack([columns + part * across, rows + part * down])[beyond <= 0.5])
    return np.concatenate(points)
