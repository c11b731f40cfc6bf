"""A colony's shape and optical density."""

from dataclasses import dataclass

import cv2
import numpy as np

from swarm_assets.arrays import BoolArray, FloatArray, IntArray
from swarm_assets.plates.plate import POLAR_ANGLES
from swarm_assets.plates.simulate.noise import noise_field, noise_loop

FINE_ANGLES = 2 * POLAR_ANGLES
_WALL_CM = 4.3
TURN_RAD = np.linspace(0, 2 * np.pi, FINE_ANGLES, endpoint=False, dtype=np.float32)


@dataclass(frozen=True)
class Growth:
    """What grew. The defaults are circles, whose areas and widths are known by formula.

    `edges_cm` are the terraces' outer radii. The last is the front, and may lie past the rim.
    A single edge is a colony without rings; no edge and a spot of radius 0 is an empty plate.
    Densities are optical: 0.1 takes about a tenth of the light.
    """

    edges_cm: tuple[float, ...] = (0.7, 1.5, 2.3, 3.0)
    spot_radius_cm: float = 0.23
    offset_cm: tuple[float, float] = (0.0, 0.0)
    lopsidedness: float = 0.0
    lopsided_deg: float = 0.0
    waviness: float = 0.0
    waves: float = 5.0
    fringe_cm: float = 0.0
    fringe_grain_cm: float = 0.12
    notched: bool = False
    softness_cm: float = 0.0
    film_density: float = 0.04
    inner_density: float = 0.09
    terrace_density: float = 0.09
    terrace_fade: float = 0.15
    spot_density: float = 0.1
    front_strength: float = 1.0
    front_taper: float = 0.0
    front_patchy: bool = False
    texture: float = 0.008
    stipple: float = 0.0
    banding: float = 0.0
    flare_density: float = 0.0
    fingers: int = 0
    finger_length_cm: float = 2.0
    finger_width_cm: float = 0.2


@dataclass(frozen=True)
class Colony:
    """Density and extent per pixel, and each terrace edge as (edge, polar angle) radii."""

    density: FloatArray
    mask: BoolArray
    edges_cm: FloatArray


def grow(growth: Growth, x_cm: FloatArray, y_cm: FloatArray, seed: int) -> Colony:
    """Draw a colony on a square grid of positions about its inoculum."""
    rng = np.random.default_rng([seed, 0])
    pixel_cm = float(x_cm[0, 1] - x_cm[0, 0])
    radius_cm, turn_rad = np.asarray(cv2.cartToPolar(x_cm, y_cm), np.float32)
    column = np.rint(turn_rad * (FINE_ANGLES / (2 * np.pi))).astype(np.intp) % FINE_ANGLES
    edges_cm = _edges_cm(growth, seed)
    density = np.zeros_like(radius_cm)
    mask = radius_cm < growth.spot_radius_cm

    if len(edges_cm):
        density = _terraces(growth, edges_cm, radius_cm, column, pixel_cm, rng)
        mask |= radius_cm < edges_cm[-1][column]
    if growth.flare_density:
        flare = _flare(growth, edges_cm[-1], x_cm, y_cm, rng)
        mottle = 1 + 0.2 * noise_field(rng, mask.shape, 0.9 / pixel_cm)
        mottle += rng.uniform(0, 0.15) * noise_field(rng, mask.shape, 0.05 / pixel_cm)
        thinning = cv2.GaussianBlur(flare.astype(np.float32), (0, 0), 0.15 / pixel_cm)
        density = np.maximum(density, flare * thinning * mottle * growth.flare_density)
        mask |= flare
    if growth.fingers:
        fingers = _fingers(growth, (x_cm[0, 0], y_cm[0, 0]), pixel_cm, mask.shape, rng)
        mottle = 1 + 0.2 * noise_field(rng, mask.shape, 0.6 / pixel_cm)
        body = growth.film_density + growth.inner_density
        # A tendril is a ridge of liquid, thinnest at its sides.
        depth_px = cv2.distanceTransform(fingers.astype(np.uint8), cv2.DIST_L2, 3)
        shoulder_px = growth.finger_width_cm * rng.uniform(0.1, 0.8) / pixel_cm
        ridge = np.minimum(depth_px / shoulder_px, 1) ** rng.uniform(1, 1.6)
        density = np.maximum(density, ridge * mottle * body)
        mask |= fingers
    if growth.softness_cm:
        density = cv2.GaussianBlur(density, (0, 0), growth.softness_cm / pixel_cm)
    if growth.spot_radius_cm:
        inside = np.clip((growth.spot_radius_cm - radius_cm) / pixel_cm + 0.5, 0, 1)
        dried_rim = np.minimum(radius_cm / growth.spot_radius_cm, 1) ** 3 * rng.uniform(0, 0.9)
        density = np.maximum(density, inside * growth.inner_density)
        density += inside * growth.spot_density * (0.7 + dried_rim)
    terraces_cm = edges_cm[:0] if growth.fingers else edges_cm
    return Colony(density.astype(np.float32), mask, terraces_cm[:, ::2])


