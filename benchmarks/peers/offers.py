"""What a peer is told of a picture, and the masks it offers, kept so that it runs only once.

Both environments import this, so it uses nothing of swarm_assets.
"""

import csv
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

HOME = Path(__file__).resolve().parents[2] / ".peers"
RESULTS = HOME / "results"
UNSURE = 255
_SMALLEST_COLONY_PX = 20


@dataclass(frozen=True)
class Picture:
    """`colonies` holds the reference's masks. From them a peer gets what its user would tell it."""

    file: str
    rgb: np.ndarray
    colonies: list[np.ndarray]

    @classmethod
    def read(cls, folder: Path, row: dict[str, str]) -> "Picture":
        rgb = cv2.imread(str(folder / "pictures" / row["file"]), cv2.IMREAD_COLOR_RGB)
        label_path = (folder / "labels" / row["file"]).with_suffix(".png")
        label = cv2.imread(str(label_path), cv2.IMREAD_UNCHANGED)
        colonies = [label == number for number in np.setdiff1d(label, [0, UNSURE])]
        if not row["colonies"]:
            # Where no count is listed, some colonies share a number.
            colonies = [piece for colony in colonies for piece in _pieces(colony)]
        return cls(row["file"], rgb, colonies)

    @cached_property
    def growth(self) -> np.ndarray:
        return np.any(self.colonies, 0)

    def clicks(self) -> list[tuple[int, int]]:
        """(x, y) of the point in each colony that is farthest from its edge."""
        padded = (np.pad(colony, 1).view(np.uint8) for colony in self.colonies)
        depths = (cv2.distanceTransform(each, cv2.DIST_L2, 5)[1:-1, 1:-1] for each in padded)
        return [cv2.minMaxLoc(depth)[3] for depth in depths]

    def agar(self) -> np.ndarray:
        """The dish as a user would draw it: our finder's agar, widened to hold every colony."""
        found = cv2.imread(str(agar_path(self.file)), cv2.IMREAD_GRAYSCALE) > 0
        hull = cv2.convexHull(cv2.findNonZero((found | self.growth).view(np.uint8)))
        return cv2.fillConvexPoly(np.zeros(found.shape, np.uint8), hull, 1) > 0

    def largest(self, mask: np.ndarray) -> np.ndarray:
        """As many of its shapes as there are colonies."""
        _, shapes, stats, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8))
        return np.isin(shapes, 1 + np.argsort(-stats[1:, cv2.CC_STAT_AREA])[: len(self.colonies)])

    def without_strays(self, mask: np.ndarray) -> np.ndarray:
        """After a user has struck out every shape that touches no colony."""
        _, shapes = cv2.connectedComponents(mask.astype(np.uint8))
        return np.isin(shapes, shapes[self.growth]) & (shapes > 0)


def _pieces(mask: np.ndarray) -> list[np.ndarray]:
    count, pieces, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    areas_px = stats[:, cv2.CC_STAT_AREA]
    return [pieces == each for each in range(1, count) if areas_px[each] >= _SMALLEST_COLONY_PX]


def agar_path(file: str) -> Path:
    return RESULTS / "agar" / f"{file}.png"


def offers_path(peer: str, row: dict[str, str]) -> Path:
    return RESULTS / peer / f"{row['file']}.npz"


def keep_offers(
    peer: str,
    folder: Path,
    prepare: Callable[[Picture], Callable[[], list]],
    tidy: Callable[[Picture, np.ndarray], np.ndarray] = lambda _, mask: mask,
) -> None:
    """`prepare` and `tidy` stand for the user. Only the work that `prepare` returns is timed.

    With no colony there is nothing to click or count, so the peer is granted an empty mask.
    """
    cv2.setNumThreads(1)
    with (folder / "pictures.csv").open(encoding="utf-8") as listing:
        rows = [row for row in csv.DictReader(listing) if row["kind"] != "many"]
    for row in rows:
        if (path := offers_path(peer, row)).exists():
            continue
        picture, masks, cpu_s = Picture.read(folder, row), [], 0.0
        if picture.colonies:
            work = prepare(picture)
            start_s = time.process_time()
            masks = work()
            cpu_s = time.process_time() - start_s
        masks = [tidy(picture, mask) for mask in masks] or [np.zeros(picture.rgb.shape[:2])]
        path.parent.mkdir(parents=True, exist_ok=True)
        # Renamed once whole, so that an interrupted run can go on.
        partial = path.with_name("partial.npz")
        np.savez_compressed(partial, masks=np.array(masks, bool), cpu_s=cpu_s)
        partial.replace(path)
