import numpy as np
import pytest
import trimesh
from dense_meshes import (
    as_trimesh,
    ball,
    blocks_of,
    finished,
    mesh_of_blocks,
    mesh_of_field,
    places,
    windings,
)
from hypothesis import given, settings
from hypothesis import strategies as st

from unvoxel.core import threads
from unvoxel.surface.halfedges import twins
from unvoxel.surface.separate import separated
from unvoxel.surface.simplify import sweeps
from unvoxel.surface.simplify.editable import FROZEN, editable
from unvoxel.surface.simplify.intersections import intersections
from unvoxel.surface.simplify.untangle import without_intersections


def assert_sound(surface, dense):
    mesh, before = as_trimesh(surface.vertices, surface.faces), as_trimesh(*dense)
    assert mesh.is_watertight and mesh.is_winding_consistent
    assert (mesh.euler_number, mesh.body_count) == (before.euler_number, before.body_count)
    assert len(np.unique(surface.vertices, axis=0)) == len(surface.vertices) == surface.faces.max() + 1
    assert mesh.area_faces.min() > 0
    assert len(intersections(surface.vertices, surface.faces)) <= len(intersections(*dense))


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(0, 2**32), st.floats(0.15, 0.8), st.sampled_from([None, 0, 4, 300]), st.integers(1, 4))
def test_the_promises_hold_on_random_blocks(seed, density, budget, colours):
    random = np.random.default_rng(seed)
    filled = random.random(random.integers(1, 6, 3)) < density
    filled[0, 0, 0] = True
    dense = mesh_of_blocks(
        filled, random.choice([0.02, 0.3, 1], filled.shape) * random.uniform(1, 1.2, filled.shape)
    )
    surface = finished(dense, blocks_of(filled * random.integers(1, colours + 1, filled.shape)), faces=budget)
    assert_sound(surface, dense)
    centres = np.argwhere(np.ones(np.add(filled.shape, 2))) - 0.5
    for nudge in (0.001, -0.001):  # No centre is left grazing the surface.
        near = centres + nudge * random.choice([-1, 1], centres.shape)
        assert (windings(surface.vertices, surface.faces, near) == np.pad(filled, 1).ravel()).all()
    assert not budget or len(surface.faces) <= budget or "so as to keep" in surface.notes[-1]


def test_a_ball_stays_round_and_shades_smooth():
    filled, dense = ball(7.3)
    surface = finished(dense, blocks_of(filled))
    mesh = as_trimesh(surface.vertices - 8, surface.faces)
    assert len(surface.faces) < len(dense[1]) / 10
    assert abs(np.linalg.norm([*mesh.vertices, *mesh.triangles_center], axis=1) - 7.3).max() < 0.1
    outward = mesh.triangles / np.linalg.norm(mesh.triangles, axis=2, keepdims=True)
    errors = np.degrees(np.arccos((surface.normals * outward).sum(2).clip(-1, 1)))
    assert errors.mean() < 1.5 and errors.max() < 6


def box(rounding):
    """A box from 0 to 12, 10 and 8."""
    half = np.array([6, 5, 4])[:, None, None, None]
    beyond = abs(places((12, 10, 8)) - half) - half + rounding
    distance = np.linalg.norm(np.maximum(beyond, 0), axis=0) + np.minimum(beyond.max(0), 0)
    return mesh_of_field(rounding - distance, (12, 10, 8))


def test_a_box_becomes_few_faces_with_sharp_edges():
    surface = finished(box(0), blocks_of(np.ones((12, 10, 8))))
    mesh = as_trimesh(surface.vertices, surface.faces)
    assert len(surface.faces) < 100
    assert mesh.volume == pytest.approx(960, rel=0.003)
    large = mesh.area_faces > 2
    assert abs(surface.normals[large]).max(2).min() > np.cos(np.radians(1))


def test_walls_beside_rounded_edges_shade_flat():
    surface = finished(box(1.0), blocks_of(np.ones((12, 10, 8))), softness=1)
    mesh = as_trimesh(surface.vertices, surface.faces)
    walls = mesh.area_faces > 5
    assert mesh.area_faces[walls].sum() > 200
    assert abs(surface.normals[walls]).max(2).min() > np.cos(np.radians(1.5))
    assert len(np.unique(np.dstack([mesh.triangles, surface.normals]).reshape(-1, 6), axis=0)) == len(
        mesh.vertices
    )


def test_fairing_flattens_ripples_unless_the_shape_is_a_soft_guess():
    vertices, faces = box(0.3)
    on_top = vertices[:, 2] > 7.9
    vertices[on_top, 2] += 0.04 * np.sin(3 * vertices[on_top, 0]) * np.sin(3 * vertices[on_top, 1])

    def roughness(blocks, softness):
        surface = finished((vertices, faces), blocks, softness=softness)
        mesh = as_trimesh(surface.vertices, surface.faces)
        top = (mesh.face_normals[:, 2] > 0.97) & (mesh.triangles_center[:, 2] > 7.9)
        return np.average(np.arccos(mesh.face_normals[top, 2].clip(max=1)), weights=mesh.area_faces[top])

    blocks = blocks_of(np.ones((12, 10, 8)))
    assert max(roughness(blocks, 0), roughness(blocks, 1)) < roughness(None, 1) / 3


