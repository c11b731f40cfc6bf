import csv

import numpy as np
import pytest

from swarm_assets.models.raman import blend, novelty, recipes, resnet
from swarm_assets.models.raman.confidence import calibrate, softmax
from swarm_assets.models.raman.explain import band_importance
from swarm_assets.models.raman.model import Model, Origin, load_model
from swarm_assets.models.raman.names import RECIPES
from swarm_assets.models.raman.protocols import Options
from swarm_assets.models.raman.validation import plan_validations
from swarm_assets.spectra.preprocess import Prepared, choose_preprocessing
from swarm_assets.spectra.read import read_spectra
from swarm_assets.spectra.simulate import Variety, draw_culture
from swarm_assets.spectra.spectra import Spectra
from swarm_assets.spectra.split import Design, codes, left_out_masks

AXIS = np.linspace(700, 1700, 128)


def library(files, labels, groups):
    steps = choose_preprocessing(files)
    parts = [steps.apply(file)[0] for file in files]
    samples = np.repeat(range(len(files)), [len(part) for part in parts])
    return (
        steps,
        Prepared.join(parts),
        Design(codes(labels)[samples], samples, codes(groups)[samples]),
    )


def simulated(species=3, days=3, count=20, change=lambda kind, values: values, spread=0.5):
    pairs = [(kind, day) for kind in range(species) for day in range(days)]
    variety = Variety(species=spread, noise=0.02)
    files = [Spectra(AXIS, change(k, draw_culture(k, d, count, AXIS, variety))) for k, d in pairs]
    return library(files, *np.array(pairs).T)


@pytest.mark.parametrize("recipe", RECIPES)
def test_every_recipe_learns_and_survives_its_file(recipe, tmp_path, monkeypatch):
    monkeypatch.setattr(resnet, "FILTERS", 12)
    steps, spectra, design = simulated()
    new = design.groups == 2
    options = Options(epochs=10, seed=1) if recipe == "resnet" else Options(epochs=30, rate=0.01)
    weights = recipes.fit(recipe, recipes.Lesson(spectra[~new], design[~new], options=options))
    model = Model(recipe, ("a", "b", "c"), steps, weights)
    (tmp_path / "model").write_bytes(model.to_bytes())
    found = load_model(tmp_path / "model").probabilities(spectra[new])
    np.testing.assert_allclose(found, model.probabilities(spectra[new]), atol=1e-4)
    assert np.mean(found.argmax(axis=1) == design.labels[new]) > 0.85


def test_the_band_that_was_added_drives_its_class():
    band = np.float32(500 * np.exp(-(((AXIS - 1530) / 12) ** 2)))
    steps, spectra, design = simulated(change=lambda kind, v: v + band * (kind == 1), spread=0)
    model = Model(
        "blend", ("a", "b", "c"), steps, recipes.fit("blend", recipes.Lesson(spectra, design))
    )
    centres, drops = band_importance(model, spectra, design.labels)
    assert centres[drops[1].argmax()] == pytest.approx(1530, abs=16)


def test_a_distinct_species_is_unknown_while_95_percent_are_kept():
    _, spectra, design = simulated(species=5, days=4)
    masks = left_out_masks(design.labels, design.groups)
    assert novelty.share_caught(spectra, design, masks, 4) > 0.9
    distances, _ = novelty.held_out_distances(spectra, design, masks)
    samples = np.concatenate([design.samples[mask] for mask in masks])
    limits = novelty.choose_limits(distances, samples)
    assert 0.95 <= np.mean(novelty.strangeness(distances, samples, limits) <= 1) < 0.96


def test_ramannet_on_a_small_library_does_not_hang_on_its_seed():
    _, spectra, design = simulated(count=8, spread=0.1)
    lessons = (recipes.Lesson(spectra, design, Options(epochs=10, seed=seed)) for seed in (0, 1))
    first, second = (
        recipes.member_logits("ramannet", recipes.fit("ramannet", lesson), spectra).mean(axis=0)
        for lesson in lessons
    )
    assert np.corrcoef(first.ravel(), second.ravel())[0, 1] > 0.9


