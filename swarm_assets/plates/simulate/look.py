"""How a dish looks to the scanner or camera: colours, walls, blemishes and noise."""

from dataclasses import dataclass

import cv2
import numpy as np

from swarm_assets.arrays import ByteArray, FloatArray
from swarm_assets.plates.simulate.noise import noise_field, noise_loop

AGAR_SHARE_OF_DISH = 0.9
_MARKER_LETTERS = list("ABCDEFGHKMPRSTWacdefgmpu0123456789-/ ")


@dataclass(frozen=True)
class Look:
    """A flatbed scan by default. A `colony_rgb` makes the colony scatter light, as on black."""

    dpi: float = 160.0
    dish_mm: float = 90.0
    agar_rgb: tuple[float, float, float] = (240, 228, 204)
    background: float = 252.0
    colony_rgb: tuple[float, float, float] | None = None
    lidded: bool = False
    uneven_light: float = 0.0
    rim_shade: float = 0.0
    damp_patch: float = 0.0
    mottle: float = 0.0
    writing: int = 0
    bubbles: int = 0
    scratches: int = 0
    dust: int = 0
    ordinary_colonies: int = 0
    blur_px: float = 0.6
    noise: float = 0.8
    jpeg_quality: int | None = None

    @property
    def px_per_cm(self) -> float:
        return self.dpi / 2.54

    @property
    def outer_radius_px(self) -> float:
        return self.dish_mm / 20 * self.px_per_cm


def paint_dish(
    look: Look, density: FloatArray, radius: FloatArray, rng: np.random.Generator
) -> FloatArray:
    """RGB of one dish on its background. `radius` is 1 at the outer wall."""
    agar = np.array(look.agar_rgb, np.float32)
    shape, radius_px = radius.shape, look.outer_radius_px
    density = density + _ordinary_colonies(look, shape, rng)
    if look.colony_rgb is None:
        # Cells take more blue than red.
        image = agar * np.exp(-density[..., None] * np.array([0.75, 1.0, 1.55], np.float32))
    else:
        opacity = 1 - np.exp(-4 * density[..., None])
        image = agar + (np.array(look.colony_rgb, np.float32) - agar) * opacity

    light = 1 + look.uneven_light * noise_field(rng, shape, radius_px * rng.uniform(0.8, 2.5))
    falloff = rng.uniform(8, 30) if look.colony_rgb is None else rng.uniform(2, 16)
    light -= look.rim_shade * np.minimum(radius / AGAR_SHARE_OF_DISH, 1) ** falloff
    if look.mottle:
        light += look.mottle * noise_field(rng, shape, radius_px * rng.uniform(0.008, 0.06))
    if look.damp_patch:
        ragged = radius + 0.07 * noise_field(rng, shape, radius_px)
        inside = (rng.uniform(0.45, 0.8) - ragged) / rng.uniform(0.03, 0.2)
        light -= look.damp_patch * (0.5 + 0.5 * np.tanh(inside))
    image *= (light * _blemishes(look, shape, rng))[..., None]

    def band(inner: float, outer: float) -> FloatArray:
        depth_px = np.minimum(radius - inner, outer - radius) * radius_px
        return np.clip(depth_px + 0.5, 0, 1)[..., None]

    wall = 0.3 * look.background + 0.45 * agar if look.background > 128 else agar * 0.5 + 70
    line = np.float32(70 if look.background > 128 else 215)
    glint = 1 + 0.08 * noise_field(rng, shape, radius_px / 2)[..., None]
    image += band(AGAR_SHARE_OF_DISH + 0.03, 1) * (wall * glint - image)
    lines = [AGAR_SHARE_OF_DISH, 0.92, 0.992] + [0.955, 0.975] * look.lidded
    for inner in lines:
        image += band(inner, inner + 0.008) * (line - image) * 0.8
    return image + band(1, 9) * (np.float32(look.background) - image)


def capture(image: FloatArray, look: Look, rng: np.random.Generator) -> ByteArray:
    """Blur, noise and compression."""
    image = np.asarray(cv2.GaussianBlur(image, (0, 0), look.blur_px), np.float32)
    image += look.noise * rng.standard_normal((*image.shape[:2], 1), dtype=np.float32)
    pixels = np.clip(image + 0.5, 0, 255).astype(np.uint8)
    if look.jpeg_quality is None:
        return pixels
    _, stored = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, look.jpeg_quality])
    return np.asarray(cv2.imdecode(stored, cv2.IMREAD_COLOR), np.uint8)


def _somewhere(
    look: Look, shape: tuple[int, ...], rng: np.random.Generator, nearest: float = 0.0
) -> tuple[int, int]:
    radius_px = look.outer_radius_px * 0.86 * np.sqrt(rng.uniform(nearest**2, 1))
    point = radius_px * np.exp(1j * rng.uniform(0, 2 * np.pi))
    return round(shape[1] / 2 + point.real), round(shape[0] / 2 + point.imag)


def _ordinary_colonies(look: Look, shape: tuple[int, ...], rng: np.random.Generator) -> FloatArray:
    density = np.zeros(shape, np.float32)
    size_px = rng.uniform(0.04, 0.15) * look.px_per_cm
    for _ in range(look.ordinary_colonies):
        radius_px = round(size_px * rng.uniform(0.7, 1.3))
        cv2.circle(density, _somewhere(look, shape, rng), radius_px, (0.3,), -1)
    return density


def _blemishes(look: Look, shape: tuple[int, ...], rng: np.random.Generator) -> FloatArray:
    """A factor on the light, for writing, bubbles, scratches and dust."""
    factor = np.ones(shape, np.float32)
    millimetre = look.px_per_cm / 10

    def tone() -> tuple[float]:
        brighter = rng.random() < (0.2 if look.colony_rgb is None else 0.8)
        return (float(np.exp(rng.uniform(0.03, 0.45) * (1 if brighter else -1))),)

    for _ in range(look.writing):
        ink = np.zeros(shape, np.uint8)
        text = "".join(rng.choice(_MARKER_LETTERS, rng.integers(1, 10)))
        start = (round(shape[1] * rng.uniform(0.28, 0.45)), round(shape[0] * rng.uniform(0.2, 0.3)))
        size, stroke = millimetre * rng.uniform(0.12, 0.25), millimetre * rng.uniform(0.3, 0.9)
        cv2.putText(ink, text, start, int(rng.choice([0, 2, 6])), size, (255,), round(stroke) + 1)
        turn = cv2.getRotationMatrix2D((shape[1] / 2, shape[0] / 2), rng.uniform(0, 360), 1)
        turned = cv2.warpAffine(ink, turn, (shape[1], shape[0]))
        factor *= 1 + turned * np.float32((tone()[0] - 1) / 255)
    for _ in range(look.bubbles):
        radius_px = round(millimetre * rng.uniform(0.4, 2))
        cv2.circle(factor, _somewhere(look, shape, rng, 0.2), radius_px, tone(), 1)
    for _ in range(look.scratches):
        steps = millimetre * (rng.normal(0, 0.5, 2) + 0.2 * noise_loop(rng, 40, 3).reshape(2, 20).T)
        points = _somewhere(look, shape, rng) + np.cumsum(steps, axis=0)
        cv2.polylines(factor, [points.astype(np.int32)], False, (tone()[0] ** 0.4,), 1)
    for _ in range(look.dust):
        radius_px = int(millimetre * rng.exponential(0.12))
        cv2.circle(factor, _somewhere(look, shape, rng), radius_px, tone(), -1)
    return factor
