"""How plates and their numbers are put on the page."""

from collections.abc import Iterable
from typing import Any

from swarm_assets.plates.correction import Correction

Document = dict[str, Any]
_PART_NAMES = {"inoculum": "centre", "colony": "outline"}


def standing(*, excluded: str | None, accepted: bool, yours: str, flags: str) -> Document:
    """Where a plate stands, why, and whether it needs nothing more. `flags` outlast an edit."""
    if excluded:
        return {"state": "excluded", "note": excluded, "done": True, "flags": ""}
    state = "accepted" if accepted else "edited" if yours else "doubtful" if flags else "unchecked"
    note = "; ".join(filter(None, [f"with {yours}" if yours and accepted else yours, flags]))
    return {"state": state, "note": note, "done": bool(accepted), "flags": flags}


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
