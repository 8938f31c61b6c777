"""Clear pixels are holes."""

from dataclasses import replace

import numpy as np
import pytest
from blocky_meshes import boxes

from unvoxel import load
from unvoxel.blocks.source import SourceMaterial


def box_with(clear, sides=range(6)):
    """A box of 8 by 8 pixels a side. On these `sides`, those in `clear` are."""
    opaque = np.random.default_rng(0).integers(0, 256, (8, 8, 4), np.uint8) | np.uint8([0, 0, 0, 255])
    holed = opaque.copy()
    holed[(*clear, 3)] = 0
    mesh = boxes(((0, 0, 0), (8, 8, 8)))
    across = np.repeat([(1, 2), (0, 2), (0, 1)], 4, 0)[:, None]
    return replace(
        mesh,
        colours=None,
        uvs=np.take_along_axis(mesh.vertices[mesh.faces], across, 2) / 8,
        face_materials=np.isin(np.arange(12) // 2, sides).astype(int),
        materials=(SourceMaterial(texture=opaque), SourceMaterial(texture=holed)),
    )


@pytest.mark.parametrize("options", [{}, {"resolution": 8}, {"resolution": 8, "fit": "keep"}])
def test_a_box_of_frames_is_a_cage(options):
    at_ends = np.isin(np.indices((8, 8, 8)), (0, 7)).sum(0)
    np.testing.assert_array_equal(load(box_with(np.s_[1:-1, 1:-1]), **options).filled, at_ends >= 2)


def test_an_unpainted_underside_leaves_a_box_solid():
    assert load(box_with(np.s_[:, :], sides=[4])).filled.sum() == 512


def test_a_hat_is_open_behind_the_window_for_the_face():
    hat = box_with(np.s_[3:, 1:-1], sides=[2])
    unpainted = SourceMaterial(texture=np.zeros((8, 8, 4), np.uint8))
    hat.face_materials[8:10] = 2
    filled = load(replace(hat, materials=(*hat.materials, unpainted))).filled
    assert not filled[1:-1, :-1, :5].any() and filled[:, -1].all() and filled[:, :, 5:].all()


def test_two_unpainted_sides_leave_a_box_solid():
    assert load(box_with(np.s_[:, :], sides=[2, 4])).filled.sum() == 512


def test_a_clear_spot_does_not_hollow_a_voxelised_mesh():
    assert load(box_with(np.s_[3:5, 3:5], sides=[0]), resolution=8).filled[1:].all()
