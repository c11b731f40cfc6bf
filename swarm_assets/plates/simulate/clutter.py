"""What gets in the way: tables, rulers, tape, marker, bubbles, mist and reflections."""

import cv2
import numpy as np

from swarm_assets.arrays import BoolArray, ByteArray, FloatArray
from swarm_assets.plates.simulate.chance import Chance, blurred, paint

_LETTERS = list("ABCDEFGHKLMOPRSTWacdefgmopu0123456789-/+ ")
_INKS = np.array([(0.05, 0.05, 0.06), (0.05, 0.1, 0.5), (0.6, 0.05, 0.08), (0.05, 0.45, 0.35)])


def table(chance: Chance, size: int) -> FloatArray:
    """A scanner lid, cloth or bench, with rulers, cards and coins on it."""
    shape, kind = (size, size), chance.pick(black=3, white=2.5, other=4)
    tones = {"black": (0, 0.14), "white": (0.9, 1.05), "other": (0.1, 0.9)}
    rgb = chance.colour(*tones[kind])
    rgb = rgb if kind == "other" else 0.85 * rgb.max() + 0.15 * rgb
    image = np.broadcast_to(rgb[:, None, None], (3, *shape)).astype(np.float32)
    if chance(0.25 if kind == "white" else 0.7):
        grain = chance.field((size, size // chance.count(1, 9)), chance.spread(1.2, 40))
        image += cv2.resize(grain, shape) * chance.spread(0.004, 0.07)
        image += chance.field(shape, size / chance.between(1, 5)) * chance.spread(0.005, 0.1)
    for _ in range(chance.rng.poisson(1.1)):
        card(chance, image, _anywhere(chance, shape), size * chance.spread(0.08, 1.2))
    if chance(0.06):
        coin = np.zeros(shape, np.uint8)
        cv2.circle(
            coin, _anywhere(chance, shape), round(size * chance.between(0.02, 0.07)), (255,), -1
        )
        _stamp(image, coin, 1, chance.colour())
    return image


def card(chance: Chance, image: FloatArray, middle: tuple[int, int], length_px: float) -> None:
    """A label, a strip of tape, a ruler or a barcode."""
    shape = image.shape[1:]
    width_px, turn_deg = (
        length_px * chance.spread(0.1, 0.7),
        90 * chance.count(0, 1) + chance.about(0, 8),
    )
    paper, ink = np.zeros(shape, np.uint8), np.zeros(shape, np.uint8)
    corners = cv2.boxPoints((middle, (length_px, width_px), turn_deg))
    cv2.fillPoly(paper, [corners.astype(np.int32)], (255,), cv2.LINE_AA)
    if chance(0.4):
        for index, along in enumerate(np.linspace(0, 1, chance.count(15, 90))):
            start = corners[1] + along * (corners[2] - corners[1])
            end = start + (corners[0] - corners[1]) * (0.45 if index % 5 == 0 else 0.25)
            cv2.line(ink, start.astype(int).tolist(), end.astype(int).tolist(), (255,))
    _write(chance, ink, middle, max(5, width_px / 2), turn_deg)
    _stamp(image, paper, chance.between(0.7, 1), chance.colour(0.05, 1))
    _stamp(image, np.minimum(ink, paper), 0.85, _ink(chance))


def marks_under(chance: Chance, image: FloatArray, agar: BoolArray, room_px: float) -> None:
    """What lies in or under the agar, and so behind the colonies."""
    shape, level = agar.shape, float(image[1][agar].mean()) if agar.any() else 0.5

    def somewhere(reach: float = 0.95) -> tuple[int, int]:
        point = chance.point(reach * room_px)
        return round(shape[1] / 2 + point.real), round(shape[0] / 2 + point.imag)

    def lighten(marks: ByteArray, strength: float, sd_px: float) -> None:
        image[:] += blurred(marks * np.float32(strength * (0.25 + level) / 255), sd_px) * agar

    ink = np.zeros(shape, np.uint8)
    for _ in range(chance.count(1, 4) * chance(0.33)):
        turn = chance.between(0, 7)
        place = somewhere() if chance(0.4) else _on_circle(shape, 0.85 * room_px, turn)
        _write(chance, ink, place, room_px * chance.spread(0.05, 0.2), np.degrees(turn) + 90)
    stroke_px = max(1, round(room_px * chance.spread(0.005, 0.035)))
    for _ in range(chance.count(1, 3) * chance(0.08)):
        turn = chance.between(0, 7)
        ends = _on_circle(shape, room_px, turn), _on_circle(shape, -room_px * chance(0.7), turn)
        cv2.line(ink, *ends, (255,), stroke_px, cv2.LINE_AA)
    for _ in range(chance.count(1, 3) * chance(0.04)):
        cv2.circle(ink, somewhere(), round(room_px * chance.spread(0.04, 0.3)), (255,), stroke_px)
    if chance(0.15):
        lighten(ink, chance.about(0.1, 0.08), 1)
    else:
        _stamp(image, ink * agar, chance.between(0.3, 0.95), _ink(chance), chance.spread(0.5, 2))

    if chance(0.3):
        rims, glints = np.zeros((2, *shape), np.uint8)
        size_px, thinness = room_px * chance.spread(0.008, 0.055), chance.count(2, 6)
        for _ in range(int(chance.spread(1, 40))):
            (x, y), radius = somewhere(), max(2, round(size_px * chance.spread(0.5, 1.8)))
            cv2.circle(rims, (x, y), radius, (255,), 1 + radius // thinness, cv2.LINE_AA)
            cv2.circle(glints, (x - radius // 3, y - radius // 3), radius // 3, (255,), -1)
        lighten(rims, chance.sign(0.9 - level) * chance.spread(0.06, 0.6), chance.spread(0.5, 1.5))
        lighten(glints, chance.about(0, 0.12), 0.7)
    if chance(0.6):
        dust = np.zeros(shape, np.uint8)
        for _ in range(int(chance.spread(2, 150))):
            cv2.circle(dust, somewhere(1.2), int(chance(0.12)), (chance.count(60, 255),), -1)
        for _ in range(chance.rng.poisson(1)):
            steps = chance.rng.normal(0, 2, 2) + chance.rng.normal(0, 0.5, (14, 2)).cumsum(0)
            path = somewhere() + steps.cumsum(0) * room_px / 250
            cv2.polylines(dust, [path.astype(np.int32)], False, (120,), 1, cv2.LINE_AA)
        lighten(dust, chance.sign(1 - level) * chance.spread(0.08, 0.6), 0.5)


def marks_over(
    chance: Chance, image: FloatArray, vessel: BoolArray, room_px: float, has_agar: bool
) -> None:
    """What lies on the lid or is mirrored in the agar, and so in front of the colonies."""
    shape, before = vessel.shape, image.copy()
    middle = complex(shape[1], shape[0]) / 2
    for _ in range(chance.count(1, 3) * chance(0.33)):
        point = middle + chance.point(room_px)
        sides = room_px * chance.spread(0.08, 0.8), room_px * chance.spread(0.2, 1.6)
        box = ((point.real, point.imag), sides, 90 * chance.count(0, 1) + chance.about(0, 20))
        mirrored = np.zeros(shape, np.float32)
        cv2.fillPoly(mirrored, [cv2.boxPoints(box).astype(np.int32)], (1,))
        mirrored = blurred(mirrored, chance.spread(1.2, 18))
        if chance(0.4):
            mirrored = np.clip(
                (blurred(mirrored, 0.12 * min(sides)) - 0.5) * chance.spread(2, 8) + 0.5, 0, 1
            )
        mirrored *= np.maximum(
            1 + chance.field(shape, min(sides) / 2) * chance.spread(0.02, 0.4), 0
        )
        if chance(0.55):
            image *= 1 - mirrored * chance.spread(0.06, 0.45)
        else:
            paint(image, mirrored * chance.spread(0.04, 0.4), 1.0)
    if chance(0.15):
        # Lamps glint on scratches, and along the wet edge of the agar.
        glints = np.zeros(shape, np.uint8)
        for _ in range(chance.count(1, 6)):
            axes, start_deg = (
                (round(room_px * chance.between(0.85, 1)),) * 2,
                chance.between(0, 360),
            )
            about = middle + chance.point(room_px) * chance(0.3)
            arc = 0, start_deg, start_deg + chance.spread(5, 60)
            cv2.ellipse(
                glints, (int(about.real), int(about.imag)), axes, *arc, (255,), chance.count(1, 4)
            )
        _stamp(image, glints, chance.between(0.3, 1), np.ones(3, np.float32), chance.spread(0.5, 2))
    if chance(0.14):
        point = middle + chance.point(0.8 * room_px)
        patch = np.zeros(shape, np.float32)
        cv2.circle(
            patch,
            (int(point.real), int(point.imag)),
            int(room_px * chance.spread(0.15, 0.9)),
            (1,),
            -1,
        )
        patch = blurred(patch, room_px * chance.between(0.06, 0.2))
        patch = np.clip(patch * (1 + 0.3 * chance.field(shape, room_px / 3)), 0, 1)
        paint(image, patch * chance.spread(0.02, 0.13), 0.75)
        if chance(0.65):
            drops = chance.field(shape, chance.spread(1.5, 7)) * patch > chance.between(0.3, 1)
            rims = np.gradient(blurred(drops.astype(np.float32), 0.7), axis=0)
            image += rims * chance.sign() * chance.spread(0.05, 0.35)
    _mirror_lamps(chance.fork(), image, room_px)
    np.copyto(image, before, where=~vessel)
    if chance(0.05 if has_agar else 0.5):
        card(
            chance,
            image,
            _on_circle(shape, room_px * has_agar, chance.between(0, 7)),
            room_px * chance.between(0.3, 0.7 if has_agar else 1.4),
        )


def _mirror_lamps(chance: Chance, image: FloatArray, room_px: float) -> None:
    """A ring light, or the broken streaks that a lamp makes on wet agar."""
    shape = image.shape[1:]
    point = complex(shape[1], shape[0]) / 2 + chance.point(0.7 * room_px)
    middle, lamp = (round(point.real), round(point.imag)), np.zeros(shape, np.uint8)
    if chance(0.04):
        radius_px = room_px * chance.spread(0.15, 0.7)
        cv2.circle(lamp, middle, round(radius_px), (255,), round(1 + radius_px * 0.15))
    elif chance(0.1):
        for _ in range(chance.count(2, 9)):
            start = middle + chance.rng.normal(0, 0.06 * room_px, 2)
            path = start + chance.rng.normal(0, 0.02 * room_px, (3, 2)).cumsum(0)
            cv2.polylines(lamp, [path.astype(np.int32)], False, (255,), chance.count(1, 3))
    _stamp(image, lamp, chance.spread(0.15, 0.9), np.ones(3, np.float32), chance.spread(0.7, 3))


def _anywhere(chance: Chance, shape: tuple[int, ...]) -> tuple[int, int]:
    return chance.count(0, shape[1]), chance.count(0, shape[0])


def _on_circle(shape: tuple[int, ...], radius_px: float, turn_rad: float) -> tuple[int, int]:
    x, y = shape[1] / 2 + radius_px * np.cos(turn_rad), shape[0] / 2 + radius_px * np.sin(turn_rad)
    return round(x), round(y)


def _ink(chance: Chance) -> FloatArray:
    return _INKS[chance.rng.choice(4, p=[0.55, 0.22, 0.13, 0.1])].astype(np.float32)


def _write(
    chance: Chance, ink: ByteArray, middle: tuple[int, int], height_px: float, turn_deg: float
) -> None:
    text = "".join(chance.rng.choice(_LETTERS, chance.count(1, 9)))
    font, stroke = (
        int(chance.rng.choice([0, 2, 6])),
        max(1, round(height_px * chance.spread(0.06, 0.25))),
    )
    layer = np.zeros_like(ink)
    start = round(middle[0] - 0.35 * height_px * len(text)), round(middle[1] + height_px / 2)
    cv2.putText(layer, text, start, font, height_px / 24, (255,), 1, cv2.LINE_AA)
    pen = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (min(stroke, 9),) * 2)
    turn = cv2.getRotationMatrix2D(middle, -turn_deg, 1)
    np.maximum(ink, cv2.warpAffine(cv2.dilate(layer, pen), turn, ink.shape[::-1]), out=ink)


def _stamp(
    image: FloatArray, marks: ByteArray, opacity: float, rgb: FloatArray, sd_px: float = 0.5
) -> None:
    if marks.any():
        paint(image, blurred(marks * np.float32(opacity / 255), sd_px), rgb)
