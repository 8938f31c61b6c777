import numpy as np
import pytest
import torch
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st
from known_shapes import arrays, bottle, box, chair
from scipy import ndimage

from unvoxel.core.errors import UnvoxelError
from unvoxel.drawings.turns import TURNS, turned, turned_back
from unvoxel.models.store import load_model, shipped_model
from unvoxel.multiview.carving import carved_field, outline_distance
from unvoxel.multiview.guides import guide_maps
from unvoxel_training.evaluation.metrics import iou
from unvoxel_training.multiview.axis_views import true_views


@pytest.fixture(scope="module")
def model():
    return load_model(shipped_model("views"))


def completed(model, mesh, axes=(0, 1), seed=0):
    """The solid, which must keep the drawn outlines."""
    coverage = true_views(arrays(mesh), model.size)[0]
    solid = model.complete({axis: coverage[axis] for axis in axes}, seed) > 0
    assert all(iou(solid.any(axis), coverage[axis] > 0.5) > 95 for axis in axes)
    return solid


def fullness(section):
    """The share of its bounding box that it fills."""
    return section.sum() / (np.ptp(np.argwhere(section), axis=0) + 1).prod()


@pytest.mark.parametrize("axes", [(0, 1), (1,)])
def test_a_bottle_is_round(model, axes):
    section = completed(model, bottle(), axes)[:, :, 40]
    assert fullness(section) == pytest.approx(np.pi / 4, abs=0.05)
    assert section.any(0).sum() == pytest.approx(section.any(1).sum(), rel=0.12)


def test_a_box_stays_a_box(model):
    assert fullness(completed(model, box([0, 0, 0], [1, 0.6, 0.8]))) > 0.98


def test_a_chair_keeps_four_legs_in_one_piece(model):
    solid = completed(model, chair())
    assert ndimage.label(solid)[1] == 1
    assert all(ndimage.label(solid[:, :, height])[1] == 4 for height in range(6, 55))


def test_a_top_view_decides_between_a_cube_and_a_drum(model):
    drum, cube = trimesh.creation.cylinder(0.5, 1), box([0, 0, 0], [1, 1, 1])
    shares = [fullness(completed(model, shape, (0, 1, 2))) for shape in (drum, cube)]
    assert shares == pytest.approx([np.pi / 4, 1], abs=0.025)


def test_a_seed_varies_the_shape_and_repeats(model):
    guess, first, second, again = (completed(model, chair(), (1,), seed) for seed in (0, 1, 2, 1))
    overlaps = iou(guess, first), iou(guess, second)
    assert np.array_equal(first, again) and max(overlaps) < 98 and 40 < min(overlaps) < 95


@pytest.mark.parametrize("axes", [(0, 1), (1, 2)])
def test_from_two_squares_seed_1_gives_a_drum_and_seed_2_a_cube(model, axes):
    shares = [fullness(completed(model, box([0, 0, 0], [1, 1, 1]), axes, seed)) for seed in (1, 2)]
    assert shares == pytest.approx([np.pi / 4, 1], abs=0.04)


def test_mirrored_drawings_give_the_mirrored_shape(model):
    mirrored = chair().apply_scale([1, -1, 1])
    assert iou(completed(model, chair()), completed(model, mirrored)[:, ::-1]) > 99


def test_an_empty_view_is_refused(model):
    with pytest.raises(UnvoxelError, match="empty"):
        model.complete({0: np.ones((model.size,) * 2), 1: np.zeros((model.size,) * 2)})


def test_true_views_carve_the_true_shape():
    coverage, reaches = true_views(arrays(trimesh.creation.icosphere(4)), 48)
    outlines = np.stack([outline_distance(view) for view in coverage])
    field = carved_field(24 * (1 - reaches), outlines, {1: coverage[1]})
    radii = np.linalg.norm(np.indices(field.shape) - 23.5, axis=0)
    assert (field[radii < 22] > 0).all() and (field[radii > 23] < 0).all()


@settings(max_examples=16, derandomize=True, deadline=None)
@given(st.integers(0, TURNS - 1), st.integers(0, 1000))
def test_turning_the_views_is_turning_the_shape(turn, seed):
    def hull_reaches(solid):
        return torch.from_numpy(guide_maps(np.stack([solid.any(axis) for axis in range(3)]))[:, :, 0])

    solid = np.random.default_rng(seed).random((12, 12, 12)) < 0.1
    moved = np.flip(solid, [axis for axis in (0, 1) if turn >> axis & 1]).swapaxes(0, turn >> 2)
    assert torch.allclose(turned(hull_reaches(solid), turn), hull_reaches(moved))
    assert torch.allclose(turned_back(hull_reaches(moved), turn), hull_reaches(solid))
