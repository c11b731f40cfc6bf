"""What a person can do to a dish's colonies. Points are (x, y) in scan pixels.

Each edit keeps the other colonies' numbers; `tidy_numbers` then closes the gaps.
"""

from collections.abc import Iterable
from dataclasses import replace

import cv2
import numpy as np

from swarm_assets.arrays import BoolArray, FloatArray
from swarm_assets.errors import UserError
from swarm_assets.plates.correction import replace_colony, reshaped
from swarm_assets.plates.morphology import widened
from swarm_assets.plates.numbering import numbered
from swarm_assets.plates.plate import VIEW_SIZE, Inoculum, Plate
from swarm_assets.plates.regions import patch_at
from swarm_assets.plates.segmentation import Colony, Segmentation
from swarm_assets.plates.territories import (
    labelled,
    middle,
    piece_at,
    pixel_at,
    share_out,
    spot_mask,
    with_contacts,
)

# A click may miss a small colony by this many view pixels.
_CLICK_REACH = 8
_LEAST_SPLIT_SHARE = 0.01


def colony_at(plate: Plate, found: Segmentation, point_px: FloatArray) -> Colony:
    colonies = found.colonies(plate)
    pixel = _grown_near(plate, found, point_px)
    return colonies[labelled([colony.mask for colony in colonies])[pixel] - 1]


def take_in(plate: Plate, found: Segmentation, point_px: FloatArray) -> Segmentation:
    """With the missed growth at a point: part of the colonies it meets, or else a new one."""
    pixel, bare = _on_bare_agar(plate, found, point_px)
    patch = patch_at(plate, pixel, bare)
    if patch is None:
        # Growth that no edge sets off, and that looks like the rest, runs to the wall.
        patch = piece_at(bare, pixel)
        low, high = np.quantile(plate.grey[patch], [0.03, 0.97])
        if not low <= cv2.blur(plate.grey, (5, 5))[pixel] <= high:
            raise UserError("No edge can be made out there. Paint the growth in with the brush.")
    seam = widened(patch, 2) & widened(found.colony, 2) & bare
    if seam.any():
        return replace_colony(plate, found, found.colony | patch | seam)
    return _with_new(plate, found, patch)


def remove_patch(plate: Plate, found: Segmentation, point_px: FloatArray) -> Segmentation:
    """Without the false growth at a point: an island, or what stands out from a colony."""
    colony = colony_at(plate, found, point_px)
    pixel, centre = _grown_near(plate, found, point_px), pixel_at(plate.dish, colony.centre)
    false = piece = piece_at(colony.mask, pixel)
    if piece[centre]:
        patch = patch_at(plate, pixel, piece)
        if patch is not None and not patch[centre]:
            kept = piece_at(piece & ~widened(patch, 3), centre)
            false = piece & ~(widened(kept, 2) & ~patch)
    return replace_colony(plate, found, found.colony & ~false)


def add_colony(
    plate: Plate, found: Segmentation, point_px: FloatArray, radius_px: float | None = None
) -> Segmentation:
    """With one more colony: a disc of this radius, or else the patch at the point."""
    pixel, bare = _on_bare_agar(plate, found, point_px)
    if radius_px:
        centre = Inoculum(float(point_px[0]), float(point_px[1]), radius_px)
        return _with_new(plate, found, spot_mask(plate.dish, centre) & bare)
    patch = patch_at(plate, pixel, bare)
    if patch is None:
        raise UserError("No colony stands out there. Drag from its centre to its edge.")
    return _with_new(plate, found, patch)


def delete_colony(plate: Plate, found: Segmentation, point_px: FloatArray) -> Segmentation:
    return _replacing(plate, found, [colony_at(plate, found, point_px).number], [])


def split_colony(plate: Plate, found: Segmentation, line_px: FloatArray) -> Segmentation:
    """With the colony that a line crosses most divided along it."""
    cut = np.zeros((VIEW_SIZE, VIEW_SIZE), np.uint8)
    cv2.polylines(cut, [np.rint(plate.dish.to_view(line_px)).astype(np.int32)], False, 1, 3)
    crossed = max(found.colonies(plate), key=lambda each: cut[each.mask].sum(), default=None)
    sides: list[BoolArray] = []
    if crossed is not None:
        on_line = np.unravel_index((crossed.mask & cut.view(bool)).argmax(), cut.shape)
        severed = piece_at(crossed.mask, (int(on_line[0]), int(on_line[1]))) & (cut == 0)
        _, pieces, boxes, _ = cv2.connectedComponentsWithStats(severed.view(np.uint8))
        sizes = boxes[1:, cv2.CC_STAT_AREA]
        large = np.flatnonzero(sizes >= _LEAST_SPLIT_SHARE * crossed.mask.sum())
        sides = [pieces == index + 1 for index in large[np.argsort(-sizes[large])][:2]]
    if crossed is None or len(sides) < 2:
        raise UserError("Draw the line right across a colony, from agar to agar.")
    centre = pixel_at(plate.dish, crossed.centre)
    first, second = sorted(share_out(crossed.mask, sides), key=lambda mask: not mask[centre])
    # The centre of two colonies taken for one lies between them, unless a spot was seen.
    kept = Colony(crossed.number, middle(plate.dish, first), first)
    if crossed.centre.radius_px:
        kept = reshaped(plate, crossed, first)
    other = Colony(_free_number(plate, found), middle(plate.dish, second), second)
    return _replacing(plate, found, [crossed.number], [kept, other])


