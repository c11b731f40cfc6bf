"""The plates' pictures, made small enough to mail, with the doubtful ones first."""

from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from urllib.parse import quote

import cv2
import numpy as np

from swarm_assets.compare.study import Dish, Row, Study
from swarm_assets.compare.wording import show_number
from swarm_assets.measuring.links import review_url
from swarm_assets.report.figures.svg import data_uri
from swarm_assets.store.files import write_atomically
from swarm_assets.store.folder import DataFolder

MAX_OVERLAYS = 48
MAX_PLATES = 1000
_WIDTHS_PX = {"overlay": 960, "thumbnail": 160}
_QUALITY = 68


@dataclass(frozen=True)
class Card:
    """`link` leads from the report's folder to the full overlay."""

    name: str
    numbers: str
    doubt: str
    picture: str | None
    link: str | None
    review: str


def thumbnail_uri(folder: DataFolder, plate: Row) -> str | None:
    content = _read(folder.locate(plate["thumbnail"])) if plate["thumbnail"] else None
    return data_uri(content) if content else None


def gallery_cards(folder: DataFolder, study: Study) -> tuple[list[Card], list[Card]]:
    """Cards with the whole overlay, and then cards with a thumbnail."""
    (experiment,) = study.experiments
    plates = [(dish, plate) for dish in study.dishes for plate in dish.frames]
    plates.sort(key=lambda pair: _urgency(*pair))
    store = folder.derived_from(experiment) / "gallery"
    unused = set(store.glob("*.jpg"))
    cards = []
    for at, (dish, plate) in enumerate(plates[:MAX_PLATES]):
        kind = "overlay" if at < MAX_OVERLAYS else "thumbnail"
        kept = store / f"{kind}-{plate['result_key']}.jpg"
        unused.discard(kept)
        picture = plate[kind] and (_read(kept) or _shrink(folder.locate(plate[kind]), kept, kind))
        link = plate["overlay"] and quote("/".join(PurePosixPath(plate["overlay"]).parts[2:]))
        cards.append(
            Card(
                dish.name + (f", {_moment(plate)}" if dish.is_series else ""),
                _numbers(plate),
                plate["flags"] or ""
                if plate["excluded"] is None
                else f"excluded: {plate['excluded']}",
                data_uri(picture) if picture else None,
                link,
                review_url(experiment, plate["plate_id"]),
            )
        )
    for path in unused:
        path.unlink(missing_ok=True)
    return cards[:MAX_OVERLAYS], cards[MAX_OVERLAYS:]


def _urgency(dish: Dish, plate: Row) -> tuple[bool, bool, float]:
    """Plates waiting for a look, the most doubtful first; then each dish's last frame."""
    waiting = plate["status"] != "ok" and plate["excluded"] is None
    return not waiting, plate is not dish.frames[-1], -(plate["doubt"] or 0) * waiting


def _moment(plate: Row) -> str:
    return f"frame {plate['step']}" if plate["hours"] is None else f"{plate['hours']:.4g} h"


def _numbers(plate: Row) -> str:
    if plate["status"] == "failed":
        return "could not be measured"
    size = f"{plate['coverage']:.0%} of the agar"
    if plate["colony_area_cm2"] is not None:
        size = f"{'≥ ' * plate['reached_rim']}{show_number(plate['colony_area_cm2'], 10)} cm²"
    rings = f"{plate['ring_count']} ring{'s' * (plate['ring_count'] != 1)}"
    return " · ".join([size, rings, *["corrected"] * plate["corrected"]])


def _read(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None


def _shrink(source: Path, kept: Path, kind: str) -> bytes | None:
    if not (content := _read(source)):
        return None
    picture = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_COLOR)
    if picture is None:
        return None
    scale = _WIDTHS_PX[kind] / picture.shape[1]
    small = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_LINEAR)
    content = cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, _QUALITY])[1].tobytes()
    write_atomically(kept, content, durable=False)
    return content
