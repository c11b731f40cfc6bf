"""`format_1/` holds toy models of simulated spectra, and what they answered when they were saved.

If this fails, a change has altered what users' stored models say. Raise `FORMAT` and keep the old
behaviour for old files; do not save the fixtures again.
"""

import json
from pathlib import Path

import numpy as np
import pytest

from swarm_assets.errors import UserError
from swarm_assets.models.raman import novelty
from swarm_assets.models.raman.model import load_model
from swarm_assets.spectra.read import read_spectra

STORED = Path(__file__).with_name("format_1")


@pytest.mark.parametrize("recipe", ["blend", "ramannet", "lda"])
def test_a_stored_model_answers_as_it_did(recipe):
    answers = json.loads((STORED / "answers.json").read_bytes())
    model = load_model(STORED / f"{recipe}.safetensors")
    spectra, _ = model.preprocessing.apply(read_spectra(STORED / "spectra.csv"))
    np.testing.assert_allclose(model.logits(spectra), answers[recipe], rtol=0.002, atol=0.02)
    if model.familiar:
        found = novelty.strangeness(
            model.distances(spectra), np.zeros(3, int), novelty.Limits(5, 5)
        )
        np.testing.assert_allclose(found, answers["strangeness"], atol=0.02)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda content: content[:-100], "cut short"),
        (lambda content: content.replace(b'format\\": 1', b'format\\": 9'), "newer release"),
    ],
)
def test_a_file_that_cannot_be_trusted_is_refused(tmp_path, damage, cause):
    (tmp_path / "model").write_bytes(damage((STORED / "lda.safetensors").read_bytes()))
    with pytest.raises(UserError, match=cause):
        load_model(tmp_path / "model")
