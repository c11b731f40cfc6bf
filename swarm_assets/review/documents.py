"""What the page is told, as JSON. Numbers arrive measured and formatted."""

from typing import Any

from swarm_assets.measuring.stored import StoredPlate
from swarm_assets.plates.correction import Correction
from swarm_assets.plates.features import measure
from swarm_assets.review import panes
from swarm_assets.review.desk import Desk
from swarm_assets.review.masks import colony_choices
from swarm_assets.review.shown import Shown
from swarm_assets.store.database import select

Document = dict[str, Any]
_PART_NAMES = {"inoculum": "centre", "colony": "outline"}


def queue(desk: Desk, experiment_id: str) -> list[Document]:
    """Flagged plates first, by doubt; then the rest; last, those that are done."""
    plates = desk.relist(experiment_id)
    rows = select(desk.folder, "plates", "plate_id, flags, doubt", experiment=experiment_id)
    published = {row["plate_id"]: row for row in rows}
    crowded = {plate.file for plate in plates if plate.position > 1}
    ranked = []
    for plate in plates:
        row, correction = published.get(plate.plate_id, {}), plate.correction or Correction()
        entry = {
            "id": plate.plate_id,
            "file": plate.file,
            "place": _place(plate, is_crowded=plate.file in crowded),
            "thumbnail_key": plate.result_key,
            **standing(correction, row.get("flags") or ""),
        }
        doubt = (row.get("doubt") or 0) if entry["state"] == "doubtful" else -1
        ranked.append(((entry["done"], -doubt), entry))
    return [entry for _, entry in sorted(ranked, key=lambda pair: pair[0])]


def plate(desk: Desk, shown: Shown) -> Document:
    stored, view = shown.stored, shown.plate
    numbers = _numbers(desk, shown)
    if shown.correction.changed:
        machine = _numbers(desk, desk.machine_answer(stored.plate_id))
    else:
        machine = numbers
    parts = (view.dish, view.inoculum, shown.segmentation, desk.scale(stored))
    flags = dict.fromkeys(flag for part in parts for flag in part.flags)
    return {
        "id": stored.plate_id,
        "revision": shown.revision,
        "picture_key": stored.view_key,
        "model": stored.model.name,
        **standing(shown.correction, "; ".join(flags)),
        "is_frame": bool(stored.series),
        "can_undo": shown.saved.undo is not None,
        "can_redo": shown.saved.redo is not None,
        "can_reset": not shown.correction.is_empty,
        "shapes": panes.shapes(view, shown.segmentation),
        **{
            group: [
                {"name": name, "value": value, "was": was if was != value else None}
                for name, value in values.items()
                for was in [machine[group].get(name, "–")]
            ]
            for group, values in numbers.items()
        },
    }


def masks(desk: Desk, shown: Shown) -> list[Document]:
    px_per_cm = desk.scale(shown.stored).px_per_cm
    return [
        {
            "name": name,
            "lines": panes.colony_lines(shown.plate, choice.colony),
            "area": _area(measure(shown.plate, choice).colony_area_px, px_per_cm),
        }
        for name, choice in colony_choices(shown).items()
    ]


def _place(plate: StoredPlate, *, is_crowded: bool) -> str:
    when = f"frame {plate.frame}" if plate.hours is None else f"{plate.hours:g} h"
    return ", ".join([f"dish {plate.position}"] * is_crowded + [when] * bool(plate.series))


def standing(correction: Correction, flags: str) -> Document:
    """Where a plate stands, why, and whether it needs nothing more."""
    changed = ", ".join(_PART_NAMES.get(part, part) for part in correction.changed)
    yours = f"your {changed}" if changed else ""
    if correction.excluded:
        return {"state": "excluded", "note": correction.excluded, "done": True}
    if correction.accepted:
        return {"state": "accepted", "note": yours and f"with {yours}", "done": True}
    if changed:
        return {"state": "edited", "note": "; ".join(filter(None, [yours, flags])), "done": False}
    return {"state": "doubtful" if flags else "unchecked", "note": flags, "done": False}


def _numbers(desk: Desk, shown: Shown) -> dict[str, dict[str, str]]:
    features, px_per_cm = (
        measure(shown.plate, shown.segmentation),
        desk.scale(shown.stored).px_per_cm,
    )

    def length(length_px: float | None) -> str:
        if length_px is None:
            return "–"
        return f"{length_px / px_per_cm:.2f} cm" if px_per_cm else f"{length_px:.1f} px"

    at_least = "≥ " if features.reached_rim else ""
    return {
        "numbers": {
            "Area": at_least + _area(features.colony_area_px, px_per_cm),
            "Coverage": f"{features.coverage:.1%}",
            "Mean radius": at_least + length(features.mean_radius_px),
            "Rings": str(features.ring_count),
            "Widest ring": length(features.max_ring_width_px),
        },
        "rings": {
            f"Ring {ring.ring}": length(ring.mean_width_px) + ("" if ring.complete else " (part)")
            for ring in features.rings
        },
    }


def _area(area_px: float, px_per_cm: float | None) -> str:
    return f"{area_px / px_per_cm**2:.2f} cm²" if px_per_cm else f"{area_px:,.0f} px²"
