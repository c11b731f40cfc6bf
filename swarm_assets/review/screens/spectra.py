"""Raman spectra: identifying a dropped folder, or learning from one, and the verdicts."""

from functools import partial
from itertools import groupby
from operator import itemgetter

from swarm_assets.errors import UserError
from swarm_assets.raman.datasets import dataset_of
from swarm_assets.review import tasks
from swarm_assets.review.wording import Document
from swarm_assets.review.workspace import Workspace
from swarm_assets.sheets.cells import natural_order
from swarm_assets.store.database import select
from swarm_assets.store.folder import DataFolder
from swarm_assets.store.settings import safe_name

_HELD_OUT = "Held-out verdicts on known samples"


def examine_spectra(workspace: Workspace, name: str, train: bool) -> Document:
    folder = workspace.folder
    source = folder.spectra / safe_name(name)
    if not source.is_dir():
        raise UserError(f"There are no spectra named {name}. Drop them on the start screen.")
    # A data set's id differs from its folder's name where another had that name first.
    dataset = dataset_of(folder, source).id
    workspace.training.request(_job(dataset), partial(tasks.examine_spectra, folder, source, train))
    return {"dataset": dataset}


def verdicts(workspace: Workspace, dataset: str) -> Document:
    """A library that was also identified has two tables, which may be of different models."""
    folder, job = workspace.folder, workspace.training[_job(dataset)]
    rows = select(folder, "sample_verdicts", dataset=dataset)
    rows.sort(key=lambda row: (bool(row["held_out"]), natural_order(row["sample"])))
    tables: list[Document] = [
        {
            "title": f"{_HELD_OUT if held_out else 'Verdicts'}, by {model}",
            "header": ["Sample", "Verdict", "Status", "Remarks", "Spectra that agree"],
            "rows": [_cells(row) for row in same],
            "labels": 4,
        }
        for (held_out, model), same in groupby(rows, itemgetter("held_out", "model"))
    ]
    if rejected := select(folder, "rejected_spectra", dataset=dataset):
        files = [[row["file"], row["reason"]] for row in rejected]
        title = "Files that could not be used"
        tables.append({"title": title, "header": ["File", "Why"], "rows": files, "labels": 2})
    fault = "There are no verdicts on these spectra."
    if tables:
        tables[0]["notes"] = job.outcome or []
        fault = _warnings(folder, {row["model"] for row in rows})
    return {
        "busy": job.busy,
        "progress": job.progress,
        "fault": job.fault or fault,
        "tables": tables,
    }


def _warnings(folder: DataFolder, models: set[str]) -> str:
    """That a model is at chance or confounded, on whichever library it was scored."""
    scores = (
        row for row in select(folder, "raman_scores", is_default=True) if row["model"] in models
    )
    # A table of the first release has no such column.
    return " ".join(filter(None, dict.fromkeys(row.get("warning") for row in scores)))


def _cells(row: Document) -> list[str]:
    share = row["unknown_share" if row["verdict"] == "unknown" else "vote_share"]
    agreement = f"{share:.0%} of {row['spectra']}" if row["spectra"] else "–"
    return [
        row["sample"],
        row["verdict"] or "–",
        row["status"] or "",
        row["flags"] or "",
        agreement,
    ]


def _job(name: str) -> str:
    return f"spectra {name}"


READS = (verdicts,)
WRITES = (examine_spectra,)
