"""The ground truth that the networks learn from and are scored against."""

import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st

from unvoxel.blocks.touch import touching_faces
from unvoxel.core.grids import enlarge
from unvoxel_training.data.distance import signed_distances
from unvoxel_training.data.generated import generated_shape
from unvoxel_training.data.paper_shape import PaperShape
from unvoxel_training.evaluation.metrics import f1, iou, shading_error

CENTRES = np.moveaxis(np.indices((32,) * 3), 0, 3) + 0.5


def arrays(mesh):
    return np.array(mesh.vertices), np.array(mesh.faces)


def sphere(radius, centre=(16.2, 15.9, 16.1)):
    return trimesh.creation.icosphere(3, radius).apply_translation(centre)


def distances(mesh):
    return signed_distances(*arrays(mesh), (32,) * 3, 4.0).values


@pytest.mark.parametrize("inverted", [False, True])
def test_distances_to_a_sphere(inverted):
    mesh = sphere(10)
    if inverted:
        mesh.invert()
    true = (10 - np.linalg.norm(CENTRES - (16.2, 15.9, 16.1), axis=3)).clip(-4, 4)
    assert abs(distances(mesh) - true).max() < 0.4 and abs(distances(mesh) - true).mean() < 0.03


def test_overlapping_parts_have_no_inner_surface():
    assert distances(sphere(8, (13, 16, 16)) + sphere(8, (19, 16, 16)))[9:23, 16, 16].min() > 3.5


def test_a_leak_does_not_drain_a_mesh():
    leaky = sphere(10)
    leaky.update_faces(np.arange(len(leaky.faces)) % 200 > 0)
    assert iou(distances(leaky) > 0, distances(sphere(10)) > 0) > 95  # Only thin tunnels.


def test_a_hollow_that_no_axis_sees_is_empty():
    inner = sphere(6)
    inner.invert()
    field = distances(sphere(11) + inner)
    assert field[16, 16, 16] < 0 < field[16, 16, 24]


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(0, 9999))
def test_touched_cells_hold_every_point_of_a_triangle_and_no_far_cell(seed):
    random = np.random.default_rng(seed)
    corners, touched = random.uniform(0, 8, (3, 3)), np.zeros((8, 8, 8), bool)
    touching_faces(corners, np.array([[0, 1, 2]]), touched)
    points = random.dirichlet([0.5] * 3, 4000) @ corners
    assert touched[tuple(points.astype(int).T)].all()
    assert abs(np.argwhere(touched)[:, None] + 0.5 - points).max(2).min(1).max() < 0.7


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(0, 9999))
def test_generated_shapes_face_outwards(seed):
    assert trimesh.Trimesh(*generated_shape(np.random.default_rng(seed)), process=False).volume > 0


def test_the_papers_truth_is_solid_and_within_its_blocks():
    shape = PaperShape.from_mesh(*arrays(sphere(3)))
    solid = shape.solid()
    assert solid.mean() == pytest.approx(np.pi / 6, rel=0.02)
    assert (solid <= enlarge(shape.blocks, 8, (0, 1, 2))).all()


def test_metrics_on_known_cases():
    cube = np.zeros((200,) * 3, bool)
    cube[20:60, 20:60, 20:60] = True
    assert iou(cube, np.roll(cube, 20, 0)) == pytest.approx(100 / 3)
    assert f1(cube, np.roll(cube, 1, 0)) == 100 and f1(cube, np.roll(cube, 100, 0)) == 0
    plate = trimesh.creation.box((10, 10, 0.001))
    tilted = plate.copy().apply_transform(trimesh.transformations.rotation_matrix(np.radians(7), (1, 0, 0)))
    assert shading_error(arrays(tilted), arrays(plate)) == pytest.approx(7, abs=0.1)
