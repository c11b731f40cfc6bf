"""What the words above and among a text file's numbers say: laser, instrument, axis and signal."""

import re
from collections.abc import Iterable, Sequence

from swarm_assets.spectra.read.recording import NANOMETRES, PIXELS, SHIFT

# A spreadsheet that saves "Laser=<tab>532" again puts its own separator after the sign.
_SEPARATOR = r"\"?\s*(?:[=:]\"?[;,]|[=:;,\t])[\s\"]*"
_LASER = re.compile(
    r"\W*(?:laser|excitation)[ _]?(?:wave ?length|line)?(?: ?[(\[]nm[)\]])?"
    rf"{_SEPARATOR}(\d{{3,4}}(?:[.,]\d+)?)",
    re.IGNORECASE,
)
_INSTRUMENT = re.compile(
    rf"\W*(?:instrument|model|spectrometer){_SEPARATOR}([^\t;,\"]+)", re.IGNORECASE
)
_AXIS_UNIT = re.compile(
    rf"\W*(?:x.?axis.?(?:mode|units?)|x.?units?|axisunit\[1\]){_SEPARATOR}(.+)", re.IGNORECASE
)
# In order of trust: B&W Tek's "Wavenumber" is absolute, and stands beside its "Raman Shift".
_SHIFT_HEADINGS = (
    r"shift",
    r"wave.?n|^\W*wave\W*$|^\W*wn\W*$|cm\W{0,2}[-−⁻][1¹]|1/cm",
    r"x.?axis",
)
_OTHER_AXES = {
    r"wave.?length|nanomet|lambda|(?-i:(?<![a-zA-Z])nm\b)": NANOMETRES,
    r"pixel|channel": PIXELS,
    r"\b(?-i:m?eV)\b": "in electronvolts",
}
# The finished signal of B&W Tek and of Wasatch, which also export dark and raw readings.
_SIGNAL_HEADINGS = (r"^dark.?subtracted", r"^processed")
_DERIVED = re.compile(
    r"(?i)(?:.*[\W_])?(?:s\.?d|std|st.?dev|standard.(?:deviation|error)|sem|err(?:or)?|variance"
    r"|uncertainty)\W*|\W*(?:fitted.)?(?:baseline|background|dark|fit|residuals?)\W*"
)


def find_laser_nm(lines: Iterable[str]) -> float | None:
    found = _first(_LASER, lines)
    return float(found.replace(",", ".")) if found else None


def find_instrument(lines: Iterable[str]) -> str:
    return _first(_INSTRUMENT, lines)


def find_axis_unit(lines: Iterable[str]) -> str:
    return unit_of(_first(_AXIS_UNIT, lines))


def unit_of(heading: str) -> str:
    """The unit that an axis's heading states, or ""."""
    return SHIFT if shift_columns([heading], _SHIFT_HEADINGS[:2]) else other_axis(heading) or ""


def is_derived(heading: str) -> bool:
    """Whether a column is worked out from a spectrum, and is none itself."""
    return _DERIVED.fullmatch(heading) is not None


def other_axis(heading: str) -> str | None:
    """What a heading is the axis of, if it names an axis that is no Raman shift."""
    return next(
        (axis for words, axis in _OTHER_AXES.items() if _matching([heading], [words])), None
    )


def is_unit(cell: str) -> bool:
    return re.fullmatch(r"\W*(?:rel\. ?)?(?:1/cm|cm\W*1|nm|m?eV|px|pixels?)\W*", cell) is not None


def shift_columns(headings: Sequence[str], patterns: Sequence[str] = _SHIFT_HEADINGS) -> list[int]:
    return _matching(headings, patterns)


def signal_columns(headings: Sequence[str]) -> list[int]:
    return _matching(headings, _SIGNAL_HEADINGS)


def _matching(headings: Sequence[str], patterns: Sequence[str]) -> list[int]:
    for pattern in patterns:
        search = re.compile(pattern, re.IGNORECASE).search
        if found := [column for column, heading in enumerate(headings) if search(heading)]:
            return found
    return []


def _first(pattern: re.Pattern[str], lines: Iterable[str]) -> str:
    return next((found[1].strip() for line in lines if (found := pattern.match(line[:200]))), "")
