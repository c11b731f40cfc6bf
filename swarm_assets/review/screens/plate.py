"""One plate: its pictures, lines and numbers, and edits to it."""

from functools import partial
from typing import Any

from starlette.responses import Response

from swarm_assets.measuring.corrections import ConflictError
from swarm_assets.plates.features import measure
from swarm_assets.review import pixels
from swarm_assets.review.editing import panes
from swarm_assets.review.editing.edits import CopyToFrames, Edit
from swarm_assets.review.editing.masks import colony_choices
from swarm_assets.review.editing.panes import PaneName
from swarm_assets.review.editing.shown import Shown
from swarm_assets.review.wording import Document, area, length, standing_of
from swarm_assets.review.workspace import Workspace


def plate(workspace: Workspace, plate: str) -> Document:
    return _document(workspace, workspace.editor.show(plate))


def masks(workspace: Workspace, plate: str) -> list[Document]:
    shown = workspace.editor.show(plate)
    return [
        {
            "name": name,
            "lines": panes.colony_lines(shown.plate, choice.colony),
            "area": area(measure(shown.plate, choice).colony_area_px, shown.stored.scale.px_per_cm),
        }
        for name, choice in colony_choices(shown).items()
    ]


def pane(workspace: Workspace, plate: str, key: str, pane: PaneName, boost: bool) -> Response:
    return pixels.jpeg(panes.picture(_as_seen(workspace, plate, key).plate, pane, boosted=boost))


def pane_detail(
    workspace: Workspace, plate: str, key: str, pane: PaneName, **window: Any
) -> Response:
    shown, part = _as_seen(workspace, plate, key), pixels.Window(**window)
    rgb = pixels.scan_pixels(shown.stored.scan, shown.stored.frame)
    to_scan = partial(panes.to_scan, shown.plate, pane)
    return pixels.jpeg(pixels.detail(rgb, part, to_scan), lasts=False)


def edit(
    workspace: Workspace, plate: str, revision: str, change: Edit, brief: bool = False
) -> Document:
    """With `brief`, the answer says only how the plate stands. It may instead be a `question`."""
    editor = workspace.editor
    shown = editor.show(plate)
    if revision != shown.revision:
        raise ConflictError
    is_unasked = isinstance(change, CopyToFrames) and change.theirs is None
    if is_unasked and (count := editor.frames_overruled(shown)):
        others = "Another frame has" if count == 1 else f"{count} other frames have"
        return {"question": f"{others} an exclusion, centre or dish that differs from this one's."}
    shown, done = editor.edit(shown, change)
    workspace.measure(shown.stored.experiment)
    if brief:
        return {"id": plate, **standing_of(shown.correction, shown.stored.lasting_flags)}
    return _document(workspace, shown) | {"message": done}


def _as_seen(workspace: Workspace, plate_id: str, key: str) -> Shown:
    shown = workspace.editor.show(plate_id)
    if key != shown.stored.view_key:
        raise ConflictError
    return shown


def _document(workspace: Workspace, shown: Shown) -> Document:
    stored, view, found = shown.stored, shown.plate, shown.segmentation
    numbers = machine = _numbers(shown)
    if shown.correction.changed and (untouched := workspace.editor.machine_answer(shown)):
        machine = _numbers(untouched)
    flags = stored.lasting_flags
    if not shown.correction.accepted:
        flags += stored.flags + view.dish.flags + view.inoculum.flags * (not found.parts)
        flags += found.flags + stored.scale.flags
    return {
        "id": stored.plate_id,
        "file": stored.file,
        "revision": shown.revision,
        "picture_key": stored.view_key,
        "model": stored.model.name,
        **standing_of(shown.correction, flags),
        "is_frame": bool(stored.series),
        "can_undo": shown.saved.undo is not None,
        "can_redo": shown.saved.redo is not None,
        "can_reset": not shown.correction.is_empty,
        "shapes": panes.shapes(view, found),
        **{
            group: [
                {"name": name, "value": value, "was": was if was != value else None}
                for name, value in values.items()
                for was in [machine[group].get(name)]
            ]
            for group, values in numbers.items()
        },
    }


def _numbers(shown: Shown) -> dict[str, dict[str, str]]:
    """Those of the dish, and those of its `parts`: each colony, or a lone colony's rings."""
    found, px_per_cm = shown.segmentation, shown.stored.scale.px_per_cm
    if not found.countable:
        return {"numbers": {"Area": "–"}, "parts": {}}
    whole = measure(shown.plate, found)
    at_least = "≥ " if whole.reached_rim else ""
    numbers = {"Area": at_least + area(whole.colony_area_px, px_per_cm)}
    if whole.coverage is not None:
        numbers["Coverage"] = f"{whole.coverage:.1%}"
    if found.parts:
        numbers["Colonies"] = str(len(found.parts))
        parts = {
            f"Colony {part.number}": area(
                measure(*part.alone(shown.plate)).colony_area_px, px_per_cm
            )
            for part in found.parts
        }
        return {"numbers": numbers, "parts": parts}
    numbers["Diameter"] = at_least + length(whole.diameter_px, px_per_cm)
    if whole.ring_count:
        numbers["Rings"] = str(whole.ring_count)
        numbers["Widest ring"] = length(whole.max_ring_width_px, px_per_cm)
    parts = {
        f"Ring {ring.ring}": length(ring.mean_width_px, px_per_cm) + " (part)" * (not ring.complete)
        for ring in whole.rings
    }
    return {"numbers": numbers, "parts": parts}


READS = (plate, masks, pane, pane_detail)
WRITES = (edit,)
