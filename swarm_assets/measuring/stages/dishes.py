"""The second stage: each file's dishes, cut out, numbered and followed through their series."""

from collections import defaultdict
from dataclasses import replace
from functools import partial

from swarm_assets.errors import UserError
from swarm_assets.measuring.corrections import Corrections
from swarm_assets.measuring.picture_marks import PictureMarks
from swarm_assets.measuring.scales import plate_scales
from swarm_assets.measuring.scans import LARGE_FILE_BYTES
from swarm_assets.measuring.series import Track
from swarm_assets.measuring.stages.batch import Batch
from swarm_assets.measuring.stages.carry_over import carry_over, flags_of
from swarm_assets.measuring.stages.layout import numbered_tracks
from swarm_assets.measuring.stages.look_alikes import look_alikes
from swarm_assets.measuring.stages.scans import Inputs, list_inputs
from swarm_assets.measuring.stored import StoredPlate
from swarm_assets.measuring.versions import code_version
from swarm_assets.measuring.views import Found, Located, Search, locate, read_located
from swarm_assets.plates.frames import Frames
from swarm_assets.plates.tracking import settle
from swarm_assets.store.cache import WENT, key_of
from swarm_assets.store.folder import DataFolder
from swarm_assets.store.workers import Failure, Pool

NO_DISH = "no dish was found in it. If it has one, draw it in `swarm review`."
ALL_DELETED = "its dishes were deleted in review."
# A 1200 dpi bed takes over 1 GB to decode.
_LARGE_FILES_AT_ONCE = 2


def find_dishes(inputs: Inputs, pool: Pool) -> Batch:
    """The plates as a person has corrected them, each with its scale."""
    pool.require = partial(_check_worker, str(inputs.folder.root), code_version())
    searches = {scan.sha256: Search(scan) for scan in inputs.listing.scans}
    found, computed = _searched(inputs, pool, [*searches.values()])
    read = {sha256: each for sha256, each in found.items() if isinstance(each, Located)}
    if carry_over(inputs, read):
        inputs = list_inputs(inputs.folder, inputs.experiment, inputs.listing)
    corrections = Corrections(inputs.folder)
    marked = (scan.sha256 for scan in inputs.listing.scans if inputs.corrections.of(scan.sha256))
    marks = {sha256: corrections.marks(sha256) for sha256 in marked}
    batch = replace(_locate_files(inputs, pool, found, marks), computed=computed)
    alike = look_alikes(inputs, read, pool)
    copies = {file: Located(fault=reason) for file, reason in alike.copies.items()}
    batch = replace(batch, located=batch.located | copies)
    tracks = list(numbered_tracks(inputs, batch.located, alike.flags))
    cache = inputs.caches.dishes
    new = [t for t in tracks if len(t) > 1 and not cache.has("tracks", _settled_key(t))]
    batch = batch.failing(pool.map(_settle, new, "Following dishes"))
    batch = batch.failing(
        (track, Failure(WENT)) for track in new if not cache.has("tracks", _settled_key(track))
    )
    tracks = [[_corrected(inputs, plate) for plate in _settled(track)] for track in tracks]
    rulers = {sha256: each.ruler.px_per_mm for sha256, each in marks.items() if each.ruler}
    scales = plate_scales(inputs.experiment, tracks, rulers)
    tracks = [[replace(plate, scale=scales[plate.plate_id]) for plate in track] for track in tracks]
    return replace(batch, tracks=tracks)


def _check_worker(root: str, version: str) -> None:
    if not DataFolder(root).experiments.is_dir():
        raise UserError(f"A worker cannot see {root}. Keep the data on a shared file system.")
    if code_version() != version:
        raise UserError("A worker has another release of swarm_assets. Restart it with this one.")


def _locate_files(
    inputs: Inputs, pool: Pool, found: dict[str, Located | Failure], marks: dict[str, PictureMarks]
) -> Batch:
    scans = {scan.sha256: scan for scan in inputs.listing.scans}
    searches = [Search(scans[sha256], each.added) for sha256, each in marks.items() if each.added]
    added, _ = _searched(inputs, pool, searches)
    reasons = {**inputs.listing.rejected, **inputs.listing.passed_over}
    located = {file: Located(fault=reason) for file, reason in reasons.items()}
    failures = {}
    for file, sha256 in ((scan.file, scan.sha256) for scan in inputs.listing.scans):
        outcome = _as_marked(found[sha256], added.get(sha256), marks.get(sha256))
        if isinstance(outcome, Failure):
            failures[file], outcome = outcome, Located(fault=outcome.reason)
        located[file] = outcome
    return Batch(inputs, dict(sorted(located.items())), [], failures)


def _searched(
    inputs: Inputs, pool: Pool, searches: list[Search]
) -> tuple[dict[str, Located | Failure], int]:
    """What each search gave, by the file's hash, and how many were not in the cache."""
    cache, model = inputs.caches.dishes, inputs.model
    outcomes: dict[str, Located | Failure] = {}
    new = defaultdict(list)
    for search in searches:
        if known := read_located(cache, search.key(model)):
            outcomes[search.scan.sha256] = known
        else:
            new[search.scan.stamp.size_bytes > LARGE_FILE_BYTES].append(search)
    for large, sized in new.items():
        work, at_once = partial(locate, cache, model), _LARGE_FILES_AT_ONCE if large else None
        for search, failure in pool.map(work, sized, "Finding dishes", at_once=at_once):
            outcome = failure or read_located(cache, search.key(model))
            outcomes[search.scan.sha256] = outcome or Failure(WENT)
    return outcomes, sum(map(len, new.values()))


def _as_marked(
    found: Located | Failure, added: Located | Failure | None, marks: PictureMarks | None
) -> Located | Failure:
    """With the vessels that a person added and without those deleted. A file needs one."""
    if isinstance(found, Failure) or found.fault:
        return found
    if isinstance(added, Failure):
        return added
    if marks:
        # What stood for a vessel, where none was seen, gives way to one that is drawn.
        kept = [
            [f for f in frame if marks.keeps(f.dish) and not (added and f.dish.vessel == "none")]
            for frame in found.frames
        ]
        for frame, more in zip(kept, added.frames if added else (), strict=False):
            frame += more
        # With no dish found, only the added ones can tell whether the pages are a series.
        found = replace(found if any(found.frames) else added or found, frames=kept)
    if any(found.frames):
        return found
    return Located(tag=found.tag, fault=ALL_DELETED if marks and marks.deleted else NO_DISH)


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
    corrections = Corrections(inputs.folder)
    plate = replace(plate, flags=plate.flags + flags_of(corrections, plate.sha256))
    return plate.with_correction(corrections.load(plate.correction_key).correction)
