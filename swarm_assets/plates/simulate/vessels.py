"""Dishes, square plates, wells and lids, as seen from above."""

from dataclasses import dataclass

import numpy as np

from swarm_assets.arrays import BoolArray, FloatArray
from swarm_assets.plates.simulate.chance import Chance, blurred, paint
from swarm_assets.plates.simulate.noise import noise_loop
from swarm_assets.plates.simulate.shapes import polar_about


@dataclass(frozen=True)
class Form:
    """An outer wall: round, or a rectangle whose short side is `aspect` times its long one."""

    radius_px: float
    is_square: bool = False
    aspect: float = 1.0
    corner: float = 0.1

    def depth_px(self, shape: tuple[int, ...], shift: complex = 0) -> FloatArray:
        """How far inside the wall each pixel of a tile lies."""
        middle = complex(shape[1] - 1, shape[0] - 1) / 2 + shift
        across = np.abs(np.arange(shape[1], dtype=np.float32) - np.float32(middle.real))
        down = np.abs(np.arange(shape[0], dtype=np.float32) - np.float32(middle.imag))[:, None]
        if not self.is_square:
            return self.radius_px - np.sqrt(across**2 + down**2)
        corner_px = self.corner * self.radius_px
        across, down = (
            across - self.radius_px + corner_px,
            down - self.aspect * self.radius_px + corner_px,
        )
        outside = np.sqrt(np.maximum(across, 0) ** 2 + np.maximum(down, 0) ** 2)
        return corner_px - outside - np.minimum(np.maximum(across, down), 0)


def pour_agar(chance: Chance, behind: FloatArray, light: Chance) -> FloatArray:
    """Agar over the whole of a tile. `chance` is shared by a picture's vessels; `light` is not."""
    shape, table_rgb = behind.shape[1:], np.median(behind[:, ::16, ::16], axis=(1, 2))
    rgb = chance.colour(0.04, 0.95)
    if chance(0.55):
        # Clear agar shows the table's brightness, and a little haze of its own.
        hue = rgb / rgb.max()
        rgb = table_rgb * (0.5 + 0.5 * hue) * chance.between(0.75, 0.98)
        rgb += hue * chance.spread(0.03, 0.45) * (1 - table_rgb.mean())
    dye = chance.fork()
    is_dyed = dye(0.12)
    if is_dyed:
        # Selective media are deep green, red or purple, and show how thickly they were poured.
        rgb = dye.rng.permutation([1, dye.between(0.1, 0.9), dye.between(0.05, 0.4)])
        rgb = (rgb * dye.between(0.15, 0.8)).astype(np.float32)
    agar = np.broadcast_to(rgb[:, None, None], behind.shape).astype(np.float32)
    if chance(0.25):
        seen = blurred(behind[1], chance.spread(1, 10)) - np.float32(table_rgb[1])
        agar += seen * chance.spread(0.05, 0.35)
    shade = light.field(shape, len(behind[0]) / chance.between(0.7, 3)) * chance.spread(0.004, 0.09)
    shade += light.field(shape, chance.spread(1.2, 14)) * chance.spread(0.001, 0.025)
    radius = polar_about(shape, complex(shape[1], shape[0]) / 2)[0] / (max(shape) / 2)
    if light(0.15):
        shade += light.field(shape, len(behind[0]) / light.between(1.5, 4)) * light.spread(
            0.04, 0.2
        )
    if is_dyed:
        thickness = dye.field(shape, len(behind[0]) / dye.between(1, 2.5))
        shade += np.tanh(thickness * dye.spread(0.5, 2)) * dye.spread(0.05, 0.35)
    shade += np.minimum(radius, 1.2) ** chance.spread(1.5, 10) * chance.about(0, 0.1)
    return agar + shade * (0.08 + rgb[:, None, None]).astype(np.float32)


def build_wall(
    chance: Chance, tile: FloatArray, agar_image: FloatArray | None, form: Form, wall: float
) -> tuple[BoolArray, BoolArray]:
    """Paint a vessel onto `tile`, and give the masks of it and of its agar. A lid has no agar.

    `wall` is the share of the radius between the outer wall and the agar; 0 is a dish cut out of
    its picture, or seen through a holder.
    """
    shape, wall_px = tile.shape[1:], wall * form.radius_px
    parallax = chance.point(0.45 * wall_px) * chance(0.6)
    outer_px = form.depth_px(shape)
    inner_px = form.depth_px(shape, parallax) - wall_px
    vessel, agar = outer_px > 0, inner_px > 0
    inside, within = np.clip(outer_px + 0.5, 0, 1), np.clip(inner_px + 0.5, 0, 1)
    dark_table = tile[1, ::8, ::8].mean() < 0.5
    if agar_image is None:
        paint(tile, inside * chance.spread(0.01, 0.1), 0.7)
    else:
        paint(tile, np.maximum(within, inside * chance.between(0.1, 0.9)), agar_image)
    if not wall:
        return vessel, agar

    # From 0 at the outer wall to 1 at the agar: every line of the wall is a function of this.
    across = outer_px / np.maximum(outer_px - inner_px, 0.5)
    near = np.nonzero((outer_px > -3) & (inner_px < 0.16 * form.radius_px + 4))
    across = across[near]
    turn = (polar_about(shape, complex(shape[1], shape[0]) / 2)[1][near] * 720).astype(np.intp)
    band = tile[:, near[0], near[1]]

    def add(strength: FloatArray, level: float, steady: float) -> None:
        glint = steady + noise_loop(chance.rng, 720, chance.spread(1, 12)) * chance.spread(
            0.03, 0.35
        )
        band[:] += strength * np.clip(glint, 0.05, 1)[turn] * (np.float32(level) - band)

    def line(place: float, width_px: float) -> FloatArray:
        return np.exp(-np.minimum(((across - place) * wall_px / width_px) ** 2, 20))

    def level() -> float:
        return (
            chance.between(0.6, 1.05)
            if chance(0.8 if dark_table else 0.25)
            else chance.between(0, 0.45)
        )

    if chance(0.45):
        fading = np.clip((1 - across) * wall_px / chance.spread(1, 1 + wall_px / 2), 0, 1)
        add(inside[near] * fading, level(), chance.between(0.15, 0.85))
    thin_px = 0.5 + form.radius_px * chance.spread(0.001, 0.008)
    add(line(thin_px / wall_px, thin_px), 0.8 if dark_table else 0.2, chance.between(0.2, 0.8))
    for place in [1 - thin_px / wall_px] * chance(0.8) + [
        *chance.rng.uniform(0.15, 0.9, chance.count(0, 5))
    ]:
        add(line(place, chance.spread(0.6, 1 + wall_px / 6)), level(), chance.between(0.15, 0.8))
    if chance(0.3):
        # The ridge on which dishes stack shows through the agar.
        add(
            line(1 + chance.between(0.015, 0.07) / wall, thin_px),
            level(),
            chance.between(0.05, 0.3),
        )
    if chance(0.3):
        meniscus = np.exp(
            -np.maximum(inner_px[near], 0) / (form.radius_px * chance.spread(0.01, 0.05))
        )
        add(meniscus * within[near], level(), chance.between(0.1, 0.45))
    if chance(0.4):
        lugs = np.isin(
            turn // 3, (chance.count(0, 239) + np.arange(0, 240, 240 // chance.count(3, 8))) % 240
        )
        add(lugs * inside[near] * (1 - within[near]), level(), 0.5)
    tile[:, near[0], near[1]] = band
    return vessel, agar
