"""All plates of an experiment, and accepting many at once."""

from typing import Annotated

from pydantic import Field
from starlette.responses import FileResponse, Response

from swarm_assets.errors import UserError
from swarm_assets.measuring.corrections import ConflictError
from swarm_assets.measuring.experiments import Experiment, load_experiment
from swarm_assets.measuring.segmenters import BUILT_IN_DEFAULT, advice_about, find_plate_model
from swarm_assets.measuring.versions import Caches
from swarm_assets.review import published
from swarm_assets.review.editing.edits import Accept
from swarm_assets.review.editing.shown import Shown
from swarm_assets.review.pixels import FOR_GOOD
from swarm_assets.review.wording import Document, area, standing, standing_of
from swarm_assets.review.workspace import Workspace
from swarm_assets.store.database import select
from swarm_assets.store.folder import DataFolder

_MOST_ACCEPTED_AT_ONCE = 500


def plates(workspace: Workspace, experiment: str) -> Document:
    """Flagged plates first, by doubt; then the rest; last, those that are done."""
    folder = workspace.folder
    settings = load_experiment(folder, experiment)
    rows = published.plates(folder, settings.id).values()
    crowded = {row["file"] for row in rows if row["position"] > 1}
    paged = {row["file"] for row in rows if row["frame"]}
    ranked = []
    for row in rows:
        entry = {
            "id": row["plate_id"],
            "key": row["result_key"],
            "file": row["file"],
            "place": _place(row, crowded, paged),
            "area": area(row["colony_area_px"], row["px_per_cm"]).strip("–"),
            "has_failed": row["thumbnail"] is None,
            **_standing(workspace, row),
        }
        doubt = (row["doubt"] or 0) if entry["flags"] and not entry["done"] else -1
        ranked.append(((entry["done"], -doubt), entry))
    return {
        "plates": [entry for _, entry in sorted(ranked, key=lambda pair: pair[0])],
        "unscaled": sum(row["px_per_cm"] is None for row in rows),
        "rejected": len(select(folder, "rejected_files", "file", experiment=experiment)),
        "advice": _advice(folder, settings),
        "default_model": BUILT_IN_DEFAULT,
    }


def thumbnail(workspace: Workspace, plate: str, key: str) -> Response:
    path = workspace.folder.root / (published.plate(workspace.folder, plate)["thumbnail"] or "")
    return FileResponse(path) if path.is_file() else Response(status_code=404)


def preview(workspace: Workspace, key: Annotated[str, Field(pattern="^[0-9a-f]+$")]) -> Response:
    """The thumbnail of a plate that is measured but not yet published."""
    content = Caches.of(workspace.folder).features.require("thumbnail", key)
    return Response(content, headers=FOR_GOOD, media_type="image/jpeg")


def accept_plates(
    workspace: Workspace, seen: Annotated[dict[str, str], Field(max_length=_MOST_ACCEPTED_AT_ONCE)]
) -> Document:
    """Accepts each plate that is still as its thumbnail showed it; `seen` has those keys by id."""
    changed = 0
    for plate_id, key in seen.items():
        try:
            workspace.editor.edit(_as_in_thumbnail(workspace, plate_id, key), Accept())
        except ConflictError:
            changed += 1
        workspace.measure(published.experiment_of(plate_id))
    return {"changed": changed}


def _as_in_thumbnail(workspace: Workspace, plate_id: str, key: str) -> Shown:
    row = published.plate(workspace.folder, plate_id)
    if row["result_key"] != key or row["thumbnail"] is None:
        raise ConflictError
    shown = workspace.editor.show(plate_id)
    now = shown.stored.caches.features.read("thumbnail", shown.stored.result_key)
    if now != (workspace.folder.root / row["thumbnail"]).read_bytes():
        raise ConflictError
    return shown


def _advice(folder: DataFolder, experiment: Experiment) -> str:
    try:
        return advice_about(find_plate_model(folder.mlflow, experiment.model), "measure it again")
    except UserError:
        # The plates can still be looked at, and measuring says what is wrong with the model.
        return ""


def _standing(workspace: Workspace, row: published.Row) -> Document:
    flags = row["flags"] or ""
    if correction := workspace.editor.unpublished.get(row["plate_id"]):
        return standing_of(correction) | {"is_stale": True}
    yours = "your changes" if row["corrected"] else ""
    return standing(excluded=row["excluded"], accepted=row["accepted"], yours=yours, flags=flags)


def _place(row: published.Row, crowded: set[str], paged: set[str]) -> str:
    """What tells a plate from the others of its file or series."""
    parts = [f"dish {row['position']}"] * (row["file"] in crowded)
    if row["series"] and row["hours"] is not None:
        parts.append(f"{row['hours']:g} h")
    elif row["series"] or row["file"] in paged:
        parts.append(f"frame {row['frame' if row['file'] in paged else 'step']}")
    return ", ".join(parts)


READS = (plates, thumbnail, preview)
WRITES = (accept_plates,)
