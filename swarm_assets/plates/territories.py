"""Dividing a dish's growth among its colonies, and which of them meet."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import cv2
import numpy as np

from swarm_assets.arrays import Array, BoolArray, FloatArray
from swarm_assets.plates.plate import VIEW_SIZE, Dish, Inoculum
from swarm_assets.plates.segmentation import Colony

# Colonies this many view pixels apart, or 0.5 mm on a 90 mm dish, have met.
CONTACT = 4


def labelled(masks: Sequence[BoolArray]) -> Array:
    """A view in which each pixel is 0, or 1 more than the index of the last mask that has it."""
    labels = np.zeros((VIEW_SIZE, VIEW_SIZE), np.uint16)
    for label, mask in enumerate(masks, start=1):
        labels[mask] = label
    return labels


def nearest_labels(labels: Array) -> tuple[Array, Array]:
    """For each pixel, the label that is nearest to it, and how far off that is."""
    apart, nearest = cv2.distanceTransformWithLabels(
        (labels == 0).view(np.uint8), cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
    )
    return labels[labels > 0][nearest.astype(np.intp) - 1], apart


def box_about(mask: BoolArray, margin: int = 0) -> tuple[slice, slice]:
    """The rows and columns that hold a mask."""
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    return np.s_[
        max(top - margin, 0) : top + height + margin, max(left - margin, 0) : left + width + margin
    ]


def share_out(
    growth: BoolArray, cores: Sequence[BoolArray], *, with_strays: bool = True
) -> list[BoolArray]:
    """Each core's share of `growth`: what it reaches first by spreading through the growth.

    A tendril so stays with its own colony. A stray piece, which none reaches, goes to the nearest.
    """
    from skimage.segmentation import watershed

    labels = labelled(cores)
    if not labels.any():
        return [np.zeros_like(growth) for _ in cores]
    nearest, apart = nearest_labels(labels)
    reached = watershed(apart, labels * growth, mask=growth, connectivity=2)
    strays = nearest if with_strays else 0
    owners = np.where(reached > 0, reached, strays)
    return [growth & (owners == label) for label in range(1, len(cores) + 1)]


def with_contacts(colonies: Iterable[Colony]) -> tuple[Colony, ...]:
    """The colonies, with `touches_neighbour` set from their masks."""
    found = list(colonies)
    labels = labelled([colony.mask for colony in found])
    square = np.ones((2 * CONTACT + 1,) * 2, np.uint8)
    highest = cv2.dilate(labels, square)
    lowest = cv2.erode(np.where(labels, labels, len(found) + 1).astype(np.uint16), square)
    met = set(labels[highest > lowest].tolist())
    return tuple(
        replace(colony, touches_neighbour=label in met) for label, colony in enumerate(found, 1)
    )


def middle(dish: Dish, mask: BoolArray) -> Inoculum:
    """For a colony that shows no spot."""
    x_px, y_px = dish.to_scan(middle_of(mask)).tolist()
    return Inoculum(x_px, y_px, 0.0)


def middle_of(mask: BoolArray) -> FloatArray:
    """The (x, y) centre of a colony's body, which tendrils do not pull aside."""
    rows, columns = box_about(mask)
    padded = np.pad(mask[rows, columns], 1).view(np.uint8)
    depth = cv2.distanceTransform(padded, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    body = cv2.moments((depth >= 0.8 * depth.max()).view(np.uint8), binaryImage=True)
    point = np.array([body["m10"], body["m01"]]) / body["m00"]
    if not padded[round(point[1]), round(point[0])]:
        point = np.array(cv2.minMaxLoc(depth)[3], float)
    return point + np.array([columns.start, rows.start]) - 1


def pixel_at(dish: Dish, point_px: FloatArray | Inoculum) -> tuple[int, int]:
    """The view's (row, column) that is nearest to a point of the scan."""
    if isinstance(point_px, Inoculum):
        point_px = np.array([point_px.x_px, point_px.y_px])
    column, row = np.rint(dish.to_view(point_px)).clip(0, VIEW_SIZE - 1).astype(int).tolist()
    return row, column


def spot_mask(dish: Dish, spot: Inoculum, least_radius: int = 2) -> BoolArray:
    """A view mask of a spot, with a radius of at least so many view pixels."""
    radius = max(round(spot.radius_px / dish.px_per_view_pixel), least_radius)
    mask = np.zeros((VIEW_SIZE, VIEW_SIZE), np.uint8)
    cv2.circle(mask, pixel_at(dish, spot)[::-1], radius, 1, cv2.FILLED)
    return mask.view(bool)


def piece_at(mask: BoolArray, pixel: tuple[int, int]) -> BoolArray:
    """The connected piece of `mask` that holds a (row, column); empty if none does."""
    filled = mask.astype(np.uint8)
    if mask[pixel]:
        cv2.floodFill(filled, None, (int(pixel[1]), int(pixel[0])), 2, flags=8)
    return filled == 2
