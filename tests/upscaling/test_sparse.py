"""The sparse network: its tables against plain ones, its symmetries, and the parts that it keeps."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage
from shape_checks import ball

import unvoxel
from unvoxel.blocks.from_array import blocks_from_array
from unvoxel.core.grids import AROUND
from unvoxel.core.limits import MAX_SIDE
from unvoxel.field.bricks import FIRST_BRICK
from unvoxel.field.lattice import MARGIN, Lattice
from unvoxel.field.surroundings import Surroundings
from unvoxel.models import store
from unvoxel.options import Options
from unvoxel.upscaling.cells import cell_features, levels
from unvoxel.upscaling.linear import Linear
from unvoxel.upscaling.odm_head import ray_ends
from unvoxel.upscaling.odm_windows import OdmWindows
from unvoxel.upscaling.pipeline import predict
from unvoxel.upscaling.trunk import Trunk

GREY, RED = (150, 150, 150, 255), (200, 40, 40, 255)


@pytest.fixture(scope="module")
def general():
    return store.load_model(store.find_model("general"))


def lumps(seed, shape=(7, 8, 9)):
    """Blobs in two colours."""
    noise = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(2, *shape)), (0, 1, 1, 1))
    return np.where(noise[1, ..., None] > 0, GREY, RED).astype(np.uint8) * (noise[0, ..., None] > 0)


def field_of(grid, model, **options):
    """The predicted samples over the whole lattice, and 0 far from the surface."""
    bricks = predict(model, Surroundings.of(blocks_from_array(grid), Options(**options)))
    x, y, z = bricks.layout.lattice.labels.shape
    field = np.zeros((x, 4, y, 4, z, 4), np.float32)
    i, j, k = bricks.layout.blocks.T
    field[i, :, j, :, k] = bricks.values[FIRST_BRICK:]
    return field.reshape(4 * x, 4 * y, 4 * z)


def solid_at(grid, points, **options):
    fine = unvoxel.upscale_grid(grid, **options)
    return fine[tuple((8 * np.array(points)).astype(int).T)]


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(0, 2**32), st.sampled_from([1, MAX_SIDE + 4 * MARGIN]))
def test_levels_list_every_neighbour_and_child_even_at_the_far_end_of_the_longest_model(seed, start):
    places = np.argwhere(np.random.default_rng(seed).random((2, 5, 5, 5)) < 0.3) + np.array([0, *[start] * 3])
    fine, coarse = levels(places, 2)
    rows = {tuple(place): row for row, place in enumerate(places, 1)}
    expected = [[rows.get((number, *(cell + step)), 0) for step in AROUND] for number, *cell in places]
    assert np.array_equal(fine.neighbours, [[0] * 27, *expected])
    parents = np.unique(places // (1, 2, 2, 2), axis=0)
    octants = list(product((0,), (0, 1), (0, 1), (0, 1)))
    children = [
        [rows.get(tuple(parent * (1, 2, 2, 2) + octant), 0) for octant in octants] for parent in parents
    ]
    assert np.array_equal(fine.children[1:], children) and len(coarse.neighbours) == len(parents) + 1
    assert np.array_equal(fine.children.take(fine.slots), np.arange(len(places) + 1))


def test_rays_end_at_the_first_and_last_cells_on_their_lines():
    lattice = Lattice.around(lumps(0)[..., 3] > 0, "keep")
    odms, cells = OdmWindows(lattice), lattice.mixed_cells
    for (axis, side, *pixel), ends in zip(odms.corners, ray_ends(lattice, odms), strict=True):
        on_line = np.flatnonzero((np.delete(cells, axis, 1) == pixel).all(1))
        assert list(ends) == [on_line[0], on_line[-1]][:: -1 if side else 1]


def test_the_trunk_gives_the_same_in_runs_as_at_once_and_has_true_gradients():
    torch.manual_seed(0)
    lattice, trunk = Lattice.around(ball(9), "keep"), Trunk(12, 2, 8, (1, 1)).double()
    for parameter in trunk.parameters():
        torch.nn.init.normal_(parameter, std=0.2)
    given = torch.from_numpy(cell_features(lattice)), levels(np.insert(lattice.mixed_cells, 0, 0, 1), 2)
    at_once, step = trunk(*given), 1e-6
    at_once[:, 0].sum().backward()
    with torch.no_grad():
        assert len(at_once) > 1024 and torch.allclose(trunk(*given), at_once)
        trunk.stem.bias[1] += step
        slope = (trunk(*given) - at_once)[:, 0].sum() / step
    assert float(slope) == pytest.approx(float(trunk.stem.bias.grad[1]), rel=1e-3)


@settings(max_examples=6, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.integers(0, 2), st.booleans())
def test_a_mirrored_coloured_model_gives_the_mirrored_field(general, seed, axis, symmetric):
    grid, options = lumps(seed), {"flat_base": axis < 2}
    grid = np.concatenate([grid, np.flip(grid, axis)], axis) if symmetric else grid
    mirrored = field_of(np.flip(grid, axis), general, **options)
    assert abs(np.flip(mirrored, axis) - field_of(grid, general, **options)).max() < 1e-6


def test_the_field_depends_neither_on_place_nor_on_hidden_colours(general):
    grid = np.where(ball(4)[..., None], GREY, 0).astype(np.uint8)
    grid[:, :3] = np.where(grid[:, :3, :, 3:] > 0, RED, 0)
    moved = np.pad(grid, ((3, 0), (1, 2), (5, 0), (0, 0)))
    moved[ndimage.binary_erosion(moved[..., 3] > 0)] = (0, 0, 255, 255)
    assert abs(field_of(moved, general) - field_of(grid, general)).max() < 1e-6


def test_a_style_changes_only_the_cells_of_its_colour():
    labels = np.ones((6, 3, 3), np.uint16)
    labels[3:] = 2
    plain = Lattice.around(labels, "keep")
    styled = replace(plain, styles=np.eye(3, dtype=np.float32)[[0, 0, 2]])
    changed = (cell_features(styled) != cell_features(plain)).any(1)
    assert np.array_equal(changed, plain.mixed_cells[:, 0] >= MARGIN + 3)


def test_a_plain_figure_keeps_the_arms_at_its_sides():
    grid = np.zeros((7, 3, 11), bool)
    grid[1:6, :, 3:8] = grid[::6, 1, 3:7] = grid[2:5:2, 1, :3] = grid[2:5, :, 8:] = True
    assert list(solid_at(grid, [(0.3, 1.5, 5), (0.8, 0.75, 5), (1.3, 0.3, 5)])) == [True, False, True]


def test_a_plinth_keeps_its_ledge():
    grid = np.zeros((11, 11, 12), bool)
    grid[:, :, :3] = grid[1:-1, 1:-1, 3] = grid[4:7, 4:7] = True
    assert list(solid_at(grid, [(0.8, 5.5, 3.2), (1.3, 5.5, 3.7)])) == [False, True]


def test_stairs_to_a_platform_stay_stairs():
    grid = np.zeros((12, 14, 6), bool)
    grid[:, :, 0] = grid[:, 8:] = True
    for step in range(1, 6):
        grid[3:8, 2 + step :, step] = True
    assert not solid_at(grid, [(5.5, 1.8 + step, step + 0.2) for step in range(2, 5)]).any()


@pytest.mark.parametrize("count", [1, 64, 65, 700])
def test_padding_a_table_does_not_change_its_rows(count):
    layer, rows = Linear(8, 4).bfloat16(), torch.randn(count, 8).bfloat16()
    assert torch.allclose(layer(rows), torch.nn.Linear.forward(layer, rows), atol=0.02)
