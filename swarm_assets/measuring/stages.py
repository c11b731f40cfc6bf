"""The stages of measuring one experiment. Each first makes sure of those before it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

from swarm_assets.errors import UserError
from swarm_assets.measuring import series
from swarm_assets.measuring.corrections import Corrections, Fingerprints
from swarm_assets.measuring.experiments import Experiment, update_experiment
from swarm_assets.measuring.inputs import files_fingerprint, inputs_fingerprint
from swarm_assets.measuring.results import Draw, has_result, measure_plate
from swarm_assets.measuring.scans import LARGE_FILE_BYTES, Listing, Scan, list_scans
from swarm_assets.measuring.segmenters import find_plate_model
from swarm_assets.measuring.series import Moment, Track
from swarm_assets.measuring.stored import StoredPlate, segment
from swarm_assets.measuring.views import Found, Located, locate, read_located
from swarm_assets.plates.scale import Scale, ScaleRule
from swarm_assets.sheets.timeline import read_timeline
from swarm_assets.store.cache import Cache, code_version
from swarm_assets.store.database import select
from swarm_assets.store.folder import DataFolder
from swarm_assets.store.listing import Stamp
from swarm_assets.store.workers import Failure, Pool

# A 1200 dpi bed takes over 1 GB to decode.
_LARGE_FILES_AT_ONCE = 2


class Measuring:
    """One pass over an experiment.

    `computed` counts, by stage, the items that were not in the cache. `failures` holds what went
    wrong with files (by name), plates (by id) and kinetics (by key). It may pass, so is not cached.
    """

    def __init__(
        self, folder: DataFolder, experiment: Experiment, pool: Pool, listing: Listing | None = None
    ) -> None:
        self.folder = folder
        self.pool = pool
        pool.require = partial(_check_worker, str(folder.root), code_version())
        self.cache = Cache.of(folder)
        self.model = find_plate_model(folder.mlflow, experiment.model)
        if experiment.model != self.model.name:
            experiment = update_experiment(folder, experiment.id, model=self.model.name)
        self.experiment = experiment
        self.rule = ScaleRule(experiment.dish_mm, experiment.dpi, bool(experiment.ignore_dpi_tag))
        self.corrections: Fingerprints = Corrections(folder).fingerprints()
        self.listing = listing or list_scans(folder, experiment)
        files = [*(scan.file for scan in self.listing.scans), *self.listing.rejected]
        self.fingerprint = inputs_fingerprint(
            experiment,
            files_fingerprint(experiment.source, self.listing.stamps),
            self.corrections,
            (scan.sha256 for scan in self.listing.scans),
        )
        self.timeline = read_timeline(experiment.source, sorted(files), experiment.pattern)
        self.computed: Counter[str] = Counter()
        self.failures: dict[str, Failure] = {}

    @cached_property
    def located(self) -> dict[str, Located]:
        """The dishes of every file."""
        scans = {scan.sha256: scan for scan in self.listing.scans}
        known = {sha256: read_located(self.cache, scan) for sha256, scan in scans.items()}
        new = [scan for sha256, scan in scans.items() if known[sha256] is None]
        failed = {}
        for large, at_once in ((False, None), (True, _LARGE_FILES_AT_ONCE)):
            sized = [scan for scan in new if (scan.stamp.size_bytes > LARGE_FILE_BYTES) == large]
            work = partial(locate, self.cache)
            for scan, failure in self.pool.map(work, sized, "Finding dishes", at_once=at_once):
                known[scan.sha256] = read_located(self.cache, scan)
                if failure:
                    failed[scan.sha256] = failure
        self.computed["located"] = len(new)
        located = {file: Located(fault=reason) for file, reason in self.listing.rejected.items()}
        for scan in self.listing.scans:
            if failure := failed.get(scan.sha256):
                self.failures[scan.file] = failure
            located[scan.file] = known[scan.sha256] or Located(
                fault=failure.reason if failure else "its cached result went. Run this again."
            )
        return dict(sorted(located.items()))

    @property
    def rejected(self) -> dict[str, str]:
        return {file: found.fault for file, found in self.located.items() if found.fault}

    @cached_property
    def tracks(self) -> list[Track]:
        """Every dish through its series (one frame long, for a single picture), as corrected."""
        scans = {scan.file: scan for scan in self.listing.scans}
        counts = {file: len(found.frames) or 1 for file, found in self.located.items()}
        tracks = [
            track
            for name, moments in series.arrange(self.experiment, self.timeline, counts)
            for track in self._follow(name, moments, scans)
        ]
        self._for_tracks(
            "Following dishes",
            series.settle_track,
            [
                t
                for t in tracks
                if len(t) > 1 and not self.cache.has("tracks", series.settled_key(t))
            ],
        )
        tracks = [[*map(self._corrected, self._settled(track))] for track in tracks]
        self.rule.check((p.file, 2 * p.dish.outer_radius_px, p.tag_dpi) for p in _plates(tracks))
        return tracks

    @cached_property
    def segmented(self) -> list[Track]:
        """The tracks, with each plate's segmentation cached."""
        new = [p for p in self._sound(self.tracks) if not self.cache.has("masks", p.model_key)]
        self.computed["segmented"] = self._for_plates("Segmenting", segment, new, "model_key")
        tracks = [self._with_refined_keys(track) for track in self._in_growing_order()]
        stale = [
            refined
            for track in tracks
            if (refined := [plate for plate in track if plate.refined_key])
            and not all(self.cache.has("masks", str(plate.refined_key)) for plate in refined)
        ]
        self.computed["refined"] = self._for_tracks("Comparing frames", series.refine_track, stale)
        return tracks

    def measure(self, draw: Draw) -> None:
        """Cache each plate's features and pictures, and the kinetics of each dish in a series."""
        new = [plate for plate in self._sound(self.segmented) if not has_result(plate)]
        work = partial(measure_plate, draw)
        self.computed["measured"] += self._for_plates("Measuring", work, new, "result_key")
        stale = [t for t in self.followed if not self.cache.has("kinetics", series.kinetics_key(t))]
        for track, failure in self.pool.map(series.fit_track, stale, "Fitting kinetics"):
            if failure:
                self.failures[series.kinetics_key(track)] = failure
        self.pool.close()

    @cached_property
    def plates(self) -> list[StoredPlate]:
        return sorted(_plates(self.segmented), key=lambda p: (p.file, p.frame, p.position))

    @property
    def followed(self) -> list[Track]:
        """The dishes of series, without the frames that failed."""
        tracks = (self._sound([track]) for track in self.segmented if track[0].series)
        return [track for track in tracks if track]

    @cached_property
    def scales(self) -> dict[str, Scale]:
        """By plate id."""
        scales = {}
        for track in self.tracks:
            alone = [2 * track[0].dish.outer_radius_px]
            diameters_px = series.steady_diameters_px(track) if len(track) > 1 else alone
            for plate, diameter_px in zip(track, diameters_px, strict=True):
                scales[plate.plate_id] = self.rule.scale(diameter_px, plate.tag_dpi)
        return scales

    def _follow(
        self, name: str | None, moments: list[Moment], scans: dict[str, Scan]
    ) -> Iterable[Track]:
        moments = [moment for moment in moments if self.located[moment.file].frames]
        frames = [self.located[moment.file].frames[moment.frame] for moment in moments]
        positions: Sequence[Sequence[int]] = [range(1, len(frame) + 1) for frame in frames]
        if len(frames) > 1:
            from swarm_assets.plates.tracking import assign_positions

            positions = assign_positions([[found.dish for found in frame] for frame in frames])
        tracks = defaultdict(list)
        for moment, frame, places in zip(moments, frames, positions, strict=True):
            for found, position in zip(frame, places, strict=True):
                plate = StoredPlate(
                    self.cache,
                    self.model,
                    self.experiment.id,
                    scans[moment.file],
                    moment.frame,
                    position,
                    found,
                    self.located[moment.file].dpi,
                    name,
                    moment.hours,
                    moment.step,
                )
                tracks[position].append(plate)
        return tracks.values()

    def _settled(self, track: Track) -> Track:
        if len(track) == 1:
            return track
        documents = self.cache.read_json("tracks", series.settled_key(track))
        if documents is None:
            self._fail(track, Failure("a cached result went. Run this again."))
            return track
        return [replace(p, found=Found.read(d)) for p, d in zip(track, documents, strict=True)]

    def _corrected(self, plate: StoredPlate) -> StoredPlate:
        if not self.corrections.of(plate.sha256):
            return plate
        saved = Corrections(self.folder).load(plate.correction_key)
        return plate.with_correction(saved.correction)

    def _in_growing_order(self) -> Iterable[Track]:
        """Where neither a sheet nor a setting gives the order of a stack, its colonies do."""
        stacks = defaultdict(list)
        for track in self.tracks:
            if track[0].series == track[0].file and self.experiment.latest_first is None:
                stacks[track[0].file].append(track)
            else:
                yield track
        for file, tracks in stacks.items():
            count = len(self.located[file].frames)
            timed = any(
                self.timeline.hours(file, i, frames=count) is not None for i in range(count)
            )
            sound = [track for track in tracks if self._sound([track]) == track]
            if not timed and series.shrinks(sound):
                tracks = [series.reversed_in_time(self.experiment, t, count) for t in tracks]
            yield from tracks

    def _with_refined_keys(self, track: Track) -> Track:
        sound = self._sound([track]) if len(track) > 1 else []
        if len(sound) < 2:
            return track
        refined = dict(zip(sound, series.with_refined_keys(sound), strict=True))
        return [refined.get(plate, plate) for plate in track]

    def _sound(self, tracks: Iterable[Track]) -> list[StoredPlate]:
        return [plate for plate in _plates(tracks) if plate.plate_id not in self.failures]

    def _for_plates(
        self, label: str, work: Callable[[StoredPlate], Any], plates: list[StoredPlate], key: str
    ) -> int:
        """Copies of a picture share their `key`, and are worked on once."""
        copies = defaultdict(list)
        for plate in plates:
            copies[getattr(plate, key)].append(plate)
        for plate, outcome in self.pool.map(work, [each[0] for each in copies.values()], label):
            self._fail(copies[getattr(plate, key)], outcome)
        return len(copies)

    def _for_tracks(self, label: str, work: Callable[[Track], Any], tracks: list[Track]) -> int:
        for track, outcome in self.pool.map(work, tracks, label):
            self._fail(track, outcome)
        return len(tracks)

    def _fail(self, plates: list[StoredPlate], outcome: Failure | None) -> None:
        if outcome:
            for plate in plates:
                self.failures.setdefault(plate.plate_id, outcome)


