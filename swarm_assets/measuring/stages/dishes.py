"""The second stage: each file's dishes, cut out, numbered and followed through their series."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from swarm_assets.errors import UserError
from swarm_assets.measuring.corrections import Corrections
from swarm_assets.measuring.scales import plate_scales
from swarm_assets.measuring.scans import LARGE_FILE_BYTES
from swarm_assets.measuring.series import Track, arrange
from swarm_assets.measuring.stages.batch import Batch
from swarm_assets.measuring.stages.scans import Inputs
from swarm_assets.measuring.stored import StoredPlate
from swarm_assets.measuring.versions import code_version
from swarm_assets.measuring.views import Found, Located, locate, read_located
from swarm_assets.plates.frames import Frames
from swarm_assets.plates.tracking import by_position, settle
from swarm_assets.store.cache import WENT, key_of
from swarm_assets.store.folder import DataFolder
from swarm_assets.store.workers import Failure, Pool

# A 1200 dpi bed takes over 1 GB to decode.
_LARGE_FILES_AT_ONCE = 2


def find_dishes(inputs: Inputs, pool: Pool) -> Batch:
    """The plates as a person has corrected them, each with its scale."""
    pool.require = partial(_check_worker, str(inputs.folder.root), code_version())
    batch = _locate_files(inputs, pool)
    tracks = list(_tracks(inputs, batch.located))
    cache = inputs.caches.dishes
    new = [t for t in tracks if len(t) > 1 and not cache.has("tracks", _settled_key(t))]
    batch = batch.failing(pool.map(_settle, new, "Following dishes"))
    batch = batch.failing(
        (track, Failure(WENT)) for track in new if not cache.has("tracks", _settled_key(track))
    )
    tracks = [[_corrected(inputs, plate) for plate in _settled(track)] for track in tracks]
    return replace(batch, tracks=_with_scales(inputs, tracks))


def _check_worker(root: str, version: str) -> None:
    if not DataFolder(root).experiments.is_dir():
        raise UserError(f"A worker cannot see {root}. Keep the data on a shared file system.")
    if code_version() != version:
        raise UserError("A worker has another release of swarm_assets. Restart it with this one.")


def _locate_files(inputs: Inputs, pool: Pool) -> Batch:
    cache, model = inputs.caches.dishes, inputs.model
    scans = {scan.sha256: scan for scan in inputs.listing.scans}
    known = {sha256: read_located(cache, model, scan) for sha256, scan in scans.items()}
    new = [scan for sha256, scan in scans.items() if known[sha256] is None]
    failed = {}
    for large, at_once in ((False, None), (True, _LARGE_FILES_AT_ONCE)):
        sized = [scan for scan in new if (scan.stamp.size_bytes > LARGE_FILE_BYTES) == large]
        work = partial(locate, cache, model)
        for scan, failure in pool.map(work, sized, "Finding dishes", at_once=at_once):
            known[scan.sha256] = read_located(cache, model, scan)
            if failure or known[scan.sha256] is None:
                failed[scan.sha256] = failure or Failure(WENT)
    located = {file: Located(fault=reason) for file, reason in inputs.listing.rejected.items()}
    for scan in inputs.listing.scans:
        located[scan.file] = known[scan.sha256] or Located(fault=failed[scan.sha256].reason)
    failures = {s.file: failed[s.sha256] for s in inputs.listing.scans if s.sha256 in failed}
    return Batch(inputs, dict(sorted(located.items())), [], failures, len(new))


def _tracks(inputs: Inputs, located: dict[str, Located]) -> Iterator[Track]:
    scans = {scan.file: scan for scan in inputs.listing.scans}
    counts = {file: len(found.frames) or 1 for file, found in located.items()}
    for name, moments in arrange(inputs.experiment, inputs.timeline, counts):
        moments = [moment for moment in moments if located[moment.file].frames]
        frames = [located[moment.file].frames[moment.frame] for moment in moments]
        for position, track in by_position(frames).items():
            yield [
                StoredPlate(
                    inputs.caches,
                    inputs.model,
                    inputs.experiment.id,
                    scans[moments[index].file],
                    moments[index].frame,
                    position,
                    found,
                    located[moments[index].file].tag,
                    name,
                    moments[index].hours,
                    moments[index].step,
                )
                for index, found in track.items()
            ]


def _settled_key(track: Track) -> str:
    return key_of(track[0].model.finder_identity, *(plate.view_key for plate in track))


def _settle(track: Track) -> None:
    """Cache the agar and the inoculum that all of a dish's frames agree on."""
    settled = settle(Frames(track, StoredPlate.machine_plate))
    documents = [Found(*pair).document() for pair in settled]
    track[0].caches.dishes.write_json("tracks", _settled_key(track), documents)


def _settled(track: Track) -> Track:
    documents = len(track) > 1 and track[0].caches.dishes.read_json("tracks", _settled_key(track))
    if not documents:
        return track
    return [replace(p, found=Found.read(d)) for p, d in zip(track, documents, strict=True)]


def _corrected(inputs: Inputs, plate: StoredPlate) -> StoredPlate:
    if not inputs.corrections.of(plate.sha256):
        return plate
    return plate.with_correction(Corrections(inputs.folder).load(plate.correction_key).correction)


def _with_scales(inputs: Inputs, tracks: list[Track]) -> list[Track]:
    corrections = Corrections(inputs.folder)
    marked = (s.sha256 for s in inputs.listing.scans if inputs.corrections.of(s.sha256))
    rulers = {each: line.px_per_mm for each in marked if (line := corrections.marks(each).ruler)}
    scales = plate_scales(inputs.experiment, tracks, rulers)
    return [[replace(plate, scale=scales[plate.plate_id]) for plate in track] for track in tracks]