def _edges_cm(growth: Growth, seed: int) -> FloatArray:
    """Each terrace builds on the last and has its own seed, so a series grows one colony."""
    toward = np.cos(TURN_RAD - np.float32(np.radians(growth.lopsided_deg)))
    edges = np.zeros((len(growth.edges_cm), FINE_ANGLES), np.float32)
    smooth_cm = np.full(FINE_ANGLES, growth.spot_radius_cm, np.float32)
    inner_cm, last_cm = growth.spot_radius_cm, smooth_cm.copy()
    for index, outer_cm in enumerate(growth.edges_cm):
        rng = np.random.default_rng([seed, index + 1])
        lean = growth.lopsidedness * min(1.0, 0.25 + 0.3 * index)
        wobble = growth.waviness * noise_loop(rng, FINE_ANGLES, growth.waves * (1 + 0.3 * index))
        advance = np.maximum(1 + lean * toward + wobble, 0.2)
        if growth.front_patchy and index == len(edges) - 1:
            advance *= np.clip(0.7 + toward + 0.4 * noise_loop(rng, FINE_ANGLES, 4), 0, 1)
        smooth_cm += (outer_cm - inner_cm) * advance
        fringe = noise_loop(rng, FINE_ANGLES, 2 * np.pi * outer_cm / growth.fringe_grain_cm / 1.5)
        # Real fringes are lobes with notches between them.
        fringe = 1.6 * np.abs(fringe) - 1.6 * np.abs(fringe).mean() if growth.notched else fringe
        fringe_cm = min(growth.fringe_cm, 0.12 * (outer_cm - inner_cm), 0.04 * outer_cm)
        edges[index] = last_cm = np.maximum(smooth_cm + fringe_cm * fringe, last_cm + 0.01)
        inner_cm = outer_cm
    return edges


def _terraces(
    growth: Growth,
    edges_cm: FloatArray,
    radius_cm: FloatArray,
    column: IntArray,
    pixel_cm: float,
    rng: np.random.Generator,
) -> FloatArray:
    """Each terrace thickens outwards to a beaded edge, and the next starts thin."""
    count = len(edges_cm)
    ring = np.zeros(radius_cm.shape, np.intp)
    for edge_cm in edges_cm:
        ring += radius_cm >= edge_cm[column]
    grown = ring < count
    ring = np.minimum(ring, count - 1)
    starts_cm = np.vstack([np.zeros_like(edges_cm[:1]), edges_cm[:-1]])
    start_cm, end_cm = starts_cm[ring, column], edges_cm[ring, column]
    # A terrace that met the wall thickened towards it, however far it would have gone.
    span_cm = np.minimum(end_cm, np.maximum(_WALL_CM, start_cm + 0.6)) - start_cm
    phase = np.clip((radius_cm - start_cm) / span_cm, 0, 1)

    strength = (1 - growth.terrace_fade) ** np.arange(count, dtype=np.float32)
    strength = strength[:, None] * np.stack(
        [1 + 0.12 * noise_loop(rng, FINE_ANGLES, 4) for _ in range(count)]
    )
    strength *= rng.uniform(0.75, 1.25, (count, 1))
    # A front is faintest on the side that grew slowest.
    side = np.cos(TURN_RAD - np.float32(np.radians(growth.lopsided_deg)))
    front = np.clip(growth.front_strength ** (1 - 0.7 * side), 0.12, 1)
    strength[-1] *= front
    film = np.ones_like(strength)
    film[-1] = np.sqrt(front)

    beads = noise_field(rng, radius_cm.shape, rng.uniform(0.05, 0.1) / pixel_cm)
    streaks = cv2.remap(
        rng.standard_normal((48, 721), dtype=np.float32),
        (column / 2 + beads * rng.uniform(0, 1)).astype(np.float32),
        radius_cm * np.float32(rng.uniform(2, 6)),
        cv2.INTER_LINEAR,
        borderMode=cv2.BORDER_WRAP,
    )
    lip = np.exp(np.minimum(radius_cm - end_cm, 0) / np.float32(rng.uniform(0.05, 0.15)))
    beading = min(1.0, growth.fringe_cm / 0.04)
    profile = 0.7 * phase ** np.float32(rng.uniform(1, 2.5))
    profile += lip * np.maximum(0.3 + beading * (0.15 + 0.5 * np.tanh(1.5 * beads)), 0)
    reach_cm = max(growth.edges_cm[-1], 1.5) * rng.uniform(0.3, 0.8)
    in_front = ring == count - 1
    older = np.exp(-radius_cm / np.float32(reach_cm)) * np.where(in_front, rng.uniform(0.6, 1), 1)
    density = (growth.film_density + growth.inner_density * older) * film[ring, column]
    density += growth.terrace_density * strength[ring, column] * profile
    if growth.banding:
        bands = noise_loop(rng, 1024, rng.uniform(8, 20))
        density += growth.banding * bands[((ring + phase) * (1023 / count)).astype(np.intp)]
    density *= 1 - in_front * growth.front_taper * phase**2
    grain = streaks + rng.uniform(0.2, 1) * noise_field(rng, radius_cm.shape, 0.035 / pixel_cm)
    density += growth.texture * grain * (0.4 + phase) * np.sqrt(film[ring, column])
    if growth.stipple:
        dots = noise_field(rng, radius_cm.shape, rng.uniform(0.03, 0.06) / pixel_cm)
        dots -= cv2.GaussianBlur(dots, (0, 0), 0.05 / pixel_cm)
        where = np.exp(-4 * np.abs(phase - rng.random(count)[ring])) * rng.random(count)[ring]
        density += growth.stipple * dots * where
    return (np.maximum(density, 0) * grown).astype(np.float32)


