"""A trained model's four pictures, as PNG."""

import io

import numpy as np
from matplotlib import colormaps, rc_context
from matplotlib.figure import Figure

from swarm_assets.arrays import FloatArray
from swarm_assets.models.raman.explain import band_importance
from swarm_assets.models.raman.model import Model
from swarm_assets.raman.evaluation import Evaluation, HeldOut
from swarm_assets.raman.library import Library
from swarm_assets.spectra.score import area, confusion, roc

_STYLE = {
    "text.parse_math": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
}
_SHIFT = "Raman shift (cm⁻¹)"
_MAX_LISTED = 30


def draw_pictures(library: Library, evaluation: Evaluation) -> dict[str, bytes]:
    model, headline = evaluation.model, evaluation.held_out[0]
    with rc_context(_STYLE):  # type: ignore[arg-type]
        bands = band_importance(model, library.spectra, library.design.labels)
        figures = {
            "class_means": _class_means(model),
            "confusion_matrix": _confusion(model, headline),
            "roc_curves": _roc_curves(model, headline),
            "driving_wavenumbers": _driving(model, *bands),
        }
        return {name: _png(figure) for name, figure in figures.items()}


def _png(figure: Figure) -> bytes:
    content = io.BytesIO()
    figure.savefig(content, format="png", dpi=110)
    return content.getvalue()


def _names(model: Model) -> list[str]:
    return [name if len(name) <= 32 else f"{name[:31]}…" for name in model.classes]


def _colours(model: Model) -> FloatArray:
    count = len(model.classes)
    return (
        colormaps["tab10"](range(count))
        if count <= 10
        else colormaps["turbo"](np.linspace(0, 1, count))
    )


def _stacked(model: Model, title: str) -> Figure:
    """A row for each class, the first on top, about the heights 0, -1, -2 and so on."""
    count = len(model.classes)
    figure = Figure((8.5, min(1.6 + 0.5 * count, 16)), layout="constrained")
    axes = figure.add_subplot(
        title=title, xlabel=_SHIFT, xlim=model.preprocessing.wavenumbers[[0, -1]]
    )
    axes.set_yticks(-np.arange(count), _names(model))
    return figure


def _class_means(model: Model) -> Figure:
    assert model.class_means is not None
    figure = _stacked(model, "Mean preprocessed spectrum of each class")
    axis = model.preprocessing.wavenumbers
    means = model.class_means - np.median(model.class_means.min(axis=1))
    # The C–H stretch may overlap the next row, so that the fingerprint can be read.
    means = means / np.quantile(means, 0.96)
    for row, (mean, colour) in enumerate(zip(means, _colours(model), strict=True)):
        figure.axes[0].plot(axis, 0.9 * mean - row, color=colour, linewidth=1)
    return figure


def _driving(model: Model, centres: FloatArray, drops: FloatArray) -> Figure:
    figure = _stacked(model, "Wavenumbers that drive each class (score lost without them)")
    axes = figure.axes[0]
    for row, (drop, colour) in enumerate(zip(drops, _colours(model), strict=True)):
        height = 0.6 * np.maximum(drop, 0) / max(drop.max(), 1e-9)
        axes.fill_between(centres, -row, height - row, color=colour, linewidth=0.5)
        for _ in range(3):
            top = height.argmax()
            if height[top] > 0.1:
                axes.text(
                    centres[top],
                    height[top] - row,
                    f"{centres[top]:.0f}",
                    size=7,
                    ha="center",
                    va="bottom",
                )
            height[max(top - 5, 0) : top + 6] = 0
    axes.set_ylim(top=1)
    return figure


def _confusion(model: Model, held: HeldOut) -> Figure:
    count = len(model.classes)
    counts = confusion(held.labels, held.probabilities.argmax(axis=1), count)
    percent = 100 * counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    side = min(4.2 + 0.25 * count, 14)
    figure = Figure((side + 0.4, side), layout="constrained")
    title = f"% of held-out spectra, {held.validation.name} split"
    axes = figure.add_subplot(title=title, xlabel="Best match", ylabel="True class")
    axes.imshow(percent, cmap="Blues", vmin=0, vmax=100)
    axes.set_xticks(range(count), _names(model), rotation=45, ha="right", rotation_mode="anchor")
    axes.set_yticks(range(count), _names(model))
    for row, column in np.argwhere((percent > 0.5) & (count <= _MAX_LISTED)):
        share = percent[row, column]
        ink = "white" if share > 60 else "black"
        axes.text(column, row, f"{share:.0f}", ha="center", va="center", color=ink, size=8)
    return figure


def _roc_curves(model: Model, held: HeldOut) -> Figure:
    figure = Figure((7.5, 4.8), layout="constrained")
    axes = figure.add_subplot(
        title=f"Each class against the rest, {held.validation.name} split",
        xlabel="False positive rate",
        ylabel="True positive rate",
    )
    lines, names = [], []
    for label, (name, colour) in enumerate(zip(_names(model), _colours(model), strict=True)):
        if label in held.labels:
            curve = roc(held.probabilities[:, label], held.labels == label)
            lines += axes.plot(*curve, color=colour, linewidth=1.2)
            names.append(f"AUC {area(*curve):.3f}  {name}")
    axes.plot([0, 1], [0, 1], ":", color="grey", linewidth=0.8)
    if len(lines) <= _MAX_LISTED:
        size = 8 if len(lines) <= 15 else 6
        figure.legend(lines, names, loc="outside right center", frameon=False, fontsize=size)
    return figure
