"""What a person said about one dish, and how it overrides the machine's answer.

Everything is in scan pixels, so a correction outlives a new model, dish fit or centre.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from swarm_assets.arrays import BoolArray, ByteArray, FloatArray
from swarm_assets.plates.flatten import cut_plate
from swarm_assets.plates.morphology import widened
from swarm_assets.plates.outline import reach_px, rim_px
from swarm_assets.plates.plate import POLAR_ANGLES, Dish, Inoculum, Plate
from swarm_assets.plates.scan_shapes import (
    Lines,
    lines_to_mask,
    lines_to_trace,
    mask_to_lines,
    trace_to_lines,
)
from swarm_assets.plates.segmentation import Colony, Segmentation
from swarm_assets.plates.territories import share_out, with_contacts

Part = Literal["dish", "inoculum", "colony", "boundaries"]
PARTS: tuple[Part, ...] = ("dish", "inoculum", "colony", "boundaries")

_RIM_OVERHANG_VIEW_PIXELS = 6
_FRONT_TOLERANCE_ROWS = 4


@dataclass(frozen=True, eq=False)
class DrawnColony:
    """A `Colony` as lines: closed outlines, and each boundary's arcs."""

    number: int
    centre: Inoculum
    outline: Lines
    boundaries: tuple[Lines, ...]
    touches_neighbour: bool

    @classmethod
    def of(cls, plate: Plate, colony: Colony) -> "DrawnColony":
        boundaries = _boundary_lines(colony.alone(plate)[0], colony.boundaries_px)
        centre, outline = replace(colony.centre, flags=()), _outline(plate, colony.mask)
        return cls(colony.number, centre, outline, boundaries, colony.touches_neighbour)

    def on(self, plate: Plate) -> Colony:
        mask = lines_to_mask(plate.dish, self.outline) & plate.agar
        boundaries_px = _boundaries_px(replace(plate, inoculum=self.centre), self.boundaries)
        return Colony(self.number, self.centre, mask, boundaries_px, self.touches_neighbour)


@dataclass(frozen=True, eq=False)
class Correction:
    """A part that is None is left to the machine, so `Correction()` changes nothing.

    `colony` is closed outlines, and `boundaries` holds each boundary's arcs. `confirmed` names the
    parts that hold the machine's own answer, kept because the plate was `accepted`. `excluded` is
    the reason to leave the plate out of statistics and training.

    `colony` is all growth, and one colony unless `colonies` divides it. `countable` is False for
    ordinary plating that was accepted as such.
    """

    dish: Dish | None = None
    inoculum: Inoculum | None = None
    colony: Lines | None = None
    boundaries: tuple[Lines, ...] | None = None
    accepted: bool = False
    confirmed: frozenset[Part] = frozenset()
    excluded: str | None = None
    colonies: tuple[DrawnColony, ...] = ()
    countable: bool = True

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
        colonies = self.colonies if "colony" in kept else ()
        return Correction(**kept, excluded=self.excluded, colonies=colonies)

    def with_colony(self, plate: Plate, colony: BoolArray) -> "Correction":
        """With a view mask as the dish's one colony."""
        lines, confirmed = _outline(plate, colony), self.confirmed - {"colony"}
        return replace(self, colony=lines, confirmed=confirmed, colonies=(), countable=True)

    def with_growth(self, plate: Plate, found: Segmentation) -> "Correction":
        """With this growth, of one colony or several.

        A lone colony's boundaries stay the machine's, and follow the outline, until they are set.
        """
        grown = self.with_colony(plate, found.colony)
        if self.boundaries is not None:
            grown = grown.with_boundaries(plate, found.boundaries_px)
        return replace(grown, colonies=tuple(DrawnColony.of(plate, part) for part in found.parts))

    def with_boundaries(self, plate: Plate, boundaries_px: FloatArray) -> "Correction":
        """With these (boundary, polar angle) radii as all of the plate's boundaries."""
        lines = _boundary_lines(plate, boundaries_px)
        return replace(self, boundaries=lines, confirmed=self.confirmed - {"boundaries"})

    def accepting(self, plate: Plate, segmentation: Segmentation) -> "Correction":
        """With all that was shown kept as it is, whichever model comes later."""
        shown = self.with_growth(plate, segmentation).with_boundaries(
            plate, segmentation.boundaries_px
        )
        return replace(
            shown,
            dish=replace(plate.dish, flags=()),
            inoculum=replace(plate.inoculum, flags=()),
            accepted=True,
            confirmed=frozenset(PARTS) - set(self.changed),
            excluded=None,
            countable=segmentation.countable,
        )


