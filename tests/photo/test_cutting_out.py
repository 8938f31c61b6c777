"""These load the pretrained models by name from the Hugging Face Hub."""

import os
from pathlib import Path

import numpy as np
import pytest
import torch
from photo_scenes import cut_out_snowman, overlap, snowman_photo, solid
from PIL import Image

import unvoxel
from unvoxel import Mark, UnvoxelError
from unvoxel.models.pretrained import DINO, Pretrained, PretrainedModels


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    """A photo of two snowmen, larger than the backend keeps it, and their masks."""
    image, masks = snowman_photo((110, 250, 70), (370, 200, 40))
    path = tmp_path_factory.mktemp("photos") / "pair.jpg"
    image.resize((4800, 3600)).save(path)
    return path, [np.array(Image.fromarray(mask).resize((2048, 1536))) for mask in masks]


@pytest.mark.pretrained
def test_the_subject_is_found_off_centre(tmp_path):
    image, (mask,) = snowman_photo((390, 280, 60))
    image.save(tmp_path / "corner.png")
    assert overlap(unvoxel.cut_out(tmp_path / "corner.png")[0].mask, mask) > 0.93


@pytest.mark.pretrained
def test_a_point_and_a_box_each_take_one_object_and_both_keep_their_places(pair):
    path, masks = pair
    big, small = unvoxel.from_photo(
        path, [Mark(point=(1100, 2500)), Mark(box=(4150, 2450, 3250, 1200))], height=2
    )
    assert overlap(big.cutout.mask, masks[0]) > 0.65 and overlap(small.cutout.mask, masks[1]) > 0.93
    near, far = solid(big.mesh).bounds, solid(small.mesh).bounds
    assert near[1, 0] < far[0, 0] and near[:, 1].mean() < far[:, 1].mean()
    assert np.allclose([near[0, 2], far[0, 2], max(near[1, 2], far[1, 2])], [0, 0, 2], atol=1e-5)


@pytest.mark.pretrained
def test_clicks_add_and_remove_parts(pair):
    path, masks = pair
    both = Mark(box=(350, 1100, 1850, 3250), include=((3700, 2000),))
    with_small, without = unvoxel.cut_out(path, [both, Mark(both.box, None, both.include, both.include)])
    assert with_small.mask[masks[1]].mean() > 0.65 and with_small.mask[masks[0]].mean() > 0.95
    assert overlap(without.mask, masks[0]) > 0.93


@pytest.mark.parametrize(
    ("marks", "message"),
    [
        ([Mark(point=(4801, 5))], "outside the picture"),
        ([Mark(box=(-9, 0, 2, 900))], "almost nothing"),
        ([Mark()] * 33, "up to 32"),
    ],
)
@pytest.mark.pretrained
def test_marks_that_miss_are_refused(pair, marks, message):
    with pytest.raises(UnvoxelError, match=message):
        unvoxel.cut_out(pair[0], marks)


@pytest.mark.parametrize("mode", ["RGB", "RGBA"])
@pytest.mark.pretrained
def test_an_empty_cutout_says_so(tmp_path, mode):
    Image.new(mode, (99, 99)).save(tmp_path / "blank.png")
    with pytest.raises(UnvoxelError, match="cut-out is empty"):
        unvoxel.from_photo(tmp_path / "blank.png")


def test_a_missing_model_is_not_fetched_while_downloading_is_off():
    with pytest.raises(UnvoxelError, match="7 MB.*downloading is off"):
        PretrainedModels(torch.device("cpu"), download=False).load(
            Pretrained("not/here", "Dinov2Model", 7, "0" * 40)
        )


@pytest.mark.pretrained
def test_a_folder_stands_in_for_the_hub(tmp_path):
    photo, folder = cut_out_snowman(tmp_path / "snowman.png"), tmp_path / "dinov2-small"
    with pytest.raises(UnvoxelError, match="lacks config.json"):
        unvoxel.from_photo(photo, pretrained=str(tmp_path))
    folder.mkdir()
    fetched = Path(PretrainedModels(torch.device("cpu")).load(DINO).name_or_path)
    (folder / "config.json").write_bytes((fetched / "config.json").read_bytes())
    (folder / "model.safetensors").write_bytes(b"cut short")
    with pytest.raises(UnvoxelError, match="damaged"):
        unvoxel.from_photo(photo, pretrained=str(tmp_path))
    (folder / "model.safetensors").write_bytes((fetched / "model.safetensors").read_bytes())
    results = [
        unvoxel.from_photo(photo, download=False, **where)[0].mesh
        for where in ({}, {"pretrained": str(tmp_path)})
    ]
    assert np.array_equal(results[0].vertices, results[1].vertices)
    assert np.array_equal(results[0].texture, results[1].texture)


@pytest.mark.skipif("UNVOXEL_TEST_DATA" not in os.environ, reason="UNVOXEL_TEST_DATA is not set")
@pytest.mark.parametrize("name", ["duck_toy_00", "rc_car_02", "backpack_dog_00"])
@pytest.mark.pretrained
def test_real_photos_give_full_upright_objects(name):
    (result,) = unvoxel.from_photo(Path(os.environ["UNVOXEL_TEST_DATA"], "photos", f"{name}.jpg"))
    mesh = solid(result.mesh)
    assert 0.1 < result.cutout.mask.mean() < 0.3 and result.outline_iou > 0.9
    assert 0.45 < mesh.extents[0] / mesh.extents[1] < 2.2  # Neither a coin nor a sausage.
    assert np.allclose(mesh.bounds[:, 2], [0, 1], atol=1e-5)
