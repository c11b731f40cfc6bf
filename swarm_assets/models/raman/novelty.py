"""Whether a spectrum is unlike every class that a model was trained on."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from swarm_assets.arrays import Array, BoolArray, FloatArray, IntArray
from swarm_assets.models.raman import discriminant
from swarm_assets.models.raman.views import band_views
from swarm_assets.models.raman.weights import Weights, nest, part
from swarm_assets.spectra.preprocess import Prepared
from swarm_assets.spectra.split import Design, codes

KEPT_SHARE = 0.95
# A tenth of the known spectra that may be lost go to the test for another material.
_MATERIAL_QUANTILE = 0.995
# A spectrum's own distance weighs as much as this many of its companions'.
_OWN_WEIGHT = 4
_VIEWS = ("corrected", "sharp")

# A spectrum's distance as another species and as another material, and its nearest class.
DISTANCE = np.dtype([("species", np.float32), ("material", np.float32), ("nearest", np.int32)])


class Limits(NamedTuple):
    species: float
    material: float


def fit(spectra: Prepared, design: Design) -> Weights:
    cultures = design.cultures()
    views = band_views(spectra).items()
    return nest(
        **{name: discriminant.fit_drifting(v, design.labels, cultures) for name, v in views}
    )


def distances(weights: Weights, spectra: Prepared) -> Array:
    views = band_views(spectra).items()
    found = [discriminant.distances(part(weights, name), view) for name, view in views]
    result = np.empty(len(spectra), DISTANCE)
    result["species"], result["material"] = np.mean([pair for pair, _ in found], axis=0).T
    result["nearest"] = np.mean([logits for _, logits in found], axis=0).argmax(axis=1)
    return result


def stranger_distances(weights: Weights, spectra: Prepared, labels: IntArray) -> Array:
    """The distances that each spectrum would have, if its own class were not among the known."""
    result = np.empty(len(spectra), DISTANCE)
    for label in np.unique(labels):
        others = {name: discriminant.without_class(part(weights, name), label) for name in _VIEWS}
        found = distances(nest(**others), spectra[labels == label])
        found["nearest"] += found["nearest"] >= label
        result[labels == label] = found
    return result


def held_out_distances(
    spectra: Prepared, design: Design, masks: Sequence[BoolArray]
) -> tuple[Array, Array | None]:
    """For the spectra of each mask in turn, from the classes as the others show them.

    The second are `stranger_distances`, for which it takes three classes.
    """
    known, strange = [], []
    for mask in masks:
        weights = fit(spectra[~mask], design[~mask])
        known.append(distances(weights, spectra[mask]))
        if design.labels.max() > 1:
            strange.append(stranger_distances(weights, spectra[mask], design.labels[mask]))
    return np.concatenate(known), np.concatenate(strange) if strange else None


def choose_limits(held_out: Array, samples: IntArray) -> Limits:
    """The limits that keep `KEPT_SHARE` of held-out spectra of known classes."""
    materials = held_out["material"]
    # Never so tight that ordinary spectra trip it: 1 is what the model itself expects.
    least = 3 * max(np.median(materials), 1)
    material = max(np.quantile(materials, _MATERIAL_QUANTILE, method="higher"), least)
    species = _pooled(held_out, samples)
    limit = np.quantile(
        np.where(materials > material, np.inf, species), KEPT_SHARE, method="higher"
    )
    return Limits(float(min(limit, species.max())), float(material))


def strangeness(distance: Array, samples: IntArray, limits: Limits) -> FloatArray:
    """Above 1, a spectrum is unknown."""
    return np.maximum(
        _pooled(distance, samples) / limits.species, distance["material"] / limits.material
    )


def medians_by(numbered: IntArray, values: Array) -> Array:
    """The lower median of the values of each code from 0."""
    sizes = np.bincount(numbered)
    return values[np.lexsort((values, numbered))][np.cumsum(sizes) - sizes + (sizes - 1) // 2]


def _pooled(distance: Array, samples: IntArray) -> FloatArray:
    """The species distance, drawn towards that of the sample's spectra of the same nearest class.

    One spectrum a little off its class is common; a whole sample that is off is not.
    """
    companies = codes(samples, distance["nearest"])
    sizes = np.bincount(companies)
    # A spectrum that fits badly in every direction is off in these too, and that says less.
    logs = np.log1p(distance["species"]) - 0.5 * np.log(distance["material"] + 1e-3, dtype=float)
    medians = medians_by(companies, logs)[companies]
    others = sizes[companies] - 1
    return np.exp((_OWN_WEIGHT * logs + others * medians) / (_OWN_WEIGHT + others))


def share_caught(
    spectra: Prepared, design: Design, masks: Sequence[BoolArray], label: int
) -> float:
    """How much of a class is called unknown if it is left out of training, limits included."""
    known = design.labels != label
    found = []
    for mask in masks:
        learnt = design[known & ~mask]
        learnt = Design(codes(learnt.labels), learnt.samples, learnt.groups)
        found.append(distances(fit(spectra[known & ~mask], learnt), spectra[mask]))
    distance = np.concatenate(found)
    rows = np.concatenate([np.flatnonzero(mask) for mask in masks])
    samples, known = design.samples[rows], known[rows]
    if known.all():
        return np.nan
    limits = choose_limits(distance[known], samples[known])
    return float(np.mean(strangeness(distance[~known], samples[~known], limits) > 1))
