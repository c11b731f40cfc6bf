import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn

from swarm_assets.errors import UserError
from swarm_assets.models.training import Plan, fit, mean_loss


def line_batches(rng):
    for _ in range(20):
        x = rng.normal(size=(16, 1)).astype(np.float32)
        yield x, 3 * x - 1


def squared_error(model, x, y):
    return (model(x) - y).square().mean()


def fresh(rate=0.05):
    torch.manual_seed(0)
    model = nn.Sequential(nn.Linear(1, 8), nn.Dropout(0.05), nn.Linear(8, 1))
    return model, torch.optim.Adam(model.parameters(), rate)


def validate(model):
    return mean_loss(model, line_batches(np.random.default_rng(9)), squared_error)


@pytest.mark.parametrize("bf16", [False, True])
def test_it_learns_a_line(bf16):
    model, optimiser = fresh()
    plan = Plan(epochs=6, bf16=bf16, schedule=lambda step: 1 - step / 120, max_gradient_norm=5)
    fit(model, line_batches, squared_error, optimiser, plan)
    assert model(torch.tensor([[1.0]])).item() == pytest.approx(2, abs=0.15)


@pytest.mark.parametrize(("has_it", "kind"), [(True, torch.bfloat16), (False, torch.float32)])
def test_half_precision_is_used_only_by_a_processor_that_has_it(has_it, kind, monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": has_it})
    (model, optimiser), kinds = fresh(), set()
    model.register_forward_hook(lambda _, __, output: kinds.add(output.dtype))
    fit(model, line_batches, squared_error, optimiser, Plan(1, bf16=True, device="cpu"))
    assert kinds == {kind}


def test_it_stops_when_patience_runs_out_and_keeps_the_best_epoch():
    model, optimiser = fresh()
    scores, seen = iter([3, 1, 2, 2, 2, 0]), []

    def scripted(model):
        seen.append(model[0].weight.cpu().clone())
        return next(scores)

    plan = Plan(epochs=9, patience=3)
    history = fit(model, line_batches, squared_error, optimiser, plan, validate=scripted)
    assert (history.validation_loss, history.best_epoch) == ([3, 1, 2, 2, 2], 1)
    assert torch.equal(model[0].weight, seen[1])


def test_an_interrupted_run_ends_as_an_unbroken_one(tmp_path):
    def train(**options):
        model, optimiser = fresh()
        plan = Plan(epochs=5, schedule=lambda step: 0.98**step)
        history = fit(
            model, line_batches, squared_error, optimiser, plan, validate=validate, **options
        )
        return model[0].weight.tolist(), history

    def interrupt(epoch, _):
        if epoch == 2:
            raise KeyboardInterrupt

    checkpoint, epochs = tmp_path / "state.safetensors", []
    with pytest.raises(KeyboardInterrupt):
        train(checkpoint=checkpoint, on_epoch=interrupt)
    assert train(checkpoint=checkpoint, on_epoch=lambda epoch, _: epochs.append(epoch)) == train()
    assert epochs == [2, 3, 4]


def test_a_fused_optimiser_resumes_on_channels_last_weights(tmp_path):
    def train(*epochs, checkpoint=None):
        for most in epochs:
            torch.manual_seed(0)
            model = nn.Conv2d(3, 4, 3).to(memory_format=torch.channels_last)
            optimiser = torch.optim.Adam(model.parameters(), 0.1, fused=True)
            fit(model, pictures, squared_error, optimiser, Plan(most), checkpoint=checkpoint)
        return model.weight.tolist()

    def pictures(rng):
        return [(torch.rand(2, 3, 5, 5), torch.rand(2, 4, 3, 3))]

    assert train(1, 3, checkpoint=tmp_path / "state.safetensors") == train(3)


def test_divergence_is_an_error():
    model, _ = fresh()
    optimiser = torch.optim.SGD(model.parameters(), 1e6)
    with pytest.raises(UserError, match="diverged"):
        fit(model, line_batches, squared_error, optimiser, Plan(epochs=2))


def test_a_killed_process_carries_on(tmp_path):
    program = """
import os, pathlib, sys
from swarm_assets_tests.models.test_training import *

def die(epoch, metrics):
    if epoch == 2:
        os.kill(os.getpid(), 9)

model, optimiser = fresh()
path = pathlib.Path(sys.argv[1])
fit(model, line_batches, squared_error, optimiser, Plan(4), checkpoint=path, on_epoch=die)
"""
    checkpoint, epochs = tmp_path / "state.safetensors", []
    subprocess.run([sys.executable, "-c", program, checkpoint], cwd=Path(__file__).parents[2])
    model, optimiser = fresh()
    options = {"checkpoint": checkpoint, "on_epoch": lambda epoch, _: epochs.append(epoch)}
    history = fit(model, line_batches, squared_error, optimiser, Plan(4), **options)
    assert (epochs, len(history.training_loss)) == ([2, 3], 4)
