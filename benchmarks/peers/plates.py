"""growth_net beside the peers, on the real pictures of many labs."""

import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, replace
from functools import partial
from typing import Any, NamedTuple

import cv2
import numpy as np

from benchmarks import growth
from benchmarks.growth import MANY_LABS, Models, scored_rows
from benchmarks.peers.offers import agar_path, offers_path
from benchmarks.peers.peer import remembered, run
from swarm_assets.models.growth_net.predict import load_model
from swarm_assets.plates.read import read_scan
from swarm_assets.plates.segmentation import Segmentation
from swarm_assets.report.export.shapes import colony_in_scan


class Result(NamedTuple):
    score: Any
    cpu_s: float


class Row(NamedTuple):
    """`results` is the name under which `script` keeps its offers."""

    title: str
    script: str
    results: str
    takes_best: bool = False


ROWS = (
    Row("SAM 2.1 tiny, its own choice", "sam", "sam"),
    Row("SAM 2.1 tiny, best of three", "sam", "sam", takes_best=True),
    Row("Cellects, first offer", "cellects", "cellects"),
    Row("Cellects, best offer", "cellects", "cellects", takes_best=True),
    Row("Cellects, helped, best offer", "cellects", "cellects_helped", takes_best=True),
    Row("Otsu inside the dish", "otsu", "otsu"),
    Row("Otsu, helped, best of 32", "otsu", "otsu_helped", takes_best=True),
)
# The scorer takes a picture with no plate for one that was not measured.
_MEASURED = [{"status": "ok", "colony_area_px": None}]


def ours(models: Models) -> Iterator[Result]:
    for row in scored_rows():
        rgb = read_scan(MANY_LABS / "pictures" / row["file"])
        start_s = time.process_time()
        found = growth.measured(models[row["fold"]], rgb)
        cpu_s = time.process_time() - start_s
        yield Result(growth.score_found(row, found), cpu_s)


def keep_agar() -> None:
    """With no dish in sight, it is the whole picture."""
    model = load_model()
    for row in (row for row in scored_rows() if not agar_path(row["file"]).exists()):
        rgb = read_scan(MANY_LABS / "pictures" / row["file"])
        masks = [
            colony_in_scan(plate, replace(Segmentation.uncountable(), colony=plate.agar))
            for plate in model.find_plates(rgb)
        ] or [np.full(rgb.shape[:2], 255, np.uint8)]
        agar_path(row["file"]).parent.mkdir(parents=True, exist_ok=True)
        cv2.imwrite(str(agar_path(row["file"])), np.max(masks, 0))


def _scored_offers(peer: Row) -> list[tuple[list[dict], float]]:
    keep_agar()
    run(peer.script, MANY_LABS)
    pictures = []
    for row in scored_rows():
        with np.load(offers_path(peer.results, row)) as stored:
            masks, cpu_s = stored["masks"] * np.uint8(255), float(stored["cpu_s"])
        scores = [asdict(growth.score_masks(row, _MEASURED, [mask])) for mask in masks]
        pictures.append((scores, cpu_s))
    return pictures


def theirs(peer: Row) -> Iterator[Result]:
    for offers, cpu_s in remembered(peer.results, partial(_scored_offers, peer)):
        best = max(offers, key=lambda score: (score["is_right"], score["dice"]))
        yield Result(growth.scorer()["Score"](**(best if peer.takes_best else offers[0])), cpu_s)


def _line(title: str, results: list[Result]) -> str:
    scores = [result.score for result in results]
    summary, right = growth.scorer()["summary"](scores), sum(s.is_right for s in scores)
    cpu_s = np.median([result.cpu_s for result in results if result.score.has_growth])
    return (
        f"| {title} | {right / len(scores):.0%} ({right}) |"
        f" {summary['area_error_median']:.1%} | {cpu_s:#.2g} |"
    )


def _right_by_lab(results: list[Result]) -> Counter[str]:
    return Counter(result.score.source for result in results if result.score.is_right)


def tables(models: Models, title: str) -> Iterator[str]:
    peers = {peer.title: [*theirs(peer)] for peer in ROWS}
    own = [*ours(models)]
    yield f"| Tool | Right, of {len(own)} | Median area error | CPU seconds |\n|---|--:|--:|--:|"
    yield from (_line(*each) for each in ({title: own} | peers).items())
    yield "\n| Lab | Pictures | We get right | Peers that get more |\n|---|--:|--:|---|"
    we = _right_by_lab(own)
    they = {name: _right_by_lab(results) for name, results in peers.items()}
    for lab, count in Counter(result.score.source for result in own).items():
        if ahead := [
            f"{name}: {right[lab]}" for name, right in they.items() if right[lab] > we[lab]
        ]:
            yield f"| {lab} | {count} | {we[lab]} | {'; '.join(ahead)} |"
