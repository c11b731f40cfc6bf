"""The numbers that groups can be compared on: every declared quantity that has words."""

import re
from dataclasses import dataclass

from swarm_assets.compare.study import Study
from swarm_assets.errors import UserError
from swarm_assets.plates.features import Features
from swarm_assets.plates.kinetics import Kinetics
from swarm_assets.plates.quantities import Declared, LengthUnit, Quantity, Unit, declared_in
from swarm_assets.sheets.cells import natural_order
from swarm_assets.sheets.headings import column_name

_DECLARED = [d for holder in (Features, Kinetics) for d in declared_in(holder) if d.quantity.words]


@dataclass(frozen=True)
class Measure:
    """`name` is the column. If `bounded`, a colony at the rim gives only a lower bound.

    A `relative` measure is given as a percentage of the control's. A `kinetic` one is fitted to
    all the frames of a series.
    """

    name: str
    words: str
    unit: str
    bounded: bool
    whole: bool
    kinetic: bool
    relative: bool = False

    @property
    def label(self) -> str:
        unit = "% of control" if self.relative else self.unit
        return f"{self.words} ({unit})" if unit else self.words


def find_measure(name: str, length_unit: LengthUnit) -> Measure:
    """A column's name, whose unit may be left off: it is then in `length_unit`."""
    name, known = column_name(name), list(_DECLARED)
    if ring := re.match(r"ring_(\d+)_width", name):
        width = Quantity("", Unit.LENGTH, f"Width of ring {ring[1]}")
        known.append(Declared(f"{ring[0]}_px", float, width))
    for each in known:
        units: dict[str, LengthUnit] = {each.column("px"): "px", each.column("cm"): "cm"}
        if unit := (units | {each.stem: length_unit}).get(name):
            words, symbol = each.quantity.words, each.quantity.unit.symbol(unit)
            return Measure(
                each.column(unit),
                words,
                symbol,
                each.quantity.bounded,
                each.kind is int,
                each in declared_in(Kinetics),
            )
    names = ", ".join([*(each.stem for each in _DECLARED), "ring_1_width", "ring_2_width"])
    raise UserError(f"“{name}” is not a measure. Choose from {names}, and so on.")


def offered_measures(study: Study) -> list[Measure]:
    """Those that some plate has a value for."""
    rings = re.findall(r"\b(ring_\d+_width)_px", " ".join(study.subjects.columns))
    names = [each.stem for each in _DECLARED] + sorted(rings, key=natural_order)
    found = (find_measure(name, study.length_unit) for name in names)
    return [measure for measure in found if study.has(measure.name)]


def size_measure(study: Study) -> Measure:
    """Without a scale the dish is the yardstick, if there is one."""
    by_dish = study.length_unit == "px" and study.has("coverage")
    return find_measure("coverage" if by_dish else "colony_area", study.length_unit)


def default_measures(study: Study) -> list[Measure]:
    names = ("max_ring_width", "lag", "speed", "period")
    further = (find_measure(name, study.length_unit) for name in names)
    return [size_measure(study), *(measure for measure in further if study.has(measure.name))]
