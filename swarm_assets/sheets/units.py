"""The units that people type beside doses, times and temperatures."""

import re
import unicodedata

# Each unit's family and size. Molar and metre take the same prefixes, so case need not be kept.
_UNITS: dict[str, tuple[str, float]] = {
    **{u: ("m", 10.0**p) for u, p in {"pm": -12, "nm": -9, "um": -6, "mm": -3, "cm": -2}.items()},
    "m": ("m", 1),
    **{u: ("g/l", 10.0**p) for u, p in {"ng/ml": -6, "ug/l": -6, "ug/ml": -3, "mg/l": -3}.items()},
    **dict.fromkeys(["mg/ml", "g/l"], ("g/l", 1)),
    **{u: ("g", 10.0**p) for u, p in {"ng": -9, "ug": -6, "mg": -3, "g": 0, "kg": 3}.items()},
    "ul": ("l", 1e-6),
    "ml": ("l", 1e-3),
    **dict.fromkeys(["s", "sec", "seconds"], ("h", 1 / 3600)),
    **dict.fromkeys(["min", "mins", "minutes"], ("h", 1 / 60)),
    **dict.fromkeys(["h", "hr", "hrs", "hour", "hours"], ("h", 1)),
    **dict.fromkeys(["d", "days"], ("h", 24)),
    **dict.fromkeys(["°c", "c"], ("°c", 1)),
    **dict.fromkeys(["%", "pct", "percent"], ("%", 1)),
}
UNIT = "|".join(
    re.escape(unit).replace("u", "[uµμ]", unit.startswith("u"))
    for unit in sorted(_UNITS, key=len, reverse=True)
)
"""A regular expression for any known unit, to be used without regard to case."""


def _lookup(unit: str) -> tuple[str, float]:
    return _UNITS[unicodedata.normalize("NFKC", unit).lower().replace("μ", "u")]


def conversion(unit: str, to: str) -> float | None:
    """The factor from one known unit to another, or None if they measure different things."""
    (family, size), (to_family, to_size) = _lookup(unit), _lookup(to)
    return size / to_size if family == to_family else None


def split_heading(heading: str) -> tuple[str, str]:
    """A heading's words and its unit: "copper_mM" and "copper (mM)" give ("copper", "mM")."""
    bracketed = re.fullmatch(rf"(.+?)[ _]*[(\[]({UNIT})[)\]]", heading, re.IGNORECASE)
    # A lone last letter is more often a name ("vitamin C") than a unit.
    appended = re.fullmatch(rf"(.+?)[ _]+(?![cdgs]$)({UNIT})", heading, re.IGNORECASE)
    words, unit = match.groups() if (match := bracketed or appended) else (heading, "")
    return words.replace("_", " "), unit
