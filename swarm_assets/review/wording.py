"""How plates and their numbers are put on the page."""

from collections.abc import Iterable
from typing import Any

from swarm_assets.plates.correction import Correction

Document = dict[str, Any]
_PART_NAMES = {"inoculum": "centre", "colony": "outline"}


def standing(*, excluded: str | None, accepted: bool, yours: str, flags: str) -> Document:
    """Where a plate stands, why, and whether it needs nothing more."""
    if excluded:
        return {"state": "excluded", "note": excluded, "done": True}
    if accepted:
        note = "; ".join(filter(None, [yours and f"with {yours}", flags]))
        return {"state": "accepted", "note": note, "done": True, "flags": flags}
    if yours:
        return {"state": "edited", "note": "; ".join(filter(None, [yours, flags])), "done": False}
    return {"state": "doubtful" if flags else "unchecked", "note": flags, "done": False}


def standing_of(correction: Correction, flags: Iterable[str] = ()) -> Document:
    changed = ", ".join(_PART_NAMES.get(part, part) for part in correction.changed)
    return standing(
        excluded=correction.excluded,
        accepted=correction.accepted,
        yours=changed and f"your {changed}",
        flags="; ".join(dict.fromkeys(flags)),
    )


def area(area_px: float | None, px_per_cm: float | None) -> str:
    if area_px is None:
        return "–"
    return f"{area_px / px_per_cm**2:.2f} cm²" if px_per_cm else f"{area_px:,.0f} px²"


def length(length_px: float | None, px_per_cm: float | None) -> str:
    if length_px is None:
        return "–"
    return f"{length_px / px_per_cm:.2f} cm" if px_per_cm else f"{length_px:.1f} px"
