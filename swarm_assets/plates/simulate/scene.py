"""Whole random pictures: any table, vessel, culture and camera, with exact truth."""

import cmath
from dataclasses import dataclass, replace

import cv2
import numpy as np

from swarm_assets.arrays import Array, BoolArray, ByteArray, FloatArray
from swarm_assets.plates.simulate import clutter
from swarm_assets.plates.simulate.chance import Chance, blurred, paint
from swarm_assets.plates.simulate.cultures import KINDS, TrueColony, cultivate
from swarm_assets.plates.simulate.look import Look, capture
from swarm_assets.plates.simulate.vessels import Form, build_wall, pour_agar

LAYOUTS = {
    "close": 36.0,
    "among": 16.0,
    "loose": 11.0,
    "cut": 6.0,
    "bed": 9.0,
    "wells": 8.0,
    "none": 14.0,
}
_WELL_GRIDS = [(2, 3), (3, 4), (4, 6)]
_BED_GRIDS = [(1, 2), (1, 3), (2, 2), (2, 2), (2, 3), (2, 3), (3, 3), (3, 4)]


@dataclass(frozen=True)
class TrueVessel:
    """`radius_px` is half a rectangle's long side, or that of a disc as large as a slanted dish."""

    kind: str
    centre_px: complex
    radius_px: float
    aspect: float = 1.0
    turn_rad: float = 0.0


@dataclass(frozen=True, eq=False)
class Scene:
    """An RGB picture. The label images number `vessels` and `colonies` from 1, in their order."""

    image: ByteArray
    vessel_labels: ByteArray
    agar: BoolArray
    colony_labels: ByteArray
    vessels: tuple[TrueVessel, ...]
    colonies: tuple[TrueColony, ...]
    culture: str


def draw_scene(
    seed: int,
    size_px: int = 512,
    *,
    layout: str | None = None,
    vessel: str | None = None,
    culture: str | None = None,
    colony_count: int | None = None,
) -> Scene:
    """What is not stated is left to chance. See `LAYOUTS` and `cultures.KINDS`."""
    chance = Chance(seed)
    layout, culture = layout or chance.pick(**LAYOUTS), culture or chance.pick(**KINDS)
    kind = vessel or chance.pick(round=80, square=20)
    image = clutter.table(chance, size_px)
    dark_field = chance(0.12)
    vessels, lids = _lay_out(chance, layout, kind, size_px)
    if vessels and vessels[0].kind == "well":
        _paint_frame(chance, image, vessels)
    vessel_labels, agar, colony_labels = np.zeros((3, size_px, size_px), np.uint8)
    colonies: list[TrueColony] = []
    wall = (
        0
        if layout == "none" or chance(0.1)
        else chance.spread(0.035, 0.24 if kind == "round" else 0.14)
    )
    style, corner, same_agar = chance.seed(), chance.spread(0.03, 0.22), chance(0.75)
    if not wall and layout not in ("none", "wells") and chance(0.8):
        image[:], lids = chance.pick(white=2, black=1) == "white", []

    for number, each in enumerate([*vessels, *lids], 1):
        is_flat = each.kind in ("square", "none")
        form = Form(
            each.radius_px, is_flat, each.aspect if is_flat else 1, corner * (layout != "none")
        )
        side = 2 * int(each.radius_px) + 10
        shape = (2 * int(each.radius_px * form.aspect) + 10, side)
        to_scene = _placement(each, shape)
        tile = _warp(image, cv2.invertAffineTransform(to_scene), shape, cv2.BORDER_REFLECT)
        poured = pour_agar(Chance([style, 0 if same_agar else number]), tile, chance)
        poured *= np.float32(0.07 / poured.mean()) if dark_field else 1
        is_lid = number > len(vessels)
        inside, on_agar = build_wall(
            Chance(style), tile, None if is_lid else poured, form, wall or 0.05 * is_lid
        )
        room_px = each.radius_px * (form.aspect - wall) * (0.85 if layout == "none" else 1)
        if room_px > 60:
            clutter.marks_under(chance, tile, on_agar, room_px)
        grown = (
            "empty"
            if is_lid or (number > 1 and (culture == "plating" or layout == "among"))
            else culture
        )
        few = chance.count(1, 2) if len(vessels) > 7 else None
        labels, found = cultivate(chance, tile, on_agar, room_px, grown, colony_count or few)
        if room_px > 60 or chance(0.3):
            clutter.marks_over(chance, tile, inside, room_px, not is_lid)

        full = (size_px, size_px)
        cover: Array = cv2.warpAffine(np.clip(form.depth_px(shape) + 3, 0, 1), to_scene, full)
        paint(image, cover, _warp(tile, to_scene, full, cv2.BORDER_REPLICATE))
        if is_lid:
            continue
        masks = np.dstack([inside, on_agar, labels]).astype(np.uint8)
        placed: Array = cv2.warpAffine(masks, to_scene, full, flags=cv2.INTER_NEAREST)
        inside, on_agar, labels = np.moveaxis(placed, 2, 0)
        vessel_labels[inside > 0], agar[on_agar > 0] = number, 1
        colony_labels[labels > 0] = np.minimum(labels[labels > 0].astype(int) + len(colonies), 255)
        for colony in found:
            centre_px = to_scene @ (colony.centre_px.real, colony.centre_px.imag, 1)
            colonies.append(replace(colony, centre_px=complex(*centre_px)))
    picture = _photograph(chance, image)
    return Scene(
        picture, vessel_labels, agar > 0, colony_labels, tuple(vessels), tuple(colonies), culture
    )


