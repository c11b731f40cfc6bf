"""Raman spectra: identifying a dropped folder, or learning from one, and the verdicts."""

from functools import partial

from swarm_assets.errors import UserError
from swarm_assets.review import tasks
from swarm_assets.review.wording import Document
from swarm_assets.review.workspace import Workspace
from swarm_assets.sheets.cells import natural_order
from swarm_assets.store.database import select
from swarm_assets.store.settings import safe_name


def examine_spectra(workspace: Workspace, name: str, train: bool) -> Document:
    folder = workspace.folder
    source = folder.spectra / safe_name(name)
    if not source.is_dir():
        raise UserError(f"There are no spectra named {name}. Drop them on the start screen.")
    task = partial(tasks.examine_spectra, folder, source, train)
    workspace.training.request(_job(source.name), task)
    return {"dataset": source.name}


def verdicts(workspace: Workspace, dataset: str) -> Document:
    folder, job = workspace.folder, workspace.training[_job(dataset)]
    # A data set's id differs from its folder's name where another had that name first.
    dataset, notes = job.outcome or (dataset, [])
    rows = select(folder, "sample_verdicts", dataset=dataset)
    rejected = select(folder, "rejected_spectra", dataset=dataset)
    found = {
        "title": "Held-out verdicts on the known samples"
        if any(r["held_out"] for r in rows)
        else "",
        "header": ["Sample", "Verdict", "Status", "Remarks", "Spectra that agree"],
        "rows": [
            [
                row["sample"],
                row["verdict"] or "–",
                row["status"] or "",
                row["flags"] or "",
                _agreement(row),
            ]
            for row in sorted(rows, key=lambda row: natural_order(row["sample"]))
        ],
        "labels": 4,
        "notes": notes,
    }
    refused = {
        "title": "Files that could not be used",
        "header": ["File", "Why"],
        "rows": [[row["file"], row["reason"]] for row in rejected],
        "labels": 2,
    }
    tables = [table for table in (found, refused) if table["rows"]]
    fault = job.fault or (None if tables else "There are no verdicts on these spectra.")
    return {"busy": job.busy, "progress": job.progress, "fault": fault, "tables": tables}


def _agreement(row: Document) -> str:
    share = row["unknown_share" if row["verdict"] == "unknown" else "vote_share"]
    return f"{share:.0%} of {row['spectra']}" if row["spectra"] else "–"


def _job(name: str) -> str:
    return f"spectra {name}"


READS = (verdicts,)
WRITES = (examine_spectra,)
