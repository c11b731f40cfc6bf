"""Where the colonies of one vessel lie, and their outlines. Points are x + iy, in pixels."""

import cmath
from dataclasses import dataclass

import cv2
import numpy as np

from swarm_assets.arrays import BoolArray, ByteArray, FloatArray
from swarm_assets.plates.simulate.chance import Chance
from swarm_assets.plates.simulate.noise import noise_loop

_SUBPIXEL_BITS = 4
_UNEVENNESS = {
    "round": (0.003, 0.035),
    "spots": (0.003, 0.05),
    "plating": (0.003, 0.03),
    "lobed": (0.04, 0.15),
    "ragged": (0.02, 0.06),
    "hairy": (0.003, 0.03),
    "halo": (0.002, 0.02),
    "lawn": (0.002, 0.02),
}


def fixed_point(point: complex) -> tuple[int, int]:
    return round(point.real * 2**_SUBPIXEL_BITS), round(point.imag * 2**_SUBPIXEL_BITS)


def polar_about(shape: tuple[int, ...], centre: complex) -> tuple[FloatArray, FloatArray]:
    """Each pixel's distance from `centre`, and its direction as a share of a turn."""
    across = np.arange(shape[1], dtype=np.float32) - np.float32(centre.real)
    down = np.arange(shape[0], dtype=np.float32) - np.float32(centre.imag)
    radius, turn = np.asarray(cv2.cartToPolar(*np.meshgrid(across, down)), np.float32)
    return radius, turn / np.float32(2 * np.pi + 1e-3)


def arrange(chance: Chance, count: int, room_px: float) -> tuple[list[complex], float]:
    """Centres about 0 within `room_px`, and the radius at which neighbours would meet."""
    if count == 1:
        return [chance.point(room_px * (0.1 if chance(0.75) else 0.7))], room_px
    if count <= 8 and chance(0.6):
        ring_px, start = room_px * chance.between(0.35, 0.6), chance.between(0, 7)
        centres = [cmath.rect(ring_px, start + 2 * np.pi * i / count) for i in range(count)]
    elif chance(0.3):
        across = int(np.ceil(np.sqrt(count)))
        corner = (across - 1) / 2 * (1 + 1j)
        step_px = room_px * chance.between(0.9, 1.5) / across
        centres = [(complex(*divmod(i, across)) - corner) * step_px for i in range(count)]
    else:
        reach_px = room_px * (chance.between(0.35, 0.6) if chance(0.2) else 0.95)
        centres = [chance.point(reach_px) for _ in range(count)]
        return centres, 0.8 * reach_px / np.sqrt(count)
    centres = [centre + chance.point(0.03 * room_px) for centre in centres]
    return centres, abs(centres[0] - centres[1]) / 2


def blob(
    chance: Chance, shape: tuple[int, ...], centre: complex, radius_px: float, kind: str
) -> BoolArray:
    """A round, lobed, ragged or hairy colony."""
    radius, turn = polar_about(shape, centre)
    depth = chance.spread(*_UNEVENNESS[kind])
    edge = 1 + depth * noise_loop(chance.rng, 720, chance.between(1.5, 5))
    lobes = noise_loop(chance.rng, 720, chance.spread(4, 30))
    edge += depth * 0.7 * (1.3 * np.abs(lobes) - 1 if chance(0.5) else lobes)
    edge_px = radius_px * edge[(turn * 720).astype(int)]
    if kind == "ragged":
        grain_px = max(2, radius_px * chance.spread(0.03, 0.25))
        edge_px *= 1 + chance.between(0.03, 0.17) * chance.field(shape, grain_px)
    mask = (radius < edge_px).astype(np.uint8)
    if kind == "hairy":
        mask = (radius < edge_px * (body := chance.between(0.55, 0.92))).astype(np.uint8)
        _add_hairs(chance, mask, centre, body * radius_px, (1 - body) * radius_px)
    pieces = cv2.connectedComponents(mask)[1]
    return (pieces == pieces.flat[radius.argmin()]) & (pieces > 0)


def _add_hairs(
    chance: Chance, mask: ByteArray, centre: complex, start_px: float, length_px: float
) -> None:
    count, steps = int(chance.spread(40, 350)), 8
    headings = chance.rng.uniform(0, 2 * np.pi, (count, 1))
    turns = headings + chance.rng.normal(0, chance.between(0.1, 0.5), (count, steps)).cumsum(1)
    strides = length_px * chance.rng.uniform(0.2, 1.4, (count, 1)) / steps
    paths = (
        centre + 0.94 * start_px * np.exp(1j * headings) + (strides * np.exp(1j * turns)).cumsum(1)
    )
    lines = np.stack([paths.real, paths.imag], -1).round().astype(np.int32)
    cv2.polylines(mask, list(lines), False, (1,), chance.count(1, 1 + int(start_px / 60)))


