"""The geometry around the network, given what a perfect one would say."""

from dataclasses import replace

import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st
from photo_scenes import shot_of, solid, true_guess
from scipy import ndimage

from unvoxel.photo.arrange import arrange
from unvoxel.photo.camera import GRID, SEEN_DEPTH, SIDE, Camera, from_cells, to_cells
from unvoxel.photo.model import MIRRORED_CAMERA, camera_from_values, camera_values
from unvoxel.photo.options import PhotoOptions
from unvoxel.photo.pipeline import standing_for, surface_of
from unvoxel.photo.stand import BLOCK
from unvoxel.photo.viewpoint import sampled
from unvoxel.pictures.cutout import FILL, Cutout
from unvoxel_training.data.rays import first_hits
from unvoxel_training.photo.shot import Shot

CAMERAS = st.builds(
    Camera, st.floats(-0.2, 1.1), st.floats(-0.1, 0.1), st.floats(-0.78, 0.78), st.floats(0, 0.6)
)
CRATE = trimesh.creation.box((1, 0.6, 0.8))


def made(guess, cutout, **options):
    standing = standing_for(guess, cutout, options.get("mirror"))
    return standing, surface_of(standing, PhotoOptions(**options), lambda stage, done: None)


def texture_colours(surface):
    """(F, 3) at each face's middle."""
    u, v = surface.uvs.mean(1).T
    return sampled(surface.texture, np.stack([1 - v, u], 1))


@settings(max_examples=30, derandomize=True, deadline=None)
@given(CAMERAS)
def test_cameras_are_undone_exactly(camera):
    points = np.random.default_rng(0).uniform(-0.5, 0.5, (20, 3))
    assert np.allclose(camera.unproject(from_cells(to_cells(camera.project(points)))), points)
    assert np.allclose(camera_from_values(camera_values(camera)).rotation, camera.rotation)
    flipped = camera_from_values(camera_values(camera) * MIRRORED_CAMERA)
    assert np.allclose(flipped.project(points * [-1, 1, 1]), camera.project(points) * [-1, 1, 1])


@settings(max_examples=15, derandomize=True, deadline=None)
@given(CAMERAS)
def test_a_shot_fills_the_frame_and_its_blocks_stand_up_again(camera):
    shot = Shot.framing(np.array(CRATE.vertices), np.array(CRATE.faces), camera)
    assert np.ptp(shot.cells(1)[:, :2], axis=0).max() == pytest.approx(FILL, abs=0.005)
    depths = first_hits(shot.cells(2 * SIDE), shot.faces, 2 * SIDE)[1] / 2
    assert depths.mean() == pytest.approx(SEEN_DEPTH, abs=0.1)
    filled = standing_for(*true_guess(shot)).filled
    # By its full layers, as reaching the outline can draw a corner out into a point.
    sides = [np.sum(areas > areas.max() / 2) for areas in map(filled.sum, ((1, 2), (0, 2), (0, 1)))]
    assert np.allclose(sides, np.ptp(shot.vertices, axis=0) / BLOCK, atol=4.5)
    assert filled.sum() == pytest.approx(np.prod(sides), rel=0.06)  # A tilted or turned box would fill less.


def test_the_outline_is_the_cutouts_and_the_background_stays_out_of_the_colours():
    ring = trimesh.creation.torus(1, 0.25, transform=trimesh.transformations.rotation_matrix(1.57, [1, 0, 0]))
    standing, surface = made(*true_guess(shot_of(ring)))
    assert solid(surface).euler_number == 0
    assert standing.projection(surface).outline_iou > 0.94
    assert abs(texture_colours(surface) - (200, 60, 40)).max() < 25


