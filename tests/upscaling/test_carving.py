"""ODMs and carving, with true views in place of the networks'."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage
from shape_checks import ball

from unvoxel.core.grids import enlarge
from unvoxel.field.bounded import Field
from unvoxel.field.lattice import MARGIN, Lattice
from unvoxel.field.surroundings import Surroundings
from unvoxel.upscaling.carve import carve
from unvoxel.upscaling.odm import FineOdms, depth_maps, smooth_odms

FACTOR = 8


def table():
    solid = np.zeros((96, 64, 56), bool)
    solid[3:93, 2:61, 49:54] = True
    for x, y in [(6, 5), (6, 52), (84, 5), (84, 52)]:
        solid[x : x + 6, y : y + 6, 1:50] = True
    return solid


def views_of(depths, silhouettes):
    """From whole maps, per axis (2, FACTOR U, FACTOR V). The outermost pixels count as background."""
    index, tiles = [], [np.full((2, FACTOR, FACTOR, 1), -1.0)]
    for maps in map(np.stack, zip(depths, silhouettes, strict=True)):
        width, height = np.array(maps.shape[2:]) // FACTOR
        numbers = sum(each.shape[3] for each in tiles) + np.arange(2 * width * height).reshape(
            2, width, height
        )
        index.append(np.pad(numbers[:, 1:-1, 1:-1], ((0, 0), (1, 1), (1, 1))))
        split = maps.reshape(2, 2, width, FACTOR, height, FACTOR).transpose(0, 3, 5, 1, 2, 4)
        tiles.append(split.reshape(2, FACTOR, FACTOR, -1))
    return FineOdms(index, torch.from_numpy(np.concatenate(tiles, 3, dtype=np.float32)))


def true_maps(solid):
    fine = np.pad(solid, MARGIN * FACTOR)
    maps = depth_maps(fine)
    covered = [depths < length for depths, length in zip(maps, fine.shape, strict=True)]
    return [depths / FACTOR for depths in maps], [(each - 0.5) / FACTOR for each in covered]


def carved_voxels(solid, depths, silhouettes):
    x, y, z = shape = tuple(np.array(solid.shape) // FACTOR)
    lattice = Lattice.around(solid.reshape(x, FACTOR, y, FACTOR, z, FACTOR).any((1, 3, 5)), "inside")
    field = Field.bounded(Surroundings(lattice), carve(lattice, views_of(depths, silhouettes)))
    return field.voxels(FACTOR, shape)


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
    assert np.array_equal(carved_voxels(solid, *true_maps(solid)), solid)


@pytest.mark.parametrize("other", [(2, 1), (0, 0), (1, 1)])
def test_silhouettes_need_two_votes(other):
    cube, pixel = np.ones((16, 16, 16), bool), MARGIN * FACTOR + 5
    depths, silhouettes = true_maps(cube)
    silhouettes[2][0, pixel, pixel] *= -1
    assert carved_voxels(cube, depths, silhouettes).all()
    silhouettes[other[0]][other[1], pixel, pixel] *= -1
    removed = [(5, 5, z) for z in (range(16) if other[0] == 2 else [5])]
    assert np.array_equal(np.argwhere(~carved_voxels(cube, depths, silhouettes)), removed)


def test_depths_need_one_vote():
    cube, pixel = np.ones((16, 16, 16), bool), MARGIN * FACTOR + 5
    depths, silhouettes = true_maps(cube)
    depths[0][1, pixel, pixel] += 3 / FACTOR
    removed = np.argwhere(~carved_voxels(cube, depths, silhouettes))
    assert np.array_equal(removed, [(x, 5, 5) for x in (13, 14, 15)])


def test_smoothing_calms_noise_and_keeps_a_step():
    step = enlarge(np.array([[[2.0], [5.0]]] * 2), 20, (1, 2)).repeat(2, 2)
    noisy = step + np.random.default_rng(0).normal(0, 0.1, step.shape)
    true, before = (views_of([maps], [np.ones_like(step)]) for maps in (step, noisy))
    shown = np.unique(true.index[0])[1:]
    errors = [
        abs(views.tiles - true.tiles)[..., shown].max() for views in (before, smooth_odms(before, 3, 1.5))
    ]
    assert errors[1] < errors[0] / 3
    assert abs(ndimage.uniform_filter(noisy, (1, 7, 7)) - step).max() > 1
