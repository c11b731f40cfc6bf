import h5py
import numpy as np
import pytest
import torch
from torch.nn import functional

from swarm_assets.errors import UserError
from swarm_assets.models.raman import protocols, ramannet, resnet
from swarm_assets.models.raman.keras import import_checkpoints
from swarm_assets.spectra.spectra import Spectra, UnreadableSpectra


@pytest.mark.parametrize(("points", "classes", "count"), [(1000, 30, 30_046), (861, 15, 12_946)])
def test_it_has_the_papers_parameters(points, classes, count):
    weights = ramannet.initial_weights(points, classes, np.random.default_rng(0))
    assert ramannet.size(weights)[0] == count


def test_the_resnet_has_the_papers_size():
    weights = {name: t.numpy() for name, t in resnet.ResNet(1000, 30).state_dict().items()}
    parameters, macs = resnet.size(weights, 1000)
    assert round(parameters / 1e6, 3) == 1.341
    assert macs == pytest.approx(395e6, rel=0.02)


def test_a_step_equals_autograds_on_conv1d():
    rng = np.random.default_rng(0)
    weights = ramannet.initial_weights(50, 4, rng) | {"biases": np.float32([0.1, -0.2, 0.3])}
    spectra, labels = rng.normal(size=(10, 50)).astype("f"), rng.integers(4, size=10)
    twin = {name: torch.tensor(array, requires_grad=True) for name, array in weights.items()}

    def convolve(x, i):
        return functional.conv1d(x, twin[f"kernel{i}"][None, None], twin["biases"][[i]], 1, "same")

    x = convolve(torch.tensor(spectra)[:, None], 0)
    for layer in (1, 2):
        x = x + torch.relu(convolve(x, layer))
    logits = functional.linear(x[:, 0], twin["dense"], twin["dense_bias"])
    functional.cross_entropy(logits, torch.tensor(labels)).backward()

    np.testing.assert_allclose(ramannet.logits(weights, spectra), logits.detach(), atol=1e-4)
    ramannet.step(weights, spectra, labels, 0.5)
    for name, tensor in twin.items():
        np.testing.assert_allclose(weights[name], (tensor - 0.5 * tensor.grad).detach(), atol=1e-4)


def test_augmenting_mixes_only_within_a_class():
    labels = np.array([0, 1, 1, 0, 1, 0])
    spectra = np.repeat(np.float32([1, 100, 120, 2, 110, 3])[:, None], 40, axis=1)
    mixed = protocols.augment(spectra, labels, np.random.default_rng(0)).mean(axis=1)
    assert (mixed[labels == 0] < 3.1).all() and (mixed[labels == 1] > 99).all()
    assert not np.allclose(mixed, spectra[:, 0], rtol=0.02)


def keras_forward(path, rows):
    """Straight from the file's arrays, one spectrum at a time."""
    with h5py.File(path) as file:
        layers = [file["model_weights"][name] for name in file["model_weights"]]
        pairs = [(g["kernel:0"][()], g["bias:0"][()]) for layer in layers for g in layer.values()]
    for x in rows.astype(float):
        x = np.correlate(x, pairs[0][0].ravel(), "same") + pairs[0][1]
        for kernel, bias in pairs[1:3]:
            x = x + np.maximum(np.correlate(x, kernel.ravel(), "same") + bias, 0)
        odds = np.exp(x @ pairs[3][0] + pairs[3][1])
        yield odds / odds.sum()


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("axis_given", [True, False])
def test_imported_checkpoints_match_a_plain_forward_pass(shared_data, tmp_path, order, axis_given):
    axis = np.linspace(381.98, 1792.4, 1000)
    np.save(tmp_path / "wavenumbers.npy", axis[::order])
    noise = np.random.default_rng(0).random((3, 1000), "f")
    stored = (0.4 * noise + 0.3 * np.sin(np.arange(1000) / [[9], [17], [30]]) ** 2).astype("f")
    spectra = Spectra(axis, stored[:, ::order], bare_order=order)
    paths = sorted((shared_data / "raman" / "ramannet_checkpoints").glob("*.hdf5"))
    assert len(paths) == 6
    for path in paths:
        model = import_checkpoints([path], tmp_path / "wavenumbers.npy" if axis_given else None)
        found = model.probabilities(model.preprocessing.apply(spectra)[0])
        np.testing.assert_allclose(found, list(keras_forward(path, stored)), atol=1e-4)
    if not axis_given:
        with pytest.raises(UnreadableSpectra, match="--wavenumbers"):
            model.preprocessing.apply(Spectra(axis, stored))


def test_another_file_is_no_checkpoint(tmp_path):
    h5py.File(tmp_path / "other.h5", "w").close()
    with pytest.raises(UserError, match="no Keras checkpoint"):
        import_checkpoints([tmp_path / "other.h5"], None)
