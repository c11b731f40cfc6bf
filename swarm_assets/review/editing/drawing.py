"""What a stroke does to a plate's boundaries and outline."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, wraps

import cv2
import numpy as np

from swarm_assets.arrays import BoolArray, FloatArray, IntArray
from swarm_assets.errors import UserError
from swarm_assets.plates.correction import in_order, is_front, replace_colony
from swarm_assets.plates.outline import reach_px, rim_px
from swarm_assets.plates.plate import POLAR_ANGLES, POLAR_ROWS, Plate
from swarm_assets.plates.scan_shapes import arcs, lines_to_trace
from swarm_assets.plates.segmentation import Segmentation
from swarm_assets.plates.territories import piece_at, pixel_at
from swarm_assets.review.editing.snapping import bridged, filled, snap, steadied, teeth

_SAME_BOUNDARY_ROWS = 7
_CLEARANCE_ROWS = 2
_CLICK_ANGLES = 4
_BRIDGE_ANGLES = 16
_BLEND_ANGLES = 10
_RING_SEARCH_ROWS = 12
_SLIVER_ANGLES = 8
# One sound stroke can add this many teeth, and as many pieces, to the boundaries.
_MOST_NEW_FLAWS = 3


@dataclass(frozen=True, eq=False)
class Stroke:
    """The pointer's path in scan pixels. `reach_px` is how far from it still looks like on it."""

    plate: Plate
    points_px: FloatArray
    reach_px: float
    snaps: bool = True

    @property
    def reach_rows(self) -> float:
        return float(np.clip(self.reach_px / self.plate.px_per_row, 2, 12))

    @property
    def dragged_px(self) -> float | None:
        """How far the stroke's end is from its start; None for a click."""
        apart_px = float(np.hypot(*(self.points_px[-1] - self.points_px[0])))
        return apart_px if apart_px > self.reach_px / 2 else None

    def polar_point(self, index: int) -> tuple[int, float]:
        """The polar angle and row of one of the points."""
        across, down = self.plate.dish.unslanted(self.points_px[index] - self.plate.centre_px)
        angle = round(np.arctan2(down, across) / (2 * np.pi) * POLAR_ANGLES) % POLAR_ANGLES
        return angle, np.hypot(across, down) / self.plate.px_per_row

    @cached_property
    def rows(self) -> FloatArray:
        """The polar row at each angle that the stroke passes."""
        rows = lines_to_trace(self.plate, (self.points_px,)) / self.plate.px_per_row
        angle, row = self.polar_point(0)
        rows[angle] = np.fmax(rows[angle], row)
        return bridged(rows, _BRIDGE_ANGLES)

    @property
    def is_click(self) -> bool:
        return bool(np.isfinite(self.rows).sum() <= _CLICK_ANGLES)

    def edge_rows(self) -> FloatArray:
        """The line that the stroke means."""
        if self.is_click:
            raise UserError("Hold the button down and drag along the edge.")
        along_rows = np.nansum(self.rows) * 2 * np.pi / POLAR_ANGLES
        if np.nanmax(self.rows) - np.nanmin(self.rows) > 2 * along_rows + self.reach_rows:
            raise UserError("That runs outwards from the centre. Drag along the edge instead.")
        return snap(self.plate, self.rows, self.reach_rows) if self.snaps else steadied(self.rows)


Tool = Callable[[Stroke, Segmentation], Segmentation]


def _never_a_comb(tool: Tool) -> Tool:
    """A stroke that weaves in and out, or to and fro across a line, would leave teeth or dashes."""

    @wraps(tool)
    def guarded(stroke: Stroke, old: Segmentation) -> Segmentation:
        new = tool(stroke, old)
        lines_px = new.boundaries_px.copy()
        for line_px in lines_px:
            if not any(np.array_equal(line_px, each, equal_nan=True) for each in old.boundaries_px):
                for arc in arcs(np.isfinite(line_px)):
                    line_px[arc] = np.nan if len(arc) < _SLIVER_ANGLES else line_px[arc]
        added = _flaws(stroke.plate, lines_px) - _flaws(stroke.plate, old.boundaries_px)
        if (added > _MOST_NEW_FLAWS).any():
            raise UserError("That would leave a ragged line. Draw it again, in one steady stroke.")
        return replace(new, boundaries_px=in_order(lines_px))

    return guarded


