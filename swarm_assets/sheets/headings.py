"""What a column's heading says about its cells."""

import re
import unicodedata
from collections.abc import Mapping

from swarm_assets.sheets.units import split_heading

# The headings that give a frame's time, with the unit each implies.
TIME_UNITS = {"hours": "h", "hour": "h", "minutes": "min", "time": "", "timestamp": ""}

_SYNONYMS = {"filename": "file", "file_name": "file", "files": "file"}
_NAMES = (
    "strain|isolate|clone|genotype|mutant|mutation|variant|allele|line|lineage|construct|plasmid"
    "|phage|species|serotype|ribotype|well|colony"
)
_GROUPS = (
    "id|label|name|code|series|plate|dish|sample|group|batch|block|run|rep|replicate|repeat"
    "|culture|pair|experiment"
)
_AMOUNTS = "dose|conc|concentration|amount|volume|agar|od|od600|ph|temp|temperature|cells|cfu"


def column_name(heading: str) -> str:
    """The name a heading goes by in commands and SQL: "Copper (mM)" is `copper_mm`."""
    name = re.sub(r"[\W_]+", "_", unicodedata.normalize("NFKC", heading).lower()).strip("_")
    # A keyboard's µ is not the letter that it is normalised to, and SQL tells the two apart.
    name = name.replace("μ", "u")
    return _SYNONYMS.get(name, name)


def holds_names(column: str) -> bool:
    """Of living things and wells: `1.2.10` there is no date."""
    return _ends_in(_NAMES, column)


def holds_labels(column: str) -> bool:
    """Numbers there are names: strain 7002 is no dose."""
    # "Cells per well" is a number.
    return _ends_in(f"{_NAMES}|{_GROUPS}", column) and not holds_amounts(column)


def holds_amounts(column: str) -> bool:
    return bool(re.search(rf"(^|_)({_AMOUNTS})(_well|_plate)?$|_per_", column))


def holds_dates(column: str) -> bool:
    return bool(re.fullmatch(r"(.*_)?(day|date|timestamp)(_.*)?", column))


def without_units(headings: Mapping[str, str]) -> dict[str, str]:
    """Each column's name, by the name that it would have without its unit."""
    return {column_name(split_heading(heading)[0]): name for name, heading in headings.items()}


def time_column(headings: Mapping[str, str]) -> str | None:
    """The column that holds each frame's time."""
    words = without_units(headings)
    return next((words[word] for word in TIME_UNITS if word in words), None)


def _ends_in(words: str, column: str) -> bool:
    return bool(re.fullmatch(rf"(.*_)?({words})(_(no|nr|num|number|id|name))?", column))
