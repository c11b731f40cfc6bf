"""How a colony of a given outline looks: opaque, furry, wrinkled, or a film that barely shows."""

import cv2
import numpy as np

from swarm_assets.arrays import BoolArray, FloatArray
from swarm_assets.plates.simulate.chance import Chance, blurred, paint
from swarm_assets.plates.simulate.noise import noise_loop
from swarm_assets.plates.simulate.shapes import polar_about


def cell_colour(chance: Chance, agar_rgb: FloatArray) -> FloatArray:
    """Cells scatter light, and so are lighter than dark agar; against a light they are darker."""
    level = float(agar_rgb.mean())
    if level > chance.between(0.5, 0.95) or (level > 0.25 and chance(0.13)):
        shade = agar_rgb * chance.between(0.05, 0.75) ** np.array([0.8, 1, 1.35], np.float32)
        return shade if chance(0.7) else chance.colour(0.03, 0.7 * level)
    lit = agar_rgb + chance.spread(0.1, 0.8) * (0.4 + 0.6 * agar_rgb / (agar_rgb.max() + 1e-3))
    return lit if chance(0.45) else chance.colour(min(0.9, 1.25 * agar_rgb.max() + 0.12), 1.05)


def paint_solid(
    chance: Chance, image: FloatArray, mask: BoolArray, centre: complex, rgb: FloatArray
) -> None:
    """Bacterial and yeast colonies, biofilms and moulds."""
    radius, turn = polar_about(mask.shape, centre)
    depth_px = cv2.distanceTransform(mask.astype(np.uint8), cv2.DIST_L2, 3)
    size_px, deepest_px = float(radius[mask].max()) + 1, min(float(depth_px.max()), len(mask))
    inward = np.clip(depth_px / deepest_px if chance(0.55) else 1 - radius / size_px, 0, 1)
    soft = blurred(mask.astype(np.float32), min(chance.spread(0.4, 3), 0.2 * deepest_px))
    agar = image[:, mask].mean(axis=1)
    contrast = float(np.abs(rgb - agar).mean())

    if chance(0.2):
        # A shadow, or the colony's image in the floor of the dish.
        shift = chance.point(2 + min(12, 0.4 * size_px))
        moved = np.roll(soft, (round(shift.imag), round(shift.real)), (0, 1))
        paint(
            image,
            blurred(moved, chance.between(1, 4)) * chance.between(0.04, 0.16),
            rgb * chance(0.5),
        )
    if chance(0.22):
        # Pigment, or a bright colony's glow: it has no edge.
        halo = blurred(soft, 3 + min(size_px, 70) * chance.between(0.15, 0.5))
        paint(image, halo * chance.between(0.15, 0.55), chance.colour(0.2) if chance(0.6) else rgb)

    colour = np.repeat(rgb[:, None], 256, axis=1)
    steps = np.linspace(0, 1, 256, dtype=np.float32)
    for _ in range(chance.rng.poisson(1.0)):
        zone = np.clip((steps - chance.between(0.08, 0.92)) / chance.spread(0.01, 0.3), 0, 1)
        other = chance.colour() if chance(0.45) else rgb * chance.between(0.5, 1.5)
        colour += zone * chance.between(0.3, 1) * (other[:, None] - colour)
    colour *= 1 + noise_loop(chance.rng, 256, chance.spread(2, 14)) * chance.spread(0.005, 0.09)
    skirt = chance.spread(0.25, 1) if chance(0.4) else 1
    skirt = max(skirt, min(1, 0.05 / (contrast + 1e-3)))
    thickening = np.clip((steps - chance.between(-0.2, 0.5)) / chance.spread(0.03, 0.7), 0, 1)
    ragged = inward + chance.field(mask.shape, 3 + size_px / 8) * chance.spread(0.003, 0.06)
    index = (ragged.clip(0, 1) * 255).astype(np.intp)
    body = colour.take(index, axis=1)
    opacity = (skirt + (1 - skirt) * thickening).take(index)

    texture = chance.field(mask.shape, chance.spread(1.2, 14)) * chance.spread(0.01, 0.18)
    if chance(0.3):
        folds = np.abs(chance.field(mask.shape, max(3, size_px * chance.spread(0.04, 0.2))))
        region = np.clip((inward - chance.between(-0.2, 0.5)) * 6, 0, 1)
        texture += (
            (np.minimum(folds, 0.6) - 0.45) * region * chance.sign() * chance.between(0.3, 1.5)
        )
    if chance(0.4):
        rays = noise_loop(chance.rng, 1440, chance.spread(8, 200))
        bent = turn + chance.field(mask.shape, 4 + size_px / 5) * chance.spread(0.0005, 0.004)
        rays = rays.take((bent * 1440).astype(np.intp), mode="wrap") * chance.spread(0.04, 0.25)
        texture += rays * np.minimum(2 * radius / size_px, 1)
    if chance(0.35):
        texture += np.exp(-depth_px / chance.spread(1, 8)) * chance.about(0.2, 0.3)
    texture *= 0.05 if chance(0.15) else 1
    body += texture * (0.6 * (rgb - agar) + 0.15 * rgb)[:, None, None]
    if chance(0.35) or (size_px > 3 * deepest_px and chance(0.5)):
        plug_px = min(0.8 * deepest_px, size_px * chance.between(0.06, 0.3))
        plug = np.clip((plug_px - radius) / chance.spread(1, 8), 0, 1)
        paint(
            body, plug * chance.between(0.3, 1), chance.colour() if chance(0.4) else 2 * rgb - agar
        )
    paint(image, soft * opacity, body)
    if chance(0.35):
        height = blurred(np.minimum(depth_px, chance.spread(1.5, 10)) + texture * soft, 1)
        light = chance.point(0.25) * (0.3 + float(rgb.mean()))
        image += (
            light.real * np.gradient(height, axis=1) + light.imag * np.gradient(height, axis=0)
        ) / 2