def _flaws(plate: Plate, boundaries_px: FloatArray) -> IntArray:
    """The count of teeth, and of pieces."""
    lines = boundaries_px / plate.px_per_row
    return np.array([sum(map(teeth, lines)), sum(len(arcs(np.isfinite(line))) for line in lines)])


@_never_a_comb
def redraw_boundary(stroke: Stroke, old: Segmentation) -> Segmentation:
    """Mends the boundary that the stroke starts or ends on; with none, adds a part ring."""
    plate, drawn = stroke.plate, stroke.edge_rows()
    lines = old.boundaries_px / plate.px_per_row
    index = _line_at_an_end(stroke, lines)
    if index is None:
        return _with_line(plate, old, lines, drawn)
    mended = _spliced(lines[index], drawn)
    if index == len(lines) - 1 and is_front(plate, old):
        moved = np.where(mended != lines[index], mended, np.nan)
        old = replace(old, colony=with_edge(plate, old.colony, moved))
    others = np.delete(lines, index, axis=0)
    crossed = (others - mended) * np.where(np.arange(len(others)) < index, -1, 1)[:, None]
    others[np.isfinite(drawn) & (crossed < _CLEARANCE_ROWS)] = np.nan
    return _with_line(plate, old, others, mended)


@_never_a_comb
def add_boundary(stroke: Stroke, old: Segmentation) -> Segmentation:
    """A boundary through a click or stroke, carried all the way round between its neighbours."""
    plate = stroke.plate
    lines = old.boundaries_px / plate.px_per_row
    drawn = stroke.rows if stroke.is_click else stroke.edge_rows()
    here = np.isfinite(drawn)
    whole = [filled(line) for line in lines if np.isfinite(line).mean() > 0.5]
    inside = [line for line in whole if np.mean((line - drawn)[here]) < 0]
    outside = [line for line in whole if np.mean((line - drawn)[here]) >= 0]
    if any(np.abs(line - drawn)[here].mean() < _CLEARANCE_ROWS for line in lines):
        raise UserError("There is a boundary here already.")

    inner = inside[-1] if inside else np.zeros(POLAR_ANGLES)
    # With no boundary further out, a ring has the shape of the one inside it.
    outer = outside[0] if outside else 2 * inner + 1
    width = np.maximum(outer - inner, 1)
    ring: FloatArray = inner + filled((drawn - inner) / width) * width
    if stroke.snaps:
        room = np.nanmedian(np.minimum(ring - inner, np.abs(outer - ring) if outside else np.inf))
        ring = snap(plate, ring, float(np.clip(0.5 * room, 2, _RING_SEARCH_ROWS)))

    beyond_colony = ring > np.nan_to_num(reach_px(plate, old.colony)) / plate.px_per_row + 2
    if not beyond_colony[here].any():
        ring[beyond_colony] = np.nan
    ring[(np.abs(lines - ring) < _CLEARANCE_ROWS).any(axis=0)] = np.nan
    return _with_line(plate, old, lines, ring)


@_never_a_comb
def erase_boundary(stroke: Stroke, old: Segmentation) -> Segmentation:
    """A click deletes the nearest boundary; a drag rubs out the part of it that is passed."""
    lines = old.boundaries_px / stroke.plate.px_per_row
    apart = np.nan_to_num(np.abs(lines - stroke.rows), nan=np.inf)
    closeness = np.maximum(1.5 * stroke.reach_rows - apart, 0).sum(axis=1)
    if not closeness.any():
        raise UserError("There is no boundary there. Click on one, or drag along part of one.")
    boundaries_px = old.boundaries_px.copy()
    boundaries_px[closeness.argmax(), stroke.is_click | np.isfinite(stroke.rows)] = np.nan
    return replace(old, boundaries_px=in_order(boundaries_px))