def _outline(plate: Plate, mask: BoolArray) -> Lines:
    # Growth that touches the rim is carried past it, and so still touches a refitted rim.
    grown = widened(mask & plate.agar, _RIM_OVERHANG_VIEW_PIXELS)
    return mask_to_lines(plate.dish, np.where(plate.agar, mask, grown))


def _boundary_lines(plate: Plate, boundaries_px: FloatArray) -> tuple[Lines, ...]:
    return tuple(trace_to_lines(plate, radii_px) for radii_px in in_order(boundaries_px))


def _boundaries_px(plate: Plate, boundaries: tuple[Lines, ...]) -> FloatArray:
    traces_px = np.reshape([lines_to_trace(plate, each) for each in boundaries], (-1, POLAR_ANGLES))
    traces_px[traces_px > rim_px(plate) + plate.px_per_row] = np.nan
    return in_order(traces_px)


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
    if correction.colonies:
        parts = (drawn.on(plate) for drawn in correction.colonies)
        segmentation = Segmentation.of_parts(
            (part for part in parts if part.mask.any()), segmentation.flags, segmentation.doubt
        )
    elif correction.colony is not None or correction.boundaries is not None:
        segmentation = _as_one_colony(plate, segmentation, correction)
    if correction.colony is not None and correction.boundaries is not None:
        segmentation = replace(segmentation, flags=(), doubt=0.0)
    return segmentation


def _as_one_colony(plate: Plate, found: Segmentation, correction: Correction) -> Segmentation:
    if found.parts:
        own = [part.boundaries_px for part in found.parts if part.centre == plate.inoculum]
        found = replace(found, parts=(), boundaries_px=own[0] if own else found.boundaries_px)
    if correction.colony is not None:
        # The first format has no word for ordinary plating: it was accepted as an empty outline.
        overruled = bool(correction.colony) or "colony" in correction.changed
        countable = correction.countable and (found.countable or overruled)
        found = replace_colony(
            plate, found, lines_to_mask(plate.dish, correction.colony) & plate.agar
        )
        found = replace(found, countable=countable)
    if correction.boundaries is not None:
        found = replace(found, boundaries_px=_boundaries_px(plate, correction.boundaries))
    return found


def reshaped(plate: Plate, colony: Colony, mask: BoolArray) -> Colony:
    """One of a dish's colonies with another mask, and its boundaries kept true to it."""
    if not len(colony.boundaries_px) or np.array_equal(mask, colony.mask):
        return replace(colony, mask=mask)
    boundaries_px = replace_colony(*colony.alone(plate), mask).boundaries_px
    return replace(colony, mask=mask, boundaries_px=boundaries_px)


def replace_colony(plate: Plate, segmentation: Segmentation, colony: BoolArray) -> Segmentation:
    """Another mask of all growth, with the boundaries kept true to it where its edge has moved.

    A boundary that was the growth front follows the edge; others end where they leave the colony.
    Of several colonies, each takes what it reaches first.
    """
    if old := segmentation.parts:
        shares = zip(old, share_out(colony, [part.mask for part in old]), strict=True)
        parts = with_contacts(reshaped(plate, part, mask) for part, mask in shares if mask.any())
        return Segmentation.of_parts(parts, segmentation.flags, segmentation.doubt)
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
    return replace(segmentation, colony=colony, boundaries_px=in_order(after_px), countable=True)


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
