"""The rasteriser, through the depth buffer and the crossings that are built on it."""

import numpy as np
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial import Delaunay

from unvoxel.blocks.crossings import find_crossings
from unvoxel.core.depth_buffer import depth_range

SEEDS = st.integers(0, 10**6)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(SEEDS)
def test_a_tiled_square_has_no_gap_even_where_edges_run_through_centres(seed):
    inner = np.random.default_rng(seed).integers(1, 24, (30, 2)) / 2
    points = np.unique(np.vstack([inner, [(0, 0), (0, 12), (12, 0), (12, 12)]]), axis=0)
    faces, ramp = Delaunay(points).simplices, np.column_stack([points, points @ (1, 2)])
    nearest, farthest = depth_range(ramp, faces, 12)
    assert np.allclose(nearest, np.tensordot((1, 2), np.indices((12, 12)) + 0.5, 1), atol=1e-4)
    assert np.array_equal(nearest, farthest)
    assert sorted(find_crossings(ramp, faces, axes=(2,)).cells[:, :2] @ (12, 1)) == list(range(144))


@settings(max_examples=15, derandomize=True, deadline=None)
@given(SEEDS)
def test_every_line_that_enters_a_closed_mesh_leaves_it_further_on(seed):
    mesh = trimesh.convex.convex_hull(np.random.default_rng(seed).uniform(0, 30, (20, 3)))
    found = find_crossings(np.array(mesh.vertices), np.array(mesh.faces))
    for axis in range(3):
        along = found[found.axes == axis]
        assert along.facing.sum() == 0
        assert abs(along.depths @ along.facing / mesh.volume - 1) < 0.03