def paint_fuzzy(
    chance: Chance, image: FloatArray, mask: BoolArray, centre: complex, rgb: FloatArray
) -> None:
    """A young mould: a dense middle, and a margin that thins out into the agar."""
    radius, _ = polar_about(mask.shape, centre)
    size_px = np.sqrt(np.count_nonzero(mask) / np.pi)
    margin = blurred(mask.astype(np.float32), min(size_px * chance.between(0.08, 0.3), 7))
    middle = np.exp(-((radius / (size_px * chance.between(0.3, 0.9))) ** 2))
    fur = 1 + chance.field(mask.shape, chance.spread(1.2, 4)) * chance.spread(0.01, 0.12)
    thinnest = chance.spread(0.2, 0.7)
    opacity = margin * fur * (thinnest + (1 - thinnest) * middle * chance.between(0.3, 1))
    if chance(0.4):
        opacity *= 1 - 0.6 * np.clip(0.15 * size_px - radius, 0, 1)
    paint(image, opacity, rgb)


def paint_drop(chance: Chance, image: FloatArray, mask: BoolArray, rgb: FloatArray) -> None:
    """A spot of a dilution series: faint, grainy, and densest where the drop dried last."""
    depth_px = cv2.distanceTransform(mask.astype(np.uint8), cv2.DIST_L2, 3)
    rim = 1 + np.exp(-depth_px / chance.spread(1, 3)) * chance.between(0, 1.5)
    grain = 1 + chance.field(mask.shape, chance.spread(1.2, 3)) * chance.spread(0.03, 0.3)
    contrast = float(np.abs(rgb - image[:, mask].mean(axis=1)).mean())
    opacity = min(0.4, chance.spread(0.015, 0.1) / (contrast + 1e-3))
    paint(image, blurred(mask * rim.astype(np.float32), 0.6) * grain * opacity, rgb)


def halo_density(chance: Chance, mask: BoolArray, centre: complex, spot_px: float) -> FloatArray:
    """Cells that swam through soft agar: a dense centre, a faint disc, and rings of chemotaxis."""
    radius, _ = polar_about(mask.shape, centre)
    size_px = float(radius[mask].max()) + 1
    steps = np.linspace(0, 1, 256, dtype=np.float32)
    faintest = chance.spread(0.02, 0.2)
    profile = 1 + chance.spread(0.1, 3) * np.exp(-((steps / chance.between(0.2, 0.7)) ** 2))
    for place in [1.0] * chance(0.6) + [
        chance.between(0.3, 0.9) for _ in range(chance.count(0, 2))
    ]:
        profile += chance.between(0.3, 1.5) * np.exp(
            -(((steps - place) / chance.spread(0.03, 0.15)) ** 2)
        )
    density = faintest * profile.take((np.minimum(radius / size_px, 1) * 255).astype(np.intp))
    edge = blurred(mask.astype(np.float32), spot_px * chance.spread(0.06, 0.35))
    stab = np.clip((spot_px * chance.between(0.3, 1) - radius) / chance.between(1, 4), 0, 1)
    return density * edge + stab * chance.spread(0.05, 0.6)


def paint_film(image: FloatArray, density: FloatArray, lit_rgb: FloatArray | None) -> None:
    """A thin layer of cells, which takes light from behind or, given `lit_rgb`, scatters it."""
    if lit_rgb is None:
        # Cells take more blue than red.
        image *= np.exp(density * np.array([-0.75, -1.0, -1.55], np.float32)[:, None, None])
    else:
        paint(image, 1 - np.exp(-2.5 * density), lit_rgb)
