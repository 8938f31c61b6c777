"""Symmetric models give meshes in which every vertex and face has its twin."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from shape_checks import assert_keeps_promises, ball, first_faces, painted, shell_volumes, welded

import unvoxel


def is_mirrored(surface, axis):
    corners = surface.vertices[surface.faces].astype(float)
    images = corners[:, ::-1].copy()
    images[..., axis] = corners[..., axis].min() + corners[..., axis].max() - images[..., axis]
    own, twins = ({frozenset(map(tuple, face)) for face in each.tolist()} for each in (corners, images))
    return own == twins


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    st.integers(0, 2**32),
    st.sampled_from([(0,), (1,), (0, 1), (0, 1, 2)]),
    st.sampled_from([0, None, 60, 400]),
    st.sampled_from([2, 4]),
    st.sampled_from(["keep", "keep", "inside"]),
    st.sampled_from([None, None, "x"]),
)
def test_random_symmetric_blocks(seed, axes, faces, scale, fit, tileable):
    random = np.random.default_rng(seed)
    filled = random.random(random.integers(1, 7, 3)) < random.uniform(0.1, 0.6)
    filled[0, 0, 0] = True
    for axis in axes:
        filled = filled | np.flip(filled, axis)
    grid = painted(filled * random.integers(1, 4 if len(axes) == 1 else 2, filled.shape))
    options = {"faces": faces, "scale": scale, "fit": fit, "tileable": tileable, "flat_base": 2 not in axes}
    result = unvoxel.upscale(np.pad(grid, ((1, 0), (0, 0), (0, 0), (0, 0))), **options)
    vertices = result.surface.vertices - (1, 0, 0)
    if fit == "keep":
        assert_keeps_promises(vertices, result.surface.faces, filled)
    else:
        assert (shell_volumes(welded(vertices, result.surface.faces)) > 0).all()
    if any("cannot be symmetric" in note for note in result.notes):
        assert len(result.surface.faces) <= faces
    else:  # With uneven colours only one plane is used: the first that mirrors the shape.
        wanted = (0,) if axes == (1,) and np.array_equal(filled, filled[::-1]) else axes
        assert all(is_mirrored(result.surface, axis) for axis in wanted)


@pytest.mark.parametrize("faces", [0, None])
@pytest.mark.parametrize("width", [8, 9])
def test_each_side_keeps_its_own_colours(width, faces):
    labels = np.ones((width, 8, 2), int)
    labels[:4, :4], labels[5:7, 2:7] = 2, 3
    surface = unvoxel.upscale(painted(labels), faces=faces, scale=4).surface
    places = np.argwhere(np.ones((width, 8))).repeat(2, 0) + np.tile(
        [(0.31, 0.52), (0.69, 0.52)], (8 * width, 1)
    )
    seen = surface.palette.colours[surface.labels[first_faces(surface, places)[0]]]
    assert is_mirrored(surface, 0)
    assert np.array_equal(seen, painted(labels)[:, :, 1, :3].reshape(-1, 3).repeat(2, 0))


def test_a_ball_shades_smooth_across_its_mirrors():
    surface = unvoxel.upscale(ball(6), flat_base=False, style="organic").surface
    corners = np.dstack([surface.vertices[surface.faces], surface.normals.round(3) + 0]).reshape(-1, 6)
    assert all(is_mirrored(surface, axis) for axis in range(3))
    assert len(np.unique(corners, axis=0)) == len(surface.vertices)
    assert abs(corners[corners[:, 0] == 6, 3]).max() < 1e-3


def test_a_budget_outranks_symmetry_and_so_does_the_option():
    box = np.ones((6, 4, 4), bool)
    assert len(unvoxel.upscale(box, faces=14).surface.faces) <= 14
    assert not is_mirrored(unvoxel.upscale(ball(3), symmetry=False).surface, 0)
