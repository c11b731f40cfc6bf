"""Asking the server what the page asks it, with no browser and no process behind it."""

from starlette.testclient import TestClient

from swarm_assets.review.app import make_app
from swarm_assets.review.jobs import Job
from swarm_assets.review.workspace import Workspace
from swarm_assets.store.folder import DataFolder

A = "trial/a.png#0.1"


class HeldJobs:
    """Keeps each task until a test runs it, here."""

    def __init__(self):
        self.waiting, self.outcomes, self.parts = {}, {}, []

    def request(self, name, task, after_s=0):
        self.waiting[name] = task

    def __getitem__(self, name):
        return Job(busy=name in self.waiting, outcome=self.outcomes.get(name))

    def run(self):
        while self.waiting:
            name, task = self.waiting.popitem()
            self.outcomes[name] = task(self.parts.extend)


class Page(TestClient):
    def __init__(self, folder):
        workspace = Workspace(folder, workers=0)
        self.jobs = workspace.measuring = workspace.training = HeldJobs()
        demo = Workspace(DataFolder(folder.root / "demo"))
        super().__init__(make_app(workspace, demo), base_url="http://127.0.0.1:8765")

    def read(self, route, **query):
        return self.get(f"/api/{route}", params=query).raise_for_status().json()

    def write(self, route, **body):
        return self.post(f"/api/{route}", json=body)

    def show(self, plate=A):
        return self.read("plate", plate=plate)

    def edit(self, plate=A, **change):
        return self.write("edit", plate=plate, revision=self.show(plate)["revision"], change=change)

    def gesture(self, kind, *points, plate=A, **more):
        """In the scan pane."""
        return self.edit(plate, kind=kind, pane="scan", reach=15, points=points, **more)

    def upload(self, path, content, name="trial", kind="scans"):
        query = {"kind": kind, "name": name, "path": path, "modified_ms": 10**12}
        return self.put("/api/upload", params=query, content=content)


def numbers(shown):
    """A plate's figures by name, without their units."""
    figures = [*shown["numbers"], *shown["parts"]]
    return {f["name"]: float(f["value"].lstrip("≥ ").split()[0].rstrip("%")) for f in figures}