def list_plates(
    folder: DataFolder, experiment: Experiment, pool: Pool | None = None
) -> list[StoredPlate]:
    """The plates of the scans last published, with the corrections as they now stand.

    Whatever has gone from the cache is computed again, here or in `pool`.
    """
    rows = select(folder, "scans", experiment=experiment.id)
    stamps = {row["file"]: Stamp(row["size_bytes"], row["modified_ns"]) for row in rows}
    scans = [Scan(experiment.source, r["file"], stamps[r["file"]], r["sha256"]) for r in rows]
    if experiment.pattern is None and not experiment.source.is_dir():
        published = select(folder, "plates", "DISTINCT series, file", experiment=experiment.id)
        if any(row["series"] not in (None, row["file"]) for row in published):
            raise UserError(f"{experiment.source}, whose sheet declares the series, is missing.")
    listing = Listing(stamps, scans, {}) if rows else None
    measuring = Measuring(folder, experiment, pool or Pool(0), listing)
    for row in rows:
        if row["frames"] and measuring.located[row["file"]].fault:
            raise UserError(
                f"{experiment.id}: scans such as {row['file']} have gone or changed since they"
                f' were measured. Run `swarm measure "{experiment.source}"` first.'
            )
    return [plate for plate in measuring.plates if plate.plate_id not in measuring.failures]


def _check_worker(root: str, version: str) -> None:
    if not DataFolder(root).experiments.is_dir():
        raise UserError(f"A worker cannot see {root}. Keep the data on a shared file system.")
    if code_version() != version:
        raise UserError("A worker has another release of swarm_assets. Restart it with this one.")


def _plates(tracks: Iterable[Track]) -> Iterable[StoredPlate]:
    return (plate for track in tracks for plate in track)
