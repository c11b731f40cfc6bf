"""A trained model's four pictures, and a library's two, as PNG."""

from collections.abc import Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from swarm_assets.arrays import Array, FloatArray
from swarm_assets.house_style.figures import COLOURS, INK, PAGE_WIDTH_IN, house_style, render
from swarm_assets.models.raman.discriminant import chief_axes
from swarm_assets.models.raman.explain import band_importance
from swarm_assets.models.raman.model import Model
from swarm_assets.raman.evaluation import Evaluation, HeldOut
from swarm_assets.raman.library import Library
from swarm_assets.sheets.cells import natural_order
from swarm_assets.spectra.score import area, confusion, roc

_SHIFT = "Raman shift (cm⁻¹)"
_MAX_LISTED = 30
_MAX_ROWS = 12
_SPECTRA_DRAWN = 20
_POINTS_DRAWN = 5000
_DPI = 140


def draw_pictures(library: Library, evaluation: Evaluation) -> dict[str, bytes]:
    model, headline = evaluation.model, evaluation.held_out[0]
    with house_style():
        bands = band_importance(model, library.spectra, library.design.labels)
        figures = {
            "class_means": _class_means(model),
            "confusion_matrix": _confusion(model, headline),
            "roc_curves": _roc_curves(model, headline),
            "driving_wavenumbers": _driving(model, *bands),
        }
        return {name: render(figure, "png", dpi=_DPI) for name, figure in figures.items()}


def draw_library(library: Library) -> dict[str, bytes]:
    with house_style():
        figures = {"spectra_by_class": _by_class(library), "principal_components": _pca(library)}
        return {name: render(figure, "png", dpi=_DPI) for name, figure in figures.items()}


def _short(names: Sequence[str]) -> list[str]:
    return [(name or "not stated") if len(name) <= 32 else f"{name[:31]}…" for name in names]


def _colours(count: int) -> Array:
    if count <= len(COLOURS):
        return to_rgba_array(COLOURS[:count])
    return colormaps["turbo"](np.linspace(0, 1, count))


