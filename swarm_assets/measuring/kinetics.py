"""The kinetics and the kymograph of each colony of a dish in a series, as they are cached."""

from collections import defaultdict
from dataclasses import asdict, replace
from typing import Any

import cv2
import numpy as np

from swarm_assets.arrays import FloatArray
from swarm_assets.measuring.results import ColonyResult, load_result
from swarm_assets.measuring.series import Track, steady_diameters_px
from swarm_assets.plates.features import Profile
from swarm_assets.plates.kinetics import GrowthPoint, fit_kinetics, kymograph
from swarm_assets.store.cache import key_of

_KYMOGRAPH_SIZE = (640, 480)


def kinetics_key(track: Track) -> str:
    return key_of(*((plate.result_key, plate.hours) for plate in track))


def kymograph_key(track: Track, colony: int) -> str:
    return f"{kinetics_key(track)}-{colony}"


def load_fits(track: Track) -> list[dict[str, Any]]:
    """For each colony, its number and the fields of `Kinetics`, in pixels of the last frame."""
    return track[0].caches.features.read_json("kinetics", kinetics_key(track)) or []


def fit_track(track: Track) -> None:
    cache, diameters_px = track[0].caches.features, steady_diameters_px(track)
    zooms = [diameters_px[-1] / diameter_px for diameter_px in diameters_px]
    fits = []
    for number, frames in _frames_by_colony(track).items():
        profiles = [_zoomed(Profile(*c.profile), zooms[index]) for index, c in frames.items()]
        cache.write("kymographs", kymograph_key(track, number), _grey_png(kymograph(profiles)[1]))
        points = _growth_points(track, frames, zooms)
        fit = asdict(fit_kinetics(points)) if points else {"phases": [], "notes": [_why_not(track)]}
        fits.append({"colony": number, "frames": len(frames), **fit})
    cache.write_json("kinetics", kinetics_key(track), fits)


def _frames_by_colony(track: Track) -> dict[int, dict[int, ColonyResult]]:
    """A frame with no growth is about the dish's inoculum, which means nothing among several."""
    results = [load_result(plate) for plate in track]
    several = any(colony.number > 1 for result in results for colony in result.colonies)
    frames: dict[int, dict[int, ColonyResult]] = defaultdict(dict)
    for index, result in enumerate(results):
        for colony in result.grown if several else result.colonies:
            frames[colony.number][index] = colony
    return dict(sorted(frames.items()))


def _growth_points(
    track: Track, frames: dict[int, ColonyResult], zooms: list[float]
) -> list[GrowthPoint]:
    seen = {i: _zoomed(GrowthPoint(**colony.growth), zooms[i]) for i, colony in frames.items()}
    first = min(seen)
    # Until a colony shows, it is no larger than its spot.
    unseen = GrowthPoint(0.0, 0.0, seen[first].spot_radius_px, 0.0, reached_rim=False)
    return [
        replace(point, hours=hours)
        for index, point in (dict.fromkeys(range(first), unseen) | seen).items()
        if (hours := track[index].hours) is not None and not track[index].excluded
    ]


def _why_not(track: Track) -> str:
    timed = any(plate.hours is not None for plate in track)
    return "every frame was excluded" if timed else "no times were given for the frames"


def _zoomed(measured: Any, zoom: float) -> Any:
    lengths = {name: zoom * value for name, value in vars(measured).items() if name.endswith("_px")}
    return replace(measured, **lengths)


def _grey_png(image: FloatArray) -> bytes:
    """Frames run down and radius to the right, with the contrast stretched."""
    low, high = np.nanquantile(image, [0.01, 0.99])
    grey = np.nan_to_num((image - low) / max(high - low, 1e-3), nan=1).clip(0, 1)
    large = cv2.resize(
        (255 * grey).astype(np.uint8), _KYMOGRAPH_SIZE, interpolation=cv2.INTER_NEAREST_EXACT
    )
    return cv2.imencode(".png", large)[1].tobytes()
