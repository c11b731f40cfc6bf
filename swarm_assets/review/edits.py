"""The edits that the page can ask for, and the correction that each leads to."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, Field, StringConstraints, TypeAdapter

from swarm_assets.errors import UserError
from swarm_assets.plates.correction import Correction
from swarm_assets.plates.inoculum import inoculum_near
from swarm_assets.plates.plate import VIEW_SIZE, Dish, Inoculum
from swarm_assets.plates.segmentation import Segmentation
from swarm_assets.review import drawing
from swarm_assets.review.masks import MaskName, colony_choices
from swarm_assets.review.panes import PaneName, length_px, to_scan
from swarm_assets.review.shown import Shown

MOST_STROKE_POINTS = 10_000
_SMALLEST_DISH_VIEW_PIXELS = 20

Coordinate = Annotated[float, Field(ge=-10 * VIEW_SIZE, le=10 * VIEW_SIZE)]
Length = Annotated[float, Field(gt=0, le=10 * VIEW_SIZE)]
Circle = tuple[Coordinate, Coordinate, Length]
Outcome = tuple[Correction, str]

_TOOLS: dict[str, Callable[[drawing.Stroke, Segmentation], Segmentation]] = {
    "boundary": drawing.redraw_boundary,
    "add": drawing.add_boundary,
    "erase": drawing.erase_boundary,
    "outline": drawing.redraw_outline,
    "paint": partial(drawing.paint, colony=True),
    "unpaint": partial(drawing.paint, colony=False),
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


class Draw(_Gesture):
    kind: Literal["boundary", "add", "erase", "outline", "paint", "unpaint"]

    def apply(self, shown: Shown) -> Outcome:
        new = _TOOLS[self.kind](self.stroke(shown), shown.segmentation)
        if self.kind in ("outline", "paint", "unpaint"):
            return _with_colony(shown, new), "Outline changed."
        correction = shown.correction.with_boundaries(shown.plate, new.boundaries_px)
        if not np.array_equal(new.colony, shown.segmentation.colony):
            correction = correction.with_colony(shown.plate, new.colony)
        gained = len(new.boundaries_px) - len(shown.segmentation.boundaries_px)
        return correction, f"Boundary {('changed', 'added', 'deleted')[np.sign(gained)]}."


class MoveCentre(_Gesture):
    """A click takes the spot under it. A drag runs from the spot's centre to its edge."""

    kind: Literal["centre"]

    def apply(self, shown: Shown) -> Outcome:
        stroke, old = self.stroke(shown), shown.plate.inoculum
        start_px, end_px = stroke.points_px[0], stroke.points_px[-1]
        dragged_px = float(np.hypot(*(end_px - start_px)))
        inoculum = Inoculum(float(start_px[0]), float(start_px[1]), old.radius_px)
        if dragged_px > stroke.reach_px / 2:
            inoculum = replace(inoculum, radius_px=dragged_px)
        elif self.snap and np.hypot(*(start_px - shown.plate.centre_px)) > old.radius_px:
            inoculum = replace(inoculum_near(shown.plate, start_px) or inoculum, flags=())
        if not _holds(shown.plate.dish, inoculum):
            raise UserError(
                "The centre has to be on the agar. If the dish is wrong, adjust it first."
            )
        return replace(shown.correction.reopened(), inoculum=inoculum), "Centre moved."


class MoveDish(BaseModel):
    """Both circles as (x, y, radius) in the scan pane's picture."""

    kind: Literal["dish"]
    wall: Circle
    agar: Circle

    def apply(self, shown: Shown) -> Outcome:
        if self.agar[2] < _SMALLEST_DISH_VIEW_PIXELS:
            raise UserError("That is too small for a dish.")
        if self.agar[2] > self.wall[2]:
            raise UserError("The agar has to lie inside the wall. Move the wall first.")
        old = shown.plate.dish
        dish = Dish(*_circle_px(old, self.wall), *_circle_px(old, self.agar))
        if not 0 <= dish.agar_x_px < shown.plate.scan_width_px or not (
            0 <= dish.agar_y_px < shown.plate.scan_height_px
        ):
            raise UserError("The middle of the dish has to be inside the picture.")
        correction = shown.correction.reopened()
        if correction.inoculum and not _holds(dish, correction.inoculum):
            correction = replace(correction, inoculum=None)
        return replace(correction, dish=dish), "Dish adjusted."


class ChooseMask(BaseModel):
    kind: Literal["mask"]
    name: MaskName

    def apply(self, shown: Shown) -> Outcome:
        return _with_colony(shown, colony_choices(shown)[self.name]), "Colony mask changed."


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
    kind: Literal["accept"]

    def apply(self, shown: Shown) -> Outcome:
        return shown.correction.accepting(shown.plate, shown.segmentation), "Accepted."


class Reset(BaseModel):
    kind: Literal["reset"]

    def apply(self, shown: Shown) -> Outcome:
        return Correction(), "Back to the machine's answer. Undo brings your work back."


class Step(BaseModel):
    """A move through the plate's saved history."""

    kind: Literal["undo", "redo"]


class CopyToFrames(BaseModel):
    """Gives the dish's other frames this one's exclusion, dish and centre."""

    kind: Literal["frames"]


Edit = Draw | MoveCentre | MoveDish | ChooseMask | Exclude | Accept | Reset | Step | CopyToFrames
EDIT: TypeAdapter[Edit] = TypeAdapter(Annotated[Edit, Field(discriminator="kind")])


def _with_colony(shown: Shown, new: Segmentation) -> Correction:
    """Boundaries that nobody has fixed stay the machine's, and follow the outline when loaded."""
    correction = shown.correction.with_colony(shown.plate, new.colony)
    if correction.boundaries is None:
        return correction
    return correction.with_boundaries(shown.plate, new.boundaries_px)


def _circle_px(dish: Dish, circle: tuple[float, float, float]) -> tuple[float, float, float]:
    x_px, y_px = dish.to_scan(np.array(circle[:2])).tolist()
    return x_px, y_px, circle[2] * dish.px_per_view_pixel


def _holds(dish: Dish, inoculum: Inoculum) -> bool:
    apart_px = np.hypot(inoculum.x_px - dish.agar_x_px, inoculum.y_px - dish.agar_y_px)
    return bool(apart_px < dish.agar_radius_px)
