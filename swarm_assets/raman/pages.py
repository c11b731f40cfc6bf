"""`reports/raman/<dataset>/`: two pages that need no other file, and the answers as CSV."""

import base64
import csv
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from swarm_assets.arrays import Array, FloatArray
from swarm_assets.house_style import page_css
from swarm_assets.raman import tables
from swarm_assets.raman.identification import Identification
from swarm_assets.raman.results import Columns
from swarm_assets.sheets.cells import as_text_cell
from swarm_assets.spectra.bacteria_id import NOT_CLINICAL
from swarm_assets.store.files import replacing, write_atomically

TRAINING_PAGE = "training.html"
VERDICTS_PAGE = "verdicts.html"
VERDICTS_CSV = "verdicts.csv"
SPECTRA_CSV = "spectra.csv"
SAMPLES_LISTED = 2000
_PLOT_SIZE = (1000, 150)


def write_training_page(directory: Path, pictures: Mapping[str, bytes], **context: Any) -> None:
    encoded = {name: base64.b64encode(content).decode() for name, content in pictures.items()}
    _render(directory / TRAINING_PAGE, pictures=encoded, **context)


def write_identification(directory: Path, dataset_id: str, found: Identification) -> None:
    rows = found.results.rows()
    _write_csv(directory / VERDICTS_CSV, rows[tables.VERDICTS.name])
    _write_csv(directory / SPECTRA_CSV, rows[tables.PREDICTIONS.name])
    verdicts = found.results.verdicts
    # Doubtful samples first.
    order = np.argsort(verdicts.get("status", np.empty(0)) == "ok", kind="stable")
    samples = [
        {name: column[i] for name, column in verdicts.items()} for i in order[:SAMPLES_LISTED]
    ]
    model = found.model
    axis = model.preprocessing.wavenumbers
    for sample in samples:
        if (mean := found.means.get(sample["sample_code"])) is not None:
            curves = [mean]
            if model.class_means is not None:
                curves.append(model.class_means[model.classes.index(sample["best_match"])])
            sample["curves"] = _polylines(axis, np.array(curves))
    step = 100 * max(round(np.ptp(axis) / 1000), 1)
    ticks = np.arange(np.ceil((axis[0] + step / 4) / step) * step, axis[-1] - step / 4, step)
    _render(
        directory / VERDICTS_PAGE,
        dataset=dataset_id,
        found=found,
        samples=samples,
        total=len(order),
        ticks=[(round(tick), _x(axis, tick)) for tick in ticks],
        treatments="treatment_research_only" in verdicts,
    )


def _x(axis: FloatArray, wavenumbers: Array) -> Array:
    return np.round(_PLOT_SIZE[0] * (wavenumbers - axis[0]) / np.ptp(axis), 1)


def _polylines(axis: FloatArray, curves: FloatArray) -> list[str]:
    heights = np.round(_PLOT_SIZE[1] * (curves.max() - curves) / np.ptp(curves), 1)
    across = _x(axis, axis).tolist()
    return [" ".join(map("{:g},{:g}".format, across, row)) for row in heights.tolist()]


def _render(path: Path, **context: Any) -> None:
    package = "swarm_assets.raman"
    environment = jinja2.Environment(loader=jinja2.PackageLoader(package), autoescape=True)
    environment.filters["percent"] = lambda share, places=1: (
        "" if share is None or np.isnan(share) else f"{share:.{places}%}"
    )
    style = page_css()
    template = environment.get_template(f"raman_{path.name}.jinja")
    write_atomically(path, template.render(style=style, not_clinical=NOT_CLINICAL, **context))


def _write_csv(path: Path, columns: Columns) -> None:
    def cells(values: Array) -> list[Any]:
        if values.dtype == object:
            safe = {text: as_text_cell(text) for text in set(values)}
            return [safe[text] for text in values]
        if values.dtype.kind == "f":
            return np.where(
                np.isnan(values), np.array(None), values.astype(float).round(4)
            ).tolist()
        return values.tolist()

    # With the mark by which Excel knows UTF-8.
    with replacing(path) as partial, partial.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(columns)
        writer.writerows(zip(*map(cells, columns.values()), strict=True))
