from dataclasses import replace

import numpy as np
import pytest
import torch
from dense_meshes import as_trimesh
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage
from scipy.spatial import ConvexHull, KDTree
from skimage.measure import marching_cubes

from unvoxel.blocks.from_array import blocks_from_array
from unvoxel.core import threads
from unvoxel.core.grids import CORNERS
from unvoxel.field.bounded import Field
from unvoxel.field.bricks import FIRST_BRICK, Bricks, Layout
from unvoxel.field.lattice import MARGIN, Lattice
from unvoxel.field.surroundings import Surroundings, settled
from unvoxel.options import Options
from unvoxel.surface.mesher import marching
from unvoxel.surface.mesher.cube_cases import EDGES, cube_cases
from unvoxel.surface.mesher.marching import march
from unvoxel.surface.mesher.scale import meshing_scale


def field_of_balls(seed):
    random = np.random.default_rng(seed)
    centres, radii = MARGIN + random.uniform(3, 5, (3, 3)), random.uniform(1.5, 2.9, 3)

    def depth(points):
        return (radii - np.linalg.norm(points[..., None, :] - centres, axis=-1)).max(-1)

    lattice = Lattice.around(depth(np.moveaxis(np.indices((8, 8, 8)), 0, 3) + MARGIN + 0.5) > 0, "keep")
    layout, samples = Layout(lattice), (np.moveaxis(np.indices((4, 4, 4)), 0, 3) + 0.5) / 4
    bricks = Bricks(layout, torch.empty(layout.count, 4, 4, 4)).reset_far()
    bricks.values[FIRST_BRICK:] = torch.from_numpy(depth(layout.blocks[:, None, None, None] + samples))
    return Field.bounded(Surroundings(lattice), bricks)


@settings(max_examples=8, deadline=None, derandomize=True)
@given(st.integers(0, 2**32), st.sampled_from([2, 4]))
def test_the_mesh_is_scikit_images(seed, scale):
    field, steps = field_of_balls(seed), scale + 1
    vertices, faces = march(field, scale)

    # Sample 0 is the centre of the block before the first.
    coarse = np.where(field.lattice.filled, 1.0, -1.0)
    dense = ndimage.map_coordinates(coarse, np.indices((9 * steps + 1,) * 3) / steps + MARGIN - 1, order=0)
    patches = field.sample(slice(None), tuple(np.linspace(0, 1, steps + 1)))
    for cell, patch in zip((field.cells - MARGIN) * steps, patches, strict=True):
        dense[tuple(slice(start, start + steps + 1) for start in cell)] = patch
    points, triangles, _, _ = marching_cubes(dense, 0, gradient_direction="ascent", method="lorensen")
    points = points / steps + MARGIN - 0.5

    assert len(vertices) == len(points)
    for one, other in ((points, vertices), (vertices, points)):
        assert KDTree(one).query(other)[0].max() < 0.0301 / steps  # Ours keep off the ends of their edges.
    ours = as_trimesh(vertices, faces)
    assert ours.is_watertight
    assert ours.volume == pytest.approx(as_trimesh(points, triangles).volume, rel=0.01)


def test_the_mesh_does_not_depend_on_the_number_of_cores(monkeypatch):
    field = field_of_balls(0)
    alone = march(field, 16)
    monkeypatch.setattr(marching, "_THREAD_CELLS", 10)
    monkeypatch.setattr(threads, "thread_count", lambda: 7)
    assert len(field.batches(18)) > 1
    for one, other in zip(alone, march(field, 16), strict=True):
        np.testing.assert_array_equal(one, other)


def test_each_case_is_the_hull_of_its_inside_corners_and_cut_edges():
    counts, triangles = cube_cases()
    starts, ends = EDGES[:, 0], EDGES[:, 0] | 4 >> EDGES[:, 1]
    middles = (CORNERS[starts] + CORNERS[ends]) / 2

    def area_vectors(corners):
        return np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])

    assert counts[0] == counts[255] == 0
    for case in range(1, 255):
        inside = (case >> np.arange(8) & 1).astype(bool)
        points = np.concatenate([middles[inside[starts] != inside[ends]], CORNERS[inside]])
        listed, hull = middles[triangles[case, : counts[case]]], points[ConvexHull(points).simplices]
        hull = hull[~((np.ptp(hull, axis=1) == 0) & (hull[:, 0] != 0.5)).any(1)]  # Not the cube's own faces.
        assert np.einsum("fi,fpi->fp", area_vectors(listed), points - listed[:, :1]).max() < 1e-9
        areas = [np.linalg.norm(area_vectors(corners), axis=1).sum() for corners in (listed, hull)]
        assert areas[0] == pytest.approx(areas[1])


@pytest.mark.parametrize(
    ("side", "options", "scale"),
    [
        (3, {}, 8),
        (20, {}, 4),
        (20, {"scale": 16}, 8),
        (20, {"scale": 2}, 2),
        (20, {"faces": 0}, 8),
        (20, {"faces": 200_000}, 8),
        (70, {"scale": 16}, 4),
    ],
)
def test_a_mesh_that_is_simplified_anyway_starts_coarser(side, options, scale):
    assert (
        meshing_scale(Surroundings(Lattice.around(np.ones((side,) * 3, bool), "keep")), Options(**options))
        == scale
    )


@pytest.mark.parametrize(
    ("colours", "locks", "scale"), [(("#bcbcbc",), 0, 8), ((), 1, 8), ((), 0, 4), (("#ff0000",), 0, 4)]
)
def test_blocks_that_stay_blocky_keep_the_full_scale_however_they_were_chosen(colours, locks, scale):
    blocks, options = blocks_from_array(np.ones((20, 20, 20), bool)), Options(blocky_colours=colours)
    blocks = replace(blocks, locked=np.indices(blocks.labels.shape)[2] < locks)
    assert meshing_scale(Surroundings.of(settled(blocks, options), options), options) == scale
