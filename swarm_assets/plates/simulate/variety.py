"""Random plates that span what labs see, for training."""

from dataclasses import replace

import numpy as np

from swarm_assets.plates.simulate.growth import Growth
from swarm_assets.plates.simulate.look import Look

_AGARS_RGB = [(240, 228, 204), (228, 216, 208), (200, 170, 120), (190, 70, 60), (170, 190, 170)]


def random_plate(rng: np.random.Generator) -> tuple[Growth, Look]:
    kinds = [_beaded_swarm, _smooth_swarm, _solid_colony, _branched_colony, _no_swarm]
    kind = kinds[rng.choice(len(kinds), p=[0.42, 0.23, 0.15, 0.09, 0.11])]
    growth = kind(rng)
    offset_cm = rng.normal(0, rng.choice([0.15, 0.5], p=[0.8, 0.2]), 2).clip(-1.4, 1.4)
    growth = replace(growth, offset_cm=tuple(offset_cm), lopsided_deg=rng.uniform(0, 360))
    on_black = rng.random() < (0.13 if kind in (_beaded_swarm, _smooth_swarm) else 0.6)
    look = _look(rng, on_black)
    if kind is _no_swarm:
        look = replace(look, damp_patch=rng.uniform(0, 0.05) * (rng.random() < 0.6))
        if rng.random() < 0.3:
            look = replace(look, dpi=rng.uniform(30, 80), uneven_light=rng.uniform(0, 0.12))
        if not growth.spot_radius_cm and rng.random() < 0.25:
            look = replace(look, ordinary_colonies=int(_log_uniform(rng, 10, 300)))
    return growth, look


def random_swarm(rng: np.random.Generator) -> Growth:
    """A *Proteus* colony with beaded or smooth terraces."""
    growth = _beaded_swarm(rng) if rng.random() < 0.55 else _smooth_swarm(rng)
    return replace(growth, lopsided_deg=rng.uniform(0, 360))


def _log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _edges_cm(rng: np.random.Generator, spot_cm: float) -> tuple[float, ...]:
    """Up to 15 terraces. About two colonies in five reach the rim."""
    reach_cm = rng.uniform(3.7, 5.5) if rng.random() < 0.4 else rng.uniform(0.6, 3.8)
    width_cm = rng.uniform(0.47, 1.3) ** 2
    widths_cm = width_cm * rng.uniform(0.85, 1.15, 15) * rng.uniform(0.97, 1.12) ** np.arange(15)
    widths_cm[0] = max(0.18, widths_cm[0] * rng.uniform(0.3, 1))
    edges_cm = spot_cm + np.cumsum(widths_cm)
    whole = edges_cm[edges_cm < reach_cm - 0.15][:14]
    front_cm = min(reach_cm, edges_cm[len(whole)]) if len(whole) else reach_cm
    return (*whole.tolist(), float(front_cm))


def _beaded_swarm(rng: np.random.Generator) -> Growth:
    spot_cm = rng.uniform(0.16, 0.34)
    edges_cm = _edges_cm(rng, spot_cm)
    gain = _log_uniform(rng, 0.6, 1.8)
    finished = rng.random() < (0.8 if edges_cm[-1] > 4 else 0.35)
    flared = rng.random() < 0.2 and 1.2 < edges_cm[-1] < 3.8
    return Growth(
        edges_cm=edges_cm,
        spot_radius_cm=spot_cm,
        lopsidedness=rng.uniform(0, 0.65) if flared or rng.random() < 0.4 else rng.uniform(0, 0.1),
        waviness=rng.uniform(0.02, 0.13),
        waves=rng.uniform(3, 12),
        fringe_cm=rng.uniform(0.015, 0.08),
        fringe_grain_cm=rng.uniform(0.08, 0.25),
        softness_cm=rng.uniform(0.004, 0.018),
        film_density=gain * rng.uniform(0.025, 0.07),
        inner_density=gain * rng.uniform(0.03, 0.16),
        terrace_density=gain * rng.uniform(0.04, 0.15),
        terrace_fade=rng.uniform(0, 0.35) * min(1, 4 / len(edges_cm)),
        spot_density=gain * rng.uniform(0.04, 0.15),
        front_patchy=len(edges_cm) > 2 and not finished and rng.random() < 0.35,
        notched=rng.random() < 0.5,
        front_strength=1.0 if finished else _log_uniform(rng, 0.2, 1),
        front_taper=0.0 if finished else rng.uniform(0, 0.7),
        stipple=_log_uniform(rng, 0.003, 0.04) * (rng.random() < 0.3),
        texture=gain * _log_uniform(rng, 0.002, 0.018),
        flare_density=flared * gain * rng.uniform(0.035, 0.08),
    )


def _smooth_swarm(rng: np.random.Generator) -> Growth:
    spot_cm = rng.uniform(0.16, 0.4)
    edges_cm = _edges_cm(rng, spot_cm)
    return Growth(
        edges_cm=edges_cm,
        spot_radius_cm=spot_cm,
        lopsidedness=rng.uniform(0, 0.15),
        waviness=rng.uniform(0, 0.07),
        waves=rng.uniform(2, 9),
        fringe_cm=rng.uniform(0, 0.02),
        softness_cm=_log_uniform(rng, 0.01, 0.06),
        film_density=_log_uniform(rng, 0.03, 0.14),
        inner_density=rng.uniform(0.01, 0.14),
        terrace_density=_log_uniform(rng, 0.025, 0.1),
        terrace_fade=rng.uniform(0, 0.3) * min(1, 4 / len(edges_cm)),
        spot_density=_log_uniform(rng, 0.025, 0.18),
        front_strength=1.0 if edges_cm[-1] > 4 else _log_uniform(rng, 0.3, 1),
        front_taper=0.0 if edges_cm[-1] > 4 else rng.uniform(0, 0.7),
        texture=_log_uniform(rng, 0.0004, 0.004),
        stipple=_log_uniform(rng, 0.005, 0.1) * (rng.random() < 0.4),
        banding=rng.uniform(0, 0.005),
    )


