"""What an artist sees with the shipped weights, and the options that shape it."""

import numpy as np
import pytest
import trimesh
from scipy import ndimage
from shape_checks import assert_keeps_promises, ball, welded

import unvoxel
from unvoxel.core.errors import UnvoxelError


def mesh_of(grid, **options):
    surface = unvoxel.upscale(grid, **options).surface
    return welded(surface.vertices, surface.faces)


def angle_to(mesh, normals, chosen=slice(None)):
    """The mean angle in degrees between the chosen faces and `normals`."""
    cosines = (mesh.face_normals * normals).sum(1) / np.linalg.norm(normals, axis=-1)
    return np.average(np.degrees(np.arccos(cosines.clip(-1, 1)))[chosen], weights=mesh.area_faces[chosen])


def test_a_ball_is_round():
    mesh = mesh_of(ball(8), faces=0)
    assert angle_to(mesh, mesh.triangles_center - 8) < 5


@pytest.mark.parametrize("run", [1, 2, 3])
def test_stairs_become_a_slope(run):
    x, _, z = np.indices((24, 12, 24 // run))
    mesh = mesh_of(z <= x // run, faces=0)
    middle = (abs(mesh.triangles_center[:, :2] - (12, 6)) < (5, 3)).all(1) & (mesh.face_normals[:, 2] > 0)
    assert angle_to(mesh, np.array([-1, 0, run]), middle) < 2.5


def test_a_hollow_that_no_view_sees_is_smooth_too():
    grid = np.ones((20, 20, 20), bool) & ~np.pad(ball(7), 3)
    grid[:5, 10, 10] = False
    mesh = mesh_of(grid, faces=0)
    offsets = mesh.triangles_center - 10
    assert angle_to(mesh, -offsets, (np.linalg.norm(offsets, axis=1) < 8) & (offsets[:, 0] > -3)) < 8


@pytest.mark.parametrize("fit", ["keep", "inside"])
def test_a_mirrored_or_turned_model_gives_the_mirrored_or_turned_result(fit):
    grid = ndimage.gaussian_filter(np.random.default_rng(2).normal(size=(9, 11, 13)), 1.5) > 0
    straight, turned = (
        unvoxel.upscale_grid(blocks, fit=fit, flat_base=False)
        for blocks in (grid, grid.transpose(2, 0, 1)[::-1])
    )
    assert np.mean(straight.transpose(2, 0, 1)[::-1] != turned) < 2e-4  # Rounding alone.


def test_inside_recovers_a_voxelised_ball():
    solid = ball(96)
    touched = solid.reshape(24, 8, 24, 8, 24, 8).any((1, 3, 5))
    fine = unvoxel.upscale_grid(touched, fit="inside")
    assert np.count_nonzero(fine & solid) / np.count_nonzero(fine | solid) > 0.97


@pytest.mark.parametrize("scale", [2, 4, 8, 16])
def test_the_fine_grid_overlays_an_uncropped_input(scale):
    grid = np.pad(ball(3), ((0, 2), (3, 0), (1, 1)))
    fine = unvoxel.upscale_grid(grid, scale=scale)
    assert fine.shape == tuple(scale * np.array(grid.shape))
    assert np.allclose((np.argwhere(fine).mean(0) + 0.5) / scale, (3, 6, 4), atol=0.05)
    assert np.count_nonzero(fine) / scale**3 == pytest.approx(grid.sum(), rel=0.15)


@pytest.mark.parametrize("faces", [0, None])
def test_a_table_stands_flat_on_all_its_legs(faces):
    grid = np.zeros((9, 9, 6), bool)
    grid[:, :, 5] = grid[::8, ::8] = True
    mesh = mesh_of(grid, faces=faces)
    soles = (mesh.triangles[..., 2] <= (0 if faces == 0 else 0.01)).all(1)  # Simplifying has a tolerance.
    areas = np.bincount((mesh.triangles_center[soles, :2] > 4.5) @ [1, 2], mesh.area_faces[soles], 4)
    assert mesh.bounds[0, 2] == 0 and areas.min() > 0.4


def test_a_stem_of_another_colour_stands_out_where_the_pole_of_a_ball_does_not():
    grid = np.zeros((13, 13, 13, 4), np.uint8)
    grid[np.linalg.norm(np.indices((13, 13, 13)) - 6, axis=0) <= 6] = (230, 120, 20, 255)
    pole = mesh_of(grid).bounds[1, 2]
    grid[6, 6, 12] = (40, 140, 40, 255)
    assert 12.5 < pole < mesh_of(grid).bounds[1, 2] - 0.1


def test_tiles_are_flush_and_match_at_both_ends():
    _, y, z = np.indices((6, 5, 5))
    mesh = mesh_of(z <= y, tileable="x")
    ends = [mesh.area_faces[(abs(mesh.triangles[..., 0] - x) < 0.003).all(1)].sum() for x in (0, 6)]
    assert tuple(mesh.bounds[:, 0]) == (0, 6)
    assert ends == pytest.approx([mesh.volume / 6] * 2, rel=0.02)


def test_a_chosen_colour_stays_blocky():
    grid = np.zeros((12, 12, 11, 4), np.uint8)
    for step in range(3):
        grid[step : 12 - step, step : 12 - step, step] = (90, 90, 90, 255)
    grid[2:10, 2:10, 3:][ball(4)] = (200, 40, 40, 255)
    kept, smoothed = (
        mesh_of(grid, style="organic", softness=0, blocky_colours=colours) for colours in (("#5a5a5a",), ())
    )
    nearest_axes = [
        trimesh.util.unitize(np.round(mesh.face_normals * 0.72)) + 1e-9 for mesh in (kept, smoothed)
    ]
    assert angle_to(kept, nearest_axes[0], kept.triangles_center[:, 2] < 2.8) < 4
    assert angle_to(smoothed, nearest_axes[1], smoothed.triangles_center[:, 2] < 2.8) > 10
    top = kept.triangles_center[:, 2] > 6
    assert angle_to(kept, kept.triangles_center - (6, 6, 7), top) < 10
    assert_keeps_promises(kept.vertices, kept.faces, grid[..., 3] > 0)


def test_too_much_work_is_refused_before_it_starts():
    with pytest.raises(UnvoxelError, match="Lower the scale"):
        unvoxel.upscale(np.ones((400, 400, 1), bool), scale=16, faces=0)
    with pytest.raises(UnvoxelError, match="Lower the scale"):
        unvoxel.upscale_grid(np.ones((128, 128, 128), bool), scale=16)
