"""Whole pictures, rejected ones too: their vessels, a ruler, and where the scale came from."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, Field
from starlette.responses import Response

from swarm_assets.arrays import ByteArray
from swarm_assets.errors import UserError
from swarm_assets.measuring.corrections import ConflictError, PlateKey
from swarm_assets.measuring.experiments import Experiment, load_experiment
from swarm_assets.measuring.options import change_settings
from swarm_assets.measuring.picture_marks import PictureMarks, Ruler, is_same_vessel, overlap
from swarm_assets.measuring.scans import Scan
from swarm_assets.measuring.stages.dishes import NO_DISH
from swarm_assets.measuring.stored import StoredPlate
from swarm_assets.plates.plate import Dish, Vessel
from swarm_assets.plates.read import UnreadableError
from swarm_assets.plates.scan_shapes import mask_to_lines
from swarm_assets.review import pixels, published
from swarm_assets.review.editing.edits import MOST_STROKE_POINTS
from swarm_assets.review.editing.panes import closed, flat
from swarm_assets.review.editing.vessels import drawn_vessel, encloses
from swarm_assets.review.wording import Document
from swarm_assets.review.workspace import Workspace
from swarm_assets.sheets.cells import natural_order
from swarm_assets.store.database import select
from swarm_assets.store.listing import Stamp

_NO_DISH = "No dish was found. If you see one, choose its kind and use “Add a dish”."
_OVERVIEW_PIXELS = 1600
# On a shorter line, a slip of one pixel would change areas by over 10%.
_SHORTEST_RULER_PX = 20

Point = tuple[pixels.Edge, pixels.Edge]


class Line(BaseModel):
    start_px: Point
    end_px: Point
    length_mm: float = Field(ge=0.1, le=1000)


@dataclass(frozen=True)
class _Picture:
    """A file, of which the last frame is shown, and that frame's published `rows`."""

    workspace: Workspace
    experiment: Experiment
    scan: Scan
    frames: int
    rows: list[published.Row]

    @classmethod
    def of(cls, workspace: Workspace, experiment_id: str, file: str, key: str | None) -> "_Picture":
        """Only a file that was measured, and with `key` only as it was when it was shown."""
        folder = workspace.folder
        experiment = load_experiment(folder, experiment_id)
        found = select(folder, "scans", experiment=experiment_id, file=file)
        if not found:
            raise UnreadableError(f"There is no picture {file!r}. Reload the page.")
        stamp = Stamp(found[0]["size_bytes"], found[0]["modified_ns"])
        scan = Scan(experiment.source, file, stamp, found[0]["sha256"])
        if key not in (None, scan.sha256):
            raise ConflictError
        rows = [
            row for row in published.plates(folder, experiment_id).values() if row["file"] == file
        ]
        last = max(rows, key=lambda row: row["step"] or 0, default=None)
        shown = [row for row in rows if last and row["frame"] == last["frame"]]
        return cls(workspace, experiment, scan, found[0]["frames"] or 1, shown)

    def pixels(self) -> ByteArray:
        return pixels.scan_pixels(self.scan, self.rows[0]["frame"] if self.rows else 0)

    def marks(self) -> PictureMarks:
        return self.workspace.corrections.marks(self.scan.sha256)

    def vessels(self) -> list[tuple[Dish, StoredPlate | None]]:
        """Each as the machine found it or a person added it, with its plate if that is measured."""
        marks = self.marks()
        plates = [self.workspace.editor.stored(r["plate_id"]) for r in self.rows if r["thumbnail"]]
        found = [(plate.found.dish, plate) for plate in plates if marks.keeps(plate.found.dish)]
        return found + [
            (dish, next((p for p in plates if is_same_vessel(p.found.dish, dish)), None))
            for dish in marks.added
        ]

    def reopen(self, dish: Dish) -> None:
        """A vessel that was accepted or adjusted in this place would overrule one drawn now."""
        corrections = self.workspace.corrections
        for frame in range(self.frames):
            saved = corrections.load(PlateKey.of(self.scan.sha256, frame, dish))
            if saved.correction.dish:
                reopened = replace(saved.correction.reopened(), dish=None)
                corrections.save(saved.key, reopened, label=saved.label)

    def mark(self, change: Callable[[PictureMarks], PictureMarks], message: str) -> Document:
        label = f"{self.experiment.id}/{self.scan.file}"
        self.workspace.corrections.change_marks(self.scan.sha256, change, label=label)
        self.workspace.measure(self.experiment.id, after_s=1)
        return picture(self.workspace, self.experiment.id, self.scan.file) | {"message": message}


def pictures(workspace: Workspace, experiment: str) -> Document:
    """Those with no dish come first."""
    folder = workspace.folder
    settings = load_experiment(folder, experiment)
    rows = published.plates(folder, experiment).values()
    rejected = select(folder, "rejected_files", "file", experiment=experiment)
    dishes = Counter(file for file, _ in {(row["file"], row["position"]) for row in rows})
    files = {*dishes, *(row["file"] for row in rejected)}
    sources = Counter(row["scale_source"] for row in rows)
    return {
        "files": [
            {"file": file, "dishes": dishes[file]}
            for file in sorted(files, key=lambda file: (dishes[file] > 0, natural_order(file)))
        ],
        "dish_mm": settings.dish_mm,
        "colonies": settings.colonies,
        "ignore_dpi_tag": bool(settings.ignore_dpi_tag),
        "scales": [
            {"plates": count, "words": _scale_words(source, settings)}
            for source, count in sources.most_common()
        ],
    }


