import numpy as np
import pytest
import trimesh
from benchmarks.heat_maps import heat_maps
from hypothesis import given, settings
from hypothesis import strategies as st
from known_shapes import arrays, chair
from scipy.spatial import KDTree

from unvoxel.multiview.fusion import fuse, hull_points
from unvoxel.multiview.rigs import fit_to_rig, pixel_width, project, render_maps, unproject


def distances(points, vertices, faces):
    """From each point to the nearest triangle."""
    triangles = np.tile(vertices[faces], (len(points), 1, 1))
    repeated = points.repeat(len(faces), 0)
    gaps = np.linalg.norm(trimesh.triangles.closest_point(triangles, repeated) - repeated, axis=1)
    return gaps.reshape(len(points), -1).min(1)


@pytest.mark.parametrize(
    ("shape", "size"), [(chair(), 224), (trimesh.creation.torus(1, 0.3, 10, 6), 64)], ids=["chair", "torus"]
)
def test_true_depth_maps_fuse_onto_the_surface_and_cover_it(shape, size):
    vertices, faces = fit_to_rig(arrays(shape)[0]), arrays(shape)[1]
    points = fuse(np.rint(255 * render_maps(vertices, faces, size)) / 255)  # In the paper's 8 bits.
    assert distances(points[:: len(points) // 1500], vertices, faces).max() < pixel_width(size)
    samples = trimesh.sample.sample_surface(trimesh.Trimesh(vertices, faces), 2000, seed=0)[0]
    # The rest is where the chair's parts touch.
    assert np.mean(KDTree(points).query(samples)[0] < pixel_width(size)) > 0.95


def test_the_cameras_are_those_of_the_paper():
    """Worked out by hand for camera 1, which stands at (0.934, 0.357, 0) * 1.5 with Y up."""
    pixels, values = project(np.array([[0, 0, 0], [0, 0.3, 0], [0, 0, 0.3]]), 1, 224)
    focal = 112 / np.tan(np.radians(21.5))
    expected = [[112, 112], [112, 112 + focal * 0.2], [112 - focal * 0.28025 / 1.39295, 112]]
    assert pixels == pytest.approx(np.array(expected), abs=0.01)
    assert values == pytest.approx([0.5, 0.5, 0.60705], abs=1e-4)


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.lists(st.floats(-0.28, 0.28), min_size=3, max_size=3), st.integers(0, 19))
def test_unprojecting_undoes_projecting(point, view):
    points = np.array([point])
    assert unproject(*project(points, view, 64), view, 64) == pytest.approx(points, abs=1e-9)


@pytest.fixture(scope="module")
def ball():
    vertices, faces = arrays(trimesh.creation.icosphere(3, 0.25))
    return render_maps(vertices, faces, 64)


def test_silhouettes_filter_out_stray_and_unsure_points(ball):
    depths, silhouettes = ball.copy(), (ball > 0).astype(np.float32)
    depths[0, 8:12, 30:34] = silhouettes[0, 8:12, 30:34] = 1
    depths[1, 30:34, 30:34], silhouettes[1, 30:34, 30:34] = 0.5, 0.9
    assert np.linalg.norm(fuse(depths, silhouettes), axis=1) == pytest.approx(0.25, abs=0.003)


def test_silhouettes_alone_give_their_hull(ball):
    assert np.linalg.norm(hull_points(ball > 0), axis=1) == pytest.approx(0.245, abs=1.5 * pixel_width(64))


def test_a_heat_map_is_red_only_where_the_depth_is_wrong(ball):
    wrong = ball[:2].copy()
    wrong[1, 30:34, 30:34] -= 0.3
    picture = heat_maps(wrong, ball[:2]).astype(int)
    red = picture[..., 0] > picture[..., 2]
    assert red.sum() == 16 and red[30:34, 94:98].all()
    assert np.array_equal(picture.min(2) == 255, np.hstack(list(ball[:2] == 0)))
