"""What the stages hand on: an experiment's plates, whose arrays are in the caches."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from swarm_assets.measuring.series import Track
from swarm_assets.measuring.stages.scans import Inputs
from swarm_assets.measuring.stored import StoredPlate
from swarm_assets.measuring.versions import code_version
from swarm_assets.measuring.views import Located
from swarm_assets.store.cache import key_of
from swarm_assets.store.workers import Failure, Pool


@dataclass(frozen=True)
class Batch:
    """`tracks` has every dish through its series, which is one frame long for a single picture.

    `failures` holds what went wrong with files (by name), plates (by id) and kinetics (by key). It
    may pass, so is not cached. `computed` counts what the last stage did not find in its cache.
    """

    inputs: Inputs
    located: dict[str, Located]
    tracks: list[Track]
    failures: dict[str, Failure] = field(default_factory=dict)
    computed: int = 0

    @cached_property
    def plates(self) -> list[StoredPlate]:
        plates = (plate for track in self.tracks for plate in track)
        return sorted(plates, key=lambda plate: (plate.file, plate.frame, plate.position))

    @property
    def rejected(self) -> dict[str, str]:
        return {file: found.fault for file, found in self.located.items() if found.fault}

    @property
    def followed(self) -> list[Track]:
        """The dishes of series, without the frames that failed."""
        return [kept for track in self.tracks if track[0].series and (kept := self.sound(track))]

    def sound(self, plates: Iterable[StoredPlate]) -> list[StoredPlate]:
        return [plate for plate in plates if plate.plate_id not in self.failures]

    def data_version(self, stage: str) -> str:
        """Changes with the results of that stage, and with all that it hands on."""
        plates = [(plate.plate_id, plate.result_key, plate.circumstances) for plate in self.plates]
        return key_of(code_version(stage), plates, self.rejected, sorted(self.failures))

    def after_each_plate(
        self, pool: Pool, label: str, work: Callable[[StoredPlate], Any], new: dict[str, Track]
    ) -> "Batch":
        """`new` has the plates to work on by cache key: copies of a picture are worked on once."""
        copies = {plates[0]: plates for plates in new.values()}
        outcomes = ((copies[p], outcome) for p, outcome in pool.map(work, list(copies), label))
        return replace(self.failing(outcomes), computed=len(new))

    def failing(self, outcomes: Iterable[tuple[Track, Failure | None]]) -> "Batch":
        failed = {p.plate_id: failure for plates, failure in outcomes if failure for p in plates}
        return replace(self, failures=failed | self.failures)
