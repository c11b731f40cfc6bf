import numpy as np
import onnxruntime
import pytest
import torch

from swarm_assets.errors import UserError
from swarm_assets.models.export import onnx_bytes
from swarm_assets.models.paper.pairs import as_input
from swarm_assets.models.paper.patch_cnn import ColonyPatchCnn, PatchClassifier, padded
from swarm_assets.models.paper.patch_training import fusion_scores, list_patches, train_patch_cnn
from swarm_assets.models.paper.settings import PatchSettings
from swarm_assets_tests.models.paper.toys import front, pairs


@pytest.fixture(scope="module")
def trained():
    settings = PatchSettings(epochs=2, patch_share=0.6, augment=True)
    return train_patch_cnn(pairs(front, range(5), 280), pairs(front, [5], 280), settings)[0]


def test_it_has_the_papers_layers():
    sizes = [sum(p.numel() for p in layer.parameters()) for layer in PatchClassifier().children()]
    assert sizes[:4] == [16 * 9 + 16, 32 * 16 * 9 + 32, 28_800 * 32 + 32, 33]


@torch.no_grad()
def test_the_whole_image_form_equals_patch_by_patch(trained):
    image = as_input(front(7, 280)[0][:, :170])
    at_once = trained.classifier.whole_image(image)
    assert at_once.shape == (1, 1, 13, 4)
    assert at_once.std() > 0.1
    torch.testing.assert_close(at_once, trained.classifier.patch_by_patch(image), atol=1e-4, rtol=0)


def test_every_fusion_learns_where_the_colony_is(trained):
    scores = fusion_scores(trained, pairs(front, [8, 9], 280))
    assert set(scores) == {"majority", "average", "learned"}
    assert min(fusion["dice"] for fusion in scores.values()) > 0.85


@pytest.mark.parametrize(("votes", "colony"), [(50, False), (51, True)])
def test_a_majority_is_more_than_half_of_a_hundred_votes(votes, colony):
    probabilities = torch.where(torch.arange(100) < votes, 0.6, 0.0).reshape(1, 1, 10, 10)
    model = ColonyPatchCnn()
    assert (model.fuse(probabilities, "majority").item() > 0.5) == colony
    assert model.fuse(probabilities, "average").item() == pytest.approx(0.006 * votes)


def test_a_squares_hundred_patches_all_contain_it():
    image = torch.zeros(1, 1, 130, 130)
    image[..., 60:72, 60:72] = 1
    patches = padded(image)[0, 0].unfold(0, 128, 12).unfold(1, 128, 12)
    assert patches.shape[:2] == (11 + 9, 11 + 9)
    first, last = patches[5, 5], patches[14, 14]
    assert first[-16:-4, -16:-4].all()
    assert last[4:16, 4:16].all()


def test_patches_are_positive_from_half_and_stop_at_the_first_white_one():
    image, mask = np.full((303, 153), 100, np.uint8), np.zeros((303, 153), bool)
    image[100:], mask[: 25 + 64] = 255, True
    corners, labels = list_patches(image, mask)
    assert corners.tolist() == [[row, column] for row in (0, 25, 50, 75) for column in (0, 25)]
    assert labels.tolist() == [True] * 4 + [False] * 4


def test_onnx_gives_the_same_mask(trained):
    image = as_input(front(8, 280)[0])
    session = onnxruntime.InferenceSession(onnx_bytes(trained, image))
    exported = session.run(None, {"image": image.numpy()})[0]
    np.testing.assert_allclose(exported, trained(image).detach(), atol=0.011)


def test_plates_with_no_agar_are_refused():
    covered = (np.zeros((128, 128), np.uint8), np.ones((128, 128), bool))
    with pytest.raises(UserError, match="all colony or all agar"):
        train_patch_cnn([lambda: covered], [], PatchSettings())
