"""What typed cells mean: one label in several spellings, numbers with units, and dates."""

import datetime as dt
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

from swarm_assets.sheets.units import UNIT

FORMULA_START = r"^\s*[=+@-]"

_LOOK_ALIKES = str.maketrans("‐–—−‘’′“”∆", "----'''\"\"δ", "\N{SOFT HYPHEN}")
_QUANTITY = re.compile(
    rf"([-+]?(?:\d[\d.,' ]*|\d+p\d+|[.,]\d+)(?:e[-+]?\d{{1,2}})?)(?<![ '])[ _]?({UNIT})?",
    re.IGNORECASE,
)
_GROUPED = r"[-+]?[1-9]\d{{0,2}}(?:{0}\d{{3}})+"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    r"(?:(?P<iso>\d{4}[-/._]\d\d?[-/._]\d\d?|(?:19|20)\d{6})|(?P<local>\d\d?[-/.]\d\d?[-/.]\d{2,4})"
    rf"|\d\d?\.?[ -]?{_MONTH}[ -]?\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}})"
    r"(?:[ T_-](?P<clock>\d\d?[:.h_-]?\d\d(?:[:._-]?\d\d)?)(?P<half> ?[ap]m)?)?",
    re.IGNORECASE,
)


class AmbiguousCell(ValueError):
    """A cell that can be read in two ways. `text` is the cell; the message is the way out."""

    def __init__(self, text: str, advice: str) -> None:
        super().__init__(f"“{text}” {advice}")
        self.text = text


def as_text_cell(text: str) -> str:
    """Text that a spreadsheet opening our CSV will not run as a formula."""
    return f"'{text}" if re.match(FORMULA_START, text) else text


def unify_spellings(texts: Iterable[str]) -> dict[str, str]:
    """Maps each text to the commonest of those that differ from it only in case or punctuation.

    Signs are kept, so "Cu+", "Cu-" and "Cu" stay three labels, and so do "1.5" and "15".
    """
    counts = Counter(texts)
    commonest: dict[str, str] = {}
    return {
        text: commonest.setdefault(_spelling_key(text), text)
        for text in sorted(counts, key=lambda text: (-counts[text], text))
    }


def as_typed(text: str) -> str:
    """In lower case, and with the keyboard's signs for those that a word processor puts in."""
    return unicodedata.normalize("NFKC", text).casefold().translate(_LOOK_ALIKES)


def _spelling_key(text: str) -> str:
    key = as_typed(text).replace("_", " ")
    key = re.sub(r"^(\d+)\.0+$", r"\1", key)
    key = re.sub(r"(?<![\d.,])0+(?=\d)", "", key)
    key = re.sub(r"(?<=[^\W\d])[-.](?=\w)|(?<=\d)[-.](?=[^\W\d])|(?<=[^\W\d])\.(?= |$)", "", key)
    return re.sub(r"(?<!\d) | (?!\d)", "", key)


def natural_order(value: object) -> tuple[object, ...]:
    """A sort key that puts "plate 2" before "plate 10"."""
    if isinstance(value, int | float):
        return ("", value)
    parts = re.split(r"(\d+)", str(value).casefold())
    return tuple(float(part) if place % 2 else part for place, part in enumerate(parts))


def split_quantity(text: str) -> tuple[str, str] | None:
    """The digits and the unit ("" if none) of a cell such as "0,5 mM"; None for other text."""
    match = _QUANTITY.fullmatch(unicodedata.normalize("NFKC", text).translate(_LOOK_ALIKES))
    if not match:
        return None
    digits = match[1].lower().replace("p", ".")
    if re.fullmatch(_GROUPED.format("[ ']") + r"(?:[.,]\d+)?", digits):
        digits = re.sub("[ ']", "", digits)
    return (digits, match[2] or "") if _readings(digits) else None


def _readings(digits: str) -> dict[str, float]:
    """The value under each decimal mark that makes sense of these digits."""
    readings = {}
    for mark, thousands in (".,", ",."):
        whole = _GROUPED.format(re.escape(thousands)) + r"|[-+]?\d*"
        if re.fullmatch(rf"(?:{whole})(?:{re.escape(mark)}\d*)?(?:e[-+]?\d+)?", digits):
            readings[mark] = float(digits.replace(thousands, "").replace(mark, "."))
    return readings


def decimal_marks(texts: Iterable[str]) -> set[str]:
    """The decimal marks that these cells are certain to use."""
    quantities = filter(None, map(split_quantity, set(texts)))
    readings = (_readings(digits) for digits, _ in quantities)
    return {mark for reading in readings if len(reading) == 1 for mark in reading}


def read_number(text: str, marks: set[str]) -> float:
    """The number in a cell that `split_quantity` accepts. `marks` settle the likes of "1,500"."""
    quantity = split_quantity(text)
    assert quantity is not None
    readings = _readings(quantity[0])
    if len(set(readings.values())) == 1:
        return next(iter(readings.values()))
    if len(marks) == 1:
        return readings[next(iter(marks))]
    small, large = sorted(readings.values())
    raise AmbiguousCell(
        text, f"may mean {small:g} or {large:g}. Write {large:g}, or add a final 0 to the decimals."
    )


def read_dates(texts: Iterable[str]) -> dict[str, dt.datetime] | None:
    """Each text's date and time, or None unless all are dates.

    Whether day or month comes first is taken from the dates that show it.
    """
    matches = {text: _DATE.fullmatch(text) for text in texts}
    readings = []
    for day_first in (True, False):
        try:
            readings.append({text: _read_date(match, day_first) for text, match in matches.items()})
        except ValueError:
            continue
    if not readings:
        return None
    for text in matches:
        if readings[0][text] != readings[-1][text]:
            raise AmbiguousCell(
                text, "may have the day or the month first. Write 2024-01-31, or save as .xlsx."
            )
    return readings[0]


def _read_date(match: re.Match[str] | None, day_first: bool) -> dt.datetime:
    from dateutil.parser import parse

    if match is None:
        raise ValueError("not a date")
    date = match[0][: match.start("clock") - 1] if match["clock"] else match[0]
    clock = ""
    if match["clock"]:
        digits = re.sub(r"\D", "", match["clock"])
        clock = ":".join(re.findall("..", "0" * (len(digits) % 2) + digits)) + (match["half"] or "")
    if match["local"]:
        first, second, year = re.split(r"\D", date)
        day, month = (first, second) if day_first or "." in date else (second, first)
        date = dt.date(int(year) + 2000 * (len(year) == 2), int(month), int(day)).isoformat()
    return parse(f"{date.replace('_', '-')} {clock}", dayfirst=not (match["iso"] or match["local"]))


def from_serial(days: float) -> dt.datetime:
    """The moment that a spreadsheet stores as a count of days."""
    return dt.datetime(1899, 12, 30) + dt.timedelta(seconds=round(days * 86400))
