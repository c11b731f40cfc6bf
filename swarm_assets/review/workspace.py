"""A data folder as the page works on it: its open plates, and the work going on behind them."""

from functools import partial

from swarm_assets.errors import UserError
from swarm_assets.measuring.corrections import Corrections
from swarm_assets.measuring.inputs import current_fingerprint, last_published
from swarm_assets.review import tasks
from swarm_assets.review.editing.editor import Editor
from swarm_assets.review.jobs import Job, Jobs
from swarm_assets.store.folder import DataFolder

# Measuring waits for a pause this long, so that it does not slow a run of edits.
QUIET_S = 3.0


class Workspace:
    """Training has a queue of its own, so that the tables never wait for it."""

    def __init__(self, folder: DataFolder, workers: int | None = None) -> None:
        self.folder, self._workers = folder, workers
        self.corrections = Corrections(folder)
        self.editor = Editor(folder)
        self.measuring, self.training = Jobs(), Jobs()
        self._tried: dict[str, str] = {}

    def measure(self, experiment_id: str, *, after_s: float = QUIET_S) -> None:
        task = partial(tasks.measure, self.folder, experiment_id, self._workers)
        self.measuring.request(experiment_id, task, after_s=after_s)

    def catch_up(self, experiment_id: str) -> Job:
        """Measures whatever has changed, here or elsewhere. What has failed is tried once."""
        job = self.measuring[experiment_id]
        if job.busy:
            return job
        try:
            now = current_fingerprint(self.folder, experiment_id, self.corrections.fingerprints())
        except (UserError, OSError) as error:
            # The cached views can still be reviewed.
            return Job(fault=str(error))
        if now == last_published(self.folder, experiment_id):
            self._tried.pop(experiment_id, None)
            self.editor.mark_published(experiment_id)
            return Job()
        if now == self._tried.get(experiment_id):
            if not job.fault:
                self.editor.mark_published(experiment_id)
            return Job(fault=job.fault or "Some pictures or plates could not be measured.")
        self._tried[experiment_id] = now
        self.measure(experiment_id, after_s=0)
        return self.measuring[experiment_id]
