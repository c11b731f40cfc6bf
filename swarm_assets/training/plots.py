"""The plots and tables of the training studies."""

import csv
import io
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from matplotlib.figure import Figure

from swarm_assets.arrays import BoolArray, ByteArray

Rows = Sequence[dict[str, Any]]
SCORES = ("accuracy", "precision", "recall", "dice", "iou")
_TITLES = {"dice": "Dice", "iou": "IoU"}
_BLUE, _VERMILION = "#0072b2", "#d55e00"


def plot_comparison(rows: Rows) -> Figure:
    figure = Figure(figsize=(11, 1.4 + 0.3 * len(rows)), layout="constrained")
    panels = figure.subplots(1, len(SCORES), sharey=True)
    colours = [_BLUE if row["network"] == "ring_unet" else _VERMILION for row in rows]
    for axes, score in zip(panels, SCORES, strict=True):
        bars = axes.barh([r["variant"] for r in rows], [r[score] for r in rows], color=colours)
        axes.bar_label(bars, fmt="%.3f", padding=2, fontsize=8)
        axes.set(xlim=(0, 1.25), xticks=[0, 0.5, 1], title=_TITLES.get(score, score.title()))
        axes.spines[["top", "right"]].set_visible(False)
    panels[0].invert_yaxis()
    figure.supxlabel("Test plates, in polar pixels: colony (orange) and ring boundaries (blue)")
    return figure


def plot_learning_curve(rows: Rows) -> Figure:
    figure = Figure(figsize=(5.5, 3.8), layout="constrained")
    axes = figure.subplots()
    for augment, label, colour in ((False, "without", _BLUE), (True, "with", _VERMILION)):
        chosen = [row for row in rows if row["augmentation"] == augment]
        sizes = [row["training_plates"] for row in chosen]
        losses = [row["validation_loss"] for row in chosen]
        axes.plot(sizes, losses, "o-", color=colour, label=f"{label} augmentation")
    axes.set(xlabel="Training plates", ylabel="Best validation loss (1 − Dice)", xticks=sizes)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    return figure


def draw_predictions(examples: Sequence[tuple[ByteArray, BoolArray, BoolArray]]) -> bytes:
    """A JPEG of (image, label, prediction): each image above what was missed, added and right."""
    # Indexed by label + 2 × prediction: neither, missed (blue), added (vermilion), both.
    colours_bgr = np.array([(255, 255, 255), (178, 114, 0), (0, 94, 213), (0, 0, 0)], np.uint8)
    columns = [
        np.vstack([np.dstack([image] * 3), colours_bgr[truth + 2 * found]])
        for image, truth, found in examples
    ]
    return cv2.imencode(".jpg", np.hstack(columns))[1].tobytes()


def study_files(name: str, rows: Rows, figure: Figure) -> dict[str, bytes]:
    """The table as CSV, and the plot as PNG and SVG, by file name."""
    table = io.StringIO()
    writer = csv.DictWriter(table, list(rows[0]))
    writer.writeheader()
    writer.writerows(rows)
    files = {f"{name}.csv": table.getvalue().encode()}
    for kind in ("png", "svg"):
        stream = io.BytesIO()
        figure.savefig(stream, format=kind, dpi=110)
        files[f"{name}.{kind}"] = stream.getvalue()
    return files
