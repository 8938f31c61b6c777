"""ODMs and carving, with true views in place of the networks'."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage
from shape_checks import ball

from unvoxel.shape.carve import carve
from unvoxel.shape.field import Field
from unvoxel.shape.lattice import MARGIN, Lattice
from unvoxel.shape.odm import FineViews, depth_maps, enlarge, exact_views, smooth_views

FACTOR = 8


def table():
    solid = np.zeros((96, 64, 56), bool)
    solid[3:93, 2:61, 49:54] = True
    for x, y in [(6, 5), (6, 52), (84, 5), (84, 52)]:
        solid[x : x + 6, y : y + 6, 1:50] = True
    return solid


def lattice_and_views(solid):
    x, y, z = np.array(solid.shape) // FACTOR
    touched = solid.reshape(x, FACTOR, y, FACTOR, z, FACTOR).any((1, 3, 5))
    return Lattice.around(touched, "inside"), exact_views(np.pad(solid, MARGIN * FACTOR), FACTOR)


def carved_voxels(lattice, views):
    field = Field.bounded(lattice, carve(lattice, views), None, np.array([[-np.inf] * 3, [np.inf] * 3]))
    return field.voxels(FACTOR, np.full(3, MARGIN), tuple(np.array(lattice.filled.shape) - 2 * MARGIN))


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.tuples(*[st.integers(1, 5)] * 3), st.integers(0, 999))
def test_depth_maps_count_the_empty_cells(shape, seed):
    grid = np.random.default_rng(seed).random(shape) < 0.25
    for axis, depths in enumerate(depth_maps(grid)):
        for side, u, v in np.ndindex(depths.shape):
            ray = list(np.moveaxis(grid, axis, 2)[u, v, :: -1 if side else 1])
            assert depths[side, u, v] == [*ray, True].index(True)


@pytest.mark.parametrize("solid", [np.pad(ball(45), 3), table()], ids=["sphere", "table"])
def test_true_views_give_the_shape_back(solid):
    assert np.array_equal(carved_voxels(*lattice_and_views(solid)), solid)


def test_silhouettes_need_two_votes_and_depths_one():
    cube = np.ones((16, 16, 16), bool)
    lattice, views = lattice_and_views(cube)
    pixel = MARGIN * FACTOR + 5
    views.silhouettes[2][0, pixel, pixel] *= -1
    assert carved_voxels(lattice, views).all()
    views.silhouettes[2][1, pixel, pixel] *= -1
    assert np.array_equal(np.argwhere(~carved_voxels(lattice, views)), [(5, 5, z) for z in range(16)])

    lattice, views = lattice_and_views(cube)
    views.depths[0][1, pixel, pixel] += 3 / FACTOR
    assert np.array_equal(np.argwhere(~carved_voxels(lattice, views)), [(x, 5, 5) for x in (13, 14, 15)])


def test_smoothing_calms_noise_and_keeps_a_step():
    step = enlarge(np.array([[[2.0], [5.0]]] * 2, np.float32), 12, (1, 2))
    noisy = step + np.random.default_rng(0).normal(0, 0.1, step.shape).astype(np.float32)
    smoothed = smooth_views(FineViews([noisy], [np.ones_like(step)], FACTOR), 3, 1.5).depths[0]
    assert abs(smoothed - step).max() < abs(noisy - step).max() / 3
    assert abs(ndimage.uniform_filter(noisy, (1, 7, 7)) - step).max() > 1
