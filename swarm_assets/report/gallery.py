"""The plates' pictures, made small enough to mail, with the doubtful ones first."""

from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import quote, urlencode

import cv2
import polars as pl

from swarm_assets.compare.numbers import show_number
from swarm_assets.compare.study import Study
from swarm_assets.measuring.links import review_url
from swarm_assets.report.figures.figure import data_uri, decode
from swarm_assets.store.files import write_atomically
from swarm_assets.store.folder import DataFolder

MAX_OVERLAYS = 48
MAX_PLATES = 1000
# The most height and width. An overlay is square, or twice as wide if it has rings.
_SIZES_PX = {"overlay": (480, 960), "thumbnail": (160, 160)}
_QUALITY = 68

Row = dict[str, Any]


@dataclass(frozen=True)
class Card:
    """`link` leads from the report's folder to the full overlay."""

    name: str
    numbers: str
    doubt: str
    picture: str | None
    link: str | None
    review: str


def gallery_cards(folder: DataFolder, study: Study) -> tuple[list[Card], list[Card]]:
    """Cards with the whole overlay, and then cards with a thumbnail."""
    (experiment,) = study.experiments
    # Plates waiting for a look, the most doubtful first; then each dish's last frame.
    waiting = (pl.col("status") != "ok") & pl.col("excluded").is_null()
    urgency = waiting, pl.col("name").is_last_distinct(), pl.col("doubt").fill_null(0) * waiting
    plates = study.plates.sort(urgency, descending=True, maintain_order=True).head(MAX_PLATES)
    store = folder.derived_from(experiment) / "gallery"
    unused = set(store.glob("*.jpg"))
    # Once, since finding the page's address reads a file.
    cards, review = [], review_url(folder, experiment)
    for at, plate in enumerate(plates.iter_rows(named=True)):
        kind = "overlay" if at < MAX_OVERLAYS else "thumbnail"
        kept = store / f"{kind}-{plate['result_key']}.jpg"
        unused.discard(kept)
        picture = plate[kind] and (_read(kept) or _shrink(folder.locate(plate[kind]), kept, kind))
        link = plate["overlay"] and quote("/".join(PurePosixPath(plate["overlay"]).parts[2:]))
        cards.append(
            Card(
                plate["name"] + (f", {_moment(plate)}" if plate["series"] else ""),
                _numbers(plate),
                plate["flags"] or ""
                if plate["excluded"] is None
                else f"excluded: {plate['excluded']}",
                data_uri(picture) if picture else None,
                link,
                f"{review}&{urlencode({'plate': plate['plate_id']})}",
            )
        )
    for path in unused:
        path.unlink(missing_ok=True)
    return cards[:MAX_OVERLAYS], cards[MAX_OVERLAYS:]


def _moment(plate: Row) -> str:
    return f"frame {plate['step']}" if plate["hours"] is None else f"{plate['hours']:.4g} h"


def _numbers(plate: Row) -> str:
    if plate["status"] == "failed":
        return "could not be measured"
    sizes = {"colony_area_cm2": " cm²", "coverage": " of the agar", "colony_area_px": " px²"}
    size = "area not known"
    if column := next((column for column in sizes if plate[column] is not None), None):
        number = f"{plate[column]:.0%}" if column == "coverage" else show_number(plate[column])
        size = f"{'≥ ' * plate['cut_short']}{number}{sizes[column]}"
    colonies, rings = plate["colony_count"] or 0, plate["ring_count"] or 0
    parts = [
        f"{colonies} colonies" * (colonies > 1),
        f"{rings} ring{'s' * (rings > 1)}" * (rings > 0),
    ]
    return " · ".join(filter(None, [size, *parts, "corrected" * plate["corrected"]]))


def _read(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() else b""


def _shrink(source: Path, kept: Path, kind: str) -> bytes | None:
    if (picture := decode(_read(source))) is None:
        return None
    scale = min(most / size for most, size in zip(_SIZES_PX[kind], picture.shape, strict=False))
    small = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_LINEAR)
    content = cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, _QUALITY])[1].tobytes()
    write_atomically(kept, content, durable=False)
    return content
