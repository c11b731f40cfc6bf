"""The steps that look at one dish through a whole series, each cached for that dish."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import lru_cache
from typing import Any

import cv2
import numpy as np

from swarm_assets.arrays import FloatArray
from swarm_assets.measuring.experiments import Experiment
from swarm_assets.measuring.results import load_result
from swarm_assets.measuring.stored import StoredPlate, write_segmentation
from swarm_assets.measuring.views import Found
from swarm_assets.sheets.timeline import Timeline
from swarm_assets.store.cache import key_of

# One dish in each frame that shows it, earliest first.
Track = list[StoredPlate]
_FRAMES_IN_MEMORY = 8
_FRAMES_SAMPLED = 6
_KYMOGRAPH_SIZE = (640, 480)
# Fits of one dish at one resolution differ by less than this.
_SAME_SIZE = 0.04


@dataclass(frozen=True)
class Moment:
    file: str
    frame: int
    hours: float | None
    step: int = 0


def arrange(
    experiment: Experiment, timeline: Timeline, frame_counts: dict[str, int]
) -> list[tuple[str | None, list[Moment]]]:
    """Each series by name, with its frames in time order; single pictures have no name."""
    in_series = {file for files in timeline.series.values() for file in files}
    groups: list[tuple[str | None, Sequence[str]]] = [*timeline.series.items()]
    groups += [
        (file if count > 1 else None, [file])
        for file, count in frame_counts.items()
        if file not in in_series
    ]
    arranged = []
    for name, files in groups:
        moments = [
            Moment(file, frame, timeline.hours(file, frame, frames=frame_counts[file]))
            for file in files
            for frame in range(frame_counts[file])[:: -1 if experiment.latest_first else 1]
        ]
        times = [moment.hours for moment in moments]
        if None not in times:
            moments.sort(key=lambda moment: moment.hours or 0)
        elif name and set(times) == {None}:
            moments = [
                replace(m, hours=_hours_by_interval(experiment, i)) for i, m in enumerate(moments)
            ]
        arranged.append(
            (name, [replace(m, step=i) for i, m in enumerate(moments)] if name else moments)
        )
    return arranged


def shrinks(tracks: list[Track]) -> bool:
    """Whether a stack's colonies get steadily smaller, as they do only if it is latest first."""
    areas = np.zeros(_FRAMES_SAMPLED)
    for track in tracks:
        sampled = np.linspace(0, len(track) - 1, _FRAMES_SAMPLED).round().astype(int)
        areas += [track[i].frame_segmentation().colony.mean() for i in sampled]
    earlier, later = np.triu_indices(_FRAMES_SAMPLED, 1)
    change = areas[later] - areas[earlier]
    steady = -change[change < 0].sum() > 10 * change[change > 0].sum()
    return bool(steady and areas[0] > 1.5 * areas[-1] + 0.002)


def reversed_in_time(experiment: Experiment, track: Track, frame_count: int) -> Track:
    def turned(plate: StoredPlate) -> StoredPlate:
        step = frame_count - 1 - plate.step
        return replace(plate, step=step, hours=_hours_by_interval(experiment, step))

    return [turned(plate) for plate in reversed(track)]


def _hours_by_interval(experiment: Experiment, step: int) -> float | None:
    interval_h = experiment.interval_hours
    return (experiment.start_hours or 0) + step * interval_h if interval_h else None


class _Lazy(Sequence[Any]):
    """Loads frames as they are asked for, so that memory does not grow with the series."""

    def __init__(self, track: Track, load: Callable[[StoredPlate], Any]) -> None:
        self._indices = range(len(track))
        self._load = lru_cache(_FRAMES_IN_MEMORY)(lambda index: load(track[index]))

    def __len__(self) -> int:
        return len(self._indices)

    def __getitem__(self, index: Any) -> Any:
        chosen = self._indices[index]
        return [*map(self._load, chosen)] if isinstance(chosen, range) else self._load(chosen)


def settled_key(track: Track) -> str:
    return key_of(*(plate.view_key for plate in track))


def settle_track(track: Track) -> None:
    """Cache the agar and the inoculum that all of a dish's frames agree on."""
    from swarm_assets.plates.tracking import settle

    settled = settle(_Lazy(track, StoredPlate.machine_plate))
    documents = [Found(*pair).document() for pair in settled]
    track[0].cache.write_json("tracks", settled_key(track), documents)


def with_refined_keys(track: Track) -> Track:
    whole = key_of(*(plate.model_key for plate in track))
    return [replace(plate, refined_key=key_of(whole, i)) for i, plate in enumerate(track)]


def refine_track(track: Track) -> None:
    from swarm_assets.plates.series import refine

    refined = refine(_Lazy(track, StoredPlate.plate), _Lazy(track, StoredPlate.frame_segmentation))
    for plate, segmentation in zip(track, refined, strict=True):
        write_segmentation(plate.cache, str(plate.refined_key), segmentation)


def kinetics_key(track: Track) -> str:
    return key_of(*((plate.result_key, plate.hours) for plate in track))


def fit_track(track: Track) -> None:
    """Cache a dish's kinetics and kymograph, in the pixels of its last frame."""
    from swarm_assets.plates.features import Profile
    from swarm_assets.plates.kinetics import GrowthPoint, fit_kinetics, kymograph

    points, profiles = [], []
    diameters_px = steady_diameters_px(track)
    for plate, diameter_px in zip(track, diameters_px, strict=True):
        result = load_result(plate)
        zoom = diameters_px[-1] / diameter_px
        point = GrowthPoint(**result.growth)
        profile = Profile(*result.profile)
        profiles.append(replace(profile, radius_px=zoom * profile.radius_px))
        if plate.hours is not None and not (plate.correction and plate.correction.excluded):
            radius_px, spot_px = zoom * point.radius_px, zoom * point.spot_radius_px
            points.append(
                replace(point, hours=plate.hours, radius_px=radius_px, spot_radius_px=spot_px)
            )
    cache, key = track[0].cache, kinetics_key(track)
    cache.write("kymographs", key, _grey_png(kymograph(profiles)[1]))
    no_times = {"notes": ["no times were given for the frames"], "phases": []}
    cache.write_json("kinetics", key, asdict(fit_kinetics(points)) if points else no_times)


def steady_diameters_px(track: Track) -> list[float]:
    """The dish's diameter in each frame, without the jitter of separate fits."""
    diameters_px = np.array([2 * plate.dish.outer_radius_px for plate in track])
    steady_px = diameters_px.copy()
    unsettled = np.ones(len(track), bool)
    while unsettled.any():
        middle_px = np.quantile(diameters_px[unsettled], 0.5, method="lower")
        alike = unsettled & (np.abs(diameters_px / middle_px - 1) < _SAME_SIZE)
        steady_px[alike] = middle_px
        unsettled &= ~alike
    return steady_px.tolist()


def _grey_png(image: FloatArray) -> bytes:
    """Frames run down and radius to the right, with the contrast stretched."""
    low, high = np.nanquantile(image, [0.01, 0.99])
    grey = np.nan_to_num((image - low) / max(high - low, 1e-3), nan=1).clip(0, 1)
    large = cv2.resize(
        (255 * grey).astype(np.uint8), _KYMOGRAPH_SIZE, interpolation=cv2.INTER_NEAREST_EXACT
    )
    return cv2.imencode(".png", large)[1].tobytes()