@pytest.mark.parametrize("budget", [201, 1000, 8000])
def test_a_budget_is_met_and_used(budget):
    filled, dense = ball(5.2)
    surface = finished(dense, blocks_of(filled, fit="inside"), faces=budget)
    assert 0.98 * budget <= len(surface.faces) <= budget
    assert surface.notes == ()


def test_colours_give_way_before_a_budget_does():
    labels = 1 + np.indices((12, 10, 8)).sum(0) % 4
    surface = finished(box(0), blocks_of(labels), faces=20)
    assert len(surface.faces) <= 20
    assert set(surface.labels) <= {1, 2, 3, 4}


def test_an_edit_is_undone_only_where_it_makes_faces_cross():
    one = trimesh.creation.icosphere(3)
    both = one + one.copy().apply_translation([2.05, 0.01, 0.02])
    vertices, faces = both.vertices.astype(np.float32), both.faces.astype(np.int32)
    mesh = editable(vertices, faces, np.ones(len(faces)), np.array([[-np.inf] * 3, [np.inf] * 3]), 0)

    def swell_first_ball(mesh):
        mesh.points[np.flatnonzero(mesh.pins[: len(one.vertices)] & FROZEN == 0)] *= 1.1
        return mesh

    result = without_intersections(mesh, swell_first_ball)
    swollen = (result.points != vertices).any(1)[: len(one.vertices)]
    assert len(intersections(result.points, faces)) == 0
    assert swollen[one.vertices[:, 0] < 0.5].all()
    assert not swollen[one.vertices[:, 0].argmax()]
    assert not result.pins.any()


def test_a_thin_sheet_stays_sound():
    x, y, z = places((10, 10, 5))
    sheet = np.minimum(0.15 - abs(z - 2.5 - np.sin(x) * np.cos(y)), 4.5 - np.hypot(x - 5, y - 5))
    dense = mesh_of_field(sheet, (10, 10, 5))
    for budget in (None, 150):
        assert_sound(finished(dense, blocks_of(np.ones((10, 10, 5)), fit="inside"), faces=budget), dense)


def rod():
    """A bumpy rod along x, cut flat at 0 and 8 and on the ground."""
    x, y, z = places((8, 6, 5))
    radius = 2.4 + 0.2 * np.sin(x * np.pi / 2) - np.hypot(y - 3, z - 1.5)
    cut = np.where((abs(x - 4) < 4) & (z > 0), radius, -np.maximum(abs(radius), 0.002))
    vertices, faces = mesh_of_field(cut, (8, 6, 5))
    for axis, plane in ((0, 0), (0, 8), (2, 0)):
        vertices[abs(vertices[:, axis] - plane) < 0.0999, axis] = plane
    return vertices, faces


@pytest.mark.parametrize("budget", [None, 300])
def test_the_ground_and_the_ends_of_a_tile_stay_flat(budget):
    dense = rod()
    surface = finished(dense, blocks_of(np.ones((8, 6, 5)), fit="inside"), tileable="x", faces=budget)
    assert surface.vertices[:, 2].min() == surface.vertices[:, 0].min() == 0
    assert surface.vertices[:, 0].max() == 8
    before, after = as_trimesh(*dense), as_trimesh(surface.vertices, surface.faces)
    for axis, plane, tolerance in ((0, 0, 0.02), (0, 8, 0.02), (2, 0, 0.1)):
        areas = [
            mesh.area_faces[(mesh.triangles[..., axis] == plane).all(1)].sum() for mesh in (before, after)
        ]
        assert areas[0] > 10
        assert areas[1] == pytest.approx(areas[0], rel=tolerance)


@pytest.mark.parametrize("texture", [False, True])
def test_the_result_does_not_depend_on_the_number_of_cores(monkeypatch, texture):
    filled, dense = ball(6.3)
    blocks = blocks_of(filled * (1 + np.indices(filled.shape).sum(0) // 5 % 3))
    monkeypatch.setattr(sweeps, "TWO_RANGES", 200)
    results = []
    for cores in (1, 8):
        monkeypatch.setattr(threads, "thread_count", lambda cores=cores: cores)
        results.append(finished(dense, blocks, texture=texture))
    assert_sound(results[1], dense)
    for part in ("vertices", "faces", "labels", "normals", "uvs", "texture"):
        assert np.array_equal(getattr(results[0], part), getattr(results[1], part))


@pytest.mark.parametrize(("gap", "crosses"), [(1.5, True), (2.1, False)])
def test_crossings_lie_where_two_balls_meet(gap, crosses):
    one = trimesh.creation.icosphere(3)
    both = one + one.copy().apply_translation([gap, 0.01, 0.02])
    found = intersections(both.vertices.astype(np.float32), both.faces.astype(np.int32))
    assert (len(found) > 0) == crosses
    assert np.allclose(found[:, 0], gap / 2, atol=0.03)


def test_vertices_in_one_place_are_parted_along_their_wall():
    vertices = np.float32([[0, 300, 2], [0, 300, 2], [-0.0, 300, 2], [5, 1, 1]])
    parted = separated(vertices, np.array([[0, -np.inf, -np.inf], [np.inf] * 3]))
    assert len(np.unique(parted, axis=0)) == 4
    assert np.allclose(parted, vertices, atol=1e-3, rtol=0)
    assert (parted[:3, 0] == 0).all()


def test_an_open_mesh_is_refused():
    with pytest.raises(ValueError, match="not closed"):
        twins(np.int32([[0, 1, 2], [0, 2, 3]]))