def _solid_colony(rng: np.random.Generator) -> Growth:
    """Round, lobed or furry, with at most a core and a skirt."""
    front_cm = rng.uniform(0.7, 3.6)
    core_cm = front_cm * rng.uniform(0.5, 0.85)
    lobed = rng.random() < 0.5
    return Growth(
        edges_cm=(core_cm, front_cm) if rng.random() < 0.3 and core_cm > 0.9 else (front_cm,),
        spot_radius_cm=rng.uniform(0.15, min(0.7, 0.4 * front_cm)),
        lopsidedness=rng.uniform(0, 0.2),
        waviness=rng.uniform(0.05, 0.2) if lobed else rng.uniform(0, 0.03),
        waves=rng.uniform(4, 20),
        fringe_cm=rng.uniform(0, 0.1) * lobed,
        fringe_grain_cm=rng.uniform(0.2, 0.7),
        softness_cm=_log_uniform(rng, 0.005, 0.05),
        film_density=_log_uniform(rng, 0.04, 0.35),
        inner_density=rng.uniform(0, 0.5),
        terrace_density=rng.uniform(0.04, 0.2) if lobed else rng.uniform(0.02, 0.08),
        spot_density=rng.uniform(-0.1, 0.3),
        front_strength=_log_uniform(rng, 0.3, 1),
        front_taper=rng.uniform(0, 0.7),
        texture=_log_uniform(rng, 0.002, 0.14),
        banding=rng.uniform(0, 0.03),
    )


def _branched_colony(rng: np.random.Generator) -> Growth:
    spot_cm = rng.uniform(0.2, 0.55)
    return Growth(
        edges_cm=(spot_cm + _log_uniform(rng, 0.02, 1.2),),
        spot_radius_cm=spot_cm,
        waviness=rng.uniform(0, 0.1),
        softness_cm=rng.uniform(0.005, 0.025),
        film_density=_log_uniform(rng, 0.05, 0.4),
        inner_density=rng.uniform(0.02, 0.3),
        terrace_density=rng.uniform(0, 0.1),
        spot_density=rng.uniform(-0.05, 0.2),
        texture=_log_uniform(rng, 0.002, 0.03),
        fingers=int(_log_uniform(rng, 4, 24)),
        finger_length_cm=_log_uniform(rng, 0.3, 3.2),
        finger_width_cm=_log_uniform(rng, 0.08, 0.35),
    )


def _no_swarm(rng: np.random.Generator) -> Growth:
    return Growth(
        edges_cm=(),
        spot_radius_cm=rng.uniform(0.15, 0.5) * (rng.random() < 0.5),
        inner_density=_log_uniform(rng, 0.01, 0.1),
        spot_density=_log_uniform(rng, 0.02, 0.2),
    )


def _look(rng: np.random.Generator, on_black: bool) -> Look:
    def sometimes(chance: float, most: int) -> int:
        return int(rng.integers(1, most + 1)) * (rng.random() < chance)

    agar = _AGARS_RGB[rng.choice(len(_AGARS_RGB), p=[0.45, 0.3, 0.1, 0.08, 0.07])]
    tint = rng.uniform(0.93, 1.04, 3)
    if on_black:
        agar_rgb = rng.uniform(15, 165) * tint
        colony_rgb = tuple(np.minimum(agar_rgb + rng.uniform(70, 260), 275))
    else:
        agar_rgb, colony_rgb = np.array(agar) * tint, None
    # The view is about 190 dpi, so finer scans add little but drawing time.
    dpi = rng.uniform(200, 600) if rng.random() < 0.02 else rng.uniform(85, 185)
    return Look(
        dpi=dpi,
        agar_rgb=tuple(agar_rgb),
        background=rng.uniform(0, 40) if on_black else rng.uniform(235, 255),
        colony_rgb=colony_rgb,
        lidded=rng.random() < 0.4,
        uneven_light=_log_uniform(rng, 0.002, 0.07 if on_black else 0.025),
        rim_shade=rng.uniform(-0.6, 0.15) * rng.random() if on_black else rng.uniform(-0.01, 0.05),
        damp_patch=rng.uniform(-0.015, 0.02) * (rng.random() < 0.2),
        mottle=_log_uniform(rng, 0.002, 0.025) * on_black * (rng.random() < 0.6),
        writing=sometimes(0.25, 3),
        bubbles=sometimes(0.2, 6),
        scratches=sometimes(0.3, 5),
        dust=sometimes(0.8, 40),
        blur_px=rng.uniform(0.4, 0.9) * max(1, dpi / 200),
        noise=_log_uniform(rng, 0.2, 3 if on_black else 1.8),
        jpeg_quality=int(rng.uniform(55, 96)) if rng.random() < 0.7 else None,
    )