def test_the_photo_lands_on_the_seen_side_and_a_spot_is_not_repeated_behind():
    ball = trimesh.creation.icosphere(4)
    spot = ball.face_normals @ [0.3, -0.95, 0] > 0.95
    guess, cutout = true_guess(shot_of(ball, 0, 0), lambda faces: np.where(spot[faces, None], 0, 250))
    surface = made(guess, cutout, faces=0)[1]
    mesh, dark = solid(surface), texture_colours(surface)[:, 0] < 125
    directions = trimesh.util.unitize(mesh.triangles_center - mesh.bounds.mean(0))
    assert (directions[dark] @ [0.3, -0.95, 0]).min() > 0.9
    assert mesh.area_faces[dark].sum() / mesh.area == pytest.approx(0.025, rel=0.3)


def test_mirroring_finds_the_plane_and_copies_the_seen_side():
    body, head = trimesh.creation.box((0.6, 1.2, 0.5)), trimesh.creation.box((0.4, 0.4, 0.6))
    duck = (body + head.apply_translation((0, -0.4, 0.5))).subdivide().subdivide()
    wing = (duck.triangles_center[:, 0] < -0.29) & (duck.triangles_center[:, 1] > 0)
    guess, cutout = true_guess(shot_of(duck, 15, 60), lambda faces: np.where(wing[faces, None], 0, 250))
    off = replace(guess, camera=replace(guess.camera, turn=np.radians(-30 + 9)))
    standing, surface = made(off, cutout, mirror="side", faces=0)
    assert np.degrees(standing.viewpoint.camera.turn) == pytest.approx(60, abs=3.1)
    assert (standing.filled == standing.filled[::-1]).all()
    sides = solid(surface).face_normals[texture_colours(surface)[:, 0] < 125, 0]
    assert np.sum(sides > 0.7) == pytest.approx(np.sum(sides < -0.7), rel=0.2) and np.sum(sides > 0.7) > 500


@settings(max_examples=4, derandomize=True, deadline=None)
@given(st.integers(0, 10**6), CAMERAS, st.sampled_from([None, "front", "side"]))
def test_any_guess_gives_a_closed_mesh(seed, camera, mirror):
    random = np.random.default_rng(seed)
    guess, cutout = true_guess(shot_of(CRATE))
    noise = ndimage.gaussian_filter(random.normal(size=GRID), 3, mode="constant")
    field = (noise / noise.std() - 0.5).astype(np.float32)
    field[:, :, :12] = field[:, :, 26:] = -1
    solid(made(replace(guess, field=field, camera=camera), cutout, mirror=mirror)[1])


def test_objects_keep_their_places_and_sizes():
    places, heights, size, focal = np.array([[-0.5, 2.0], [0.6, 2.9]]), np.array([0.3, 0.5]), 800, 600
    lens, standings = Camera(tilt=np.radians(25)), []
    for place, height in zip(places, heights, strict=True):
        box = trimesh.creation.box([height] * 3).apply_translation([*place, height / 2 - 1.3])
        right, away, up = (box.vertices @ lens.rotation.T).T
        cells = np.column_stack([size / 2 - focal * up / away, size / 2 + focal * right / away, away])
        mask = np.zeros(size * size, bool)
        mask[first_hits(cells, np.array(box.faces), size)[0]] = True
        x, y, z = box.centroid
        shot = shot_of(box, np.degrees(np.arctan2(-z, np.hypot(x, y))), np.degrees(np.arctan2(x, y)), 0.2)
        cutout = Cutout(np.zeros((size, size, 3), np.uint8), mask.reshape(size, size))
        standings.append(standing_for(true_guess(shot)[0], cutout))
    bounds = [np.array([(0, 0, 0), standing.filled.shape]) for standing in standings]
    near, far = arrange(standings, bounds, 0.5)
    assert np.allclose((far - near)[:3, 3], [1.1, 0.9, 0], atol=0.2)
    assert near[2, 2] * bounds[0][1, 2] == pytest.approx(0.3, abs=0.04)
    assert all(abs(transform[0, 1] / transform[0, 0]) < 0.06 for transform in (near, far))
