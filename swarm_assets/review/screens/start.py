"""The start screen: what there is, how it stands, and what may be dropped on it."""

import re
from collections import defaultdict

from swarm_assets.errors import UserError
from swarm_assets.measuring.corrections import Fingerprints
from swarm_assets.measuring.demo import prepare_demo
from swarm_assets.measuring.experiments import experiment_ids
from swarm_assets.measuring.inputs import current_fingerprint, last_published
from swarm_assets.plates.read import SUFFIXES
from swarm_assets.review import published
from swarm_assets.review.guard import MOST_FILE_BYTES
from swarm_assets.review.wording import Document
from swarm_assets.review.workspace import Workspace
from swarm_assets.sheets.reading import SHEET_NAMES
from swarm_assets.spectra.names import NAME_PATTERN
from swarm_assets.store.catalogue import Catalogue
from swarm_assets.store.database import select
from swarm_assets.store.folder import DataFolder

_EXAMPLES = 4


def overview(workspace: Workspace) -> Document:
    folder, corrections = workspace.folder, workspace.corrections.fingerprints()
    statuses: dict[str, dict[str, str]] = defaultdict(dict)
    # A sample that was both learnt from and identified counts once, as identified.
    for row in sorted(select(folder, "sample_verdicts"), key=lambda row: not row["held_out"]):
        statuses[row["dataset"]][row["sample"]] = row["status"]
    return {
        "experiments": [_summary(workspace, name, corrections) for name in experiment_ids(folder)],
        "datasets": [
            {"name": name, "samples": len(each), "doubtful": sum(s != "ok" for s in each.values())}
            for name, each in sorted(statuses.items())
        ],
        "has_raman_model": _has_raman_model(folder),
    }


def upload_rules(workspace: Workspace) -> Document:
    """The patterns are for the names of files that may be sent."""
    folder = workspace.folder
    return {
        "scans": {
            "words": "pictures or films",
            "pattern": f"({'|'.join(map(re.escape, SUFFIXES))})$",
            "names": experiment_ids(folder),
        },
        "spectra": {
            "words": "pictures, films or spectra",
            "pattern": NAME_PATTERN,
            "names": sorted(path.name for path in folder.spectra.glob("[!.]*/")),
        },
        "sheet_pattern": f"^({'|'.join(map(re.escape, SHEET_NAMES))})$",
        "most_bytes": MOST_FILE_BYTES,
        "has_raman_model": _has_raman_model(folder),
    }


def make_demo(workspace: Workspace) -> Document:
    return {"experiment": prepare_demo(workspace.folder)[1]}


def _summary(workspace: Workspace, name: str, corrections: Fingerprints) -> Document:
    folder, job = workspace.folder, workspace.measuring[name]
    rows = [*published.plates(folder, name).values()]
    try:
        is_behind = current_fingerprint(folder, name, corrections) != last_published(folder, name)
        fault = job.fault if is_behind else None
    except (UserError, OSError) as error:
        is_behind, fault = True, str(error)
    examples = [row for row in rows if row["thumbnail"]][:: len(rows) // _EXAMPLES or 1][:_EXAMPLES]
    return {
        "name": name,
        "plates": len(rows),
        "accepted": sum(bool(row["accepted"]) for row in rows),
        "doubtful": sum(bool(r["flags"]) and not (r["accepted"] or r["excluded"]) for r in rows),
        "unscaled": sum(row["px_per_cm"] is None for row in rows),
        "rejected": len(select(folder, "rejected_files", "file", experiment=name)),
        "has_conditions": bool(select(folder, "sample_columns", "name", experiment=name)),
        "examples": [{"id": row["plate_id"], "key": row["result_key"]} for row in examples],
        "is_measuring": job.busy,
        "is_behind": is_behind,
        "fault": fault,
    }


def _has_raman_model(folder: DataFolder) -> bool:
    return Catalogue(folder.mlflow).default("raman") is not None


READS = (overview, upload_rules)
WRITES = (make_demo,)