def join_colonies(plate: Plate, found: Segmentation, points_px: FloatArray) -> Segmentation:
    """With the colonies under the points as one, which has the largest one's centre."""
    rows, columns = zip(*(pixel_at(plate.dish, point_px) for point_px in points_px), strict=True)
    chosen = [colony for colony in found.parts if colony.mask[rows, columns].any()]
    if len(chosen) < 2:
        raise UserError("Drag from inside one colony to inside another.")
    largest = max(chosen, key=lambda colony: colony.mask.sum())
    joined = reshaped(plate, largest, Segmentation.of_parts(chosen).colony)
    numbers = [colony.number for colony in chosen]
    return _replacing(plate, found, numbers, [replace(joined, number=min(numbers))])


def renumber_colony(
    plate: Plate, found: Segmentation, point_px: FloatArray, number: int
) -> Segmentation:
    """With this number for the colony at a point. One that had it takes the old number."""
    if number < 1:
        raise UserError("Colonies are numbered from 1.")
    old = colony_at(plate, found, point_px).number
    swap = {old: number, number: old}
    swapped = [replace(c, number=swap[c.number]) for c in found.colonies(plate) if c.number in swap]
    return _replacing(plate, found, swap, swapped)


def with_edited(plate: Plate, found: Segmentation, colony: Colony) -> Segmentation:
    """With another centre, mask or boundaries for one colony. Its neighbours give way to it."""
    others = [each for each in found.colonies(plate) if each.number != colony.number]
    others = [reshaped(plate, each, each.mask & ~colony.mask) for each in others]
    return _holding(plate, found, [*others, colony])


def tidy_numbers(plate: Plate, before: Segmentation, after: Segmentation) -> Segmentation:
    """`after` in reading order, if an edit changed the count and `before` was in that order.

    Not for a frame of a series, whose numbers are those of the other frames.
    """
    old, new = before.colonies(plate), after.colonies(plate)
    in_order = [(c.number, c.centre) for c in old] == [(c.number, c.centre) for c in numbered(old)]
    return _holding(plate, after, numbered(new)) if in_order and len(old) != len(new) else after


def _on_bare_agar(
    plate: Plate, found: Segmentation, point_px: FloatArray
) -> tuple[tuple[int, int], BoolArray]:
    pixel = pixel_at(plate.dish, point_px)
    if not plate.agar[pixel]:
        raise UserError("That is outside the agar. If the dish is wrong, adjust it first.")
    if found.colony[pixel]:
        raise UserError("That is counted as growth already.")
    return pixel, plate.agar & ~found.colony


def _grown_near(plate: Plate, found: Segmentation, point_px: FloatArray) -> tuple[int, int]:
    pixels = np.argwhere(found.colony)
    apart = np.linalg.norm(pixels - pixel_at(plate.dish, point_px), axis=1)
    if apart.min(initial=np.inf) > _CLICK_REACH:
        raise UserError("Nothing is outlined there. Click inside an outline.")
    row, column = pixels[apart.argmin()].tolist()
    return row, column


def _with_new(plate: Plate, found: Segmentation, mask: BoolArray) -> Segmentation:
    at_spot = plate.inoculum.radius_px and mask[pixel_at(plate.dish, plate.inoculum)]
    centre = plate.inoculum if at_spot else middle(plate.dish, mask)
    return _replacing(plate, found, [], [Colony(_free_number(plate, found), centre, mask)])


def _free_number(plate: Plate, found: Segmentation) -> int:
    taken = {colony.number for colony in found.colonies(plate)}
    return min(set(range(1, len(taken) + 2)) - taken)


def _replacing(
    plate: Plate, found: Segmentation, numbers: Iterable[int], new: Iterable[Colony]
) -> Segmentation:
    gone = set(numbers)
    return _holding(
        plate, found, [*(c for c in found.colonies(plate) if c.number not in gone), *new]
    )


def _holding(plate: Plate, found: Segmentation, colonies: Iterable[Colony]) -> Segmentation:
    kept = with_contacts(colony for colony in colonies if colony.mask.any())
    if [(colony.number, colony.centre) for colony in kept] == [(1, plate.inoculum)]:
        return Segmentation(kept[0].mask, kept[0].boundaries_px, found.flags, found.doubt)
    return Segmentation.of_parts(kept, found.flags, found.doubt)
