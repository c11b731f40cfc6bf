"""The edits that the page can ask for, and the correction that each leads to."""

from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, Field, StringConstraints

from swarm_assets.arrays import FloatArray
from swarm_assets.errors import UserError
from swarm_assets.plates import colony_edits
from swarm_assets.plates.correction import Correction, DrawnColony
from swarm_assets.plates.inoculum import inoculum_near
from swarm_assets.plates.plate import VIEW_SIZE, Inoculum
from swarm_assets.plates.segmentation import Colony, Segmentation
from swarm_assets.plates.vessels import holds
from swarm_assets.review.editing import drawing
from swarm_assets.review.editing.frames import placed
from swarm_assets.review.editing.masks import MaskName, colony_choices
from swarm_assets.review.editing.panes import PaneName, length_px, to_scan
from swarm_assets.review.editing.shown import Shown

MOST_STROKE_POINTS = 10_000
_SMALLEST_DISH_VIEW_PIXELS = 20

Coordinate = Annotated[float, Field(ge=-10 * VIEW_SIZE, le=10 * VIEW_SIZE)]
Length = Annotated[float, Field(gt=0, le=10 * VIEW_SIZE)]
Growth = Annotated[float, Field(gt=0, le=10)]
Outcome = tuple[Correction, str]

_LINE_TOOLS = {
    "boundary": drawing.redraw_boundary,
    "add": drawing.add_boundary,
    "erase": drawing.erase_boundary,
    "outline": drawing.redraw_outline,
}


class _Gesture(BaseModel):
    """Points in a pane's picture. `reach` is the pointer's size, in that picture's pixels."""

    pane: PaneName
    points: list[tuple[Coordinate, Coordinate]] = Field(min_length=1, max_length=MOST_STROKE_POINTS)
    reach: Length
    snap: bool = True

    def stroke(self, shown: Shown) -> drawing.Stroke:
        points_px = to_scan(shown.plate, self.pane, np.array(self.points))
        reach_px = length_px(shown.plate, self.pane, self.reach)
        return drawing.Stroke(shown.plate, points_px, reach_px, self.snap)


class DrawLine(_Gesture):
    """A stroke about one colony's centre: on a dish of several, the one it starts nearest to."""

    kind: Literal["boundary", "add", "erase", "outline"]

    def apply(self, shown: Shown) -> Outcome:
        stroke, old, tool = self.stroke(shown), shown.segmentation, _LINE_TOOLS[self.kind]
        if old.parts:
            colony = _nearest_colony(shown, stroke.points_px[0])
            plate, old = colony.alone(shown.plate)
            new = tool(replace(stroke, plate=plate), old)
            correction = _with_colony(
                shown, replace(colony, mask=new.colony, boundaries_px=new.boundaries_px)
            )
        else:
            new, correction = tool(stroke, old), shown.correction
            if self.kind != "outline":
                correction = correction.with_boundaries(shown.plate, new.boundaries_px)
            if self.kind == "outline" or not np.array_equal(new.colony, old.colony):
                correction = correction.with_growth(shown.plate, new)
        if self.kind == "outline":
            return correction, "Outline changed."
        gained = len(new.boundaries_px) - len(old.boundaries_px)
        return correction, f"Boundary {('changed', 'added', 'deleted')[np.sign(gained)]}."


class Paint(_Gesture):
    kind: Literal["paint", "unpaint"]

    def apply(self, shown: Shown) -> Outcome:
        new = drawing.paint(self.stroke(shown), shown.segmentation, colony=self.kind == "paint")
        return _with_growth(shown, new), "Outline changed."


class ChangeColonies(_Gesture):
    kind: Literal["take", "remove", "add_colony", "delete_colony", "split", "join"]

    def apply(self, shown: Shown) -> Outcome:
        stroke, now = self.stroke(shown), (shown.plate, shown.segmentation)
        line_px, point_px = stroke.points_px, stroke.points_px[0]
        match self.kind:
            case "take":
                new, done = colony_edits.take_in(*now, point_px), "Taken in."
            case "remove":
                new, done = colony_edits.remove_patch(*now, point_px), "Removed."
            case "add_colony":
                new, done = colony_edits.add_colony(*now, point_px, stroke.dragged_px), "Added."
            case "delete_colony":
                new, done = colony_edits.delete_colony(*now, point_px), "Deleted."
            case "split":
                new, done = colony_edits.split_colony(*now, line_px), "Split."
            case "join":
                new, done = colony_edits.join_colonies(*now, line_px), "Joined."
        return _with_growth(shown, new), done


class Renumber(_Gesture):
    kind: Literal["renumber"]
    number: int = Field(ge=1, le=99)

    def apply(self, shown: Shown) -> Outcome:
        point_px = self.stroke(shown).points_px[0]
        new = colony_edits.renumber_colony(shown.plate, shown.segmentation, point_px, self.number)
        return _with_growth(shown, new), f"That is colony {self.number} now."


