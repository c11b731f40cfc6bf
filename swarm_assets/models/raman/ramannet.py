"""RamanNet (Zhou et al. 2022): one filter of 7, two residual filters of 3, and a dense layer.

A deep-learning framework spends a step of ten spectra on overhead, so the gradients are written
out. Zeros between the spectra of a batch let one call sum a filter's gradient over all of them.
"""

import cv2
import numpy as np

from swarm_assets.arrays import Array, FloatArray, IntArray
from swarm_assets.models.raman.weights import Weights

KERNEL_SIZES = (7, 3, 3)
_GAP = 3
_ROWS_AT_ONCE = 256


def initial_weights(points: int, classes: int, rng: np.random.Generator) -> Weights:
    """Kaiming normal, with biases of zero."""
    shapes = {f"kernel{i}": (size,) for i, size in enumerate(KERNEL_SIZES)}
    weights = {
        name: rng.normal(0, np.sqrt(2 / shape[-1]), shape).astype(np.float32)
        for name, shape in (shapes | {"dense": (classes, points)}).items()
    }
    return weights | {
        "biases": np.zeros(3, np.float32),
        "dense_bias": np.zeros(classes, np.float32),
    }


def steady_weights(points: int, classes: int, rng: np.random.Generator) -> Weights:
    """Filters that start by passing the spectrum on, and a dense layer of zeros.

    A small library gives too few steps to unlearn a random start, so its score would be the seed's.
    """
    weights = initial_weights(points, classes, rng)
    weights["dense"][:] = 0
    for layer in range(len(KERNEL_SIZES)):
        weights[f"kernel{layer}"] *= 0.1
    weights["kernel0"][KERNEL_SIZES[0] // 2] += 1
    return weights


def size(weights: Weights) -> tuple[int, int]:
    """Parameters, and multiply-accumulates a spectrum."""
    dense = weights["dense"]
    return sum(a.size for a in weights.values()), dense.size + sum(KERNEL_SIZES) * dense.shape[1]


def logits(weights: Weights, spectra: FloatArray) -> FloatArray:
    starts = range(0, len(spectra), _ROWS_AT_ONCE)
    features = (_layers(weights, spectra[i : i + _ROWS_AT_ONCE])[0][-1] for i in starts)
    scores = [batch[:, _GAP:-_GAP] @ weights["dense"].T for batch in features]
    return np.vstack(scores) + weights["dense_bias"]


def step(weights: Weights, spectra: FloatArray, labels: IntArray, rate: float) -> None:
    """One step of plain gradient descent on the batch's mean cross-entropy, in place."""
    layers, branches = _layers(weights, spectra)
    features = layers[-1][:, _GAP:-_GAP]
    errors = features @ weights["dense"].T
    errors += weights["dense_bias"]
    errors -= errors.max(axis=1, keepdims=True)
    np.exp(errors, out=errors)
    errors /= errors.sum(axis=1, keepdims=True)
    errors[np.arange(len(labels)), labels] -= 1
    # Scaled once here, every gradient below is already the change to make.
    errors *= rate / len(labels)

    gradient = np.zeros_like(layers[0])
    np.matmul(errors, weights["dense"], out=gradient[:, _GAP:-_GAP])
    weights["dense"] -= errors.T @ features
    weights["dense_bias"] -= errors.sum(axis=0)
    for layer in (2, 1, 0):
        kernel = weights[f"kernel{layer}"]
        local = gradient * (branches[layer - 1] > 0) if layer else gradient
        if layer:
            gradient += _filter(local, kernel[::-1])
            _clear_gaps(gradient)
        reach = len(kernel) // 2
        inner = local.ravel()[reach:-reach]
        kernel -= np.correlate(layers[layer].ravel(), inner)
        weights["biases"][layer] -= cv2.sumElems(local)[0]


def _layers(weights: Weights, spectra: FloatArray) -> tuple[list[FloatArray], list[FloatArray]]:
    """The input and each layer's output, and each residual branch before its ReLU."""
    padded = np.zeros((len(spectra), spectra.shape[1] + 2 * _GAP), np.float32)
    padded[:, _GAP:-_GAP] = spectra
    biases = weights["biases"].tolist()
    layers = [padded, _clear_gaps(_filter(padded, weights["kernel0"], biases[0]))]
    branches = []
    for layer in (1, 2):
        branches.append(_filter(layers[-1], weights[f"kernel{layer}"], biases[layer]))
        output: Array = cv2.threshold(branches[-1], 0, 0, cv2.THRESH_TOZERO)[1]
        output += layers[-1]
        layers.append(_clear_gaps(output))
    return layers, branches


def _filter(rows: FloatArray, kernel: FloatArray, bias: float = 0.0) -> Array:
    return cv2.filter2D(rows, -1, kernel[None], delta=bias, borderType=cv2.BORDER_CONSTANT)


def _clear_gaps(rows: FloatArray) -> FloatArray:
    rows[:, :_GAP] = rows[:, -_GAP:] = 0
    return rows
