"""A stored model's answers for spectra in memory."""

import numpy as np

from swarm_assets.arrays import Array
from swarm_assets.models.raman.model import Model
from swarm_assets.spectra.spectra import on_ascending_axis


def predict_spectra(model: Model, wavenumbers: Array, intensities: Array) -> dict[str, Array]:
    """Columns of `spectrum_predictions` for one sample's raw (spectrum, point) intensities.

    They are `predicted`, `best_match`, `confidence`, `strangeness`, `refused`, and `doubts`: why
    the sample's verdict is not ok, if it is not. A refused spectrum has "" and NaN in the others.
    """
    prepared, refused = model.preprocessing.apply(on_ascending_axis(wavenumbers, intensities))
    texts = ("predicted", "best_match", "doubts")
    columns = {name: np.full(len(refused), "", object) for name in texts}
    columns |= {name: np.full(len(refused), np.nan) for name in ("confidence", "strangeness")}
    if len(prepared):
        judged = model.probabilities(prepared), model.distances(prepared)
        answers = model.answer(*judged, np.zeros(len(prepared), int))
        for name, column in columns.items():
            column[refused == ""] = (answers.by_sample | answers.by_spectrum)[name]
    return columns | {"refused": refused}