def test_the_mix_leaves_the_usual_family_only_on_evidence_from_several_cultures():
    cultures = np.repeat(range(8), 50)
    wrong = np.zeros((4, 400), bool)
    wrong[0, cultures == 0] = wrong[1:, (cultures == 1) & (np.arange(400) % 5 > 0)] = True
    assert blend.weigh(wrong, cultures).tolist() == [1, 0, 0, 0]
    wrong[2] = False
    wrong[[0, 1, 3], ::10] = True
    assert blend.weigh(wrong, cultures).tolist() == [0, 0, 1, 0]


def test_classes_that_no_line_divides_get_a_kernel():
    """One class has either of two bands, and the other both or neither."""
    one, other = (np.float32(900 * np.exp(-(((AXIS - at) / 12) ** 2))) for at in (900, 1530))

    def change(kind, values):
        has_one = np.arange(len(values))[:, None] % 2
        return values + one * has_one + other * (has_one ^ kind)

    _, spectra, design = simulated(species=2, days=4, change=change, spread=0)
    new = design.groups == 3
    weights = blend.fit(spectra[~new], design[~new])
    assert np.mean(blend.logits(weights, spectra[new]).argmax(axis=1) == design.labels[new]) > 0.95


def test_calibration_recovers_the_true_sharpness():
    rng = np.random.default_rng(0)
    logits = 2 * rng.normal(size=(5000, 4))
    labels = (softmax(logits).cumsum(axis=1) < rng.random((5000, 1))).sum(axis=1)
    assert calibrate(20 * logits, labels).sharpness == pytest.approx(1 / 20, rel=0.1)


@pytest.mark.parametrize(
    ("groups", "samples", "planned", "said"),
    [
        ([0, 1, 0, 1], [0, 1, 2, 3], [("grouped", "group"), ("random", "spectrum")], "groups left"),
        (None, [0, 1, 2, 3], [("random", "sample")], "only figure there is, since no groups"),
        ([0, 1, 2, 2], [0, 1, 2, 3], [("random", "sample")], "b has only one group"),
        (None, [0, 0, 1, 1], [("random", "spectrum")], "a, b have only one sample"),
    ],
)
def test_the_strictest_split_that_the_data_allow_comes_first(groups, samples, planned, said):
    design = Design(np.repeat([0, 1], 20), np.repeat(samples, 10), groups and np.repeat(groups, 10))
    validations = plan_validations(design, "ab", np.zeros(40, bool))
    assert [(each.name, each.unit) for each in validations] == planned
    assert said in validations[0].note


def test_another_laser_or_instrument_is_flagged_only_where_both_are_known():
    origin = Origin(lasers_nm=(532,), instruments=("WITec",))
    values = np.zeros((1, 128))
    assert origin.differences(Spectra(AXIS, values, laser_nm=532.1, instrument="witec")) == []
    assert origin.differences(Spectra(AXIS, values)) == []
    assert len(origin.differences(Spectra(AXIS, values, laser_nm=785, instrument="inVia"))) == 2


def test_real_polystyrene_is_unknown_to_a_model_of_real_species(shared_data):
    source = shared_data / "raman" / "six_species"
    with (source / "samples.csv").open(encoding="utf-8") as sheet:
        files, labels, groups = np.array(list(csv.reader(sheet))[1:]).T
    steps, spectra, design = library([read_spectra(source / f) for f in files], labels, groups)
    masks = left_out_masks(design.labels, design.groups)
    samples = np.concatenate([design.samples[mask] for mask in masks])
    limits = novelty.choose_limits(novelty.held_out_distances(spectra, design, masks)[0], samples)
    familiar = novelty.fit(spectra, design)
    plastics = sorted((shared_data / "raman" / "formats").glob("*/PST*"))
    assert len(plastics) == 4
    for path in plastics:
        distance = novelty.distances(familiar, steps.apply(read_spectra(path))[0])
        assert novelty.strangeness(distance, np.zeros(1, int), limits) > 2, path.name
