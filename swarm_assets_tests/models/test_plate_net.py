import numpy as np
import torch

from swarm_assets.models.plate_net import BUNDLED_ONNX
from swarm_assets.models.plate_net.examples import example, simulated_plate
from swarm_assets.models.plate_net.finetune import BUNDLED_WEIGHTS, bundled_network, fine_tune
from swarm_assets.models.plate_net.learn import learn, loss
from swarm_assets.models.plate_net.network import PlateNet
from swarm_assets.models.plate_net.predict import UNFAMILIAR, load_segmenter, network_input
from swarm_assets.models.runtime import open_session
from swarm_assets.plates.doubt import BOUNDARY_UNSURE
from swarm_assets.plates.flatten import cut_plate, find_plates
from swarm_assets.plates.read import read_scan
from swarm_assets.plates.segmentation import Segmentation
from swarm_assets.plates.simulate import Growth, Look, draw_plate


def drawn(growth=None, look=None, paint=lambda image: image):
    scan = draw_plate(growth, look)
    plate = cut_plate(paint(scan.image), scan.truth.dish, scan.truth.inoculum)
    return plate, scan.truth.segmentation(plate)


def loss_on(model, stack):
    with torch.no_grad():
        return loss(model.eval(), torch.tensor(stack[None]).float()).item()


def test_the_bundled_files_are_small_and_hold_the_same_network():
    assert BUNDLED_ONNX.stat().st_size + BUNDLED_WEIGHTS.stat().st_size < 5e6
    image = network_input(simulated_plate(10**6)[0])[None]
    exported, _ = open_session(BUNDLED_ONNX).run(None, {"image": image})
    with torch.no_grad():
        assert np.abs(bundled_network()(torch.tensor(image))[0].numpy() - exported).max() < 1e-3


def test_the_seam_in_angle_leaves_no_mark():
    image = torch.tensor(network_input(drawn(Growth(waviness=0.1, lopsidedness=0.3))[0])[None])
    with torch.no_grad():
        straight, turned = (bundled_network()(image.roll(by, 3))[0] for by in (0, 352))
    seam = np.r_[:4, -4:0]
    assert (straight - turned.roll(-352, 3))[..., seam].abs().mean() < 0.003


def test_a_plain_plate_is_not_doubted_and_a_patterned_one_is():
    def striped(image):
        rows = np.indices(image.shape)[0] // 6
        return np.where(rows % 2 == 0, image, image // 3)

    segment = load_segmenter()
    assert segment(drawn()[0]).flags == ()
    assert UNFAMILIAR in segment(drawn(paint=striped)[0]).flags


def test_lines_on_an_even_lawn_are_doubted_and_clear_rings_are_not(shared_data):
    (film,) = (shared_data / "plates" / "timelapse").glob("*all_genes*")
    *_, lawn, ringed = map(load_segmenter(), find_plates(read_scan(film, 27)))
    assert BOUNDARY_UNSURE in lawn.flags or not len(lawn.boundaries_px)
    assert BOUNDARY_UNSURE not in ringed.flags


def test_it_learns_from_nothing():
    stack = example(*drawn())
    torch.manual_seed(0)
    model = PlateNet()
    before = loss_on(model, stack)
    learn(model, lambda rng: stack, epochs=1, steps=16, learning_rate=1e-2)
    assert loss_on(model, stack) < 0.6 * before


def test_fine_tuning_takes_on_a_labs_own_convention():
    plate, truth = drawn(look=Look(dpi=120))
    _, without_front = drawn(Growth(edges_cm=(0.7, 1.5, 2.3)), Look(dpi=120))
    corrected = Segmentation(without_front.colony, truth.boundaries_px[:3])
    stack = example(plate, corrected)
    tuned = fine_tune([(plate, corrected)], epochs=1, steps=20)
    assert loss_on(tuned, stack) < 0.92 * loss_on(bundled_network(), stack)
    _, strangeness = tuned(torch.tensor(stack[None, :2]).float())
    assert strangeness.item() < 1
