"""What grows in one vessel, drawn onto its agar."""

from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from swarm_assets.arrays import BoolArray, ByteArray, FloatArray
from swarm_assets.plates.simulate import shapes, surfaces
from swarm_assets.plates.simulate.chance import Chance, blurred
from swarm_assets.plates.simulate.growth import grow
from swarm_assets.plates.simulate.variety import random_swarm

KINDS = {
    "empty": 8.0,
    "round": 17.0,
    "lobed": 8.0,
    "ragged": 6.0,
    "hairy": 4.0,
    "spots": 16.0,
    "streak": 4.0,
    "tendrils": 15.0,
    "halo": 14.0,
    "terraces": 15.0,
    "lawn": 1.0,
    "plating": 2.0,
}
_SURFACES = {
    "round": {"solid": 7.0, "fuzzy": 2.5, "drop": 0.5},
    "spots": {"solid": 5.0, "fuzzy": 3.0, "drop": 2.0},
}
_AGAR_RADIUS_CM = 4.1


@dataclass(frozen=True, eq=False)
class TrueColony:
    """`centre_px` is x + iy. `edges_px` is (terrace, polar angle) radii, in the vessel's plane."""

    centre_px: complex
    tip_count: int = 0
    edges_px: FloatArray = field(default_factory=lambda: np.zeros((0, 0)))


def cultivate(
    chance: Chance,
    image: FloatArray,
    agar: BoolArray,
    room_px: float,
    kind: str,
    count: int | None = None,
) -> tuple[ByteArray, list[TrueColony]]:
    """Paint colonies within `room_px` of a tile's middle. They are labelled from 1, in order."""
    labels = np.zeros(agar.shape, np.uint8)
    if kind == "empty" or not agar.any():
        return labels, []
    count = count or _count(chance, kind)
    centres, meeting_px = shapes.arrange(chance, count, room_px)
    centres = [centre + complex(agar.shape[1] - 1, len(agar) - 1) / 2 for centre in centres]
    size_px = _size_px(chance, kind, count, meeting_px, room_px)
    agar_rgb = np.median(image[:, ::4, ::4][:, agar[::4, ::4]], axis=1).astype(np.float32)
    look_seed, mixed = chance.seed(), count > 1 and chance(0.15)
    backlit = agar_rgb.mean() > chance.between(0.5, 0.7)
    lit_rgb = None if backlit else agar_rgb * 1.2 + chance.colour(0.15, 0.6)
    gap_px = chance.spread(1.5, 8) if kind in ("terraces", "halo") or chance(0.5) else 0
    surface = chance.fork().pick(**_SURFACES.get(kind, {"solid": 1}))
    tip_counts = [0] * count
    if kind == "tendrils":
        labels, tip_counts = shapes.tendrils(chance, agar, centres, size_px)

    colonies, before = [], image.copy()
    for index, centre in enumerate(centres):
        stayed = 1 < count < 7 and index > 0 and kind != "tendrils" and chance(0.15)
        radius_px = room_px * 0.06 if stayed else size_px * chance.between(0.7, 1.05)
        radius_px = max(radius_px * (chance.between(0.5, 1.3) if kind == "spots" else 1), 1.6)
        reach_px = (
            2 * room_px if kind in ("terraces", "streak") else 1.7 * max(radius_px, size_px) + 14
        )
        rows, columns = (
            slice(max(0, int(middle - reach_px)), max(1, int(middle + reach_px)))
            for middle in (centre.imag, centre.real)
        )
        here, local = (rows, columns), centre - complex(columns.start, rows.start)
        patch, shape = image[:, rows, columns], agar[here].shape
        if min(shape) < 4:
            colonies.append(TrueColony(centre))
            continue
        room = agar[here] & _territory(shape, local, [c - centre for c in centres], gap_px, chance)
        look = Chance([look_seed, index * mixed])
        edges_px = np.zeros((0, 0), np.float32)
        if kind == "terraces":
            density, mask, edges_px = _swarm(chance, look, shape, local, room_px, count, stayed)
            mask &= room
            surfaces.paint_film(patch, density * blurred(room.astype(np.float32), 0.8), lit_rgb)
        else:
            if kind == "tendrils":
                mask = labels[here] == index + 1
            elif kind == "streak":
                mask = shapes.streak(chance, shape, local, size_px) & room
            else:
                mask = shapes.blob(chance, shape, local, radius_px, kind) & room
            if mask.any() and kind in ("halo", "lawn"):
                density = surfaces.halo_density(look, mask, local, 0.06 * room_px)
                if kind == "lawn":
                    density += 0.1 * mask * (1 + 0.15 * chance.field(shape, chance.spread(2, 15)))
                surfaces.paint_film(patch, density, lit_rgb)
            elif mask.any():
                rgb = surfaces.cell_colour(look, agar_rgb)
                if surface == "drop" and count > 3:
                    surfaces.paint_drop(chance.fork(), patch, mask, rgb)
                elif surface == "fuzzy":
                    surfaces.paint_fuzzy(look, patch, mask, local, rgb)
                else:
                    surfaces.paint_solid(look, patch, mask, local, rgb)
        labels[here][mask] = index + 1
        colonies.append(TrueColony(centre, tip_counts[index], edges_px))
    np.copyto(image, before, where=cv2.dilate(agar.astype(np.uint8), np.ones((3, 3))) == 0)
    return labels, colonies


