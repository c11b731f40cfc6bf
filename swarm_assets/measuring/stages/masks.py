"""The third stage: each plate's colonies and rings; in a series, with the other frames' help."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from swarm_assets.measuring.series import Track, is_timed, reversed_in_time
from swarm_assets.measuring.stages.batch import Batch
from swarm_assets.measuring.stored import StoredPlate, write_segmentation
from swarm_assets.plates.frames import Frames
from swarm_assets.plates.series import refine
from swarm_assets.store.cache import key_of
from swarm_assets.store.workers import Pool

_FRAMES_SAMPLED = 6


def segment_plates(batch: Batch, pool: Pool) -> Batch:
    cache, new = batch.inputs.caches.masks, defaultdict(list)
    for plate in batch.sound(batch.plates):
        if not cache.has("masks", plate.model_key):
            new[plate.model_key].append(plate)
    batch = batch.after_each_plate(pool, "Segmenting", _segment, new)
    tracks = [_with_refined_keys(batch, track) for track in _in_growing_order(batch)]
    refined = ([plate for plate in track if plate.refined_key] for track in tracks)
    stale = [t for t in refined if not all(cache.has("masks", plate.masks_key) for plate in t)]
    return replace(batch.failing(pool.map(_refine, stale, "Comparing frames")), tracks=tracks)


def refined_alone(track: Track) -> Track:
    """One dish's series as `segment_plates` gives it, for a page that has just changed a frame."""
    track = _keyed(track)
    if not all(plate.caches.masks.has("masks", plate.masks_key) for plate in track):
        _refine(track)
    return track


def _segment(stored: StoredPlate) -> None:
    stored.frame_segmentation()


def _refine(track: Track) -> None:
    plates = Frames(track, StoredPlate.plate)
    refined = refine(plates, Frames(track, StoredPlate.frame_segmentation))
    for plate, segmentation in zip(track, refined, strict=True):
        write_segmentation(plate.caches.masks, plate.masks_key, segmentation)


def _with_refined_keys(batch: Batch, track: Track) -> Track:
    sound = batch.sound(track)
    if len(sound) < 2:
        return track
    keyed = dict(zip(sound, _keyed(sound), strict=True))
    return [keyed.get(plate, plate) for plate in track]


def _keyed(track: Track) -> Track:
    whole = key_of(*(plate.model_key for plate in track))
    return [replace(plate, refined_key=key_of(whole, index)) for index, plate in enumerate(track)]


def _in_growing_order(batch: Batch) -> Iterator[Track]:
    """Where neither a sheet nor a setting gives the order of a stack, its colonies do."""
    experiment, timeline = batch.inputs.experiment, batch.inputs.timeline
    stacks = defaultdict(list)
    for track in batch.tracks:
        if track[0].series == track[0].file and experiment.latest_first is None:
            stacks[track[0].file].append(track)
        else:
            yield track
    for file, tracks in stacks.items():
        stack = batch.located[file]
        timed = is_timed(timeline, file, len(stack.frames))
        if not timed and _shrinks([track for track in tracks if batch.sound(track) == track]):
            tracks = [reversed_in_time(experiment, track, stack) for track in tracks]
        yield from tracks


def _shrinks(tracks: list[Track]) -> bool:
    """Whether a stack's colonies get steadily smaller, as they do only if it is latest first."""
    areas = np.zeros(_FRAMES_SAMPLED)
    for track in tracks:
        sampled = np.linspace(0, len(track) - 1, _FRAMES_SAMPLED).round().astype(int)
        areas += [track[i].frame_segmentation().colony.mean() for i in sampled]
    earlier, later = np.triu_indices(_FRAMES_SAMPLED, 1)
    change = areas[later] - areas[earlier]
    steady = -change[change < 0].sum() > 10 * change[change > 0].sum()
    return bool(steady and areas[0] > 1.5 * areas[-1] + 0.002)