def _some(rows: Array, most: int) -> Array:
    return rows[:: -(-len(rows) // most)]


def _by_class(library: Library) -> Figure:
    classes, spectra = library.classes[:_MAX_ROWS], library.spectra
    figure = Figure((PAGE_WIDTH_IN, 0.6 + 1.1 * len(classes)))
    grid = figure.subplots(len(classes), 2, sharex=True, squeeze=False)
    colours = _colours(len(library.classes))
    for label, (name, row) in enumerate(zip(_short(classes), grid, strict=True)):
        rows = np.flatnonzero(library.design.labels == label)
        stages = {"raw": spectra.cleaned, "preprocessed": spectra.finished}
        for axes, (kind, values) in zip(row, stages.items(), strict=True):
            drawn = values[_some(rows, _SPECTRA_DRAWN)].T
            axes.plot(spectra.wavenumbers, drawn, color=colours[label], linewidth=0.3, alpha=0.6)
            axes.plot(spectra.wavenumbers, values[rows].mean(axis=0), color=INK, linewidth=0.6)
            axes.set_title(f"{name}: {kind}", loc="left")
    figure.supxlabel(_SHIFT)
    if len(classes) < len(library.classes):
        figure.suptitle(f"The first {len(classes)} of {len(library.classes)} classes")
    return figure


def _pca(library: Library) -> Figure:
    rows = _some(np.arange(len(library.spectra)), _POINTS_DRAWN)
    # In no order, so that the last class does not hide the others.
    rows = np.random.default_rng(0).permutation(rows)
    centred = library.spectra.finished[rows] - library.spectra.finished[rows].mean(axis=0)
    places = np.pad(centred @ chief_axes(centred, 2), ((0, 0), (0, 1)))
    places = places[:, np.argsort(-places.var(axis=0))[:2]]
    shares = places.var(axis=0) / (centred.var(axis=0).sum() + 1e-30)
    figure = Figure((PAGE_WIDTH_IN, 4.2))
    for axes, kind in zip(figure.subplots(1, 2), ("label", "group"), strict=True):
        _scatter(axes, places, library.usable[kind].to_numpy()[rows])
        axes.set_title("By class" if kind == "label" else "By group", loc="left")
        axes.set(xlabel=f"PC 1 ({shares[0]:.0%})", ylabel=f"PC 2 ({shares[1]:.0%})")
    return figure


def _scatter(axes: Axes, places: FloatArray, names: Array) -> None:
    kinds = sorted(set(names), key=natural_order)
    colours = _colours(len(kinds))
    size = float(np.clip(4000 / len(names), 3, 14))
    axes.scatter(
        places[:, 0],
        places[:, 1],
        s=size,
        c=colours[[*map(kinds.index, names)]],
        alpha=0.8,
        linewidths=0,
    )
    if len(kinds) <= _MAX_ROWS:
        marks = [Line2D([], [], color=c, marker="o", markersize=4, linestyle="") for c in colours]
        axes.legend(marks, _short(kinds), loc="upper left", bbox_to_anchor=(-0.05, -0.14), ncols=2)


def _stacked(model: Model, title: str) -> Figure:
    """A row for each class, the first on top, about the heights 0, -1, -2 and so on."""
    count = len(model.classes)
    figure = Figure((PAGE_WIDTH_IN, min(1.2 + 0.42 * count, 14)))
    axes = figure.add_subplot(
        title=title, xlabel=_SHIFT, xlim=model.preprocessing.wavenumbers[[0, -1]]
    )
    axes.set_yticks(-np.arange(count), _short(model.classes))
    return figure


def _class_means(model: Model) -> Figure:
    assert model.class_means is not None
    figure = _stacked(model, "Mean preprocessed spectrum of each class")
    axis = model.preprocessing.wavenumbers
    means = model.class_means - np.median(model.class_means.min(axis=1))
    # The C–H stretch may overlap the next row, so that the fingerprint can be read.
    means = means / np.quantile(means, 0.96)
    for row, (mean, colour) in enumerate(zip(means, _colours(len(model.classes)), strict=True)):
        figure.axes[0].plot(axis, 0.9 * mean - row, color=colour, linewidth=1)
    return figure


def _driving(model: Model, centres: FloatArray, drops: FloatArray) -> Figure:
    figure = _stacked(model, "Wavenumbers that drive each class (score lost without them)")
    axes = figure.axes[0]
    for row, (drop, colour) in enumerate(zip(drops, _colours(len(model.classes)), strict=True)):
        height = 0.6 * np.maximum(drop, 0) / max(drop.max(), 1e-9)
        axes.fill_between(centres, -row, height - row, color=colour, linewidth=0.5)
        for _ in range(3):
            top = height.argmax()
            if height[top] > 0.1:
                axes.text(
                    centres[top],
                    height[top] - row,
                    f"{centres[top]:.0f}",
                    size=6,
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
    side = min(3.2 + 0.2 * count, 12)
    figure = Figure((side + 0.4, side))
    title = f"% of held-out spectra, {held.validation.name} split"
    axes = figure.add_subplot(title=title, xlabel="Best match", ylabel="True class")
    axes.imshow(percent, cmap="Blues", vmin=0, vmax=100)
    axes.set_xticks(
        range(count), _short(model.classes), rotation=45, ha="right", rotation_mode="anchor"
    )
    axes.set_yticks(range(count), _short(model.classes))
    for row, column in np.argwhere((percent > 0.5) & (count <= _MAX_LISTED)):
        share = percent[row, column]
        ink = "white" if share > 60 else "black"
        axes.text(column, row, f"{share:.0f}", ha="center", va="center", color=ink)
    return figure


def _roc_curves(model: Model, held: HeldOut) -> Figure:
    figure = Figure((6, 3.6))
    axes = figure.add_subplot(
        title=f"Each class against the rest, {held.validation.name} split",
        xlabel="False positive rate",
        ylabel="True positive rate",
    )
    lines, names = [], []
    for label, (name, colour) in enumerate(
        zip(_short(model.classes), _colours(len(model.classes)), strict=True)
    ):
        if label in held.labels:
            curve = roc(held.probabilities[:, label], held.labels == label)
            lines += axes.plot(*curve, color=colour, linewidth=1.2)
            names.append(f"AUC {area(*curve):.3f}  {name}")
    axes.plot([0, 1], [0, 1], ":", color="grey", linewidth=0.8)
    if len(lines) <= _MAX_LISTED:
        size = 7 if len(lines) <= 15 else 5
        figure.legend(lines, names, loc="outside right center", frameon=False, fontsize=size)
    return figure