def streak(chance: Chance, shape: tuple[int, ...], centre: complex, length_px: float) -> BoolArray:
    """A band that grew from a line of inoculum."""
    heading = chance.between(0, 7) if chance(0.4) else chance.count(0, 1) * np.pi / 2
    reach = cmath.rect(length_px, heading + chance.about(0, 0.03))
    line = np.ones(shape, np.uint8)
    cv2.line(line, fixed_point(centre - reach), fixed_point(centre + reach), (0,), 1, shift=4)
    width_px = max(2.5, length_px * chance.spread(0.025, 0.3))
    scallops = chance.field(shape, width_px * chance.spread(0.3, 2)) * chance.spread(0.02, 0.14)
    return cv2.distanceTransform(line, cv2.DIST_L2, 5) < width_px * (1 + scallops)


@dataclass
class _Tip:
    colony: int
    branch: int
    point: complex
    heading: float
    left_px: float
    width_px: float
    free_px: float = 0.0


def tendrils(
    chance: Chance, agar: BoolArray, centres: list[complex], radius_px: float
) -> tuple[ByteArray, list[int]]:
    """Branching colonies that keep clear of one another: their labels, and each one's tips."""
    width_px = max(2.5, radius_px * chance.spread(0.035, 0.2))
    gap_px = max(2.0, width_px * chance.spread(0.08, 0.7))
    body_px = max(width_px, radius_px * (chance.between(0.12, 0.35) if chance(0.7) else 0.6))
    forking, wander = chance.between(0, 0.4) * chance(0.75), chance.spread(0.02, 0.2)
    stride_px, swelling = max(2.0, width_px / 2, radius_px / 25), chance.between(0.8, 1.35)
    most_arms = max(4, min(22, int(2 * np.pi * (body_px + 1.5 * width_px) / (width_px + gap_px))))
    labels, branches = np.zeros(agar.shape, np.uint8), np.zeros(agar.shape, np.uint16)
    tips: list[_Tip] = []
    for number, centre in enumerate(centres, 1):
        cv2.circle(labels, fixed_point(centre), round(16 * body_px), (number,), -1, shift=4)
        arms, start = chance.count(max(4, 2 * most_arms // 3), most_arms), chance.between(0, 7)
        for arm in range(arms):
            heading = start + 2 * np.pi * (arm + chance.about(0, 0.12)) / arms
            root = centre + cmath.rect(body_px - width_px / 2, heading)
            length_px = (radius_px - body_px) * chance.between(0.55, 1.1)
            tips.append(_Tip(number, len(tips) + 1, root, heading, length_px, width_px))

    def is_open(tip: _Tip, heading: float) -> bool:
        for side in (0, -0.9, 0.9):
            probe = tip.point + cmath.rect(stride_px, heading)
            probe += cmath.rect(tip.width_px / 2 + gap_px, heading + side)
            row, column = round(probe.imag), round(probe.real)
            if not (0 <= row < len(agar) and 0 <= column < agar.shape[1] and agar[row, column]):
                return side != 0
            foreign = labels[row, column] not in (0, tip.colony)
            settled = tip.free_px > 1.5 * width_px
            if foreign or (settled and branches[row, column] not in (0, tip.branch)):
                return False
        return True

    growing = list(tips)
    while growing:
        tip = growing.pop(0)
        outward = cmath.phase((tip.point - centres[tip.colony - 1]) / cmath.rect(1, tip.heading))
        wish = tip.heading + chance.about(0.12 * outward, wander)
        turn = next((by for by in (0, 0.3, -0.3) if is_open(tip, wish + by)), None)
        if turn is None or tip.left_px <= 0:
            continue
        heading = wish + turn
        start_point, tip.point = tip.point, tip.point + cmath.rect(stride_px, heading)
        tip.heading = heading
        tip.left_px -= stride_px
        tip.free_px += stride_px
        tip.width_px = max(2, width_px * (swelling if tip.left_px < width_px else 1))
        ends = fixed_point(start_point), fixed_point(tip.point)
        for canvas, value in ((labels, tip.colony), (branches, tip.branch)):
            cv2.line(canvas, *ends, (value,), round(tip.width_px), shift=4)
        growing.append(tip)
        if min(tip.free_px, tip.left_px) > 1.9 * width_px and len(tips) < 250 and chance(forking):
            side, left_px = chance.sign() * 0.6, tip.left_px * chance.between(0.7, 1)
            tips.append(
                _Tip(tip.colony, len(tips) + 1, tip.point, heading + side, left_px, width_px)
            )
            growing.append(tips[-1])
            tip.heading, tip.free_px = heading - side, 0.0

    def is_free(tip: _Tip) -> bool:
        around = tip.point + (tip.width_px / 2 + 1.5) * np.exp(1j * np.linspace(0, 6, 12))
        rows, columns = (
            np.rint(part).astype(int).clip(0, size - 1)
            for part, size in zip((around.imag, around.real), agar.shape, strict=True)
        )
        return tip.free_px > 1.4 * width_px and set(branches[rows, columns]) <= {0, tip.branch}

    counts = [
        sum(tip.colony == number and is_free(tip) for tip in tips)
        for number in range(1, len(centres) + 1)
    ]
    return labels * agar, counts
