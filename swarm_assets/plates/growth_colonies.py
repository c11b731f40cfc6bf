"""From a plate's growth map to its colonies, and the reasons to doubt them."""

from dataclasses import dataclass, replace
from enum import IntFlag, auto

import cv2
import numpy as np

from swarm_assets.arrays import Array, BoolArray, ByteArray, FloatArray
from swarm_assets.plates.decode import filled
from swarm_assets.plates.outline import outlines
from swarm_assets.plates.plate import Plate
from swarm_assets.plates.territories import box_about, piece_at

NO_LINE = "colonies meet with no visible line between them"
MOST_COLONIES = 36

_FEWEST_PIXELS = 6
_LEAST_SURE = 0.72
# Beside a colony that has spread, what is under 3 mm across on a 90 mm dish is a contaminant.
_SPECK_PIXELS = 400
_SPECK_SHARE = 0.03
_STRAY_GAP = 12
_LEAST_IN_A_HOLE = 0.25 * 255
_LEAST_SEAM = 0.3
_WHOLE_CORE_PIXELS = 500
# Two colonies show as two where the growth between them narrows to this share of their width.
_WAIST = 0.75


class Sign(IntFlag):
    """The bits of a growth map's second channel. Its first is the probability of growth."""

    SEAM = auto()
    CORE = auto()
    TERRACED = auto()
    DISPUTED = auto()


def shows(growth: ByteArray, sign: Sign) -> BoolArray:
    return growth[..., 1] & np.uint8(sign) > 0


@dataclass(frozen=True, eq=False)
class Patch:
    """A colony's view mask, and the (x, y) of its core in the view if it shows one."""

    mask: BoolArray
    core: FloatArray | None


@dataclass(frozen=True, eq=False)
class Patches:
    """Largest first. There are none if the plate is not `countable`."""

    patches: list[Patch]
    flags: tuple[str, ...] = ()
    countable: bool = True


def find_patches(plate: Plate, growth: ByteArray, expected: int | None = None) -> Patches:
    """With an `expected` number of colonies, the largest so many are kept."""
    grown = (growth[..., 0] > 127) & plate.agar
    if not grown.any():
        return Patches([])
    box = box_about(grown, margin=1)
    found = _patches(grown[box], growth[box], plate.grey[box], expected)

    corner = np.array([box[1].start, box[0].start])

    def in_view(patch: Patch) -> Patch:
        mask = np.zeros_like(grown)
        mask[box] = patch.mask
        return Patch(mask, None if patch.core is None else patch.core + corner)

    return replace(found, patches=[*map(in_view, found.patches)])


def _patches(grown: BoolArray, growth: ByteArray, grey: ByteArray, expected: int | None) -> Patches:
    labels, cores = _pieces(grown, growth)
    sizes = _sizes(labels)
    flags: list[str] = []
    cored = np.bincount([labels[round(y), round(x)] for x, y in cores], minlength=len(sizes))
    if expected != 1:
        for label in np.flatnonzero(cored[1:] > 1)[:MOST_COLONIES] + 1:
            flags += _split(grey, growth, labels, label, cores)
    owners = [int(labels[round(y), round(x)]) for x, y in cores]
    if np.count_nonzero(sizes) > 1:
        _attach_strays(labels, set(owners))

    sizes = _sizes(labels)
    order = [label for label in np.argsort(-sizes[1:], kind="stable") + 1 if sizes[label]]
    least = min(_SPECK_PIXELS, _SPECK_SHARE * sizes[1:].max())
    count = int(np.count_nonzero(sizes[order] >= least))
    if count > max(MOST_COLONIES, 2 * (expected or 0)):
        return Patches([Patch(labels > 0, None)], countable=False)
    if expected and count > expected and sizes[order[expected]] > 0.25 * sizes[order[expected - 1]]:
        flags.append(f"more colonies than the {expected} expected")
    order = order[: expected or count]
    core_of = dict(zip(owners[::-1], cores[::-1], strict=True))
    return Patches(
        [Patch(labels == label, core_of.get(label)) for label in order], tuple(dict.fromkeys(flags))
    )


def _sizes(labels: Array) -> Array:
    """The pixels of each label, but none of label 0."""
    count = max(int(labels.max()), 1) + 1
    sizes = cv2.calcHist([labels], [0], None, [count], [0, count]).ravel().astype(int)
    sizes[0] = 0
    return sizes