def _flare(
    growth: Growth,
    front_cm: FloatArray,
    x_cm: FloatArray,
    y_cm: FloatArray,
    rng: np.random.Generator,
) -> BoolArray:
    """A smooth sheet that breaks out of the slow side of the front."""
    degrees = (growth.lopsided_deg + 180 + rng.normal(0, 25)) % 360
    size_cm = rng.uniform(0.6, 2.3)
    distance_cm = front_cm[int(degrees / 360 * FINE_ANGLES)] + size_cm * rng.uniform(0.2, 0.8)
    across, down = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    radius_cm, turn_rad = cv2.cartToPolar(
        x_cm - float(distance_cm * across), y_cm - float(distance_cm * down)
    )
    outline_cm = size_cm * (1 + 0.05 * noise_loop(rng, 360, 4))
    return radius_cm < outline_cm[np.degrees(turn_rad).astype(np.intp) % 360]


def _fingers(
    growth: Growth,
    corner_cm: tuple[float, float],
    pixel_cm: float,
    shape: tuple[int, ...],
    rng: np.random.Generator,
) -> BoolArray:
    """Tendrils that wander outwards and sometimes fork."""
    canvas = np.zeros(shape, np.uint8)
    start_cm = 0.6 * max(growth.spot_radius_cm, *growth.edges_cm[-1:], 0.1)
    spacing = 2 * np.pi / growth.fingers
    headings = rng.uniform(0, 7) + spacing * (
        np.arange(growth.fingers) + rng.uniform(-0.35, 0.35, growth.fingers)
    )
    tips = [
        (start_cm * np.exp(1j * heading), heading, growth.finger_length_cm * rng.uniform(0.4, 1))
        for heading in headings
    ]
    wander, forking = rng.uniform(0.01, 0.12), rng.choice([0, 0.01, 0.03])
    step_cm = 0.04
    while tips:
        point, heading, length_cm = tips.pop()
        width_cm = growth.finger_width_cm * rng.uniform(0.7, 1.2)
        for left_cm in np.arange(length_cm + 0.4 * start_cm, 0, -step_cm):
            heading += rng.normal(0, wander) + 0.05 * np.sin(np.angle(point) - heading)
            point += step_cm * np.exp(1j * heading)
            centre = (point - complex(*corner_cm)) / pixel_cm * 16
            swell = 1 + 0.4 * np.exp(-left_cm / 0.4)
            radius = round(8 * width_cm * swell / pixel_cm)
            cv2.circle(canvas, (round(centre.real), round(centre.imag)), radius, (1,), -1, shift=4)
            if rng.random() < forking:
                tips.append((point, heading + rng.choice([-0.8, 0.8]), 0.5 * left_cm))
    return canvas > 0