def _lay_out(
    chance: Chance, layout: str, kind: str, size_px: int
) -> tuple[list[TrueVessel], list[TrueVessel]]:
    """The vessels in reading order, and any lids that lie beside them."""
    middle, half_px = (size_px - 1) / 2 * (1 + 1j), size_px / 2
    if layout == "none":
        return [TrueVessel("none", middle, half_px + 2)], []
    if layout == "among":
        # One dish of a bed or one well, close up, and the corners of its neighbours.
        kind, radius_px = chance.pick(round=1, well=1), half_px * chance.between(0.88, 0.97)
        step_px, middle = (
            2 * radius_px * chance.between(1.0, 1.2),
            middle + chance.point(0.03 * half_px),
        )
        steps = [0, *(by for by in (1, -1, 1j, -1j, 1 + 1j, -1 - 1j) if chance(0.55))]
        return [TrueVessel(kind, middle + step_px * by, radius_px) for by in steps], []
    if kind == "square" and layout != "wells":
        aspect = 1 if chance(0.55) else chance.between(0.62, 0.72)
        turn_rad = chance.count(0, 1) * np.pi / 2 + chance.about(0, 0.02 if chance(0.75) else 0.25)
    else:
        aspect = chance.between(0.62, 0.98) if layout == "loose" and chance(0.4) else 1
        turn_rad = chance.between(0, np.pi) * (aspect < 1)
    if layout in ("bed", "wells"):
        like = TrueVessel(kind, middle, 0, aspect, turn_rad)
        return _grid(chance, layout == "wells", size_px, like), []
    low, high, stray = {
        "close": (0.86, 1.0, 0.04),
        "loose": (0.35, 0.85, 0),
        "cut": (0.95, 1.4, 0.4),
    }[layout]
    radius_px = half_px * chance.between(low, high)
    centre = middle + chance.point(stray * half_px or half_px - radius_px)
    vessel = TrueVessel(kind, centre, radius_px, aspect, turn_rad)
    beside = cmath.rect(
        radius_px * chance.between(2.1, 2.3), chance.count(0, 3) * np.pi / 2 + chance.about(0, 0.3)
    )
    has_lid = layout == "loose" and kind == "round" and aspect == 1 and chance(0.6)
    lid = replace(vessel, centre_px=centre + beside, radius_px=1.04 * radius_px)
    return [vessel], [lid] * has_lid


