"""One plate's measurements, in pixels, and its pictures, as they are cached."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from swarm_assets.arrays import FloatArray
from swarm_assets.errors import UserError
from swarm_assets.measuring.stored import StoredPlate
from swarm_assets.plates.plate import Plate
from swarm_assets.plates.quantities import values_of
from swarm_assets.plates.segmentation import Segmentation
from swarm_assets.store.cache import to_json

if TYPE_CHECKING:
    from swarm_assets.plates.features import Features

PICTURES = ("overlay", "thumbnail")
# From a plate, its segmentation, its features and its position to one JPEG for each of `PICTURES`.
Draw = Callable[[Plate, Segmentation, "Features", int], tuple[bytes, ...]]


@dataclass(frozen=True)
class Result:
    """`numbers` are columns of `plates`; `traces_px` is (trace, degree), `profile` (4, band)."""

    numbers: dict[str, Any]
    flags: list[str]
    rings: list[dict[str, Any]]
    sectors: list[dict[str, Any]]
    growth: dict[str, Any]
    trace_names: list[str]
    traces_px: FloatArray
    profile: FloatArray


def has_result(stored: StoredPlate) -> bool:
    return all(stored.cache.has(kind, stored.result_key) for kind in ("features", *PICTURES))


def measure_plate(draw: Draw, stored: StoredPlate) -> None:
    from swarm_assets.plates.features import measure
    from swarm_assets.plates.kinetics import GrowthPoint

    plate = stored.plate()
    segmentation = stored.segmentation(plate)
    features = measure(plate, segmentation)
    numbers, traces_px, profile = values_of(features), features.traces_px, features.profile
    document = {
        "rings": [asdict(ring) for ring in features.rings],
        "sectors": [asdict(sector) for sector in features.sectors],
        "numbers": numbers
        | {
            "inoculum_x_px": plate.inoculum.x_px,
            "inoculum_y_px": plate.inoculum.y_px,
            "inoculum_radius_px": plate.inoculum.radius_px,
            "doubt": segmentation.doubt,
        },
        "flags": [*plate.dish.flags, *plate.inoculum.flags, *segmentation.flags],
        "growth": asdict(GrowthPoint.of(0.0, plate.inoculum, features)),
        "trace_names": list(traces_px),
    }
    pictures = draw(plate, segmentation, features, stored.position)
    for kind, content in zip(PICTURES, pictures, strict=True):
        stored.cache.write(kind, stored.result_key, content)
    arrays = {
        "document": np.frombuffer(to_json(document), np.uint8),
        "traces_px": np.array([*traces_px.values()], np.float32).reshape(-1, 360),
        "profile": np.array([*vars(profile).values()], np.float32),
    }
    stored.cache.write_arrays("features", stored.result_key, arrays)


def load_result(stored: StoredPlate) -> Result:
    arrays = stored.cache.read_arrays("features", stored.result_key)
    if arrays is None:
        raise UserError(f"{stored.file}: a cached result has just gone. Run this again.")
    document = json.loads(arrays["document"].tobytes())
    return Result(**document, traces_px=arrays["traces_px"], profile=arrays["profile"])
