import numpy as np
import pytest
import torch
from known_shapes import chair
from PIL import Image
from scipy import ndimage

from unvoxel import points_from_maps
from unvoxel.core.errors import UnvoxelError
from unvoxel.models.store import save_model, shipped_model
from unvoxel.multiview.folder import blocks_from_folder
from unvoxel.multiview.maps import read_maps, write_maps
from unvoxel.multiview.options import MapOptions
from unvoxel.multiview.paper import PaperViews
from unvoxel.multiview.rigs import camera_axes


@pytest.fixture(scope="module")
def depths(tmp_path_factory):
    folder = tmp_path_factory.mktemp("chair")
    chair().export(folder / "chair.ply")
    write_maps(folder / "chair.ply", folder, 64)
    return read_maps(folder).values


def saved(folder, pictures, name="view_{:02}.png"):
    for view, pixels in enumerate(pictures):
        Image.fromarray(np.rint(255.0 * pixels).astype(np.uint8)).save(folder / name.format(view))
    return folder


def with_alpha(values, on):
    return np.stack([values, values, values, on], 3)


@pytest.mark.parametrize(
    ("style", "has_depth"),
    [
        (lambda maps: maps, True),
        (lambda maps: 1 - maps, True),
        (lambda maps: with_alpha(maps, maps > 0), True),
        (lambda maps: maps > 0, False),
        (lambda maps: maps == 0, False),
        (lambda maps: with_alpha(0 * maps, maps > 0), False),
        (lambda maps: with_alpha(maps, maps > 0) * [1, 0.5, 0, 1], False),
    ],
    ids=["grey", "on white", "alpha", "white shape", "black shape", "cut-out", "render"],
)
def test_pictures_read_alike_however_they_are_saved(depths, tmp_path, style, has_depth):
    (tmp_path / "._view 1.PNG").write_text("Left by macOS")
    maps = read_maps(saved(tmp_path, style(depths), "view {}.PNG"))
    assert maps.has_depth == has_depth
    assert abs(maps.values - (depths if has_depth else depths > 0)).max() < 0.003


@pytest.mark.parametrize("has_depth", [True, False])
def test_a_chair_comes_back_upright_on_four_legs(depths, tmp_path, has_depth):
    blocks = blocks_from_folder(
        saved(tmp_path, depths if has_depth else depths > 0), MapOptions(resolution=32)
    )
    filled = blocks.filled
    assert filled.shape == pytest.approx((16, 16, 32), abs=1)
    assert ndimage.label(filled[:, :, 3])[1] == 4
    assert filled[:, -3:, -4].any() and not filled[:, :10, -4].any()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda maps: maps[:18], "views 18, 19 are missing"),
        (lambda maps: [*maps, maps[0]], "holds 21 PNG files"),
        (lambda maps: [*maps[:19], maps[19, ::2, ::2]], "view_19.png: Its size"),
        (lambda maps: maps[:, 4:], "64 x 60 pixels"),
        (lambda maps: 0 * maps, "blank"),
        (lambda maps: np.roll(maps, 1, 0), "cannot belong to one object"),
        (lambda maps: maps ** (1 / 2.2), "no colour transform"),
    ],
)
def test_a_faulty_folder_is_refused_with_its_cause(depths, tmp_path, change, message):
    with pytest.raises(UnvoxelError, match=message):
        points_from_maps(saved(tmp_path, change(depths)))


def test_a_damaged_picture_is_named(depths, tmp_path):
    path = saved(tmp_path, depths) / "view_07.png"
    path.write_bytes(path.read_bytes()[:60])
    with pytest.raises(UnvoxelError, match=r"view_07.*damaged"):
        read_maps(tmp_path)


def test_a_model_must_suit_the_folder(depths, tmp_path):
    save_model(PaperViews("dodecahedron", "depth", "all", 32, 2), tmp_path / "depth.safetensors")
    wrong = {shipped_model("views"): "takes drawings", tmp_path / "depth.safetensors": "takes depth maps"}
    for model, message in wrong.items():
        with pytest.raises(UnvoxelError, match=message):
            points_from_maps(saved(tmp_path, depths > 0), views_model=str(model), device="cpu")


def test_a_model_predicts_the_views_that_are_missing(depths, tmp_path):
    """This one sees a wall 0.25 from the origin in every view."""
    model = PaperViews("dodecahedron", "silhouette", "dropped", 32, 2)
    model.heads.weight.data.zero_()
    model.heads.bias.data = torch.tensor([0.75, 0.999]).logit().repeat_interleave(20)
    save_model(model, tmp_path / "walls.safetensors")
    points = points_from_maps(saved(tmp_path, depths[:3]), views_model=str(tmp_path / "walls.safetensors"))
    walls = points @ camera_axes()[:, 2].T
    assert np.isclose(walls, -0.25, atol=1e-3).sum(0).min() >= 32**2
