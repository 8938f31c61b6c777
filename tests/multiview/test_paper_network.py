import numpy as np
import pytest
import torch
from known_shapes import arrays, chair

from unvoxel.core.errors import UnvoxelError
from unvoxel.multiview.encoders import LEVELS, Encoder
from unvoxel.multiview.paper import PaperViews
from unvoxel_training.multiview.paper import given_views, paper_example, paper_loss


def test_the_paper_preset_has_the_published_sizes():
    with torch.device("meta"):
        model = PaperViews("dodecahedron", "depth", "all", size=224, width=74)
        maps = [model.encoder.stem(torch.empty(2, 20, 224, 224))]
        for block in model.encoder.branches[0]:
            maps.append(block(maps[-1]))
        depths, silhouettes, _ = model(torch.empty(2, 20, 224, 224))
    assert [each.shape[1:3] for each in maps] == [(296, 110), (444, 53), (592, 25), (444, 11), (74, 4)]
    assert depths.shape == silhouettes.shape == (2, 20, 224, 224)
    assert sum(each.numel() for each in model.parameters()) == pytest.approx(43e6, rel=0.1)


@pytest.mark.parametrize(
    ("design", "levels"),
    [
        ("baseline", None),
        ("branches", None),
        ("pyramid", None),
        ("pyramid", ["C2", "P3"]),
        ("pyramid", LEVELS),
    ],
)
def test_every_kernel_of_an_encoder_learns(design, levels):
    torch.manual_seed(0)
    encoder = Encoder(6, 32, 2, 5, design, levels)
    sum(each.square().sum() for each in encoder(torch.rand(3, 6, 32, 32))).backward()
    assert all(each.grad.any() for each in encoder.parameters() if each.ndim > 1)


@pytest.mark.parametrize("config", [{"rig": "cube"}, {"size": 50}, {"encoder": "fpn"}, {"levels": ["P9"]}])
def test_an_unknown_choice_is_refused(config):
    with pytest.raises(UnvoxelError, match="Choose"):
        PaperViews(**config)


@pytest.mark.parametrize(
    ("rig", "given", "counts"),
    [
        ("dodecahedron", "all", {20}),
        ("dodecahedron", "dropped", {2, 3, 4, 5}),
        ("dodecahedron", "one", {1}),
        ("axes", "dropped", {2, 4, 6}),
        ("axes", "one", {2}),
    ],
)
def test_how_many_views_are_given(rig, given, counts):
    torch.manual_seed(0)
    model = PaperViews(rig, given=given, size=32, width=1)
    assert set(given_views(model, torch.ones(100, model.views, 4, 4)).sum(1).tolist()) == counts


@pytest.mark.parametrize(("given", "beta"), [("all", 240), ("dropped", 180), ("one", 150)])
@pytest.mark.parametrize("inputs", ["depth", "silhouette"])
def test_the_loss_is_the_papers_at_any_size(given, beta, inputs):
    model, calls = PaperViews("dodecahedron", inputs, given, 32, 2).eval(), []
    torch.nn.init.zeros_(model.heads.weight)  # So that no pixel is dark.
    model.register_forward_hook(lambda _, arguments, outputs: calls.append((arguments[0], *outputs)))
    levels = paper_example(model, arrays(chair()))["maps"]
    loss = paper_loss(model, torch.from_numpy(levels.view(np.int8)), None)
    shown, depths, silhouettes, divergence = calls[0]
    truth = torch.from_numpy(levels.reshape(depths.shape) / 255)
    errors = ((depths - truth).abs().sum() + (silhouettes - truth.sign()).abs().sum()) * (224 / 32) ** 2
    assert loss.item() == pytest.approx((errors + beta * divergence).item() / (20 * 224**2), rel=1e-4)
    assert (len(shown.unique()) == 2) == (inputs == "silhouette")
    assert shown.any((2, 3)).all() == (given == "all")
