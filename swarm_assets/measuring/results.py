"""One plate's measurements, in pixels, and its pictures, as they are cached."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np

from swarm_assets.arrays import Array, FloatArray
from swarm_assets.errors import UserError
from swarm_assets.measuring.overlay import draw_pictures
from swarm_assets.measuring.stored import StoredPlate
from swarm_assets.plates.features import Features, measure
from swarm_assets.plates.kinetics import GrowthPoint
from swarm_assets.plates.plate import Inoculum
from swarm_assets.plates.quantities import declared_in, values_of
from swarm_assets.plates.segmentation import Colony
from swarm_assets.store.cache import WENT, to_json

PICTURES = ("overlay", "thumbnail")
_ARRAYS = ("traces_px", "profile")
_OF_DISH = [each.name for each in declared_in(Features) if each.quantity.of_dish]


@dataclass(frozen=True)
class ColonyResult:
    """`numbers` are columns of `colonies`; `traces_px` is (trace, degree), `profile` (4, band)."""

    number: int
    numbers: dict[str, Any]
    rings: list[dict[str, Any]]
    sectors: list[dict[str, Any]]
    growth: dict[str, Any]
    trace_names: list[str]
    traces_px: FloatArray
    profile: FloatArray


@dataclass(frozen=True)
class Result:
    """`numbers` are columns of `plates`, without those that are unknown.

    Bare agar has a `colony_count` of 0, but is still measured about its inoculum, as colony 1.
    """

    numbers: dict[str, Any]
    flags: list[str]
    colonies: list[ColonyResult]

    @property
    def grown(self) -> list[ColonyResult]:
        return self.colonies if self.numbers["colony_count"] else []

    @property
    def centres_px(self) -> dict[int, tuple[float, float]]:
        return {
            each.number: (each.numbers["inoculum_x_px"], each.numbers["inoculum_y_px"])
            for each in self.grown
        }


def has_result(stored: StoredPlate) -> bool:
    cache = stored.caches.features
    return all(cache.has(kind, stored.result_key) for kind in ("features", *PICTURES))


def measure_plate(stored: StoredPlate) -> None:
    plate = stored.plate()
    segmentation = stored.segmentation(plate)
    whole = measure(plate, segmentation)
    each = [measure(*part.alone(plate)) for part in segmentation.parts] or [whole]
    parts = segmentation.parts or [Colony(1, plate.inoculum, segmentation.colony)]
    colonies = [*map(_colony_result, parts, each)] if segmentation.countable else []
    numbers = {"agar_area_px": whole.agar_area_px, "colony_count": None}
    if colonies:
        numbers = colonies[0].numbers if len(colonies) == 1 else {}
        numbers = numbers | {name: getattr(whole, name) for name in _OF_DISH}
        numbers["colony_count"] = len(segmentation.colonies(plate))
    inoculum_flags = () if segmentation.parts else plate.inoculum.flags
    flags = [*plate.dish.flags, *inoculum_flags, *segmentation.flags]

    pictures = draw_pictures(plate, segmentation, whole, stored.position)
    for kind, content in zip(PICTURES, pictures, strict=True):
        stored.caches.features.write(kind, stored.result_key, content)
    _write_result(stored, Result(numbers | {"doubt": segmentation.doubt}, flags, colonies))


def _colony_result(colony: Colony, features: Features) -> ColonyResult:
    numbers = values_of(features) | _spot(colony.centre)
    numbers |= {"area_px": features.colony_area_px, "touches_neighbour": colony.touches_neighbour}
    return ColonyResult(
        colony.number,
        numbers,
        [vars(ring) for ring in features.rings],
        [vars(s) | {"rings": [*map(vars, s.rings)]} for s in features.sectors],
        vars(GrowthPoint.of(0.0, colony.centre, features, colony.touches_neighbour)),
        list(features.traces_px),
        np.array([*features.traces_px.values()], np.float32).reshape(-1, 360),
        np.array([*vars(features.profile).values()], np.float32),
    )


def _spot(inoculum: Inoculum) -> dict[str, float | None]:
    return {
        "inoculum_x_px": inoculum.x_px,
        "inoculum_y_px": inoculum.y_px,
        "inoculum_radius_px": inoculum.radius_px or None,
    }


def _write_result(stored: StoredPlate, result: Result) -> None:
    colonies = [dict(vars(colony)) for colony in result.colonies]
    arrays: dict[str, Array] = {}
    for colony in colonies:
        arrays |= {f"{name}{colony['number']}": colony.pop(name) for name in _ARRAYS}
    arrays["document"] = np.frombuffer(to_json(vars(result) | {"colonies": colonies}), np.uint8)
    stored.caches.features.write_arrays("features", stored.result_key, arrays)


def load_result(stored: StoredPlate) -> Result:
    arrays = stored.caches.features.read_arrays("features", stored.result_key)
    if arrays is None:
        raise UserError(f"{stored.file}: {WENT}")
    document = json.loads(arrays["document"].tobytes())
    colonies = [
        ColonyResult(**colony | {name: arrays[f"{name}{colony['number']}"] for name in _ARRAYS})
        for colony in document.pop("colonies")
    ]
    return Result(**document, colonies=colonies)
