"""What a person said about one dish, and how it overrides the machine's answer.

Everything is in scan pixels, so a correction outlives a new model, dish fit or centre.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import cv2
import numpy as np

from swarm_assets.arrays import BoolArray, ByteArray, FloatArray
from swarm_assets.plates.flatten import cut_plate
from swarm_assets.plates.outline import reach_px, rim_px
from swarm_assets.plates.plate import POLAR_ANGLES, Dish, Inoculum, Plate
from swarm_assets.plates.scan_shapes import (
    Lines,
    lines_to_mask,
    lines_to_trace,
    mask_to_lines,
    trace_to_lines,
)
from swarm_assets.plates.segmentation import Segmentation

Part = Literal["dish", "inoculum", "colony", "boundaries"]
PARTS: tuple[Part, ...] = ("dish", "inoculum", "colony", "boundaries")

_RIM_OVERHANG_VIEW_PIXELS = 6
_FRONT_TOLERANCE_ROWS = 4


@dataclass(frozen=True, eq=False)
class Correction:
    """A part that is None is left to the machine, so `Correction()` changes nothing.

    `colony` is closed outlines, and `boundaries` holds each boundary's arcs. `confirmed` names the
    parts that hold the machine's own answer, kept because the plate was `accepted`. `excluded` is
    the reason to leave the plate out of statistics and training.
    """

    dish: Dish | None = None
    inoculum: Inoculum | None = None
    colony: Lines | None = None
    boundaries: tuple[Lines, ...] | None = None
    accepted: bool = False
    confirmed: frozenset[Part] = frozenset()
    excluded: str | None = None

    @property
    def changed(self) -> tuple[Part, ...]:
        """The parts that a person set, as opposed to only accepted."""
        held = (part for part in PARTS if getattr(self, part) is not None)
        return tuple(part for part in held if part not in self.confirmed)

    @property
    def is_empty(self) -> bool:
        return not (self.changed or self.accepted or self.excluded)

    def reopened(self) -> "Correction":
        """Without the acceptance, and without the parts that were kept only because of it."""
        kept = {str(part): getattr(self, part) for part in self.changed}
        return Correction(**kept, excluded=self.excluded)

    def with_colony(self, plate: Plate, colony: BoolArray) -> "Correction":
        """With a view mask as the colony: a drawn one, or the choice between two annotators'."""
        # Growth that touches the rim is carried past it, and so still touches a refitted rim.
        size = 2 * _RIM_OVERHANG_VIEW_PIXELS + 1
        disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (size, size))
        grown = cv2.dilate((colony & plate.agar).astype(np.uint8), disc).astype(bool)
        lines = mask_to_lines(plate.dish, np.where(plate.agar, colony, grown))
        return replace(self, colony=lines, confirmed=self.confirmed - {"colony"})

    def with_boundaries(self, plate: Plate, boundaries_px: FloatArray) -> "Correction":
        """With these (boundary, polar angle) radii as all of the plate's boundaries."""
        lines = tuple(trace_to_lines(plate, radii_px) for radii_px in in_order(boundaries_px))
        return replace(self, boundaries=lines, confirmed=self.confirmed - {"boundaries"})

    def accepting(self, plate: Plate, segmentation: Segmentation) -> "Correction":
        """With all that was shown kept as it is, whichever model comes later."""
        shown = self.with_colony(plate, segmentation.colony).with_boundaries(
            plate, segmentation.boundaries_px
        )
        return replace(
            shown,
            dish=replace(plate.dish, flags=()),
            inoculum=replace(plate.inoculum, flags=()),
            accepted=True,
            confirmed=frozenset(PARTS) - set(self.changed),
            excluded=None,
        )


def correct_plate(plate: Plate, correction: Correction, scan: Callable[[], ByteArray]) -> Plate:
    """The plate with a person's dish and centre. `scan` is called only if the dish has moved."""
    if correction.dish is not None and correction.dish != replace(plate.dish, flags=()):
        return cut_plate(scan(), correction.dish, correction.inoculum)
    if correction.dish is None and correction.inoculum is None:
        return plate
    return replace(
        plate, dish=correction.dish or plate.dish, inoculum=correction.inoculum or plate.inoculum
    )


def correct_segmentation(
    plate: Plate, segmentation: Segmentation, correction: Correction
) -> Segmentation:
    """The machine's segmentation of an already corrected `plate`, with a person's parts in place.

    The machine's flags and doubt stand until a person has accepted or set both parts.
    """
    if correction.colony is not None:
        colony = lines_to_mask(plate.dish, correction.colony) & plate.agar
        segmentation = replace_colony(plate, segmentation, colony)
    if correction.boundaries is not None:
        traces_px = np.array([lines_to_trace(plate, lines) for lines in correction.boundaries])
        traces_px = traces_px.reshape(-1, POLAR_ANGLES)
        traces_px[traces_px > rim_px(plate) + plate.px_per_row] = np.nan
        segmentation = replace(segmentation, boundaries_px=in_order(traces_px))
    if correction.colony is not None and correction.boundaries is not None:
        segmentation = replace(segmentation, flags=(), doubt=0.0)
    return segmentation


def replace_colony(plate: Plate, segmentation: Segmentation, colony: BoolArray) -> Segmentation:
    """Another colony mask, with the boundaries kept true to it where its edge has moved.

    A boundary that was the growth front follows the edge; others end where they leave the colony.
    """
    tolerance_px = _FRONT_TOLERANCE_ROWS * plate.px_per_row
    old_px, new_px = (
        np.nan_to_num(reach_px(plate, each)) for each in (segmentation.colony, colony)
    )
    moved = np.abs(new_px - old_px) > plate.px_per_row / 2
    before_px = segmentation.boundaries_px
    after_px = np.where(moved & (before_px > new_px + tolerance_px), np.nan, before_px)
    after_px = np.where(moved, np.minimum(after_px, new_px), after_px)
    if is_front(plate, segmentation):
        follows = moved & ~(np.abs(before_px[-1] - old_px) > tolerance_px)
        # Where the edge lies on an inner boundary, the last terrace has not formed.
        inner_px = np.nan_to_num(after_px[:-1]).max(axis=0, initial=0)
        has_room = (inner_px + tolerance_px < new_px) & (new_px < rim_px(plate) - tolerance_px)
        after_px[-1, follows] = np.where(has_room, new_px, np.nan)[follows]
    return replace(segmentation, colony=colony, boundaries_px=in_order(after_px))


def is_front(plate: Plate, segmentation: Segmentation) -> bool:
    """Whether the last boundary runs, for the most part, along the colony's edge."""
    if not len(segmentation.boundaries_px):
        return False
    last_px = segmentation.boundaries_px[-1]
    apart_rows = np.abs(last_px - reach_px(plate, segmentation.colony)) / plate.px_per_row
    return bool(2 * (apart_rows <= _FRONT_TOLERANCE_ROWS).sum() > np.isfinite(last_px).sum())


def in_order(boundaries_px: FloatArray) -> FloatArray:
    """The boundaries that are not all gap, innermost first.

    Two are compared at the angles they share: on a lopsided colony, a part ring's mean radius
    says little about its place.
    """
    found = boundaries_px[np.isfinite(boundaries_px).any(axis=1)]
    waiting = list(np.argsort([np.nanmean(radii_px) for radii_px in found], kind="stable"))
    is_outside = np.nansum(found[:, None] - found[None, :], axis=2) > 0
    order = []
    while waiting:
        order.append(min(waiting, key=lambda index: is_outside[index, waiting].sum()))
        waiting.remove(order[-1])
    return found[np.array(order, dtype=int)]
