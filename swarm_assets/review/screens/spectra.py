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
    rows = sorted(
        select(folder, "sample_verdicts", dataset=dataset), key=lambda r: natural_order(r["sample"])
    )
    rejected = select(folder, "rejected_spectra", dataset=dataset)
    scores = select(folder, "raman_scores", dataset=dataset, is_default=True)
    found = [
        {
            "title": title,
            "header": ["Sample", "Verdict", "Status", "Remarks", "Spectra that agree"],
            "rows": [_cells(row) for row in rows if bool(row["held_out"]) == held_out],
            "labels": 4,
            "notes": notes,
        }
        for held_out, title in ((False, ""), (True, "Held-out verdicts on the known samples"))
    ]
    refused = {
        "title": "Files that could not be used",
        "header": ["File", "Why"],
        "rows": [[row["file"], row["reason"]] for row in rejected],
        "labels": 2,
    }
    tables = [table for table in (*found, refused) if table["rows"]]
    warning = " ".join(filter(None, dict.fromkeys(row.get("warning") for row in scores)))
    fault = job.fault or (warning if tables else "There are no verdicts on these spectra.")
    return {"busy": job.busy, "progress": job.progress, "fault": fault, "tables": tables}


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