@_never_a_comb
def redraw_outline(stroke: Stroke, old: Segmentation) -> Segmentation:
    """At the angles that the stroke passes, the colony reaches it and no further."""
    plate = stroke.plate
    past_rim = stroke.rows >= rim_px(plate) / plate.px_per_row
    edge = np.where(past_rim, POLAR_ROWS, stroke.edge_rows())
    return replace_colony(plate, old, with_edge(plate, old.colony, edge))


def paint(stroke: Stroke, old: Segmentation, *, colony: bool) -> Segmentation:
    """Marks all within the stroke's reach as colony, or as agar, along with what that cuts off."""
    dish = stroke.plate.dish
    points = np.rint(dish.to_view(stroke.points_px)).astype(np.int32)
    thickness = max(1, round(2 * stroke.reach_px / dish.px_per_view_pixel))
    mask = old.colony.astype(np.uint8)
    cv2.polylines(mask, [np.vstack([points, points[-1]])], False, int(colony), thickness)
    painted = mask.astype(bool) & stroke.plate.agar
    centres = [pixel_at(dish, each.centre) for each in old.colonies(stroke.plate)]
    for centre in centres if not colony else ():
        if painted[centre]:
            attached = [piece_at(painted, each) for each in centres if painted[each]]
            painted &= np.any(attached, axis=0) | ~piece_at(old.colony, centre)
    return replace_colony(stroke.plate, old, painted)


def _line_at_an_end(stroke: Stroke, lines: FloatArray) -> int | None:
    """The line that the stroke starts on, or else ends on, or else whose gap it lies in."""
    for candidates in (lines, np.reshape([filled(line) for line in lines], lines.shape)):
        for angle, row in map(stroke.polar_point, (0, -1)):
            apart = np.nan_to_num(np.abs(candidates[:, angle] - row), nan=np.inf)
            if (apart <= max(stroke.reach_rows, _SAME_BOUNDARY_ROWS)).any():
                return int(apart.argmin())
    return None


def _spliced(line: FloatArray, drawn: FloatArray) -> FloatArray:
    """`line` with `drawn` in its place, eased into it at both ends."""
    mended = np.where(np.isfinite(drawn), drawn, line)
    arc = max(arcs(np.isfinite(drawn)), key=len)
    steps = np.arange(1, _BLEND_ANGLES)
    for end, way in ((arc[0], -1), (arc[-1], 1)):
        beyond = (end + way * steps) % POLAR_ANGLES
        step = np.nan_to_num(drawn[end] - line[end]) * (1 - steps / _BLEND_ANGLES)
        mended[beyond] += np.where(np.isnan(drawn[beyond]), step, 0)
    return bridged(mended, _BRIDGE_ANGLES)


def _with_line(
    plate: Plate, old: Segmentation, lines: FloatArray, line: FloatArray
) -> Segmentation:
    """With `lines` and one more, which the colony is made to reach."""
    line = np.where(line * plate.px_per_row < rim_px(plate), line, np.nan)
    if np.isnan(line).all():
        raise UserError("That is outside the agar.")
    reach = np.nan_to_num(reach_px(plate, old.colony)) / plate.px_per_row
    colony = with_edge(plate, old.colony, np.where(line > reach + _CLEARANCE_ROWS, line, np.nan))
    boundaries_px = in_order(np.vstack([lines, line]) * plate.px_per_row)
    return replace(old, colony=colony, boundaries_px=boundaries_px)


def with_edge(plate: Plate, colony: BoolArray, edge: FloatArray) -> BoolArray:
    """The colony filled out or cut back to `edge`, at the angles where that has a value."""
    if np.isnan(edge).all():
        return colony
    rows = np.arange(POLAR_ROWS)[:, None]
    inside = plate.roll(np.clip(filled(edge) - rows + 0.5, 0, 1).astype(np.float32)) > 0.5
    wedge = plate.roll(np.tile(np.isfinite(edge).astype(np.float32), (POLAR_ROWS, 1))) > 0.5
    return np.where(wedge, inside, colony) & plate.agar