def _count(chance: Chance, kind: str) -> int:
    if kind == "plating":
        return int(chance.spread(45, 200))
    if kind == "spots":
        return int(chance.spread(1.2, 45))
    if kind in ("streak", "lawn", "hairy") or chance(
        {"terraces": 0.75, "halo": 0.4}.get(kind, 0.55)
    ):
        return 1
    return (
        chance.count(2, 4) if kind in ("halo", "terraces") or chance(0.6) else chance.count(5, 12)
    )


def _size_px(chance: Chance, kind: str, count: int, meeting_px: float, room_px: float) -> float:
    if kind in ("spots", "plating"):
        return min(room_px * chance.spread(0.009, 0.09), 0.8 * meeting_px)
    if kind == "lawn":
        return 2.6 * room_px
    if kind == "hairy":
        return room_px * chance.between(0.3, 1.1)
    if kind == "streak":
        return room_px * chance.between(0.5, 1.5)
    if kind == "tendrils":
        return (
            meeting_px * chance.between(0.3, 1.1) * (1 if count == 1 else chance.between(1.5, 2.4))
        )
    return meeting_px * (chance.between(0.08, 1.05) if count == 1 else chance.between(0.3, 1.5))


def _territory(
    shape: tuple[int, ...], centre: complex, others: list[complex], gap_px: float, chance: Chance
) -> BoolArray:
    """Where a colony is nearer than its neighbours, which lie at `others` from it."""
    room = np.ones(shape, bool)
    across = np.arange(shape[1], dtype=np.float32) - np.float32(centre.real)
    down = np.arange(shape[0], dtype=np.float32)[:, None] - np.float32(centre.imag)
    for other in others:
        if 0 < abs(other) < max(shape):
            along = (across * other.real + down * other.imag) / abs(other)
            room &= along < (abs(other) - gap_px * chance.between(0.7, 1.3)) / 2
    return room


def _swarm(
    chance: Chance,
    look: Chance,
    shape: tuple[int, ...],
    centre: complex,
    room_px: float,
    count: int,
    stayed: bool,
) -> tuple[FloatArray, BoolArray, FloatArray]:
    """The density, the extent and the terrace edges of a *Proteus* colony."""
    growth = random_swarm(look.rng)
    edges_cm = () if stayed else growth.edges_cm
    if count > 1 and edges_cm:
        edges_cm = edges_cm[: chance.count(1, len(edges_cm))]
    growth = replace(growth, edges_cm=edges_cm, flare_density=growth.flare_density * (count == 1))
    px_per_cm = room_px / _AGAR_RADIUS_CM
    x_cm, y_cm = np.meshgrid(
        (np.arange(shape[1], dtype=np.float32) - centre.real) / px_per_cm,
        (np.arange(shape[0], dtype=np.float32) - centre.imag) / px_per_cm,
    )
    colony = grow(growth, x_cm.astype(np.float32), y_cm.astype(np.float32), chance.seed())
    return colony.density * look.spread(0.6, 1.6), colony.mask, colony.edges_cm * px_per_cm
