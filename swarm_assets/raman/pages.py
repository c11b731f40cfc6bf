"""Three pages that need no other file, and the answers as CSV. Each is given by its file name."""

import base64
from collections.abc import Mapping
from typing import Any

import jinja2
import numpy as np
import polars as pl

from swarm_assets.arrays import Array, FloatArray
from swarm_assets.house_style import page_css
from swarm_assets.raman import reports, tables
from swarm_assets.raman.identification import Identification
from swarm_assets.sheets.cells import FORMULA_START
from swarm_assets.spectra.bacteria_id import NOT_CLINICAL

SAMPLES_LISTED = 2000
_PLOT_SIZE = (1000, 150)


def inspection_page(pictures: Mapping[str, bytes], **context: Any) -> dict[str, bytes]:
    return _render(reports.INSPECTION_PAGE, pictures=pictures, **context)


def training_page(pictures: Mapping[str, bytes], **context: Any) -> dict[str, bytes]:
    return _render(reports.TRAINING_PAGE, pictures=pictures, **context)


def verdict_files(dataset_id: str, found: Identification) -> dict[str, bytes]:
    rows, verdicts = found.results.rows(), found.results.verdicts
    doubtful_first = verdicts.sort(pl.col("status") == "ok", maintain_order=True)
    samples = doubtful_first.head(SAMPLES_LISTED).to_dicts()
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
    return {
        reports.VERDICTS_CSV: _csv(rows[tables.VERDICTS.name]),
        reports.SPECTRA_CSV: _csv(rows[tables.PREDICTIONS.name]),
    } | _render(
        reports.VERDICTS_PAGE,
        dataset=dataset_id,
        found=found,
        samples=samples,
        total=len(verdicts),
        ticks=[(round(tick), _x(axis, tick)) for tick in ticks],
        treatments="treatment_research_only" in verdicts,
    )


def _x(axis: FloatArray, wavenumbers: Array) -> Array:
    return np.round(_PLOT_SIZE[0] * (wavenumbers - axis[0]) / np.ptp(axis), 1)


def _polylines(axis: FloatArray, curves: FloatArray) -> list[str]:
    heights = np.round(_PLOT_SIZE[1] * (curves.max() - curves) / np.ptp(curves), 1)
    across = _x(axis, axis).tolist()
    return [" ".join(map("{:g},{:g}".format, across, row)) for row in heights.tolist()]


def _render(name: str, **context: Any) -> dict[str, bytes]:
    package = "swarm_assets.raman"
    environment = jinja2.Environment(loader=jinja2.PackageLoader(package), autoescape=True)
    environment.filters["percent"] = lambda share, places=1: (
        "" if share is None or np.isnan(share) else f"{share:.{places}%}"
    )
    environment.filters["base64"] = lambda content: base64.b64encode(content).decode()
    template = environment.get_template(f"raman_{name}.jinja")
    return {name: template.render(style=page_css(), not_clinical=NOT_CLINICAL, **context).encode()}


def _csv(rows: pl.DataFrame) -> bytes:
    """With the mark by which Excel knows UTF-8, and no text that it would run as a formula."""
    safe = pl.col(pl.String).str.replace(FORMULA_START, "'${0}")
    rounded = pl.col(pl.Float32, pl.Float64).round(4)
    return rows.with_columns(safe, rounded).write_csv().encode("utf-8-sig")
