"""Declaring a measured number once, where it is computed. Tables and docs follow from that.

A `Quantity` decorates the method that computes the number, or annotates a dataclass's field.
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from functools import cache, cached_property
from inspect import get_annotations
from typing import Annotated, Any, Literal, NamedTuple, TypeVar, get_args, get_origin

from swarm_assets.arrays import FloatArray

Value = TypeVar("Value")
LengthUnit = Literal["px", "cm"]


class Unit(Enum):
    """The ending of a name in pixels, the ending with a scale, and the symbol about "{}"."""

    NONE = "", "", ""
    LENGTH = "_px", "_cm", "{}"
    AREA = "_px", "_cm2", "{}²"
    SPEED = "_px_per_h", "_cm_per_h", "{}/h"
    HOURS = "_h", "_h", "h"

    def ending(self, length_unit: LengthUnit) -> str:
        return self.value[("px", "cm").index(length_unit)]

    def symbol(self, length_unit: LengthUnit) -> str:
        return self.value[2].replace("{}", length_unit)


@dataclass(frozen=True)
class Quantity:
    """`words` label an axis; groups can be compared on any quantity that has them.

    If `bounded`, a colony at the rim gives only a lower bound. A quantity `of_dish` is about all
    of a dish's growth, and the others about one colony.
    """

    definition: str
    unit: Unit = Unit.NONE
    words: str = ""
    bounded: bool = False
    of_dish: bool = False

    def __call__(self, compute: Callable[[Any], Value]) -> cached_property[Value]:
        kept = cached_property(compute)
        vars(kept)["declaration"] = Annotated[get_annotations(compute).get("return"), self]
        return kept


class Declared(NamedTuple):
    """`name` is the attribute, in pixels, and `kind` its type without None."""

    name: str
    kind: type
    quantity: Quantity

    @property
    def stem(self) -> str:
        return self.name.removesuffix(self.quantity.unit.ending("px"))

    def column(self, length_unit: LengthUnit) -> str:
        return self.stem + self.quantity.unit.ending(length_unit)


@cache
def declared_in(holder: type) -> list[Declared]:
    """The quantities of a class, in the order of its source."""
    methods = {name: getattr(each, "declaration", None) for name, each in vars(holder).items()}
    found = []
    for name, annotation in (*get_annotations(holder).items(), *methods.items()):
        if get_origin(annotation) is Annotated:
            kind, quantity = get_args(annotation)
            if not name.endswith(quantity.unit.ending("px")):
                raise TypeError(f"{name} must end in {quantity.unit.ending('px')}, for its unit.")
            found.append(Declared(name, _plain_type(kind), quantity))
    return found


def values_of(measured: Any) -> dict[str, Any]:
    return {each.name: getattr(measured, each.name) for each in declared_in(measured.__class__)}


def _plain_type(kind: Any) -> type:
    if kind == FloatArray:
        return float
    first = (*get_args(kind), kind)[0]
    return type(first) if get_origin(kind) is Literal else first