class MoveCentre(_Gesture):
    """A click takes the spot under it. A drag runs from the spot's centre to its edge."""

    kind: Literal["centre"]

    def apply(self, shown: Shown) -> Outcome:
        stroke, plate = self.stroke(shown), shown.plate
        start_px = stroke.points_px[0]
        colony = _nearest_colony(shown, start_px) if shown.segmentation.parts else None
        old = colony.centre if colony else plate.inoculum
        x_px, y_px = start_px.tolist()
        centre = Inoculum(x_px, y_px, stroke.dragged_px or old.radius_px)
        is_off_spot = np.hypot(x_px - old.x_px, y_px - old.y_px) > old.radius_px
        if self.snap and is_off_spot and not stroke.dragged_px:
            centre = replace(inoculum_near(plate, start_px) or centre, flags=())
        if not holds(plate.dish, np.array([centre.x_px, centre.y_px])):
            raise UserError(
                "The centre has to be on the agar. If the dish is wrong, adjust it first."
            )
        if colony:
            moved = replace(DrawnColony.of(plate, colony), centre=centre).on(plate)
            return _with_colony(shown, moved), "Centre moved."
        return replace(shown.correction.reopened(), inoculum=centre), "Centre moved."


class MoveDish(BaseModel):
    """Moves the vessel by `shift` in the scan pane's picture, or resizes its wall or its agar."""

    kind: Literal["dish"]
    shift: tuple[Coordinate, Coordinate] = (0, 0)
    wall_growth: Growth = 1
    agar_growth: Growth = 1

    def apply(self, shown: Shown) -> Outcome:
        plate, old = shown.plate, shown.plate.dish
        shift_px = old.to_scan(np.array(self.shift)) - old.to_scan(np.zeros(2))
        agar_px = self.agar_growth * old.agar_radius_px
        wall_px = self.wall_growth * old.outer_radius_px
        # The one that is dragged pushes the other along.
        if self.wall_growth == 1:
            wall_px = max(wall_px, agar_px)
        agar_px = min(agar_px, wall_px)
        if agar_px < _SMALLEST_DISH_VIEW_PIXELS * old.px_per_view_pixel:
            raise UserError("That is too small for a dish.")
        x_px, y_px = (old.centre_px + shift_px).tolist()
        agar_x_px, agar_y_px = (old.agar_centre_px + shift_px).tolist()
        if not (0 <= agar_x_px < plate.scan_width_px and 0 <= agar_y_px < plate.scan_height_px):
            raise UserError("The middle of the dish has to be inside the picture.")
        dish = placed(old, (x_px, y_px, wall_px), (agar_x_px, agar_y_px, agar_px))
        correction = shown.correction.reopened()
        if correction.inoculum and not holds(dish, plate.centre_px):
            correction = replace(correction, inoculum=None)
        return replace(correction, dish=dish), "Dish adjusted."


class ChooseMask(BaseModel):
    kind: Literal["mask"]
    name: MaskName

    def apply(self, shown: Shown) -> Outcome:
        return _with_growth(shown, colony_choices(shown)[self.name]), "Outline changed."


class Exclude(BaseModel):
    """With no reason, the plate is taken back in."""

    kind: Literal["exclude"]
    reason: (
        Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500)]
        | None
    )

    def apply(self, shown: Shown) -> Outcome:
        done = "Excluded." if self.reason else "Included again."
        return replace(shown.correction, excluded=self.reason), done


class Accept(BaseModel):
    kind: Literal["accept"] = "accept"

    def apply(self, shown: Shown) -> Outcome:
        if shown.correction.excluded:
            return shown.correction, "It stays excluded."
        return shown.correction.accepting(shown.plate, shown.segmentation), "Accepted."


class Reset(BaseModel):
    kind: Literal["reset"]

    def apply(self, shown: Shown) -> Outcome:
        return Correction(), "Back to the machine's answer. Undo brings your work back."


class Step(BaseModel):
    """A move through the plate's saved history."""

    kind: Literal["undo", "redo"]


class CopyToFrames(BaseModel):
    """Gives the dish's other frames this one's exclusion, dish and centre.

    `theirs` says what becomes of those that a person gave the other frames.
    """

    kind: Literal["frames"]
    theirs: Literal["keep", "replace"] | None = None


_Gestures = DrawLine | Paint | ChangeColonies | Renumber | MoveCentre | MoveDish
Edit = Annotated[
    _Gestures | ChooseMask | Exclude | Accept | Reset | Step | CopyToFrames,
    Field(discriminator="kind"),
]


def _with_growth(shown: Shown, new: Segmentation) -> Correction:
    if not shown.stored.series:
        new = colony_edits.tidy_numbers(shown.plate, shown.segmentation, new)
    return shown.correction.with_growth(shown.plate, new)


def _with_colony(shown: Shown, colony: Colony) -> Correction:
    return _with_growth(shown, colony_edits.with_edited(shown.plate, shown.segmentation, colony))


def _nearest_colony(shown: Shown, point_px: FloatArray) -> Colony:
    pixel = shown.plate.dish.to_view(point_px)[::-1]
    return min(
        shown.segmentation.parts,
        key=lambda colony: np.square(np.argwhere(colony.mask) - pixel).sum(axis=1).min(),
    )
