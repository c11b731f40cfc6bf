"""The fourth stage: each plate's numbers and pictures, and the kinetics of each series."""

from collections import defaultdict
from dataclasses import replace

from swarm_assets.measuring.kinetics import fit_track, kinetics_key
from swarm_assets.measuring.results import has_result, load_result, measure_plate
from swarm_assets.measuring.series import Track
from swarm_assets.measuring.stages.batch import Batch
from swarm_assets.plates.numbering import doubt_about_colonies
from swarm_assets.store.workers import Pool


def measure_plates(batch: Batch, pool: Pool) -> Batch:
    cache, new = batch.inputs.caches.features, defaultdict(list)
    for plate in batch.sound(batch.plates):
        if not has_result(plate):
            new[plate.result_key].append(plate)
    batch = batch.after_each_plate(pool, "Measuring", measure_plate, new)
    stale = [track for track in batch.followed if not cache.has("kinetics", kinetics_key(track))]
    fitted = pool.map(fit_track, stale, "Fitting kinetics")
    failed = {kinetics_key(track): failure for track, failure in fitted if failure}
    return with_colonies_checked(replace(batch, failures=batch.failures | failed))


def with_colonies_checked(batch: Batch) -> Batch:
    """Nothing is measured for it: a dish that has changed since it last was goes unchecked."""
    return replace(batch, tracks=[_checked(track, batch.sound(track)) for track in batch.tracks])


def _checked(track: Track, measured: Track) -> Track:
    """Flagged if the fullest frame has not the colonies that the sheet or the setting expects."""
    named, expected = track[0].named_colonies, track[0].expected_colonies
    if not ((named or expected) and measured and all(map(has_result, measured))):
        return track
    frames = ((plate, load_result(plate).centres_px) for plate in reversed(measured))
    fullest, centres_px = max(frames, key=lambda frame: len(frame[1]))
    said = fullest.correction
    checked = bool(said and (said.accepted or (said.colonies and "colony" in said.changed)))
    if doubt := doubt_about_colonies(centres_px, named, checked=checked):
        return [replace(plate, lasting_flags=(*plate.lasting_flags, doubt)) for plate in track]
    if expected and len(centres_px) != expected:
        doubt = f"colonies found: {len(centres_px)}, expected: {expected}"
        return [replace(plate, flags=(*plate.flags, doubt)) for plate in track]
    return track