def _pieces(grown: BoolArray, growth: ByteArray) -> tuple[Array, FloatArray]:
    """The connected pieces of growth that are sure enough, and their cores, largest first."""
    probability = np.ascontiguousarray(growth[..., 0])
    grown = filled(grown, probability, _LEAST_IN_A_HOLE)
    labels: Array
    count, labels = cv2.connectedComponents(grown.view(np.uint8), ltype=cv2.CV_16U)
    counts = cv2.calcHist(
        [labels, probability.astype(np.uint16)], [0, 1], None, [count, 256], [0, count, 0, 256]
    )
    sizes = counts.sum(axis=1)
    is_sure = (counts @ np.arange(256) > _LEAST_SURE * 255 * sizes) & (sizes >= _FEWEST_PIXELS)
    if not is_sure[1:].all():
        labels *= is_sure.take(labels)
    cored = outlines(shows(growth, Sign.CORE) & (labels > 0))
    cores = [each.mean(axis=0, dtype=float) for each in sorted(cored, key=cv2.contourArea)[::-1]]
    return labels, np.reshape(cores, (-1, 2))


def _split(
    grey: ByteArray, growth: ByteArray, labels: Array, label: int, cores: FloatArray
) -> list[str]:
    """Give each core of one piece its own label, where a seam or a waist parts it from the rest."""
    from skimage.segmentation import watershed

    box = box_about(labels == label)
    top, left = box[0].start, box[1].start
    piece, seam = labels[box] == label, shows(growth[box], Sign.SEAM)
    own = [
        (round(y) - top, round(x) - left) for x, y in cores if labels[round(y), round(x)] == label
    ]
    markers = np.zeros(piece.shape, np.int32)
    for number, place in enumerate(own, 1):
        markers[place] = number
    # Level ground floods evenly along the growth, so a tendril stays with its own colony.
    height_map = 200 * seam + np.maximum(240 - growth[box][..., 0].astype(int), 0) // 16
    parts = watershed(height_map, markers, mask=piece, connectivity=2).astype(np.uint16)

    depth = cv2.distanceTransform(np.pad(piece, 1).view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
    core, terraced = (shows(growth[box], sign) for sign in (Sign.CORE, Sign.TERRACED))
    flags, near = [], np.ones((3, 3), np.uint8)
    for number in range(len(own), 1, -1):
        part = parts == number
        border = (cv2.dilate(part.view(np.uint8), near) > 0) & piece & ~part
        if not border.any():
            continue
        neighbour = np.bincount(parts[border]).argmax()
        thinner = min(depth[part].max(), depth[parts == neighbour].max())
        if depth[border].max() < _WAIST * thinner:
            continue
        signs = seam[border].mean() > _LEAST_SEAM, _is_whole(core, own[number - 1])
        # A terrace's edge can pass for a seam, and a stain on it for a core.
        if not (all if terraced[part].mean() > 0.5 else any)(signs):
            parts[part] = neighbour
        elif not _is_line(grey[box], border, piece):
            flags.append(NO_LINE)
    labels[box][parts > 1] = labels.max() - 1 + parts[parts > 1]
    return flags


def _is_whole(core: BoolArray, place: tuple[int, int]) -> bool:
    """Whether a core is nearly as large as the network draws those that it is sure of."""
    return bool(np.count_nonzero(piece_at(core, place)) > _WHOLE_CORE_PIXELS)


def _is_line(grey: ByteArray, border: BoolArray, piece: BoolArray) -> bool:
    """Whether the border is a ridge or a trench that stands out from the colonies' own texture."""
    relief = cv2.morphologyEx(cv2.blur(grey, (3, 3)), cv2.MORPH_GRADIENT, np.ones((7, 7)))
    return bool(np.median(relief[border]) > 1 + 1.3 * np.median(relief[piece]))


def _attach_strays(labels: Array, cored: set[int]) -> None:
    """A piece with no core that lies close to a much larger one is a flare or a tendril of it."""
    sizes = _sizes(labels)
    strays = [label for label in np.flatnonzero(sizes[1:]) + 1 if label not in cored]
    if not strays:
        return
    reach = cv2.dilate((labels > 0).view(np.uint8), np.ones((_STRAY_GAP,) * 2, np.uint8))
    groups = cv2.connectedComponents(reach)[1]
    group_of, grown = np.zeros_like(sizes), labels > 0
    group_of[labels[grown]] = groups[grown]
    owner = np.arange(len(sizes))
    for label in strays:
        largest = int(np.argmax(sizes * (group_of == group_of[label])))
        if sizes[label] < 0.4 * sizes[largest]:
            owner[label] = largest
    labels[grown] = owner[labels[grown]]