def picture(workspace: Workspace, experiment: str, file: str) -> Document:
    """`size` is null if the picture cannot be shown."""
    rejected = select(workspace.folder, "rejected_files", experiment=experiment, file=file)
    reason = rejected[0]["reason"] if rejected else None
    fault = _NO_DISH if reason == NO_DISH else reason and f"No plate: {reason}"
    try:
        shown = _Picture.of(workspace, experiment, file, None)
        height_px, width_px = shown.pixels().shape[:2]
    except UnreadableError as error:
        return {"file": file, "key": file, "size": None, "fault": fault or str(error)}
    marks, vessels = shown.marks(), shown.vessels()
    return {
        "file": file,
        "key": shown.scan.sha256,
        "size": [width_px, height_px],
        "fault": None if vessels else fault,
        "vessels": [_vessel(workspace, dish, plate) for dish, plate in vessels],
        "deleted": [flat(dish.outline_px()) for dish in marks.deleted],
        "ruler": marks.ruler and vars(marks.ruler),
        "scale": _own_scale(shown),
    }


def picture_pixels(workspace: Workspace, experiment: str, file: str, key: str) -> Response:
    rgb = _Picture.of(workspace, experiment, file, key).pixels()
    return pixels.jpeg(pixels.shrunk(rgb, _OVERVIEW_PIXELS), lasts=False)


def picture_detail(
    workspace: Workspace, experiment: str, file: str, key: str, **window: Any
) -> Response:
    rgb = _Picture.of(workspace, experiment, file, key).pixels()
    return pixels.jpeg(pixels.detail(rgb, pixels.Window(**window), np.asarray), lasts=False)


def add_vessel(
    workspace: Workspace,
    experiment: str,
    file: str,
    key: str,
    vessel: Vessel,
    points: Annotated[list[Point], Field(min_length=1, max_length=MOST_STROKE_POINTS)],
) -> Document:
    shown = _Picture.of(workspace, experiment, file, key)
    others = [dish for dish, _ in shown.vessels()]
    dish = drawn_vessel(vessel, np.array(points), shown.pixels().shape[1::-1], others)
    done = "Redrawn" if any(overlap(dish, other) for other in others) else "Added"
    shown.reopen(dish)
    return shown.mark(lambda marks: marks.adding(dish), f"{done}. It is measured in a moment.")


def toggle_vessel(
    workspace: Workspace, experiment: str, file: str, key: str, point: Point
) -> Document:
    """Deletes the smallest vessel at the point, or brings back one that was deleted."""
    shown = _Picture.of(workspace, experiment, file, key)
    deleted = shown.marks().deleted
    present = [dish for dish, _ in shown.vessels()]
    there = [dish for dish in (*present, *deleted) if encloses(dish, np.array(point))]
    if not there:
        raise UserError("There is no dish there. Click inside a yellow outline.")
    dish = min(there, key=lambda dish: dish.outer_radius_px)
    if dish in deleted:
        return shown.mark(lambda marks: marks.restoring(dish), "Brought back.")
    return shown.mark(lambda marks: marks.deleting(dish), "Deleted. Dishes may be renumbered.")


def set_ruler(
    workspace: Workspace,
    experiment: str,
    file: str,
    key: str,
    line: Line | None,
    for_all: bool = False,
) -> Document:
    shown, ruler = _Picture.of(workspace, experiment, file, key), line and Ruler(**vars(line))
    if ruler and math.dist(ruler.start_px, ruler.end_px) < _SHORTEST_RULER_PX:
        raise UserError("That line is too short to give a true scale. Draw a longer one.")
    message = "The line sets this picture's scale." if ruler else "The line is removed."
    if ruler and for_all:
        change_settings(workspace.folder, experiment, px_per_mm=round(ruler.px_per_mm, 5))
        message = "The line sets the scale of every picture that has no line of its own."
    return shown.mark(lambda marks: replace(marks, ruler=ruler or None), message)


def _vessel(workspace: Workspace, dish: Dish, plate: StoredPlate | None) -> Document:
    growth = []
    if plate:
        shown = workspace.editor.show(plate.plate_id)
        dish = shown.plate.dish
        growth = [flat(line) for line in mask_to_lines(dish, shown.segmentation.colony)]
    return {
        "plate": plate and plate.plate_id,
        "number": plate and plate.position,
        "centre": flat(dish.centre_px),
        "outline": flat(closed(dish.outline_px())),
        "growth": growth,
    }


def _own_scale(shown: _Picture) -> str:
    row = next((row for row in shown.rows if row["px_per_cm"]), None)
    if row is None:
        return "This picture has no scale. Give the dish size, or draw along a ruler."
    words = _scale_words(row["scale_source"], shown.experiment)
    across = f" Its dish is {20 * row['dish_outer_radius_px'] / row['px_per_cm']:.1f} mm across."
    is_news = row["scale_source"] != "dish_mm" and row["vessel"] != "none"
    return f"This picture: {row['px_per_cm'] / 10:.2f} pixels a mm, {words}.{across * is_news}"


def _scale_words(source: str | None, experiment: Experiment) -> str:
    size = f" of {experiment.dish_mm:g} mm" if experiment.dish_mm else ""
    return {
        None: "no scale, so sizes are in pixels",
        "dish_mm": f"from the dish size{size}",
        "dpi": "from the stated dpi",
        "px_per_mm": "from the scale set for all pictures",
        "ruler": "from a line drawn on the picture",
        "file_tag": "from the resolution stored in the file",
    }[source]


READS = (pictures, picture, picture_pixels, picture_detail)
WRITES = (add_vessel, toggle_vessel, set_ruler)