def _grid(chance: Chance, is_wells: bool, size_px: int, like: TrueVessel) -> list[TrueVessel]:
    """A well plate, or a bed with a place or two empty, about the centre of `like`."""
    grids = _WELL_GRIDS if is_wells else _BED_GRIDS
    rows, columns = grids[chance.count(0, len(grids) - 1)][:: chance.sign()]
    filled = chance.between(0.62, 0.9) if is_wells else chance.between(0.8, 1.06)
    step_px = size_px / max(rows, columns) * filled
    radius_px = step_px / 2 * chance.between(0.8, 0.96 if is_wells else 0.99)
    if is_wells:
        like = replace(like, kind="well")
    elif like.kind == "square":
        like, radius_px = replace(like, turn_rad=chance.about(0, 0.02)), 0.96 * radius_px
    slack_px = 0 if is_wells else step_px / 2 - radius_px
    tilt = cmath.rect(1, chance.about(0, 0.025))
    places = [
        like.centre_px + tilt * step_px * complex(column - (columns - 1) / 2, row - (rows - 1) / 2)
        for row in range(rows)
        for column in range(columns)
        if is_wells or rows * columns < 4 or chance(0.93)
    ]
    return [
        replace(like, centre_px=p + chance.point(slack_px), radius_px=radius_px) for p in places
    ]


def _paint_frame(chance: Chance, image: FloatArray, wells: list[TrueVessel]) -> None:
    centres = np.array([(well.centre_px.real, well.centre_px.imag) for well in wells], np.float32)
    middle, sides, turn_deg = cv2.minAreaRect(centres)
    margin_px = wells[0].radius_px * chance.between(2.3, 3.2)
    ribs, ridges = np.zeros(image.shape[1:], np.float32), chance.count(0, 3)
    for x, y in centres.astype(int).tolist() * (ridges > 0):
        half_px = round(wells[0].radius_px * 1.08)
        cv2.rectangle(ribs, (x - half_px, y - half_px), (x + half_px, y + half_px), (0.2 * ridges,))
    ribs = blurred(ribs, chance.spread(0.5, 2))
    ribs = ribs + 0.12 * chance.field(ribs.shape, 4 + wells[0].radius_px / 4) * chance(0.5)
    for opacity, thickness in ((chance.between(0.05, 0.6), -1), (0.6, 1), (0.4, 2), (0.5, 1)):
        box = cv2.boxPoints((middle, (sides[0] + margin_px, sides[1] + margin_px), turn_deg))
        marks = np.zeros(image.shape[1:], np.float32)
        cv2.drawContours(marks, [box.astype(np.int32)], 0, (opacity,), thickness)
        marks += (marks > 0) * ribs * (thickness < 0)
        paint(image, blurred(marks, 0.7), chance.between(0.2, 1))
        margin_px -= chance.between(0, 0.25) * wells[0].radius_px


def _placement(vessel: TrueVessel, shape: tuple[int, int]) -> FloatArray:
    """The affine map from a vessel's tile to the scene."""
    stretch = 1 if vessel.kind == "square" else np.sqrt(vessel.aspect)
    cos, sin = np.cos(vessel.turn_rad), np.sin(vessel.turn_rad)
    linear = np.array([[cos, -sin], [sin, cos]]) * (1 / stretch, stretch)
    centre = np.array([vessel.centre_px.real, vessel.centre_px.imag])
    return np.column_stack([linear, centre - linear @ (np.array(shape[::-1]) - 1) / 2])


def _warp(image: FloatArray, affine: Array, shape: tuple[int, int], border: int) -> FloatArray:
    return np.stack(
        [cv2.warpAffine(plane, affine, shape[::-1], borderMode=border) for plane in image]
    )


def _photograph(chance: Chance, image: FloatArray) -> ByteArray:
    shape = image.shape[1:]
    image *= 1 + chance.field(shape, len(image[0])) * chance.spread(0.003, 0.12)
    if chance(0.12):
        # A hand's or a phone's shadow.
        shadow = np.clip(chance.field(shape, len(image[0]) / 1.5) * chance.spread(2, 12), 0, 1)
        image *= 1 - shadow * chance.spread(0.05, 0.3)
    kind = chance.pick(colour=80, grey=16, fluorescence=4)
    if kind != "colour":
        glow = (1, 1, 1) if kind == "grey" else chance.rng.permutation([1, 0.1 * chance(0.5), 0])
        image = image.mean(axis=0) * np.array(glow, np.float32)[:, None, None]
    exposure = chance.spread(0.3, 1) if chance(0.15) else 1
    look = Look(
        blur_px=chance.spread(0.35, 0.9) if chance(0.8) else chance.between(0.9, 2),
        noise=chance.spread(0.2, 3),
        jpeg_quality=chance.count(60, 96) if chance(0.6) else None,
    )
    return capture(cv2.merge(list(image * np.float32(255 * exposure))), look, chance.rng)
