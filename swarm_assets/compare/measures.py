"""The numbers that groups of plates can be compared on."""

import re
from dataclasses import dataclass

from swarm_assets.errors import UserError
from swarm_assets.sheets.reading import column_name

# Each measure's words, and its unit with "{}" for cm or px.
_MEASURES = {
    "colony_area": ("Colony area", "{}²"),
    "coverage": ("Share of agar covered", ""),
    "max_ring_width": ("Widest ring", "{}"),
    "paper_max_ring_width": ("Widest ring, paper's rule", "{}"),
    "ring_count": ("Rings", ""),
    "complete_ring_count": ("Complete rings", ""),
    "mean_radius": ("Mean radius", "{}"),
    "max_radius": ("Greatest radius", "{}"),
    "equivalent_radius": ("Equivalent radius", "{}"),
    "feret_min": ("Narrowest diameter", "{}"),
    "feret_max": ("Widest diameter", "{}"),
    "perimeter": ("Perimeter", "{}"),
    "circularity": ("Circularity", ""),
    "lopsidedness": ("Lopsidedness", ""),
    "lag": ("Lag", "h"),
    "speed": ("Front speed", "{}/h"),
    "swarming_speed": ("Speed while swarming", "{}/h"),
    "period": ("Period", "h"),
    "swarming": ("Swarming phase", "h"),
    "consolidation": ("Consolidation phase", "h"),
    "time_to_rim": ("Time to reach the rim", "h"),
    "time_to_cover": ("Time to cover the plate", "h"),
}
_CUT_SHORT_BY_RIM = re.compile(r"colony_area|.*radius|feret_.*|.*ring_count")
_SUFFIX = re.compile(r"(?:_(cm|px)2?(?:_per_h)?|_h)$")


@dataclass(frozen=True)
class Measure:
    """`name` is the column. If `bounded`, a colony at the rim gives only a lower bound."""

    name: str
    words: str
    unit: str
    bounded: bool

    @property
    def label(self) -> str:
        return f"{self.words} ({self.unit})" if self.unit else self.words


def find_measure(name: str, length_unit: str) -> Measure:
    """A column's name, whose unit may be left off: it is then in `length_unit`, cm or px."""
    name = column_name(name)
    if suffix := _SUFFIX.search(name):
        name, length_unit = name[: suffix.start()], suffix[1] or length_unit
    if ring := re.fullmatch(r"ring_(\d+)_width", name):
        words, unit = f"Width of ring {ring[1]}", "{}"
    elif name in _MEASURES:
        words, unit = _MEASURES[name]
    else:
        known = ", ".join([*_MEASURES, "ring_1_width", "ring_2_width"])
        raise UserError(f"“{name}” is not a measure. Choose from {known}, and so on.")
    unit = unit.format(length_unit)
    ending = unit.replace("px²", "px").replace("²", "2").replace("/", "_per_")
    bounded = bool(_CUT_SHORT_BY_RIM.fullmatch(name))
    return Measure(f"{name}_{ending}" if unit else name, words, unit, bounded)
