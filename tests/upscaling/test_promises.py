"""The promises of both fits, on awkward and random grids."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage
from shape_checks import assert_keeps_promises, shell_volumes, welded

import unvoxel
from unvoxel.blocks.from_array import blocks_from_array
from unvoxel.options import Options
from unvoxel.upscaling.compact import CompactUpscaler
from unvoxel.upscaling.pipeline import upscale_blocks


def blocks_at(*places):
    grid = np.zeros(np.max(places, 0) + 1, bool)
    grid[tuple(np.transpose(places))] = True
    return grid


AWKWARD = {
    "one block": blocks_at((0, 0, 0)),
    "thin line": np.ones((9, 1, 1), bool),
    "edge contacts": blocks_at(*[(i, i, 0) for i in range(5)]),
    "corner contacts": blocks_at(*[(i, i, i) for i in range(5)]),
    "one apart": blocks_at((0, 0, 0), (2, 0, 0), (2, 2, 2)),
    "sprite": np.random.default_rng(1).random((9, 1, 9)) < 0.6,
    "hollow box": np.pad(np.zeros((3, 3, 3), bool), 1, constant_values=True),
    "box with a pinhole": np.pad(np.zeros((3, 3, 3), bool), 1, constant_values=True)
    & ~np.pad(blocks_at((2, 2, 0)), ((0, 2), (0, 2), (0, 4))),
    "thick parts that meet at an edge": blocks_at((0, 0, 0), (1, 1, 0))
    .repeat(3, 0)
    .repeat(3, 1)
    .repeat(3, 2),
    "thick parts that also meet elsewhere": np.kron(
        blocks_at((0, 0, 0), (1, 1, 0), (0, 0, 1), (1, 0, 1), (1, 1, 1)), np.ones((2, 2, 2), bool)
    ),
    "checkerboard": np.indices((4, 4, 4)).sum(0) % 2 == 0,
}


@st.composite
def grids(draw):
    shape = draw(st.tuples(*[st.integers(1, 6)] * 3))
    noise = np.random.default_rng(draw(st.integers(0, 2**32))).random(shape)
    return noise <= np.quantile(noise, draw(st.sampled_from([0.1, 0.3, 0.5, 0.8])))


def wild_model(seed):
    """Untrained networks with loud heads: their field has specks, bubbles and holes everywhere."""
    torch.manual_seed(seed)
    model = CompactUpscaler(16, 16, 1)
    for network in [*model.views.values(), *model.polishers.values()]:
        torch.nn.init.normal_(network.head.weight, std=1.0)
    return model


@pytest.mark.parametrize("name", AWKWARD)
@pytest.mark.parametrize("options", [{}, {"scale": 2, "faces": 0}, {"scale": 4, "faces": 8, "softness": 1}])
def test_awkward_grids(name, options):
    surface = unvoxel.upscale(AWKWARD[name], **options).surface
    assert_keeps_promises(surface.vertices, surface.faces, AWKWARD[name])


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    grids(),
    st.sampled_from([2, 4, 8]),
    st.sampled_from([0, None, 50]),
    st.sampled_from([0, 0.6]),
    st.sampled_from([None, None, "x", "xy", "xyz"]),
    st.booleans(),
)
def test_random_grids(grid, scale, faces, softness, tileable, flat_base):
    options = {
        "scale": scale,
        "faces": faces,
        "softness": softness,
        "tileable": tileable,
        "flat_base": flat_base,
    }
    surface = unvoxel.upscale(grid, **options).surface
    assert_keeps_promises(surface.vertices, surface.faces, grid)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(grids(), st.sampled_from([0.1, 0.5, 1]), st.sampled_from([2, 8]), st.sampled_from([None, "x"]))
def test_random_blocks_stay_blocky(grid, share, scale, tileable):
    red = np.random.default_rng(0).random(grid.shape) < share
    colours = np.where(red[..., None], (255, 0, 0, 255), (0, 0, 255, 255)).astype(np.uint8) * grid[..., None]
    surface = unvoxel.upscale(colours, blocky_colours=("#ff0000",), scale=scale, tileable=tileable).surface
    assert_keeps_promises(surface.vertices, surface.faces, grid)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(grids(), st.integers(0, 99), st.sampled_from([2, 4]), st.booleans())
def test_keep_holds_whatever_the_networks_say(grid, seed, scale, flat_base):
    options = Options(scale=scale, faces=0, flat_base=flat_base)
    surface = upscale_blocks(blocks_from_array(grid), options, model=wild_model(seed)).surface
    assert_keeps_promises(surface.vertices, surface.faces, grid)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(grids(), st.sampled_from([None, 0, 1]), st.sampled_from([2, 4, 8]))
def test_inside_is_closed_and_within_the_blocks(grid, seed, scale):
    options, model = Options(fit="inside", scale=scale, faces=0), None if seed is None else wild_model(seed)
    surface = upscale_blocks(blocks_from_array(grid), options, model=model).surface
    volumes = shell_volumes(welded(surface.vertices, surface.faces))
    solid = ndimage.binary_fill_holes(grid)
    assert (volumes > 0).all() and len(volumes) >= ndimage.label(solid, np.ones((3, 3, 3)))[1]
    reach = 0.6 / scale  # Marching cubes may cut a concave corner by half a step.
    around = [
        np.floor(surface.vertices + reach * (2 * np.array(side) - 1)) + 1 for side in np.ndindex(2, 2, 2)
    ]
    assert np.any([np.pad(solid, 1)[tuple(place.astype(int).T)] for place in around], 0).all()


def test_the_same_input_gives_the_same_output():
    first, second = (unvoxel.upscale(AWKWARD["sprite"]).surface for _ in range(2))
    assert np.array_equal(first.vertices, second.vertices) and np.array_equal(first.faces, second.faces)


def test_scale_16():
    surface = unvoxel.upscale(AWKWARD["corner contacts"], scale=16, faces=0).surface
    assert_keeps_promises(surface.vertices, surface.faces, AWKWARD["corner contacts"])


@pytest.mark.parametrize("scale", [2, 8])
def test_lone_blocks_stay_with_inside(scale):
    grid = np.zeros((7, 5, 5), bool)
    grid[0, 0, 0] = grid[6, 4, 4] = grid[3, 2, 2] = grid[3, 3, 3] = True
    surface = upscale_blocks(blocks_from_array(grid), Options(fit="inside", scale=scale, faces=0)).surface
    assert len(shell_volumes(welded(surface.vertices, surface.faces))) == 3
