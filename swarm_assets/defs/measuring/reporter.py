"""The report, made on a spare core while the run is busy with its other steps."""

from concurrent.futures import Future
from functools import partial
from typing import TYPE_CHECKING

from swarm_assets.measuring.experiments import Experiment
from swarm_assets.store.folder import DataFolder
from swarm_assets.store.listing import Stamp
from swarm_assets.store.workers import Pool

if TYPE_CHECKING:
    from swarm_assets.report.page import Report


class Reporter:
    """Until it is started, it works in this process and only when the report is asked for."""

    def __init__(self, folder: DataFolder) -> None:
        self._folder = folder
        self._pool = Pool(0)
        self._state: object = None
        self._draft: Future[Report] | None = None

    def start(self) -> None:
        from swarm_assets.report.page import warm_up

        if not self._pool.count:
            self._pool = Pool(1)
            self._pool.start(warm_up)

    def close(self) -> None:
        self._pool.close()

    def draft(self, experiment: Experiment) -> None:
        """Begin on the report, unless one of these very settings and results is under way."""
        from swarm_assets.report.page import compose_report

        if self._pool.count:
            state = experiment, Stamp.of(self._folder.database.stat())
            if state != self._state:
                self._state = state
                self._draft = self._pool.start(partial(compose_report, self._folder, experiment))

    def report(self, experiment: Experiment) -> "Report":
        from swarm_assets.report.page import compose_report

        self.draft(experiment)
        # What failed there is tried here, where its error is raised with its cause.
        if self._draft is None or self._draft.exception():
            return compose_report(self._folder, experiment)
        return self._draft.result()
