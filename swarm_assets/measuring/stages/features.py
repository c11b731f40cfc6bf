"""The fourth stage: each plate's numbers and pictures, and the kinetics of each series."""

from collections import defaultdict
from dataclasses import replace

from swarm_assets.measuring.kinetics import fit_track, kinetics_key
from swarm_assets.measuring.results import has_result, measure_plate
from swarm_assets.measuring.stages.batch import Batch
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
    return replace(batch, failures=batch.failures | failed)
